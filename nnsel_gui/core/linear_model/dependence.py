"""Tests for dependence between the rows of a fit's residuals. Each costs O(np) and forms no dummy column."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy

from nnsel_gui.core.arrays import BoolArray, FloatArray, IntArray
from nnsel_gui.core.linear_model.absorption import AbsorbedSpace
from nnsel_gui.core.linear_model.design import Factor
from nnsel_gui.core.linear_model.fit import Fit

# A unit vector is in a span if less than this much of its squared norm is outside it.
SPAN_TOLERANCE = 1e-8
_MIN_SCREENED_ROW_COUNT = 10_000
_MAX_SCREENED_LEVEL_COUNT = 12
_SCREENING_ALPHA = 0.05


@dataclass(frozen=True)
class FTest:
    """An F test of added columns. `df` is 0 if they add nothing to the model."""

    statistic: float
    df: float
    residual_df: float

    @property
    def p_value(self) -> float:
        """The upper tail, or 1 if the test has no degrees of freedom."""
        if self.df <= 0 or self.residual_df <= 0:
            return 1.0
        return float(scipy.special.fdtrc(self.df, self.residual_df, self.statistic))


@dataclass(frozen=True)
class SerialCorrelation:
    """A first-order autocorrelation corrected for the fit's bias, and its standard normal test statistic."""

    coefficient: float
    z: float


class GroupProjector:
    """The orthonormal basis of a factor's weighted dummies.

    Parameters
    ----------
    codes
        Each row's level, from 0 with no code unused; shape (n,).
    sqrt_weights
        Shape (n,), or None.
    """

    def __init__(self, codes: IntArray, sqrt_weights: FloatArray | None = None) -> None:
        self.codes, self._sqrt_weights = codes, sqrt_weights
        self.sizes = np.bincount(codes, None if sqrt_weights is None else sqrt_weights**2).astype(float)
        self._norms = np.sqrt(self.sizes)

    def project(self, vector: FloatArray) -> FloatArray:
        """Return the coordinates of `vector`, of shape (n,), on the basis; shape (G,)."""
        weighted = vector if self._sqrt_weights is None else vector * self._sqrt_weights
        return np.bincount(self.codes, weighted) / self._norms

    def subtract_means(self, vector: FloatArray) -> FloatArray:
        """Return `vector`, of shape (n,), less its projection."""
        means = (self.project(vector) / self._norms)[self.codes]
        return vector - (means if self._sqrt_weights is None else means * self._sqrt_weights)


