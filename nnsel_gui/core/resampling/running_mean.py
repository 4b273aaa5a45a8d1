"""Resumable running means of Monte Carlo draws."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from nnsel_gui.core.accumulator import Accumulator, iter_blocks
from nnsel_gui.core.arrays import FloatArray
from nnsel_gui.core.progress import Step
from nnsel_gui.core.scaling import compute_norms
from nnsel_gui.i18n import Message

type BlockSampler = Callable[[int], Iterator[Step[FloatArray]]]  # block index → its draws, on axis 0
_CHECKPOINTS = np.unique(np.geomspace(2, 1e9, 120).round().astype(int))  # draw counts kept in `history`


@dataclass(frozen=True)
class RunningMean:
    """The count, sum and Euclidean norm of the draws so far."""

    draws: int = 0
    sums: Any = 0.0
    norm: Any = 0.0  # the root of the sum of squares, which could itself overflow

    @property
    def values(self) -> FloatArray:
        """The means, with the shape of one draw."""
        return self.sums / self.draws

    @property
    def standard_errors(self) -> FloatArray:
        """Monte Carlo standard errors; NaN after a single draw."""
        rms, mean = self.norm / np.sqrt(self.draws), np.abs(self.values)
        std = np.sqrt(np.maximum(rms - mean, 0)) * np.sqrt(rms + mean)
        return std / np.sqrt(self.draws - 1 or np.nan)

    def __add__(self, other: RunningMean) -> RunningMean:
        return RunningMean(self.draws + other.draws, self.sums + other.sums, np.hypot(self.norm, other.norm))


def _summarize_draws(draws: FloatArray) -> RunningMean:
    return RunningMean(len(draws), draws.sum(axis=0), compute_norms(draws, axis=0))


def accumulate_draws(
    sample_block: BlockSampler, block_size: int, draws: int, activity: Message, previous: Accumulator | None = None
) -> Iterator[Step[Accumulator]]:
    """Average draws that are generated in fixed-size blocks.

    Parameters
    ----------
    sample_block
        Generates the block with a given index.
    block_size
        The number of draws in a block.
    draws
        The total number of draws, including those of `previous`.
    activity
        The label of the progress steps.
    previous
        A result to resume from. It is ignored if it has more than `draws` draws.

    Yields
    ------
    Step[Accumulator]
        The completed blocks, with a `RunningMean` as the total.
    """
    result = previous if previous and previous.draws <= draws else Accumulator(total=RunningMean())
    for block_index, used in iter_blocks(result.draws, draws, block_size):
        for step in sample_block(block_index):
            if step.result is not None:
                result = result.add_block(step.result[used], _summarize_draws, _CHECKPOINTS)
            yield Step(result if result.draws else None, result.draws, draws, activity)
    yield Step(result, draws, draws, activity)


def compute_win_fractions(losses: FloatArray) -> FloatArray:
    """Indicate the lowest loss along axis 0.

    Parameters
    ----------
    losses : (models, ...)
        NaN is never the lowest.

    Returns
    -------
    (models, ...)
        1 for the lowest loss, divided equally among ties, and 0 elsewhere.
    """
    minimum = np.fmin.reduce(losses)
    is_best = losses <= minimum + 1e-11 * np.abs(minimum)
    return is_best / np.maximum(is_best.sum(axis=0), 1)
