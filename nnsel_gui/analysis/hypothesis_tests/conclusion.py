"""The conclusion of the deciding test of one pair, for the Tests tab and the Summary tab."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto

from nnsel_gui.analysis.hypothesis_tests.settings import (
    COVARIANCE,
    DRAWS,
    TEST,
    TEST_SETTINGS,
    get_requested_tests,
    run_configured_tests,
)
from nnsel_gui.analysis.structure import Adjustment, Source
from nnsel_gui.analysis.workspace import Workspace
from nnsel_gui.core.errors import Unavailable
from nnsel_gui.core.hypothesis_tests.definitions import (
    PairScope,
    PairTest,
    cross_scale_j,
    encompassing,
    j,
    lr_ar1,
    nested_f,
    pe,
)
from nnsel_gui.core.hypothesis_tests.equal_fit import VuongResult
from nnsel_gui.core.hypothesis_tests.model_pair import DirectionResult
from nnsel_gui.core.hypothesis_tests.residual_diagnostics import ResidualDiagnostics
from nnsel_gui.core.hypothesis_tests.results import PairOutcome, PairTestResult
from nnsel_gui.core.hypothesis_tests.runner import TESTS, PairTestReport
from nnsel_gui.core.linear_model.robust import CovarianceType
from nnsel_gui.core.linear_model.row_structure import ErrorModel
from nnsel_gui.core.progress import Step
from nnsel_gui.study.common_settings import LEVEL

CONCLUSION_SETTINGS = (*TEST_SETTINGS, LEVEL)


class SelectionReason(Enum):
    """Why the deciding test is neither the default nor the requested one."""

    REQUESTED_NOT_APPLICABLE = auto()  # see `PairConclusion.requested_test`
    UNIT_ROOT = auto()
    AUTOCORRELATED_SERIES = auto()
    DUMMIES_IN_DISPUTE = auto()
    NESTED = auto()
    PE_UNDEFINED = auto()
    PE_INCONCLUSIVE = auto()  # but the likelihoods differ significantly
    DIFFERENT_SCALES = auto()
    J_AND_PE_NOT_APPLICABLE = auto()


class RobustReason(Enum):
    """Why a robust covariance was selected automatically."""

    CLUSTERING = auto()
    AUTOCORRELATION = auto()
    HETEROSKEDASTICITY = auto()
    LOCAL_EXCESS_VARIANCE = auto()


class PairCaution(Enum):
    """Why the outcome is unreliable."""

    AUTOCORRELATION_WITH_LAGGED_RESPONSE = auto()
    IGNORED_CLUSTERING = auto()
    IGNORED_AUTOCORRELATION = auto()
    DEPENDS_ON_ROW_ORDER = auto()  # see `PairConclusion.classical_p_values`
    IGNORED_HETEROSKEDASTICITY = auto()
    WITHIN_MONTE_CARLO_ERROR = auto()
    TOO_FEW_DRAWS = auto()


class VuongFinding(Enum):
    """What qualifies the outcome of Vuong's test."""

    INDISTINGUISHABLE = auto()  # the variance test is not significant
    REVERSED_BY_PENALTY = auto()  # the model with the higher likelihood has the higher BIC
    PENALISED = auto()  # the p-value includes BIC's penalty


@dataclass(frozen=True)
class PairConclusion:
    """The decision on one pair of models at the significance level `level`."""

    pair: tuple[int, int]  # model indices; "first" and "second" in `outcome` refer to this order
    level: float
    outcome: PairOutcome
    diagnostics: ResidualDiagnostics
    untested_reason: Unavailable | None = None
    result: PairTestResult | None = None  # of the deciding test; None if no test applies
    p_values: tuple[float | None, ...] = (None, None)  # with each model of `pair` as the null
    p_value_errors: tuple[float, ...] = (math.nan, math.nan)  # Monte Carlo standard errors; NaN if not simulated
    rejected_indices: tuple[int, ...] = ()  # model indices
    vuong_finding: VuongFinding | None = None
    requested_test: PairTest | None = None
    selection_reason: SelectionReason | None = None
    robust_reason: RobustReason | None = None
    caution: PairCaution | None = None
    adjusted_for: tuple[Adjustment, ...] = ()  # the terms that the deciding test adds to both models
    # The test of the models as written, with independent errors of constant variance, if another one decides.
    classical_test: PairTest | None = None
    classical_p_values: tuple[float | None, ...] = (None, None)  # exact or asymptotic, as other programs print them

    @property
    def test(self) -> PairTest | None:
        """The deciding test."""
        return self.result.test if self.result else None

    @property
    def is_robust(self) -> bool:
        """Whether the deciding test allows for unequal variances or dependent errors."""
        return self.test is not None and (self.test is lr_ar1 or self.test.covariance is not CovarianceType.CLASSICAL)


def iter_conclusion_steps(workspace: Workspace, pair: tuple[int, int]) -> Iterator[Step[PairConclusion]]:
    """Yield the conclusion on `pair` as its simulation proceeds. It depends on CONCLUSION_SETTINGS."""
    for step in run_configured_tests(workspace, pair):
        yield step.with_result(build_conclusion(step.result, workspace) if step.result else None)


