"""Columns as they are accumulated, block by block, before their types are inferred."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from itertools import compress, repeat
from typing import Any

import numpy as np

from nnsel_gui.core.arrays import BoolArray, FloatArray, IntArray
from nnsel_gui.data.cells import format_cell_value
from nnsel_gui.data.expressions.syntax import format_number_literal
from nnsel_gui.data.number_parsing import parse_number
from nnsel_gui.readers.cells import are_normalized, is_missing, normalize_text
from nnsel_gui.readers.durations import format_duration


@dataclass(eq=False)
class RawColumn:
    """Each cell is a number, a text or missing."""

    name: str
    numbers: FloatArray  # NaN where there is none
    text_rows: IntArray
    codes: IntArray  # for each of those rows, an index into `texts`
    texts: list[str]  # distinct, in order of appearance
    decimal: str | None = None  # the decimal mark of `numbers`, if any had a fraction
    labels: dict[float, str] = field(default_factory=dict)  # if `numbers` are a factor's codes
    is_date: bool = False  # if `numbers` are dates
    is_text: bool = False  # if the source declares that `texts` are text, whatever they look like

    def __len__(self) -> int:
        return len(self.numbers)

    @property
    def is_empty(self) -> bool:
        return not self.texts and bool(np.isnan(self.numbers).all())

    def get_code(self, row: int) -> int | None:
        index = self.text_rows.searchsorted(row)
        return int(self.codes[index]) if index < len(self.codes) and self.text_rows[index] == row else None

    def get_text(self, row: int) -> str:
        if (code := self.get_code(row)) is not None:
            return self.texts[code]
        return "" if np.isnan(self.numbers[row]) else self.format_number(self.numbers[row])

    def format_number(self, number: float) -> str:
        return format_cell_value(number, "date" if self.is_date else "number")

    def sample_texts(self, max_count: int = 2000) -> list[str]:
        return self.texts[:: len(self.texts) // max_count + 1]

    def fill_text_rows(self, values: FloatArray, parsed_values: Sequence[float | None] | FloatArray) -> FloatArray:
        """Write `parsed_values`, one for each of `texts`, into the text rows of `values`, in place."""
        if len(self.text_rows):  # a frame's plain numbers are read-only
            values[self.text_rows] = np.array(parsed_values, dtype=float)[self.codes]
        return values

    def iter_numeric_values(self, decimal: str | None) -> Iterator[FloatArray]:
        """Yield the column as numbers, once for each possible decimal mark."""
        if self.is_date:
            return
        if not self.texts:
            yield self.numbers
            return
        has_commas = any("," in text for text in self.sample_texts())
        for mark in decimal or self.decimal or (".," if has_commas else "."):
            yield self.fill_text_rows(self.numbers.copy(), [parse_number(text, mark) for text in self.texts])

    def find_rows(self, codes: Sequence[int]) -> IntArray:
        return self.text_rows[np.isin(self.codes, codes)]

    def drop_rows(self, rows: IntArray) -> None:
        """Delete `rows`, which must be sorted."""
        self.numbers = np.delete(self.numbers, rows)
        self.clear_texts(np.isin(self.text_rows, rows))
        self.text_rows = self.text_rows - rows.searchsorted(self.text_rows)

    def clear_texts(self, mask: BoolArray) -> None:
        """Set to missing the `text_rows` where `mask` is true."""
        self.text_rows, codes = self.text_rows[~mask], self.codes[~mask]
        is_used = np.bincount(codes, minlength=len(self.texts)) > 0
        self.codes = (np.cumsum(is_used) - 1)[codes]
        self.texts = list(compress(self.texts, is_used.tolist()))

    def truncate_rows(self, row_count: int) -> None:
        """Keep only the first `row_count` rows."""
        text_count = self.text_rows.searchsorted(row_count)
        self.numbers = self.numbers[:row_count]
        self.text_rows, self.codes = self.text_rows[:text_count], self.codes[:text_count]
        del self.texts[self.codes.max(initial=-1) + 1 :]


class ColumnBuffer:
    def __init__(self, name: str, markers: tuple[str, ...], is_text: bool = False) -> None:
        self.name, self.is_text, self.is_date = name, is_text, False
        self.decimal: str | None = None
        self._markers = markers
        self._numeric_markers = [n for n in map(parse_number, markers) if n is not None]
        self._numbers, self._row_count = np.empty(0), 0
        self._text_rows, self._codes = bytearray(), bytearray()
        self._code_by_text: dict[str, int] = {}

    def reserve_rows(self, row_count: int) -> None:
        """Preallocate `row_count` rows. Pages that are never written use no physical memory."""
        if row_count > len(self._numbers):
            filled, self._numbers = self._numbers[: self._row_count], np.empty(row_count)
            self._numbers[: self._row_count] = filled

    def add_numbers(self, numbers: FloatArray) -> None:
        if np.isinf(numbers).any():  # recorded as text, to be reported as invalid cells
            infinite = np.flatnonzero(np.isinf(numbers))
            self._record_texts(infinite, self._encode_texts(map(str, numbers[infinite])))
            numbers = np.where(np.isinf(numbers), np.nan, numbers)
        if self._numeric_markers:
            numbers = np.where(np.isin(numbers, self._numeric_markers), np.nan, numbers)
        self._append_numbers(numbers, len(numbers))

    def add_dates(self, days: FloatArray) -> None:
        """Append `days` since 1970-01-01. The other rows of the column must be appended as texts."""
        self.is_date = True
        self._append_numbers(days, len(days))

    def add_texts(self, texts: Sequence[str]) -> None:
        self._append_codes(self._encode_texts(texts))

    def add_factorized(self, codes: IntArray, unique_texts: Iterable[str]) -> None:
        """Append texts in the form that `pandas.factorize` returns."""
        self._append_codes(np.append(self._encode_texts(unique_texts), np.int32(-1))[codes])

    def add_cells(self, cells: Sequence[Any]) -> None:
        """Append Python values of any type, such as a spreadsheet's cells."""
        if not set(map(type, cells)) <= {float, int, type(None)}:
            text_indices = [index for index, cell in enumerate(cells) if type(cell) not in (float, int)]
            self._record_texts(
                np.array(text_indices), self._encode_texts(format_raw_cell(cells[index]) for index in text_indices)
            )
            cells = [cell if type(cell) in (float, int) else None for cell in cells]
        self.add_numbers(np.array(cells, dtype=float))

    def build_column(self) -> RawColumn:
        rows, codes = np.frombuffer(self._text_rows, np.int32), np.frombuffer(self._codes, np.int32)
        if (rows[1:] < rows[:-1]).any():  # an infinity was recorded after the texts of its batch
            order = rows.argsort()
            rows, codes = rows[order], codes[order]
        texts, self._code_by_text = list(self._code_by_text), {}
        numbers, self._numbers = self._numbers[: self._row_count], np.empty(0)
        return RawColumn(
            self.name, numbers, rows, codes, texts, self.decimal, is_date=self.is_date, is_text=self.is_text
        )

    def _append_codes(self, codes: IntArray) -> None:
        self._record_texts(np.arange(len(codes)), codes)
        self._append_numbers(np.nan, len(codes))

    def _append_numbers(self, numbers: FloatArray | float, row_count: int) -> None:
        if self._row_count + row_count > len(self._numbers):
            self.reserve_rows(max(self._row_count + row_count, 2 * self._row_count))
        self._numbers[self._row_count : self._row_count + row_count] = numbers
        self._row_count += row_count

    def _record_texts(self, rows: IntArray, codes: IntArray) -> None:
        """Record text `codes` at `rows`, which are relative to the current row count."""
        is_present = codes >= 0
        self._text_rows += (rows[is_present] + self._row_count).astype(np.int32).data
        self._codes += codes[is_present].astype(np.int32).data

    def _encode_texts(self, texts: Iterable[str]) -> IntArray:
        texts = list(texts)
        if not self._numeric_markers and are_normalized(texts, self._markers):
            next_codes = map(len, repeat(self._code_by_text))
            return np.fromiter(map(self._code_by_text.setdefault, texts, next_codes, strict=False), np.int32)
        codes = {text: self._encode_text(normalize_text(text)) for text in dict.fromkeys(texts)}
        return np.fromiter(map(codes.__getitem__, texts), np.int32, len(texts))

    def _encode_text(self, text: str) -> int:
        if (not text or text in self._markers) if self.is_text else is_missing(text, self._markers):
            return -1
        if self._numeric_markers and parse_number(text.replace(",", ".")) in self._numeric_markers:
            return -1  # the marker -99 covers -99.0
        return self._code_by_text.setdefault(text, len(self._code_by_text))


def format_raw_cell(cell: Any) -> str:
    if isinstance(cell, float):
        return format_number_literal(cell)
    if isinstance(cell, timedelta):
        return format_duration(cell)
    return "" if cell is None else str(cell)
