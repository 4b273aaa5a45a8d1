"""Times every page through the API, the command line and the window, at several sizes.

python -m tests.benchmarks.pages api|command|window [--pages ID,...] [--sizes ROWSxMODELS,...]
"""

import argparse
import gc
import random
import subprocess
import sys
import tempfile
import time
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd

from nnsel_gui.analysis.registry import ANALYSES, TABS
from nnsel_gui.analysis.selection import get_command_settings
from nnsel_gui.api import iter_command_steps
from nnsel_gui.core.errors import InputError
from nnsel_gui.core.progress import run_to_completion
from nnsel_gui.storage.loading import iter_load_steps
from tests.benchmarks.harness import format_duration

PREDICTOR_NAMES = [f"x{index}" for index in range(1, 13)]
NEW_ROW = {"predict": ",".join(PREDICTOR_NAMES) + "\n" + ",".join("0" * len(PREDICTOR_NAMES))}
ALL_SIZES = [(row_count, model_count) for model_count in (2, 20, 200) for row_count in (50, 5_000, 500_000)]
REDUCED_SIZES = [(50, 2), (5_000, 20), (500_000, 2), (5_000, 200)]


def generate_data_and_formulas(row_count, model_count):
    rng = np.random.default_rng(row_count)
    x = rng.normal(size=(row_count, len(PREDICTOR_NAMES))) + 0.5 * rng.normal(size=(row_count, 1))
    frame = pd.DataFrame(x, columns=PREDICTOR_NAMES).assign(y=x[:, 0] + 0.4 * x[:, 1] + rng.normal(size=row_count))
    others = [terms for size in (3, 4) for terms in combinations(PREDICTOR_NAMES[1:], size)]
    term_sets = [("x1", "x2"), ("x1", "x3"), *random.Random(1).sample(others, model_count - 2)]
    return frame.round(5), [f"y ~ {' + '.join(terms)}" for terms in term_sets]


def get_keywords(analysis):
    return {"show": analysis.id, **(NEW_ROW if analysis.id == "predictions" else {})}


def select_formulas(analysis, formulas):
    return ["y ~ ."] if analysis.command == "subsets" else formulas


class ApiTimer:
    """Times the API on a DataFrame. The latency is the longest interval between steps."""

    def __init__(self, frame, formulas, directory):
        self.frame, self.formulas = frame, formulas

    def time_analysis(self, analysis, timeout):
        start = last = time.perf_counter()
        max_latency, formulas = 0.0, select_formulas(analysis, self.formulas)
        for _ in iter_command_steps(analysis.command, self.frame, formulas, get_keywords(analysis)):
            max_latency, last = max(max_latency, time.perf_counter() - last), time.perf_counter()
            if last - start > timeout:
                break
        return last - start, max_latency


class CommandTimer:
    """Times a new process that reads a CSV file."""

    def __init__(self, frame, formulas, directory):
        self.path, self.formulas = directory / "data.csv", formulas
        frame.to_csv(self.path, index=False)

    def time_analysis(self, analysis, timeout):
        command = [sys.executable, "-m", "nnsel_gui", analysis.command, self.path]
        command += [f"--model={formula}" for formula in select_formulas(analysis, self.formulas)]
        command += [f"--{key}={value}" for key, value in get_keywords(analysis).items()]
        start = time.perf_counter()
        try:
            process = subprocess.run(command, capture_output=True, text=True, timeout=timeout)
            if process.returncode:
                raise InputError(process.stderr)
        except subprocess.TimeoutExpired:
            pass
        return time.perf_counter() - start, 0.0


