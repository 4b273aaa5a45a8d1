"""Writes columns as CSV: UTF-8 with a byte-order mark, commas, decimal points, and text in quotes."""

import re
from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from pathlib import Path

from nnsel_gui.core.progress import Step
from nnsel_gui.data.table import Column
from nnsel_gui.export.data.columns import CellFormatter, find_date_unit, format_dates, format_numbers, iter_row_batches
from nnsel_gui.export.tables import to_spreadsheet_text
from nnsel_gui.i18n import Message

# Text that starts like a formula, but that no spreadsheet evaluates: a signed number, or only signs.
_HARMLESS_TEXT = re.compile(r"[-+][0-9]+(?:\.[0-9]+)?(?:e[-+]?[0-9]+)?|[-+]+")
_NUMERIC_CODE = re.compile(r"0[0-9]+|[0-9]{16,}")  # a spreadsheet drops its leading zeros or last digits


def iter_write_steps(path: Path, columns: Sequence[Column]) -> Iterator[Step[tuple[Message, ...]]]:
    """The result is the notes on text that was escaped, or that a spreadsheet would change."""
    writers = [_ColumnWriter(column) for column in columns]
    with path.open("w", encoding="utf-8-sig", errors="replace", newline="") as file:
        file.write(",".join(writer.quote_text(writer.column.name) for writer in writers) + "\r\n")
        for rows, step in iter_row_batches(columns):
            cells = zip(*(writer.format_cells(rows) for writer in writers), strict=True)
            # Readers skip an empty line, so a lone missing cell is quoted.
            file.write("".join((",".join(row) or '""') + "\r\n" for row in cells))
            yield step
    notes = []
    if names := [writer.column.name for writer in writers if writer.has_escaped_text]:
        notes.append(
            Message(
                t"In {names}, text that a spreadsheet would run as a formula was given a leading apostrophe. "
                t"An .xlsx file keeps it unchanged."
            )
        )
    if names := [writer.column.name for writer in writers if writer.has_numeric_codes]:
        notes.append(
            Message(
                t"A spreadsheet that opens the file will read the codes in {names} as numbers, and lose digits. "
                t"An .xlsx file keeps them as text."
            )
        )
    yield Step(tuple(notes))


class _ColumnWriter:
    def __init__(self, column: Column) -> None:
        self.column, self.has_escaped_text, self.has_numeric_codes = column, False, False

    def quote_text(self, text: str) -> str:
        escaped = text if _HARMLESS_TEXT.fullmatch(text) else to_spreadsheet_text(text)
        self.has_escaped_text |= escaped != text
        self.has_numeric_codes |= bool(_NUMERIC_CODE.fullmatch(text))
        return '"' + escaped.replace('"', '""') + '"'

    def format_cells(self, rows: slice) -> list[str]:
        cells = self._format_values(rows)
        if invalid_cells := self.column.invalid_cells:
            for row in invalid_cells.keys() & range(rows.start, rows.stop):
                cells[row - rows.start] = self.quote_text(invalid_cells[row])
        return cells

    @cached_property
    def _format_values(self) -> CellFormatter:
        column = self.column
        if column.kind == "factor":
            quote_level = cache(lambda code: self.quote_text(column.levels[code]) if code >= 0 else "")
            return lambda rows: list(map(quote_level, column.values[rows].tolist()))
        if column.kind == "date":
            unit = find_date_unit(column.values)
            return lambda rows: format_dates(column.values[rows], unit)
        return lambda rows: format_numbers(column.values[rows])
