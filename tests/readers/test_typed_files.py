"""SPSS, Stata, SAS, R and gretl files keep the types that they declare."""

import shutil
import subprocess
from datetime import datetime, timedelta

import pandas as pd
import pyreadstat
import pytest

from nnsel_gui.data.cells import format_cell
from nnsel_gui.readers import import_frame
from tests.readers.helpers import import_source, to_cell_lists

WRITERS = {"sav": pyreadstat.write_sav, "dta": pyreadstat.write_dta, "xpt": pyreadstat.write_xport}
MARCH_5 = datetime(2024, 3, 5)
SPSS_SECONDS = (MARCH_5 - datetime(1582, 10, 14)).total_seconds()
DAYS_SINCE_1960 = (MARCH_5 - datetime(1960, 1, 1)).days
SECONDS_SINCE_1960 = DAYS_SINCE_1960 * 86_400


def _format_cells(table):
    return {c.name: [format_cell(c, row) for row in range(table.row_count)] for c in table.columns}


def _write_and_import(directory, suffix, columns, **keywords):
    WRITERS[suffix](pd.DataFrame(columns), directory / f"a.{suffix}", **keywords)
    return import_source(directory / f"a.{suffix}")


@pytest.mark.parametrize("suffix", WRITERS)
def test_declared_text_remains_text(suffix, tmp_path):
    columns = {
        "code": ["010", "10", "", "1e1"],
        "region": ["NA", ".", "#N/A", "NaN"],
        "amount": ["1,234", "2,500", "3,100", "5 kg"],
        "flag": ["true", "TRUE", "false", "true"],
    }
    context = _write_and_import(tmp_path, suffix, columns)
    assert _format_cells(context.table) == columns
    assert {(column.kind, column.issue) for column in context.table.columns} == {("factor", "")}
    converted = import_source(tmp_path / f"a.{suffix}", types="code=number", missing="NA", decimal="point")
    assert to_cell_lists(converted.table)["code"] == [10, 10, None, 10]
    assert to_cell_lists(converted.table)["region"][:2] == [None, "."]


@pytest.mark.parametrize(
    ("suffix", "formats", "value", "expected"),
    [
        ("sav", "DATE11 ADATE10 EDATE10 JDATE7 SDATE10 MOYR8 QYR8 WKYR10", SPSS_SECONDS, "2024-03-05"),
        ("sav", "DATETIME23.2 YMDHMS19", SPSS_SECONDS + 3661, "2024-03-05 01:01:01"),
        ("sav", "TIME8 DTIME12 MTIME8", 93_600, "93600"),
        ("sav", "WKDAY3 MONTH3 F8.2", 3, "3"),
        ("dta", "%td %d %-td %tdnn/dd/CCYY %dD_m_Y", DAYS_SINCE_1960, "2024-03-05"),
        ("dta", "%tc %tcCCYY-NN-DD_HH:MM %tcHH:MM", 1000 * (SECONDS_SINCE_1960 + 60), "2024-03-05 00:01:00"),
        ("dta", "%tC", 1000 * (SECONDS_SINCE_1960 + 27), "2024-03-05"),  # 27 leap seconds since 1972
        ("dta", "%tcHH:MM:SS %tcHh:MM_am", 45_000_500, "45000.5"),
        ("dta", "%tw", -1, "1959-12-24"),
        ("dta", "%tm %tmCCYY!mNN", 770, "2024-03-01"),
        ("dta", "%tq", -1, "1959-10-01"),
        ("dta", "%th", 129, "2024-07-01"),
        ("dta", "%ty %tg %tbnyse %9.0g", 2024, "2024"),
        ("xpt", "DATE9. MONYY7. YYQ6. YYMMDDN8. WORDDATE. E8601DA. YEAR4. EURDFDE.", DAYS_SINCE_1960, "2024-03-05"),
        ("xpt", "DATETIME20. E8601DT. E8601DN. DTMONYY7. NLDATM. TOD8.", SECONDS_SINCE_1960, "2024-03-05"),
        ("xpt", "TIME8. HHMM. MMSS. TOD8. BEST12. DAYS.", 93_600, "93600"),
    ],
)
def test_display_format_selects_epoch_and_unit(suffix, formats, value, expected, tmp_path):
    format_by_name = {f"v{index}": text for index, text in enumerate(formats.split())}
    columns = {name: [float(value), None] for name in format_by_name} | {"y": [1.0, 2.0]}
    cells = _format_cells(_write_and_import(tmp_path, suffix, columns, variable_format=format_by_name).table)
    assert [cells[name] for name in format_by_name] == [[expected, ""]] * len(format_by_name)


