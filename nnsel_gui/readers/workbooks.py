"""Excel and OpenDocument workbooks."""

import io
import re
import shutil
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, partial
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np

from nnsel_gui.core.progress import Step, forward_progress
from nnsel_gui.i18n import Message, join_sentences
from nnsel_gui.readers.archives import UNPACKING, build_password_error
from nnsel_gui.readers.cells import find_padded_code, is_blank, is_number_or_date
from nnsel_gui.readers.context import ReadContext, SourceRow, build_percent_step, check_uncompressed_size
from nnsel_gui.readers.file_head import SAMPLE_ROWS
from nnsel_gui.readers.layout import find_layout
from nnsel_gui.readers.raw_columns import RawColumn, format_raw_cell
from nnsel_gui.readers.stray_cells import SheetExtent, remove_stray_cells
from nnsel_gui.readers.table_builder import TableBuilder

_BATCH_CELLS = 40_000
_FORMAT_NAME = "Excel/OpenDocument"
# A formula without a cached value, as scripts write it. One whose result is empty text has the type "str".
_UNCOMPUTED_FORMULA = re.compile(rb'<f(?<!t="str"><f)>[^<]*</f>(?:<v ?/>|<v></v>)?</c>')
_XLSX_SHEET = re.compile(r"xl/worksheets/[^/]+\.xml", re.IGNORECASE)
_ENCRYPTED_STREAM_NAME = "EncryptedPackage".encode("utf-16-le")


