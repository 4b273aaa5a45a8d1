"""Long work is a generator of steps. A caller cancels it by no longer iterating."""

from collections import deque
from collections.abc import Generator, Iterable
from dataclasses import dataclass
from typing import Any

from nnsel_gui.i18n import Message


@dataclass(frozen=True)
class Step[T]:
    """An immutable snapshot. The last step holds the final result; earlier ones may hold None."""

    result: T | None
    completed: int = 0
    total: int = 0
    activity: Message | None = None  # "Simulating", shown beside "3,200 of 10,000"

    def with_result[R](self, result: R | None) -> Step[R]:
        """Return the same progress with `result`, for the job that this one is part of."""
        return Step(result, self.completed, self.total, self.activity)

    def without_result(self) -> Step[Any]:
        """Return the same progress with no result."""
        return self.with_result(None)


def forward_progress[T](steps: Iterable[Step[T]]) -> Generator[Step[Any], None, T]:
    """Run one job inside another: `result = yield from forward_progress(steps)`.

    Parameters
    ----------
    steps
        The inner job. Its steps are passed on without their results.

    Returns
    -------
    T
        The result of its last step.
    """
    for step in steps:
        yield step.without_result()
    assert step.result is not None
    return step.result


def run_to_completion[T](steps: Iterable[Step[T]]) -> T:
    """Exhaust `steps`.

    Parameters
    ----------
    steps
        A job with at least one step.

    Returns
    -------
    T
        The result of its last step.
    """
    result = deque(steps, maxlen=1)[0].result
    assert result is not None
    return result
