"""The invented files in tests/inputs/import. Each AIC is R's, with haven or readxl, or follows by construction."""

import pytest

from nnsel_gui.api import iter_command_steps
from nnsel_gui.core.errors import InputError
from nnsel_gui.core.progress import run_to_completion
from tests.readers.helpers import import_source
from tests.support import INPUTS_DIRECTORY

CASES_DIRECTORY = INPUTS_DIRECTORY / "import"


def _compare_models(name, *models, **keywords):
    keywords = {"methods": ["aic"], "show": ["criteria"], **keywords}
    return run_to_completion(iter_command_steps("compare", CASES_DIRECTORY / name, models, keywords))


@pytest.mark.parametrize(
    ("name", "formula", "keywords", "row_count", "aic"),
    [
        ("labelled.rds", "y ~ z", {}, 10, 59.8175),
        ("descending_years.rds", "y ~ x", {}, 12, 27.959),
        ("durations.sav", "y ~ run", {}, 12, 73.4716),
        ("bad_date.sav", "y ~ x", {}, 12, 47.6846),
        ("text_codes.rds", "y ~ code", {}, 12, 75.2078),
        ("na_level.sav", "y ~ region", {}, 12, 75.2078),
        ("sodium.csv", "y ~ salt", {}, 12, 75.2078),
        ("long_ids.csv", "y ~ id", {"factor": "id"}, 12, 75.2078),
        ("half_converted_dates.xlsx", "y ~ t", {"swap_dates": "yes"}, 12, 47.5195),
        ("half_converted_dates.xlsx", "y ~ t", {"date_order": "dmy"}, 12, 47.5195),
        ("dates_german.csv", "y ~ Datum", {}, 12, 46.4826),
        ("google_forms.csv", "y ~ Timestamp", {}, 12, 46.7674),
        ("big5.csv", "體重 ~ 身高", {"encoding": "big5"}, 12, 47.6846),
        *((name, "y ~ x", {}, 12, 47.6846) for name in (".RData", "plain.gdt", "base.csv.gz", "zip_times_differ.xlsx")),
    ],
)
def test_aic_matches_r(name, formula, keywords, row_count, aic):
    results = _compare_models(name, formula, f"{formula.split()[0]} ~ 1", **keywords)
    assert (results["n"], results["criteria"]["aic"][0]) == (row_count, pytest.approx(aic, abs=5e-4))


@pytest.mark.parametrize(
    ("name", "condition", "row_count"),
    [("stata_date_format.dta", 'mdy < "2024-02-01"', 4), ("time_zone.rds", 't >= "2024-03-05"', 8)],
)
def test_date_filter_keeps_expected_rows(name, condition, row_count):
    assert _compare_models(name, "y ~ x", "y ~ z", filter=condition)["n"] == row_count


@pytest.mark.parametrize(
    ("name", "formula", "pattern"),
    [
        ("locked.xlsx", "y ~ x", "password"),
        ("values.json", "y ~ x", "JSON"),
        ("half_converted_dates.xlsx", "y ~ t", "2024-02-03 may have been typed as 2024-03-02.*--swap-dates"),
        ("words_in_row_3.csv", "y ~ x", "y holds numbers.*Row 3 of the file.*--header-row"),
        ("big5.csv", "體重 ~ 身高", "no column.*windows-1252.*--encoding"),
        ("bad_date.sav", "y ~ visit", "row 4 has “21189-"),
    ],
)
def test_error_names_its_cause(name, formula, pattern):
    with pytest.raises(InputError, match=pattern):
        _compare_models(name, formula)


@pytest.mark.parametrize(
    ("name", "text"),
    [("big5_levels.csv", "windows-1252"), ("big5_levels.csv", "--encoding"), ("durations.sav", "seconds")],
)
def test_command_notes_its_assumption(name, text):
    assert text in _compare_models(name, "y ~ x", "y ~ z").notes[0]


def test_haven_labels_are_levels():
    assert import_source(CASES_DIRECTORY / "labelled.rds").table.by_name["region"].levels == ("north", "south", "east")


def test_stray_cell_is_skipped_and_named():
    context = import_source(CASES_DIRECTORY / "stray_cell.xlsx")
    assert (context.table.row_count, len(context.table.columns)) == (30, 10)
    assert "CQ1040000" in str(context.notes[0])
