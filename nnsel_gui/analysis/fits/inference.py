"""Selects the regression and the covariance estimator behind the standard errors and intervals of the Fits tab."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from nnsel_gui.analysis.error_models import fit_error_model, has_chosen_error_model
from nnsel_gui.analysis.hypothesis_tests.covariance import select_covariance
from nnsel_gui.analysis.structure import Adjustment
from nnsel_gui.analysis.workspace import Workspace
from nnsel_gui.core.error_models.likelihood import GeneralizedComparison
from nnsel_gui.core.errors import InputError
from nnsel_gui.core.hypothesis_tests.lags import find_response_lags
from nnsel_gui.core.linear_model import covariance as estimators
from nnsel_gui.core.linear_model.coefficients import CoefficientEstimates, estimate_coefficients
from nnsel_gui.core.linear_model.fit import Fit
from nnsel_gui.core.linear_model.robust import CovarianceType, resolve_lag
from nnsel_gui.core.linear_model.row_regression import RowRegression, WhitenedRegression
from nnsel_gui.core.linear_model.row_structure import ErrorModel
from nnsel_gui.i18n import Message
from nnsel_gui.study.settings import AUTOMATIC, ChoiceSetting, NumberSetting

STANDARD_ERRORS = ChoiceSetting(
    "fits.standard_errors", Message("Standard errors"),
    Message("Automatic follows the verdict's covariance and the structure of the rows. HC3 is robust to "
            "heteroskedasticity, Newey-West to autocorrelation as well, and cluster to any correlation in a group."),
    "auto", options={"auto": AUTOMATIC, **{covariance.value: covariance.label for covariance in CovarianceType}},
)  # fmt: skip
LAG: NumberSetting[int | None] = NumberSetting(
    "fits.standard_errors_lag", Message("Lag"), Message("The maximum lag of the autocorrelation in Newey-West errors."),
    None, minimum=0, maximum=10**6, integer=True,
    is_visible=lambda study: study[STANDARD_ERRORS] == CovarianceType.NEWEY_WEST.value,
)  # fmt: skip


@dataclass(frozen=True)
class InferenceMethod:
    """How standard errors are computed. The default is the textbook's, for the models as written."""

    covariance: CovarianceType = CovarianceType.CLASSICAL
    lag: int = 0  # of Newey-West errors
    error_model: ErrorModel = ErrorModel.INDEPENDENT  # otherwise the estimates are by generalised least squares
    adjusted_for: tuple[Adjustment, ...] = ()
    has_classical_minimum: bool = False  # a standard error is the larger of the robust and the classical one

    @property
    def changes_estimates(self) -> bool:
        """Whether the estimates differ from those of least squares on the models as written."""
        return self.error_model is not ErrorModel.INDEPENDENT or bool(self.adjusted_for)

    @property
    def has_satterthwaite_df(self) -> bool:
        """Whether each coefficient has its own degrees of freedom."""
        is_jackknife = self.covariance in (CovarianceType.HC3, CovarianceType.CLUSTER)
        return is_jackknife or self.error_model is ErrorModel.RANDOM_INTERCEPT


TEXTBOOK_METHOD = InferenceMethod()


def select_inference_method(workspace: Workspace) -> InferenceMethod:
    """Return the method that the setting asks for. A chosen covariance applies to the models as written."""
    if workspace[STANDARD_ERRORS] == STANDARD_ERRORS.default:
        return select_automatic_method(workspace)
    covariance = CovarianceType(workspace[STANDARD_ERRORS])
    if covariance is CovarianceType.CLUSTER and workspace.structure.group is None:
        raise InputError(Message("Cluster-robust standard errors need a group. Choose the group's column."))
    return InferenceMethod(covariance, _select_lag(workspace, covariance), select_written_method(workspace).error_model)


def select_written_method(workspace: Workspace) -> InferenceMethod:
    """Return classical inference on the models as written, which include an error model if the user chose it."""
    is_chosen = has_chosen_error_model(workspace)
    return InferenceMethod(error_model=workspace.structure.error_model) if is_chosen else TEXTBOOK_METHOD


