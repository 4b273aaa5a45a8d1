"""Replicates in the reduced coordinates, at a cost that does not depend on n under normal errors."""

from collections.abc import Iterator

import numpy as np

from nnsel_gui.core.arrays import FloatArray
from nnsel_gui.core.criteria.scores import ScoreForm
from nnsel_gui.core.simulation.buffers import get_scratch_array
from nnsel_gui.core.simulation.experiment import CriterionEvaluator, Experiment
from nnsel_gui.core.simulation.generating_process import GeneratingProcess
from nnsel_gui.core.simulation.win_counts import get_loss_buffer


class ReducedSampler:
    """Draws the d coordinates z and the residual sum of squares w of each replicate.

    In units of σ, z = mean + e. A weighted sum of RSS is linear in a replicate's features (quadratics in e, w, the
    constant 1, and e), so one matrix product gives all the losses.

    Parameters
    ----------
    experiment, process
        The candidates and criteria, and the true model.
    """

    can_tie = False

    def __init__(self, experiment: Experiment, process: GeneratingProcess) -> None:
        self.experiment, self.process = experiment, process
        geometry = experiment.geometry
        basis = geometry.bases[process.model_index]
        self._mean, self._loadings = basis @ process.mean, basis @ process.loadings
        self._quadratics = geometry.select_quadratic_features(self._loadings)
        # Projecting the mean before adding the noise avoids cancellation when the signal is large.
        biases = geometry.compute_biases(self._mean)
        constants, ones = np.vecdot(biases, biases), np.ones(len(biases))
        self._rss_matrix = np.column_stack([self._quadratics.coefficients, ones, constants, 2 * biases])
        self._w_index = self._quadratics.coefficients.shape[1]
        self._loss_matrices = [self._build_loss_matrix(evaluator) for evaluator in experiment.evaluators]
        self._is_linear = all(matrix is not None for matrix in self._loss_matrices)
        row_count = 0 if process.has_independent_normal_errors else experiment.n
        self.memory_cost = self._quadratics.memory_cost + 2 * len(biases) + 2 * row_count
        nonlinear_count = sum(len(item.model_indices) for item in experiment.evaluators if item.rss_weights is None)
        self.compute_cost = 100 + self._quadratics.compute_cost + 50 * (row_count + nonlinear_count)

    def draw_losses(self, rng: np.random.Generator, draw_count: int, used_count: int) -> Iterator[FloatArray]:
        """Draw a block of replicates and score it under each criterion.

        Parameters
        ----------
        rng, draw_count
            The block's random stream and size.
        used_count
            The number of leading replicates to return, which does not affect their values.

        Yields
        ------
        FloatArray
            For each evaluator, a `get_loss_buffer` array with `used_count` columns, valid until the next is
            yielded.
        """
        features, z = self._draw_features(rng, draw_count)
        features = features[:, :used_count]
        rss = np.empty(0) if self._is_linear else self._rss_matrix @ features
        for evaluator, matrix in zip(self.experiment.evaluators, self._loss_matrices, strict=True):
            buffer = get_loss_buffer(len(evaluator.model_indices), used_count)
            if matrix is not None:
                np.matmul(matrix, features[: matrix.shape[1]], out=buffer[: len(matrix)])
            else:
                buffer[: len(evaluator.model_indices)] = self._compute_losses(
                    evaluator, rss, z[:, :used_count], features[self._w_index]
                )
            yield buffer

    def _build_loss_matrix(self, evaluator: CriterionEvaluator) -> FloatArray | None:
        if evaluator.rss_weights is None:
            return None
        matrix = evaluator.rss_weights @ self._rss_matrix
        matrix[:, self._w_index] -= matrix[:, self._w_index].min()  # w is about n, and common to all
        return matrix if self._mean[: self.experiment.geometry.free_count].any() else matrix[:, : self._w_index + 1]

    def _draw_features(self, rng: np.random.Generator, draws: int) -> tuple[FloatArray, FloatArray]:
        """Draw the features, and z if some criterion is not linear in them."""
        geometry, process, w_index = self.experiment.geometry, self.process, self._w_index
        free_count, width = geometry.free_count, self._rss_matrix.shape[1]
        features = get_scratch_array("features", width + self._quadratics.padding, draws)
        w, e = features[w_index], features[w_index + 2 : width]
        shared = get_scratch_array("shared", 0 if self._is_linear else geometry.d - free_count, draws)
        coefficients, sigma_ratios = process.draw_coefficients(rng, draws)
        if process.has_independent_normal_errors:
            # `shared` is drawn last, so that `e` and `w` do not depend on which criteria are used.
            rng.standard_normal(out=e)
            rng.standard_gamma((self.experiment.n - geometry.d) / 2, out=w)
            w *= 2
            rng.standard_normal(out=shared)
        else:
            errors = process.draw_errors(rng, draws, self.experiment.n)
            coordinates = geometry.row_basis @ errors.T
            e[:], shared[:] = coordinates[:free_count], coordinates[free_count : free_count + len(shared)]
            np.maximum(np.vecdot(errors, errors) - np.square(coordinates).sum(axis=0), 0, out=w)
        if sigma_ratios is not None:
            e *= sigma_ratios
            shared *= sigma_ratios
            w *= sigma_ratios**2
        if len(coefficients):
            signal = get_scratch_array("signal", free_count, draws)
            e += np.matmul(self._loadings[:free_count], coefficients, out=signal)
        features[w_index + 1] = 1.0
        self._quadratics.write_features(features[w_index + 2 :], out=features[:w_index])
        if self._is_linear:
            return features[:width], shared
        shared += self._loadings[free_count:] @ coefficients
        return features[:width], np.vstack([e, shared]) + self._mean[:, None]

    def _compute_losses(
        self, evaluator: CriterionEvaluator, rss: FloatArray, z: FloatArray, w: FloatArray
    ) -> FloatArray:
        experiment, geometry = self.experiment, self.experiment.geometry
        # User-specified priors are on the response's own scale.
        sigma = self.process.sigma if evaluator.form is ScoreForm.COEFFICIENTS else 1.0
        overrides: dict = {"tss": np.nan}
        if geometry.constant is not None:
            centred = z - np.outer(geometry.constant, geometry.constant @ z)
            overrides["tss"] = sigma**2 * (w + np.einsum("ij,ij->j", centred, centred))
        if evaluator.form is ScoreForm.COEFFICIENTS:
            overrides["projections"] = tuple(sigma * z.T @ geometry.bases[index] for index in evaluator.model_indices)
        return evaluator.score.compute_losses(
            experiment.build_stats(evaluator.model_indices, sigma**2 * rss[evaluator.model_indices], **overrides)
        )
