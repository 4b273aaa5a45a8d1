"""Formats and parses cells, and applies cell, type and reference level edits to a column."""

import math
from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime, timedelta

import numpy as np

from nnsel_gui.core.arrays import FloatArray, IntArray
from nnsel_gui.core.errors import InputError
from nnsel_gui.data.expressions.signatures import build_lookup_error
from nnsel_gui.data.expressions.syntax import format_number_literal
from nnsel_gui.data.table import Column, describe_invalid_cells
from nnsel_gui.i18n import Message, join_sentences

MAX_LEVEL_COUNT = 100_000  # of a factor made from numbers
type CellValue = float | str | None
_EPOCH = datetime(1970, 1, 1)
_SECONDS_PER_DAY = 86_400


def format_cell_value(value: float, kind: str) -> str:
    if kind == "date":
        try:
            timestamp = _EPOCH + timedelta(seconds=round(value * _SECONDS_PER_DAY))
            return timestamp.isoformat(" ").removesuffix(" 00:00:00")
        except OverflowError:
            pass
    return format_number_literal(value)


def format_level(value: float | str) -> str:
    return value if isinstance(value, str) else format_number_literal(value)


def format_cell(column: Column, row: int) -> str:
    """Format the cell at full precision, as `parse_cell` accepts it. A missing value is empty."""
    value = column.values[row]
    if column.kind == "factor":
        return column.levels[value] if value >= 0 else ""
    return column.invalid_cells.get(row, "") if math.isnan(value) else format_cell_value(value, column.kind)


def parse_value(text: str, kind: str) -> float:
    """Parse a number, or an ISO date if `kind` is "date". Invalid text gives NaN."""
    try:
        if kind == "date":
            timestamp = datetime.fromisoformat(text.strip()).replace(tzinfo=None)
            return (timestamp - _EPOCH).total_seconds() / _SECONDS_PER_DAY
        value = math.nan if "_" in text else float(text.replace("−", "-"))
    except ValueError:
        return math.nan
    return value if math.isfinite(value) else math.nan


def parse_cell(column: Column, entry: CellValue) -> CellValue:
    """Convert `entry` to the value to store: a number, a level, an ISO date, or None for missing."""
    text = "" if entry is None else format_level(entry).strip()
    if text in ("", "NA") and text not in column.levels:
        return None
    if column.kind == "factor":
        return text
    value = parse_value(text, column.kind) if isinstance(entry, str) else float(entry or 0)
    if not math.isfinite(value):
        advice = Message("Leave the cell empty if it is missing.")
        raise InputError(join_sentences(describe_invalid_value(text[:40], column.kind), advice))
    return format_cell_value(value, "date") if column.kind == "date" else value


def describe_invalid_value(text: str, kind: str) -> Message:
    if kind == "date":
        return Message(t"“{text}” is not a date such as 2024-03-31.")
    return Message(t"“{text}” is not a number such as 1234.5.")


def with_cells(column: Column, cells: Mapping[int, CellValue]) -> Column:
    values = column.values.copy()
    if column.kind == "factor":
        codes = {level: code for code, level in enumerate(column.levels)}
        for row, cell in cells.items():
            values[row] = -1 if cell is None else codes.setdefault(format_level(cell), len(codes))
        return replace(column, values=values, levels=tuple(codes))
    # A str cell is a date, or was entered while the column was a factor.
    invalid_cells = {row: text for row, text in column.invalid_cells.items() if row not in cells}
    for row, cell in cells.items():
        values[row] = parse_value(cell, column.kind) if isinstance(cell, str) else cell
        if isinstance(cell, str) and math.isnan(values[row]):
            invalid_cells[row] = cell
    if invalid_cells == column.invalid_cells:
        return replace(column, values=values)
    issue = describe_invalid_cells(column.name, invalid_cells, column.kind) if invalid_cells else ""
    return replace(column, values=values, issue=issue, invalid_cells=invalid_cells)


def convert_column(column: Column, kind: str) -> Column:
    """Convert `column` to `kind`. Invalid text becomes missing, or a level if `kind` is "factor"."""
    if kind == column.kind:
        return replace(column, issue="", invalid_cells={}) if column.issue else column
    if kind == "factor":
        codes, levels = factorize_values(column.values, column.kind, column.name)
        factor = Column(column.name, codes, "factor", levels)
        return with_cells(factor, column.invalid_cells) if column.invalid_cells else factor
    values = column.values
    if column.kind == "factor":
        values = parse_factor_values(values, column.levels, kind)
    return Column(column.name, values, "date" if kind == "date" else "number")


def factorize_values(values: FloatArray, kind: str, name: str) -> tuple[IntArray, tuple[str, ...]]:
    """Return each row's level code, and the levels in ascending order."""
    missing = np.isnan(values)
    unique_values = np.unique(values[~missing] if missing.any() else values)
    if (count := len(unique_values)) > MAX_LEVEL_COUNT:
        raise InputError(Message(t"{name} has {count} distinct values, too many for a factor."))
    # For small integers, a lookup table is faster than a binary search.
    if count and np.abs(unique_values).max() < 10 * np.size(values) and not (unique_values % 1).any():
        code_by_offset = np.full(int(np.ptp(unique_values)) + 2, -1, np.int32)
        code_by_offset[(unique_values - unique_values[0]).astype(np.intp)] = np.arange(count)
        codes = code_by_offset[np.where(missing, -1, values - unique_values[0]).astype(np.intp)]
        if kind != "date":
            return codes, tuple(map(str, unique_values.astype(np.intp).tolist()))
    else:
        codes = np.where(missing, -1, np.searchsorted(unique_values, values)).astype(np.int32)
    return codes, tuple(format_cell_value(value, kind) for value in unique_values.tolist())


def parse_factor_values(codes: IntArray, levels: tuple[str, ...], kind: str = "number") -> FloatArray:
    """Parse each row's level label, never its code, as a number or date."""
    return np.array([*(parse_value(level, kind) for level in levels), math.nan])[codes]


def recode_factor(codes: IntArray, levels: tuple[str, ...], new_levels: tuple[str, ...]) -> IntArray:
    """Convert `codes` from `levels` to `new_levels`. A level that is not in `new_levels` becomes missing."""
    if levels == new_levels:
        return codes
    code_by_level = {level: code for code, level in enumerate(new_levels)}
    return np.array([*(code_by_level.get(level, -1) for level in levels), -1], np.int32)[codes]


def map_levels(column: Column, level_map: Mapping[str, str]) -> Column:
    """Rename the levels of the factor `column`. Merged levels take the index of the first of them, as in R."""
    codes: dict[str, int] = {}
    new_codes = [codes.setdefault(level_map.get(level, level), len(codes)) for level in column.levels]
    return replace(column, values=np.array([*new_codes, -1], np.int32)[column.values], levels=tuple(codes))


def rename_column(column: Column, name: str) -> Column:
    issue = describe_invalid_cells(name, column.invalid_cells, column.kind) if column.invalid_cells else column.issue
    return replace(column, name=name, issue=issue)


def move_reference_first(levels: tuple[str, ...], reference: str, name: str) -> tuple[str, ...]:
    if reference not in levels:
        raise build_unknown_level_error(name, reference, levels)
    return (reference, *(level for level in levels if level != reference))


def build_unknown_level_error(name: str, level: str, levels: tuple[str, ...]) -> InputError:
    return build_lookup_error(Message(t"{name} has no level “{level}”."), level, levels)
