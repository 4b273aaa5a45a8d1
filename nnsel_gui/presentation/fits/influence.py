"""The Influential observations page."""

from nnsel_gui.analysis.fits.influence import InfluenceResult
from nnsel_gui.core.linear_model.diagnostics import ROW_CONTRIBUTION
from nnsel_gui.i18n import Message, join_sentences
from nnsel_gui.presentation.figure import Axis, Figure, Rule
from nnsel_gui.presentation.fits.scatter import build_row_axis, describe_thinning, iter_scatter_layers
from nnsel_gui.presentation.page import Calculation, Page, ResultTable, TableColumn, Text, build_page


@build_page.register
def _build_page(result: InfluenceResult) -> Page:
    (preferred, other), colour = (model.name for model in result.models), result.models[0].colour
    row_axis = build_row_axis(result.row_axis)
    caption = Message(t"Rows above zero favour {preferred}, and those below favour {other}.")
    contributions = Figure(
        "row_shares", Message("Each row's contribution to ΔBIC"), row_axis, Axis(Message("Contribution")),
        (Rule("y", 0), *iter_scatter_layers(result.contribution_plot, colour)),
        join_sentences(caption, describe_thinning(result.row_count)),
    )  # fmt: skip
    rules = [Rule("y", result.delta_bic)] + [Rule("y", 0)] * bool(len(result.reversing_rows))
    leave_one_out = Figure(
        "lead_without", Message("ΔBIC without each row"), row_axis, Axis(Message(t"ΔBIC in favour of {preferred}")),
        (*rules, *iter_scatter_layers(result.leave_one_out_plot, colour)),
        Message("Both models are refitted without the row."),
    )  # fmt: skip
    verdict, details = _describe_verdict(result), _describe_counts(result)
    if leader := result.adjusted_leader:
        note = Message("The rest of this page describes the models as written, which treat the rows as independent.")
        details = join_sentences(note, verdict, details)
        verdict = Message(t"Adjusted for dependent rows, {leader.name} is the more probable of the two.")
    texts = Text(verdict, "verdict"), Text(details)
    return Page((*texts, contributions, leave_one_out, _build_table(result)), (ROW_CONTRIBUTION.id,))


def _describe_verdict(result: InfluenceResult) -> Message:
    (preferred, other), delta, rows = (model.name for model in result.models), result.delta_bic, result.reversing_rows
    if not len(rows):
        return Message(t"BIC prefers {preferred} to {other} (ΔBIC = {delta:.3g}), and no single row reverses that.")
    return Message(
        t"BIC prefers {preferred} to {other} (ΔBIC = {delta:.3g}), but deleting row {rows:row} reverses that.",
        t"BIC prefers {preferred} to {other} (ΔBIC = {delta:.3g}), but deleting any of rows {rows:row} reverses that.",
        count=len(rows),
    )


def _describe_counts(result: InfluenceResult) -> Message:
    preferred, count, total = result.models[0].name, result.favouring_count, result.row_count
    favouring = Message(
        t"{count} of the {total} rows favours {preferred}.", t"{count} of the {total} rows favour {preferred}.",
        count=count,
    )  # fmt: skip
    count = result.sufficient_count
    sufficient = Message(
        t"{count} row accounts for all of ΔBIC.", t"{count} rows account for all of ΔBIC.", count=count
    )
    return join_sentences(favouring, sufficient)


def _build_table(result: InfluenceResult) -> ResultTable:
    preferred, (k_1, k_2) = result.models[0].name, result.parameter_counts
    symbol_values = {"n": result.row_count, "k_1": k_1, "k_2": k_2, "lead": result.delta_bic}
    calculation = Calculation(ROW_CONTRIBUTION.id, symbol_values)
    columns = (
        TableColumn(Message("Row"), result.top_rows + 1, "integer"),
        TableColumn(
            Message("Contribution"), result.top_contributions, help=ROW_CONTRIBUTION.interpretation,
            calculation=calculation,
        ),
        TableColumn(
            Message("ΔBIC without the row"), result.top_leave_one_out_deltas, calculation=calculation,
            help=Message(t"ΔBIC in favour of {preferred} when both models are refitted without this row."),
        ),
    )  # fmt: skip
    return ResultTable("deciding_rows", Message("Rows that change ΔBIC most"), columns, data_rows=result.top_rows)
