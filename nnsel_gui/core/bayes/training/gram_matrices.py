"""Batched determinants of small row subsets, with the samples on the last axis.

Gram matrices are fast but square the condition number, so nearly singular samples, which dominate the
arithmetic intrinsic Bayes factor, are recomputed by SVD and QR.
"""

from dataclasses import dataclass

import numpy as np

from nnsel_gui.core.arrays import BoolArray, FloatArray, IntArray

_RANK_TOLERANCE = 1e-9  # the minimum ratio of singular values, in an orthonormal basis of all the rows
_MAX_GRAM_CONDITION = 1e9  # the squared condition number up to which cross-products keep seven digits


@dataclass(frozen=True)
class Subspace:
    """Orthonormal directions that span a model's columns, followed by its residual if `has_residual`.

    A subspace's determinant follows from its complement's in the inverse Gram matrix. If the complement is
    smaller, `directions` spans that instead and `is_dual` is true.
    """

    directions: FloatArray  # shape (directions, dimension)
    is_dual: bool
    has_residual: bool

    @staticmethod
    def from_basis(basis: FloatArray, residual: FloatArray | None = None) -> Subspace:
        """Build the smaller of the primal and dual representations.

        Parameters
        ----------
        basis : ndarray, shape (dimension, p)
            Orthonormal columns.
        residual : ndarray, shape (dimension,), optional
            A unit vector orthogonal to `basis`.

        Returns
        -------
        Subspace
            The span of `basis`.
        """
        residual_row = np.empty((0, len(basis))) if residual is None else residual[None]
        complement = np.linalg.qr(np.hstack([basis, residual_row.T]), mode="complete")[0].T
        complement = complement[basis.shape[1] + len(residual_row) :]
        is_dual = len(complement) < basis.shape[1]
        return Subspace(np.vstack([complement if is_dual else basis.T, residual_row]), is_dual, residual is not None)


class GramBatch:
    """The Gram matrices of row subsets. `is_proper` marks those of full rank.

    Parameters
    ----------
    basis : ndarray, shape (n, dimension)
        Orthonormal columns.
    samples : ndarray, shape (samples, rows)
        Row indices into `basis`.
    """

    def __init__(self, basis: FloatArray, samples: IntArray) -> None:
        rows = basis.take(samples, axis=0)
        gram = _compute_grams(rows)
        with np.errstate(all="ignore"):
            lower = _compute_cholesky(gram)
            inverse = _invert_from_cholesky(lower)
            condition = np.einsum("iis->s", gram) * np.einsum("iis->s", inverse)
            self._log_det = 2 * np.log(np.einsum("iis->is", lower)).sum(axis=0)
        self._matrices = (gram, inverse)
        self.is_proper: BoolArray = condition < _MAX_GRAM_CONDITION
        suspect = np.flatnonzero(~self.is_proper)
        self._ill_conditioned = suspect[has_full_rank(rows[suspect])] if len(suspect) else suspect
        self.is_proper[self._ill_conditioned] = True
        if len(self._ill_conditioned):
            _, singular_values, right_vectors = np.linalg.svd(rows[self._ill_conditioned], full_matrices=False)
            self._roots = (singular_values[..., None] * right_vectors, right_vectors / singular_values[..., None])
            self._log_det[self._ill_conditioned] = 2 * np.log(singular_values).sum(axis=1)

    @property
    def log_det(self) -> FloatArray:
        """The log determinant of each proper sample's Gram matrix."""
        return self._log_det[self.is_proper]

    def compute_log_det_and_rss(self, subspace: Subspace) -> tuple[FloatArray, FloatArray]:
        """Fit one model to every proper sample.

        Parameters
        ----------
        subspace
            The model, in the coordinates of `basis`.

        Returns
        -------
        log_det, log_rss : ndarray, shape (proper samples,)
            log det X'X, and log RSS (0 unless `subspace.has_residual`).
        """
        directions, matrix = subspace.directions, self._matrices[subspace.is_dual]
        size, _, count = matrix.shape
        with np.errstate(all="ignore"):
            product = (directions @ matrix.reshape(size, -1)).reshape(-1, size, count)
            pivots = np.einsum("iis->is", _compute_cholesky(directions @ product))
            if len(self._ill_conditioned):
                r_factor = np.linalg.qr(self._roots[subspace.is_dual] @ directions.T, mode="r")
                pivots[:, self._ill_conditioned] = np.abs(np.einsum("sii->is", r_factor))
            log_pivots = 2 * np.log(pivots)
            last_log = log_pivots[-1] if subspace.has_residual else np.zeros(count)
            log_sum = log_pivots.sum(axis=0)
            log_det, log_rss = (
                (self._log_det + log_sum, -last_log) if subspace.is_dual else (log_sum - last_log, last_log)
            )
        return log_det[self.is_proper], log_rss[self.is_proper]


def has_full_rank(matrices: FloatArray) -> BoolArray:
    """Test matrices for full column rank.

    Parameters
    ----------
    matrices : ndarray, shape (count, rows, columns)
        Requires rows ≥ columns.

    Returns
    -------
    ndarray of bool, shape (count,)
        Whether the ratio of the extreme singular values exceeds `_RANK_TOLERANCE`.
    """
    # The smallest pivot of R bounds the smallest singular value, and is faster to compute.
    pivots = np.abs(np.einsum("sii->si", np.linalg.qr(matrices, mode="r")))
    is_full_rank = pivots.min(axis=1) > _RANK_TOLERANCE * pivots.max(axis=1)
    singular_values = np.linalg.svd(matrices[is_full_rank], compute_uv=False)
    is_full_rank[is_full_rank] = singular_values[:, -1] > _RANK_TOLERANCE * singular_values[:, 0]
    return is_full_rank


def _compute_grams(rows: FloatArray) -> FloatArray:
    if rows.shape[2] > 6:
        return np.ascontiguousarray((rows.mT @ rows).transpose(1, 2, 0))
    # For matrices this small, the overhead of a BLAS call exceeds the cost of the product.
    transposed = np.ascontiguousarray(rows.transpose(1, 2, 0))
    return np.einsum("ris,rjs->ijs", transposed, transposed)


def _compute_cholesky(gram: FloatArray) -> FloatArray:
    """Only the lower triangle is set. It holds NaN where the matrix is not positive definite."""
    lower = np.empty_like(gram)
    for index in range(len(gram)):
        column = gram[index:, index]
        if index:
            column = column - np.einsum("iks,ks->is", lower[index:, :index], lower[index, :index])
        np.divide(column, np.sqrt(column[0]), out=lower[index:, index])
    return lower


def _invert_from_cholesky(lower: FloatArray) -> FloatArray:
    """Invert L L' by backward recursion from the last diagonal element."""
    inverse = np.empty_like(lower)
    for index in reversed(range(len(lower))):
        trailing = slice(index + 1, None)
        slopes = lower[trailing, index] / -lower[index, index]
        off_diagonal = np.einsum("iks,ks->is", inverse[trailing, trailing], slopes)
        inverse[trailing, index] = inverse[index, trailing] = off_diagonal
        inverse[index, index] = 1 / np.square(lower[index, index]) + np.einsum("ks,ks->s", off_diagonal, slopes)
    return inverse
