import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from nnsel_gui import compare
from nnsel_gui.analysis.model_notes import collect_model_notes
from nnsel_gui.analysis.workspace import Workspace
from nnsel_gui.core.errors import InputError
from nnsel_gui.formula.formula import parse_formula
from tests.analysis.structure.helpers import build_study, draw_series, find_structure, load_frame, shuffle_rows

YEARS, QUARTERS = np.indices((24, 4)).reshape(2, -1) + np.array([[1990], [1]])
MONTHS = pd.date_range("1990-01-01", periods=96, freq="MS")
TIME_COLUMNS = {
    "year": {"Year": np.arange(1900, 1996)},
    "five years": {"fiscal_year": 1500 + 5 * np.arange(96)},
    "year and quarter": {"year": YEARS, "quarter": QUARTERS},
    "year and quarter labels": {"year": YEARS, "qtr": [f"Q{quarter}" for quarter in QUARTERS]},
    "year and month names": {"year": MONTHS.year, "month": MONTHS.month_name()},
    "decimal quarters": {"when": YEARS + (QUARTERS - 1) / 4},
    "rounded decimal months": {"time": np.round(1990 + np.arange(96) / 12, 3)},
    "period labels": {"obs": [f"{year}:{quarter}" for year, quarter in zip(YEARS, QUARTERS, strict=True)]},
    "yyyymm": {"date": 100 * MONTHS.year + MONTHS.month},
    "yyyymmdd": {"date": pd.date_range("2020-01-01", periods=96).strftime("%Y%m%d").astype(int)},
    "month ends": {"d": MONTHS + pd.offsets.MonthEnd()},
    "weeks": {"d": pd.date_range("2020-01-03", periods=96, freq="7D")},
    "hours": {"d": pd.date_range("2020-01-03", periods=96, freq="h")},
    "counter": {"t": np.arange(96)},
}


def get_lag_values(frame, term="lag(x)", **settings):
    """Return `term` on each row of `frame`, with NaN where the sample drops the row."""
    sample = Workspace(build_study(frame, (f"y ~ {term}",), **settings)).sample
    values = np.full(len(sample.rows) + sum(dropped.count for dropped in sample.dropped_rows), np.nan)
    values[sample.rows] = sample.designs[0].columns[0]
    return values


@pytest.mark.parametrize("columns", TIME_COLUMNS.values(), ids=TIME_COLUMNS)
def test_lag_follows_shuffled_time_columns_and_stops_at_a_gap(columns):
    frame = draw_series(**columns)
    frame["expected"] = frame.x.shift().mask(frame.index == 41)
    frame = shuffle_rows(frame.drop(index=40))
    assert_array_equal(get_lag_values(frame), frame.expected)
    structure = find_structure(frame)
    assert (structure.time_columns, structure.error_model) == (tuple(columns), "ar1")
    assert_array_equal(structure.rows.time_steps, [0, *[1] * 39, 2, *[1] * 54])


@pytest.mark.parametrize(
    "dates",
    [
        pd.bdate_range("2020-01-01", periods=98).delete([10, 50]),
        pd.Timestamp("2020-01-01") + pd.to_timedelta(np.random.default_rng(0).integers(2, 40, 96).cumsum(), "D"),
    ],
    ids=["trading days", "irregular"],
)
def test_lag_is_the_previous_observation_without_a_regular_calendar(dates):
    frame = draw_series(date=dates)
    frame = shuffle_rows(frame.assign(expected=frame.x.shift()))
    assert_array_equal(get_lag_values(frame), frame.expected)


@pytest.mark.parametrize("name", ["time", "year_built", "birth_date"])
def test_measurements_and_attributes_are_not_time(name):
    values = np.random.default_rng(0).permutation(500)[:96] + 1500
    column = pd.to_datetime(values, unit="D") if "date" in name else values
    assert find_structure(draw_series(rho=0, **{name: column})).time is None


def test_lags_match_plm_on_a_shuffled_panel_with_gaps():
    # R 4.2.2, plm 2.6.2: plm(invest ~ lag(invest, 1:2) + diff(value),
    #   pdata.frame(grunfeld[-c(4, 25), ], c("firm", "year")), model = "pooling")
    frame = shuffle_rows(load_frame("grunfeld").drop(index=[3, 24]))
    fit = Workspace(build_study(frame, ("invest ~ lag(invest, 1:2) + diff(value)",))).comparison.fits[0]
    assert (fit.n, fit.labels[1:]) == (82, ("lag(invest)", "lag(invest, 2)", "diff(value)"))
    assert_allclose(fit.coefficients, [2.5196180521109, 1.1671499276425, -0.2032729348796, 0.0903031320726], 1e-10)


