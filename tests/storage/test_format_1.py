"""Projects saved by version 1.0 open unchanged. tests/inputs/format_1/README.md describes them."""

import json
import math
from pathlib import Path

import numpy as np
import pytest

from nnsel_gui.analysis.registry import ANALYSES
from nnsel_gui.analysis.workspace import Workspace
from nnsel_gui.core.progress import run_to_completion
from nnsel_gui.presentation.execution import run_analyses
from nnsel_gui.presentation.figure import Figure
from nnsel_gui.presentation.page import ResultTable, Text
from nnsel_gui.storage import open_project, save_project
from nnsel_gui.ui.self_test import wait_until_idle
from tests.ui.conftest import isolated_settings, window  # noqa: F401  (fixtures)
from tests.ui.helpers import open_analysis

INPUT_DIRECTORY = Path(__file__).parents[1] / "inputs" / "format_1"
PROJECT_NAMES = ("data_edits", "no_data", "non_ascii_names", "settings", "transformed_responses")

pytestmark = pytest.mark.parametrize("project_name", PROJECT_NAMES)


@pytest.fixture
def expected(project_name):
    return json.loads((INPUT_DIRECTORY / f"{project_name}.json").read_text(encoding="utf-8"))


@pytest.fixture
def original_path(project_name):
    return INPUT_DIRECTORY / f"{project_name}.nnsel"


@pytest.fixture(params=["original", "saved again"])
def project(request, original_path, tmp_path):
    if request.param == "original":
        return open_project(original_path)
    save_project(tmp_path / "copy.nnsel", *open_project(original_path))
    return open_project(tmp_path / "copy.nnsel")


def convert_to_json(value):
    """Return `value` as lists, dicts and scalars, with None for a non-finite float."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, dict):
        return {str(key): convert_to_json(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [convert_to_json(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def serialize_columns(table):
    return convert_to_json(
        [{"name": each.name, "type": each.kind, "levels": each.levels, "values": each.values} for each in table.columns]
    )


def serialize_run(key, page):
    tables = {
        block.id: [[each.get_value(row) for row in range(block.row_count)] for each in block.columns]
        for block in page.blocks
        if isinstance(block, ResultTable)
    }
    figures = {
        block.id: [
            {name: getattr(layer, name) for name in ("x", "y", "values") if hasattr(layer, name)}
            for layer in block.layers
        ]
        for block in page.blocks
        if isinstance(block, Figure)
    }
    texts = [block.text for block in page.blocks if isinstance(block, Text)]
    return convert_to_json({"key": key, "texts": texts, "tables": tables, "figures": figures})


def test_models_and_settings_are_restored(project, expected):
    study, _ = project
    assert [[each.name, each.formula, each.colour] for each in study.models] == expected["models"]
    assert convert_to_json(dict(study.settings)) == expected["settings"]


def test_data_and_edits_are_restored_and_give_the_same_criteria(project, expected):
    study, _ = project
    data, expected_data = study.data, expected["data"]
    if expected_data is None:
        assert data is None
        return
    assert (data.name, data.origin) == (expected_data["name"], expected_data["origin"])
    assert data.serialize_edits() == expected_data["edits"]
    assert serialize_columns(data.source) == expected_data["source_columns"]
    notes = {
        column.name: [column.issue, dict(column.invalid_cells)]
        for column in data.source.columns
        if column.issue or column.invalid_cells
    }
    assert convert_to_json(notes) == expected_data["notes"]
    columns = serialize_columns(data.table)
    for column, expected_column in zip(columns, expected_data["edited_columns"], strict=True):
        # A computed column's last bit depends on the platform's libm.
        values, expected_values = (np.array(c["values"], float) for c in (column, expected_column))
        np.testing.assert_allclose(values, expected_values, rtol=1e-14)
        assert column | {"values": None} == expected_column | {"values": None}

    results = run_to_completion(run_analyses(Workspace(study), [ANALYSES["criteria"]])).json
    assert results["n"] == expected_data["row_count"]
    for criterion, values in expected_data["criteria"].items():
        assert results["criteria"][criterion] == pytest.approx(values, rel=1e-10, abs=0)


def test_runs_are_restored_and_current(project, expected):
    study, pages = project
    assert {name: serialize_run(*run) for name, run in pages.items()} == expected["runs"]
    for name, run in expected["runs"].items():
        assert ANALYSES[name].compute_page_key(study) == run["key"]


def test_window_shows_the_runs_as_finished(window, original_path, expected):  # noqa: F811
    window.files.open_file(original_path)
    wait_until_idle(window)
    assert window.document.path == original_path
    for name, run in expected["runs"].items():
        view = open_analysis(window, name)
        assert view.is_page_shown
        assert serialize_run(run["key"], view.page_view.page) == run
        assert view.start_button.isEnabled() and not view.stop_button.isEnabled()
    assert not window.document.is_modified
