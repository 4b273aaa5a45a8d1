import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import integrate, optimize, stats

from nnsel_gui.core.bayes import marginal_likelihood
from nnsel_gui.core.criteria.scores import PERFECT_FIT, ConjugatePrior, Hyperparameters, score_models
from nnsel_gui.core.methods import get_methods_of_type
from tests.core.quadrature import LINE_MODELS, WEIGHTS, N, Y, build_line_comparison
from tests.support import REFERENCE_NAMES, compare_arrays, load_reference, load_reference_workspace

MARGINAL_LIKELIHOODS = get_methods_of_type(marginal_likelihood.MarginalLikelihood)
CUSTOM_PRIOR = ConjugatePrior(2.0, 1.5, {"(Intercept)": 3.0, "x": 1.0}, {"(Intercept)": 0.1, "x": 0.5})


def compute_log_marginals(comparison, key, **hyperparameters):
    return score_models(comparison, [MARGINAL_LIKELIHOODS[key]], Hyperparameters(**hyperparameters))[key].values


@pytest.mark.reference("conjugate", "laplace_mode", "laplace_mle", "schwarz", "fractional")
@pytest.mark.reference("posterior", "g_prior", "hyper_g", "jzs")
@pytest.mark.parametrize("name", REFERENCE_NAMES)
def test_log_marginals_match_reference_values(name):
    comparison, expected = (load_reference_workspace(name).comparison, load_reference(name)["log_evidence"])
    for key in MARGINAL_LIKELIHOODS:
        values = compute_log_marginals(comparison, key)
        assert_allclose(values - values[0], expected[key], rtol=0, atol=1e-6, err_msg=key)


def test_published_radiata_pine_marginal_likelihoods():
    # Friel and Wyse (2012), "Estimating the evidence: a review", Statistica Neerlandica, 66.
    labels = ("(Intercept)", "density", "adjusted_density")
    means, precisions = (dict(zip(labels, v, strict=True)) for v in ((3000, 185, 185), (0.06, 6, 6)))
    prior = ConjugatePrior(3, 180_000, means, precisions)
    values = compute_log_marginals(load_reference_workspace("radiata_pine").comparison, "conjugate", conjugate=prior)
    assert_allclose(values, [-310.1283, -301.7046], rtol=0, atol=5e-5)
    assert np.exp(values[1] - values[0]) == pytest.approx(4553.65, abs=0.005)


@pytest.mark.parametrize(
    ("key", "hyperparameters", "upper", "lower"), [("fractional", {"fraction": 0.4}, 1, 0.4), ("posterior", {}, 2, 1)]
)
def test_powers_of_the_likelihood_with_weights_and_across_scales(key, hyperparameters, upper, lower):
    expected = [line.compute_log_integral(upper) - line.compute_log_integral(lower) for line in LINE_MODELS]
    assert_allclose(compute_log_marginals(build_line_comparison(), key, **hyperparameters), expected, atol=1e-6, rtol=0)


def build_log_joint(line):
    """Build the log of likelihood times prior, as a density of the intercept, the slope and log σ²."""

    def compute_log_joint(intercept, slope, log_variance):
        sigma = np.exp(log_variance / 2)
        prior = stats.invgamma.logpdf(sigma**2, 2.0, scale=1.5) + log_variance
        prior = prior + stats.norm.logpdf(intercept, 3.0, sigma / np.sqrt(0.1))
        prior = prior + stats.norm.logpdf(slope, 1.0, sigma / np.sqrt(0.5))
        return line.compute_log_likelihood(np.asarray(intercept), np.asarray(slope), log_variance / 2) + prior

    return compute_log_joint


def test_custom_conjugate_prior_with_weights_and_across_scales():
    expected = [
        line.integrate_on_grid(lambda a, b, s, f=build_log_joint(line): f(a, b, 2 * s)) + np.log(2)  # noqa: B008
        for line in LINE_MODELS
    ]
    actual = compute_log_marginals(build_line_comparison(), "conjugate", conjugate=CUSTOM_PRIOR)
    assert_allclose(actual, expected, atol=1e-6, rtol=0)


@pytest.mark.parametrize("key", ["laplace_mode", "laplace_mle"])
def test_laplace_matches_numerical_hessian(key):
    expected = []
    for line in LINE_MODELS:
        joint = build_log_joint(line)

        def compute_objective(theta, line=line, joint=joint):
            if key == "laplace_mode":
                return joint(*theta)
            return line.compute_log_likelihood(np.asarray(theta[0]), np.asarray(theta[1]), theta[2] / 2)

        start = [line.response.mean(), 0, 0]
        mode = optimize.minimize(lambda t: -compute_objective(t), start, jac="3-point", tol=1e-9).x
        steps = 1e-4 * np.eye(3)
        hessian = [
            [sum(-i * j * compute_objective(mode + i * u + j * v) for i in (1, -1) for j in (1, -1)) for u in steps]
            for v in steps
        ]
        log_det = np.linalg.slogdet(np.divide(hessian, 4e-8)).logabsdet
        expected.append(joint(*mode) + 1.5 * np.log(2 * np.pi) - log_det / 2)
    actual = compute_log_marginals(build_line_comparison(), key, conjugate=CUSTOM_PRIOR)
    assert_allclose(actual, expected, atol=2e-5, rtol=0)