def read_workbook(path: Path, context: ReadContext) -> Iterator[Step[list[RawColumn]]]:
    from python_calamine import SheetTypeEnum, SheetVisibleEnum

    replacements = yield from forward_progress(_scan_archive(path, context))
    with context.wrap_parser_errors(_FORMAT_NAME), _open_workbook(path, replacements, context) as workbook:
        load = cache(partial(_load_sheet, workbook))
        sheets = [sheet for sheet in workbook.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        visible = (sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible)
        candidates = (name for name in visible if _has_data(load(name)))
        sheet = load(context.choose_sheet([sheet.name for sheet in sheets], candidates))
        load.cache_clear()
        rows = _iter_rows(sheet)
        skipped = max(context.options.header_row or 0, context.options.first_row or 0)
        head_rows = _take_nonblank_rows(rows, skipped + SAMPLE_ROWS)
    builder = TableBuilder(find_layout(_format_rows(head_rows), context), context)
    data_rows = _fill_merged_cells((row for row in chain(head_rows, rows) if row[0] >= builder.layout.first_row), sheet)
    while True:
        with context.wrap_parser_errors(_FORMAT_NAME):
            batch = list(islice(data_rows, _BATCH_CELLS // builder.width + 1))
        if not batch or context.has_enough_rows(builder.row_count):
            break
        builder.add_cells([row for row in batch if row.count("") < len(row)])
        yield build_percent_step(builder.row_count, sheet.height)
    raw_columns = yield from forward_progress(builder.iter_finish_steps())
    for raw in raw_columns:  # numbers are often stored as text by accident, but zero-padded codes are not
        raw.is_text = find_padded_code(raw.texts) is not None and bool(np.isnan(raw.numbers).all())
    yield build_percent_step(1, 1).with_result(raw_columns)


def _scan_archive(path: Path, context: ReadContext) -> Iterator[Step[dict[str, bytes]]]:
    """Read every member with zipfile, which enforces the declared sizes whereas calamine doesn't.

    The result has the new content of each member from which stray cells were removed.
    """
    replacements: dict[str, bytes] = {}
    if not zipfile.is_zipfile(path):
        yield Step(replacements)
        return
    has_uncomputed, stray_cells = False, []
    with context.wrap_parser_errors(_FORMAT_NAME), zipfile.ZipFile(path) as archive:
        check_uncompressed_size(archive, context.name)
        for member in archive.infolist():
            extent, is_ods = SheetExtent(), member.filename == "content.xml"
            with archive.open(member) as content:
                while block := content.read(4 << 20):
                    if _XLSX_SHEET.fullmatch(member.filename):
                        has_uncomputed = has_uncomputed or bool(_UNCOMPUTED_FORMULA.search(block))
                        extent.add_block(block)
                    yield build_percent_step(content.tell(), member.file_size, UNPACKING)
            if is_ods or extent.is_sparse:
                xml, addresses = remove_stray_cells(archive.read(member), is_ods)
                if addresses:
                    replacements[member.filename] = xml
                    stray_cells += addresses
    if stray_cells:
        context.notes.append(
            Message(
                t"Cell {stray_cells} is far from the rest of its sheet, so it was skipped.",
                t"Cells {stray_cells} are far from the rest of their sheet, so they were skipped.",
                count=len(stray_cells),
            )
        )
    if has_uncomputed:
        cause = Message("Some formulas in the workbook have no saved result, so their cells are missing.")
        advice = Message("To compute them, open and save the file in a spreadsheet program.")
        context.notes.append(join_sentences(cause, advice))
    yield Step(replacements)


def _open_workbook(path: Path, replacements: dict[str, bytes], context: ReadContext) -> Any:
    from python_calamine import CalamineError, CalamineWorkbook, PasswordError

    if not replacements:
        try:  # calamine selects the format by suffix, and reports the cause of a failure only if given the path
            return CalamineWorkbook.from_path(path)
        except PasswordError:
            raise build_password_error(context.name) from None
        except CalamineError, OSError:
            if not zipfile.is_zipfile(path):
                if _ENCRYPTED_STREAM_NAME in (content := path.read_bytes()):
                    raise build_password_error(context.name) from None
                return CalamineWorkbook.from_filelike(io.BytesIO(content))
    return CalamineWorkbook.from_filelike(_repack_archive(path, replacements))


def _repack_archive(path: Path, replacements: dict[str, bytes]) -> io.BytesIO:
    """Copy the archive with `replacements`. This also fixes inconsistent zip headers, which calamine rejects."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(path) as source, zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as target:
        for name in dict.fromkeys(source.namelist()):
            content = io.BytesIO(replacements[name]) if name in replacements else source.open(name)
            with content, target.open(name, "w", force_zip64=True) as output:
                shutil.copyfileobj(content, output)
    buffer.seek(0)
    return buffer


def _load_sheet(workbook: Any, name: str) -> Any:
    from python_calamine import MergedCellsNotSupported

    try:
        return workbook.get_sheet_by_name(name, load_merged_cells=True)
    except MergedCellsNotSupported:  # ods
        return workbook.get_sheet_by_name(name, load_merged_cells=False)


def _iter_rows(sheet: Any) -> Iterator[tuple[int, list[Any]]]:
    return enumerate(sheet.iter_rows() if sheet.height else (), 1)


def _fill_merged_cells(rows: Iterator[tuple[int, list[Any]]], sheet: Any) -> Iterator[list[Any]]:
    """Copy the value of each vertically merged cell, such as a group's name, to all of its rows."""
    from python_calamine import MergedCellsNotSupported

    starts: dict[int, list[tuple[int, int]]] = defaultdict(list)
    with suppress(MergedCellsNotSupported):
        for (top, left), (bottom, right) in sheet.merged_cell_ranges:
            if left == right and 0 <= (column := left - sheet.start[1]) < sheet.width:
                starts[top + 1].append((column, bottom + 1))
    active_ranges: dict[int, tuple[Any, int]] = {}  # by column, the value and its last row
    for number, cells in rows:
        for column, (value, last_row) in active_ranges.items():
            if number <= last_row:
                cells[column] = value
        for column, last_row in starts.get(number, ()):
            active_ranges[column] = cells[column], last_row
        yield cells


def _take_nonblank_rows(rows: Iterator[tuple[int, list[Any]]], count: int) -> list[tuple[int, list[Any]]]:
    return list(islice((row for row in rows if row[1].count("") < len(row[1])), count))


def _format_rows(rows: list[tuple[int, list[Any]]]) -> list[SourceRow]:
    return [SourceRow(number, list(map(format_raw_cell, cells))) for number, cells in rows]


def _has_data(sheet: Any) -> bool:
    """Whether some column of `sheet` has several numbers, unlike a sheet of notes."""
    rows = [row.cells for row in _format_rows(_take_nonblank_rows(_iter_rows(sheet), 50)) if not is_blank(row.cells)]
    return any(sum(map(is_number_or_date, column)) > 2 for column in zip(*rows, strict=True))
