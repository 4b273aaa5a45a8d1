"""The Confidence set page."""

import numpy as np

from nnsel_gui.analysis.resampling.confidence_set import SINGLE_GROUP, ConfidenceSetOutcome, ConfidenceSetResult
from nnsel_gui.core.criteria.definitions import press
from nnsel_gui.core.resampling.confidence_set import CONFIDENCE_SET
from nnsel_gui.i18n import Message
from nnsel_gui.presentation.figure import Axis, Rule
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


@build_page.register
def build_confidence_set_page(result: ConfidenceSetResult) -> Page:
    run, p, p_label = result.run, result.p_values, Message("p-value")
    reason = SINGLE_GROUP if run.is_grouped else press.undefined_reason
    reasons, is_press = dict.fromkeys(result.unavailable_indices, reason), not (run.is_grouped or run.is_whitened)
    membership = [
        None if index in reasons else Message("yes") if index in result.member_indices else Message("no")
        for index in range(len(p))
    ]
    columns = (
        build_model_column(run.models),
        TableColumn(
            Message("Leave-one-out error"), result.losses, "number",
            Message("The mean squared error when each row is predicted from the other rows, or the other groups."),
            reasons, calculation=Calculation(press.id, {"n": run.row_count}) if is_press else None,
        ),
        TableColumn(
            p_label, p, "p_value", CONFIDENCE_SET.interpretation, reasons,
            errors=np.where(p < 1, result.standard_errors, np.nan),
            calculation=Calculation(CONFIDENCE_SET.id, {"B": run.draw_count}),
        ),
        TableColumn(
            Message(t"In the {result.confidence:level} set"), membership, "text",
            Message("A model is in the set unless it is rejected as the best predictor."),
        ),
    )  # fmt: skip
    threshold = Rule("y", 1 - result.confidence, label=Message("Significance level"))
    blocks = (
        Text(describe_verdict(result), "verdict"),
        describe_run(Message(t"Bootstrap resamples of the leave-one-out losses: {run.draw_count}."), run),
        ResultTable("confidence_set", CONFIDENCE_SET.label, columns),
        build_convergence_plot(run, result.convergence, Message("Resamples"), Axis(p_label, limits=(0, 1)), threshold),
    )
    names = run.get_names(result.unavailable_indices)
    notes = [Text(Message(t"The set says nothing about {names}. {reason}"), "note")] if names else []
    return Page((*blocks, *notes), (CONFIDENCE_SET.id,))


def describe_verdict(result: ConfidenceSetResult) -> Message:
    members, level = result.run.get_names(result.member_indices), result.confidence
    match result.outcome:
        case ConfidenceSetOutcome.EXACT_FIT if result.run.exact_model:
            return describe_exact_fit(result.run.exact_model)
        case ConfidenceSetOutcome.ONE_MODEL:
            return Message(t"Only {members} is in the {level:level} confidence set: the others predict worse.")
        case ConfidenceSetOutcome.ALL_MODELS:
            return Message(t"The data can't tell which model predicts best: all are in the {level:level} set.")
    return Message(t"With {level:level} confidence, the best predictor is among {members}.")
