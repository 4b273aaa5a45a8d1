import shutil
import struct
import subprocess
import sys
import zipfile
from datetime import date
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import pyreadstat
import pytest
import xlsxwriter

from nnsel_gui.core.errors import InputError
from nnsel_gui.readers import AmbiguousInputError, ImportOptions, context, read_frame, read_table, statistical, text
from nnsel_gui.readers.sample_files import check_sample_file, list_sample_files
from tests.readers.helpers import import_source, to_cell_lists
from tests.support import INPUTS_DIRECTORY

EPOCH_DAY = (date(2024, 1, 5) - date(1970, 1, 1)).days
each_sample_file = pytest.mark.parametrize("sample", list_sample_files(), ids=lambda path: path.suffix)


@each_sample_file
def test_every_format_reads_from_unicode_path(sample, tmp_path):
    check_sample_file(shutil.copy(sample, tmp_path / f"Žofie 王{sample.suffix.upper()}"))


@each_sample_file
def test_corrupt_file_raises_input_error(sample, tmp_path):
    path = tmp_path / sample.name
    path.write_bytes(sample.read_bytes()[:6] + bytes(300))
    with pytest.raises(InputError, match=path.name):
        read_table(path)


def test_missing_file_and_directory_are_rejected(tmp_path):
    with pytest.raises(InputError, match="no such file"):
        read_table(tmp_path / "gone.csv")
    with pytest.raises(InputError, match="not a file"):
        read_table(tmp_path)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "windows-1252"])
def test_encoding_is_detected(encoding, tmp_path):
    path = tmp_path / "text.xls"  # text, whatever its name
    path.write_text("größe\tx\n1.5\t2\n", encoding=encoding)
    assert to_cell_lists(read_table(path)) == {"größe": [1.5], "x": [2]}


@pytest.mark.parametrize("sample_size", range(100, 108))
@pytest.mark.parametrize(
    ("bom", "newline", "encoding"), [("", "\r", "utf-8"), ("\ufeff", "\n", "utf-16-be"), ("\ufeff", "\n", "utf-32-be")]
)
def test_encoding_detection_ignores_truncated_character(bom, newline, encoding, sample_size, tmp_path, monkeypatch):
    monkeypatch.setattr(text, "_ENCODING_SAMPLE_BYTES", sample_size)
    path = tmp_path / "a.csv"
    path.write_bytes((bom + newline.join(["y,g", *["1.5,ééé", "2.5,ààà"] * 20])).encode(encoding))
    assert to_cell_lists(read_table(path)) == {"y": [1.5, 2.5] * 20, "g": ["ééé", "ààà"] * 20}


def test_encoding_is_detected_after_ascii_blocks(tmp_path, monkeypatch):
    monkeypatch.setattr(text, "_ENCODING_SAMPLE_BYTES", 64)
    (path := tmp_path / "a.csv").write_text("y,g\n" + "1.5,a\n" * 100 + "2.5,é\n" * 100, encoding="windows-1252")
    assert read_table(path).by_name["g"].levels == ("a", "é")


def test_an_encoding_can_be_chosen(tmp_path):
    path = tmp_path / "a.csv"
    path.write_text("вес,x\n1.5,2\n", encoding="windows-1251")
    assert "вес" in read_table(path, ImportOptions(encoding="windows-1251")).by_name
    with pytest.raises(AmbiguousInputError, match="--encoding"):
        read_table(path, ImportOptions(encoding="utf-8"))


def test_undetected_encoding_is_rejected_without_a_logged_warning(tmp_path):
    (path := tmp_path / "a.csv").write_text("体重、,x\n1.5,2\n", encoding="shift_jis")
    # A subprocess, because pytest's log handler would hide the warning.
    command = [sys.executable, "-m", "nnsel_gui", "compare", path, "-m", "x ~ 1"]
    stderr = subprocess.run(command, capture_output=True, text=True, check=False).stderr
    assert "--encoding" in stderr and len(stderr.splitlines()) == 1


def _write_workbook(path, corner="A1", **sheets):
    with xlsxwriter.Workbook(path, {"default_date_format": "dd/mm/yy"}) as workbook:
        for name, rows in sheets.items():
            sheet, (top, left) = (workbook.add_worksheet(name), xlsxwriter.utility.xl_cell_to_rowcol(corner))
            for index, row in enumerate(rows):
                sheet.write_row(top + index, left, row)
    return path


def test_sheet_with_mixed_cell_types(tmp_path):
    rows = [
        ["Trial"],
        ["y", "day", "ok", 2020],
        [1.234, date(2024, 1, 5), True, "1,5"],
        [],
        ["n.d.", date(2024, 1, 6), False, 2.5],
        [3, "", True, "NA"],
        ["Source: a survey"],
    ]
    result = import_source(_write_workbook(tmp_path / "a.xlsx", "C4", Data=rows))
    assert to_cell_lists(result.table) == {
        "y": [1.234, None, 3],
        "day": [EPOCH_DAY, EPOCH_DAY + 1, None],
        "ok": ["TRUE", "FALSE", "TRUE"],
        "2020": [1.5, 2.5, None],
    }
    assert result.table.by_name["y"].invalid_cells == {1: "n.d."}
    assert result.detected["header_row"] == 5


