"""Each script is run, and its results are compared with those of its study."""

import json
import os
import shutil
import subprocess
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from nnsel_gui.analysis.criteria import ALL_CRITERIA
from nnsel_gui.analysis.registry import ANALYSES
from nnsel_gui.analysis.selection import get_command_analyses, get_command_settings, select_analyses
from nnsel_gui.analysis.workspace import Workspace
from nnsel_gui.core.errors import InputError
from nnsel_gui.core.progress import run_to_completion
from nnsel_gui.data.dataset import Dataset
from nnsel_gui.export.scripts import generate_python_script, generate_r_script
from nnsel_gui.export.text import format_text_report
from nnsel_gui.formula.formula import quote_name
from nnsel_gui.presentation.execution import run_analyses
from nnsel_gui.readers import ImportOptions, read_frame, read_table
from nnsel_gui.study.common_settings import HANNAN_QUINN_C, PRIORS, SEED
from nnsel_gui.study.renaming import rename_columns, rename_levels
from nnsel_gui.study.study import Model, Study
from tests.regression.pages import KEYWORDS
from tests.support import EXAMPLES_DIRECTORY

QUOTES = 'it\'s "a" \\ # c'
CRITERIA = ["aic", "bic", "aicc", "deviance", "r2", "adj_r2", "rss", "mse", "press", "cp"]
# For each R function, nnsel's method id and the column of R's statistic.
TESTS = {
    "coxtest": ("cox", "z value"),
    "jtest": ("j", "t value"),
    "run_encompassing_test": ("encompassing", "F"),
    "petest": ("pe", "t value"),
    "anova": ("nested_f", "F"),
}
METHODS = frozenset([*CRITERIA, "hannan_quinn", "durbin_watson", *(key for key, _ in TESTS.values())])
R_EPILOGUE = """
jsonlite::write_json(list(
  criteria = as.list(criteria),
  diagnostics = if (exists("diagnostics")) lapply(unname(diagnostics), lapply, function(test) test$statistic),
  tests = if (exists("tests")) lapply(tests, function(test) lapply(test, I))
), "results.json", digits = NA)
"""


def make_frame():
    rng, n = np.random.default_rng(5), 60
    x, z = rng.uniform(1, 5, (2, n)).round(3)
    y = (20 + 2 * x + z**2 + rng.normal(size=n)).round(3)
    columns = {"y": y, "x": x, "z": z, "w": rng.integers(0, 6, n), "k": np.arange(n) % 3 * 100_000}
    groups = rng.choice(["north", "Žilina", QUOTES], n)
    days = pd.date_range("2024-01-01", periods=n).strftime("%Y-%m-%d")
    return pd.DataFrame(columns | {"g": groups, "day": days}).mask(lambda f: f == x[7])


def load_dataset(path, **options):
    origin = {"path": str(path), "options": options}
    return Dataset(read_table(path, ImportOptions(**options)), path.stem, origin)


def make_study(data, *formulas):
    return Study(data).with_models_added(*formulas)


def make_plain_study(directory):
    make_frame().to_csv(path := directory / "it's plain.csv", index=False)
    return make_study(load_dataset(path), "y ~ x", "y ~ poly(z, 2)", "y ~ x * g", "y ~ 0 + z")


def make_edited_study(directory):
    text = make_frame().to_csv(sep=";", decimal=",", index=False, na_rep="?")
    (path := directory / "export.csv").write_text(f"A title\n\n{text}", encoding="cp1250")
    data = load_dataset(path, encoding="cp1250", missing=["?"]).with_kind("k", "factor")
    data = data.with_cell("y", 2, 31.5).with_cell("g", 4, None).with_reference("g", "north")
    data = data.with_computed("big", "z > mean(z)").with_computed("size", 'ifelse(x > 3, g, "s")')
    data = data.with_filter('x < 4.5 | k == "100000"').with_rows_excluded([10, 11]).with_weights("w")
    return make_study(data, "y ~ x + k + big", "y ~ bs(z, df = 5) + g", "y ~ scale(x) + size")


