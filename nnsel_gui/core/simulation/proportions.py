"""The Monte Carlo error of a proportion of independent replicates."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

Z_95 = 1.959963984540054


@dataclass(frozen=True, eq=False)
class Proportions:
    """Monte Carlo estimates `values`, an array of any shape, each from `draws` replicates.

    `draws` is an int, or an array with the shape of `values`.
    """

    values: Any
    draws: Any

    @property
    def standard_errors(self) -> Any:
        """The Monte Carlo standard error of each value."""
        return compute_proportion_se(self.values, self.draws)

    @property
    def max_standard_error(self) -> Any:
        """The upper bound on the standard error of any proportion of `draws` replicates."""
        return compute_proportion_se(0.5, self.draws)

    @property
    def interval(self) -> tuple[Any, Any]:
        """The lower and upper limits of Wilson's 95% confidence interval for each value."""
        return compute_wilson_interval(self.values, self.draws)


def compute_wilson_half_width(proportion: Any, draws: Any) -> Any:
    """Compute the half-width of Wilson's 95% confidence interval.

    Parameters
    ----------
    proportion, draws
        The estimate and its number of replicates: scalars or arrays, which are broadcast.

    Returns
    -------
    float or FloatArray
        With the broadcast shape.
    """
    return Z_95 * np.sqrt(draws * proportion * (1 - proportion) + Z_95**2 / 4) / (draws + Z_95**2)


def compute_wilson_interval(proportion: Any, draws: Any) -> tuple[Any, Any]:
    """Compute Wilson's 95% confidence interval.

    Parameters
    ----------
    proportion, draws
        The estimate and its number of replicates: scalars or arrays, which are broadcast.

    Returns
    -------
    low, high
        The limits, with the broadcast shape.
    """
    centre = (draws * proportion + Z_95**2 / 2) / (draws + Z_95**2)
    half_width = compute_wilson_half_width(proportion, draws)
    return np.maximum(centre - half_width, 0.0), np.minimum(centre + half_width, 1.0)


def compute_proportion_se(proportion: Any, draws: Any) -> Any:
    """Compute a standard error from Wilson's interval, so that it is positive at proportions of 0 and 1.

    Parameters
    ----------
    proportion, draws
        The estimate and its number of replicates: scalars or arrays, which are broadcast.

    Returns
    -------
    float or FloatArray
        With the broadcast shape.
    """
    return compute_wilson_half_width(proportion, draws) / Z_95


def compute_required_draws(precision: float) -> int:
    """Compute the number of draws that gives every proportion a given precision.

    Parameters
    ----------
    precision
        The maximum half-width of the 95% confidence interval.

    Returns
    -------
    int
        At least 1.
    """
    return max(1, math.ceil((Z_95 / 2 / precision) ** 2 - Z_95**2))
