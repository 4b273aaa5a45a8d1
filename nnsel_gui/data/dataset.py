"""An imported table and the user's edits to it."""

import math
import threading
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from nnsel_gui.core.cache import ResultCache
from nnsel_gui.core.errors import InputError
from nnsel_gui.data.cells import (
    CellValue,
    build_unknown_level_error,
    convert_column,
    format_cell,
    format_level,
    parse_cell,
)
from nnsel_gui.data.edits import COLUMN_KINDS, Edits
from nnsel_gui.data.expressions.syntax import find_names
from nnsel_gui.data.overlay import Overlay, apply_edits, apply_names, check_columns, check_rows, compute_content_id
from nnsel_gui.data.reloading import migrate_edits
from nnsel_gui.data.selection import RowSelection, select_rows
from nnsel_gui.data.table import Column, InvalidColumnError, Table
from nnsel_gui.data.time_index import DEFAULT_CHOICE, IndexChoice, TimeIndex, build_time_index
from nnsel_gui.i18n import Message

_MAX_CACHE_SIZE = 12
_CACHE_LOCK = threading.Lock()  # the UI thread and the worker thread share data sets


@dataclass(frozen=True, eq=False)
class Dataset:
    """Each `with_` method returns a new, validated data set, or raises InputError."""

    source: Table
    name: str
    origin: Mapping[str, Any] = field(default_factory=dict)  # the file and its import options
    edits: Edits = field(default_factory=Edits)
    index_choice: IndexChoice = DEFAULT_CHOICE  # a copy of two settings, which `Study` keeps up to date
    # Shared with every data set edited from this one, so that the undo history doesn't hold a table per edit.
    _cache: ResultCache = field(default_factory=lambda: ResultCache(_MAX_CACHE_SIZE), repr=False)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Dataset) and (
            (self.fingerprint, self.name, self.origin) == (other.fingerprint, other.name, other.origin)
        )

    def __hash__(self) -> int:
        return hash(self.fingerprint)

    @cached_property
    def fingerprint(self) -> str:
        """Equal for data sets that give equal results."""
        suffix = "" if self.index_choice == DEFAULT_CHOICE else ascii(self.index_choice)
        return self.edits.compute_fingerprint(self.source.content_id + suffix)

    @cached_property
    def _content_id(self) -> str:
        return compute_content_id(self.source, self.edits, self.index_choice)

    @cached_property
    def named_source(self) -> Table:
        """The source columns under their current names, without any other edit."""
        return apply_names(self.source, self.edits)

    @property
    def overlay(self) -> Overlay:
        return self._get_cached(self._content_id, lambda: apply_edits(self.source, self.edits, self.index_choice))

    @property
    def table(self) -> Table:
        """Every row of the file, with cells edited, types set and computed columns added."""
        return self.overlay.table

    @property
    def selection(self) -> RowSelection:
        """The rows left by exclusions, filters and weights, before any model drops its incomplete rows."""
        return self._get_cached(self.fingerprint, lambda: select_rows(self.table, self.edits, self.index_choice))

    @property
    def time_index(self) -> TimeIndex | None:
        """The rows' units and periods, or None if there is no column for either. Raises IndexChoiceError."""
        return self._get_cached(
            f"time index {self.fingerprint}",
            lambda: build_time_index(self.table, self.index_choice, self.selection.included),
        )

    @property
    def weights(self) -> str | None:
        return self.edits.weights

    def get_column(self, name: str) -> Column:
        check_columns([name], self.table.by_name)
        return self.table.by_name[name]

    def get_original_levels(self, name: str) -> tuple[str, ...]:
        """Return the levels that a level map of the factor `name` applies to: those before any renaming."""
        if name in self.overlay.original_levels:
            return self.overlay.original_levels[name]
        return convert_column(self.named_source.by_name.get(name) or self.get_column(name), "factor").levels

    def find_invalid_column(self, error: BaseException | None) -> Column | None:
        """Return the source column whose `issue` caused `error`, directly or through computed columns."""
        if not isinstance(error, InvalidColumnError):
            return None
        names, definitions = {error.column_name}, self.overlay.definitions
        for name, node in reversed(definitions.items()):
            if name in names:
                names.update(find_names(node))
        return next((c for c in self.table.columns if c.issue and c.name in names and c.name not in definitions), None)

    def with_weights(self, column: str | None) -> Dataset:
        return self.with_edits(weights=column or None)

    def with_filters(self, conditions: Iterable[str]) -> Dataset:
        """Keep only the rows that meet all `conditions`."""
        texts = (text.strip() for text in conditions)
        return self.with_edits(filters=tuple(dict.fromkeys(filter(None, texts))))

    def with_filter(self, condition: str) -> Dataset:
        return self.with_filters([*self.edits.filters, condition])

    def with_rows_excluded(self, rows: Iterable[int], excluded: bool = True) -> Dataset:
        """Exclude the zero-based `rows`, or include them again if `excluded` is false."""
        before, changed = set(self.edits.excluded), set(map(int, rows))
        after = before | changed if excluded else before - changed
        return self.with_edits(excluded=tuple(sorted(after)))

    def with_computed(self, name: str, expression: str | None) -> Dataset:
        """Add a computed column, redefine one, or with None remove it."""
        name = name.strip()
        computed = _update_pairs(self.edits.computed, name, expression and expression.strip())
        if expression is not None or computed == self.edits.computed:
            return self.with_edits(computed=computed)
        try:
            return self.with_edits(
                computed=computed,
                kinds=_update_pairs(self.edits.kinds, name, None),
                references=_update_pairs(self.edits.references, name, None),
                levels=tuple(entry for entry in self.edits.levels if entry[0] != name),
                weights=None if self.weights == name else self.weights,
            )
        except InputError:
            raise InputError(Message(t"A filter or another computed column still uses {name}.")) from None

    def with_kind(self, name: str, kind: str) -> Dataset:
        """Convert the column `name` to `kind`, one of COLUMN_KINDS. This also clears its `issue`."""
        original = self.get_column(name)
        if kind not in COLUMN_KINDS:
            raise InputError(Message("A column's type is number, factor or date."))
        if kind == "date" and self.named_source.by_name.get(name, original).kind == "number":
            raise InputError(Message(t"{name} holds no dates."))
        if kind == original.kind and not original.issue:
            return self
        updated = self._restore_values(name).with_edits(kinds=_update_pairs(self.edits.kinds, name, kind))
        if updated.get_column(name).missing.all() and not original.missing.all():
            raise InputError(
                Message(t"{name} holds no dates.") if kind == "date" else Message(t"{name} holds no numbers.")
            )
        return updated

    def with_reference(self, name: str, level: str) -> Dataset:
        column = self.get_column(name)
        if column.kind != "factor":
            raise InputError(Message(t"{name} is not a factor, so it has no reference level."))
        if level not in column.levels:
            raise build_unknown_level_error(name, level, column.levels)
        return self.with_edits(references=_update_pairs(self.edits.references, name, level))

    def with_cell(self, name: str, row: int, entry: CellValue) -> Dataset:
        """Set a cell from text or a number. None, NA or empty text makes it missing."""
        return self.with_cells([(name, row, entry)])

    def with_cells(self, changes: Iterable[tuple[str, int, CellValue]]) -> Dataset:
        cells = {(name, row): value for name, row, value in self.edits.cells}
        level_maps = self.edits.level_maps
        for name, row, entry in changes:
            column = self.get_column(name)
            if name in self.overlay.definitions:
                raise InputError(Message(t"{name} is computed: change its expression instead."))
            check_rows([row := int(row)], self.source)
            is_missing = isinstance(entry, float) and math.isnan(entry)
            cell = cells[name, row] = None if is_missing else parse_cell(column, entry)
            text = "" if cell is None else format_level(cell)
            original = format_cell(self.named_source.by_name[name], row)
            if text == level_maps.get(name, {}).get(original, original):
                del cells[name, row]
        return self.with_edits(cells=tuple((*key, cells[key]) for key in sorted(cells)))

    def reload_source(
        self, source: Table, origin: Mapping[str, Any] | None = None
    ) -> tuple[Dataset, tuple[Message, ...]]:
        """Return the data set of `source` with the edits that still apply, and a note for each dropped edit."""
        edits, dropped_edits = migrate_edits(self.source, source, self.edits)
        return Dataset(source, self.name, self.origin if origin is None else origin, edits), dropped_edits

    def serialize_edits(self) -> dict[str, Any]:
        return self.edits.to_json()

    @classmethod
    def from_json(cls, source: Table, name: str, origin: Mapping[str, Any], edits: Any) -> Dataset:
        return cls(source, name, origin, Edits.from_json(edits))._validate_edits()

    def with_edits(self, **changes: Any) -> Dataset:
        """Replace the fields `changes` of `edits`."""
        return replace(self, edits=replace(self.edits, **changes))._validate_edits()

    def _restore_values(self, name: str) -> Dataset:
        """Undo the level renamings of `name` if it is a factor made from numbers or dates. Does not validate."""
        edits, source = self.edits, self.named_source.by_name.get(name)
        originals = {level: original for key, original, level in edits.levels if key == name}
        if not originals or source is None or source.kind == "factor":
            return self
        cells = tuple(
            (key, row, originals.get(value, value) if key == name and isinstance(value, str) else value)
            for key, row, value in edits.cells
        )
        levels = tuple(entry for entry in edits.levels if entry[0] != name)
        return replace(self, edits=replace(edits, cells=cells, levels=levels))

    def _get_cached[T](self, digest: str, compute: Callable[[], T]) -> T:
        """Call `compute` outside the lock, so that one thread never waits for the other's work."""
        key = self.source, digest
        with _CACHE_LOCK:
            if key in self._cache:
                return self._cache.get_or_compute(key, compute)
        value = compute()
        with _CACHE_LOCK:
            return self._cache.get_or_compute(key, lambda: value)

    def _validate_edits(self) -> Dataset:
        _ = self.selection
        return self


def _update_pairs(pairs: tuple[tuple[str, str], ...], key: str, value: str | None) -> tuple[tuple[str, str], ...]:
    return tuple((k, v) for k, v in {**dict(pairs), key: value}.items() if v is not None)
