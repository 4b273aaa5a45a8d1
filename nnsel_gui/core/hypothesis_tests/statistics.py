"""The test statistics, for the data and for batches of simulated responses.

Vectors lie along the last axis, whose length m is either the row count n or the dimension d of a pair's union. Any
leading axis indexes the draws.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from nnsel_gui.core.arrays import FloatArray
from nnsel_gui.core.linear_model.absorption import AbsorbedSpace
from nnsel_gui.core.linear_model.robust import MIN_ONE_MINUS_LEVERAGE, CovarianceType, compute_score_covariance


def compute_squared_norm(vectors: FloatArray) -> Any:
    """Compute squared Euclidean norms.

    Parameters
    ----------
    vectors : ndarray, shape (..., m)
        The vectors.

    Returns
    -------
    float or ndarray, shape (...)
        The sum of squares of each.
    """
    return np.vecdot(vectors, vectors)


def normalise_vectors(vectors: FloatArray) -> FloatArray:
    """Scale vectors to unit norm.

    Parameters
    ----------
    vectors : ndarray, shape (..., m)
        Non-zero vectors.

    Returns
    -------
    ndarray, shape (..., m)
        The unit vectors.
    """
    return vectors * (compute_squared_norm(vectors) ** -0.5)[..., None]


@dataclass(frozen=True)
class Projector:
    """The orthogonal projection onto the span of orthonormal vectors."""

    basis: FloatArray  # shape (p, m)
    per_draw_vectors: tuple[FloatArray, ...] = ()  # each of shape (draws, m), such as a lagged response
    omitted_rank: int = 0  # the dimensions of absorbed factors, which `basis` lacks
    absorbed: AbsorbedSpace | None = None  # those factors, if the vectors are on the rows

    @property
    def p(self) -> int:
        """The dimension of the space."""
        return len(self.basis) + len(self.per_draw_vectors) + self.omitted_rank

    def project_vectors(self, vectors: FloatArray) -> FloatArray:
        """Project onto the space.

        Parameters
        ----------
        vectors : ndarray, shape (..., m)
            The vectors.

        Returns
        -------
        ndarray, shape (..., m)
            Their projections.
        """
        projected = vectors @ self.basis.T @ self.basis
        if self.absorbed:
            projected += self.absorbed.project_vectors(vectors)
        for direction in self.per_draw_vectors:
            projected += direction * np.vecdot(direction, vectors)[..., None]
        return projected

    def partial_out(self, vectors: FloatArray) -> FloatArray:
        """Project onto the orthogonal complement of the space.

        Parameters
        ----------
        vectors : ndarray, shape (..., m)
            The vectors.

        Returns
        -------
        ndarray, shape (..., m)
            Their residuals.
        """
        return vectors - self.project_vectors(vectors)

    def with_columns(self, columns: Iterable[FloatArray]) -> Projector:
        """Extend the space by Gram-Schmidt orthogonalisation.

        Parameters
        ----------
        columns : iterable of ndarray, shape (draws, m)
            Columns that differ between draws.

        Returns
        -------
        Projector
            Onto the extended space.
        """
        space = self
        for column in columns:
            direction = normalise_vectors(space.partial_out(column))
            space = replace(space, per_draw_vectors=(*space.per_draw_vectors, direction))
        return space

    @cached_property
    def leverages(self) -> FloatArray:
        """The diagonal of the projection matrix, of shape (..., m)."""
        leverages = np.einsum("ij,ij->j", self.basis, self.basis) + (self.absorbed.leverages if self.absorbed else 0)
        return sum((direction**2 for direction in self.per_draw_vectors), leverages)


@dataclass(frozen=True)
class ResponseSample:
    """One response or a batch of responses, with the null and the alternative model."""

    n: int
    y: FloatArray
    null: Projector
    alternative: Projector
    offset_difference: FloatArray | None = None  # the alternative's offset minus the null's
    residual_ss: Any = 0.0  # the sum of squares orthogonal to the m coordinates

    @cached_property
    def fitted(self) -> FloatArray:
        """The null's fitted values."""
        return self.null.project_vectors(self.y)

    @cached_property
    def residuals(self) -> FloatArray:
        """The null's residuals."""
        return self.y - self.fitted

    @cached_property
    def rss(self) -> Any:
        """The null's residual sum of squares."""
        return compute_squared_norm(self.residuals) + self.residual_ss

    def _partial_out_alternative(self, vectors: FloatArray) -> FloatArray:
        shift = self.offset_difference
        return self.alternative.partial_out(vectors if shift is None else vectors - shift)

    @cached_property
    def alternative_residuals(self) -> FloatArray:
        """The alternative's residuals."""
        return self._partial_out_alternative(self.y)

    @cached_property
    def u(self) -> FloatArray:
        """The residuals of the null's fitted values on the alternative."""
        return self._partial_out_alternative(self.fitted)

    @cached_property
    def u_residuals(self) -> FloatArray:
        """The residuals of `u` on the null."""
        return self.null.partial_out(self.u)

    @cached_property
    def j_column(self) -> FloatArray:
        """The alternative's fitted values, with the null's columns partialled out."""
        return self.null.partial_out(self.y - self.alternative_residuals)


