"""The entry points for reading a file, pasted text or a data frame."""

import io
import weakref
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from nnsel_gui.core.errors import InputError, describe_os_error
from nnsel_gui.core.progress import Step, forward_progress, run_to_completion
from nnsel_gui.data.table import Table
from nnsel_gui.i18n import Message
from nnsel_gui.readers import archives, statistical
from nnsel_gui.readers.columns import iter_table_steps
from nnsel_gui.readers.context import ReadContext, build_percent_step
from nnsel_gui.readers.file_types import WORKBOOK_SUFFIXES, FileType, identify_file
from nnsel_gui.readers.frames import read_frame_columns
from nnsel_gui.readers.gretl import read_gretl_file
from nnsel_gui.readers.options import DEFAULT_IMPORT_OPTIONS, ImportOptions
from nnsel_gui.readers.r_files import read_r_file
from nnsel_gui.readers.raw_columns import RawColumn
from nnsel_gui.readers.text import read_text, read_text_file
from nnsel_gui.readers.workbooks import read_workbook

_ARCHIVE_SUFFIXES = (".zip", *archives.COMPRESSION_SUFFIXES)
FILE_FORMATS = {
    Message("Text", context="file type"): (".csv", ".tsv", ".txt", ".tab", ".dat", ".prn"),
    Message("Spreadsheets"): WORKBOOK_SUFFIXES,
    Message("SPSS, Stata and SAS"): tuple(statistical.FORMATS),
    Message("R data"): (".rds", ".RData", ".rda"),
    Message("gretl data"): (".gdt",),
    Message("Compressed tables"): _ARCHIVE_SUFFIXES,
}
PREVIEW_ROWS = 1000
_MAX_NESTING_DEPTH = 3  # of archives and compression
_READERS = {
    FileType.TEXT: read_text_file,
    FileType.WORKBOOK: read_workbook,
    FileType.STATISTICAL: statistical.read_statistical_file,
    FileType.R: read_r_file,
    FileType.GRETL: read_gretl_file,
}


@dataclass(frozen=True)
class PastedText:
    text: str


type DataSource = str | Path | PastedText


def get_table_name(path: Path) -> str:
    """Return the name of `path` without its suffixes for format and compression: trial for trial.csv.gz."""
    return Path(path.stem).stem if path.suffix.lower() in _ARCHIVE_SUFFIXES else path.stem


def iter_import_steps(
    source: DataSource, options: ImportOptions = DEFAULT_IMPORT_OPTIONS, max_rows: int | None = None
) -> Iterator[Step[ReadContext]]:
    """Import `source`. The result has the table, or an `error` that says why there is none."""
    name = Message("Pasted text") if isinstance(source, PastedText) else Path(source).name or str(source)
    context = ReadContext(name, options, max_rows)
    yield build_percent_step(0, 1)
    try:
        raw_columns = yield from forward_progress(_read_raw_columns(source, context))
        context.table = yield from forward_progress(iter_table_steps(raw_columns, context))
    except InputError as input_error:
        context.error = input_error
    except OSError as error:
        cause = describe_os_error(error)
        context.error = InputError(Message(t"Could not open {source}: {cause}."))
    yield build_percent_step(1, 1).with_result(context)


def iter_preview_steps(
    source: DataSource, options: ImportOptions = DEFAULT_IMPORT_OPTIONS
) -> Iterator[Step[ReadContext]]:
    return iter_import_steps(source, options, PREVIEW_ROWS)


def iter_read_steps(source: DataSource, options: ImportOptions = DEFAULT_IMPORT_OPTIONS) -> Iterator[Step[Table]]:
    """Read `source`. The result is the table; a failure raises InputError."""
    for step in iter_import_steps(source, options):
        context = step.result
        if context and context.error and context.table is None:
            raise context.error
        yield step.with_result(context.table if context else None)


def read_table(source: DataSource, options: ImportOptions = DEFAULT_IMPORT_OPTIONS) -> Table:
    return run_to_completion(iter_read_steps(source, options))


def read_frame(frame: Any, options: ImportOptions = DEFAULT_IMPORT_OPTIONS) -> Table:
    return import_frame(frame, options)[0]


def import_frame(frame: Any, options: ImportOptions = DEFAULT_IMPORT_OPTIONS) -> tuple[Table, list[Message]]:
    """Read a pandas DataFrame's columns, and the named levels of its index. Return the table and the notes."""
    context = ReadContext("DataFrame", options)
    table = run_to_completion(iter_table_steps(read_frame_columns(frame, context), context))
    # The table may share the frame's arrays. While a shallow copy is alive, pandas copies them on write.
    weakref.finalize(table, len, frame.copy(deep=False))
    return table, context.notes


def _read_raw_columns(source: DataSource, context: ReadContext) -> Iterator[Step[list[RawColumn]]]:
    if isinstance(source, PastedText):
        text = source.text.encode(errors="replace").decode()  # the clipboard may hold a lone surrogate
        return read_text(io.StringIO(text, newline=None), len(text), context)
    return _read_file(Path(source), context)


def _read_file(path: Path, context: ReadContext, depth: int = 0) -> Iterator[Step[list[RawColumn]]]:
    file_type = identify_file(path, context.name)
    if file_type in _READERS:
        yield from _READERS[file_type](path, context)
        return
    if depth == _MAX_NESTING_DEPTH:
        raise InputError(Message(t"{context.name} holds archives within archives: unpack it first."))
    with TemporaryDirectory(prefix="nnsel-", ignore_cleanup_errors=True) as output_directory:
        if file_type is FileType.ZIP:
            suffixes = [suffix.lower() for suffix in chain(*FILE_FORMATS.values())]
            steps = archives.iter_extract_steps(path, Path(output_directory), suffixes, context)
        else:
            steps = archives.iter_decompress_steps(path, Path(output_directory), context)
        yield from _read_file((yield from forward_progress(steps)), context, depth + 1)
