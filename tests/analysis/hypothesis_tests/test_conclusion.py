from dataclasses import replace

import numpy as np
import pytest
import scipy.stats

from nnsel_gui.analysis.hypothesis_tests.conclusion import PairCaution, RobustReason, SelectionReason, VuongFinding
from nnsel_gui.analysis.hypothesis_tests.settings import COVARIANCE, DRAWS, TEST
from nnsel_gui.core.errors import InputError
from nnsel_gui.core.hypothesis_tests.results import PairOutcome
from nnsel_gui.study.common_settings import LEVEL
from tests.analysis.hypothesis_tests.support import compute_conclusion, load_arrays, load_small_study
from tests.benchmarks.designs import DESIGNS, build_workspace, simulate_ar1
from tests.support import INPUTS_DIRECTORY, load_reference_workspace, load_study


@pytest.mark.parametrize(
    ("pair", "outcome"), [((0, 1), PairOutcome.FIRST_REJECTED), ((1, 0), PairOutcome.SECOND_REJECTED)]
)
def test_conclusion_has_test_and_both_p_values(pair, outcome):
    conclusion = compute_conclusion(load_reference_workspace("radiata_pine").study, pair=pair)
    assert (conclusion.test.id, conclusion.outcome, conclusion.rejected_indices) == ("j", outcome, (0,))
    assert conclusion.p_values[pair.index(0)] < 0.001
    # With one column each, J is exact: 0.1865 from lmtest::jtest.
    assert conclusion.p_values[pair.index(1)] == pytest.approx(0.1865, abs=0.012)
    assert not (conclusion.diagnostics.is_heteroskedastic or conclusion.diagnostics.is_autocorrelated)
    assert conclusion.selection_reason is conclusion.robust_reason is conclusion.caution is None


@pytest.mark.parametrize(
    ("alternative", "test", "outcome", "rejected_indices", "reason"),
    [
        ("y ~ z", "auto", PairOutcome.BOTH_REJECTED, (0, 1), None),
        ("y ~ z", "vuong", PairOutcome.NEITHER_REJECTED, (), None),
        ("y ~ w", "hotelling", PairOutcome.SECOND_REJECTED, (1,), None),
        ("y ~ x + z", "cox", PairOutcome.FIRST_REJECTED, (0,), SelectionReason.REQUESTED_NOT_APPLICABLE),
        ("y ~ x + w", "auto", PairOutcome.RESTRICTED_NOT_REJECTED, (), SelectionReason.NESTED),
        ("y ~ I(2*x)", "auto", PairOutcome.EQUIVALENT, (), None),
        ("log(y) ~ x", "auto", PairOutcome.NEITHER_REJECTED, (), SelectionReason.DIFFERENT_SCALES),
    ],
)
def test_outcome_and_selection_reason(alternative, test, outcome, rejected_indices, reason):
    actual = compute_conclusion(load_small_study("y ~ x", alternative), (TEST, test))
    assert (actual.outcome, actual.rejected_indices, actual.selection_reason) == (outcome, rejected_indices, reason)
    assert actual.vuong_finding is (VuongFinding.INDISTINGUISHABLE if test == "vuong" else None)


def test_fallback_tests_have_a_selection_reason(tmp_path):
    wool = load_study(INPUTS_DIRECTORY / "textbook" / "wool.csv", "cycles ~ len + amp", "log(cycles) ~ len + amp")
    out_of_domain = compute_conclusion(wool, (COVARIANCE, "plain"))
    assert (out_of_domain.test.id, out_of_domain.selection_reason) == ("cross_scale_j", SelectionReason.PE_UNDEFINED)
    saturated = compute_conclusion(load_small_study("y ~ 1", "log(y) ~ 1"))
    assert (saturated.test.id, saturated.selection_reason) == ("vuong", SelectionReason.J_AND_PE_NOT_APPLICABLE)
    y = np.random.default_rng(1).normal(size=80).cumsum()
    random_walk = compute_conclusion(load_arrays(tmp_path, ["diff(y) ~ 1", "diff(y) ~ lag(y)"], y=y), (DRAWS, 99))
    assert (random_walk.test.id, random_walk.selection_reason) == ("dickey_fuller", SelectionReason.UNIT_ROOT)


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ([], ("lr_ar1", SelectionReason.AUTOCORRELATED_SERIES, None, None)),
        ([(TEST, "j")], ("j_newey_west", None, RobustReason.AUTOCORRELATION, None)),
        ([(COVARIANCE, "newey_west")], ("j_newey_west", None, None, None)),
        ([(COVARIANCE, "plain")], ("j", None, None, PairCaution.IGNORED_AUTOCORRELATION)),
    ],
)
def test_autocorrelated_series_selects_its_test(settings, expected, tmp_path):
    x, z, errors = simulate_ar1(np.random.default_rng(2).normal(size=(3, 80)), 0.7, 0)
    study = load_arrays(tmp_path, ["y ~ x", "y ~ z"], y=x + errors, x=x, z=z, year=1900 + np.arange(80))
    actual = compute_conclusion(study, (DRAWS, 199), *settings)
    assert (actual.test.id, actual.selection_reason, actual.robust_reason, actual.caution) == expected


