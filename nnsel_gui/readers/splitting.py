"""Splits lines into rows of cells, and detects the separator."""

import csv
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from nnsel_gui.core.errors import InputError
from nnsel_gui.i18n import Message
from nnsel_gui.readers.cells import is_blank, is_number_or_date
from nnsel_gui.readers.context import SourceRow
from nnsel_gui.readers.fixed_width import Spans, find_spans, split_fixed_width, split_on_whitespace
from nnsel_gui.readers.options import ALIGNED, SPACES, AmbiguousInputError

# From least to most likely to occur inside a cell.
_SEPARATOR_CANDIDATES = "\t;|,"
_SAMPLE_CELL_COUNT = 1000
# A row scores 1, plus its numeric fraction. These constants adjust that score.
_SINGLE_TEXT_SCORE, _HEADER_BONUS, _R_HEADER_BONUS = 0.4, 0.5, 0.25
_SEPARATOR_WEIGHTS = {SPACES: 0.9, ALIGNED: 0.89}


@dataclass(frozen=True)
class RowSplitter:
    separator: str
    spans: Spans = ()  # of aligned columns

    def iter_rows(self, lines: Iterable[str], number: int = 1) -> Iterator[SourceRow]:
        """Split `lines`, numbering them from `number`, without reading ahead of the current row."""
        if self.separator not in (SPACES, ALIGNED):
            return self._iter_delimited_rows(lines, number)
        split = partial(split_fixed_width, self.spans) if self.spans else split_on_whitespace
        return (SourceRow(row_number, split(line)) for row_number, line in enumerate(lines, number))

    def _iter_delimited_rows(self, lines: Iterable[str], first: int) -> Iterator[SourceRow]:
        reader = csv.reader(lines, delimiter=self.separator, skipinitialspace=True)
        number = first
        try:
            for cells in reader:
                next_number = first + reader.line_num
                if next_number > number + 1 and self._has_unclosed_quote(cells):
                    raise csv.Error
                yield SourceRow(number, cells)
                number = next_number
        except csv.Error:
            message = Message(t"Row {number:d} has a quotation mark that is never closed, or an overlong cell.")
            raise InputError(message) from None

    def _has_unclosed_quote(self, cells: list[str]) -> bool:
        """Whether a multi-line cell holds data rows that follow an unmatched quotation mark."""
        for cell in cells:
            parts = [line.split(self.separator) for line in cell.split("\n")[1:]]
            # Prose has a space after its commas.
            if any(is_number_or_date(part) for line in parts if len(line) > 1 for part in line):
                return True
        return False


def choose_splitter(lines: Sequence[str], separator: str | None) -> RowSplitter:
    if separator == ALIGNED:
        spans = find_spans(lines)
        if not spans:
            raise AmbiguousInputError(Message("The text has no aligned columns. Choose the separator."), "separator")
        return RowSplitter(ALIGNED, spans)
    if separator:
        return RowSplitter(separator)
    text = "".join(lines)
    tab_counts = {line.count("\t") for line in lines if line.strip()}
    if len(tab_counts) == 1 and 0 not in tab_counts:  # the same number of tabs in every line
        return RowSplitter("\t")
    splitters = [RowSplitter(candidate) for candidate in _SEPARATOR_CANDIDATES if candidate in text]
    # A separator that never occurs represents a single-column table.
    splitters += [RowSplitter(candidate) for candidate in "\t;|" if candidate not in text][:1]
    if " " in text or "\t\t" in text:
        splitters.append(RowSplitter(SPACES))
    if "  " in text and (spans := find_spans(lines)):
        splitters.append(RowSplitter(ALIGNED, spans))
    cells_in_line = max(map(lines[-1].count, _SEPARATOR_CANDIDATES + " ")) + 1 if lines else 1
    sample_lines = lines[: max(20, _SAMPLE_CELL_COUNT // cells_in_line)]
    return max(splitters, key=lambda splitter: _score_splitter(splitter, sample_lines))


def _score_splitter(splitter: RowSplitter, lines: Sequence[str]) -> float:
    """Score higher for rows of equal length, for numeric cells, and for a text header above them."""
    rarer_separators = _SEPARATOR_CANDIDATES.partition(splitter.separator)[0]
    rows = []
    try:
        for row in splitter.iter_rows(lines):
            if not is_blank(row.cells):
                rows.append([cell.strip() for cell in row.cells])
    except InputError:
        return 0.5 * len(lines) * (len(rows[0]) > 1 if rows else 0)  # the reader reports the error
    totals: dict[int, float] = defaultdict(float)
    bonuses: dict[int, float] = defaultdict(float)
    header_width = 0
    for cells in rows:
        width, length = len(cells), sum(map(len, cells)) or 1
        texts = [cell for cell in cells if not is_number_or_date(cell)]
        if splitter.spans and any(sum(map(is_number_or_date, text.split())) > 1 for text in texts):
            continue  # adjacent columns were merged
        numeric_fraction = 1 - sum(map(len, texts)) / length
        unsplit_fraction = sum(len(text) for text in texts if any(map(text.__contains__, rarer_separators))) / length
        base_score = 1 if width > 1 or numeric_fraction else _SINGLE_TEXT_SCORE
        totals[width] += base_score + numeric_fraction - unsplit_fraction / 2
        if numeric_fraction and header_width == width:
            bonuses[width] = _HEADER_BONUS
        elif numeric_fraction and header_width == width - 1 > 1:
            bonuses[width] = max(bonuses[width], _R_HEADER_BONUS)
        header_width = 0 if numeric_fraction else width
    best = max((total * (1 + bonuses[width]) for width, total in totals.items()), default=0)
    return best * _SEPARATOR_WEIGHTS.get(splitter.separator, 1)
