"""Converts a figure's data to a table."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nnsel_gui.i18n import DisplayText, Message, join_sentences
from nnsel_gui.presentation.figure import Axis, Band, Bars, Figure, HeatMap, Line, NumberSequence, Points, Rule
from nnsel_gui.presentation.page import ResultTable, TableColumn


@dataclass(frozen=True)
class _Series:
    """A layer as values at keys: positions on the axis with categories, or else on the x axis."""

    label: DisplayText
    keys: NDArray[Any]
    values: dict[str, NumberSequence]  # "" for the value itself; "low" and "high" for its interval
    names: Sequence[DisplayText] = ()
    data_rows: Sequence[int] | NDArray[Any] = ()


def build_figure_table(figure: Figure) -> ResultTable:
    heat_maps = [layer for layer in figure.layers if isinstance(layer, HeatMap)]
    is_horizontal = bool(figure.y.categories)
    key_axis, value_axis = (figure.y, figure.x) if is_horizontal else (figure.x, figure.y)
    series = [_to_series(layer, is_horizontal) for layer in figure.layers if not isinstance(layer, HeatMap | Rule)]
    series = [item for item in series if len(item.keys)]
    rows: NDArray[Any] = np.empty(0, dtype=int)
    if heat_maps:
        columns = _build_matrix_columns(figure, heat_maps[0])
    elif not series:
        columns = [_build_column(key_axis, ()), _build_column(value_axis, ())]
    else:
        shares_keys = all(np.array_equal(item.keys, series[0].keys, equal_nan=True) for item in series)
        columns = (_build_wide_columns if shares_keys else _build_long_columns)(series, key_axis, value_axis)
        row_series = series[:1] if shares_keys else series
        if any(len(item.names) for item in row_series):
            names = [name for item in row_series for name in (list(item.names) or [""] * len(item.keys))]
            columns.insert(0 if shares_keys else 1, TableColumn(Message("Name"), names, "text"))
        if all(len(item.data_rows) for item in row_series):
            rows = np.concatenate([item.data_rows for item in row_series])
            columns.insert(0, TableColumn(Message("Row"), rows + 1, "integer", Message("The row of the data.")))
    return ResultTable(f"{figure.id}.table", figure.title, tuple(columns), _build_caption(figure), data_rows=rows)


def _to_series(layer: Line | Band | Points | Bars, is_horizontal: bool) -> _Series:
    if isinstance(layer, Bars):
        return _Series(layer.label, np.arange(len(layer.values)), {"": layer.values})
    if isinstance(layer, Band):
        bounds = {"low": layer.low, "high": layer.high}
        return _Series(layer.label, np.asarray(layer.x, dtype=float), bounds)
    keys, values = (layer.y, layer.x) if is_horizontal else (layer.x, layer.y)
    keys = np.asarray(keys, dtype=float)
    if isinstance(layer, Line):
        return _Series(layer.label, keys, {"": values})
    bounds = {"low": layer.low, "high": layer.high} if len(layer.low) else {}
    return _Series(layer.label, keys, {"": values, **bounds}, layer.names, layer.data_rows)


def _build_wide_columns(series: list[_Series], key_axis: Axis, value_axis: Axis) -> list[TableColumn]:
    columns = [_build_column(key_axis, series[0].keys)]
    for item in series:
        for component, values in item.values.items():
            columns.append(_build_column(value_axis, values, _build_title(item.label or value_axis.label, component)))
    return columns


def _build_long_columns(series: list[_Series], key_axis: Axis, value_axis: Axis) -> list[TableColumn]:
    labels = np.array([item.label or Message(t"Series {number}") for number, item in enumerate(series, 1)], object)
    columns = [
        TableColumn(Message("Series"), np.repeat(labels, [len(item.keys) for item in series]), "text"),
        _build_column(key_axis, np.concatenate([item.keys for item in series])),
    ]
    for component in ("", "low", "high"):
        if any(component in item.values for item in series):
            arrays = [item.values.get(component, np.full(len(item.keys), np.nan)) for item in series]
            columns.append(_build_column(value_axis, np.concatenate(arrays), _build_title(value_axis.label, component)))
    return columns


def _build_matrix_columns(figure: Figure, layer: HeatMap) -> list[TableColumn]:
    values = np.asarray(layer.values, dtype=float)
    titles = list(figure.x.categories) or [str(index + 1) for index in range(values.shape[1])]
    return [
        _build_column(figure.y, np.arange(len(values))),
        *(
            TableColumn(title, column, "integer" if layer.decimals == 0 else "number", layer.label)
            for title, column in zip(titles, values.T, strict=False)
        ),
    ]


def _build_column(axis: Axis, values: NumberSequence, title: DisplayText = "") -> TableColumn:
    numbers = np.asarray(values, dtype=float)
    if axis.categories:
        names = [axis.get_category(position) for position in numbers.tolist()]
        return TableColumn(title or axis.label or Message("Name"), names, "text", axis.label)
    is_integer = bool(np.all(numbers == np.round(numbers)) and np.all(np.abs(numbers) < 1e15))
    return TableColumn(title or axis.label, numbers, "integer" if is_integer else "number", axis.label)


def _build_title(name: DisplayText, component: str) -> DisplayText:
    return {"low": Message(t"{name}, lower bound"), "high": Message(t"{name}, upper bound")}.get(component, name)


def _build_caption(figure: Figure) -> DisplayText:
    """Append the value of each labelled reference line to the caption of `figure`."""
    rules = [(layer.label, float(layer.value)) for layer in figure.layers if isinstance(layer, Rule) and layer.label]
    sentences: list[Any] = [figure.caption, *(Message(t"{label}: {value}.") for label, value in rules)]
    return join_sentences(*filter(None, sentences)) if any(sentences) else ""
