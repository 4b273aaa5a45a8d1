"""The span of some factors' dummies, as a projector that never forms them.

The factor with the most levels is eliminated by group means. The other factors' levels solve the Schur complement of
the normal equations (see `schur_complement`).
"""

import math
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import scipy

from nnsel_gui.core.arrays import BoolArray, FloatArray, IntArray
from nnsel_gui.core.cache import ResultCache
from nnsel_gui.core.linear_model.design import Factor
from nnsel_gui.core.linear_model.schur_complement import SchurComplement

_ESTIMABILITY_TOLERANCE = 1e-6  # on the sum of a null vector whose entries are of order 1
_MAX_SMALL_SIZE = 200_000  # the first factor's levels times the others'; above it, diagnostics use approximations
_PROBE_VARIANCE_RATIO = 50
_MAX_PROBE_COUNT = 16


class AbsorbedSpace:
    """The span of the weighted dummies D of one or more factors, with orthogonal projector P.

    Vectors are on the weighted rows, along the last axis. Effects have one entry for each level of each of
    `factors` in turn.

    Parameters
    ----------
    factors
        On the same n rows. The attribute has them in descending order of level count.
    weights
        Positive row weights of shape (n,), or None.
    """

    def __init__(self, factors: Iterable[Factor], weights: FloatArray | None) -> None:
        self.factors = tuple(sorted(factors, key=lambda factor: (-factor.level_count, factor.label)))
        self._weights, self._sqrt_weights = weights, None if weights is None else np.sqrt(weights)
        self._level_starts = np.cumsum([0, *(factor.level_count for factor in self.factors)])
        self._trace_cache = ResultCache(4)  # models with the same factors need the same traces
        first = self.factors[0]
        totals = np.bincount(first.codes, weights, first.level_count)
        self._inverse_totals = np.divide(1, totals, out=np.zeros(len(totals)), where=totals > 0)
        self._schur = SchurComplement(self.factors, weights, self._inverse_totals) if len(self.factors) > 1 else None
        self.rank = int(np.count_nonzero(totals)) + (self._schur.rank if self._schur else 0)

    @property
    def has_leverages(self) -> bool:
        """Whether `leverages` and `compute_traces` are available. They need a dense inverse for several factors."""
        return self._schur is None or self._schur.can_factorise

    @cached_property
    def leverages(self) -> FloatArray:
        """The diagonal of P; shape (n,). It is NaN unless `has_leverages`."""
        variances = self.compute_effect_variances([factor.codes for factor in self.factors])
        if not self.has_leverages:
            variances[:] = np.nan
        return variances if self._weights is None else variances * self._weights

    def approximate_leverages(self) -> FloatArray:
        """Return `leverages` if they are cheap. Otherwise the rank beyond the first factor is spread evenly."""
        if self._schur is None or self._is_small:
            return self.leverages
        first = self._inverse_totals[self.factors[0].codes] * (1 if self._weights is None else self._weights)
        return first + (1 - first) * (self._schur.rank / max(len(first) - self.rank + self._schur.rank, 1))

    @property
    def _is_small(self) -> bool:
        other_rank = self._schur.rank if self._schur else 0
        return self.has_leverages and other_rank * len(self._inverse_totals) <= _MAX_SMALL_SIZE

    def add_factor(self, factor: Factor) -> AbsorbedSpace:
        """Return the space with the dummies of `factor` added."""
        return AbsorbedSpace((*self.factors, factor), self._weights)

    def project_vectors(self, vectors: FloatArray) -> FloatArray:
        """Return P · `vectors`, of the same shape (..., n)."""
        projected = self.sum_effects(self.estimate_effects(vectors), [factor.codes for factor in self.factors])
        if self._sqrt_weights is not None:
            projected *= self._sqrt_weights
        return projected

    def residualise(self, vectors: FloatArray) -> FloatArray:
        """Return (I − P) · `vectors`, of the same shape (..., n)."""
        projected = self.project_vectors(vectors)
        return np.subtract(vectors, projected, out=projected)

    def estimate_effects(self, vectors: FloatArray) -> FloatArray:
        """Regress vectors on the dummies.

        Parameters
        ----------
        vectors
            Shape (..., n).

        Returns
        -------
        FloatArray
            Shape (..., level count). The effect of a level that is not identified is 0.
        """
        rows = vectors.reshape(-1, vectors.shape[-1])
        sums = np.empty((len(rows), self._level_starts[-1]))
        for row, row_sums in zip(rows, sums, strict=True):
            weighted = row if self._sqrt_weights is None else row * self._sqrt_weights
            np.concatenate([np.bincount(f.codes, weighted, f.level_count) for f in self.factors], out=row_sums)
        first, others = np.hsplit(sums, self._level_starts[1:2])
        if self._schur:
            others[:] = self._schur.solve(others - first @ self._schur.level_shares)
        first *= self._inverse_totals
        if self._schur:
            first -= others @ self._schur.level_shares.T
        return sums.reshape(*vectors.shape[:-1], sums.shape[1])

    def split_effects(self, effects: FloatArray) -> list[FloatArray]:
        """Split `effects`, of shape (..., level count), into one array for each of `factors`."""
        return np.split(effects, self._level_starts[1:-1], axis=-1)

    def sum_effects(self, effects: FloatArray, codes: Sequence[IntArray]) -> FloatArray:
        """Evaluate effects on rows.

        Parameters
        ----------
        effects
            Shape (..., level count).
        codes
            For each of `factors`, the rows' levels; shape (m,).

        Returns
        -------
        FloatArray
            Shape (..., m), unweighted.
        """
        first, *others = self.split_effects(effects)
        total = first.take(codes[0], axis=-1)
        for factor_effects, factor_codes in zip(others, codes[1:], strict=True):
            total += factor_effects.take(factor_codes, axis=-1)
        return total

    def compute_effect_variances(self, codes: Sequence[IntArray]) -> FloatArray:
        """Compute d'(D'D)⁻d for the dummies d of each row.

        Parameters
        ----------
        codes
            For each of `factors`, the levels of estimable rows; shape (m,).

        Returns
        -------
        FloatArray
            Shape (m,). Unless `has_leverages`, it is NaN for more than a few rows.
        """
        variances = self._inverse_totals[codes[0]]
        return variances + self._schur.compute_quadratic_forms(codes) if self._schur else variances

    def find_estimable_rows(self, codes: Sequence[IntArray]) -> BoolArray:
        """Find the rows whose sum of effects is identified.

        Parameters
        ----------
        codes
            For each of `factors`, the rows' levels, or −1 for an unknown level; shape (m,).

        Returns
        -------
        BoolArray
            Shape (m,).
        """
        # An estimable row is orthogonal to the null space of D, of which this is a random vector.
        effects = np.random.default_rng(0).standard_normal(self._level_starts[-1])
        values = self.sum_effects(effects, [factor.codes for factor in self.factors])
        null_vector = effects - self.estimate_effects(
            values if self._sqrt_weights is None else values * self._sqrt_weights
        )
        return (np.abs(self.sum_effects(null_vector, codes)) < _ESTIMABILITY_TOLERANCE) & (np.min(codes, axis=0) >= 0)

    def is_nested_in(self, cluster_codes: IntArray) -> bool:
        """Return whether every level of every factor lies within one of `cluster_codes`, of shape (n,)."""
        return all(factor.is_nested_in(cluster_codes) for factor in self.factors)

    def sum_adjacent_entries(self, is_included: BoolArray) -> float:
        """Sum the entries P[i, i + 1], which give the bias of the residuals' autocorrelation.

        Parameters
        ----------
        is_included
            Which i to include; shape (n − 1,).

        Returns
        -------
        float
            For several factors with very many levels, the part beyond the first factor's is a seeded stochastic
            estimate (Hutchinson's), whose variance is small beside that of the autocorrelation's numerator.
        """
        n, codes, sqrt_weights = len(is_included) + 1, self.factors[0].codes, self._sqrt_weights
        other_rank = self._schur.rank if self._schur else 0
        if other_rank and self._is_small:
            matrix = scipy.sparse.diags_array([is_included / 2] * 2, offsets=[-1, 1], shape=(n, n))
            return self.compute_traces(matrix, with_square=False)[0]
        rows = np.flatnonzero(is_included & (codes[1:] == codes[:-1]))
        products = 1 if sqrt_weights is None else sqrt_weights[rows] * sqrt_weights[rows + 1]
        total = float(np.sum(products * self._inverse_totals[codes[rows]]))
        # Each probe has a variance of about `other_rank`, and the numerator one of about n − rank.
        probe_count = min(math.ceil(_PROBE_VARIANCE_RATIO * other_rank / max(n - self.rank, 1)), _MAX_PROBE_COUNT)
        first, rng = AbsorbedSpace(self.factors[:1], self._weights), np.random.default_rng(0)
        for _ in range(probe_count):
            probe = self.project_vectors(first.residualise(2.0 * rng.integers(2, size=n, dtype=np.int8) - 1))
            total += float((probe[1:] * is_included) @ probe[:-1]) / probe_count
        return total

    def compute_traces(self, matrix: Any, with_square: bool = True) -> tuple[float, float]:
        """Compute tr(PA) and tr(PAPA).

        Parameters
        ----------
        matrix
            A, a sparse symmetric array of shape (n, n).
        with_square
            If false, the second trace, which costs more, is NaN.

        Returns
        -------
        tuple of float
            NaN unless `has_leverages`.
        """
        if not self.has_leverages:
            return np.nan, np.nan
        matrix = matrix.tocsr()
        key = (with_square, *(hash(array.tobytes()) for array in (matrix.data, matrix.indices, matrix.indptr)))
        return self._trace_cache.get_or_compute(key, lambda: self._compute_traces(matrix, with_square))

    def _compute_traces(self, matrix: Any, with_square: bool) -> tuple[float, float]:
        gram, first_count = self._compute_gram(matrix), self._level_starts[1]
        scaling = scipy.sparse.diags_array(np.sqrt(self._inverse_totals))
        first_block = scaling @ gram[:first_count, :first_count] @ scaling
        trace, trace_of_square = first_block.trace(), first_block.power(2).sum()
        if self._schur and self._schur.rank:
            block, cross_gram = self._schur.project_gram(gram, np.sqrt(self._inverse_totals) if with_square else None)
            trace += np.vdot(self._schur.inverse, block)
            if with_square:
                product = self._schur.inverse @ block
                trace_of_square += 2 * np.vdot(self._schur.inverse, cross_gram) + np.vdot(product, product.T)
        return float(trace), float(trace_of_square) if with_square else np.nan

    def _compute_gram(self, matrix: Any) -> Any:
        """Return D'AD for `matrix` A in CSR format."""
        n, factor_count = matrix.shape[0], len(self.factors)
        levels = np.column_stack([factor.codes for factor in self.factors]) + self._level_starts[:-1]
        values = np.ones(levels.size) if self._sqrt_weights is None else self._sqrt_weights.repeat(factor_count)
        row_starts = np.arange(0, levels.size + 1, factor_count, dtype=np.int32)
        dummies = scipy.sparse.csr_array(
            (values, levels.astype(np.int32).ravel(), row_starts), (n, self._level_starts[-1])
        )
        return dummies.T.tocsr() @ (matrix @ dummies)
