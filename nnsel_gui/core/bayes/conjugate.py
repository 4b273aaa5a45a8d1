"""Marginal likelihoods under the normal-inverse-gamma prior: exact, and by Laplace's method."""

from typing import Any, NamedTuple

import numpy as np
import scipy

from nnsel_gui.core.arrays import FloatArray
from nnsel_gui.core.criteria.scores import LOG_2PI, ConjugatePrior, FitStatistics, Hyperparameters, ScoreForm
from nnsel_gui.core.linear_model.fit import Fit
from nnsel_gui.core.scaling import compute_norms


class _PriorTerms(NamedTuple):
    """The prior's terms in the marginal likelihood, on the models' common response scale."""

    a0: Any
    d0: Any
    prior_ss: Any  # the sum of squares that prior-data conflict adds to the RSS
    prior_ss_at_mle: Any  # (β̂ − b0)' V0⁻¹ (β̂ − b0)
    log_det: Any  # of I + X V0 X'
    log_det_at_mle: Any  # of V0 X'X


def get_score_form(hyperparameters: Hyperparameters) -> ScoreForm:
    """Return how the marginal likelihood depends on the response.

    Parameters
    ----------
    hyperparameters
        Only `conjugate` is read.

    Returns
    -------
    ScoreForm
        LOG for the default prior, otherwise COEFFICIENTS.
    """
    return ScoreForm.LOG if hyperparameters.conjugate == ConjugatePrior() else ScoreForm.COEFFICIENTS


def get_symbol_values(stats: FitStatistics) -> dict[str, Any]:
    """Return the values of the formula's symbols.

    Parameters
    ----------
    stats
        The fit statistics and hyperparameters. Its arrays broadcast to shape (models, ...).

    Returns
    -------
    dict
        a_0, d_0, d_n and D, each a scalar or an array of shape (models, ...).
    """
    prior = _compute_prior_terms(stats)
    return {"a_0": prior.a0, "d_0": prior.d0, "d_n": _compute_posterior_scale(stats, prior), "D": prior.log_det}


def compute_exact_log_marginal(stats: FitStatistics) -> FloatArray:
    """Compute the exact log marginal likelihood.

    Parameters
    ----------
    stats
        The fit statistics and hyperparameters. Its arrays broadcast to shape (models, ...).

    Returns
    -------
    ndarray, shape (models, ...)
        The log marginal likelihoods.
    """
    prior = _compute_prior_terms(stats)
    a_n = prior.a0 + stats.n / 2
    kernel = scipy.special.gammaln(a_n) - a_n * np.log(_compute_posterior_scale(stats, prior))
    return _compute_log_constant(stats, prior) - prior.log_det / 2 + kernel


def compute_laplace_at_mode(stats: FitStatistics) -> FloatArray:
    """Compute Laplace's approximation at the posterior mode.

    Parameters
    ----------
    stats
        The fit statistics and hyperparameters. Its arrays broadcast to shape (models, ...).

    Returns
    -------
    ndarray, shape (models, ...)
        The log marginal likelihoods.
    """
    prior = _compute_prior_terms(stats)
    c, d_n = prior.a0 + (stats.n + stats.p) / 2, _compute_posterior_scale(stats, prior)
    return _compute_laplace(stats, prior, d_n / c, d_n, prior.log_det + np.log(c))


def compute_laplace_at_mle(stats: FitStatistics) -> FloatArray:
    """Compute Laplace's approximation at the maximum likelihood estimate.

    Parameters
    ----------
    stats
        The fit statistics and hyperparameters. Its arrays broadcast to shape (models, ...).

    Returns
    -------
    ndarray, shape (models, ...)
        The log marginal likelihoods.
    """
    prior = _compute_prior_terms(stats)
    scale_term = prior.d0 + (stats.rss + prior.prior_ss_at_mle) / 2
    return _compute_laplace(stats, prior, stats.rss / stats.n, scale_term, prior.log_det_at_mle + np.log(stats.n / 2))


def compute_centred_r_matrix(fit: Fit) -> FloatArray:
    """Compute the R factor for centred predictors, to which user-specified priors refer.

    Parameters
    ----------
    fit
        A model with p coefficients. Without an intercept, its predictors are not centred.

    Returns
    -------
    ndarray, shape (p, p)
        A copy of `fit.r_matrix` for the centred design.
    """
    r_matrix = fit.r_matrix.copy()
    if fit.design.has_intercept:
        r_matrix[0, 1:] = 0
    return r_matrix


def _compute_laplace(
    stats: FitStatistics, prior: _PriorTerms, variance: Any, scale_term: Any, log_det: Any
) -> FloatArray:
    log_kernel = -(prior.a0 + stats.n / 2) * np.log(variance) - scale_term / variance
    return _compute_log_constant(stats, prior) + log_kernel + (LOG_2PI - log_det) / 2


def _compute_log_constant(stats: FitStatistics, prior: _PriorTerms) -> FloatArray:
    return (
        prior.a0 * np.log(prior.d0)
        - scipy.special.gammaln(prior.a0)
        - stats.n / 2 * LOG_2PI
        + stats.half_log_weight_sum
    )


def _compute_posterior_scale(stats: FitStatistics, prior: _PriorTerms) -> FloatArray:
    return prior.d0 + (stats.rss + prior.prior_ss) / 2


def _compute_prior_terms(stats: FitStatistics) -> _PriorTerms:
    custom = stats.hyperparameters.conjugate
    default = _PriorTerms(
        0.5, stats.rss / stats.n / 2, 0.0, 0.0, stats.p * np.log1p(stats.n), stats.p * np.log(stats.n)
    )
    if get_score_form(stats.hyperparameters) is ScoreForm.LOG:
        return default
    model_terms = (
        np.broadcast_arrays(*_compute_custom_prior_terms(custom, fit, projection, d0))
        for fit, projection, d0 in zip(stats.fits, stats.projections, default.d0, strict=True)
    )
    return _PriorTerms(*map(np.array, zip(*model_terms, strict=True)))


def _compute_custom_prior_terms(
    custom: ConjugatePrior, fit: Fit, projection: FloatArray, default_d0: Any
) -> _PriorTerms:
    fit.require_dummies()
    r_matrix = compute_centred_r_matrix(fit)
    estimates = projection @ np.linalg.inv(r_matrix).T
    means = fit.scale * np.array([custom.means.get(label, np.nan) for label in fit.labels])
    deviation = np.where(np.isnan(means), 0.0, estimates - means) @ r_matrix.T
    # In the model's orthonormal basis, X V0 X' = root @ root.T.
    root: FloatArray = np.sqrt(fit.n) * np.eye(fit.p)
    if any(label in custom.precisions for label in fit.labels):
        unit_information = compute_norms(r_matrix, axis=0) / np.sqrt(fit.n)
        root_precisions = np.sqrt([custom.precisions.get(label, np.nan) for label in fit.labels])
        root = r_matrix / np.where(np.isnan(root_precisions), unit_information, root_precisions)
    left_vectors, singular_values, _ = np.linalg.svd(root)
    squares, variances = np.square(deviation @ left_vectors), np.square(singular_values)
    return _PriorTerms(
        0.5 if custom.shape is None else custom.shape,
        default_d0 if custom.scale is None else custom.scale * fit.scale**2,
        squares @ (1 / (1 + variances)),
        squares @ (1 / variances),
        np.log1p(variances).sum(),
        np.log(variances).sum(),
    )
