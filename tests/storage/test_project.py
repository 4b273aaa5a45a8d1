import io
import json
import struct
import zipfile
from functools import reduce

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nnsel_gui.analysis.registry import ANALYSES
from nnsel_gui.analysis.workspace import Workspace
from nnsel_gui.core.errors import InputError
from nnsel_gui.core.progress import run_to_completion
from nnsel_gui.presentation.registry import describe_state
from nnsel_gui.storage import iter_save_steps, open_project, save_project
from nnsel_gui.study.common_settings import SEED
from nnsel_gui.study.settings import SETTINGS
from nnsel_gui.study.study import Study
from tests.fuzz.projects import (
    SAMPLE_PROJECT,
    build_archive,
    iter_json_paths,
    read_members,
    set_json_value,
    try_open_project,
)
from tests.storage.helpers import EDITS, PAGE, create_small_study, to_comparable, try_apply_edit
from tests.support import EXAMPLES_DIRECTORY, load_study


@pytest.fixture(scope="module")
def project_path(tmp_path_factory):
    return tmp_path_factory.mktemp("projects") / "Žofie 王.nnsel"


def _write_modified_sample(path, modify=lambda document: None, **members):
    members = read_members(SAMPLE_PROJECT) | members
    document = json.loads(members["project.json"])
    modify(document)
    path.write_bytes(build_archive(members | {"project.json": json.dumps(document)}))


@given(st.lists(EDITS, max_size=8))
def test_save_and_open_round_trip(project_path, edits):
    study = reduce(try_apply_edit, edits, create_small_study())
    save_project(project_path, study, {"simulation": ("key", PAGE)})
    opened, pages = open_project(project_path)
    assert opened == study
    assert to_comparable(opened.data.source) == to_comparable(study.data.source)
    assert to_comparable(opened.data.table) == to_comparable(study.data.table)
    assert to_comparable(pages) == to_comparable({"simulation": ("key", PAGE)})


def test_study_without_data_round_trips_every_setting(project_path):
    study = Study(settings={key: setting.default for key, setting in SETTINGS.items()})
    save_project(project_path, study)
    assert open_project(project_path) == (study, {})


@pytest.mark.parametrize("name", [a.id for a in ANALYSES.values() if a.requires_manual_start])
def test_finished_runs_round_trip_with_their_page_keys(name, project_path):
    analysis = ANALYSES[name]
    study = load_study(EXAMPLES_DIRECTORY / "hald.csv", "y ~ x1 + x2", "y ~ x3 + x4")
    if analysis.draws_setting:
        study = study.with_setting(analysis.draws_setting, max(analysis.draws_setting.minimum, 20))
    workspace = Workspace(study)
    page = describe_state(analysis, run_to_completion(analysis.iter_steps(workspace)), workspace)
    save_project(project_path, study, {name: (analysis.compute_page_key(study), page)})
    opened, pages = open_project(project_path)
    assert to_comparable(pages[name]) == to_comparable((analysis.compute_page_key(opened), page))


def test_a_project_in_format_1_still_opens():
    study, pages = open_project(SAMPLE_PROJECT)
    assert [model.formula for model in study.models] == ["y ~ x", "y ~ z"]
    assert study.data.table.by_name["z"].values.tolist() == [1, 4, 9, 16]
    assert (study[SEED], study.data.edits.excluded) == (7, (3,))
    assert to_comparable(study.data.source) == to_comparable(create_small_study().data.source)
    assert to_comparable(pages["simulation"][1]) == to_comparable(PAGE)


def test_cancelled_save_keeps_old_file_and_removes_temp_file(tmp_path):
    (path := tmp_path / "a.nnsel").write_bytes(b"old")
    steps = iter_save_steps(path, create_small_study())
    next(steps), steps.close()
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"old"]


def test_newer_format_version_is_rejected_and_unmodified(project_path):
    _write_modified_sample(project_path, lambda document: document.update(version=3, models="changed"))
    before = project_path.read_bytes()
    with pytest.raises(InputError, match="saved by a newer nnsel"):
        open_project(project_path)
    assert project_path.read_bytes() == before


def _serialize_array(values, **options):
    np.save(buffer := io.BytesIO(), values, **options)
    return buffer.getvalue()


@pytest.mark.parametrize(
    "members",
    [
        {"arrays/0.npy": _serialize_array(np.array([print] * 4), allow_pickle=True)},
        {"arrays/0.npy": _serialize_array(np.zeros(3))},
        {"arrays/0.npy": _serialize_array(np.zeros(4)).replace(b"}", b"[")},
        {"arrays/0.npy": _serialize_array(np.zeros(4))[:-1]},
        {"arrays/2.npy": _serialize_array(np.array([0, 1, 2, 0], np.int32))},
    ],
)
def test_invalid_arrays_are_rejected(members, project_path):
    _write_modified_sample(project_path, **members)
    with pytest.raises(InputError, match="is damaged"):
        open_project(project_path)


