"""A result table on a page, with its title, caption and menu."""

from dataclasses import replace

from PySide6.QtCore import QEvent, QModelIndex, QSize, Qt
from PySide6.QtGui import QFont, QFontMetrics, QGuiApplication, QKeyEvent, QKeySequence
from PySide6.QtWidgets import (
    QHBoxLayout,
    QMenu,
    QSizePolicy,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTableView,
    QToolTip,
    QVBoxLayout,
    QWidget,
)

from nnsel_gui.export.clipboard import format_latex_table, to_mime_data
from nnsel_gui.i18n import DisplayText, Message
from nnsel_gui.presentation.page import ResultTable
from nnsel_gui.ui.qt_aliases import ModelIndex
from nnsel_gui.ui.results.page_signals import PageSignals
from nnsel_gui.ui.results.table_model import ResultTableModel
from nnsel_gui.ui.widgets import STRETCH, Label, add_items, create_action, create_menu_button, format_tooltip

_MAX_VISIBLE_ROWS = 16
_MEASURED_CELL_COUNT = 600
_MAX_COLUMN_WIDTH_CHARS = 110


class TableCard(QWidget):
    def __init__(self, table: ResultTable, signals: PageSignals) -> None:
        super().__init__()
        self._signals = signals
        self.title_label, self.caption_label = Label(role="heading", wrap=False), Label(role="note")
        self.title_label.setMinimumWidth(1)
        self.view = ResultTableView(table, signals)
        self.menu_button = create_menu_button(Message("Copy"), Message("Copy this table"), self._populate_menu)
        self.menu_button.setAutoRaise(True)
        top = QHBoxLayout()
        add_items(top, self.title_label, self.menu_button)
        self.hint_label = Label(Message("Click a number to show its calculation."), "note", wrap=False)
        top.addStretch()
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 4, 0, 0)
        layout.setSpacing(3)
        add_items(layout, top, self.view, self.caption_label, self.hint_label, STRETCH)
        self.show_table(table)

    def show_table(self, table: ResultTable, streaming: bool = False) -> None:
        self.title_label.setText(table.title)
        self.caption_label.set_message(table.caption)
        self.has_calculation = any(column.calculation for column in table.columns)
        self.view.show_table(table, streaming)

    def _populate_menu(self, menu: QMenu) -> None:
        create_action(menu, Message("Copy for Word or a spreadsheet"), self.view.copy_table)
        create_action(menu, Message("Copy as LaTeX"), self._copy_latex)

    def _copy_latex(self) -> None:
        QGuiApplication.clipboard().setText(format_latex_table(self.view.get_sorted_table()))
        self._signals.status_message.emit(Message("Copied the table as LaTeX."))


