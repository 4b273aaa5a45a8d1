"""Thread-local scratch arrays, which avoid the page faults of repeated allocation."""

import math
import threading
from typing import Any

import numpy as np
from numpy.typing import NDArray

_CACHE_LINE_BYTES = 64
_thread_local = threading.local()


def get_scratch_array(name: str, *shape: int, dtype: type = float) -> NDArray[Any]:
    """Return an uninitialised array that is valid until this thread requests `name` again.

    Parameters
    ----------
    name
        Identifies the buffer. Each name must always be used with one `dtype`.
    *shape, dtype
        The shape and the element type.

    Returns
    -------
    NDArray
        A C-contiguous view of the buffer.
    """
    size, buffers = math.prod(shape), vars(_thread_local)
    if name not in buffers or len(buffers[name]) < size:
        # Alignment to a cache line makes SIMD instructions about 20% faster.
        padded: NDArray[Any] = np.empty(size + _CACHE_LINE_BYTES, dtype)
        buffers[name] = padded[-padded.ctypes.data % _CACHE_LINE_BYTES // padded.itemsize :]
    return buffers[name][:size].reshape(shape)


def create_circular_view(buffer: NDArray[Any], count: int) -> NDArray[Any]:
    """Create a view whose [i, k] is row (i + k) mod `count`, so that one ufunc call reaches every pair.

    Parameters
    ----------
    buffer
        Shape (count + padding, draws). The padding rows are overwritten with its first rows.
    count
        The number of rows that hold data.

    Returns
    -------
    NDArray
        Shape (count, padding + 1, draws).
    """
    padding = len(buffer) - count
    buffer[count:] = buffer[:padding]
    shape = (count, padding + 1, buffer.shape[1])
    return np.ndarray(shape, buffer.dtype, buffer.data, strides=(buffer.strides[0], *buffer.strides))
