"""Models that are one and the same, degenerate, or in extreme units, on every page."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import nnsel_gui
from nnsel_gui.analysis.selection import get_command_analyses
from nnsel_gui.core.errors import InputError

SMALL_DRAW_COUNTS = {"test_draws": 19, "quandt_draws": 19, "subsamples": 20, "resamples": 99, "repeats": 2}


@pytest.fixture
def frame():
    x, z, noise = np.random.default_rng(0).normal(size=(3, 16))
    return pd.DataFrame({"x": x, "z": z, "zero": 0.0, "y": np.exp(0.3 * x + 0.3 * noise)})


@pytest.mark.parametrize(
    "models",
    [
        ("y ~ x", "I(y/10) ~ x"),
        ("y ~ x", "I(5 - y) ~ x"),
        ("y ~ 0 + x", "I(1e9 * y) ~ 0 + x"),
        ("log(y) ~ x", "log10(y) ~ x"),
        ("sqrt(y) ~ x", "I(2 * sqrt(y)) ~ x"),
    ],
)
def test_rescaled_response_gives_equivalent_model(frame, models):
    assert "no row favours either" in str(nnsel_gui.compare(frame, models, show="deciding_rows"))
    assert "the same model" in nnsel_gui.compare(frame, models, methods="vuong")["unavailable"]["vuong"]
    for run in nnsel_gui.simulate(frame, models, criterion="bic,jzs", draws=99)["runs"]:
        assert run["selected"][0] == run["selected"][1]
        assert run["wins"] == [[0.5, 0.5], [0.5, 0.5]]


def test_equivalent_models_report_sums_of_squares_in_their_units(frame):
    models = ("y ~ x", "I(y/10) ~ x")
    result = nnsel_gui.compare(frame, models, methods="rss,press,cross_validation")
    for first, second in result["criteria"].values():
        assert first == pytest.approx(100 * second)
    first, second = result["cross_validation"]["mse"]
    assert first == pytest.approx(100 * second)


@pytest.mark.parametrize("models", [("y ~ 0 + x", "I(y + 1) ~ 0 + x"), ("y ~ x", "log(y) ~ x")])
def test_other_response_transforms_give_distinct_models(frame, models):
    assert "the same model" not in str(nnsel_gui.compare(frame, models, show="criteria"))


def test_an_absorbed_offset_moves_the_g_prior_in_simulations_as_in_the_data(frame):
    models = ("y ~ x", "y ~ x + offset(5 * x)")
    first, second = nnsel_gui.compare(frame, models, methods="g_prior")["log_evidence"]["g_prior"]
    assert first > second + 5
    runs = nnsel_gui.simulate(frame, models, truth=1, criterion="bic,g_prior", draws=99)["runs"]
    assert [run["wins"][0][1] for run in runs] == [0.5, 1]


def test_a_model_with_no_coefficient_has_every_page(frame):
    pages = [analysis.id for analysis in get_command_analyses("compare")]
    result = nnsel_gui.compare(frame, ("y ~ 0 + zero", "y ~ x"), show=pages, predict="x=1, zero=0", **SMALL_DRAW_COUNTS)
    assert result["criteria"]["rss"][0] == pytest.approx(frame.y @ frame.y)


@pytest.mark.parametrize("scale", [1e-140, 1e140])
def test_resampling_is_scale_invariant(frame, scale):
    unscaled, scaled = (
        nnsel_gui.compare(frame.assign(y=frame.y * factor), ("y ~ x", "y ~ z"), show="cross_validation,confidence_set")
        for factor in (1, scale)
    )
    assert scaled["confidence_set"]["p"] == unscaled["confidence_set"]["p"]
    errors = [result["cross_validation"]["errors"] for result in (unscaled, scaled)]
    assert_allclose(np.divide(errors[1], scale**2), errors[0])


@pytest.mark.parametrize("scale", [1e-140, 1e140])
def test_residual_checks_are_scale_invariant(frame, scale):
    unscaled, scaled = (
        nnsel_gui.compare(frame.assign(y=frame.y * factor), "y ~ x", show="residuals") for factor in (1, scale)
    )
    assert _get_p_values(unscaled)
    assert_allclose(_get_p_values(scaled), _get_p_values(unscaled))


def _get_p_values(results):
    blocks = results.report.sections[0].page.blocks
    columns = (column for block in blocks for column in getattr(block, "columns", ()))
    return [column.values for column in columns if column.format == "p_value"]


@pytest.mark.parametrize(("scale", "expected"), [(1e-200, "small"), (1e200, "large")])
def test_response_whose_squares_overflow_or_underflow_is_rejected(frame, scale, expected):
    with pytest.raises(InputError, match=f"too {expected}"):
        nnsel_gui.compare(frame.assign(y=frame.y * scale), "y ~ x")


@pytest.mark.parametrize(
    ("keywords", "note"),
    [
        ({"show": "planning", "point_draws": 10}, "--draws has no effect.*use --point-draws"),
        ({"scale": 3}, "--scale has no effect with the other settings"),
    ],
)
def test_unused_setting_emits_warning(frame, keywords, note):
    with pytest.warns(UserWarning, match=note):
        nnsel_gui.simulate(frame, ("y ~ x", "y ~ z"), draws=10, **keywords)


def test_planning_reports_that_external_true_model_is_ignored(frame):
    keywords = {"show": "planning", "point_draws": 10, "true_formula": "y ~ x + z"}
    result = nnsel_gui.simulate(frame, ("y ~ x", "y ~ z"), **keywords)
    assert "The plan is for a candidate" in " ".join(str(result).split())
