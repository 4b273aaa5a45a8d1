"""The intrinsic Bayes factors over radiata pine's 111,930 training samples, beside a plain loop."""

import numpy as np
from numpy.testing import assert_allclose

from tests.benchmarks.harness import BenchmarkResult, measure_best_time, print_table
from tests.core.bayes.training.reference_implementation import compute_exact_averages, compute_reference_intrinsic
from tests.support import EXAMPLES_DIRECTORY, compare_arrays


def main():
    pine = np.genfromtxt(EXAMPLES_DIRECTORY / "radiata_pine.csv", delimiter=",", names=True)
    y, predictors = pine["strength"], [pine["density"], pine["adjusted_density"]]
    full_matrix = np.column_stack([np.ones(len(y)), *predictors])
    loop_seconds, (expected, proper_count) = measure_best_time(
        lambda: compute_reference_intrinsic(y, full_matrix, [full_matrix[:, [0, 1]], full_matrix[:, [0, 2]]]), repeats=1
    )
    seconds, actual = measure_best_time(lambda: compute_exact_averages(compare_arrays(y, *predictors)), repeats=5)
    assert actual.sample_count == proper_count
    for key, values in expected.items():
        assert_allclose(actual.log_marginals[key], values, rtol=0, atol=1e-6)
    task = "three intrinsic factors, 111,930 training samples"
    print_table([BenchmarkResult(task, "a Python loop of least-squares fits", loop_seconds, seconds, "50×")])


if __name__ == "__main__":
    main()
