"""Bars, grouped side by side when there are several layers of them."""

from collections.abc import Iterator

import numpy as np
from PySide6.QtCore import QRectF
from PySide6.QtGui import QColor

from nnsel_gui.plots.frame import PlotFrame
from nnsel_gui.plots.marks import MarkLayers, TextMark, choose_text_colour, create_rect
from nnsel_gui.plots.theme import Theme
from nnsel_gui.presentation.figure import Bars, Figure

_MAX_THICKNESS = 44  # pixels


def iter_bar_rects(figure: Figure, frame: PlotFrame, zoom: float) -> Iterator[tuple[Bars, int, QRectF]]:
    """Yield the layer, category index and rectangle of each bar whose value is not NaN."""
    layers = [layer for layer in figure.layers if isinstance(layer, Bars)]
    is_horizontal = bool(figure.y.categories)
    category_scale, value_scale = (frame.y, frame.x) if is_horizontal else (frame.x, frame.y)
    first, last = sorted(value_scale.pixel_range)
    base = value_scale.pixel_range[0] if value_scale.axis.log else float(np.clip(value_scale([0])[0], first, last))
    for layer_index, layer in enumerate(layers):
        thickness = min(0.76 * category_scale.unit_length / len(layers), _MAX_THICKNESS * zoom)
        starts = category_scale(np.arange(len(layer.values))) + (layer_index - len(layers) / 2) * thickness
        for index, end in enumerate(np.clip(value_scale(layer.values), first, last).tolist()):
            low, length = min(base, end), abs(end - base)
            if not np.isnan(end):
                vertical = QRectF(starts[index], low, thickness, length)
                yield (layer, index, QRectF(low, starts[index], length, thickness) if is_horizontal else vertical)


def draw_bars(figure: Figure, frame: PlotFrame, theme: Theme, marks: MarkLayers) -> None:
    create_label = _label_horizontal_bar if figure.y.categories else _label_vertical_bar
    for layer, index, rect in iter_bar_rects(figure, frame, theme.zoom):
        colour = theme.get_colour(layer.colours[index] if len(layer.colours) else layer.colour)
        marks.background.append(create_rect(rect, colour))
        if len(layer.texts) and layer.texts[index]:
            sign = -1 if layer.values[index] < 0 else 1
            marks.foreground += create_label(str(layer.texts[index]), rect, sign, colour, frame.area, theme)


def _label_horizontal_bar(
    text: str, rect: QRectF, sign: int, fill: QColor, area: QRectF, theme: Theme
) -> list[TextMark]:
    """Position `text` beyond the bar's end, or inside the bar if it would leave `area`."""
    style, y, gap = theme.small_style, rect.center().y(), sign * 4 * theme.zoom
    end = rect.right() if sign > 0 else rect.left()
    mark = TextMark(text, end + gap, y, style, theme.blend_grey(0.9), sign < 0)
    if not area.left() <= mark.rect.left() <= mark.rect.right() <= area.right():
        mark = TextMark(text, end - gap, y, style, choose_text_colour(fill), sign > 0)
    return [mark] if rect.height() >= 0.68 * style.height else []


def _label_vertical_bar(text: str, rect: QRectF, sign: int, fill: QColor, area: QRectF, theme: Theme) -> list[TextMark]:
    style, x, gap = theme.small_style, rect.center().x(), sign * 0.6 * theme.small_style.height
    end = rect.top() if sign > 0 else rect.bottom()
    mark, max_width = (TextMark(text, x, end - gap, style, theme.blend_grey(0.9)), rect.width() * 1.25)
    if not area.top() <= mark.y <= area.bottom() - style.height / 2:
        mark, max_width = (TextMark(text, x, end + gap, style, choose_text_colour(fill)), rect.width())
    return [mark] if style.measure_width(text) <= max_width else []
