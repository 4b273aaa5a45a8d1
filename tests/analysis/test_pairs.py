import pytest

from nnsel_gui.analysis.pairs import FIRST_MODEL, SECOND_MODEL, select_pair
from nnsel_gui.analysis.workspace import Workspace
from nnsel_gui.core.errors import InputError
from nnsel_gui.i18n import Message
from tests.support import INPUTS_DIRECTORY, load_study


def select_pair_by_name(first="", second="", formulas=("y ~ z", "y ~ x", "y ~ I(2*x + 1)", "y ~ 1")):
    study = load_study(INPUTS_DIRECTORY / "plain.csv", *formulas)
    return select_pair(Workspace(study.with_setting(FIRST_MODEL, first).with_setting(SECOND_MODEL, second)))


@pytest.mark.parametrize(
    ("first", "second", "expected"), [("", "", (1, 0)), ("D", "", (3, 1)), ("", "C", (0, 2)), ("3", "B", (2, 1))]
)
def test_unspecified_models_default_to_best_distinct_models(first, second, expected):
    assert select_pair_by_name(first, second) == expected


def test_equivalent_models_are_paired_as_a_fallback():
    assert select_pair_by_name(formulas=("y ~ x", "y ~ I(x/7)")) == (0, 1)


def test_unknown_model_name_is_rejected():
    with pytest.raises(InputError) as error:
        select_pair_by_name("Z")
    assert error.value.message.get_argument("choice") == "Z"


def test_a_model_is_not_paired_with_itself():
    with pytest.raises(InputError) as error:
        select_pair_by_name("A", "1")
    assert error.value.message == Message("Choose two different models.")
