"""The label, sentence and JSON of the rows' structure."""

from typing import Any

from nnsel_gui.analysis.structure import Adjustment, Source, StructureSummary
from nnsel_gui.core.linear_model.row_structure import ErrorModel
from nnsel_gui.i18n import Message, join_sentences

_ADJUSTMENTS = {
    (Adjustment.TREND,): Message("For the conclusions, a linear trend joins every model."),
    (Adjustment.SEASON,): Message("For the conclusions, season dummies join every model."),
    (Adjustment.TREND, Adjustment.SEASON): Message(
        "For the conclusions, a linear trend and season dummies join every model."
    ),
}


def build_structure_label(structure: StructureSummary) -> Message:
    """Return the data pane's line, such as "Panel: state (48) × year (7) · detected"."""
    unit, units, periods = structure.unit, structure.unit_count, structure.period_count
    time, group, groups = structure.time_columns, structure.group, structure.group_count
    if structure.is_panel and time:
        label = Message(t"Panel: {unit} ({units}) × {time:comma} ({periods})")
    elif structure.is_panel:
        label = Message(t"Panel: {unit} ({units}) × row order")
    elif structure.is_series:
        label = Message(t"Time series by {time:comma}") if time else Message("Time series in row order")
    elif group:
        label = Message(t"{groups} group by {group}", t"{groups} groups by {group}", count=groups)
    else:
        label = Message("Independent rows")
    if structure.is_series and group and group != unit:
        label = Message(t"{label} · grouped by {group}")
    return Message(t"{label} · chosen") if structure.is_chosen else Message(t"{label} · detected")


def describe_structure(structure: StructureSummary) -> Message | None:
    """Say what the rows are, and what allows for it. Return None for rows that are detected as independent."""
    if not structure.is_series and not structure.group:
        return Message("The rows are treated as independent, as chosen.") if structure.is_chosen else None
    layout = [_describe_series(structure), _describe_groups(structure)]
    return join_sentences(
        *filter(None, layout),
        _describe_errors(structure),
        _ADJUSTMENTS.get(structure.adjusted_for),
    )


def _describe_series(structure: StructureSummary) -> Message | None:
    unit, count, time = structure.unit, structure.unit_count, structure.time_columns
    if structure.is_panel and time:
        return Message(
            t"The rows are a panel of {count} unit ({unit}), ordered by {time}.",
            t"The rows are a panel of {count} units ({unit}), ordered by {time}.",
            count=count,
        )
    if structure.is_panel:
        return Message(
            t"The rows are a panel of {count} unit ({unit}), with the row order as time.",
            t"The rows are a panel of {count} units ({unit}), with the row order as time.",
            count=count,
        )
    if time:
        return Message(t"The rows are a time series, ordered by {time}.")
    match structure.time_source:
        case Source.LAGS:
            return Message("The row order is taken as time, because a model has a lag.")
        case Source.RESIDUALS:
            return Message("The row order is taken as time, because the residuals follow it.")
    return Message("The row order is taken as time.") if structure.is_series else None


def _describe_groups(structure: StructureSummary) -> Message | None:
    group, count = structure.group, structure.group_count
    if not group or group == structure.unit:
        return None
    return Message(
        t"The rows are in {count} group by {group}.", t"The rows are in {count} groups by {group}.", count=count
    )


def _describe_errors(structure: StructureSummary) -> Message | None:
    group = structure.group
    match structure.error_model, structure.is_error_model_chosen:
        case ErrorModel.RANDOM_INTERCEPT, True:
            return Message(t"Every model has a random intercept for {group}, as chosen.")
        case ErrorModel.RANDOM_INTERCEPT, False:
            return Message(t"The conclusions allow for a random intercept for {group}.")
        case ErrorModel.AR1, True:
            return Message("Every model has AR(1) errors, as chosen.")
        case ErrorModel.AR1, False:
            return Message("The conclusions allow for AR(1) errors.")
        case _, True:
            return Message("The errors are treated as independent, as chosen.")
    if structure.is_group_in_dispute:
        return Message(t"The effects of {group} are in dispute, so the errors are treated as independent.")
    return None


def build_structure_json(structure: StructureSummary) -> dict[str, Any]:
    return {
        "group": structure.group,
        "time": structure.time,
        "error_model": structure.error_model.value,
        "adjusted_for": [adjustment.value for adjustment in structure.adjusted_for],
        "group_count": structure.group_count,
        "is_clustered": structure.is_clustered,
        "is_group_in_dispute": structure.is_group_in_dispute,
        "time_columns": list(structure.time_columns),
        "unit": structure.unit,
    }
