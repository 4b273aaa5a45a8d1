"""The estimators of the coefficients' covariance, each with its degrees of freedom."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import ClassVar

import numpy as np

from nnsel_gui.core.arrays import BoolArray, FloatArray, IntArray
from nnsel_gui.core.linear_model import robust
from nnsel_gui.core.linear_model.robust import CovarianceType
from nnsel_gui.core.linear_model.row_regression import RowRegression

_MAX_SATTERTHWAITE_OPERATION_COUNT = 3e8  # above it, a lower bound on the degrees of freedom is used
_MAX_BATCH_ELEMENT_COUNT = 1 << 21
_UNIT_LEVERAGE_TOLERANCE = 1e-8  # on 1 minus an eigenvalue of a cluster's block of the hat matrix
_MAX_UNIDENTIFIED_FRACTION = 1e-6  # of a contrast's classical variance


@dataclass(frozen=True)
class CovarianceEstimate:
    """The covariance of a regression's coordinates on its orthonormal basis.

    Attributes
    ----------
    matrix
        Shape (p, p). In the directions that one row or cluster fits exactly, it has the classical variance.
    compute_df
        Takes k contrasts of the coordinates, of shape (k, p), and returns the degrees of freedom of their t tests.
    unidentified
        Shape (r, p): vectors that span the directions whose variance the estimator can't estimate; or None.
    """

    matrix: FloatArray
    compute_df: Callable[[FloatArray], FloatArray]
    unidentified: FloatArray | None = None

    def find_unidentified_contrasts(self, contrasts: FloatArray) -> BoolArray:
        """Mark those of `contrasts`, of shape (k, p) and norm 1, that depend on an `unidentified` direction."""
        if self.unidentified is None:
            return np.zeros(len(contrasts), bool)
        return np.square(contrasts @ self.unidentified.T).sum(axis=1) > _MAX_UNIDENTIFIED_FRACTION


class CovarianceEstimator(ABC):
    """An estimator of the covariance of a regression's coefficients."""

    covariance_type: ClassVar[CovarianceType]

    @abstractmethod
    def estimate_covariance(self, regression: RowRegression) -> CovarianceEstimate:
        """Estimate the covariance.

        Parameters
        ----------
        regression
            Of a fit that is not perfect.

        Returns
        -------
        CovarianceEstimate
            On `regression.basis`.
        """


@dataclass(frozen=True, eq=False)
class ClassicalEstimator(CovarianceEstimator):
    """MSE · (X'X)⁻¹, on n − p degrees of freedom.

    Attributes
    ----------
    group_codes
        For rows whitened under a random intercept, their groups; shape (n,). The degrees of freedom are then
        Satterthwaite's combination of those between and within the groups.
    """

    covariance_type = CovarianceType.CLASSICAL
    group_codes: IntArray | None = None

    def estimate_covariance(self, regression: RowRegression) -> CovarianceEstimate:
        fit = regression.fit
        matrix = regression.mse * np.eye(len(fit.labels))
        if self.group_codes is None or fit.absorbed:
            return CovarianceEstimate(matrix, partial(_get_constant_df, fit.df))
        between = _project_on_groups(regression, regression.basis, self.group_codes)
        between_df = between.shape[1] - float(np.vdot(between, between))
        if between_df < 0.5:  # the model has the groups' dummies
            return CovarianceEstimate(matrix, partial(_get_constant_df, fit.df))

        def compute_df(contrasts: FloatArray) -> FloatArray:
            fractions = np.square(contrasts @ between).sum(axis=1) / np.vecdot(contrasts, contrasts)
            return 1 / (fractions**2 / between_df + (1 - fractions) ** 2 / max(fit.df - between_df, 1))

        return CovarianceEstimate(matrix, compute_df)


@dataclass(frozen=True, eq=False)
class HC3Estimator(CovarianceEstimator):
    """The jackknife over rows, on Satterthwaite's degrees of freedom."""

    covariance_type = CovarianceType.HC3

    def estimate_covariance(self, regression: RowRegression) -> CovarianceEstimate:
        fit, basis, complements = regression.fit, regression.basis, 1 - regression.leverages
        is_exact = complements < robust.MIN_ONE_MINUS_LEVERAGE
        gains = np.divide(1, complements, out=np.zeros(len(complements)), where=~is_exact)
        exact = basis[:, is_exact].T
        matrix = robust.compute_score_covariance(basis * (regression.residuals * gains))
        matrix += regression.mse * exact.T @ exact
        blocks = [_ClusterBlocks(basis.T[:, :, None], gains[:, None])]
        compute_df = partial(_compute_satterthwaite_df, blocks, exact[:0], fit.df, not fit.absorbed)
        return CovarianceEstimate(matrix, compute_df, exact)


