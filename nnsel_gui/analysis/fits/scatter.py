"""The coordinates of scatter plots, thinned so that drawing time does not grow with the row count."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from nnsel_gui.core.arrays import FloatArray, IntArray

type Curve = tuple[FloatArray, FloatArray]  # x and y

MAX_POINT_COUNT = 3000
LABELLED_POINT_COUNT = 3
_GRID_SIZE = 50  # along each axis
_TREND_BINS = 60
_MIN_TREND_ROWS = 15


@dataclass(frozen=True)
class Scatter:
    """The plotted points, which are a sample if there are over `MAX_POINT_COUNT`."""

    x: FloatArray
    y: FloatArray
    rows: IntArray  # each point's zero-based row in the data
    labelled_rows: tuple[int, ...]
    trend: Curve | None = None
    reference_lines: tuple[Curve, ...] = ()


def build_scatter(x: FloatArray, y: FloatArray, rows: IntArray, labelled: Sequence[int] = ()) -> Scatter:
    """Select the finite points to plot. Those at the indices `labelled` are always included."""
    indices = np.flatnonzero(np.isfinite(x) & np.isfinite(y))
    if len(indices) > MAX_POINT_COUNT:
        indices = np.union1d(indices[_thin_points(x[indices], y[indices])], np.array(labelled, np.intp))
    return Scatter(x[indices], y[indices], rows[indices], tuple(int(rows[index]) for index in labelled))


def find_largest_indices(values: FloatArray, count: int) -> list[int]:
    """Return the indices of up to `count` largest finite values, in descending order of value."""
    count = min(count, len(values) - 1)
    top = np.argpartition(-values, count)[:count]
    return [index for index in top[np.argsort(-values[top])].tolist() if np.isfinite(values[index])]


def fit_trend(x: FloatArray, y: FloatArray) -> Curve | None:
    """Fit a local linear smoother with a Gaussian kernel, unless there are few points or `x` is constant."""
    is_finite = np.isfinite(y)
    x, y = x[is_finite], y[is_finite]
    if len(x) < _MIN_TREND_ROWS or not np.ptp(x) > 1e-9 * np.abs(x).max():
        return None
    bins = _assign_bins(x, _TREND_BINS)
    counts = np.bincount(bins)
    occupied = np.flatnonzero(counts)
    centres, means = (np.bincount(bins, v)[occupied] / counts[occupied] for v in (x, y))
    offsets = centres - centres[:, None]
    # The bandwidth grows in sparse regions, which limits the influence of an isolated point.
    offsets /= np.average(np.abs(offsets), axis=1, weights=counts[occupied])[:, None] / 2
    weights = counts[occupied] * (np.exp(-(offsets**2) / 2) + 1e-12)
    weights /= weights.sum(axis=1, keepdims=True)
    mean_offsets = (weights * offsets).sum(axis=1)
    offsets -= mean_offsets[:, None]
    slopes = (weights * offsets) @ means / (weights * offsets**2).sum(axis=1)
    return centres, weights @ means - slopes * mean_offsets


def _thin_points(x: FloatArray, y: FloatArray) -> IntArray:
    """Return the indices of a seeded random sample, one point per occupied grid cell, and the extremes."""
    cell_points = np.full(_GRID_SIZE * _GRID_SIZE, -1)
    cell_points[_assign_bins(x, _GRID_SIZE) * _GRID_SIZE + _assign_bins(y, _GRID_SIZE)] = np.arange(len(x))
    sample = np.random.default_rng(0).choice(len(x), MAX_POINT_COUNT // 2, replace=False)
    extremes = [x.argmin(), x.argmax(), y.argmin(), y.argmax()]
    return np.concatenate([cell_points[cell_points >= 0], sample, extremes])


def _assign_bins(values: FloatArray, count: int) -> IntArray:
    low, high = values.min(), values.max()
    return ((values - low) * ((count - 1e-6) / (high - low or 1))).astype(np.intp)
