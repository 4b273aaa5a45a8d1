"""Benchmark utilities: timing, running R, and printing ratios as a Markdown table."""

import json
import subprocess
import time
from dataclasses import dataclass


@dataclass(frozen=True)
class BenchmarkResult:
    task: str
    baseline: str
    baseline_seconds: float
    nnsel_seconds: float
    target: str = ""


def measure_best_time(function, repeats=3, clock=time.perf_counter):
    """Return the minimum time of several runs, and the last result."""
    times = []
    for _ in range(repeats):
        start = clock()
        result = function()
        times.append(clock() - start)
    return min(times), result


def run_r(code):
    """Return the value of the R code's last expression, transferred as JSON."""
    script = f"value <- {{\n{code}\n}}\ncat('\\n', jsonlite::toJSON(value, digits=NA, auto_unbox=TRUE))"
    process = subprocess.run(["Rscript", "-"], input=script, capture_output=True, text=True)
    if process.returncode:
        raise RuntimeError(process.stderr)
    return json.loads(process.stdout.splitlines()[-1])


def format_duration(seconds):
    for unit, scale in (("s", 1), ("ms", 1e-3), ("µs", 1e-6)):
        if seconds >= scale:
            return f"{float(f'{seconds / scale:.3g}'):,g} {unit}"
    return f"{seconds * 1e9:.0f} ns"


def print_table(results):
    print("| job | against | its time | nnsel | speed-up | target |\n|---|---|--:|--:|--:|---|")
    for result in results:
        ratio = float(f"{result.baseline_seconds / result.nnsel_seconds:.3g}")
        times = f"{format_duration(result.baseline_seconds)} | {format_duration(result.nnsel_seconds)}"
        print(f"| {result.task} | {result.baseline} | {times} | {ratio:,g}× | {result.target} |", flush=True)
