"""Data in memory: immutable named columns of equal length."""

import uuid
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from nnsel_gui.core.arrays import BoolArray
from nnsel_gui.core.errors import InputError
from nnsel_gui.i18n import DisplayText, Message, join_sentences

MAX_CELL_COUNT = 200_000_000
MAX_UNCOMPRESSED_BYTES = 4 * 2**30


@dataclass(frozen=True, eq=False)
class Column:
    """Numbers and dates are float64 with NaN for missing; a date counts days from 1970-01-01.

    A factor is int32 indices into `levels`, with −1 for missing. Its first level is the reference.
    """

    name: str
    values: NDArray[Any]
    kind: Literal["number", "factor", "date"] = "number"
    levels: tuple[str, ...] = ()
    # Why models may not use the column, such as text among numbers, or "". Editing the cell or choosing
    # the type clears it. A non-empty str comes from a saved project.
    issue: DisplayText = ""
    # The text of each invalid cell, by zero-based row; `values` has NaN there. If this is empty, `issue`
    # applies to every row.
    invalid_cells: Mapping[int, str] = field(default_factory=dict)

    @property
    def missing(self) -> BoolArray:
        return self.values < 0 if self.kind == "factor" else np.isnan(self.values)


@dataclass(frozen=True, eq=False)
class Table:
    columns: tuple[Column, ...]
    # Identifies the contents, so that results can be matched to their data without hashing it.
    content_id: str = field(default_factory=lambda: uuid.uuid4().hex)

    @property
    def row_count(self) -> int:
        return len(self.columns[0].values) if self.columns else 0

    @cached_property
    def by_name(self) -> dict[str, Column]:
        return {column.name: column for column in self.columns}


class InvalidColumnError(InputError):
    """A row in use needs the column `column_name`, which has an `issue`."""

    def __init__(self, message: DisplayText, column_name: str = "") -> None:
        # An issue that was read from a project is already rendered.
        super().__init__(message if isinstance(message, Message) else Message(t"{message}"))
        self.column_name = column_name


def describe_invalid_cells(name: str, invalid_cells: Mapping[int, str], kind: str = "number") -> Message:
    """Return the `issue` of the number or date column `name`, which has text in `invalid_cells`."""
    row, *rows = sorted(invalid_cells)
    text = invalid_cells[row][:40]
    others = Message(t"Row {rows:row} is also invalid.", t"Rows {rows:row} are also invalid.", count=len(rows))
    return join_sentences(
        Message(t"{name} holds dates, but row {row:row} has “{text}”.")
        if kind == "date"
        else Message(t"{name} holds numbers, but row {row:row} has “{text}”."),
        others if rows else None,
        Message("Fix the cell or choose the column's type."),
    )
