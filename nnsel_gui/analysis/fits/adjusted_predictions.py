"""Predicts a batch of new rows with their own weights and variances, and under the structure of the rows."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from nnsel_gui.analysis.error_models import has_chosen_error_model
from nnsel_gui.analysis.fits import inference, new_rows
from nnsel_gui.analysis.fits.inference import STANDARD_ERRORS, InferenceMethod
from nnsel_gui.analysis.fits.row_times import locate_rows
from nnsel_gui.analysis.workspace import Workspace
from nnsel_gui.core.arrays import FloatArray, IntArray
from nnsel_gui.core.errors import InputError
from nnsel_gui.core.linear_model import variance_function as variances
from nnsel_gui.core.linear_model.covariance import ClassicalEstimator
from nnsel_gui.core.linear_model.prediction import Prediction
from nnsel_gui.core.linear_model.prediction_error import ConditionalErrors, adjust_prediction, condition_on_neighbours
from nnsel_gui.core.linear_model.robust import CovarianceType
from nnsel_gui.core.linear_model.row_regression import RowRegression
from nnsel_gui.core.linear_model.row_structure import ErrorModel
from nnsel_gui.data.table import Table

_MAX_RHO = 0.999


@dataclass(frozen=True)
class AdjustedPrediction:
    """One model's predictions."""

    as_written: Prediction
    adjusted: Prediction
    variance_predictors: tuple[str | None, ...] = ()  # the columns that the variance depends on; None is the mean


class BatchPredictor:
    """Predicts `rows` of the data's `table`, or all the rows of an entered `table` if that is None."""

    def __init__(self, workspace: Workspace, table: Table, rows: IntArray | None) -> None:
        self._workspace, self._table, self._rows = workspace, table, rows
        self._is_automatic = workspace[STANDARD_ERRORS] == STANDARD_ERRORS.default
        self._times = None if rows is None else locate_rows(workspace, rows)
        self._variance_rows = variances.select_variance_rows(workspace.comparison.n)
        self.weights = new_rows.get_relative_weights(workspace, table, rows)
        self.method = self._select_method()

    @property
    def lacks_times(self) -> bool:
        """Whether the rows' times would change their predictions, but are unknown."""
        structure = self._workspace.structure
        return self._times is None and (structure.error_model is ErrorModel.AR1 or bool(structure.adjusted_for))

    def predict_model(self, model_index: int) -> AdjustedPrediction:
        """Predict from one model. Raises InputError if the table lacks its predictors."""
        workspace, method = self._workspace, self.method
        as_written = prediction = self._predict_rows(model_index)
        if method.adjusted_for:
            assert self._times is not None
            prediction = self._predict_rows(model_index, self._times.common_columns)
        if prediction.fit.is_perfect or (method == inference.TEXTBOOK_METHOD and not self._is_automatic):
            return AdjustedPrediction(as_written, prediction)
        regression = inference.build_regression(workspace, method, model_index)
        is_model_based = method.has_classical_minimum and method.error_model is not ErrorModel.INDEPENDENT
        estimator = ClassicalEstimator() if is_model_based else inference.build_estimator(workspace, method)
        function, predictors = self._fit_variance_function(regression, prediction)
        covariance, conditional = estimator.estimate_covariance(regression), self._condition_errors(model_index)
        is_correlated = estimator.covariance_type in (CovarianceType.CLUSTER, CovarianceType.NEWEY_WEST)
        adjusted = adjust_prediction(prediction, regression, covariance, function, conditional, is_correlated)
        return AdjustedPrediction(as_written, adjusted, predictors)

    def _select_method(self) -> InferenceMethod:
        workspace, structure = self._workspace, self._workspace.structure
        method = inference.select_inference_method(workspace)
        if self._times is None:
            method = replace(method, adjusted_for=())
        if has_chosen_error_model(workspace):
            for fit in workspace.comparison.fits:
                fit.require_dummies()
            return method
        if self._times is None or any(fit.absorbed for fit in workspace.comparison.fits):
            return replace(method, error_model=ErrorModel.INDEPENDENT)
        # In a panel too, the neighbouring periods' errors predict a new row's.
        is_autocorrelated = self._is_automatic and structure.error_model is ErrorModel.AR1
        return replace(method, error_model=ErrorModel.AR1) if is_autocorrelated else method

    def _predict_rows(self, model_index: int, common_columns: tuple[FloatArray, ...] = ()) -> Prediction:
        strict = self._rows is None
        prediction = new_rows.predict_table(
            self._workspace, model_index, self._table, self._rows, strict, common_columns
        )
        return replace(prediction, weights=np.nan_to_num(self.weights, nan=1.0))

    def _condition_errors(self, model_index: int) -> ConditionalErrors | None:
        workspace = self._workspace
        if self.method.error_model is not ErrorModel.AR1 or self._times is None:
            return None
        rho = inference.estimate_error_parameter(workspace, self.method, model_index)
        # The bias is −(1 + 3ρ) / n with an estimated mean, and −(2 + 4ρ) / n with a trend; more near a unit root.
        bias = 2 * (2 + 4 * rho) / workspace.comparison.n if rho > 0 else 0.0
        return condition_on_neighbours(self._times.neighbours, rho, max(rho, min(rho + bias, _MAX_RHO)))

    @cached_property
    def _variance_predictors(self) -> dict[str, tuple[FloatArray, FloatArray]]:
        """The columns of all the models, since a model's variance may depend on a predictor that its mean lacks."""
        sample, time_index = self._workspace.sample, None if self._rows is None else self._workspace.data.time_index
        columns: dict[str, tuple[FloatArray, FloatArray]] = {}
        for design, spec in zip(sample.designs, sample.design_specs, strict=True):
            if not columns.keys() >= set(design.labels):
                with suppress(InputError):  # the entered rows lack this model's predictors
                    new_columns = spec.build_design(self._table, time_index=time_index).columns
                    for label, column, new_column in zip(design.labels, design.columns, new_columns, strict=True):
                        columns[label] = (
                            column[self._variance_rows],
                            new_column if self._rows is None else new_column[self._rows],
                        )
        labels, indices = list(columns), variances.select_variance_predictors([pair[0] for pair in columns.values()])
        return {labels[index]: columns[labels[index]] for index in indices}

    def _fit_variance_function(
        self, regression: RowRegression, prediction: Prediction
    ) -> tuple[variances.VarianceFunction | None, tuple[str | None, ...]]:
        if not self._is_automatic and self.method.covariance is CovarianceType.CLASSICAL:
            return None, ()
        rows, fit = self._variance_rows, prediction.fit
        predictors: dict[str | None, tuple[FloatArray, FloatArray]] = dict(self._variance_predictors.items())
        if fit.p > 2 or not predictors:
            predictors[None] = fit.compute_fitted_response()[rows], prediction.linear_predictor
        terms = variances.build_variance_terms(*zip(*predictors.values(), strict=True))
        is_expected = self.method.covariance is CovarianceType.HC3
        function = variances.fit_variance_function(
            regression.residuals[rows], regression.leverages[rows], terms, is_expected
        )
        if function is None:
            return None, ()
        return function, tuple(list(predictors)[index] for index in function.predictor_indices)
