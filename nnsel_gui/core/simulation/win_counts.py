"""Pairwise win counts for a block of replicates.

Model i is compared with models i + 1 to i + model_count // 2, modulo model_count, which covers every pair. In the
packed counts, column 0 holds each model's selections and column k its wins over model i + k.
"""

import numpy as np

from nnsel_gui.core.arrays import BoolArray, FloatArray, IntArray
from nnsel_gui.core.simulation.buffers import create_circular_view, get_scratch_array

_MAX_BATCH_COMPARISONS = 1 << 20  # so that a batch fits the CPU cache
_UFUNC_BUFFER_SIZE = 256  # numpy copies rows that are shorter than its buffer


def get_loss_buffer(model_count: int, draws: int) -> FloatArray:
    """Return this thread's scratch array for a block of losses.

    Parameters
    ----------
    model_count, draws
        The numbers of models and of replicates.

    Returns
    -------
    FloatArray
        Shape (model_count + model_count // 2, draws). The losses go in the first `model_count` rows.
    """
    return get_scratch_array("losses", model_count + model_count // 2, draws)


def count_wins(buffer: FloatArray, model_count: int, can_tie: bool) -> FloatArray:
    """Count the selections and the pairwise wins. The lower loss wins.

    Parameters
    ----------
    buffer
        From `get_loss_buffer`, holding the losses. It is modified.
    model_count
        The number of models.
    can_tie
        Whether losses can be equal or NaN. A tie counts half, and NaN loses to any number.

    Returns
    -------
    FloatArray
        The packed counts, shape (model_count, 1 + model_count // 2).
    """
    losses = buffer[:model_count]
    if can_tie:
        np.fmin(losses, np.inf, out=losses)
    shifted = create_circular_view(buffer, model_count)[:, 1:]
    counts = np.empty((model_count, 1 + model_count // 2))
    counts[:, 0] = count_selections(losses, can_tie)
    counts[:, 1:] = _count_comparisons(np.less, losses, shifted)
    if can_tie:
        counts[:, 1:] += _count_comparisons(np.equal, losses, shifted) / 2
    return counts


def count_selections(losses: FloatArray, can_tie: bool) -> FloatArray:
    """Count the replicates in which each model has the lowest loss. NaN is never the lowest.

    Parameters
    ----------
    losses
        Shape (model_count, draws).
    can_tie
        Whether losses can be equal. Tied models share the replicate equally.

    Returns
    -------
    FloatArray
        Shape (model_count,).
    """
    minimum = np.fmin.reduce(losses, axis=0, initial=np.finfo(float).max)
    if not can_tie:
        return _count_comparisons(np.equal, losses, minimum[None, None])[:, 0]
    is_best = losses == minimum
    return is_best @ (1 / np.maximum(is_best.sum(axis=0), 1))


def unpack_win_counts(counts: FloatArray, draws: float, model_indices: IntArray) -> FloatArray:
    """Extract rows of the full win matrix.

    Parameters
    ----------
    counts, draws
        Packed counts, and their number of replicates.
    model_indices
        The rows, shape (row_count,).

    Returns
    -------
    FloatArray
        Shape (row_count, model_count). A model's count against itself is `draws` / 2.
    """
    model_count = len(counts)
    opponents = np.arange(model_count)
    offsets = (opponents - model_indices[:, None]) % model_count
    is_stored = offsets <= model_count // 2
    stored = counts[np.where(is_stored, model_indices[:, None], opponents), np.minimum(offsets, model_count - offsets)]
    return np.where(offsets == 0, draws / 2, np.where(is_stored, stored, draws - stored))


def count_cumulative_wins(losses: FloatArray, model_index: int, checkpoints: IntArray, can_tie: bool) -> FloatArray:
    """Count one model's wins over every model, up to each checkpoint.

    Parameters
    ----------
    losses
        Shape (model_count, draws).
    model_index
        The model whose wins are counted.
    checkpoints
        Increasing numbers of replicates, shape (checkpoint_count,).
    can_tie
        Whether losses can be equal. A tie counts half.

    Returns
    -------
    FloatArray
        Shape (checkpoint_count, model_count).
    """
    losses = losses[:, : checkpoints[-1]]
    starts = np.append(0, checkpoints[:-1])

    def count_cumulative(events: BoolArray) -> IntArray:
        return np.add.reduceat(events, starts, axis=1, dtype=np.int32).cumsum(axis=1).T

    wins = count_cumulative(losses[model_index] < losses).astype(float)
    if can_tie:
        wins += count_cumulative(losses[model_index] == losses) / 2
    wins[:, model_index] = checkpoints / 2
    return wins


def _count_comparisons(compare: np.ufunc, losses: FloatArray, others: FloatArray) -> FloatArray:
    """Count where `compare(losses, others)` holds, 64 replicates per word. The shape is (models, others)."""
    (model_count, draws), width = losses.shape, others.shape[1]
    word_count = -(-draws // 64)
    batch_size = model_count if len(others) == 1 else max(1, _MAX_BATCH_COMPARISONS // (64 * word_count * width))
    counts = np.empty((model_count, width))
    for start in range(0, model_count, batch_size):
        batch = slice(start, start + batch_size)
        bits = get_scratch_array("bits", *counts[batch].shape, 64 * word_count, dtype=bool)
        bits[..., draws:] = False
        with np.errstate():  # restores the ufunc buffer size on exit
            np.setbufsize(_UFUNC_BUFFER_SIZE)
            compare(losses[batch, None], others[batch], out=bits[..., :draws])
        bit_counts = np.bitwise_count(np.packbits(bits, bitorder="little").view(np.uint64))
        counts[batch] = bit_counts.reshape(*bits.shape[:2], word_count).sum(axis=2, dtype=np.uint16)
    return counts
