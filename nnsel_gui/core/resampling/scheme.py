"""Which rows are resampled together, and how their errors are made independent."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from nnsel_gui.core.arrays import FloatArray, IntArray


@dataclass(frozen=True, eq=False)
class ResamplingScheme:
    """The default resamples single rows.

    Attributes
    ----------
    block_length
        The number of consecutive rows that are resampled together.
    unit_codes
        If given, rows with equal codes are resampled together instead; shape (n,), from 0 without omissions.
    is_grouped
        Whether the units are whole groups, so that a row must be predicted without the rest of its unit.
    has_group_dummies
        Whether every model has a dummy for each unit, so that only deviations from a unit's mean can be predicted.
    whiten_rows
        If given, it is applied to the weighted rows, of shape (..., n), before any model is refitted.
    """

    block_length: int = 1
    unit_codes: IntArray | None = None
    is_grouped: bool = False
    has_group_dummies: bool = False
    whiten_rows: Callable[[FloatArray], FloatArray] | None = None

    def count_units(self, n: int) -> int:
        """Return the number of `unit_codes`, or the row count `n` if there are none."""
        return n if self.unit_codes is None else int(self.unit_codes.max()) + 1

    def draw_unit_ranks(self, rng: np.random.Generator, count: int) -> IntArray:
        """Permute the units of `unit_codes`.

        Parameters
        ----------
        rng
            The random stream.
        count
            The number of permutations.

        Returns
        -------
        (count, n)
            The position of each row's unit in each permutation.
        """
        assert self.unit_codes is not None
        units = np.arange(self.count_units(0))
        return rng.permuted(np.broadcast_to(units, (count, len(units))), axis=1)[:, self.unit_codes]


def build_block_codes(time_steps: IntArray, block_length: int) -> IntArray:
    """Divide each series into blocks of consecutive rows.

    Parameters
    ----------
    time_steps
        0 on the first row of each series; shape (n,).
    block_length
        The least number of rows in a block, unless the series is shorter.

    Returns
    -------
    (n,)
        Each row's block, in ascending order.
    """
    starts = np.flatnonzero(time_steps == 0)
    lengths = np.diff(starts, append=len(time_steps))
    counts, series = np.maximum(lengths // block_length, 1), np.repeat(np.arange(len(starts)), lengths)
    offsets = np.arange(len(time_steps)) - starts[series]
    return (np.cumsum(counts) - counts)[series] + offsets * counts[series] // lengths[series]
