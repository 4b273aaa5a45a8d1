import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from nnsel_gui import compare
from nnsel_gui.analysis.registry import ANALYSES
from nnsel_gui.analysis.structure import Source
from nnsel_gui.analysis.workspace import Workspace
from nnsel_gui.core.errors import InputError
from nnsel_gui.presentation.structure import build_structure_label, describe_structure
from nnsel_gui.study.structure_settings import ERROR_MODEL, GROUP, TIME
from tests.analysis.structure.helpers import (
    NESTED,
    build_study,
    draw_ar1,
    draw_frame,
    draw_schools,
    draw_series,
    find_structure,
    get_decision,
    load_frame,
    shuffle_rows,
)
from tests.data.tables import build_dataset
from tests.support import EXAMPLES_DIRECTORY

INDEPENDENT = (None, None, "independent")
GRUNFELD = ("invest ~ value", "invest ~ value + capital")


@pytest.mark.parametrize(
    ("name", "formulas"),
    [
        ("swiss", ("Fertility ~ Agriculture", "Fertility ~ Education")),
        ("swiss", ("Fertility ~ 1", "Fertility ~ Infant.Mortality")),
        ("house_prices", ("price ~ lotsize", "price ~ lotsize + bedrooms")),
        ("house_prices", ("log(price) ~ .", "price ~ .")),
    ],
)
def test_cross_sections_are_independent(name, formulas):
    assert get_decision(find_structure(pd.read_csv(EXAMPLES_DIRECTORY / f"{name}.csv"), formulas)) == INDEPENDENT


@pytest.mark.parametrize("rival", ["fcategory * partner.status", "fcategory + fscore"])
def test_moore_is_not_a_series(rival):
    structure = find_structure(load_frame("moore"), ("conformity ~ fcategory", f"conformity ~ {rival}"))
    assert get_decision(structure) == INDEPENDENT


@pytest.mark.parametrize("key", ["y", "x", "omitted", "region"])
def test_sorting_does_not_make_a_series(key):
    rng = np.random.default_rng(1)
    omitted, region = rng.standard_normal(300), rng.integers(0, 4, 300)
    frame = draw_frame(rng, 2 * omitted + 2 * region, omitted=omitted, region=region)
    frame["y"] += frame.x**2
    assert get_decision(find_structure(frame.sort_values(key))) == INDEPENDENT


def test_factorial_experiment_in_standard_order_is_not_a_series():
    a, b, c = np.indices((4, 4, 4)).reshape(3, -1)
    frame = pd.DataFrame({"y": np.exp(a + b / 2 + c / 4), "x": a, "z": b, "c": c})
    assert get_decision(find_structure(frame)) == INDEPENDENT


def test_shuffling_independent_rows_rarely_changes_the_decision():
    rng, change_count = np.random.default_rng(2), 0
    for y, x, z in rng.standard_normal((150, 3, 40)):
        orders = (np.arange(40), rng.permutation(40))
        decisions = {get_decision(find_structure(build_dataset(y=y[i], x=x[i], z=z[i]))) for i in orders}
        change_count += len(decisions) - 1
    assert change_count <= 3


@pytest.mark.parametrize(
    ("name", "labels"),
    [("school", None), ("school", np.arange(20)), ("g", np.random.default_rng(0).permutation(9000)[:20])],
)
def test_schools_are_found_in_any_order(name, labels):
    frame = draw_schools(name=name, labels=labels).assign(row=np.arange(400.0) + 0.5)
    expected = find_structure(frame)
    assert (*get_decision(expected), expected.group_count) == (name, None, "random_intercept", 20)
    actual = find_structure(shuffled := shuffle_rows(frame))
    assert get_decision(actual) == get_decision(expected)
    assert_array_equal(actual.rows.group_codes, expected.rows.group_codes[shuffled.row.astype(int)])


def test_group_effects_need_no_adjustment_if_the_disputed_term_is_balanced():
    assert get_decision(find_structure(draw_schools(is_z_grouped=False))) == INDEPENDENT


def test_groups_are_used_if_a_shared_term_varies_between_them():
    frame = draw_schools(is_z_grouped=False).assign(w=draw_schools().z)
    assert find_structure(frame, ("y ~ x + w", "y ~ x + w + z")).group == "school"


def test_repeated_measures_are_grouped_although_every_term_varies_within_subjects():
    rng, (subjects, doses) = np.random.default_rng(7), np.indices((25, 4)).reshape(2, -1)
    frame = draw_frame(rng, 1.5 * rng.standard_normal(25)[subjects] + rng.standard_normal(100), doses, subject=subjects)
    assert get_decision(find_structure(frame, ("y ~ z", "y ~ z + I(z^2)"))) == ("subject", None, "random_intercept")


