"""Several models fitted on one sample, and the relations between their column spaces."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum
from functools import cached_property

import numpy as np

from nnsel_gui.core.arrays import FloatArray, IntArray
from nnsel_gui.core.errors import InputError, Unavailable
from nnsel_gui.core.linear_model.design import Design, Response
from nnsel_gui.core.linear_model.factorization import RANK_TOLERANCE, SharedFactorization
from nnsel_gui.core.linear_model.fit import MAX_RESPONSE_NORM, Fit
from nnsel_gui.i18n import Message

DIFFERENT_SCALES = Unavailable(Message("The models' responses are on different scales."))
_MAX_TIED_MINIMUM_FRACTION = 0.05
# Bounds a column's norm and its ratio to the response's. With RANK_TOLERANCE, that keeps every
# coefficient and standard error in float64's range.
_MAX_COLUMN_NORM = 1e280


class Nesting(Enum):
    """The relation of the first model's column space to the second's."""

    SAME = "same"
    NESTED_IN = "inside"
    CONTAINS = "contains"
    NON_NESTED = "non-nested"


@dataclass(frozen=True)
class Reduction:
    """Models expressed on an orthonormal basis U of all their columns, which reduces n rows to d coordinates."""

    column_space: Fit  # U; its compute_row_basis() expresses it on the rows
    bases: tuple[FloatArray, ...]  # for each model, an orthonormal d × p basis of U'X
    z: FloatArray  # U'y
    residual_ss: float  # ‖y‖² − ‖z‖², on n − d degrees of freedom


class Comparison:
    """Every model's fit, on one shared factorisation.

    Raises InputError if the responses are not comparable, are constant, or are out of float64's range.

    Parameters
    ----------
    designs
        The models, on the same n rows.
    weights
        Positive row weights of shape (n,), or None.
    rows
        The sample's zero-based rows in the table, in any order; shape (n,). The default is 0 to n − 1.
    positions
        The rows' positions in time, ascending; shape (n,). The row k periods earlier in the same unit has k less.
        The default is `rows`.
    """

    def __init__(
        self,
        designs: Sequence[Design],
        weights: FloatArray | None = None,
        rows: IntArray | None = None,
        positions: IntArray | None = None,
    ) -> None:
        self.n = len(designs[0].response.values)
        self.rows = np.arange(self.n) if rows is None else rows
        self.positions = self.rows if positions is None else positions
        responses = list(dict.fromkeys(design.response for design in designs))
        self.has_common_scale = len(responses) == 1
        scales = {r: 1.0 if self.has_common_scale else self._compute_jacobian_scale(r) for r in responses}
        targets = _build_targets(designs)
        # Whether all models have the same response and the same offset.
        self.has_common_target = all(target is targets[0] for target in targets)
        self._offsets = [] if self.has_common_target else _collect_offsets(designs)
        columns = [column for design in designs for column in design.columns]
        response_columns = [*(response.values for response in responses), *targets]
        self.factorization = SharedFactorization([*columns, *self._offsets, *response_columns], weights)
        self.weights = self.factorization.weights  # with mean 1
        self.half_log_weight_sum = 0.0 if self.weights is None else 0.5 * float(np.log(self.weights).sum())
        self._validate_response_magnitude(designs)
        self._validate_column_norms(designs)
        self.fits = tuple(
            Fit(self.factorization, design, target, scales[design.response])
            for design, target in zip(designs, targets, strict=True)
        )
        self.names = tuple(fit.name for fit in self.fits)
        self._validate_response_variance()
        # For each model, the index of the first model that is equivalent to it.
        self.equivalent_model_indices = self._find_equivalent_models()

    def get_nesting(self, first: int, second: int) -> Nesting:
        """Compare two models' column spaces, ignoring their responses.

        Parameters
        ----------
        first, second
            Model indices.

        Returns
        -------
        Nesting
            The relation of `first` to `second`.
        """
        first_fit, second_fit = self.fits[first], self.fits[second]
        joint_rank = first_fit.compute_joint_rank(second_fit)
        if joint_rank <= second_fit.p:
            return Nesting.SAME if joint_rank <= first_fit.p else Nesting.NESTED_IN
        return Nesting.CONTAINS if joint_rank <= first_fit.p else Nesting.NON_NESTED

    def fit_union(self, model_indices: Sequence[int]) -> Fit:
        """Fit the smallest model that contains several models.

        Parameters
        ----------
        model_indices
            The models. If their offsets differ, those become columns too.

        Returns
        -------
        Fit
            The fit to the first model's target.
        """
        fits = [self.fits[index] for index in model_indices]
        designs = [fit.design for fit in fits]
        labelled = {
            id(column): (column, label)
            for design in designs
            for column, label in zip(design.columns, design.labels, strict=True)
        }
        if any(design.offset is not designs[0].offset for design in designs):
            labelled |= {id(offset): (offset, "offset") for offset in _collect_offsets(designs)}
        absorbed = tuple(dict.fromkeys(factor for design in designs for factor in design.absorbed))
        design = Design(
            "encompassing",
            designs[0].response,
            tuple(column for column, _ in labelled.values()),
            tuple(label for _, label in labelled.values()),
            any(design.has_intercept for design in designs),
            offset=designs[0].offset,
            absorbed=absorbed,
        )
        return Fit(self.factorization, design, fits[0].target, fits[0].scale)

    def with_unions(self, groups: Sequence[Sequence[int]]) -> Comparison:
        """Append the union of each group of models, without factorising again.

        Parameters
        ----------
        groups
            Model indices, each group as for `fit_union`.

        Returns
        -------
        Comparison
            A copy with one further fit for each group.
        """
        extended, count = copy.copy(self), len(self.fits)
        extended.fits = (*self.fits, *map(self.fit_union, groups))
        extended.names = tuple(fit.name for fit in extended.fits)
        extended.equivalent_model_indices = (*self.equivalent_model_indices, *range(count, count + len(groups)))
        return extended

    @cached_property
    def encompassing_fit(self) -> Fit | Unavailable:
        """The union of all the models, if they have the same response."""
        return self.fit_union(range(len(self.fits))) if self.has_common_scale else DIFFERENT_SCALES

    def reduce_models(self, model_indices: Sequence[int]) -> Reduction:
        """Express models on a basis of their union.

        Parameters
        ----------
        model_indices
            The models.

        Returns
        -------
        Reduction
            Its `z` and `residual_ss` are those of the first model's target.
        """
        union = self.fit_union(model_indices)
        bases = tuple(np.linalg.qr(union.basis.T @ self.fits[index].basis) for index in model_indices)
        # The signs keep each basis equal to its fit's, so that the fit's `projection` is valid on it.
        oriented = tuple(basis * np.sign(np.diag(r_factor)) for basis, r_factor in bases)
        return Reduction(union, oriented, union.projection, union.rss)

    def _compute_jacobian_scale(self, response: Response) -> float:
        """Return the factor that gives g(y) a Jacobian of 1: the inverse geometric mean of |g'(y)|."""
        if reason := self._find_jacobian_error(response):
            raise InputError(Message(t"Models on different scales can't be compared. {reason}"))
        assert response.log_jacobian is not None
        return float(np.exp(-response.log_jacobian.mean()))

    def _find_jacobian_error(self, response: Response) -> Message | None:
        label = response.label
        if response.raw_values is None or response.log_jacobian is None:
            return Message(t"{label} is not a monotone expression of one column.")
        if count := len(rows := self.rows[~np.isfinite(response.log_jacobian)]):
            return Message(
                t"{label} has a zero or infinite slope on row {rows:row}.",
                t"{label} has a zero or infinite slope on rows {rows:row}.",
                count=count,
            )
        minimum = response.raw_values.min()
        rows, allowed_ties = self.rows[response.raw_values == minimum], 2 if minimum > 0 else 1
        if response.kind != "linear" and len(rows) > max(allowed_ties, _MAX_TIED_MINIMUM_FRACTION * self.n):
            return Message(
                t"{label} ties at its minimum on over 5% of the rows (rows {rows:row}), so the transform alone "
                t"would decide the comparison."
            )
        if abs(response.log_jacobian.mean()) > np.log(MAX_RESPONSE_NORM):
            return Message(t"The slope of {label} is too large or too small to square: change its units.")
        return None

    def _validate_response_magnitude(self, designs: Sequence[Design]) -> None:
        for index, response in enumerate(design.response for design in designs):
            norm = self.factorization.norms[self.factorization.get_column_index(response.values)]
            if not 1 / MAX_RESPONSE_NORM < norm < MAX_RESPONSE_NORM:
                too_large = Message(t"The response {response.label} is too large to square: change its units.")
                too_small = Message(t"The response {response.label} is too small to square: change its units.")
                raise InputError(too_large if norm > 1 else too_small, model=index)

    def _validate_column_norms(self, designs: Sequence[Design]) -> None:
        """Raise InputError for a column or an offset that is out of range relative to the response."""
        factorization, log_norms = self.factorization, np.log(self.factorization.norms).tolist()
        max_log_norm = float(np.log(_MAX_COLUMN_NORM))
        for model_index, design in enumerate(designs):
            response = design.response
            log_response_norm = log_norms[factorization.get_column_index(response.values)]
            for column, label in zip(design.columns, design.labels, strict=True):
                log_norm = log_norms[factorization.get_column_index(column)]
                excess = max(log_norm, log_norm - log_response_norm, key=abs)
                if abs(excess) > max_log_norm:
                    too_large = Message(t"{label} is too large for a model of {response.label}: change its units.")
                    too_small = Message(t"{label} is too small for a model of {response.label}: change its units.")
                    raise InputError(too_large if excess > 0 else too_small, model=model_index)
            offset = design.offset
            if offset is not None and np.abs(offset).max() > MAX_RESPONSE_NORM:
                message = Message(t"The offset of {design.name} is too large to square: change its units.")
                raise InputError(message, model=model_index)

    def _validate_response_variance(self) -> None:
        for index, response in enumerate(fit.design.response for fit in self.fits):
            deviations = self.factorization.coordinates[1:, self.factorization.get_column_index(response.values)]
            if np.linalg.norm(deviations) <= RANK_TOLERANCE / 10:
                message = Message(t"The response {response.label} has the same value on every row in use.")
                raise InputError(message, model=index)

    def _find_equivalent_models(self) -> tuple[int, ...]:
        equivalents = list(range(len(self.fits)))
        indices_by_p: dict[int, list[int]] = {}
        # Equal spaces give a probe vector equal projection norms, which is far cheaper to check than a rank.
        probe = np.cos(np.arange(len(self.factorization.coordinates)) ** 2)
        norms = [np.nan if fit.absorbed else float(np.linalg.norm(probe @ fit.basis)) for fit in self.fits]
        for index, fit in enumerate(self.fits):
            for candidate in indices_by_p.setdefault(fit.p, []):
                other = self.fits[candidate]
                if (
                    abs(fit.rss - other.rss) <= 1e-3 * fit.rss
                    and not abs(norms[index] - norms[candidate]) > 1e-3 * norms[index]
                    and _have_equal_residuals(fit, other)
                    and self.get_nesting(candidate, index) is Nesting.SAME
                ):
                    equivalents[index] = candidate
                    break
            else:
                indices_by_p[fit.p].append(index)
        return tuple(equivalents)


def _have_equal_residuals(fit: Fit, other: Fit) -> bool:
    """Return whether the targets differ only in units, or by a vector in the column space of `fit`."""
    response, other_response = fit.design.response, other.design.response
    if is_rescaled := response is not other_response:
        assert response.log_jacobian is not None and other_response.log_jacobian is not None
        if np.ptp(response.log_jacobian - other_response.log_jacobian) > 10 * RANK_TOLERANCE:
            return False
    return any(fit.compute_target_distance(other, sign) <= RANK_TOLERANCE for sign in (1, -1)[: 1 + is_rescaled])


def _collect_offsets(designs: Sequence[Design]) -> list[FloatArray]:
    return [design.offset for design in designs if design.offset is not None]


def _build_targets(designs: Sequence[Design]) -> list[FloatArray]:
    """Return each model's response minus its offset, with one array for each distinct pair."""
    cache: dict[tuple[Response, int], FloatArray] = {}
    for design in designs:
        key, values = (design.response, id(design.offset)), design.response.values
        if key not in cache:
            cache[key] = values if design.offset is None else values - design.offset
    return [cache[design.response, id(design.offset)] for design in designs]
