"""Consistency checks on a deserialized table or page, whose field types are already valid."""

import math
from collections.abc import Iterable, Sized
from numbers import Real
from typing import Any

import numpy as np

from nnsel_gui.core.errors import Unavailable
from nnsel_gui.core.methods import METHODS
from nnsel_gui.data.table import Column, Table
from nnsel_gui.presentation.figure import Band, Bars, Figure, HeatMap, Layer, Line, Points, Rule
from nnsel_gui.presentation.page import Calculation, Page, ResultTable, TableColumn

_MAX_DECIMALS = 17


def is_valid_table(table: Table) -> bool:
    row_count, has_distinct_names = table.row_count, len(table.by_name) == len(table.columns)
    return row_count > 0 and has_distinct_names and all(_is_valid_data_column(c, row_count) for c in table.columns)


def is_valid_page(page: Page, row_count: int) -> bool:
    """Check that the lengths agree, and that the row indices and method ids of `page` exist."""
    tables = [block for block in page.blocks if isinstance(block, ResultTable)]
    figures = [block for block in page.blocks if isinstance(block, Figure)]
    points = [layer for figure in figures for layer in figure.layers if isinstance(layer, Points)]
    row_references = [table.data_rows for table in tables] + [layer.data_rows for layer in points]
    return (
        all(method in METHODS for method in page.methods)
        and all(map(_is_valid_result_table, tables))
        and all(map(_is_valid_figure, figures))
        and all(_are_valid_rows(rows, row_count) for rows in row_references)
    )


def _is_valid_data_column(column: Column, row_count: int) -> bool:
    values = column.values
    if values.shape != (row_count,) or not _are_valid_rows(column.invalid_cells, row_count):
        return False
    if column.kind != "factor":
        return bool(values.dtype == np.float64) and not np.isinf(values).any()
    count = len(column.levels)
    in_range = values.dtype.kind == "i" and values.min() >= -1 and values.max() < count
    return bool(in_range) and len(set(column.levels)) == count


def _is_valid_result_table(table: ResultTable) -> bool:
    row_count = table.row_count
    has_equal_lengths = _have_length_or_empty(row_count, table.formulas, table.data_rows)
    return has_equal_lengths and all(_is_valid_result_column(column, row_count) for column in table.columns)


def _is_valid_result_column(column: TableColumn, row_count: int) -> bool:
    calculation = column.calculation
    is_shared = calculation is None or isinstance(calculation, Calculation)
    calculations: Any = [calculation] if is_shared else calculation
    types = (Real, str, Unavailable) if column.format == "text" else Real
    return (
        all(
            _has_type_and_length(values, types, row_count)
            for values in (column.values, column.errors)
            if values is not None
        )
        and _have_length_or_empty(row_count, column.colours)
        and _are_valid_rows([*column.notes, *column.best_rows], row_count)
        and (is_shared or len(calculations) == row_count)
        and all(_is_valid_calculation(item, row_count) for item in calculations if item)
    )


def _is_valid_calculation(calculation: Calculation, row_count: int) -> bool:
    return calculation.method in METHODS and all(
        _has_type_and_length(numbers, Real, row_count) if np.ndim(numbers) else _has_type_and_length([numbers], Real, 1)
        for numbers in calculation.numbers.values()
    )


def _is_valid_figure(figure: Figure) -> bool:
    is_bounded = all(_are_valid_limits(axis.limits) for axis in (figure.x, figure.y) if axis.limits)
    return is_bounded and all(_is_valid_layer(layer, figure) for layer in figure.layers)


def _is_valid_layer(layer: Layer, figure: Figure) -> bool:
    match layer:
        case Line():
            return _are_valid_series(layer.x, layer.y)
        case Band():
            return _are_valid_series(layer.x, layer.low, layer.high)
        case Points():
            intervals = (layer.low, layer.high) if len(layer.low) or len(layer.high) else ()
            extras = layer.names, layer.colours, layer.data_rows
            return _are_valid_series(layer.x, layer.y, *intervals) and _have_length_or_empty(len(layer.x), *extras)
        case Bars():
            count = len(figure.y.categories or figure.x.categories)
            return _has_type_and_length(layer.values, Real, count) and _have_length_or_empty(
                count, layer.colours, layer.texts
            )
        case HeatMap():
            return (
                layer.values.shape == (len(figure.y.categories), len(figure.x.categories))
                and _are_valid_limits(layer.limits)
                and 0 <= (layer.decimals or 0) <= _MAX_DECIMALS
            )
    return isinstance(layer, Rule) and layer.value is not None


def _has_type_and_length(values: Any, types: Any, count: int) -> bool:
    """Check the length of `values`, and that each item is None or has an allowed type."""
    if isinstance(values, np.ndarray):
        return values.shape == (count,)
    return len(values) == count and all(v is None or isinstance(v, types) for v in values)


def _are_valid_series(*series: Any) -> bool:
    return all(_has_type_and_length(item, Real, len(series[0])) for item in series)


def _have_length_or_empty(length: int, *sequences: Sized) -> bool:
    return all(len(values) in (0, length) for values in sequences)


def _are_valid_rows(rows: Iterable[Any], row_count: int) -> bool:
    return all(np.issubdtype(type(row), np.integer) and 0 <= row < row_count for row in rows)


def _are_valid_limits(limits: tuple[float, float]) -> bool:
    return None not in limits and 0 <= limits[1] - limits[0] < math.inf
