import csv
import io
import math
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nnsel_gui.core.progress import run_to_completion
from nnsel_gui.export.clipboard import to_mime_data
from nnsel_gui.export.tables import to_spreadsheet_text
from nnsel_gui.export.text import format_csv_report, format_text_report
from nnsel_gui.presentation.page import ResultTable, TableColumn
from nnsel_gui.readers import read_frame
from nnsel_gui.ui.data.clipboard import iter_copy_steps
from tests.export.sample_reports import MARKUP, TABLE, make_matrix_table, make_report
from tests.plots.sample_figures import make_heat_map_figure


def export_csv_rows(*blocks):
    return list(csv.reader(io.StringIO(format_csv_report(make_report(*blocks)), newline="")))


def test_table_is_aligned_and_has_footnotes():
    text = format_text_report(make_report(TABLE))
    assert text.split("Scores of a<b\n")[1].splitlines() == [
        "  Name        =1+1        Share        Factor         p",
        "  -----  ---------  -----------  ------------  --------",
        "  =1+1   −1,235*    0.50 ± 0.01             1  < 0.0001",
        "  a<b     2,500     0.25 ± 0.01          20.0    0.0300",
        "  50%_&       —[a]  0.12 ± 0.01  1.0 × 10¹⁰⁸⁹     0.500",
        "  体重    1,000     0.12 ± 0.01             —     1.000",
        "  * marks the best value.",
        f"  [a] {MARKUP}",
        "  A caption.",
    ]


def test_a_wide_table_wraps_and_repeats_its_names():
    lines = format_text_report(make_report(make_matrix_table(30)), width=60).splitlines()
    headers = [line.split() for line in lines if line.startswith("  Model")]
    assert max(map(len, lines)) <= 60
    assert [name for header in headers for name in header[1:]] == [f"M{index}" for index in range(30)]
    assert sum(line.startswith("  M29 ") for line in lines) == len(headers)


def test_long_table_reports_truncation():
    table = ResultTable("long", "Long", (TableColumn("n", range(2000), "integer"),))
    assert "The first 500 of 2,000 rows" in format_text_report(make_report(table))
    assert len(export_csv_rows(table)) == 2002


def test_page_without_tables_exports_figure_data():
    assert export_csv_rows(make_heat_map_figure(2))[1] == ["Winner", "M0", "M1"]
    assert ["Wins"] not in export_csv_rows(make_heat_map_figure(2), TABLE)


def test_csv_has_one_full_value_in_each_cell():
    _, titles, *rows = export_csv_rows(TABLE)
    columns = dict(zip(titles, zip(*rows, strict=True), strict=True))
    assert columns["Name"] == ("'=1+1", "a<b", "50%_&", "体重")
    assert columns["'=1+1"] == ("-1234.56789012", "2500.25", "", "1000")
    assert columns["Share, Monte Carlo error"] == ("0.01",) * 4
    assert float(columns["Factor"][1]) == pytest.approx(20)
    assert float(columns["ln Factor"][2]) == pytest.approx(1089 * math.log(10))


@given(st.text(min_size=1), st.floats(allow_nan=False, allow_infinity=False))
def test_csv_round_trips_numbers_and_escapes_formulas(text, number):
    columns = TableColumn("Name", [text], "text"), TableColumn("Value", [number])
    name, value = export_csv_rows(ResultTable("id", "Title", columns))[2]
    assert float(value) == number
    assert name in (text, f"'{text}")
    assert not name.strip().startswith(tuple("=+-@"))


def test_the_command_line_loads_no_qt_for_text():
    modules = "nnsel_gui.export.text, nnsel_gui.export.reports"
    code = f"import sys, {modules}; print('PySide6' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"


@pytest.mark.parametrize("delimiter", [",", ";", "\t"])
@pytest.mark.parametrize(
    "name", ["p;=2+3", "p\t=2+3", "p,=2+3", 'p;"=2+3"', "p; @A1", "p\n+2", "p\r-2", "p;\t;=2", "=2;=3"]
)
def test_no_delimiter_exposes_a_formula_in_csv_or_copied_text(qapp, name, delimiter):
    table = ResultTable("t", name, (TableColumn(name, [name], "text"),) * 2)
    (column,) = read_frame(pd.DataFrame({"x": [name]})).columns
    copied_cells = run_to_completion(iter_copy_steps([replace(column, name=name)] * 2, np.arange(1), True, "."))
    for text in (format_csv_report(make_report(table)), to_mime_data(table).text(), copied_cells):
        rows = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter)
        cells = [cell.lstrip() for row in rows for cell in row]
        assert cells
        assert [cell for cell in cells if cell.startswith(("=", "+", "-", "@"))] == []


@pytest.mark.parametrize("name", ["y ~ a + b - 1", "(-2,-1]", "a; b", "x=1"])
def test_the_formula_guard_leaves_ordinary_names_unchanged(name):
    assert to_spreadsheet_text(name) == name
