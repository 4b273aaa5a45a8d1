"""The Evidence page."""

from dataclasses import replace

from nnsel_gui.analysis.bayes.closed_form import EVIDENCE_METHODS, BayesFactorsResult
from nnsel_gui.i18n import Message, join_sentences
from nnsel_gui.presentation.adjustment import describe_adjustment
from nnsel_gui.presentation.bayes import tables
from nnsel_gui.presentation.bayes.figures import build_posterior_bars
from nnsel_gui.presentation.bayes.laplace import iter_laplace_blocks
from nnsel_gui.presentation.bayes.pairwise import iter_pairwise_blocks
from nnsel_gui.presentation.bayes.sentences import (
    describe_linked_models,
    describe_verdict,
    format_pair_factor,
    iter_unavailable_notes,
)
from nnsel_gui.presentation.model_notes import describe_model_notes
from nnsel_gui.presentation.page import Block, Page, ResultTable, Text, build_model_column, build_page


@build_page.register
def _build_page(result: BayesFactorsResult) -> Page:
    selected, written = result.selected, result.written_selected
    posteriors = [posterior for posterior in result.posteriors.values() if posterior.order or not result.adjustment]
    blocks: list[Block] = [Text(describe_verdict(selected, result.pair), "verdict")]
    if result.adjustment:
        blocks.append(Text(join_sentences(describe_adjustment(result.adjustment), _describe_written_factor(result))))
    if EVIDENCE_METHODS[selected.method.id].caveat:
        blocks.append(Text(selected.method.interpretation, "caution"))
    if selected.order:
        blocks.append(tables.build_posterior_table(selected, written=written if written.ignores_dependence else None))
    if len(selected.order) > 1:
        blocks += [build_posterior_bars(selected), *iter_pairwise_blocks(selected)]
    if len(posteriors) > 1 and len(selected.models) > 1:
        rows = [result.adjusted_posteriors.get(posterior.method.id, posterior) for posterior in posteriors]
        blocks.append(tables.build_methods_table(rows, result.pair, posteriors if written.ignores_dependence else ()))
    if len(posteriors) > 1 and result.are_methods_requested:
        columns = (
            build_model_column(selected.models),
            *(
                replace(tables.build_log_marginal_column(p), best_rows=p.scores.best_indices if p.is_reliable else ())
                for p in posteriors
            ),
        )
        caption = Message("A difference within a column is a log Bayes factor. Columns can't be compared.")
        title = (
            Message("Log marginal likelihood as written") if written.ignores_dependence else tables.LOG_MARGINAL_TITLE
        )
        blocks.append(ResultTable("log_evidence", title, columns, caption))
    blocks += iter_laplace_blocks(result.laplace_checks)
    if note := describe_linked_models(selected):
        blocks.append(Text(note, "note"))
    displayed = result.posteriors | result.adjusted_posteriors | {selected.method.id: selected}
    blocks += [*iter_unavailable_notes(displayed.values()), *describe_model_notes(result.model_notes)]
    return Page(tuple(blocks), tuple(result.posteriors))


def _describe_written_factor(result: BayesFactorsResult) -> Message | None:
    written, pair = result.written_selected, result.selected.orient_pair(result.pair)
    if pair is None or not written.ignores_dependence or not set(pair) <= set(written.order):
        return None
    (model, rival), factor = (written.models[index].name for index in pair), format_pair_factor(written, *pair)
    return Message(t"As written, the Bayes factor for {model} over {rival} is {factor}.")
