"""Draws points as markers with intervals and labels, or as a density image if there are many."""

import numpy as np
from PySide6.QtCore import QRectF

from nnsel_gui.core.arrays import BoolArray, FloatArray
from nnsel_gui.plots.frame import PlotFrame
from nnsel_gui.plots.marks import (
    CurveMark,
    ImageMark,
    MarkLayers,
    ScatterMark,
    TextMark,
    create_image,
    create_lines,
    create_markers,
)
from nnsel_gui.plots.theme import Theme
from nnsel_gui.presentation.figure import Figure, Points

_MAX_MARKERS = 4000
_MAX_GROUPS = 12  # each needs a scene item, which is slow to create
_MAX_LABELS = 60
_NEUTRAL_INDEX = -1


def draw_points(figure: Figure, frame: PlotFrame, theme: Theme, marks: MarkLayers, pixel_ratio: float) -> None:
    """Draw all Points layers together, because marker size and opacity depend on the total count."""
    layers = [layer for layer in figure.layers if isinstance(layer, Points) and len(layer.x)]
    total = sum(len(layer.x) for layer in layers)
    labels: list[tuple[str, float, float]] = []
    obstacles: list[FloatArray] = []
    for layer in layers:
        x, y = frame.x(layer.x), frame.y(layer.y)
        inside = _is_inside(frame.area, x, y)
        obstacles.append(np.stack([x[inside], y[inside]]))
        point_count = len(x) if 20 * len(x) < total and len(x) < 30 else total  # highlights stay large
        size = float(np.interp(np.log10(point_count), [1.2, 3.6], [8.5, 3.5])) * theme.zoom
        opacity = float(np.interp(np.log10(point_count), [1.2, 3.6], [0.95, 0.5]))
        for colour_index, mask in _group_by_colour(layer, inside):
            colour = theme.get_colour(colour_index, opacity)
            group = create_markers(x[mask], y[mask], colour_index, size, colour)
            if point_count > _MAX_MARKERS and len(group.x) > _MAX_MARKERS / 10:
                marks.background.append(_render_density(group, frame.area, pixel_ratio))
            elif len(marks.markers) < _MAX_GROUPS:
                marks.markers.append(group)
            else:
                marks.foreground.append(group)
            if len(layer.low):
                ends = (frame.x(end)[mask] for end in (layer.low, layer.high))
                low, high = (np.clip(end, frame.area.left(), frame.area.right()) for end in ends)
                lines = np.stack([low, group.y, high, group.y], axis=1)[~np.isnan(low + high)]
                marks.background.append(create_lines(theme.create_pen(colour, 1.8), *lines.tolist()))
        labels += [(str(name), x[index], y[index]) for index, name in enumerate(layer.names) if name and inside[index]]
    if labels:
        obstacles += [_sample_curve(curve) for curve in marks.curves if len(curve.x)]
        marks.foreground += _lay_out_labels(labels[:_MAX_LABELS], np.hstack(obstacles), frame.area, theme)


def _sample_curve(curve: CurveMark) -> FloatArray:
    """Return points along `curve`, of shape (2, 120), for labels to avoid."""
    positions, vertices = np.linspace(0, len(curve.x) - 1, 120), range(len(curve.x))
    return np.array([np.interp(positions, vertices, coordinates) for coordinates in (curve.x, curve.y)])


def _is_inside(area: QRectF, x: FloatArray, y: FloatArray) -> BoolArray:
    centre = area.center()
    inside_x = np.abs(x - centre.x()) <= area.width() / 2 + 0.5
    return inside_x & (np.abs(y - centre.y()) <= area.height() / 2 + 0.5)


def _group_by_colour(layer: Points, inside: BoolArray) -> list[tuple[int | None, BoolArray]]:
    if not len(layer.colours):
        return [(layer.colour, inside)]
    colour_indices = np.nan_to_num(np.asarray(layer.colours, dtype=float), nan=_NEUTRAL_INDEX)
    return [
        (None if colour_index == _NEUTRAL_INDEX else int(colour_index), inside & (colour_indices == colour_index))
        for colour_index in np.unique(colour_indices)
    ]


def _render_density(group: ScatterMark, area: QRectF, pixel_ratio: float) -> ImageMark:
    """Rasterise each point as a disc. Opacity grows with the overlap count from a visible minimum."""
    radius = max(1, int(0.4 * group.size * pixel_ratio))
    columns, rows = (int(length * pixel_ratio) + 2 * radius + 2 for length in (area.width(), area.height()))
    rect = QRectF(0, 0, columns / pixel_ratio, rows / pixel_ratio)
    rect.moveCenter(area.center())
    column = np.clip((group.x - rect.left()) * pixel_ratio, 0, columns - 1).astype(int)
    row = np.clip((group.y - rect.top()) * pixel_ratio, 0, rows - 1).astype(int)
    counts = np.bincount(row * columns + column, minlength=rows * columns).reshape(rows, columns)
    # Convolve with a disc, one pixel row at a time, as differences of cumulative sums.
    cumulative = np.cumsum(np.pad(counts.astype(np.int32), radius + 1), axis=1, dtype=np.int32)
    coverage = np.zeros((rows, columns), np.int32)
    for dy in range(-radius, radius + 1):
        half_width = int(((radius + 0.4) ** 2 - dy**2) ** 0.5)
        strip = cumulative[radius + 1 + dy :][:rows]
        coverage += strip[:, radius + 1 + half_width :][:, :columns] - strip[:, radius - half_width :][:, :columns]
    log_counts = np.log(np.arange(1, max(int(coverage.max()), 4) + 1))
    alphas = np.append(0, 95 + 160 * log_counts / log_counts[-1]).astype(np.uint32)
    return create_image((alphas << 24 | group.colour.rgb() & 0xFFFFFF).astype(np.uint32)[coverage], rect)


def _lay_out_labels(
    labels: list[tuple[str, float, float]], points: FloatArray, area: QRectF, theme: Theme
) -> list[TextMark]:
    """Position each label where it covers the fewest `points`. A label with no free position is omitted."""
    style, gap, colour = theme.small_style, 7 * theme.zoom, theme.blend_grey(0.9)
    y_offset = gap / 2 + style.height / 2
    offsets = [(gap, 0, 0), (-gap, 0, 1), (0, -y_offset, 0.5), (0, y_offset, 0.5)]
    offsets += [(x_sign * gap / 2, y_sign * y_offset, x_sign < 0) for x_sign in (1, -1) for y_sign in (-1, 1)]
    bounds, marks = area.adjusted(0, -gap, gap, 0), []
    occupied = [QRectF(x - 2, y - 2, 4, 4) for _, x, y in labels]
    for name, x, y in labels:
        text = style.elide_text(name, area.width() / 2.5)
        candidates = [TextMark(text, x + dx, y + dy, style, colour, anchor) for dx, dy, anchor in offsets]
        free = [
            (mark, rect)
            for mark, rect in ((mark, mark.rect) for mark in candidates)
            if bounds.contains(rect) and not any(map(rect.intersects, occupied))
        ]
        if free:
            mark, rect = min(free, key=lambda candidate: _count_covered_points(candidate[1], points))
            marks.append(mark)
            occupied.append(rect)
    return marks


def _count_covered_points(rect: QRectF, points: FloatArray) -> int:
    if points.shape[1] > _MAX_MARKERS:
        return 0
    return int(_is_inside(rect.adjusted(-3, -1, 3, 1), points[0], points[1]).sum())
