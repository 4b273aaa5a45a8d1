"""One model's least-squares fit, computed on the shared factorisation's coordinates instead of the rows."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from nnsel_gui.core.arrays import FloatArray
from nnsel_gui.core.errors import InputError, NotApplicableError, Unavailable
from nnsel_gui.core.linear_model.design import INTERCEPT, Design
from nnsel_gui.core.linear_model.factorization import (
    RANK_TOLERANCE,
    SharedFactorization,
    compute_rank,
    find_independent_columns,
)
from nnsel_gui.core.scaling import compute_norms
from nnsel_gui.i18n import Message

# Residual norms that count as rounding error: relative to the target's norm, and relative to the
# norm of the terms that cancel to give the target, as in profit = revenue − cost.
_EXACT_FIT_TOLERANCE = RANK_TOLERANCE / 10
_CANCELLATION_TOLERANCE = 1e-15
# Above this relative residual norm a fit is never exact, however collinear its columns are.
_MAX_EXACT_RESIDUAL_NORM = 1e-6
# Sums of squares are held in the response's units. This leaves them a factor of 1e18 in float64.
MAX_RESPONSE_NORM = 1e145
NO_LEVERAGES = Unavailable(Message("Leverages are not computed when two crossed factors have thousands of levels."))


class DummiesRequiredError(NotApplicableError):
    """A method needs a column for each level of an absorbed factor. The analysis is run again on dummies."""


class ColumnSpace:
    """The span of some factorised columns, with an orthonormal `basis` of shape (d, p).

    If the factorisation has absorbed factors, the space includes their dummies, and `p` counts their rank. Only the
    within part, which is orthogonal to them, then has a basis: whatever needs a complete one raises
    DummiesRequiredError.

    Parameters
    ----------
    factorization
        The shared factorisation, of dimension d.
    indices
        The columns' indices in `factorization`.
    has_intercept
        Whether the constant is included too.
    """

    def __init__(self, factorization: SharedFactorization, indices: Sequence[int], has_intercept: bool) -> None:
        self.factorization, self.absorbed = factorization, factorization.absorbed
        self.absorbed_rank = self.absorbed.rank if self.absorbed else 0
        centred = factorization.coordinates[1:, indices]
        nonconstant = find_independent_columns(centred)
        # The indices into `indices` that get a coefficient; the others are aliased.
        self.independent_columns = (
            nonconstant
            if has_intercept or self.absorbed
            else find_independent_columns(factorization.get_uncentred_coordinates(indices))
        )
        # A factor's full set of dummies spans the constant even without an intercept.
        self.has_constant = has_intercept or bool(self.absorbed) or len(self.independent_columns) > len(nonconstant)
        if self.has_constant and not self.absorbed:
            self.column_indices = [0, *(indices[index] for index in nonconstant)]
            coordinates = factorization.coordinates[:, self.column_indices]
        else:
            self.column_indices = [indices[index] for index in self.independent_columns]
            coordinates = factorization.get_uncentred_coordinates(self.column_indices)
        self.p = len(self.column_indices) + self.absorbed_rank
        basis, r_factor = np.linalg.qr(coordinates)
        signs = np.sign(np.diag(r_factor))
        self._basis: FloatArray = basis * signs
        self._r_factor = r_factor * signs[:, None]

    @property
    def basis(self) -> FloatArray:
        """An orthonormal basis in the factorisation's coordinates; shape (d, p)."""
        self.require_dummies()
        return self._basis

    @property
    def has_leverages(self) -> bool:
        """Whether the leverages are available. They are NaN for crossed factors that both have thousands of levels."""
        return self.absorbed is None or self.absorbed.has_leverages

    def require_dummies(self) -> None:
        """Raise DummiesRequiredError if a factor is absorbed."""
        if self.absorbed:
            label, count = self.absorbed.factors[0].label, self.absorbed.factors[0].level_count
            raise DummiesRequiredError(
                Message(t"This needs a column for each of the {count} levels of {label}, which is too many.")
            )

    def join_space(self, other: ColumnSpace) -> ColumnSpace:
        """Build the sum of two spaces.

        Parameters
        ----------
        other
            A space of the same comparison.

        Returns
        -------
        ColumnSpace
            The span of both spaces' columns and absorbed factors.
        """
        indices = sorted({*self.column_indices, *other.column_indices} - {0})
        factors = [factor for space in (self, other) if space.absorbed for factor in space.absorbed.factors]
        return ColumnSpace(self.factorization.absorb_factors(factors), indices, self.has_constant or other.has_constant)

    def compute_joint_rank(self, other: ColumnSpace) -> int:
        """Compute the dimension of the sum of two spaces.

        Parameters
        ----------
        other
            A space on the same factorisation.

        Returns
        -------
        int
            The rank of both sets of columns together.
        """
        if self.absorbed or other.absorbed:
            return self.join_space(other).p
        indices = sorted({*self.column_indices, *other.column_indices} - {0})
        if self.has_constant or other.has_constant:
            return 1 + compute_rank(self.factorization.coordinates[1:, indices])
        return compute_rank(self.factorization.get_uncentred_coordinates(indices))

    def compute_row_basis(self, rows: slice = slice(None)) -> FloatArray:
        """Express `basis` on the weighted rows: `compute_within_basis`, for methods that need a complete basis."""
        self.require_dummies()
        return self.compute_within_basis(rows)

    def compute_within_basis(self, rows: slice = slice(None)) -> FloatArray:
        """Express the basis of the part that is not absorbed on the weighted rows.

        Parameters
        ----------
        rows
            The rows to evaluate; all by default.

        Returns
        -------
        FloatArray
            Shape (p − absorbed_rank, row count), with one basis vector in each row.
        """
        columns = self.factorization.standardised_columns[self.column_indices, rows]
        if not self.has_constant:
            columns += np.outer(
                self.factorization.mean_coordinates[self.column_indices],
                self.factorization.standardised_columns[0, rows],
            )
        return self._inverse_r_transpose @ columns

    def project_column(self, column: FloatArray) -> tuple[FloatArray, float]:
        """Project one of the factorised columns.

        Parameters
        ----------
        column
            Shape (n,), unweighted.

        Returns
        -------
        coordinates : FloatArray
            On the within basis; shape (p − absorbed_rank,).
        norm : float
            Of the whole weighted column.
        """
        factorization, index = self.factorization, self.factorization.get_column_index(column)
        coordinates = factorization.norms[index] * factorization.get_uncentred_coordinates([index])[:, 0]
        return coordinates @ self._basis, factorization.absorb_factors(()).norms[index]

    def residualise(self, vectors: FloatArray) -> FloatArray:
        """Partial the space out of vectors.

        Parameters
        ----------
        vectors
            On the weighted rows; shape (..., n).

        Returns
        -------
        FloatArray
            (I − H) · `vectors`, of the same shape, where H is the hat matrix.
        """
        basis = self.compute_within_basis()
        return (self.absorbed.residualise(vectors) if self.absorbed else vectors) - vectors @ basis.T @ basis

    def compute_leverages(self) -> FloatArray:
        """Return the diagonal of the hat matrix; shape (n,)."""
        chunks = self.factorization.iter_row_chunks(max(len(self.column_indices), 4))
        return np.concatenate([self._compute_chunk_leverages(rows, self.compute_within_basis(rows)) for rows in chunks])

    def compute_traces(self, matrix: Any) -> tuple[float, float]:
        """Compute tr(HA) and tr(HAHA), where H is the hat matrix.

        Parameters
        ----------
        matrix
            A, a sparse symmetric array of shape (n, n).

        Returns
        -------
        tuple of float
            NaN unless `has_leverages`.
        """
        basis = self.compute_within_basis()
        product = basis @ matrix
        block = product @ basis.T
        trace, trace_of_square = float(block.trace()), float(np.vdot(block, block))
        if not self.absorbed:
            return trace, trace_of_square
        absorbed_trace, absorbed_square = self.absorbed.compute_traces(matrix)
        cross_term = float(np.vdot(product, self.absorbed.project_vectors(product)))
        return trace + absorbed_trace, trace_of_square + 2 * cross_term + absorbed_square

    def _compute_chunk_leverages(self, rows: slice, basis: FloatArray) -> FloatArray:
        leverages = np.einsum("ij,ij->j", basis, basis)
        return leverages + self.absorbed.leverages[rows] if self.absorbed else leverages

    @cached_property
    def _inverse_r_transpose(self) -> FloatArray:
        return np.linalg.inv(self._r_factor).T


