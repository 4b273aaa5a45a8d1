"""Finds the point, bar or cell under the cursor, and its tooltip text."""

from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QPointF

from nnsel_gui.i18n import DisplayText, Message, translate
from nnsel_gui.i18n.numbers import format_value
from nnsel_gui.plots.bars import iter_bar_rects
from nnsel_gui.plots.drawing import Drawing
from nnsel_gui.presentation.figure import Axis, HeatMap, Line, Points

_HIT_RADIUS = 12  # pixels


@dataclass(frozen=True)
class Hit:
    lines: list[str]
    position: QPointF | None = None  # of the point or vertex
    data_row: int | None = None


def find_hit(drawing: Drawing, cursor: QPointF) -> Hit | None:
    return (
        _find_nearest_point(drawing, cursor, Points, _HIT_RADIUS)
        or _find_bar(drawing, cursor)
        or _find_cell(drawing, cursor)
        or _find_nearest_point(drawing, cursor, Line, 3 * _HIT_RADIUS)
    )


def _format_coordinate(axis: Axis, value: float, default_label: DisplayText) -> str:
    if axis.categories:
        label, text = axis.label, axis.get_category(value)
    else:
        label, text = axis.label or default_label, format_value(float(value))
    return translate(t"{label}: {text}") if label else text


def _find_nearest_point(
    drawing: Drawing, cursor: QPointF, layer_type: type[Points] | type[Line], radius: float
) -> Hit | None:
    figure, frame = drawing.figure, drawing.frame
    min_distance, hit = (radius * drawing.theme.zoom) ** 2, None
    for layer in figure.layers:
        if not isinstance(layer, layer_type) or not len(layer.x):
            continue
        x, y = frame.x(layer.x), frame.y(layer.y)
        distances = np.nan_to_num((x - cursor.x()) ** 2 + (y - cursor.y()) ** 2, nan=np.inf)
        index = int(distances.argmin())
        # Of layers that share a point, such as a highlight, prefer the one with data rows.
        has_row = hit is not None and hit.data_row is not None
        if distances[index] > min_distance or (distances[index] == min_distance and has_row):
            continue
        min_distance, row = distances[index], None
        lines = [str(layer.label), _format_coordinate(figure.x, layer.x[index], "x")]
        lines.append(_format_coordinate(figure.y, layer.y[index], "y"))
        if isinstance(layer, Points):
            row = int(layer.data_rows[index]) if len(layer.data_rows) else None
            name = layer.names[index] if len(layer.names) else ""
            lines.insert(0, str(name) if row is None else translate(t"Row {row:row}"))
            if len(layer.low):
                low, high = (format_value(float(end[index])) for end in (layer.low, layer.high))
                lines.append(translate(t"{low} to {high}"))
        hit = Hit([line for line in lines if line], QPointF(x[index], y[index]), row)
    return hit


def _find_bar(drawing: Drawing, cursor: QPointF) -> Hit | None:
    figure, is_horizontal = drawing.figure, bool(drawing.figure.y.categories)
    category_axis, value_axis = (figure.y, figure.x) if is_horizontal else (figure.x, figure.y)
    for layer, index, rect in iter_bar_rects(figure, drawing.frame, drawing.theme.zoom):
        dx, dy = (_HIT_RADIUS, 0) if is_horizontal else (0, _HIT_RADIUS)
        if rect.adjusted(-dx, -dy, dx, dy).contains(cursor):
            lines = [
                _format_coordinate(category_axis, index, "x"),
                _format_coordinate(value_axis, layer.values[index], Message("Value")),
            ]
            return Hit([str(layer.label)] * bool(layer.label) + lines)
    return None


def _find_cell(drawing: Drawing, cursor: QPointF) -> Hit | None:
    figure, frame = drawing.figure, drawing.frame
    row, column = round(frame.y.to_linear(cursor.y())), round(frame.x.to_linear(cursor.x()))
    for layer in figure.layers:
        if isinstance(layer, HeatMap) and 0 <= row < len(layer.values):
            values = layer.values[row]
            if 0 <= column < len(values) and not np.isnan(values[column]):
                lines = [
                    _format_coordinate(figure.y, row, Message("Row")),
                    _format_coordinate(figure.x, column, Message("Column")),
                ]
                return Hit([*lines, _format_coordinate(Axis(layer.label), float(values[column]), Message("Value"))])
    return None
