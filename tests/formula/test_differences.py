import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from nnsel_gui import InputError, compare

X, E = np.random.default_rng(2).normal(size=(2, 50))
Y = pd.Series(np.exp(3 + 0.05 * (X + E).cumsum()))
DATA = pd.DataFrame({"y": Y, "x": X})


@pytest.mark.parametrize(
    ("response", "difference", "slope"),
    [
        ("diff(y)", Y.diff(), 1 + 0 * Y),
        ("diff(y, 4)", Y.diff(4), 1 + 0 * Y),
        ("diff(y, 2, 2)", Y.diff(2).diff(2), 1 + 0 * Y),
        ("diff(log(y))", np.log(Y).diff(), 1 / Y),
        ("I(100 * diff(log(y))/4)", 25 * np.log(Y).diff(), 25 / Y),
    ],
)
def test_differenced_response_uses_likelihood_of_level(response, difference, slope):
    results = compare(DATA, ["y ~ x", f"{response} ~ x"], methods=["deviance"])
    used = difference.notna()
    coefficients, (rss,), *_ = np.polyfit(X[used], difference[used], 1, full=True)
    n = used.sum()
    deviance = n * (np.log(2 * np.pi * rss / n) + 1) - 2 * np.log(slope[used]).sum()
    assert results["criteria"]["deviance"][1] == pytest.approx(deviance)
    assert_allclose(list(results["models"][1]["coefficients"].values()), coefficients[::-1])


def test_shared_differenced_response_keeps_its_r2():
    results = compare(DATA, ["diff(y) ~ x", "diff(y) ~ 1"], methods=["r2"])
    assert_allclose(results["criteria"]["r2"], [Y.diff().corr(DATA.x) ** 2, 0], atol=1e-12)


def test_level_and_difference_forms_are_equivalent():
    results = compare(DATA, ["y ~ x + lag(y)", "diff(y) ~ x + lag(y)"], show="summary")
    assert "A and B are the same model" in " ".join(results["summary"]["cautions"])


def test_reciprocal_of_difference_is_rejected():
    with pytest.raises(InputError, match="not a monotone expression"):
        compare(DATA, ["y ~ x", "I(1/diff(y)) ~ x"])


@pytest.mark.parametrize(
    "model", ["diff(log(y)) ~ diff(x)", "log(y) ~ lag(scale(log(y))) + lag(diff(x))", "y ~ diff(x, 1, 2)"]
)
def test_prediction_requires_only_column_lags(model):
    models, last_row = ["y ~ lag(y)", model], DATA.iloc[-1]
    new_row = f"x=0.5, lag(x)={last_row.x}, lag(x, 2)={X[-2]}, lag(y)={last_row.y}"
    extended = pd.concat([DATA, pd.DataFrame({"x": [0.5]})])
    # Under AR(1) errors the appended row would also use the last residual, which a typed row has not.
    results = compare(extended, models, show="predictions", predict=new_row, error_model="independent")
    explicit, appended = results["predictions"]
    assert explicit["models"][1] == pytest.approx(appended["models"][1])
    assert explicit["models"][1]["mean"]


def test_current_level_cannot_predict_its_difference():
    with pytest.raises(InputError, match="can't be one of its predictors"):
        compare(DATA, ["diff(y) ~ log(y)"])


def test_a_column_called_pi_is_not_the_constant_on_new_rows():
    def predict_mean(name, model, new_row):
        results = compare(DATA.rename(columns={"x": name}), model, show="predictions", predict=new_row)
        return results["predictions"][0]["models"][0]["mean"]

    assert predict_mean("pi", "y ~ pi + lag(y)", "lag(y)=20") is None
    assert predict_mean("pi", "y ~ lag(exp(pi))", "lag(pi)=1") == predict_mean("x", "y ~ lag(exp(x))", "lag(x)=1")
