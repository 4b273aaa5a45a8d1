"""Criteria and marginal likelihoods under an error model."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from nnsel_gui.core.arrays import FloatArray
from nnsel_gui.core.criteria.scores import (
    PERFECT_FIT,
    ErrorParameterTreatment,
    FitStatistics,
    Hyperparameters,
    Score,
    ScoreResult,
    compute_fit_statistics,
)
from nnsel_gui.core.error_models.grid_search import integrate_exponential
from nnsel_gui.core.error_models.likelihood import GeneralizedComparison, GeneralizedFit, WhitenedSums
from nnsel_gui.core.progress import Step, run_to_completion
from nnsel_gui.i18n import Message

REQUIRES_INDEPENDENT_ERRORS = Message("This requires independent errors.")
_NO_MAXIMUM = Message("The residuals don't vary within a group or series, so the likelihood has no maximum.")


def score_generalized_models(
    generalized: GeneralizedComparison, scores: Iterable[Score], hyperparameters: Hyperparameters
) -> dict[str, ScoreResult]:
    """Run `iter_generalized_scoring_steps`, which takes the same parameters, and return its result."""
    return run_to_completion(iter_generalized_scoring_steps(generalized, scores, hyperparameters))


def iter_generalized_scoring_steps(
    generalized: GeneralizedComparison, scores: Iterable[Score], hyperparameters: Hyperparameters
) -> Iterator[Step[dict[str, ScoreResult]]]:
    """Compute each score for each model, treating θ as the score's `error_parameter` declares.

    Parameters
    ----------
    generalized
        The models under an error model.
    scores
        The scores to compute.
    hyperparameters
        The scores' constants.

    Returns
    -------
    Iterator of Step
        The last result maps each score id to its `ScoreResult`. A score that requires independent errors is NaN for
        every model, with that reason.
    """
    scores, fits = list(scores), generalized.distinct_fits
    integrated = [score for score in scores if score.error_parameter is ErrorParameterTreatment.INTEGRATED]
    written_stats = compute_fit_statistics(generalized.comparison, hyperparameters)
    distinct_fits, sums = list(dict.fromkeys(fits)), {}
    integrals: dict[tuple[GeneralizedFit, Score], float] = {}
    for position, fit in enumerate(distinct_fits):
        yield Step(None, position, len(distinct_fits), Message("Fitting the error model"))
        sums[fit] = fit.sums
        integrals |= {(fit, score): integrate_score(fit, score, written_stats) for score in integrated}
    maximised = WhitenedSums(*np.concatenate([sums[fit] for fit in fits], axis=1))
    stats = replace(written_stats, error_parameter_count=generalized.error_model.parameter_count, **maximised._asdict())
    results = {}
    for score in scores:
        match score.error_parameter:
            case ErrorParameterTreatment.UNSUPPORTED:
                values, symbol_values = np.full(len(fits), np.nan), {}
            case ErrorParameterTreatment.MAXIMISED:
                values, symbol_values = score.compute_values(stats), score.get_symbol_values(stats)
            case ErrorParameterTreatment.INTEGRATED:
                values = np.array([integrals[fit, score] for fit in fits])
                # The other symbols vary with θ, so they have no single value.
                symbols = score.get_symbol_values(stats)
                symbol_values = {key: value for key, value in symbols.items() if key == "p" or not np.ndim(value)}
        reasons = {i: _explain_unavailable(score, fits[i]) for i in np.flatnonzero(np.isnan(values)).tolist()}
        results[score.id] = ScoreResult(values, reasons, score.higher_is_better, None, symbol_values)
    yield Step(results)


def integrate_score(fit: GeneralizedFit, score: Score, stats: FitStatistics) -> float:
    """Integrate a marginal likelihood that is conditional on θ over the prior of θ.

    Parameters
    ----------
    fit
        One model.
    score
        The conditional log marginal likelihood.
    stats
        Supplies what all models share: `n`, `max_p` and `hyperparameters`.

    Returns
    -------
    float
        The log marginal likelihood, or NaN if it is undefined.
    """
    if np.isnan(fit.parameter):
        return np.nan
    error_model = fit.error_model
    build_statistics = partial(replace, stats, p=fit.fit.p, has_constant=fit.fit.has_constant)

    def compute_log_integrand(logits: FloatArray) -> FloatArray:
        sums = fit.compute_sums(error_model.convert_logits(logits.clip(*error_model.logit_bounds)))
        return score.compute_values(build_statistics(**sums._asdict())) + error_model.compute_log_prior(logits)

    return integrate_exponential(compute_log_integrand)


def _explain_unavailable(score: Score, fit: GeneralizedFit) -> Message:
    if score.error_parameter is ErrorParameterTreatment.UNSUPPORTED:
        return REQUIRES_INDEPENDENT_ERRORS
    if fit.fit.is_perfect:
        return PERFECT_FIT.reason
    return _NO_MAXIMUM if np.isnan(fit.parameter) else score.undefined_reason
