"""One small table in every import format, for the self-test."""

from importlib.resources import files
from pathlib import Path

import numpy as np

from nnsel_gui.core.errors import InputError
from nnsel_gui.i18n import Message
from nnsel_gui.readers.sources import FILE_FORMATS, read_table

_EXPECTED: dict[str, tuple[list[float], tuple[str, ...]]] = {
    "y": ([3.5, 4.25, -5.75, 4.5, 6.125, 7.5], ()),
    "x": ([1, 2, 3, np.nan, 5, 6], ()),
    "g": ([0, 1, 2, 0, 1, 2], ("a", "b", "c")),
}


def list_sample_files() -> list[Path]:
    directory = Path(str(files("nnsel_gui.resources"))) / "self_test"
    return [directory / f"table{suffix}" for suffixes in FILE_FORMATS.values() for suffix in suffixes]


def check_sample_file(path: Path) -> None:
    """Raise InputError unless `path` reads as the expected table."""
    convert_case = str.upper if path.suffix.lower() == ".por" else str  # that format has only capitals
    expected = {convert_case(name): cells for name, cells in _EXPECTED.items()}
    columns = read_table(path).by_name
    if list(columns) != list(expected) or not all(
        columns[name].levels == levels and np.array_equal(columns[name].values, values, equal_nan=True)
        for name, (values, levels) in expected.items()
    ):
        raise InputError(Message(t"{path.name} was misread."))
