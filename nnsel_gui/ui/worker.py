"""The worker thread. It iterates generators and touches no Qt object; a timer reads its results."""

import os
import sys
import threading
import time
from collections.abc import Callable, Generator, Iterable
from enum import Enum, auto
from typing import Any

from PySide6.QtCore import QObject, Qt, QTimer, Signal

from nnsel_gui.core.errors import InputError
from nnsel_gui.core.progress import Step
from nnsel_gui.i18n import Message

_POLL_MS = 4
_NICENESS = 8  # lets the UI thread preempt a run that uses every core
_PRIORITY_SECONDS = 0.1
# Seconds between snapshots during and after a job's first second. Drawing them slows the job.
_SNAPSHOT_INTERVALS = (0.1, 0.25)


class Effect(Enum):
    """What would be lost if a job were cancelled. `PendingWork` waits for jobs by their effect."""

    EDIT = auto()  # a change to the study or to its saved runs
    SAVE = auto()
    EXPORT = auto()


class Job:
    """One execution of a step generator. No callback is called after `cancel`."""

    def __init__(
        self,
        make_steps: Callable[[], Iterable[Step[Any]]],
        on_step: Callable[[Step[Any]], object] | None,
        on_done: Callable[[Any], object] | None,
        on_error: Callable[[InputError], object] | None,
        on_stop: Callable[[], object] | None,
        on_change: Callable[[], object],
        effect: Effect | None,
    ) -> None:
        self.on_stop, self.effect = on_stop, effect
        self.on_step, self.on_done, self.on_error = on_step, on_done, on_error
        self.start_time = time.monotonic()
        self.is_paused = self.is_cancelled = False
        self.is_suspended = False  # paused only because its page is hidden
        self.is_finished = False  # the worker thread no longer uses it
        self.step: Step[Any] = Step(None)  # the latest step, with the latest result that is not None
        self.error: Exception | None = None
        self.seconds_used = self.last_run_time = 0.0
        self.delivered_step, self.next_delivery_time = self.step, 0.0
        self._steps, self._on_change = _defer_steps(make_steps), on_change

    def cancel(self) -> None:
        self.is_cancelled = True
        self._on_change()

    def stop(self) -> None:
        """Cancel at the user's request, and call `on_stop`."""
        if not self.is_cancelled:
            self.cancel()
            if self.on_stop:
                self.on_stop()

    def set_paused(self, paused: bool = True) -> None:
        if paused != self.is_paused:
            self.is_paused = paused
            self._on_change()

    def run_step(self) -> None:
        """Advance the generator by one step, on the worker thread."""
        start = time.perf_counter()
        try:
            if self.is_cancelled:
                self._steps.close()
            step = next(self._steps)
            result = self.step.result if step.result is None else step.result
            self.step = step.with_result(result)
        except StopIteration:
            self.is_finished = True
        except Exception as error:
            self.error = error
            self.is_finished = True
        self.last_run_time = time.perf_counter()
        self.seconds_used += self.last_run_time - start


def _defer_steps(make_steps: Callable[[], Iterable[Step[Any]]]) -> Generator[Step[Any]]:
    yield from make_steps()


