"""Removes a few isolated, distant cells from a sheet's XML. calamine allocates every cell between the corners."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from nnsel_gui.core.arrays import BoolArray

# Stray cells are at most _MAX_STRAY_COUNT cells beyond this many empty rows or columns.
_MIN_ROW_GAP, _MIN_COLUMN_GAP, _MAX_STRAY_COUNT = 1000, 50, 20
_MIN_SPARSE_ROWS, _MAX_AREA_PER_CELL = 5000, 5

_XLSX_ROW_NUMBER = re.compile(rb'row [^>]*?\br="(\d+)"')
_XLSX_WIDE_COLUMN = re.compile(rb' r="([A-Z]{2,3})\d')
_XLSX_ELEMENT = re.compile(rb"<(?:\w+:)?(?:row\b([^>]*)>|c\b([^>]*?)(?:/>|>(.*?)</(?:\w+:)?c>))", re.DOTALL)
_XLSX_REFERENCE = re.compile(rb'\br="([A-Z]*)(\d+)"')
_ODS_ELEMENT = re.compile(
    rb"<table:(?:table[ >]|table-row\b([^>]*)>|(?:covered-)?table-cell\b([^>]*?)(?:/>|>(.*?)</table:[a-z-]*-cell>))",
    re.DOTALL,
)
_ODS_REPEAT_COUNT = re.compile(rb'-repeated="(\d+)"')
# Many repeated rows or cells that a value follows in the same sheet or row. Programs also pad the ends with them.
_ODS_GAP = re.compile(
    rb'rows-repeated="\d{4}(?:(?!</table:table>).)*?office:value-type'
    rb'|columns-repeated="\d{3}(?:(?!</table:table-row>).)*?office:value-type',
    re.DOTALL,
)


class _Cell(NamedTuple):
    row: int  # one-based, like `column`
    column: int
    start: int  # of its element in the XML
    end: int


class SheetExtent:
    """A quick estimate, block by block, of whether the XML of an xlsx sheet may have stray cells."""

    def __init__(self) -> None:
        self._height = self._width = 1
        self._cell_count = 0

    def add_block(self, block: bytes) -> None:
        self._cell_count += block.count(b"c>")
        self._height = max([self._height, *map(int, _XLSX_ROW_NUMBER.findall(block))])
        self._width = max([self._width, *map(_parse_column, set(_XLSX_WIDE_COLUMN.findall(block)))])

    @property
    def is_sparse(self) -> bool:
        is_large = self._height > _MIN_SPARSE_ROWS or self._width > _MIN_COLUMN_GAP
        return is_large and self._height * self._width > _MAX_AREA_PER_CELL * self._cell_count


def remove_stray_cells(xml: bytes, is_ods: bool) -> tuple[bytes, list[str]]:
    """Return `xml`, an xlsx sheet or the content of an ods file, without its stray cells, and their addresses."""
    if is_ods and not _ODS_GAP.search(xml):
        return xml, []
    strays = []
    for cells in _iter_ods_sheets(xml) if is_ods else [list(_iter_xlsx_cells(xml))]:
        rows, columns = np.array([cell[:2] for cell in cells], dtype=float).reshape(-1, 2).T
        is_stray = _find_distant(rows, _MIN_ROW_GAP) | _find_distant(columns, _MIN_COLUMN_GAP)
        strays += [cells[index] for index in np.flatnonzero(is_stray)]
    bounds = [0, *(offset for cell in strays for offset in cell[2:]), len(xml)]
    parts = (xml[start:end] for start, end in zip(bounds[::2], bounds[1::2], strict=True))
    return b"".join(parts), [f"{_format_column(cell.column)}{cell.row}" for cell in strays]


def _find_distant(positions: np.ndarray, min_gap: int) -> BoolArray:
    """Mark the last few `positions` if more than `min_gap` separates them from the majority."""
    last = np.sort(positions)[len(positions) // 2 :][-_MAX_STRAY_COUNT - 1 :]
    gaps = np.flatnonzero(np.diff(last) > min_gap)
    return positions > (last[gaps[0]] if len(gaps) else np.inf)


def _iter_xlsx_cells(xml: bytes) -> Iterator[_Cell]:
    """Yield the cells that have content. A row or cell without a reference follows the previous one."""
    row = column = 0
    for match in _XLSX_ELEMENT.finditer(xml):
        reference = _XLSX_REFERENCE.search(match[1] or match[2] or b"")
        if match[1] is not None:
            row, column = int(reference[2]) if reference else row + 1, 0
            continue
        row, column = (int(reference[2]), _parse_column(reference[1])) if reference else (row, column + 1)
        if match[3]:
            yield _Cell(row, column, *match.span())


def _iter_ods_sheets(xml: bytes) -> Iterator[list[_Cell]]:
    """Yield each sheet's cells that have a value. A repeated cell is listed once."""
    cells: list[_Cell] = []
    row = next_row = column = 1
    for match in _ODS_ELEMENT.finditer(xml):
        repeat = _ODS_REPEAT_COUNT.search(match[1] or match[2] or b"")
        count = int(repeat[1]) if repeat else 1
        if match[1] is not None:
            row, next_row, column = next_row, next_row + count, 1
        elif match[2] is not None:
            if b"office:value-type" in match[2]:
                cells.append(_Cell(row, column, *match.span()))
            column += count
        else:
            yield cells
            cells, next_row = [], 1
    yield cells


def _parse_column(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**power for power, letter in enumerate(reversed(letters)))


def _format_column(number: int) -> str:
    quotient, remainder = divmod(number - 1, 26)
    return (_format_column(quotient) if quotient > 0 else "") + chr(ord("A") + remainder)
