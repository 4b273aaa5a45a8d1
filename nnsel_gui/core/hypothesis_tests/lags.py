"""Detection of lagged responses, and autoregressive filtering and estimation."""

import numpy as np

from nnsel_gui.core.arrays import BoolArray, FloatArray, IntArray
from nnsel_gui.core.linear_model.fit import Fit

_MAX_LAG = 53  # a year of weeks
_MAX_COMPARED_ROWS = 500
_RHO_GRID = np.tanh(np.linspace(-2, 4, 601))[:, None]


def find_lagged_rows(rows: IntArray, lag: int | IntArray) -> tuple[IntArray, BoolArray]:
    """Find each observation's predecessor.

    Parameters
    ----------
    rows : ndarray of int, shape (n,)
        The table row index of each observation, in increasing order.
    lag : int or ndarray of int, shape (lags, 1)
        The distance in table rows.

    Returns
    -------
    indices : ndarray of int, shape (..., n)
        The predecessor's index in the sample, where it is present.
    is_present : ndarray of bool, shape (..., n)
        Whether the predecessor is in the sample.
    """
    lagged_rows = rows - lag
    indices = np.searchsorted(rows, lagged_rows)
    return indices, rows[indices] == lagged_rows


def find_response_lags(fit: Fit, rows: IntArray) -> dict[int, int]:
    """Find the columns that are lags of the response.

    Columns are matched by value, because a lag may be precomputed in the data file.

    Parameters
    ----------
    fit
        The fitted model.
    rows : ndarray of int, shape (n,)
        The table row index of each observation, in increasing order.

    Returns
    -------
    dict of int to int
        The lag of each such column, by its index in the design.
    """
    return _match_lagged_columns({index: fit.design.columns[index] for index in fit.independent_columns}, fit, rows)


def find_offset_lag(fit: Fit, rows: IntArray) -> int | None:
    """Detect a model of a differenced response, whose offset is a lag of the response.

    Parameters
    ----------
    fit
        The fitted model.
    rows : ndarray of int, shape (n,)
        The table row index of each observation, in increasing order.

    Returns
    -------
    int or None
        The lag of the offset, or None if it is not a lagged response.
    """
    offset = fit.design.offset
    return None if offset is None else _match_lagged_columns({0: offset}, fit, rows).get(0)


def _match_lagged_columns(columns: dict[int, FloatArray], fit: Fit, rows: IntArray) -> dict[int, int]:
    rows = rows[:_MAX_COMPARED_ROWS]
    lags = np.arange(1, min(_MAX_LAG, len(rows) // 2) + 1)
    indices, is_present = find_lagged_rows(rows, lags[:, None])
    lagged_values = fit.design.response.values[indices]
    is_testable = is_present.sum(axis=1) >= 4
    lag_by_column = {}
    for column_index, full_column in columns.items():
        column = full_column[: len(rows)]
        matches = is_testable & np.all((lagged_values == column) | ~is_present, axis=1)
        if matches.any() and np.ptp(column):
            lag_by_column[column_index] = int(lags[matches.argmax()])
    return lag_by_column


def apply_ar_filter(innovations: FloatArray, ar_coefficients: FloatArray, transpose: bool = False) -> FloatArray:
    """Solve x[t] = innovations[t] + Σₖ ar_coefficients[k − 1, t − k] · x[t − k].

    Parameters
    ----------
    innovations : ndarray, shape (draws, n)
        The input series.
    ar_coefficients : ndarray, shape (max_lag, n)
        The coefficients, which may vary with t.
    transpose
        Whether to apply the transposed filter, which maps weights on x to weights on the innovations.

    Returns
    -------
    ndarray, shape (draws, n)
        x.
    """
    from scipy.linalg.lapack import get_lapack_funcs

    band = np.vstack([np.ones(innovations.shape[-1]), -ar_coefficients])
    solve = get_lapack_funcs("tbtrs", dtype=innovations.dtype)
    return solve(band, innovations.T, uplo="L", trans="T" if transpose else "N", diag="U")[0].T


def estimate_absorbed_ar1_coefficient(fit: Fit) -> float:
    """Estimate the errors' AR(1) coefficient ρ from the residuals' autocorrelation r.

    Fitting the levels' means gives E[r] ≈ ρ − (1 + ρ) b, where −b is E[r] under independence (Nickell, 1981).

    Parameters
    ----------
    fit
        A model with absorbed factors.

    Returns
    -------
    float
        Within the range of the grid of `estimate_ar1_coefficient`.
    """
    assert fit.absorbed
    residuals, basis = fit.compute_residuals(), fit.compute_within_basis()
    bias = (np.vdot(basis[:, 1:], basis[:, :-1]) + fit.absorbed.sum_adjacent_entries(np.ones(fit.n - 1, bool))) / fit.df
    autocorrelation = residuals[1:] @ residuals[:-1] / fit.rss
    return float(np.clip((autocorrelation + bias) / (1 - bias), _RHO_GRID.min(), _RHO_GRID.max()))


def estimate_ar1_coefficient(basis: FloatArray, residuals: FloatArray) -> float:
    """Estimate the errors' AR(1) coefficient ρ by restricted maximum likelihood.

    The residuals' autocorrelation is biased downward. With the precision matrix taken as (1 − ρ)²I + ρD'D, where D
    is the first difference, one eigendecomposition serves every ρ.

    Parameters
    ----------
    basis : ndarray, shape (p, n)
        An orthonormal basis of the model's column space.
    residuals : ndarray, shape (n,)
        The least-squares residuals.

    Returns
    -------
    float
        The best ρ on a grid.
    """
    p, n = basis.shape
    basis_diff, residual_diff, rho = np.diff(basis), np.diff(residuals), _RHO_GRID
    eigenvalues, eigenvectors = np.linalg.eigh(basis_diff @ basis_diff.T)
    precisions = (1 - rho) ** 2 + rho * eigenvalues
    explained = np.sum((rho * (basis_diff @ residual_diff @ eigenvectors)) ** 2 / precisions, axis=1, keepdims=True)
    rss = (1 - rho) ** 2 * (residuals @ residuals) + rho * (residual_diff @ residual_diff) - explained
    deviance = np.log((1 + rho) / (1 - rho) / (1 - rho ** (2 * n))) + (n - p) * np.log(rss)
    return float(rho[np.argmin(deviance[:, 0] + np.log(precisions).sum(axis=1)), 0])
