"""Selection frequencies of the models over random subsamples of the rows."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from nnsel_gui.core.accumulator import Accumulator
from nnsel_gui.core.arrays import FloatArray, IntArray
from nnsel_gui.core.criteria.scores import FitStatistics, Hyperparameters, Score, ScoreForm
from nnsel_gui.core.errors import Unavailable
from nnsel_gui.core.linear_model.comparison import Comparison
from nnsel_gui.core.linear_model.fit import Fit
from nnsel_gui.core.methods import Method, register_method
from nnsel_gui.core.progress import Step, forward_progress
from nnsel_gui.core.resampling.refitting import (
    SharedBasis,
    compute_sums_of_squares,
    draw_block_permutations,
    refit_from_grams,
)
from nnsel_gui.core.resampling.running_mean import accumulate_draws, compute_win_fractions
from nnsel_gui.core.resampling.scheme import ResamplingScheme
from nnsel_gui.core.streams import create_block_rng
from nnsel_gui.i18n import Message

SUBSAMPLE_FRACTION = 0.63
_BLOCK_ELEMENT_COUNT = 1 << 19
_PERFECT_FIT_TOLERANCE = 1e-12

STABILITY = register_method(
    Method(
        id="stability",
        label=Message("Stability"),
        formula=r"\frac{1}{«B»} \sum_b \mathbf{1}(\hat{M}(S_b) = M), \quad "
        r"|S_b| = «m», \quad S_b \subset (1, \ldots, «n»)",
        interpretation=Message(
            "How often the criterion selects the model on a random 63% of the rows or groups. A frequency near 100% "
            "means that the selection doesn't depend on particular rows. It is not the probability that the model is "
            "true."
        ),
        assumptions=Message(
            "The rows, groups or blocks that are drawn are independent. They are drawn without replacement, because "
            "repeated rows would favour large models."
        ),
        references="De Bin, R., Janitza, S., Sauerbrei, W. and Boulesteix, A.-L. (2016). Subsampling "
        "versus bootstrapping in resampling-based model selection for multivariable regression. "
        "Biometrics, 72, 272–280.",
        runs_by_default=False,
    )
)


def get_subsample_size(n: int) -> int:
    """Return the number of rows or units in a subsample of `n`."""
    return round(SUBSAMPLE_FRACTION * n)


def iter_stability_steps(
    comparison: Comparison,
    criteria: Sequence[Score],
    hyperparameters: Hyperparameters,
    *,
    scheme: ResamplingScheme,
    seed: int,
    draws: int,
    previous: Accumulator | None = None,
) -> Iterator[Step[Accumulator]]:
    """Estimate how often each criterion selects each model.

    Parameters
    ----------
    comparison
        The fitted models.
    criteria, hyperparameters
        The criteria that select a model, and their constants.
    scheme
        Which rows are resampled together.
    seed
        Seed of the random stream.
    draws
        The total number of draws, including those of `previous`.
    previous
        The result of an earlier run with the same other arguments, to resume from.

    Yields
    ------
    Step[Accumulator]
        Selection frequencies, of shape (criteria, models). A draw is one subsample.
    """
    shared = SharedBasis(comparison.factorization, scheme.whiten_rows)
    n, width = shared.basis.shape
    block_size = int(np.clip(_BLOCK_ELEMENT_COUNT // (width * (n + width)), 1, 250))

    def draw_wins(block_index: int) -> Iterator[Step[FloatArray]]:
        wins = np.empty((block_size, len(criteria), len(comparison.fits)))
        for draw_indices, subsamples in _iter_subsamples(
            create_block_rng(seed, "stability", block_index), scheme, n, block_size
        ):
            losses = yield from forward_progress(
                iter_subsample_loss_steps(comparison, shared, subsamples, criteria, hyperparameters)
            )
            wins[draw_indices] = compute_win_fractions(losses).T
        yield Step(wins)

    return accumulate_draws(draw_wins, block_size, draws, Message("Subsampling"), previous)


def _iter_subsamples(
    rng: np.random.Generator, scheme: ResamplingScheme, n: int, count: int
) -> Iterator[tuple[IntArray, IntArray]]:
    """Draw `count` subsamples. For each row count m, yield the draws' indices and their rows, of shape (draws, m)."""
    if scheme.unit_codes is None:
        rows = draw_block_permutations(rng, n, scheme.block_length, count)
        yield np.arange(count), np.sort(rows[:, : get_subsample_size(n)])  # sorted indices gather faster
        return
    is_drawn = scheme.draw_unit_ranks(rng, count) < get_subsample_size(scheme.count_units(n))
    sizes = is_drawn.sum(axis=1)
    for size in np.unique(sizes).tolist():
        yield np.flatnonzero(sizes == size), np.nonzero(is_drawn[sizes == size])[1].reshape(-1, size)


