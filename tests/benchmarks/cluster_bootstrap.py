"""The restricted wild cluster bootstrap beside wildboottest, which is installed separately with statsmodels."""

import time

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from nnsel_gui.core.hypothesis_tests.runner import PairTestOptions, run_pair_tests
from nnsel_gui.core.linear_model.robust import CovarianceType
from nnsel_gui.core.linear_model.row_structure import RowStructure
from nnsel_gui.core.progress import run_to_completion
from tests.benchmarks.harness import BenchmarkResult, measure_best_time, print_table
from tests.support import compare_arrays

DRAWS, CLUSTER_COUNT = 9_999, 50


def benchmark_bootstrap(n):
    """Both sides start from the arrays, and test the last of three predictors with Webb's weights."""
    from statsmodels.api import OLS
    from wildboottest.wildboottest import wildboottest

    rng, codes = np.random.default_rng(1), np.arange(n) % CLUSTER_COUNT
    errors, *predictors = rng.normal(size=(4, n)) + rng.normal(size=(4, CLUSTER_COUNT))[:, codes]
    x = pd.DataFrame({"const": 1.0, **dict(zip("abz", predictors, strict=True))})
    y = x.a + 0.1 * x.z + errors
    options = PairTestOptions(covariance=CovarianceType.CLUSTER, draws=DRAWS, structure=RowStructure(codes))

    def run_nnsel():
        comparison = compare_arrays(y, np.transpose(predictors[:2]), np.transpose(predictors))
        return run_to_completion(run_pair_tests(comparison, (0, 1), options)).primary_result

    def run_peer():
        return wildboottest(OLS(y, x), DRAWS, pd.Series(codes), "z", "webb", seed=1, parallel=False, show=False).iloc[0]

    seconds, result = measure_best_time(run_nnsel, 5, time.process_time)
    peer_seconds, expected = measure_best_time(run_peer, 3, time.process_time)
    np.testing.assert_allclose(result.directions[0].statistic, float(expected["statistic"]) ** 2, rtol=1e-8)
    np.testing.assert_allclose(
        result.counters[0].p_value, expected["p-value"], atol=6 * result.counters[0].standard_error
    )
    task = f"wild cluster bootstrap, {DRAWS:,} draws, {CLUSTER_COUNT} clusters, n = {n:,}"
    return BenchmarkResult(task, "wildboottest", peer_seconds, seconds, "10×")


@threadpool_limits.wrap(1)  # idle BLAS threads would count as processor time
def main():
    print_table([benchmark_bootstrap(n) for n in (500, 5_000)])


if __name__ == "__main__":
    main()
