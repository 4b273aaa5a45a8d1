"""Repeated k-fold cross-validation of the squared error."""

from collections.abc import Iterator

import numpy as np

from nnsel_gui.core.accumulator import Accumulator
from nnsel_gui.core.arrays import FloatArray, IntArray
from nnsel_gui.core.linear_model.absorption import AbsorbedSpace
from nnsel_gui.core.linear_model.comparison import Comparison
from nnsel_gui.core.linear_model.design import Factor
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

MSE_INDEX = 0  # along axis 0 of the running mean
_BLOCK_ELEMENT_COUNT = 1 << 18

CROSS_VALIDATION = register_method(
    Method(
        id="cross_validation",
        label=Message("Cross-validation"),
        formula=r"\mathrm{CV} = \frac{1}{«R» \cdot «n»} \sum_{r=1}^{«R»} \sum_{f=1}^{«K»} "
        r"\sum_{i \in f} \left(y_i - \hat{y}_i^{(-f)}\right)^2",
        interpretation=Message(
            "The rows, groups or blocks are assigned to folds at random, and each fold is predicted from the "
            "others. This is the mean squared error, averaged over the repeats. Lower is better."
        ),
        assumptions=Message("The same response for every model. The rows, groups or blocks are independent."),
        references="Stone, M. (1974). Cross-validatory choice and assessment of statistical "
        "predictions. Journal of the Royal Statistical Society B, 36, 111–147.",
        software_notes=Message(
            "Where a fold holds all the rows of a factor's level, R stops with an error. Here those rows are "
            "predicted by the other folds' mean."
        ),
        runs_by_default=False,
    )
)


def iter_cross_validation_steps(
    comparison: Comparison,
    *,
    fold_count: int,
    scheme: ResamplingScheme,
    seed: int,
    draws: int,
    previous: Accumulator | None = None,
) -> Iterator[Step[Accumulator]]:
    """Run repeated k-fold cross-validation.

    Parameters
    ----------
    comparison
        The fitted models.
    fold_count
        The number of folds, k.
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
        Means of shape (3, models): the squared error, the indicator of the lowest error, and the indicator of a
        rank-deficient training set. A draw is one assignment of the rows to folds.
    """
    shared, dummy_count = SharedBasis(comparison.factorization, scheme.whiten_rows), 0
    if scheme.has_group_dummies and scheme.unit_codes is not None:
        dummy_count = scheme.count_units(comparison.n)
        groups = AbsorbedSpace([Factor("", scheme.unit_codes, dummy_count)], comparison.weights)
        shared.basis = np.ascontiguousarray(groups.residualise(shared.basis.T).T)
    n, width = shared.basis.shape
    block_size = int(np.clip(_BLOCK_ELEMENT_COUNT // (width * (n + fold_count * width)), 1, 10))
    if scheme.unit_codes is not None:  # the folds' sizes differ between repeats
        block_size = 1

    def run_repeats(block_index: int) -> Iterator[Step[FloatArray]]:
        rng = create_block_rng(seed, "folds", block_index)
        if scheme.unit_codes is None:
            folds = np.array_split(draw_block_permutations(rng, n, scheme.block_length, block_size), fold_count, 1)
        else:
            fold_codes = scheme.draw_unit_ranks(rng, 1)[0] % fold_count
            folds = np.split(np.argsort(fold_codes)[None], np.cumsum(np.bincount(fold_codes))[:-1], 1)
        errors, rank_deficient = yield from forward_progress(
            iter_fold_error_steps(comparison, shared, folds, dummy_count)
        )
        wins = compute_win_fractions(errors) if comparison.has_common_scale else np.full_like(errors, np.nan)
        yield Step(np.array([errors, wins, rank_deficient]).transpose(2, 0, 1))

    return accumulate_draws(run_repeats, block_size, draws, Message("Cross-validating"), previous)


def iter_fold_error_steps(
    comparison: Comparison, shared: SharedBasis, folds: list[IntArray], dummy_count: int = 0
) -> Iterator[Step[tuple[FloatArray, FloatArray]]]:
    """Cross-validate every model on a block of repeats, as part of a `BlockSampler`.

    Parameters
    ----------
    comparison
        The fitted models.
    shared
        The basis of `comparison`.
    folds
        For each fold, row indices of shape (repeats, fold size).
    dummy_count
        The number of every model's dummies that have been partialled out of `shared.basis`.

    Returns
    -------
    errors : (models, repeats)
        Mean squared errors on each response's scale; NaN if p exceeds the training rows.
    rank_deficient : (models, repeats)
        1 if any training set was rank deficient, else 0.
    """
    repeat_count, width = len(folds[0]), shared.basis.shape[1]
    test_grams = np.empty((len(folds), repeat_count, width, width))
    for index, fold in enumerate(folds):
        rows = shared.basis.take(np.sort(fold), axis=0)
        test_grams[index] = rows.mT @ rows
        yield Step(None)
    train_grams = (test_grams.sum(axis=0) - test_grams).reshape(-1, width, width)
    test_grams = test_grams.reshape(train_grams.shape)
    errors, rank_deficient = np.full((2, len(comparison.fits), repeat_count), np.nan)
    for model in sorted(set(comparison.equivalent_model_indices)):
        yield Step(None)
        fit = comparison.fits[model]
        if fit.p - dummy_count > comparison.n - max(fold.shape[1] for fold in folds):
            continue
        coordinates, target = shared.project_fit(fit), shared.project_target(fit)
        refitted = refit_from_grams(coordinates.T @ train_grams @ coordinates)
        # In the training rows' null space, predict their mean, which is invariant to the contrast coding.
        centred = np.tile(target, (len(train_grams), 1))
        if not dummy_count:
            centred[:, 0] -= train_grams[:, 0] @ target / train_grams[:, 0, 0]
        residuals = refitted.residual.copy()
        residuals[:, :-1] += np.matvec(refitted.null_projector, centred @ coordinates[:, :-1])
        squares = compute_sums_of_squares(test_grams, residuals @ coordinates.T).reshape(-1, repeat_count)
        errors[model] = squares.sum(axis=0) / comparison.n
        null_ranks = np.einsum("sii->s", refitted.null_projector).round()
        rank_deficient[model] = (null_ranks > dummy_count).reshape(-1, repeat_count).any(axis=0)
    equivalents = list(comparison.equivalent_model_indices)
    scale_factors = np.array([[fit.scale**-2] for fit in comparison.fits])
    yield Step((errors[equivalents] * scale_factors, rank_deficient[equivalents]))
