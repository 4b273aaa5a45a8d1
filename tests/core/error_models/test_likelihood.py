"""Error models against dense covariance matrices and brute-force integration."""

from dataclasses import replace

import numpy as np
import pytest
import scipy
from numpy.testing import assert_allclose

from nnsel_gui.core.bayes.marginal_likelihood import fractional, g_prior, jzs, schwarz
from nnsel_gui.core.criteria.definitions import aic, aicc, bic, press
from nnsel_gui.core.criteria.scores import PERFECT_FIT, Hyperparameters, compute_fit_statistics
from nnsel_gui.core.error_models.autoregressive import Autoregressive
from nnsel_gui.core.error_models.grid_search import find_maximum, integrate_exponential
from nnsel_gui.core.error_models.likelihood import GeneralizedComparison, compute_likelihood_ratio
from nnsel_gui.core.error_models.random_intercept import RandomIntercept
from nnsel_gui.core.error_models.scoring import REQUIRES_INDEPENDENT_ERRORS, score_generalized_models
from nnsel_gui.core.linear_model.comparison import Comparison
from nnsel_gui.core.linear_model.design import Design, Factor, Response
from tests.support import compare_arrays

parametrize_error_model = pytest.mark.parametrize("is_ar1", [False, True], ids=["random_intercept", "ar1"])


class Panel:
    """An unbalanced, weighted panel with gaps, unit effects and AR(0.6) errors."""

    def __init__(self, unit_count, period_count):
        rng = np.random.default_rng(unit_count)
        errors = rng.normal(size=(unit_count, period_count)) @ np.triu(
            scipy.linalg.toeplitz(0.6 ** np.arange(period_count))
        )
        errors += rng.normal(size=(unit_count, 1))
        self.units, self.times = np.nonzero((rng.random(errors.shape) < 0.8) | (np.arange(period_count) == 0))
        self.x = rng.normal(size=(len(self.units), 2))
        self.y = 3 + self.x[:, 0] + errors[self.units, self.times]
        self.weights = rng.uniform(0.2, 3, len(self.y))
        self.weights /= self.weights.mean()

    def build_error_model(self, is_ar1):
        steps = np.where(np.diff(self.units, prepend=-1), 0, np.diff(self.times, prepend=0))
        return Autoregressive(steps) if is_ar1 else RandomIntercept(self.units, self.weights)

    def fit_models(self, is_ar1, y=None):
        comparison = compare_arrays(self.y if y is None else y, self.x[:, 0], self.x, weights=self.weights)
        return GeneralizedComparison(comparison, self.build_error_model(is_ar1))

    def build_covariance(self, is_ar1, correlation):
        """Return the covariance of the unweighted errors, up to σ²."""
        is_same_unit = self.units[:, None] == self.units
        if is_ar1:
            lags = np.abs(self.times[:, None] - self.times)
            return is_same_unit * correlation**lags / np.sqrt(np.outer(self.weights, self.weights))
        return np.diag(1 / self.weights) + is_same_unit * correlation / (1 - correlation)


def compute_values(generalized, *scores):
    return np.array([r.values for r in score_generalized_models(generalized, scores, Hyperparameters()).values()])


@pytest.mark.parametrize(("is_ar1", "correlation"), [(False, 0.3), (False, 0.999), (True, -0.7), (True, 0.999)])
@pytest.mark.parametrize("unit_count", [1, 4, 60])  # 60 weighted groups have their sizes interpolated
def test_operators_match_the_dense_covariance(is_ar1, correlation, unit_count):
    panel = Panel(unit_count, 6)
    error_model, columns = panel.build_error_model(is_ar1), panel.x.T
    covariance = panel.build_covariance(is_ar1, correlation) * np.sqrt(np.outer(panel.weights, panel.weights))
    parameter = correlation if is_ar1 else correlation / (1 - correlation)
    products = np.linalg.solve(covariance, panel.x)
    weights = error_model.compute_component_weights(np.array([parameter]))[0]
    whitened = error_model.whiten_rows(columns, parameter)
    assert_allclose(np.tensordot(weights, error_model.compute_gram_components(columns), 1), columns @ products, 1e-9)
    assert_allclose(whitened @ whitened.T, columns @ products, 1e-9)
    assert_allclose(error_model.build_precision_map(parameter)(columns[0]), products[:, 0], 1e-8)
    assert_allclose(error_model.compute_log_determinants(np.array([parameter])), np.linalg.slogdet(covariance)[1], 1e-9)
    assert error_model.compute_correlation(parameter) == pytest.approx(correlation)


