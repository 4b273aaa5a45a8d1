import itertools
import threading
import time

import pytest

from nnsel_gui.core.errors import InputError
from nnsel_gui.core.progress import Step
from nnsel_gui.ui.worker import Worker


@pytest.fixture
def worker():
    worker = Worker()
    yield worker
    worker.shut_down()


def iter_infinite_steps(closed):
    try:
        for count in itertools.count(1):
            time.sleep(0.001)
            yield Step(count, count)
    finally:
        closed.append(threading.current_thread())


def test_job_runs_on_worker_thread_and_callback_on_main_thread(worker, qtbot):
    threads = []
    worker.submit_call(
        threading.current_thread, lambda job_thread: threads.extend([job_thread, threading.current_thread()])
    )
    qtbot.waitUntil(lambda: bool(threads))
    assert threads[0] is not threads[1] is threading.main_thread()


def test_infinite_job_pauses_lets_others_run_and_closes_on_stop(worker, qtbot):
    closed, steps, events = [], [], []
    job = worker.start_job(lambda: iter_infinite_steps(closed), on_step=steps.append, on_stop=lambda: events.append(0))
    qtbot.waitUntil(lambda: bool(steps))
    job.set_paused()
    worker.submit_call(lambda: job.step, events.append)
    qtbot.waitUntil(lambda: bool(events))
    qtbot.wait(30)
    assert job.step is events[0]
    job.stop()
    delivered_count = len(steps)
    qtbot.waitUntil(lambda: bool(closed))
    qtbot.wait(30)
    assert (events[1:], len(steps)) == ([0], delivered_count)
    assert closed[0] is not threading.main_thread()


def test_a_job_cancelled_after_it_finished_delivers_nothing(worker, qtbot):
    results = []
    job = worker.submit_call(lambda: 1, results.append)
    while not job.is_finished:
        time.sleep(0.001)
    job.cancel()
    worker.submit_call(lambda: 2, results.append)
    qtbot.waitUntil(lambda: bool(results))
    assert results == [2]


def test_memory_error_becomes_input_error(worker, qtbot):
    errors = []
    worker.submit_call(lambda: bytearray(2**62), on_error=errors.append)
    qtbot.waitUntil(lambda: bool(errors))
    assert isinstance(errors[0], InputError)
    assert "memory" in str(errors[0])
