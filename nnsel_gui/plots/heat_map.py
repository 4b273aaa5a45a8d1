"""Draws heat maps as labelled cells, or as one image if there are many cells."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QColor

from nnsel_gui.i18n.numbers import format_fixed
from nnsel_gui.plots.colour_bar import map_to_colours
from nnsel_gui.plots.frame import PlotFrame
from nnsel_gui.plots.marks import MarkLayers, TextMark, choose_text_colour, create_image, create_rect
from nnsel_gui.plots.theme import TextStyle, Theme
from nnsel_gui.presentation.figure import HeatMap

_MAX_VECTOR_CELLS = 900  # more cells are drawn as one image


def draw_heat_map(layer: HeatMap, frame: PlotFrame, theme: Theme, marks: MarkLayers) -> None:
    values = np.asarray(layer.values, dtype=float)
    if not values.size:
        return
    row_count, column_count = values.shape
    xs, ys = frame.x(np.arange(column_count + 1) - 0.5), frame.y(np.arange(row_count + 1) - 0.5)
    colours = map_to_colours(layer, values, theme)
    if values.size > _MAX_VECTOR_CELLS:
        # Upsample, because viewers blur a small image when they scale it.
        for axis, count in enumerate(values.shape):
            colours = np.repeat(colours, max(1, 600 // count), axis)
        rect = QRectF(QPointF(xs[0], ys[0]), QPointF(xs[-1], ys[-1])).normalized()
        marks.background.append(create_image(colours if ys[0] < ys[-1] else colours[::-1], rect))
        return
    filled = [(row, column) for row, column in np.argwhere(~np.isnan(values)).tolist()]
    texts = [format_fixed(values[index], layer.decimals or 0) for index in filled]
    style = None if layer.decimals is None else _choose_text_style(texts, frame, theme)
    inset = 0.5 * (min(frame.x.unit_length, frame.y.unit_length) > 6)
    for (row, column), text in zip(filled, texts, strict=True):
        cell = QRectF(QPointF(xs[column], ys[row]), QPointF(xs[column + 1], ys[row + 1]))
        colour, centre = QColor(int(colours[row, column])), cell.center()
        marks.background.append(create_rect(cell.normalized().adjusted(inset, inset, -inset, -inset), colour))
        if style:
            marks.foreground.append(TextMark(text, centre.x(), centre.y(), style, choose_text_colour(colour)))


def _choose_text_style(texts: list[str], frame: PlotFrame, theme: Theme) -> TextStyle | None:
    longest = max(texts, key=len, default="")
    for style in (theme.label_style, theme.small_style, TextStyle(theme.font, 0.7 * theme.font_size)):
        if style.measure_width(longest) + 2 <= frame.x.unit_length and 0.85 * style.height <= frame.y.unit_length:
            return style
    return None
