"""The All subsets page."""

from collections.abc import Iterator
from dataclasses import astuple

import numpy as np

from nnsel_gui.analysis.model_search.scope import ExclusionReason
from nnsel_gui.analysis.model_search.settings import INCLUSION
from nnsel_gui.analysis.model_search.subsets import SubsetPosterior, SubsetsResult
from nnsel_gui.core.criteria.definitions import Criterion, r2
from nnsel_gui.core.model_search.exhaustive import AVERAGED_COEFFICIENT, INCLUSION_PROBABILITY
from nnsel_gui.core.model_search.search import MAX_AVERAGED_TERM_COUNT
from nnsel_gui.i18n import DisplayText, Message, join_sentences
from nnsel_gui.presentation.model_notes import build_parameter_column
from nnsel_gui.presentation.model_search import figures
from nnsel_gui.presentation.page import Block, Calculation, Page, ResultTable, TableColumn, Text, build_page

_MAX_DEPENDENCY_NOTES = 4
_POST_SELECTION_WARNING = Message(
    "Tests and intervals for a model selected from the same data are optimistic: its p-values are too small and it "
    "fits better than it will on new rows."
)


@build_page.register
def build_subsets_page(result: SubsetsResult) -> Page:
    posterior, method_ids = result.posterior, [result.score.id]
    blocks: list[Block] = [
        Text(describe_best_subset(result), "verdict"),
        Text(describe_certainty(result)),
        _build_subsets_table(result),
        Text(_POST_SELECTION_WARNING, "caution"),
        figures.build_term_heat_map(result),
    ]
    if posterior:
        blocks.append(figures.build_inclusion_bars(posterior))
    if np.isfinite(result.cp).any():
        blocks.append(figures.build_cp_plot(result))
    if posterior:
        blocks.append(_build_averages_table(posterior))
        method_ids += [posterior.weighting_score.id, INCLUSION_PROBABILITY.id, AVERAGED_COEFFICIENT.id]
    blocks += (Text(note, "note") for note in _iter_notes(result))
    return Page(tuple(blocks), tuple(dict.fromkeys(method_ids)))


def describe_best_subset(result: SubsetsResult) -> Message:
    terms, score = result.terms[0], result.score.label
    if result.is_finished:
        if terms:
            return Message(t"The best subset by {score} has {terms:10}.")
        return Message(t"The best subset by {score} has no terms.")
    if terms:
        return Message(t"The best subset so far by {score} has {terms:10}.")
    return Message(t"The best subset so far by {score} has no terms.")


def describe_certainty(result: SubsetsResult) -> Message:
    if not result.is_finished:
        return Message("The search is not finished, so there may be a better one.")
    if (posterior := result.posterior) is None:
        term_count = len(result.scope.free_terms)
        return Message(t"The list is exact: no other subset of the {term_count} terms is better.")
    terms, count, probability = posterior.median_model_terms, posterior.subset_count, posterior.probabilities[0]
    median_model = (
        Message(t"The inclusion probability exceeds 0.5 for {terms:10}.")
        if terms
        else Message("No term has an inclusion probability above 0.5.")
    )
    if not np.isfinite(probability):
        return median_model
    return join_sentences(
        Message(t"Among {count} subsets, its posterior probability is {probability:probability}."),
        Message("The data don't single it out.") if posterior.is_best_uncertain else None,
        median_model,
    )


