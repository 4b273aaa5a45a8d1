"""Lays out the title, legend, axes and grid without overlaps."""

import math
from dataclasses import dataclass
from itertools import pairwise

from PySide6.QtCore import QRectF, QSizeF

from nnsel_gui.plots.colour_bar import draw_colour_bar, measure_colour_bar, needs_colour_bar
from nnsel_gui.plots.legend import draw_legend
from nnsel_gui.plots.marks import MarkLayers, TextMark, create_lines
from nnsel_gui.plots.theme import Theme
from nnsel_gui.plots.ticks import AxisScale, Span, Ticks, compute_span, iter_tick_candidates
from nnsel_gui.presentation.figure import Band, Bars, Figure, HeatMap, Line, NumberSequence, Points, Rule

_LABEL_ROTATION = 40  # degrees, for category names that don't fit side by side
_SINE, _COSINE = math.sin(math.radians(_LABEL_ROTATION)), math.cos(math.radians(_LABEL_ROTATION))


@dataclass(frozen=True)
class PlotFrame:
    area: QRectF  # the plot area
    x: AxisScale
    y: AxisScale


def draw_frame(figure: Figure, size: QSizeF, theme: Theme, marks: MarkLayers) -> PlotFrame:
    return _FrameLayout(figure, size, theme, marks).frame


