"""Converts a result table to formatted text for documents, or to full-precision text for spreadsheets."""

import math
import re
import textwrap
import unicodedata
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from nnsel_gui.i18n import DisplayText, Message
from nnsel_gui.presentation.formatting import create_cell_formatter
from nnsel_gui.presentation.page import ResultTable, TableColumn

MAX_ROWS = 500  # in documents and text; CSV and Excel have every row
_MIN_WRAP_WIDTH, _MAX_WRAP_WIDTH = 12, 44  # characters, in a cell that is wrapped
# Each position at which a spreadsheet could start a formula cell. It may split on a delimiter other
# than the writer's, and then ignores the writer's quoting. After a comma only "=" is matched, so
# that factor levels such as "(-2,-1]" are unchanged.
_FORMULA_START = re.compile(
    r"""
    (?: ^ | (?<=[;\t\r\n]) ) (?= (?:[^\S\t\r\n]|")* [-=+@] )
    | (?<=,) (?= [ "]* = )
    """,
    re.VERBOSE,
)


@dataclass(frozen=True)
class FormattedCell:
    text: str
    is_best: bool = False
    mark: str = ""  # its footnote mark


@dataclass(frozen=True)
class FormattedColumn:
    title: str
    cells: tuple[FormattedCell, ...]
    is_numeric: bool
    allocated_width: float = 0  # its width in a panel, including padding

    @cached_property
    def title_lines(self) -> list[str]:
        """The title, wrapped to about the width of the cells."""
        max_cell_width = max([_MIN_WRAP_WIDTH, *(measure_text(cell.text) for cell in self.cells)])
        return wrap_text(self.title, min(max_cell_width, _MAX_WRAP_WIDTH))

    @cached_property
    def width(self) -> int:
        """The unwrapped width, in characters."""
        texts = [*self.title_lines, *(cell.text + cell.mark for cell in self.cells)]
        return max([1, *map(measure_text, texts)])

    @cached_property
    def min_width_fraction(self) -> float:
        """The fraction of `width` that it needs when its text is wrapped."""
        texts = [self.title, *(cell.text + cell.mark for cell in self.cells)]
        words = (measure_text(word) + 2 for text in texts for word in text.split())
        return 1 if self.is_numeric else min(1, max([_MIN_WRAP_WIDTH, *words]) / self.width)


@dataclass(frozen=True)
class FormattedTable:
    title: str
    columns: tuple[FormattedColumn, ...]
    caption: str = ""
    footnotes: tuple[tuple[str, str], ...] = ()  # mark and text

    @property
    def has_best(self) -> bool:
        return any(cell.is_best for column in self.columns for cell in column.cells)

    @property
    def legend(self) -> str:
        """The caption, in formats that have bold type."""
        return f"{self.caption} {Message('The best value is in bold.') if self.has_best else ''}".strip()

    @property
    def rows(self) -> list[tuple[FormattedCell, ...]]:
        return list(zip(*(column.cells for column in self.columns), strict=True))

    def split_panels(self, widths: Sequence[float], max_width: float) -> list[FormattedTable]:
        """Split into panels of similar width that each fit `max_width` and repeat the first column."""
        min_count = len(_pack_columns(widths, max_width))
        packings = (_pack_columns(widths, max_width * step / 20) for step in range(10, 21))
        groups = next(groups for groups in packings if len(groups) == min_count)
        columns = [replace(c, allocated_width=width) for c, width in zip(self.columns, widths, strict=True)]
        return [replace(self, columns=tuple(columns[index] for index in group)) for group in groups]

    def fit_to_width(self, widths: Sequence[float], padding: float, max_width: float) -> list[FormattedTable]:
        """Fit columns of text `widths` into `max_width` by wrapping, and then by splitting into panels."""
        min_widths = [c.min_width_fraction * width for c, width in zip(self.columns, widths, strict=True)]

        def cap_widths(cap: float) -> list[float]:
            pairs = zip(widths, min_widths, strict=True)
            return [min(width, max(cap, min(low, max_width / 2.5))) + padding for width, low in pairs]

        candidates = (cap_widths(max_width * step / 50) for step in range(50, 0, -1))
        return self.split_panels(
            next((w for w in candidates if sum(w) <= max_width), cap_widths(max_width / 3)), max_width
        )