def make_retyped_study(directory):
    """A numeric column with one text cell, and a computed column that depends on two type edits."""
    table = make_frame().astype({"z": object})
    table.loc[3, "z"] = "refused"
    table.to_csv(path := directory / "mixed.csv", index=False)
    data = load_dataset(path).with_kind("z", "number").with_kind("k", "factor").with_cell("k", 0, "new")
    data = data.with_computed("band", 'round(z) * (k != "new")').with_kind("band", "factor")
    return make_study(data.with_reference("band", "3"), "y ~ x + band", "y ~ ns(z, 3) + x:z")


def make_lagged_study(directory):
    data = make_plain_study(directory).data.with_filter('day >= "2024-01-09"').with_rows_excluded([30])
    formulas = "y ~ lag(y) + diff(x, 2) + day", "log(y) ~ log(z) + lag(g)", "y ~ I(z - median(x))"
    return make_study(data, *formulas)


def make_special_names_study(directory):
    names = {"y": "体重", "x": "=1+1", "z": "a<b", "w": "if", "g": QUOTES, "k": "50%_&"}
    data = Dataset(read_frame(make_frame().rename(columns=names)), "pasted")
    group = quote_name(QUOTES)
    data = data.with_cell(QUOTES, 0, "north").with_filter(f"{group} != 'Žilina'")
    models = (
        Model(QUOTES, f"体重 ~ `=1+1` + if + {group} + offset(`a<b`)", 0),
        Model("B`\nstop()", "体重 ~ relevel(`50%_&`, 100000) + sqrt(`a<b`) + offset(`a<b`)", 1),
    )
    return Study(data, models)


def make_changed_file_study(directory):
    study = make_plain_study(directory)
    make_frame().iloc[::-1].to_csv(study.data.origin["path"], index=False)
    return study


def make_renamed_study(directory):
    """Renamed columns and levels: swapped, merged, made from numbers, computed, and converted to numbers."""
    study = make_edited_study(directory)
    data = study.data.with_kind("big", "factor").with_computed("score", 'ifelse(z > 2, "high", "low")')
    study = rename_columns(replace(study, data=data), {"x": "z", "z": "x", "g": "the region", "size": "class"})
    study = rename_levels(study, "the region", {"Žilina": "north", QUOTES: "a]=b"})
    study = rename_levels(study, "k", {"0": "100000", "100000": "some"})
    study = rename_levels(rename_levels(study, "class", {"s": "small"}), "big", {"1": "yes"})
    study = rename_levels(study, "score", {"high": "3", "low": "1"})
    data = study.data.with_cell("k", 5, "some").with_kind("score", "number")
    data = data.with_computed("shift", 'score + (class == "small")')
    return replace(study, data=data).with_models_added("y ~ shift")


def make_renamed_embedded_study(directory):
    study = make_renamed_study(directory)
    return replace(study, data=replace(study.data, origin={}))


CASES = {
    make_renamed_study: True,
    make_renamed_embedded_study: False,
    make_plain_study: True,
    make_edited_study: True,
    make_retyped_study: False,
    make_lagged_study: False,
    make_special_names_study: False,
    make_changed_file_study: False,
}


def compute_results(study, analyses):
    return run_to_completion(run_analyses(Workspace(study, METHODS), analyses)).json


def run_python(script):
    exec(script, namespace := {})  # noqa: S102
    return namespace


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("case", CASES)
def test_python_gives_the_same_numbers(case, tmp_path):
    study, analyses = (
        case(tmp_path).with_setting(HANNAN_QUINN_C, 2).with_setting(ALL_CRITERIA, True),
        [ANALYSES["criteria"]],
    )
    expected, actual = (
        compute_results(study, analyses),
        run_python(generate_python_script(study, analyses))["results"],
    )
    assert actual["models"] == expected["models"]
    assert all(actual["criteria"][key] == expected["criteria"][key] for key in CRITERIA[:4])
    assert actual["criteria"]["hannan_quinn"] == expected["criteria"]["hannan_quinn"]


