"""Writes a data set, with its edits and computed columns, as CSV or xlsx."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from nnsel_gui.core.progress import Step, forward_progress
from nnsel_gui.data.dataset import Dataset
from nnsel_gui.export.data import csv_file, workbook
from nnsel_gui.export.data.columns import select_column_rows
from nnsel_gui.export.formats import DATA_FORMATS, validate_suffix
from nnsel_gui.i18n import Message, join_sentences
from nnsel_gui.storage.atomic import check_output_path, write_atomically

_WRITERS = {".csv": csv_file.iter_write_steps, ".xlsx": workbook.iter_write_steps}


@dataclass(frozen=True)
class ExportedData:
    """The outcome of writing a data set.

    Attributes
    ----------
    path : pathlib.Path
        The file that was written.
    row_count, column_count : int
        The size of its table, without the header.
    summary : Message
        The number of rows written, and what happened to filtered and excluded rows.
    notes : tuple of Message
        The values that the format can't hold as they are.
    """

    path: Path
    row_count: int
    column_count: int
    summary: Message
    notes: tuple[Message, ...]


def check_export_path(path: Path, protected_paths: Iterable[Path]) -> None:
    validate_suffix(path, DATA_FORMATS)
    check_output_path(path, protected_paths)


def iter_export_steps(
    path: Path, data: Dataset, protected_paths: Iterable[Path], *, all_rows: bool = False
) -> Iterator[Step[ExportedData]]:
    """Write the rows of `data.selection`, or all rows. Cancellation or failure leaves an existing file unchanged."""
    iter_write_steps = _WRITERS[validate_suffix(path, DATA_FORMATS)]
    rows = np.arange(data.table.row_count) if all_rows else np.flatnonzero(data.selection.included)
    columns = []
    for column in data.table.columns:
        columns.append(select_column_rows(column, rows, is_computed=column.name in data.overlay.definitions))
        yield Step(None, activity=Message("Writing the data"))
    with write_atomically(path, protected_paths) as temp_path:
        notes = yield from forward_progress(iter_write_steps(temp_path, columns))
    yield Step(ExportedData(path, len(rows), len(columns), _describe_rows(path, data, len(rows)), notes))


def _describe_rows(path: Path, data: Dataset, count: int) -> Message:
    total, selection = data.table.row_count, data.selection
    if count < total:
        summary = Message(
            t"Wrote {count} of {total} row to {path}.", t"Wrote {count} of {total} rows to {path}.", count=total
        )
        return join_sentences(summary, *(dropped.note for dropped in selection.dropped_rows))
    unused = total - selection.row_count
    unused_note = Message(
        t"That includes {unused} row that is excluded, filtered out or without weight, which is not marked.",
        t"That includes {unused} rows that are excluded, filtered out or without weight, which are not marked.",
        count=unused,
    )
    summary = Message(t"Wrote {count} row to {path}.", t"Wrote {count} rows to {path}.", count=count)
    return join_sentences(summary, unused_note if unused else None)
