"""Each model's colour, marker and dash pattern, by palette index."""

from PySide6.QtGui import QColor

# For a light and for a dark background. The first six are Okabe and Ito's, the rest Paul Tol's.
_COLOURS = (
    ("#0072b2", "#4da6e8"),
    ("#d55e00", "#f5853a"),
    ("#009e73", "#2fc49b"),
    ("#cc79a7", "#e39bc4"),
    ("#e69f00", "#f0d04a"),
    ("#56b4e9", "#a5dcf7"),
    ("#882255", "#d9567f"),
    ("#999933", "#b5b552"),
    ("#332288", "#9a8cf0"),
)
_NEUTRAL = ("#59626e", "#aab2bd")
# The counts are coprime, so a style repeats only after 9 × 7 × 5 models.
_MARKERS = (("o", "●"), ("s", "■"), ("t1", "▲"), ("d", "◆"), ("t", "▼"), ("+", "✚"), ("star", "★"))
_DASHES: tuple[tuple[float, ...], ...] = ((), (5, 1.5), (6, 1.5, 1, 1.5), (2.5, 1.5), (10, 2))


def get_model_colour(index: int | None, dark: bool = False) -> QColor:
    """Return the colour at `index`, or the neutral grey for None."""
    return QColor((_NEUTRAL if index is None else _COLOURS[index % len(_COLOURS)])[dark])


def get_model_marker(index: int | None) -> str:
    """Return the marker's name in pyqtgraph."""
    return _MARKERS[(index or 0) % len(_MARKERS)][0]


def get_model_glyph(index: int | None) -> str:
    """Return the marker as a character, for display beside the model's name."""
    return _MARKERS[(index or 0) % len(_MARKERS)][1]


def get_model_dash(index: int | None) -> tuple[float, ...]:
    """Return the dash and gap lengths in pen widths; empty for a solid line."""
    return _DASHES[(index or 0) % len(_DASHES)]
