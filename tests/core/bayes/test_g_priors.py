import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.integrate import quad

from nnsel_gui.core.bayes import g_priors
from nnsel_gui.core.bayes.marginal_likelihood import hyper_g, jzs
from nnsel_gui.core.criteria.scores import FitStatistics, Hyperparameters

PRIORS = [
    (jzs, Hyperparameters()),
    (jzs, Hyperparameters(r=1e-4)),
    (jzs, Hyperparameters(r=1e4)),
    (hyper_g, Hyperparameters()),
    (hyper_g, Hyperparameters(a=2.001)),
    (hyper_g, Hyperparameters(a=40.0)),
]


def compute_log_bayes_factors(score, hyperparameters, n, p, rss_ratios):
    def compute_values(p, rss):
        return score.compute_values(FitStatistics(n, p, rss, 1.0, int(np.max(p)), hyperparameters))

    return compute_values(p, rss_ratios) - compute_values(1, 1.0)


def integrate_adaptively(score, hyperparameters, n, p, rss_ratio):
    def compute_log_integrand(t):
        g, scale = np.exp(t), n * hyperparameters.r**2 / 2
        if score is jzs:
            prior = np.log(scale / np.pi) / 2 - 1.5 * t - scale / g
        else:
            prior = np.log(hyperparameters.a / 2 - 1) - hyperparameters.a / 2 * np.log1p(g)
        return (n - p) / 2 * np.log1p(g) - (n - 1) / 2 * np.log1p(g * rss_ratio) + prior + t

    edges = np.arange(-50.0, 130, 2)
    log_max = compute_log_integrand(np.arange(-50, 130, 0.01)).max()
    integral = quad(lambda t: np.exp(compute_log_integrand(t) - log_max), -51, 131, points=edges, limit=500)[0]
    return log_max + np.log(integral)


@pytest.mark.reference("jzs", "hyper_g")
@pytest.mark.parametrize(("score", "hyperparameters"), PRIORS)
@pytest.mark.parametrize(("n", "p", "rss_ratio"), [(4, 3, 0.2), (30, 2, 0.999), (50, 12, 1e-9), (5000, 60, 0.98)])
def test_integral_matches_adaptive_quadrature(score, hyperparameters, n, p, rss_ratio):
    expected = integrate_adaptively(score, hyperparameters, n, p, rss_ratio)
    assert_allclose(compute_log_bayes_factors(score, hyperparameters, n, p, rss_ratio), expected, atol=1e-8, rtol=0)


@pytest.mark.parametrize(("score", "hyperparameters"), PRIORS)
@pytest.mark.parametrize(("n", "sizes"), [(4, [1, 2, 3]), (47, [2, 16]), (100_000, [3, 40])])
def test_large_batches_stay_within_the_error_bound(score, hyperparameters, n, sizes):
    rng = np.random.default_rng(n)
    rss_ratios = 1 / (1 + np.exp(rng.uniform(-16, 14, (len(sizes), 1500))))
    rss_ratios[:, 0] = 1
    p = np.array(sizes)[:, None]
    assert rss_ratios.size > g_priors.MAX_EXACT_BATCH_SIZE
    interpolated = compute_log_bayes_factors(score, hyperparameters, n, p, rss_ratios)[:, :300]
    exact = compute_log_bayes_factors(score, hyperparameters, n, p, rss_ratios[:, :300])
    assert np.abs(interpolated - exact).max() < g_priors.INTERPOLATION_TOLERANCE


def test_invalid_ratios_do_not_affect_rest_of_large_batch():
    rss_ratios = np.linspace(0.1, 1, 5000)
    with_invalid = np.concatenate([[0.0, np.nan], rss_ratios])
    values = compute_log_bayes_factors(jzs, Hyperparameters(), 40, 4, with_invalid)
    assert np.isnan(values[:2]).all()
    assert_allclose(values[2:], compute_log_bayes_factors(jzs, Hyperparameters(), 40, 4, rss_ratios), atol=1e-12)
