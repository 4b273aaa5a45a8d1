"""Spiegelhalter and Smith's Bayes factor, from an imaginary training sample of observed rows."""

from collections.abc import Iterator

import numpy as np

from nnsel_gui.core.arrays import FloatArray, IntArray
from nnsel_gui.core.bayes.training.gram_matrices import GramBatch, Subspace
from nnsel_gui.core.bayes.training.space import TrainingSpace
from nnsel_gui.core.errors import Unavailable
from nnsel_gui.core.progress import Step
from nnsel_gui.core.streams import create_block_rng
from nnsel_gui.i18n import Message

_ACTIVITY = Message("Choosing imaginary training samples")
_HIGH_LEVERAGE_ROW_COUNT = 10_000
_MAX_CANDIDATES, _MIN_CANDIDATES = 2000, 150
_MAX_STARTS, _MIN_STARTS = 32, 2
_TARGET_COST = 6e8  # models × starts × candidates × size³, which is proportional to the run time
_MAX_COST = 5 * _TARGET_COST
_MIN_GAIN = 1e-6
_MIN_PIVOT = 1e-6


def iter_spiegelhalter_smith_steps(space: TrainingSpace, seed: int) -> Iterator[Step[FloatArray | Unavailable]]:
    """Compute each model's log Bayes factor over the encompassing model.

    Parameters
    ----------
    space
        The encompassing model's basis and the candidate models.
    seed
        The seed of the row search, which is used unless `space.is_enumerable`.

    Yields
    ------
    Step[ndarray | Unavailable]
        The last step has an array of shape (models,), or `Unavailable` if the search would exceed `_MAX_COST`.
    """
    rss = np.array([fit.rss for fit in space.fits])
    model_bases = [space.project_basis(fit)[:-1] for fit in space.fits]
    search = (
        _maximise_by_enumeration(space, model_bases)
        if space.is_enumerable
        else _maximise_by_exchange(space, model_bases, seed)
    )
    for step in search:
        result = step.result
        if isinstance(result, np.ndarray):
            result = (-(space.n * np.log(rss / space.encompassing_fit.rss) + result) / 2)[space.fit_indices]
        yield Step(result, step.completed, step.total, _ACTIVITY)


def _maximise_by_enumeration(
    space: TrainingSpace, model_bases: list[FloatArray]
) -> Iterator[Step[FloatArray | Unavailable]]:
    """Maximise log(det X_E(l)'X_E(l) / det X(l)'X(l)) over all samples l, for each of `model_bases`."""
    basis = np.ascontiguousarray(space.basis[:, :-1])
    subspaces = [Subspace.from_basis(model_basis) for model_basis in model_bases]
    max_log_ratios, completed = np.full(len(subspaces), -np.inf), 0
    for samples in space.iter_all_samples():
        grams = GramBatch(basis, samples)
        full_log_det = grams.log_det
        for index, subspace in enumerate(subspaces):
            max_log_ratios[index] = np.max(
                full_log_det - grams.compute_log_det_and_rss(subspace)[0], initial=max_log_ratios[index]
            )
        completed += len(samples)
        yield Step(None, completed, space.sample_count)
    yield Step(max_log_ratios, completed, space.sample_count)


def _maximise_by_exchange(
    space: TrainingSpace, model_bases: list[FloatArray], seed: int
) -> Iterator[Step[FloatArray | Unavailable]]:
    """Maximise the same log ratio locally, by row exchanges from several random starts."""
    submodels = [
        index for index, model_basis in enumerate(model_bases) if model_basis.shape[1] < space.encompassing_fit.p
    ]
    unit_cost = max(1, len(submodels)) * space.sample_size**3
    if unit_cost * _MIN_STARTS * _MIN_CANDIDATES > _MAX_COST:
        yield Step(Unavailable(Message("With so many large models, the search for training rows would take too long.")))
        return
    budget = _TARGET_COST / unit_cost
    candidate_count = min(space.n, int(np.clip(budget / 8, _MIN_CANDIDATES, _MAX_CANDIDATES)))
    rng = create_block_rng(seed, "imaginary")
    start_count = int(np.clip(budget / candidate_count, _MIN_STARTS, _MAX_STARTS))
    starts = np.array([space.draw_proper_sample(rng) for _ in range(start_count)])
    shared_rows = np.union1d(starts, space.propose_rows(rng, candidate_count // 2))
    high_leverage = np.argpartition(-space.leverages, min(space.n - 1, _HIGH_LEVERAGE_ROW_COUNT))[
        : _HIGH_LEVERAGE_ROW_COUNT + 1
    ]
    leverage_rows = space.basis[high_leverage, :-1]
    max_log_ratios = np.zeros(len(model_bases))
    for completed, index in enumerate(submodels):
        # The best candidates have high leverage in the orthogonal complement of the model.
        residuals = leverage_rows - leverage_rows @ model_bases[index] @ model_bases[index].T
        farthest = np.argsort(-np.einsum("ij,ij->i", residuals, residuals))
        row_count = candidate_count if candidate_count == space.n else candidate_count // 2
        rows = np.union1d(shared_rows, high_leverage[farthest[:row_count]])
        basis = space.basis[rows, :-1]
        for best in _run_fedorov_exchange(basis, basis @ model_bases[index], np.searchsorted(rows, starts)):
            max_log_ratios[index] = best
            yield Step(None, completed, len(submodels))
    yield Step(max_log_ratios, len(submodels), len(submodels))


def _run_fedorov_exchange(full_basis: FloatArray, model_basis: FloatArray, samples: IntArray) -> Iterator[float]:
    """Run Fedorov's exchange from all `samples` in parallel, yielding the maximum log ratio so far."""
    previous, best = np.full(len(samples), -np.inf), -np.inf
    while len(samples):
        full_r, model_r = (np.linalg.qr(x[samples], mode="r") for x in (full_basis, model_basis))
        pivots = np.abs(np.einsum("sii->si", full_r))
        with np.errstate(all="ignore"):
            ratios = 2 * (np.log(pivots).sum(axis=1) - np.linalg.slogdet(model_r).logabsdet)
        is_active = pivots.min(axis=1) > _MIN_PIVOT * pivots.max(axis=1)
        is_active &= ratios > previous + _MIN_GAIN
        samples, previous = samples[is_active], ratios[is_active]
        yield (best := previous.max(initial=best))
        gains = _compute_swap_ratios(full_basis, full_r[is_active], samples)
        gains[gains < _MIN_PIVOT] = 0  # these swaps would make X_E(l) rank-deficient
        gains /= np.maximum(_compute_swap_ratios(model_basis, model_r[is_active], samples), _MIN_PIVOT**2)
        indices = np.arange(len(samples))
        gains[indices[:, None], :, samples] = 0  # exclude rows that are already in the sample
        swaps = gains.reshape(len(samples), samples.shape[1] * len(full_basis)).argmax(axis=1)
        samples[indices, swaps // len(full_basis)] = swaps % len(full_basis)


def _compute_swap_ratios(basis: FloatArray, r_factors: FloatArray, samples: IntArray) -> FloatArray:
    """Compute the factor by which each swap changes det X(l)'X(l): shape (starts, leaving row, entering row)."""
    whitened = basis @ np.linalg.inv(r_factors)
    leverages = np.einsum("sij,sij->si", whitened, whitened)
    in_sample = np.arange(len(samples))[:, None], samples
    ratios = np.square(whitened[in_sample] @ whitened.mT)
    ratios += (1 - leverages[in_sample])[..., None] * (1 + leverages)[:, None]
    return ratios
