"""Sentences, columns and JSON that describe an adjusted analysis."""

from typing import Any

from nnsel_gui.analysis.error_models import AdjustmentSummary
from nnsel_gui.analysis.structure import Adjustment
from nnsel_gui.core.linear_model.row_structure import ErrorModel
from nnsel_gui.i18n import Message, join_sentences
from nnsel_gui.presentation.page import TableColumn

AS_WRITTEN = Message("As written")
_COMMON_TERMS: dict[frozenset[Adjustment], Message] = {
    frozenset([Adjustment.TREND]): Message("A linear trend is added to every model."),
    frozenset([Adjustment.SEASON]): Message("Season dummies are added to every model."),
    frozenset(Adjustment): Message("A linear trend and season dummies are added to every model."),
}


def describe_adjustment(adjustment: AdjustmentSummary) -> Message:
    """Say what the adjusted analysis adds to the models."""
    structure = adjustment.structure
    errors = {
        ErrorModel.RANDOM_INTERCEPT: Message(t"Every model is given a random intercept for each {structure.group}."),
        ErrorModel.AR1: Message(t"Every model is given AR(1) errors within each {structure.unit}.")
        if structure.unit
        else Message("Every model is given AR(1) errors."),
    }
    is_as_written = structure.is_error_model_chosen and not structure.adjusted_for
    sentences = [
        None if is_as_written else Message("The conclusion is adjusted for dependent rows."),
        errors.get(structure.error_model),
        _COMMON_TERMS.get(frozenset(structure.adjusted_for)),
    ]
    return join_sentences(*filter(None, sentences))


def build_correlation_columns(adjustment: AdjustmentSummary | None) -> tuple[TableColumn, ...]:
    """Build the column of each model's estimated error correlation, if there is an error model."""
    if not (adjustment and adjustment.correlations):
        return ()
    if adjustment.structure.error_model is ErrorModel.AR1:
        help_text = Message("The maximum-likelihood estimate of the correlation of consecutive errors.")
        return (TableColumn("ρ", adjustment.correlations, help=help_text),)
    help_text = Message("The maximum-likelihood estimate of the intraclass correlation: that of two errors in a group.")
    return (TableColumn(Message("ICC"), adjustment.correlations, help=help_text),)


def serialize_adjustment(adjustment: AdjustmentSummary | None, **values: Any) -> dict[str, Any]:
    """Build the JSON key `adjusted`. Each page supplies its own `values`, and the pages' keys are merged."""
    if adjustment is None:
        return {"adjusted": None}
    required: dict[str, Any] = {"criteria": {}, "log_evidence": {}, "posterior": {}}
    return {"adjusted": required | {"correlation": adjustment.correlations or None} | values}
