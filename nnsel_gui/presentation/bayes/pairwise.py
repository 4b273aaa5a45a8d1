"""Every model's Bayes factor over every other."""

from collections.abc import Iterator

import numpy as np

from nnsel_gui.analysis.posterior import ModelPosterior
from nnsel_gui.core.bayes.posteriors import STRENGTH_THRESHOLDS
from nnsel_gui.i18n import DisplayText, Message, join_sentences
from nnsel_gui.presentation.bayes.figures import LOG_10
from nnsel_gui.presentation.bayes.sentences import (
    NEGLIGIBLE,
    POSITIVE,
    STRENGTH_LABELS,
    STRONG,
    VERY_STRONG,
    format_pair_factor,
)
from nnsel_gui.presentation.bayes.tables import EVIDENCE_SCALE_HELP, build_factor_calculation
from nnsel_gui.presentation.figure import Axis, Figure, HeatMap
from nnsel_gui.presentation.page import Block, ResultTable, TableColumn, build_model_column

_MAX_TABLE_MODELS = 6
_MAX_HEAT_MAP_MODELS = 40
_LABELS_FOR = STRENGTH_LABELS | {NEGLIGIBLE: Message("bare mention")}
_LABELS_AGAINST = _LABELS_FOR | {
    POSITIVE: Message("positive against"),
    STRONG: Message("strong against"),
    VERY_STRONG: Message("very strong against"),
}


def iter_pairwise_blocks(posterior: ModelPosterior) -> Iterator[Block]:
    if len(posterior.order) > 1:
        yield _build_table(posterior)
    if len(posterior.order) > _MAX_TABLE_MODELS:
        yield _build_heat_map(posterior)


def _build_table(posterior: ModelPosterior) -> ResultTable:
    displayed = sorted(posterior.order[:_MAX_TABLE_MODELS])
    models = [posterior.models[index] for index in displayed]
    columns = [
        TableColumn(
            Message(t"over {rival.name}"),
            [_format_cell(posterior, index, rival_index) for index in displayed],
            "text",
            join_sentences(Message(t"The Bayes factor of the row's model over {rival.name}."), EVIDENCE_SCALE_HELP),
            calculation=[build_factor_calculation(posterior, index, rival_index) for index in displayed],
        )
        for rival_index, rival in zip(displayed, models, strict=True)
    ]
    caption = Message("Above 1 favours the row's model, and below 1 the column's.")
    if (count := len(displayed)) < len(posterior.order):
        caption = join_sentences(caption, Message(t"These are the best {count} models."))
    title = Message(t"Pairwise Bayes factors ({posterior.method.label})")
    return ResultTable("pairwise", title, (build_model_column(models), *columns), caption)


def _format_cell(posterior: ModelPosterior, first: int, second: int) -> DisplayText:
    factor = format_pair_factor(posterior, first, second)
    if first == second or not posterior.is_reliable:
        return factor
    labels = _LABELS_AGAINST if posterior.compute_log_factor(first, second) < 0 else _LABELS_FOR
    strength = labels[posterior.classify_pair(first, second)]
    return Message(t"{factor} ({strength})")


def _build_heat_map(posterior: ModelPosterior) -> Figure:
    displayed = posterior.order[:_MAX_HEAT_MAP_MODELS]
    names, count = [posterior.models[index].name for index in displayed], len(displayed)
    values, limit = posterior.scores.values[displayed] / LOG_10, np.log10(STRENGTH_THRESHOLDS[-1])
    return Figure(
        "pairwise_map",
        Message("log₁₀ Bayes factor, row over column"),
        Axis(Message("Rival"), categories=names),
        Axis(Message("Model"), categories=names),
        (HeatMap(np.subtract.outer(values, values), (-limit, limit), "diverging", 1),),
        Message(t"{count} models, best first. Full colour is very strong evidence."),
        wide=True,
    )
