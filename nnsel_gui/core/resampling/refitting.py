"""Least squares on row subsets, for every model, from one Gram matrix per subset."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from nnsel_gui.core.arrays import FloatArray, IntArray
from nnsel_gui.core.linear_model.factorization import SharedFactorization
from nnsel_gui.core.linear_model.fit import ColumnSpace, Fit

# A direction with less than this fraction of its sum of squares in a row subset is in the null space.
_RANK_TOLERANCE = 1e-11
_NEAR_SINGULAR_TOLERANCE = 1e-6
_RIDGE = 1e-13


class SharedBasis:
    """An orthonormal basis of every model's columns and response, in `basis` (n, width).

    Parameters
    ----------
    factorization
        The factorisation that the models share.
    whiten_rows
        If given, it is applied to `basis`, which is then no longer orthonormal.
    """

    def __init__(
        self, factorization: SharedFactorization, whiten_rows: Callable[[FloatArray], FloatArray] | None = None
    ) -> None:
        column_space = ColumnSpace(factorization, range(1, len(factorization.standardised_columns)), has_intercept=True)
        self._projection = column_space.basis.T
        self.basis = np.empty((factorization.n, column_space.p))
        for rows in factorization.iter_row_chunks(column_space.p):
            self.basis[rows] = column_space.compute_row_basis(rows).T
        if whiten_rows:
            self.basis = np.ascontiguousarray(whiten_rows(self.basis.T).T)

    def project_fit(self, fit: Fit) -> FloatArray:
        """Express a model in the basis.

        Parameters
        ----------
        fit
            A fit on the same factorisation.

        Returns
        -------
        (width, p + 1)
            The coordinates of its orthonormal columns, then of its residuals.
        """
        return self._projection @ np.column_stack([fit.basis, fit.residual_coordinates])

    def project_target(self, fit: Fit) -> FloatArray:
        """Express a model's response in the basis.

        Parameters
        ----------
        fit
            A fit on the same factorisation.

        Returns
        -------
        (width,)
            The coordinates of the scaled, weighted response.
        """
        return self._projection @ fit.coordinates


class RefitResult(NamedTuple):
    """One model refitted on each of several row subsets, which are on axis 0."""

    residual: FloatArray  # the new residuals, as a combination of the columns of `project_fit`
    inverse: FloatArray  # the pseudoinverse of X'X
    null_projector: FloatArray  # the projector on the null space of X'X


def refit_from_grams(grams: FloatArray) -> RefitResult:
    """Refit one model on each row subset.

    Parameters
    ----------
    grams : (subsets, p + 1, p + 1)
        The Gram matrices of the columns of `SharedBasis.project_fit`.

    Returns
    -------
    RefitResult
        The minimum-norm solution for each subset.
    """
    design_grams = grams[:, :-1, :-1]
    # The ridge prevents a LinAlgError. Near-singular matrices are then inverted by eigendecomposition.
    inverse = np.linalg.inv(design_grams + _RIDGE * np.eye(design_grams.shape[1]))
    null_projector = np.zeros_like(inverse)
    near_singular = np.abs(inverse).max(axis=(1, 2), initial=0) > 1 / _NEAR_SINGULAR_TOLERANCE
    if near_singular.any():
        eigenvalues, eigenvectors = np.linalg.eigh(design_grams[near_singular])
        is_null = eigenvalues < _RANK_TOLERANCE
        inverse[near_singular] = eigenvectors / np.where(is_null, np.inf, eigenvalues)[:, None] @ eigenvectors.mT
        null_projector[near_singular] = eigenvectors * is_null[:, None] @ eigenvectors.mT
    corrections = np.matvec(inverse, grams[:, :-1, -1])
    return RefitResult(np.column_stack([-corrections, np.ones(len(corrections))]), inverse, null_projector)


def compute_sums_of_squares(grams: FloatArray, combinations: FloatArray) -> FloatArray:
    """Evaluate the quadratic form c'Gc for each row subset.

    Parameters
    ----------
    grams : (subsets, k, k)
        The Gram matrices G.
    combinations : (subsets, k)
        The vectors c.

    Returns
    -------
    (subsets,)
        The sums of squares.
    """
    return np.vecdot(combinations, np.matvec(grams, combinations))


def draw_block_permutations(rng: np.random.Generator, n: int, block_length: int, count: int) -> IntArray:
    """Permute the rows in blocks.

    Parameters
    ----------
    rng
        The random stream.
    n
        The number of rows.
    block_length
        The number of consecutive rows that are resampled together.
    count
        The number of permutations.

    Returns
    -------
    (count, n)
        Row indices.
    """
    block_count = -(-n // block_length)
    order = rng.permuted(np.broadcast_to(np.arange(block_count), (count, block_count)), axis=1)
    if block_length == 1:
        return order
    rows = order[..., None] * block_length + np.arange(block_length)
    # A random circular shift varies the block boundaries.
    return (rows[rows < n].reshape(count, n) + rng.integers(n, size=(count, 1))) % n
