"""The Predictions page."""

from collections.abc import Iterator

import numpy as np

from nnsel_gui.analysis.fits.inference import TEXTBOOK_METHOD
from nnsel_gui.analysis.fits.predictions import PredictionBatch, PredictionInterval, PredictionsResult
from nnsel_gui.core.linear_model.prediction import AVERAGED_PREDICTION, PREDICTION
from nnsel_gui.i18n import Message, join_sentences
from nnsel_gui.presentation.figure import Axis, Figure, Points
from nnsel_gui.presentation.fits.inference import describe_fitted_model, describe_inference_method
from nnsel_gui.presentation.page import Block, Calculation, Page, ResultTable, TableColumn, Text, build_page

_MISSING_NOTE = Message("A predictor has no value, or the row is not estimable in the model.")
_EXTRAPOLATION_NOTE = Message("Extrapolation: the row's leverage is higher than any in the data.")


@build_page.register
def _build_page(result: PredictionsResult) -> Page:
    blocks: list[Block] = [Text(_describe_verdict(result), "verdict")]
    for batch in result.batches:
        blocks += [_build_table(batch, result), *(Text(text, "caution") for text in _iter_cautions(batch, result))]
    if len(result.models) == 1:
        return Page(tuple(blocks), (PREDICTION.id,))
    methods = PREDICTION.id, AVERAGED_PREDICTION.id, result.weighting_method.id
    return Page((*blocks, _build_first_row_figure(result)), methods)


def _label_first_row(batch: PredictionBatch) -> Message:
    if batch.rows is None:
        return Message("New row 1")
    row = batch.rows[0]
    return Message(t"Row {row:row}")


def _describe_verdict(result: PredictionsResult) -> Message:
    average, row = result.batches[0].average, _label_first_row(result.batches[0])
    mean, low, high = average.mean[0], average.low[0], average.high[0]
    model, response, confidence = result.models[0].name, result.response_name, 1 - result.level
    if len(result.models) == 1:
        verdict = Message(t"{row}: {model} predicts {response} = {mean}.")
        missing = Message(t"{row}: {model} has no prediction.")
    else:
        verdict = Message(t"{row}: the model average predicts {response} = {mean}.")
        missing = Message(t"{row}: a probable model has no prediction, so there is no average.")
    interval = Message(t"The {confidence:level} prediction interval is {low} to {high}.")
    return missing if np.isnan(mean) else join_sentences(verdict, interval if np.isfinite(low + high) else None)


def _iter_cautions(batch: PredictionBatch, result: PredictionsResult) -> Iterator[Message]:
    if indices := sorted(set().union(*batch.extrapolated.values())):
        rows = indices if batch.rows is None else batch.rows[indices]
        yield Message(
            t"Predicting row {rows:row} is extrapolation, so the error may exceed the interval.",
            t"Predicting rows {rows:row} is extrapolation, so the errors may exceed the intervals.",
            count=len(rows),
        )
    if batch.lacks_weights:
        yield Message("A new row without a value in the weight column is given the average weight.")
    if batch.lacks_times:
        yield Message(
            "These rows have no time, so they are predicted for an arbitrary period of the sample. To forecast, add "
            "rows to the data with their time and no response."
        )
    for error in dict.fromkeys(batch.errors.values()):
        names = [result.models[index].name for index, message in batch.errors.items() if message == error]
        yield Message(t"There are no predictions from {names}. {error}")


