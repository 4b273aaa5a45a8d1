"""Measures how each page's time and memory grow when the row count is multiplied by 10."""

import tracemalloc
from functools import partial

from nnsel_gui.analysis.registry import ANALYSES
from tests.benchmarks.pages import ApiTimer, generate_data_and_formulas

ROW_COUNTS, MODEL_COUNT, TIMEOUT = (50_000, 500_000), 5, 20.0
# Each of their draws passes over the rows, so they are timed on fewer.
SLOW_ROW_COUNTS = {"quandt": (500, 5_000), "stability": (5_000, 50_000)}


def measure_cost(analysis, row_count):
    run = partial(ApiTimer(*generate_data_and_formulas(row_count, MODEL_COUNT), None).time_analysis, analysis, TIMEOUT)
    seconds = min(run()[0] for _ in range(1 if analysis.id in SLOW_ROW_COUNTS else 3))
    tracemalloc.start()
    run()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return seconds, peak


def main():
    print("| page | time | memory |\n|---|--:|--:|")
    for analysis in ANALYSES.values():
        small, large = (measure_cost(analysis, row_count) for row_count in SLOW_ROW_COUNTS.get(analysis.id, ROW_COUNTS))
        ratios = " | ".join(f"{after / before:.1f}×" for before, after in zip(small, large, strict=True))
        print(f"| {analysis.id} | {ratios} |", flush=True)


if __name__ == "__main__":
    main()
