import numpy as np
import pytest

from nnsel_gui.analysis.workspace import Workspace
from nnsel_gui.core.errors import InputError
from nnsel_gui.core.progress import run_to_completion
from nnsel_gui.data.dataset import Dataset
from nnsel_gui.data.table import Column, Table
from nnsel_gui.presentation.overview import iter_overview_steps
from nnsel_gui.study.model_grid import ModelGrid
from nnsel_gui.study.study import Study

NON_IDENTIFIER_COLUMNS = ("Test score", "Test score 2", "a/b", "% poor", "a", "b")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Test score ~ log(% poor) + a/b", "`Test score` ~ log(`% poor`) + `a/b`"),
        ("`Test score` ~ Test score 2", "`Test score` ~ `Test score 2`"),
        ("`Test score` ~ I(a/b)", "`Test score` ~ I(a/b)"),
    ],
)
def test_column_names_are_quoted_only_when_required(text, expected):
    assert ModelGrid(Study(), NON_IDENTIFIER_COLUMNS, "a").normalize_formula(text) == expected


def test_unknown_column_is_rejected():
    with pytest.raises(InputError, match="poot"):
        ModelGrid(Study(), NON_IDENTIFIER_COLUMNS, "a").normalize_formula("Test score ~ poot")


def test_response_transform_is_applied_to_its_lags():
    study = Study().with_models_added("y ~ lag(y) + lag(y, 2) + lag(x)")
    (model,) = ModelGrid(study, ("y", "x"), "y").with_response_transform(0, "log(y)").models
    assert model.formula == "log(y) ~ lag(log(y)) + lag(log(y), 2) + lag(x)"


@pytest.mark.filterwarnings("error")
def test_default_response_is_not_an_index_column():
    values = {"when": 1950 + np.arange(4) / 4, "Year": [1, 1, 2, 3], "m": [1e308, -1e308, 3, 1]}
    table = Table(tuple(Column(name, np.array(v, float), "number") for name, v in values.items()))
    assert run_to_completion(iter_overview_steps(Workspace(Study(Dataset(table, "t"))))).default_response == "m"
