"""Drawing primitives, in pixel coordinates. Text is plain text, never parsed as HTML."""

from dataclasses import dataclass, field

import numpy as np
import pyqtgraph as pg
from numpy.typing import NDArray
from pyqtgraph.graphicsItems.ScatterPlotItem import Symbols
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QBrush, QColor, QImage, QPainter, QPainterPath, QPen, QTransform

from nnsel_gui.core.arrays import FloatArray
from nnsel_gui.plots.palette import get_model_marker
from nnsel_gui.plots.theme import TextStyle
from nnsel_gui.presentation.figure import NumberSequence

_MARKER_SIZES = {"o": 1.0, "s": 0.9, "d": 1.35}  # equalises the markers' apparent size


@dataclass(frozen=True)
class PathMark:
    path: QPainterPath
    fill: QColor | QBrush | None = None
    pen: QPen | None = None
    is_aliased: bool = False  # for axis-aligned edges on whole pixels

    def paint(self, painter: QPainter) -> None:
        if self.path.isEmpty():  # an empty path is an error in a PDF
            return
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, not self.is_aliased)
        painter.setPen(Qt.PenStyle.NoPen if self.pen is None else self.pen)
        painter.setBrush(Qt.BrushStyle.NoBrush if self.fill is None else self.fill)
        painter.drawPath(self.path)


@dataclass(frozen=True)
class TextMark:
    """One line of text, centred vertically on `y`. `anchor` is the fraction of its width left of `x`."""

    text: str
    x: float
    y: float
    style: TextStyle
    colour: QColor
    anchor: float = 0.5
    rotation: float = 0.0  # degrees anticlockwise

    @property
    def rect(self) -> QRectF:
        """The bounding rectangle before rotation."""
        width, height = self.style.measure_width(self.text), self.style.height
        return QRectF(self.x - self.anchor * width, self.y - height / 2, width, height)

    def paint(self, painter: QPainter) -> None:
        painter.setPen(self.colour)
        painter.setFont(self.style.font)
        start = QPointF(self.rect.left(), self.y + self.style.metrics.capHeight() / 2)
        if not self.rotation:
            painter.drawText(start, self.text)
            return
        painter.save()
        painter.translate(self.x, self.y)
        painter.rotate(-self.rotation)
        painter.drawText(start - QPointF(self.x, self.y), self.text)
        painter.restore()


@dataclass(frozen=True)
class ImageMark:
    image: QImage
    rect: QRectF

    def paint(self, painter: QPainter) -> None:
        painter.drawImage(self.rect, self.image)


@dataclass(frozen=True)
class CurveMark:
    x: FloatArray
    y: FloatArray
    pen: QPen

    def paint(self, painter: QPainter) -> None:
        PathMark(pg.arrayToQPath(self.x, self.y, connect="finite"), pen=self.pen).paint(painter)


@dataclass(frozen=True)
class ScatterMark:
    x: FloatArray
    y: FloatArray
    marker: str
    size: float
    colour: QColor

    def paint(self, painter: QPainter) -> None:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(self.colour)
        outline = QTransform.fromScale(self.size, self.size).map(Symbols[self.marker])
        for x, y in zip(self.x.tolist(), self.y.tolist(), strict=True):
            if self.marker == "o":  # far smaller than a path in an SVG file
                painter.drawEllipse(QPointF(x, y), self.size / 2, self.size / 2)
            else:
                painter.drawPath(outline.translated(x, y))


type Mark = PathMark | TextMark | ImageMark | CurveMark | ScatterMark


@dataclass
class MarkLayers:
    """Marks in z-order, from back to front."""

    background: list[Mark] = field(default_factory=list)
    markers: list[ScatterMark] = field(default_factory=list)
    curves: list[CurveMark] = field(default_factory=list)
    foreground: list[Mark] = field(default_factory=list)


def create_lines(pen: QPen, *segments: tuple[float, float, float, float], is_aliased: bool = False) -> PathMark:
    """Create line segments, each given as (x0, y0, x1, y1)."""
    path = QPainterPath()
    for x0, y0, x1, y1 in segments:
        path.moveTo(x0, y0)
        path.lineTo(x1, y1)
    return PathMark(path, pen=pen, is_aliased=is_aliased)


def create_rect(rect: QRectF, fill: QColor | QBrush) -> PathMark:
    path = QPainterPath()
    path.addRect(rect)
    return PathMark(path, fill, is_aliased=True)


def create_markers(
    x: NumberSequence, y: NumberSequence, colour_index: int | None, size: float, colour: QColor
) -> ScatterMark:
    """Create markers with the shape of the palette entry `colour_index`."""
    marker = get_model_marker(colour_index)
    return ScatterMark(np.asarray(x), np.asarray(y), marker, size * _MARKER_SIZES.get(marker, 1.2), colour)


def create_polygon(x: FloatArray, y: FloatArray, fill: QColor) -> PathMark:
    return PathMark(pg.arrayToQPath(x, y), fill)


def create_image(pixels: NDArray[np.uint32], rect: QRectF) -> ImageMark:
    """Create an image from a 2-D array of 0xAARRGGBB `pixels`."""
    image = pg.functions.ndarray_to_qimage(np.ascontiguousarray(pixels), QImage.Format.Format_ARGB32)
    return ImageMark(image.copy(), rect)


def choose_text_colour(fill: QColor) -> QColor:
    """Return near-black or white, whichever has more contrast with `fill`."""
    brightness = 0.3 * fill.redF() + 0.59 * fill.greenF() + 0.11 * fill.blueF()
    return QColor("#101418" if brightness > 0.52 else "white")
