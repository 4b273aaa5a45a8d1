"""Lays out a figure's description as marks, at a given size."""

from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QRectF, QSize, QSizeF
from PySide6.QtGui import QColor, QPainter

from nnsel_gui.core.arrays import FloatArray, IntArray
from nnsel_gui.plots.bars import draw_bars
from nnsel_gui.plots.frame import PlotFrame, draw_frame
from nnsel_gui.plots.heat_map import draw_heat_map
from nnsel_gui.plots.marks import CurveMark, MarkLayers, create_lines, create_polygon
from nnsel_gui.plots.pens import BAND_OPACITY, PenFactory
from nnsel_gui.plots.points import draw_points
from nnsel_gui.plots.theme import Theme
from nnsel_gui.presentation.figure import Band, Bars, Figure, HeatMap, Line, Rule


@dataclass(frozen=True)
class Drawing:
    figure: Figure
    theme: Theme
    frame: PlotFrame
    marks: MarkLayers

    @property
    def clip_rect(self) -> QRectF:
        """The clip rectangle of curves: slightly larger than the plot area, so a curve on its edge is whole."""
        return self.frame.area.adjusted(-1, -2, 1, 2)

    def paint(self, painter: QPainter) -> None:
        """Paint without a scene, for export. Markers and curves are vector paths."""
        for mark in (*self.marks.background, *self.marks.markers):
            mark.paint(painter)
        painter.save()
        painter.setClipRect(self.clip_rect)
        for mark in self.marks.curves:
            mark.paint(painter)
        painter.restore()
        for mark in self.marks.foreground:
            mark.paint(painter)


def compute_preferred_size(figure: Figure | None, zoom: float = 1.0) -> QSize:
    """Return 480 × 300 times `zoom`, adjusted for a wide figure and for categories on the y axis."""
    if figure is None:
        return QSize(480, 300) * zoom
    layer_count = sum(isinstance(layer, Bars) for layer in figure.layers)
    rows_height = len(figure.y.categories) * max(17, 13 * layer_count)
    min_height = min(300, 130 + 30 * layer_count * len(figure.y.categories)) if layer_count and rows_height else 300
    return QSize(800 if figure.wide else 480, min(max(min_height, 130 + rows_height), 640)) * zoom


def draw_figure(figure: Figure, size: QSizeF, theme: Theme, pixel_ratio: float = 1.0) -> Drawing:
    """Lay out `figure`. `pixel_ratio` is the device pixel ratio, which only raster marks use."""
    marks, pens = MarkLayers(), PenFactory(figure, theme)
    frame = draw_frame(figure, size, theme, marks)
    band_count = sum(isinstance(layer, Band) for layer in figure.layers)
    opacity = BAND_OPACITY * 3 / max(3, band_count)  # overlapping bands must not obscure the lines
    for layer in figure.layers:
        match layer:
            case HeatMap():
                draw_heat_map(layer, frame, theme, marks)
            case Band():
                _draw_band(layer, frame, theme.get_colour(layer.colour, opacity), marks)
            case Line():
                x, y = frame.x(layer.x), frame.y(layer.y)
                indices = _decimate_line(x, y)
                marks.curves.append(CurveMark(x[indices], y[indices], pens.create_pen(layer)))
    draw_bars(figure, frame, theme, marks)
    for layer in figure.layers:
        if isinstance(layer, Rule):
            _draw_rule(layer, frame, pens, marks)
    draw_points(figure, frame, theme, marks, pixel_ratio)
    return Drawing(figure, theme, frame, marks)


def _decimate_line(x: FloatArray, y: FloatArray) -> IntArray:
    """Return the indices of the first, last, highest and lowest vertex in each pixel column."""
    if len(x) < 1000:
        return np.arange(len(x))
    column = np.where(np.isnan(x + y), -np.inf, np.floor(x))
    starts = np.flatnonzero(np.append(True, column[1:] != column[:-1]))
    lengths = np.diff(starts, append=len(x))
    indices = [starts, starts + lengths - 1]
    for extreme in (np.fmin, np.fmax):
        is_extreme = y == np.repeat(extreme.reduceat(y, starts), lengths)
        indices.append(np.maximum.reduceat(np.where(is_extreme, np.arange(len(x)), 0), starts))
    return np.unique(np.concatenate(indices))


def _draw_band(layer: Band, frame: PlotFrame, fill: QColor, marks: MarkLayers) -> None:
    area = frame.area
    x = np.clip(frame.x(layer.x), area.left(), area.right())
    low, high = (np.clip(frame.y(v), area.top(), area.bottom()) for v in (layer.low, layer.high))
    is_valid = np.concatenate([[False], ~np.isnan(x + low + high), [False]])
    for start, end in np.flatnonzero(np.diff(is_valid)).reshape(-1, 2):
        forward = start + _decimate_line(x[start:end], low[start:end])
        backward = start + _decimate_line(x[start:end], high[start:end])[::-1]
        boundary = np.append(x[forward], x[backward]), np.append(low[forward], high[backward])
        marks.background.append(create_polygon(*boundary, fill))


def _draw_rule(layer: Rule, frame: PlotFrame, pens: PenFactory, marks: MarkLayers) -> None:
    scale, other = (frame.x, frame.y) if layer.axis == "x" else (frame.y, frame.x)
    position, (start, end) = scale([layer.value])[0], other.pixel_range
    if min(scale.pixel_range) - 0.5 <= position <= max(scale.pixel_range) + 0.5:
        ends = (position, start, position, end) if layer.axis == "x" else (start, position, end, position)
        marks.background.append(create_lines(pens.create_pen(layer), ends))
