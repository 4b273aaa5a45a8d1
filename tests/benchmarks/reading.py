"""Opening a 1,000,000 × 20 CSV, against pandas with explicit options."""

import subprocess
import sys
import tempfile
import time
from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd

from nnsel_gui.readers import iter_read_steps, read_table
from tests.benchmarks.harness import BenchmarkResult, measure_best_time, print_table

ROW_COUNT, COLUMN_COUNT, DISTINCT_ROW_COUNT = 1_000_000, 20, 20_000
# VmHWM is the child's own peak; getrusage would include the parent's memory from before the fork.
_PEAK_MEMORY_SCRIPT = """
import re, sys
from nnsel_gui.readers import read_table
read_table(sys.argv[1])
print(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
"""


def _write_csv(path, digits, sep, decimal):
    numbers = np.random.default_rng(0).normal(50, 20, (DISTINCT_ROW_COUNT, COLUMN_COUNT))
    frame = pd.DataFrame(numbers).add_prefix("x")
    text = frame.to_csv(sep=sep, decimal=decimal, index=False, float_format=f"%.{digits}g")
    header, _, body = text.partition("\n")
    with path.open("w") as file:
        file.writelines([header + "\n", *[body] * (ROW_COUNT // DISTINCT_ROW_COUNT)])


def _measure_costs(path):
    timestamps = [time.perf_counter() for _ in iter_read_steps(path)]
    costs = f"longest wait to cancel {max(b - a for a, b in pairwise(timestamps)) * 1000:.0f} ms"
    if sys.platform == "linux":
        peak = 1024 * int(subprocess.check_output([sys.executable, "-c", _PEAK_MEMORY_SCRIPT, path]))
        costs += f"; peak memory {peak / (8 * ROW_COUNT * COLUMN_COUNT):.1f}× the numbers (target: under 4×)"
    return costs


def _benchmark_distinct_texts(path):
    """pandas leaves these columns as text by default, so it gets options that give the same result."""
    ids = [f"P{number:08d}" for number in np.random.default_rng(0).permutation(ROW_COUNT)]
    times = pd.date_range("2020", periods=ROW_COUNT, freq="37s")
    day_first = "%d/%m/%Y %H:%M:%S"
    for name, cells, options, repeats, target in [
        ("ids", ids, {"dtype": {"key": "category"}}, 1, ""),
        ("timestamps", times, {"parse_dates": ["key"]}, 5, "0.67×"),
        (
            "day-first timestamps",
            times.strftime(day_first),
            {"parse_dates": ["key"], "date_format": day_first},
            1,
            "0.67×",
        ),
    ]:
        pd.DataFrame({"key": cells, "y": 1.5}).to_csv(path, index=False)
        baseline_seconds, frame = measure_best_time(partial(pd.read_csv, path, **options), repeats)
        nnsel_seconds, table = measure_best_time(partial(read_table, path), repeats)
        key = frame["key"]
        expected = key.cat.codes if name == "ids" else (key - pd.Timestamp(0)) / pd.Timedelta(days=1)
        assert np.allclose(table.by_name["key"].values, expected, rtol=1e-14)
        task = f"open {ROW_COUNT:,} distinct {name}"
        yield BenchmarkResult(task, "pandas.read_csv", baseline_seconds, nnsel_seconds, target)


def main():
    rows, notes = [], []
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory) / "table.csv"
        for name, digits, options in [
            ("commas, 6 digits", 6, {"sep": ",", "decimal": "."}),
            ("semicolons and decimal commas, 6 digits", 6, {"sep": ";", "decimal": ","}),
            ("commas, 17 digits", 17, {"sep": ",", "decimal": "."}),
        ]:
            _write_csv(path, digits, **options)
            baseline_seconds, frame = measure_best_time(partial(pd.read_csv, path, **options), 5)
            nnsel_seconds, table = measure_best_time(partial(read_table, path), 5)
            assert all(np.array_equal(frame[c.name], c.values) for c in table.columns)
            task = f"open {ROW_COUNT:,} × {COLUMN_COUNT}, {name}"
            rows.append(BenchmarkResult(task, "pandas.read_csv", baseline_seconds, nnsel_seconds, "0.83×"))
            notes.append(f"{name}: {_measure_costs(path)}")
        rows += _benchmark_distinct_texts(path)
    print_table(rows)
    print("", *notes, sep="\n")


if __name__ == "__main__":
    main()
