"""Predictions from each model and from their posterior-weighted average."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from nnsel_gui.analysis.base import Analysis
from nnsel_gui.analysis.fits import new_rows
from nnsel_gui.analysis.fits.adjusted_predictions import AdjustedPrediction, BatchPredictor
from nnsel_gui.analysis.fits.inference import LAG, STANDARD_ERRORS, InferenceMethod
from nnsel_gui.analysis.hypothesis_tests.covariance import COVARIANCE_SETTINGS
from nnsel_gui.analysis.posterior import POSTERIOR_SETTINGS, compute_posterior
from nnsel_gui.analysis.structure import StructureSummary
from nnsel_gui.analysis.workspace import Workspace
from nnsel_gui.core.arrays import FloatArray, IntArray
from nnsel_gui.core.errors import InputError, NotApplicableError
from nnsel_gui.core.linear_model.coefficients import compute_critical_t
from nnsel_gui.core.linear_model.prediction import AVERAGED_PREDICTION, PREDICTION, Prediction, average_predictions
from nnsel_gui.core.methods import Method
from nnsel_gui.core.progress import Step, forward_progress
from nnsel_gui.data.table import Table
from nnsel_gui.formula.new_row_lags import add_lag_columns
from nnsel_gui.i18n import DisplayText, Message
from nnsel_gui.study.common_settings import LEVEL
from nnsel_gui.study.settings import TextSetting
from nnsel_gui.study.study import Model

NEW_ROWS = TextSetting(
    "fits.predict", Message("New rows"),
    Message("Rows to predict: x=1.5, group=a on each line or between semicolons, or a pasted table with its header."),
    "", placeholder=Message("x=1.5, group=a     or paste rows with their column names"), multiline=True,
)  # fmt: skip
_MAX_MODEL_COUNT = 8


@dataclass(frozen=True)
class PredictionInterval:
    """The predicted mean and the prediction interval of each row; NaN where there is none."""

    mean: FloatArray
    low: FloatArray
    high: FloatArray


@dataclass(frozen=True)
class ModelPrediction(PredictionInterval):
    """One model's predictions, with the values that they are computed from."""

    linear_predictor: FloatArray
    leverages: FloatArray
    standard_errors: FloatArray  # of the prediction error, on the model's own scale
    critical_t: FloatArray
    written_mean: FloatArray  # from least squares on the model as written
    variance_predictors: tuple[str | None, ...]  # the columns that the error variance depends on; None is the mean


@dataclass(frozen=True)
class PredictionBatch:
    """Predictions for the zero-based `rows` of the data, or for the entered rows if that is None."""

    rows: IntArray | None
    average: PredictionInterval
    by_model: tuple[ModelPrediction, ...]
    extrapolated: Mapping[int, list[int]]  # by displayed model, the indices with a leverage above any in the data
    errors: Mapping[int, DisplayText]  # by model, why it has no predictions
    method: InferenceMethod
    lacks_weights: bool  # the data have weights, but some of these rows don't
    lacks_times: bool  # the predictions would depend on the rows' times, which are unknown


@dataclass(frozen=True)
class PredictionsResult:
    """The batch of entered rows, then that of the rows without a response. Either may be absent."""

    batches: tuple[PredictionBatch, ...]
    models: tuple[Model, ...]
    displayed_indices: tuple[int, ...]  # the models with the largest weights
    weights: FloatArray
    weighting_method: Method
    response_name: str
    row_count: int  # of the estimation sample
    level: float
    structure: StructureSummary


