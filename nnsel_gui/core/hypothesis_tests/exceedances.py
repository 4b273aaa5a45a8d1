"""Counting the simulated statistics that are at least as extreme as the observed one."""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from nnsel_gui.core.accumulator import Accumulator, iter_blocks
from nnsel_gui.core.arrays import BoolArray, FloatArray
from nnsel_gui.core.methods import Method, register_method
from nnsel_gui.core.streams import create_block_rng
from nnsel_gui.i18n import Message

SIMULATED_P_VALUE = register_method(
    Method(
        id="simulated_p",
        label=Message("Simulated p-value"),
        formula=r"p = \frac{1 + «count»}{1 + «B»}",
        interpretation=Message(
            "B data sets were simulated under the null model, and the count is of those whose statistic was at least "
            "as extreme as the observed one. A small p-value rejects the null."
        ),
        assumptions=Message("Those of the test, with the fitted null model as the data-generating process."),
        references="Davison, A. C. and Hinkley, D. V. (1997). Bootstrap Methods and their Application. "
        "Cambridge University Press.",
        software_notes=Message(
            "R and gretl print the asymptotic p-value, which in a small sample can reject a true model far too often."
        ),
        runs_by_default=False,
    )
)

_CHECKPOINTS = np.unique(np.geomspace(10, 1e10, 361).astype(np.int64))


@dataclass(frozen=True)
class ExceedanceCounter(Accumulator):
    """Its total is the number of draws that are at least as extreme as the observed statistic."""

    @property
    def p_value(self) -> float:
        """The Monte Carlo p-value, which counts the observed statistic as one more draw."""
        return (1 + self.total) / (1 + self.draws)

    @property
    def standard_error(self) -> float:
        """The Monte Carlo standard error of `p_value`."""
        return math.sqrt(self.p_value * (1 - self.p_value) / max(self.draws, 1))

    def with_draws(self, is_extreme: BoolArray) -> ExceedanceCounter:
        """Add a block of draws.

        Parameters
        ----------
        is_extreme : ndarray of bool, shape (draws,)
            Whether each draw is an exceedance.

        Returns
        -------
        ExceedanceCounter
            A new counter.
        """
        return self.add_block(is_extreme, lambda block: int(np.count_nonzero(block)), _CHECKPOINTS)


@dataclass(frozen=True)
class NullDistribution:
    """The null distribution of one or more statistics that share their draws."""

    observed: Mapping[str, float]
    draw_statistics: Callable[[np.random.Generator, int], Mapping[str, FloatArray]]
    block_size: int  # draws that share a random stream


def is_as_extreme(simulated: FloatArray, observed: float) -> BoolArray:
    """Compare simulated statistics with the observed one, by absolute value.

    Parameters
    ----------
    simulated : ndarray, shape (draws,)
        The simulated statistics.
    observed
        The observed statistic.

    Returns
    -------
    ndarray of bool, shape (draws,)
        True also for a tie within rounding error, and for NaN.
    """
    return ~(np.abs(simulated) < abs(observed) * (1 - 1e-5))


def count_exceedances(
    distribution: NullDistribution, draws: int, seed: int, previous: Mapping[str, ExceedanceCounter] | None = None
) -> Iterator[Mapping[str, ExceedanceCounter]]:
    """Simulate a null distribution in blocks.

    Parameters
    ----------
    distribution
        The statistics to draw, and their observed values.
    draws
        The total number of draws, including those of `previous`.
    seed
        The seed of the random streams.
    previous
        Counters to resume from. The result equals that of an uninterrupted run.

    Yields
    ------
    mapping of str to ExceedanceCounter
        The counter of each statistic, after each block.
    """
    counters = previous or dict.fromkeys(distribution.observed, ExceedanceCounter())
    for block_index, used in iter_blocks(next(iter(counters.values())).draws, draws, distribution.block_size):
        with np.errstate(all="ignore"):
            simulated = distribution.draw_statistics(
                create_block_rng(seed, "tests", block_index), distribution.block_size
            )
        counters = {
            key: counter.with_draws(is_as_extreme(simulated[key][used], distribution.observed[key]))
            for key, counter in counters.items()
        }
        yield counters