class Worker(QObject):
    """Runs jobs round-robin, one step at a time, so that a long job never blocks a short one."""

    progressed = Signal()  # a job took a step, was paused or ended

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self._queue, self._has_changes = _JobQueue(), False
        self._timer = QTimer(self, interval=_POLL_MS, timerType=Qt.TimerType.PreciseTimer)
        # Queued: a timer does not fire while its slot runs, and a callback may open a modal dialog.
        self._timer.timeout.connect(self._deliver_results, Qt.ConnectionType.QueuedConnection)

    @property
    def jobs(self) -> tuple[Job, ...]:
        """The jobs that are neither delivered nor cancelled, oldest first."""
        return tuple(job for job in self._queue.jobs if not job.is_cancelled)

    @property
    def is_busy(self) -> bool:
        return any(not job.is_paused for job in self.jobs)

    def start_job[T](
        self,
        make_steps: Callable[[], Iterable[Step[T]]],
        *,
        on_step: Callable[[Step[T]], object] | None = None,
        on_done: Callable[[T], object] | None = None,
        on_error: Callable[[InputError], object] | None = None,
        on_stop: Callable[[], object] | None = None,
        effect: Effect | None = None,
    ) -> Job:
        """`make_steps` is called on the worker thread, and the callbacks on this one.

        A job with `on_stop` is one that the user may stop, from the status bar.
        A job with an `effect` is completed before the study is closed or replaced.
        `on_error` always receives an InputError. An exception other than InputError, OSError or
        MemoryError is a bug, and is then also raised on this thread for `sys.excepthook`.
        """
        job = Job(make_steps, on_step, on_done, on_error, on_stop, self._on_job_changed, effect)
        self._queue.add_job(job)
        self._timer.start()
        return job

    def submit_call[T](
        self,
        function: Callable[[], T],
        on_done: Callable[[T], object] | None = None,
        on_error: Callable[[InputError], object] | None = None,
        *,
        effect: Effect | None = None,
    ) -> Job:
        """Start a job whose only step calls `function`."""
        return self.start_job(lambda: [Step(function())], on_done=on_done, on_error=on_error, effect=effect)

    def shut_down(self) -> None:
        """Cancel all jobs, and join the worker thread."""
        self._queue.close()
        self._timer.stop()

    def _on_job_changed(self) -> None:
        self._queue.wake_event.set()
        self._has_changes = True

    def _deliver_results(self) -> None:
        now = time.monotonic()
        for job in self._queue.jobs:
            if job not in self._queue.jobs:
                continue  # a callback's dialog ran the event loop, which delivered it
            if job.is_finished:
                self._queue.remove_job(job)
                self._finish_job(job)
            elif not job.is_cancelled and job.step is not job.delivered_step and now >= job.next_delivery_time:
                job.delivered_step = job.step
                if job.delivered_step.result is not None or job.delivered_step.total:
                    job.next_delivery_time = now + _SNAPSHOT_INTERVALS[job.seconds_used > 1]
                if job.on_step:
                    job.on_step(job.delivered_step)
                self._has_changes = True
        if self._has_changes:
            self._has_changes = False
            self.progressed.emit()
        if not self._queue.jobs:
            self._timer.stop()

    def _finish_job(self, job: Job) -> None:
        error = job.error
        self._on_job_changed()
        if job.is_cancelled:
            return
        if error is None:
            if job.on_done:
                job.on_done(job.step.result)
            return
        if job.on_error:
            job.on_error(to_input_error(error))
        if not (job.on_error and isinstance(error, InputError | OSError | MemoryError)):
            raise error


def to_input_error(error: Exception) -> InputError:
    match error:
        case InputError():
            return error
        case MemoryError():
            return InputError(Message("There is not enough memory for this operation."))
        case OSError():
            return InputError(Message(t"The operating system reported an error: {error}"))
    return InputError(Message("An unexpected error occurred. Your work is unchanged."))


class _JobQueue:
    """The state shared with the worker thread. Only the UI thread assigns `jobs`."""

    def __init__(self) -> None:
        self.jobs: tuple[Job, ...] = ()
        self.wake_event = threading.Event()
        self._is_closed = False
        self._thread = threading.Thread(target=self._run_loop, name="nnsel worker", daemon=True)

    def add_job(self, job: Job) -> None:
        if self._is_closed:
            job.cancel()
            return
        self.jobs = (*self.jobs, job)
        self.wake_event.set()
        if self._thread.ident is None:
            self._thread.start()

    def remove_job(self, job: Job) -> None:
        self.jobs = tuple(other for other in self.jobs if other is not job)

    def close(self) -> None:
        for job in self.jobs:
            job.cancel()
        self._is_closed = True
        self.wake_event.set()
        if self._thread.is_alive():
            self._thread.join()
        self.jobs = ()

    def _run_loop(self) -> None:
        if sys.platform == "linux":  # on Linux, niceness applies only to this thread and those that it starts
            os.nice(_NICENESS)
        while True:
            self.wake_event.clear()
            is_closed = self._is_closed
            if not self._run_next_step():
                if is_closed:
                    return
                self.wake_event.wait()

    def _run_next_step(self) -> bool:
        ready = [job for job in self.jobs if not job.is_finished and (job.is_cancelled or not job.is_paused)]
        if ready:
            min(ready, key=_get_scheduling_key).run_step()
        return bool(ready)


def _get_scheduling_key(job: Job) -> float:
    """Prioritise jobs that have used less than `_PRIORITY_SECONDS`; otherwise the least recently run."""
    return 0.0 if job.is_cancelled or job.seconds_used < _PRIORITY_SECONDS else job.last_run_time
