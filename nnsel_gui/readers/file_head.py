"""A file's first rows, with each cell classified as blank, missing, a value or text."""

from collections import Counter
from collections.abc import Sequence
from operator import add

from nnsel_gui.readers.annotations import PLACEHOLDER, UNIT
from nnsel_gui.readers.cells import is_blank, is_missing, is_number_or_date
from nnsel_gui.readers.context import SourceRow
from nnsel_gui.readers.durations import is_full_time

SAMPLE_ROWS = 200
BLANK, MISSING, VALUE, TEXT = " ", ".", "0", "a"


class FileHead:
    """The first non-blank rows. The later ones determine the width and column kinds of a data row."""

    def __init__(self, rows: Sequence[SourceRow], markers: tuple[str, ...], data_after: int) -> None:
        self.rows = [row for row in rows if not is_blank(row.cells)]
        self._rule_rows = {index for index, cells in rows if is_blank(cells) and "-" in "".join(cells)}
        self.kinds = ["".join(_classify_cell(cell, markers) for cell in row.cells) for row in self.rows]
        below = self.kinds[self.get_index(data_after + 1) :] or self.kinds
        body = [kinds for kinds in below if VALUE in kinds]
        if 4 * len(body) < len(below) and VALUE not in "".join(below[-3:]):
            body = below  # a text-only table, under a title that contains a number
        body = body[len(body) // 3 :]
        self.width = max(Counter(map(len, body)).items(), key=lambda pair: pair[::-1])[0]
        columns = ["".join(kinds[index : index + 1] for kinds in body) for index in range(self.width)]
        self.value_columns = [index for index, column in enumerate(columns) if column.count(VALUE) > column.count(TEXT)]
        self.used_columns = [index for index, column in enumerate(columns) if column.strip()]
        self.text_columns = sorted(set(self.used_columns) - set(self.value_columns))

    def get_index(self, number: int) -> int:
        return sum(row.number < number for row in self.rows)

    def is_adjacent_to_next(self, index: int) -> bool:
        """Whether row `index` is followed directly, or after a horizontal rule, by the next row."""
        next_number = self.rows[index].number + 1
        return next_number + (next_number in self._rule_rows) == self.rows[index + 1].number

    def get_kinds(self, index: int, columns: list[int]) -> str:
        kinds = self.kinds[index]
        if len(kinds) == self.width - 1 == self.used_columns[-1] and VALUE not in kinds:
            kinds = BLANK + kinds  # R's header has nothing above the row names
        return "".join(kinds[column : column + 1] for column in columns)

    def get_header_cells(self, index: int) -> list[str]:
        """Return row `index` without the # prefix that numpy and gnuplot write. "# of rooms" is kept."""
        first, *rest = self.rows[index].cells
        if (first == "#" or first.endswith(":")) and len(rest) == self.width:
            return rest
        return [first.removeprefix("# ") if " of " not in first else first, *rest]

    def count_filled_cells(self, index: int) -> int:
        return len(self.get_kinds(index, self.used_columns).replace(BLANK, ""))

    def is_full(self, index: int) -> bool:
        if len(self.used_columns) == 2 and self.get_kinds(index, self.used_columns)[:1] == BLANK:
            return self.count_filled_cells(index) == 1
        return 2 * self.count_filled_cells(index) > len(self.used_columns)

    def is_text_row(self, index: int) -> bool:
        kinds = self.get_kinds(index, self.value_columns)
        return kinds.count(TEXT) > kinds.count(VALUE)

    def has_unnamed_first_column(self, index: int) -> bool:
        kinds = self.get_kinds(index, self.used_columns)
        return len(kinds) > 1 and kinds == BLANK + TEXT * (len(self.used_columns) - 1)

    def is_value_row(self, index: int) -> bool:
        return VALUE in self.get_kinds(index, self.value_columns) and not self.is_text_row(index)

    def is_data(self, index: int) -> bool:
        has_full_width = len(self.kinds[index].rstrip()) <= self.width <= len(self.kinds[index])
        return has_full_width and self.is_value_row(index) and self.is_full(index)

    def is_title(self, index: int) -> bool:
        """Whether a text row follows row `index`, and is thus a likelier header."""
        return index + 1 < len(self.rows) and self.is_text_row(index + 1)

    def is_data_like(self, index: int) -> bool:
        return VALUE in self.get_kinds(index, self.value_columns) or self.has_repeated_text(index)

    def has_repeated_text(self, index: int) -> bool:
        """Whether a text cell of row `index` recurs lower in its column."""
        cells = self.rows[index].cells
        return any(
            cell == other and cell and not (is_number_or_date(cell) or is_full_time(cell))
            for row in self.rows[index + 1 :]
            for cell, other in zip(cells, row.cells, strict=False)
        )

    def is_header_continuation(self, index: int) -> bool:
        """Whether row `index` and the one above fill each other's blank cells, as in a merged header."""
        if not index or not self.is_adjacent_to_next(index - 1) or self.has_repeated_text(index):
            return False
        upper, lower = (self.get_kinds(row, self.used_columns) for row in (index - 1, index))
        pairs = set(map(add, upper, lower, strict=False))
        return pairs - {TEXT + TEXT} == {TEXT + BLANK, BLANK + TEXT}

    def is_unit_row(self, index: int) -> bool:
        cells = list(filter(None, self.rows[index].cells))
        # A single letter is as likely to be a column name.
        units = [c for c in cells if UNIT.fullmatch(c) and not (len(c) == 1 and c.isalpha())]
        return 2 * len(units) > len(cells)

    def is_unique_label(self, index: int, column: int) -> bool:
        """Whether the cell at `index` and `column` is unique in a column whose other cells all repeat."""
        counts = Counter(row.cells[column] for row in self.rows[index + 1 :] if column < len(row.cells))
        return self.rows[index].cells[column] not in counts and min(counts.values(), default=0) > 1


def _classify_cell(cell: str, markers: tuple[str, ...]) -> str:
    if not cell:
        return BLANK
    if is_missing(cell, markers):
        return MISSING
    if is_number_or_date(cell) or is_full_time(cell):
        return VALUE
    return MISSING if PLACEHOLDER.fullmatch(cell) else TEXT


def is_year(number: float) -> bool:
    return 1800 <= number <= 2100 and number % 1 == 0
