"""Long files, whose regular blocks pandas parses."""

import subprocess
import sys

import numpy as np
import pytest

from nnsel_gui.core.errors import InputError
from nnsel_gui.core.progress import run_to_completion
from nnsel_gui.i18n import Message
from nnsel_gui.readers import PastedText, bulk, context, iter_preview_steps, iter_read_steps, text
from tests.readers.helpers import import_source, read_pasted_cells, read_pasted_table, to_cell_lists
from tests.support import EXAMPLES_DIRECTORY

ROW_COUNT = 1500
Y = np.random.default_rng(1).normal(size=ROW_COUNT).tolist()


@pytest.fixture(autouse=True)
def block_line_counts(monkeypatch):
    """Use small blocks, and record the number of rows that pandas parses from each."""
    line_counts, read_blocks = [], bulk.BulkReader.read_blocks

    def record_blocks(*arguments):
        for result in read_blocks(*arguments):
            line_counts.append(result.line_count)
            yield result

    monkeypatch.setattr(text, "_BLOCK_CHARACTERS", 12_000)
    monkeypatch.setattr(bulk, "_MIN_BYTES_TO_IMPORT", 0)
    monkeypatch.setattr(bulk, "_MIN_BLOCK_BYTES", 0)
    monkeypatch.setattr(bulk.BulkReader, "read_blocks", record_blocks)
    return line_counts


def _build_text(separator=",", decimal=".", row_1000=None):
    lines = [f'{y!r}|{row}|"{"a b" if row % 3 else "c,d"}"' for row, y in enumerate(Y)]
    if row_1000 is not None:
        lines[1000] = row_1000
    return "\n".join(["y|x|g", *lines]).replace(".", decimal).replace("|", separator)


@pytest.mark.parametrize(("separator", "decimal"), [",.", ";,", "\t,", " ."])
def test_floats_round_trip_exactly(separator, decimal, block_line_counts):
    cells = read_pasted_cells(_build_text(separator, decimal))
    assert cells["y"] == Y and cells["x"] == list(range(ROW_COUNT))
    assert cells["g"][-3:] == ["c,d", "a b", "a b"]
    assert all(block_line_counts) and len(block_line_counts) > 2


@pytest.mark.parametrize("separator", ", ")
@pytest.mark.parametrize(
    "row",
    [
        *("oops|1|a", "TRUE|1|a", "inf|1|a", "−1.5|1|a", "nA|#REF!|NA", "NA|NA|NA"),
        *("1.5|99999999999999999999999|a", "1.5|1|7", '1.5|1|5"', "1.5|1|a\0b", "1.5|0x10|a"),
        *("1.5|1|Na", "na|1|na", "1.5|9007199254740992001|a\n2.5|9007199254740992002|a"),
        *("", "||", "1.5|1", "1.5|1|a|b", "1.5|1\n2.5|2|a|b", "1.5|1|a|", "y|x|g", "# a note"),
        *('1.5|1|"a\nb"', '1.5|1|"a', '"1,5"|1|a', '1.5|"2,5"|a', '1.5|1|a"b"', '1.5|1|""'),
    ],
)
def test_bulk_and_fallback_parsers_agree(row, separator, monkeypatch):
    def read_result():
        context = import_source(_build_text(separator, row_1000=row))
        table = context.table
        return str(context.error), table and (to_cell_lists(table), [c.issue for c in table.columns])

    bulk_result = read_result()
    monkeypatch.setattr(bulk.BulkReader, "_is_supported", lambda *arguments: False)
    assert bulk_result == read_result()


@pytest.mark.parametrize("zone", ["", "+02:00"])
@pytest.mark.parametrize(
    "cell",
    [
        *("", "NA", "NaT", "now", "2024", "2024-03", "2024-03-01", "2024-02-30", "oops", "14/03/2024", "t"),
        *("2024-03-01 10:00:00.25", "2024-03-01T10:00:00+01:00", "2024/03/05 10:00", "3.5", " NA", " 2024-03-05"),
    ],
)
def test_bulk_and_fallback_parsers_agree_on_timestamps(cell, zone, monkeypatch):
    cells = [f"{np.datetime64('2024-01-25') + np.timedelta64(2417 * row, 's')}{zone}" for row in range(ROW_COUNT)]
    cells[1000] = cell
    content = "\n".join(["t,y", *map("{},{}".format, cells, Y, strict=True)])

    def read_result():
        table = read_pasted_table(content)
        return to_cell_lists(table), table.columns[0].kind, table.columns[0].invalid_cells

    bulk_result = read_result()
    monkeypatch.setattr(bulk.BulkReader, "_is_supported", lambda *arguments: False)
    assert bulk_result == read_result() and bulk_result[1] == "date"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_file_and_pasted_text_agree(encoding, newline, tmp_path):
    long_cell = "é\n" * 5000  # it runs past the end of a block
    content = _build_text(row_1000=f'1.5|1|"{long_cell}"')
    (tmp_path / "a.csv").write_text(content, encoding=encoding, newline=newline)
    cells = to_cell_lists(import_source(tmp_path / "a.csv").table)
    assert cells["y"] == [*Y[:1000], 1.5, *Y[1001:]]
    assert cells["g"][1000] == long_cell.strip()


def test_late_decoding_error_requests_encoding(tmp_path):
    (tmp_path / "a.csv").write_text(_build_text(row_1000="1.5|1|é"), encoding="latin-1")
    assert import_source(tmp_path / "a.csv", encoding="utf-8").error.option == "encoding"


def test_late_error_reports_row_number():
    with pytest.raises(InputError, match="Row 1002 has the wrong number of cells"):
        read_pasted_table(_build_text(row_1000="1.5|1"))
    assert read_pasted_table(_build_text(row_1000="oops|1|a")).by_name["y"].invalid_cells == {1000: "oops"}


def test_late_cells_resolve_ambiguous_types():
    lines = ["y\tx\tg", *(f"1,{100 + row % 900}\t{row}\t0{row % 2}" for row in range(600))]
    lines += [f"2,5\t{row}\tlevel {row}" for row in range(900)]
    table = read_pasted_table("\n".join(lines))
    assert table.by_name["y"].values[500] == 1.6
    assert len(table.by_name["g"].levels) == 902


def test_progress_is_monotonic_and_preview_stops_early(monkeypatch):
    reading = Message("Reading")
    done = [step.completed for step in iter_read_steps(PastedText(_build_text())) if step.activity == reading]
    assert done == sorted(done) and len(set(done)) > 3
    preview = run_to_completion(iter_preview_steps(PastedText("y,x\n" + "1.5,2\n" * 60_000)))
    assert not preview.is_complete and preview.table.row_count < 30_000


def test_cell_limit_is_checked_before_parsing(monkeypatch, block_line_counts):
    for module in (context, text):
        monkeypatch.setattr(module, "MAX_CELL_COUNT", 3000)
    with pytest.raises(InputError, match="more than 3,000 cells"):
        read_pasted_table(_build_text())
    assert not block_line_counts


def test_small_file_does_not_import_pandas():
    code = "import sys; from nnsel_gui.readers import *; read_table(sys.argv[1]); "
    code += "sys.exit('pandas' in sys.modules)"
    subprocess.run([sys.executable, "-c", code, EXAMPLES_DIRECTORY / "house_prices.csv"], check=True)
