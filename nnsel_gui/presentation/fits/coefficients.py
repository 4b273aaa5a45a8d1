"""The Coefficients page: the estimates side by side, then each one's interval and test."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from nnsel_gui.analysis.fits.coefficients import CoefficientsResult, ModelCoefficients
from nnsel_gui.analysis.fits.inference import TEXTBOOK_METHOD
from nnsel_gui.core.linear_model.coefficients import GENERALIZED_COEFFICIENT, METHOD_BY_COVARIANCE
from nnsel_gui.core.linear_model.design import INTERCEPT
from nnsel_gui.core.linear_model.row_structure import ErrorModel
from nnsel_gui.i18n import DisplayText, Message, join_sentences
from nnsel_gui.presentation.fits.inference import describe_inference_method
from nnsel_gui.presentation.model_notes import describe_model_notes
from nnsel_gui.presentation.page import Block, Calculation, Page, ResultTable, TableColumn, Text, build_page

_ALIASED_NOTE = Message("Aliased: the column is a linear combination of the model's other columns.")


@build_page.register
def _build_page(result: CoefficientsResult) -> Page:
    blocks: tuple[Block, ...] = (
        Text(_describe_verdict(result), "verdict"),
        Text(describe_inference_method(result.method, result.structure)),
        *_iter_robustness_cautions(result),
        _build_wide_table(result),
        *describe_model_notes(result.notes),
        *_iter_unavailable_notes(result),
        _build_inference_table(result),
    )
    return Page(
        blocks, tuple(dict.fromkeys([_get_method_id(result), METHOD_BY_COVARIANCE[result.method.covariance].id]))
    )


def _get_method_id(result: CoefficientsResult) -> str:
    is_generalized = result.method.error_model is not ErrorModel.INDEPENDENT
    return (GENERALIZED_COEFFICIENT if is_generalized else METHOD_BY_COVARIANCE[result.method.covariance]).id


def _describe_verdict(result: CoefficientsResult) -> Message:
    best, level = result.models[result.top_indices[0]], result.level
    model = best.model.name
    if best.is_exact:
        return Message(t"{model} fits the data exactly, so its coefficients can't be tested.")
    if result.significance is None:
        verdict = Message(t"{model} has no slope that can be tested.")
    elif slopes := result.significance.slopes:
        verdict = Message(
            t"In {model}, {slopes} is statistically significant at the {level:level} level.",
            t"In {model}, {slopes} are statistically significant at the {level:level} level.",
            count=len(slopes),
        )
    else:
        verdict = Message(t"In {model}, no slope is statistically significant at the {level:level} level.")
    return (
        join_sentences(Message(t"{model} is the most probable model."), verdict) if len(result.models) > 1 else verdict
    )


def _iter_robustness_cautions(result: CoefficientsResult) -> Iterator[Text]:
    slopes = result.significance.non_robust_slopes if result.significance else ()
    if result.is_automatic and slopes:
        note = Message(
            t"{slopes} is significant as written, with classical standard errors, but not with these.",
            t"{slopes} are significant as written, with classical standard errors, but not with these.",
            count=len(slopes),
        )
        yield Text(note, "caution")
    elif not result.is_automatic and result.automatic_method not in (result.method, TEXTBOOK_METHOD):
        method = describe_inference_method(result.automatic_method, result.structure)
        effect = Message(
            t"With that, {slopes} is not significant.", t"With that, {slopes} are not significant.", count=len(slopes)
        )
        advice = Message(t"The automatic choice differs from the one shown. {method}")
        yield Text(join_sentences(advice, effect if slopes else None), "caution")


def _iter_unavailable_notes(result: CoefficientsResult) -> Iterator[Text]:
    for unavailable in dict.fromkeys(entry.unavailable for entry in result.models if entry.unavailable):
        names = [entry.model.name for entry in result.models if entry.unavailable == unavailable]
        yield Text(Message(t"Standard errors are missing for {names}. {unavailable.reason}"), "note")


def _get_symbol_values(entry: ModelCoefficients, result: CoefficientsResult) -> dict[str, Any]:
    """Return the value of each symbol in the method's formula: a scalar, or one for each coefficient."""
    scalars = {"n": result.row_count, "p": entry.coefficient_count, "MSE": entry.mse, "L": result.method.lag}
    return scalars | {
        "t^*": entry.critical_t,
        "b": entry.adjusted_estimates,
        "SE": entry.standard_errors,
        "df": entry.df,
    }


