"""Accumulates the rows of a text file or sheet into raw columns, and removes non-data rows."""

from collections.abc import Iterator, Sequence
from typing import Any

from nnsel_gui.core.arrays import IntArray
from nnsel_gui.core.progress import Step
from nnsel_gui.i18n import Message, join_sentences
from nnsel_gui.readers.cells import is_blank, is_number_or_date
from nnsel_gui.readers.context import ReadContext, SourceRow, build_percent_step
from nnsel_gui.readers.footer import MAX_FOOTER_ROWS, find_footer_start
from nnsel_gui.readers.layout import TableLayout
from nnsel_gui.readers.non_data_rows import find_repeated_headers, find_subtotal_rows
from nnsel_gui.readers.options import AmbiguousInputError
from nnsel_gui.readers.raw_columns import ColumnBuffer, RawColumn


class TableBuilder:
    def __init__(self, layout: TableLayout, context: ReadContext) -> None:
        self.layout, self.context = layout, context
        self.width, self.row_count = len(layout.names), 0
        self.columns = [ColumnBuffer(name, context.options.missing_markers) for name in layout.names]
        named = [position for position, name in enumerate(layout.names, 1) if name]
        self._named_width = max(named, default=self.width)
        self._last_blank_row = -1  # by row of the file
        self._ragged_rows: dict[int, AmbiguousInputError] = {}  # by row of the table; allowed in a footer

    def add_rows(self, rows: Sequence[SourceRow]) -> None:
        padded_rows: list[list[str]] = []
        for number, cells in rows:
            if number < self.layout.first_row:
                continue
            if is_blank(cells):
                self._last_blank_row = number
                continue
            if len(cells) != self.width:
                if cells[0].startswith("# ") or (cells[0][:1] == "#" and len(cells) == 1):
                    continue  # a comment
                self._check_row_length(self.row_count + len(padded_rows), number, cells)
                cells = (cells + [""] * self.width)[: self.width]
            padded_rows.append(cells)
        for column, texts in zip(self.columns, zip(*padded_rows, strict=True), strict=False):
            column.add_texts(texts)
        self.count_rows(len(padded_rows))

    def add_cells(self, rows: Sequence[Sequence[Any]]) -> None:
        """Append a sheet's `rows`, which all have the same length."""
        rows = [row for row in rows if not all(type(c) is str and not c.strip() for c in row)]
        for column, cells in zip(self.columns, zip(*rows, strict=True), strict=False):
            column.add_cells(cells)
        self.count_rows(len(rows))

    def count_rows(self, row_count: int) -> None:
        self.row_count += row_count
        self.context.check_size(self.row_count * self.width)
        self._check_ragged_rows(self.row_count - (self.context.options.footer_rows or MAX_FOOTER_ROWS))

    def iter_finish_steps(self) -> Iterator[Step[list[RawColumn]]]:
        raw_columns = []
        for column in self.columns:
            raw_columns.append(column.build_column())
            yield build_percent_step(1, 1)
        used = {index: raw for index, raw in enumerate(raw_columns) if raw.name or not raw.is_empty}
        numeric_columns = [raw for index, raw in used.items() if index in self.layout.value_columns]
        label_columns = [raw for index, raw in used.items() if index not in self.layout.value_columns]
        self._drop_rows(find_repeated_headers(raw_columns, self.context), raw_columns)
        if numeric_columns and self.row_count:
            self._drop_rows(find_subtotal_rows(label_columns, numeric_columns, self.context), raw_columns)
        data_end = self.row_count
        if self.context.is_complete and used:
            data_end = find_footer_start(used, self.layout.value_columns, self._ragged_rows, self.context)
        self._check_ragged_rows(data_end)
        self.context.detected["footer_rows"] = self.row_count - data_end
        if data_end < self.row_count:
            for raw in raw_columns:
                raw.truncate_rows(data_end)
        data_columns = [raw for raw in raw_columns[self.layout.has_row_names :] if raw.name or not raw.is_empty]
        yield build_percent_step(1, 1).with_result(data_columns)

    def _drop_rows(self, rows: IntArray, raw_columns: list[RawColumn]) -> None:
        if len(rows):
            for raw in raw_columns:
                raw.drop_rows(rows)
            self.row_count -= len(rows)
            self._ragged_rows = {index - int(rows.searchsorted(index)): e for index, e in self._ragged_rows.items()}

    def _check_row_length(self, row: int, number: int, cells: list[str]) -> None:
        extra = cells[self.width :]
        is_long = not is_blank(extra) and extra[0].strip().partition(" ")[0] != "#"  # a comment
        is_short = len(cells) < self._named_width and not self.context.options.short_rows
        if not (is_long or is_short):
            return
        count = len(cells)
        cause = Message(t"Row {number:d} has the wrong number of cells, {count} instead of {self.width}.")
        if number == self._last_blank_row + 1 and not any(map(is_number_or_date, cells)):
            cause = Message(t"Row {number:d} seems to start another table.")
            advice, option = Message("Choose that table's header row, or skip it as footer rows."), "header_row"
        elif is_long:
            advice, option = Message("Fix the row, or choose the separator."), "separator"
        else:
            advice, option = Message("Fix the row, or pad short rows with missing values."), "short_rows"
        self._ragged_rows[row] = AmbiguousInputError(join_sentences(cause, advice), option)

    def _check_ragged_rows(self, row_count: int) -> None:
        if self._ragged_rows and (first := next(iter(self._ragged_rows))) < row_count:
            raise self._ragged_rows[first]
