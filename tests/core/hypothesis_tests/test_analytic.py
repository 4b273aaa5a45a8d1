import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from nnsel_gui.analysis.workspace import Workspace
from nnsel_gui.core.hypothesis_tests import analytic, evaluator
from nnsel_gui.core.hypothesis_tests.results import PairOutcome
from nnsel_gui.core.hypothesis_tests.runner import TESTS
from tests.core.hypothesis_tests.reference_implementation import (
    add_intercept,
    compute_fitted,
    compute_last_t,
    run_tests,
)
from tests.support import (
    EXAMPLES_DIRECTORY,
    INPUTS_DIRECTORY,
    REFERENCE_NAMES,
    compare_arrays,
    load_reference,
    load_reference_workspace,
    load_study,
)

DATA = pd.read_csv(INPUTS_DIRECTORY / "plain.csv")


def build_comparison(*formulas, path=INPUTS_DIRECTORY / "plain.csv"):
    return Workspace(load_study(path, *formulas)).comparison


@pytest.mark.parametrize("name", REFERENCE_NAMES)
def test_reference_values(name):
    comparison = load_reference_workspace(name).comparison
    for key, entries in load_reference(name)["tests"].items():
        for entry in entries:
            pair = (entry["null"], entry["against"])
            actual = run_tests(comparison, key, pair=pair).results[key].directions[0]
            assert_allclose([actual.statistic, actual.p_value], [entry["statistic"], entry["p"]], rtol=1e-6)


QUADRATIC_FORMULA = "Fertility ~ Education + I(Education^2) + Infant.Mortality"
SWISS = ("swiss", QUADRATIC_FORMULA, "Fertility ~ Agriculture * Catholic")
NESTED = ("swiss", "Fertility ~ Education", QUADRATIC_FORMULA)
HOUSES = ("house_prices", "price ~ lotsize + bedrooms", "log(price) ~ log(lotsize) + bedrooms")


# R 4.2.2, lmtest 0.9-40 and sandwich 3.0-2: jtest, encomptest, waldtest and petest, given
# function(m) vcovHC(m, "HC3") or function(m) NeweyWest(m, lag = 3, prewhite = FALSE).
@pytest.mark.parametrize(
    ("key", "case", "expected"),
    [
        ("j_newey_west", SWISS, [2.4932955177, 7.852389047, 0.016681826805, 9.0041095999e-10]),
        ("encompassing_hc3", SWISS, [6.7349757163, 8.1098379227, 8.743180858e-4, 2.448819482e-4]),
        ("encompassing_newey_west", SWISS, [11.52001839, 44.11894353, 1.4015535e-5, 9.318833e-13]),
        ("nested_f", NESTED, [6.1342014526, 0.0045322945239]),
        ("nested_f_hc3", NESTED, [5.2141266452, 0.0093863297407]),
        ("nested_f_newey_west", NESTED, [6.007289742, 0.0050037908057]),
        ("pe_hc3", HOUSES, [-4.3060247773, -1.6505158929, 1.9732083022e-05, 0.099416772881]),
        ("pe_newey_west", HOUSES, [-4.2108455686, -1.6759279667, 2.9787766398e-05, 0.0943290115]),
    ],
)
def test_robust_variants_match_r(key, case, expected):
    comparison = build_comparison(*case[1:], path=EXAMPLES_DIRECTORY / f"{case[0]}.csv")
    result = run_tests(comparison, key, lag=3).results[key]
    actual = [result.directions[null_index] for null_index in result.null_indices]
    assert_allclose([f.statistic for f in actual] + [f.p_value for f in actual], expected, 1e-6)


@pytest.mark.parametrize("factor", [1, 10])
def test_weighted_cox_matches_lmtest(factor):
    comparison = compare_arrays(DATA.y, DATA.x, DATA.z, weights=factor * DATA.w.to_numpy())
    actual = run_tests(comparison, "cox").results["cox"].directions[0]
    assert actual.statistic == pytest.approx(-4.38253, abs=1e-5)


@pytest.mark.parametrize("larger", ["y ~ x + z", "y ~ I(x+z) + I(x-z)"])
def test_nested_pair_uses_f_test_and_cox_is_unavailable(larger):
    report = run_tests(build_comparison("y ~ x", larger), *TESTS)
    assert report.primary_test_id == "nested_f"
    assert report.primary_result.directions[0].statistic == pytest.approx(14.1155, abs=1e-4)
    assert report.get_outcome(0.05) is PairOutcome.FIRST_REJECTED
    assert report.get_outcome(0.001) is PairOutcome.RESTRICTED_NOT_REJECTED
    assert {report.unavailable_tests[key] for key in ("cox", "j")} == {evaluator.NESTED}


