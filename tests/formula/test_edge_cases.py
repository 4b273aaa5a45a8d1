"""Cases that other programs have got wrong, on plain.csv. The values are R 4.2.2's."""

import math

import numpy as np
import pandas as pd
import pytest

import nnsel_gui
from nnsel_gui.core.errors import InputError
from nnsel_gui.core.linear_model.comparison import Nesting
from tests.data.tables import compare_formulas, load_plain_dataset
from tests.support import INPUTS_DIRECTORY

A, B = "y ~ x", "y ~ z"
AIC_OF_A = 27.959


def build_approx(expected, decimals=3):
    return pytest.approx(expected, abs=0.6 * 10**-decimals)


def run_comparison(*formulas, methods, data=None, **keywords):
    source = INPUTS_DIRECTORY / "plain.csv" if data is None else data
    return nnsel_gui.compare(source, formulas, methods=methods.split(), **keywords)


def compute_aic(*formulas, **keywords):
    return run_comparison(*formulas, methods="aic", **keywords)["criteria"]["aic"]


def load_frame():
    return pd.read_csv(INPUTS_DIRECTORY / "plain.csv")


def test_log_response_gets_jacobian_correction():
    results = run_comparison(A, "log(y) ~ x", methods="aic")
    assert results["criteria"]["aic"] == build_approx([AIC_OF_A, 31.316])
    assert "Jacobian" in str(results)


def test_aic_is_invariant_to_response_scale():
    first, second = compute_aic(A, "I(y/10) ~ x")
    assert first == pytest.approx(second, rel=1e-12)


@pytest.mark.parametrize("nesting_formula", ["y ~ x + z", "y ~ I(x+z) + I(x-z)"])
def test_nesting_is_detected_from_column_space(nesting_formula):
    results = run_comparison(A, nesting_formula, methods="nested_f cox j")
    assert results["tests"]["nested_f"][0]["statistic"] == build_approx(14.1155, 4)
    assert {"cox", "j"} <= set(results["unavailable"])


@pytest.mark.parametrize("equivalent_formula", ["y ~ I(2*x+1)", "y ~ I(x/7+1.7e9)"])
def test_a_shifted_predictor_gives_the_same_model(equivalent_formula):
    assert compare_formulas(load_plain_dataset(), A, equivalent_formula).get_nesting(0, 1) is Nesting.SAME


def test_aliased_column_is_reported_and_not_counted():
    results = run_comparison("y ~ x + I(2*x)", methods="aic")
    assert results["criteria"]["aic"] == build_approx([AIC_OF_A])
    assert results["models"][0]["aliased"] == ["I(2 * x)"]


def test_fit_is_invariant_to_factor_coding():
    formulas = "y ~ x + g", "y ~ x + I(g == 'a') + I(g == 'c')", "y ~ x + relevel(g, 'c')"
    assert compute_aic(*formulas) == build_approx([30.425] * 3)
    recoded = compare_formulas(load_plain_dataset().with_reference("g", "b"), formulas[0]).fits[0]
    assert recoded.labels == ("(Intercept)", "x", "ga", "gc")
    assert recoded.rss == pytest.approx(compare_formulas(load_plain_dataset(), formulas[0]).fits[0].rss)


def test_dropping_the_intercept_does_not_raise_r2():
    assert run_comparison(A, "y ~ 0 + x", methods="r2")["criteria"]["r2"] == build_approx([0.9639, 0.8773], 4)


@pytest.mark.parametrize("scale", [1, 10])
def test_results_are_invariant_to_weight_scale(scale):
    data = load_frame().assign(w=lambda rows: scale * rows.w)
    results = run_comparison(A, B, methods="deviance cox", data=data, weights="w")
    assert -results["criteria"]["deviance"][0] / 2 == build_approx(-11.1455, 4)
    cox = next(test for test in results["tests"]["cox"] if test["null"] == 0)
    assert cox["statistic"] == build_approx(-4.38253, 5)


def test_unit_leverage_makes_only_press_unavailable():
    results = run_comparison(A, "y ~ x + I(x == 3)", methods="press aic")
    assert [value is None for value in results["criteria"]["press"]] == [False, True]
    assert None not in results["criteria"]["aic"]
    assert "leverage" in str(results)


def test_aicc_is_unavailable_with_too_few_rows():
    results = run_comparison(A, "y ~ x + z + w", methods="aicc", data=load_frame().head(5))
    assert [value is None for value in results["criteria"]["aicc"]] == [False, True]


@pytest.mark.parametrize(("formula", "message"), [("y ~ x + y", "is the response"), ("y + z ~ x", "one response")])
def test_invalid_formula_raises_input_error(formula, message):
    with pytest.raises(InputError, match=message):
        compute_aic(formula)


def test_large_bayes_factor_does_not_overflow():
    x, z, noise = np.random.default_rng(0).normal(size=(3, 2000))
    data = pd.DataFrame({"y": x + 0.3 * noise, "x": x, "z": z})
    first, second = run_comparison(A, B, methods="jzs", data=data)["log_evidence"]["jzs"]
    # The likelihood ratio is about (1 + 1/0.09)^1000, which is 10^1083.
    assert 1000 < (first - second) / math.log(10) < 1150
