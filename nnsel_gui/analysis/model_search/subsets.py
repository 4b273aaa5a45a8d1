"""The search of one full model's subsets, and its result."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import cast

import numpy as np

from nnsel_gui.analysis.base import Analysis
from nnsel_gui.analysis.model_search import settings
from nnsel_gui.analysis.model_search.scope import SearchScope, build_scope, get_search_dependencies
from nnsel_gui.analysis.workspace import Workspace
from nnsel_gui.core.arrays import FloatArray, IntArray
from nnsel_gui.core.criteria.definitions import cp, r2
from nnsel_gui.core.criteria.scores import Score, ScoreResult
from nnsel_gui.core.errors import InputError
from nnsel_gui.core.linear_model.design import INTERCEPT
from nnsel_gui.core.model_search.exhaustive import ModelPrior
from nnsel_gui.core.model_search.search import SaturatedSearchError, SearchResult, search_subsets
from nnsel_gui.core.progress import Step
from nnsel_gui.i18n import Message
from nnsel_gui.study.common_settings import TUNING

type _State = tuple[SearchScope, SearchResult]


@dataclass(frozen=True)
class AveragedCoefficient:
    """The estimate and its standard error are NaN for a collinear column."""

    inclusion_probability: float
    estimate: float
    standard_error: float


@dataclass(frozen=True, kw_only=True)
class SubsetPosterior:
    """The results that need every subset to have been scored."""

    weighting_score: Score
    model_prior: str
    subset_count: int
    probabilities: FloatArray  # of the listed subsets
    is_best_uncertain: bool  # its probability is below 1/2
    inclusion_probabilities: dict[str, float]  # by term
    median_model_terms: list[str]  # the free terms with inclusion probabilities above 1/2
    coefficients: dict[str, AveragedCoefficient]  # by column
    min_cp: FloatArray  # by parameter count; NaN where no subset has it


@dataclass(frozen=True, kw_only=True)
class SubsetsResult:
    """The best subsets, best first. Until `is_finished`, they are the best so far."""

    scope: SearchScope
    score: Score
    is_finished: bool
    terms: list[list[str]]
    formulas: list[str]
    parameter_counts: IntArray
    rss: FloatArray
    scores: ScoreResult
    r_squared: ScoreResult
    cp: FloatArray  # NaN if the full model has no residual degrees of freedom
    posterior: SubsetPosterior | None


def _iter_steps(workspace: Workspace) -> Iterator[Step[_State]]:
    yield Step(None, activity=Message("Fitting the full model"))
    scope, space = build_scope(workspace)
    is_exhaustive = len(space.free_terms) <= settings.MAX_AUTO_AVERAGED_TERMS or workspace[settings.INCLUSION]
    prior = cast(ModelPrior, workspace[settings.MODEL_PRIOR]) if is_exhaustive else None
    score, limit = settings.SCORES[workspace[settings.CRITERION]], settings.SIZE_LIMIT
    try:
        for step in search_subsets(space, score, workspace.tuning, workspace[settings.BEST_COUNT], prior):
            yield step.with_result((scope, step.result) if step.result else None)
    except SaturatedSearchError as error:
        raise InputError(
            Message(t"{error} Search fewer terms, or lower “{limit.label}” ({limit.keyword:flag}).")
        ) from error


def _summarize(state: _State, workspace: Workspace) -> SubsetsResult:
    (scope, search), stats = state, state[1].stats
    terms = [[term.label for term in search.space.get_terms(subset)] for subset in search.subsets.tolist()]
    scores, r_squared = (
        ScoreResult(score.compute_values(stats), {}, score.higher_is_better, None, score.get_symbol_values(stats))
        for score in (search.score, r2)
    )
    return SubsetsResult(
        scope=scope,
        score=search.score,
        is_finished=search.is_finished,
        terms=terms,
        formulas=list(map(scope.format_formula, terms)),
        parameter_counts=stats.p,
        rss=stats.rss,
        scores=scores,
        r_squared=r_squared,
        cp=cp.compute_values(stats),
        posterior=_summarize_posterior(scope, search, workspace[settings.MODEL_PRIOR]),
    )


def _summarize_posterior(scope: SearchScope, search: SearchResult, model_prior: str) -> SubsetPosterior | None:
    averages, design = search.averages, search.space.full_fit.design
    if averages is None or search.probabilities is None or search.weighting_score is None:
        return None
    free = dict(zip(scope.free_terms, averages.inclusion_probabilities.tolist(), strict=True))
    inclusion = {term.label: free.get(term.label, 1.0) for term in design.terms}
    by_column = {design.labels[index]: inclusion[term.label] for term in design.terms for index in term.columns}
    rows = zip((INTERCEPT, *design.labels), averages.coefficients, averages.standard_errors, strict=True)
    return SubsetPosterior(
        weighting_score=search.weighting_score,
        model_prior=model_prior,
        subset_count=averages.subset_count,
        probabilities=search.probabilities,
        is_best_uncertain=bool(search.probabilities[0] < 0.5),
        inclusion_probabilities=inclusion,
        median_model_terms=[label for label, probability in free.items() if probability > 0.5],
        coefficients={
            label: AveragedCoefficient(by_column.get(label, 1.0), estimate, error)
            for label, estimate, error in list(rows)[0 if design.has_intercept else 1 :]
        },
        min_cp=cp.compute_values(replace(search.stats, p=np.arange(len(averages.min_rss)), rss=averages.min_rss)),
    )


SUBSETS = Analysis(
    id="subsets",
    title=Message("All subsets"),
    help=Message("Try every combination of the terms, list the best, and see which terms matter."),
    iter_steps=_iter_steps,
    summarize=_summarize,
    inputs=settings.SEARCH_SETTINGS,
    external_inputs=TUNING,
    get_dependencies=get_search_dependencies,
    command="subsets",
    requires_manual_start=True,
)
