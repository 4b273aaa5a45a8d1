"""The candidate models and the criteria, independent of the true model."""

import math
from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from nnsel_gui.core.arrays import BoolArray, FloatArray, IntArray
from nnsel_gui.core.criteria.scores import FitStatistics, Hyperparameters, Score, ScoreForm
from nnsel_gui.core.errors import InputError, NotApplicableError, Unavailable
from nnsel_gui.core.linear_model.comparison import DIFFERENT_SCALES, Comparison
from nnsel_gui.core.linear_model.design import Design
from nnsel_gui.core.linear_model.fit import Fit
from nnsel_gui.core.simulation.geometry import ReducedGeometry
from nnsel_gui.i18n import Message

# Maps (rng, replicate_count, n) to every model's design on new predictors, with the replicates concatenated.
type DesignSampler = Callable[[np.random.Generator, int, int], Sequence[Design]]


@dataclass(frozen=True, eq=False)
class CriterionEvaluator:
    """One criterion, and the distinct candidates for which it is defined (`model_indices`, the scored models)."""

    score: Score
    form: ScoreForm
    model_indices: IntArray
    score_indices: IntArray  # each candidate's index in `model_indices`, or −1 if its score is undefined
    # If the score ranks models as a weighted sum of RSS does: shape (scored_count, candidate_count + 1).
    rss_weights: FloatArray | None

    def expand_to_candidates(self, values: FloatArray) -> FloatArray:
        """Map values of the scored models to the candidates.

        Parameters
        ----------
        values
            Shape (scored_count,).

        Returns
        -------
        FloatArray
            Shape (candidate_count,), with 0 where the score is undefined.
        """
        return np.append(values, 0.0)[self.score_indices]

    def expand_selection_rates(self, rates: FloatArray) -> FloatArray:
        """Map selection rates to the candidates, dividing each equally among equivalent ones.

        Parameters
        ----------
        rates
            Shape (scored_count,).

        Returns
        -------
        FloatArray
            Shape (candidate_count,).
        """
        multiplicities = np.bincount(self.score_indices + 1)[self.score_indices + 1]
        return self.expand_to_candidates(rates) / multiplicities

    def expand_win_matrix(self, wins: FloatArray) -> FloatArray:
        """Map pairwise win rates to the candidates. One with an undefined score loses to every scored one.

        Parameters
        ----------
        wins
            Shape (scored_count, scored_count).

        Returns
        -------
        FloatArray
            Shape (candidate_count, candidate_count).
        """
        padded = np.ones((len(wins) + 1, len(wins) + 1))
        padded[:-1, :-1], padded[-1], padded[-1, -1] = wins, 0.0, 0.5
        return padded[np.ix_(self.score_indices, self.score_indices)]


