"""Maximisation and integration over the real line, on grids that are refined around the mode."""

from collections.abc import Callable

import numpy as np

from nnsel_gui.core.arrays import FloatArray

type VectorFunction = Callable[[FloatArray], FloatArray]

_SINH_SCALE = 3.0  # grids are uniform in u, with x = _SINH_SCALE · sinh u
_LOG_CUTOFF = 24.0  # the integrand is truncated at exp(−_LOG_CUTOFF) times its maximum
_INTEGRATION_LIMIT = 3.75  # of u. Its nodes are exact binary fractions, so that different integrals share them
_HALVING_TOLERANCE = 1e-3  # halving the step squares the trapezoid rule's relative error
_MAX_PEAK_CURVATURE = 0.7  # for a normal peak, the squared ratio of the step to the standard deviation
_MAX_REFINEMENT_COUNT = 16
_MAX_NODE_COUNT = 4096
_ZOOM_OFFSETS = np.linspace(-1, 1, 21)


def find_maximum(function: VectorFunction, low: float, high: float) -> float:
    """Find the global maximum of a smooth function.

    Parameters
    ----------
    function
        Maps points of shape (q,) to finite values of shape (q,).
    low, high
        The interval to search.

    Returns
    -------
    float
        The maximiser to about 1e-6, or exactly `low` or `high` if the maximum is at that bound.
    """
    points = _SINH_SCALE * np.sinh(np.linspace(np.arcsinh(low / _SINH_SCALE), np.arcsinh(high / _SINH_SCALE), 41))
    points[[0, -1]] = low, high
    values = function(points)
    best = int(values.argmax())
    for bound_index in (0, -1):
        if values[best] - values[bound_index] <= 1e-13 * abs(values[best]):
            return float(points[bound_index])
    while True:
        start, stop = points[best - 1], points[best + 1]
        points = (start + stop) / 2 + (stop - start) / 2 * _ZOOM_OFFSETS
        values = function(points)
        best = int(values[1:-1].argmax()) + 1
        if (step := points[1] - points[0]) < 5e-3:
            left, middle, right = values[best - 1 : best + 2]
            curvature = 2 * middle - left - right
            return float(
                points[best] + (step * (right - left) / (2 * curvature) if curvature > abs(right - left) else 0)
            )


def integrate_exponential(log_function: VectorFunction) -> float:
    """Integrate exp(`log_function`) over the real line by the trapezoid rule.

    Parameters
    ----------
    log_function
        Maps points of shape (q,) to values of shape (q,). It is smooth, and its tails fall at least as fast as
        −|x| / 2. Its peak may be arbitrarily narrow.

    Returns
    -------
    float
        The log of the integral, to about 1e-6; NaN if `log_function` is NaN at a node.
    """

    def evaluate_nodes(nodes: FloatArray) -> FloatArray:
        return log_function(_SINH_SCALE * np.sinh(nodes)) + np.log(_SINH_SCALE * np.cosh(nodes))

    nodes, step = np.linspace(-_INTEGRATION_LIMIT, _INTEGRATION_LIMIT, 33, retstep=True)
    values = evaluate_nodes(nodes)
    for refinement_count in range(_MAX_REFINEMENT_COUNT + 1):
        if not np.isfinite(peak := values.max()):
            return np.nan
        terms = np.exp(np.maximum(values - peak, -2 * _LOG_CUTOFF))
        total = terms.sum()
        # A peak that falls between two nodes exceeds them by less than an eighth of the second difference.
        curvatures = np.concatenate([[0.0], np.maximum(2 * values[1:-1] - values[:-2] - values[2:], 0), [0.0]])
        is_resolved = curvatures[values.argmax()] < _MAX_PEAK_CURVATURE
        is_converged = is_resolved and abs(2 * terms[::2].sum() - total) < _HALVING_TOLERANCE * total
        if is_converged or refinement_count == _MAX_REFINEMENT_COUNT or len(nodes) > _MAX_NODE_COUNT:
            break
        significant = np.flatnonzero(values + curvatures / 4 > peak - _LOG_CUTOFF)
        window = slice(max(significant[0] - 1, 0), significant[-1] + 2)
        nodes, values = nodes[window], values[window]
        factor = 2 if is_resolved else 4
        step /= factor
        new_nodes = nodes[:-1, None] + step * np.arange(1, factor)
        new_values = evaluate_nodes(new_nodes.ravel()).reshape(new_nodes.shape)
        nodes = np.append(np.column_stack([nodes[:-1], new_nodes]), nodes[-1])
        values = np.append(np.column_stack([values[:-1], new_values]), values[-1])
    return float(peak + np.log(step * total))
