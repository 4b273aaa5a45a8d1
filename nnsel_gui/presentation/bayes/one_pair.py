"""The One pair page."""

import numpy as np

from nnsel_gui.analysis.bayes.agreement import AgreementOutcome
from nnsel_gui.analysis.bayes.one_pair import PairBayesFactors
from nnsel_gui.analysis.posterior import ModelPosterior
from nnsel_gui.core.bayes.training.partial import SequentialBayesFactors
from nnsel_gui.i18n import Message, join_sentences
from nnsel_gui.presentation.adjustment import describe_adjustment
from nnsel_gui.presentation.bayes import sentences
from nnsel_gui.presentation.bayes.figures import LOG_10, build_log_factor_axis
from nnsel_gui.presentation.bayes.tables import build_method_columns, describe_pair
from nnsel_gui.presentation.figure import Axis, Figure, Line, Points, Rule
from nnsel_gui.presentation.page import Block, Page, ResultTable, Text, build_page


@build_page.register
def _build_page(result: PairBayesFactors) -> Page:
    posteriors = result.posteriors | result.adjusted_posteriors
    plotted = result.adjusted_log_factors if result.adjustment else result.log_factors
    method_ids = [key for key in posteriors if key in result.log_factors or key in plotted]
    available, written = ([source[key] for key in method_ids] for source in (posteriors, result.posteriors))
    blocks: list[Block] = [Text(_describe_verdict(result), "verdict")]
    if result.adjustment:
        blocks.append(Text(describe_adjustment(result.adjustment)))
    if plotted:
        blocks.append(_build_forest_plot(result, [posteriors[key] for key in plotted]))
    if result.sequential and np.isfinite(result.sequential.log_bayes_factors).any():
        blocks.append(_build_sequential_plot(result, result.sequential))
    if available:
        strengths = [_describe_strength(posterior, result.pair) for posterior in available]
        columns = build_method_columns(
            available, [result.pair] * len(available), strengths, written if written[0].ignores_dependence else ()
        )
        caption = Message("The methods use the same fits, so their agreement is not independent confirmation.")
        blocks.append(ResultTable("one_pair", describe_pair(result.models, result.pair), columns, caption))
    blocks += sentences.iter_unavailable_notes(posteriors.values())
    return Page(tuple(blocks), tuple(result.log_factors))


def _describe_verdict(result: PairBayesFactors) -> Message:
    agreement = result.agreement
    pair = (agreement.model_index, agreement.rival_index) if agreement else result.pair
    model, rival = (result.models[index].name for index in pair)
    if agreement is None:
        return Message(t"No method gives a Bayes factor for {model} over {rival}.")
    match agreement.outcome:
        case AgreementOutcome.INCONCLUSIVE:
            return Message(t"No method distinguishes {model} from {rival}.")
        case AgreementOutcome.PARTIAL:
            return Message(t"Some methods favour {model} over {rival}, and the others are inconclusive.")
        case AgreementOutcome.CONFLICT:
            return Message(t"The methods disagree: some favour {model}, and some {rival}.")
    verdict = Message(t"Every method favours {model} over {rival}.")
    return join_sentences(verdict, sentences.describe_strength_range(agreement))


def _describe_strength(posterior: ModelPosterior, pair: tuple[int, int]) -> Message:
    model = posterior.models[pair[posterior.compute_log_factor(*pair) < 0]].name
    labels = sentences.STRENGTH_LABELS | {
        sentences.POSITIVE: Message(t"positive for {model}"),
        sentences.STRONG: Message(t"strong for {model}"),
        sentences.VERY_STRONG: Message(t"very strong for {model}"),
    }
    return labels[posterior.classify_pair(*pair)]


def _build_forest_plot(result: PairBayesFactors, available: list[ModelPosterior]) -> Figure:
    first, second = (result.models[index] for index in result.pair)
    values = np.array([item.compute_log_factor(*result.pair) for item in available]) / LOG_10
    half_widths = 2 * np.nan_to_num([item.compute_log_factor_error(*result.pair) for item in available]) / LOG_10
    points = Points(
        values,
        range(len(available)),
        ["" if item.is_reliable else sentences.NO_VERDICT for item in available],
        [second.colour if value < 0 else first.colour for value in values],
        low=values - half_widths,
        high=values + half_widths,
    )
    caption = Message(t"Right of zero favours {first.name}.")
    if half_widths.any():
        caption = join_sentences(caption, Message(t"Bars are ± 2 Monte Carlo standard errors (seed {result.seed:d})."))
    axis = build_log_factor_axis(result.models, result.pair)
    methods = Axis(Message("Method"), categories=[item.method.label for item in available])
    title = Message("Under every adjusted method") if result.adjustment else Message("Under every method")
    return Figure("forest", title, axis, methods, (Rule("x", 0), points), caption)


def _build_sequential_plot(result: PairBayesFactors, sequential: SequentialBayesFactors) -> Figure:
    method, colour = result.sequential_method.label, result.models[result.pair[0]].colour
    return Figure(
        "accumulation",
        Message(t"As rows accumulate ({method}, as written)")
        if result.adjustment
        else Message(t"As rows accumulate ({method})"),
        Axis(Message("Number of rows"), log=sequential.is_geometric, integer_ticks=not sequential.is_geometric),
        build_log_factor_axis(result.models, result.pair),
        (Rule("y", 0), Line(sequential.row_counts, sequential.log_bayes_factors / LOG_10, colour=colour)),
        Message("Rows are added in the sample's order, which affects the path but not the final value."),
    )
