"""The table of criteria, and the plot of Cp against p."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from nnsel_gui.analysis.criteria import CriteriaResult
from nnsel_gui.core.criteria.definitions import Criterion, cp
from nnsel_gui.core.linear_model.comparison import DIFFERENT_SCALES
from nnsel_gui.i18n import Message, join_sentences
from nnsel_gui.presentation.adjustment import build_correlation_columns, describe_adjustment, serialize_adjustment
from nnsel_gui.presentation.figure import Axis, Figure, Line, Points
from nnsel_gui.presentation.model_notes import build_parameter_column, describe_exact_fit, describe_model_notes
from nnsel_gui.presentation.page import (
    Block,
    Calculation,
    CellFormat,
    Page,
    ResultTable,
    TableColumn,
    Text,
    build_json,
    build_model_column,
    build_page,
)

_CAPTIONS = {
    "values": Message("R² and adjusted R² describe the fit. The others also penalise each coefficient."),
    "differences": Message("Each model's difference from the best model, in each criterion's own units."),
    "ranks": Message("Rank 1 is the best."),
    "weights": Message("Each model's weight, proportional to exp(−Δ/2), under the criteria on the deviance scale."),
}
_ERROR_MODEL_CAPTION = Message("Maximum-likelihood fits. The penalty also counts the error model's parameter.")
_WRITTEN_CAPTION = Message("These are not adjusted, so they select no model.")
_MAX_LABELLED_POINTS = 30


@build_page.register
def _build_page(result: CriteriaResult) -> Page:
    deciding = result.adjusted or result
    blocks: list[Block] = [Text(verdict, "verdict")] if (verdict := _describe_selections(deciding)) else []
    if deciding.adjustment:
        blocks.append(Text(describe_adjustment(deciding.adjustment)))
    caption = (
        _ERROR_MODEL_CAPTION if result.view == "values" and deciding.undefined_criteria else _CAPTIONS[result.view]
    )
    if result.adjusted is None:
        blocks.append(ResultTable("criteria", Message("Criteria"), _build_columns(result), caption))
    else:
        if deciding.criteria:
            blocks.append(
                ResultTable("adjusted_criteria", Message("Adjusted criteria"), _build_columns(deciding), caption)
            )
        blocks.append(ResultTable("criteria", Message("Criteria as written"), _build_columns(result), _WRITTEN_CAPTION))
    notes = dict.fromkeys([*_describe_unavailable(deciding), *_describe_unavailable(result)])
    blocks += [*(Text(note, "note") for note in notes), *describe_model_notes(result.notes)]
    if cp in result.criteria and np.isfinite(result.scores[cp.id].values).any():
        blocks.append(_build_cp_plot(result))
    return Page(tuple(blocks), tuple(criterion.id for criterion in result.criteria))


@build_json.register
def _build_json(result: CriteriaResult) -> dict[str, Any]:
    items, deciding = result.scores.items(), result.adjusted or result
    adjusted = {criterion.id: deciding.scores[criterion.id].values for criterion in deciding.criteria}
    return serialize_adjustment(deciding.adjustment, criteria=adjusted) | {
        "criteria": {key: scores.values for key, scores in items},
        "ranks": {key: scores.ranks for key, scores in items},
        "unavailable": {key: scores.unavailable_reasons[0] for key, scores in items if np.isnan(scores.values).all()},
    }


def _get_displayed_criteria(result: CriteriaResult) -> list[Criterion]:
    return [criterion for criterion in result.criteria if result.view != "weights" or criterion.id in result.weights]


def _build_columns(result: CriteriaResult) -> tuple[TableColumn, ...]:
    return (
        build_model_column(result.models),
        build_parameter_column(result.parameter_counts),
        *build_correlation_columns(result.adjustment),
        *(_build_criterion_column(criterion, result) for criterion in _get_displayed_criteria(result)),
    )


def _build_criterion_column(criterion: Criterion, result: CriteriaResult) -> TableColumn:
    scores = result.scores[criterion.id]
    views: dict[str, tuple[Any, CellFormat]] = {
        "values": (scores.values, "number"),
        "differences": (scores.deltas, "number"),
        "ranks": (scores.ranks, "integer"),
        "weights": (result.weights.get(criterion.id), "probability"),
    }
    notes = scores.unavailable_reasons
    if scores.unranked_reason:
        unranked = dict.fromkeys(range(len(result.models)), Message(t"Not ranked. {scores.unranked_reason.reason}"))
        notes = unranked if scores.unranked_reason == DIFFERENT_SCALES else {**unranked, **notes}
    best = scores.best_indices if len(result.models) > 1 and result.adjusted is None else ()
    calculation = Calculation(criterion.id, scores.symbol_values)
    return TableColumn(
        criterion.label, *views[result.view], criterion.interpretation, notes, best, calculation=calculation
    )


def _describe_selections(result: CriteriaResult) -> Message | None:
    if len(result.models) == 1:
        return Message("Add a second model to compare with.")
    if result.notes.exact_model:
        return describe_exact_fit(result.notes.exact_model)
    sentences = []
    for indices, selecting in result.selections.items():
        models, criteria = [result.models[index].name for index in indices], [c.label for c in selecting]
        sentences.append(
            Message(t"{models} is best by {criteria:10}.", t"{models} tie by {criteria:10}.", count=len(models))
        )
    if not sentences and any(criterion.family != "fit" for criterion in result.criteria):
        return Message("No criterion can rank all the models.")
    return join_sentences(*sentences) if sentences else None


def _describe_unavailable(result: CriteriaResult) -> Iterator[Message]:
    displayed = _get_displayed_criteria(result)
    if criteria := [criterion.label for criterion in result.undefined_criteria]:
        yield Message(
            t"{criteria:12} is defined only for independent errors.",
            t"{criteria:12} are defined only for independent errors.",
            count=len(criteria),
        )
    unscaled = [c for c in displayed if result.scores[c.id].unranked_reason == DIFFERENT_SCALES]
    if criteria := [criterion.label for criterion in unscaled]:
        yield Message(t"{criteria:12} can't rank models whose responses are on different scales.")
    for criterion in displayed:
        reasons = result.scores[criterion.id].unavailable_reasons
        for reason in () if criterion in unscaled else dict.fromkeys(reasons.values()):
            models = [result.models[index].name for index, other in reasons.items() if other == reason]
            yield Message(t"{criterion.label} is not available for {models}, so it selects no model. {reason}")


def _build_cp_plot(result: CriteriaResult) -> Figure:
    counts, values = result.parameter_counts, result.scores[cp.id].values
    diagonal = np.linspace(min(counts) - 0.5, max(counts) + 0.5, 40)
    names = [model.name for model in result.models] if len(counts) <= _MAX_LABELLED_POINTS else ()
    has_wide_range = np.nanmin(values) > 0 and np.nanmax(values) > 20 * diagonal[-1]
    return Figure(
        "cp",
        Message("Cp against p"),
        Axis(Message("p, the number of coefficients"), integer_ticks=True),
        Axis(cp.label, log=bool(has_wide_range)),
        (
            Line(diagonal, diagonal, dashed=True, label=Message("Cp = p")),
            Points(counts, values, names, [model.colour for model in result.models]),
        ),
        Message("A model far above the line omits a term. One far below it suggests that the assumptions fail."),
    )
