"""Errors that share a normal random intercept within each group."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.polynomial import chebyshev

from nnsel_gui.core.arrays import FloatArray, IntArray
from nnsel_gui.core.error_models.base import ErrorCovariance

_MAX_CONDITION = 1e12  # of V


class RandomIntercept(ErrorCovariance):
    """Errors u_g + e_i with Var e_i = σ² / w_i and Var u_g = τ σ². θ is the variance ratio τ.

    The prior of the intraclass correlation τ / (1 + τ) is uniform.

    Parameters
    ----------
    group_codes
        Each row's group, numbered from 0 without omissions; shape (n,).
    weights
        The row weights with mean 1, as in `Comparison.weights`; shape (n,), or None.
    """

    def __init__(self, group_codes: IntArray, weights: FloatArray | None = None) -> None:
        self.group_codes = group_codes
        self._group_sizes = np.bincount(group_codes, weights).astype(float)
        # On each row, the entry of its group's unit vector.
        self._loadings = np.sqrt((1.0 if weights is None else weights) / self._group_sizes[group_codes])
        self._size_nodes, self._size_weights = _pool_sizes(self._group_sizes)
        self._size_counts = self._size_weights.sum(axis=1)
        self.logit_bounds = (-32.0, float(np.log(_MAX_CONDITION / self._group_sizes.max())))

    def convert_logits(self, logits: Any) -> Any:
        return np.where(logits > self.logit_bounds[0], np.exp(logits), 0.0)

    def compute_log_prior(self, logits: FloatArray) -> FloatArray:
        return logits - 2 * np.logaddexp(0, logits)

    def compute_correlation(self, parameter: float) -> float:
        return parameter / (1 + parameter)

    def compute_log_determinants(self, parameters: FloatArray) -> FloatArray:
        return np.log1p(parameters[:, None] * self._size_nodes) @ self._size_counts

    def compute_gram_components(self, columns: FloatArray) -> FloatArray:
        between = self._project_on_groups(columns)
        within = columns - between.take(self.group_codes, axis=1) * self._loadings
        return np.array([within @ within.T, *((between * weights) @ between.T for weights in self._size_weights)])

    def compute_component_weights(self, parameters: FloatArray) -> FloatArray:
        return 1 / (1 + parameters[:, None] * np.append(0.0, self._size_nodes))

    def build_precision_map(self, parameter: float) -> Callable[[FloatArray], FloatArray]:
        factors = 1 / (1 + parameter * self._group_sizes)
        return lambda vector: self._scale_group_means(vector, factors)

    def whiten_rows(self, values: FloatArray, parameter: float) -> FloatArray:
        return self._scale_group_means(values, (1 + parameter * self._group_sizes) ** -0.5)

    def _scale_group_means(self, values: FloatArray, factors: FloatArray) -> FloatArray:
        shrunk = self._project_on_groups(values) * (1 - factors)
        return values - shrunk.take(self.group_codes, axis=-1) * self._loadings

    def _project_on_groups(self, values: FloatArray) -> FloatArray:
        """Return the coordinates of `values`, of shape (..., n), on the groups' unit vectors."""
        columns = values.reshape(-1, values.shape[-1])
        sums = [np.bincount(self.group_codes, column * self._loadings) for column in columns]
        return np.reshape(sums, (*values.shape[:-1], len(self._group_sizes)))


def _pool_sizes(sizes: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Return c nodes, and weights of shape (c, groups) with f(sizes) = f(nodes) @ weights for smooth f.

    The nodes are the distinct sizes if those are few, and otherwise Chebyshev points of the log size.
    """
    distinct, log_sizes = np.unique(sizes), np.log(sizes)
    centre, radius = (log_sizes.max() + log_sizes.min()) / 2, np.ptp(log_sizes) / 2
    degree = int(12 + 12 * radius)
    if len(distinct) <= degree:
        return distinct, (distinct[:, None] == sizes).astype(float)
    points = chebyshev.chebpts1(degree + 1)
    polynomials = chebyshev.chebvander((log_sizes - centre) / (radius or 1.0), degree)
    return np.exp(centre + radius * points), np.linalg.solve(chebyshev.chebvander(points, degree).T, polynomials.T)
