"""What both data writers share: the selected cells, their batches, and dates as text."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any, Literal

import numpy as np

from nnsel_gui.core.arrays import FloatArray, IntArray
from nnsel_gui.core.progress import Step
from nnsel_gui.data.table import Column
from nnsel_gui.i18n import Message

type DateUnit = Literal["D", "s", "ms", "us"]
type CellFormatter = Callable[[slice], list[str]]  # returns the cells of a range of rows
_CELLS_PER_STEP = 20_000
_UNITS_PER_DAY: dict[DateUnit, int] = {"D": 1, "s": 86_400, "ms": 86_400_000, "us": 86_400_000_000}
_MIN_DATE, _MAX_DATE = -719_162, 2_932_897  # 0001-01-01 and 10000-01-01


def select_column_rows(column: Column, rows: IntArray, is_computed: bool) -> Column:
    """Return the ascending `rows` of `column`. Only a source column's invalid cells have text to write."""
    values = column.values if len(rows) == len(column.values) else column.values[rows]
    invalid_rows = np.array([] if is_computed else list(column.invalid_cells), int)
    invalid_rows = invalid_rows[np.isin(invalid_rows, rows)] if len(invalid_rows) else invalid_rows
    texts = [column.invalid_cells[row] for row in invalid_rows.tolist()]
    invalid_cells = dict(zip(np.searchsorted(rows, invalid_rows).tolist(), texts, strict=True))
    # A computed date can lie outside the calendar, and is then written as its count of days.
    has_no_calendar = column.kind == "date" and ((values < _MIN_DATE) | (values >= _MAX_DATE)).any()
    return replace(
        column, values=values, invalid_cells=invalid_cells, kind="number" if has_no_calendar else column.kind
    )


def iter_row_batches(columns: Sequence[Column]) -> Iterator[tuple[slice, Step[Any]]]:
    """Yield each range of rows with the progress after it."""
    row_count, batch_size = len(columns[0].values), max(1, _CELLS_PER_STEP // len(columns))
    for start in range(0, row_count, batch_size):
        stop = min(row_count, start + batch_size)
        yield slice(start, stop), Step(None, stop, row_count, Message("Writing the data"))


def find_date_unit(days: FloatArray) -> DateUnit:
    """Return the coarsest unit that represents every one of `days` to within rounding error."""
    days = days[~np.isnan(days)]
    # A date that was read from a workbook has the rounding error of a serial number, which counts from 1900.
    tolerance = 2 * np.spacing(np.abs(days) + 25_569)
    exact = (
        u for u, count in _UNITS_PER_DAY.items() if (np.abs(np.rint(days * count) / count - days) <= tolerance).all()
    )
    return next(exact, "us")


def format_dates(days: FloatArray, unit: DateUnit) -> list[str]:
    """Format `days` as 2024-03-31, or as 2024-03-31 14:05:00 with the decimals of `unit`. NaN is empty."""
    ticks = np.rint(np.nan_to_num(days) * _UNITS_PER_DAY[unit]).astype(np.int64)
    texts = np.where(np.isnan(days), "", np.datetime_as_string(ticks.view(f"datetime64[{unit}]")))
    return [text.replace("T", " ") for text in texts.tolist()]


def format_numbers(values: FloatArray) -> list[str]:
    """Format each of `values` as the shortest text that parses back to it. NaN is empty."""
    return [repr(value).removesuffix(".0") if value == value else "" for value in values.tolist()]
