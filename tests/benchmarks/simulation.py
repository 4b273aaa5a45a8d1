"""Benchmarks the simulator against a numpy baseline on all n rows, and against random number generation alone.

With --memory, it instead measures the peak memory of a billion replicates.
"""

import sys
import tracemalloc
from itertools import combinations, islice

import numpy as np

from nnsel_gui.core.criteria.definitions import aic, bic
from nnsel_gui.core.criteria.scores import Hyperparameters
from nnsel_gui.core.linear_model.comparison import Comparison
from nnsel_gui.core.linear_model.design import Design, Response
from nnsel_gui.core.progress import run_to_completion
from nnsel_gui.core.simulation import devezer
from nnsel_gui.core.simulation.experiment import Experiment
from nnsel_gui.core.simulation.generating_process import ProcessSpec, build_process
from nnsel_gui.core.simulation.simulator import Simulator
from nnsel_gui.core.streams import create_block_rng, get_cpu_count, map_parallel
from tests.benchmarks.harness import BenchmarkResult, format_duration, measure_best_time, print_table

SIGMA = 0.8
BASELINE = "numpy on all rows"


def build_devezer_matrices(n):
    x = dict(zip(("x1", "x2", "x3"), np.random.default_rng(0).standard_normal((3, n)), strict=True))
    return [
        np.column_stack([np.prod([x[name] for name in t.split(":")], axis=0) for t in terms])
        for terms in devezer.list_model_terms()
    ]


def build_subset_matrices(n, column_count, model_count):
    x = np.random.default_rng(0).standard_normal((n, column_count))
    subsets = (c for size in range(1, 6) for c in combinations(range(column_count), size))
    return [x[:, c] for c in islice(subsets, model_count)]


def build_factor_matrices(n, levels):
    rng = np.random.default_rng(0)
    a, b, c = (np.eye(levels)[rng.permutation(n) % levels, 1:] for _ in range(3))
    return [a, b, np.hstack([a, b]), np.hstack([a, c]), np.hstack([a, b, c])]


def build_simulator(matrices, true_index, scale, thread_count):
    """Return a function from a number of draws to BIC's win rates, which includes the setup."""
    response, column_cache = Response("y", np.random.default_rng(1).standard_normal(len(matrices[0]))), {}
    designs = []
    for matrix in matrices:
        columns = tuple(column_cache.setdefault(column.tobytes(), column.copy()) for column in matrix.T)
        designs.append(Design("M", response, columns, ("x",) * len(columns), has_intercept=False))

    def run_simulation(draws):
        comparison = Comparison(designs)
        spec = ProcessSpec("dirichlet", sigma=SIGMA, scale=scale)
        true_model = build_process(comparison.fits[true_index], true_index, spec)
        simulator = Simulator(Experiment(comparison, [bic], Hyperparameters()), [true_model], seed=1)
        return run_to_completion(simulator.iter_steps(draws, thread_count=thread_count)).win_counts[0][0].win_rates

    return run_simulation


