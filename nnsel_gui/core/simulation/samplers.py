"""Selection of the sampler and of its block size."""

from nnsel_gui.core.simulation.experiment import Experiment
from nnsel_gui.core.simulation.generating_process import GeneratingProcess
from nnsel_gui.core.simulation.reduced_sampler import ReducedSampler
from nnsel_gui.core.simulation.row_sampler import RowSampler

# `memory_cost` estimates the array elements stored per replicate, and `compute_cost` those written.
type Sampler = ReducedSampler | RowSampler
_BLOCK_ELEMENT_COUNT = 1 << 20
_MAX_BLOCK_SIZE = 1 << 13


def create_sampler(experiment: Experiment, process: GeneratingProcess) -> Sampler:
    """Create the cheapest sampler that supports every criterion.

    Parameters
    ----------
    experiment, process
        The candidates and criteria, and the true model.

    Returns
    -------
    Sampler
        A `RowSampler` if `experiment.needs_rows`, otherwise a `ReducedSampler`.
    """
    return (RowSampler if experiment.needs_rows else ReducedSampler)(experiment, process)


def get_block_size(sampler: Sampler) -> int:
    """Return a block size that fits the CPU cache and amortises the interpreter's overhead.

    Parameters
    ----------
    sampler
        Its `memory_cost` determines the size.

    Returns
    -------
    int
        The number of replicates per block, a power of two.
    """
    capacity = max(1, _BLOCK_ELEMENT_COUNT // sampler.memory_cost)
    return min(1 << capacity.bit_length() - 1, _MAX_BLOCK_SIZE)
