"""Every test of a pair with absorbed factors, against the same pair with dummies."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from nnsel_gui.core.errors import Unavailable
from nnsel_gui.core.hypothesis_tests.model_pair import ModelPair
from nnsel_gui.core.hypothesis_tests.runner import TESTS, PairTestOptions, run_pair_tests
from nnsel_gui.core.linear_model.comparison import Comparison
from nnsel_gui.core.linear_model.design import Factor, Response
from nnsel_gui.core.linear_model.fit import DummiesRequiredError
from nnsel_gui.core.linear_model.residual_tests import breusch_godfrey, breusch_pagan, durbin_watson
from nnsel_gui.core.linear_model.robust import CovarianceType
from nnsel_gui.core.linear_model.row_structure import RowStructure
from nnsel_gui.core.progress import run_to_completion
from tests.core.absorbed_designs import build_design, build_factors, expand_design

ROW_COUNT = 300
# Each model is its columns and factors. "log" transforms the response, "offset" adds one, and "0" drops the intercept.
PAIRS = {
    ("x unit", "z unit"): {"cox", "atkinson", "j", "ja", "hotelling", "j_hc3", "j_newey_west", "encompassing_hc3"},
    ("x unit period", "x z w unit period"): {"nested_f", "nested_f_hc3", "nested_f_newey_west"},
    ("unit", "x unit sector"): {"nested_f", "nested_f_hc3"},
    ("x offset unit island", "z unit island"): {"cox", "j", "encompassing", "encompassing_hc3"},
    ("x", "x unit"): {"nested_f"},
    ("x 0", "x unit"): {"nested_f"},
    ("x offset sector", "x z unit period"): {"encompassing", "j"},
    ("x unit", "z"): {"cox", "atkinson", "j", "ja", "encompassing"},
    ("x offset unit", "z w 0"): {"cox", "atkinson", "j", "ja", "encompassing"},
    ("x unit period", "z sector"): {"cox", "atkinson", "j", "ja", "encompassing"},
    ("x unit", "z offset period"): {"ja", "encompassing"},
    ("unit", "period"): {"encompassing"},
    ("x unit", "log x unit"): {"pe", "pe_hc3"},
    ("unit", "log unit"): set(),
    ("x unit period", "log z"): {"pe"},
}


def build_comparisons(models, is_weighted):
    rng = np.random.default_rng(1)
    factors = build_factors(rng, ROW_COUNT)
    effects = rng.normal(size=30)[factors["unit"].codes]
    columns = dict(zip("xzw", rng.normal(size=(3, ROW_COUNT)) + effects, strict=True))
    y = 20 + 0.1 * (columns["x"] + columns["z"]) + rng.normal(size=ROW_COUNT)
    linear = Response("y", y, y, 0 * y, np.positive, np.positive, np.ones_like)
    log = Response("log(y)", np.log(y), y, -np.log(y), np.log, np.exp, np.reciprocal, "log")
    offset, designs = 0.1 * rng.normal(size=ROW_COUNT), []
    for words in map(str.split, models):
        design = build_design(
            log if "log" in words else linear,
            [columns[word] for word in words if word in columns],
            [factors[word] for word in words if word in factors],
        )
        designs.append(replace(design, offset=offset if "offset" in words else None, has_intercept="0" not in words))
    weights = rng.lognormal(sigma=0.5, size=ROW_COUNT) if is_weighted else None
    return Comparison(designs, weights), Comparison(list(map(expand_design, designs)), weights)


def run_tests(comparison, **options):
    return run_to_completion(run_pair_tests(comparison, (0, 1), PairTestOptions(**options)))


def assert_equal_statistics(report, expected):
    for key, result in report.results.items():
        for direction, other in zip(result.directions, expected.results[key].directions, strict=True):
            if not isinstance(direction, Unavailable):
                assert direction.df == other.df, key
                values = [[entry.statistic, entry.p_value] for entry in (direction, other)]
                assert_allclose(*values, rtol=1e-7, err_msg=key)


@pytest.mark.parametrize("is_weighted", [False, True])
@pytest.mark.parametrize("models", PAIRS, ids=" | ".join)
def test_statistics_equal_those_with_dummies(models, is_weighted):
    report, expected = (
        run_tests(comparison, test_ids=frozenset(TESTS), draws=19)
        for comparison in build_comparisons(models, is_weighted)
    )
    assert PAIRS[models] <= {key for key, result in report.results.items() if result.is_complete}
    assert_equal_statistics(report, expected)


# Absorbed levels in dispute always get the classical F, whereas the few dummies of period can be clustered.
@pytest.mark.parametrize("models", [pair for pair in PAIRS if pair[1] not in ("period", "z offset period")], ids=str)
def test_cluster_statistics_equal_those_with_dummies(models):
    structure = RowStructure(group_codes=build_factors(np.random.default_rng(1), ROW_COUNT)["unit"].codes)
    test_ids = frozenset(key for key, test in TESTS.items() if test.covariance is CovarianceType.CLUSTER)
    report, expected = (
        run_tests(comparison, test_ids=test_ids, draws=19, structure=structure)
        for comparison in build_comparisons(models, is_weighted=True)
    )
    assert_equal_statistics(report, expected)


@pytest.mark.parametrize(
    ("models", "test_ids"),
    [
        (("x unit", "z unit"), {"j", "cox", "j_hc3"}),
        (("x unit", "z"), {"j", "cox", "atkinson"}),
        (("x unit period", "z sector"), {"j", "cox"}),
        (("x unit", "log z"), {"pe"}),
    ],
)
def test_simulated_p_values_agree_with_dummies(models, test_ids):
    draws = 10_000
    report, expected = (
        run_tests(comparison, test_ids=frozenset(test_ids), draws=draws)
        for comparison in build_comparisons(models, is_weighted=True)
    )
    for key in test_ids:
        for counter, other in zip(report.results[key].counters, expected.results[key].counters, strict=True):
            assert abs(counter.p_value - other.p_value) < 5 * other.standard_error + 3 / draws, key


@pytest.mark.parametrize("models", [("x unit", "z unit period"), ("unit island", "x unit sparse age")])
@pytest.mark.parametrize("is_weighted", [False, True])
def test_residual_tests_equal_those_with_dummies(models, is_weighted):
    comparison, expected = build_comparisons(models, is_weighted)
    for test in (durbin_watson, breusch_godfrey, breusch_pagan):
        for fits in zip(comparison.fits, expected.fits, strict=True):
            assert_allclose(*([result.statistic, result.p_value] for result in map(test, fits)), rtol=1e-8)


def test_a_test_that_needs_dummies_raises_only_if_it_is_chosen():
    comparison, _ = build_comparisons(("x unit", "z period"), is_weighted=False)
    report = run_tests(comparison, test_ids=frozenset({"j", "vuong"}))
    assert (report.primary_test_id, set(report.unavailable_tests)) == ("encompassing", {"j", "vuong"})
    with pytest.raises(DummiesRequiredError):
        run_tests(comparison, requested_ids=("vuong",))


@pytest.mark.parametrize("rho", [0.0, 0.6])
def test_the_autocorrelation_of_errors_is_corrected_for_the_absorbed_means(rho):
    rng = np.random.default_rng(2)
    x, z, errors = rng.normal(size=(3, 20_000))
    for index in range(1, len(errors)):
        errors[index] += rho * errors[index - 1]
    day, response = Factor("day", np.arange(len(errors)) // 20, 1_000), Response("y", errors)
    comparison = Comparison([build_design(response, [column], [day]) for column in (x, z)])
    assert ModelPair(comparison, 0, 1).rho == pytest.approx(rho, abs=0.025)
