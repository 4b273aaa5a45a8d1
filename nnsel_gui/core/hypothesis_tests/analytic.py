"""Each specification test's observed statistic, with its exact or asymptotic p-value."""

import numpy as np
import scipy

from nnsel_gui.core.arrays import FloatArray
from nnsel_gui.core.errors import Unavailable
from nnsel_gui.core.hypothesis_tests import statistics
from nnsel_gui.core.hypothesis_tests.model_pair import DirectionResult, Hypothesis
from nnsel_gui.core.hypothesis_tests.statistics import Projector, compute_one_minus_leverage, compute_squared_norm
from nnsel_gui.core.linear_model.robust import MIN_ONE_MINUS_LEVERAGE, CovarianceType, compute_score_covariance
from nnsel_gui.i18n import Message

ORTHOGONAL = Unavailable(
    Message("The models' unshared columns are orthogonal, as in a balanced experiment: use the encompassing test.")
)
NO_RESIDUAL_VARIANCE = Unavailable(Message("The two models together fit perfectly, so there is no residual variance."))
LEVERAGE_ONE = Unavailable(Message("One row alone determines a tested coefficient (leverage 1)."))
ZERO_ROBUST_VARIANCE = Unavailable(Message("The robust standard error of a tested coefficient is zero."))
_PERFECT_FIT_TOLERANCE = 1e-22  # relative to the null's RSS


def compute_normal_p_value(z: float) -> float:
    """Compute a two-sided p-value from the standard normal distribution.

    Parameters
    ----------
    z
        The statistic.

    Returns
    -------
    float
        P(|Z| > |z|).
    """
    return float(2 * scipy.special.ndtr(-abs(z)))


def compute_t_p_value(t: float, df: int) -> float:
    """Compute a two-sided p-value from Student's t distribution.

    Parameters
    ----------
    t
        The statistic.
    df
        The degrees of freedom.

    Returns
    -------
    float
        P(|T| > |t|).
    """
    return float(2 * scipy.special.stdtr(df, -abs(t)))


def run_cox_test(hypothesis: Hypothesis) -> DirectionResult | Unavailable:
    """Run Cox's test in Pesaran's form.

    Parameters
    ----------
    hypothesis
        The null and the alternative model.

    Returns
    -------
    DirectionResult or Unavailable
        z and its asymptotic p-value.
    """
    sample, n = hypothesis.sample, hypothesis.n
    if hypothesis.is_negligible(sample.u_residuals):
        return ORTHOGONAL
    z = float(statistics.compute_cox_z(sample))
    symbol_values = {
        "n": n,
        r"\hat\sigma^2_1": sample.rss / n,
        r"\hat\sigma^2_2": hypothesis.alternative.rss / n,
        r"\sigma^2_{21}": (sample.rss + compute_squared_norm(sample.u)) / n,
        r"\|M_1 u\|": np.linalg.norm(sample.u_residuals),
    }
    return DirectionResult(z, compute_normal_p_value(z), (), symbol_values)


def run_atkinson_test(hypothesis: Hypothesis) -> DirectionResult | Unavailable:
    """Run Atkinson's test.

    Parameters
    ----------
    hypothesis
        The null and the alternative model.

    Returns
    -------
    DirectionResult or Unavailable
        z and its asymptotic p-value.
    """
    sample = hypothesis.sample
    if hypothesis.is_negligible(sample.u_residuals):
        return ORTHOGONAL
    z = float(statistics.compute_atkinson_z(sample))
    symbol_values = {
        "e_1'u": sample.residuals @ sample.u_residuals,
        r"\hat\sigma_1": np.sqrt(sample.rss / hypothesis.n),
        r"\|M_1 u\|": np.linalg.norm(sample.u_residuals),
    }
    return DirectionResult(z, compute_normal_p_value(z), (), symbol_values)


def run_ja_test(hypothesis: Hypothesis) -> DirectionResult | Unavailable:
    """Run Fisher and McAleer's JA test.

    Parameters
    ----------
    hypothesis
        The null and the alternative model.

    Returns
    -------
    DirectionResult or Unavailable
        t and its exact p-value.
    """
    column = -hypothesis.sample.u_residuals  # of P₂ŷ₁ = ŷ₁ − u
    return ORTHOGONAL if hypothesis.is_negligible(column) else run_added_variable_test(hypothesis, column=column)


