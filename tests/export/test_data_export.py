"""Exported data are read back by nnsel's importer, and by R's read.csv and readxl."""

import json
import shutil
import subprocess
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from nnsel_gui import export_data
from nnsel_gui.cli import main
from nnsel_gui.core.errors import InputError
from nnsel_gui.core.progress import run_to_completion
from nnsel_gui.data.cells import format_cell
from nnsel_gui.data.table import Column
from nnsel_gui.export.data import iter_export_steps, workbook
from nnsel_gui.readers import ImportOptions, read_table
from nnsel_gui.storage import save_project
from nnsel_gui.study.study import Study
from tests.data.tables import NA, build_dataset
from tests.support import INPUTS_DIRECTORY

NUMBERS = [0.1 + 0.2, 1 / 3, NA, -1.7976931348623157e308, 1.2345678901234567e-300, 2.0**53 - 1]
TEXTS = ['say "a, b"', "体重 <&>", None, "two\nlines", "_x0041_", "A-"]
CODES = ["010", "007", "0", "123456789012", "12", "-1"]
DAYS = np.array([19_813, 0, np.nan, -25_508, 11_016, 47_482])
TIMES = np.array([19_813 + 50_700 / 86_400, 0, np.nan, 1 / 86_400, 11_016.5, 20_000 + 86_399 / 86_400])
each_format = pytest.mark.parametrize("suffix", [".csv", ".xlsx"])


def create_dataset():
    days, times = Column("day", DAYS, "date"), Column("time", TIMES, "date")
    return build_dataset(x=NUMBERS, text=TEXTS, code=CODES, day=days, time=times)


def write_dataset(path, data, **options):
    return run_to_completion(iter_export_steps(path, data, (), **options))


def get_cells(column):
    return [format_cell(column, row) or None for row in range(len(column.values))]


@each_format
def test_importer_reads_back_every_value(tmp_path, suffix):
    write_dataset(path := tmp_path / f"out{suffix}", create_dataset())
    columns = read_table(path, ImportOptions(types={"code": "factor"})).by_name
    assert [column.kind for column in columns.values()] == ["number", "factor", "factor", "date", "date"]
    assert_array_equal(columns["x"].values, NUMBERS)
    assert (get_cells(columns["text"]), get_cells(columns["code"])) == (TEXTS, CODES)
    assert_array_equal(columns["day"].values, DAYS)
    assert_allclose(columns["time"].values, TIMES, rtol=0, atol=1e-11)


@each_format
def test_r_reads_back_every_value(tmp_path, suffix):
    package = 'requireNamespace("readxl")' if suffix == ".xlsx" else "TRUE"
    read_call = {
        ".csv": 'read.csv("out.csv", fileEncoding = "UTF-8-BOM", na.strings = "", '
        'colClasses = c("numeric", "character", "character", "Date", "character"))',
        ".xlsx": 'readxl::read_xlsx("out.xlsx")',
    }[suffix]
    script = f"""if (!({package} && requireNamespace("jsonlite"))) quit(status = 77)
        invisible(Sys.setlocale("LC_CTYPE", "C.UTF-8")); d <- {read_call}
        cat(jsonlite::toJSON(list(x = sprintf("%a", d$x), text = d$text, code = d$code, day = format(d$day),
          time = as.numeric(as.POSIXct(d$time, tz = "UTC"))), digits = NA))"""
    if not shutil.which("Rscript"):
        pytest.skip("R is not installed")
    write_dataset(tmp_path / f"out{suffix}", create_dataset())
    process = subprocess.run(["Rscript", "-e", script], cwd=tmp_path, capture_output=True, encoding="utf-8")
    if process.returncode == 77:
        pytest.skip("an R package is not installed")
    assert process.returncode == 0, process.stderr
    actual = json.loads(process.stdout)
    assert_array_equal([float.fromhex(text.replace("NA", "nan")) for text in actual["x"]], NUMBERS)
    assert (actual["text"], actual["code"]) == (TEXTS, CODES)
    assert actual["day"] == ["2024-03-31", "1970-01-01", None, "1900-03-01", "2000-02-29", "2100-01-01"]
    assert actual["time"] == [1_711_893_900, 0, "NA", 1, 951_825_600, 1_728_086_399]


def test_csv_has_a_byte_order_mark_and_guards_formulas(tmp_path):
    data = build_dataset(**{"=name": ["=1+1", "@SUM(A1)", "-", "-2.5", "+cmd", "007"], "x": [-1, 2, "=A1", 4, 5, 6]})
    exported = write_dataset(path := tmp_path / "out.csv", data)
    assert path.read_bytes().decode().split("\r\n") == [
        '\ufeff"\'=name","x"', '"\'=1+1",-1', '"\'@SUM(A1)",2', '"-","\'=A1"', '"-2.5",4', '"\'+cmd",5', '"007",6', "",
    ]  # fmt: skip
    assert [note.get_argument("names") for note in exported.notes] == [("=name", "x"), ("=name",)]


