"""The Curves page: the fitted curves over a scatter plot of the data."""

from nnsel_gui.analysis.fits.curves import CurvePlot, CurvesResult, IgnoredColumn
from nnsel_gui.core.linear_model.prediction import PREDICTION
from nnsel_gui.i18n import Message, join_sentences
from nnsel_gui.presentation.figure import Axis, Figure, Line
from nnsel_gui.presentation.fits.scatter import build_row_axis, describe_thinning, iter_scatter_layers
from nnsel_gui.presentation.model_notes import describe_exact_fit
from nnsel_gui.presentation.page import Block, Page, Text, build_page


@build_page.register
def _build_page(result: CurvesResult) -> Page:
    count = len(result.models)
    notes = (
        describe_thinning(result.row_count),
        count < result.model_count and Message(t"Only the {count} best models are plotted."),
        result.uses_smearing and Message("A transformed response is back-transformed to its mean by Duan's smearing."),
    )
    caution = describe_ignored_column(result)
    blocks: tuple[Block, ...] = (
        Text(_describe_verdict(result), "verdict"),
        *([Text(caution, "caution")] if caution else []),
        *(_build_figure(plot, result.response_name) for plot in result.plots),
        *(Text(note, "note") for note in notes if note),
    )
    return Page(blocks, (PREDICTION.id,))


def describe_ignored_column(result: CurvesResult) -> Message | None:
    column = result.requested_column
    return {
        None: None,
        IgnoredColumn.UNKNOWN: Message(t"There is no column “{column}”, so the main predictors are shown instead."),
        IgnoredColumn.UNUSED: Message(t"No plotted model uses {column}, so the main predictors are shown instead."),
    }[result.ignored_column]


def _describe_verdict(result: CurvesResult) -> Message:
    model, response, r_squared = result.models[0].name, result.response_label, result.r_squared
    if result.is_exact:
        return describe_exact_fit(model)
    verdict = Message(t"{model} explains {r_squared:.1%} of the variation in {response}.")
    if r_squared > 0.999:  # it could round to 100%
        verdict = Message(t"{model} explains over 99.9% of the variation in {response}.")
    return (
        join_sentences(Message(t"{model} is the most probable model."), verdict) if result.model_count > 1 else verdict
    )


def _build_figure(plot: CurvePlot, response: str) -> Figure:
    lines = (Line(*curve, label=model.name, colour=model.colour) for model, curve in plot.curves.items())
    layers, column = (*iter_scatter_layers(plot.points), *lines), plot.column
    if column is None:
        title = Message(t"{response} over time") if plot.row_axis.time else Message(t"{response} in row order")
        caption = Message("Each line joins a model's fitted values.")
        return Figure("curves_rows", title, build_row_axis(plot.row_axis), Axis(response), layers, caption)
    sentences = []
    if others := plot.fixed_columns:
        sentences.append(Message(t"With {others} held at the median or mode, a curve need not follow the points."))
    if models := plot.non_estimable_models:
        sentences.append(Message(t"There is no curve for {models}: {column} can't vary on its own there."))
    axis = Axis(Message(t"{column} (year)") if plot.is_date else column, categories=plot.categories)
    title = Message(t"{response} against {column}")
    return Figure(
        f"curves_{column}", title, axis, Axis(response), layers, join_sentences(*sentences) if sentences else ""
    )
