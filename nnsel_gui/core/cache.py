"""The cache for every intermediate and final result."""

from collections.abc import Callable, Hashable
from typing import Any


class ResultCache:
    """A least-recently-used cache, for use by one thread.

    Parameters
    ----------
    max_size
        The number of entries kept, or None for all of them.
    """

    def __init__(self, max_size: int | None = None) -> None:
        self._max_size = max_size
        self._entries: dict[Hashable, Any] = {}

    def __contains__(self, key: Hashable) -> bool:
        return key in self._entries

    def get(self, key: Hashable) -> Any:
        """Return the value stored under `key`, or None."""
        return self._entries.get(key)

    def store[T](self, key: Hashable, value: T) -> T:
        """Store `value` under `key` as the most recent entry, and return it."""
        self._entries.pop(key, None)
        self._entries[key] = value
        if self._max_size is not None and len(self._entries) > self._max_size:
            del self._entries[next(iter(self._entries))]
        return value

    def get_or_compute[T](self, key: Hashable, compute: Callable[[], T]) -> T:
        """Return the value stored under `key`, calling `compute` if there is none.

        Parameters
        ----------
        key
            Identifies every input that `compute` depends on.
        compute
            Takes no arguments and returns the value.
        """
        return self.store(key, self._entries[key] if key in self._entries else compute())

    def get_partition(self, name: Hashable, max_size: int | None = None) -> ResultCache:
        """Return the nested cache called `name`, whose entries have their own `max_size`."""
        return self.get_or_compute(name, lambda: ResultCache(max_size))
