"""How often the default Bayes factor for a predictor z exceeds 3, adjusted and as written.

Usage: python -m tests.benchmarks.adjusted_evidence [DATA_SET_COUNT]
"""

import sys
import time

import numpy as np

from nnsel_gui.analysis.adjusted import compute_adjusted
from nnsel_gui.analysis.posterior import compute_posterior, compute_written_posterior
from tests.benchmarks.designs import DESIGNS, iter_workspaces

NULL_DESIGNS = ("independent", "schools", "firms", "placebo", "ar1", "walks", "drifts", "trends", "seasons")
POWER_DESIGNS = ("independent", "classes", "ar1")


def print_row(design, slope, count):
    log_factors, seconds = [], []
    for workspace in iter_workspaces(design, count, slope):
        log_written = compute_written_posterior(workspace).compute_log_factor(1, 0)  # also decides the structure
        start = time.process_time()
        compute_adjusted(workspace)
        seconds.append(time.process_time() - start)
        log_factors.append((log_written, compute_posterior(workspace).compute_log_factor(1, 0)))
    written, adjusted = np.mean(np.array(log_factors) > np.log(3), axis=0)
    cells = design.name, design.n, slope, f"{written:.1%}", f"{adjusted:.1%}", f"{np.median(seconds) * 1e3:.1f} ms"
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def main(count=500):
    print("| design | n | slope of z | as written | adjusted | time to adjust |\n|---|--:|--:|--:|--:|--:|")
    for keys, slope in ((NULL_DESIGNS, 0), (POWER_DESIGNS, 0.3)):
        for key in keys:
            print_row(DESIGNS[key], slope, count)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
