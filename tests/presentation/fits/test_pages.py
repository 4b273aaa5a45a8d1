"""The Fits pages. Numbers are from R 4.2.2 with lmtest 0.9-40, sandwich 3.0-2 and car 3.1-1."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import nnsel_gui
from nnsel_gui.analysis import fits
from nnsel_gui.core.errors import NotApplicableError
from nnsel_gui.presentation.figure import Line, Points
from tests.analysis.fits.helpers import (
    HOUSES,
    LINEAR,
    LOG,
    create_exact_fit_workspace,
    create_heteroskedastic_workspace,
    create_reversal_workspace,
    create_workspace,
)
from tests.presentation.helpers import get_block, get_texts, run_to_page, with_settings


def get_arguments(message, *names):
    return tuple(map(message.get_argument, names))


def get_layer(figure, layer_type):
    return next(layer for layer in figure.layers if isinstance(layer, layer_type))


# m <- lm(log(price) ~ log(lotsize) + aircon, weights = 1/bedrooms); coeftest(m, v) and
# coefci(m, vcov. = v, level = 0.9) for vcov(m), vcovHC(m), NeweyWest(m, lag = 3, prewhite = FALSE).
# HC3's p and limit: clubSandwich 0.5.8's coef_test and conf_int, "CR3" with cluster = 1:546, on the rows times √weight.
@pytest.mark.reference("coefficient", "coefficient_hc3", "coefficient_newey_west")
@pytest.mark.parametrize(
    ("kind", "se", "p", "low"),
    [
        ("plain", 0.031362976491, 1.7315672351e-40, 0.40295095033),
        ("hc3", 0.032952361804, 2.21694027564e-29, 0.400122195891),
        ("newey_west", 0.039573028618, 1.702253502e-27, 0.38942353763),
    ],
)
def test_coefficients_match_r_with_mixed_response_scales(kind, se, p, low):
    result = nnsel_gui.compare(
        HOUSES, [LINEAR, LOG], show="coefficients", weights="w", level=0.1, standard_errors=kind,
        **({"standard_errors_lag": 3} if kind == "newey_west" else {}),
    )  # fmt: skip
    slope = result["coefficients"][1]["log(lotsize)"]
    actual = [slope[key] for key in ("estimate", "se", "p", "low")]
    assert_allclose(actual, [0.45462661815, se, p, low], rtol=1e-8)


def test_wide_table_marks_aliased_column():
    workspace = create_workspace(HOUSES, LINEAR, "price ~ lotsize + I(2 * lotsize)")
    page = run_to_page(fits.COEFFICIENTS, workspace)
    names, first, _, second, _ = get_block(page, "coefficients").columns
    assert names.values == ["(Intercept)", "lotsize", "airconyes", "I(2 * lotsize)"]
    assert [first.get_value(row) is None for row in range(4)] == [False, False, False, True]
    assert list(second.notes) == [3]
    assert any("I(2 * lotsize)" in str(text) for text in get_texts(page))


@pytest.mark.reference("cooks_distance", "leverage")
def test_influential_rows_match_r():
    # cooks.distance(m), hatvalues(m) and rstandard(m), with m as above
    result = nnsel_gui.compare(HOUSES, [LINEAR, LOG], show="residuals", weights="w")
    rows = pd.DataFrame(result["diagnostics"]["influential_rows"][:3])
    assert rows.row.tolist() == [138, 363, 491]
    assert_allclose(rows.cooks_distance, [0.028402366137, 0.026475513679, 0.023231383746], 1e-9)
    assert_allclose(rows.leverage, [0.0093022612914, 0.010438244226, 0.016363883699], 1e-9)
    assert_allclose(rows.standardised_residual, [-3.012410876, 2.7440407036, -2.0467849164], 1e-9)


@pytest.mark.reference("vif")
def test_variance_inflation_matches_car():
    # vif(lm(price ~ lotsize + factor(stories) + bedrooms))[, 3]^2
    formula = "price ~ lotsize + factor(stories) + bedrooms"
    [factors] = nnsel_gui.compare(HOUSES, [formula], methods="vif")["diagnostics"]["vif"]
    assert_allclose(list(factors.values()), [1.0963576177, 1.1316853232, 1.4154609255], 1e-9)


def test_residual_plots_use_model_scale_and_source_row_indices():
    with_missing = pd.concat([HOUSES[:1].assign(lotsize=np.nan), HOUSES], ignore_index=True)
    page = run_to_page(fits.RESIDUALS, create_workspace(with_missing, LINEAR, LOG))
    quantiles = get_layer(get_block(page, "normal_qq"), Points)
    assert_allclose(quantiles.x[:2], [-1.499671048, -1.2619696516], 1e-9)  # qqnorm(rstandard(m))
    points = get_layer(get_block(page, "residuals_fitted"), Points)
    assert_allclose(points.x + points.y, np.log(with_missing.price[points.data_rows]))
    assert get_block(page, "residual_checks").columns[1].get_value(1) == pytest.approx(1.2487526365)


@pytest.mark.reference("row_preference")
def test_leave_one_out_delta_bic_matches_refitting_in_r():
    # BIC(lm(LINEAR, d)) - BIC(lm(LOG, d)) - 2 * sum(log(d$price)), for h, h[-1, ] and h[-378, ]
    page = run_to_page(fits.INFLUENTIAL_OBSERVATIONS, create_workspace(HOUSES, LINEAR, LOG))
    assert get_layer(get_block(page, "row_shares"), Points).y.sum() == pytest.approx(162.67057114)
    leave_one_out = get_layer(get_block(page, "lead_without"), Points).y
    assert_allclose(leave_one_out[[0, 377]], [162.56595377, 149.15531981], 1e-9)


def test_influence_sentences_name_the_preferred_model_first():
    page = run_to_page(fits.INFLUENTIAL_OBSERVATIONS, create_reversal_workspace()[1])
    assert get_arguments(page.blocks[0].text, "preferred", "other", "rows") == ("B", "A", (6,))
    assert get_arguments(get_block(page, "row_shares").caption, "preferred", "other") == ("B", "A")
    assert get_block(page, "lead_without").y.label.get_argument("preferred") == "B"
    assert get_layer(get_block(page, "lead_without"), Points).names[6] == "7"
    stable = run_to_page(fits.INFLUENTIAL_OBSERVATIONS, create_workspace(HOUSES, LINEAR, LOG))
    assert str(stable.blocks[0].text) == "BIC prefers B to A (ΔBIC = 163), and no single row reverses that."


@pytest.mark.parametrize("analysis", [fits.COEFFICIENTS, fits.CURVES], ids=lambda analysis: analysis.id)
def test_verdict_names_the_best_model(analysis):
    assert str(run_to_page(analysis, create_exact_fit_workspace()).blocks[0].text).startswith("D fits the data exactly")
    verdict = run_to_page(analysis, create_workspace(HOUSES, LINEAR, LOG)).blocks[0].text
    assert [sentence.get_argument("model") for sentence in get_arguments(verdict, "first", "second")] == ["B", "B"]


def test_mistyped_column_is_rejected():
    with pytest.raises(nnsel_gui.InputError, match="lotsise"):
        nnsel_gui.compare(HOUSES, [LINEAR], show="curves", along="lotsise")


def test_unused_column_gives_caution_in_text_and_json():
    result = nnsel_gui.compare(HOUSES, [LINEAR], show="curves", along="gasheat")
    assert "gasheat" in result["curves"]["caution"]
    assert result["curves"]["caution"] in " ".join(str(result).split())


def test_prediction_verdict_gives_limits_in_order():
    # predict(lm(price ~ lotsize + aircon), data.frame(lotsize = 5000, aircon = "yes"), interval = "prediction")
    workspace = with_settings(
        create_workspace(HOUSES, LINEAR), predict="lotsize=5000, aircon=yes", standard_errors="plain"
    )
    mean, interval = get_arguments(run_to_page(fits.PREDICTIONS, workspace).blocks[0].text, "first", "second")
    actual = mean.get_argument("mean"), *get_arguments(interval, "low", "high")
    assert_allclose(actual, [81056.646025, 40390.964304, 121722.32775], 1e-9)


def test_curves_hold_other_predictors_at_median_or_mode():
    x, g = np.linspace(1, 9, 41), np.tile(["a", "b", "b", "c"], 11)[:41]
    frame = pd.DataFrame({"x": x, "g": g, "y": 3 * x**2 * np.where(g == "b", 2, 1)})
    workspace = create_workspace(frame, "log(y) ~ log(x) + g")
    curve = get_layer(get_block(run_to_page(fits.CURVES, workspace), "curves_x"), Line)
    assert_allclose(curve.y, 6 * curve.x**2)
    by_level = get_block(run_to_page(fits.CURVES, workspace), "curves_g")
    assert by_level.x.categories == ["a", "b", "c"]
    assert_allclose(get_layer(by_level, Line).y, [75, 150, 75])
    in_order = run_to_page(fits.CURVES, with_settings(workspace, along="(row)"))
    assert_allclose(get_layer(get_block(in_order, "curves_rows"), Line).y, frame.y)


@pytest.mark.parametrize("analysis", fits.ANALYSES, ids=lambda analysis: analysis.id)
@pytest.mark.parametrize(
    "formulas",
    [
        ["y ~ 1"],
        ["y ~ 0 + x", "y ~ 0 + g"],
        ["y ~ lag(y) + x", "y ~ diff(x) + offset(k)"],
        ["y ~ factor(k) + x + I(2 * x)", "1/y ~ bs(x, 4)", "sqrt(y) ~ day"],
        ["I(y/x) ~ k", "I(y/x) ~ I(k > 1) + g"],
        ["x ~ copy", "x ~ k"],
        ["y ~ factor(x)", "y ~ one"],
    ],
    ids=" | ".join,
)
def test_edge_case_models_produce_page_or_not_applicable_error(analysis, formulas):
    rng = np.random.default_rng(2)
    frame = pd.DataFrame({"x": rng.uniform(1, 2, 20), "k": np.arange(20) % 3, "one": 1.0})
    frame = frame.assign(g=["a", "b"] * 10, copy=frame.x, y=rng.uniform(5, 6, 20))
    frame["day"] = pd.date_range("2020-01-01", periods=20)
    frame.loc[19, "y"] = np.nan
    try:
        page = run_to_page(analysis, create_workspace(frame, *formulas))
    except NotApplicableError:
        assert analysis in (fits.INFLUENTIAL_OBSERVATIONS, fits.PREDICTIONS)
    else:
        assert page.blocks[0].role == "verdict"
        assert not any({"nan", "—"} & set(str(text).rstrip(".").split()) for text in get_texts(page))


@pytest.mark.reference("breusch_godfrey")
def test_breusch_godfrey_matches_lmtest():
    # bgtest(lm(price ~ lotsize + aircon))
    result = nnsel_gui.compare(HOUSES, [LINEAR], show="residuals")["diagnostics"]["breusch_godfrey"]
    assert_allclose(list(result[0].values()), [75.3689847, 3.904757688e-18], rtol=1e-6)


def test_rows_sorted_by_response_are_not_detected_as_time_series():
    x, z, e = np.random.default_rng(0).normal(size=(3, 200))
    frame = pd.DataFrame({"x": x, "z": z, "y": x + e}).sort_values("y")
    result = nnsel_gui.compare(frame, ["y ~ x", "y ~ z"], show="residuals,cross_validation")
    assert result["cross_validation"]["block"] == 1
    assert "residuals are autocorrelated" not in str(result)


def test_heteroskedasticity_caution_names_the_non_robust_slope():
    workspace = create_heteroskedastic_workspace()
    verdict, method, caution, *_ = map(str, get_texts(run_to_page(fits.COEFFICIENTS, workspace)))
    assert "no slope is statistically significant" in verdict
    assert "HC3" in method
    assert caution.startswith("x is significant as written")
    _, method, caution, *_ = map(
        str, get_texts(run_to_page(fits.COEFFICIENTS, with_settings(workspace, standard_errors="plain")))
    )
    assert "classical" in method
    assert caution.endswith("HC3, which allows for unequal variances. With that, x is not significant.")
