"""Predictions. R's numbers are from R 4.2.2, on examples/house_prices.csv."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import nnsel_gui
from nnsel_gui.core.errors import InputError
from tests.analysis.fits.helpers import HOUSES

MODELS = ["price ~ lotsize + aircon", "log(price) ~ log(lotsize) + aircon", "sqrt(price) ~ poly(lotsize, 2) + aircon"]
NEW_ROWS_TEXT = "lotsize=5000, aircon=yes; lotsize = 9000, aircon = 'no'"


def predict_rows(data, formulas, rows="", **keywords):
    result = nnsel_gui.compare(data, formulas, show="predictions", predict=rows, **keywords)
    return result["predictions"]


def get_mean_and_interval(record):
    return [record["mean"], record["low"], record["high"]]


@pytest.mark.reference("prediction")
@pytest.mark.parametrize("rows", [NEW_ROWS_TEXT, "aircon\tlotsize\nyes\t5000\nno\t9000\n"])
def test_assignment_and_table_input_match_r(rows):
    # predict(m, new, interval = "prediction") back-transformed, with the means
    # exp(fit) * mean(exp(resid(m))) and fit^2 + mean(resid(m)^2)
    first, second = predict_rows(HOUSES, MODELS, rows, standard_errors="plain")
    assert_allclose(get_mean_and_interval(first["models"][0]), [81056.646025, 40390.964304, 121722.32775], 1e-9)
    assert_allclose(get_mean_and_interval(second["models"][1]), [81672.615354, 45205.088723, 136474.58828], 1e-9)
    assert_allclose(get_mean_and_interval(first["models"][2])[1:], [43992.187909, 125249.42217], 1e-9)
    assert first["models"][2]["mean"] == pytest.approx(80753.521521, rel=1e-4)


def test_with_weights_the_interval_is_for_a_row_of_average_weight():
    # exp(predict(m, new, interval = "prediction", weights = mean(1/bedrooms)))
    first, _ = predict_rows(HOUSES, MODELS[1:2], NEW_ROWS_TEXT, weights="w", standard_errors="plain")
    assert_allclose(get_mean_and_interval(first["average"])[1:], [43942.108346, 131153.81265], 1e-9)


@pytest.mark.reference("averaged_prediction")
def test_the_average_is_the_mixture_of_the_models_distributions():
    formulas = ["price ~ lotsize", "log(price) ~ bedrooms", "1/price ~ lotsize"]
    data, rows = HOUSES[:25], "lotsize=6000, bedrooms=2"
    weights = nnsel_gui.compare(data, formulas, methods="jzs")["posterior"]["jzs"]
    assert min(weights) > 0.005
    [row] = predict_rows(data, formulas, rows, level=0.2, standard_errors="plain")
    means = [model["mean"] for model in row["models"]]
    assert row["average"]["mean"] == pytest.approx(np.dot(weights, means))

    def compute_mixture_cdf(y):
        probabilities = []
        for model, g in zip(row["models"], (float, np.log, lambda y: -1 / y), strict=True):
            low, high = g(model["low"]), g(model["high"])
            scale = (high - low) / 2 / stats.t.ppf(0.9, 23)
            probabilities.append(stats.t.cdf(g(y), 23, (low + high) / 2, scale))
        return np.dot(weights, probabilities)

    assert_allclose([compute_mixture_cdf(y) for y in get_mean_and_interval(row["average"])[1:]], [0.1, 0.9], 1e-6)


def test_rows_that_lack_the_response_are_predicted_with_their_lags():
    rng = np.random.default_rng(1)
    frame = pd.DataFrame({"x": rng.normal(size=30), "y": rng.normal(size=30), "g": list("abc") * 10})
    frame.loc[28:, "y"] = np.nan
    x, y = frame.x.to_numpy(), frame.y.to_numpy()
    b = np.linalg.lstsq(np.column_stack([np.ones(27), y[:27], x[1:28]]), y[1:28])[0]
    next_row, second_row = predict_rows(frame, ["y ~ lag(y) + x"])
    assert next_row["row"] == 29
    assert next_row["average"]["mean"] == pytest.approx(b @ [1, y[27], x[28]])
    assert second_row["average"]["mean"] is None
    explicit, *_ = predict_rows(frame, ["y ~ lag(y) + x"], "lag(y)=2, x=3")
    assert explicit["average"]["mean"] == pytest.approx(b @ [1, 2, 3])
    [filtered] = predict_rows(frame, ["y ~ g"], filter="g != 'c'")
    assert filtered["average"]["mean"] == pytest.approx(frame.y[frame.g == "b"].mean())


def test_non_estimable_row_has_no_prediction():
    data = HOUSES.assign(rooms=HOUSES.bedrooms + HOUSES.bathrooms)
    rows = "bedrooms=3, bathrooms=1, rooms=4; bedrooms=3, bathrooms=1, rooms=5"
    formulas = ["price ~ bedrooms + bathrooms + rooms", "price ~ bedrooms + bathrooms"]
    estimable, non_estimable = predict_rows(data, formulas, rows)
    assert_allclose(*map(get_mean_and_interval, estimable["models"]))
    assert non_estimable["models"][0]["mean"] is None
    assert non_estimable["average"]["mean"] is None


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("5000", "is not a new row"),
        ("lotsize=5,000, aircon=yes", "“000” is not a new row"),
        ("lotsize=big, aircon=yes", "must be a number"),
        ("lotsize=5000, aircon=maybe", "no level “maybe”"),
        ("lotsize=5000", "aircon"),
    ],
)
def test_invalid_row_raises_input_error_with_cause(rows, message):
    with pytest.raises(InputError, match=message):
        predict_rows(HOUSES, MODELS, rows)