@dataclass(frozen=True, eq=False)
class NeweyWestEstimator(CovarianceEstimator):
    """Bartlett-weighted autocovariances of the scores, on n − p degrees of freedom.

    Attributes
    ----------
    lag
        The maximum number of periods between correlated rows.
    time_steps
        For each row, the number of periods since the previous row, or 0 if it starts a series; shape (n,). With
        None, the rows are one series without gaps.
    """

    covariance_type = CovarianceType.NEWEY_WEST
    lag: int
    time_steps: IntArray | None = None

    def estimate_covariance(self, regression: RowRegression) -> CovarianceEstimate:
        scores = regression.basis * regression.residuals
        if self.time_steps is None or np.all(self.time_steps[1:] == 1):
            matrix = robust.compute_score_covariance(scores, self.lag)
        else:
            matrix = robust.compute_spaced_score_covariance(scores, self.lag, self.time_steps)
        return CovarianceEstimate(matrix, partial(_get_constant_df, regression.fit.df))


@dataclass(frozen=True, eq=False)
class ClusterEstimator(CovarianceEstimator):
    """CR3, the jackknife over clusters, on Satterthwaite's degrees of freedom, which are at most G − 1.

    If a model has a dummy for every cluster, the clusters' means have their classical variance.

    Attributes
    ----------
    group_codes
        Each row's cluster, numbered from 0 without omissions; shape (n,).
    """

    covariance_type = CovarianceType.CLUSTER
    group_codes: IntArray

    def estimate_covariance(self, regression: RowRegression) -> CovarianceEstimate:
        fit, basis = regression.fit, regression.basis
        matrix, blocks, exact_parts = np.zeros((len(basis), len(basis))), [], []
        for _, block, scores in self._iter_blocks(regression):
            matrix += scores.T @ scores
            blocks.append(block)
            exact_parts.append(block.factors.mT[block.gains == 0])
        exact = np.concatenate(exact_parts)
        matrix = matrix * self._compute_absorbed_correction(regression) + regression.mse * exact.T @ exact
        dummies, group_count = exact[:0], int(self.group_codes.max()) + 1
        if len(exact) >= group_count:
            means = _project_on_groups(regression, basis, self.group_codes).T
            if np.vdot(means, means) > group_count - 0.5:
                dummies, exact = means, exact - exact @ means.T @ means
        compute_df = partial(_compute_satterthwaite_df, blocks, dummies, fit.df, True)
        return CovarianceEstimate(matrix, compute_df, exact)

    def compute_deleted_residuals(self, regression: RowRegression) -> tuple[FloatArray, int]:
        """Predict each cluster from the others.

        Parameters
        ----------
        regression
            Of a dense fit.

        Returns
        -------
        residuals : FloatArray
            Shape (n,).
        exact_count : int
            The number of directions that only one cluster determines. They are still fitted on that cluster.
        """
        residuals, exact_count = regression.residuals.copy(), 0
        for rows, block, scores in self._iter_blocks(regression):
            residuals[rows] += np.einsum("pgs,gp->gs", regression.basis[:, rows], scores)
            exact_count += int(np.count_nonzero(block.gains == 0))
        return residuals, exact_count

    def _iter_blocks(self, regression: RowRegression) -> Iterator[tuple[IntArray, _ClusterBlocks, FloatArray]]:
        """For the clusters of each size, yield their rows, their blocks, and the coordinates' change without each."""
        for rows in self._iter_equal_size_clusters():
            block = regression.basis[:, rows].transpose(1, 0, 2)  # (cluster count, p, size)
            if block.shape[2] <= block.shape[1]:
                eigenvalues, vectors = np.linalg.eigh(block.mT @ block)
                factors = block @ vectors
            else:
                eigenvalues, vectors = np.linalg.eigh(block @ block.mT)
                factors = vectors * np.sqrt(np.maximum(eigenvalues, 0))[:, None, :]
            is_exact = eigenvalues > 1 - _UNIT_LEVERAGE_TOLERANCE
            gains = np.divide(1, 1 - eigenvalues, out=np.zeros(eigenvalues.shape), where=~is_exact)
            scores = np.matvec(block, regression.residuals[rows])
            scores += np.matvec(factors, gains * np.vecmat(scores, factors))  # (I − FF')⁺ times the score
            yield rows, _ClusterBlocks(factors, gains), scores

    def _iter_equal_size_clusters(self) -> Iterator[IntArray]:
        """Yield the row indices of all the clusters of each size, with shape (cluster count, size)."""
        sizes, order = np.bincount(self.group_codes), np.argsort(self.group_codes, kind="stable")
        starts = np.cumsum(sizes) - sizes
        for size in np.unique(sizes).tolist():
            yield order[starts[sizes == size, None] + np.arange(size)]

    def _compute_absorbed_correction(self, regression: RowRegression) -> float:
        """Return 1 / (1 − h)², where h is the mean leverage of the absorbed levels that span several clusters."""
        fit = regression.fit
        if fit.absorbed is None or fit.absorbed.is_nested_in(self.group_codes):
            return 1.0
        nested_counts = (factor.level_count for factor in fit.absorbed.factors if factor.is_nested_in(self.group_codes))
        return ((fit.n - min(max(nested_counts, default=0), fit.absorbed_rank)) / (fit.n - fit.absorbed_rank)) ** 2