class ResultTableView(QTableView):
    """Sized to its contents, up to `_MAX_VISIBLE_ROWS`, so that the page scrolls rather than the table."""

    def __init__(self, table: ResultTable, signals: PageSignals) -> None:
        super().__init__()
        self._signals, self._content_size = signals, QSize()
        self.item_model = ResultTableModel(table, self)
        self.setModel(self.item_model)
        self.verticalHeader().hide()
        self.setShowGrid(False)
        self.setItemDelegate(_PaddedDelegate(self))
        self.setWordWrap(False)
        self.setAlternatingRowColors(True)
        self.setTabKeyNavigation(False)
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.setSizePolicy(QSizePolicy.Policy.Maximum, QSizePolicy.Policy.Fixed)
        header = self.horizontalHeader()
        header.setHighlightSections(False)
        header.setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        header.setSortIndicatorClearable(True)
        self.setSortingEnabled(True)
        self.horizontalScrollBar().rangeChanged.connect(self.updateGeometry)
        self.clicked.connect(self._on_cell_activated)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        self.addAction(create_action(self, Message("Copy table"), self.copy_table))
        self.addAction(create_action(self, Message("Sort by this column"), self._sort_by_current_column))

    def show_table(self, table: ResultTable, streaming: bool = False) -> None:
        shape = (self.item_model.rowCount(), self.item_model.columnCount())
        if table is not self.item_model.table:
            self.item_model.set_table(table)
            self.horizontalHeader().setSortIndicator(*self.item_model.sort_state)
            self.viewport().update()
        self.setAccessibleName(str(table.title))
        # While streaming, columns never shrink, which avoids jitter.
        self._resize_to_contents(streaming and shape == (self.item_model.rowCount(), self.item_model.columnCount()))

    def get_sorted_table(self) -> ResultTable:
        return self.item_model.table.with_row_order(self.item_model.row_order)

    def copy_table(self) -> None:
        QGuiApplication.clipboard().setMimeData(to_mime_data(replace(self.get_sorted_table(), caption="")))
        self._signals.status_message.emit(Message("Copied the table."))

    def sizeHint(self) -> QSize:
        has_scroll_bar = self.horizontalScrollBar().maximum() > 0
        return self._content_size + QSize(0, has_scroll_bar * self.horizontalScrollBar().sizeHint().height())

    def minimumSizeHint(self) -> QSize:
        return QSize(min(120, self._content_size.width()), self.sizeHint().height())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.matches(QKeySequence.StandardKey.Copy):
            self.copy_table()
        elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Space):
            self._on_cell_activated(self.currentIndex())
        else:
            super().keyPressEvent(event)

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() is QEvent.Type.FontChange:
            self._resize_to_contents(False)

    def _sort_by_current_column(self) -> None:
        header, column = self.horizontalHeader(), self.currentIndex().column()
        is_same_column = header.sortIndicatorSection() == column
        is_ascending = not is_same_column or header.sortIndicatorOrder() is Qt.SortOrder.DescendingOrder
        self.sortByColumn(column, Qt.SortOrder(0 if is_ascending else 1))

    def _resize_to_contents(self, grow_only: bool) -> None:
        model, metrics = self.item_model, self.fontMetrics()
        bold = QFont(self.font())
        bold.setBold(True)
        measure = QFontMetrics(bold).horizontalAdvance
        row_height, column_count = metrics.height() + 8, model.columnCount()
        self.verticalHeader().setDefaultSectionSize(row_height)
        rows = range(min(model.rowCount(), max(3, _MEASURED_CELL_COUNT // column_count)))
        for column_index, column in enumerate(model.columns):
            cells = [metrics.horizontalAdvance(model.format_cell(row, column_index)) for row in rows]
            cells += [measure(model.format_cell(row, column_index)) for row in column.best_rows[:2]]
            icon_width = row_height if len(column.colours) else 0
            width = max(max(cells, default=0) + icon_width + measure("  ") + 10, measure(str(column.title)) + 20)
            width = min(width, _MAX_COLUMN_WIDTH_CHARS * metrics.averageCharWidth())
            self.setColumnWidth(column_index, max(width, grow_only * self.columnWidth(column_index)))
        visible_rows = min(model.rowCount(), _MAX_VISIBLE_ROWS)
        bar_width = (visible_rows < model.rowCount()) * self.verticalScrollBar().sizeHint().width()
        header, frame = self.horizontalHeader(), 2 * self.frameWidth()
        size = QSize(
            header.length() + bar_width + frame, header.sizeHint().height() + visible_rows * row_height + frame
        )
        if size != self._content_size:
            self._content_size = size
            self.updateGeometry()

    def _on_cell_activated(self, index: QModelIndex) -> None:
        if not index.isValid():
            return
        model, table = self.item_model, self.item_model.table
        row, column = model.row_order[index.row()], model.columns[index.column()]
        if column is model.add_model_column:
            if table.formulas[row]:
                self._signals.model_requested.emit(table.formulas[row])
        elif calculation := column.get_calculation(row):
            row_label = model.format_cell(row, 0)
            value: DisplayText = model.format_cell(row, index.column())
            if column.get_value(row) is None:
                value = column.notes.get(row, Message("Not available"))
            self._signals.calculation_requested.emit(calculation, Message(t"{row_label} · {column.title}:  {value}"))
        elif len(table.data_rows):
            self._signals.row_requested.emit(int(table.data_rows[row]))
        else:  # no calculation: show the cell's note or the column's help
            position = self.viewport().mapToGlobal(self.visualRect(index).center())
            QToolTip.showText(position, format_tooltip(column.notes.get(row, column.help)), self)


class _PaddedDelegate(QStyledItemDelegate):
    """Pads each cell's text, to separate right-aligned from left-aligned columns."""

    def initStyleOption(self, option: QStyleOptionViewItem, index: ModelIndex) -> None:
        super().initStyleOption(option, index)
        option.text = f" {option.text} "