def _build_wide_table(result: CoefficientsResult) -> ResultTable:
    entries = [result.models[index] for index in sorted(result.top_indices)]
    all_labels = dict.fromkeys(label for entry in entries for label in entry.design_labels)
    rows = {label: row for row, label in enumerate(sorted(all_labels, key=lambda label: label != INTERCEPT))}
    columns = [TableColumn(Message("Coefficient"), list(rows), "text")]
    for entry in entries:
        model, values = entry.model.name, _get_symbol_values(entry, result)
        for symbol in ("b", "SE", "t^*", "df"):
            aligned = np.full(len(rows), np.nan)
            aligned[[rows[label] for label in entry.labels]] = values[symbol]
            values[symbol] = aligned
        notes = {rows[label]: _ALIASED_NOTE for label in set(entry.design_labels) - set(entry.labels)}
        calculation = Calculation(_get_method_id(result), values)
        title, help_text = Message(t"SE in {model}"), Message("The estimate's standard error.")
        columns += [
            TableColumn(model, values["b"], "number", entry.model.formula, notes, calculation=calculation),
            TableColumn(title, values["SE"], "number", help_text, notes, calculation=calculation),
        ]
    count = len(entries)
    caption = join_sentences(
        Message("These are the adjusted estimates and standard errors (SE). The table below also has those as written.")
        if result.has_adjusted_estimates
        else Message("SE is the standard error."),
        Message(t"These are the {count} best models; the table below has all.") if count < len(result.models) else None,
        None if result.has_common_scale else Message("Each model's coefficients are on the scale of its own response."),
    )
    return ResultTable("coefficients", Message("Coefficients side by side"), tuple(columns), caption)


def _build_inference_table(result: CoefficientsResult) -> ResultTable:
    row_entries = [entry for entry in result.models for _ in entry.labels]
    by_model = [np.broadcast_arrays(*_get_symbol_values(entry, result).values()) for entry in result.models]
    symbol_values = dict(zip(_get_symbol_values(result.models[0], result), np.hstack(by_model), strict=True))
    missing_rows = np.flatnonzero(np.isnan(symbol_values["SE"])).tolist()
    notes = {row: unavailable.reason for row in missing_rows if (unavailable := row_entries[row].unavailable)}
    calculation, confidence = Calculation(_get_method_id(result), symbol_values), 1 - result.level

    def build_column(field: str, title: DisplayText, help_text: Message, is_as_written: bool = False) -> TableColumn:
        values = np.concatenate(
            [getattr(entry.as_written if is_as_written else entry, field) for entry in result.models]
        )
        column = TableColumn(title, values, "p_value" if field == "p_values" else "number", help_text)
        return column if is_as_written else replace(column, notes=notes, calculation=calculation)

    names, colours = [entry.model.name for entry in row_entries], [entry.model.colour for entry in row_entries]
    columns = [
        TableColumn(Message("Model"), names, "text", colours=colours),
        TableColumn(Message("Coefficient"), [label for entry in result.models for label in entry.labels], "text"),
        build_column("adjusted_estimates", Message("Adjusted estimate"), Message("The estimate in the adjusted model."))
        if result.has_adjusted_estimates
        else build_column("estimates", Message("Estimate"), Message("The estimate of the model as written.")),
        build_column("standard_errors", Message("SE"), Message("The estimate's standard error.")),
        build_column("low", Message(t"{confidence:level} CI lower"), Message("The lower confidence limit.")),
        build_column("high", Message(t"{confidence:level} CI upper"), Message("The upper confidence limit.")),
        build_column("t_values", "t", Message("The estimate divided by its standard error.")),
        build_column("p_values", Message("p-value"), Message("Two-sided, for a coefficient of zero.")),
    ]
    if result.method.has_satterthwaite_df:
        columns.insert(-1, build_column("df", Message("df"), Message("Satterthwaite's degrees of freedom.")))
    written_help = Message("For the model as written, with classical standard errors.")
    if result.has_adjusted_estimates:
        columns.append(build_column("estimates", Message("Estimate as written"), written_help, is_as_written=True))
    if result.models[0].as_written:
        columns += [
            build_column("standard_errors", Message("SE as written"), written_help, is_as_written=True),
            build_column("p_values", Message("p as written"), written_help, is_as_written=True),
        ]
    return ResultTable("coefficient_tests", Message("Confidence intervals and t tests"), tuple(columns))
