"""Serialization of pages and tables. Only SAVED_CLASSES are ever instantiated from a file."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import is_dataclass
from functools import cache
from numbers import Real
from typing import Any, Literal, TypeAliasType, Union, get_args, get_origin, get_type_hints

import numpy as np

from nnsel_gui.core.errors import Unavailable
from nnsel_gui.data.table import Column, Table
from nnsel_gui.i18n import Message
from nnsel_gui.presentation import figure, page
from nnsel_gui.storage.archive import ArrayStore

# The file format: each saved class name, its class, and its saved field names. "saved=attribute"
# marks a field whose attribute has another name. Never change a saved name.
SAVED_CLASSES: dict[str, tuple[Any, str]] = {
    "Table": (Table, "columns token=content_id"),
    "Column": (Column, "name values kind levels doubt=issue strays=invalid_cells"),
    "Absent": (Unavailable, "reason"),
    "Page": (page.Page, "blocks methods"),
    "Text": (page.Text, "text role"),
    "ResultTable": (page.ResultTable, "id title columns caption formulas data_rows"),
    "TableColumn": (
        page.TableColumn,
        "title values format help notes best=best_rows errors working=calculation colours",
    ),
    "Working": (page.Calculation, "method numbers"),
    "Figure": (figure.Figure, "id title x y layers caption wide"),
    "Axis": (figure.Axis, "label log categories limits whole=integer_ticks"),
    "Line": (figure.Line, "label colour x y dashed"),
    "Band": (figure.Band, "label colour x low high"),
    "Points": (figure.Points, "label colour x y names colours data_rows low high"),
    "Bars": (figure.Bars, "label colour values colours texts"),
    "HeatMap": (figure.HeatMap, "label colour values limits scale decimals"),
    "Rule": (figure.Rule, "label colour axis at=value"),
}
_SAVED_NAMES = {cls: name for name, (cls, _) in SAVED_CLASSES.items()}


def get_saved_fields(class_name: str) -> dict[str, str]:
    """Map each saved field name of the class saved as `class_name` to its attribute."""
    specs = SAVED_CLASSES[class_name][1].split()
    return {spec.partition("=")[0]: spec.rpartition("=")[2] for spec in specs}


def encode_value(value: Any, arrays: ArrayStore) -> Any:
    """Convert `value` to JSON, adding its numeric arrays to `arrays`. Messages are saved as rendered text."""
    if isinstance(value, Message):
        return str(value)
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, float) and not math.isfinite(value):
        return {"$": "float", "text": repr(value)}
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, np.ndarray):
        if value.dtype.kind not in "fiub":
            return encode_value(value.tolist(), arrays)
        arrays[name := f"arrays/{len(arrays)}.npy"] = value
        return {"$": "array", "member": name}
    if isinstance(value, Mapping):
        return {"$": "map", "items": encode_value(list(value.items()), arrays)}
    if is_dataclass(value):
        class_name = _SAVED_NAMES[type(value)]
        fields = get_saved_fields(class_name).items()
        saved = {name: encode_value(getattr(value, field), arrays) for name, field in fields}
        return {"$": class_name, **saved}
    return [item if type(item) is str else encode_value(item, arrays) for item in value]


def decode_value(stored: Any, arrays: ArrayStore) -> Any:
    """Invert `encode_value`, with tuples for sequences. Raises TypeError for a field of the wrong type."""
    if isinstance(stored, list):
        return tuple(item if type(item) is str else decode_value(item, arrays) for item in stored)
    if isinstance(stored, int) and abs(stored) >= 1 << 63:
        return float(stored)  # numpy and Qt have no such integer
    if not isinstance(stored, dict):
        return stored
    match stored["$"]:
        case "float":
            return float(stored["text"])
        case "array":
            return arrays[stored["member"]]
        case "map":
            return dict(decode_value(stored["items"], arrays))
    cls = SAVED_CLASSES[stored["$"]][0]
    hints = _get_cached_type_hints(cls)
    attributes = {
        field: decode_value(stored[name], arrays)
        for name, field in get_saved_fields(stored["$"]).items()
        if name in stored
    }
    for name, attribute in attributes.items():
        if not _matches_type_hint(attribute, hints[name]):
            raise TypeError(f"{cls.__name__}.{name} has the wrong type")
    return cls(**attributes)


_get_cached_type_hints = cache(get_type_hints)


def _matches_type_hint(value: Any, hint: Any) -> bool:
    if isinstance(hint, TypeAliasType):
        return _matches_type_hint(value, hint.__value__)
    origin, arguments = get_origin(hint), get_args(hint)
    if hint is Any:
        return True
    if origin is Union:
        return any(_matches_type_hint(value, option) for option in arguments)
    if origin is Literal:
        return isinstance(value, str) and value in arguments
    if origin is Mapping:
        return isinstance(value, dict) and all(
            _matches_type_hint(key, arguments[0]) and _matches_type_hint(item, arguments[1])
            for key, item in value.items()
        )
    if origin in (tuple, Sequence):
        is_pair = origin is tuple and arguments[-1] is not ...
        if isinstance(value, np.ndarray) and origin is Sequence:  # all of one type
            return value.ndim == 1 and all(_matches_type_hint(v, arguments[0]) for v in value[:1].tolist())
        if not isinstance(value, tuple) or (is_pair and len(value) != len(arguments)):
            return False
        if arguments[0] is str:  # fast path for factor levels
            return set(map(type, value)) <= {str}
        return all(_matches_type_hint(item, arguments[0]) for item in value)
    if hint is float:
        return value is None or isinstance(value, Real)
    if hint is int:
        return type(value) is int
    if isinstance(value, np.ndarray):
        return "ndarray" in str(hint).lower()
    return isinstance(origin or hint, type) and isinstance(value, origin or hint)