def build_naive_simulator(matrices, true_index, scale, thread_count):
    """Return the baseline, which uses cache-sized blocks, one product for all the models, and no logarithms."""
    x, n = matrices[true_index], len(matrices[0])
    sizes = np.array([matrix.shape[1] for matrix in matrices])
    bases = np.hstack([np.linalg.qr(matrix)[0] for matrix in matrices]).T.copy()
    membership = np.repeat(np.eye(len(sizes)), sizes, axis=1)
    block_size = max(16, min(2048, 200_000 // n))

    def count_wins(block_index):
        rng = create_block_rng(2, "plain", block_index)
        weights = rng.standard_exponential((block_size, x.shape[1]))
        signs = rng.integers(2, size=weights.shape) * 2 - 1
        y = rng.standard_normal((block_size, n))
        y += signs * scale / SIGMA * np.sqrt(weights / weights.sum(axis=1, keepdims=True)) @ x.T
        losses = (np.vecdot(y, y) - membership @ np.square(bases @ y.T)) * n ** (sizes[:, None] / n)
        return np.bitwise_count(np.packbits(losses[:, None] < losses, axis=2)).sum(axis=2)

    def run_simulation(draws):
        blocks = range(draws // block_size)
        return sum(map_parallel(count_wins, blocks, thread_count)) / (len(blocks) * block_size) + np.eye(len(sizes)) / 2

    return run_simulation


def time_per_replicate(run_simulation, draws, repeats=3):
    seconds, wins = measure_best_time(lambda: run_simulation(draws), repeats)
    return seconds / draws, wins


def benchmark_against_naive(task, matrices, true_index, scale, draws, baseline_draws, target=""):
    case = matrices, true_index, scale, get_cpu_count()
    baseline_seconds, expected = time_per_replicate(build_naive_simulator(*case), baseline_draws)
    nnsel_seconds, wins = time_per_replicate(build_simulator(*case), draws)
    assert np.abs(wins - expected).max() < 2.6 * (1 / draws + 1 / baseline_draws) ** 0.5, task
    return BenchmarkResult(f"{task}, per replicate", BASELINE, baseline_seconds, nnsel_seconds, target)


def draw_random_numbers(draws, block_size=8192):
    """Draw the variates that the 14 models need when the true one has 4 terms. x1, in every model, needs none."""
    numbers = np.empty((11, block_size))
    for block_index in range(draws // block_size):
        rng = create_block_rng(1, "random numbers", block_index)
        rng.standard_exponential(out=numbers[:4])
        rng.bit_generator.random_raw(4 * block_size // 8)
        rng.standard_normal(out=numbers[4:10])
        rng.standard_gamma(46.5, out=numbers[10])


def run_devezer_study():
    comparison = devezer.build_comparison(seed=1)
    experiment = Experiment(comparison, [aic, bic], Hyperparameters())
    return run_to_completion(Simulator(experiment, devezer.build_processes(comparison), seed=1).iter_steps(100_000))


def iter_results():
    small, large, draws = build_devezer_matrices(100), build_devezer_matrices(10_000), 2**22
    yield benchmark_against_naive("14 models, n = 100", small, 6, 0.2, draws, 400_000, "8×")
    yield benchmark_against_naive("14 models, n = 10,000", large, 6, 0.02, draws, 6000, "500×")
    serial_seconds, wins = time_per_replicate(build_simulator(small, 6, 0.2, thread_count=1), draws)
    rng_seconds, _ = time_per_replicate(draw_random_numbers, draws)
    yield BenchmarkResult(
        "14 models, one thread", "only drawing its random numbers", rng_seconds, serial_seconds, "0.5×"
    )
    parallel_seconds, parallel_wins = time_per_replicate(build_simulator(small, 6, 0.2, thread_count=2), draws)
    assert np.array_equal(wins, parallel_wins)
    yield BenchmarkResult(
        "14 models, two threads", "one thread, with the same numbers", serial_seconds, parallel_seconds, "1.7×"
    )
    yield benchmark_against_naive("14 models, strong signal", small, 6, 100.0, draws, 200_000)
    yield benchmark_against_naive("2 models, n = 100", small[1:3], 0, 0.2, draws, 400_000)
    yield benchmark_against_naive("200 models, n = 100", build_subset_matrices(100, 8, 200), 40, 0.2, 200_000, 20_480)
    yield benchmark_against_naive("20-level factors, n = 1,000", build_factor_matrices(1000, 20), 2, 1, 400_000, 20_000)


def measure_memory():
    comparison = devezer.build_comparison(seed=1)
    experiment = Experiment(comparison, [bic], Hyperparameters())
    tracemalloc.start()
    for draws in (10**6, 10**9):
        run_to_completion(Simulator(experiment, devezer.build_processes(comparison)[-8:-7], seed=1).iter_steps(draws))
        print(f"{draws:,} replicates: a peak of {tracemalloc.get_traced_memory()[1] / 1e6:.1f} MB")


def main():
    print_table(iter_results())
    seconds, _ = measure_best_time(run_devezer_study)
    print(f"\nThe Devezer study's 84 tables: {format_duration(seconds)} (target: about 1 s).")


if __name__ == "__main__":
    measure_memory() if "--memory" in sys.argv else main()
