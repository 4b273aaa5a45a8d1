"""Serialization of a study and its finished runs, and their validation when read."""

from collections.abc import Mapping
from typing import Any

from nnsel_gui.data.dataset import Dataset
from nnsel_gui.data.table import Table
from nnsel_gui.presentation.page import Page
from nnsel_gui.storage.archive import ArrayStore, check_cell_count
from nnsel_gui.storage.serialization import decode_value, encode_value
from nnsel_gui.storage.stored_settings import SettingResets, find_outdated_runs, restore_settings
from nnsel_gui.storage.validation import is_valid_page, is_valid_table
from nnsel_gui.study.study import Model, Study

type SavedPages = Mapping[str, tuple[str, Page]]  # analysis id → its page key and finished page


def serialize_study(study: Study, pages: SavedPages, arrays: ArrayStore) -> dict[str, Any]:
    """Serialize everything except the source table, adding numeric arrays to `arrays`."""
    data = study.data
    return {
        "data": data and {"name": data.name, "origin": data.origin, "edits": data.serialize_edits()},
        "models": [{"name": model.name, "formula": model.formula, "colour": model.colour} for model in study.models],
        "settings": dict(study.settings),
        "runs": {
            analysis_id: {"key": key, "page": encode_value(page, arrays)} for analysis_id, (key, page) in pages.items()
        },
    }


def deserialize_table(stored: Any, arrays: ArrayStore) -> Table:
    table = _require_type(decode_value(stored, arrays), Table)
    check_cell_count(table.row_count * len(table.columns))
    if not is_valid_table(table):
        raise ValueError("the table's columns are inconsistent")
    return table


def deserialize_study(content: Any, table: Table | None, arrays: ArrayStore) -> tuple[Study, SavedPages, SettingResets]:
    data = None
    if (metadata := content["data"]) is not None:
        name, origin = _require_type(metadata["name"], str), _require_type(metadata["origin"], dict)
        data = Dataset.from_json(_require_type(table, Table), name, origin, metadata["edits"])
    models = tuple(
        Model(_require_type(m["name"], str), _require_type(m["formula"], str), _require_type(m["colour"], int))
        for m in _require_type(content["models"], list)
    )
    if len({model.name for model in models if model.name and model.colour >= 0}) < len(models):
        raise ValueError("model names must be unique and non-empty, and colours non-negative")
    settings, invalid_values = restore_settings(content["settings"])
    row_count = table.row_count if table else 0
    runs = {analysis_id: _deserialize_run(run, arrays, row_count) for analysis_id, run in content["runs"].items()}
    study = Study(data, models, settings)
    pages = {analysis_id: run for analysis_id, run in runs.items() if run}
    page_keys = {analysis_id: key for analysis_id, (key, _) in pages.items()}
    outdated_run_ids = find_outdated_runs(study, page_keys, invalid_values)
    return study, pages, SettingResets(invalid_values, outdated_run_ids)


def _deserialize_run(run: Any, arrays: ArrayStore, row_count: int) -> tuple[str, Page] | None:
    """Return None for an invalid run, so that the rest of the project still opens."""
    try:
        key, page = (_require_type(run["key"], str), _require_type(decode_value(run["page"], arrays), Page))
        return (key, page) if is_valid_page(page, row_count) else None
    except TypeError, ValueError, LookupError, ArithmeticError:
        return None


def _require_type(value: Any, expected_type: type) -> Any:
    if type(value) is not expected_type:
        raise TypeError(f"expected {expected_type.__name__}, got {type(value).__name__}")
    return value