def build_conclusion(report: PairTestReport, workspace: Workspace) -> PairConclusion:
    """Apply the significance level in `workspace` to the deciding test of `report`."""
    level, result = workspace[LEVEL], report.primary_result
    if not result:
        return PairConclusion(report.pair, level, report.get_outcome(level), report.diagnostics, report.untested_reason)
    classical = report.results.get(report.classical_test_id or "")
    if not (classical and classical.is_complete and (classical.test is not result.test or result.is_adjusted)):
        classical = None
    directions = classical.directions if classical else (None, None)
    classical_p_values = tuple(item.p_value if isinstance(item, DirectionResult) else None for item in directions)
    return PairConclusion(
        report.pair,
        level,
        result.get_outcome(level),
        report.diagnostics,
        result=result,
        p_values=(result.get_decision_p_value(0), result.get_decision_p_value(1)),
        p_value_errors=tuple(counter.standard_error if counter else math.nan for counter in result.counters),
        rejected_indices=tuple(report.pair[index] for index in (0, 1) if result.is_rejected(index, level)),
        vuong_finding=_get_vuong_finding(result, level),
        requested_test=TESTS.get(workspace[TEST]),
        selection_reason=_get_selection_reason(report, result.test, workspace),
        robust_reason=_get_robust_reason(report.diagnostics, result.test) if workspace[COVARIANCE] == "auto" else None,
        caution=_get_caution(report, result, classical_p_values, workspace),
        adjusted_for=workspace.structure.adjusted_for,
        classical_test=classical.test if classical else None,
        classical_p_values=classical_p_values,
    )


def _get_vuong_finding(result: PairTestResult, level: float) -> VuongFinding | None:
    if not isinstance(vuong := result.directions[0], VuongResult):
        return None
    if vuong.variance_p_value > level:
        return VuongFinding.INDISTINGUISHABLE
    if vuong.is_reversed_by_penalty:
        return VuongFinding.REVERSED_BY_PENALTY
    return VuongFinding.PENALISED if vuong.corrected_statistic != vuong.statistic else None


def _get_selection_reason(report: PairTestReport, test: PairTest, workspace: Workspace) -> SelectionReason | None:
    requested, classical = TESTS.get(workspace[TEST]), test.get_variant()
    if requested and requested is not classical:
        return SelectionReason.REQUESTED_NOT_APPLICABLE
    if report.has_unit_root and not requested:
        return SelectionReason.UNIT_ROOT
    if test is lr_ar1 and report.diagnostics.is_autocorrelated and not requested:
        return SelectionReason.AUTOCORRELATED_SERIES
    if report.has_disputed_dummies and report.diagnostics.is_clustered and classical in (nested_f, encompassing):
        return SelectionReason.DUMMIES_IN_DISPUTE
    if classical is cross_scale_j and not requested and pe.id in get_requested_tests(workspace):
        return SelectionReason.PE_UNDEFINED
    if report.is_pe_inconclusive:
        return SelectionReason.PE_INCONCLUSIVE
    if test.scope is PairScope.NESTED:
        return SelectionReason.NESTED
    if test.scope is PairScope.ACROSS_SCALES:
        return SelectionReason.DIFFERENT_SCALES
    if not requested and classical is not j and j.id in get_requested_tests(workspace):
        return SelectionReason.J_AND_PE_NOT_APPLICABLE
    return None


def _get_robust_reason(diagnostics: ResidualDiagnostics, test: PairTest) -> RobustReason | None:
    if test.covariance is CovarianceType.CLASSICAL or test.covariance is not diagnostics.covariance:
        return None
    if diagnostics.is_clustered:
        return RobustReason.CLUSTERING
    if diagnostics.is_autocorrelated:
        return RobustReason.AUTOCORRELATION
    return RobustReason.HETEROSKEDASTICITY if diagnostics.is_heteroskedastic else RobustReason.LOCAL_EXCESS_VARIANCE


def _get_caution(
    report: PairTestReport, result: PairTestResult, classical_p_values: tuple[float | None, ...], workspace: Workspace
) -> PairCaution | None:
    diagnostics, covariance, level = report.diagnostics, result.test.covariance, workspace[LEVEL]
    structure = workspace.structure
    is_grouped = diagnostics.is_clustered or structure.error_model is ErrorModel.RANDOM_INTERCEPT
    if is_grouped and covariance is not CovarianceType.CLUSTER and not report.has_disputed_dummies:
        return PairCaution.IGNORED_CLUSTERING
    if structure.error_model is ErrorModel.AR1 and report.has_lagged_response:
        return PairCaution.AUTOCORRELATION_WITH_LAGGED_RESPONSE
    if diagnostics.is_autocorrelated and result.test is not lr_ar1 and covariance is not CovarianceType.NEWEY_WEST:
        return PairCaution.IGNORED_AUTOCORRELATION
    differs = result.get_outcome(level) is not PairOutcome.PENDING and any(
        p is not None and (p <= level) != result.is_rejected(index, level) for index, p in enumerate(classical_p_values)
    )
    if differs and structure.time_source is Source.RESIDUALS and workspace[COVARIANCE] == "auto":
        return PairCaution.DEPENDS_ON_ROW_ORDER
    assumes_homoskedasticity = covariance is CovarianceType.CLASSICAL and result.test.scope is not PairScope.ANY_SCALES
    if diagnostics.is_heteroskedastic and assumes_homoskedasticity:
        return PairCaution.IGNORED_HETEROSKEDASTICITY
    for counter in result.counters:
        if counter and counter.draws == workspace[DRAWS]:
            if abs(counter.p_value - level) < 2 * counter.standard_error:
                return PairCaution.WITHIN_MONTE_CARLO_ERROR
            if level * (1 + counter.draws) < 1:
                return PairCaution.TOO_FEW_DRAWS
    return None
