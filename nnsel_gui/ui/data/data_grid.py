"""The grid of rows: sorting, cell edits, copying and excluding."""

from functools import partial

import numpy as np
from PySide6.QtCore import QItemSelection, QItemSelectionModel, QItemSelectionRange, QLocale, QPoint, Qt, Signal
from PySide6.QtGui import QContextMenuEvent, QGuiApplication, QKeyEvent, QKeySequence
from PySide6.QtWidgets import QHeaderView, QMenu, QTableView

from nnsel_gui.core.arrays import IntArray
from nnsel_gui.core.errors import InputError
from nnsel_gui.data.cells import format_cell
from nnsel_gui.data.dataset import Dataset
from nnsel_gui.data.summary import compute_sort_order
from nnsel_gui.data.table import Column
from nnsel_gui.i18n import Message, translate
from nnsel_gui.ui.data.clipboard import iter_copy_steps
from nnsel_gui.ui.data.column_menu import ColumnMenu
from nnsel_gui.ui.data.editor import DataEditor
from nnsel_gui.ui.data.row_model import RowModel
from nnsel_gui.ui.widgets import create_action, escape_mnemonics, populate_on_show
from nnsel_gui.ui.worker import Job

_MAX_CLEARED_CELLS = 10_000
_MAX_RESIZED_COLUMNS = 100
_MEASURED_ROW_COUNT = 20


