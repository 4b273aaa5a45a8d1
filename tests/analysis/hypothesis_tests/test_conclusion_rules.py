"""The rules for cautions and Vuong findings, on constructed reports."""

from unittest.mock import patch

import pytest

from nnsel_gui.analysis.hypothesis_tests.conclusion import PairCaution, VuongFinding, build_conclusion
from nnsel_gui.analysis.hypothesis_tests.settings import COVARIANCE, DRAWS
from nnsel_gui.analysis.structure import Source, Structure
from nnsel_gui.analysis.workspace import Workspace
from nnsel_gui.core.hypothesis_tests.equal_fit import VuongResult
from nnsel_gui.core.hypothesis_tests.model_pair import DirectionResult
from nnsel_gui.core.hypothesis_tests.residual_diagnostics import ResidualDiagnostics
from nnsel_gui.core.hypothesis_tests.results import PairTestResult
from nnsel_gui.core.hypothesis_tests.runner import TESTS, PairTestReport
from nnsel_gui.core.linear_model.row_structure import ErrorModel
from nnsel_gui.study.common_settings import LEVEL
from tests.analysis.hypothesis_tests.support import build_workspace, load_small_study
from tests.core.hypothesis_tests.reference_implementation import create_counter

AUTOCORRELATED = ResidualDiagnostics(is_autocorrelated=True)
HETEROSKEDASTIC = ResidualDiagnostics(is_heteroskedastic=True)
WELL_BEHAVED = ResidualDiagnostics()


def create_result(test_id, p_value, counters=(None, None)):
    return PairTestResult(TESTS[test_id], (DirectionResult(1.0, p_value),) * 2, counters)


def conclude_results(results, *settings, diagnostics=WELL_BEHAVED, has_lagged_response=False):
    """Build the conclusion of a report whose deciding test is that of `results[-1]`."""
    results_by_id, primary = {result.test.id: result for result in results}, results[-1]
    fields = (primary.test.get_variant().id, None, diagnostics, has_lagged_response, False, False, False)
    workspace = build_workspace(load_small_study("y ~ x", "y ~ z"), *settings)
    series = Structure(time_source=Source.RESIDUALS, error_model=ErrorModel.AR1)
    with patch.object(Workspace, "structure", series if diagnostics.is_autocorrelated else Structure()):
        return build_conclusion(PairTestReport((0, 1), results_by_id, primary, *fields), workspace)


def test_pending_test_gives_no_caution_on_the_row_order():
    results = [create_result("encompassing", 0.01), create_result("encompassing_newey_west", 0.5)]
    assert conclude_results(results, diagnostics=AUTOCORRELATED).caution is None


@pytest.mark.parametrize(
    ("test_id", "classical_p", "diagnostics", "covariance", "expected"),
    [
        ("encompassing_newey_west", 0.01, AUTOCORRELATED, "auto", PairCaution.DEPENDS_ON_ROW_ORDER),
        ("encompassing_newey_west", 0.4, AUTOCORRELATED, "auto", None),
        ("encompassing_newey_west", 0.01, AUTOCORRELATED, "newey_west", None),
        ("encompassing_hc3", 0.4, AUTOCORRELATED, "hc3", PairCaution.IGNORED_AUTOCORRELATION),
        ("encompassing_hc3", 0.01, HETEROSKEDASTIC, "auto", None),
        ("encompassing", 0.5, HETEROSKEDASTIC, "plain", PairCaution.IGNORED_HETEROSKEDASTICITY),
        ("vuong", 0.5, HETEROSKEDASTIC, "auto", None),
    ],
)
def test_caution_for_each_covariance(test_id, classical_p, diagnostics, covariance, expected):
    counters = (create_counter(draws=99, exceedances=49),) * 2
    results = [create_result("encompassing", classical_p), create_result(test_id, 0.5, counters)]
    assert conclude_results(results, (COVARIANCE, covariance), diagnostics=diagnostics).caution is expected


@pytest.mark.parametrize(
    ("diagnostics", "expected"),
    [(AUTOCORRELATED, PairCaution.AUTOCORRELATION_WITH_LAGGED_RESPONSE), (WELL_BEHAVED, None)],
)
def test_lagged_response_gives_a_caution_only_with_autocorrelation(diagnostics, expected):
    results = [create_result("encompassing", 0.5)]
    assert conclude_results(results, diagnostics=diagnostics, has_lagged_response=True).caution is expected


@pytest.mark.parametrize(
    ("draws", "exceedances", "level", "expected"),
    [
        # p = 0.1 with a standard error of 0.003.
        (9999, 999, 0.0945, PairCaution.WITHIN_MONTE_CARLO_ERROR),
        (9999, 999, 0.1055, PairCaution.WITHIN_MONTE_CARLO_ERROR),
        (9999, 999, 0.0935, None),
        # The smallest p-value is 1/20.
        (19, 19, 0.05, None),
        (19, 19, 0.049, PairCaution.TOO_FEW_DRAWS),
    ],
)
def test_monte_carlo_cautions_apply_only_to_a_finished_simulation(draws, exceedances, level, expected):
    results = [create_result("j", 0.5, (create_counter(draws=draws, exceedances=exceedances),) * 2)]
    assert conclude_results(results, (DRAWS, draws), (LEVEL, level)).caution is expected
    assert conclude_results(results, (DRAWS, draws + 1), (LEVEL, level)).caution is None


@pytest.mark.parametrize(
    ("variance_p", "corrected_statistic", "expected"),
    [
        (0.051, -1.0, VuongFinding.INDISTINGUISHABLE),
        (0.05, -0.1, VuongFinding.REVERSED_BY_PENALTY),
        (0.05, 0.1, VuongFinding.PENALISED),
        (0.05, 3.0, None),
    ],
)
def test_vuong_finding(variance_p, corrected_statistic, expected):
    unused_fields = dict.fromkeys(("variance_statistic", "aic_difference", "bic_difference", "difference_se"), 1.0)
    directions = tuple(
        VuongResult(
            sign * 3.0,
            0.003,
            corrected_statistic=sign * corrected_statistic,
            variance_p_value=variance_p,
            **unused_fields,
        )
        for sign in (1, -1)
    )
    assert conclude_results([PairTestResult(TESTS["vuong"], directions)]).vuong_finding is expected
