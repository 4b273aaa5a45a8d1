"""Default standard errors, prediction intervals and plots under the structure of the rows."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import nnsel_gui
from nnsel_gui.analysis import fits
from nnsel_gui.analysis.error_models import fit_error_model
from nnsel_gui.analysis.fits.row_axis import RowAxis
from nnsel_gui.core.errors import InputError
from nnsel_gui.core.linear_model.robust import CovarianceType
from nnsel_gui.core.linear_model.row_structure import ErrorModel
from tests.analysis.fits.helpers import create_workspace, run_to_result
from tests.benchmarks.coverage_study import COVERAGE_DESIGNS, measure_coverage
from tests.benchmarks.designs import DESIGNS, NESTED_FORMULAS
from tests.presentation.helpers import with_settings
from tests.support import EXAMPLES_DIRECTORY

SWISS = pd.read_csv(EXAMPLES_DIRECTORY / "swiss.csv").assign(g=np.sqrt(np.arange(47)).astype(int))


def generate_frame(key, seed=0):
    return DESIGNS[key].generate(np.random.default_rng(seed))


def fit_ols(frame, *names):
    return np.linalg.lstsq(np.column_stack([np.ones(len(frame)), frame[list(names)]]), frame.y)[0]


@pytest.mark.parametrize(
    ("key", "covariance", "error_model", "adjusted_for"),
    [
        ("independent", CovarianceType.CLASSICAL, ErrorModel.INDEPENDENT, ()),
        ("lognormal", CovarianceType.HC3, ErrorModel.INDEPENDENT, ()),
        ("classes", CovarianceType.CLUSTER, ErrorModel.INDEPENDENT, ()),
        ("placebo", CovarianceType.CLUSTER, ErrorModel.INDEPENDENT, ()),
        ("ar1", CovarianceType.NEWEY_WEST, ErrorModel.AR1, ()),
        ("drifts", CovarianceType.NEWEY_WEST, ErrorModel.AR1, ("trend",)),
    ],
)
def test_automatic_method_follows_the_structure(key, covariance, error_model, adjusted_for):
    method = run_to_result(fits.COEFFICIENTS, create_workspace(generate_frame(key), *DESIGNS[key].formulas)).method
    assert (method.covariance, method.error_model, method.adjusted_for) == (covariance, error_model, adjusted_for)


def test_headline_names_a_slope_before_fixed_effects_with_smaller_p_values():
    rng, groups = np.random.default_rng(0), np.arange(200) // 20
    x = rng.standard_normal(200)
    frame = pd.DataFrame({"y": 10 * groups + x + rng.standard_normal(200), "x": x, "g": groups})
    result = run_to_result(fits.COEFFICIENTS, create_workspace(frame, "y ~ factor(g) + x"))
    assert result.significance.slopes[:2] == ("x", "factor(g)9")


def test_estimates_stay_as_written_and_tests_are_adjusted():
    frame = generate_frame("drifts")
    result = nnsel_gui.compare(frame, ["y ~ x + z"], show="coefficients")
    slope = result["coefficients"][0]["z"]
    assert slope["estimate"] == pytest.approx(fit_ols(frame, "x", "z")[2])
    assert slope["as_written"]["p"] < 1e-10 < 0.05 < slope["p"]
    assert slope["adjusted_estimate"] == pytest.approx((slope["low"] + slope["high"]) / 2)
    assert result["standard_errors"] == {"covariance": "newey_west", "error_model": "ar1", "adjusted_for": ["trend"]}
    assert "z is significant as written" in str(result)


# R 4.2.2, nlme 3.1-162, with f <- Fertility ~ Education + Catholic and g <- floor(sqrt(0:46)):
# summary(gls(f, swiss, corAR1(), method = "ML")) and summary(lme(f, swiss, ~ 1 | g, method = "ML"))
@pytest.mark.reference("coefficient_generalized")
@pytest.mark.parametrize(
    ("keywords", "estimates", "standard_errors"),
    [
        ({"error_model": "ar1"},
         [74.70790803, -0.7103922981, 0.07639811462], [3.197377533, 0.1063084287, 0.03398224116]),
        ({"error_model": "random_intercept", "group": "g"},
         [78.07775738, -0.8551026166, 0.0852910306], [3.029137886, 0.1195260895, 0.0282810479]),
    ],
)  # fmt: skip
def test_chosen_error_model_matches_nlme(keywords, estimates, standard_errors):
    result = nnsel_gui.compare(SWISS, ["Fertility ~ Education + Catholic"], show="coefficients", **keywords)
    table = pd.DataFrame(result["coefficients"][0]).T
    assert_allclose(table[["estimate", "se"]].to_numpy(float).T, [estimates, standard_errors], rtol=1e-5)


def test_random_intercept_gives_a_group_level_slope_the_degrees_of_freedom_between_groups():
    workspace = with_settings(create_workspace(generate_frame("classes"), "y ~ x + z"), error_model="random_intercept")
    _, within_df, between_df = run_to_result(fits.COEFFICIENTS, workspace).models[0].df
    assert between_df == pytest.approx(20 - 2, abs=0.2)
    assert within_df > 450


def test_standard_error_of_a_lag_allows_for_estimating_rho():
    # With a lag coefficient a, n times its variance tends to (1 − a²)(1 − aρ)² / (a − ρ)².
    y, errors = np.zeros((2, 4000))
    for t, innovation in enumerate(np.random.default_rng(0).normal(size=3999), 1):
        errors[t] = -0.3 * errors[t - 1] + innovation
        y[t] = 0.3 * y[t - 1] + errors[t]
    workspace = with_settings(create_workspace(pd.DataFrame({"y": y}), "y ~ lag(y)"), error_model="ar1")
    standard_error = run_to_result(fits.COEFFICIENTS, workspace).models[0].standard_errors[1]
    assert standard_error == pytest.approx(np.sqrt(0.91 / 4000) * 1.09 / 0.6, rel=0.15)


def test_cluster_errors_need_a_group():
    with pytest.raises(InputError, match="need a group"):
        nnsel_gui.compare(generate_frame("independent"), ["y ~ x"], show="coefficients", standard_errors="cluster")


def test_prediction_interval_uses_the_rows_own_weight():
    # m <- lm(Fertility ~ Education, swiss, weights = Agriculture)
    # predict(m, data.frame(Education = 10), interval = "prediction", weights = c(5, 80, mean(swiss$Agriculture)))
    result = nnsel_gui.compare(
        SWISS, ["Fertility ~ Education"], show="predictions", weights="Agriculture", standard_errors="plain",
        predict="Education=10, Agriculture=5; Education=10, Agriculture=80; Education=10",
    )  # fmt: skip
    assert_allclose(
        [row["average"]["high"] for row in result["predictions"]],
        [132.368363046, 86.2764879028, 90.1814892346],
        rtol=1e-9,
    )
    assert "average weight" in str(result)


def test_weight_of_a_new_row_must_be_positive():
    with pytest.raises(InputError, match="must be positive"):
        nnsel_gui.compare(SWISS, ["Fertility ~ Education"], weights="Agriculture", predict="Education=1, Agriculture=0")


@pytest.mark.parametrize("keywords", [{"weights": "w"}, {}], ids=["weights", "estimated"])
def test_smearing_and_interval_follow_the_rows_variance(keywords):
    rng = np.random.default_rng(0)
    x = rng.uniform(0.2, 1.2, 20_000)
    frame = pd.DataFrame({"x": x, "w": x**-2, "y": np.exp(x + x * rng.normal(size=len(x)))})
    result = nnsel_gui.compare(frame, ["log(y) ~ x"], predict="x=0.25, w=16; x=1, w=1", **keywords)
    table, x = pd.DataFrame(row["average"] for row in result["predictions"]), np.array([0.25, 1])
    assert_allclose([table["mean"], table.high], np.exp([x + x**2 / 2, x + 1.96 * x]), rtol=0.04)


def test_missing_rows_of_a_series_get_the_best_linear_predictor():
    frame, rows = generate_frame("drifts").assign(year=np.arange(1900, 2000)), [0, 40, 41, 70, 98, 99]
    is_known = ~frame.index.isin(rows)
    workspace = create_workspace(frame.assign(y=frame.y.where(is_known))[::-1], "y ~ x")
    [batch] = run_to_result(fits.PREDICTIONS, workspace).batches
    assert batch.method.adjusted_for == ("trend",)
    rho = fit_error_model(workspace).fits[0].parameter
    x, y = np.column_stack([np.ones(100), frame.x, frame.year]), frame.y[is_known]
    correlations = rho ** np.abs(np.subtract.outer(frame.index, frame.index[is_known]))
    precision = np.linalg.inv(correlations[is_known])
    coefficients = np.linalg.solve(x[is_known].T @ precision @ x[is_known], x[is_known].T @ precision @ y)
    expected = x @ coefficients + correlations @ precision @ (y - x[is_known] @ coefficients)
    assert_allclose(batch.average.mean[::-1], expected[rows], rtol=1e-6)
    assert_allclose(batch.by_model[0].written_mean[::-1], x[rows, :2] @ fit_ols(frame[is_known], "x"))


def test_forecast_continues_the_season():
    pattern = np.tile([10.0, 0, -20, 5], 12)
    frame = pd.DataFrame({"date": pd.date_range("2000-04-01", periods=48, freq="QS")})
    frame["y"] = (pattern + np.random.default_rng(0).normal(size=48)).tolist()[:43] + [np.nan] * 5
    [batch] = run_to_result(fits.PREDICTIONS, create_workspace(frame, "y ~ 1")).batches
    assert_allclose(batch.average.mean, pattern[43:], atol=1.5)


def test_entered_rows_of_a_series_lack_times():
    workspace = with_settings(create_workspace(generate_frame("drifts"), "y ~ x"), predict="x=0")
    [batch] = run_to_result(fits.PREDICTIONS, workspace).batches
    assert batch.lacks_times
    assert not batch.method.changes_estimates


def test_residuals_are_plotted_and_tested_in_time_order():
    frame = generate_frame("dated_walks")
    shuffled, ordered = (
        run_to_result(fits.RESIDUALS, create_workspace(rows, *NESTED_FORMULAS))
        for rows in (frame, frame.sort_values("date"))
    )
    assert shuffled.row_axis == RowAxis("date", is_year=True)
    assert_allclose(shuffled.plots["residuals_in_order"].x, 2000 + np.arange(100) / 12)
    assert shuffled.tests == ordered.tests
    assert shuffled.diagnostics.is_autocorrelated


@pytest.mark.parametrize("key", ["firms", "placebo"])
def test_durbin_watson_stays_within_units(key):
    frame = generate_frame(key)
    frame["unit"] = frame.iloc[:, 2]
    frame = frame[frame.year != 2004].sort_values(["unit", "year"])
    test = run_to_result(fits.RESIDUALS, create_workspace(frame.drop(columns="unit"), "y ~ x")).tests[0][
        "durbin_watson"
    ]
    residuals = frame.y - fit_ols(frame, "x") @ [np.ones(len(frame)), frame.x]
    assert test.statistic == pytest.approx((residuals.diff()[frame.year.diff() == 1] ** 2).sum() / (residuals**2).sum())


@pytest.mark.parametrize("key", ["classes", "drifts", "lognormal"])
def test_default_intervals_and_confidence_set_cover(key):
    # Classical intervals cover z in under 60% of these data sets. tests.benchmarks.coverage_study has the full run.
    assert min(measure_coverage(COVERAGE_DESIGNS[key], 15).values()) >= 0.8
