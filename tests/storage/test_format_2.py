"""Only a project with renamings is format 2. tests/inputs/format_2/README.md describes the sample."""

import json
import zipfile

import pytest

from nnsel_gui import compare
from nnsel_gui.core.errors import InputError
from nnsel_gui.data.dataset import Dataset
from nnsel_gui.storage import open_project, save_project
from nnsel_gui.study.renaming import rename_columns, rename_levels
from nnsel_gui.study.study import Study
from tests.data.tables import load_plain_dataset
from tests.support import INPUTS_DIRECTORY

SAMPLE_PATH = INPUTS_DIRECTORY / "format_2" / "renamings.nnsel"


def test_sample_opens_unchanged():
    data = open_project(SAMPLE_PATH)[0].data
    assert data.get_column("soil type").levels == ("grit", "clay", "loam")
    assert data.fingerprint == "23c4bc2af001c3d76a1a4597d816ee35"  # saved runs are keyed by it
    # R: AIC(lm(y ~ x + tolower(soil), read.csv("level_case.csv")))
    assert compare(SAMPLE_PATH, methods="aic")["criteria"]["aic"][0] == pytest.approx(50.3050, abs=5e-5)


@pytest.mark.parametrize(
    ("edit", "expected_version"),
    [
        (lambda study: study, 1),
        (lambda study: Study(), 1),
        (lambda study: rename_columns(study, {"x": "dose"}), 2),
        (lambda study: rename_levels(study, "g", {"a": "b"}), 2),
        (lambda study: rename_columns(rename_columns(study, {"x": "dose"}), {"dose": "x"}), 1),
        (lambda study: rename_columns(study, {"ratio": "quotient"}), 1),  # a computed column
    ],
)
def test_oldest_sufficient_version_is_written(tmp_path, edit, expected_version):
    study = edit(Study(load_plain_dataset().with_computed("ratio", "x/z")))
    save_project(path := tmp_path / "study.nnsel", study)
    with zipfile.ZipFile(path) as archive:
        assert json.loads(archive.read("project.json"))["version"] == expected_version
    assert open_project(path)[0] == study


@pytest.mark.parametrize(
    "edits",
    [{"names": [["x", "y"]]}, {"names": [["q", "r"]]}, {"names": [["x", ""]]}, {"levels": [["q", "a", "b"]]},
     {"levels": [["g", "a"]]}, {"levels": [["g", "a", None]]}],
)  # fmt: skip
def test_invalid_renamings_are_rejected(edits):
    with pytest.raises(InputError):
        Dataset.from_json(load_plain_dataset().source, "plain", {}, edits)