def test_python_repeats_a_simulation_with_its_settings(tmp_path):
    simulation = get_command_analyses("simulate")[0]
    study = make_plain_study(tmp_path).with_setting(SEED, 77).with_setting(simulation.draws_setting, 2000)
    actual = run_python(generate_python_script(study, [simulation]))["simulation"]
    assert actual["runs"] == compute_results(study, [simulation])["runs"]


def assert_script_reproduces_window(study, analysis):
    expected = run_to_completion(run_analyses(Workspace(study), [analysis]))  # as the window's report does
    namespace = run_python(generate_python_script(study, [analysis]))
    actual = namespace[{"compare": "results", "simulate": "simulation", "subsets": "search"}[analysis.command]]
    assert format_text_report(actual.report) == format_text_report(expected.report)
    assert dict(actual) == expected.json
    return actual


@pytest.mark.parametrize("page_id", ANALYSES)
def test_python_reproduces_every_page_of_the_window(page_id):
    analysis = ANALYSES[page_id]
    study = make_study(load_dataset(EXAMPLES_DIRECTORY / "hald.csv"), "y ~ x1", "y ~ x2", "y ~ x4")
    for keyword, value in KEYWORDS.get(page_id, {}).items():
        if value is not True:  # only the reduced draw counts
            study = study.with_setting(get_command_settings(analysis.command)[keyword], value)
    assert_script_reproduces_window(study, analysis)


def test_python_reproduces_the_automatic_search_of_every_column():
    study = make_study(load_dataset(EXAMPLES_DIRECTORY / "hald.csv"), "y ~ x1")
    assert assert_script_reproduces_window(study, ANALYSES["subsets"])["best"][0]["terms"] == ["x1", "x2"]


def test_python_without_analyses_runs_default_comparison(tmp_path):
    study = make_plain_study(tmp_path).with_setting(PRIORS, {"B": 3})
    study = replace(study, models=study.models[:2])
    report = run_python(generate_python_script(study))["results"].report
    assert (report.study.settings, report.study.models) == (study.settings, study.models)
    assert [section.analysis for section in report.sections] == select_analyses("compare")


@pytest.mark.skipif(not shutil.which("Rscript"), reason="needs R, with lmtest and jsonlite")
@pytest.mark.parametrize(("case", "reads_file"), CASES.items())
def test_r_gives_the_same_numbers(case, reads_file, tmp_path):
    script = generate_r_script(study := case(tmp_path))
    assert ("<- read.csv(" in script) == reads_file
    (tmp_path / "script.R").write_text(script + R_EPILOGUE, encoding="utf-8")
    environment = {**os.environ, "LC_ALL": "C.UTF-8"}
    subprocess.run(["Rscript", "script.R"], cwd=tmp_path, env=environment, check=True)
    actual = json.loads((tmp_path / "results.json").read_text("utf-8"))
    expected = compute_results(study, select_analyses("compare", METHODS, ["residuals"]))
    for key in actual["criteria"].keys() - {"p"}:
        r_values = [np.nan if isinstance(value, str) else value for value in actual["criteria"][key]]
        assert_allclose(r_values, np.array(expected["criteria"][key], float), 1e-8, err_msg=key)
    for index, statistics in enumerate(actual["diagnostics"]):
        for key in filter(statistics.get, statistics):
            assert_allclose(statistics[key], expected["diagnostics"][key][index]["statistic"], 1e-8)
    names = [model.name for model in study.models]
    assert actual["tests"]
    for title, table in actual["tests"].items():
        function, _, models = title.partition(": ")
        (key, column), pair = TESTS[function], set(map(names.index, models.split(", ")))
        nnsel_tests = [t for t in expected["tests"][key] if {t["null"], t["against"]} == pair]
        r_values = [value for value in table[column] if value != "NA"]
        assert_allclose(r_values, [test["statistic"] for test in nnsel_tests], 1e-6, err_msg=title)


def test_embedding_too_many_cells_is_rejected():
    data = Dataset(read_frame(pd.DataFrame({"y": np.arange(1_000_001.0)})), "pasted")
    with pytest.raises(InputError, match="plain CSV"):
        generate_python_script(make_study(data, "y ~ 1"))
