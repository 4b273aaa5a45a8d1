"""The normal equations of several factors' effects, after the first factor's are eliminated."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import scipy

from nnsel_gui.core.arrays import FloatArray, IntArray
from nnsel_gui.core.errors import InputError
from nnsel_gui.core.linear_model.design import Factor
from nnsel_gui.i18n import Message

MAX_FACTORISED_LEVELS = 3_000  # a larger system is solved by conjugate gradients
_MAX_ITERATION_COUNT = 50_000
# Before a large system is factorised, conjugate gradients get this many iterations. Well-connected levels need few.
_TRIAL_ITERATION_COUNT = 25
_MIN_TRIAL_OPERATION_COUNT = 3e6  # of forming S
_RESIDUAL_TOLERANCE = 1e-13  # of conjugate gradients, relative to the right-hand side
_SINGULAR_RESIDUAL_TOLERANCE = 1e-11  # on a singular system, further iterations diverge
_PIVOT_TOLERANCE = 1e-10  # relative to a level's total weight
_NULL_VECTOR_TOLERANCE = 1e-4  # for random vectors whose entries are of order 1
_MAX_ITERATIVE_FORM_COUNT = 100
_EDGES_PER_LEVEL = 30
_CHUNK_ELEMENT_COUNT = 1 << 19
_MIN_DENSE_FRACTION = 0.05  # of nonzero entries; above it, a dense product is faster than a sparse one


class SchurComplement:
    """S = D₂'(I − P₁)D₂, where P₁ projects on the first factor's dummies and D₂ has the other factors' m dummies.

    Only `free_levels`, on which S is nonsingular, get an effect. The others are fixed at 0.

    Parameters
    ----------
    factors
        At least two, on the same n rows.
    weights
        Positive row weights of shape (n,), or None.
    inverse_totals
        The reciprocal of the total weight of each level of the first factor, or 0 for an unused level.
    """

    def __init__(self, factors: Sequence[Factor], weights: FloatArray | None, inverse_totals: FloatArray) -> None:
        self._labels = [factor.label for factor in factors]
        self._level_starts = np.cumsum([0, *(factor.level_count for factor in factors[1:])])
        weights = np.ones(len(factors[0].codes)) if weights is None else weights
        tables = [[_cross_tabulate(a, b, weights) for b in factors[index + 1 :]] for index, a in enumerate(factors)]
        self._table = scipy.sparse.hstack(tables[0], format="csr") if len(factors) > 2 else tables[0][0]  # D₁'D₂
        # Each level of the first factor's mean of D₂; sparse, of shape (first level count, m).
        shares = self._table.data * inverse_totals.repeat(np.diff(self._table.indptr))
        self.level_shares: Any = scipy.sparse.csr_array(
            (shares, self._table.indices, self._table.indptr), self._table.shape
        )
        self._totals = self._table.sum(axis=0)
        self._gram = _assemble_gram(self._totals, tables[1:])  # D₂'D₂
        self.free_levels: IntArray = np.flatnonzero(
            np.concatenate(
                [
                    _mask_free_levels([tables[row][column - row - 1] for row in range(column)])
                    for column in range(1, len(factors))
                ]
            )
        )
        self.can_factorise = len(self.free_levels) <= MAX_FACTORISED_LEVELS
        self._cholesky: FloatArray | None = None
        # Two factors' dependencies are all found from their connected components. More factors can have others.
        if len(factors) > 2 and self.can_factorise:
            self._factorise_with_pivoting()
        elif len(factors) > 2:
            self._fix_dependent_levels()
        self.rank = len(self.free_levels)

    @cached_property
    def inverse(self) -> FloatArray:
        """The inverse of S on `free_levels`; shape (rank, rank). It requires `can_factorise`."""
        return self._solve_directly(np.eye(self.rank))

    def solve(self, sums: FloatArray) -> FloatArray:
        """Solve S · effects = sums.

        Parameters
        ----------
        sums
            Shape (k, m), in the range of S.

        Returns
        -------
        FloatArray
            Shape (k, m).
        """
        effects, right_side = np.zeros(sums.shape), sums[:, self.free_levels].T
        solution = None
        if not self.can_factorise:
            solution = self._solve_iteratively(right_side, _RESIDUAL_TOLERANCE)
        elif self._cholesky is None and self._table.nnz**2 > _MIN_TRIAL_OPERATION_COUNT * self._table.shape[0]:
            solution = self._run_conjugate_gradients(right_side, _RESIDUAL_TOLERANCE, _TRIAL_ITERATION_COUNT)
        effects[:, self.free_levels] = (self._solve_directly(right_side) if solution is None else solution).T
        return effects

    def compute_quadratic_forms(self, codes: Sequence[IntArray]) -> FloatArray:
        """Compute c'S⁻c, where c is a row's dummies in D₂ less its first factor's `level_shares`.

        Parameters
        ----------
        codes
            For each factor, the rows' levels; shape (row count,).

        Returns
        -------
        FloatArray
            Shape (row count,). Unless `can_factorise`, it is NaN for over `_MAX_ITERATIVE_FORM_COUNT` rows.
        """
        groups, levels = codes[0], np.array(codes[1:]) + self._level_starts[:-1, None]
        if not self.can_factorise:
            if len(groups) > _MAX_ITERATIVE_FORM_COUNT:
                return np.full(len(groups), np.nan)
            contrasts = -self.level_shares[groups].toarray()
            contrasts[np.arange(len(groups)), levels] += 1
            return np.vecdot(contrasts, self.solve(contrasts))
        # The last index stands for every level that is fixed at 0.
        indices = np.full(self._level_starts[-1], self.rank)
        indices[self.free_levels] = np.arange(self.rank)
        levels, inverse = indices[levels], np.pad(self.inverse, (0, 1))
        forms = inverse[levels[:, None], levels].sum(axis=(0, 1))
        order, chunk_size = groups.argsort(kind="stable"), _CHUNK_ELEMENT_COUNT // len(inverse)
        shares, starts = self.level_shares[:, self.free_levels], range(0, self._table.shape[0], chunk_size)
        for start, rows in zip(starts, np.split(order, groups[order].searchsorted(starts[1:])), strict=True):
            chunk, chunk_groups = _densify_if_faster(shares[start : start + chunk_size]), groups[rows] - start
            product = chunk @ inverse[:-1]
            forms[rows] += (chunk * product[:, :-1]).sum(axis=1)[chunk_groups]
            forms[rows] -= 2 * product[chunk_groups, levels[:, rows]].sum(axis=0)
        return forms

    def project_gram(self, gram: Any, scales: FloatArray | None) -> tuple[FloatArray, FloatArray]:
        """Restrict D'AD to E = (I − P₁)D₂, on `free_levels`.

        Parameters
        ----------
        gram
            D'AD for all the factors' dummies D, in CSR format.
        scales
            For each level of the first factor, the multiplier that normalises its dummy to Q; or None.

        Returns
        -------
        block : FloatArray
            E'AE; shape (rank, rank).
        cross_gram : FloatArray
            E'AQQ'AE; shape (rank, rank). It is 0 without `scales`.
        """
        identity, first_count = scipy.sparse.eye_array(len(self._totals)), self._table.shape[0]
        contrasts = scipy.sparse.vstack([-self.level_shares, identity], format="csr")[:, self.free_levels]  # E = D · it
        block, cross_gram = np.zeros((2, self.rank, self.rank))
        chunk_size = max(_CHUNK_ELEMENT_COUNT // self.rank, self.rank)
        for start in range(0, gram.shape[0], chunk_size):
            product = _densify_if_faster(gram[start : start + chunk_size] @ contrasts)
            block += _densify_if_faster(contrasts[start : start + chunk_size]).T @ product
            if scales is not None and start < first_count:
                scaled = product[: first_count - start] * scales[start : start + chunk_size, None]
                cross_gram += scaled.T @ scaled
        return block, cross_gram

    def _build_matrix(self) -> FloatArray:
        """Form S on `free_levels`."""
        free = self.free_levels
        table, shares = (_densify_if_faster(matrix[:, free]) for matrix in (self._table, self.level_shares))
        return self._gram[free][:, free].toarray() - table.T @ shares

    def _solve_directly(self, right_side: FloatArray) -> FloatArray:
        if self._cholesky is None:
            try:
                self._cholesky = scipy.linalg.cholesky(self._build_matrix(), check_finite=False)
            except np.linalg.LinAlgError:  # the only rows that link some levels have negligible weight
                raise self._build_connection_error() from None
        return scipy.linalg.cho_solve((self._cholesky, False), right_side, check_finite=False)

    def _factorise_with_pivoting(self) -> None:
        """Set `_cholesky`, and keep the `free_levels` that the pivoting selects."""
        free, scales = self.free_levels, np.sqrt(self._totals[self.free_levels])
        matrix = self._build_matrix() / scales / scales[:, None]
        factor, pivots, rank, _ = scipy.linalg.lapack.dpstrf(matrix, _PIVOT_TOLERANCE)
        selected = pivots[:rank] - 1
        self.free_levels, self._cholesky = free[selected], np.asfortranarray(factor[:rank, :rank] * scales[selected])

    def _fix_dependent_levels(self) -> None:
        """Remove one of `free_levels` for each null vector of S, until random probes find no more."""
        rng, probe_count = np.random.default_rng(0), 2
        while True:
            probes = rng.standard_normal((len(self.free_levels), probe_count))
            null_vectors = probes - self._solve_iteratively(self._multiply(probes), _SINGULAR_RESIDUAL_TOLERANCE)
            r_factor, pivots = scipy.linalg.qr(null_vectors.T, mode="r", pivoting=True)
            nullity = int(np.count_nonzero(np.abs(r_factor.diagonal()) > _NULL_VECTOR_TOLERANCE))
            if not nullity:
                return
            self.free_levels, probe_count = np.delete(self.free_levels, pivots[:nullity]), min(2 * nullity, 64)

    def _multiply(self, free_effects: FloatArray) -> FloatArray:
        """Multiply columns of shape (len(free_levels), k) by S."""
        effects = np.zeros((len(self._totals), free_effects.shape[1]))
        effects[self.free_levels] = free_effects
        return (self._gram @ effects - self._table.T @ (self.level_shares @ effects))[self.free_levels]

    def _solve_iteratively(self, right_side: FloatArray, tolerance: float) -> FloatArray:
        if (solution := self._run_conjugate_gradients(right_side, tolerance, _MAX_ITERATION_COUNT)) is None:
            raise self._build_connection_error()
        return solution

    def _build_connection_error(self) -> InputError:
        labels = self._labels
        return InputError(Message(t"The levels of {labels} are too weakly connected to estimate their effects."))

    @cached_property
    def _diagonal(self) -> FloatArray:
        overlaps = np.bincount(self._table.indices, self._table.data * self.level_shares.data, len(self._totals))
        return self._totals - overlaps

    def _run_conjugate_gradients(
        self, right_side: FloatArray, tolerance: float, max_iterations: int
    ) -> FloatArray | None:
        """Solve for columns of shape (len(free_levels), k) with Jacobi's preconditioner, or return None."""
        diagonal = self._diagonal[self.free_levels, None]
        solution, residuals, active = np.zeros(right_side.shape), right_side.copy(), np.arange(right_side.shape[1])
        estimates: FloatArray = solution.copy()
        directions = residuals / diagonal
        squares: FloatArray = np.vecdot(residuals, directions, axis=0)
        thresholds = tolerance**2 * squares
        for _ in range(max_iterations):
            if not (keep := squares > thresholds[active]).all():
                solution[:, active] = estimates
                active, squares = active[keep], squares[keep]
                estimates, residuals, directions = (a.compress(keep, 1) for a in (estimates, residuals, directions))
            if not len(active):
                return solution
            product = self._multiply(directions)
            steps = squares / np.vecdot(directions, product, axis=0)
            estimates += steps * directions
            residuals -= steps * product
            preconditioned = residuals / diagonal
            previous_squares, squares = squares, np.vecdot(residuals, preconditioned, axis=0)
            directions = preconditioned + squares / previous_squares * directions
        return None


