"""Posterior model probabilities from one method's marginal likelihoods and the user's priors."""

from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import cached_property, partial
from typing import Any

import numpy as np

from nnsel_gui.analysis.error_models import (
    compute_adjusted_scores,
    get_comparison,
    is_written_analysis_valid,
    needs_adjustment,
)
from nnsel_gui.analysis.workspace import Workspace
from nnsel_gui.core.arrays import FloatArray
from nnsel_gui.core.bayes.marginal_likelihood import MarginalLikelihood, fractional, jzs
from nnsel_gui.core.bayes.posteriors import EvidenceStrength, classify_strength, compute_posterior_probabilities
from nnsel_gui.core.bayes.training.averages import MAX_SAMPLE_WEIGHT
from nnsel_gui.core.criteria.scores import ScoreResult
from nnsel_gui.core.errors import InputError
from nnsel_gui.core.methods import Method
from nnsel_gui.i18n import Message
from nnsel_gui.study.common_settings import PRIOR_TUNING, PRIORS
from nnsel_gui.study.study import Model

POSTERIOR_SETTINGS = (PRIORS, *PRIOR_TUNING)  # the inputs of `compute_posterior`
_MIN_DISPLAYED_ERROR = 1e-5


class PosteriorOutcome(Enum):
    """What one method concludes about the pair from `find_top_pair`."""

    SINGLE_MODEL = auto()
    UNAVAILABLE = auto()  # fewer than two models have a marginal likelihood
    UNRELIABLE = auto()  # it ignores dependence, or one training sample dominates the arithmetic mean
    INCONCLUSIVE = auto()
    FAVOURS_BEST = auto()


@dataclass(frozen=True)
class TrainingDetails:
    """How a method used training samples. A field that does not apply to the method is zero."""

    row_count: int = 0
    unused_row_count: int = 0  # selected for training, but not in the estimation sample
    encompassing_coefficient_count: int = 0
    min_effective_sample_size: float = 0.0  # over the models
    max_sample_weight: float = 0.0  # over the models and samples
    is_searched: bool = False  # the sample is a local optimum


@dataclass(frozen=True)
class ModelPosterior:
    """One method's comparison of the models. Arrays have models on their last axis."""

    method: Method
    scores: ScoreResult  # its values are the log marginal likelihoods
    priors: FloatArray  # they sum to 1
    models: tuple[Model, ...]
    equivalent_model_indices: tuple[int, ...]
    training: TrainingDetails = TrainingDetails()
    # For a Monte Carlo estimate: shape (batches, models); the norm of a contrast is its standard error.
    deviations: FloatArray | None = None
    is_adjusted: bool = False  # it allows for dependent rows
    ignores_dependence: bool = False  # it lacks the error model, trend or season that the rows need
    # Models that `method` does not apply to. Each has its fractional Bayes factor against the best of the others.
    linked_indices: tuple[int, ...] = ()

    @cached_property
    def probabilities(self) -> FloatArray:
        """Posterior probabilities; NaN for a model without a marginal likelihood."""
        return compute_posterior_probabilities(self.scores.values, self.priors)

    @property
    def display_probabilities(self) -> FloatArray:
        """`probabilities`, with values that rounded to 0 or 1 moved inside the open interval."""
        has_support = (self.priors > 0) & np.isfinite(self.probabilities)
        clipped = np.clip(self.probabilities, np.finfo(float).tiny, np.nextafter(1, 0))
        return np.where(has_support & (has_support.sum() > 1), clipped, self.probabilities)

    @property
    def order(self) -> list[int]:
        """The indices of the models that have a marginal likelihood, highest first."""
        return self.scores.ranked_indices

    @property
    def most_probable_indices(self) -> list[int]:
        return np.flatnonzero(self.probabilities >= np.fmax.reduce(self.probabilities) * (1 - 1e-9)).tolist()

    @property
    def has_unequal_priors(self) -> bool:
        return bool(np.ptp(self.priors))

    @property
    def is_reliable(self) -> bool:
        return not self.ignores_dependence and self.training.max_sample_weight <= MAX_SAMPLE_WEIGHT

    @property
    def outcome(self) -> PosteriorOutcome:
        if (pair := find_top_pair(self)) is None:
            return PosteriorOutcome.SINGLE_MODEL if len(self.models) == 1 else PosteriorOutcome.UNAVAILABLE
        if not self.is_reliable:
            return PosteriorOutcome.UNRELIABLE
        return PosteriorOutcome.FAVOURS_BEST if self.classify_pair(*pair) else PosteriorOutcome.INCONCLUSIVE

    @property
    def hyperparameters(self) -> dict[str, float]:
        """The values of the prior's r, g, a or b, by symbol."""
        symbols = self.method.displayed_symbols if isinstance(self.method, MarginalLikelihood) else ()
        return {symbol: self.scores.symbol_values[symbol] for symbol in symbols}

    @property
    def log_marginal_errors(self) -> FloatArray | None:
        return None if self.deviations is None else np.linalg.norm(self.deviations, axis=0)

    @property
    def probability_errors(self) -> FloatArray | None:
        if self.deviations is None:
            return None
        weighted_mean = self.deviations @ self.probabilities
        errors = self.probabilities * np.linalg.norm(self.deviations - weighted_mean[:, None], axis=0)
        return np.where(errors > _MIN_DISPLAYED_ERROR, errors, np.nan)

    @property
    def probability_symbol_values(self) -> dict[str, Any]:
        """The symbols in the formula of `POSTERIOR_PROBABILITY`."""
        factors = np.exp(-self.scores.deltas)
        return {r"\pi": self.priors, "B": factors, "S": np.nansum(self.priors * factors)}

    def get_pair_method(self, first: int, second: int) -> Method:
        """Return the method that gives the Bayes factor of two models."""
        return fractional if first in self.linked_indices or second in self.linked_indices else self.method

    def orient_pair(self, pair: tuple[int, int] | None) -> tuple[int, int] | None:
        """Put the favoured model of `pair` first. If `pair` has no Bayes factor, return `find_top_pair`."""
        if pair is None or np.isnan(self.compute_log_factor(*pair)):
            return find_top_pair(self)
        first, second = pair
        return pair if self.scores.ranks[first] <= self.scores.ranks[second] else (second, first)

    def classify_pair(self, first: int, second: int) -> EvidenceStrength:
        return classify_strength(self.compute_log_factor(first, second))

    def compute_log_factor(self, first: int, second: int) -> float:
        """Compute the log Bayes factor of model `first` over model `second`."""
        return float(self.scores.values[first] - self.scores.values[second])

    def compute_log_factor_error(self, first: int, second: int) -> float:
        """Compute the Monte Carlo error of a log Bayes factor, or NaN if it is exact."""
        if self.deviations is None or first == second:
            return np.nan
        return float(np.linalg.norm(self.deviations[:, first] - self.deviations[:, second]))


