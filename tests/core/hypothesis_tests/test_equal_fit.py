import numpy as np
import pandas as pd
import pytest
from scipy.linalg import block_diag
from scipy.stats import norm

from nnsel_gui.analysis.workspace import Workspace
from nnsel_gui.core.hypothesis_tests.results import PairOutcome
from tests.core.hypothesis_tests.reference_implementation import add_intercept, compute_fitted, run_tests
from tests.support import EXAMPLES_DIRECTORY, INPUTS_DIRECTORY, compare_arrays, load_study

SWISS = pd.read_csv(EXAMPLES_DIRECTORY / "swiss.csv")


def compute_log_densities(x, y):
    residuals = y - compute_fitted(x, y)
    return norm.logpdf(residuals, scale=np.sqrt(np.mean(residuals**2)))


def compute_scores_and_hessian(x, y):
    """Differentiate the normal log-likelihood with respect to β and σ²."""
    residuals = y - compute_fitted(x, y)
    variance = np.mean(residuals**2)
    scores = np.c_[x * residuals[:, None] / variance, (residuals**2 / variance - 1) / variance / 2]
    return scores, -block_diag(x.T @ x / len(y) / variance, 0.5 / variance**2)


def test_vuong_matches_published_formulas():
    y, n = SWISS.Fertility.to_numpy(), len(SWISS)
    first, second = SWISS[["Catholic", "Agriculture"]], SWISS[["Infant.Mortality"]]
    result = run_tests(compare_arrays(y, first, second), "vuong").results["vuong"]
    actual, designs = result.directions[0], [add_intercept(first), add_intercept(second)]

    d = compute_log_densities(designs[0], y) - compute_log_densities(designs[1], y)
    error = np.sqrt(n) * d.std()
    assert actual.corrected_statistic == pytest.approx((d.sum() - np.log(n) / 2) / error)
    assert actual.compute_intervals(0.05)[0] == pytest.approx(
        2 - 2 * d.sum() + 2 * 1.959964 * error * np.array([-1, 1])
    )
    assert actual.compute_intervals(0.05)[1] == pytest.approx(
        np.log(n) - 2 * d.sum() + 2 * 1.959964 * error * np.array([-1, 1])
    )
    # Vuong (1989), equation (3.6), with the distribution of the weighted sum simulated.
    (f, a_f), (g, a_g) = (compute_scores_and_hessian(x, y) for x in designs)
    w = np.c_[-f, g].T @ np.c_[f, g] / n @ np.linalg.inv(block_diag(a_f, a_g))
    weights = np.linalg.eigvals(w).real ** 2
    simulated = np.random.default_rng(1).chisquare(1, (200_000, len(weights))) @ weights
    assert actual.variance_statistic == pytest.approx(n * d.var())
    assert actual.variance_p_value == pytest.approx(np.mean(simulated > n * d.var()), abs=0.002)


def test_vuong_across_scales_uses_per_row_jacobian():
    data = pd.read_csv(INPUTS_DIRECTORY / "plain.csv")
    x, y = add_intercept(data.x), data.y.to_numpy()
    d = compute_log_densities(x, y) - (compute_log_densities(x, np.log(y)) - np.log(y))
    comparison = Workspace(load_study(INPUTS_DIRECTORY / "plain.csv", "y ~ x", "log(y) ~ x")).comparison
    actual = run_tests(comparison, "vuong").results["vuong"].directions[0]
    assert actual.statistic == pytest.approx(d.sum() / np.sqrt(12) / d.std())


def test_vuong_rejection_requires_significant_variance_test():
    """Neither predictor matters, so BIC's penalty alone makes z large."""
    rng = np.random.default_rng(3)
    comparison = compare_arrays(*(rng.normal(size=(400, k)).squeeze() for k in (1, 1, 4)))
    result = run_tests(comparison, "vuong").results["vuong"]
    assert result.directions[0].corrected_p_value < 0.01
    assert result.get_outcome(0.05) is PairOutcome.NEITHER_REJECTED


def test_the_penalty_alone_rejects_no_model():
    rng = np.random.default_rng(0)
    x, z, noise = rng.normal(size=5000), rng.normal(size=(5000, 10)), rng.normal(size=5000)
    comparison = compare_arrays(0.018 * z.sum(axis=1) + noise, z, x)
    result = run_tests(comparison, "vuong").results["vuong"]
    actual = result.directions[0]
    assert actual.variance_p_value < 0.05 and actual.corrected_statistic < -2 < 0 < actual.statistic
    assert result.get_outcome(0.05) is PairOutcome.NEITHER_REJECTED


def test_hotelling_partials_out_shared_columns_and_orients():
    shared = SWISS[["Catholic", "Infant.Mortality"]]
    y, first, second = SWISS.Fertility, SWISS.Education, SWISS.Agriculture
    partial = [v - compute_fitted(add_intercept(shared), v) for v in (y, -first, second)]
    r = np.corrcoef(partial)
    assert min(r[0]) > 0
    expected = (r[0, 1] - r[0, 2]) * np.sqrt(42 * (1 + r[1, 2]) / (2 * np.linalg.det(r)))
    comparison = compare_arrays(y, np.c_[shared, first], np.c_[second + shared.Catholic, shared])
    result = run_tests(comparison, "hotelling").results["hotelling"]
    assert result.directions[0].statistic == pytest.approx(expected)
    assert result.get_outcome(0.05) is PairOutcome.SECOND_REJECTED


def test_hotelling_is_unavailable_when_models_differ_in_several_columns():
    comparison = compare_arrays(SWISS.Fertility, SWISS[["Catholic", "Agriculture"]], SWISS.Education)
    assert "hotelling" in run_tests(comparison, "hotelling").unavailable_tests


def test_vuong_is_unavailable_when_every_row_fits_equally_well():
    """The residuals of the two models differ only in sign."""
    x, z = np.tile([-1, 1], 4), np.tile([-1, -1, 1, 1], 2)
    result = run_tests(compare_arrays(x + z, x, z), "vuong").results["vuong"]
    assert result.null_indices == []
    assert result.get_outcome(0.05) is PairOutcome.UNTESTED
