"""The coordinates of one fit's diagnostic plots."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import scipy

from nnsel_gui.analysis.fits.scatter import (
    LABELLED_POINT_COUNT,
    Scatter,
    build_scatter,
    find_largest_indices,
    fit_trend,
)
from nnsel_gui.core.arrays import FloatArray, IntArray
from nnsel_gui.core.linear_model.diagnostics import Influence

COOKS_CONTOUR = 0.5


def iter_residual_plots(influence: Influence, rows: IntArray, times: FloatArray) -> Iterator[tuple[str, Scatter]]:
    """Yield each plot with its figure id. An exact fit has only "observed_fitted". `times` order the `rows`."""
    fit, standardised = influence.fit, influence.standardised_residuals
    observed, sqrt_weights = fit.design.response.values, fit.factorization.sqrt_weights
    residuals = influence.residuals / fit.scale
    fitted = observed - (residuals if sqrt_weights is None else residuals / sqrt_weights)
    labelled = find_largest_indices(np.abs(standardised), LABELLED_POINT_COUNT)

    def build_with_trend(x: FloatArray, y: FloatArray) -> Scatter:
        return replace(build_scatter(x, y, rows, labelled), trend=fit_trend(x, y))

    def build_with_diagonal(x: FloatArray, y: FloatArray) -> Scatter:
        limits = np.array([np.nanmin(x), np.nanmax(x)])
        return replace(build_scatter(x, y, rows, labelled), reference_lines=((limits, limits),))

    if labelled:
        yield "residuals_fitted", build_with_trend(fitted, residuals)
        yield "normal_qq", build_with_diagonal(_compute_normal_quantiles(standardised), standardised)
        yield "scale_location", build_with_trend(fitted, np.sqrt(np.abs(standardised)))
        if fit.has_leverages:
            yield "leverage", _build_leverage_plot(influence, rows)
        yield "residuals_in_order", build_scatter(times, residuals, rows, labelled)
    yield "observed_fitted", build_with_diagonal(fitted, observed)


def _compute_normal_quantiles(values: FloatArray) -> FloatArray:
    """Return the normal quantile of each finite value's rank, with the plotting positions of R's qqnorm."""
    count = np.count_nonzero(np.isfinite(values))
    offset = 3 / 8 if count <= 10 else 1 / 2
    quantiles = np.full(len(values), np.nan)
    probabilities = (np.arange(1, count + 1) - offset) / (count + 1 - 2 * offset)
    quantiles[np.argsort(values)[:count]] = scipy.special.ndtri(probabilities)
    return quantiles


def _build_leverage_plot(influence: Influence, rows: IntArray) -> Scatter:
    """Its reference lines are the Cook's distance contours, where those pass near the points."""
    labelled = find_largest_indices(influence.cooks_distances, LABELLED_POINT_COUNT)
    scatter = build_scatter(influence.leverages, influence.standardised_residuals, rows, labelled)
    y_limit, scaled_contour = 1.2 * np.abs(scatter.y).max(), COOKS_CONTOUR * influence.fit.p
    start, end = scaled_contour / (y_limit**2 + scaled_contour), min(1.05 * float(scatter.x.max()), 1.0)
    if not start < end:
        return scatter
    leverages = np.linspace(start, end, 30)
    contour = np.sqrt(scaled_contour * (1 - leverages) / leverages)
    return replace(scatter, reference_lines=((leverages, contour), (leverages, -contour)))
