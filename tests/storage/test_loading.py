import pandas as pd
import pytest

from nnsel_gui.core.errors import InputError
from nnsel_gui.core.progress import run_to_completion
from nnsel_gui.storage.loading import iter_load_steps
from tests.fuzz.projects import SAMPLE_PROJECT

FRAME = pd.DataFrame({"y": [1.5, 2, 4]})


@pytest.mark.parametrize(
    ("source", "keywords", "message"),
    [
        (FRAME["y"], {}, "or a pandas DataFrame"),
        (FRAME, {"compute": 3}, "NAME=EXPRESSION"),
        (FRAME, {"cell": {("y", 1): 3}}, "should be written as"),
        (SAMPLE_PROJECT, {"missing": "-99"}, "“missing” is for reading a data file"),
    ],
)
def test_invalid_arguments_raise_input_error(source, keywords, message):
    with pytest.raises(InputError, match=message):
        run_to_completion(iter_load_steps(source, keywords))


def test_tilde_in_path_is_expanded(tmp_path, monkeypatch):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path))
    FRAME.to_csv(tmp_path / "a.csv", index=False)
    assert run_to_completion(iter_load_steps("~/a.csv", {})).study.data.table.row_count == 3
