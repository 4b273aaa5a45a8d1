"""Marginal likelihoods under Zellner's g-prior, with g fixed or integrated out.

A batch larger than `MAX_EXACT_BATCH_SIZE` interpolates the log integral from one table per model size,
with an absolute error below `INTERPOLATION_TOLERANCE`.
"""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from nnsel_gui.core.arrays import FloatArray
from nnsel_gui.core.criteria.scores import FitStatistics
from nnsel_gui.core.integrals import compute_log_integral

INTERPOLATION_TOLERANCE = 1e-7  # or the rounding error of the log marginal likelihood, if that is larger
MAX_EXACT_BATCH_SIZE = 2048
_LOG_CUTOFF = 30.0  # the integrand is truncated at exp(−_LOG_CUTOFF) times its maximum
_MIN_RSS_RATIO = 1e-40  # of 1 − R²: below any rounding error, and far from overflow in g
_CACHE_ELEMENT_COUNT = 1 << 15
# A cubic's coefficients, highest first, from its values at −1, 0, 1 and 2.
_INVERSE_VANDERMONDE = np.linalg.inv(np.vander([-1.0, 0.0, 1.0, 2.0]))


@dataclass(frozen=True)
class _HyperGPrior:
    """The hyper-g prior as a density of t = log g. `shape` is a, and the mode is near `centre`."""

    shape: float
    centre: float = 0.0

    def compute_log_density(self, t: FloatArray) -> FloatArray:
        return np.log(self.shape / 2 - 1) - self.shape / 2 * np.logaddexp(0, t) + t

    def get_lower_limit(self, p: int) -> float:
        return -_LOG_CUTOFF - np.log(self.shape + p)


@dataclass(frozen=True)
class _ZellnerSiowPrior:
    centre: float
    shape: float = 1.0

    def compute_log_density(self, t: FloatArray) -> FloatArray:
        return (self.centre - t - np.log(np.pi)) / 2 - np.exp(self.centre - t)

    def get_lower_limit(self, p: int) -> float:
        return self.centre - np.log(2 * _LOG_CUTOFF + 2 * p)


_MixingPrior = _HyperGPrior | _ZellnerSiowPrior


def compute_rss_ratio(stats: FitStatistics) -> Any:
    """Compute 1 − R² without the cancellation that occurs near R² = 1.

    Parameters
    ----------
    stats
        The fit statistics and hyperparameters. Its arrays broadcast to shape (models, ...).

    Returns
    -------
    ndarray, shape (models, ...)
        The RSS divided by that of the intercept-only model.
    """
    return stats.rss / _get_null_rss(stats)


def get_fixed_g(stats: FitStatistics) -> float:
    """Return the g-prior's g.

    Parameters
    ----------
    stats
        The fit statistics and hyperparameters. Its arrays broadcast to shape (models, ...).

    Returns
    -------
    float
        `stats.hyperparameters.g`, or n if that is None.
    """
    return stats.n if stats.hyperparameters.g is None else stats.hyperparameters.g


def compute_g_prior(stats: FitStatistics) -> FloatArray:
    """Compute the log marginal likelihood for a fixed g.

    Parameters
    ----------
    stats
        The fit statistics and hyperparameters. Its arrays broadcast to shape (models, ...).

    Returns
    -------
    ndarray, shape (models, ...)
        The log marginal likelihoods; NaN for a perfect fit or a model without a constant.
    """
    return _compute_null_log_marginal(stats) + _compute_log_bayes_factor(
        stats.n, stats.p, compute_rss_ratio(stats), get_fixed_g(stats)
    )


def compute_hyper_g(stats: FitStatistics) -> FloatArray:
    """Compute the log marginal likelihood under the hyper-g prior.

    Parameters
    ----------
    stats
        The fit statistics and hyperparameters. Its arrays broadcast to shape (models, ...).

    Returns
    -------
    ndarray, shape (models, ...)
        The log marginal likelihoods; NaN for a perfect fit or a model without a constant.
    """
    return _compute_null_log_marginal(stats) + _marginalise_g(stats, _HyperGPrior(stats.hyperparameters.a))


def compute_jzs(stats: FitStatistics) -> FloatArray:
    """Compute the log marginal likelihood under the Jeffreys-Zellner-Siow prior.

    Parameters
    ----------
    stats
        The fit statistics and hyperparameters. Its arrays broadcast to shape (models, ...).

    Returns
    -------
    ndarray, shape (models, ...)
        The log marginal likelihoods; NaN for a perfect fit or a model without a constant.
    """
    return _compute_null_log_marginal(stats) + _marginalise_g(
        stats, _ZellnerSiowPrior(np.log(stats.n * stats.hyperparameters.r**2 / 2))
    )


def _get_null_rss(stats: FitStatistics) -> Any:
    return stats.tss if stats.null_rss is None else stats.null_rss


def _compute_null_log_marginal(stats: FitStatistics) -> FloatArray:
    log_marginal = (
        compute_log_integral(stats.n, 1, _get_null_rss(stats))
        - np.log(stats.n * stats.mean_precision) / 2
        + stats.half_log_weight_sum
    )
    return np.where(stats.has_constant & (stats.rss > 0), log_marginal, np.nan)


def _compute_log_bayes_factor(n: int, p: Any, rss_ratio: Any, g: Any) -> FloatArray:
    """Compute the log Bayes factor over the intercept-only model, conditional on `g`."""
    return (n - p) / 2 * np.log1p(g) - (n - 1) / 2 * np.log1p(g * rss_ratio)