def test_the_default_conjugate_prior_is_a_multivariate_t():
    expected = []
    for line in LINE_MODELS:
        x = np.column_stack([np.ones(N), line.x])
        covariance = np.linalg.inv(x.T * WEIGHTS @ x)
        fitted = x @ covariance @ x.T @ (WEIGHTS * line.response)
        variance = np.average((line.response - fitted) ** 2, weights=WEIGHTS)
        shape = variance * (np.diag(1 / WEIGHTS) + N * x @ covariance @ x.T)
        density = stats.multivariate_t(fitted, shape, df=1).logpdf(line.response)
        expected.append(density + line.log_jacobian.sum())
    assert_allclose(compute_log_marginals(build_line_comparison(), "conjugate"), expected, atol=1e-9)


def compute_g_prior_reference(line, g):
    """Evaluate the n-dimensional normal density, with a flat prior on the intercept of the rescaled response."""
    z = line.response * np.exp(-line.log_jacobian.mean())
    x = line.x - np.average(line.x, weights=WEIGHTS)
    precision = np.linalg.inv(np.diag(1 / WEIGHTS) + g * np.outer(x, x) / (x**2 @ WEIGHTS))
    squares = z @ precision @ z - (precision @ z).sum() ** 2 / precision.sum()
    log_det = np.linalg.slogdet(precision).logabsdet - np.log(precision.sum())
    return log_det / 2 - (N - 1) / 2 * np.log(squares)


@pytest.mark.parametrize(
    ("key", "hyperparameters", "density"),
    [
        ("g_prior", {"g": 5.0}, None),
        ("hyper_g", {"a": 4.0}, lambda g: (1 + g) ** -2),
        ("jzs", {"r": 1.0}, stats.invgamma(0.5, scale=N / 2).pdf),
    ],
)
def test_g_priors_with_weights_and_across_scales(key, hyperparameters, density):
    def integrate_over_g(line):
        def compute_integrand(t):
            return np.exp(compute_g_prior_reference(line, np.exp(t)) + t) * density(np.exp(t))

        return np.log(integrate.quad(compute_integrand, -20, 19, epsabs=0, epsrel=1e-7)[0])

    expected = np.array(
        [integrate_over_g(line) if density else compute_g_prior_reference(line, 5) for line in LINE_MODELS]
    )
    actual = compute_log_marginals(build_line_comparison(), key, **hyperparameters)
    assert_allclose(actual - actual[0], expected - expected[0], atol=1e-6, rtol=0)


def test_bayes_factor_near_1e1000_does_not_overflow():
    rng = np.random.default_rng(1)
    x, unrelated = rng.normal(size=(2, 2000))
    y = x + 0.3 * rng.normal(size=2000)
    comparison = compare_arrays(y, x, unrelated)
    rss_ratios = [1 - np.corrcoef(y, column)[0, 1] ** 2 for column in (x, unrelated)]
    log10_ratio = 1000 * np.log10(rss_ratios[1] / rss_ratios[0])
    assert 1000 < log10_ratio < 1200
    for key in MARGINAL_LIKELIHOODS:
        factor = np.subtract(*compute_log_marginals(comparison, key)) / np.log(10)
        assert factor == pytest.approx(log10_ratio, abs=5), key


@pytest.mark.parametrize(("rule", "rows"), [("minimal", 3), ("log", np.log(42)), ("sqrt", 42**0.5)])
def test_fraction_rules_match_explicit_fractions(rule, rows):
    comparison = load_reference_workspace("radiata_pine").comparison
    by_rule, explicit = (compute_log_marginals(comparison, "fractional", fraction=b) for b in (rule, rows / 42))
    assert_allclose(by_rule, explicit)


def test_undefined_log_marginals_report_reasons():
    x = LINE_MODELS[0].x
    perfect = score_models(compare_arrays(Y, 2 * Y, x), MARGINAL_LIKELIHOODS.values(), Hyperparameters())
    for key, result in perfect.items():
        assert result.unavailable_reasons[0] == PERFECT_FIT.reason, key
        assert result.best_indices == (1,)
    no_intercept = score_models(compare_arrays(Y, x, intercept=False), MARGINAL_LIKELIHOODS.values(), Hyperparameters())
    assert {key for key, result in no_intercept.items() if result.unavailable_reasons} == {"jzs", "g_prior", "hyper_g"}
    small_fraction = score_models(compare_arrays(Y, x), [marginal_likelihood.fractional], Hyperparameters(fraction=0.1))
    assert small_fraction["fractional"].unavailable_reasons[0] == marginal_likelihood.fractional.undefined_reason


@given(st.integers(0, 1000), st.floats(1e-6, 1e6), st.floats(-1e3, 1e3))
def test_bayes_factors_are_invariant_to_affine_transforms(seed, scale, shift):
    x = np.random.default_rng(seed).normal(size=(N, 3))
    before = score_models(compare_arrays(Y, x[:, 0], x[:, 1:]), MARGINAL_LIKELIHOODS.values(), Hyperparameters())
    transformed = compare_arrays(scale * (Y + shift), x[:, 0] + shift, x[:, 1:] / scale)
    for key, after in score_models(transformed, MARGINAL_LIKELIHOODS.values(), Hyperparameters()).items():
        assert_allclose(np.diff(after.values), np.diff(before[key].values), atol=1e-7, err_msg=key)


def test_weighted_formula_includes_log_weight_term():
    y, x, w = np.random.default_rng(0).uniform(1, 2, (3, 20))
    scores = [marginal_likelihood.fractional, marginal_likelihood.exact_conjugate, marginal_likelihood.posterior]
    result = score_models(compare_arrays(y, x, weights=w), scores, Hyperparameters())
    for score in scores:
        assert "«W»" in score.formula
        assert result[score.id].symbol_values["W"] == pytest.approx(np.log(w / w.mean()).sum())