class DataGrid(QTableView):
    error_changed = Signal(object)  # an InputError, or None after a successful edit
    selection_changed = Signal()

    def __init__(self, editor: DataEditor) -> None:
        super().__init__()
        self._editor = editor
        self._sort_job: Job | None = None
        self._menu_column = 0
        self.item_model = RowModel(self)
        self.setModel(self.item_model)
        self.setAccessibleName(translate("Rows of the data"))
        self.setAlternatingRowColors(True)
        self.setWordWrap(False)
        self.setTabKeyNavigation(False)
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self._column_menu = ColumnMenu(editor, self.error_changed.emit, self)
        self.cell_menu = populate_on_show(QMenu(self), self._populate_cell_menu)
        self.header_menu = populate_on_show(
            QMenu(self), lambda menu: self._populate_column_menu(menu, self._menu_column)
        )
        self._set_up_headers()
        self.item_model.cell_edited.connect(self._set_cell)
        self.item_model.modelReset.connect(self._resize_columns)
        editor.data_changed.connect(self._on_data_changed)
        self._on_data_changed()

    def get_selected_rows(self) -> IntArray:
        """Return the source indices of the selected rows, in view order."""
        return self.item_model.to_source_rows(self._get_selection()[0])

    def select_cell(self, row: int | None, column: str | None = None) -> None:
        """Select a cell, or with no column its whole row."""
        if row is not None and not 0 <= row < self.item_model.rowCount():
            return
        names = [c.name for c in self.item_model.columns]
        column_index = names.index(column) if column in names else 0
        view_row = max(0, self.rowAt(0)) if row is None else self.item_model.to_view_row(row)
        index, flags = (self.item_model.index(view_row, column_index), QItemSelectionModel.SelectionFlag)
        command = flags.ClearAndSelect | flags.Rows if column is None else flags.ClearAndSelect
        self.selectionModel().setCurrentIndex(index, command)
        centred = QTableView.ScrollHint.PositionAtCenter
        self.scrollTo(index, QTableView.ScrollHint.EnsureVisible if row is None else centred)
        self.setFocus()

    def toggle_exclusion(self) -> None:
        if len(rows := self.get_selected_rows()):
            excluded = not self.item_model.are_rows_excluded(rows)
            change = partial(Dataset.with_rows_excluded, rows=rows, excluded=excluded)
            text = Message("Exclude rows") if excluded else Message("Include rows")
            self._editor.submit_edit(change, text, self.error_changed.emit)

    def get_exclusion_text(self) -> Message:
        rows = self.get_selected_rows()
        count, is_excluded = len(rows), self.item_model.are_rows_excluded(rows)
        if count == 1:
            row = rows[0]
            return Message(t"Includ&e row {row:row}") if is_excluded else Message(t"&Exclude row {row:row}")
        if is_excluded:
            return Message(t"Includ&e {count} row", t"Includ&e {count} rows", count=count)
        return (
            Message(t"&Exclude {count} row", t"&Exclude {count} rows", count=count)
            if count
            else Message("&Exclude rows")
        )

    def copy_selection(self) -> None:
        """Copy the selected rows of the selected columns, with a header row if every row is selected."""
        view_rows, columns = self._get_selection()
        if columns:
            with_header = len(view_rows) == self.item_model.rowCount()
            rows, decimal_mark = (self.item_model.to_source_rows(view_rows), QLocale.system().decimalPoint())
            self._editor.worker.start_job(
                partial(iter_copy_steps, columns, rows, with_header, decimal_mark),
                on_done=QGuiApplication.clipboard().setText,
                on_error=self.error_changed.emit,
                on_stop=lambda: None,
            )

    def clear_cells(self) -> None:
        ranges, model = self._get_selected_ranges(), self.item_model
        if sum(block.width() * block.height() for block in ranges) > _MAX_CLEARED_CELLS:
            message = Message(t"At most {_MAX_CLEARED_CELLS} cells can be cleared at once. Use a filter instead.")
            self.error_changed.emit(InputError(message))
            return
        cells = [
            (column.name, model.to_source_row(view_row), None)
            for block in ranges
            for column in model.columns[block.left() : block.right() + 1]
            for view_row in range(block.top(), block.bottom() + 1)
        ]
        change = partial(Dataset.with_cells, changes=cells)
        self._editor.submit_edit(change, Message("Clear cells"), self.error_changed.emit)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        is_editing = self.state() is QTableView.State.EditingState
        if event.matches(QKeySequence.StandardKey.Copy):
            self.copy_selection()
        elif event.key() in (Qt.Key.Key_Delete, Qt.Key.Key_Backspace):
            self.clear_cells()
        elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and not is_editing:
            if self.currentIndex().flags() & Qt.ItemFlag.ItemIsEditable:
                self.edit(self.currentIndex())
        else:
            super().keyPressEvent(event)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        if self.currentIndex().isValid():
            self.cell_menu.popup(event.globalPos())

    def selectionChanged(self, selected: QItemSelection, deselected: QItemSelection) -> None:
        # Qt's own version lists every selected cell when a screen reader is on.
        self.viewport().update()
        self.selection_changed.emit()

    def _set_up_headers(self) -> None:
        column_header, row_header = self.horizontalHeader(), self.verticalHeader()
        row_header.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        row_header.setMinimumSectionSize(self.fontMetrics().height())
        row_header.setDefaultSectionSize(self.fontMetrics().height() + 6)
        # A header that shares the selection model queries the selection state of every cell.
        for header in (column_header, row_header):
            header.setSelectionModel(QItemSelectionModel(self.item_model, self))
        column_header.setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        column_header.setSortIndicatorClearable(True)
        self.setSortingEnabled(True)
        column_header.sortIndicatorChanged.connect(self._on_sort_changed)
        column_header.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        column_header.customContextMenuRequested.connect(self._open_header_menu)

    def _on_data_changed(self) -> None:
        previous, data = self.item_model.dataset, self._editor.data
        sort_column = self._get_sort_column()
        self.item_model.set_dataset(data)
        if not (previous and data and previous.source is data.source) or sort_column != self._get_sort_column():
            self.horizontalHeader().setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        status_text = translate("no weight") + "  " if data and data.selection.dropped_rows else ""
        widest = f"{status_text}{self.item_model.rowCount()}"
        self.verticalHeader().setFixedWidth(self.fontMetrics().horizontalAdvance(widest) + 18)
        self.updateGeometries()  # otherwise a wider header covers the first column
        self._update_viewports()
        self.selection_changed.emit()

    def _get_sort_column(self) -> str | None:
        column_index, columns = (self.horizontalHeader().sortIndicatorSection(), self.item_model.columns)
        return columns[column_index].name if 0 <= column_index < len(columns) else None

    def _resize_columns(self) -> None:
        model, metrics = self.item_model, self.fontMetrics()
        view_rows = range(min(_MEASURED_ROW_COUNT, model.rowCount()))
        for column_index, column in enumerate(model.columns[:_MAX_RESIZED_COLUMNS]):
            longest = max((model.data(model.index(row, column_index)) for row in view_rows), key=len, default="")
            width = max(map(metrics.horizontalAdvance, (longest, f"⚠ {column.name}", "0000000")))
            self.setColumnWidth(column_index, min(width + 24, 16 * metrics.height()))

    def _update_viewports(self) -> None:
        for view in (self, self.horizontalHeader(), self.verticalHeader()):
            view.viewport().update()

    def _get_selected_ranges(self) -> list[QItemSelectionRange]:
        selection = self.selectionModel().selection()
        return [selection.at(index) for index in range(selection.count())]

    def _get_selection(self) -> tuple[IntArray, list[Column]]:
        """Return the view rows and the columns that hold a selected cell, without enumerating the cells."""
        model = self.item_model
        view_rows, columns = np.zeros(model.rowCount(), bool), np.zeros(len(model.columns), bool)
        for block in self._get_selected_ranges():
            view_rows[block.top() : block.bottom() + 1] = True
            columns[block.left() : block.right() + 1] = True
        return np.flatnonzero(view_rows), [model.columns[column_index] for column_index in np.flatnonzero(columns)]

    def _on_sort_changed(self, column_index: int, order: Qt.SortOrder) -> None:
        if self._sort_job:
            self._sort_job.cancel()
        if not 0 <= column_index < len(self.item_model.columns):
            self._set_row_order(None)
            return
        descending = order is Qt.SortOrder.DescendingOrder
        compute_order = partial(compute_sort_order, self.item_model.columns[column_index], descending)
        self._sort_job = self._editor.worker.submit_call(compute_order, self._set_row_order)

    def _set_row_order(self, order: IntArray | None) -> None:
        # Clearing the selection commits an open editor to its row before the order changes.
        self.selectionModel().clear()
        self.item_model.row_order = order
        self._update_viewports()

    def _set_cell(self, name: str, row: int, text: str) -> None:
        def on_result(error: InputError | None) -> None:
            self.error_changed.emit(error and InputError(Message(t"{name}, row {row:row}: {error}")))

        change = partial(Dataset.with_cell, name=name, row=row, entry=text)
        self._editor.submit_edit(change, Message(t"Edit {name}, row {row:row}"), on_result)

    def _open_header_menu(self, position: QPoint) -> None:
        self._menu_column = self.horizontalHeader().logicalIndexAt(position)
        if self._menu_column >= 0:
            self.header_menu.popup(self.horizontalHeader().mapToGlobal(position))

    def _populate_column_menu(self, menu: QMenu, column_index: int) -> None:
        set_indicator, order = self.horizontalHeader().setSortIndicator, Qt.SortOrder
        create_action(menu, Message("Sort &ascending"), partial(set_indicator, column_index, order.AscendingOrder))
        create_action(menu, Message("Sort d&escending"), partial(set_indicator, column_index, order.DescendingOrder))
        create_action(menu, Message("File &order"), partial(set_indicator, -1, order.AscendingOrder))
        menu.addSeparator()
        self._column_menu.populate_menu(menu, self.item_model.columns[column_index])

    def _populate_cell_menu(self, menu: QMenu) -> None:
        index = self.currentIndex()
        column, row = (self.item_model.columns[index.column()], self.item_model.to_source_row(index.row()))
        create_action(menu, Message("&Copy"), self.copy_selection)
        create_action(menu, Message("Make &missing"), self.clear_cells)
        create_action(menu, self.get_exclusion_text(), self.toggle_exclusion)
        if column.kind == "factor" and (level := format_cell(column, row)):
            label = escape_mnemonics(level[:30])
            text = Message(t"Make “{label}” the &reference level")
            self._column_menu.add_reference_action(menu, text, column, level)
        menu.addSeparator()
        name = escape_mnemonics(column.name)
        submenu = menu.addMenu(translate(t"Co&lumn {name}"))
        self._populate_column_menu(submenu, index.column())
