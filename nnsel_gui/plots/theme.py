"""A plot's colours and fonts. Every length is proportional to the font size."""

from dataclasses import dataclass
from functools import cached_property

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QFont, QFontInfo, QFontMetricsF, QPalette, QPen

from nnsel_gui.plots.palette import get_model_colour

_DEFAULT_FONT_SIZE = 13  # pixels


class TextStyle:
    """A font with its metrics."""

    def __init__(self, font: QFont, pixel_size: float, bold: bool = False) -> None:
        self.font = QFont(font)
        self.font.setPixelSize(max(1, round(pixel_size)))
        self.font.setBold(bold)
        self.metrics = QFontMetricsF(self.font)
        self.height = 1.22 * self.font.pixelSize()  # fixed, because line heights vary widely between fonts

    def measure_width(self, text: str) -> float:
        return self.metrics.horizontalAdvance(text)

    def elide_text(self, text: str, max_width: float) -> str:
        text = " ".join("".join(char if char.isprintable() else " " for char in text).split())
        return self.metrics.elidedText(text, Qt.TextElideMode.ElideRight, max_width + 1)

    def wrap_text(self, text: str, max_width: float, max_lines: int = 2) -> list[str]:
        lines: list[str] = []
        for word in text.split():
            if lines and (len(lines) == max_lines or self.measure_width(f"{lines[-1]} {word}") <= max_width):
                lines[-1] += f" {word}"
            else:
                lines.append(word)
        return [self.elide_text(line, max_width) for line in lines]


@dataclass(frozen=True)
class Theme:
    background: QColor
    foreground: QColor
    font: QFont
    font_size: float  # pixels

    @classmethod
    def from_palette(cls, palette: QPalette, font: QFont) -> Theme:
        foreground = palette.color(QPalette.ColorGroup.Active, QPalette.ColorRole.Text)
        return cls(palette.base().color(), foreground, font, QFontInfo(font).pixelSize())

    @classmethod
    def create_for_print(cls) -> Theme:
        font = QFont(["Arial", "Liberation Sans", "Helvetica"])  # metric-compatible
        font.setHintingPreference(QFont.HintingPreference.PreferNoHinting)  # so that it scales
        return cls(QColor("white"), QColor("#1a1d21"), font, _DEFAULT_FONT_SIZE)

    @property
    def is_dark(self) -> bool:
        return self.background.lightnessF() < 0.5

    @property
    def zoom(self) -> float:
        return self.font_size / _DEFAULT_FONT_SIZE

    @cached_property
    def title_style(self) -> TextStyle:
        return TextStyle(self.font, self.font_size, bold=True)

    @cached_property
    def label_style(self) -> TextStyle:
        return TextStyle(self.font, 0.92 * self.font_size)

    @cached_property
    def small_style(self) -> TextStyle:
        return TextStyle(self.font, 0.85 * self.font_size)

    def blend_grey(self, strength: float) -> QColor:
        """Interpolate between the background (`strength` 0) and the foreground (1)."""
        background, foreground = (self.background.rgb().to_bytes(4), self.foreground.rgb().to_bytes(4))
        mixed = bytes(round(b + strength * (i - b)) for b, i in zip(background, foreground, strict=True))
        return QColor(int.from_bytes(mixed))

    def get_colour(self, index: int | None, opacity: float = 1.0) -> QColor:
        colour = get_model_colour(index, self.is_dark)
        colour.setAlphaF(opacity)
        return colour

    def create_pen(self, colour: QColor, width: float = 1.0, dash: tuple[float, ...] = ()) -> QPen:
        """Create a non-cosmetic pen, which scales with the device pixel ratio and in exports."""
        pen = QPen(colour, width * self.zoom)
        pen.setCapStyle(Qt.PenCapStyle.FlatCap)
        if dash:
            pen.setDashPattern(list(dash))
        return pen