@pytest.mark.parametrize("equivalent", ["y ~ I(2*x+1)", "y ~ I(x/7+1.7e9)", "I(y/10) ~ x", "y ~ x + offset(x)"])
def test_equivalent_formulas_are_not_tested(equivalent):
    report = run_tests(build_comparison("y ~ x", equivalent), *TESTS)
    assert report.get_outcome(0.05) is PairOutcome.EQUIVALENT
    assert not any(result.null_indices for result in report.results.values())


def test_a_balanced_experiment_has_no_cox_atkinson_or_ja():
    report = run_tests(compare_arrays(DATA.y, [0, 1] * 6, [0, 0, 1, 1] * 3), *TESTS)
    assert all(report.unavailable_tests[key] == analytic.ORTHOGONAL for key in ("cox", "atkinson", "ja"))
    assert report.results["encompassing"].is_complete


def test_offset_acts_as_coefficient_fixed_at_one():
    y, x, z = DATA.y, DATA.x, DATA.z
    nested = run_tests(build_comparison("y ~ z + offset(x)", "y ~ x + z"), "nested_f").results["nested_f"]
    assert nested.directions[0].statistic == pytest.approx(compute_last_t(add_intercept(z, x), y - x) ** 2)
    non_nested = run_tests(build_comparison("y ~ w + offset(x)", "y ~ z"), "j").results["j"]
    added = compute_fitted(add_intercept(z), y) - x
    assert non_nested.directions[0].statistic == pytest.approx(compute_last_t(add_intercept(DATA.w, added), y - x))


def test_pe_supports_any_monotone_transform():
    y, x, z = DATA.y, add_intercept(DATA.x), add_intercept(DATA.z)
    added = np.sqrt(compute_fitted(x, y)) - compute_fitted(z, np.sqrt(y))
    actual = run_tests(build_comparison("y ~ x", "sqrt(y) ~ z"), "pe").results["pe"].directions[0]
    assert actual.statistic == pytest.approx(compute_last_t(np.column_stack([x, added]), y))


def test_cross_scale_j_is_primary_when_pe_fitted_values_are_out_of_domain():
    report = run_tests(build_comparison("exp(y) ~ x", "y ~ x"), "pe")
    assert report.results["pe"].null_indices == [1]
    reason = report.unavailable_tests["pe"].reason
    is_negative = compute_fitted(add_intercept(DATA.x), np.exp(DATA.y)) < 0
    assert (reason.get_argument("null.name"), reason.get_argument("rows")) == ("A", tuple(np.flatnonzero(is_negative)))
    assert report.primary_result.test.get_variant().id == "cross_scale_j"


def test_a_perfect_fit_is_not_tested():
    report = run_tests(compare_arrays(2 * DATA.x, DATA.x, DATA.z), *TESTS)
    assert report.get_outcome(0.05) is PairOutcome.UNTESTED
    assert report.untested_reason.reason.get_argument("fit.name") == "M0"


def test_hc3_is_unavailable_only_when_tested_column_has_unit_leverage():
    singleton = np.arange(12) == 3
    shared = compare_arrays(DATA.y, np.c_[DATA.x, singleton], np.c_[DATA.z, singleton])
    reduced = compare_arrays(DATA.y[~singleton], DATA.x[~singleton], DATA.z[~singleton])
    actual, expected = (run_tests(c, "j_hc3").results["j_hc3"].directions[0] for c in (shared, reduced))
    assert actual.statistic == pytest.approx(expected.statistic)
    report = run_tests(compare_arrays(DATA.y, DATA.x, singleton), "j_hc3")
    assert report.unavailable_tests["j_hc3"] == analytic.LEVERAGE_ONE


def test_uninformative_fitted_values_are_attributed_to_the_alternative():
    x, z = np.tile([-1, 1], 4), np.tile([-1, -1, 1, 1], 2)
    y = x + np.repeat([-1, 1], 4)  # orthogonal to z
    reason = run_tests(compare_arrays(y, x, z), "j").results["j"].directions[0].reason
    assert (reason.get_argument("null.name"), reason.get_argument("alternative.name")) == ("M0", "M1")


