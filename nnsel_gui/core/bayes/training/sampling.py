"""Infinite streams of training samples, uniform over the proper ones."""

from collections.abc import Iterator
from itertools import count

import numpy as np

from nnsel_gui.core.arrays import FloatArray, IntArray
from nnsel_gui.core.bayes.training.gram_matrices import has_full_rank
from nnsel_gui.core.bayes.training.space import TrainingSpace
from nnsel_gui.core.streams import create_block_rng

BATCH_COUNT = 20  # for batch-means errors. Draw i is in batch i mod BATCH_COUNT, so each chain is in one batch
_PILOT_DRAWS = 200
_MIN_PROPER_FRACTION = 0.25
_BURN_IN_DRAWS = 60
_MIN_PIVOT = 1e-7
_MAX_INVERSE_ERROR = 1e-9


def are_proper_samples_rare(space: TrainingSpace, seed: int) -> bool:
    """Estimate from a pilot run whether rejection sampling is inefficient.

    Parameters
    ----------
    space
        The encompassing model's basis and the candidate models.
    seed
        The seed of the random streams.

    Returns
    -------
    bool
        Whether the proportion of proper samples is below `_MIN_PROPER_FRACTION`.
    """
    samples = _draw_row_subsets(space, create_block_rng(seed, "training trial"), _PILOT_DRAWS)
    return bool(has_full_rank(space.basis[samples]).mean() < _MIN_PROPER_FRACTION)


def iter_independent_samples(space: TrainingSpace, seed: int) -> Iterator[IntArray]:
    """Draw uniformly from all samples. The caller rejects the improper ones.

    Parameters
    ----------
    space
        The encompassing model's basis and the candidate models.
    seed
        The seed of the random streams.

    Yields
    ------
    ndarray, shape (block_size, sample_size)
        Row indices.
    """
    for block in count():
        yield _draw_row_subsets(space, create_block_rng(seed, "training", block), space.block_size)


def iter_mcmc_samples(space: TrainingSpace, seed: int) -> Iterator[IntArray]:
    """Draw proper samples from parallel Gibbs chains.

    Parameters
    ----------
    space
        The encompassing model's basis and the candidate models.
    seed
        The seed of the random streams.

    Yields
    ------
    ndarray, shape (samples, sample_size)
        Row indices. The blocks are empty during burn-in.
    """
    chains = _GibbsChains(space, create_block_rng(seed, "training chains"))
    for _ in range(_BURN_IN_DRAWS):
        yield chains.draw_next_samples()[:0]
    while True:
        iterations = max(1, space.block_size // len(chains.rows))
        yield np.vstack([chains.draw_next_samples() for _ in range(iterations)])


def _draw_row_subsets(space: TrainingSpace, rng: np.random.Generator, sample_count: int) -> IntArray:
    """Draw `sample_count` sets of distinct rows by Floyd's algorithm."""
    rows = np.empty((space.sample_size, sample_count), dtype=np.intp)
    for index, last in enumerate(range(space.n - space.sample_size, space.n)):
        drawn = rng.integers(last + 1, size=sample_count)
        rows[index] = np.where((rows[:index] == drawn).any(axis=0), last, drawn)
    return rows.T


class _GibbsChains:
    """Gibbs samplers that add a row, then drop a row whose removal leaves the sample proper.

    Dropping in proportion to the proposal probabilities makes the stationary distribution uniform. Each chain
    updates the inverse of its sample's matrix, which identifies the removable rows.
    """

    def __init__(self, space: TrainingSpace, rng: np.random.Generator) -> None:
        self._space, self._rng = space, rng
        chain_count = BATCH_COUNT * min(10, max(1, space.block_size // (2 * BATCH_COUNT)))
        self.rows = np.tile(space.draw_proper_sample(rng), (chain_count, 1))
        self._inverses = self._invert_samples(self.rows)

    def draw_next_samples(self) -> IntArray:
        """Advance every chain by ceil(sample_size / 2) swaps, and return its rows."""
        previous_rows, self.rows = self.rows, self.rows.copy()
        shape = ((self._space.sample_size + 1) // 2, len(previous_rows))
        with np.errstate(all="ignore"):
            for pair in zip(self._space.propose_rows(self._rng, shape), self._rng.random(shape), strict=True):
                self._swap_rows(*pair)
            self._refresh_inverses(previous_rows)
        return self.rows

    def _swap_rows(self, added: IntArray, uniforms: FloatArray) -> None:
        space, inverses = self._space, self._inverses
        # The added row as a combination of the sample's rows.
        coefficients = np.einsum("cj,jic->ic", space.basis[added], inverses)
        magnitudes = np.abs(coefficients)
        is_removable = magnitudes > _MIN_PIVOT * np.maximum(1, magnitudes.max(axis=0))
        cumulative = np.cumsum(is_removable * space.proposal_probabilities[self.rows.T], axis=0)
        dropped = (cumulative <= uniforms * (cumulative[-1] + space.proposal_probabilities[added])).sum(axis=0)
        moved = np.flatnonzero(dropped < space.sample_size)
        dropped = dropped[moved]
        self.rows[moved, dropped] = added[moved]
        pivot_columns = np.zeros_like(coefficients)
        pivot_columns[:, moved] = inverses[:, dropped, moved] / coefficients[dropped, moved]
        coefficients[dropped, moved] -= 1
        inverses -= pivot_columns[:, None] * coefficients

    def _refresh_inverses(self, previous_rows: IntArray) -> None:
        """Recompute inverses with accumulated rounding error, and reset singular samples to `previous_rows`."""
        matrices = self._space.basis[self.rows]
        ones = np.einsum("cij,jc->ci", matrices, self._inverses.sum(axis=1))
        inaccurate = np.flatnonzero(~(np.abs(ones - 1).max(axis=1) < _MAX_INVERSE_ERROR))
        if len(inaccurate):
            improper = inaccurate[~has_full_rank(matrices[inaccurate])]
            self.rows[improper] = previous_rows[improper]
            self._inverses[..., inaccurate] = self._invert_samples(self.rows[inaccurate])

    def _invert_samples(self, rows: IntArray) -> FloatArray:
        return np.ascontiguousarray(np.linalg.inv(self._space.basis[rows]).transpose(1, 2, 0))
