import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from nnsel_gui.core.accumulator import Accumulator, iter_blocks

VALUES = np.random.default_rng(0).integers(10, size=200)
CHECKPOINTS = np.array([1, 2, 10, 64, 65, 150])


@given(st.integers(0, 200), st.integers(0, 200), st.integers(1, 70))
def test_interrupted_run_equals_the_cumulative_sum(pause, draws, block_size):
    accumulator = Accumulator()
    for stop in sorted([pause, draws]):
        for index, used in iter_blocks(accumulator.draws, stop, block_size):
            accumulator = accumulator.add_block(VALUES[index * block_size :][used], np.sum, CHECKPOINTS)
    assert (accumulator.draws, accumulator.total) == (stop, VALUES[:stop].sum())
    assert accumulator.history == tuple((count, VALUES[:count].sum()) for count in CHECKPOINTS if count <= stop)


def test_merge_offsets_the_later_history():
    merged = Accumulator(10, 4, ((5, 1),)).merge(Accumulator(6, 3, ((2, 2),)))
    assert (merged.draws, merged.total, merged.history) == (16, 7, ((5, 1), (12, 6)))