class Fit(ColumnSpace):
    """A model fitted to z = √w · (g(y) − offset) · scale, whose Jacobian is the same for all models.

    Sums of squares, residuals and coordinates are those of z; coefficients and standard errors are on the scale of
    g(y). Arrays of length n are computed on request and not stored, so that memory does not grow with the number of
    models.

    `is_perfect` is the one definition of an exact fit. The RSS and residuals are then exactly 0, so that no method
    treats rounding error as noise.

    Absorbed levels have no coefficients: in the shapes of `projection`, `r_matrix`, the coefficients and their
    standard errors, p stands for `len(labels)`.

    Parameters
    ----------
    factorization
        Contains the columns and the response of `design`, and `target`.
    design
        The model.
    target
        g(y) − offset, unweighted; shape (n,).
    scale
        1 unless the models' responses differ.
    """

    def __init__(self, factorization: SharedFactorization, design: Design, target: FloatArray, scale: float) -> None:
        indices = [factorization.get_column_index(column) for column in design.columns]
        source, factorization = factorization.absorb_factors(()), factorization.absorb_factors(design.absorbed)
        super().__init__(factorization, indices, design.has_intercept)
        self.design, self.name, self.n, self.scale = design, design.name, factorization.n, scale
        self.labels = (INTERCEPT,) * design.has_intercept + tuple(design.labels[i] for i in self.independent_columns)
        self.aliased_labels = tuple(
            design.labels[index] for index in sorted(set(range(len(indices))) - set(self.independent_columns))
        )
        self._estimated_indices = [0] * design.has_intercept + [indices[index] for index in self.independent_columns]

        self.target = target  # g(y) − offset, unweighted
        self._target_index = factorization.get_column_index(target)
        self._target_norm = scale * factorization.norms[self._target_index]
        self._coordinates = self._get_target_coordinates(factorization)
        self.projection: FloatArray = self._coordinates @ self._basis
        # With a constant, centre first: a large mean would cost the residuals their precision.
        centred_target = self._coordinates.copy()
        if self.has_constant:
            centred_target[0] = self._target_norm * factorization.coordinates[0, self._target_index]
        self._centred_projection = centred_target @ self._basis
        self._residual_coordinates: FloatArray = centred_target - self._basis @ self._centred_projection
        response_index = factorization.get_column_index(design.response.values)
        self.is_perfect = self._is_exact(scale * source.norms[response_index])
        if self.is_perfect:
            self._residual_coordinates[:] = 0
        self.rss = float(self._residual_coordinates @ self._residual_coordinates)
        if not self.is_perfect and self.rss < MAX_RESPONSE_NORM**-2:
            response = design.response.label
            raise InputError(Message(t"The residuals of {response} are too small to square: change its units."))
        deviations = self._get_target_coordinates(source)[1:]
        self.null_rss = float(deviations @ deviations)  # of a constant alone
        deviations = scale * source.norms[response_index] * source.coordinates[1:, response_index]
        self.tss = float(deviations @ deviations)

    @property
    def coordinates(self) -> FloatArray:
        """The coordinates of z; shape (d,)."""
        self.require_dummies()
        return self._coordinates

    @property
    def residual_coordinates(self) -> FloatArray:
        """The coordinates of the residuals; shape (d,)."""
        self.require_dummies()
        return self._residual_coordinates

    def compute_target_distance(self, other: Fit, sign: float = 1.0) -> float:
        """Measure the part of the difference between two models' z that this model can't fit.

        Parameters
        ----------
        other
            A fit of the same comparison.
        sign
            Multiplies the z of `other`.

        Returns
        -------
        float
            Its norm, relative to the larger target's norm.
        """
        difference = self._coordinates - sign * other._get_target_coordinates(self.factorization)
        max_norm = max(fit.scale * self.factorization.norms[fit._target_index] for fit in (self, other))
        return float(np.linalg.norm(difference - difference @ self._basis @ self._basis.T) / max_norm)

    def _get_target_coordinates(self, factorization: SharedFactorization) -> FloatArray:
        index = self._target_index
        return self.scale * factorization.norms[index] * factorization.get_uncentred_coordinates([index])[:, 0]

    def _is_exact(self, response_norm: float) -> bool:
        """Return whether the residuals are within the rounding error of the data and the fit."""
        if self.p >= self.n:
            return True
        relative_norm = float(np.linalg.norm(self._residual_coordinates / self._target_norm))
        # Subtracting an offset leaves the rounding error of the response itself.
        offset_error = _CANCELLATION_TOLERANCE * response_norm / self._target_norm
        if relative_norm <= max(_EXACT_FIT_TOLERANCE, offset_error):
            return True
        if relative_norm > _MAX_EXACT_RESIDUAL_NORM:
            return False
        # The factorised columns have norm 1, so these are the terms' norms relative to the target's.
        term_norms = np.linalg.solve(self._r_factor, self._centred_projection / self._target_norm)
        return relative_norm <= _CANCELLATION_TOLERANCE * float(np.linalg.norm(term_norms))

    @property
    def k(self) -> int:
        """The number of parameters, including the error variance."""
        return self.p + 1

    @property
    def df(self) -> int:
        """The residual degrees of freedom."""
        return self.n - self.p

    @property
    def mse(self) -> float:
        """RSS / df, on the scale of z; NaN if df is 0."""
        return self.rss / self.df if self.df > 0 else np.nan

    @property
    def response_mse(self) -> float:
        """`mse` on the scale of g(y)."""
        return self.mse / self.scale**2

    @cached_property
    def r_matrix(self) -> FloatArray:
        """The p × p matrix T for which the weighted, unaliased X equals basis · T."""
        if self.design.has_intercept:
            r_matrix = self._r_factor.copy()  # exact zeros below the diagonal preserve precision
            r_matrix[0] += self.factorization.mean_coordinates[self.column_indices]
        else:
            r_matrix = self._basis.T @ self.factorization.get_uncentred_coordinates(self._estimated_indices)
        return r_matrix * self.factorization.norms[self._estimated_indices]

    @cached_property
    def coefficients(self) -> FloatArray:
        """The estimates, in the order of `labels`; shape (p,)."""
        return np.linalg.solve(self.r_matrix, self.projection) / self.scale

    @cached_property
    def standard_errors(self) -> FloatArray:
        """The classical standard errors; shape (p,)."""
        row_norms = compute_norms(np.linalg.inv(self.r_matrix), axis=1)
        return row_norms * np.sqrt(self.mse) / self.scale

    def compute_standard_errors(self, projection_covariance: FloatArray) -> FloatArray:
        """Compute the coefficients' standard errors from a covariance estimate.

        Parameters
        ----------
        projection_covariance
            The covariance of `projection`; shape (p, p).

        Returns
        -------
        FloatArray
            Shape (p,); NaN where only rows with zero residuals determine the coefficient.
        """
        inverse = np.linalg.inv(self.r_matrix)
        norms = compute_norms(inverse, axis=1)
        directions = inverse / norms[:, None]
        variances = np.vecdot(directions @ projection_covariance, directions)
        is_resolved = variances > _CANCELLATION_TOLERANCE * np.trace(projection_covariance)
        return norms * np.sqrt(np.where(is_resolved, variances, np.nan)) / self.scale

    def compute_scaled_target(self) -> FloatArray:
        """Return z; shape (n,)."""
        factorization, index = self.factorization.absorb_factors(()), self._target_index
        return (self.scale * factorization.norms[index]) * (
            factorization.standardised_columns[index]
            + factorization.mean_coordinates[index] * factorization.standardised_columns[0]
        )

    def compute_residuals(self) -> FloatArray:
        """Return the residuals of z; shape (n,)."""
        return np.concatenate([residuals for _, _, residuals in self._iter_chunks()])

    def compute_fitted_response(self) -> FloatArray:
        """Return the fitted values of g(y), unweighted and including the offset; shape (n,)."""
        sqrt_weights = 1 if self.factorization.sqrt_weights is None else self.factorization.sqrt_weights
        return self.design.response.values - self.compute_residuals() / self.scale / sqrt_weights

    def iter_residuals_and_leverages(self) -> Iterator[tuple[FloatArray, FloatArray]]:
        """Yield the residuals and the leverages of each chunk of rows, in one pass."""
        for rows, basis, residuals in self._iter_chunks():
            yield residuals, self._compute_chunk_leverages(rows, basis)

    def _iter_chunks(self) -> Iterator[tuple[slice, FloatArray, FloatArray]]:
        factorization = self.factorization
        uncentred = None if self.has_constant else self.compute_scaled_target()
        for rows in factorization.iter_row_chunks(max(len(self.column_indices), 4)):
            basis = self.compute_within_basis(rows)
            if self.is_perfect:
                yield rows, basis, np.zeros(basis.shape[1])
                continue
            z = (
                self._target_norm * factorization.standardised_columns[self._target_index, rows]
                if uncentred is None
                else uncentred[rows]
            )
            yield rows, basis, z - self._centred_projection @ basis
