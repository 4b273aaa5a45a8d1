"""The integral of a power of the likelihood under the reference prior dβ dσ/σ."""

from typing import Any

import numpy as np
import scipy


def compute_log_integral(n: Any, p: Any, rss: Any, power: float = 1.0) -> Any:
    """Compute log I(b), the log integral of the likelihood raised to the power b.

    Parameters
    ----------
    n, p, rss
        The row count, the coefficient count and the residual sum of squares, which are broadcast.
    power
        b.

    Returns
    -------
    float or FloatArray
        Without the term −½ log det X'X, which cancels in ratios. NaN unless n · b > p.
    """
    v = np.where(n * power > p, (n * power - p) / 2, np.nan)
    return -np.log(2) - n * power / 2 * np.log(power) + scipy.special.gammaln(v) - v * np.log(np.pi * rss)


def compute_log_integral_ratio(n: int, p: Any, rss: Any, upper_power: float, lower_power: float) -> Any:
    """Compute log I(`upper_power`) − log I(`lower_power`).

    Parameters
    ----------
    n, p, rss
        As for `compute_log_integral`.
    upper_power, lower_power
        The powers of the likelihood in the numerator and the denominator.

    Returns
    -------
    float or FloatArray
        With the broadcast shape.
    """
    return compute_log_integral(n, p, rss, upper_power) - compute_log_integral(n, p, rss, lower_power)
