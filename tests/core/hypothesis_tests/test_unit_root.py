import numpy as np
import pandas as pd
import pytest

from nnsel_gui import compare

RANDOM_WALK = pd.DataFrame({"y": np.random.RandomState(5).normal(size=150).cumsum(), "t": range(150)})


# statsmodels 0.15.0: adfuller(y, 1, "c", autolag=None), and the same with "ct"
@pytest.mark.parametrize("larger", ["diff(y)", "y"])
@pytest.mark.parametrize(("trend", "t", "p"), [("", -1.885651659135169, 0.3388), ("+ t", -2.38901175824153, 0.3855)])
def test_dickey_fuller_matches_statsmodels(larger, trend, t, p):
    models = [f"diff(y) ~ lag(diff(y)) {trend}", f"{larger} ~ lag(y) + lag(diff(y)) {trend}"]
    results = compare(RANDOM_WALK, models, methods=["nested_f"])
    (test,) = results["tests"]["dickey_fuller"]
    assert results["verdicts"][0]["test"] == "dickey_fuller"
    assert test["statistic"] == pytest.approx(t**2)
    assert test["p_simulated"] == pytest.approx(p, abs=0.03)


@pytest.mark.parametrize("models", [["diff(y) ~ lag(y)", "diff(y) ~ lag(y) + t"], ["y ~ 1", "y ~ lag(y)"]])
def test_other_nested_pairs_keep_the_f_test(models):
    results = compare(RANDOM_WALK, models, methods=["nested_f"], test_draws=99)
    assert results["verdicts"][0]["test"].startswith("nested_f")


@pytest.mark.parametrize("alternative", ["y ~ z + lag(y)", "diff(y) ~ z + lag(y)", "y ~ z"])
def test_true_random_walk_is_rarely_rejected_against_levels_model(alternative):
    def is_rejected(seed):
        x, z, e = np.random.default_rng(seed).normal(size=(3, 60))
        data = pd.DataFrame({"y": (0.3 * x + e).cumsum(), "x": x, "z": z})
        results = compare(data, ["diff(y) ~ x", alternative], methods=["j"], test_draws=19)
        return results["verdicts"][0]["outcome"] in ("second", "neither")

    assert sum(map(is_rejected, range(30))) <= 3
