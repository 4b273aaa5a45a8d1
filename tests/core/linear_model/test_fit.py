import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from nnsel_gui.core.linear_model.comparison import Nesting
from tests.support import compare_arrays, load_reference

NIST = load_reference("nist")
MIN_DIGITS = {"Filip": 7, "Longley": 10, "Wampler4": 7, "Wampler5": 5}


def count_correct_digits(actual, certified):
    with np.errstate(divide="ignore"):
        return -np.log10(np.abs(np.divide(actual, certified) - 1).max())


@pytest.mark.parametrize("name", NIST)
def test_nist_certified_regressions(name):
    case = NIST[name]
    y, x = np.array(case["rows"])[:, 0], np.array(case["rows"])[:, 1:]
    if x.shape[1] == 1:
        x = x ** np.arange(1, len(case["coefficients"]) + 1 - case["intercept"])
    fit = compare_arrays(y, x, intercept=case["intercept"]).fits[0]
    assert fit.p == len(case["coefficients"])
    min_digits = MIN_DIGITS.get(name, 9)
    assert count_correct_digits(fit.coefficients, case["coefficients"]) >= min_digits
    if case["residual_sd"]:
        assert count_correct_digits(fit.standard_errors, case["standard_errors"]) >= min_digits
        assert count_correct_digits(np.sqrt(fit.mse), case["residual_sd"]) >= min_digits
    else:
        assert fit.is_perfect


@given(st.integers(0, 10**6), st.sampled_from([12, 60, 900]), st.booleans(), st.booleans())
def test_fit_equals_least_squares_on_the_rows(seed, n, intercept, weighted):
    rng = np.random.default_rng(seed)
    x = rng.normal(3, 1, (n, rng.integers(1, 6)))
    y = x.sum(axis=1) + rng.normal(size=n)
    weights = rng.uniform(0.2, 3, n) if weighted else None
    fit = compare_arrays(y, x, weights=weights, intercept=intercept).fits[0]
    sqrt_weights = np.sqrt(weights / weights.mean()) if weighted else np.ones(n)
    design = sqrt_weights[:, None] * (np.c_[np.ones(n), x] if intercept else x)
    beta, (rss,), *_ = np.linalg.lstsq(design, sqrt_weights * y)
    assert_allclose(fit.coefficients, beta, rtol=1e-8)
    assert_allclose(fit.rss, rss, rtol=1e-10)
    assert_allclose(fit.compute_residuals(), sqrt_weights * y - design @ beta, atol=1e-9)
    assert_allclose(fit.compute_leverages(), np.diag(design @ np.linalg.pinv(design)), atol=1e-10)


@given(st.integers(0, 10**6), st.sampled_from([0, 1e3, 1.7e9]), st.sampled_from([1e-150, 1, 1e150]))
def test_shifting_or_rescaling_a_predictor_gives_the_same_model(seed, shift, factor):
    rng = np.random.default_rng(seed)
    x = rng.integers(0, 1000, (30, 2)).astype(float)
    comparison = compare_arrays(x[:, 0] + rng.normal(size=30), x, (x + shift) * factor)
    assert comparison.get_nesting(0, 1) is Nesting.SAME
    assert comparison.equivalent_model_indices == (0, 0)


def test_nesting_and_aliases_come_from_column_spaces():
    rng = np.random.default_rng(1)
    x, z, y = rng.normal(size=(3, 20))
    comparison = compare_arrays(y, x, np.c_[x + z, x - z], z, np.c_[x, 2 * x, z])
    assert comparison.get_nesting(0, 1) is Nesting.NESTED_IN
    assert comparison.get_nesting(1, 2) is Nesting.CONTAINS
    assert comparison.get_nesting(0, 2) is Nesting.NON_NESTED
    assert comparison.fits[3].aliased_labels == ("x3_1",)
    assert comparison.equivalent_model_indices == (0, 1, 2, 1)
