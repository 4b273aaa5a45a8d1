"""The column spaces of a pair of models, and each direction in which the pair is tested."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from nnsel_gui.core.arrays import FloatArray
from nnsel_gui.core.errors import Unavailable
from nnsel_gui.core.hypothesis_tests.lags import (
    estimate_absorbed_ar1_coefficient,
    estimate_ar1_coefficient,
    find_response_lags,
)
from nnsel_gui.core.hypothesis_tests.statistics import Projector, ResponseSample, compute_squared_norm
from nnsel_gui.core.linear_model.comparison import Comparison
from nnsel_gui.core.linear_model.fit import ColumnSpace
from nnsel_gui.core.linear_model.pair_reduction import reduce_pair
from nnsel_gui.core.linear_model.row_structure import RowStructure
from nnsel_gui.i18n import Message

NORM_TOLERANCE = 1e-8  # relative to the norm of the residuals


@dataclass(frozen=True)
class DirectionResult:
    """A test in one direction, with its exact or asymptotic p-value."""

    statistic: float
    p_value: float
    df: tuple[int, ...] = ()
    symbol_values: dict[str, Any] = field(default_factory=dict)  # for the symbols in the formula


type DirectionResults = tuple[DirectionResult | Unavailable, ...]  # with each model of the pair as the null


class ModelPair:
    """Two models on d coordinates, which span their union except for absorbed factors (see `PairReduction`).

    It holds arrays of n rows, so it must not be cached.

    Parameters
    ----------
    comparison
        The fitted models.
    first, second
        The indices of two of them.
    extra_targets
        As for `reduce_pair`.
    structure
        The rows' groups and series. The default is independent rows.
    """

    def __init__(
        self,
        comparison: Comparison,
        first: int,
        second: int,
        extra_targets: Sequence[FloatArray] = (),
        structure: RowStructure | None = None,
    ) -> None:
        self.comparison, self.n, self.structure = comparison, comparison.n, structure or RowStructure()
        self.fits = (comparison.fits[first], comparison.fits[second])
        self._are_equivalent = comparison.equivalent_model_indices[first] == comparison.equivalent_model_indices[second]
        self.has_common_scale = self.fits[0].design.response is self.fits[1].design.response
        self.reduction = reduce_pair(comparison, first, second, extra_targets)
        self.union = self.reduction.union
        self.spaces = tuple(
            Projector(basis, omitted_rank=fit.p - len(basis))
            for fit, basis in zip(self.fits, self.reduction.bases, strict=True)
        )
        # Whether a model lacks some of the absorbed levels. Only classical tests can then do without dummies.
        self.has_disputed_levels = any(fit.absorbed_rank < self.union.absorbed_rank for fit in self.fits)
        self.joint_rank = self.fits[0].compute_joint_rank(self.fits[1])

    @cached_property
    def is_nested(self) -> tuple[bool, ...]:
        """For each model, whether it is nested in the other."""
        if self._are_equivalent:
            return (True, True)
        kinds = {fit.design.response.kind for fit in self.fits}
        is_rescaled = kinds in ({"linear"}, {"log"}) and all(fit.has_constant for fit in self.fits)
        if not (self.has_common_scale or is_rescaled):
            return (False, False)
        return tuple(  # the targets differ if the offsets do
            self.joint_rank <= other.p and other.compute_target_distance(fit) <= 1e-12
            for fit, other in (self.fits, self.fits[::-1])
        )

    @cached_property
    def row_basis(self) -> FloatArray:
        """The coordinates' orthonormal basis, of shape (d, n). It omits absorbed levels, which `union` has."""
        return self.reduction.compute_row_basis()

    @cached_property
    def row_residuals(self) -> FloatArray:
        """The residuals of the first model's response on the union, of shape (n,)."""
        if self.union.absorbed:
            return self.union.compute_residuals()
        return Projector(self.row_basis).partial_out(self.fits[0].compute_scaled_target())

    @cached_property
    def response_lags(self) -> tuple[dict[int, int], ...]:
        """For each model, the lag of each column that is a lagged response, by column index."""
        return tuple(find_response_lags(fit, self.comparison.positions) for fit in self.fits)

    @cached_property
    def rho(self) -> float:
        """The errors' AR(1) coefficient.

        It is estimated from the union's residuals, because a false null's omitted variables would bias it.
        """
        if not self.union.rss:
            return 0.0
        if self.union.absorbed:
            return estimate_absorbed_ar1_coefficient(self.union)
        return estimate_ar1_coefficient(self.row_basis, self.row_residuals)

    def check_perfect_fit(self) -> Unavailable | None:
        """Return why no test applies if a model fits perfectly, and otherwise None."""
        for fit in self.fits:
            if fit.is_perfect:
                return Unavailable(Message(t"{fit.name} fits perfectly, so it has no residual variance."))
        return None