@parametrize_error_model
def test_jzs_matches_integration_of_the_dense_normal_density(is_ar1):
    panel, r = Panel(4, 6), Hyperparameters().r
    n, ones = len(panel.y), np.ones(len(panel.y))
    nodes, node_weights = np.polynomial.legendre.leggauss(60)
    correlations = np.sin(np.pi / 2 * nodes) if is_ar1 else (nodes + 1) / 2  # each is uniform in `nodes` a priori
    log_g, step = np.linspace(-6, 20, 90, retstep=True)
    log_g_weights = scipy.stats.invgamma.logpdf(np.exp(log_g), 0.5, scale=n * r**2 / 2) + log_g + np.log(step)
    terms = []
    for correlation in correlations:
        covariance = panel.build_covariance(is_ar1, correlation)
        precision = np.linalg.inv(covariance)
        centred = panel.x - ones @ precision @ panel.x / precision.sum()
        slopes = centred @ np.linalg.solve(centred.T @ precision @ centred, centred.T)
        marginal = covariance + np.exp(log_g)[:, None, None] * slopes
        # The intercept and σ are integrated analytically under dα dσ/σ.
        inverse = np.linalg.inv(marginal)
        totals = inverse.sum(axis=(1, 2))
        squares = inverse @ panel.y @ panel.y - (inverse @ panel.y @ ones) ** 2 / totals
        kernel = -(np.linalg.slogdet(marginal)[1] + np.log(totals) + (n - 1) * np.log(np.pi * squares)) / 2
        terms.append(scipy.special.logsumexp(kernel + log_g_weights) + scipy.special.gammaln((n - 1) / 2) - np.log(2))
    expected = scipy.special.logsumexp(terms, b=node_weights / 2)
    assert compute_values(panel.fit_models(is_ar1), jzs)[0, 1] == pytest.approx(expected, abs=1e-5)


@parametrize_error_model
def test_sharp_posterior_matches_a_fine_grid(is_ar1):
    generalized = Panel(10_000, 20).fit_models(is_ar1)
    fit, error_model = generalized.fits[1], generalized.error_model
    mode = 2 * np.arctanh(fit.parameter) if is_ar1 else np.log(fit.parameter)
    logits, step = np.linspace(mode - 0.2, mode + 0.2, 401, retstep=True)
    sums = fit.compute_sums(error_model.convert_logits(logits))
    stats = replace(compute_fit_statistics(generalized.comparison, Hyperparameters()), p=3, has_constant=True)
    log_integrand = jzs.compute_values(replace(stats, **sums._asdict())) + error_model.compute_log_prior(logits)
    assert log_integrand[[0, -1]].max() < log_integrand.max() - 30
    expected = scipy.special.logsumexp(log_integrand) + np.log(step)
    assert compute_values(generalized, jzs)[0, 1] == pytest.approx(expected, abs=1e-6)
    assert fit.deviance <= fit.compute_profile_deviances(error_model.convert_logits(logits)).min() + 1e-7


@pytest.mark.parametrize("width", [2, 0.1, 1e-3, 1e-5])
@pytest.mark.parametrize("mode", [0, 0.35, -7.3, 15])
def test_grid_search_finds_peaks_of_any_width(mode, width):
    density = scipy.stats.logistic(mode, width)
    assert integrate_exponential(density.logpdf) == pytest.approx(0, abs=1e-5)
    assert find_maximum(lambda x: -np.square((x - mode) / width), -20, 20) == pytest.approx(mode, abs=1e-6)


def test_integration_includes_a_second_mode():
    def compute_log_density(x):
        return np.logaddexp(scipy.stats.norm.logpdf(x, -2, 0.02), scipy.stats.norm.logpdf(x, 3.3, 0.05))

    assert integrate_exponential(compute_log_density) == pytest.approx(np.log(2), abs=1e-5)


