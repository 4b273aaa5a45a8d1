"""The irregular files in tests/inputs, against R's results."""

import pytest

import nnsel_gui
from nnsel_gui.readers import read_table
from tests.readers.helpers import to_cell_lists
from tests.support import INPUTS_DIRECTORY

MODELS = ["y ~ x", "y ~ z"]
EXPECTED_COMPLETE, EXPECTED_WITH_MISSING = ((12, [27.959, 35.770]), (10, [25.862, 29.981]))  # n, and AIC(lm(...))
EQUIVALENT_FILES = [
    "semicolons_decimal_comma.csv",
    "title_and_blank_rows.csv",
    "row_names.txt",
    "excel_unicode.txt",
    "second_sheet.xlsx",
]


@pytest.mark.filterwarnings("ignore:The first column holds row names", "ignore:The file's row")
@pytest.mark.parametrize(
    ("name", "models", "expected"),
    [
        *((name, MODELS, EXPECTED_COMPLETE) for name in ["plain.csv", *EQUIVALENT_FILES]),
        ("awkward_names.csv", ["体重 ~ `body mass`", "体重 ~ `cost (£)`"], EXPECTED_COMPLETE),
        ("missing_marks.csv", MODELS, EXPECTED_WITH_MISSING),
        ("user_missing.sav", MODELS, EXPECTED_WITH_MISSING),
    ],
)
def test_aic_matches_r(name, models, expected):
    result = nnsel_gui.compare(INPUTS_DIRECTORY / name, models, methods=["aic"])
    assert result["n"] == expected[0]
    assert result["criteria"]["aic"] == pytest.approx(expected[1], abs=5e-4)


@pytest.mark.parametrize("name", EQUIVALENT_FILES)
def test_table_matches_plain_csv(name):
    assert to_cell_lists(read_table(INPUTS_DIRECTORY / name)) == to_cell_lists(
        read_table(INPUTS_DIRECTORY / "plain.csv")
    )


@pytest.mark.parametrize(
    ("name", "column", "levels"),
    [
        ("missing_marks.csv", "g", ("b", "c", "None")),
        ("user_missing.sav", "g", ("a", "b", "c")),
        ("awkward_names.csv", "a<b", ("a", "b", "c")),
    ],
)
def test_factor_levels(name, column, levels):
    assert read_table(INPUTS_DIRECTORY / name).by_name[column].levels == levels
