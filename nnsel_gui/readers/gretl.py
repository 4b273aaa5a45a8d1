"""gretl's gdt files, which are XML. Entity declarations are rejected, and the DTD is never loaded."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from xml.parsers import expat

import numpy as np

from nnsel_gui.core.arrays import FloatArray
from nnsel_gui.core.errors import InputError
from nnsel_gui.core.progress import Step
from nnsel_gui.data.expressions.syntax import format_number_literal
from nnsel_gui.i18n import Message
from nnsel_gui.readers.cells import quote_cell
from nnsel_gui.readers.context import ReadContext, build_percent_step
from nnsel_gui.readers.dates import count_epoch_days, parse_date, parse_dates
from nnsel_gui.readers.raw_columns import RawColumn
from nnsel_gui.readers.typed_columns import build_date_column, build_number_column

_BLOCK_BYTES = 256 << 10
_QUOTED_STRING = re.compile(r'"((?:\\"|[^"])*)"')
_WEEK_MASKS = {5: "1111100", 6: "1111110", 7: "1111111"}  # by the frequency of daily data


class _Document:
    """Collects the elements that expat reports."""

    def __init__(self, context: ReadContext) -> None:
        self._context = context
        self.attributes: dict[str, dict[str, str]] = {}  # of the latest element of each name
        self.variables: list[dict[str, str]] = []
        self.row_labels: list[str] = []
        self.levels: dict[str, list[str]] = {}  # by string-valued variable
        self.values = bytearray()  # float64, row by row
        self.text_parts: list[str] = []

    def start_element(self, name: str, attributes: dict[str, str]) -> None:
        self.attributes[name] = attributes
        self.text_parts.clear()
        if name == "variable" and attributes.get("role") != "scalar":
            self.variables.append(attributes)

    def end_element(self, name: str) -> None:
        text, attributes = "".join(self.text_parts), self.attributes[name]
        if name == "valstrings":
            self.levels[attributes["owner"]] = [level.replace('\\"', '"') for level in _QUOTED_STRING.findall(text)]
        elif name == "obs":
            self.row_labels.append(attributes.get("label", ""))
            cells, row, width = text.replace("NA", "nan").split(), len(self.row_labels), len(self.variables)
            if (count := len(cells)) != width:
                file_name = self._context.name
                raise InputError(Message(t"Observation {row:d} of {file_name} has {count} values instead of {width}."))
            self._context.check_size(row * width)
            self.values += np.array(cells, dtype=float).data

    def reject_entity(self, *declaration: Any) -> None:
        raise InputError(Message(t"{self._context.name} declares an XML entity, which gretl never writes."))


def read_gretl_file(path: Path, context: ReadContext) -> Iterator[Step[list[RawColumn]]]:
    """Read the uncompressed gdt file at `path`."""
    document, parser, size = _Document(context), expat.ParserCreate(), path.stat().st_size
    parser.buffer_text = parser.specified_attributes = True
    parser.StartElementHandler, parser.EndElementHandler = document.start_element, document.end_element
    parser.CharacterDataHandler, parser.EntityDeclHandler = document.text_parts.append, document.reject_entity
    with context.wrap_parser_errors("gretl"), path.open("rb") as file:
        while block := file.read(_BLOCK_BYTES):
            parser.Parse(block)
            yield build_percent_step(file.tell(), size)
        parser.Parse(b"", True)
        values = np.frombuffer(document.values).reshape(len(document.row_labels), len(document.variables))
        values[values == float(document.attributes["observations"].get("missval", "nan"))] = np.nan
        raw_columns = []
        for variable, numbers in zip(document.variables, values.T, strict=True):
            labels = {float(code): level for code, level in enumerate(document.levels.get(variable["name"], ()), 1)}
            if not labels and variable.get("coded") == "true":
                labels = {code: format_number_literal(code) for code in np.unique(numbers).tolist()}
            raw_columns.append(build_number_column(variable["name"], numbers, context, labels))
            yield build_percent_step(1, 1)
        index_columns = list(_iter_index_columns(document, values, context)) if values.size else []
    for raw in index_columns:
        while any(raw.name == other.name for other in raw_columns):
            raw.name += "_"
        name = quote_cell(raw.name)
        context.notes.append(Message(t"Column {name} was added from the file's time-series or panel structure."))
    yield build_percent_step(1, 1).with_result(index_columns + raw_columns)


def _iter_index_columns(document: _Document, values: FloatArray, context: ReadContext) -> Iterator[RawColumn]:
    """Yield the dates of a time series, or the unit and period of a panel unless a variable already holds them."""
    header, rows = document.attributes["gretldata"], np.arange(len(values))
    structure, frequency = header.get("type", ""), header.get("frequency", "1")
    if structure == "time-series" and frequency.isdecimal():
        if raw := _build_time_column(header.get("startobs", "1"), int(frequency), document.row_labels, context):
            yield raw
    elif structure.startswith("stacked") and "skip-padding" not in document.attributes.get("panel-info", {}):
        indices = np.divmod(rows, int(frequency))
        units, periods = indices if structure == "stacked-time-series" else indices[::-1]
        for name, index in (("unit", units), ("time", periods)):
            if not any(_identifies_groups(numbers, index) for numbers in values.T):
                labels = {float(code): str(code) for code in range(1, index.max() + 2)} if name == "unit" else None
                yield build_number_column(name, index + 1.0, context, labels)


def _identifies_groups(numbers: FloatArray, group_indices: Any) -> bool:
    """Whether `numbers` are integers that are constant within each group and distinct between groups."""
    is_present, by_group = ~np.isnan(numbers), np.full(group_indices.max() + 1, np.nan)
    by_group[group_indices[is_present]] = numbers[is_present]
    is_constant = (by_group[group_indices] == np.floor(numbers))[is_present].all()
    return bool(is_constant) and not np.isnan(by_group).any() and len(np.unique(by_group)) == len(by_group)


def _build_time_column(start: str, frequency: int, row_labels: list[str], context: ReadContext) -> RawColumn | None:
    """Return None for an undated series, whose first observation is numbered 1."""
    rows = np.arange(len(row_labels))
    if not np.isnan(days := parse_dates(row_labels, "ymd")).any():  # daily data that omit holidays
        return build_date_column("time", days)
    if (first_day := parse_date(start, "ymd")) is not None:
        if frequency not in _WEEK_MASKS:
            return build_date_column("time", first_day + 7.0 * rows) if frequency == 52 else None
        first_date = np.datetime64(int(first_day), "D")
        dates = np.busday_offset(first_date, rows, roll="forward", weekmask=_WEEK_MASKS[frequency])
        return build_date_column("time", dates.astype(float))
    if not (match := re.fullmatch(r"(\d{4})(?:[:.](\d+))?", start)):
        return None
    year, period_index = int(match[1]), int(match[2] or 1) - 1
    if frequency in (4, 12):
        return build_date_column("time", count_epoch_days(year, 1 + 12 / frequency * (period_index + rows), 1))
    return build_number_column("time", year + float(frequency) * rows, context) if frequency in (1, 10) else None