@pytest.mark.parametrize(("suffix", "display_format"), [("dta", "%td"), ("dta", "%tm"), ("xpt", "DATE9.")])
@pytest.mark.parametrize("value", [1e7, -1e7, 1e60])
def test_impossible_date_is_one_invalid_cell(suffix, display_format, value, tmp_path):
    context = _write_and_import(tmp_path, suffix, {"t": [0.0, value]}, variable_format={"t": display_format})
    column = context.table.by_name["t"]
    assert (column.kind, format_cell(column, 0), list(column.invalid_cells)) == ("date", "1960-01-01", [1])


def test_spss_string_codes_are_labelled_or_missing(tmp_path):
    labels = {"g": {"a": "same", "b": "same", "c": "other"}}
    context = _write_and_import(
        tmp_path, "sav", {"g": list("abcx")}, variable_value_labels=labels, missing_ranges={"g": ["x"]}
    )
    assert to_cell_lists(context.table) == {"g": ["same (a)", "same (b)", "other", None]}


@pytest.mark.parametrize(("version", "is_assumed"), [(114, True), (117, True), (118, False)])
def test_encoding_of_old_stata_file_is_an_assumption(version, is_assumed, tmp_path):
    pd.DataFrame({"g": ["é", "b"]}).to_stata(tmp_path / "a.dta", version=version, write_index=False)
    context = import_source(tmp_path / "a.dta")
    assert (to_cell_lists(context.table), bool(context.assumptions)) == ({"g": ["é", "b"]}, is_assumed)
    if is_assumed:
        assert to_cell_lists(import_source(tmp_path / "a.dta", encoding="windows-1251").table) == {"g": ["й", "b"]}


@pytest.mark.skipif(not shutil.which("Rscript"), reason="needs R")
def test_r_classes(tmp_path):
    script = r"""
    labelled <- function(x, ...) structure(x, ..., class = c("haven_labelled_spss", "haven_labelled"))
    clock <- c("2024-01-05 23:30:00", "2024-07-05 00:30:00", NA)
    d <- data.frame(down = 3:1, text = as.character(c(10L, NA, 100L)), zoned = as.POSIXct(clock, "America/New_York"),
      span = as.difftime(c(1.5, 26, NA), units = "hours"), far = structure(c(0, 1e7, NA), class = "Date"),
      month = I(c(2024, 2024 + 11 / 12, NA)))
    class(d$month) <- "yearmon"
    d$fields <- as.POSIXlt(clock, "Asia/Tokyo")
    d$score <- labelled(c(5, 97, -1), na_range = c(90, Inf), na_values = -1, labels = c(refused = 97))
    d$sex <- labelled(c("f", "x", "m"), na_values = "x", labels = c(female = "f", male = "m"))
    d$words <- matrix(c("a", "NA", NA, "01", "02", "03"), 3, dimnames = list(NULL, c("u", "v")))
    others <- list(fit = glm(am ~ wt, binomial, mtcars), bytes = as.raw(1:3), f = paste, e = as.environment(2))
    list2env(c(others, setNames(as.list(1:1200), paste0("v", 1:1200))), globalenv())
    suppressWarnings(save(list = c(names(others), paste0("v", 1:1200), "d"), file = ".RData", compress = "xz"))
    saveRDS(data.frame(g = c(rawToChar(as.raw(c(0xa8, 0x6b))), "b")), "native.rds", version = 2)
    """
    subprocess.run(["Rscript", "-"], input=script, text=True, cwd=tmp_path, check=True)
    context, clock_times = import_source(tmp_path / ".RData"), ["2024-01-05 23:30:00", "2024-07-05 00:30:00", ""]
    assert _format_cells(context.table) == {
        "down": ["3", "2", "1"],
        "text": ["10", "", "100"],
        "zoned": clock_times,
        "span": ["1.5", "26", ""],
        "far": ["1970-01-01", "29349-01-26", ""],
        "month": ["2024-01-01", "2024-12-01", ""],
        "fields": clock_times,
        "score": ["5", "", ""],
        "sex": ["female", "", "male"],
        "words.u": ["a", "NA", ""],
        "words.v": ["01", "02", "03"],
    }
    assert "hours" in str(context.notes[0]) and not context.assumptions
    assert import_source(tmp_path / "native.rds").assumptions[0].option == "encoding"
    assert to_cell_lists(import_source(tmp_path / "native.rds", encoding="big5").table) == {"g": ["男", "b"]}


