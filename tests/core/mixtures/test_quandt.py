import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import minimize

from nnsel_gui.core.hypothesis_tests.results import PairOutcome
from nnsel_gui.core.mixtures import em, quandt
from nnsel_gui.core.mixtures.quandt import MixtureEstimator, fit_mixture
from nnsel_gui.core.progress import run_to_completion
from tests.benchmarks.size_study import Scenario, compute_rejection_rates
from tests.support import compare_arrays


def generate_mixture_data(proportion, n=120, sigma=0.6):
    rng = np.random.default_rng(5)
    x, z, noise = rng.normal(size=(3, n))
    from_first = rng.random(n) < proportion
    return np.where(from_first, 1 + 2 * x + 0.4 * noise, -2 * z + sigma * noise), x, z, from_first


def fit_test_mixture(y, x, z, draws=99, previous=None):
    return run_to_completion(fit_mixture(MixtureEstimator(*compare_arrays(y, x, z).fits), draws, 1, previous))


@pytest.mark.reference("quandt")
@pytest.mark.parametrize("sigma", [0.6, 0.02])  # the second reaches the limit on σ₁/σ₂
def test_em_matches_direct_maximisation(sigma):
    y, x, z, _ = generate_mixture_data(0.6, sigma=sigma)

    def compute_densities(parameters):
        proportion, a, b, c, d, log_sigma, log_ratio = parameters
        first, second = np.exp(log_sigma + log_ratio), np.exp(log_sigma)
        return (
            proportion * np.exp(-(((y - a - b * x) / first) ** 2) / 2) / first,
            (1 - proportion) * np.exp(-(((y - c - d * z) / second) ** 2) / 2) / second,
        )

    def maximise_likelihood(low, high):
        def compute_loss(parameters):
            return -np.log(sum(compute_densities(parameters)) / np.sqrt(2 * np.pi) + 1e-300).sum()

        bounds = [(low, high), *[(-5, 5)] * 5, (-np.log(4), np.log(4))]
        return minimize(compute_loss, [high, 1, 2, 0, -2, -1, 0], bounds=bounds, tol=1e-12)

    mixture, best = fit_test_mixture(y, x, z), maximise_likelihood(0.01, 0.9)
    assert mixture.log_likelihood == pytest.approx(-best.fun, abs=1e-5)
    assert mixture.proportion == pytest.approx(best.x[0], abs=1e-4)
    assert_allclose(mixture.responsibilities, compute_densities(best.x)[0] / sum(compute_densities(best.x)), atol=1e-3)
    for bound in mixture.compute_interval(0.05):
        assert maximise_likelihood(bound, bound).fun - best.fun == pytest.approx(3.841 / 2, abs=0.02)


@pytest.mark.parametrize(
    ("proportion", "outcome"),
    [(1, PairOutcome.SECOND_REJECTED), (0, PairOutcome.FIRST_REJECTED), (0.5, PairOutcome.BOTH_REJECTED)],
)
def test_interval_includes_endpoints_of_unrejected_models(proportion, outcome):
    y, x, z, from_first = generate_mixture_data(proportion)
    mixture = fit_test_mixture(y, x, z)
    low, high = mixture.compute_interval(0.05)
    assert mixture.get_outcome(0.05) is outcome
    assert (high == 1, low == 0) == (proportion == 1, proportion == 0)
    assert low <= mixture.proportion <= high
    assert np.mean((mixture.responsibilities > 0.5) == from_first) > 0.8


def test_pure_noise_rejects_neither_model():
    mixture = fit_test_mixture(*np.random.default_rng(1).normal(size=(3, 40)))
    assert (mixture.get_outcome(0.05), mixture.compute_interval(0.05)) == (PairOutcome.NEITHER_REJECTED, (0, 1))


def test_resumed_bootstrap_matches_single_run():
    y, x, z, _ = generate_mixture_data(0.9, 30)
    resumed = fit_test_mixture(y, x, z, 120, previous=fit_test_mixture(y, x, z, 70))
    assert resumed.counters == fit_test_mixture(y, x, z, 120).counters


def test_long_estimation_yields_intermediate_steps(monkeypatch):
    estimator = MixtureEstimator(*compare_arrays(*generate_mixture_data(0.5, 30)[:3]).fits)
    expected = list(estimator.iter_estimation_steps())
    monkeypatch.setattr(em, "_ELEMENTS_PER_STEP", 1)
    *intermediate, last = estimator.iter_estimation_steps()
    assert len(intermediate) > 5 * len(expected)
    assert all(step.result is None for step in intermediate)
    assert last.result.log_likelihood == expected[-1].result.log_likelihood


def test_large_sample_code_path_finds_same_maximum(monkeypatch):
    y, x, z, _ = generate_mixture_data(0.5, 60)
    expected = fit_test_mixture(y, x, z, 19).log_likelihood
    monkeypatch.setattr(em, "_MAX_CACHED_PRODUCTS", 0)
    monkeypatch.setattr(quandt, "_LARGE_SAMPLE_SIZE", 0)
    assert fit_test_mixture(y, x, z, 19).log_likelihood == pytest.approx(expected)


def test_size_is_controlled_under_heavy_tails():
    assert compute_rejection_rates(Scenario("y ~ x", 50, "small", "t₅"), ("quandt",), 40)["quandt"] <= 0.1


@pytest.mark.parametrize("seed", range(4))
def test_estimate_is_invariant_to_row_and_model_order(seed):
    rng = np.random.default_rng(seed)
    x, z, noise = rng.normal(size=(3, 30))
    y, rows = x + 0.6 * noise, rng.permutation(30)
    original, permuted = (fit_test_mixture(y, x, z, 1), fit_test_mixture(y[rows], z[rows], x[rows], 1))
    assert original.proportion == pytest.approx(1 - permuted.proportion, abs=1e-3)
    assert_allclose(np.interp(1 - original.grid, permuted.grid, permuted.profile), original.profile, atol=0.02)
