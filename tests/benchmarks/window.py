"""Times a long simulation through the window and the command's code, and the event loop's latency."""

import gc
import tempfile
import time
from functools import partial
from itertools import pairwise
from pathlib import Path

from PySide6.QtCore import QEventLoop, Qt, QTimer

from nnsel_gui.analysis.registry import ANALYSES
from nnsel_gui.analysis.selection import get_command_settings
from nnsel_gui.api import iter_command_steps
from nnsel_gui.core.progress import run_to_completion
from nnsel_gui.storage.loading import iter_load_steps
from nnsel_gui.ui.application import create_application
from nnsel_gui.ui.main_window import MainWindow
from nnsel_gui.ui.self_test import wait_until_idle
from tests.benchmarks.harness import format_duration, measure_best_time
from tests.benchmarks.pages import generate_data_and_formulas

DRAWS = {2: 120_000_000, 14: 30_000_000, 200: 1_000_000}


def run_in_command(frame, formulas, flags):
    return str(run_to_completion(iter_command_steps("simulate", frame, formulas, flags, with_json=False)))


def run_in_window(window, study):
    """Return the elapsed seconds, and the longest interval between the ticks of a 5 ms timer."""
    window.document.reset_study(study)
    window.workbench.results.show_analysis(ANALYSES["simulation"])
    wait_until_idle(window)
    loop, ticks = QEventLoop(), [time.perf_counter()]
    timer = QTimer(interval=5, timerType=Qt.TimerType.PreciseTimer)

    def on_tick():
        ticks.append(time.perf_counter())
        if not window.worker.is_busy:
            loop.quit()

    timer.timeout.connect(on_tick)
    timer.start()
    window.workbench.results.view.start_run()
    loop.exec()
    timer.stop()
    return ticks[-1] - ticks[0], max(b - a for a, b in pairwise(ticks))


def main():
    print("| simulation | command | window | ratio | longest stall |\n|---|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as directory:
        create_application(settings_directory=Path(directory))
        window = MainWindow()
        window.show()
        gc.freeze()  # as `run_window` does
        for model_count, draws in DRAWS.items():
            frame, formulas = generate_data_and_formulas(100, model_count)
            study = run_to_completion(iter_load_steps(frame, {})).study.with_models_added(*formulas)
            study = study.with_setting(get_command_settings("simulate")["truth"], "A")
            window.document.reset_study(study)
            window.workbench.results.show_analysis(ANALYSES["summary"])  # the initial page
            wait_until_idle(window)
            flags = {"truth": 1, "draws": draws}
            command_seconds, _ = measure_best_time(partial(run_in_command, frame, formulas, flags), 2)
            study = study.with_setting(get_command_settings("simulate")["draws"], draws)
            runs = [run_in_window(window, replace_seed(study, seed)) for seed in (1, 2)]
            seconds, max_latency = min(run[0] for run in runs), max(run[1] for run in runs)
            times = (
                f"{format_duration(command_seconds)} | {format_duration(seconds)} | {seconds / command_seconds:.2f}×"
            )
            print(f"| {model_count} models, {draws:,} draws | {times} | {format_duration(max_latency)} |", flush=True)
        window.worker.shut_down()


def replace_seed(study, seed):
    """Return `study` with another `seed`, so that a run cannot resume from the cache."""
    return study.with_setting(get_command_settings("simulate")["seed"], seed)


if __name__ == "__main__":
    main()
