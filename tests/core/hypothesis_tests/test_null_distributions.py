"""Simulated p-values compared with loops that refit every model on all the rows."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from nnsel_gui.core.cache import ResultCache
from nnsel_gui.core.hypothesis_tests import null_distributions
from nnsel_gui.core.hypothesis_tests.lags import estimate_ar1_coefficient
from nnsel_gui.core.hypothesis_tests.model_pair import Hypothesis, ModelPair
from nnsel_gui.core.hypothesis_tests.runner import PairTestOptions, run_pair_tests
from nnsel_gui.core.hypothesis_tests.wild_bootstrap import WildBootstrap
from nnsel_gui.core.linear_model.comparison import Comparison
from nnsel_gui.core.linear_model.robust import CovarianceType
from nnsel_gui.core.progress import run_to_completion
from tests.benchmarks.size_study import simulate_ar1
from tests.core.hypothesis_tests.reference_implementation import (
    add_intercept,
    compute_cox_atkinson_j,
    compute_fitted,
    compute_hat_matrix,
    compute_j_statistic,
    run_tests,
)
from tests.support import compare_arrays

REPLICATE_COUNT = 2500


def generate_unequal_size_pair(n=25, seed=4):
    rng = np.random.default_rng(seed)
    x, z = rng.normal(size=n), rng.normal(size=(n, 4))
    return x + 0.3 * z[:, 0] * np.sqrt(25 / n) + rng.normal(size=n), x, z + 0.4 * x[:, None]


def assert_p_value_matches(counter, is_extreme):
    assert 0.02 < counter.p_value < 0.98
    assert counter.p_value == pytest.approx(np.mean(is_extreme), abs=3.5 * np.sqrt(0.25 / len(is_extreme)))


@pytest.mark.reference("simulated_p")
def test_reduced_simulation_matches_full_sample_p_values():
    y, x, z = generate_unequal_size_pair()
    null, alternative, rng = add_intercept(x), add_intercept(z), np.random.default_rng(1)
    mean = compute_fitted(null, y)
    sigma = np.linalg.norm(y - mean) / np.sqrt(23)
    simulated = [compute_cox_atkinson_j(null, alternative, rng.normal(mean, sigma)) for _ in range(REPLICATE_COUNT)]
    is_extreme = np.abs(simulated) >= np.abs(compute_cox_atkinson_j(null, alternative, y))
    results = run_tests(compare_arrays(y, x, z), "cox", "atkinson", "j", draws=49_999).results
    for key, exceedances in zip(("cox", "atkinson", "j"), is_extreme.T, strict=True):
        assert_p_value_matches(results[key].counters[0], exceedances)


@pytest.mark.parametrize("n", [25, null_distributions.MAX_SIMULATED_ROWS + 50])
def test_hc3_gives_the_p_value_of_the_wild_bootstrap(n):
    y, x, z = generate_unequal_size_pair(n)
    y = x + (y - x) * (0.5 + np.abs(z[:, 1]))
    null, alternative, rng = add_intercept(x), add_intercept(z), np.random.default_rng(1)
    mean = compute_fitted(null, y)
    scales = (y - mean) / np.sqrt(1 - np.diag(compute_hat_matrix(null)))
    simulated = [mean + scales * rng.choice([-1, 1], n) for _ in range(REPLICATE_COUNT)]
    t = np.abs([compute_j_statistic(null, alternative, item, hc3=True) for item in [y, *simulated]])
    result = run_tests(compare_arrays(y, x, z), "j_hc3", draws=19_999).results["j_hc3"]
    assert_p_value_matches(result.counters[0], t[1:] >= t[0])


def test_each_block_draw_is_a_newey_west_j_test():
    y, x, z = generate_unequal_size_pair(100)
    hypothesis = Hypothesis(ModelPair(compare_arrays(y, x, z), 0, 1), 0)
    bootstrap = WildBootstrap(hypothesis, CovarianceType.NEWEY_WEST, 4)
    null, alternative = add_intercept(x), add_intercept(z)
    simulated = compute_fitted(null, y) + bootstrap.scale * bootstrap.draw_errors(np.random.default_rng(1), 20)
    kernel = np.maximum(0, 1 - np.abs(np.subtract.outer(range(100), range(100))) / 5)
    actual = null_distributions.build_robust_t_distribution(hypothesis, CovarianceType.NEWEY_WEST, 4).draw_statistics(
        np.random.default_rng(1), 20
    )
    expected = [compute_j_statistic(null, alternative, item, kernel=kernel) for item in simulated]
    assert_allclose(actual["t"], expected, atol=1e-4)


@pytest.mark.parametrize("weighted", [False, True])
def test_lagged_response_is_regenerated_in_every_draw(weighted):
    """Both models have lags, and row 12 is excluded, so its successors keep their observed lags."""
    rng = np.random.default_rng(2)
    x, z, noise = rng.normal(size=(3, 30))
    y, rows = simulate_ar1(5 + x + noise, 0.6, 12), np.delete(np.arange(2, 30), 10)
    weights = rng.uniform(0.5, 2, len(rows)) if weighted else np.ones(len(rows))
    sqrt_weights = np.sqrt(weights / weights.mean())

    def build_designs(y):
        return np.c_[y[rows - 1], x[rows]], np.c_[y[rows - 2], z[rows], y[rows - 1]]

    def build_weighted_problem(y):
        return [*(sqrt_weights[:, None] * add_intercept(item) for item in build_designs(y)), sqrt_weights * y[rows]]

    unweighted = compare_arrays(y[rows], *build_designs(y))
    comparison = Comparison([fit.design for fit in unweighted.fits], weights, rows)
    null, _, response = build_weighted_problem(y)
    (constant, slope, effect), (rss,), *_ = np.linalg.lstsq(null, response)
    expected = []
    for errors in np.random.default_rng(1).normal(0, np.sqrt(rss / 24), (10, len(rows))):
        simulated = y.copy()
        for row, error in zip(rows, errors / sqrt_weights, strict=True):
            simulated[row] = constant + slope * simulated[row - 1] + effect * x[row] + error
        expected.append(compute_cox_atkinson_j(*build_weighted_problem(simulated)))
    distribution = null_distributions.build_parametric_distribution(Hypothesis(ModelPair(comparison, 0, 1), 0))
    actual = distribution.draw_statistics(np.random.default_rng(1), 10)
    assert_allclose(np.c_[actual["cox"], actual["atkinson"], actual["t"]], expected, rtol=1e-7)


def test_ar1_estimate_has_no_downward_bias():
    rng, estimates = np.random.default_rng(1), []
    for _ in range(150):
        noise = rng.normal(size=(6, 60))
        y, *x = simulate_ar1(0.6 * noise, 0.8, noise[:, 0])
        fit = compare_arrays(y, np.transpose(x)).fits[0]
        e = fit.compute_residuals()
        estimates.append([estimate_ar1_coefficient(fit.compute_row_basis(), e), e[1:] @ e[:-1] / fit.rss])
    restricted, naive = np.mean(estimates, axis=0)
    assert naive < 0.6
    assert restricted == pytest.approx(0.8, abs=0.06)


def test_counters_depend_only_on_seed_and_draw_count():
    comparison, cache = compare_arrays(*generate_unequal_size_pair()), ResultCache()

    def run_counters(draws, pair=(0, 1), seed=1, cache=None):
        options = PairTestOptions(frozenset(["cox", "j_hc3"]), draws=draws, seed=seed)
        results = run_to_completion(run_pair_tests(comparison, pair, options, cache)).results
        return [results[key].counters[pair.index(0)] for key in ("cox", "j_hc3")]

    # Cancel a run after its first block, to leave partial counters in the cache.
    next(step for step in run_pair_tests(comparison, (0, 1), PairTestOptions(), cache) if step.completed)
    for draws in (3_001, 6_000, 500):
        assert run_counters(draws, cache=cache) == run_counters(draws) == run_counters(draws, pair=(1, 0))
    assert run_counters(6_000, seed=2) != run_counters(6_000)


def test_analytic_results_are_yielded_before_simulation():
    first = next(
        run_pair_tests(compare_arrays(*generate_unequal_size_pair()), (0, 1), PairTestOptions(frozenset(["cox"])))
    )
    assert first.completed == 0
    assert first.result.results["cox"].is_complete
    assert first.result.results["cox"].counters == (None, None)
