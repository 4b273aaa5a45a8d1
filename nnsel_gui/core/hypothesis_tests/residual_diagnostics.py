"""Tests the residuals of independent rows for unequal variances.

A pair is diagnosed from the residuals of both models together, because a false model's omitted variables would
appear as heteroskedasticity.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from nnsel_gui.core.arrays import FloatArray
from nnsel_gui.core.errors import Unavailable
from nnsel_gui.core.hypothesis_tests import analytic
from nnsel_gui.core.hypothesis_tests.model_pair import Hypothesis
from nnsel_gui.core.hypothesis_tests.statistics import Projector, compute_one_minus_leverage, normalise_vectors
from nnsel_gui.core.linear_model.absorption import AbsorbedSpace
from nnsel_gui.core.linear_model.fit import Fit
from nnsel_gui.core.linear_model.residual_tests import breusch_pagan
from nnsel_gui.core.linear_model.robust import CovarianceType

_ALPHA = 0.05
_MIN_DF = 5
# A relative excess variance of this size, divided by √q for q tested columns, raises a size of 5% to about 7%. In a
# small sample, where the robust test costs power, the excess must also be above the second value divided by √n.
_MAX_VARIANCE_EXCESS, _EXCESS_NOISE_SCALE = 0.2, 1.75
# In a heavy-tailed column, a row with more than this share of the test's weight can hide its own residual. A weak
# sign of unequal variances, with a z above the last value, is then enough.
_MAX_ROW_WEIGHT, _MAX_KURTOSIS, _MIN_VARIANCE_TREND_Z = 0.35, 4.0, 0.5
# A classical p-value outside this range gives the same outcome under any covariance estimator.
_BORDERLINE_P_RANGE = (1e-5, 0.2)


@dataclass(frozen=True)
class ResidualDiagnostics:
    """The departures from independent, homoskedastic errors that a test must allow for."""

    is_heteroskedastic: bool = False
    is_autocorrelated: bool = False
    # Not significant as heteroskedasticity, but large enough to change a borderline outcome.
    has_local_excess_variance: bool = False
    is_clustered: bool = False

    @property
    def covariance(self) -> CovarianceType:
        """The covariance estimator that allows for these departures."""
        if self.is_clustered:
            return CovarianceType.CLUSTER
        if self.is_autocorrelated:
            return CovarianceType.NEWEY_WEST
        heteroskedastic = self.is_heteroskedastic or self.has_local_excess_variance
        return CovarianceType.HC3 if heteroskedastic else CovarianceType.CLASSICAL


def diagnose_pair_residuals(hypotheses: Sequence[Hypothesis]) -> ResidualDiagnostics:
    """Test the residuals of a pair's union for heteroskedasticity.

    Parameters
    ----------
    hypotheses
        The directions in which the pair is tested.

    Returns
    -------
    ResidualDiagnostics
        Every departure that is found in any direction.
    """
    heteroskedastic = has_excess = False
    for pair in dict.fromkeys(hypothesis.pair for hypothesis in hypotheses):
        n, absorbed, residuals = pair.n, pair.union.absorbed, pair.row_residuals
        if pair.union.df < _MIN_DF or not pair.union.rss:
            continue
        row_basis = pair.union.compute_within_basis() if absorbed else pair.row_basis
        heteroskedastic |= _compute_breusch_pagan_p_value(row_basis, residuals, absorbed) < _ALPHA
        leverages = Projector(row_basis).leverages + (absorbed.approximate_leverages() if absorbed else 0)
        variances = residuals**2 / compute_one_minus_leverage(leverages)
        variances /= variances.mean()
        max_excess = max(_MAX_VARIANCE_EXCESS, _EXCESS_NOISE_SCALE / np.sqrt(n))
        # Breusch-Pagan misses a variance that grows toward both ends of a predictor, and has little
        # power in a small sample. What matters is the variance on the rows with high leverage in the test.
        for hypothesis in (hypothesis for hypothesis in hypotheses if hypothesis.pair is pair):
            if (tested := _find_tested_columns(hypothesis)) is None:
                continue
            p, basis = tested
            weights = Projector(basis).leverages / len(basis)
            if (excess := weights @ variances - 1) > max_excess / np.sqrt(len(basis)):
                standard_error = variances.std() * np.linalg.norm(weights - 1 / n)
                heteroskedastic |= bool(excess > 3 * standard_error)
                has_excess |= _BORDERLINE_P_RANGE[0] < p < _BORDERLINE_P_RANGE[1]
            if p < _BORDERLINE_P_RANGE[1] and weights.max() > _MAX_ROW_WEIGHT and n * weights @ weights > _MAX_KURTOSIS:
                has_excess |= _increases_toward_row(variances, basis[:, weights.argmax()] @ basis)
    return ResidualDiagnostics(heteroskedastic, has_local_excess_variance=has_excess)


def _increases_toward_row(variances: FloatArray, direction: FloatArray) -> bool:
    """Return whether `variances` tend to rise with the rank of `direction`, whose largest row hides its residual."""
    order = np.searchsorted(np.sort(rounded := direction.round(10)), rounded)
    ranks, deviations = order - order.mean(), variances - 1
    norm_product = np.linalg.norm(ranks) * np.linalg.norm(deviations)
    return bool(np.sqrt(len(ranks)) * (ranks @ deviations) > _MIN_VARIANCE_TREND_Z * norm_product)


def is_fit_heteroskedastic(fit: Fit, alpha: float = _ALPHA) -> bool:
    """Return whether the residuals of `fit` fail the Breusch-Pagan test at level `alpha`, without absorbed levels."""
    if fit.df < _MIN_DF or fit.is_perfect:
        return False
    return _compute_breusch_pagan_p_value(fit.compute_within_basis(), fit.compute_residuals(), fit.absorbed) < alpha


def _compute_breusch_pagan_p_value(basis: FloatArray, residuals: FloatArray, absorbed: AbsorbedSpace | None) -> float:
    """A level's squared residuals are correlated, so with the levels as regressors the test nearly always rejects."""
    if absorbed:
        residuals = residuals / np.sqrt(compute_one_minus_leverage(absorbed.approximate_leverages()))
    result = breusch_pagan.compute(basis, residuals, None)
    return 1.0 if isinstance(result, Unavailable) else result.p_value


def _find_tested_columns(hypothesis: Hypothesis) -> tuple[float, FloatArray] | None:
    """Return the classical test's p-value, and an orthonormal basis of the tested columns on the rows."""
    is_joint = any(hypothesis.pair.is_nested) or hypothesis.is_negligible(hypothesis.added_column)
    if is_joint and (hypothesis.adds_absorbed_levels or not len(hypothesis.added_basis)):
        return None
    result = (analytic.run_encompassing_test if is_joint else analytic.run_added_variable_test)(hypothesis)
    if isinstance(result, Unavailable):
        return None
    tested = hypothesis.added_basis if is_joint else normalise_vectors(hypothesis.added_column)[None]
    return result.p_value, tested @ hypothesis.pair.row_basis
