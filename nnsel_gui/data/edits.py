"""The user's edits to a table, as plain values that a project file can hold."""

import hashlib
import sys
from dataclasses import dataclass
from typing import Any

from nnsel_gui.core.errors import InputError
from nnsel_gui.data.cells import CellValue
from nnsel_gui.i18n import Message

COLUMN_KINDS = ("number", "factor", "date")
FORMAT_2_KEYS = ("names", "levels")  # the saved edits that nnsel 1.0 can't read


@dataclass(frozen=True)
class Edits:
    """`names` and `levels` are applied first, and the others in order, so those hold the new names.

    Rows count from 0, in file order.
    """

    cells: tuple[tuple[str, int, CellValue], ...] = ()  # column, row, value
    computed: tuple[tuple[str, str], ...] = ()  # name, expression
    kinds: tuple[tuple[str, str], ...] = ()  # column, one of COLUMN_KINDS
    references: tuple[tuple[str, str], ...] = ()  # column, level
    filters: tuple[str, ...] = ()
    excluded: tuple[int, ...] = ()
    weights: str | None = None
    names: tuple[tuple[str, str], ...] = ()  # a source column's name, its new name
    levels: tuple[tuple[str, str, str], ...] = ()  # column, original level, new level

    @property
    def has_renamings(self) -> bool:
        return bool(self.names or self.levels)

    @property
    def level_maps(self) -> dict[str, dict[str, str]]:
        """By column, the new name of each renamed level."""
        maps: dict[str, dict[str, str]] = {}
        for name, original, level in self.levels:
            maps.setdefault(name, {})[original] = level
        return maps

    @property
    def column_edits(self) -> tuple[Any, ...]:
        """The edits that change the columns rather than the row selection."""
        return self.cells, self.computed, self.kinds, self.references, *(self.names, self.levels) * self.has_renamings

    @property
    def values_by_key(self) -> dict[str, Any]:
        """Each field's value by its saved key. Format 2's keys are omitted if empty, to keep format 1's hashes."""
        return {key: getattr(self, key) for key in _SCHEMAS if getattr(self, key) or key not in FORMAT_2_KEYS}

    def compute_fingerprint(self, content_id: str) -> str:
        """Hash these edits of the table `content_id`. Saved runs are keyed by the result, so the text is frozen."""
        arguments = ", ".join(f"{key}={value!a}" for key, value in self.values_by_key.items())
        return compute_digest(f"({content_id!a}, Edits({arguments}))")

    def to_json(self) -> dict[str, Any]:
        return {key: _convert_sequences(value, list) for key, value in self.values_by_key.items() if value}

    @classmethod
    def from_json(cls, document: Any) -> Edits:
        """Validate the types in `document`. `Dataset` validates the edits against its table."""
        if not isinstance(document, dict):
            raise InputError(Message("The saved data edits are corrupt."))
        for key, value in document.items():
            if key not in _SCHEMAS or not _matches_schema(value, _SCHEMAS[key]):
                raise InputError(Message(t"The saved data edits are corrupt at “{key}”."))
        return cls(**{key: _convert_sequences(value, tuple) for key, value in document.items()})


def compute_digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:32]


def _convert_sequences(value: Any, container: type) -> Any:
    if isinstance(value, list | tuple):
        return container(_convert_sequences(item, container) for item in value)
    return value


def _matches_schema(value: Any, schema: Any) -> bool:
    """`schema` is a predicate, [schema] for a list of any length, or a tuple of schemas for a record."""
    if callable(schema) or not isinstance(value, list):
        return callable(schema) and schema(value)
    schemas = schema * len(value) if isinstance(schema, list) else schema
    return len(value) == len(schemas) and all(map(_matches_schema, value, schemas, strict=True))


def _is_text(value: Any) -> bool:
    return isinstance(value, str)


def _is_name(value: Any) -> bool:
    return isinstance(value, str) and bool(value)


def _is_row(value: Any) -> bool:
    return type(value) is int and value >= 0


def _is_cell(value: Any) -> bool:
    return abs(value) <= sys.float_info.max if type(value) in (int, float) else isinstance(value, str | None)


# By saved key, in the order of the fields of `Edits`. The keys and their order are part of the project format.
_SCHEMAS = {
    "cells": [(_is_text, _is_row, _is_cell)],
    "computed": [(_is_text, _is_text)],
    "kinds": [(_is_text, COLUMN_KINDS.__contains__)],
    "references": [(_is_text, _is_text)],
    "filters": [_is_text],
    "excluded": [_is_row],
    "weights": lambda value: isinstance(value, str | None),
    "names": [(_is_text, _is_name)],
    "levels": [(_is_text, _is_text, _is_name)],
}