@given(st.integers(0, 99), st.sampled_from([1e-120, 1e-3, 1e120]), st.sampled_from([0, 1e6]))
def test_statistics_are_invariant_to_affine_transforms(seed, scale, shift):
    y, x, z = np.split(np.random.default_rng(seed).normal(size=(15, 5)), [1, 3], axis=1)
    ids = ("cox", "atkinson", "j", "j_hc3", "ja", "encompassing_newey_west", "vuong")
    before = run_tests(compare_arrays(y[:, 0], x, z), *ids)
    after = run_tests(compare_arrays(scale * (y[:, 0] + shift), shift + 3 * x, z / scale), *ids)
    for key in ids:
        old, new = (report.results[key].directions[0].statistic for report in (before, after))
        assert new == pytest.approx(old, rel=1e-5, abs=1e-7)


@given(st.integers(0, 999), st.integers(3, 9), st.booleans())
def test_tiny_samples_give_finite_statistics_or_reasons(seed, n, intercept):
    rng = np.random.default_rng(seed)
    first, second = (rng.integers(1, 4, (n, rng.integers(1, 4))) for _ in range(2))
    report = run_tests(
        compare_arrays(np.r_[0, 1, rng.integers(0, 3, n - 2)], first, second, intercept=intercept), *TESTS
    )
    assert report.get_outcome(0.05) is not PairOutcome.PENDING
    for result in report.results.values():
        assert result.is_complete or result.unavailable
        for null_index in result.null_indices:
            assert np.isfinite(result.directions[null_index].statistic)
            assert 0 <= result.get_decision_p_value(null_index) <= 1


def test_symbol_values_match_their_definitions():
    y, x, z, n = DATA.y.to_numpy(), add_intercept(DATA.x), add_intercept(DATA.z), len(DATA)
    results = run_tests(compare_arrays(y, DATA.x, DATA.z), "cox", "atkinson", "j", "hotelling").results
    null_fitted, alternative_fitted = compute_fitted(x, y), compute_fitted(z, y)
    variance, u = np.var(y - null_fitted), null_fitted - compute_fitted(z, null_fitted)
    augmented = np.column_stack([x, alternative_fitted])
    slope = np.linalg.lstsq(augmented, y)[0][-1]
    r = np.corrcoef([y, DATA.x, DATA.z])
    expected = {
        "cox": {
            r"\hat\sigma^2_1": variance,
            r"\hat\sigma^2_2": np.var(y - alternative_fitted),
            r"\sigma^2_{21}": variance + u @ u / n,
        },
        "atkinson": {r"\hat\sigma_1": np.sqrt(variance), "e_1'u": (y - null_fitted) @ u},
        "j": {r"\hat\alpha": slope, "se": slope / compute_last_t(augmented, y)},
        "hotelling": {"r_{y1}": abs(r[0, 1]), "r_{y2}": abs(r[0, 2]), r"\det R": np.linalg.det(r)},
    }
    for key, values in expected.items():
        actual = results[key].directions[0].symbol_values
        assert {symbol: actual[symbol] for symbol in values} == pytest.approx(values), key


@pytest.mark.parametrize("test_id", ["j", "encompassing", "hotelling"])
def test_one_residual_degree_of_freedom_suffices(test_id):
    result = run_tests(compare_arrays(DATA.y[:4], DATA.x[:4], DATA.z[:4]), test_id).results[test_id]
    assert result.directions[0].df[-1] == 1


@pytest.mark.parametrize("test_id", ["j", "encompassing", "hotelling"])
def test_perfect_fit_of_the_union_gives_no_statistic(test_id):
    report = run_tests(compare_arrays(DATA.x + DATA.z, DATA.x, DATA.z), test_id)
    assert report.unavailable_tests[test_id] == analytic.NO_RESIDUAL_VARIANCE


def test_singular_robust_covariance_gives_no_statistic():
    """The residuals are zero wherever the first tested column differs from its group's mean."""
    group, indicators = np.arange(12) < 4, np.c_[np.arange(12) < 2, np.arange(12) > 7]
    y = np.r_[1, 1, 3, 3, DATA.y[4:]]
    report = run_tests(compare_arrays(y, group, np.c_[group, indicators]), "nested_f_hc3")
    assert report.unavailable_tests["nested_f_hc3"] == analytic.ZERO_ROBUST_VARIANCE
