"""Tests of whether two models fit equally well. A positive statistic favours the first."""

import math
from dataclasses import dataclass

import numpy as np
import scipy

from nnsel_gui.core.arrays import FloatArray
from nnsel_gui.core.chi_square_sums import compute_chi2_sum_sf
from nnsel_gui.core.errors import Unavailable
from nnsel_gui.core.hypothesis_tests.analytic import NO_RESIDUAL_VARIANCE, compute_normal_p_value, compute_t_p_value
from nnsel_gui.core.hypothesis_tests.model_pair import NORM_TOLERANCE, DirectionResult, Hypothesis, ModelPair
from nnsel_gui.core.linear_model.fit import Fit
from nnsel_gui.i18n import Message


@dataclass(frozen=True, kw_only=True)
class VuongResult(DirectionResult):
    """Vuong's test. `statistic` is uncorrected, and each difference is the null's value minus the alternative's."""

    corrected_statistic: float  # with BIC's penalty
    variance_statistic: float
    variance_p_value: float
    aic_difference: float
    bic_difference: float
    difference_se: float  # the standard error of both differences

    @property
    def corrected_p_value(self) -> float:
        """The two-sided p-value of `corrected_statistic`."""
        return compute_normal_p_value(self.corrected_statistic)

    @property
    def decision_p_value(self) -> float:
        """The larger of the variance test's and the corrected p-value, or 1 if the penalty reverses the sign of z.

        Otherwise the penalty would often reject a true model that has many small coefficients.
        """
        return 1.0 if self.is_reversed_by_penalty else max(self.variance_p_value, self.corrected_p_value)

    @property
    def is_reversed_by_penalty(self) -> bool:
        """Whether BIC's penalty changes the sign of z."""
        return self.corrected_statistic * self.statistic < 0

    def compute_intervals(self, alpha: float) -> tuple[tuple[float, float], ...]:
        """Compute normal confidence intervals for the differences in AIC and BIC.

        Parameters
        ----------
        alpha
            One minus the confidence level.

        Returns
        -------
        tuple of (float, float)
            The lower and the upper limit for `aic_difference`, then for `bic_difference`.
        """
        half_width = -float(scipy.special.ndtri(alpha / 2)) * self.difference_se
        return tuple((value - half_width, value + half_width) for value in (self.aic_difference, self.bic_difference))


def run_hotelling_test(pair: ModelPair, null_index: int) -> DirectionResult | Unavailable:
    """Run Hotelling's test of two predictors' correlations with the response.

    Parameters
    ----------
    pair
        Two models that differ in one column each.
    null_index
        The position of the null model in the pair, 0 or 1.

    Returns
    -------
    DirectionResult or Unavailable
        t, which is positive if the null fits better, and its exact p-value.
    """
    hypothesis = Hypothesis(pair, null_index)
    sample, p = hypothesis.sample, hypothesis.null.p
    if not (p == hypothesis.alternative.p == pair.joint_rank - 1 and sample.offset_difference is None):
        return Unavailable(Message("The models must differ in exactly one column each."))
    if pair.has_disputed_levels:
        pair.union.require_dummies()
    df = hypothesis.n - p - 1
    if df < 1 or not sample.residual_ss:
        return NO_RESIDUAL_VARIANCE
    # With the shared columns partialled out, each model spans one dimension.
    directions = []
    for space, other in ((sample.null, sample.alternative), (sample.alternative, sample.null)):
        left_vectors, sines, _ = np.linalg.svd(other.partial_out(space.basis), full_matrices=False)
        direction = left_vectors[:, 0] @ space.basis
        directions.append(direction * np.copysign(1, direction @ sample.y))
    total = sample.rss + (directions[0] @ sample.y) ** 2
    first, second = (direction @ sample.y / np.sqrt(total) for direction in directions)
    correlation, determinant = directions[0] @ directions[1], sines[0] ** 2 * sample.residual_ss / total
    t = float((first - second) * np.sqrt(df * (1 + correlation) / (2 * determinant)))
    symbol_values = {"r_{y1}": first, "r_{y2}": second, "r_{12}": correlation, r"\nu": df}
    return DirectionResult(t, compute_t_p_value(t, df), (df,), {**symbol_values, r"\det R": determinant})


def run_vuong_test(pair: ModelPair) -> tuple[VuongResult | Unavailable, ...]:
    """Run Vuong's variance test and likelihood ratio test.

    Parameters
    ----------
    pair
        Two non-nested models, whose responses may be on different scales.

    Returns
    -------
    tuple of VuongResult or Unavailable
        With each model as the null. The two differ only in sign.
    """
    pair.union.require_dummies()  # the variance test has a weight for each coefficient
    n, fits = pair.n, pair.fits
    standardised = [fit.compute_residuals() / math.sqrt(fit.rss / n) for fit in fits]
    differences = (standardised[1] ** 2 - standardised[0] ** 2) / 2
    if not pair.has_common_scale:
        differences += _compute_centred_log_jacobian(fits[0]) - _compute_centred_log_jacobian(fits[1])
    std = float(differences.std())
    if std < NORM_TOLERANCE:
        return (Unavailable(Message("The two models fit every row equally well.")),) * 2
    variance_p = compute_chi2_sum_sf(_compute_variance_weights(pair, standardised), n * std**2)

    def build_result(null: Fit, alternative: Fit) -> VuongResult:
        log_ratio, k_difference = n / 2 * math.log(alternative.rss / null.rss), null.k - alternative.k
        se, penalty = math.sqrt(n) * std, k_difference * math.log(n) / 2
        return VuongResult(
            log_ratio / se,
            compute_normal_p_value(log_ratio / se),
            symbol_values={r"\sum d_i": log_ratio, "n": n, "s_d": std},
            corrected_statistic=(log_ratio - penalty) / se,
            variance_statistic=n * std**2,
            variance_p_value=variance_p,
            aic_difference=2 * (k_difference - log_ratio),
            bic_difference=2 * (penalty - log_ratio),
            difference_se=2 * se,
        )

    return build_result(*fits), build_result(*fits[::-1])


def _compute_centred_log_jacobian(fit: Fit) -> FloatArray:
    """Subtract the mean, which `fit.scale` already includes, from each row's log Jacobian."""
    log_jacobian = fit.design.response.log_jacobian
    assert log_jacobian is not None
    return log_jacobian - log_jacobian.mean()


def _compute_variance_weights(pair: ModelPair, standardised: list[FloatArray]) -> FloatArray:
    """Compute the weights of the chi-square sum that n·var(d) follows, from scores scaled to unit information."""
    n, sizes = pair.n, [fit.k for fit in pair.fits]
    gram = np.zeros((sum(sizes), sum(sizes)))
    for rows in pair.union.factorization.iter_row_chunks(sum(sizes)):
        parts: list[FloatArray] = []
        for space, residuals in zip(pair.spaces, standardised, strict=True):
            parts += [space.basis @ pair.row_basis[:, rows] * residuals[rows]]
            parts += [(residuals[None, rows] ** 2 - 1) / math.sqrt(2 * n)]
        scores = np.vstack(parts)
        gram += scores @ scores.T
    return np.linalg.eigvals(np.repeat([1, -1], sizes)[:, None] * gram).real ** 2