def _iter_steps(workspace: Workspace) -> Iterator[Step[PredictionsResult]]:
    yield from workspace.iter_fit_steps()
    sources: list[tuple[Table, IntArray | None]] = []
    if workspace[NEW_ROWS]:
        entered = new_rows.read_new_rows(workspace[NEW_ROWS], workspace.data.table)
        sources.append((add_lag_columns(workspace.data, workspace.sample.design_specs, entered), None))
    if len(missing_rows := new_rows.find_missing_response_rows(workspace)):
        sources.append((new_rows.mask_unseen_levels(workspace), missing_rows))
    if not sources:
        names = dict.fromkeys(name for spec in workspace.sample.design_specs for name in spec.required_inputs)
        raise NotApplicableError(
            Message(t"Type or paste new rows with values for {names:12}. Rows without a response are predicted too.")
            if names
            else Message("Type or paste new rows. Rows without a response are predicted too.")
        )
    posterior, batches = compute_posterior(workspace), []
    weights = _compute_model_weights(workspace, posterior.probabilities)
    displayed = tuple(sorted(np.argsort(-weights, kind="stable")[:_MAX_MODEL_COUNT].tolist()))
    for table, rows in sources:
        batches.append((yield from forward_progress(_iter_batch_steps(workspace, table, rows, weights, displayed))))
    result = PredictionsResult(
        tuple(batches), workspace.study.models, displayed, weights, posterior.method,
        new_rows.get_observed_response(workspace)[0], workspace.comparison.n, workspace[LEVEL],
        workspace.structure.summarize(),
    )  # fmt: skip
    yield Step(result)


def _iter_batch_steps(
    workspace: Workspace, table: Table, rows: IntArray | None, weights: FloatArray, displayed: tuple[int, ...]
) -> Iterator[Step[PredictionBatch]]:
    fits, level, predictor = workspace.comparison.fits, workspace[LEVEL], BatchPredictor(workspace, table, rows)
    predictions, by_model, extrapolated, errors = [], [], {}, {}
    missing = np.full(table.row_count if rows is None else len(rows), np.nan)
    for index, fit in enumerate(fits):
        yield Step(None, index, len(fits), Message("Predicting"))
        try:
            result = predictor.predict_model(index)
        except InputError as error:
            empty = Prediction(fit, missing, missing)
            result, errors[index] = AdjustedPrediction(empty, empty), error.message
        predictions.append(result.adjusted)
        by_model.append(_summarize_prediction(result, level))
        if index in displayed:
            row_weights = 1 if fit.factorization.weights is None else fit.factorization.weights
            max_leverage = (fit.compute_leverages() / row_weights).max()
            extrapolated[index] = np.flatnonzero(result.as_written.leverages > 1.001 * max_leverage).tolist()
    if rows is None and len(errors) == len(fits):
        raise InputError(errors[0])
    average = PredictionInterval(*average_predictions(predictions, weights, level))
    flags = bool(np.isnan(predictor.weights).any()), predictor.lacks_times
    yield Step(PredictionBatch(rows, average, tuple(by_model), extrapolated, errors, predictor.method, *flags))


def _summarize_prediction(result: AdjustedPrediction, level: float) -> ModelPrediction:
    prediction, (low, high) = result.adjusted, result.adjusted.compute_interval(level)
    critical_t = np.broadcast_to(compute_critical_t(prediction.error.df, level), low.shape)
    return ModelPrediction(
        prediction.mean, low, high, prediction.linear_predictor, result.as_written.leverages,
        prediction.error.standard_errors, critical_t, result.as_written.mean, result.variance_predictors,
    )  # fmt: skip


def _compute_model_weights(workspace: Workspace, probabilities: FloatArray) -> FloatArray:
    """Return the posterior `probabilities`, unless there are exact fits, which share all the weight."""
    is_exact = np.array([fit.is_perfect and fit.df > 0 for fit in workspace.comparison.fits])
    weights = is_exact if is_exact.any() else np.nan_to_num(probabilities)
    return weights / weights.sum() if weights.any() else np.full(len(weights), 1 / len(weights))


PREDICTIONS = Analysis(
    id="predictions",
    supports_absorption=True,
    title=Message("Predictions"),
    help=Message("What each model, and their average, predicts for new rows."),
    iter_steps=_iter_steps,
    inputs=(NEW_ROWS, LEVEL),
    external_inputs=tuple(dict.fromkeys((STANDARD_ERRORS, LAG, *POSTERIOR_SETTINGS, *COVARIANCE_SETTINGS))),
    methods=(PREDICTION.id, AVERAGED_PREDICTION.id),
)
