"""The covariance estimators. Numbers are from R 4.2.2 with sandwich 3.0-2 and clubSandwich 0.5.8, after

m <- lm(Fertility ~ Education + Catholic, swiss); w <- update(m, weights = Agriculture); g <- floor(sqrt(0:46))
"""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from nnsel_gui.core.linear_model import covariance
from nnsel_gui.core.linear_model.coefficients import estimate_coefficients
from nnsel_gui.core.linear_model.comparison import Comparison
from nnsel_gui.core.linear_model.covariance import ClusterEstimator, HC3Estimator, NeweyWestEstimator
from nnsel_gui.core.linear_model.design import Factor
from nnsel_gui.core.linear_model.row_regression import RowRegression
from tests.support import EXAMPLES_DIRECTORY, compare_arrays

SWISS = pd.read_csv(EXAMPLES_DIRECTORY / "swiss.csv")
GROUPS = np.sqrt(np.arange(47)).astype(int)
DUMMIES = np.eye(7)[GROUPS, 1:]


def fit_swiss(weights=None, extra_columns=()):
    predictors = np.column_stack([SWISS.Education, SWISS.Catholic, *extra_columns])
    return compare_arrays(SWISS.Fertility, predictors, weights=weights).fits[0]


def estimate_fit(fit, estimator):
    return estimate_coefficients(RowRegression(fit), estimator)


@pytest.mark.parametrize(
    ("estimator", "upper_triangle"),
    [
        # vcovHC(w, "HC3")
        (HC3Estimator(), [6.83292739824, -0.579052271329, -0.0375388231057,
                          0.0694954298442, 0.00140796295731, 0.000985623427626]),
        # NeweyWest(w, lag = 3, prewhite = FALSE)
        (NeweyWestEstimator(3), [7.21382250468, -0.592605951486, -0.0344108293582,
                                 0.0709787765076, 0.00142757847454, 0.00129378154283]),
    ],
)  # fmt: skip
def test_covariances_match_sandwich(estimator, upper_triangle):
    fit = fit_swiss(SWISS.Agriculture.to_numpy())
    inverse = np.linalg.inv(fit.r_matrix)
    matrix = inverse @ estimator.estimate_covariance(RowRegression(fit)).matrix @ inverse.T
    assert_allclose(matrix[np.triu_indices(3)], upper_triangle, rtol=1e-9)
    assert_allclose(estimate_fit(fit, estimator).standard_errors ** 2, np.take(upper_triangle, [0, 3, 5]), rtol=1e-9)


@pytest.mark.reference("coefficient_cluster")
def test_cluster_errors_match_sandwich_and_club_sandwich():
    # vcovCL(m, g, type = "HC3") and coef_test(m, "CR3", cluster = g); then coef_test(w, "CR3", cluster = g)
    estimates = estimate_fit(fit_swiss(), ClusterEstimator(GROUPS))
    assert_allclose(estimates.standard_errors, [5.4300720294827, 0.3746804692920, 0.0714567281852], rtol=1e-9)
    assert_allclose(estimates.df, [2.48573700604, 1.15413897739, 3.96670679502], rtol=1e-9)
    assert_allclose(estimates.p_values, [0.00210966576955, 0.25531416184807, 0.19613648642111], rtol=1e-9)
    weighted = estimate_fit(fit_swiss(SWISS.Agriculture.to_numpy()), ClusterEstimator(GROUPS))
    assert_allclose(weighted.standard_errors, [5.1492304509325, 0.4984375475352, 0.0856332990424], rtol=1e-9)


@pytest.mark.parametrize("estimator", [HC3Estimator(), ClusterEstimator(np.arange(47))])
def test_hc3_has_satterthwaites_degrees_of_freedom(estimator):
    # coef_test(m, "CR3", cluster = 1:47)
    estimates = estimate_fit(fit_swiss(), estimator)
    assert_allclose(estimates.standard_errors, [2.069354285373, 0.139926205473, 0.030306724935], rtol=1e-9)
    assert_allclose(estimates.df, [12.65401109462, 2.84937192604, 34.10146666798], rtol=1e-9)


