"""Hansen, Lunde and Nason's model confidence set, by their range statistic."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from nnsel_gui.core.accumulator import Accumulator
from nnsel_gui.core.arrays import FloatArray, IntArray
from nnsel_gui.core.criteria.scores import FitStatistics
from nnsel_gui.core.linear_model.comparison import Comparison
from nnsel_gui.core.linear_model.covariance import ClusterEstimator
from nnsel_gui.core.linear_model.fit import Fit
from nnsel_gui.core.linear_model.row_regression import RowRegression, WhitenedRegression
from nnsel_gui.core.methods import Method, register_method
from nnsel_gui.core.progress import Step
from nnsel_gui.core.resampling.running_mean import RunningMean, accumulate_draws
from nnsel_gui.core.resampling.scheme import ResamplingScheme
from nnsel_gui.core.streams import create_block_rng
from nnsel_gui.i18n import Message

# More blocks than this are pooled, so that a resample's cost doesn't grow with the rows.
_MAX_GROUP_COUNT = 1000
_BLOCK_SIZE = 250
_LOSS_TOLERANCE = 1e-9
_AUTOCORRELATION_ROW_COUNT = 5000
_MAX_AUTOCORRELATION = 0.8

CONFIDENCE_SET = register_method(
    Method(
        id="confidence_set",
        label=Message("Model confidence set"),
        formula=r"T = \max_{j, k} \frac{|\bar{L}_j - \bar{L}_k|}{\mathrm{se}(\bar{L}_j - "
        r"\bar{L}_k)}, \quad L_i = \left(\frac{e_i}{1 - h_i}\right)^2"
        "\n"
        r"p = \frac{1 + \sum_b \mathbf{1}(T^*_b \geq T)}{1 + «B»}",
        interpretation=Message(
            "The worst model is eliminated for as long as a bootstrap test rejects that the remaining ones predict "
            "equally well. A model's p-value is the largest up to its elimination, and the 90% set holds those with "
            "p of at least 0.1."
        ),
        assumptions=Message(
            "The same response for every model. The rows, groups or blocks are independent. With groups, a row is "
            "predicted without its whole group. It is a large-sample method."
        ),
        references="Hansen, P. R., Lunde, A. and Nason, J. M. (2011). The model confidence set. "
        "Econometrica, 79, 453–497.",
        software_notes=Message(
            'This is method="R" of Python\'s arch package, and statistic="TR" of R\'s MCS package. Both resample '
            "blocks by default, and neither applies a Student's t correction, so with few rows their sets are smaller."
        ),
        runs_by_default=False,
    )
)


@dataclass(frozen=True)
class LeaveOneOutLosses:
    """Leave-one-out squared errors, and the order in which they eliminate the models."""

    means: FloatArray  # for every model; NaN where a row or group has leverage 1
    elimination_order: IntArray  # the models that have losses, first eliminated first
    # The rest follow `elimination_order`.
    group_deviations: FloatArray  # (models, row groups): the group's centred contribution to the mean
    inverse_errors: FloatArray  # (models, models): 1 over the standard error of a difference
    statistics: FloatArray  # the largest t among the remaining models at each elimination


def iter_loss_steps(comparison: Comparison, scheme: ResamplingScheme) -> Iterator[Step[LeaveOneOutLosses]]:
    """Compute the models' leave-one-out losses and their elimination order.

    Parameters
    ----------
    comparison
        Fitted models of one response.
    scheme
        Which rows are resampled together.

    Yields
    ------
    Step[LeaveOneOutLosses]
        Only the last step has a result.
    """
    n, fits = comparison.n, comparison.fits
    unit_codes = np.arange(n) * (n // scheme.block_length) // n if scheme.unit_codes is None else scheme.unit_codes
    group_of_row, exact_counts = unit_codes % _MAX_GROUP_COUNT, np.zeros(len(fits), int)
    sizes = np.bincount(group_of_row)
    sums = np.empty((len(fits), len(sizes)))
    leading_losses = np.empty((len(fits), min(n, _AUTOCORRELATION_ROW_COUNT)))
    scale = max(fit.rss for fit in fits) / n or 1.0  # keeps the losses' squares in range
    for index, equivalent in enumerate(comparison.equivalent_model_indices):
        yield Step(None, index, len(fits), Message("Computing leave-one-out losses"))
        residuals, exact_counts[index] = _compute_deleted_residuals(fits[equivalent], scheme)
        losses = np.square(residuals) / scale
        sums[index], leading_losses[index] = np.bincount(group_of_row, losses), losses[:_AUTOCORRELATION_ROW_COUNT]
    # A term that only one group determines can't be validated on it, which is harmless if every model has one.
    means = np.where(exact_counts > exact_counts.min(), np.nan, sums.sum(axis=1) / n)
    valid = np.flatnonzero(np.isfinite(means))
    groups = (sums - np.outer(means, sizes))[valid] / n
    errors = np.array([np.linalg.norm(groups - group, axis=1) for group in groups], ndmin=2)
    tolerance = _LOSS_TOLERANCE * np.minimum.outer(means[valid], means[valid])
    inverse_errors = 1 / np.where(errors > tolerance, errors, np.inf)
    t = np.subtract.outer(means[valid], means[valid]) * inverse_errors
    if scheme.block_length > 1:
        t /= np.sqrt(_compute_variance_correction(leading_losses[valid], n, int(unit_codes[-1]) + 1))
    remaining, order, statistics = list(range(len(valid))), [], []
    while remaining:
        max_t = t[np.ix_(remaining, remaining)].max(axis=1)
        order.append(remaining.pop(int(max_t.argmax())))
        statistics.append(max_t.max())
    inverse_errors = inverse_errors[np.ix_(order, order)]
    yield Step(LeaveOneOutLosses(scale * means, valid[order], groups[order], inverse_errors, np.array(statistics)))


def iter_confidence_set_steps(
    losses: LeaveOneOutLosses, *, seed: int, draws: int, previous: Accumulator | None = None
) -> Iterator[Step[Accumulator]]:
    """Bootstrap the range statistic.

    Parameters
    ----------
    losses
        The result of `iter_loss_steps`.
    seed
        Seed of the random stream.
    draws
        The total number of draws, including those of `previous`.
    previous
        The result of an earlier run with the same other arguments, to resume from.

    Yields
    ------
    Step[Accumulator]
        For each elimination, the fraction of resamples whose statistic is at least the observed one.
    """
    model_count, group_count = losses.group_deviations.shape

    def draw_exceedances(block_index: int) -> Iterator[Step[FloatArray]]:
        rng = create_block_rng(seed, "confidence set", block_index)
        indices = rng.integers(group_count, size=(_BLOCK_SIZE, group_count))
        indices += group_count * np.arange(_BLOCK_SIZE)[:, None]
        counts = np.bincount(indices.ravel(), minlength=indices.size).reshape(indices.shape)
        # A Student's t correction, for standard errors that are estimated from few groups.
        scales = np.sqrt(group_count / rng.chisquare(group_count - 1, _BLOCK_SIZE))
        deviations = losses.group_deviations @ counts.T * scales
        yield Step(None)
        max_t = np.zeros((model_count + 1, _BLOCK_SIZE))
        for step in reversed(range(model_count)):
            t = np.abs(deviations[step:] - deviations[step]) * losses.inverse_errors[step, step:, None]
            max_t[step] = np.maximum(max_t[step + 1], t.max(axis=0))
        yield Step((losses.statistics <= max_t[:-1].T).astype(float))

    return accumulate_draws(draw_exceedances, _BLOCK_SIZE, draws, Message("Resampling losses"), previous)


def compute_mcs_p_values(losses: LeaveOneOutLosses, exceedances: RunningMean) -> tuple[FloatArray, FloatArray]:
    """Compute the models' p-values.

    Parameters
    ----------
    losses
        The result of `iter_loss_steps`.
    exceedances
        A running mean from `iter_confidence_set_steps`.

    Returns
    -------
    p, standard_errors : (models,)
        The p-values and their Monte Carlo errors; NaN for a model without losses.
    """
    p = np.full(len(losses.means), np.nan)
    p[losses.elimination_order] = np.maximum.accumulate((1 + exceedances.sums) / (1 + exceedances.draws))
    return p, np.sqrt(p * (1 - p) / exceedances.draws)


def _compute_variance_correction(losses: FloatArray, n: int, block_count: int) -> FloatArray:
    """Return, for each model pair, the ratio of a mean difference's variance to its block estimate.

    Blocks omit the correlation across their boundaries, which is estimated from an AR(1) of the differences.
    """
    centred = losses - losses.mean(axis=1, keepdims=True)

    def compute_difference_moments(products: FloatArray) -> FloatArray:
        diagonal = np.diag(products)
        return np.add.outer(diagonal, diagonal) - products - products.T

    variances = compute_difference_moments(centred @ centred.T)
    lagged = compute_difference_moments(centred[:, 1:] @ centred[:, :-1].T)
    r = lagged / np.where(variances > 0, variances, np.inf)
    r = np.clip(r + (1 + 4 * r) / losses.shape[1], 0, _MAX_AUTOCORRELATION)  # corrects the downward bias

    def compute_variance(row_count: float) -> FloatArray:  # of the sum of `row_count` rows, per row
        return (1 + r) / (1 - r) - 2 * r * (1 - r**row_count) / (row_count * (1 - r) ** 2)

    variance = compute_variance(n)
    return variance * (block_count - 1) / (block_count * compute_variance(n / block_count) - variance)


def _compute_deleted_residuals(fit: Fit, scheme: ResamplingScheme) -> tuple[FloatArray, int]:
    """Return each row's error when it or its group is left out, and the count of exactly fitted directions."""
    if scheme.is_grouped and scheme.unit_codes is not None:
        return ClusterEstimator(scheme.unit_codes).compute_deleted_residuals(RowRegression(fit))
    parts = fit.iter_residuals_and_leverages()
    if scheme.whiten_rows and not fit.is_perfect:
        regression = WhitenedRegression(fit, scheme.whiten_rows)
        parts = iter([(regression.residuals, regression.leverages)])
    chunks = (
        FitStatistics(fit.n, fit.p, fit.rss, fit.tss, fit.p, residuals=residuals, leverages=leverages)
        for residuals, leverages in parts
    )
    return np.concatenate([chunk.deleted_residuals for chunk in chunks]), 0