class _FrameLayout:
    """Each component shrinks `area` from one edge. What remains is the plot area."""

    def __init__(self, figure: Figure, size: QSizeF, theme: Theme, marks: MarkLayers) -> None:
        self.figure, self.theme, self.marks = figure, theme, marks
        self.gap, self.muted_colour = 5 * theme.zoom, theme.blend_grey(0.72)
        margin = 1.6 * self.gap
        self.bounds = QRectF(margin, margin, size.width() - 2 * margin, size.height() - 2 * margin)
        self.area = QRectF(self.bounds)
        self.x_span, self.y_span = _compute_spans(figure)
        heat_map = next((layer for layer in figure.layers if isinstance(layer, HeatMap)), None)

        self._draw_header()
        x_label = theme.label_style.wrap_text(str(figure.x.label), self.area.width())
        self._shrink_area(bottom=len(x_label) * theme.label_style.height + self.gap / 2)
        y_label = theme.label_style.wrap_text(str(figure.y.label), self.area.height())
        self._shrink_area(left=len(y_label) * theme.label_style.height + self.gap * bool(y_label))
        bar_layer = heat_map if heat_map and needs_colour_bar(heat_map) else None
        self._shrink_area(right=measure_colour_bar(bar_layer, theme) if bar_layer else self.gap)
        self._shrink_area(bottom=theme.small_style.height + self.gap)
        y_ticks = self._compute_y_ticks()
        self._shrink_area(left=max([0, *(theme.small_style.measure_width(text) for _, text in y_ticks)]) + self.gap)
        x_ticks = self._draw_category_x_ticks() if figure.x.categories else self._draw_numeric_x_ticks()

        area = self.area
        y_pixels = (area.bottom(), area.top())[:: -1 if figure.y.categories else 1]
        y = AxisScale(figure.y, self.y_span, (y_pixels[0], y_pixels[1]))
        self.frame = PlotFrame(area, self._build_x_scale(), y)
        y_ticks = self._compute_y_ticks() if figure.y.categories else y_ticks  # rotated labels reduce the height
        for position, text in y_ticks:
            self._add_label(text, area.left() - self.gap, y.to_pixels([position])[0], anchor=1)
        self._draw_axis_labels(x_label, y_label)
        if bar_layer:
            marks.foreground += draw_colour_bar(bar_layer, area, theme)
        elif not heat_map:
            self._draw_grid(x_ticks, y_ticks)

    def _shrink_area(self, left: float = 0, top: float = 0, right: float = 0, bottom: float = 0) -> None:
        self.area.adjust(left, top, -right, -bottom)
        self.area.setSize(self.area.size().expandedTo(QSizeF(10, 10)))

    def _add_label(self, text: str, x: float, y: float, anchor: float = 0.5, rotation: float = 0) -> None:
        self.marks.foreground.append(TextMark(text, x, y, self.theme.small_style, self.muted_colour, anchor, rotation))

    def _draw_header(self) -> None:
        title, area = self.theme.title_style, self.area
        for line in title.wrap_text(str(self.figure.title), area.width()):
            y = area.top() + title.height / 2
            self.marks.foreground.append(TextMark(line, area.left(), y, title, self.theme.foreground, 0))
            self._shrink_area(top=title.height)
        self._shrink_area(top=self.gap / 2)
        legend, height = draw_legend(self.figure, area, self.theme)
        self.marks.foreground += legend
        self._shrink_area(top=height + 1.4 * self.gap)

    def _compute_y_ticks(self) -> Ticks:
        axis, style, height = self.figure.y, self.theme.small_style, self.area.height()
        if axis.categories:
            stride = math.ceil(len(axis.categories) * 0.92 * style.height / height)
            names = list(enumerate(axis.categories))[::stride]
            return [(index, style.elide_text(str(name), 0.38 * self.bounds.width())) for index, name in names]
        return next(iter_tick_candidates(axis, self.y_span, max(3, int(height / 2 / style.height))), [])

    def _build_x_scale(self) -> AxisScale:
        return AxisScale(self.figure.x, self.x_span, (self.area.left(), self.area.right()))

    def _draw_numeric_x_ticks(self) -> Ticks:
        style, scale = self.theme.small_style, self._build_x_scale()
        max_ticks = max(4, int(self.area.width() / 3.2 / style.height))
        ticks: Ticks = []
        for ticks in iter_tick_candidates(self.figure.x, self.x_span, max_ticks):
            extents = [(scale.to_pixels([position])[0], style.measure_width(text) / 2) for position, text in ticks]
            if all(abs(b - a) > u + v + 2 * self.gap for (a, u), (b, v) in pairwise(extents)):
                break
        ends = [scale.to_pixels([position])[0] + style.measure_width(text) / 2 for position, text in ticks]
        self._shrink_area(right=max([0, *(end - self.bounds.right() for end in ends)]))
        y = self.area.bottom() + self.gap + style.height / 2
        for position, text in ticks:
            self._add_label(text, self._build_x_scale().to_pixels([position])[0], y)
        return ticks

    def _draw_category_x_ticks(self) -> Ticks:
        """Draw the labels horizontally, on up to two lines, or rotated if they don't fit."""
        style, names = self.theme.small_style, list(map(str, self.figure.x.categories))
        slot_width = self._build_x_scale().unit_length - self.gap
        max_width = max(map(style.measure_width, names))
        is_short = max_width < 2.2 * style.height  # short labels are thinned, never rotated
        stride = math.ceil((max_width + self.gap) / self._build_x_scale().unit_length) if is_short else 1
        lines = [[name] if is_short else style.wrap_text(name, slot_width) for name in names[::stride]]
        if is_short or not any(line.endswith("…") or not line for wrapped in lines for line in wrapped):
            self._shrink_area(bottom=(max(1, *map(len, lines)) - 1) * style.height)
            for x, wrapped in zip(self._build_x_scale()(range(0, len(names), stride)), lines, strict=True):
                for index, line in enumerate(wrapped):
                    self._add_label(line, x, self.area.bottom() + self.gap + (index + 0.5) * style.height)
            return []
        length = min(max_width, 0.3 * self.bounds.height() / _SINE)
        overhang = min(length, style.measure_width(names[0])) * _COSINE - slot_width / 2
        self._shrink_area(left=max(0, self.bounds.left() + overhang - self.area.left()))
        self._shrink_area(bottom=max(0, length * _SINE - style.height / 3))
        scale, y = self._build_x_scale(), self.area.bottom() + self.gap + style.height / 4
        stride = math.ceil(0.9 * style.height / _SINE / scale.unit_length)
        for x, name in zip(scale(range(0, len(names), stride)), names[::stride], strict=True):
            text = style.elide_text(name, min(length, x / _COSINE - self.gap))
            self._add_label(text, x, y, anchor=1, rotation=_LABEL_ROTATION)
        return []

    def _draw_axis_labels(self, x_lines: list[str], y_lines: list[str]) -> None:
        """Centre the labels on the plot area, clamped to `bounds`."""
        style, colour, bounds = self.theme.label_style, self.theme.blend_grey(0.9), self.bounds
        for index, line in enumerate(reversed(x_lines)):
            x = min(self.area.center().x(), bounds.right() - style.measure_width(line) / 2)
            y = bounds.bottom() - (index + 0.5) * style.height
            self.marks.foreground.append(TextMark(line, x, y, style, colour))
        for index, line in enumerate(y_lines):
            x = bounds.left() + (index + 0.5) * style.height
            y = max(self.area.center().y(), self.area.top() + style.measure_width(line) / 2)
            self.marks.foreground.append(TextMark(line, x, y, style, colour, rotation=90))

    def _draw_grid(self, x_ticks: Ticks, y_ticks: Ticks) -> None:
        left, right = self.area.left(), self.area.right()
        top, bottom = self.area.top(), self.area.bottom()
        has_bars = any(isinstance(layer, Bars) for layer in self.figure.layers)
        y_ticks = [] if has_bars and self.figure.y.categories else y_ticks
        xs = self.frame.x.to_pixels([position for position, _ in x_ticks])
        ys = self.frame.y.to_pixels([position for position, _ in y_ticks])
        grid = [(x, top, x, bottom) for x in xs] + [(left, y, right, y) for y in ys]
        axes = [(left, top, left, bottom), (left, bottom, right, bottom)]
        for lines, strength in ((grid, 0.09), (axes, 0.45)):
            pen = self.theme.create_pen(self.theme.blend_grey(strength))
            self.marks.background.append(create_lines(pen, *lines, is_aliased=True))


def _compute_spans(figure: Figure) -> tuple[Span, Span]:
    values: dict[str, list[NumberSequence]] = {"x": [], "y": []}
    value_axis = "x" if figure.y.categories else "y"
    has_bars = False
    for layer in figure.layers:
        match layer:
            case Line() | Points():
                ends = [layer.low, layer.high] if isinstance(layer, Points) else []
                values["x"] += [layer.x, *ends]
                values["y"].append(layer.y)
            case Band():
                values["x"].append(layer.x)
                values["y"] += [layer.low, layer.high]
            case Bars():
                values[value_axis].append(layer.values)
                values["y" if value_axis == "x" else "x"].append([-0.5, len(layer.values) - 0.5])
                has_bars = True
            case HeatMap():
                values["y"].append([-0.5, len(layer.values) - 0.5])
                values["x"].append([-0.5, layer.values.shape[1] - 0.5])
            case Rule():
                values[layer.axis].append([layer.value])
    x = compute_span(figure.x, values["x"], has_bars and value_axis == "x")
    return x, compute_span(figure.y, values["y"], has_bars and value_axis == "y")