def _build_table(batch: PredictionBatch, result: PredictionsResult) -> ResultTable:
    average, response, confidence = batch.average, result.response_name, 1 - result.level
    columns = [_build_model_column(batch, index, result) for index in result.displayed_indices]
    if is_averaged := len(result.models) > 1:
        columns.insert(0, TableColumn(
            Message("Average"), average.mean, "number", AVERAGED_PREDICTION.interpretation,
            _build_missing_notes(average), calculation=Calculation(AVERAGED_PREDICTION.id),
        ))  # fmt: skip
    help_text = Message("A limit of the prediction interval (PI) for the row's actual response.")
    limits = {
        Message(t"{confidence:level} PI lower"): average.low,
        Message(t"{confidence:level} PI upper"): average.high,
    }
    all_columns: tuple[TableColumn, ...] = (
        TableColumn(Message("New row"), np.arange(len(average.mean)) + 1, "integer")
        if batch.rows is None
        else TableColumn(Message("Row"), batch.rows + 1, "integer"),
        columns[0],
        *(TableColumn(*limit, help=help_text, calculation=columns[0].calculation) for limit in limits.items()),
        *columns[1:],
    )
    if batch.method.changes_estimates:
        all_columns += tuple(_build_written_column(batch, index, result) for index in result.displayed_indices)
    sentences = [*([_describe_weights(result)] * is_averaged), *_iter_method_sentences(batch, result)]
    caption = join_sentences(*sentences) if sentences else ""
    if batch.rows is None:
        return ResultTable("predictions", Message(t"Predicted {response}"), all_columns, caption)
    title = Message(t"Predicted {response} where it is missing")
    return ResultTable("missing", title, all_columns, caption, data_rows=batch.rows)


def _build_written_column(batch: PredictionBatch, index: int, result: PredictionsResult) -> TableColumn:
    model, help_text = result.models[index].name, Message("The least-squares prediction of the model as written.")
    return TableColumn(Message(t"{model} as written"), batch.by_model[index].written_mean, help=help_text)


def _iter_method_sentences(batch: PredictionBatch, result: PredictionsResult) -> Iterator[Message]:
    if batch.method != TEXTBOOK_METHOD:
        yield describe_fitted_model(batch.method, result.structure) or describe_inference_method(
            batch.method, result.structure
        )
    predictors = (name for index in result.displayed_indices for name in batch.by_model[index].variance_predictors)
    if names := [Message("the predicted value") if name is None else name for name in dict.fromkeys(predictors)]:
        yield Message(t"The intervals allow for an error variance that changes with {names}.")


def _describe_weights(result: PredictionsResult) -> Message:
    pairs = [(result.models[index].name, result.weights[index]) for index in result.displayed_indices]
    weights, count = [Message(t"{model} {weight:probability}") for model, weight in pairs], len(pairs)
    return join_sentences(
        Message(t"Weights in the average, by {result.weighting_method.label}: {weights:comma}."),
        Message(t"Only the {count} most probable models are listed.") if count < len(result.models) else None,
    )


def _build_missing_notes(interval: PredictionInterval) -> dict[int, Message]:
    return dict.fromkeys(np.flatnonzero(np.isnan(interval.mean)).tolist(), _MISSING_NOTE)


def _build_model_column(batch: PredictionBatch, index: int, result: PredictionsResult) -> TableColumn:
    prediction, model = batch.by_model[index], result.models[index]
    notes = dict.fromkeys(batch.extrapolated[index], _EXTRAPOLATION_NOTE) | _build_missing_notes(prediction)
    values = {"x'b": prediction.linear_predictor, "SE": prediction.standard_errors, "t^*": prediction.critical_t}
    calculation = Calculation(PREDICTION.id, {"n": result.row_count, **values})
    return TableColumn(model.name, prediction.mean, "number", model.formula, notes, calculation=calculation)


def _build_first_row_figure(result: PredictionsResult) -> Figure:
    batch, confidence = result.batches[0], 1 - result.level
    models, row = [result.models[index] for index in result.displayed_indices], _label_first_row(batch)
    intervals = [*(batch.by_model[index] for index in result.displayed_indices), batch.average]
    means, low, high = np.transpose([(entry.mean[0], entry.low[0], entry.high[0]) for entry in intervals])
    points = Points(
        means, np.arange(len(means)), colours=[*(model.colour for model in models), None], low=low, high=high
    )
    axis = Axis(Message("Model"), categories=[*(model.name for model in models), Message("Average")])
    caption = Message(t"Predictions with their {confidence:level} prediction intervals.")
    return Figure("first_prediction", Message(t"{row}, by model"), Axis(result.response_name), axis, (points,), caption)
