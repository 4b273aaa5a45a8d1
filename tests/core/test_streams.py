import itertools

import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from nnsel_gui.core.streams import create_block_rng, map_parallel


def test_block_rng_depends_on_seed_stream_name_and_block():
    keys = [(1, "a", 1), (2, "a", 1), (1, "b", 1), (1, "a", 2), (1, "a", 1, 1)]
    first_draws = [create_block_rng(*key).random() for key in keys]
    assert len(set(first_draws)) == len(keys)
    assert first_draws == [create_block_rng(*key).random() for key in keys]


@pytest.mark.parametrize("thread_count", [1, 3])
def test_map_parallel_preserves_order_and_bounds_prefetch(thread_count):
    jobs = itertools.count()
    results = map_parallel(lambda job: job * job, jobs, thread_count)
    assert list(itertools.islice(results, 20)) == [job * job for job in range(20)]
    results.close()
    assert next(jobs) <= 20 + 2 * thread_count


def test_map_parallel_propagates_job_exception():
    with pytest.raises(ZeroDivisionError):
        list(map_parallel(lambda job: 1 / job, [2, 1, 0], thread_count=2))


def test_blas_thread_limit_is_restored_after_overlapping_runs():
    def get_blas_thread_counts():
        return [pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"]

    with threadpool_limits(2, user_api="blas"):
        before = get_blas_thread_counts()
        first, second = (map_parallel(abs, range(9), thread_count=1) for _ in range(2))
        next(first), next(second)
        first.close()
        second.close()
        assert get_blas_thread_counts() == before
