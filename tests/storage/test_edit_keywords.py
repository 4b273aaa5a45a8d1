import json

import pandas as pd
import pytest

from nnsel_gui import compare
from nnsel_gui.cli import main
from nnsel_gui.core.errors import InputError
from nnsel_gui.core.progress import run_to_completion
from nnsel_gui.export.reports.provenance import describe_data
from nnsel_gui.storage.loading import iter_load_steps
from tests.support import INPUTS_DIRECTORY

LEVEL_CASE = INPUTS_DIRECTORY / "import" / "level_case.csv"
# R 4.2.2: AIC(lm(y ~ x + tolower(soil), read.csv("level_case.csv")))
MERGED_AIC = 50.3050


def run_compare(capsys, formula, *flags):
    assert main(["compare", str(LEVEL_CASE), "-m", formula, "-m", "y ~ z", "--format", "json", *flags]) == 0
    output = capsys.readouterr()
    return json.loads(output.out), output.err


def test_command_and_summary_point_out_similar_levels_without_merging_them(capsys):
    output, notes = run_compare(capsys, "y ~ x + soil")
    assert output["criteria"]["aic"][0] != pytest.approx(MERGED_AIC, abs=0.01)
    assert "“clay” / “Clay”" in notes and "--merge-similar" in notes
    assert any("“clay” / “Clay”" in caution for caution in output["summary"]["cautions"])
    assert run_compare(capsys, "y ~ x")[1] == ""


@pytest.mark.parametrize(
    ("name", "flags"),
    [
        ("soil", ["--merge-similar", "soil"]),
        ("soil", ["--rename-level", "soil[Clay]=clay"]),
        ("ground", ["--reference", "ground=c", "--rename-level", "ground[Clay] = c", "--rename-level", "ground[clay]=c",
                    "--rename", "soil=ground"]),
    ],
)  # fmt: skip
def test_flags_merge_levels(capsys, name, flags):
    output, notes = run_compare(capsys, f"y ~ x + {name}", *flags)
    assert (output["criteria"]["aic"][0], notes) == (pytest.approx(MERGED_AIC, abs=5e-5), "")


def test_report_lists_the_renamings():
    level_map = {"Clay": "clay", "sand": "grit"}
    results = compare(LEVEL_CASE, ["y ~ g", "y ~ x"], rename={"soil": "g"}, rename_level={"g": level_map})
    assert list(map(str, describe_data(results.report)))[2:] == [
        "The column soil was renamed to g.",
        "In g, the levels “clay” and “Clay” were merged as “clay”.",
        "In g, the level “sand” was renamed to “grit”.",
    ]


def test_level_addresses_may_contain_brackets_numbers_and_equals_signs():
    frame = pd.DataFrame({"a[1]": ["[0,5]", "<=9", "b"], "k": [1, 2, 2]})
    keywords = {"factor": "k", "rename_level": ["a[1][[0,5]]=low", "a[1][<=9]=>=9", ("k", {1: "one", 2.0: 20})]}
    table = run_to_completion(iter_load_steps(frame, keywords)).study.data.table
    assert [set(column.levels) for column in table.columns] == [{"low", ">=9", "b"}, {"one", "20"}]


@pytest.mark.parametrize(
    ("keywords", "expected"),
    [
        ({"rename": "soil"}, "COLUMN=NAME"),
        ({"rename": {"soil": None}}, "needs a name"),
        ({"rename_level": "soil=clay"}, r"COLUMN\[LEVEL\]=NAME"),
        ({"rename_level": "sol[Clay]=clay"}, "Did you mean “soil”"),
        ({"rename_level": "soil[cly]=clay"}, "no level"),
        ({"merge_similar": "x"}, "not a factor"),
        ({"merge_similar": True}, "takes text"),
    ],
)
def test_invalid_renaming_is_explained(keywords, expected):
    with pytest.raises(InputError, match=expected):
        run_to_completion(iter_load_steps(LEVEL_CASE, keywords))
