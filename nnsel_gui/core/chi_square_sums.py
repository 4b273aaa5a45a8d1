"""The distribution of a weighted sum of independent chi-squares, with relative accuracy in its tails.

The moment generating function is inverted as in Imhof (1961), but on another contour. All of its
singularities are real, so every contour that rises from the real axis gives the same integral.
This one starts at the saddle point, which avoids cancellation, and approximates the path of
steepest descent, which avoids slowly decaying oscillation.
"""

import numpy as np

from nnsel_gui.core.arrays import FloatArray

_NODES, _NODE_WEIGHTS = np.polynomial.legendre.leggauss(16)
_MAX_CONTOUR_ANGLE = np.pi / 5  # from the vertical
_RELATIVE_TOLERANCE = 1e-9
_MAX_PANEL_COUNT = 200
_MAX_LINEAR_EXPONENT = 1e14  # above this, rounding error dominates the noncentral terms


def compute_chi2_sum_sf(weights: FloatArray, threshold: float = 0.0) -> float:
    """Compute P(Σ wᵢχ²₁ > `threshold`) for one sum of central chi-squares.

    Parameters
    ----------
    weights
        The wᵢ, of either sign, shape (term_count,).
    threshold
        The value to exceed.

    Returns
    -------
    float
        The upper tail probability.
    """
    if weights.max(initial=0) <= 0 <= threshold:
        return 0.0
    terms = weights[None]
    return compute_quadratic_form_sf(terms, 0 * terms, np.ones(len(weights)), np.array([-threshold])).item()


def compute_quadratic_form_sf(
    weights: FloatArray, shifts: FloatArray, df: FloatArray, constants: FloatArray
) -> FloatArray:
    """Compute P(Q > 0) for a batch of forms Q = constant + Σ (weight · χ² + 2 · shift · u).

    Parameters
    ----------
    weights, shifts
        Shape (form_count, term_count). Where a shift is not zero, χ² = u² for a standard normal u.
    df
        Degrees of freedom of each χ², shape (term_count,). It is 1 for a term with a shift.
    constants
        Shape (form_count,).

    Returns
    -------
    FloatArray
        Shape (form_count,). A form that is identically zero gives 0.5.
    """
    sd = np.sqrt(2 * weights**2 @ df + 4 * np.vecdot(shifts, shifts))
    probabilities = (1 + np.sign(constants)) / 2
    is_random = sd > 0
    # Standardise each form, and negate it if its mean is positive, so that the upper tail is the small one.
    is_negated = (constants + weights @ df > 0)[is_random]
    scale = np.where(is_negated, -1, 1) * sd[is_random]
    quadratic, linear = 2 * weights[is_random] / scale[:, None], 2 * (shifts[is_random] / scale[:, None]) ** 2
    tails = _integrate_contour(quadratic, linear, df / 2, constants[is_random] / scale)
    probabilities[is_random] = np.where(is_negated, 1 - tails, tails)
    return probabilities.clip(0, 1)


def _integrate_contour(
    quadratic: FloatArray, linear: FloatArray, half_df: FloatArray, offset: FloatArray
) -> FloatArray:
    """Compute Im ∫ M(s) ds / (πs) by Gauss-Legendre quadrature on consecutive straight panels.

    log M(s) = offset · s + Σ (linear · s² / (1 − quadratic · s) − half_df · log(1 − quadratic · s)).
    """

    def compute_slope(s: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the derivative of log(M(s) / s), and 1 / (1 − quadratic · s)."""
        inverse = 1 / (1 - quadratic * s[:, None])
        return (quadratic * inverse) @ half_df + s * np.vecdot(
            linear, inverse * (1 + inverse)
        ) + offset - 1 / s, inverse

    # Bisect for the saddle point s = 1 / (inverse_pole + gap), which lies between 0 and the first pole.
    inverse_pole, gap = quadratic.max(axis=1, initial=0), np.full(len(offset), np.exp(-11.0))
    for factor in np.exp(14 / 2 ** np.arange(1, 9)):
        gap *= np.where(compute_slope(1 / (inverse_pole + gap))[0] > 0, factor, 1 / factor)
    s = 1 / (inverse_pole + gap) + 0j
    totals, indices = np.zeros(len(s)), np.arange(len(s))
    for panel_index in range(_MAX_PANEL_COUNT):
        slope, inverse = compute_slope(s)
        curvature = (quadratic * inverse) ** 2 @ half_df + 2 * np.vecdot(linear, inverse**2 * inverse) + s**-2
        inverse_distance = np.maximum(np.abs(quadratic * inverse).max(axis=1), 1 / np.abs(s))
        length = 1 / np.max([inverse_distance / 3, np.abs(slope) / 20, np.sqrt(np.abs(curvature)) / 5], axis=0)
        angle = np.angle(1j * slope.conj()).clip(-_MAX_CONTOUR_ANGLE, _MAX_CONTOUR_ANGLE) if panel_index else 0
        step = 1j * np.exp(1j * angle) * length

        nodes = s[:, None] + step[:, None] * (1 + _NODES) / 2
        bases = 1 - quadratic[:, None] * nodes[..., None]
        logs = np.log(np.abs(bases)) @ half_df + 1j * (np.angle(bases) @ half_df)
        mgf = np.exp(nodes * (offset[:, None] + nodes * (linear[:, None] / bases).sum(axis=2)) - logs)
        totals[indices] += (mgf / nodes @ _NODE_WEIGHTS * step).imag / (2 * np.pi)
        s += step
        is_active = np.abs(mgf[:, -1]) > _RELATIVE_TOLERANCE * np.abs(totals[indices])
        is_active &= np.abs(s) * linear.sum(axis=1) < _MAX_LINEAR_EXPONENT
        if not is_active.any():
            break
        indices, s, quadratic, linear, offset = (x[is_active] for x in (indices, s, quadratic, linear, offset))
    return totals