def run_added_variable_test(
    hypothesis: Hypothesis,
    covariance: CovarianceType = CovarianceType.CLASSICAL,
    lag: int = 0,
    column: FloatArray | None = None,
) -> DirectionResult | Unavailable:
    """Run the t test of one column that is added to the null.

    Parameters
    ----------
    hypothesis
        The null and the alternative model.
    covariance
        The covariance estimator.
    lag
        The Newey-West lag; 0 for the other estimators.
    column : ndarray, shape (d,), optional
        The column, orthogonal to the null. The default is that of the J or the PE test.

    Returns
    -------
    DirectionResult or Unavailable
        t and its p-value from Student's distribution.
    """
    sample, null, alternative = hypothesis.sample, hypothesis.null, hypothesis.alternative
    df = null.df - 1
    column = hypothesis.added_column if column is None else column
    if hypothesis.is_negligible(column):
        return Unavailable(Message(t"The fitted values of {alternative.name} add nothing to {null.name}."))
    direction = statistics.normalise_vectors(column)
    if df < 1 or _compute_augmented_rss(hypothesis, direction[None]) <= _PERFECT_FIT_TOLERANCE * sample.rss:
        return NO_RESIDUAL_VARIANCE
    if covariance is CovarianceType.CLASSICAL:
        t = float(statistics.compute_added_t(sample, column))
    else:
        row_direction = direction @ hypothesis.pair.row_basis
        if _has_unit_leverage(hypothesis, row_direction**2, covariance):
            return LEVERAGE_ONE
        space, residuals = hypothesis.null_row_space, hypothesis.row_residuals
        with np.errstate(divide="ignore", invalid="ignore"):
            t = float(statistics.compute_robust_t(space, residuals, row_direction, covariance, lag))
        if not abs(t) < _PERFECT_FIT_TOLERANCE**-0.5:
            return ZERO_ROBUST_VARIANCE
    slope = column @ sample.residuals / compute_squared_norm(column)
    symbol_values = {r"\hat\alpha": slope, "se": slope / t if t else np.nan, "L": lag}
    return DirectionResult(t, compute_t_p_value(t, df), (df,), symbol_values)


def run_encompassing_test(
    hypothesis: Hypothesis, covariance: CovarianceType = CovarianceType.CLASSICAL, lag: int = 0
) -> DirectionResult | Unavailable:
    """Run the F test of the null against the union of both models.

    Parameters
    ----------
    hypothesis
        The null and the alternative model.
    covariance
        The covariance estimator.
    lag
        The Newey-West lag; 0 for the other estimators.

    Returns
    -------
    DirectionResult or Unavailable
        F and its p-value from the F distribution.
    """
    sample = hypothesis.sample
    if hypothesis.adds_absorbed_levels and covariance is CovarianceType.CLASSICAL:
        q, rss, projections = _fit_encompassing_rows(hypothesis)
    else:
        added_basis = hypothesis.added_basis
        q, rss = len(added_basis), _compute_augmented_rss(hypothesis, added_basis)
        projections = added_basis @ sample.residuals
    if (df := hypothesis.null.df - q) < 1 or rss <= _PERFECT_FIT_TOLERANCE * sample.rss:
        return NO_RESIDUAL_VARIANCE
    if covariance is CovarianceType.CLASSICAL:
        wald = compute_squared_norm(projections) / (rss / df)
    else:
        added_space = Projector(added_basis @ hypothesis.pair.row_basis)
        if _has_unit_leverage(hypothesis, added_space.leverages, covariance):
            return LEVERAGE_ONE
        residuals = hypothesis.row_residuals - projections @ added_space.basis
        if covariance is CovarianceType.HC3:
            residuals /= compute_one_minus_leverage(hypothesis.null_row_space.leverages + added_space.leverages)
        variances, eigenvectors = np.linalg.eigh(compute_score_covariance(added_space.basis * residuals, lag))
        if variances[0] <= max(1e-14 * variances[-1], _PERFECT_FIT_TOLERANCE * sample.rss):
            return ZERO_ROBUST_VARIANCE
        wald = np.sum((projections @ eigenvectors) ** 2 / variances)
    symbol_values = {"RSS_1": sample.rss, "RSS_E": rss, "q": q, r"\nu": df, "W": wald, "L": lag}
    return DirectionResult(float(wald / q), float(scipy.special.fdtrc(q, df, wald / q)), (q, df), symbol_values)


def _fit_encompassing_rows(hypothesis: Hypothesis) -> tuple[int, float, FloatArray]:
    """Return the number of dimensions that the alternative adds, the RSS with them, and the change in the fit."""
    space, null_residuals = hypothesis.null.join_space(hypothesis.alternative), hypothesis.row_residuals
    q, residuals = space.p - hypothesis.null.p, space.residualise(null_residuals)
    if (shift := hypothesis.sample.offset_difference) is not None:
        remainder = space.residualise(shift @ hypothesis.pair.row_basis)
        if not hypothesis.is_negligible(remainder):
            q, residuals = q + 1, Projector(statistics.normalise_vectors(remainder)[None]).partial_out(residuals)
    return q, float(compute_squared_norm(residuals)), null_residuals - residuals


def _compute_augmented_rss(hypothesis: Hypothesis, added_basis: FloatArray) -> float:
    """Compute the RSS of the null with the orthonormal vectors of `added_basis` added."""
    sample = hypothesis.sample
    return float(compute_squared_norm(Projector(added_basis).partial_out(sample.residuals)) + sample.residual_ss)


def _has_unit_leverage(hypothesis: Hypothesis, added_leverages: FloatArray, covariance: CovarianceType) -> bool:
    if covariance is not CovarianceType.HC3:
        return False
    is_unit_leverage = 1 - hypothesis.null_row_space.leverages - added_leverages < MIN_ONE_MINUS_LEVERAGE
    return bool(np.any(added_leverages[is_unit_leverage] > MIN_ONE_MINUS_LEVERAGE))
