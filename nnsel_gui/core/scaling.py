"""Rescaling by powers of two, for squaring values of any magnitude without overflow or underflow.

A power of two changes only the exponent, so results in the ordinary range keep every bit.
"""

from typing import Any

import numpy as np

from nnsel_gui.core.arrays import FloatArray


def compute_binary_scale(values: FloatArray, axis: int | None = None) -> Any:
    """Compute the power of two that divides the largest magnitude into [1, 2).

    Parameters
    ----------
    values
        Of any shape.
    axis
        The axis to reduce, or None for all.

    Returns
    -------
    float or FloatArray
        Positive for any `values`, including empty, zero and non-finite ones.
    """
    largest = np.maximum(values.max(axis, initial=0), -values.min(axis, initial=0))
    return np.ldexp(1.0, np.frexp(largest)[1] - 1)


def rescale_to_unit(values: FloatArray) -> FloatArray:
    """Divide by the binary scale, for a statistic that is scale-invariant.

    Parameters
    ----------
    values
        Of any shape.

    Returns
    -------
    FloatArray
        The same shape, with its largest magnitude in [1, 2) unless that is zero or not finite.
    """
    return values / compute_binary_scale(values)


def compute_norms(values: FloatArray, axis: int) -> FloatArray:
    """Compute Euclidean norms, even where the squares would overflow or underflow.

    Parameters
    ----------
    values
        Of any shape.
    axis
        The axis to reduce.

    Returns
    -------
    FloatArray
        The shape of `values` without `axis`.
    """
    scales = compute_binary_scale(values, axis)
    return scales * np.linalg.norm(values / np.expand_dims(scales, axis), axis=axis)
