"""First-order autoregressive errors, in one series or within each unit of a panel."""

from collections.abc import Callable
from typing import Any

import numpy as np

from nnsel_gui.core.arrays import FloatArray, IntArray
from nnsel_gui.core.error_models.base import ErrorCovariance


class Autoregressive(ErrorCovariance):
    """Stationary errors with correlation ρ^s between rows of one series that are s periods apart. θ is ρ.

    The prior of ρ is the arcsine distribution on (−1, 1).

    Parameters
    ----------
    time_steps
        For each row, the number of periods since the previous row, or 0 if it starts a series; shape (n,).
    """

    logit_bounds = (-20.0, 20.0)

    def __init__(self, time_steps: IntArray) -> None:
        self.time_steps = time_steps
        self._distinct_steps, self._step_counts = np.unique(time_steps[time_steps > 0], return_counts=True)
        self._step_indices = self._distinct_steps.searchsorted(time_steps, side="right")  # 0 where a series starts

    def convert_logits(self, logits: Any) -> Any:
        return np.tanh(logits / 2)

    def compute_log_prior(self, logits: FloatArray) -> FloatArray:
        return -np.logaddexp(logits / 2, -logits / 2) - np.log(np.pi)

    def compute_correlation(self, parameter: float) -> float:
        return parameter

    def compute_log_determinants(self, parameters: FloatArray) -> FloatArray:
        correlations = parameters[:, None] ** self._distinct_steps
        return np.log((1 - correlations) * (1 + correlations)) @ self._step_counts

    def compute_gram_components(self, columns: FloatArray) -> FloatArray:
        # Sums and differences of adjacent rows avoid the cancellation of lagged products near |ρ| = 1.
        components = np.empty((1 + 2 * len(self._distinct_steps), len(columns), len(columns)))
        components[0] = columns @ columns.T
        order = np.argsort(self.time_steps, kind="stable")
        end = len(order) - self._step_counts.sum()
        for index, count in enumerate(self._step_counts.tolist()):
            rows, end = order[end : end + count], end + count
            current, previous = columns.take(rows, axis=1), columns.take(rows - 1, axis=1)
            differences, sums = current - previous, np.add(current, previous, out=current)
            components[1 + 2 * index], components[2 + 2 * index] = differences @ differences.T, sums @ sums.T
        return components

    def compute_component_weights(self, parameters: FloatArray) -> FloatArray:
        correlations = parameters[:, None] ** self._distinct_steps
        weights = np.ones((len(parameters), 1 + 2 * len(self._distinct_steps)))
        weights[:, 1::2] = correlations / (2 * (1 - correlations))
        weights[:, 2::2] = -correlations / (2 * (1 + correlations))
        return weights

    def build_precision_map(self, parameter: float) -> Callable[[FloatArray], FloatArray]:
        correlations = self._compute_row_correlations(parameter)
        precisions = 1 / ((1 - correlations) * (1 + correlations))

        def multiply_vector(vector: FloatArray) -> FloatArray:
            product = vector.copy()
            product[1:] -= correlations[1:] * vector[:-1]
            product *= precisions
            product[:-1] -= correlations[1:] * product[1:]
            return product

        return multiply_vector

    def whiten_rows(self, values: FloatArray, parameter: float) -> FloatArray:
        correlations = self._compute_row_correlations(parameter)
        return (values - correlations * np.roll(values, 1, axis=-1)) / np.sqrt((1 - correlations) * (1 + correlations))

    def _compute_row_correlations(self, parameter: float) -> FloatArray:
        """Return each row's correlation with the previous row."""
        return np.append(0.0, parameter**self._distinct_steps)[self._step_indices]
