import numpy as np
import pytest
from scipy import integrate, special

from nnsel_gui.core.chi_square_sums import compute_chi2_sum_sf, compute_quadratic_form_sf


@pytest.mark.parametrize("df", [1, 2, 7, 300])
@pytest.mark.parametrize("multiple", [0, 0.01, 0.9, 1, 1.3, 4])
def test_equal_weights_match_chi_square_distribution(df, multiple):
    threshold = df * multiple
    actual = compute_chi2_sum_sf(np.full(df, 0.2), 0.2 * threshold)
    assert actual == pytest.approx(special.chdtrc(df, threshold), rel=1e-8, abs=0)


@pytest.mark.parametrize(("numerator_df", "denominator_df"), [(1, 1), (2, 30), (40, 50)])
@pytest.mark.parametrize("ratio", [0.05, 1, 3, 200])
def test_mixed_sign_weights_match_f_distribution(numerator_df, denominator_df, ratio):
    weights = np.repeat([1 / numerator_df, -ratio / denominator_df], [numerator_df, denominator_df])
    assert compute_chi2_sum_sf(weights) == pytest.approx(
        special.fdtrc(numerator_df, denominator_df, ratio), rel=1e-8, abs=0
    )


def test_nonpositive_weights_give_zero_probability():
    assert compute_chi2_sum_sf(np.array([-1.0, -2.0])) == compute_chi2_sum_sf(np.zeros(3)) == 0


@pytest.mark.parametrize("threshold", [0.1, 5, 100, 3000])
def test_distinct_weights_match_hypoexponential_distribution(threshold):
    # w · χ²₂ is exponential with mean 2w. The last tail is about 1e-217.
    expected = (3 * np.exp(-threshold / 6) - np.exp(-threshold / 2)) / 2
    assert compute_chi2_sum_sf(np.array([3.0, 3, 1, 1]), threshold) == pytest.approx(expected, rel=1e-8, abs=0)


def test_noncentral_batch_matches_normal_tails():
    # (u + centre)² > bound², and its complement, down to 1e-268.
    centres, bounds = (grid.ravel() for grid in np.meshgrid([0, 0.5, 5, 30], [0.01, 1, 6, 35]))
    weights, constants = np.ones((len(centres), 1)), centres**2 - bounds**2
    upper = compute_quadratic_form_sf(weights, centres[:, None], np.ones(1), constants)
    lower = compute_quadratic_form_sf(-weights, -centres[:, None], np.ones(1), -constants)
    np.testing.assert_allclose(upper, special.ndtr(centres - bounds) + special.ndtr(-centres - bounds), rtol=1e-8)
    np.testing.assert_allclose(lower, special.ndtr(bounds - centres) - special.ndtr(-bounds - centres), rtol=1e-8)


@pytest.mark.parametrize("centre", [0, 0.3, 7, 1e4, 1e12])
@pytest.mark.parametrize("sign", [-1, 1])
def test_semidefinite_form_has_probability_zero_or_one(centre, sign):
    # At the edge of the support of χ²₁, a rounding error ε in the constant changes the probability by √ε.
    assert compute_quadratic_form_cdf([0.7 * sign, 0], [centre, 0], [1, 20]) == pytest.approx((1 - sign) / 2, abs=1e-7)


def test_forms_without_quadratic_terms_are_constant_or_normal():
    shifts, constants = np.array([[0], [0], [0], [0.5]]), np.array([-1.0, 0, 1, -20])
    actual = compute_quadratic_form_sf(0 * shifts, shifts, np.ones(1), constants)
    np.testing.assert_allclose(actual, [0, 0.5, 1, special.ndtr(-20)], rtol=1e-8)
    assert compute_quadratic_form_sf(0 * shifts[:3], shifts[:3], np.ones(1), constants[:3]).tolist() == [0, 0.5, 1]


def compute_quadratic_form_cdf(weights, centres, df):
    """Compute P(Σ weight · χ²(df, centre²) < 0)."""
    weights, centres = np.array([weights], float), np.array([centres], float)
    constant = (weights * centres**2).sum(axis=1)
    return compute_quadratic_form_sf(-weights, -weights * centres, np.array(df, float), -constant)[0]


@pytest.mark.reference("imhof")
@pytest.mark.parametrize("n", [4, 10, 100, 10**4, 10**6, 10**8])
@pytest.mark.parametrize("centre", [0, 0.5, 3, 8, 1e4])
@pytest.mark.parametrize("extra_df", [1, 3, 40])
def test_nested_models_follow_the_noncentral_f(n, centre, extra_df):
    for f in (0.01, 1, 2, np.log(n), 30):
        weights, centres = [1] * extra_df + [-f * extra_df / n], [centre] + [0] * extra_df
        if centre > 1e3:
            expected = special.chdtrc(n, centre**2 * n / (f * extra_df))
        else:
            expected = special.ncfdtr(extra_df, n, centre**2, f)
        assert compute_quadratic_form_cdf(weights, centres, [1] * extra_df + [n]) == pytest.approx(expected, abs=1e-8)


def test_two_weights_follow_their_closed_form():
    # a·u² < b·v² is a product of two correlated normals being negative.
    rng = np.random.default_rng(0)
    for _ in range(60):
        a, b = np.exp(rng.uniform(-9, 9, 2))
        u = rng.normal() * 3
        v = u * np.sqrt(a / b) + rng.normal() * 3

        def compute_integrand(x, a=a, b=b, u=u, v=v):
            if a > b:
                bound = abs(v + x) * np.sqrt(b / a)
                return (special.ndtr(bound - u) - special.ndtr(-bound - u)) * np.exp(-x * x / 2)
            bound = abs(u + x) * np.sqrt(a / b)
            return (special.ndtr(v - bound) + special.ndtr(-bound - v)) * np.exp(-x * x / 2)

        break_point = np.clip(-v if a > b else -u, -8, 8)
        expected = integrate.quad(compute_integrand, -9, 9, points=[break_point], epsabs=1e-10)[0] / np.sqrt(2 * np.pi)
        assert compute_quadratic_form_cdf([a, -b], [u, v], [1, 1]) == pytest.approx(expected, abs=1e-8)


def test_many_weights_match_imhof_integral():
    rng = np.random.default_rng(1)
    for _ in range(30):
        weights = rng.normal(size=7) * np.exp(rng.uniform(-2, 0, 7))
        centres, df = np.append(rng.normal(size=6) * 2, 0), [1] * 6 + [rng.integers(1, 30)]

        def compute_integrand(t, weights=weights, centres=centres, df=df):
            x = weights * t
            angle = np.sum(df * np.arctan(x) + centres**2 * x / (1 + x * x)) / 2
            log_modulus = np.sum(df * np.log1p(x * x) / 4 + (centres * x) ** 2 / (1 + x * x) / 2)
            return np.sin(angle) * np.exp(-log_modulus) / t

        expected = 0.5 - integrate.quad(compute_integrand, 0, np.inf, epsabs=1e-9, limit=500)[0] / np.pi
        assert compute_quadratic_form_cdf(weights, centres, df) == pytest.approx(expected, abs=1e-8)
