import numpy as np
import pytest
from numpy.testing import assert_allclose

from nnsel_gui.core.bayes.training.spiegelhalter_smith import iter_spiegelhalter_smith_steps
from nnsel_gui.core.progress import run_to_completion
from tests.core.bayes.training.reference_implementation import (
    apply_weights,
    compute_reference_spiegelhalter_smith,
    create_training_space,
    generate_ill_conditioned_case,
)
from tests.support import compare_arrays, load_reference, load_reference_workspace


def compute_log_factors(comparison, is_enumerable):
    space = create_training_space(comparison)
    space.is_enumerable = is_enumerable
    return run_to_completion(iter_spiegelhalter_smith_steps(space, 1))


@pytest.mark.reference("spiegelhalter_smith")
@pytest.mark.parametrize("is_enumerable", [True, False])
@pytest.mark.parametrize("name", ["radiata_pine", "hald"])
def test_enumeration_and_exchange_match_reference_values(name, is_enumerable):
    values = compute_log_factors(load_reference_workspace(name).comparison, is_enumerable)
    expected = load_reference(name)["log_evidence"]["spiegelhalter_smith"]
    assert_allclose(values - values[0], expected, rtol=0, atol=1e-6)


@pytest.mark.parametrize("is_enumerable", [True, False])
@pytest.mark.parametrize("seed", range(4))
def test_weights_factors_and_ties_match_reference_implementation(seed, is_enumerable):
    y, weights, models = generate_ill_conditioned_case(seed)
    values = compute_log_factors(compare_arrays(y, *models, weights=weights), is_enumerable)
    assert_allclose(
        values, compute_reference_spiegelhalter_smith(*apply_weights(y, weights, models)), rtol=0, atol=1e-6
    )


def test_one_way_analysis_of_variance_on_many_rows():
    # One row of each of k groups and one more give det X_E'X_E / det X'X = 2/(k + 1).
    rng = np.random.default_rng(1)
    n, k = 30_000, 20
    level, y = rng.integers(k, size=n), rng.normal(size=n)
    comparison = compare_arrays(y, np.empty((n, 0)), np.eye(k)[level][:, 1:])
    sizes = np.bincount(level)
    within_ss = np.sum((y - (np.bincount(level, y) / sizes)[level]) ** 2)
    determinants = np.log(sizes).sum() - np.log(n) + np.log((k + 1) / 2)
    expected = (determinants - n * np.log(n * y.var() / within_ss)) / 2
    assert_allclose(compute_log_factors(comparison, is_enumerable=False), [expected, 0], atol=1e-6)


def test_search_over_cost_limit_is_unavailable():
    x = np.random.default_rng(0).normal(size=(150, 91))
    comparison = compare_arrays(x[:, -1], *np.hsplit(x[:, :-1], 30))
    assert "too long" in compute_log_factors(comparison, is_enumerable=False).reason.id
