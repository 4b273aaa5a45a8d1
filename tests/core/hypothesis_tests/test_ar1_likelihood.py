"""The AR(1) likelihood ratio, against the likelihood with an n × n covariance matrix."""

import numpy as np
import pytest
import scipy.optimize

from nnsel_gui.core.hypothesis_tests.ar1_likelihood import build_ar1_distribution, run_ar1_likelihood_ratio_test
from nnsel_gui.core.hypothesis_tests.model_pair import Hypothesis, ModelPair
from nnsel_gui.core.linear_model.row_structure import RowStructure
from tests.benchmarks.designs import simulate_ar1
from tests.core.hypothesis_tests.reference_implementation import add_intercept, compute_fitted, run_tests
from tests.support import compare_arrays


def compute_deviance(x, y, time_steps):
    times, series = np.cumsum(time_steps), np.cumsum(time_steps == 0)

    def compute_profile(rho):
        factor = np.linalg.cholesky(rho ** np.abs(times - times[:, None]) * (series == series[:, None]))
        whitened_x, whitened_y = np.linalg.solve(factor, x), np.linalg.solve(factor, y)
        rss = np.sum((whitened_y - compute_fitted(whitened_x, whitened_y)) ** 2)
        return len(y) * np.log(rss) + 2 * np.log(factor.diagonal()).sum()

    return scipy.optimize.minimize_scalar(compute_profile, bounds=(-0.999, 0.9999), options={"xatol": 1e-8}).fun


@pytest.mark.parametrize("rho", [-0.4, 0.6, 1.0])
@pytest.mark.parametrize("layout", ["series", "panel", "gaps"])
def test_ratio_equals_that_of_the_dense_likelihood(rho, layout):
    x, z, w, errors = simulate_ar1(np.random.default_rng(1).normal(size=(4, 60)), rho, 0)
    y, time_steps = x + 0.2 * z + errors, np.minimum(np.arange(60), 1)
    time_steps[[20, 45]] = {"series": 1, "panel": 0, "gaps": 3}[layout]
    pair = ModelPair(compare_arrays(y, x, np.c_[z, w]), 0, 1, structure=RowStructure(time_steps=time_steps))
    expected = compute_deviance(add_intercept(x), y, time_steps) - compute_deviance(
        add_intercept(x, z, w), y, time_steps
    )
    result = run_ar1_likelihood_ratio_test(Hypothesis(pair, 0))
    assert (result.statistic, result.df) == (pytest.approx(expected, abs=1e-5), (2,))
    if layout != "gaps":  # the simulation interpolates on a grid
        assert build_ar1_distribution(Hypothesis(pair, 0)).observed["LR"] == pytest.approx(expected, abs=0.15)


@pytest.mark.parametrize("n", [240, 2_000])
def test_simulated_p_value_is_near_the_asymptotic_one_on_a_long_series(n):
    x, z, errors = simulate_ar1(np.random.default_rng(4).normal(size=(3, n)), 0.6, 0)
    result = run_tests(compare_arrays(x + errors, x, np.c_[x, z]), "lr_ar1", draws=1_999).results["lr_ar1"]
    assert result.counters[0].p_value == pytest.approx(result.directions[0].p_value, abs=0.05)


@pytest.mark.parametrize("n", [200, 400])
def test_simulation_allows_for_autocorrelation_beyond_ar1(n):
    rng = np.random.default_rng(5)
    z, errors = simulate_ar1(rng.normal(size=(2, n)), 0.7, 0).cumsum(axis=1)
    result = run_tests(compare_arrays(errors, np.empty((n, 0)), z), "lr_ar1", draws=1_999).results["lr_ar1"]
    assert result.counters[0].p_value > result.directions[0].p_value + 0.02
