"""Migrates edits to a file that has changed since they were made."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nnsel_gui.core.errors import InputError
from nnsel_gui.data.cells import format_cell
from nnsel_gui.data.edits import Edits
from nnsel_gui.data.overlay import apply_edits, apply_names
from nnsel_gui.data.selection import select_rows
from nnsel_gui.data.table import Column, Table
from nnsel_gui.i18n import Message


def migrate_edits(old: Table, new: Table, edits: Edits) -> tuple[Edits, tuple[Message, ...]]:
    """Return the `edits` of `old` that apply to `new`, and a note for each dropped edit."""
    row_map = _match_rows(old, new, {*edits.excluded, *(row for _, row, _ in edits.cells)})
    names, notes = _migrate_names(new, edits.names)
    source, old, new = new, apply_names(old, edits), apply_names(new, Edits(names=names))
    cells = [
        (name, row, value)
        for name, row, value in edits.cells
        if row in row_map
        and name in new.by_name
        and format_cell(old.by_name[name], row) == format_cell(new.by_name[name], row_map[row])
    ]
    if rows := sorted({row for _, row, _ in set(edits.cells) - set(cells)}):
        notes.append(
            Message(
                t"Cell edits on row {rows:row} were dropped: the row has changed.",
                t"Cell edits on rows {rows:row} were dropped: the rows have changed.",
                count=len(rows),
            )
        )
    if rows := [row for row in edits.excluded if row not in row_map]:
        notes.append(
            Message(
                t"Row {rows:row} has changed, so it is no longer excluded.",
                t"Rows {rows:row} have changed, so they are no longer excluded.",
                count=len(rows),
            )
        )
    migrated = Edits(
        names=names,
        cells=tuple(sorted((name, row_map[row], value) for name, row, value in cells)),
        excluded=tuple(sorted(row_map[row] for row in edits.excluded if row in row_map)),
    )
    # A type choice covers only the invalid texts that the column had when it was made.
    invalidated = {
        name
        for name, kind in edits.kinds
        if name in old.by_name and name in new.by_name and kind != "factor"
        if not _collect_texts(new.by_name[name]) <= _collect_texts(old.by_name[name])
    }

    def with_types(candidate: Edits) -> Edits:
        names = {*new.by_name, *dict(candidate.computed)}
        kinds = tuple(pair for pair in edits.kinds if pair[0] in names - invalidated)
        references = tuple(pair for pair in edits.references if pair[0] in names)
        levels = tuple(entry for entry in edits.levels if entry[0] in names)
        return replace(candidate, kinds=kinds, references=references, levels=levels)

    def try_edits(note: Message, candidate: Edits) -> Edits:
        try:
            select_rows(apply_edits(source, candidate).table, candidate)
        except InputError as error:
            notes.append(Message(t"{note} {error}"))
            return migrated
        return candidate

    migrated = try_edits(Message("The choice of column types was dropped."), with_types(migrated))
    for name, text in edits.computed:
        candidate = replace(migrated, computed=(*migrated.computed, (name, text)))
        migrated = try_edits(Message(t"The computed column {name} was dropped."), with_types(candidate))
    for text in edits.filters:
        candidate = replace(migrated, filters=(*migrated.filters, text))
        migrated = try_edits(Message(t"The filter {text} was dropped."), candidate)
    if (weights := edits.weights) is not None:
        migrated = try_edits(Message(t"Weighting by {weights} was dropped."), replace(migrated, weights=weights))
    if edits.levels:
        originals = {name: set(levels) for name, levels in apply_edits(source, migrated).original_levels.items()}
        migrated = replace(migrated, levels=tuple(e for e in migrated.levels if e[1] in originals.get(e[0], ())))
        for name, level_map in edits.level_maps.items():
            if levels := [f"“{level}”" for level in level_map if level not in originals.get(name, ())]:
                notes.append(
                    Message(
                        t"{name} no longer has the level {levels}, so its renaming was dropped.",
                        t"{name} no longer has the levels {levels}, so their renaming was dropped.",
                        count=len(levels),
                    )
                )
    return migrated, tuple(notes)


def _migrate_names(new: Table, names: tuple[tuple[str, str], ...]) -> tuple[tuple[tuple[str, str], ...], list[Message]]:
    """Return the column renamings in `names` that apply to `new`, and a note for each of the others."""
    kept = {old: name for old, name in names if old in new.by_name}
    notes = [
        Message(t"The renaming of {old} to {name} was dropped: the file no longer has that column.")
        for old, name in names
        if old not in kept
    ]
    # A dropped renaming restores a name, which may conflict with another renaming.
    while conflicts := [(old, name) for old, name in kept.items() if name in new.by_name and name not in kept]:
        for old, name in conflicts:
            del kept[old]
            notes.append(
                Message(t"The renaming of {old} was dropped: {name} now means the file's column of that name.")
            )
    return tuple(kept.items()), notes


def _collect_texts(column: Column) -> set[str]:
    return {*column.invalid_cells.values(), *column.levels}


def _match_rows(old: Table, new: Table, rows: Iterable[int]) -> dict[int, int]:
    """Map `rows` of `old` to the rows of `new` with equal contents, allowing for insertions and sorting."""
    old_rows = np.array(sorted(rows), int)
    shared_names = [name for name in old.by_name if name in new.by_name]
    if not (len(old_rows) and shared_names and new.row_count):
        return {}
    if old.row_count == new.row_count:
        # A revised column changes every row's hash, so match on the other columns if they identify the rows.
        unchanged_names = [name for name in shared_names if _is_unchanged(old.by_name[name], new.by_name[name])]
        if 2 * len(unchanged_names) > len(shared_names) and _are_distinct(_hash_rows(old, unchanged_names)):
            return {row: row for row in old_rows.tolist()}
    old_keys, new_keys = _hash_rows(old, shared_names), _hash_rows(new, shared_names)
    # Identical rows are matched in order of occurrence.
    old_order, new_order = np.argsort(old_keys, kind="stable"), np.argsort(new_keys, kind="stable")
    ranks = np.empty_like(old_order)
    ranks[old_order] = np.arange(len(old_keys))
    occurrences = ranks[old_rows] - np.searchsorted(old_keys[old_order], old_keys[old_rows])
    positions = np.searchsorted(new_keys[new_order], old_keys[old_rows]) + occurrences
    new_rows = new_order[np.minimum(positions, len(new_keys) - 1)]
    is_matched = (positions < len(new_keys)) & (new_keys[new_rows] == old_keys[old_rows])
    return dict(zip(old_rows[is_matched].tolist(), new_rows[is_matched].tolist(), strict=True))


def _is_unchanged(before: Column, after: Column) -> bool:
    return before.levels == after.levels and np.array_equal(before.values, after.values, True)


def _are_distinct(keys: NDArray[Any]) -> bool:
    return len(np.unique(keys)) == len(keys)


def _hash_rows(table: Table, names: list[str]) -> NDArray[Any]:
    """Return a 64-bit hash of each row of the columns `names`."""
    from pandas import DataFrame
    from pandas.util import hash_pandas_object

    cells = {
        index: np.array([*map(hash, column.levels), 0])[column.values]
        if column.kind == "factor"
        else np.where(column.missing, np.inf, column.values + 0.0)
        for index, column in enumerate(table.by_name[name] for name in names)
    }
    return hash_pandas_object(DataFrame(cells, copy=False), index=False).to_numpy()
