"""A sortable Qt item model of a `ResultTable`, which formats cells on demand."""

from functools import cache
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QObject, Qt
from PySide6.QtGui import QColor, QFont, QGuiApplication, QPalette

from nnsel_gui.i18n import Message
from nnsel_gui.presentation.formatting import create_cell_formatter
from nnsel_gui.presentation.page import ResultTable, TableColumn
from nnsel_gui.ui.qt_aliases import ROOT_INDEX, ItemRole, ModelIndex
from nnsel_gui.ui.widgets import format_tooltip, get_model_icon

_SUPPORTED_ROLES = {
    role.value: role
    for role in (
        ItemRole.DisplayRole,
        ItemRole.DecorationRole,
        ItemRole.ToolTipRole,
        ItemRole.FontRole,
        ItemRole.BackgroundRole,
        ItemRole.ForegroundRole,
        ItemRole.TextAlignmentRole,
        ItemRole.AccessibleDescriptionRole,
    )
}
_ALIGN_LEFT = int(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
_ALIGN_RIGHT = int(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
BEST_MARK = "★"


class ResultTableModel(QAbstractTableModel):
    """If the table has `formulas`, the second column holds links that add them as models."""

    def __init__(self, table: ResultTable, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.sort_state = (-1, Qt.SortOrder.AscendingOrder)
        self._load_table(table)

    def set_table(self, table: ResultTable) -> None:
        if (table.row_count, self._list_titles(table)) == (len(self.row_order), self._list_titles(self.table)):
            self._load_table(table)
            self.dataChanged.emit(self.index(0, 0), self.index(0, self.columnCount() - 1))
            return
        self.beginResetModel()
        if self._list_titles(table) != self._list_titles(self.table):
            self.sort_state = (-1, Qt.SortOrder.AscendingOrder)
        self._load_table(table)
        self.endResetModel()

    def rowCount(self, parent: ModelIndex = ROOT_INDEX) -> int:
        return 0 if parent.isValid() else len(self.row_order)

    def columnCount(self, parent: ModelIndex = ROOT_INDEX) -> int:
        return 0 if parent.isValid() else len(self.columns)

    def format_cell(self, row: int, column_index: int) -> str:
        """Format a cell. `row` indexes the unsorted table."""
        text = self._get_formatter(column_index)(row)
        return f"{BEST_MARK} {text}" if row in self.columns[column_index].best_rows else text

    def data(self, index: ModelIndex, role: int = ItemRole.DisplayRole) -> Any:
        item_role = _SUPPORTED_ROLES.get(role)
        if item_role is None:
            return None
        row, column = self.row_order[index.row()], self.columns[index.column()]
        match item_role:
            case ItemRole.DisplayRole:
                return self.format_cell(row, index.column())
            case ItemRole.TextAlignmentRole:
                return _ALIGN_LEFT if column.format == "text" else _ALIGN_RIGHT
            case ItemRole.DecorationRole if len(column.colours):
                colour = column.colours[row]
                return None if colour is None else get_model_icon(colour)
            case ItemRole.ToolTipRole:
                full_text = self.format_cell(row, index.column()) if column.format == "text" else ""
                return format_tooltip(column.notes.get(row, full_text if len(full_text) > 30 else ""))
            case ItemRole.AccessibleDescriptionRole:
                return str(column.notes.get(row, ""))
            case ItemRole.FontRole if row in column.best_rows:
                font = QFont()
                font.setBold(True)
                return font
            case ItemRole.BackgroundRole if row in column.best_rows:
                return QColor(0, 158, 115, 40)
            case ItemRole.ForegroundRole if column is self.add_model_column:
                return QGuiApplication.palette().color(QPalette.ColorRole.Link)
        return None

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> Any:
        if orientation is Qt.Orientation.Vertical or section >= len(self.columns):
            return None
        column = self.columns[section]
        match _SUPPORTED_ROLES.get(role):
            case ItemRole.DisplayRole:
                return f" {column.title} "
            case ItemRole.ToolTipRole:
                return format_tooltip(column.help)
            case ItemRole.TextAlignmentRole:
                return _ALIGN_LEFT if column.format == "text" else _ALIGN_RIGHT
        return None

    def sort(self, column: int, order: Qt.SortOrder = Qt.SortOrder.AscendingOrder) -> None:
        self.beginResetModel()
        self.sort_state = (column, order)
        self._load_table(self.table)
        self.endResetModel()

    def _load_table(self, table: ResultTable) -> None:
        self.table, columns = table, list(table.columns)
        self.add_model_column = None
        if len(table.formulas):
            labels = [Message("+ Add") if formula else "" for formula in table.formulas]
            self.add_model_column = TableColumn("", labels, "text", Message("Add to the comparison"))
            columns.insert(1, self.add_model_column)
        self.columns = columns
        self._get_formatter = cache(lambda column_index: create_cell_formatter(columns[column_index]))
        self.row_order: range | list[int] = range(table.row_count)
        column_index, direction = self.sort_state
        if 0 <= column_index < len(columns):
            values = {row: columns[column_index].get_value(row) for row in self.row_order}
            present = sorted(
                (row for row, value in values.items() if value is not None),
                key=lambda row: (isinstance(values[row], str), values[row]),
                reverse=direction is Qt.SortOrder.DescendingOrder,
            )
            self.row_order = present + [row for row, value in values.items() if value is None]

    @staticmethod
    def _list_titles(table: ResultTable) -> list[Any]:
        return [bool(len(table.formulas)), *(column.title for column in table.columns)]