def test_frame_keeps_codes_ids_and_clock_times():
    frame = pd.DataFrame(
        {
            "code": ["010", "020"],
            "id": [2**62 + 1, 2**62 + 2],
            "at": pd.to_datetime(["2024-03-05 00:30", None]).tz_localize("Asia/Tokyo"),
            "span": [timedelta(hours=36), None],
        }
    )
    table, notes = import_frame(frame)
    assert _format_cells(table) == {
        "code": ["010", "020"],
        "id": [str(2**62 + 1), str(2**62 + 2)],
        "at": ["2024-03-05 00:30:00", ""],
        "span": ["1.5", ""],
    }
    assert "days" in str(notes[0])


def _import_gdt(directory, structure, rows, prologue="", epilogue=""):
    variables = '<variables count="2"><variable name="y"/><variable name="g"/></variables>'
    observations = "".join(f"<obs>{row} </obs>" for row in rows)
    content = f"{prologue}<gretldata {structure}>{variables}<observations>{observations}</observations>{epilogue}"
    (directory / "a.gdt").write_text(content + "</gretldata>")
    return import_source(directory / "a.gdt")


@pytest.mark.parametrize(
    ("frequency", "start", "expected"),
    [
        (1, "1990", ["1990", "1991"]),
        (4, "1990:4", ["1990-10-01", "1991-01-01"]),
        (12, "1990.10", ["1990-10-01", "1990-11-01"]),
        (5, "2024-01-05", ["2024-01-05", "2024-01-08"]),
        (52, "1990/01/05", ["1990-01-05", "1990-01-12"]),
        (1, "1", None),
    ],
)
def test_gretl_time_series_gets_a_time_column(frequency, start, expected, tmp_path):
    structure = f'type="time-series" frequency="{frequency}" startobs="{start}"'
    assert _format_cells(_import_gdt(tmp_path, structure, ["1 2", "3 4"]).table).get("time") == expected


def test_gretl_panel_gets_only_the_index_that_it_lacks(tmp_path):
    strings = r'<string-tables><valstrings owner="g">"a \&quot;b\&quot;" "NA" </valstrings></string-tables>'
    rows = ["1.5 1", "NA 1", "3 2", "4 2"]
    context = _import_gdt(tmp_path, 'type="stacked-time-series" frequency="2"', rows, epilogue=strings)
    expected = {"time": [1, 2, 1, 2], "y": [1.5, None, 3, 4], "g": ['a "b"', 'a "b"', "NA", "NA"]}
    assert to_cell_lists(context.table) == expected


def test_gretl_entities_are_rejected_and_dtd_is_not_loaded(tmp_path):
    (tmp_path / "a.dtd").write_text('<!ENTITY value "7">')
    declared = _import_gdt(tmp_path, "", ["&value; 2"], '<!DOCTYPE gretldata [<!ENTITY value "7">]>')
    assert "XML entity" in str(declared.error)
    external = _import_gdt(tmp_path, "", ["&value; 2"], f'<!DOCTYPE gretldata SYSTEM "{tmp_path / "a.dtd"}">')
    assert external.table is None and "instead of 2" in str(external.error)
