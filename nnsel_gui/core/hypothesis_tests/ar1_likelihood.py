"""The likelihood-ratio test of the null against the union of both models, with AR(1) errors in each."""

import numpy as np
import scipy

from nnsel_gui.core.arrays import BoolArray, FloatArray, IntArray
from nnsel_gui.core.error_models.autoregressive import Autoregressive
from nnsel_gui.core.error_models.grid_search import find_maximum
from nnsel_gui.core.errors import Unavailable
from nnsel_gui.core.hypothesis_tests import analytic
from nnsel_gui.core.hypothesis_tests.exceedances import NullDistribution
from nnsel_gui.core.hypothesis_tests.lags import apply_ar_filter
from nnsel_gui.core.hypothesis_tests.model_pair import DirectionResult, Hypothesis
from nnsel_gui.core.hypothesis_tests.null_distributions import MAX_SIMULATED_ROWS, get_block_size
from nnsel_gui.core.hypothesis_tests.statistics import compute_squared_norm
from nnsel_gui.core.hypothesis_tests.wild_bootstrap import draw_signs, limit_block_lag
from nnsel_gui.core.linear_model.robust import compute_default_lag, compute_score_covariance
from nnsel_gui.i18n import Message

_ABSORBED = Unavailable(Message("AR(1) errors are not fitted with an absorbed factor."))
_TOO_FEW_ROWS = Unavailable(Message("There are too few rows to estimate the autocorrelation."))
_MIN_DF = 3
_LOGIT_BOUNDS = (-14.0, 14.0)
_GRID_STEP = 0.3  # in atanh ρ
_GRID_OFFSETS = _GRID_STEP * np.arange(-7, 6)  # the estimate of ρ is biased downward
_MAX_GRID_CENTRE = 2.5
_MAX_INNOVATION_Z = 1.28  # above this z, the innovations' own autocorrelation is kept by blocks of signs


class _ProfileLikelihood:
    """The likelihoods of the null and of the union as functions of ρ, from one pass over the rows."""

    def __init__(self, hypothesis: Hypothesis) -> None:
        steps = hypothesis.pair.structure.time_steps
        self.time_steps: IntArray = np.minimum(np.arange(hypothesis.n), 1) if steps is None else steps
        self.n, self.null_rank = hypothesis.n, hypothesis.null.p
        self.basis = np.vstack([hypothesis.sample.null.basis, hypothesis.added_basis]) @ hypothesis.pair.row_basis
        self.null_residuals = hypothesis.row_residuals / np.sqrt(hypothesis.sample.rss)
        projection = self.basis @ self.null_residuals
        residuals = self.null_residuals - projection @ self.basis
        self._target = np.append(projection, np.linalg.norm(residuals))
        self.errors = Autoregressive(self.time_steps)
        self._components = self.errors.compute_gram_components(np.vstack([self.basis, residuals / self._target[-1]]))

    def compute_deviances(self, rhos: FloatArray, rank: int, is_restricted: bool = False) -> FloatArray:
        """Compute −2 log L of the first `rank` basis vectors up to a constant; if `is_restricted`, by REML."""
        factors = np.linalg.cholesky(np.tensordot(self.errors.compute_component_weights(rhos), self._components, 1))
        log_rss = np.log(compute_squared_norm((self._target @ factors)[:, rank:]))
        deviances = self.n * log_rss + self.errors.compute_log_determinants(rhos)
        if is_restricted:
            deviances += 2 * np.log(factors.diagonal(axis1=1, axis2=2)[:, :rank]).sum(axis=1) - rank * log_rss
        return deviances

    def estimate_rho(self, rank: int, is_restricted: bool = False) -> float:
        convert = self.errors.convert_logits
        logit = find_maximum(lambda x: -self.compute_deviances(convert(x), rank, is_restricted), *_LOGIT_BOUNDS)
        return float(convert(logit))


def run_ar1_likelihood_ratio_test(hypothesis: Hypothesis) -> DirectionResult | Unavailable:
    """Run the likelihood-ratio test, with ρ estimated by maximum likelihood under each model.

    Parameters
    ----------
    hypothesis
        The null and the alternative model. Rows that are not a series are taken as one, in their order.

    Returns
    -------
    DirectionResult or Unavailable
        The likelihood ratio and its chi-square p-value.
    """
    if hypothesis.null.absorbed or hypothesis.alternative.absorbed:
        return _ABSORBED
    if not len(hypothesis.added_basis):
        return Unavailable(Message(t"{hypothesis.alternative.name} adds nothing to {hypothesis.null.name}."))
    if isinstance(classical := analytic.run_encompassing_test(hypothesis), Unavailable):
        return classical
    q, df = classical.df
    if df < _MIN_DF:
        return _TOO_FEW_ROWS
    likelihood = _ProfileLikelihood(hypothesis)
    rhos = {rank: likelihood.estimate_rho(rank) for rank in (likelihood.null_rank, len(likelihood.basis))}
    null_deviance, deviance = (likelihood.compute_deviances(np.array([rho]), rank)[0] for rank, rho in rhos.items())
    ratio = max(float(null_deviance - deviance), 0.0)
    symbol_values = dict(zip(("LR", r"\hat\rho_1", r"\hat\rho_E"), (ratio, *rhos.values()), strict=True))
    return DirectionResult(ratio, float(scipy.special.chdtrc(q, ratio)), (q,), symbol_values)


