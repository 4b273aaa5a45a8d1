"""Clustered and AR(1) errors, against dense covariance matrices and refits of every data set."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import nnsel_gui
from nnsel_gui.core.errors import InputError
from nnsel_gui.core.simulation.dependence import AutoregressiveRows, ClusteredRows

GROUPS, STEPS = np.array([2, 0, 0, 1, 2, 2, 0, 2]), np.array([0, 1, 3, 1, 0, 1, 2, 0])


def build_correlations(dependence):
    if isinstance(dependence, ClusteredRows):
        codes = dependence.group_codes
        return dependence.icc * np.equal.outer(codes, codes) + (1 - dependence.icc) * np.eye(len(codes))
    times, series = dependence.time_steps.cumsum(), (dependence.time_steps == 0).cumsum()
    return dependence.rho ** np.abs(np.subtract.outer(times, times)) * np.equal.outer(series, series)


@pytest.mark.parametrize("dependence", [ClusteredRows(GROUPS, 0.3), AutoregressiveRows(STEPS, -0.7)])
def test_transform_gives_the_correlation_matrix(dependence):
    root = dependence.correlate_rows(np.eye(8))
    assert_allclose(root.T @ root, build_correlations(dependence), atol=1e-14)


def test_resizing_repeats_whole_groups_as_new_ones():
    rows, resized = ClusteredRows(GROUPS, 0.3).resize_rows(np.random.default_rng(0), 16)
    assert sorted(np.bincount(resized.group_codes)) == [1, 1, 3, 3, 4, 4]
    assert len(set(zip(resized.group_codes, GROUPS[rows], strict=True))) == 6


@pytest.mark.parametrize("criterion", ["aic", "press"])  # the reduced sampler and the row sampler
@pytest.mark.parametrize(
    ("keywords", "dependence"),
    [
        ({"dependence": "clustered", "icc": 0.4, "group": "g"}, ClusteredRows(np.arange(40) % 5, 0.4)),
        ({"dependence": "clustered", "icc": 0.4, "group_size": 8}, ClusteredRows(np.arange(40) // 8, 0.4)),
        ({"dependence": "ar1", "rho": 0.7}, AutoregressiveRows(np.minimum(np.arange(40), 1), 0.7)),
    ],
)
def test_selection_rate_matches_brute_force(keywords, dependence, criterion):
    rng, rows = np.random.default_rng(0), np.arange(40)
    frame = pd.DataFrame({"g": rows % 5, "z": rows % 5 + rows / 8, "x": rng.normal(size=40), "y": rng.normal(size=40)})
    [run] = nnsel_gui.simulate(frame, ["y ~ x", "y ~ x + z"], truth="A", criterion=criterion, draws=20_000, **keywords)[
        "runs"
    ]
    errors, losses = rng.multivariate_normal(np.zeros(40), build_correlations(dependence), 20_000), []
    for x in (np.column_stack([np.ones(40), frame[names]]) for names in (["x"], ["x", "z"])):
        annihilator = np.eye(40) - x @ np.linalg.pinv(x)
        squares = (errors @ annihilator) ** 2
        aic = 40 * np.log(squares.sum(axis=1)) + 2 * x.shape[1]
        losses.append(aic if criterion == "aic" else squares @ np.diag(annihilator) ** -2)
    expected = np.mean(losses[0] < losses[1])
    assert expected < 0.7  # it is 0.82 under independent errors
    assert run["selected"][0] == pytest.approx(expected, abs=0.02)
    assert run["exact"] is None


@pytest.mark.parametrize("redraw", [False, True])
@pytest.mark.parametrize("keywords", [{"dependence": "clustered", "icc": 0.6}, {"dependence": "ar1", "rho": 0.8}])
def test_generated_predictors_share_the_dependence_at_every_planned_size(keywords, redraw):
    result = nnsel_gui.simulate(
        None, ["y ~ x1", "y ~ x1 + x2"], truth="A", criterion="aic", show="planning", planned_rows=205, point_draws=100,
        wanted=0.01, redraw=redraw, **keywords,
    )  # fmt: skip
    assert 0.3 < result["planning"]["curves"][0]["chance"] < 0.7


def test_clustered_errors_need_groups():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(20, 2)), columns=["x", "y"])
    with pytest.raises(InputError, match="need groups"):
        nnsel_gui.simulate(frame, ["y ~ 1", "y ~ x"], dependence="clustered")
    with pytest.raises(InputError, match="less than the 20 rows"):
        nnsel_gui.simulate(frame, ["y ~ 1", "y ~ x"], dependence="clustered", group_size=20)