def test_count_with_the_name_of_an_identifier_is_not_a_group():
    rng = np.random.default_rng(8)
    family = rng.geometric(0.3, 3000).clip(max=14)
    frame = draw_frame(rng, family / 3 + rng.standard_normal(3000), family + rng.normal(0, 5, 3000), family=family)
    assert get_decision(find_structure(frame)) == INDEPENDENT


def test_omitted_integer_measurement_is_not_a_group():
    rng = np.random.default_rng(3)
    tenure = rng.integers(0, 20, 600)
    frame = draw_frame(rng, tenure / 4 + rng.standard_normal(600), tenure + rng.standard_normal(600) * 9, tenure=tenure)
    assert get_decision(find_structure(frame)) == INDEPENDENT


def test_group_is_found_although_a_third_model_has_its_dummies():
    structure = find_structure(draw_schools(), (*NESTED, "y ~ x + school"))
    assert (*get_decision(structure), structure.is_clustered) == ("school", None, "independent", True)
    assert [structure.is_group_disputed_by(0, other) for other in (1, 2)] == [False, True]


def test_panel_is_sorted_whatever_the_file_order():
    frame = load_frame("grunfeld")
    workspaces = [Workspace(build_study(f, GRUNFELD)) for f in (frame, frame.sort_values("year"), shuffle_rows(frame))]
    for workspace in workspaces:
        structure = workspace.structure
        assert (structure.group, structure.time, structure.unit_count, structure.period_count) == (
            "firm",
            "year",
            11,
            10,
        )
        assert get_decision(structure) == get_decision(workspaces[0].structure)
        assert_array_equal(structure.rows.time_steps, np.tile([0] + [1] * 9, 11))
        response = workspace.sample.designs[0].response.values
        assert_array_equal(response, workspaces[0].sample.designs[0].response.values)
        assert_array_equal(response, workspace.data.get_column("invest").values[workspace.sample.rows])


def test_outlier_keeps_its_row_number_when_the_sample_is_sorted():
    frame = shuffle_rows(draw_series(year=np.arange(1900, 1996)))
    frame.loc[17, "y"] += 30
    assert compare(frame, NESTED, show=["summary"]).summary.outliers.influential_rows == (17,)


@pytest.mark.parametrize(
    ("formulas", "disputed", "with_dummies"),
    [
        (("invest ~ value", "invest ~ value + firm"), True, {1}),
        (("invest ~ value + firm", "invest ~ capital + factor(firm)"), False, {0, 1}),
        (GRUNFELD, False, set()),
    ],
)
def test_disputed_dummies_are_recognised(formulas, disputed, with_dummies):
    structure = find_structure(load_frame("grunfeld"), formulas)
    assert (structure.is_group_in_dispute, structure.group_model_indices) == (disputed, with_dummies)
    assert structure.error_model == "independent" or not disputed


@pytest.mark.parametrize(
    ("effect_sd", "rho", "expected"), [(1, 0, "random_intercept"), (0, 0.8, "ar1"), (0, 0, "independent")]
)
def test_panel_error_model_follows_the_residuals(effect_sd, rho, expected):
    rng, (units, years) = np.random.default_rng(4), np.indices((30, 10)).reshape(2, -1)
    error = draw_ar1(rng, (30, 10), rho).ravel() + effect_sd * rng.standard_normal(30)[units]
    structure = find_structure(shuffle_rows(draw_frame(rng, error, unit=units, wave=years)))
    assert (*get_decision(structure), structure.is_clustered) == ("unit", "wave", expected, True)


def test_row_order_is_time_if_the_residuals_or_a_lag_show_it():
    assert find_structure(draw_series()).time_source is Source.RESIDUALS
    white = draw_series(rho=0)
    assert find_structure(white).time is None
    assert find_structure(white, ("y ~ x", "y ~ lag(x)")).time_source is Source.LAGS
    assert find_structure(white.assign(z=white.y.shift())).time_source is Source.LAGS


def test_trend_joins_both_models_unless_it_is_in_dispute():
    rng, times = np.random.default_rng(5), np.arange(100)
    frame = draw_frame(rng, *(0.05 * times + rng.standard_normal((2, 100))))
    workspace = Workspace(build_study(frame))
    assert workspace.structure.adjusted_for == ("trend",)
    design = np.column_stack([np.ones(100), frame.x, frame.z, times])
    assert_allclose(workspace.adjusted_comparison.fits[1].coefficients, np.linalg.lstsq(design, frame.y)[0])
    assert len(workspace.comparison.fits[1].coefficients) == 3
    assert find_structure(frame.assign(year=1900 + times), ("y ~ z", "y ~ z + log(year)")).adjusted_for == ()


