"""Search a space of subsets, and refit the best ones."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from nnsel_gui.core.arrays import FloatArray, IntArray
from nnsel_gui.core.criteria.definitions import bic
from nnsel_gui.core.criteria.scores import FitStatistics, Hyperparameters, Score
from nnsel_gui.core.errors import InputError
from nnsel_gui.core.linear_model.fit import Fit
from nnsel_gui.core.model_search.branch_and_bound import iter_pruning_steps
from nnsel_gui.core.model_search.exhaustive import ExhaustiveSearch, ModelAverages, ModelPrior
from nnsel_gui.core.model_search.ranking import SubsetLoss, TopSubsets, create_ranking_error, get_log_marginal_scale
from nnsel_gui.core.model_search.space import SearchSpace
from nnsel_gui.core.model_search.tree import SearchTree, order_by_forward_selection
from nnsel_gui.core.progress import Step
from nnsel_gui.core.scaling import compute_norms
from nnsel_gui.i18n import Message

MAX_AVERAGED_TERM_COUNT = 30


class SaturatedSearchError(InputError):
    """The largest subsets have at least as many coefficients as there are rows."""


@dataclass(frozen=True)
class SearchResult:
    """The best subsets, best first. Until `is_finished`, the best so far."""

    space: SearchSpace
    score: Score
    subsets: IntArray
    stats: FitStatistics  # with each subset's p and RSS
    is_finished: bool = False
    # When every subset was visited:
    weighting_score: Score | None = None
    averages: ModelAverages | None = None
    probabilities: FloatArray | None = None


def search_subsets(
    space: SearchSpace, score: Score, hyperparameters: Hyperparameters, top_count: int, prior: ModelPrior | None = None
) -> Iterator[Step[SearchResult]]:
    """Find the best subsets exactly, and refit them.

    Parameters
    ----------
    space
        The subsets.
    score, hyperparameters
        The score that ranks them, and its constants.
    top_count
        The number of subsets to return.
    prior
        A model prior, to enumerate and average over every subset; None for branch and bound.

    Yields
    ------
    Step[SearchResult]
        The best subsets so far. In the last step, `is_finished` is true.
    """
    _validate_no_perfect_fit(space)
    loss, top_subsets = SubsetLoss(space, score, hyperparameters), TopSubsets(top_count)
    order, term_count = order_by_forward_selection(space), len(space.free_terms)
    steps: Iterator[Step[Any]]
    if prior is None:
        steps = iter_pruning_steps(SearchTree(space, order), loss, top_subsets)
    elif space.subset_count > 2**MAX_AVERAGED_TERM_COUNT:
        raise InputError(
            Message(
                t"Inclusion probabilities allow at most {MAX_AVERAGED_TERM_COUNT} terms, and there are {term_count}."
            )
        )
    else:
        # Wide terms go first, since nearly all the work is on the last few levels.
        order.sort(key=lambda term: -len(space.free_terms[term].columns))
        weighting_loss = loss if get_log_marginal_scale(score) else SubsetLoss(space, bic, hyperparameters)
        exhaustive = ExhaustiveSearch(SearchTree(space, order), loss, weighting_loss, prior, top_subsets)
        steps = exhaustive.iter_steps()

    def build_result(best: TopSubsets, is_finished: bool = False) -> SearchResult:
        return SearchResult(space, score, best.subsets, loss.build_stats(best.p, best.rss), is_finished)

    for step in steps:
        yield step.with_result(
            build_result(top_subsets) if len(top_subsets.p) and step.completed < step.total else None
        )
    if not len(top_subsets.p):
        raise create_ranking_error(score, score.undefined_reason)

    p, rss, activity = top_subsets.p.copy(), top_subsets.rss.copy(), Message("Refitting the best subsets")
    for index, subset in enumerate(top_subsets.subsets.tolist()):
        yield Step(None, index, len(p), activity)
        if (fit := space.fit_subset(subset)).is_perfect:
            raise _create_perfect_fit_error(fit)
        p[index], rss[index] = fit.p, fit.rss
    refitted, rss = TopSubsets(top_count), _merge_rss_ties(p, rss)
    refitted.add_candidates(top_subsets.subsets, p, rss, loss.compute_losses(p, rss))
    result = build_result(refitted, is_finished=True)
    if averages := step.result:
        losses = weighting_loss.compute_losses(refitted.p, refitted.rss)
        log_probabilities = exhaustive.compute_log_weights(result.subsets, losses) - averages.log_normaliser
        probabilities = np.minimum(np.exp(log_probabilities), 1)
        result = replace(result, weighting_score=weighting_loss.score, averages=averages, probabilities=probabilities)
    yield Step(result, step.total, step.total, step.activity)


def _merge_rss_ties(p: IntArray, rss: FloatArray) -> FloatArray:
    """Give one RSS to fits that differ only by rounding, so that ties are ordered by term count."""
    is_tied = (p == p[:, None]) & (np.abs(rss - rss[:, None]) <= 1e-12 * rss)
    return rss[is_tied.argmax(axis=1)]


def _validate_no_perfect_fit(space: SearchSpace) -> None:
    full_fit = space.full_fit
    if space.max_p >= (n := full_fit.n):
        raise SaturatedSearchError(Message(t"With {n} rows, these terms can fit any response exactly."))
    if full_fit.is_perfect and full_fit.p < n:
        raise _create_perfect_fit_error(full_fit)


def _create_perfect_fit_error(fit: Fit) -> InputError:
    norms = compute_norms(fit.r_matrix[int(fit.design.has_intercept) :], axis=0)
    effects = np.abs(fit.coefficients) * norms
    labels = [fit.labels[index] for index in np.flatnonzero(effects > 1e-7 * effects.max())]
    response = fit.design.response.label
    return InputError(
        Message(
            t"{response} can be computed exactly from {labels}, so no subset can fit better. Omit one of those terms."
        )
    )