class Experiment:
    """The candidates, with an evaluator for each criterion that can compare them.

    Parameters
    ----------
    comparison
        The fitted candidates, optionally followed by a true model that is not one.
    scores, hyperparameters
        The criteria and their hyperparameters.
    candidate_count
        The number of candidates. By default, all the models.
    design_sampler
        If given, the predictors are redrawn for every replicate.
    """

    def __init__(
        self,
        comparison: Comparison,
        scores: Sequence[Score],
        hyperparameters: Hyperparameters,
        candidate_count: int | None = None,
        design_sampler: DesignSampler | None = None,
    ) -> None:
        self.comparison, self.hyperparameters, self.design_sampler = comparison, hyperparameters, design_sampler
        self.fits = comparison.fits[:candidate_count]
        self.n = comparison.n
        self.p = np.array([fit.p for fit in self.fits])
        self.has_common_scale = len({fit.design.response for fit in self.fits}) == 1
        self.geometry = ReducedGeometry(comparison, len(self.fits))
        self.scores = tuple(scores)
        self.evaluators, self.unavailable_scores = self._build_evaluators()
        if not self.evaluators:
            criterion, reason = scores[0].label, self.unavailable_scores[scores[0]].reason
            raise NotApplicableError(Message(t"{criterion} can't compare these models. {reason}"))
        if design_sampler and any(evaluator.form is ScoreForm.COEFFICIENTS for evaluator in self.evaluators):
            raise InputError(Message("A user-specified conjugate prior can't be simulated on redrawn predictors."))

    @property
    def needs_rows(self) -> bool:
        """Whether a replicate's losses depend on more than its d + 1 reduced numbers."""
        forms = {evaluator.form for evaluator in self.evaluators}
        needs_constant = ScoreForm.NONLINEAR in forms and self.geometry.constant is None
        is_reducible = self.comparison.has_common_target and not self.design_sampler
        return not is_reducible or ScoreForm.ROWWISE in forms or needs_constant

    def with_sample_size(self, n: int) -> Experiment:
        """Copy the experiment with another sample size, for the reduced sampler.

        Parameters
        ----------
        n
            The sample size.

        Returns
        -------
        Experiment
            Without the evaluators whose scores are undefined at `n`.
        """
        resized = copy(self)
        resized.n = n
        resized.evaluators, resized.unavailable_scores = resized._build_evaluators()
        return resized

    def build_stats(self, models: IntArray, rss: FloatArray, **overrides: Any) -> FitStatistics:
        """Build the input of a score for a block of replicates.

        Parameters
        ----------
        models
            Indices of candidates, shape (model_count,).
        rss
            Shape (model_count, draws).
        **overrides
            Other fields of `FitStatistics`.

        Returns
        -------
        FitStatistics
            With the models on axis 0 and the replicates on axis 1.
        """
        defaults: dict = {
            "tss": 1.0,
            "p": self.p[models, None],
            "has_constant": self._has_constant[models, None],
            "fits": tuple(self.fits[index] for index in models),
        }
        return FitStatistics(
            self.n, rss=rss, max_p=int(self.p.max()), hyperparameters=self.hyperparameters, **defaults | overrides
        )

    @cached_property
    def leverages(self) -> list[FloatArray]:
        """Each candidate's leverages, shape (n,)."""
        return [fit.compute_leverages() for fit in self.fits]

    @cached_property
    def _has_constant(self) -> BoolArray:
        return np.array([fit.has_constant for fit in self.fits])

    def _find_equivalent_models(self, form: ScoreForm) -> IntArray:
        """Return each candidate's first equivalent. A prior can distinguish two parametrisations of one model."""

        def are_equivalent(fit: Fit, other: Fit) -> bool:
            if form is ScoreForm.COEFFICIENTS:
                return fit.labels == other.labels and fit.target is other.target
            # A g-prior is centred on the offset.
            return form is not ScoreForm.NONLINEAR or math.isclose(fit.null_rss, other.null_rss)

        fits, equivalents = self.fits, self.comparison.equivalent_model_indices
        first_indices = [
            next(i for i in range(first, index + 1) if equivalents[i] == first and are_equivalent(fit, fits[i]))
            for index, (fit, first) in enumerate(zip(fits, equivalents, strict=False))
        ]
        return np.array(first_indices)

    def _build_evaluators(self) -> tuple[tuple[CriterionEvaluator, ...], dict[Score, Unavailable]]:
        evaluators, unavailable = [], {}
        for score in self.scores:
            if not (score.is_scale_comparable or self.has_common_scale):
                unavailable[score] = DIFFERENT_SCALES
            elif len((evaluator := self._build_evaluator(score)).model_indices):
                evaluators.append(evaluator)
            else:
                unavailable[score] = Unavailable(score.undefined_reason)
        return tuple(evaluators), unavailable

    def _build_evaluator(self, score: Score) -> CriterionEvaluator:
        form = score.get_form(self.hyperparameters)
        equivalents = self._find_equivalent_models(form)
        probe = self._build_probe_stats(form)
        is_defined = ~np.isnan(score.compute_values(probe)[:, 0])
        models = np.flatnonzero(is_defined & (equivalents == np.arange(len(equivalents))))
        score_indices = np.where(is_defined[equivalents], np.searchsorted(models, equivalents), -1)
        weights = self._compute_rss_weights(score, form, models) if len(models) else None
        return CriterionEvaluator(score, form, models, score_indices, weights)

    def _build_probe_stats(self, form: ScoreForm) -> FitStatistics:
        """Build a generic replicate, on which a score is defined if it is defined on any."""
        overrides: dict = {"encompassing_mse": 1.0 if self.geometry.encompassing_p < self.n else np.nan}
        if form is ScoreForm.ROWWISE:
            max_leverages = np.array([leverages.max() for leverages in self.leverages])[:, None, None]
            overrides |= {"leverages": max_leverages, "residuals": np.zeros(max_leverages.shape)}
        elif form is ScoreForm.COEFFICIENTS:
            overrides["projections"] = tuple(fit.projection[None] for fit in self.fits)
        rss = np.where(self.p < self.n, 0.5, 0.0)[:, None]
        return self.build_stats(np.arange(len(self.fits)), rss, **overrides)

    def _compute_rss_weights(self, score: Score, form: ScoreForm, models: IntArray) -> FloatArray | None:
        weights = np.zeros((len(models), len(self.fits) + 1))
        stats = self.build_stats(models, np.zeros((len(models), 1)), encompassing_mse=1.0)
        if form is ScoreForm.CP:
            intercepts = score.compute_values(stats)
            slope = score.compute_values(replace(stats, rss=stats.rss + 1)) - intercepts
            penalties = (intercepts / slope)[:, 0]
            weights[:, -1] = (penalties - penalties.min()) / (self.n - self.geometry.encompassing_p)
            weights[np.arange(len(models)), models] = 1.0
            return weights
        with np.errstate(over="ignore"):
            rss_weights = score.compute_rss_weights(stats)
        if rss_weights is None or not rss_weights.max() < 1e100:
            return None
        weights[np.arange(len(models)), models] = rss_weights[:, 0]
        return weights
