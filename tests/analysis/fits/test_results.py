"""The decisions in the typed results of the Fits tab."""

import pickle

import numpy as np
import pandas as pd
import pytest

import nnsel_gui
from nnsel_gui.analysis import fits
from nnsel_gui.analysis.fits.coefficients import Significance
from nnsel_gui.analysis.fits.curves import IgnoredColumn
from nnsel_gui.analysis.workspace import Workspace
from nnsel_gui.presentation.page import build_page
from tests.analysis.fits.helpers import (
    HOUSES,
    LINEAR,
    LOG,
    create_exact_fit_workspace,
    create_heteroskedastic_workspace,
    create_reversal_workspace,
    create_workspace,
    run_to_result,
)
from tests.presentation.helpers import get_texts, with_settings


@pytest.mark.parametrize("analysis", fits.ANALYSES, ids=lambda analysis: analysis.id)
def test_result_survives_pickling_and_holds_no_fit(analysis):
    workspace = with_settings(create_workspace(HOUSES, LINEAR, LOG), predict="lotsize=5000, aircon=yes")
    result = run_to_result(analysis, workspace)
    pickled = pickle.dumps(result)
    assert b"SharedFactorization" not in pickled
    assert get_texts(build_page(pickle.loads(pickled))) == get_texts(build_page(result))  # noqa: S301


def test_smallest_exact_fit_ranks_first_and_saturated_model_last():
    workspace = create_exact_fit_workspace()
    coefficients, curves = (run_to_result(analysis, workspace) for analysis in (fits.COEFFICIENTS, fits.CURVES))
    assert coefficients.top_indices == (3, 2, 1, 0)
    assert coefficients.significance is None
    assert [model.name for model in curves.models] == ["D", "C", "B", "A"]
    assert curves.is_exact


def test_spurious_slope_is_not_significant():
    x, y = np.random.default_rng(4).normal(size=(2, 100)).cumsum(axis=1)
    result = run_to_result(fits.COEFFICIENTS, create_workspace(pd.DataFrame({"x": x, "y": y}), "y ~ x"))
    assert result.models[0].as_written.p_values[1] < 0.05
    assert result.significance == Significance((), ("x",))


def test_slope_insignificant_under_robust_errors_is_not_significant():
    workspace = create_heteroskedastic_workspace()
    for choice, expected in {"auto": ("x",), "plain": ("x",), "hc3": ()}.items():
        result = run_to_result(fits.COEFFICIENTS, with_settings(workspace, standard_errors=choice))
        assert result.significance == Significance((), expected)


def test_significant_slopes_are_in_order_of_p_value():
    result = run_to_result(fits.COEFFICIENTS, create_workspace(HOUSES, "log(price) ~ aircon + log(lotsize)"))
    assert result.significance == Significance(("log(lotsize)", "airconyes"))


@pytest.mark.parametrize("method_ids", [frozenset(), frozenset({"bic"})])
@pytest.mark.parametrize(
    ("along", "ignored", "columns"),
    [
        ("aircon", None, ["aircon"]),
        ("lotsise", IgnoredColumn.UNKNOWN, ["lotsize", "aircon"]),
        ("bedrooms", IgnoredColumn.UNUSED, ["lotsize", "aircon"]),
    ],
)
def test_inapplicable_column_falls_back_to_main_predictors_for_every_caller(method_ids, along, ignored, columns):
    study = with_settings(create_workspace(HOUSES, LINEAR), along=along).study
    result = run_to_result(fits.CURVES, Workspace(study, method_ids))
    assert (result.ignored_column, [plot.column for plot in result.plots]) == (ignored, columns)


def test_row_that_reverses_ranking_is_found_at_leverage_one():
    frame, workspace = create_reversal_workspace()
    result = run_to_result(fits.INFLUENTIAL_OBSERVATIONS, with_settings(workspace, first="A", second="B"))
    assert result.model_indices == (1, 0)
    assert result.reversing_rows.tolist() == [6]
    first, second = nnsel_gui.compare(frame.drop(6), ["y ~ x", "y ~ z + d"], methods="bic")["criteria"]["bic"]
    assert result.top_leave_one_out_deltas[0] == pytest.approx(first - second)


@pytest.mark.parametrize(("x_value", "influential_rows", "outlier_row"), [(0, (), 20), (8, (20,), None)])
def test_gross_error_is_influential_only_at_high_leverage(x_value, influential_rows, outlier_row):
    x, errors = np.random.default_rng(5).normal(size=(2, 100))
    x[20], errors[20], x[0] = x_value, 12, np.nan
    result = run_to_result(fits.RESIDUALS, create_workspace(pd.DataFrame({"x": x, "y": x + errors}), "y ~ x"))
    assert (result.outliers.influential_rows, result.outliers.outlier_row) == (influential_rows, outlier_row)


@pytest.mark.parametrize(("noise_sd", "is_collinear"), [(0.1, True), (1, False)])
def test_collinear_term_needs_vif_over_ten(noise_sd, is_collinear):
    x, z, w, y = np.random.default_rng(7).normal(size=(4, 100))
    frame = pd.DataFrame({"x": x, "z": z, "total": x + z + noise_sd * w, "y": y})
    result = run_to_result(fits.RESIDUALS, create_workspace(frame, "y ~ x + total + z"))
    assert result.collinear_term == ("total" if is_collinear else None)


def test_only_row_outside_the_data_is_extrapolated():
    workspace = with_settings(create_workspace(HOUSES, "price ~ lotsize"), predict="lotsize=5000; lotsize=90000")
    assert run_to_result(fits.PREDICTIONS, workspace).batches[0].extrapolated == {0: [1]}