@pytest.mark.parametrize("labels", [("unit",), ("time",), ("unit", "time")])
@parametrize_error_model
def test_absorbed_factors_equal_dummies(is_ar1, labels):
    panel = Panel(30, 10)
    factors = [Factor("unit", panel.units, 30), Factor("time", panel.times, 10)]
    factors = tuple(factor for factor in factors if factor.label in labels)
    dummies = [(factor.codes == code).astype(float) for factor in factors for code in range(1, factor.level_count)]
    response, columns = Response("y", panel.y), tuple(panel.x.T.copy())
    designs = [
        Design("absorbed", response, columns, ("x", "z"), has_intercept=False, absorbed=factors),
        Design("dummies", response, (*columns, *dummies), ("x", "z", *map(str, range(len(dummies))))),
    ]
    absorbed, dense = (
        GeneralizedComparison(Comparison([design], panel.weights), panel.build_error_model(is_ar1))
        for design in designs
    )
    scores = aic, bic, jzs, g_prior, fractional
    assert_allclose(compute_values(absorbed, *scores), compute_values(dense, *scores), rtol=0, atol=1e-6)
    assert_allclose(absorbed.fits[0].coefficients, dense.fits[0].coefficients[1:3], rtol=1e-5)
    assert_allclose(absorbed.fits[0].standard_errors, dense.fits[0].standard_errors[1:3], rtol=1e-5)


@parametrize_error_model
def test_the_error_parameter_is_counted_and_tested(is_ar1):
    generalized = Panel(8, 6).fit_models(is_ar1)
    (restricted, full), n = generalized.fits, generalized.comparison.n
    expected = full.deviance + np.array([2 * 5, 2 * 5 * n / (n - 6), 5 * np.log(n)])
    assert_allclose(compute_values(generalized, aic, aicc, bic)[:, 1], expected)
    assert_allclose(compute_values(generalized, schwarz)[0, 1], -expected[2] / 2)
    statistic = restricted.deviance - full.deviance
    assert compute_likelihood_ratio(restricted, full) == pytest.approx(
        (statistic, 1, scipy.stats.chi2.sf(statistic, 1))
    )


@parametrize_error_model
def test_bayes_factors_ignore_the_units_and_origin_of_the_response(is_ar1):
    panel = Panel(8, 6)
    expected, actual = (
        np.diff(compute_values(panel.fit_models(is_ar1, y), jzs, aic)) for y in (panel.y, 1e40 * (panel.y + 1e5))
    )
    assert_allclose(actual, expected, atol=1e-6)


def test_variance_ratio_is_zero_at_the_boundary():
    panel = Panel(8, 6)
    means = np.bincount(panel.units, panel.weights * panel.y) / np.bincount(panel.units, panel.weights)
    generalized = panel.fit_models(False, panel.y - means[panel.units])
    assert generalized.fits[0].parameter == 0
    expected = compute_fit_statistics(generalized.comparison, Hyperparameters()).deviance[0]
    assert generalized.fits[0].deviance == pytest.approx(expected, rel=1e-12)


@parametrize_error_model
def test_undefined_values_have_reasons(is_ar1):
    panel = Panel(8, 6)
    panel.weights[:] = 1
    results = score_generalized_models(panel.fit_models(is_ar1, panel.x.sum(axis=1)), [jzs, press], Hyperparameters())
    assert results["jzs"].unavailable_reasons == {1: PERFECT_FIT.reason}
    assert results["press"].unavailable_reasons == dict.fromkeys([0, 1], REQUIRES_INDEPENDENT_ERRORS)
    constant_within_units = panel.fit_models(is_ar1, np.sin(panel.units))
    assert np.isnan(compute_values(constant_within_units, aic, jzs)).all()


@parametrize_error_model
def test_nearly_exact_fit_has_the_same_error_correlation(is_ar1):
    panel = Panel(8, 6)
    nearly_exact = panel.fit_models(is_ar1, panel.x[:, 0] + 3e-14 * panel.y)
    assert nearly_exact.fits[0].correlation == pytest.approx(panel.fit_models(is_ar1).fits[0].correlation, abs=0.03)