def compute_cox_z(sample: ResponseSample) -> Any:
    """Compute Cox's statistic.

    Parameters
    ----------
    sample
        The responses and the two models.

    Returns
    -------
    float or ndarray, shape (draws,)
        z for each response.
    """
    n = sample.n
    expected = sample.rss + compute_squared_norm(sample.u)
    observed = compute_squared_norm(sample.alternative_residuals) + sample.residual_ss
    std = np.sqrt(sample.rss / n) * np.sqrt(compute_squared_norm(sample.u_residuals))
    return np.log(observed / expected) * expected / (2 * std)


def compute_atkinson_z(sample: ResponseSample) -> Any:
    """Compute Atkinson's statistic.

    Parameters
    ----------
    sample
        The responses and the two models.

    Returns
    -------
    float or ndarray, shape (draws,)
        z for each response.
    """
    u = sample.u_residuals
    return np.vecdot(sample.residuals, u) / np.sqrt(compute_squared_norm(u)) / np.sqrt(sample.rss / sample.n)


def compute_added_t(sample: ResponseSample, column: FloatArray) -> Any:
    """Compute the t statistic of a column that is added to the null.

    Parameters
    ----------
    sample
        The responses and the two models.
    column : ndarray, shape (..., m)
        The column, orthogonal to the null.

    Returns
    -------
    float or ndarray, shape (draws,)
        t for each response, with the classical standard error.
    """
    direction = normalise_vectors(column)
    slope = np.vecdot(direction, sample.residuals)
    rss = compute_squared_norm(sample.residuals - direction * slope[..., None]) + sample.residual_ss
    return slope * np.sqrt((sample.n - sample.null.p - 1) / rss)


def compute_robust_t(
    null: Projector, residuals: FloatArray, column: FloatArray, covariance: CovarianceType, lag: int
) -> Any:
    """Compute the robust t statistic of a column that is added to the null.

    Parameters
    ----------
    null
        The null's column space.
    residuals, column : ndarray, shape (..., n)
        The null's residuals, and the column, orthogonal to the null.
    covariance
        The covariance estimator.
    lag
        The Newey-West lag; 0 for the other estimators.

    Returns
    -------
    float or ndarray, shape (draws,)
        t for each response.
    """
    direction = normalise_vectors(column)
    slope = np.vecdot(direction, residuals)
    new_residuals = residuals - direction * slope[..., None]
    return slope / compute_robust_se(null.leverages, direction, new_residuals, covariance, lag)


def compute_robust_se(
    leverages: FloatArray, direction: FloatArray, residuals: FloatArray, covariance: CovarianceType, lag: int
) -> Any:
    """Compute the robust standard error of an added column's coefficient.

    Parameters
    ----------
    leverages : ndarray, shape (..., n)
        The null's leverages.
    direction : ndarray, shape (..., n)
        The column, of unit norm and orthogonal to the null.
    residuals : ndarray, shape (..., n)
        The residuals with the column added. They are overwritten.
    covariance
        The covariance estimator.
    lag
        The Newey-West lag; 0 for the other estimators.

    Returns
    -------
    float or ndarray, shape (draws,)
        The standard error for each response.
    """
    if covariance is CovarianceType.HC3:
        residuals /= compute_one_minus_leverage(leverages + direction * direction)
    residuals *= direction
    return np.sqrt(compute_score_covariance(residuals[..., None, :], lag)[..., 0, 0])


def compute_score_t(leverages: FloatArray, direction: FloatArray, residuals: FloatArray) -> Any:
    """Compute the heteroskedasticity-robust score statistic of a column that is added to the null.

    Unlike in the Wald statistic, a row with high leverage in the column can't hide its own residual.

    Parameters
    ----------
    leverages, residuals : ndarray, shape (..., n)
        Those of the null.
    direction : ndarray, shape (..., n)
        The column, orthogonal to the null.

    Returns
    -------
    float or ndarray, shape (draws,)
        The statistic for each response.
    """
    scores = direction * residuals
    return scores.sum(axis=-1) / np.sqrt(np.vecdot(scores / compute_one_minus_leverage(leverages), scores))


def compute_quadratic_forms(vectors: FloatArray, scores: FloatArray) -> FloatArray:
    """Compute v'(SS')⁻¹v for each draw.

    Parameters
    ----------
    vectors : ndarray, shape (draws, q)
        v.
    scores : ndarray, shape (draws, q, m)
        S.

    Returns
    -------
    ndarray, shape (draws,)
        Infinite or NaN where SS' is singular.
    """
    if vectors.shape[1] == 1:
        return vectors[:, 0] ** 2 / compute_squared_norm(scores[:, 0])
    # Gaussian elimination with the draws on the last axis is faster than a LAPACK call for each draw.
    matrices, remaining = (scores @ scores.mT).transpose(1, 2, 0).astype(float, order="C"), vectors.T.astype(float)
    total = np.zeros(len(vectors))
    while len(remaining):
        pivot = np.maximum(matrices[0, 0], 0)
        factors = matrices[0, 1:] / pivot
        total += remaining[0] ** 2 / pivot
        remaining = remaining[1:] - factors * remaining[0]
        matrices = matrices[1:, 1:] - factors[:, None] * matrices[0, 1:]
    return total


def compute_one_minus_leverage(leverages: FloatArray) -> FloatArray:
    """Compute the divisor 1 − h of HC3.

    Parameters
    ----------
    leverages : ndarray, shape (..., n)
        The leverages h.

    Returns
    -------
    ndarray, shape (..., n)
        1 − h, or 1 where h is 1, since the residual is zero there.
    """
    complements = 1 - leverages
    complements[complements < MIN_ONE_MINUS_LEVERAGE] = 1
    return complements
