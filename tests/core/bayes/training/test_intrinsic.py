from collections import Counter
from itertools import islice

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

from nnsel_gui.core.bayes.training import sampling
from nnsel_gui.core.bayes.training.intrinsic import IntrinsicSampler
from nnsel_gui.core.errors import InputError
from nnsel_gui.core.linear_model.comparison import DIFFERENT_SCALES
from nnsel_gui.core.progress import run_to_completion
from tests.core.bayes.training.reference_implementation import (
    apply_weights,
    compute_exact_averages,
    compute_reference_intrinsic,
    create_training_space,
    generate_ill_conditioned_case,
    iter_proper_samples,
)
from tests.support import compare_arrays, load_reference, load_reference_workspace


@pytest.mark.reference("intrinsic_arithmetic", "intrinsic_geometric", "intrinsic_median")
@pytest.mark.parametrize("name", ["radiata_pine", "hald"])
def test_intrinsic_averages_match_reference_values(name):
    comparison, case = load_reference_workspace(name).comparison, load_reference(name)
    averages = compute_exact_averages(comparison)
    assert case["training_samples"] == {
        "all": create_training_space(comparison).sample_count,
        "proper": averages.sample_count,
    }
    for key, values in averages.log_marginals.items():
        assert_allclose(values - values[0], case["log_evidence"][key], rtol=0, atol=1e-6)


@pytest.mark.parametrize("seed", range(4))
def test_weights_factors_and_ties_match_reference_implementation(seed):
    y, weights, models = generate_ill_conditioned_case(seed)
    expected, proper = compute_reference_intrinsic(*apply_weights(y, weights, models))
    averages = compute_exact_averages(compare_arrays(y, *models, weights=weights))
    assert averages.sample_count == proper
    for key, values in expected.items():
        assert_allclose(averages.log_marginals[key], values, rtol=0, atol=1e-6, err_msg=key)


def test_wide_models_without_intercepts_match_reference_implementation():
    rng = np.random.default_rng(2)
    x, y = rng.normal(size=(10, 7)), rng.normal(size=10)
    models = [x[:, [bool(code >> bit & 1) for bit in range(7)]] for code in range(1, 128, 3)]
    models.append(2 * models[3])  # an equivalent model
    averages = compute_exact_averages(compare_arrays(y, *models, intercept=False))
    for key, values in compute_reference_intrinsic(y, x, models)[0].items():
        assert_allclose(averages.log_marginals[key], values, rtol=0, atol=1e-6, err_msg=key)


def test_near_tie_dominates_arithmetic_mean_but_not_median():
    rng = np.random.default_rng(3)
    x, y = rng.normal(size=(2, 20))
    y[:2] = y[2] + np.array([1e-3, -2e-3])
    separated = compute_exact_averages(compare_arrays(y, np.empty((20, 0)), x))
    y[:2] = y[2] + np.array([1e-7, -2e-7])
    tied = compute_exact_averages(compare_arrays(y, np.empty((20, 0)), x))
    assert tied.max_sample_weight[0] > 0.9
    assert tied.effective_sample_size[0] < 1.2
    changes = {key: abs(tied.log_marginals[key] - v)[0] for key, v in separated.log_marginals.items()}
    assert changes["intrinsic_arithmetic"] > 3
    assert changes["intrinsic_median"] < 0.01


def test_mcmc_is_uniform_over_proper_samples():
    y, weights, models = generate_ill_conditioned_case(0, n=9)
    y[3] += 0.5
    space = create_training_space(compare_arrays(y, *models, weights=weights))
    target, encompassing, _ = apply_weights(y, weights, models)
    proper = set(map(tuple, iter_proper_samples(np.column_stack([encompassing, target]), space.sample_size)))
    blocks = [block for block in islice(sampling.iter_mcmc_samples(space, 1), 100) if len(block)]
    thinned = np.vstack([block[:200] for block in blocks])
    visits = Counter(map(tuple, np.sort(thinned).tolist()))
    assert set(visits) == proper
    assert stats.chisquare(list(visits.values())).pvalue > 0.001


@pytest.mark.parametrize("scheme", ["independent", "chained"])
def test_sampled_averages_lie_within_their_errors_of_the_exact_ones(scheme, monkeypatch):
    monkeypatch.setattr(sampling, "are_proper_samples_rare", lambda *_: scheme == "chained")
    comparison = load_reference_workspace("radiata_pine").comparison
    space, exact = (create_training_space(comparison), compute_exact_averages(comparison).log_marginals)
    runs = [run_to_completion(IntrinsicSampler(space, seed).iter_steps(2000)) for seed in range(20)]
    assert {run.sampling_scheme for run in runs} == {scheme}
    for key, values in exact.items():
        deviations = [np.diff(run.averages.log_marginals[key] - values)[0] for run in runs]
        errors = [np.linalg.norm(np.diff(run.averages.deviations[key])) for run in runs]
        assert 0.55 < np.linalg.norm(deviations) / np.linalg.norm(errors) < 1.6, key


def test_resumed_run_matches_single_run():
    space = create_training_space(load_reference_workspace("swiss").comparison)
    resumed = IntrinsicSampler(space, 4)
    run_to_completion(resumed.iter_steps(500))
    resumed_result, single_run = (
        run_to_completion(resumed.iter_steps(3000)),
        run_to_completion(IntrinsicSampler(space, 4).iter_steps(3000)),
    )
    assert single_run.averages.sample_count == 3000
    for key, values in single_run.averages.log_marginals.items():
        assert_array_equal(resumed_result.averages.log_marginals[key], values)
    with pytest.raises(InputError, match="at most"):
        run_to_completion(resumed.iter_steps(10**9))


def test_mcmc_handles_singleton_level_and_tied_responses():
    rng = np.random.default_rng(4)
    n = 20_000
    level, x = np.r_[19, rng.integers(19, size=n - 1)], rng.normal(size=n)
    y = np.round(x + level % 2 + rng.normal(size=n))
    comparison = compare_arrays(y, x, np.column_stack([x, np.eye(20)[level][:, 1:]]))
    result = run_to_completion(IntrinsicSampler(create_training_space(comparison), 1).iter_steps(1000))
    small, large = comparison.fits
    schwarz = n / 2 * np.log(small.rss / large.rss) - 19 / 2 * np.log(n)
    assert result.sampling_scheme == "chained"
    assert np.diff(result.averages.log_marginals["intrinsic_median"])[0] == pytest.approx(schwarz, rel=0.05)


@pytest.mark.parametrize(("rows", "columns", "reason"), [(5, 3, "leaves none"), (300, 101, "limited to 100")])
def test_training_space_is_unavailable_beyond_size_limits(rows, columns, reason):
    x = np.random.default_rng(0).normal(size=(rows, columns + 1))
    assert reason in str(create_training_space(compare_arrays(x[:, 0], x[:, 1], x[:, 2:])).reason)


def test_a_perfect_encompassing_fit_and_different_scales_have_reasons():
    x = np.random.default_rng(0).normal(size=(2, 9))
    assert "perfectly" in create_training_space(compare_arrays(x.sum(axis=0), *x)).reason.id
    assert create_training_space(load_reference_workspace("house_prices").comparison) == DIFFERENT_SCALES
