"""A fit on its rows, by ordinary or generalised least squares, in the form that covariance estimators need."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from nnsel_gui.core.arrays import FloatArray
from nnsel_gui.core.linear_model.fit import Fit


class RowRegression:
    """A least-squares fit's row-level arrays, each computed on first use. p stands for `len(fit.labels)`.

    Parameters
    ----------
    fit
        Dense or absorbed.
    """

    def __init__(self, fit: Fit) -> None:
        self.fit, self.mse = fit, fit.mse
        self.projection = fit.projection  # the estimate, on the fit's own basis
        self.transform: FloatArray = np.eye(len(fit.labels))  # from coordinates on `basis` to those of `projection`

    @cached_property
    def basis(self) -> FloatArray:
        """An orthonormal basis of the columns that are not absorbed; shape (p, n)."""
        return self.fit.compute_within_basis()

    @cached_property
    def residuals(self) -> FloatArray:
        """Shape (n,), orthogonal to `basis`."""
        return self.fit.compute_residuals()

    @cached_property
    def leverages(self) -> FloatArray:
        """Shape (n,). Where the absorbed levels' leverages are unavailable, their mean stands in for them."""
        fit, within = self.fit, np.einsum("ij,ij->j", self.basis, self.basis)
        if fit.absorbed and fit.has_leverages:
            return within + fit.absorbed.leverages
        return within + (1 - within) * fit.absorbed_rank / (fit.df + fit.absorbed_rank or 1)


class WhitenedRegression(RowRegression):
    """A generalised least-squares fit: the regression of the whitened response on the whitened columns.

    Parameters
    ----------
    fit
        A dense fit that is not perfect.
    whiten_rows
        Makes the errors of vectors on the weighted rows, of shape (..., n), independent.
    nuisance
        The derivative of the whitened residuals in the error model's parameter; shape (n,). It is partialled out of
        `basis`, so that covariances allow for estimating that parameter. With None they are conditional on it.
    """

    def __init__(
        self, fit: Fit, whiten_rows: Callable[[FloatArray], FloatArray], nuisance: FloatArray | None = None
    ) -> None:
        super().__init__(fit)
        basis, r_factor = np.linalg.qr(whiten_rows(fit.compute_row_basis()).T)
        whitened = whiten_rows(fit.compute_residuals())
        shift = whitened @ basis
        self.basis, self.residuals, self.transform = basis.T, whitened - basis @ shift, np.linalg.inv(r_factor)
        self.projection = fit.projection + self.transform @ shift
        self.mse = float(self.residuals @ self.residuals) / fit.df
        if nuisance is not None and nuisance.any():
            basis, r_factor = np.linalg.qr(np.column_stack([nuisance, basis]))
            self.basis, self.transform = basis[:, 1:].T, self.transform @ np.linalg.inv(r_factor[1:, 1:])