def test_newey_west_within_units_matches_sandwich():
    # vcovPL(m, cluster = g, lag = 2, adjust = FALSE, aggregate = FALSE)
    estimates = estimate_fit(fit_swiss(), NeweyWestEstimator(2, 1 - np.diff(GROUPS, prepend=-1)))
    assert_allclose(estimates.standard_errors, [2.3078777834506, 0.1512353130657, 0.0365618086594], rtol=1e-9)


@pytest.mark.parametrize("estimator", [HC3Estimator(), ClusterEstimator(np.arange(47) // 2)])
def test_bound_on_degrees_of_freedom_is_conservative(estimator, monkeypatch):
    exact = estimate_fit(fit_swiss(), estimator).df
    monkeypatch.setattr(covariance, "_MAX_SATTERTHWAITE_OPERATION_COUNT", 0)
    ratios = estimate_fit(fit_swiss(), estimator).df / exact
    assert np.all((ratios > 0.3) & (ratios <= 1))


def test_cluster_errors_with_the_clusters_dummies_are_the_jackknifes():
    fit, x = fit_swiss(extra_columns=DUMMIES.T), np.column_stack([SWISS.Education, SWISS.Catholic, np.eye(7)[GROUPS]])
    refits = [np.linalg.lstsq(x[code != GROUPS], SWISS.Fertility[code != GROUPS])[0][:2] for code in range(7)]
    estimates = estimate_fit(fit, ClusterEstimator(GROUPS))
    assert_allclose(estimates.standard_errors[1:3], np.linalg.norm(refits - fit.coefficients[1:3], axis=0))
    # The dummies' own errors are not the near-zero ones of the plain sandwich.
    assert np.all(estimates.standard_errors[3:] > 0.8 * fit.standard_errors[3:])


@pytest.mark.parametrize("estimator", [HC3Estimator(), NeweyWestEstimator(2), ClusterEstimator(GROUPS)])
def test_absorbed_fit_has_the_standard_errors_of_dummies(estimator):
    weights = SWISS.Agriculture.to_numpy()
    absorbed = Comparison([replace(fit_swiss().design, absorbed=(Factor("g", GROUPS, 7),))], weights).fits[0]
    expected = estimate_fit(fit_swiss(weights, DUMMIES.T), estimator).standard_errors[1:3]
    assert_allclose(estimate_fit(absorbed, estimator).standard_errors, expected)


def test_deleted_residuals_are_those_of_refits_without_each_cluster():
    x, y = np.column_stack([np.ones(47), SWISS.Education, SWISS.Catholic]), SWISS.Fertility.to_numpy()
    refits = np.array([np.linalg.lstsq(x[code != GROUPS], y[code != GROUPS])[0] for code in range(7)])
    residuals, exact_count = ClusterEstimator(GROUPS).compute_deleted_residuals(RowRegression(fit_swiss()))
    assert_allclose(residuals, y - np.vecdot(x, refits[GROUPS]))
    assert exact_count == 0


@pytest.mark.parametrize(
    ("estimator", "column"), [(HC3Estimator(), np.eye(47)[5]), (ClusterEstimator(GROUPS), GROUPS == 4)]
)
def test_only_coefficient_that_one_row_or_cluster_determines_has_no_standard_error(estimator, column):
    estimates = estimate_fit(fit_swiss(extra_columns=[column]), estimator)
    assert np.isnan(estimates.standard_errors).tolist() == [False, False, False, True]
    assert estimates.unavailable


def test_coefficient_that_rows_without_residuals_determine_has_no_standard_error():
    # The intercept is the first row's response, and the slope also depends on the other rows.
    fit = compare_arrays([1, 3, 2, 5, 4], [0, 1, 1, 1, 1]).fits[0]
    assert_allclose(estimate_fit(fit, NeweyWestEstimator(0)).standard_errors, [np.nan, np.std([3, 2, 5, 4]) / 2])
