import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from nnsel_gui.core.progress import run_to_completion
from nnsel_gui.core.resampling.confidence_set import compute_mcs_p_values, iter_confidence_set_steps, iter_loss_steps
from nnsel_gui.core.resampling.scheme import ResamplingScheme
from tests.benchmarks.confidence_set import generate_autocorrelated_case, is_covered
from tests.support import compare_arrays


def generate_case(n=400):
    x = np.random.RandomState(3).normal(size=(n, 6))
    y = x @ [0.5, 0.45, 0.4, 0.3, 0.2, 1]
    return y, list(x.T[:5])


def compute_loo_losses(x, y):
    fits = (np.polyfit(np.delete(x, row), np.delete(y, row), 1) for row in range(len(y)))
    return (y - [np.polyval(fit, value) for fit, value in zip(fits, x, strict=True)]) ** 2


def compute_p_values(comparison, block_length=1, draws=10_000):
    losses = run_to_completion(iter_loss_steps(comparison, ResamplingScheme(block_length)))
    exceedances = run_to_completion(iter_confidence_set_steps(losses, seed=1, draws=draws)).total
    return compute_mcs_p_values(losses, exceedances)[0]


@pytest.mark.reference("confidence_set")
def test_p_values_match_the_arch_package():
    # arch 9.0.0, with losses = np.column_stack([loo_losses(x, y) for x in models]):
    #   MCS(losses, 0.1, reps=100000, block_size=1, method="R", bootstrap="circular", seed=1)
    y, models = generate_case()
    assert_allclose(compute_p_values(compare_arrays(y, *models)), [1.0, 0.20244, 0.20244, 0.014, 0.00222], atol=0.015)


@pytest.mark.parametrize("block_length", [1, 10])
def test_two_models_approximate_paired_t_test_of_blocks(block_length):
    y, models = generate_case(200)
    differences = (
        (compute_loo_losses(models[0], y) - compute_loo_losses(models[2], y)).reshape(-1, block_length).mean(axis=1)
    )
    p = compute_p_values(compare_arrays(y, models[0], models[2]), block_length)
    assert sorted(p) == pytest.approx([stats.ttest_1samp(differences, 0).pvalue, 1], abs=0.02)


def test_pooled_rows_approximate_paired_t_test():
    x = np.random.default_rng(5).normal(size=(2, 20_500))
    y = x.sum(axis=0)
    differences = np.subtract(*((y - np.polyval(np.polyfit(column, y, 1), column)) ** 2 for column in x))
    p = compute_p_values(compare_arrays(y, *x), draws=4000)
    assert p.min() == pytest.approx(stats.ttest_1samp(differences, 0).pvalue, abs=0.03)


def test_equivalent_models_tie_and_unit_leverage_model_is_excluded():
    y, x, z = np.random.default_rng(1).normal(size=(3, 60))
    p = compute_p_values(compare_arrays(y + 3 * x, x, np.arange(60) == 0, z, 2 * x), draws=999)
    assert p[0] == p[3] == 1
    assert np.isnan(p[1])
    assert p[2] < 0.01


def test_block_bootstrap_coverage_under_strong_autocorrelation():
    assert np.mean([is_covered(generate_autocorrelated_case, 25, seed) for seed in range(400)]) > 0.85