def load_panel():
    frame = load_frame("grunfeld").rename(columns={"invest": "y", "value": "x"})
    return shuffle_rows(frame.assign(expected=frame.groupby("firm").x.shift()))


def test_computed_columns_and_filters_follow_the_settings():
    frame = load_panel()
    data = build_study(frame).data.with_computed("previous", "lag(x)")
    assert_array_equal(data.get_column("previous").values, frame.expected)
    assert_array_equal(data.with_filter("diff(x) > 0").selection.included, frame.x > frame.expected)
    in_row_order = build_study(data, group="none", time="rows").data
    assert_array_equal(in_row_order.get_column("previous").values, frame.x.shift())
    assert_array_equal(get_lag_values(frame, time="rows"), frame.groupby("firm").x.shift())
    with pytest.raises(InputError, match="have the same year"):
        get_lag_values(data, "previous", group="none", time="year")


def test_lag_reaches_a_filtered_row_and_a_filter_can_make_the_panel():
    frame = load_panel()
    data = build_study(frame).data.with_filter("year > 1940")
    assert_array_equal(get_lag_values(data), frame.expected.where(frame.year > 1940))
    doubled = pd.concat([frame.assign(copy=0), frame.assign(copy=1, x=0.0)])
    assert_array_equal(get_lag_values(build_study(doubled).data.with_filter("copy == 0"))[:110], frame.expected)


def test_lag_stays_within_stacked_units_that_have_no_time():
    frame = load_panel().sort_values(["firm", "year"]).drop(columns="year")
    assert_array_equal(get_lag_values(frame), frame.expected)


def test_lag_warns_if_a_duplicate_row_hides_the_panel():
    frame = load_frame("grunfeld")
    study = build_study(pd.concat([frame, frame[:1]]), ("invest ~ lag(value)",))
    assert collect_model_notes(Workspace(study)).time_order_warning
    assert not collect_model_notes(Workspace(build_study(frame, ("invest ~ lag(value)",)))).time_order_warning


def test_responses_that_share_a_difference_use_the_same_lags():
    frame = load_panel()
    sample = Workspace(build_study(frame, ("diff(x) ~ y", "I(diff(x)^3) ~ y"))).sample
    assert_allclose(sample.designs[1].response.raw_values, (frame.x - frame.expected)[sample.rows])


@pytest.mark.parametrize(
    ("term", "expected"),
    [
        ("lag(x, 0:2)", ("x", "lag(x)", "lag(x, 2)")),
        ("lag(log(x), c(1, 12)) - lag(log(x))", ("lag(log(x), 12)",)),
        ("lag(x, 1:2):z", ("lag(x):z", "lag(x, 2):z")),
    ],
)
def test_lag_range_expands_to_terms(term, expected):
    assert parse_formula(f"y ~ {term}", ["x", "y", "z"]).terms == expected


@pytest.mark.parametrize(
    "term", ["log(lag(x, 1:2))", "lag(x, -1:2)", "lag(x, c(0.5, 1))", "lag(x, 1:5000)", "lag(x, c())"]
)
def test_invalid_lag_range_is_rejected(term):
    with pytest.raises(InputError):
        get_lag_values(draw_series(), term)


def test_predictions_take_their_lags_from_the_unit_and_time():
    frame = load_panel()
    is_last = (frame.firm == "IBM") & (frame.year == 1944)
    frame.loc[is_last, "y"] = np.nan
    rows = "firm=IBM, year=1945, x=500; firm=IBM, year=1946; firm=IBM, year=1945; firm=IBM, year=1950"
    results = compare(frame, ["y ~ lag(x)"], show=["predictions"], predict=rows, error_model="independent")
    intercept, slope = results["models"][0]["coefficients"].values()
    entered, missing = (batch.by_model[0].mean for batch in results.predictions.batches)
    last = frame[is_last].iloc[0]
    assert_allclose(entered, intercept + slope * np.array([last.x, 500, last.x, np.nan]))
    assert_allclose(missing, [intercept + slope * last.expected])
