import numpy as np
import pytest
from numpy.testing import assert_allclose

from nnsel_gui.core.linear_model.robust import (
    compute_default_lag,
    compute_score_covariance,
    compute_spaced_score_covariance,
)


@pytest.mark.parametrize("lag", [0, 1, 4, 8])
def test_moving_sums_give_bartletts_weights(lag):
    scores = np.random.default_rng(1).normal(size=(2, 3, 9))
    kernel = np.maximum(0, 1 - np.abs(np.subtract.outer(range(9), range(9))) / (lag + 1))
    assert_allclose(compute_score_covariance(scores, lag), scores @ kernel @ scores.mT)


@pytest.mark.parametrize("lag", [0, 1, 4, 1000])
def test_weights_follow_time_across_gaps_and_stop_at_each_series(lag):
    scores, steps = np.random.default_rng(1).normal(size=(3, 9)), np.array([0, 1, 3, 1, 0, 1, 1, 0, 2])
    times, series = steps.cumsum(), (steps == 0).cumsum()
    kernel = np.maximum(0, 1 - np.abs(np.subtract.outer(times, times)) / (lag + 1)) * np.equal.outer(series, series)
    assert_allclose(compute_spaced_score_covariance(scores, lag, steps), scores @ kernel @ scores.T)


def test_default_lag():
    assert [compute_default_lag(n) for n in (25, 100, 200, 5000)] == [2, 4, 4, 9]
