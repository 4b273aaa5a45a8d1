"""The resumable accumulator of every Monte Carlo estimate, with the trace that convergence plots show."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from nnsel_gui.core.arrays import IntArray


@dataclass(frozen=True, eq=False)
class Accumulator:
    """A total over Monte Carlo draws.

    Attributes
    ----------
    draws
        The number of draws.
    total
        Their sum, or any other summary that supports `+`.
    history
        The number of draws and the `traced_total` at each checkpoint.
    """

    draws: int = 0
    total: Any = 0
    history: tuple[tuple[int, Any], ...] = ()

    @property
    def traced_total(self) -> Any:
        """What `history` records. A subclass whose total is large records a part of it."""
        return self.total

    def merge(self, later: Self) -> Self:
        """Append the draws of another accumulator.

        Parameters
        ----------
        later
            The draws that follow these, with checkpoints counted from its own start.

        Returns
        -------
        Accumulator
            The sum of the totals, with the histories concatenated.
        """
        if not self.draws:
            return later
        base = self.traced_total if later.history else None
        history = (*self.history, *((self.draws + draws, base + total) for draws, total in later.history))
        return replace(self, draws=self.draws + later.draws, total=self.total + later.total, history=history)

    def add_block(self, values: np.ndarray, summarize: Callable[[np.ndarray], Any], checkpoints: IntArray) -> Self:
        """Append a block of draws.

        Parameters
        ----------
        values : ndarray, shape (draw_count, ...)
            The new draws.
        summarize
            Maps consecutive draws to their total.
        checkpoints : ndarray of int
            The increasing numbers of draws at which to record the total.

        Returns
        -------
        Accumulator
            A new accumulator.
        """
        first, last = np.searchsorted(checkpoints, [self.draws, self.draws + len(values)], "right")
        total, history, start = self.total, list(self.history), 0
        for checkpoint in checkpoints[first:last].tolist():
            total, start = total + summarize(values[start : checkpoint - self.draws]), checkpoint - self.draws
            history.append((checkpoint, total))
        total = total + summarize(values[start:])
        return replace(self, draws=self.draws + len(values), total=total, history=tuple(history))


def iter_blocks(completed: int, draws: int, block_size: int) -> Iterator[tuple[int, slice]]:
    """Divide the remaining draws into fixed-size blocks, so that a resumed run equals an uninterrupted one.

    Parameters
    ----------
    completed, draws
        The numbers of draws so far, and in all.
    block_size
        The number of draws that share a random stream.

    Yields
    ------
    block_index : int
        Selects the random stream.
    used : slice
        The draws of that block to accumulate.
    """
    while completed < draws:
        block_index, start = divmod(completed, block_size)
        stop = min(block_size, start + draws - completed)
        yield block_index, slice(start, stop)
        completed += stop - start
