"""The scripts of studies with a structure. One R process runs them all, since loading lme4 is slow."""

import json
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from nnsel_gui.analysis.adjusted import compute_adjusted
from nnsel_gui.analysis.registry import ANALYSES
from nnsel_gui.analysis.workspace import Workspace
from nnsel_gui.core.progress import run_to_completion
from nnsel_gui.export.scripts import generate_python_script, generate_r_script
from nnsel_gui.presentation.execution import run_analyses
from tests.analysis.structure.helpers import build_study, draw_schools, draw_series, load_frame, shuffle_rows

R_DRIVER = """
if (!all(sapply(c("lme4", "nlme", "sandwich", "lmtest", "jsonlite"), requireNamespace))) quit(status = 77)
results <- lapply(commandArgs(TRUE), function(path) {
  source(path, script <- new.env())
  with(script, list(
    rows = get0("rows"), coefficients = coef(fits[[2]]), adjusted = get0("adjusted_criteria")$aic,
    chosen = get0("error_model_criteria")$aic, se = get0("cluster_tests")[[2]][, 2]
  ))
})
jsonlite::write_json(results, "results.json", digits = NA, null = "null")
"""
LAGGED = ("invest ~ lag(invest)", "invest ~ lag(invest, 1:2) + diff(value) + previous")


def build_panel_study(formulas=LAGGED, **settings):
    frame = shuffle_rows(load_frame("grunfeld").drop(index=[3, 24]))
    data = build_study(frame).data.with_computed("previous", "lag(capital)").with_rows_excluded([5])
    return build_study(data.with_filter("year > 1935").with_weights("value"), formulas, **settings)


def build_seasonal_study(**columns):
    frame = draw_series(**columns)
    frame["y"] += np.arange(96) / 8 + np.tile([3, 0, -2, 1], 24)
    return build_study(shuffle_rows(frame.drop(index=30)) if columns else frame)


CASES = {
    "panel lags": build_panel_study,
    "lmer": lambda: build_panel_study(("invest ~ value", "log(invest) ~ capital"), error_model="random_intercept"),
    "gls": lambda: build_panel_study(("invest ~ value", "invest ~ capital + offset(value / 9)"), error_model="ar1"),
    "dummies": lambda: build_panel_study(("invest ~ value", "invest ~ value + capital + firm")),
    "rows within units": lambda: build_panel_study(time="rows"),
    "schools": lambda: build_study(shuffle_rows(draw_schools())),
    "year and quarter": lambda: build_seasonal_study(year=1990 + np.arange(96) // 4, quarter=np.arange(96) % 4 + 1),
    "dates": lambda: build_seasonal_study(date=pd.date_range("1990-01-01", periods=96, freq="QS")),
    "row order": build_seasonal_study,
}


@pytest.fixture(scope="module")
def r_results(tmp_path_factory):
    if not shutil.which("Rscript"):
        pytest.skip("needs R")
    directory, names = tmp_path_factory.mktemp("scripts"), [f"{index}.R" for index in range(len(CASES))]
    for name, build in zip(names, CASES.values(), strict=True):
        (directory / name).write_text(generate_r_script(build()), encoding="utf-8")
    (directory / "driver.R").write_text(R_DRIVER, encoding="utf-8")
    process = subprocess.run(["Rscript", "driver.R", *names], cwd=directory, capture_output=True, text=True)
    if process.returncode == 77:
        pytest.skip("needs the R packages lme4, nlme, sandwich, lmtest and jsonlite")
    assert process.returncode == 0, process.stderr
    return dict(zip(CASES, json.loads((directory / "results.json").read_text("utf-8")), strict=True))


def compute_jackknife_errors(workspace):
    """Return the second model's CR3 standard errors, by refitting without each cluster."""
    design, weights = workspace.adjusted_comparison.fits[1].design, workspace.sample.weights
    roots = np.ones(workspace.comparison.n) if weights is None else np.sqrt(weights)
    x = np.column_stack([np.ones(len(roots)), *design.columns]) * roots[:, None]
    y, codes = workspace.adjusted_comparison.fits[1].target * roots, workspace.structure.rows.group_codes
    estimates = [np.linalg.lstsq(x[codes != code], y[codes != code])[0] for code in range(codes.max() + 1)]
    return np.linalg.norm(estimates - np.linalg.lstsq(x, y)[0], axis=0)


@pytest.mark.parametrize("case", CASES)
def test_r_reproduces_the_structure(case, r_results):
    actual, workspace = r_results[case], Workspace(CASES[case]())
    structure = workspace.structure
    assert_allclose(actual["coefficients"], workspace.comparison.fits[1].coefficients, 1e-8)
    if structure.is_series:
        assert actual["rows"] == (workspace.sample.rows + 1).tolist()
    if structure.is_error_model_chosen:
        expected = run_to_completion(run_analyses(workspace, [ANALYSES["criteria"]])).json["criteria"]["aic"]
        assert_allclose(actual["chosen"], expected, atol=1e-3)
    elif structure.error_model != "independent":
        assert_allclose(actual["adjusted"], compute_adjusted(workspace).criteria["aic"].values, atol=1e-3)
    if structure.group_model_indices:
        assert_allclose(actual["se"][:2], compute_jackknife_errors(workspace)[1:3], 1e-6)
    elif structure.is_clustered:
        assert_allclose(actual["se"], compute_jackknife_errors(workspace), 1e-6)
    else:
        assert structure.adjusted_for == ("trend", "season")


def test_python_carries_the_settings():
    study = build_panel_study(group="firm", time="rows", error_model="ar1")
    exec(generate_python_script(study, [ANALYSES["criteria"]]), namespace := {})  # noqa: S102
    expected = run_to_completion(run_analyses(Workspace(study), [ANALYSES["criteria"]])).json
    assert [namespace["results"][key] for key in ("structure", "models")] == [expected["structure"], expected["models"]]
