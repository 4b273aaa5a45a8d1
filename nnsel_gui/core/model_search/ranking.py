"""A score as a vectorised function of (p, RSS), and the best subsets so far."""

from typing import Any

import numpy as np

from nnsel_gui.core.arrays import FloatArray, IntArray
from nnsel_gui.core.bayes.marginal_likelihood import MarginalLikelihood
from nnsel_gui.core.criteria.definitions import Criterion
from nnsel_gui.core.criteria.scores import FitStatistics, Hyperparameters, Score, ScoreForm
from nnsel_gui.core.errors import InputError
from nnsel_gui.core.model_search.space import SearchSpace
from nnsel_gui.i18n import Message

SEARCHABLE_FORMS = (ScoreForm.LINEAR, ScoreForm.LOG, ScoreForm.CP, ScoreForm.NONLINEAR)
_BRACKET_GRID = np.linspace(0, 1, 17)


def get_log_marginal_scale(score: Score) -> float | None:
    """Return the log marginal likelihood per unit of `score`, or None if it approximates none."""
    if isinstance(score, MarginalLikelihood):
        return 1.0
    return 0.5 if isinstance(score, Criterion) and score.is_deviance_scale else None


def create_ranking_error(score: Score, reason: Message) -> InputError:
    """Return the error for a `score` that can't rank subsets. `reason` is a whole sentence."""
    return InputError(Message(t"Subsets can't be ranked by {score.label}. {reason}"))


class SubsetLoss:
    """A loss that orders subsets as a score does, lowest first. It is NaN where the score is undefined.

    Parameters
    ----------
    space
        The subsets.
    score, hyperparameters
        The score and its constants. Its form must be in SEARCHABLE_FORMS.
    """

    def __init__(self, space: SearchSpace, score: Score, hyperparameters: Hyperparameters) -> None:
        self.space, self.score, self._hyperparameters = space, score, hyperparameters
        self._form = score.get_form(hyperparameters)
        if self._form not in SEARCHABLE_FORMS:
            reason = Message("With these settings, it depends on more than a model's size and RSS.")
            raise create_ranking_error(score, reason)
        full_fit = space.full_fit
        self._sizes = np.arange(full_fit.p + 1)
        ones = np.ones(full_fit.p + 1)
        self._max_rss = float(full_fit.coordinates @ full_fit.coordinates)  # no subset's RSS is larger
        if self._form is ScoreForm.LINEAR:
            self._slopes = np.asarray(score.compute_rss_weights(self.build_stats(self._sizes, 1.0)))
        elif self._form is ScoreForm.LOG:
            self._intercepts, loss_at_e = self._evaluate_score(self._sizes, np.outer([1, np.e], ones))
            self._slope = np.fmax.reduce(loss_at_e - self._intercepts)
        if np.isnan(self.compute_losses(self._sizes, full_fit.tss * ones)).all():
            raise create_ranking_error(score, score.undefined_reason)

    def build_stats(self, p: Any, rss: Any) -> FitStatistics:
        """Complete the statistics of some subsets from the full model's.

        Parameters
        ----------
        p, rss
            Coefficient counts and residual sums of squares, which broadcast together.

        Returns
        -------
        FitStatistics
            The input of any searchable score.
        """
        full_fit = self.space.full_fit
        return FitStatistics(
            n=full_fit.n,
            p=p,
            rss=rss,
            tss=full_fit.tss,
            max_p=self.space.max_p,
            hyperparameters=self._hyperparameters,
            encompassing_mse=np.nan if full_fit.is_perfect else full_fit.mse,
            null_rss=full_fit.null_rss,
            has_constant=full_fit.design.has_intercept,
            half_log_weight_sum=self.space.half_log_weight_sum,
        )

    def compute_losses(self, p: IntArray, rss: FloatArray) -> FloatArray:
        """Evaluate the loss.

        Parameters
        ----------
        p, rss
            Coefficient counts and residual sums of squares, which broadcast together.

        Returns
        -------
        array
            The losses. For a score with a log marginal scale, they equal the score up to its sign.
        """
        if self._form is ScoreForm.LINEAR:
            return self._slopes.take(p) * rss
        if self._form is ScoreForm.LOG:
            return self._slope * np.log(rss) + self._intercepts.take(p)
        return self._evaluate_score(p, rss)

    def compute_rss_bounds(self, loss: float, min_rss: float) -> FloatArray:
        """Invert the loss for each p, by bracketing.

        Parameters
        ----------
        loss
            The largest loss of interest.
        min_rss
            The full model's RSS.

        Returns
        -------
        (columns + 2,)
            By p, an upper bound on the RSS of any subset within `loss`, or 0 if there is none.
        """
        sizes = self._sizes[: self.space.max_p + 1]
        low = np.full(len(sizes), np.log(min_rss) - 1e-6)
        width = np.log(self._max_rss) + 1e-6 - low[0]
        is_feasible = self.compute_losses(sizes, np.exp(low)) <= loss
        sizes, low = sizes[is_feasible], low[is_feasible]
        # Stop when the bracket is 2% of 1/n, the expected decrease in log RSS from one noise column.
        while len(sizes) and width * self.space.full_fit.n > 0.02:
            grid = np.exp(low[:, None] + width * _BRACKET_GRID[1:-1])
            width /= len(_BRACKET_GRID) - 1
            low += width * (self.compute_losses(sizes[:, None], grid) <= loss).sum(axis=1)
        bounds = np.zeros(len(self.space.full_fit.design.columns) + 2)
        bounds[sizes] = np.exp(low + width + 1e-9)
        return bounds

    def _evaluate_score(self, p: IntArray, rss: FloatArray) -> FloatArray:
        return self.score.compute_losses(self.build_stats(p, rss))


class TopSubsets:
    """The subsets with the lowest losses so far, best first.

    Parameters
    ----------
    capacity
        The number of subsets kept.
    """

    def __init__(self, capacity: int) -> None:
        self.capacity = capacity
        self.subsets: IntArray = np.empty(0, np.int64)
        self.p: IntArray = np.empty(0, np.intp)
        self.rss: FloatArray = np.empty(0)
        self.losses: FloatArray = np.empty(0)

    @property
    def threshold(self) -> float:
        """The largest loss with which a candidate can enter."""
        return float(self.losses[-1]) if len(self.losses) == self.capacity else np.inf

    def add_candidates(self, subsets: IntArray, p: IntArray, rss: FloatArray, losses: FloatArray) -> None:
        """Merge candidates in. Duplicates are dropped, and ties are ordered by term count.

        Parameters
        ----------
        subsets, p, rss, losses : (candidates,)
            Bit masks, coefficient counts, residual sums of squares and losses.
        """
        cutoff = self.threshold
        if cutoff == np.inf and len(losses) > self.capacity:
            cutoff = np.fmin(cutoff, np.partition(losses, self.capacity)[self.capacity])
        if not len(accepted := np.flatnonzero(losses <= cutoff)):
            return
        subsets, losses = np.append(self.subsets, subsets[accepted]), np.append(self.losses, losses[accepted])
        unique = np.unique(subsets, return_index=True)[1]
        order = unique[np.lexsort((np.bitwise_count(subsets[unique]), losses[unique]))][: self.capacity]
        self.subsets, self.losses = subsets[order], losses[order]
        self.p, self.rss = np.append(self.p, p[accepted])[order], np.append(self.rss, rss[accepted])[order]