def test_vertically_merged_cell_fills_each_row(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as workbook:
        sheet = workbook.add_worksheet()
        sheet.merge_range("C2:C3", "g")
        sheet.merge_range("D2:E2", "Measured")
        sheet.write_column("D3", ["y", 1, 2, 4, 8])
        sheet.write_column("E3", ["x", 3, 1, 4, 1])
        sheet.merge_range("C4:C5", "a")
        sheet.merge_range("C6:C7", "b")
    cells = to_cell_lists(read_table(tmp_path / "a.xlsx"))
    assert cells == {"g": list("aabb"), "y": [1, 2, 4, 8], "x": [3, 1, 4, 1]}


@pytest.mark.parametrize(
    ("cell", "is_noted"),
    [
        ('<c r="B3"><f>A3*2</f><v /></c>', True),
        ('<c r="B3"><f>A3*2</f><v></v></c>', True),
        ('<c r="B3"><f>A3*2</f></c>', True),
        ('<c r="B3" t="str"><f>""</f><v></v></c>', False),
    ],
)
def test_uncomputed_formula_is_reported(cell, is_noted, tmp_path):
    saved = _write_workbook(tmp_path / "a.xlsx", Data=[["y", "x"], [1, 2], [2, 77], [4, 8], [3, 6]])
    with zipfile.ZipFile(saved) as old, zipfile.ZipFile(tmp_path / "b.xlsx", "w") as new:
        for name in old.namelist():
            new.writestr(name, old.read(name).decode().replace('<c r="B3"><v>77</v></c>', cell))
    result = import_source(tmp_path / "b.xlsx")
    assert to_cell_lists(result.table)["x"] == [2, None, 8, 6]
    assert any("no saved result" in str(note) for note in result.notes) == is_noted


def test_frame_object_columns_are_converted():
    columns = {
        "price": [Decimal(310), Decimal(980), Decimal("1.125")],
        "mixed": [np.float32(0.5), "NA", Fraction(1, 4)],
        "land": ["NA", "US", None],
        "lists": [[1], [1], None],
    }
    assert to_cell_lists(read_frame(pd.DataFrame(columns))) == {
        "price": [310, 980, 1.125],
        "mixed": [0.5, None, 0.25],
        "land": ["NA", "US", None],
        "lists": ["[1]", "[1]", None],
    }


def test_row_major_frame_is_copied():
    rows = np.random.default_rng(0).normal(size=(10_000, 3))
    table = read_frame(pd.DataFrame(rows, copy=False))
    assert np.array_equal(np.column_stack([column.values for column in table.columns]), rows)
    assert not np.shares_memory(table.columns[0].values, rows)


def test_multiple_data_sheets_require_sheet_option(tmp_path):
    path = _write_workbook(tmp_path / "a.xlsx", A=[["y"], [1], [2], [5]], B=[["z"], [4], [5], [6]])
    with pytest.raises(AmbiguousInputError, match=r"“A” and “B”.*--sheet"):
        read_table(path)
    assert list(import_source(path, sheet="B").table.by_name) == ["z"]
    assert list(import_source(path, sheet=1).table.by_name) == ["y"]
    assert "no “C”" in str(import_source(path, sheet="C").error)


def test_oversized_workbook_is_rejected(tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "a.xlsx") as workbook:
        sheet = workbook.add_worksheet()
        sheet.write_column("A1", range(30)), sheet.write_column("XFD1048501", range(30))
    with pytest.raises(InputError, match="limit"):
        read_table(path)
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("a", ""), archive.writestr("b", "")
    content = bytearray(path.read_bytes())
    for entry in (content.index(b"PK\1\2"), content.rindex(b"PK\1\2")):
        struct.pack_into("<I", content, entry + 24, 3 << 30)  # the declared size
    path.write_bytes(content)
    with pytest.raises(InputError, match="more than 4 GB"):
        read_table(path)


def test_spss_labels_and_dates_in_batches(tmp_path, monkeypatch):
    monkeypatch.setattr(statistical, "_BATCH_CELLS", 4)
    frame = pd.DataFrame({"g": [2, 1, 9, 3], "scale": [1, 4, 7, 5], "t": list("mfmf"), "day": [date(2024, 1, 5)] * 4})
    labels = {"g": {1: "low", 2: "high", 3: "high", 9: "?"}, "scale": {7: "most"}, "t": {"m": "male"}}
    path = tmp_path / "a.sav"
    pyreadstat.write_sav(frame, path, variable_value_labels=labels, missing_ranges={"g": [9]}, row_compress=True)
    result = import_source(path)
    assert result.table.by_name["g"].levels == ("low", "high (2)", "high (3)")
    assert to_cell_lists(result.table) == {
        "g": ["high (2)", "low", None, "high (3)"],
        "scale": [1, 4, 7, 5],
        "t": ["male", "f", "male", "f"],
        "day": [EPOCH_DAY] * 4,
    }
    assert "7 is labelled “most”" in str(result.notes[0])
    assert to_cell_lists(import_source(path, types="g=number").table)["g"] == [2, 1, None, 3]
    monkeypatch.setattr(context, "MAX_CELL_COUNT", 15)
    assert "more than 15 cells" in str(import_source(path).error)


def test_sas_label_lookup_ignores_format_width_and_case():
    # Written with ReadStat's C library: dose has the format DOSE., and wide has dose8.
    cells = to_cell_lists(read_table(INPUTS_DIRECTORY / "labelled.sas7bdat"))
    assert cells["dose"] == cells["wide"] == ["high", "low", "high"]


def test_stata_extended_missing_values(tmp_path):
    frame = pd.DataFrame({"y": [1.5, "a", 2.5]})
    pyreadstat.write_dta(frame, tmp_path / "a.dta", missing_user_values={"y": ["a"]})
    table = read_table(tmp_path / "a.dta")
    assert to_cell_lists(table) == {"y": [1.5, None, 2.5]} and not table.columns[0].issue


@pytest.mark.skipif(not shutil.which("Rscript"), reason="needs R")
def test_r_objects(tmp_path):
    script = """
    d <- data.frame(n = c(1L, NA), ok = c(NA, TRUE), t = c("\\u00e9", NA),
      z = scale(c(1, 3), scale = FALSE),
      g = factor(c("low", "high"), c("low", "unused", "high")), day = as.Date(c("2024-01-05", NA)),
      at = as.POSIXct(c("2024-01-05 12:00", NA), tz = "UTC"))
    d$m <- cbind(a = 1:2, b = c(3L, NA))
    series <- ts(cbind(u = c(1.5, 2), v = 3:4), start = 2000, frequency = 4)
    f <- function() stop("run")
    save(d, series, f, file = "a.RData")
    """
    subprocess.run(["Rscript", "-"], input=script, text=True, cwd=tmp_path, check=True)
    assert "“d” and “series”" in str(import_source(tmp_path / "a.RData").error)
    table = import_source(tmp_path / "a.RData", sheet="d").table
    assert table.by_name["g"].levels == ("low", "high")
    assert to_cell_lists(table) == {
        "n": [1, None],
        "ok": [None, "TRUE"],
        "t": ["é", None],
        "z": [-1, 1],
        "g": ["low", "high"],
        "day": [EPOCH_DAY, None],
        "at": [EPOCH_DAY + 0.5, None],
        "m.a": [1, 2],
        "m.b": [3, None],
    }
    series = to_cell_lists(import_source(tmp_path / "a.RData", sheet="series").table)
    assert series == {"time": [2000, 2000.25], "u": [1.5, 2], "v": [3, 4]}


def test_frame_dtypes_are_converted():
    frame = pd.DataFrame(
        {
            "y": [1.5, np.nan, 2],
            "n": pd.array([1, None, 3], dtype="Int64"),
            "g": pd.Categorical(["b", None, "a"], ["b", "a"]),
            "ok": [True, False, True],
            "day": pd.to_datetime(["2024-01-05 01:00+01:00", None, None]),
            7: [1.5, "oops", 3],
        },
        index=pd.Index([2001, 2002, 2003], name="year"),
    )
    table = read_frame(frame)
    frame.iloc[0, 0] = 99
    assert to_cell_lists(table) == {
        "year": [2001, 2002, 2003],
        "y": [1.5, None, 2],
        "n": [1, None, 3],
        "g": ["b", None, "a"],
        "ok": ["TRUE", "FALSE", "TRUE"],
        "day": [EPOCH_DAY, None, None],
        "7": [1.5, None, 3],
    }
    assert table.by_name["g"].levels == ("b", "a") and table.by_name["7"].invalid_cells == {1: "oops"}


@pytest.mark.parametrize("kind", ["number", "factor", "date"])
def test_frame_and_table_do_not_mutate_each_other(kind):
    frame = pd.DataFrame({"x": [45000.0, np.nan, 45002.0]})
    table = read_frame(frame, ImportOptions(types={"x": kind}))
    assert table.columns[0].kind == kind
    assert frame.equals(pd.DataFrame({"x": [45000.0, np.nan, 45002.0]}))
    before = table.columns[0].values[0]
    frame.loc[0, "x"] = 1.0
    assert table.columns[0].values[0] == before
