"""The fast path: pandas' C parser, for regular blocks of delimited text."""

import io
import os
import re
import sys
import time
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, NamedTuple

import numpy as np

from nnsel_gui.core.arrays import BoolArray, FloatArray
from nnsel_gui.data.number_parsing import MAX_EXACT_INTEGER, parse_number
from nnsel_gui.readers import decimals
from nnsel_gui.readers.cells import SPREADSHEET_ERRORS, WORD_SPELLINGS, is_missing
from nnsel_gui.readers.columns import make_unique_names
from nnsel_gui.readers.context import SourceRow
from nnsel_gui.readers.dates import SECONDS_PER_DAY
from nnsel_gui.readers.options import SPACES, AmbiguousInputError
from nnsel_gui.readers.table_builder import TableBuilder

# Python parses a smaller block in less time than pandas takes to import, or to call.
_MIN_BYTES_TO_IMPORT, _MIN_BLOCK_BYTES = 500_000, 10_000
_THREAD_COUNT = min(4, os.cpu_count() or 1)
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d[\d:.Z+-]*)?", re.ASCII)
_LONG_INTEGER = re.compile(rb"(?<![\d.])\d{16}")


class BlockResult(NamedTuple):
    block: bytes
    line_count: int  # 0 if the block needs the fallback parser
    is_last_read: bool = False  # no later block has been read from the stream


