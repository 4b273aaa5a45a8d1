"""Archives, workbooks with irregular content, and the formats that are refused by name."""

import gzip
import io
import tarfile
import tempfile
import zipfile

import pytest
import xlsxwriter

from nnsel_gui.readers import context, iter_import_steps
from nnsel_gui.readers.sample_files import list_sample_files
from tests.readers.helpers import import_source, to_cell_lists
from tests.support import INPUTS_DIRECTORY

SAMPLES = {path.suffix: path for path in list_sample_files()}
EXPECTED_CELLS = {"y": [3.5, 4.25, -5.75, 4.5, 6.125, 7.5], "x": [1, 2, 3, None, 5, 6], "g": list("abcabc")}


def _build_zip(members):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def _import_bytes(path, content, **options):
    path.write_bytes(content)
    return import_source(path, **options)


@pytest.mark.parametrize("suffix", [".csv", ".xlsx", ".xls", ".ods", ".sav", ".dta", ".sas7bdat", ".rds", ".gdt"])
def test_table_opens_from_zip_gzip_and_without_suffix(suffix, tmp_path):
    content = SAMPLES[suffix].read_bytes()
    members = {f"data/a{suffix}": content, f"__MACOSX/data/._a{suffix}": "?", "README.txt": "Notes", "plot.png": "?"}
    for name, packed in {"a.zip": _build_zip(members), f"a{suffix}.gz": gzip.compress(content), "a": content}.items():
        assert to_cell_lists(_import_bytes(tmp_path / name, packed).table) == EXPECTED_CELLS


def test_zip_with_several_tables_requires_member_option(tmp_path):
    content = _build_zip({"a.csv": "y\n1\n2\n", "b/c.csv": "z\n1\n2\n"})
    assert _import_bytes(tmp_path / "a.zip", content).error.option == "member"
    assert list(import_source(tmp_path / "a.zip", member="b/c.csv").table.by_name) == ["z"]
    assert "no “d.csv”" in str(import_source(tmp_path / "a.zip", member="d.csv").error)


def test_sas_catalogue_is_read_from_zip(tmp_path):
    content = _build_zip({f"d/{path.name}": path.read_bytes() for path in INPUTS_DIRECTORY.glob("labelled.sas*")})
    assert to_cell_lists(_import_bytes(tmp_path / "a.zip", content).table)["dose"] == ["high", "low", "high"]


@pytest.mark.parametrize("name", ["a.csv.gz", "a.zip", "a.rds"])
def test_unpacked_size_is_limited(name, tmp_path, monkeypatch):
    monkeypatch.setattr(context, "MAX_UNCOMPRESSED_BYTES", 1000)
    content = _build_zip({"a.csv": "1\n" * 501}) if name == "a.zip" else gzip.compress(b"1\n" * 501)
    assert "would unpack to more than" in str(_import_bytes(tmp_path / name, content).error)


def test_unpacked_copy_is_deleted_on_completion_and_cancellation(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    steps = iter_import_steps(SAMPLES[".gz"])
    next(steps), next(steps)
    assert list(tmp_path.iterdir())
    steps.close()
    assert import_source(SAMPLES[".zip"]).table and not list(tmp_path.iterdir())


ENCRYPTED_ZIP = bytearray(_build_zip({"a.csv": "y\n1\n"}))
ENCRYPTED_ZIP[ENCRYPTED_ZIP.index(b"PK\1\2") + 8] |= 1
DBASE_HEADER = b"\x03\x7c\x03\x05\x02\0\0\0\x41\0\x0b\0" + bytes(20)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.jasp", _build_zip({"manifest.json": "{}", "xdata.json": "{}"}), "JASP"),
        ("a.omv", _build_zip({"meta": "", "index.html": ""}), "jamovi"),
        ("a.zip", _build_zip({"xdata.json": "{}", "data.bin": ""}), "jamovi"),
        ("a.xlsx", _build_zip({"[Content_Types].xml": "", "word/document.xml": ""}), "Word"),
        ("a.csv", b"PAR1\x15\x04\x15", "Parquet"),
        ("a", b"ARROW1\0\0", "Feather"),
        ("a.json", b"[1, 2]", "JSON"),
        ("a.json.gz", gzip.compress(b"[1, 2]"), "JSON"),
        ("a.dat", DBASE_HEADER, "dBase"),
        ("a.tar.gz", gzip.compress(tarfile.TarInfo("a.csv").tobuf()), "tar"),
        ("a.zip", ENCRYPTED_ZIP, "password"),
        ("a.sav", b"\x1c" + bytes(7) + b"ENCRYPTEDSAV", "password"),
        ("a.xls", (INPUTS_DIRECTORY / "import" / "locked.xlsx").read_bytes(), "password"),
        ("a.gz", gzip.compress(gzip.compress(gzip.compress(gzip.compress(b"y\n1\n")))), "archives within archives"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusal_names_its_cause(name, content, cause, tmp_path):
    assert cause in str(_import_bytes(tmp_path / name, content).error)


def test_workbook_text_cells_are_numbers_unless_zero_padded(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as workbook:
        sheet = workbook.add_worksheet()
        sheet.write_column("A1", ["zip", "010", "250"]), sheet.write_column("B1", ["y", "10", "250"])
    assert to_cell_lists(import_source(tmp_path / "a.xlsx").table) == {"zip": ["010", "250"], "y": [10, 250]}


def test_workbook_times_are_seconds(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as workbook:
        sheet = workbook.add_worksheet()
        for column, number_format in enumerate(["h:mm", "[h]:mm:ss", "mm:ss.0"]):
            sheet.write(0, column, f"t{column}")
            cell_format = workbook.add_format({"num_format": number_format})
            sheet.write_column(1, column, [0.5, 1, 1.25, 90.5 / 86_400, 2.5], cell_format)
    result = import_source(tmp_path / "a.xlsx")
    assert list(to_cell_lists(result.table).values()) == [[43_200, 86_400, 108_000, 90.5, 216_000]] * 3
    assert ["seconds" in str(note) for note in result.notes] == [True] * 3


@pytest.mark.parametrize("addresses", [["XFD1048576"], ["A900000"], ["XFD2"], ["ZZ3", "B70000"]])
def test_stray_xlsx_cells_are_skipped_and_named(addresses, tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as workbook:
        sheet = workbook.add_worksheet()
        sheet.write_column("A1", ["y", 3, 1, 4, 1, 5])
        for address in addresses:
            sheet.write(address, "note")
    result = import_source(tmp_path / "a.xlsx")
    assert to_cell_lists(result.table) == {"y": [3, 1, 4, 1, 5]}
    assert result.notes[0].get_argument("stray_cells") == tuple(addresses)


def test_stray_ods_cell_is_skipped_and_named(tmp_path):
    with zipfile.ZipFile(SAMPLES[".ods"]) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    stray_rows = (
        b'<table:table-row table:number-rows-repeated="999992"><table:table-cell/></table:table-row><table:table-row>'
        b'<table:table-cell table:number-columns-repeated="94"/>'
        b'<table:table-cell office:value-type="float" office:value="1"/></table:table-row></table:table>'
    )
    xml = members["content.xml"]
    data_end = xml.index(b"</table:table-row>", xml.rindex(b"office:value-type")) + len(b"</table:table-row>")
    members["content.xml"] = xml[:data_end] + stray_rows + xml.partition(b"</table:table>")[2]
    result = _import_bytes(tmp_path / "a.ods", _build_zip(members))
    assert to_cell_lists(result.table) == EXPECTED_CELLS
    assert result.notes[0].get_argument("stray_cells") == ("CQ1000000",)
