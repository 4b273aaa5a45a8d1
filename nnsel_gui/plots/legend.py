"""The legend, in rows above the plot area."""

from collections.abc import Iterator

from PySide6.QtCore import QRectF

from nnsel_gui.plots.marks import Mark, TextMark, create_lines, create_markers, create_rect
from nnsel_gui.plots.pens import BAND_OPACITY, PenFactory
from nnsel_gui.plots.theme import Theme
from nnsel_gui.presentation.figure import Band, Figure, HeatMap, Layer, Line, Points, Rule

_MAX_ROWS = 3


def draw_legend(figure: Figure, area: QRectF, theme: Theme) -> tuple[list[Mark], float]:
    """Return the legend's marks, and the height that they occupy at the top of `area`."""
    entries: dict[str, list[Layer]] = {}
    for layer in figure.layers:
        if layer.label and not isinstance(layer, HeatMap):
            entries.setdefault(str(layer.label), []).append(layer)
    style, zoom, pens = theme.small_style, theme.zoom, PenFactory(figure, theme)
    row_height = style.height + 2 * zoom
    row_count = max(1, min(_MAX_ROWS, int(area.height() / 5 / row_height)))
    overflow_width = style.measure_width(f"+ {len(entries)}")
    marks: list[Mark] = []
    x, row = area.left(), 0
    for index, (label, layers) in enumerate(entries.items()):
        swatch_width = (24 if any(isinstance(layer, Line | Rule) for layer in layers) else 11) * zoom
        text = style.elide_text(label, area.width() - swatch_width - 5 * zoom)
        width = swatch_width + 5 * zoom + style.measure_width(text)
        if x > area.left() and x + width > area.right() and row + 1 < row_count:
            x, row = area.left(), row + 1
        y = area.top() + (row + 0.5) * row_height
        reserve = (overflow_width + 12 * zoom) * (row + 1 == row_count and index + 1 < len(entries))
        if x > area.left() and x + width + reserve > area.right():
            marks.append(TextMark(f"+ {len(entries) - index}", x, y, style, theme.blend_grey(0.7), 0))
            break
        rect = QRectF(x, y - 5 * zoom, swatch_width, 10 * zoom)
        marks += _draw_swatch(layers, rect, pens)
        marks.append(TextMark(text, rect.right() + 5 * zoom, y, style, theme.blend_grey(0.9), 0))
        x += width + 12 * zoom
    return marks, (row + 1) * row_height if entries else 0.0


def _draw_swatch(layers: list[Layer], rect: QRectF, pens: PenFactory) -> Iterator[Mark]:
    theme, centre = pens.theme, rect.center()
    for layer in {type(layer): layer for layer in reversed(layers)}.values():
        if isinstance(layer, Line | Rule):
            yield create_lines(pens.create_pen(layer), (rect.left(), centre.y(), rect.right(), centre.y()))
        elif isinstance(layer, Points):
            colour = theme.get_colour(layer.colour)
            yield create_markers([centre.x()], [centre.y()], layer.colour, 8 * theme.zoom, colour)
        else:
            opacity = BAND_OPACITY if isinstance(layer, Band) else 1.0
            yield create_rect(rect, theme.get_colour(layer.colour, opacity))
