"""The subset search against R's BMS, BayesFactor and leaps: python -m tests.benchmarks.subsets

Both sides start from data in memory, and nnsel's time includes building and fitting the model.
Times are processor time.
"""

import tempfile
import time
import tracemalloc
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.testing import assert_allclose
from threadpoolctl import threadpool_limits

from nnsel_gui.analysis.model_search.subsets import SUBSETS
from nnsel_gui.analysis.selection import get_command_settings
from nnsel_gui.analysis.workspace import Workspace
from nnsel_gui.core.bayes import g_priors
from nnsel_gui.core.progress import run_to_completion
from nnsel_gui.data.dataset import Dataset
from nnsel_gui.presentation.registry import serialize_state
from nnsel_gui.readers import read_frame
from nnsel_gui.study.study import Study
from tests.benchmarks.harness import BenchmarkResult, format_duration, measure_best_time, print_table, run_r

measure_cpu_time = partial(measure_best_time, clock=time.process_time)


def generate_frame(term_count, n=200, effect=0.5):
    """Generate predictors with correlation 0.5, of which every fifth has a nonzero coefficient."""
    rng = np.random.default_rng(term_count)
    x = rng.normal(size=(n, term_count)) + rng.normal(size=(n, 1))
    y = effect * x[:, ::5].sum(axis=1) / np.sqrt(2) + rng.normal(size=n)
    return pd.DataFrame({"y": y, **{f"x{index}": x[:, index] for index in range(term_count)}})


def build_search(frame, **keywords):
    study = Study(Dataset(read_frame(frame), "generated")).with_models_added("y ~ .")
    for keyword, value in keywords.items():
        study = study.with_setting(get_command_settings("subsets")[keyword], value)

    def run_search():
        g_priors._build_interpolation_table.cache_clear()
        workspace = Workspace(study)
        return serialize_state(SUBSETS, run_to_completion(SUBSETS.iter_steps(workspace)), workspace)

    return run_search


def measure_in_r(frame, package, call, result_code):
    with tempfile.TemporaryDirectory() as directory:
        frame.to_csv(path := Path(directory, "data.csv"), index=False)
        result = run_r(
            f'suppressMessages(library({package})); d <- read.csv("{path.as_posix()}")\n'
            f"seconds <- sum(system.time(fit <- {call})[1:2])\n"
            f"list(seconds = seconds, answer = {result_code})"
        )
    return result["seconds"], result["answer"]


def benchmark_against_bms():
    frame = generate_frame(16)
    call = 'bms(d, g = "UIP", mprior = "uniform", mcmc = "enumerate", nmodel = 10, user.int = FALSE)'
    baseline_seconds, probabilities = measure_in_r(frame, "BMS", call, "unname(coef(fit, order.by.pip = FALSE)[, 1])")
    nnsel_seconds, result = measure_cpu_time(build_search(frame, criterion="g_prior", model_prior="uniform"), 9)
    assert_allclose(list(result["inclusion"].values()), probabilities, rtol=1e-8)
    return BenchmarkResult(
        "all 2^16 subsets, g-prior, inclusion probabilities", "BMS", baseline_seconds, nnsel_seconds, "300×"
    )


def benchmark_against_bayesfactor():
    frame = generate_frame(10)
    call = "regressionBF(y ~ ., d, progress = FALSE)"
    baseline_seconds, log_bayes_factors = measure_in_r(
        frame, "BayesFactor", call, "sort(fit@bayesFactor$bf, TRUE)[1:10]"
    )
    nnsel_seconds, result = measure_cpu_time(build_search(frame, criterion="jzs"), 9)
    assert_allclose(np.diff([model["score"] for model in result["best"]]), np.diff(log_bayes_factors), atol=1e-4)
    return BenchmarkResult("all 2^10 subsets, JZS", "BayesFactor", baseline_seconds, nnsel_seconds, "300×")


def benchmark_against_leaps(term_count, target):
    frame = generate_frame(term_count)
    call = f"summary(regsubsets(y ~ ., d, nbest = 10, nvmax = {term_count}, really.big = TRUE))"
    baseline_seconds, expected_rss = measure_in_r(frame, "leaps", call, "fit$rss[order(fit$bic)[1:10]]")
    nnsel_seconds, result = measure_cpu_time(build_search(frame), 9)
    assert_allclose([model["rss"] for model in result["best"]], expected_rss, rtol=1e-9)
    return BenchmarkResult(f"best 10 by BIC, {term_count} terms", "leaps", baseline_seconds, nnsel_seconds, target)


def measure_scaling(effect):
    small, large = (build_search(generate_frame(t, effect=effect), inclusion=True) for t in (20, 25))
    small_seconds, large_seconds = measure_cpu_time(small, 5)[0], measure_cpu_time(large, 2)[0]
    tracemalloc.start()
    large()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    print(
        f"All 2^25 subsets, effects of {effect}: {format_duration(large_seconds)}, or "
        f"{large_seconds / small_seconds:.0f} times 2^20 (target: at most 40), "
        f"allocating at most {peak / 1e6:.0f} MB (target: under 500)."
    )


@threadpool_limits.wrap(1)  # idle BLAS threads would count as processor time
def main():
    rows = [benchmark_against_bms(), benchmark_against_bayesfactor()]
    print_table([*rows, benchmark_against_leaps(30, "10×"), benchmark_against_leaps(40, "100×")])
    print()
    measure_scaling(0.5)
    measure_scaling(0.0)


if __name__ == "__main__":
    main()