def _marginalise_g(stats: FitStatistics, prior: _MixingPrior) -> FloatArray:
    # Clipping affects only models whose result is NaN: perfect fits and those without a constant.
    p = np.maximum(stats.p, 1).astype(np.intp)
    rss_ratio = np.asarray(compute_rss_ratio(stats))
    min_ratio = rss_ratio.min(initial=1.0)
    if not min_ratio > _MIN_RSS_RATIO:
        min_ratio = max(rss_ratio.min(where=rss_ratio > 0, initial=1.0), _MIN_RSS_RATIO)
        rss_ratio = np.fmax(rss_ratio, min_ratio)
    rss_ratio = np.minimum(rss_ratio, 1.0)
    if np.broadcast(p, rss_ratio).size > MAX_EXACT_BATCH_SIZE:
        return _interpolate_integral(prior, stats.n, p, rss_ratio, min_ratio)
    p, rss_ratio = np.broadcast_arrays(p, rss_ratio)
    return _integrate_over_g(prior, stats.n, p.ravel(), rss_ratio.ravel()).reshape(p.shape)


def _integrate_over_g(prior: _MixingPrior, n: int, p: Any, rss_ratio: FloatArray) -> FloatArray:
    """Integrate over t = log g by the trapezoid rule, which converges geometrically for this integrand."""
    min_p, max_p = int(p.min(where=p > 1, initial=n)), int(p.max(initial=1))
    # Beyond the modes of the likelihood and the prior, the integrand decays as g^(−(p − 1)/2) or faster.
    last_mode = max(float(np.log(n / rss_ratio.min(initial=1.0))), prior.centre)
    upper_limit = last_mode + 2 + 2 * _LOG_CUTOFF / max(min_p - 1, 1)
    step = 0.6 / np.sqrt((max_p + prior.shape) / 2 + 4)
    t = np.arange(prior.get_lower_limit(max_p), upper_limit, step)
    g, log_density = np.exp(t), prior.compute_log_density(t)
    integrals = np.empty(len(rss_ratio))
    chunk_size = max(1, _CACHE_ELEMENT_COUNT // len(t))
    for start in range(0, len(rss_ratio), chunk_size):
        chunk = slice(start, start + chunk_size)
        log_integrand = _compute_log_bayes_factor(n, p[chunk, None], rss_ratio[chunk, None], g) + log_density
        log_max = log_integrand.max(axis=1)
        # Without the floor, underflow makes exp many times slower.
        integrand = np.exp(np.maximum(log_integrand - log_max[:, None], -2 * _LOG_CUTOFF))
        integrals[chunk] = log_max + np.log(step * integrand.sum(axis=1))
    return np.where(p == 1, 0.0, integrals)


def _interpolate_integral(prior: _MixingPrior, n: int, p: Any, rss_ratio: FloatArray, min_ratio: float) -> FloatArray:
    # Without its leading term, the log integral is nearly linear in x = log(1 + n R²/(1 − R²)).
    x_max = 4 * (1 + int(np.log1p(n / min_ratio - n) / 4))
    sizes = np.flatnonzero(np.bincount(p.ravel()))
    tables = [_build_interpolation_table(prior, n, size, x_max) for size in sizes.tolist()]
    segment_counts = np.zeros(sizes[-1] + 1, np.intp)
    segment_counts[sizes] = [table.shape[1] for table in tables]
    polynomials = np.concatenate(tables, axis=1)

    offset = np.log1p(n * (1 - rss_ratio) / rss_ratio) * (segment_counts / x_max)[p]
    segment = offset.astype(np.intp)
    offset -= segment
    segment += (np.cumsum(segment_counts) - segment_counts)[p]
    values = polynomials[0].take(segment, mode="clip")
    for coefficients in polynomials[1:]:
        values *= offset
        values += coefficients.take(segment, mode="clip")
    values -= np.where(p == 1, 0.0, (n - 1) / 2) * np.log(rss_ratio)
    return values


@lru_cache(maxsize=512)
def _build_interpolation_table(prior: _MixingPrior, n: int, p: int, x_max: int) -> FloatArray:
    """Fit cubics, shape (4, segments), on 0 ≤ x ≤ `x_max`, bisecting until the midpoints are within tolerance."""
    if p == 1:
        return np.zeros((4, 1))

    def compute_remainder(x: FloatArray) -> FloatArray:
        rss_ratio = 1 / (1 + np.expm1(x) / n)
        return _integrate_over_g(prior, n, np.full(len(x), p), rss_ratio) + (n - 1) / 2 * np.log(rss_ratio)

    tolerance = max(INTERPOLATION_TOLERANCE / 2, 2e-15 * n * (x_max + abs(prior.centre)))
    segment_count = 8 * x_max
    nodes = compute_remainder(np.arange(-1, segment_count + 2) * x_max / segment_count)
    while True:
        polynomials = _INVERSE_VANDERMONDE @ np.lib.stride_tricks.sliding_window_view(nodes, 4).T
        midpoints = compute_remainder((np.arange(-1, segment_count + 1) + 0.5) * x_max / segment_count)
        if not np.abs(np.polyval(polynomials, 0.5) - midpoints[1:-1]).max() > tolerance:
            return polynomials
        nodes = np.column_stack([nodes[:-1], midpoints]).ravel()[1:]
        segment_count *= 2