class BulkReader:
    """Rejects a block with ragged or blank rows, which pandas would silently pad."""

    def __init__(self, builder: TableBuilder, separator: str, head_rows: Sequence[SourceRow], file_size: int) -> None:
        self._is_large = file_size > _MIN_BYTES_TO_IMPORT and builder.context.max_rows is None
        self._builder, self._separator = builder, separator
        self._head_rows = [
            row.cells for row in head_rows if row.number >= builder.layout.first_row and len(row.cells) == builder.width
        ]
        self._decimal = ""
        self._text_columns: set[int] = set()
        self._date_columns: set[int] = set()

    @property
    def is_numeric(self) -> bool:
        """Whether the columns are known to be only numbers and ISO dates."""
        return bool(self._decimal) and not self._text_columns

    def read_blocks(self, blocks: Iterable[bytes]) -> Iterator[BlockResult]:
        """Parse `blocks` in parallel, and append each one's rows to the builder unless it is rejected."""
        pending: deque[tuple[bytes, Future[list[Any] | None]]] = deque()
        prefetch_count = 0 if self._builder.context.max_rows else _THREAD_COUNT + 1
        with ThreadPoolExecutor(_THREAD_COUNT) as executor:
            for block in blocks:
                if is_supported := self._is_supported(block):
                    if not self._decimal:
                        self._infer_column_formats()
                    pending.append((block, executor.submit(self._parse_columns, block)))
                while len(pending) > (prefetch_count if is_supported else 0):
                    yield self._append_block(*pending.popleft())
                if not is_supported:
                    yield BlockResult(block, 0, is_last_read=True)
            while pending:
                yield self._append_block(*pending.popleft())

    def _is_supported(self, block: bytes) -> bool:
        """Whether `block` is large enough, and has no line break inside quotes."""
        min_bytes = _MIN_BLOCK_BYTES if self._is_large or "pandas" in sys.modules else _MIN_BYTES_TO_IMPORT
        if len(block) < min_bytes or b"\0" in block:
            return False
        if b'"' not in block:
            return True
        if self._separator == SPACES and b'\\"' in block:
            return False
        quoted = _find_quoted_bytes(block)
        return not (quoted[-1] or (quoted & _find_character(block, "\n")).any())

    def _parse_columns(self, block: bytes) -> list[Any] | None:
        if (columns := self._parse_block(block, self._text_columns)) is None:
            return None
        text_columns = {index for index, column in enumerate(columns) if self._needs_text(index, column, block)}
        if text_columns != self._text_columns:  # parse again, to keep the original text of values such as TRUE
            columns = self._parse_block(block, text_columns)
        return columns if columns is not None and self._is_rectangular(block, columns) else None

    def _needs_text(self, index: int, column: Any, block: bytes) -> bool:
        if index in self._date_columns:
            return column.dtype.kind != "f" or not _are_full_dates(column, block)
        if column.dtype.kind not in "fi":
            return True
        is_large = np.fmax.reduce(column) >= MAX_EXACT_INTEGER or np.fmin.reduce(column) <= -MAX_EXACT_INTEGER
        return is_large and bool(_LONG_INTEGER.search(block))  # ids that a float may merge

    def _append_block(self, block: bytes, future: Future[list[Any] | None]) -> BlockResult:
        import pandas as pd

        if (columns := future.result()) is None:
            return BlockResult(block, 0)
        for index, (buffer, column) in enumerate(zip(self._builder.columns, columns, strict=True)):
            if column.dtype.kind not in "fi":
                buffer.add_factorized(*pd.factorize(column))
            elif index in self._date_columns:
                buffer.add_dates(column)
            else:
                if not buffer.decimal and column.dtype.kind == "f" and (np.floor(column) < column).any():
                    buffer.decimal = self._decimal
                buffer.add_numbers(column)
        self._builder.count_rows(line_count := len(columns[0]))
        return BlockResult(block, line_count)

    def _infer_column_formats(self) -> None:
        """Infer the decimal mark, the text columns and the columns of ISO dates from the first rows."""
        options, width = self._builder.context.options, self._builder.width
        samples = [
            [text for cells in self._head_rows if not is_missing(text := cells[index].strip(), options.missing_markers)]
            for index in range(width)
        ]
        evidence = [decimals.collect_evidence(texts) for texts in samples]
        names = make_unique_names(self._builder.layout.names)
        try:
            decimal_marks = decimals.choose_decimal_marks(evidence, self._separator, names)
            self._decimal = options.decimal or max(".,", key=decimal_marks.count)
        except AmbiguousInputError:  # later rows may resolve it
            self._decimal = options.decimal or "."
            if not options.decimal:
                self._text_columns = {index for index in range(width) if evidence[index].ambiguous_cell}
        if self._decimal == self._separator:
            self._decimal = "."
        types = dict(options.types or ())
        for index, texts in enumerate(samples):
            subsample = texts[:: len(texts) // 20 + 1]
            numeric_count = sum(_is_simple_number(text, self._decimal) for text in subsample)
            if subsample and all(map(_ISO_DATE.fullmatch, subsample)) and types.get(names[index], "date") == "date":
                self._date_columns.add(index)
            elif numeric_count < 0.9 * len(subsample) or types.get(names[index]) == "factor":
                self._text_columns.add(index)

    def _parse_block(self, block: bytes, text_columns: set[int]) -> list[Any] | None:
        import pandas as pd

        markers = [*self._builder.context.options.missing_markers, *SPREADSHEET_ERRORS]
        markers = [marker for marker in markers if parse_number(marker) is None]
        blank = [""] * (self._separator != SPACES)  # with SPACES, an empty cell is padding of a short row
        spellings = [*blank, *markers, *map(str.lower, markers), *map(str.upper, markers)]
        text_spellings = [text for text in spellings if text not in WORD_SPELLINGS or text in markers]
        by_column = {i: text_spellings if i in text_columns else spellings for i in range(self._builder.width)}
        date_columns = self._date_columns - text_columns
        has_padding = bool(text_columns or not date_columns) and b" " in block  # rather than spaces within timestamps
        try:
            frame = pd.read_csv(
                io.BytesIO(block),
                sep=r"\s+" if self._separator == SPACES else self._separator,
                decimal=self._decimal,
                header=None,
                dtype=dict.fromkeys(text_columns, object) or None,
                parse_dates=sorted(date_columns) or None,
                date_format="ISO8601" if date_columns else None,
                na_values=by_column if text_columns else spellings,
                keep_default_na=False,
                skipinitialspace=has_padding,  # it costs a fifth of the time
                skip_blank_lines=False,
                low_memory=False,
                engine="c",
            )
        except ValueError, OverflowError, IndexError:
            return None
        if frame.shape[1] != self._builder.width:
            return None
        return [
            _convert_dates(series) if index in date_columns else series.to_numpy() for index, series in frame.items()
        ]

    def _is_rectangular(self, block: bytes, columns: list[Any]) -> bool:
        """Whether no row is blank or short. pandas has already rejected any long row."""
        last_column, row_count = columns[-1], len(columns[-1])
        if b'"' in block and row_count != block.count(b"\n") + (not block.endswith(b"\n")):
            return False  # a quotation mark inside a cell masked a quoted line break
        if self._separator == SPACES:
            return not (last_column.dtype.kind == "O" and (last_column == "").any())
        empty_rows = np.flatnonzero(last_column != last_column)
        if not len(empty_rows):
            return True
        for column in columns:
            cells = column[empty_rows]
            empty_rows = empty_rows[cells != cells]
        separators = _find_character(block, self._separator)
        if b'"' in block:
            separators &= ~_find_quoted_bytes(block)
        return not len(empty_rows) and np.count_nonzero(separators) == row_count * (len(columns) - 1)


def _convert_dates(series: Any) -> Any:
    """Return days since 1970-01-01 UTC, or objects if pandas did not parse every cell of `series`."""
    if series.dtype.kind != "M":
        return series.to_numpy(object)
    timestamps = series.to_numpy("datetime64[us]")
    days = timestamps.view(np.int64) / (1e6 * SECONDS_PER_DAY)
    days[np.isnat(timestamps)] = np.nan
    return days


def _are_full_dates(days: FloatArray, block: bytes) -> bool:
    """Whether none of `days` came from a cell such as 2024, 2024-01 or "now", which pandas also accepts."""
    today = time.time() / SECONDS_PER_DAY
    rows = np.flatnonzero((np.floor(days) == days) | ((days > today - 1) & (days < today + 1)))
    dates = np.floor(days[rows]).astype(np.int64).astype("datetime64[D]")
    is_suspect = (dates == dates.astype("datetime64[M]")) | (np.abs(days[rows] - today) < 1)
    lines = block.splitlines() if is_suspect.any() else []
    suspects = zip(rows[is_suspect].tolist(), dates[is_suspect].astype("S").tolist(), strict=True)
    return all(date in lines[row] for row, date in suspects)


def _find_character(block: bytes, character: str) -> BoolArray:
    return np.frombuffer(block, np.uint8) == ord(character)


def _find_quoted_bytes(block: bytes) -> BoolArray:
    return np.logical_xor.accumulate(_find_character(block, '"'))


def _is_simple_number(text: str, decimal: str) -> bool:
    return text.replace(decimal, "", 1).lower().strip("+-e0123456789") == "" and (
        parse_number(text, decimal) is not None
    )