def _build_subsets_table(result: SubsetsResult) -> ResultTable:
    score, scores = result.score, result.scores
    calculation = Calculation(score.id, scores.symbol_values)
    if isinstance(score, Criterion):
        title, help_text = score.label, Message("The difference from the best subset.")
        deltas = TableColumn(Message(t"Δ{score.label}"), scores.deltas, "number", help_text, calculation=calculation)
    else:
        title = Message(t"Log marginal likelihood ({score.label})")
        help_text = Message("The Bayes factor of the best subset against this one.")
        deltas = TableColumn(Message("Bayes factor"), scores.deltas, "bayes_factor", help_text, calculation=calculation)
    terms = [" + ".join(terms) or Message("(none)") for terms in result.terms]
    columns = [
        TableColumn(Message("Rank"), np.arange(1, len(terms) + 1), "integer", Message("1 is the best.")),
        TableColumn(Message("Terms"), terms, "text", Message("The subset's terms.")),
        build_parameter_column(tuple(result.parameter_counts.tolist())),
        TableColumn(
            r2.label, result.r_squared.values, help=r2.interpretation,
            calculation=Calculation(r2.id, result.r_squared.symbol_values),
        ),
        TableColumn(title, scores.values, "number", score.interpretation, best_rows=(0,), calculation=calculation),
        deltas,
    ]  # fmt: skip
    if result.posterior:
        columns.append(
            TableColumn(
                Message("Probability"), result.posterior.probabilities, "probability",
                Message("Its posterior probability among all the subsets, under the model prior."),
                calculation=Calculation(INCLUSION_PROBABILITY.id),  # that formula defines a subset's weight
            )
        )  # fmt: skip
    title = Message("The best subsets") if result.is_finished else Message("The best subsets so far")
    return ResultTable("subsets", title, tuple(columns), formulas=result.formulas)


def _build_averages_table(posterior: SubsetPosterior) -> ResultTable:
    probabilities, estimates, errors = np.array(list(map(astuple, posterior.coefficients.values()))).T
    reason = Message("It is collinear with other columns, so its coefficient is not identified.")
    notes = dict.fromkeys(np.flatnonzero(np.isnan(estimates)).tolist(), reason)
    calculation, labels = Calculation(AVERAGED_COEFFICIENT.id), list(posterior.coefficients)
    columns = (
        TableColumn(Message("Coefficient"), labels, "text", Message("The columns of all the terms.")),
        TableColumn(
            Message("Inclusion"), probabilities, "probability", INCLUSION_PROBABILITY.interpretation,
            calculation=Calculation(INCLUSION_PROBABILITY.id),
        ),
        TableColumn(
            Message("Average"), estimates, "number", AVERAGED_COEFFICIENT.interpretation, notes, calculation=calculation
        ),
        TableColumn(
            Message("SE"), errors, "number", Message("Its standard error, including model uncertainty."), notes,
            calculation=calculation,
        ),
    )  # fmt: skip
    caption = Message(t"Over all subsets, weighted by {posterior.weighting_score.label}. An excluded term counts as 0.")
    return ResultTable("averages", Message("Model-averaged coefficients"), columns, caption)


def _iter_notes(result: SubsetsResult) -> Iterator[DisplayText]:
    scope = result.scope
    yield scope.sample_note
    if scope.has_mixed_responses:
        yield Message(t"The response is the first model's, {scope.formula.response}.")
    if scope.excluded_columns:
        excluded = [_describe_exclusion(*item) for item in scope.excluded_columns.items()]
        yield Message(t"Every column is searched, except {excluded}.")
    elif scope.excluded_columns is not None:
        yield Message("Every column is searched.")
    for term, parent in scope.coding_dependencies[:_MAX_DEPENDENCY_NOTES]:
        yield Message(t"{term} enters only with {parent}, because its levels are coded from it.")
    if scope.forced_terms:
        yield Message(t"Every subset includes {scope.forced_terms}.")
    if scope.aliased_labels:
        yield Message(
            t"The terms are collinear: {scope.aliased_labels} can be computed from the other columns. Subsets that "
            t"span the same columns tie, and each counts as a model."
        )
    if result.is_finished and not result.posterior:
        yield (
            Message(t"For inclusion probabilities and averages, tick “{INCLUSION.label}” ({INCLUSION.keyword:flag}).")
            if scope.can_enumerate
            else Message(t"For inclusion probabilities and averages, search at most {MAX_AVERAGED_TERM_COUNT} terms.")
        )


def _describe_exclusion(name: str, reason: ExclusionReason) -> Message:
    return {
        ExclusionReason.AMBIGUOUS_TYPE: Message(t"{name} (ambiguous type)"),
        ExclusionReason.MOSTLY_MISSING: Message(t"{name} (mostly missing)"),
        ExclusionReason.CONSTANT: Message(t"{name} (constant)"),
        ExclusionReason.MOSTLY_UNIQUE: Message(t"{name} (mostly unique labels)"),
    }[reason]
