"""The text of table cells, the same on the screen and in every export."""

import math
from collections.abc import Callable

import numpy as np

from nnsel_gui.i18n.numbers import (
    MISSING_TEXT,
    format_bayes_factor,
    format_fixed,
    format_number,
    format_p_value,
    format_percent,
    format_probability,
)
from nnsel_gui.presentation.page import TableColumn


def create_cell_formatter(column: TableColumn) -> Callable[[int], str]:
    """Return a function from a row index to its text, with the Monte Carlo error if there is one."""
    formatter = _select_formatter(column)

    def format_cell(row: int) -> str:
        value = column.get_value(row)
        if value is None or isinstance(value, str):
            return MISSING_TEXT if value is None else value
        error = math.nan if column.errors is None else column.errors[row]
        if error is None or not math.isfinite(error):
            return formatter(value)
        if column.format == "bayes_factor":
            return f"{formatter(value)} ± {format_number(100 * error, 2)}%"
        if column.format == "percent":
            return f"{formatter(value)} ± {format_fixed(100 * error, max(1, _count_error_decimals(100 * error, 1)))}"
        if column.format == "integer":
            return f"{formatter(value)} ± {formatter(math.ceil(error))}"
        if error and not 1e-8 <= error < 1e9:
            return f"{formatter(value)} ± {format_number(error, 1)}"
        decimals = _count_error_decimals(error, 3)
        return f"{format_fixed(value, decimals)} ± {format_fixed(error, decimals)}"

    return format_cell


def _count_error_decimals(error: float, default: int) -> int:
    """Count the decimals that show the first significant figure of `error`."""
    return min(8, max(int(error < 10), -math.floor(math.log10(error)))) if error > 0 else default


def _select_formatter(column: TableColumn) -> Callable[[float], str]:
    formatters: dict[str, Callable[[float], str]] = {
        "text": str,
        "integer": format_fixed,
        "probability": format_probability,
        "percent": format_percent,
        "p_value": format_p_value,
        "bayes_factor": format_bayes_factor,
    }
    return formatters.get(column.format) or _create_aligned_formatter(column)


def _create_aligned_formatter(column: TableColumn) -> Callable[[float], str]:
    """Use one number of decimals for the whole column, unless its magnitudes differ too much."""
    sample = [column.get_value(row) for row in range(min(len(column.values), 500))]
    values = np.array([v for v in sample if isinstance(v, int | float)], dtype=float)
    magnitudes = np.abs(values[np.isfinite(values) & (values != 0)])
    if not len(magnitudes) or magnitudes.max() >= 1e10 or magnitudes.min() < 1e-3:
        return format_number
    if magnitudes.max() > 1e3 * magnitudes.min():
        return format_number
    decimals = 3 - math.floor(math.log10(np.median(magnitudes)))
    # Large criterion values that are close together need decimals to differ.
    gaps = np.diff(np.unique(magnitudes))
    if len(gaps) and magnitudes.max() < 1e9 and gaps.min() < 100:
        decimals = max(decimals, 1 + int(gaps.min() < 20))
    decimals = max(decimals, 2 - math.floor(math.log10(magnitudes.min())), 0)
    return lambda value: format_fixed(value, decimals)
