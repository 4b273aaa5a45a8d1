"""Two models with absorbed fixed effects, against pyfixest.

pyfixest runs in the interpreter that PYFIXEST_PYTHON names, or else in this one.
"""

import json
import os
import subprocess
import sys
import tempfile
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.testing import assert_allclose

import nnsel_gui
from nnsel_gui.analysis.workspace import Workspace
from nnsel_gui.core.progress import run_to_completion
from nnsel_gui.storage.loading import iter_load_steps
from tests.benchmarks.harness import BenchmarkResult, measure_best_time, print_table

REPEAT_COUNT = 7
SLOPES = ("x + w", "x + z")
PYFIXEST_SCRIPT = """
import json, sys, timeit
import numpy as np, pandas as pd, pyfixest

frame, formulas = pd.DataFrame(dict(np.load(sys.argv[1]))), sys.argv[3:]
fit_models = lambda: [pyfixest.feols(formula, frame, vcov="iid", fixef_rm="none") for formula in formulas]
values = [[*fit.coef(), *fit.se(), float(np.sum(fit.resid() ** 2))] for fit in fit_models()]
seconds = min(timeit.repeat(fit_models, number=1, repeat=int(sys.argv[2])))
print(json.dumps({"version": pyfixest.__version__, "seconds": seconds, "values": values}))
"""


def build_frame(row_count, level_counts):
    rng = np.random.default_rng(1)
    codes = {name: rng.integers(count, size=row_count) for name, count in level_counts.items()}
    effects = sum(rng.normal(size=level_counts[name])[values] for name, values in codes.items())
    x, z, w, errors = rng.normal(size=(4, row_count))
    return pd.DataFrame({"y": x + 0.1 * z + 2 * effects + errors, "x": x + effects, "z": z, "w": w, **codes})


def fit_with_pyfixest(frame, factor_names):
    formulas = [f"y ~ {slopes} | {' + '.join(factor_names)}" for slopes in SLOPES]
    with tempfile.TemporaryDirectory() as directory:
        np.savez(path := Path(directory) / "data.npz", **frame)
        command = [os.environ.get("PYFIXEST_PYTHON", sys.executable), "-I", "-c", PYFIXEST_SCRIPT]
        return json.loads(subprocess.check_output([*command, path, str(REPEAT_COUNT), *formulas]))


def run_benchmark(row_count, level_counts):
    frame = build_frame(row_count, level_counts)
    formulas = [" + ".join([f"y ~ {slopes}", *(f"factor({name})" for name in level_counts)]) for slopes in SLOPES]

    def compare_models():
        return nnsel_gui.compare(frame, formulas, methods=["aic", "bic", "rss"], standard_errors="plain")

    def fit_models():
        """Do what pyfixest does, without detecting the rows' structure or testing the residuals."""
        workspace = Workspace(run_to_completion(iter_load_steps(frame, {})).study.with_models_replaced(formulas, ()))
        return [[*fit.coefficients, *fit.standard_errors, fit.rss] for fit in workspace.comparison.fits]

    fit_seconds, values = measure_best_time(fit_models, REPEAT_COUNT)
    seconds, results = measure_best_time(compare_models, REPEAT_COUNT)
    peer = fit_with_pyfixest(frame, level_counts)
    models = zip(results.coefficients.models, results["criteria"]["rss"], strict=True)
    assert_allclose([[*m.estimates, *m.standard_errors, rss] for m, rss in models], peer["values"], rtol=1e-6)
    assert_allclose(values, peer["values"], rtol=1e-6)
    task = f"two models with {' × '.join(f'{count:,}' for count in level_counts.values())} levels, {row_count:,} rows"
    tracemalloc.start()
    compare_models()
    print(f"Peak allocation for {task}: {tracemalloc.get_traced_memory()[1] / 1e6:.0f} MB\n")
    tracemalloc.stop()
    baseline = f"pyfixest {peer['version']}", peer["seconds"]
    return [
        BenchmarkResult(f"{task}: the fits", *baseline, fit_seconds, "2×"),
        BenchmarkResult(f"{task}: `compare`, with detection and diagnostics", *baseline, seconds, "2×"),
    ]


def main():
    print_table(run_benchmark(30_000, {"firm": 1_500}) + run_benchmark(500_000, {"firm": 25_000, "shop": 500}))


if __name__ == "__main__":
    main()
