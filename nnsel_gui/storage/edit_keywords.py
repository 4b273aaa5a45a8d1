"""The data edits that commands and the API accept as keywords."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import reduce
from typing import Any

from nnsel_gui.core.errors import InputError
from nnsel_gui.data.cells import format_level
from nnsel_gui.data.dataset import Dataset
from nnsel_gui.data.edits import COLUMN_KINDS
from nnsel_gui.i18n import Message
from nnsel_gui.study.renaming import merge_similar_levels, rename_columns, rename_levels
from nnsel_gui.study.settings import RowRangeSetting
from nnsel_gui.study.study import Study

# Keyword → metavar and help.
DATA_EDITS = {
    "rename": ("COLUMN=NAME", Message("Rename a column. Models and the other options use the new name.")),
    "cell": ("COLUMN[ROW]=VALUE", Message("Change one cell. Rows count from 1.")),
    "compute": ("NAME=EXPRESSION", Message("Add a computed column.")),
    "factor": ("COLUMN", Message("Treat a column as a factor.")),
    "number": ("COLUMN", Message("Treat a column as numbers.")),
    "date": ("COLUMN", Message("Treat a column as dates.")),
    "rename_level": ("COLUMN[LEVEL]=NAME", Message("Rename a factor's level. Levels with the same name are merged.")),
    "merge_similar": ("COLUMN", Message("Merge the levels that differ only in case, spacing, width or punctuation.")),
    "reference": ("COLUMN=LEVEL", Message("Set a factor's reference level.")),
    "filter": ("CONDITION", Message("Use only the rows that meet a condition.")),
    "exclude": ("ROWS", Message("Exclude rows, counted from 1, as in 1-5,9.")),
    "weights": ("COLUMN", Message("Weight the rows by a column of precisions.")),
}
_COLUMN_KEYWORDS = ("factor", "rename_level", "merge_similar", "number", "date")  # in order of application
_EXCLUDED_ROWS = RowRangeSetting("exclude", Message("Excluded rows"), DATA_EDITS["exclude"][1], "")

type _Edit = tuple[str, Any]  # a keyword, and one item of its value


def apply_edit_keywords(study: Study, keywords: Mapping[str, Any]) -> Study:
    """Apply the entries of `keywords` that are in DATA_EDITS."""
    items = {key: _to_edit_items(key, keywords.get(key)) for key in DATA_EDITS}
    if not any(items.values()):
        return study
    if study.data is None:
        keyword = next(key for key in items if items[key])
        raise InputError(Message(t"“{keyword}” needs a data file."))
    if pairs := [_parse_assignment("rename", item) for item in items["rename"]]:
        study = rename_columns(study, {name: _to_name(new_name) for name, new_name in pairs})
    assert study.data is not None
    return reduce(_apply_edit, _order_edits(items, [*study.data.table.by_name]), study)


def _to_edit_items(key: str, value: Any) -> list[Any]:
    if isinstance(value, Mapping):
        return list(value.items())
    if value is None:
        return []
    # A list of excluded rows is one edit.
    return list(value) if isinstance(value, list | tuple) and key != "exclude" else [value]


def _order_edits(items: Mapping[str, list[Any]], names: list[str]) -> Iterator[_Edit]:
    """A column gets its type and levels as soon as it exists, since cells and expressions rely on them."""
    computed = [_parse_assignment("compute", item) for item in items["compute"]]
    level_maps = _parse_level_maps(items["rename_level"], [*names, *dict(computed)])
    pending: dict[str, list[_Edit]] = {}
    for key in _COLUMN_KEYWORDS:
        for item in level_maps.items() if key == "rename_level" else items[key]:
            pending.setdefault(str(item[0] if key == "rename_level" else item), []).append((key, item))
    for name in names:
        yield from pending.pop(name, ())
    yield from (("cell", item) for item in items["cell"])
    for pair in computed:
        yield "compute", pair
        yield from pending.pop(pair[0].strip(), ())
    for edits in pending.values():  # of unknown columns, which raise an error
        yield from edits
    yield from ((key, item) for key in ("reference", "filter", "exclude", "weights") for item in items[key])


def _parse_level_maps(items: list[Any], names: list[str]) -> dict[str, dict[str, str]]:
    """Each item is "column[level]=name", ("column[level]", name) or (column, {level: name})."""
    level_maps: dict[str, dict[str, str]] = {}
    for item in items:
        pair = item
        if isinstance(item, str) and "]=" in item:  # a level may contain "=", as in "<=5"
            address, _, new_level = item.rpartition("]=")
            pair = f"{address}]", new_level
        address, value = _parse_assignment("rename_level", pair)
        if not isinstance(value, Mapping):
            if not (address.endswith("]") and "[" in address):
                raise _build_syntax_error("rename_level", item)
            # Both a column's name and a level may contain brackets.
            prefixes = (name for name in names if address.startswith(f"{name}["))
            name = max(prefixes, key=len, default=address.partition("[")[0])
            address, value = name, {address[len(name) + 1 : -1]: value}
        level_maps.setdefault(address, {}).update({_to_name(old): _to_name(new) for old, new in value.items()})
    return level_maps


def _to_name(value: Any) -> str:
    return format_level(value) if isinstance(value, float) else "" if value is None else str(value)


def _apply_edit(study: Study, edit: _Edit) -> Study:
    key, item = edit
    if key == "rename_level":
        return rename_levels(study, *item)
    if key == "merge_similar":
        return merge_similar_levels(study, _require_text(key, item))
    assert study.data is not None
    return replace(study, data=_edit_dataset(study.data, key, item))


def _edit_dataset(data: Dataset, key: str, item: Any) -> Dataset:
    match key:
        case "exclude":
            ranges = _EXCLUDED_ROWS.parse_ranges(_EXCLUDED_ROWS.parse_value(item))
            _check_row(max((rows.stop for rows in ranges), default=1), data)
            return data.with_rows_excluded(row for rows in ranges for row in rows)
        case "cell":
            cell_address, cell_value = _parse_assignment(key, item)
            column, _, row = cell_address.removesuffix("]").rpartition("[")
            if not (row.isdecimal() and len(row) < 12):
                raise InputError(Message(t"“{cell_address}” is not a column and one of its rows, as in x[3]."))
            _check_row(int(row), data)
            return data.with_cell(column, int(row) - 1, cell_value)
        case "compute":
            return data.with_computed(*map(str, item))
        case "reference":
            return data.with_reference(*map(str, _parse_assignment(key, item)))
    text = _require_text(key, item)
    if key in COLUMN_KINDS:
        return data.with_kind(text, key)
    return data.with_filter(text) if key == "filter" else data.with_weights(text)


def _require_text(key: str, item: Any) -> str:
    if not isinstance(item, str):
        syntax = DATA_EDITS[key][0]
        raise InputError(Message(t"“{key}” takes text, written as {syntax}."))
    return item


def _check_row(row: int, data: Dataset) -> None:
    if not 1 <= row <= data.table.row_count:
        raise InputError(Message(t"There is no row {row}: the rows run from 1 to {data.table.row_count}."))


def _parse_assignment(key: str, item: Any) -> tuple[str, Any]:
    pair = [part.strip() for part in item.split("=", 1)] if isinstance(item, str) else item
    if not isinstance(pair, list | tuple) or len(pair) != 2 or not isinstance(pair[0], str):
        raise _build_syntax_error(key, item)
    return pair[0], pair[1]


def _build_syntax_error(key: str, item: Any) -> InputError:
    text, syntax = str(item), DATA_EDITS[key][0]
    return InputError(Message(t"“{text}” should be written as {syntax}."))
