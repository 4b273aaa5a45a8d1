"""A Qt item model of the data rows, which formats cells on demand."""

import math
from typing import Any

import numpy as np
from PySide6.QtCore import QAbstractTableModel, QObject, Qt, Signal
from PySide6.QtGui import QFont

from nnsel_gui.core.arrays import IntArray
from nnsel_gui.data.cells import format_cell
from nnsel_gui.data.dataset import Dataset
from nnsel_gui.data.table import Column
from nnsel_gui.i18n import Message, translate
from nnsel_gui.i18n.numbers import MISSING_TEXT, format_with_spec
from nnsel_gui.ui.data.column_model import ALIGN_LEFT, ALIGN_RIGHT
from nnsel_gui.ui.qt_aliases import ROOT_INDEX, ItemRole, ModelIndex
from nnsel_gui.ui.widgets import format_tooltip, get_role_colour

_READ_ONLY = Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable
_EDITABLE = _READ_ONLY | Qt.ItemFlag.ItemIsEditable
_MAX_DECIMALS = 6
_SAMPLED_ROW_COUNT = 200


class RowModel(QAbstractTableModel):
    """A `row` indexes the source table, and a `view_row` indexes the sorted view."""

    cell_edited = Signal(str, int, str)  # column, row, text

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.dataset: Dataset | None = None
        self.columns: tuple[Column, ...] = ()
        self.row_order: IntArray | None = None  # the source row of each view row
        self._row_count = 0
        self._weights: Column | None = None
        self._used_mask = self._excluded_mask = np.zeros(0, bool)
        self._edited_cells: frozenset[tuple[str, int]] = frozenset()
        self._decimals: dict[int, int | None] = {}

    def set_dataset(self, data: Dataset | None) -> None:
        """Show `data`. The caller repaints: emitting `dataChanged` would overwrite an open cell editor."""
        columns = data.table.columns if data else ()
        same_rows = data and self.dataset and data.source is self.dataset.source
        needs_reset = not same_rows or [c.name for c in columns] != [c.name for c in self.columns]
        if needs_reset:
            self.beginResetModel()
        self.dataset, self.columns, self._decimals = data, columns, {}
        self.row_order = self.row_order if same_rows else None
        self._weights = data.get_column(data.weights) if data and data.weights else None
        self._row_count = data.table.row_count if data else 0
        if data:
            self._used_mask, self._excluded_mask = data.selection.included, data.selection.excluded
        self._edited_cells = frozenset(cell[:2] for cell in data.edits.cells) if data else frozenset()
        if needs_reset:
            self.endResetModel()

    def to_source_row(self, view_row: int) -> int:
        return view_row if self.row_order is None else int(self.row_order[view_row])

    def to_source_rows(self, view_rows: IntArray) -> IntArray:
        return view_rows if self.row_order is None else self.row_order[view_rows]

    def to_view_row(self, row: int) -> int:
        return row if self.row_order is None else int(np.argmax(self.row_order == row))

    def are_rows_excluded(self, rows: IntArray) -> bool:
        return bool(len(rows) and self._excluded_mask[rows].all())

    def get_unused_reason(self, row: int) -> str:
        if self._used_mask[row]:
            return ""
        if self._excluded_mask[row]:
            return translate("excluded")
        has_no_weight = self._weights is not None and not self._weights.values[row] > 0
        return translate("no weight") if has_no_weight else translate("filtered")

    def rowCount(self, parent: ModelIndex = ROOT_INDEX) -> int:
        return 0 if parent.isValid() else self._row_count

    def columnCount(self, parent: ModelIndex = ROOT_INDEX) -> int:
        return 0 if parent.isValid() else len(self.columns)

    def flags(self, index: ModelIndex) -> Qt.ItemFlag:
        if not index.isValid():
            return Qt.ItemFlag.NoItemFlags
        return _READ_ONLY if self._get_definition(self.columns[index.column()]) else _EDITABLE

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = ItemRole.DisplayRole) -> Any:
        if orientation is Qt.Orientation.Vertical:
            if role == ItemRole.DisplayRole and section < self._row_count:
                row = self.to_source_row(section)
                return f"{self.get_unused_reason(row)}  {row + 1}".strip()
            return ALIGN_RIGHT if role == ItemRole.TextAlignmentRole else None
        if section >= len(self.columns):
            return None
        column = self.columns[section]
        if role == ItemRole.DisplayRole:
            return f"⚠ {column.name}" if column.issue else column.name
        if role == ItemRole.ToolTipRole:
            definition = self._get_definition(column)
            title = f"{column.name} = {definition}" if definition else column.name
            return format_tooltip(f"{title}\n{column.issue or Message('Click to sort the view.')}")
        return None

    def data(self, index: ModelIndex, role: int = ItemRole.DisplayRole) -> Any:
        getter = _ROLE_GETTERS.get(role)
        return getter(self, index.column(), self.to_source_row(index.row())) if getter else None

    def setData(self, index: ModelIndex, value: Any, role: int = ItemRole.EditRole) -> bool:
        column, row = self.columns[index.column()], self.to_source_row(index.row())
        if value != format_cell(column, row):
            self.cell_edited.emit(column.name, row, value)
        return True

    def _get_definition(self, column: Column) -> str:
        return dict(self.dataset.edits.computed).get(column.name, "") if self.dataset else ""

    def _get_display_text(self, column_index: int, row: int) -> str:
        column = self.columns[column_index]
        if row in column.invalid_cells:
            return f"⚠ {column.invalid_cells[row]}"
        value = float(column.values[row])
        if column.kind != "number" or math.isnan(value):
            return format_cell(column, row) or MISSING_TEXT
        if column_index not in self._decimals:
            self._decimals[column_index] = _infer_decimals(column)
        decimals = self._decimals[column_index]
        is_exact = decimals is not None and abs(value) <= 1e15 and round(value, decimals) == value
        return format_with_spec(value, f"z.{decimals}f" if is_exact else "z.7g")

    def _get_edit_text(self, column_index: int, row: int) -> str:
        return format_cell(self.columns[column_index], row)

    def _get_alignment(self, column_index: int, row: int) -> Qt.AlignmentFlag:
        return ALIGN_LEFT if self.columns[column_index].kind == "factor" else ALIGN_RIGHT

    def _get_colour(self, column_index: int, row: int) -> Any:
        if row in self.columns[column_index].invalid_cells:
            return get_role_colour("caution")
        return None if self._used_mask[row] else get_role_colour("note")

    def _get_font(self, column_index: int, row: int) -> QFont | None:
        is_unused, is_edited = not self._used_mask[row], (self.columns[column_index].name, row) in self._edited_cells
        if not (is_unused or is_edited):
            return None
        font = QFont()
        font.setStrikeOut(bool(self._excluded_mask[row]))
        font.setItalic(is_unused)
        font.setBold(is_edited)
        return font

    def _get_tooltip(self, column_index: int, row: int) -> str:
        column = self.columns[column_index]
        if row in column.invalid_cells:
            return format_tooltip(column.issue)
        text = format_cell(column, row) or Message("Missing")
        if self.dataset and (column.name, row) in self._edited_cells:
            original = format_cell(self.dataset.named_source.by_name[column.name], row) or MISSING_TEXT
            text = Message(t"{text}\nEdited. Original value: {original}")
        return format_tooltip(text)


_ROLE_GETTERS = {
    ItemRole.DisplayRole.value: RowModel._get_display_text,
    ItemRole.EditRole.value: RowModel._get_edit_text,
    ItemRole.TextAlignmentRole.value: RowModel._get_alignment,
    ItemRole.ForegroundRole.value: RowModel._get_colour,
    ItemRole.FontRole.value: RowModel._get_font,
    ItemRole.ToolTipRole.value: RowModel._get_tooltip,
}


def _infer_decimals(column: Column) -> int | None:
    """Return the fewest decimals that show the first rows of `column` exactly, or None if there are too many."""
    sample = column.values[:_SAMPLED_ROW_COUNT]
    sample = sample[np.abs(sample) < 1e15]
    exact = (d for d in range(_MAX_DECIMALS + 1) if (np.round(sample, d) == sample).all())
    return next(exact, None)
