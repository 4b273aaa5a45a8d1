"""The sensitivity of a Bayes factor to its prior's hyperparameter."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from nnsel_gui.core.arrays import FloatArray
from nnsel_gui.core.bayes import g_priors
from nnsel_gui.core.bayes.marginal_likelihood import (
    MarginalLikelihood,
    compute_training_fraction,
    fractional,
    g_prior,
    jzs,
)
from nnsel_gui.core.criteria.scores import FitStatistics
from nnsel_gui.core.error_models.likelihood import GeneralizedComparison
from nnsel_gui.core.error_models.scoring import integrate_score

_GRID_SIZE = 30


@dataclass(frozen=True)
class SensitivityCurve:
    """One method's log Bayes factor at each value in `grid` of its hyperparameter."""

    method: MarginalLikelihood
    grid: FloatArray
    log_bayes_factors: FloatArray  # NaN where undefined
    current_index: int  # the index in `grid` of the current setting


def compute_sensitivity_curves(
    stats: FitStatistics, pair: tuple[int, int], generalized: GeneralizedComparison | None = None
) -> list[SensitivityCurve]:
    """Compute a log Bayes factor over plausible ranges of r, g and b.

    Parameters
    ----------
    stats
        The statistics of all models, with arrays of shape (models,).
    pair
        The indices of the numerator and denominator models.
    generalized
        If given, the same models under an error model, whose parameter is integrated out.

    Returns
    -------
    list of SensitivityCurve
        The curves of the JZS, g-prior and fractional Bayes factors.
    """
    field_names = ("p", "rss", "tss", "null_rss", "has_constant")
    pair_stats = replace(stats, **{name: getattr(stats, name)[list(pair)] for name in field_names})
    n, min_fraction = stats.n, (stats.max_p + 1) / stats.n
    max_fraction = max(0.5, (1 + min_fraction) / 2)

    def compute_pair(method: MarginalLikelihood, variant: FitStatistics) -> FloatArray:
        if generalized is None:
            return method.compute_values(variant)
        return np.array([integrate_score(generalized.distinct_fits[index], method, variant) for index in pair])

    def compute_curve(
        method: MarginalLikelihood, field: str, current: float, low: float, high: float
    ) -> SensitivityCurve:
        grid = np.union1d(np.geomspace(min(low, current), max(high, current), _GRID_SIZE), current)
        changes: list[dict[str, Any]] = [{field: value} for value in grid.tolist()]
        variants = (replace(pair_stats, hyperparameters=replace(stats.hyperparameters, **item)) for item in changes)
        first, second = np.transpose([compute_pair(method, variant) for variant in variants])
        return SensitivityCurve(method, grid, first - second, int(grid.searchsorted(current)))

    return [
        compute_curve(jzs, "r", stats.hyperparameters.r, 0.05, 2),
        compute_curve(g_prior, "g", g_priors.get_fixed_g(stats), np.sqrt(n), n**2),
        compute_curve(fractional, "fraction", compute_training_fraction(stats), min_fraction, max_fraction),
    ]
