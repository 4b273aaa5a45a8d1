"""A heat map's colour scale and colour bar."""

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QRectF
from PySide6.QtGui import QBrush, QColor, QLinearGradient

from nnsel_gui.core.arrays import FloatArray
from nnsel_gui.plots.marks import Mark, TextMark, create_rect
from nnsel_gui.plots.theme import Theme
from nnsel_gui.plots.ticks import AxisScale, Ticks, compute_span, iter_tick_candidates
from nnsel_gui.presentation.figure import Axis, HeatMap

# For a light and for a dark background. Low magnitudes are close to the background colour.
_SEQUENTIAL = ("#f1f6fb", "#8fbbdd", "#0b4a82"), ("#28323f", "#2f6da3", "#b5dcfa")
_DIVERGING = (
    ("#a84300", "#f0a868", "#f4f4f2", "#86b6db", "#0b4a82"),
    ("#ffbd85", "#a85d20", "#34373c", "#2f6da3", "#b5dcfa"),
)
_BAR_WIDTH, _GAP = 10, 5  # pixels


def map_to_colours(layer: HeatMap, values: FloatArray, theme: Theme) -> NDArray[np.uint32]:
    """Map `values` to 0xAARRGGBB colours. NaN is transparent."""
    stops = (_DIVERGING if layer.scale == "diverging" else _SEQUENTIAL)[theme.is_dark]
    stops = stops[::-1] if layer.scale == "reversed" else stops
    channels = np.array([list(bytes.fromhex(stop[1:])) for stop in stops]).T
    levels = np.linspace(0, len(stops) - 1, 256)
    red, green, blue = (np.interp(levels, range(len(stops)), c).astype(np.uint32) for c in channels)
    lookup_table = np.append(0xFF000000 | red << 16 | green << 8 | blue, np.uint32(0))
    level = np.clip(_build_scale(layer, 0, 255)(values), 0, 255)
    return lookup_table[np.nan_to_num(level, nan=256).astype(int)]


def needs_colour_bar(layer: HeatMap) -> bool:
    """Return False if the cells have no numbers and only one distinct value."""
    filled = layer.values[~np.isnan(layer.values)]
    return layer.decimals is not None or bool(np.any(filled != filled[:1]))


def measure_colour_bar(layer: HeatMap, theme: Theme) -> float:
    tick_width = max([0, *(theme.small_style.measure_width(text) for _, text in _compute_ticks(layer))])
    label_width = (theme.small_style.height + _GAP * theme.zoom) * bool(layer.label)
    return (_BAR_WIDTH + 3 * _GAP) * theme.zoom + tick_width + label_width


def draw_colour_bar(layer: HeatMap, area: QRectF, theme: Theme) -> list[Mark]:
    """Return the marks of the colour bar, to the right of `area`."""
    style, gap, text_colour = theme.small_style, _GAP * theme.zoom, theme.blend_grey(0.72)
    bar = QRectF(area.right() + 2 * gap, area.top(), _BAR_WIDTH * theme.zoom, area.height())
    start, end = (bar.bottom(), bar.top())[:: -1 if layer.scale == "reversed" else 1]
    scale, gradient = _build_scale(layer, start, end), QLinearGradient(0, start, 0, end)
    for index, argb in enumerate(map_to_colours(layer, np.linspace(*scale.span, 5), theme).tolist()):
        gradient.setColorAt(index / 4, QColor(argb))
    marks: list[Mark] = [create_rect(bar, QBrush(gradient))]
    for value, text in _compute_ticks(layer):
        marks.append(TextMark(text, bar.right() + gap, scale([value])[0], style, text_colour, 0))
    x = area.right() + measure_colour_bar(layer, theme) - style.height / 2
    label = style.elide_text(str(layer.label), area.height() + 2 * style.height)
    return [*marks, TextMark(label, x, area.center().y(), style, text_colour, rotation=90)]


def _build_scale(layer: HeatMap, start: float, end: float) -> AxisScale:
    axis = Axis(layer.label, limits=layer.limits, integer_ticks=layer.decimals == 0)
    return AxisScale(axis, compute_span(axis, [layer.limits]), (start, end))


def _compute_ticks(layer: HeatMap) -> Ticks:
    scale = _build_scale(layer, 0, 1)
    return next(iter_tick_candidates(scale.axis, scale.span, 5))