class Residuals:
    """A least-squares fit's weighted residuals, and the space that they are orthogonal to.

    Parameters
    ----------
    values
        The residuals; shape (n,).
    df
        Their degrees of freedom.
    basis
        Orthonormal rows of shape (p, n), or a fit that gives them when they are first needed.
    sqrt_weights
        Shape (n,), or None.
    absorbed
        The model's absorbed factors, which `basis` omits.
    """

    def __init__(
        self,
        values: FloatArray,
        df: int,
        basis: FloatArray | Fit,
        sqrt_weights: FloatArray | None,
        absorbed: AbsorbedSpace | None = None,
    ) -> None:
        self.values, self.df, self._basis, self.sqrt_weights = values, df, basis, sqrt_weights
        self.rss, self.absorbed = float(values @ values), absorbed

    @classmethod
    def from_fit(cls, fit: Fit) -> Residuals:
        """Return the residuals of `fit`, scaled to a norm of 1."""
        values = fit.compute_residuals() / (np.sqrt(fit.rss) or 1.0)
        return cls(values, fit.df, fit, fit.factorization.sqrt_weights, fit.absorbed)

    @cached_property
    def basis(self) -> FloatArray:
        """Orthonormal rows of shape (p, n)."""
        return self._basis.compute_within_basis() if isinstance(self._basis, Fit) else self._basis

    def compute_direction(self, column: FloatArray) -> FloatArray | None:
        """Return the unit vector that the unweighted `column` adds to the model, or None if it adds none."""
        column = column / (np.abs(column).max() or 1.0)
        centred_norm = np.sqrt(len(column) * column.var())
        vector = column if self.sqrt_weights is None else column * self.sqrt_weights
        vector = (self.absorbed.residualise(vector) if self.absorbed else vector) - (self.basis @ vector) @ self.basis
        norm = np.sqrt(vector @ vector)
        return vector / norm if centred_norm and norm**2 > SPAN_TOLERANCE * centred_norm**2 else None

    def add_column(self, column: FloatArray) -> Residuals:
        """Return the residuals after the unweighted `column`, of shape (n,), joins the model."""
        if (direction := self.compute_direction(column)) is None:
            return self
        values = self.values - (self.values @ direction) * direction
        return Residuals(values, self.df - 1, np.vstack([self.basis, direction]), self.sqrt_weights, self.absorbed)

    def add_factor(self, codes: IntArray) -> Residuals:
        """Return the residuals after a factor's dummies join the model. The result's `basis` omits the dummies.

        Parameters
        ----------
        codes
            Each row's level, from 0 with no code unused; shape (n,).
        """
        groups, absorbed = GroupProjector(codes, self.sqrt_weights), self.absorbed
        subtract_means: Callable[[FloatArray], FloatArray] = groups.subtract_means
        added_rank = len(groups.sizes)
        if self.absorbed:
            if any(factor.is_nested_in(codes) for factor in self.absorbed.factors):
                return self
            absorbed = self.absorbed.add_factor(Factor("", codes, len(groups.sizes)))
            subtract_means, added_rank = absorbed.residualise, absorbed.rank - self.absorbed.rank
        within = np.array([subtract_means(vector) for vector in self.basis]).reshape(-1, len(codes))
        eigenvalues, eigenvectors = np.linalg.eigh(within @ within.T)
        is_kept = eigenvalues > SPAN_TOLERANCE
        basis = (eigenvectors[:, is_kept] / np.sqrt(eigenvalues[is_kept])).T @ within
        values = subtract_means(self.values)
        df = self.df - added_rank + len(self.basis) - len(basis)
        return Residuals(values - (basis @ values) @ basis, df, basis, self.sqrt_weights, absorbed)

    def test_column(self, column: FloatArray) -> FTest:
        """Run the exact F test of adding the unweighted `column`, of shape (n,)."""
        direction = self.compute_direction(column)
        return self._build_test(0.0, 0) if direction is None else self._build_test((self.values @ direction) ** 2, 1)

    def test_factor(self, groups: GroupProjector) -> FTest:
        """Run the exact F test of adding the dummies of `groups`, from their sums alone."""
        if self.absorbed:
            # The exact test absorbs the factor, which is slow. A few levels that show no sign of an effect skip it.
            is_costly = len(self.values) > _MIN_SCREENED_ROW_COUNT and len(groups.sizes) <= _MAX_SCREENED_LEVEL_COUNT
            if is_costly and (screened := self.screen_factor(groups)).p_value > _SCREENING_ALPHA:
                return screened
            extended = self.add_factor(groups.codes)
            return self._build_test(self.rss - extended.rss, self.df - extended.df)
        sums = np.array([groups.project(vector) for vector in self.basis]).reshape(-1, len(groups.sizes))
        coordinates = groups.project(self.values)
        eigenvalues, eigenvectors = np.linalg.eigh(sums @ sums.T)
        is_outside = 1 - eigenvalues > SPAN_TOLERANCE
        # Woodbury's identity for c'(I − S'S)⁺c.
        overlap = (sums @ coordinates @ eigenvectors)[is_outside]
        added_ss = coordinates @ coordinates + np.sum(overlap**2 / (1 - eigenvalues[is_outside]))
        return self._build_test(added_ss, len(coordinates) - int(np.count_nonzero(~is_outside)))

    def screen_factor(self, groups: GroupProjector) -> FTest:
        """Run a one-way analysis of variance of the residuals, a conservative `test_factor` that costs O(n)."""
        coordinates = groups.project(self.values)
        return self._build_test(coordinates @ coordinates, len(coordinates) - 1)

    def compute_serial_correlation(self, starts: BoolArray, units: IntArray | None = None) -> SerialCorrelation:
        """Estimate and test the first-order autocorrelation.

        The test is Breusch and Godfrey's, centred on its exact mean under independence. So it holds with a lagged
        response, and in short panels with fixed effects.

        Parameters
        ----------
        starts
            True where a row does not follow the one above it; shape (n,).
        units
            The codes of a factor that the model contains and `basis` omits, as from `add_factor`.
        """
        is_linked = ~starts[1:]
        lagged = np.r_[0.0, self.values[:-1] * is_linked]
        hat_sum = sum(float((vector[1:] * is_linked) @ vector[:-1]) for vector in self.basis)
        if self.absorbed:  # after `add_factor`, it includes `units`
            hat_sum += self.absorbed.sum_adjacent_entries(is_linked)
            lagged = self.absorbed.residualise(lagged)
        elif units is not None:
            groups = GroupProjector(units, self.sqrt_weights)
            hat_sum += float(np.sum((is_linked & (units[1:] == units[:-1])) / np.bincount(units)[units[1:]]))
            lagged = groups.subtract_means(lagged)
        variance, coordinates = self.rss / max(self.df, 1), self.basis @ lagged
        lagged_ss = float(lagged @ lagged - coordinates @ coordinates)
        if self.df < 2 or not is_linked.any() or lagged_ss <= SPAN_TOLERANCE * self.rss or not variance:
            return SerialCorrelation(0.0, 0.0)
        covariance = float(self.values @ lagged) + variance * hat_sum
        coefficient = covariance / (variance * int(is_linked.sum()))
        return SerialCorrelation(float(np.clip(coefficient, -0.99, 0.99)), covariance / (variance * lagged_ss) ** 0.5)

    def _build_test(self, added_ss: float, df: int) -> FTest:
        residual_df = self.df - df
        if df <= 0 or residual_df <= 0:
            return FTest(0.0, 0, residual_df)
        remaining_ss = max(self.rss - added_ss, self.rss * np.finfo(float).eps, np.finfo(float).tiny)
        return FTest(float(added_ss / df / (remaining_ss / residual_df)), df, residual_df)


def estimate_intraclass_correlation(test: FTest, n: int) -> float:
    """Return the analysis-of-variance estimate of the intraclass correlation, from the F `test` of n rows' groups."""
    excess = max(test.statistic - 1, 0.0)
    return excess / (excess + n / (test.df + 1))


def compute_moulton_factor(direction: FloatArray, codes: IntArray, correlation: float) -> float:
    """Compute the factor by which a random intercept multiplies a coefficient's variance (Moulton 1986).

    Parameters
    ----------
    direction
        The coefficient's column less its projection on the others, with norm 1; shape (n,).
    codes
        Each row's group; shape (n,).
    correlation
        The errors' intraclass correlation.

    Returns
    -------
    float
        The true variance over the classical one.
    """
    sums = np.bincount(codes, direction)
    return 1 + correlation * (float(sums @ sums) - 1)
