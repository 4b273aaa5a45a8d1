"""The Training samples page."""

from dataclasses import replace

from nnsel_gui.analysis.bayes.training_samples import ConvergenceTrace, TrainingSamplesResult
from nnsel_gui.core.bayes.training.intrinsic import IntrinsicResult
from nnsel_gui.core.bayes.training.methods import ARITHMETIC, PARTIAL
from nnsel_gui.i18n import Message, join_sentences
from nnsel_gui.presentation.adjustment import describe_adjustment
from nnsel_gui.presentation.bayes.figures import LOG_10, build_log_factor_axis, build_posterior_bars
from nnsel_gui.presentation.bayes.pairwise import iter_pairwise_blocks
from nnsel_gui.presentation.bayes.sentences import describe_verdict, iter_unavailable_notes
from nnsel_gui.presentation.bayes.tables import build_methods_table, build_posterior_table
from nnsel_gui.presentation.figure import Axis, Band, Figure, Line
from nnsel_gui.presentation.page import Block, Page, TableColumn, Text, build_page


@build_page.register
def _build_page(result: TrainingSamplesResult) -> Page:
    selected, intrinsic, others = result.selected, result.intrinsic, dict(result.posteriors)
    available = [posterior for posterior in others.values() if posterior.order]
    blocks: list[Block] = [Text(describe_verdict(result.adjusted or selected, result.pair), "verdict")]
    if result.adjustment:
        blocks.append(Text(describe_adjustment(result.adjustment)))
    if result.adjustment and available:
        blocks.append(Text(Message("The methods below assume independent rows, so they give no verdict."), "caution"))
    if result.has_training_rows and PARTIAL.id in others:
        blocks += [replace(note, role="caution") for note in iter_unavailable_notes([others.pop(PARTIAL.id)])]
    if intrinsic:
        blocks.append(Text(_describe_averaging(intrinsic, result.seed)))
    if len(available) > bool(selected.order):
        blocks.append(build_methods_table(available, result.pair))
    if len(selected.order) > 1 and selected.is_reliable:
        blocks.append(build_posterior_bars(selected))
    if result.convergence:
        blocks.append(_build_convergence_plot(result, result.convergence))
    if selected.order:
        weight_columns = _build_weight_columns(intrinsic) if intrinsic and selected.method is ARITHMETIC else ()
        blocks += [build_posterior_table(selected, *weight_columns), *iter_pairwise_blocks(selected)]
    if not result.adjustment:
        blocks += [Text(describe_verdict(p), "note") for p in available if not p.is_reliable and p is not selected]
    blocks += iter_unavailable_notes(others.values())
    return Page(tuple(blocks), tuple(posterior.method.id for posterior in available))


def _describe_averaging(intrinsic: IntrinsicResult, seed: int) -> Message:
    terms, count, total = intrinsic.encompassing_labels, intrinsic.averages.sample_count, intrinsic.candidate_count
    size = intrinsic.sample_size
    if intrinsic.sampling_scheme == "enumerated":
        sampling = Message(t"These are all the proper ones among {total}.")
    elif intrinsic.sampling_scheme == "independent":
        sampling = Message(t"They are drawn at random with seed {seed:d}; ± is the Monte Carlo error.")
    else:
        sampling = Message(t"They are rare, so they are drawn by MCMC with seed {seed:d}; ± is the Monte Carlo error.")
    return join_sentences(
        Message(t"The encompassing model has {terms}."),
        Message(t"The intrinsic Bayes factors average over {count} proper training samples of {size} rows."),
        sampling,
    )


def _build_weight_columns(intrinsic: IntrinsicResult) -> tuple[TableColumn, ...]:
    return (
        TableColumn(
            Message("Effective sample size"), intrinsic.averages.effective_sample_size, "integer",
            Message("The number of equally weighted training samples that is equivalent to the arithmetic mean."),
        ),
        TableColumn(
            Message("Largest weight"), intrinsic.averages.max_sample_weight, "percent",
            Message("The largest proportion of the sum due to one training sample. Above 10% there is no verdict."),
        ),
    )  # fmt: skip


def _build_convergence_plot(result: TrainingSamplesResult, trace: ConvergenceTrace) -> Figure:
    models, counts = result.selected.models, trace.sample_counts
    values, half_widths, colour = trace.log_factors / LOG_10, 2 * trace.errors / LOG_10, models[trace.pair[0]].colour
    return Figure(
        "training_convergence",
        Message(t"Convergence: {trace.method.label}"),
        Axis(Message("Training samples drawn"), log=True),
        build_log_factor_axis(models, trace.pair),
        (Band(counts, values - half_widths, values + half_widths, colour=colour), Line(counts, values, colour=colour)),
        Message("The band is ± 2 Monte Carlo standard errors."),
    )
