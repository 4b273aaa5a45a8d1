"""The Cross-validation page."""

from nnsel_gui.analysis.resampling.cross_validation import (
    CROSS_VALIDATION,
    TOO_FEW_ROWS,
    CrossValidationOutcome,
    CrossValidationResult,
)
from nnsel_gui.i18n import Message
from nnsel_gui.presentation.figure import Axis
from nnsel_gui.presentation.model_notes import describe_exact_fit
from nnsel_gui.presentation.page import (
    Block,
    Calculation,
    Page,
    ResultTable,
    TableColumn,
    Text,
    build_model_column,
    build_page,
)
from nnsel_gui.presentation.resampling.common import build_convergence_plot, describe_run

_MSE_LABEL = Message("Mean squared error")


@build_page.register
def build_cross_validation_page(result: CrossValidationResult) -> Page:
    run, mse, reasons = result.run, result.mse, result.mse.unavailable_reasons
    calculation = Calculation(CROSS_VALIDATION.id, {"R": run.draw_count, "K": result.fold_count, "n": run.row_count})
    columns = [
        build_model_column(run.models),
        TableColumn(
            _MSE_LABEL, mse.values, "number", CROSS_VALIDATION.interpretation, reasons, mse.best_indices,
            result.mse_standard_errors, calculation,
        ),
    ]  # fmt: skip
    if len(mse.ranked_indices) > 1:
        columns += [
            TableColumn(Message("Rank"), mse.ranks, "integer", Message("1 is the best."), reasons),
            TableColumn(
                Message("Selection frequency"), result.win_frequencies, "percent",
                Message("The share of the repeats in which the model has the lowest error."),
                errors=result.win_standard_errors, calculation=calculation,
            ),
        ]  # fmt: skip
    caption = Message("The ± reflects only random fold assignment. The confidence set allows for sampling variation.")
    blocks: list[Block] = [
        Text(describe_verdict(result), "verdict"),
        describe_run(Message(t"{run.draw_count} × {result.fold_count}-fold cross-validation."), run),
        ResultTable("cross_validation", Message("Prediction error"), tuple(columns), caption),
    ]
    if mse.ranked_indices and run.draw_count > 1:
        blocks.append(build_convergence_plot(run, result.convergence, Message("Repeats"), Axis(_MSE_LABEL)))
    if names := run.get_names(result.rank_deficient_indices):
        note = Message(
            t"For {names}, a fold sometimes held every row that determines a coefficient, as with a rare level. "
            t"Those rows were predicted by the other folds' mean."
        )
        blocks.append(Text(note, "note"))
    if names := run.get_names(list(reasons)):
        blocks.append(Text(Message(t"The error is unavailable for {names}. {TOO_FEW_ROWS}"), "note"))
    return Page(tuple(blocks), (CROSS_VALIDATION.id,))


def describe_verdict(result: CrossValidationResult) -> Message:
    run, mse = result.run, result.mse
    match result.outcome:
        case CrossValidationOutcome.SINGLE_MODEL:
            return Message("Add a second model to compare with.")
        case CrossValidationOutcome.UNRANKED:
            reason = mse.unranked_reason.reason if mse.unranked_reason else TOO_FEW_ROWS
            return Message(t"Cross-validation can't rank these models. {reason}")
        case CrossValidationOutcome.EXACT_FIT if run.exact_model:
            return describe_exact_fit(run.exact_model)
        case CrossValidationOutcome.TIE:
            names = run.get_names(mse.best_indices)
            return Message(t"{names} predict equally well.")
    (best, second), percentage = run.get_names(mse.ranked_indices[:2]), 100 * result.error_reduction
    return Message(t"{best} predicts best: its mean squared error is {percentage:.2g}% below that of {second}.")