def find_top_pair(posterior: ModelPosterior) -> tuple[int, int] | None:
    """Find the model with the highest marginal likelihood, and the next that is not equivalent to it."""
    order, representatives = posterior.order, posterior.equivalent_model_indices
    rivals = [index for index in order[1:] if representatives[index] != representatives[order[0]]] or order[1:]
    return (order[0], rivals[0]) if rivals else None


def select_default_evidence(workspace: Workspace) -> MarginalLikelihood:
    """Select JZS if it can compare two of the models, so that a further model does not change the method."""
    fits, indices = workspace.comparison.fits, _find_jzs_models(workspace)
    distinct = {workspace.comparison.equivalent_model_indices[index] for index in indices}
    return jzs if len(distinct) > 1 or len(indices) == len(fits) else fractional


def _find_jzs_models(workspace: Workspace) -> list[int]:
    """Find the largest set of models with a constant and the same offset, on which the JZS prior is centred."""
    indices_by_offset: dict[int, list[int]] = {id(None): []}
    for index, fit in enumerate(workspace.comparison.fits):
        if fit.has_constant:
            indices_by_offset.setdefault(id(fit.design.offset), []).append(index)
    return max(indices_by_offset.values(), key=len)


def build_posterior(
    workspace: Workspace, method: Method, scores: ScoreResult, as_written: bool = True, **fields: Any
) -> ModelPosterior:
    """Combine `scores` with the prior probabilities. `fields` are the optional fields of the result."""
    specified = dict(workspace[PRIORS])
    priors = np.array([specified.get(name, 1.0) for name in workspace.model_names])
    if not priors.any():
        raise InputError(Message("At least one model needs a prior probability above zero."))
    priors /= priors.max()  # so that the sum cannot overflow
    equivalents = get_comparison(workspace, as_written).equivalent_model_indices
    ignores_dependence = as_written and not is_written_analysis_valid(workspace)
    fields |= {"ignores_dependence": ignores_dependence}
    fields |= {"is_adjusted": needs_adjustment(workspace) and not ignores_dependence}
    return ModelPosterior(method, scores, priors / priors.sum(), workspace.study.models, equivalents, **fields)


def compute_posterior(workspace: Workspace, method: MarginalLikelihood | None = None) -> ModelPosterior:
    """Compute the posterior for verdicts and averaging, which is the adjusted one if the rows are dependent.

    `method` defaults to `select_default_evidence`, extended by the fractional Bayes factor to every model.
    """
    return _compute_posterior(workspace, method, as_written=False)


def compute_written_posterior(workspace: Workspace, method: MarginalLikelihood | None = None) -> ModelPosterior:
    """Compute the posterior of the models as written, which has an error model only if the user chose it."""
    return _compute_posterior(workspace, method, as_written=True)


def _compute_posterior(workspace: Workspace, method: MarginalLikelihood | None, as_written: bool) -> ModelPosterior:
    compute_scores = partial(compute_adjusted_scores, workspace, as_written=as_written)
    selected = method or select_default_evidence(workspace)
    scores, linked = compute_scores([selected])[selected.id], []
    if method is None and selected is jzs:
        linked = sorted(set(range(len(scores.values))) - set(_find_jzs_models(workspace)))
    if linked:
        scores = _link_models(scores, compute_scores([fractional])[fractional.id], linked)
    return build_posterior(workspace, selected, scores, as_written, linked_indices=tuple(linked))


def _link_models(scores: ScoreResult, fractional_scores: ScoreResult, linked: list[int]) -> ScoreResult:
    """Give each of the models `linked` its fractional Bayes factor against the best of the other models."""
    values = scores.values.copy()
    reference = next((index for index in scores.ranked_indices if index not in linked), None)
    shift = 0.0 if reference is None else values[reference] - fractional_scores.values[reference]
    values[linked] = fractional_scores.values[linked] + shift
    reasons = {
        **scores.unavailable_reasons,
        **{i: r for i, r in fractional_scores.unavailable_reasons.items() if i in linked},
    }
    missing = np.flatnonzero(np.isnan(values)).tolist()
    return replace(
        scores, values=values, unavailable_reasons={i: reasons.get(i, fractional.undefined_reason) for i in missing}
    )