def build_ar1_distribution(hypothesis: Hypothesis) -> NullDistribution:
    """Build the wild bootstrap of the likelihood ratio, which gives random signs to the null's AR(1) innovations.

    Parameters
    ----------
    hypothesis
        A hypothesis for which `run_ar1_likelihood_ratio_test` has a result.

    Returns
    -------
    NullDistribution
        Of the statistic "LR". It allows for unequal variances, and for autocorrelation that AR(1) leaves.
    """
    likelihood, n = _ProfileLikelihood(hypothesis), hypothesis.n
    rho = likelihood.estimate_rho(len(likelihood.basis), is_restricted=True)
    whitened = np.linalg.qr(likelihood.errors.whiten_rows(likelihood.basis, rho).T)[0].T
    null_basis, added_basis = np.split(whitened, [likelihood.null_rank])
    innovations = likelihood.errors.whiten_rows(likelihood.null_residuals, rho)
    innovations -= null_basis @ innovations @ null_basis
    innovations /= np.linalg.norm(innovations)
    projection = added_basis @ innovations
    remainder = innovations - projection @ added_basis
    is_white = np.sqrt(n) * (remainder[1:] @ remainder[:-1]) < _MAX_INNOVATION_Z * (remainder @ remainder)
    lag = 0 if is_white else limit_block_lag(2 * compute_default_lag(n), n)
    if n > MAX_SIMULATED_ROWS:
        weights = np.linalg.eigvalsh(compute_score_covariance(added_basis * innovations, lag)) * n / hypothesis.null.df
        return NullDistribution(
            {"LR": float(projection @ projection)},
            lambda rng, count: {"LR": rng.standard_normal((count, len(weights))) ** 2 @ weights},
            get_block_size(len(weights)),
        )

    correlations = np.where(likelihood.time_steps > 0, rho**likelihood.time_steps, 0.0)
    innovations *= np.sqrt(1 - correlations**2)
    filter_matrix = apply_ar_filter(np.diag(innovations), np.roll(correlations, -1)[None])
    # Removing the null's least-squares fit changes no likelihood, and keeps the products in float32's precision.
    filter_matrix -= (
        filter_matrix @ likelihood.basis[: likelihood.null_rank].T @ likelihood.basis[: likelihood.null_rank]
    )
    block_errors = np.add.reduceat(filter_matrix, np.arange(0, n, lag + 1)).astype(np.float32)
    grid = _GridLikelihood(likelihood.basis, likelihood.null_rank, likelihood.time_steps > 0, rho)
    return NullDistribution(
        {"LR": float(grid.compute_ratios(likelihood.null_residuals[None])[0])},
        lambda rng, count: {"LR": grid.compute_ratios(draw_signs(rng, count, len(block_errors)) @ block_errors)},
        get_block_size(n // 2),
    )


class _GridLikelihood:
    """The likelihood ratio of a batch of error vectors, maximised on a grid around `rho`. A gap counts as one period.

    With Δ the differences of consecutive rows, and e counting the ends of a series on each row,
    (1 − ρ²) u'V⁻¹u = (1 − ρ)² Σ u² + ρ Σ (Δu)² + ρ (1 − ρ) Σ e u².
    """

    def __init__(self, basis: FloatArray, null_rank: int, has_predecessor: BoolArray, rho: float) -> None:
        (rank, self._n), follows = basis.shape, has_predecessor[1:].astype(float)
        rhos = np.tanh(np.clip(np.arctanh(rho), -_MAX_GRID_CENTRE, _MAX_GRID_CENTRE) + _GRID_OFFSETS)
        weights = np.column_stack([(1 - rhos) ** 2, rhos, rhos * (1 - rhos)])
        ends = 2 - np.append(0, follows) - np.append(follows, 0)
        second_differences = -np.diff(np.diff(basis) * follows, prepend=0, append=0)
        products = np.array([basis, second_differences, basis * ends])
        inverse_factors = np.linalg.inv(np.linalg.cholesky(np.tensordot(weights, products @ basis.T, 1)))
        whitening = np.einsum("kc,kij->ikcj", weights, inverse_factors).reshape(rank * len(rhos), 3 * rank)
        self._null_rank, self._rank = null_rank, rank
        self._log_determinants = -(self._n - follows.sum()) * np.log(1 - rhos**2)[:, None]
        arrays = (weights, follows, ends, products.reshape(3 * rank, -1), whitening)
        self._weights, self._follows, self._ends, self._products, self._whitening = map(np.float32, arrays)

    def compute_ratios(self, errors: FloatArray) -> FloatArray:
        """Map errors of shape (draws, n) to likelihood ratios of shape (draws,)."""
        squares = errors * errors
        sums = (squares.sum(axis=1), np.square(np.diff(errors)) @ self._follows, squares @ self._ends)
        explained = np.square(self._whitening @ (self._products @ errors.T)).reshape(self._rank, -1, len(errors))
        null_rss = self._weights @ np.array(sums) - explained[: self._null_rank].sum(axis=0)
        rss = null_rss - explained[self._null_rank :].sum(axis=0)
        return np.maximum(self._minimise_deviances(null_rss) - self._minimise_deviances(rss), 0)

    def _minimise_deviances(self, rss: FloatArray) -> FloatArray:
        """Interpolate each column's minimum by a parabola through three grid points."""
        deviances = self._n * np.log(np.maximum(rss, 1e-30)) + self._log_determinants
        indices = deviances[1:-1].argmin(axis=0) + np.arange(3)[:, None]
        left, middle, right = np.take_along_axis(deviances, indices, axis=0)
        slope, curvature = (right - left) / 2, np.maximum(left + right - 2 * middle, 1e-12)
        step = np.clip(-slope / curvature, -1, 1)
        return middle + step * (slope + step * curvature / 2)
