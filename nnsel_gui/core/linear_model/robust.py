"""The kinds of covariance estimator, and the Bartlett-weighted sums that they share with the hypothesis tests."""

from enum import Enum

import numpy as np

from nnsel_gui.core.arrays import FloatArray, IntArray
from nnsel_gui.core.errors import Unavailable
from nnsel_gui.i18n import Message

HC3_REFERENCE = (
    "MacKinnon, J. G. and White, H. (1985). Some heteroskedasticity-consistent covariance matrix "
    "estimators with improved finite sample properties. Journal of Econometrics, 29, 305–325."
)
NEWEY_WEST_REFERENCE = (
    "Newey, W. K. and West, K. D. (1987). A simple, positive semi-definite, heteroskedasticity "
    "and autocorrelation consistent covariance matrix. Econometrica, 55, 703–708."
)
NO_RESIDUALS = Unavailable(Message("The model fits exactly, so it has no residuals."))
MIN_ONE_MINUS_LEVERAGE = 1e-10  # a smaller 1 − h counts as leverage 1


class CovarianceType(Enum):
    """The estimator of the coefficients' covariance. The values are saved in projects."""

    CLASSICAL = "plain"
    HC3 = "hc3"
    NEWEY_WEST = "newey_west"
    CLUSTER = "cluster"

    @property
    def label(self) -> Message:
        """The estimator's name for display."""
        return {
            "plain": Message("classical"),
            "hc3": Message("HC3"),
            "newey_west": Message("Newey-West"),
            "cluster": Message("cluster-robust"),
        }[self.value]


def compute_default_lag(n: int) -> int:
    """Choose the Newey-West lag.

    Parameters
    ----------
    n
        The row count.

    Returns
    -------
    int
        ⌊4 (n / 100)^(2/9)⌋.
    """
    return int(4 * (n / 100) ** (2 / 9))


def resolve_lag(n: int, requested_lag: int | None) -> int:
    """Determine the Newey-West lag to use.

    Parameters
    ----------
    n
        The row count.
    requested_lag
        The user's lag, or None for the default.

    Returns
    -------
    int
        At most n − 1.
    """
    return min(compute_default_lag(n) if requested_lag is None else requested_lag, n - 1)


def compute_score_covariance(scores: FloatArray, lag: int = 0) -> FloatArray:
    """Estimate the covariance of the sum of `scores` over the rows, with Bartlett weights.

    It is computed from the squared sums over a moving window, whose cost is independent of `lag`.

    Parameters
    ----------
    scores
        Shape (…, k, n).
    lag
        The maximum distance between correlated rows.

    Returns
    -------
    FloatArray
        Shape (…, k, k).
    """
    if lag:
        n = scores.shape[-1]
        cumulative = np.cumsum(scores, axis=-1)
        scores = np.empty((*cumulative.shape[:-1], n + lag), cumulative.dtype)
        scores[..., :n] = cumulative
        scores[..., n:] = cumulative[..., -1:]
        scores[..., lag + 1 :] -= cumulative[..., :-1]
    if scores.shape[-2] == 1:
        return np.vecdot(scores, scores)[..., None] / (lag + 1)
    return scores @ scores.mT / (lag + 1)


def compute_spaced_score_covariance(scores: FloatArray, lag: int, time_steps: IntArray) -> FloatArray:
    """Compute `compute_score_covariance` for rows that have gaps or form several series.

    Parameters
    ----------
    scores
        Shape (k, n).
    lag
        The maximum number of periods between correlated rows.
    time_steps
        For each row, the number of periods since the previous row, or 0 if it starts a series; shape (n,).

    Returns
    -------
    FloatArray
        Shape (k, k).
    """
    width = lag + 1
    times = np.cumsum(np.where(time_steps > 0, np.minimum(time_steps, width), width), dtype=np.int64)
    # The moving window's sum changes only where a row enters or leaves it.
    changes = np.union1d(times, times + width)
    cumulative = np.pad(np.cumsum(scores, axis=1), ((0, 0), (1, 0)))
    sums = cumulative[:, np.searchsorted(times, changes[:-1], "right")]
    sums -= cumulative[:, np.searchsorted(times, changes[:-1] - width, "right")]
    return (sums * np.diff(changes)) @ sums.T / width
