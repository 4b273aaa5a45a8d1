"""Predictions that allow for unequal variances, correlated errors and a robust covariance of the coefficients."""

from dataclasses import dataclass, replace

import numpy as np

from nnsel_gui.core.arrays import FloatArray, IntArray
from nnsel_gui.core.linear_model.covariance import CovarianceEstimate
from nnsel_gui.core.linear_model.prediction import Prediction, PredictionError
from nnsel_gui.core.linear_model.row_regression import RowRegression
from nnsel_gui.core.linear_model.variance_function import VarianceFunction


@dataclass(frozen=True)
class Neighbours:
    """The fitted rows just before and just after each of m new rows in its series. Arrays have shape (2, m)."""

    indices: IntArray
    time_steps: IntArray  # the periods between the rows, or 0 if there is no such row


@dataclass(frozen=True)
class ConditionalErrors:
    """New rows' errors given those of some fitted rows: Σ `coefficients` · error[`indices`], plus noise.

    `indices` and `coefficients` have shape (k, m). `variances`, of shape (m,), are the noise's, relative to σ².
    """

    indices: IntArray
    coefficients: FloatArray
    variances: FloatArray


def condition_on_neighbours(neighbours: Neighbours, rho: float, unbiased_rho: float) -> ConditionalErrors:
    """Compute the best linear predictor of AR(1) errors.

    Parameters
    ----------
    neighbours
        Of the new rows.
    rho
        The estimate of ρ, with |ρ| < 1.
    unbiased_rho
        ρ without its small-sample bias, which determines how the variance grows with the horizon; |ρ| < 1.

    Returns
    -------
    ConditionalErrors
        Two coefficients for each new row.
    """
    steps = neighbours.time_steps
    correlations = np.where(steps > 0, rho**steps, 0.0)
    coefficients = correlations * (1 - correlations[::-1] ** 2) / (1 - correlations.prod(axis=0) ** 2)
    squares = np.where(steps > 0, unbiased_rho ** (2 * steps), 0.0)
    variances = (1 - squares).prod(axis=0) / (1 - squares.prod(axis=0))
    innovation_ratios = np.where(steps.any(axis=0), (1 - rho**2) / (1 - unbiased_rho**2), 1.0)
    return ConditionalErrors(neighbours.indices, coefficients, variances * innovation_ratios)


def adjust_prediction(
    prediction: Prediction,
    regression: RowRegression,
    covariance: CovarianceEstimate,
    variance_function: VarianceFunction | None = None,
    conditional: ConditionalErrors | None = None,
    has_correlated_residuals: bool = False,
) -> Prediction:
    """Recompute a least-squares prediction from a regression's estimates and their covariance.

    Parameters
    ----------
    prediction
        From `predict_rows`, on a fit that is not perfect.
    regression, covariance
        That fit by ordinary or generalised least squares, and the covariance of its coordinates.
    variance_function
        Of the regression's errors, if their variances are unequal.
    conditional
        The new rows' errors given the fitted ones, if they are correlated.
    has_correlated_residuals
        Whether `covariance` allows for correlation between rows, which biases the regression's MSE downward.

    Returns
    -------
    Prediction
        With the regression's linear predictor, and an `adjusted_error`.
    """
    fit, coordinates = prediction.fit, prediction.coordinates
    assert coordinates is not None
    shift, variances = regression.projection - fit.projection, np.ones(coordinates.shape[1]) / prediction.weights
    centres = prediction.linear_predictor + shift @ coordinates / fit.scale
    level_leverages = prediction.leverages - np.square(coordinates).sum(axis=0)
    if conditional:
        basis, coefficients = fit.compute_row_basis(), conditional.coefficients * np.sqrt(variances)
        errors = (fit.compute_residuals() - shift @ basis)[conditional.indices]
        centres = centres + (coefficients * errors).sum(axis=0) / fit.scale
        coordinates = coordinates - (coefficients * basis[:, conditional.indices]).sum(axis=1)
        variances *= conditional.variances
    residuals, inverse_df = regression.residuals, np.full(len(variances), 1 / fit.df)
    if variance_function:
        residuals, variances = variance_function.standardised_residuals, variances * variance_function.predicted
        inverse_df += variance_function.inverse_df
    # The RSS lacks the errors' projection on the columns, whose expected square is the trace of the covariance.
    missing_ss = max(float(np.trace(covariance.matrix)) - len(covariance.matrix) * regression.mse, 0.0)
    error_variances = (regression.mse + has_correlated_residuals * missing_ss / fit.n) * variances
    contrasts = regression.transform.T @ coordinates
    totals = error_variances + np.vecdot(covariance.matrix @ contrasts, contrasts, axis=0)
    totals += regression.mse * level_leverages
    df = np.maximum(1 / inverse_df, min(fit.df, 2))
    error = PredictionError(residuals / fit.scale, np.sqrt(variances), np.sqrt(totals) / fit.scale, df)
    return replace(prediction, linear_predictor=centres, adjusted_error=error)
