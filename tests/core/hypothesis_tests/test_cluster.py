"""The wild cluster bootstrap from cluster sums, against refitting every draw on the rows."""

import numpy as np
import pytest
import scipy.stats
from numpy.testing import assert_allclose

from nnsel_gui.core.hypothesis_tests import cluster
from nnsel_gui.core.hypothesis_tests.model_pair import Hypothesis, ModelPair
from nnsel_gui.core.linear_model.row_structure import RowStructure
from tests.core.hypothesis_tests.reference_implementation import add_intercept, compute_fitted, run_tests
from tests.support import compare_arrays

ROW_COUNT, CLUSTER_COUNT = 90, 9
RNG = np.random.default_rng(1)
CODES = RNG.integers(CLUSTER_COUNT, size=ROW_COUNT)
X, ERRORS, *Z = RNG.normal(size=(5, ROW_COUNT)) + RNG.normal(size=(5, CLUSTER_COUNT))[:, CODES]
Y, Z, DUMMIES = X + ERRORS, np.transpose(Z), np.eye(CLUSTER_COUNT)[CODES, 1:]
WEIGHTS, STRUCTURE = RNG.lognormal(sigma=0.5, size=ROW_COUNT), RowStructure(CODES)


def compute_wald(null, added, y):
    """Return the CR0 Wald statistic of the columns `added`."""
    x = np.column_stack([null, added])
    inverse = np.linalg.pinv(x)[null.shape[1] :]
    scores = (inverse * (y - compute_fitted(x, y))) @ np.eye(CLUSTER_COUNT)[CODES]
    return inverse @ y @ np.linalg.solve(scores @ scores.T, inverse @ y)


@pytest.mark.parametrize("weights", [None, WEIGHTS], ids=["unweighted", "weighted"])
@pytest.mark.parametrize("column_count", [1, 3])
@pytest.mark.parametrize("statistic", ["t", "F"])
def test_each_draw_equals_a_refit(statistic, column_count, weights):
    pair = ModelPair(compare_arrays(Y, X, Z[:, :column_count], weights=weights), 0, 1, structure=STRUCTURE)
    distribution = cluster.build_cluster_distribution(Hypothesis(pair, 0), statistic)
    scale = np.ones(ROW_COUNT) if weights is None else np.sqrt(weights)
    null, alternative = (add_intercept(*columns) * scale[:, None] for columns in ([X], Z.T[:column_count]))
    fitted = compute_fitted(null, Y * scale)
    multipliers = np.vstack(
        [np.ones(CLUSTER_COUNT), cluster.draw_webb_weights(np.random.default_rng(2), 20, CLUSTER_COUNT)]
    )
    expected = [
        compute_wald(null, alternative[:, 1:] if statistic == "F" else compute_fitted(alternative, y), y)
        for y in fitted + multipliers[:, CODES] * (Y * scale - fitted)
    ]
    drawn = distribution.draw_statistics(np.random.default_rng(2), 20)[statistic]
    assert_allclose([distribution.observed[statistic], *drawn], expected, rtol=1e-3, atol=1e-5)


def test_webb_weights_are_uniform_on_six_points():
    weights = cluster.draw_webb_weights(np.random.default_rng(1), 6_001, 7)
    values, counts = np.unique(weights, return_counts=True)
    assert_allclose(values, [-(1.5**0.5), -1, -(0.5**0.5), 0.5**0.5, 1, 1.5**0.5], rtol=1e-6)
    assert scipy.stats.chisquare(counts).pvalue > 0.01
    assert np.abs(np.corrcoef(weights.T) - np.eye(7)).max() < 0.05


@pytest.mark.parametrize("test_id", ["j_cluster", "encompassing_cluster"])
def test_many_clusters_give_nearly_the_asymptotic_p_value(test_id):
    rng, codes = np.random.default_rng(3), np.arange(1_200) // 3
    x, z, errors = rng.normal(size=(3, 1_200)) + rng.normal(size=(3, 400))[:, codes]
    report = run_tests(compare_arrays(x + 0.05 * z + errors, x, z), test_id, structure=RowStructure(codes), draws=9_999)
    result = report.results[test_id]
    assert result.counters[0].p_value == pytest.approx(result.directions[0].p_value, abs=0.015)


@pytest.mark.parametrize(
    ("added", "structure", "expected"),
    [
        (Z, RowStructure(), cluster.NO_GROUP),
        (DUMMIES, STRUCTURE, cluster.DUMMIES_IN_DISPUTE),
        (Z, RowStructure(CODES % 3), cluster.TOO_FEW_CLUSTERS),
    ],
)
@pytest.mark.parametrize("weights", [None, WEIGHTS], ids=["unweighted", "weighted"])
def test_cluster_test_says_why_it_does_not_apply(added, structure, expected, weights):
    report = run_tests(compare_arrays(Y, X, np.c_[X, added], weights=weights), "nested_f_cluster", structure=structure)
    assert report.unavailable_tests["nested_f_cluster"] == expected


def test_only_the_direction_that_adds_the_dummies_is_classical():
    comparison = compare_arrays(Y, Z, np.c_[X, DUMMIES])
    results = run_tests(comparison, "encompassing", "encompassing_cluster", structure=STRUCTURE).results
    classical, clustered = results["encompassing"].directions, results["encompassing_cluster"].directions
    assert (clustered[0].statistic, clustered[0].df) == (classical[0].statistic, classical[0].df)
    assert clustered[1].df == (3, CLUSTER_COUNT - 1)