def _pack_columns(widths: Sequence[float], max_width: float) -> list[list[int]]:
    groups = [[0]]
    for index in range(1, len(widths)):
        if len(groups[-1]) > 1 and sum(widths[i] for i in groups[-1]) + widths[index] > max_width:
            groups.append([0])
        groups[-1].append(index)
    return groups


def format_table(
    table: ResultTable, omitted_notes: Collection[str] = (), max_rows: int = MAX_ROWS, max_columns: int | None = None
) -> FormattedTable:
    """Format the cells of `table`. Notes become footnotes, except those in `omitted_notes`."""
    rows, columns = range(min(table.row_count, max_rows)), table.columns[:max_columns]
    notes = (column.notes.get(row) for row in rows for column in columns)
    unique_notes = dict.fromkeys(note for note in notes if note and note not in omitted_notes)
    marks = {note: _to_footnote_mark(index) for index, note in enumerate(unique_notes)}

    def format_column(column: TableColumn) -> FormattedColumn:
        format_cell, best_rows = create_cell_formatter(column), set(column.best_rows)
        cells = (
            FormattedCell(to_single_line(format_cell(row)), row in best_rows, marks.get(column.notes.get(row, ""), ""))
            for row in rows
        )
        return FormattedColumn(to_single_line(column.title), tuple(cells), column.format != "text")

    sentences = [table.caption]
    if (shown := len(rows)) < (total := table.row_count):
        sentences.append(Message(t"The first {shown} of {total} rows are shown; CSV and Excel have all."))
    if (shown := len(columns)) < (total := len(table.columns)):
        sentences.append(Message(t"The first {shown} of {total} columns are shown; CSV and Excel have all."))
    footnotes = tuple((mark, to_single_line(note)) for note, mark in marks.items())
    caption = to_single_line(" ".join(map(str, sentences)))
    return FormattedTable(to_single_line(table.title), tuple(map(format_column, columns)), caption, footnotes)


def iter_spreadsheet_rows(table: ResultTable, decimal_mark: str = ".") -> Iterator[list[str]]:
    """Yield the column titles, and then each row."""
    columns = table.expand_columns()
    yield [to_spreadsheet_text(str(column.title)) for column in columns]
    for row in range(table.row_count):
        yield [to_spreadsheet_text(column.get_value(row), decimal_mark) for column in columns]


def to_spreadsheet_text(value: Any, decimal_mark: str = ".") -> str:
    """Format a number in full precision, or escape text that a spreadsheet would evaluate as a formula."""
    if isinstance(value, str):
        return _FORMULA_START.sub("'", value)
    if value is None or math.isfinite(value):
        return "" if value is None else repr(value).removesuffix(".0").replace(".", decimal_mark)
    return "Inf" if value > 0 else "−Inf"


def to_single_line(content: DisplayText) -> str:
    """Render `content`, replacing line breaks and control characters with spaces."""
    text = str(content)
    if not text.isprintable():
        unprintable = ("Cc", "Cs", "Cn", "Zl", "Zp")
        text = "".join(" " if unicodedata.category(char) in unprintable else char for char in text)
    return text.strip()


def wrap_text(text: DisplayText, width: int) -> list[str]:
    return textwrap.wrap(to_single_line(text), width, break_long_words=False, break_on_hyphens=False)


def measure_text(text: str) -> int:
    """Count terminal cells: two for a wide character, and none for a combining one."""
    if text.isascii():
        return len(text)
    spacing = (char for char in text if not unicodedata.combining(char))
    return sum(1 + (unicodedata.east_asian_width(char) in "WF") for char in spacing)


def _to_footnote_mark(number: int) -> str:
    """a, b, …, z, aa, ab, …"""
    rest, last = divmod(number, 26)
    return (_to_footnote_mark(rest - 1) if rest else "") + chr(ord("a") + last)
