"""The Stability page."""

from nnsel_gui.analysis.resampling.stability import STABILITY, StabilityOutcome, StabilityResult
from nnsel_gui.i18n import Message, join_sentences
from nnsel_gui.presentation.figure import Axis
from nnsel_gui.presentation.model_notes import describe_exact_fit
from nnsel_gui.presentation.page import (
    Calculation,
    Page,
    ResultTable,
    TableColumn,
    Text,
    build_model_column,
    build_page,
)
from nnsel_gui.presentation.resampling.common import build_convergence_plot, describe_run

_HEADLINES = {
    StabilityOutcome.STABLE: Message("The selection is stable."),
    StabilityOutcome.FAIRLY_STABLE: Message("The selection is fairly stable."),
    StabilityOutcome.UNSTABLE: Message("The selection is unstable."),
}


@build_page.register
def build_stability_page(result: StabilityResult) -> Page:
    run, verdict, size = result.run, result.verdict, result.subsample_size
    headline = Text(describe_verdict(result), "verdict")
    notes = [
        Text(Message(t"{criterion.label} is unavailable on the subsamples. {unavailable.reason}"), "note")
        for criterion, unavailable in result.unavailable.items()
    ]
    if verdict is None:
        return Page((headline, *notes))
    calculation = Calculation(STABILITY.id, {"B": run.draw_count, "m": size, "n": run.row_count})
    columns = (
        TableColumn(
            column.criterion.label, column.values, "percent", Message("The share of subsamples that select the model."),
            best_rows=column.best_indices, errors=column.standard_errors, calculation=calculation,
        )
        for column in result.frequencies.values()
    )  # fmt: skip
    y_axis = Axis(Message(t"Selection frequency under {verdict.criterion.label}"), limits=(0, 1))
    blocks = (
        describe_run(_describe_subsamples(result), run),
        ResultTable("stability", Message("Selection frequencies"), (build_model_column(run.models), *columns)),
        build_convergence_plot(run, verdict.convergence, Message("Subsamples"), y_axis),
    )
    return Page((headline, *blocks, *notes), (STABILITY.id, *result.frequencies))


def describe_verdict(result: StabilityResult) -> Message:
    if result.run.exact_model:
        return describe_exact_fit(result.run.exact_model)
    if (verdict := result.verdict) is None:
        return Message("None of these criteria can rank the models.")
    names = result.run.get_names(verdict.model_indices)
    detail = Message(t"{verdict.criterion.label} selects {names} in {verdict.frequency:.1%} of the subsamples.")
    return join_sentences(_HEADLINES[verdict.outcome], detail)


def _describe_subsamples(result: StabilityResult) -> Message:
    run, size = result.run, result.subsample_size
    if count := result.subsample_group_count:
        return Message(t"Subsamples: {run.draw_count}, each with {count} of the {run.structure.group_count} groups.")
    return Message(t"Subsamples: {run.draw_count}, each with {size} of the {run.row_count} rows.")