def iter_subsample_loss_steps(
    comparison: Comparison,
    shared: SharedBasis,
    subsamples: IntArray,
    criteria: Sequence[Score],
    hyperparameters: Hyperparameters,
) -> Iterator[Step[FloatArray]]:
    """Score every model on a block of subsamples, as part of a `BlockSampler`.

    Parameters
    ----------
    comparison
        The fitted models.
    shared
        The basis of `comparison`.
    subsamples : (count, m)
        Row indices.
    criteria, hyperparameters
        The criteria that select a model, and their constants.

    Returns
    -------
    (models, criteria, count)
        Losses, up to a constant common to the models. Lower is better; NaN is undefined.
    """
    rows = shared.basis.take(subsamples, axis=0)
    yield Step(None)
    grams = rows.mT @ rows
    count, m = subsamples.shape
    needs_rows = any(criterion.form is ScoreForm.ROWWISE for criterion in criteria)
    max_p = max(fit.p for fit in comparison.fits)

    def compute_stats(fit: Fit) -> FitStatistics:
        coordinates = shared.project_fit(fit)
        model_grams = coordinates.T @ grams @ coordinates
        refitted = refit_from_grams(model_grams)
        p = fit.p - np.einsum("sii->s", refitted.null_projector).round()
        rss = compute_sums_of_squares(model_grams, refitted.residual)
        rss[(rss <= _PERFECT_FIT_TOLERANCE * model_grams[:, -1, -1]) | (p >= m)] = 0
        scale = _compute_jacobian_scales(comparison, fit, subsamples)
        stats = FitStatistics(m, p, rss * scale**2, fit.tss, max_p, hyperparameters)
        if not needs_rows:
            return stats
        projected = rows @ coordinates
        columns = projected[..., :-1]
        residuals = np.matvec(projected, refitted.residual * scale[:, None])
        leverages = np.einsum("sij,sij->si", columns @ refitted.inverse, columns)
        return replace(stats, residuals=residuals, leverages=leverages)

    encompassing_mse = np.full(count, np.nan)
    if not isinstance(comparison.encompassing_fit, Unavailable):
        encompassing = compute_stats(comparison.encompassing_fit)
        np.divide(encompassing.rss, m - encompassing.p, out=encompassing_mse, where=encompassing.rss > 0)
    losses = np.full((len(comparison.fits), len(criteria), count), np.nan)
    for model in sorted(set(comparison.equivalent_model_indices)):
        yield Step(None)
        stats = replace(compute_stats(comparison.fits[model]), encompassing_mse=encompassing_mse)
        for index, criterion in enumerate(criteria):
            if criterion.is_scale_comparable or comparison.has_common_scale:
                losses[model, index] = criterion.compute_losses(stats)
    yield Step(losses[list(comparison.equivalent_model_indices)])


def _compute_jacobian_scales(comparison: Comparison, fit: Fit, subsamples: IntArray) -> FloatArray:
    """Return the factors that rescale the response to a Jacobian of 1 on each subsample."""
    log_jacobian = fit.design.response.log_jacobian
    if comparison.has_common_scale or log_jacobian is None:
        return np.ones(len(subsamples))
    return np.exp(-log_jacobian[subsamples].mean(axis=1)) / fit.scale
