"""The cautions and notes that describe `ModelNotes`."""

from collections.abc import Iterator
from itertools import islice

from nnsel_gui.analysis.model_notes import ModelNotes
from nnsel_gui.i18n import Message, join_sentences
from nnsel_gui.i18n.numbers import format_number
from nnsel_gui.presentation.page import TableColumn, Text
from nnsel_gui.presentation.structure import describe_structure

_MAX_NOTES_PER_KIND = 4


def describe_exact_fit(model: str) -> Message:
    return Message(t"{model} fits the data exactly.")


def describe_model_notes(notes: ModelNotes) -> Iterator[Text]:
    if description := describe_structure(notes.structure):
        yield Text(description, "note")
    for similar in notes.similar_levels[:_MAX_NOTES_PER_KIND]:
        advice = Message("They count as different levels. If they are the same, merge them.")
        yield Text(join_sentences(similar.note, advice), "caution")
    if notes.time_order_warning:
        yield Text(notes.time_order_warning, "caution")
    if absorbed := notes.absorbed_terms:
        message = Message(
            t"{absorbed} is absorbed as fixed effects: its levels count as parameters, but are not listed.",
            t"{absorbed} are absorbed as fixed effects: their levels count as parameters, but are not listed.",
            count=len(absorbed),
        )
        yield Text(message, "note")
    for model, columns in islice(notes.aliased_labels.items(), _MAX_NOTES_PER_KIND):
        message = Message(
            t"In {model}, {columns} is a linear combination of the other columns, so it has no coefficient.",
            t"In {model}, {columns} are linear combinations of the other columns, so they have no coefficient.",
            count=len(columns),
        )
        yield Text(message, "caution")
    for models in notes.equivalent_groups[:_MAX_NOTES_PER_KIND]:
        yield Text(Message(t"{models} are the same model: their fits are identical."), "caution")
    if models := notes.differenced_models:
        message = Message(
            t"The differenced response of {models} is fitted in levels, with its lag as an offset, so that all models "
            t"explain the same variable. The coefficients and residuals are unaffected, but R² is that of the levels."
        )
        yield Text(message, "note")
    if terms := [f"{label}: {format_number(term)}" for label, term in notes.jacobian_terms.items()]:
        message = Message(
            t"The responses are on different scales, so each likelihood is converted to the original scale. This "
            t"Jacobian correction is added to the deviance, AIC and BIC ({terms:comma}). R omits it, and so can "
            t"select the wrong model."
        )
        yield Text(message, "note")


def build_parameter_column(counts: tuple[int, ...]) -> TableColumn:
    return TableColumn(
        Message("Parameters"), counts, "integer", Message("The number of coefficients p, including the intercept.")
    )
