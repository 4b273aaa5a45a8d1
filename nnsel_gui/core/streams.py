"""Random streams and parallel mapping whose results depend only on the seed, not on threads or timing."""

import os
import threading
import zlib
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import cached_property

import numpy as np
from threadpoolctl import ThreadpoolController

# Freeing a block this large raises glibc's mmap threshold, so that smaller arrays reuse heap memory.
np.empty(1 << 21)


def create_block_rng(seed: int, stream_name: str, *block_indices: int) -> np.random.Generator:
    """Create the random stream of one fixed-size block of draws.

    Parameters
    ----------
    seed
        The user's seed.
    stream_name
        Distinguishes the uses of one seed. Changing it changes the draws.
    *block_indices
        Non-negative integers that identify the block.

    Returns
    -------
    Generator
        Independent of the stream for any other arguments.
    """
    return np.random.Generator(np.random.SFC64([seed, zlib.crc32(stream_name.encode()), *block_indices]))


def get_cpu_count() -> int:
    """Return the number of CPUs that this process may use."""
    return os.process_cpu_count() or 1


class _BlasThreadLimiter:
    """Limits BLAS to one thread, to avoid oversubscription.

    It is reference-counted, because runs overlap and end in any order.
    """

    def __init__(self) -> None:
        self._lock, self._active_count, self._exit_stack = threading.RLock(), 0, ExitStack()

    @cached_property
    def _controller(self) -> ThreadpoolController:
        return ThreadpoolController()

    def __enter__(self) -> None:
        with self._lock:
            self._active_count += 1
            if self._active_count == 1:
                self._exit_stack.enter_context(self._controller.limit(limits=1, user_api="blas"))

    def __exit__(self, *exception: object) -> None:
        with self._lock:
            self._active_count -= 1
            if not self._active_count:
                self._exit_stack.close()


single_threaded_blas = _BlasThreadLimiter()


def map_parallel[Job, Result](
    function: Callable[[Job], Result], jobs: Iterable[Job], thread_count: int | None = None
) -> Iterator[Result]:
    """Map a function over jobs on a thread pool, with bounded prefetching.

    Parameters
    ----------
    function
        Called with each job. It must be thread-safe.
    jobs
        Consumed at most 2 · `thread_count` items ahead of the caller.
    thread_count
        By default, the number of CPUs.

    Yields
    ------
    Result
        In the order of `jobs`.
    """
    thread_count = thread_count or get_cpu_count()
    with single_threaded_blas:
        if thread_count == 1:
            yield from map(function, jobs)
            return
        executor = ThreadPoolExecutor(thread_count)
        try:
            yield from executor.map(function, jobs, buffersize=2 * thread_count)
        finally:
            executor.shutdown(cancel_futures=True)