@pytest.mark.parametrize(
    ("formulas", "covariance", "expected"),
    [
        (["y ~ x", "y ~ z"], "auto", ("j_cluster", RobustReason.CLUSTERING, None)),
        (["y ~ x", "y ~ z"], "hc3", ("j_hc3", None, PairCaution.IGNORED_CLUSTERING)),
        (["y ~ x", "y ~ x + firm"], "auto", ("nested_f", None, None)),
        (["y ~ x + firm", "y ~ z"], "auto", ("encompassing_cluster", RobustReason.CLUSTERING, None)),
        (["y ~ x", "y ~ x + factor(year)"], "auto", ("nested_f", None, PairCaution.IGNORED_CLUSTERING)),
    ],
)
def test_panel_selects_its_test(formulas, covariance, expected):
    """There are 9 firms, which are too few to test 9 year dummies."""
    frame = replace(DESIGNS["firms"], n=90).generate(np.random.default_rng(1))
    actual = compute_conclusion(build_workspace(frame, formulas).study, (DRAWS, 199), (COVARIANCE, covariance))
    assert (actual.test.id, actual.robust_reason, actual.caution) == expected


def test_cluster_covariance_needs_a_group():
    with pytest.raises(InputError, match="needs a group"):
        compute_conclusion(load_small_study("y ~ x", "y ~ z"), (COVARIANCE, "cluster"))


def test_vuong_decides_when_only_the_errors_tell_the_scales_apart(tmp_path):
    x, errors = np.random.default_rng(0).normal(size=(2, 200))
    study = load_arrays(tmp_path, ["y ~ x", "log(y) ~ x"], y=np.exp(0.1 * x + 0.6 * errors), x=x)
    actual = compute_conclusion(study, (DRAWS, 199))
    assert (actual.test.id, actual.selection_reason) == ("vuong", SelectionReason.PE_INCONCLUSIVE)
    assert actual.rejected_indices == (0,)
    assert not compute_conclusion(study, (DRAWS, 199), (TEST, "pe")).rejected_indices


def test_heteroskedasticity_selects_hc3_or_gives_a_caution(tmp_path):
    x, z, noise = np.random.default_rng(1).normal(size=(3, 300))
    study = load_arrays(tmp_path, ["y ~ x", "y ~ z"], y=x + np.exp(z / 2) * noise, x=x, z=z)
    automatic = compute_conclusion(study)
    assert (automatic.test.id, automatic.robust_reason) == ("j_hc3", RobustReason.HETEROSKEDASTICITY)
    assert compute_conclusion(study, (COVARIANCE, "plain")).caution is PairCaution.IGNORED_HETEROSKEDASTICITY


def test_autocorrelated_errors_give_cautions_on_row_order_and_lags(tmp_path):
    y, x = simulate_ar1(np.random.default_rng(3).normal(size=(2, 200)), 0.95, 0)
    spurious = compute_conclusion(load_arrays(tmp_path, ["y ~ 1", "y ~ x"], y=y, x=x))
    assert spurious.caution is PairCaution.DEPENDS_ON_ROW_ORDER
    assert spurious.outcome is PairOutcome.RESTRICTED_NOT_REJECTED
    assert spurious.classical_p_values == (pytest.approx(scipy.stats.linregress(x, y).pvalue), None)
    lagged = compute_conclusion(load_arrays(tmp_path, ["y ~ lag(y)", "y ~ x"], y=simulate_ar1(y, 0.6, 0), x=x))
    assert (lagged.test.id, lagged.caution) == ("j_newey_west", PairCaution.AUTOCORRELATION_WITH_LAGGED_RESPONSE)


def test_level_below_the_smallest_p_value_gives_a_caution():
    conclusion = compute_conclusion(load_small_study("y ~ x", "log(y) ~ x"), (DRAWS, 19), (LEVEL, 0.001))
    assert conclusion.caution is PairCaution.TOO_FEW_DRAWS


@pytest.mark.parametrize(
    ("draws", "level", "expected"), [(999, 0.1865, PairCaution.WITHIN_MONTE_CARLO_ERROR), (999, 0.4, None)]
)
def test_p_value_near_the_level_gives_a_caution(draws, level, expected):
    study = load_reference_workspace("radiata_pine").study
    assert compute_conclusion(study, (DRAWS, draws), (LEVEL, level)).caution is expected
