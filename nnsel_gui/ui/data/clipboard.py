"""Cells as tab-separated text, for pasting into a spreadsheet."""

import csv
import io
from collections.abc import Iterator, Sequence

from nnsel_gui.core.arrays import IntArray
from nnsel_gui.core.errors import InputError
from nnsel_gui.core.progress import Step
from nnsel_gui.data.cells import format_cell
from nnsel_gui.data.table import Column
from nnsel_gui.export.tables import to_spreadsheet_text
from nnsel_gui.i18n import Message

_MAX_COPIED_CELLS = 5_000_000
_CELLS_PER_STEP = 2000


def iter_copy_steps(
    columns: Sequence[Column], rows: IntArray, with_header: bool, decimal_mark: str
) -> Iterator[Step[str]]:
    if len(rows) * len(columns) > _MAX_COPIED_CELLS:
        raise InputError(Message(t"At most {_MAX_COPIED_CELLS} cells can be copied at once."))
    text = io.StringIO()
    writer = csv.writer(text, "excel-tab", lineterminator="\n")
    if with_header:
        writer.writerow(to_spreadsheet_text(column.name) for column in columns)
    chunk_size = max(1, _CELLS_PER_STEP // len(columns))
    for start in range(0, len(rows), chunk_size):
        for row in rows[start : start + chunk_size].tolist():
            writer.writerow(_format_cell(column, row, decimal_mark) for column in columns)
        yield Step(None, start, len(rows), Message("Copying rows"))
    yield Step(text.getvalue())


def _format_cell(column: Column, row: int, decimal_mark: str) -> str:
    text = format_cell(column, row)
    if column.kind == "number" and row not in column.invalid_cells:
        return text.replace(".", decimal_mark)
    return to_spreadsheet_text(text)
