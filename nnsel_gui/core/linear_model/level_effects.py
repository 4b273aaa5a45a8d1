"""The effects of a fit's absorbed levels, which are estimated only on request."""

from collections.abc import Mapping, Sequence

import numpy as np

from nnsel_gui.core.arrays import FloatArray, IntArray
from nnsel_gui.core.linear_model.design import Factor
from nnsel_gui.core.linear_model.fit import Fit


def estimate_level_effects(fit: Fit) -> dict[Factor, FloatArray]:
    """Estimate the coefficient of every absorbed level.

    Parameters
    ----------
    fit
        A model with absorbed factors.

    Returns
    -------
    dict
        For each factor, shape (level_count,), on the scale of g(y). With several factors they are one of many
        solutions, and only sums that are estimable mean anything.
    """
    assert fit.absorbed
    columns = (fit.design.columns[index] for index in fit.independent_columns)
    remainder = fit.target - sum(slope * column for slope, column in zip(fit.coefficients, columns, strict=True))
    effects = _estimate_effects(fit, [remainder])[0]
    return dict(zip(fit.absorbed.factors, fit.absorbed.split_effects(effects), strict=True))


def partial_out_levels(
    fit: Fit, columns: Sequence[FloatArray], level_codes: Mapping[Factor, IntArray]
) -> tuple[list[FloatArray], FloatArray, FloatArray]:
    """Split new rows into the part that their absorbed levels predict and the part within those levels.

    Parameters
    ----------
    fit
        A model with absorbed factors.
    columns
        The new values of every column of `fit.design`; each of shape (m,).
    level_codes
        For each absorbed factor, the new rows' levels, or −1 for an unknown one; shape (m,).

    Returns
    -------
    within_columns : list of FloatArray
        `columns` less their predictions from the levels.
    level_predictions : FloatArray
        The target's prediction from the levels alone; NaN where it is not estimable.
    level_leverages : FloatArray
        The levels' part of the leverage.
    """
    space = fit.absorbed
    assert space
    codes = [level_codes[factor] for factor in space.factors]
    is_estimable = space.find_estimable_rows(codes)
    target, *means = space.sum_effects(_estimate_effects(fit, [fit.target, *fit.design.columns]), codes)
    leverages = np.full(len(target), np.nan)
    leverages[is_estimable] = space.compute_effect_variances([values[is_estimable] for values in codes])
    within_columns = [column - mean for column, mean in zip(columns, means, strict=True)]
    return within_columns, np.where(is_estimable, target, np.nan), leverages


def _estimate_effects(fit: Fit, columns: Sequence[FloatArray]) -> FloatArray:
    """Regress unweighted `columns` on the levels. They are centred first, so that a large mean costs no precision."""
    assert fit.absorbed
    sqrt_weights, means = fit.factorization.sqrt_weights, np.mean(columns, axis=1, keepdims=True)
    effects = fit.absorbed.estimate_effects((columns - means) * (1 if sqrt_weights is None else sqrt_weights))
    effects[:, : fit.absorbed.factors[0].level_count] += means
    return effects
