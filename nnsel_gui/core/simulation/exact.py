"""The exact probability that one model scores better than another, where their difference is a quadratic form."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from nnsel_gui.core.arrays import FloatArray, IntArray
from nnsel_gui.core.chi_square_sums import compute_quadratic_form_sf
from nnsel_gui.core.errors import Unavailable
from nnsel_gui.core.simulation.experiment import CriterionEvaluator, Experiment
from nnsel_gui.core.simulation.generating_process import GeneratingProcess
from nnsel_gui.i18n import Message

_BATCH_ELEMENT_COUNT = 1 << 15
_MAX_COST_MICROSECONDS = 5e6


@dataclass(frozen=True, eq=False)
class ExactWinRates:
    """The limit of `WinCounts.win_rates` as the draws increase, computed on demand.

    Attributes
    ----------
    evaluator
        The criterion, which has `rss_weights`.
    complements, biases
        `ReducedGeometry.complements`, and `ReducedGeometry.compute_biases` of the true mean.
    loadings
        The loadings of the random coefficients, shape (free_count, variate_count).
    residual_df
        n − d.
    """

    evaluator: CriterionEvaluator
    complements: list[FloatArray]
    biases: FloatArray
    loadings: FloatArray
    residual_df: int

    @cached_property
    def matrix(self) -> FloatArray:
        """The probability that the row's candidate scores better than the column's."""
        wins = np.full((len(self.evaluator.model_indices),) * 2, 0.5)
        first, second = np.triu_indices(len(wins), 1)
        wins[first, second] = self._compute_probabilities(first, second)
        wins[second, first] = 1 - wins[first, second]
        return self.evaluator.expand_win_matrix(wins)

    def compute_row(self, model_index: int) -> FloatArray:
        """Compute one row of `matrix` without the others.

        Parameters
        ----------
        model_index
            The index of a candidate.

        Returns
        -------
        FloatArray
            Shape (candidate_count,).
        """
        wins = np.full((len(self.evaluator.model_indices),) * 2, 0.5)
        if (score_index := self.evaluator.score_indices[model_index]) >= 0:
            others = np.delete(np.arange(len(wins)), score_index)
            wins[score_index, others] = self._compute_probabilities(np.full(len(others), score_index), others)
        return self.evaluator.expand_win_matrix(wins)[model_index]

    def _compute_probabilities(self, winners: IntArray, losers: IntArray) -> FloatArray:
        rss_weights, free_count = self.evaluator.rss_weights, len(self.loadings)
        assert rss_weights is not None
        # z = mean + root · u, for standard normal u.
        left_vectors, singular_values, _ = np.linalg.svd(self.loadings)
        root = left_vectors * np.hypot(1, np.pad(singular_values, (0, free_count - len(singular_values))))
        involved = np.flatnonzero(rss_weights[np.union1d(winners, losers)].any(axis=0))
        forms = np.array([part.T @ part for part in (self.complements[index] @ root for index in involved)])
        biases, df = self.biases[involved], np.append(np.ones(free_count), self.residual_df)
        batch_size = max(1, _BATCH_ELEMENT_COUNT // (free_count**2 + len(involved) + 1))
        probabilities = np.empty(len(winners))
        for start in range(0, len(winners), batch_size):
            batch = slice(start, start + batch_size)
            contrasts = (rss_weights[losers[batch]] - rss_weights[winners[batch]])[:, involved]
            eigenvalues, eigenvectors = np.linalg.eigh(np.tensordot(contrasts, forms, 1))
            weights = np.column_stack([eigenvalues, contrasts.sum(axis=1)])
            shifts = np.pad(np.vecmat(contrasts @ biases @ root, eigenvectors), ((0, 0), (0, 1)))
            probabilities[batch] = compute_quadratic_form_sf(weights, shifts, df, contrasts @ np.vecdot(biases, biases))
        return probabilities


def prepare_exact_win_rates(
    experiment: Experiment, process: GeneratingProcess, evaluator: CriterionEvaluator, pair_count: int = 1
) -> ExactWinRates | Unavailable:
    """Collect the arrays that determine the exact win probabilities.

    Parameters
    ----------
    experiment, process, evaluator
        The candidates, the true model and the criterion.
    pair_count
        The total number of probabilities that the caller will compute, which limits the cost.

    Returns
    -------
    ExactWinRates or Unavailable
        Unavailable unless the score differences are quadratic forms in normal variables.
    """
    geometry, free_count = experiment.geometry, experiment.geometry.free_count
    if process.dependence:
        return Unavailable(Message("Exact probabilities require independent errors."))
    if not process.has_independent_normal_errors:
        return Unavailable(Message("Exact probabilities require normal errors."))
    if not process.is_gaussian:
        return Unavailable(Message("Exact probabilities require fixed or normal coefficients."))
    if experiment.design_sampler:
        return Unavailable(Message("Exact probabilities require fixed predictors."))
    if not experiment.comparison.has_common_target:
        return Unavailable(Message("Exact probabilities require the same response in every model."))
    if evaluator.rss_weights is None:
        label = evaluator.score.label
        return Unavailable(Message(t"{label} is not a weighted sum of squares, so it has no exact probabilities."))
    if pair_count * (50 + 5 * free_count + free_count**2 / 6) > _MAX_COST_MICROSECONDS:
        return Unavailable(Message("There are too many pairs of models or columns for exact probabilities."))
    basis = geometry.bases[process.model_index]
    biases, loadings = geometry.compute_biases(basis @ process.mean), (basis @ process.loadings)[:free_count]
    return ExactWinRates(evaluator, geometry.complements, biases, loadings, experiment.n - geometry.d)