def test_workbook_keeps_formula_text_unchanged(tmp_path):
    texts = ["=1+1", "@SUM(A1)", "bell\x07", "word"]
    assert write_dataset(path := tmp_path / "out.xlsx", build_dataset(g=texts, x=[1, 2, 3, 4])).notes == ()
    assert get_cells(read_table(path).by_name["g"]) == texts


def test_csv_keeps_fractions_of_a_second(tmp_path):
    times = Column("t", np.array([19_813 + 0.25 / 86_400, np.nan]), "date")
    write_dataset(path := tmp_path / "out.csv", build_dataset(t=times))
    assert path.read_text("utf-8-sig").splitlines() == ['"t"', "2024-03-31 00:00:00.250", '""']


def test_dates_before_1900_are_text_in_a_workbook(tmp_path):
    days = Column("day", np.array([-40_000.0, 0, 5]), "date")
    exported = write_dataset(path := tmp_path / "out.xlsx", build_dataset(day=days, x=[1, 2, 3]))
    assert exported.notes[0].get_argument("names") == ("day",)
    assert_array_equal(read_table(path).by_name["day"].values, days.values)


@each_format
def test_rows_and_invalid_cells_stay_aligned_across_steps(tmp_path, suffix):
    cells = [*range(15_000), "oops", *range(15_001, 15_010)]
    data = build_dataset(x=cells, i=np.arange(len(cells))).with_rows_excluded([3]).with_computed("r", "1/(i - 5)")
    steps = list(iter_export_steps(path := tmp_path / f"out{suffix}", data, ()))
    assert len({step.completed for step in steps if step.total == 15_009}) == 3
    columns = read_table(path).by_name
    assert columns["x"].invalid_cells == {14_999: "oops"}
    assert (np.flatnonzero(columns["r"].missing).tolist(), columns["r"].issue) == ([4], "")


@each_format
def test_cancelled_export_leaves_the_old_file(tmp_path, suffix):
    (path := tmp_path / f"out{suffix}").write_text("old")
    steps = iter_export_steps(path, build_dataset(x=np.arange(50_000)), ())
    next(step for step in steps if step.completed)
    steps.close()
    assert (path.read_text(), list(tmp_path.iterdir())) == ("old", [path])


@pytest.mark.parametrize(
    ("create_columns", "expected"),
    [
        (lambda: {"x": np.zeros(workbook.MAX_ROW_COUNT + 1)}, "1,048,575 rows"),
        (lambda: {f"x{index}": np.zeros(1) for index in range(16_385)}, "16,384 columns"),
        (lambda: {"g": ["😀" * 16_384]}, "32,767 characters"),
    ],
)
def test_excel_limits_are_refused(tmp_path, create_columns, expected):
    with pytest.raises(InputError, match=f"{expected}.*CSV"):
        write_dataset(tmp_path / "out.xlsx", build_dataset(**create_columns()))
    assert not list(tmp_path.iterdir())


def test_command_writes_the_edits_and_reports_the_omitted_rows(tmp_path, capsys):
    arguments = ["export", str(INPUTS_DIRECTORY / "plain.csv"), "-o", str(path := tmp_path / "out.csv")]
    arguments += ["--rename", "x=dose", "--compute", "d2=dose*2", "--exclude", "1", "--filter", "dose < 12"]
    assert main(arguments) == 0
    assert capsys.readouterr().out == f"Wrote 10 of 12 rows to {path}. 1 row is excluded. 1 row is filtered out.\n"
    table = read_table(path)
    assert_array_equal(table.by_name["d2"].values, 2 * table.by_name["dose"].values)
    assert main([*arguments, "--all-rows"]) == 0
    assert "That includes 2 rows" in capsys.readouterr().out
    assert read_table(path).row_count == 12
    assert main(arguments[:2]) == 2


def test_source_files_are_never_replaced(tmp_path):
    source = shutil.copy(INPUTS_DIRECTORY / "plain.csv", tmp_path / "plain.csv")
    (link := tmp_path / "link.csv").hardlink_to(source)
    data = replace(build_dataset(x=[1, 2]), origin={"path": str(source)})
    save_project(project := tmp_path / "study.nnsel", Study(data))
    for opened, output in ((source, source), (source, link), (project, source)):
        with pytest.raises(InputError, match="would replace"):
            export_data(opened, output)
    assert source.read_bytes() == (INPUTS_DIRECTORY / "plain.csv").read_bytes()
    with pytest.raises(InputError, match="must end in"):
        export_data(source, tmp_path / "out.xls")
    with pytest.raises(TypeError, match="all_rows"):
        export_data(source, tmp_path / "out.csv", all_row=True)
    assert export_data(project, tmp_path / "out.xlsx").row_count == 2