@pytest.mark.parametrize("has_columns", [True, False])
def test_season_joins_both_models_unless_it_is_in_dispute(has_columns):
    rng, (years, quarters) = np.random.default_rng(6), np.indices((20, 4)).reshape(2, -1)
    error, z = np.array([[2.0, -1, 0, -1], [1, 1, -1, 0]])[:, quarters] + rng.standard_normal((2, 80))
    frame = draw_frame(rng, error, z, quarter=quarters + 1)
    frame = shuffle_rows(frame.assign(year=1990 + years)) if has_columns else frame
    workspace = Workspace(build_study(frame))
    assert workspace.structure.adjusted_for == ("season",)
    expected = Workspace(build_study(frame, ("y ~ x + factor(quarter)",))).comparison.fits[0]
    assert_allclose(workspace.adjusted_comparison.fits[0].rss, expected.rss)
    assert find_structure(frame, ("y ~ x", "y ~ x + I(quarter == 3)")).adjusted_for == ()


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"group": "none"}, INDEPENDENT),
        ({"error_model": "independent"}, ("firm", "year", "independent")),
        ({"error_model": "random_intercept"}, ("firm", "year", "random_intercept")),
        ({"time_order": False}, ("firm", None, "random_intercept")),
        ({"time": "rows", "error_model": "ar1"}, ("firm", "rows", "ar1")),
        ({"group": "year", "error_model": "random_intercept"}, ("year", "year", "random_intercept")),
    ],
)
def test_settings_override_the_detection(settings, expected):
    structure = find_structure(load_frame("grunfeld"), GRUNFELD, **settings)
    assert (get_decision(structure), structure.is_chosen) == (expected, True)


def test_time_order_switch_turns_off_a_series():
    assert get_decision(find_structure(draw_series(), time_order=False)) == INDEPENDENT


def test_one_unit_or_one_period_of_a_panel_is_a_series_or_a_cross_section():
    data = build_study(load_frame("grunfeld"), GRUNFELD).data
    assert get_decision(find_structure(data.with_filter('firm == "IBM"'), GRUNFELD))[:2] == (None, "year")
    assert get_decision(find_structure(data.with_filter("year == 1940"), GRUNFELD)) == INDEPENDENT


@pytest.mark.parametrize(
    ("change", "settings", "text"),
    [
        ({}, {"group": "frim"}, "Did you mean “firm”?"),
        ({}, {"time": "firm"}, "neither numbers nor dates"),
        ({}, {"group": "year", "time": "year"}, "both the group and the time"),
        ({}, {"group": "capital"}, "no two rows"),
        ({}, {"group": "none", "time": "year"}, "Rows 1, 11, 21"),
        ({}, {"group": "none", "error_model": "random_intercept"}, "needs a group"),
        ({"year": 1935}, {"group": "firm", "time": "year"}, "Rows 1 and 3 have the same firm and the same year"),
        ({"firm": None}, {"group": "firm"}, "Row 3 has no firm"),
        ({"year": None}, {"time": "year"}, "Row 3 has no year"),
    ],
)
def test_invalid_choices_are_explained(change, settings, text):
    frame = load_frame("grunfeld").assign(capital=np.arange(110) / 7)
    for name, value in change.items():
        frame[name] = frame[name].mask(frame.index == 2, value)
    with pytest.raises(InputError) as error:
        find_structure(frame, GRUNFELD, **settings)
    assert text in str(error.value)


def test_json_and_notes_state_the_structure():
    results = compare(load_frame("grunfeld"), GRUNFELD, methods=["aic"], error_model="ar1")
    keys = ("group", "time", "error_model", "adjusted_for")
    assert [results["structure"][key] for key in keys] == ["firm", "year", "ar1", []]
    structure = results.criteria.notes.structure
    assert str(build_structure_label(structure)) == "Panel: firm (11) × year (10) · chosen"
    assert "panel of 11 units (firm), ordered by year" in str(describe_structure(structure))
    assert "panel of 11 units" in str(results)


@pytest.mark.parametrize(("setting", "value"), [(GROUP, "none"), (TIME, "rows"), (ERROR_MODEL, "random_intercept")])
def test_settings_invalidate_every_run_and_the_cached_structure(setting, value):
    study = build_study(load_frame("grunfeld"), GRUNFELD)
    changed, previous = study.with_setting(setting, value), Workspace(study)
    assert all(analysis.compute_run_key(study) != analysis.compute_run_key(changed) for analysis in ANALYSES.values())
    assert not previous.structure.is_chosen
    assert Workspace(changed, previous=previous).structure.is_chosen
    assert changed.with_setting(setting, "auto") == study