def _cross_tabulate(first: Factor, second: Factor, weights: FloatArray) -> Any:
    """Return the total weight of each pair of levels. Two counting sorts are faster than sorting within each row."""
    indices = (second.codes.astype(np.int32), first.codes.astype(np.int32))
    unsorted = scipy.sparse.coo_array((weights, indices), (second.level_count, first.level_count))
    unsorted.has_canonical_format = True
    table = unsorted.tocsr().T.tocsr()
    table.sum_duplicates()
    return table


def _assemble_gram(totals: FloatArray, tables: Sequence[Sequence[Any]]) -> Any:
    """Build the symmetric matrix with diagonal `totals` and, in block row i, `tables[i]` right of the diagonal."""
    sizes = [row[0].shape[0] for row in tables[:-1]]
    sizes.append(len(totals) - sum(sizes))
    upper = scipy.sparse.block_array(
        [[*[None] * index, scipy.sparse.csr_array((sizes[index],) * 2), *row] for index, row in enumerate(tables)]
    )
    return (upper + upper.T + scipy.sparse.diags_array(totals)).tocsr()


def _mask_free_levels(tables: Sequence[Any]) -> Any:
    """Mask all but one level of a factor in each connected component of the table that has the most of them.

    `tables` cross-tabulate earlier factors with this one. A component's effects can shift between the two factors.
    """
    references = []
    for table in tables:
        row_count, column_count = table.shape
        # Dense tables are usually connected by a few of their rows.
        for subtable in (table[:: max(1, table.nnz // (_EDGES_PER_LEVEL * column_count))], table):
            component_count, components = _label_column_components(subtable)
            if component_count == 1 or subtable.shape[0] == row_count:
                break
        # Fixing the heaviest level gives the best-conditioned system.
        order = np.argsort(-np.bincount(table.indices, table.data, column_count), kind="stable")
        references.append(order[np.unique(components[order], return_index=True)[1]])
    is_free = np.ones(column_count, bool)
    is_free[max(references, key=len)] = False
    return is_free


def _label_column_components(table: Any) -> tuple[int, IntArray]:
    """Return how many connected components of the bipartite graph `table` have a column, and each column's."""
    row_count, column_count = table.shape
    indptr = np.pad(table.indptr, (0, column_count), "edge")
    graph = scipy.sparse.csr_array((table.data, table.indices + row_count, indptr), (len(indptr) - 1,) * 2)
    components = scipy.sparse.csgraph.connected_components(graph, connection="weak")[1][row_count:]
    return len(np.unique(components)), components


def _densify_if_faster(matrix: Any) -> Any:
    return matrix.toarray() if matrix.nnz >= _MIN_DENSE_FRACTION * np.prod(matrix.shape) else matrix
