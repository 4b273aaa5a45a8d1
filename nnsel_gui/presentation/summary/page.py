"""The Summary's page: its sentences, each model's ranks and probability, and a table of the models."""

from typing import Any

import numpy as np

from nnsel_gui.analysis.summary.result import SummaryResult
from nnsel_gui.core.criteria.definitions import r2
from nnsel_gui.i18n import Message, join_sentences
from nnsel_gui.presentation.bayes.figures import build_posterior_bars
from nnsel_gui.presentation.figure import Axis, Figure, HeatMap
from nnsel_gui.presentation.model_notes import build_parameter_column, describe_model_notes
from nnsel_gui.presentation.page import (
    Block,
    Calculation,
    Page,
    ResultTable,
    TableColumn,
    Text,
    build_json,
    build_model_column,
    build_page,
)
from nnsel_gui.presentation.structure import describe_structure
from nnsel_gui.presentation.summary import sentences

_MAX_PLOTTED_MODELS = 10


@build_page.register
def _build_page(summary: SummaryResult) -> Page:
    blocks: list[Block] = [Text(sentences.describe_verdict(summary), "verdict")]
    if summary.pair and summary.model is not None:
        evidence = sentences.describe_evidence(summary, summary.pair)
        blocks += map(Text, (evidence, sentences.describe_agreement(summary), sentences.describe_test(summary)))
    blocks += [Text(caution, "caution") for caution in sentences.describe_cautions(summary)]
    if summary.pair and describe_structure(summary.structure) is None:
        blocks.append(Text(Message("The rows are treated as independent."), "note"))
    blocks += describe_model_notes(summary.notes)
    if summary.pair:
        blocks += [_build_rank_heat_map(summary), build_posterior_bars(summary.posterior)]
    methods = [*summary.scores, summary.test and summary.test.test]
    return Page((*blocks, _build_model_table(summary)), tuple(method.id for method in methods if method))


@build_json.register
def _build_json(summary: SummaryResult) -> dict[str, Any]:
    notes = (note.text for note in describe_model_notes(summary.notes) if note.role == "caution")
    return {
        "summary": {
            "verdict": sentences.describe_verdict(summary),
            "cautions": [*sentences.describe_cautions(summary), *notes],
            "outcome": summary.outcome.value,
            "model": summary.model,
            "rival": summary.rival,
            "rejected": summary.rejected,
        }
    }


def _build_rank_heat_map(summary: SummaryResult) -> Figure:
    scores, total = summary.get_selections("prediction", "identification"), len(summary.models)
    shown = summary.posterior.order[:_MAX_PLOTTED_MODELS] if total > _MAX_PLOTTED_MODELS else list(range(total))
    ranks = np.array([summary.scores[score].ranks[shown] for score in scores])
    methods, count = [score.label for score in summary.get_selections("prediction")], len(shown)
    return Figure(
        "ranks",
        Message("Rank under each method"),
        Axis(Message("Model"), categories=[summary.models[index].name for index in shown]),
        Axis(Message("Method"), categories=[score.label for score in scores]),
        (HeatMap(ranks, (1, max(2, float(np.nanmax(ranks)))), "reversed", decimals=0),),
        join_sentences(
            Message(t"Rank 1 is the best. {methods} aim at prediction, and the others at the true model."),
            Message(t"The {count} most probable of {total} models are shown.") if count < total else None,
        ),
    )


def _build_model_table(summary: SummaryResult) -> ResultTable:
    scores = summary.scores[r2]
    columns = (
        build_model_column(summary.models),
        TableColumn(Message("Formula"), [model.formula for model in summary.models], "text"),
        build_parameter_column(summary.parameter_counts),
        TableColumn(
            r2.label, scores.values, help=r2.interpretation, calculation=Calculation(r2.id, scores.symbol_values)
        ),
    )
    return ResultTable("models", Message("Models"), columns)
