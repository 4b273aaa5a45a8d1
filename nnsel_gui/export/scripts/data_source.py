"""The source of a script's data: the original file if it is unchanged, or else literals in the script."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from nnsel_gui.core.errors import InputError
from nnsel_gui.core.progress import run_to_completion
from nnsel_gui.data.dataset import Dataset
from nnsel_gui.data.table import Column
from nnsel_gui.i18n import Message
from nnsel_gui.readers import ImportOptions, iter_import_steps

_MAX_EMBEDDED_CELLS = 1_000_000
_MAX_LINE_LENGTH = 96


@dataclass(frozen=True)
class DataFile:
    path: Path
    options: ImportOptions
    resolved_options: dict[str, Any]  # including those that the importer detected


def find_source_file(data: Dataset) -> DataFile | None:
    """Return the file that `data` was read from, or None if there is none or it has moved or changed."""
    path, stored = data.origin.get("path"), data.origin.get("options", {})
    if not isinstance(path, str):
        return None
    try:
        options = ImportOptions(**stored)
    except InputError, TypeError:  # saved by another version
        return None
    result = run_to_completion(iter_import_steps(path, options))
    original, current = data.source.columns, result.table.columns if result.table else ()
    if len(original) != len(current) or not all(map(_are_columns_equal, original, current, strict=True)):
        return None
    return DataFile(Path(path), options, result.detected)


def _are_columns_equal(first: Column, second: Column) -> bool:
    same_metadata = (first.name, first.kind, first.levels) == (second.name, second.kind, second.levels)
    return same_metadata and np.array_equal(first.values, second.values, equal_nan=True)


def get_columns_to_embed(data: Dataset, names: Iterable[str]) -> list[Column]:
    """Return the columns called `names`, with their edited cells, types and reference levels."""
    columns = [data.table.by_name[name] for name in names]
    if len(columns) * data.table.row_count > _MAX_EMBEDDED_CELLS:
        raise InputError(
            Message(
                t"A script can hold at most {_MAX_EMBEDDED_CELLS} cells, and this one can't read the data from their "
                t"file. Open them from a plain CSV file first."
            )
        )
    return columns


def decode_levels(column: Column) -> list[str | None]:
    """Return the level of the factor `column` on each row, or None where it is missing."""
    return [column.levels[code] if code >= 0 else None for code in column.values.tolist()]


def format_comment(message: Message) -> str:
    """Render `message` as a one-line comment of R or Python."""
    return "# " + " ".join(str(message).splitlines())


def format_items(start: str, items: Sequence[str], end: str, indent: str = "  ") -> str:
    """Join `items` with commas between `start` and `end`, wrapping lines only between items."""
    if len(start) + sum(len(item) + 2 for item in items) + len(end) <= _MAX_LINE_LENGTH:
        return f"{start}{', '.join(items)}{end}"
    base_indent, lines = start[: len(start) - len(start.lstrip())], list[str]()
    for item in items:
        if lines and len(lines[-1]) + len(item) + 3 <= _MAX_LINE_LENGTH:
            lines[-1] += f", {item}"
        else:
            lines.append(base_indent + indent + item)
    return "\n".join([start, ",\n".join(lines), base_indent + end])
