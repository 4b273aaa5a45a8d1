"""The state of one import: its options, detected settings, notes and result."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, NamedTuple
from zipfile import ZipFile

from nnsel_gui.core.errors import InputError
from nnsel_gui.core.progress import Step
from nnsel_gui.data.table import MAX_CELL_COUNT, MAX_UNCOMPRESSED_BYTES, Table
from nnsel_gui.i18n import DisplayText, Message
from nnsel_gui.readers.cells import quote_cell
from nnsel_gui.readers.options import AmbiguousInputError, ImportOptions

_READING = Message("Reading")


class SourceRow(NamedTuple):
    number: int  # one-based, as an editor or a spreadsheet shows it
    cells: list[str]


@dataclass
class ReadContext:
    name: DisplayText  # of the source, for messages
    options: ImportOptions
    max_rows: int | None = None  # a preview stops soon after this many
    detected: dict[str, Any] = field(default_factory=dict)  # for each option that applies
    sheets: tuple[str, ...] = ()
    members: tuple[str, ...] = ()  # the tables of a zip archive
    unpacked_bytes: int = 0
    head_rows: list[SourceRow] = field(default_factory=list)  # unprocessed, for the preview
    notes: list[Message] = field(default_factory=list)  # what was skipped or converted
    # Guesses that `table` rests on. The window asks the user to confirm them, and a command prints them.
    assumptions: list[AmbiguousInputError] = field(default_factory=list)
    error: InputError | None = None  # `table` is also set if the error affects only one column
    table: Table | None = None
    is_complete: bool = True

    def has_enough_rows(self, row_count: int) -> bool:
        """Whether a preview may stop at `row_count` rows. Call it only when more rows remain."""
        self.is_complete = self.max_rows is None or row_count < self.max_rows
        return not self.is_complete

    def check_size(self, cell_count: float) -> None:
        if cell_count > MAX_CELL_COUNT:
            raise InputError(Message(t"{self.name} has more than {MAX_CELL_COUNT} cells, which is the limit."))

    def choose_sheet(self, names: list[str], candidates: Iterator[str]) -> str:
        """Return the requested sheet among `names`, or else the only one of `candidates`, which hold data."""
        self.sheets, selected = tuple(names), self.options.sheet
        self.detected["sheet"] = None
        choices = map(quote_cell, names)
        if not names:
            raise InputError(Message(t"{self.name} holds no table."))
        if selected is None:
            selected = next(candidates, names[0]) if len(names) > 1 else names[0]
            self.detected["sheet"] = selected
            if len(names) > 1 and next(candidates, None) is not None:
                raise AmbiguousInputError(Message(t"{self.name} holds several tables: {choices}. Choose one."), "sheet")
        elif selected not in names:
            name_by_number = {str(number): name for number, name in enumerate(names, 1)}
            if selected not in name_by_number:
                sheet = quote_cell(selected)
                raise AmbiguousInputError(Message(t"{self.name} has no {sheet}, only {choices}."), "sheet")
            selected = name_by_number[selected]
        self.detected["sheet"] = selected
        return selected

    @contextmanager
    def wrap_parser_errors(self, format_name: str, file_name: str = "") -> Iterator[None]:
        """Convert any exception from a third-party parser to an InputError about `file_name`, or the source."""
        try:
            yield
        except InputError, MemoryError, KeyboardInterrupt, GeneratorExit:
            raise
        except BaseException as error:  # a Rust panic is not an Exception
            name, cause = file_name or self.name, " ".join(str(error).split())[:120].rstrip(".") or type(error).__name__
            raise InputError(Message(t"{name} is not a readable {format_name} file: {cause}.")) from error


def build_percent_step(completed: float, total: float, activity: Message = _READING) -> Step[Any]:
    """Return a step out of 100 with no result, for work measured in bytes or estimated rows."""
    return Step(None, min(100, int(100 * completed / max(total, 1))), 100, activity)


def ignore_warnings(package: str) -> None:
    """Hide the warnings of a third-party `package`. Unlike `warnings.catch_warnings`, this is thread-safe."""
    warnings.filterwarnings("ignore", module=rf"{package}\b")


def check_uncompressed_size(archive: ZipFile, name: DisplayText) -> None:
    check_unpacked_bytes(sum(member.file_size for member in archive.infolist()), name)


def check_unpacked_bytes(byte_count: int, name: DisplayText) -> None:
    if byte_count > MAX_UNCOMPRESSED_BYTES:
        limit = MAX_UNCOMPRESSED_BYTES >> 30
        raise InputError(Message(t"{name} would unpack to more than {limit} GB, which is the limit."))