def test_run_with_unlisted_class_is_dropped_and_study_loads(project_path):
    _write_modified_sample(project_path, lambda document: document["runs"]["simulation"]["page"].update({"$": "Path"}))
    study, pages = open_project(project_path)
    assert (len(study.models), pages) == (2, {})


_TABLE_PATH, _FIGURE_PATH = ("blocks", 1), ("blocks", 2)
_COLUMN_PATH = (*_TABLE_PATH, "columns", 1)


@pytest.mark.parametrize(
    ("json_path", "value"),
    [
        (("methods", 0), "of a later version"),
        ((*_COLUMN_PATH, "working", "method"), "of a later version"),
        ((*_COLUMN_PATH, "working", "numbers", "items", 1, 1), [1]),
        ((*_COLUMN_PATH, "values"), [0.5]),
        ((*_COLUMN_PATH, "values"), ["a", "b"]),
        ((*_COLUMN_PATH, "errors"), [0.1]),
        ((*_COLUMN_PATH, "best"), [2]),
        ((*_COLUMN_PATH, "best"), [True]),
        ((*_TABLE_PATH, "columns"), []),
        ((*_TABLE_PATH, "formulas"), ["y ~ x"]),
        ((*_TABLE_PATH, "data_rows"), [0, 4]),
        ((*_FIGURE_PATH, "x", "limits"), [1, None]),
        ((*_FIGURE_PATH, "y", "categories"), ["A"]),
        ((*_FIGURE_PATH, "layers", 0, "y"), [1, 2]),
        ((*_FIGURE_PATH, "layers", 1, "limits"), {"$": "array", "member": "arrays/1.npy"}),
        ((*_FIGURE_PATH, "layers", 1, "decimals"), 10**9),
        ((*_FIGURE_PATH, "layers", 2, "at"), None),
    ],
)
def test_inconsistent_page_is_dropped(project_path, json_path, value):
    _write_modified_sample(
        project_path, lambda document: set_json_value(document["runs"]["simulation"]["page"], json_path, value)
    )
    study, pages = open_project(project_path)
    assert (len(study.models), pages) == (2, {})


def test_non_finite_json_number_is_rejected(project_path):
    _write_modified_sample(project_path, lambda document: document["settings"].update(unknown=float("nan")))
    with pytest.raises(InputError, match="is damaged"):
        open_project(project_path)


def test_zip_bombs_are_rejected_before_decompression(project_path):
    oversized = _serialize_array(np.zeros(4)).replace(b"(4,), }         ", b"(1000000000,), }")
    _write_modified_sample(project_path, **{"arrays/0.npy": oversized})
    with pytest.raises(InputError, match="200,000,000 cells"):
        open_project(project_path)
    for declared_size, message in [(3 << 30, "more than 4 GB"), (1 << 28, "compression ratio")]:
        content = bytearray(build_archive({"project.json": "{}", "b": ""}))
        for entry in (content.index(b"PK\1\2"), content.rindex(b"PK\1\2")):
            struct.pack_into("<I", content, entry + 24, declared_size)
        project_path.write_bytes(content)
        with pytest.raises(InputError, match=message):
            open_project(project_path)
    _write_modified_sample(project_path)
    with zipfile.ZipFile(project_path, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("arrays/99.npy", _serialize_array(np.zeros(3_000_000)))
    with pytest.raises(InputError, match="compression ratio"):
        open_project(project_path)
    project_path.write_bytes(build_archive({"project.json": "[" * 100_000}))
    with pytest.raises(InputError, match="is damaged"):
        open_project(project_path)


@settings(max_examples=150)
@given(st.integers(0, SAMPLE_PROJECT.stat().st_size - 1), st.integers(1, 255), st.booleans())
def test_corrupted_byte_is_rejected_or_leaves_content_unchanged(project_path, offset, mask, truncate):
    content = bytearray(SAMPLE_PROJECT.read_bytes())
    content[offset] ^= mask
    project_path.write_bytes(content[:offset] if truncate else content)
    if opened := try_open_project(project_path):
        expected = open_project(SAMPLE_PROJECT)
        assert opened[0] == expected[0]
        assert to_comparable([opened[0].data.source, opened[1]]) == to_comparable(
            [expected[0].data.source, expected[1]]
        )


_JSON_VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.sampled_from(["", "y", "Page"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from("$x"), inner),
    max_leaves=3,
)
_JSON_PATHS = list(iter_json_paths(json.loads(read_members(SAMPLE_PROJECT)["project.json"])))


@settings(max_examples=250)
@given(st.sampled_from(_JSON_PATHS), _JSON_VALUES)
def test_fuzzed_document_opens_or_raises_input_error(project_path, json_path, value):
    _write_modified_sample(project_path, lambda document: set_json_value(document, json_path, value))
    if opened := try_open_project(project_path):
        save_project(project_path, *opened)
        assert open_project(project_path)[0].models == opened[0].models