class Hypothesis:
    """One model of a pair as the null, and the other as the alternative.

    Parameters
    ----------
    pair
        The two models.
    null_index
        The position of the null model in the pair, 0 or 1.
    """

    def __init__(self, pair: ModelPair, null_index: int) -> None:
        self.pair, self.null_index, self.n = pair, null_index, pair.n
        self.null, self.alternative = pair.fits[null_index], pair.fits[1 - null_index]
        y, shift = pair.reduction.targets[null_index].copy(), None
        if self.null.target is not self.alternative.target:
            shift = y - pair.reduction.targets[1 - null_index]
        if self.null.has_constant and self.alternative.has_constant and not pair.union.absorbed:
            y[0] = 0  # no statistic depends on the mean, which may be far larger than the residuals
        null, alternative = pair.spaces[null_index], pair.spaces[1 - null_index]
        self.sample = ResponseSample(self.n, y, null, alternative, shift, pair.union.rss)
        self.adds_absorbed_levels = self.null.absorbed_rank < pair.union.absorbed_rank  # `added_basis` then raises
        self.added_column = self.sample.j_column  # the PE test replaces it
        self.can_regenerate_lags = True  # whether a simulation may rebuild a lagged response

    def is_negligible(self, vector: FloatArray) -> bool:
        """Test a vector for being zero up to rounding.

        Parameters
        ----------
        vector : ndarray, shape (d,)
            Coordinates in the union.

        Returns
        -------
        bool
            Whether its norm is at most NORM_TOLERANCE times that of the null's residuals.
        """
        return bool(compute_squared_norm(vector) <= NORM_TOLERANCE**2 * self.sample.rss)

    @cached_property
    def added_basis(self) -> FloatArray:
        """An orthonormal basis of the q dimensions that the alternative adds to the null, of shape (q, d)."""
        if self.adds_absorbed_levels:
            self.pair.union.require_dummies()
        sample = self.sample
        added_rank = self.pair.joint_rank - self.null.p
        added_basis = np.linalg.svd(sample.null.partial_out(sample.alternative.basis))[2][:added_rank]
        if sample.offset_difference is not None:
            remainder = Projector(added_basis).partial_out(sample.null.partial_out(sample.offset_difference))
            if not self.is_negligible(remainder):
                added_basis = np.vstack([added_basis, remainder / np.linalg.norm(remainder)])
        return added_basis

    @cached_property
    def null_row_space(self) -> Projector:
        """The projector onto the null's column space, for vectors of length n."""
        if absorbed := self.null.absorbed:
            return Projector(self.null.compute_within_basis(), omitted_rank=absorbed.rank, absorbed=absorbed)
        return Projector(self.sample.null.basis @ self.pair.row_basis)

    @cached_property
    def row_residuals(self) -> FloatArray:
        """The null's residuals, of shape (n,)."""
        return self.sample.residuals @ self.pair.row_basis + self.pair.row_residuals

    def build_exogenous_space(self, model_index: int) -> Projector:
        """Build the span of a model's columns other than lagged responses.

        Parameters
        ----------
        model_index
            The position of the model in the pair, 0 or 1.

        Returns
        -------
        Projector
            For vectors of length n.
        """
        fit, lags = self.pair.fits[model_index], self.pair.response_lags[model_index]
        columns = (fit.design.columns[index] for index in fit.independent_columns if index not in lags)
        indices = [fit.factorization.get_column_index(column) for column in columns]
        return Projector(ColumnSpace(fit.factorization, indices, fit.design.has_intercept).compute_row_basis())
