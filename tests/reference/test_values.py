"""Compares every registered method that has a `compute` with the values that generate.R wrote."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

import nnsel_gui.analysis.registry  # noqa: F401  (registers every method)
from nnsel_gui.analysis.workspace import Workspace
from nnsel_gui.core.criteria.scores import Score
from nnsel_gui.core.hypothesis_tests.definitions import PairTest
from nnsel_gui.core.hypothesis_tests.runner import PairTestOptions, run_pair_tests
from nnsel_gui.core.methods import METHODS
from nnsel_gui.core.progress import run_to_completion
from nnsel_gui.study.common_settings import PENALTY
from nnsel_gui.study.structure_settings import GROUP
from tests.support import EXAMPLES_DIRECTORY, REFERENCE_NAMES, load_reference, load_study

CASES = {name: load_reference(name) for name in REFERENCE_NAMES} | load_reference("additional_cases")
COMPUTED_METHODS = {key: method for key, method in METHODS.items() if hasattr(method, "compute")}
RELATIVE_PERTURBATION = 1e-4


def compare_criterion(method, workspace, expected):
    assert_allclose(workspace.compute_scores([method])[method.id].values, expected, rtol=1e-9)


def compare_log_marginals(method, workspace, expected):
    values = workspace.compute_scores([method])[method.id].values
    assert_allclose(values - values[0], expected, rtol=0, atol=1e-6)


def compare_test_result(actual, expected):
    assert_allclose([actual.statistic, actual.p_value], [expected["statistic"], expected["p"]], rtol=1e-6)


def compare_pair_test(method, workspace, expected):
    options = PairTestOptions(frozenset([method.id]), draws=1, structure=workspace.structure.rows)
    for entry in expected:
        report = run_to_completion(run_pair_tests(workspace.comparison, (entry["null"], entry["against"]), options))
        compare_test_result(report.results[method.id].directions[0], entry)


def compare_residual_test(method, workspace, expected):
    for fit, entry in zip(workspace.comparison.fits, expected, strict=True):
        compare_test_result(method(fit), entry)


COMPARATORS = {
    "criteria": compare_criterion,
    "log_evidence": compare_log_marginals,
    "tests": compare_pair_test,
    "residual_tests": compare_residual_test,
}


def compare_with_reference(method):
    """Compare `method` with every case that lists its id, and fail if there is none."""
    matches = [
        (case, section) for case in CASES.values() for section in COMPARATORS if method.id in case.get(section, ())
    ]
    if not matches:
        pytest.fail(f"no reference values for {method.id!r}: add them with tests/reference/generate.R")
    for case, section in matches:
        study = load_study(EXAMPLES_DIRECTORY / case["data"], *case["formulas"])
        study = study.with_setting(GROUP, case["group"]) if "group" in case else study
        workspace = Workspace(study.with_setting(PENALTY, case.get("penalty", "")))
        COMPARATORS[section](method, workspace, case[section][method.id])


def perturb_result(result, field):
    """Scale an array of scores, or the attribute `field` of each test result."""
    factor = 1 + RELATIVE_PERTURBATION
    if isinstance(result, tuple):
        return tuple(perturb_result(item, field) for item in result)
    if field == "values":
        return np.multiply(result, factor)
    return replace(result, **{field: getattr(result, field) * factor}) if hasattr(result, field) else result


@pytest.mark.parametrize("method", COMPUTED_METHODS.values(), ids=COMPUTED_METHODS)
def test_method_matches_reference_values(method):
    compare_with_reference(method)


@pytest.mark.parametrize(
    ("method_id", "field"),
    [
        (key, field)
        for key, method in COMPUTED_METHODS.items()
        for field in (["values"] if isinstance(method, Score) else ["statistic", "p_value"])
    ],
)
def test_comparison_fails_when_compute_is_perturbed(method_id, field, monkeypatch):
    method = METHODS[method_id]
    compute = method.compute
    monkeypatch.setitem(vars(method), "compute", lambda *arguments: perturb_result(compute(*arguments), field))
    with pytest.raises(AssertionError, match="Not equal to tolerance"):
        compare_with_reference(method)


@pytest.mark.parametrize("method_type", [Score, PairTest])
def test_every_score_and_pair_test_is_compared(method_type):
    assert {key for key, method in METHODS.items() if isinstance(method, method_type)} <= set(COMPUTED_METHODS)


def test_method_without_reference_values_fails():
    with pytest.raises(pytest.fail.Exception, match="no reference values for 'unlisted'"):
        compare_with_reference(replace(METHODS["aic"], id="unlisted"))