def select_automatic_method(workspace: Workspace) -> InferenceMethod:
    """Return the method of the adjusted analysis.

    Cluster-robust errors allow for any dependence within a group, so they keep the least-squares estimates. Otherwise
    dependent errors need generalised least squares: Newey-West errors alone are far too small in a persistent series.
    """
    structure = workspace.structure
    if has_chosen_error_model(workspace):
        return InferenceMethod(error_model=structure.error_model, adjusted_for=structure.adjusted_for)
    covariance = select_covariance(workspace)
    if structure.error_model is not ErrorModel.INDEPENDENT and any(fit.absorbed for fit in workspace.comparison.fits):
        # Robust errors on whitened rows would need the dummies.
        covariance = covariance if covariance is CovarianceType.CLUSTER else CovarianceType.CLASSICAL
    error_model = ErrorModel.INDEPENDENT if covariance is CovarianceType.CLUSTER else structure.error_model
    has_minimum = covariance is CovarianceType.NEWEY_WEST
    lag = _select_lag(workspace, covariance)
    return InferenceMethod(covariance, lag, error_model, structure.adjusted_for, has_minimum)


def get_inference_fit(workspace: Workspace, method: InferenceMethod, model_index: int) -> Fit:
    """Return the least-squares fit that `method` starts from. Its labels begin with those of the model as written."""
    return (workspace.adjusted_comparison if method.adjusted_for else workspace.comparison).fits[model_index]


def estimate_error_parameter(workspace: Workspace, method: InferenceMethod, model_index: int) -> float:
    """Return the parameter of the error model of `method`, or 0 if it has none or the likelihood has no maximum."""
    generalized = _fit_error_model(workspace, method)
    return float(np.nan_to_num(generalized.fits[model_index].parameter)) if generalized else 0.0


def build_regression(workspace: Workspace, method: InferenceMethod, model_index: int) -> RowRegression:
    """Fit one model by ordinary or generalised least squares, as `method` says."""
    fit, parameter = (
        get_inference_fit(workspace, method, model_index),
        estimate_error_parameter(workspace, method, model_index),
    )
    if not parameter or not (generalized := _fit_error_model(workspace, method)):
        return RowRegression(fit)
    if fit.absorbed and method.covariance is CovarianceType.CLASSICAL:
        regression = RowRegression(fit)
        regression.projection, covariance = generalized.fits[model_index].estimate_projection(parameter)
        regression.transform = np.linalg.cholesky(covariance / fit.mse)
        return regression
    whiten_rows, nuisance = partial(generalized.error_model.whiten_rows, parameter=parameter), None
    starts = workspace.structure.rows.series_starts
    is_autocorrelated = starts is not None and method.error_model is ErrorModel.AR1
    if is_autocorrelated and find_response_lags(fit, workspace.comparison.positions):
        # The estimates of ρ and of the lag's coefficient are correlated.
        shift = WhitenedRegression(fit, whiten_rows).projection - fit.projection
        nuisance = np.roll(fit.compute_residuals() - shift @ fit.compute_row_basis(), 1)
        nuisance[starts] = 0
    return WhitenedRegression(fit, whiten_rows, nuisance)


def build_estimator(workspace: Workspace, method: InferenceMethod) -> estimators.CovarianceEstimator:
    """Return the estimator of `method` on the sample's rows."""
    rows = workspace.structure.rows
    match method.covariance:
        case CovarianceType.CLASSICAL:
            is_whitened = method.error_model is ErrorModel.RANDOM_INTERCEPT
            return estimators.ClassicalEstimator(rows.group_codes if is_whitened else None)
        case CovarianceType.HC3:
            return estimators.HC3Estimator()
        case CovarianceType.NEWEY_WEST:
            return estimators.NeweyWestEstimator(method.lag, rows.time_steps)
        case CovarianceType.CLUSTER:
            assert rows.group_codes is not None
            return estimators.ClusterEstimator(rows.group_codes)


def infer_coefficients(workspace: Workspace, method: InferenceMethod, model_index: int) -> CoefficientEstimates:
    """Estimate the coefficients that a model has as written, with their standard errors under `method`."""
    regression = build_regression(workspace, method, model_index)
    estimates = estimate_coefficients(regression, build_estimator(workspace, method))
    if method.has_classical_minimum:
        classical = estimate_coefficients(regression, estimators.ClassicalEstimator())
        estimates = classical.select_larger_errors(estimates)
    return estimates.select_first(len(workspace.comparison.fits[model_index].labels))


def _fit_error_model(workspace: Workspace, method: InferenceMethod) -> GeneralizedComparison | None:
    if method.error_model is ErrorModel.INDEPENDENT:
        return None
    return fit_error_model(workspace, as_written=has_chosen_error_model(workspace) and not method.adjusted_for)


def _select_lag(workspace: Workspace, covariance: CovarianceType) -> int:
    return resolve_lag(workspace.comparison.n, workspace[LAG]) if covariance is CovarianceType.NEWEY_WEST else 0
