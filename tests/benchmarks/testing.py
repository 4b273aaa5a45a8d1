"""Simulated p-values beside R's lmtest and a plain loop, and the time of Quandt's verdict."""

import time

import numpy as np
from threadpoolctl import threadpool_limits

from nnsel_gui.core.hypothesis_tests.runner import PairTestOptions, run_pair_tests
from nnsel_gui.core.linear_model.robust import CovarianceType
from nnsel_gui.core.mixtures.quandt import MixtureEstimator, fit_mixture
from nnsel_gui.core.progress import run_to_completion
from tests.benchmarks.harness import BenchmarkResult, format_duration, measure_best_time, print_table, run_r
from tests.core.hypothesis_tests.reference_implementation import add_intercept, compute_cox_atkinson_j, compute_fitted
from tests.support import compare_arrays

DRAWS, LOOP_DRAWS = 9_999, 2_000
SIMULATED_TESTS = ("cox", "atkinson", "j")
PLAN = PairTestOptions(frozenset(SIMULATED_TESTS), covariance=CovarianceType.CLASSICAL, draws=DRAWS)

# The same numbers in both languages, without passing a file.
R_DATA = """
suppressMessages(library(lmtest))
wave <- function(k) sin((1:{n})^2 * k)
d <- data.frame(x = wave(1), z = outer(1:{n}, 2:6, function(i, k) sin(i^2 * k)) + wave(1) / 2)
d$y <- d$x + 2 * d$z.1 / sqrt({n}) + wave(7)
a <- lm(y ~ x, d); b <- lm(y ~ . - x, d)
cpu <- function(f, times) system.time(for (i in 1:times) f())[["user.self"]] / times
"""


def generate_data(n):
    x, *z, noise = np.sin(np.outer(np.arange(1, 8), np.arange(1.0, n + 1) ** 2))
    z = np.transpose(z) + x[:, None] / 2
    return x + 2 * z[:, 0] / np.sqrt(n) + noise, x, z


def measure_cpu_time(function):
    return measure_best_time(function, clock=time.process_time)


def benchmark_simulated_tests(n, call_count):
    """Both directions of all three tests, on fitted models; coxtest also gives both directions."""
    comparison = compare_arrays(*generate_data(n))
    nnsel_seconds, outcome = measure_cpu_time(lambda: run_to_completion(run_pair_tests(comparison, (0, 1), PLAN)))
    baseline = run_r(
        R_DATA.format(n=n) + f"list(z = coxtest(a, b)[, 3], seconds = cpu(function() coxtest(a, b), {call_count}))"
    )
    actual = [result.statistic for result in outcome.results["cox"].directions]
    np.testing.assert_allclose(actual, baseline["z"], rtol=1e-6)
    task = f"simulated Cox, Atkinson and J, n = {n:,}"
    yield BenchmarkResult(task, f"{DRAWS:,} coxtest calls", DRAWS * baseline["seconds"], nnsel_seconds, "300×")
    if n < 1000:
        seconds, p_values = measure_best_time(lambda: simulate_naive_p_values(*generate_data(n)), 1, time.process_time)
        actual = [outcome.results[key].counters[0].p_value for key in SIMULATED_TESTS]
        np.testing.assert_allclose(actual, p_values, atol=4 * np.sqrt(0.25 / LOOP_DRAWS))
        yield BenchmarkResult(task, "a numpy loop", seconds * 2 * DRAWS / LOOP_DRAWS, nnsel_seconds)


def simulate_naive_p_values(y, x, z):
    """One direction's p-values, from fewer draws."""
    null, alternative, rng = add_intercept(x), add_intercept(z), np.random.default_rng(1)
    mean = compute_fitted(null, y)
    sigma = np.linalg.norm(y - mean) / np.sqrt(len(y) - 2)
    statistics = [compute_cox_atkinson_j(null, alternative, rng.normal(mean, sigma)) for _ in range(LOOP_DRAWS)]
    return np.mean(np.abs(statistics) >= np.abs(compute_cox_atkinson_j(null, alternative, y)), axis=0)


def time_draws(n):
    """Time the simulation alone, excluding the analytic statistics, which are O(n)."""
    comparison, times = compare_arrays(*generate_data(n)), []
    for _ in range(5):
        steps = run_pair_tests(comparison, (0, 1), PLAN)
        while not next(steps).result:
            pass
        times.append(measure_best_time(lambda steps=steps: list(steps), 1, time.process_time)[0])
    return min(times)


@threadpool_limits.wrap(1)  # idle BLAS threads would count as processor time
def main():
    sizes = ((25, 1000), (200, 1000), (5_000, 100), (500_000, 2))
    print_table([row for n, call_count in sizes for row in benchmark_simulated_tests(n, call_count)])
    draws = (f"{format_duration(time_draws(n))} at n = {n:,}" for n, _ in sizes)
    print(f"\nThe {DRAWS:,} draws alone, in both directions: {', '.join(draws)}.")
    fits = compare_arrays(*generate_data(200)).fits
    seconds, _ = measure_cpu_time(lambda: run_to_completion(fit_mixture(MixtureEstimator(*fits), 499, 1)))
    print(f"Quandt's verdict at n = 200, 2 against 6 columns: {format_duration(seconds)} (target 5 s).")


if __name__ == "__main__":
    main()