@dataclass(frozen=True)
class _ClusterBlocks:
    """Clusters of one size. A cluster's part Q of the basis has QQ' = FF', where F has r orthogonal columns."""

    factors: FloatArray  # F; shape (cluster count, p, r)
    gains: FloatArray  # 1 / (1 − leverage) of each column, or 0 at leverage 1; shape (cluster count, r)


def _get_constant_df(df: int, contrasts: FloatArray) -> FloatArray:
    return np.full(len(contrasts), float(df))


def _project_on_groups(regression: RowRegression, vectors: FloatArray, group_codes: IntArray) -> FloatArray:
    """Return the coordinates of `vectors`, of shape (k, n), on the groups' weighted unit vectors."""
    weights = regression.fit.factorization.weights
    norms = np.sqrt(np.bincount(group_codes, weights))
    sums = [np.bincount(group_codes, vector if weights is None else vector * np.sqrt(weights)) for vector in vectors]
    return np.reshape(sums, (len(vectors), len(norms))) / norms


def _compute_satterthwaite_df(
    blocks: list[_ClusterBlocks], classical: FloatArray, residual_df: int, has_all_columns: bool, contrasts: FloatArray
) -> FloatArray:
    """Match two moments of each contrast's jackknife variance, under independent errors, to a chi-square's.

    The variance is Σ (u'e)² over the clusters' vectors u. With L = U'(I − H)U, the result is tr(L)² / tr(L²).
    Where tr(L²) is too costly, or needs absorbed columns (`has_all_columns` is false), its upper bound Σ ‖u‖² diag L
    replaces it. The directions `classical`, of shape (r, p), add a variance on `residual_df` degrees of freedom.
    """
    contrast_count, p = contrasts.shape
    cluster_count = sum(len(block.gains) for block in blocks)
    column_count = sum(block.gains.size for block in blocks)
    operation_count = contrast_count * p * (cluster_count * min(cluster_count, p) + column_count)
    is_exact = has_all_columns and operation_count <= _MAX_SATTERTHWAITE_OPERATION_COUNT
    batch_size = max(1, _MAX_BATCH_ELEMENT_COUNT // max(column_count, cluster_count * p * is_exact, 1))
    traces, squares = np.zeros((2, contrast_count))
    for start in range(0, contrast_count, batch_size):
        batch, projections = slice(start, start + batch_size), []
        for block in blocks:
            coordinates = np.tensordot(contrasts[batch], block.factors, (1, 1))
            vectors = coordinates * block.gains
            diagonal, squared_norms = (vectors * coordinates).sum(axis=2), (vectors * vectors).sum(axis=2)
            traces[batch] += diagonal.sum(axis=1)
            squares[batch] += np.vecdot(squared_norms, 2 * diagonal - squared_norms if is_exact else diagonal)
            if is_exact:
                projections.append(np.einsum("gpr,kgr->kgp", block.factors, vectors))
        if is_exact:
            projected = np.concatenate(projections, axis=1)
            gram = projected @ projected.mT if cluster_count < p else projected.mT @ projected
            squares[batch] += np.square(gram).sum(axis=(1, 2))
    classical_variances = np.square(contrasts @ classical.T).sum(axis=1)
    squares += classical_variances**2 / residual_df
    df = np.divide((traces + classical_variances) ** 2, squares, out=np.ones(contrast_count), where=squares > 0)
    return np.clip(df, 1, residual_df)