class WindowTimer:
    """Times an edit until its page is painted. The latency is the event loop's longest delay."""

    window = None

    def __init__(self, frame, formulas, directory):
        from nnsel_gui.ui.application import create_application
        from nnsel_gui.ui.main_window import MainWindow
        from nnsel_gui.ui.self_test import wait_until_idle

        self.application = create_application(["-platform", "offscreen"], directory)
        WindowTimer.window = WindowTimer.window or MainWindow()
        self.window.resize(1366, 768)
        self.window.show()
        gc.freeze()  # as `run_window` does
        study = run_to_completion(iter_load_steps(frame, {})).study.with_models_added(*formulas)
        self.study = study.with_setting(get_command_settings("compare")["predict"], NEW_ROW["predict"])
        self.window.document.reset_study(self.study)
        wait_until_idle(self.window)

    def time_analysis(self, analysis, timeout):
        self.window.workbench.results.show_analysis(analysis)
        self._run_analysis(analysis, min(timeout, 0.5))  # creates the page's widgets before the timed run
        term = random.choice(PREDICTOR_NAMES[3:])
        start = time.perf_counter()
        edited = self.study.with_formula(1, f"y ~ x1 + x3 + I({term} + {random.random()})")
        self.window.document.apply_edit(edited, "")
        edit_seconds = time.perf_counter() - start
        seconds, latency = self._run_analysis(analysis, timeout)
        return edit_seconds + seconds, max(edit_seconds, latency)

    def _run_analysis(self, analysis, timeout):
        start = last = time.perf_counter()
        if analysis.requires_manual_start:
            self.window.workbench.results.view.start_run()
        max_latency = 0.0
        while self.window.worker.is_busy and last - start <= timeout:
            time.sleep(0.001)
            self.application.processEvents()
            max_latency, last = max(max_latency, time.perf_counter() - last), time.perf_counter()
        self.application.processEvents()
        seconds, max_latency = (time.perf_counter() - start, max(max_latency, time.perf_counter() - last))
        run = self.window.workbench.runs.get_run(analysis)
        if run.job:
            run.job.stop()
        while self.window.worker._queue.jobs and not all(j.is_paused for j in self.window.worker._queue.jobs):
            self.application.processEvents()
        if run.error:
            raise run.error
        return seconds, max_latency


def main():
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("route", choices=("api", "command", "window"))
    parser.add_argument("--pages", default=",".join(ANALYSES))
    parser.add_argument("--sizes")
    parser.add_argument("--timeout", type=float, default=4.0, help="seconds for one cell")
    arguments = parser.parse_args()
    sizes = ALL_SIZES if arguments.route == "api" else REDUCED_SIZES
    if arguments.sizes:
        sizes = [tuple(map(int, size.split("x"))) for size in arguments.sizes.split(",")]
    timer_class = {"api": ApiTimer, "command": CommandTimer, "window": WindowTimer}[arguments.route]
    cells, latencies = {key: [] for key in arguments.pages.split(",")}, {}
    with tempfile.TemporaryDirectory() as directory:
        for size in sizes:
            timer = timer_class(*generate_data_and_formulas(*size), Path(directory))
            for key in cells:
                try:
                    if timer_class is ApiTimer and size == sizes[0]:
                        timer.time_analysis(ANALYSES[key], 0.2)  # warm-up, for imports
                    seconds, latencies[key, size] = timer.time_analysis(ANALYSES[key], arguments.timeout)
                    has_timed_out = seconds >= arguments.timeout
                    cells[key].append(f"> {arguments.timeout:g} s" if has_timed_out else format_duration(seconds))
                except InputError:
                    cells[key].append("refused")
    headers = [f"{row_count:,} × {model_count}" for row_count, model_count in sizes]
    print(f"| page | {' | '.join(headers)} |\n|---|{'--:|' * len(sizes)}")
    for tab, analyses in TABS.items():
        for analysis in (analysis for analysis in analyses if analysis.id in cells):
            title = tab if tab == analysis.title else f"{tab}: {analysis.title}"
            print(f"| {title} | {' | '.join(cells[analysis.id])} |")
    for (key, size), latency in sorted(latencies.items(), key=lambda item: -item[1])[:12]:
        if latency:
            print(f"longest wait: {format_duration(latency)}, {key} at {size[0]:,} × {size[1]}")


if __name__ == "__main__":
    main()
