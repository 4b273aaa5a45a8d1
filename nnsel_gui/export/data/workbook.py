"""Writes columns as a one-sheet xlsx workbook."""

import math
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import xlsxwriter

from nnsel_gui.core.errors import InputError
from nnsel_gui.core.progress import Step
from nnsel_gui.data.table import Column
from nnsel_gui.export.data.columns import DateUnit, find_date_unit, format_dates, iter_row_batches
from nnsel_gui.export.tables import measure_text
from nnsel_gui.i18n import Message, join_sentences

MAX_ROW_COUNT, MAX_COLUMN_COUNT, MAX_TEXT_LENGTH = 1_048_575, 16_384, 32_767  # the header takes one more row
_SERIAL_OFFSET = 25_569  # Excel's serial number of 1970-01-01
_MIN_DATE = 61 - _SERIAL_OFFSET  # 1900-03-01: earlier serial numbers assume that 1900 was a leap year
_DATE_FORMATS: dict[DateUnit, str] = {"D": "yyyy-mm-dd", "s": "yyyy-mm-dd hh:mm:ss"}
_SUBSECOND_FORMAT = "yyyy-mm-dd hh:mm:ss.000"


class _ExactFloat(float):
    """XlsxWriter formats numbers with 16 digits, and a float64 can need 17."""

    def __format__(self, spec: str) -> str:
        return float.__repr__(self)


def iter_write_steps(path: Path, columns: Sequence[Column]) -> Iterator[Step[tuple[Message, ...]]]:
    """The result is the notes on dates that were written as text."""
    _check_size(len(columns[0].values), len(columns))
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as directory, path.open("wb") as file:
        workbook = xlsxwriter.Workbook(file, {"constant_memory": True, "tmpdir": directory, "use_zip64": True})
        sheet = workbook.add_worksheet("data")
        try:
            sheet.freeze_panes(1, 0)
            writers = [_ColumnWriter(workbook, sheet, column, index) for index, column in enumerate(columns)]
            for rows, step in iter_row_batches(columns):
                cells = zip(*(writer.convert_values(rows) for writer in writers), strict=True)
                for row, values in enumerate(cells, rows.start + 1):
                    for writer, value in zip(writers, values, strict=True):
                        writer.write_cell(row, value)
                yield step
            workbook.close()
        finally:
            sheet.row_data_fh.close()  # still open after an error or a cancellation
    names = [writer.column.name for writer in writers if writer.has_early_dates]
    note = Message(t"The dates in {names} were written as text, because Excel's dates start in March 1900.")
    yield Step((note,) if names else ())


def _check_size(row_count: int, column_count: int) -> None:
    if row_count > MAX_ROW_COUNT:
        raise _build_limit_error(
            Message(
                t"An Excel sheet holds at most {MAX_ROW_COUNT} rows under its header, and these data have {row_count}."
            )
        )
    if column_count > MAX_COLUMN_COUNT:
        raise _build_limit_error(
            Message(t"An Excel sheet holds at most {MAX_COLUMN_COUNT} columns, and these data have {column_count}.")
        )


def _build_limit_error(cause: Message) -> InputError:
    return InputError(join_sentences(cause, Message("Export them as CSV instead.")))


class _ColumnWriter:
    """Formats one column of `sheet`, writes its header, and then its cells. Text is never evaluated."""

    def __init__(self, workbook: Any, sheet: Any, column: Column, index: int) -> None:
        self.column, self._sheet, self._index = column, sheet, index
        self.has_early_dates = column.kind == "date" and bool((column.values < _MIN_DATE).any())
        self._date_unit: DateUnit = find_date_unit(column.values) if column.kind == "date" else "D"
        number_format = _DATE_FORMATS.get(self._date_unit, _SUBSECOND_FORMAT) if column.kind == "date" else "General"
        self._number_style = workbook.add_format({"num_format": number_format})
        self._text_style = workbook.add_format({"num_format": "@"})
        # Excel shows #### for a date that doesn't fit.
        widths = [min(measure_text(text[:40]), 38) for text in (column.name, *column.levels[:20])]
        sheet.set_column(index, index, 2 + max(10, len(number_format), *widths))
        self._write_text(0, column.name, workbook.add_format({"num_format": "@", "bold": True}))

    def convert_values(self, rows: slice) -> list[Any]:
        """Return a str or a float for each of `rows`. A missing value is "" or NaN."""
        column, values = self.column, self.column.values[rows]
        if column.kind == "factor":
            cells = [column.levels[code] if code >= 0 else "" for code in values.tolist()]
        elif self.has_early_dates:
            cells = format_dates(values, self._date_unit)
        else:
            cells = (values + _SERIAL_OFFSET if column.kind == "date" else values).tolist()
        for row in column.invalid_cells.keys() & range(rows.start, rows.stop) if column.invalid_cells else ():
            cells[row - rows.start] = column.invalid_cells[row]
        return cells

    def write_cell(self, row: int, value: str | float) -> None:
        if isinstance(value, str):
            if value:
                self._write_text(row, value, self._text_style)
        elif math.isfinite(value):
            self._sheet.write_number(row, self._index, _ExactFloat(value), self._number_style)
        elif math.isinf(value):
            self._write_text(row, "Inf" if value > 0 else "-Inf", self._text_style)

    def _write_text(self, row: int, text: str, style: Any) -> None:
        # Excel counts UTF-16 code units.
        if 2 * len(text) > MAX_TEXT_LENGTH and len(text.encode("utf-16-le", "replace")) > 2 * MAX_TEXT_LENGTH:
            name = self.column.name[:40]
            raise _build_limit_error(
                Message(t"An Excel cell holds at most {MAX_TEXT_LENGTH} characters, and one in {name} has more.")
            )
        self._sheet.write_string(row, self._index, text, style)
