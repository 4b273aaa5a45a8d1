"""The data window: the rows and their filters, the columns' summary statistics, and the scatter matrix."""

from collections.abc import Callable

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QCloseEvent, QHideEvent, QKeyEvent, QKeySequence
from PySide6.QtWidgets import QFrame, QHBoxLayout, QPushButton, QScrollArea, QSplitter, QTabWidget, QVBoxLayout, QWidget

from nnsel_gui.data.table import Column
from nnsel_gui.i18n import Message, translate
from nnsel_gui.ui.data.column_list import ALL_FIELDS, ColumnList
from nnsel_gui.ui.data.column_menu import ColumnMenu
from nnsel_gui.ui.data.data_grid import DataGrid
from nnsel_gui.ui.data.editor import DataEditor
from nnsel_gui.ui.data.expression_lists import ComputedColumnList, ExpressionList, FilterList
from nnsel_gui.ui.data.scatter_view import ScatterView
from nnsel_gui.ui.pending_work import PendingWork
from nnsel_gui.ui.widgets import STRETCH, Label, add_items

RowsCallback = Callable[[list[int]], object]
_DEFAULT_SIZE = QSize(1040, 640)


class DataWindow(QWidget):
    include_all_requested = Signal()

    def __init__(self, editor: DataEditor, parent: QWidget) -> None:
        super().__init__(parent, Qt.WindowType.Window)
        self._editor, self._parent = editor, parent
        self._pending_work = PendingWork(self, editor.document, editor.worker)
        self._on_rows_selected: RowsCallback | None = None
        self.note_label, self.error_label, self.hint_label = (Label(), Label(role="error"), Label(role="caution"))
        self.grid, self.scatter = DataGrid(editor), ScatterView(editor)
        self.filters, self.computed = FilterList(editor), ComputedColumnList(editor)
        self.column_list = ColumnList(editor, ALL_FIELDS)
        self.exclude_button = QPushButton()
        self.include_all_button = QPushButton(translate("&Include all"))
        self.select_button, self.cancel_button = QPushButton(), QPushButton(translate("Cancel"))
        self.tabs = QTabWidget(documentMode=True)
        self._build_layout()
        self._add_undo_actions()
        self.resize(_DEFAULT_SIZE.boundedTo(self.screen().availableSize() * 0.92))

        column_menu = ColumnMenu(editor, self.error_label.set_message, self)
        self.column_list.menu_requested.connect(
            lambda menu: column_menu.populate_menu(menu, self.column_list.current_column)
        )
        self.column_list.column_activated.connect(self.show_column)
        self.scatter.row_clicked.connect(self.show_row)
        self.grid.error_changed.connect(self.error_label.set_message)
        self.grid.selection_changed.connect(self._update_buttons)
        self.exclude_button.clicked.connect(self.grid.toggle_exclusion)
        self.include_all_button.clicked.connect(self.include_all_requested)
        self.select_button.clicked.connect(self._confirm_row_selection)
        self.cancel_button.clicked.connect(self.close)
        editor.data_changed.connect(self._on_data_changed)
        self._on_data_changed()

    def show_tab(self, tab: QWidget | None = None) -> None:
        """Raise the window and show `tab`, by default the rows."""
        self.tabs.setCurrentWidget(tab or self._rows_tab)
        self.setWindowState(self.windowState() & ~Qt.WindowState.WindowMinimized)
        self.show()
        self.raise_()
        self.activateWindow()
        if tab is None:
            self.grid.setFocus()

    def show_row(self, row: int) -> None:
        self.show_tab()
        self.grid.select_cell(row)

    def show_column(self, column: Column) -> None:
        """Select `column`, at its first invalid cell if it has one."""
        self.show_tab()
        self.grid.select_cell(min(column.invalid_cells, default=None), column.name)

    def focus_expression_list(self, expression_list: ExpressionList) -> None:
        self.show_tab()
        expression_list.focus_empty_row()

    def request_row_selection(self, on_selected: RowsCallback) -> None:
        self._on_rows_selected = on_selected
        self.show_tab()
        self._update_buttons()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.matches(QKeySequence.StandardKey.Cancel):
            self.close()
        else:
            super().keyPressEvent(event)

    def closeEvent(self, event: QCloseEvent) -> None:
        is_quitting = not self._parent.window().isVisible()  # the main window has already committed the input
        event.setAccepted(is_quitting or self._pending_work.commit_edits())

    def hideEvent(self, event: QHideEvent) -> None:
        if not event.spontaneous():
            self._on_rows_selected = None
            self._update_buttons()

    def _build_layout(self) -> None:
        left, buttons = QWidget(), QHBoxLayout()
        for button in (self.exclude_button, self.include_all_button):
            buttons.addWidget(button)
        buttons.addStretch()
        for button in (self.select_button, self.cancel_button):
            buttons.addWidget(button)
        rows = QVBoxLayout(left)
        add_items(rows, self.hint_label, (self.grid, 1), buttons)
        lists = QVBoxLayout(right := QWidget())
        lists.setSpacing(18)
        add_items(lists, self.filters, self.computed, STRETCH)
        sidebar = QScrollArea(widgetResizable=True)
        sidebar.setFrameShape(QFrame.Shape.NoFrame)
        sidebar.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        sidebar.setWidget(right)
        self._rows_tab = QSplitter()
        self._rows_tab.addWidget(left)
        self._rows_tab.addWidget(sidebar)
        self._rows_tab.setStretchFactor(0, 1)
        self._rows_tab.setSizes([680, 340])
        self.tabs.setAccessibleName(translate("Views of the data"))
        self.tabs.addTab(self._rows_tab, translate("&Rows"))
        self.tabs.addTab(self.column_list, translate("&Columns"))
        self.tabs.addTab(self.scatter, translate("&Scatter matrix"))
        layout = QVBoxLayout(self)
        add_items(layout, self.note_label, (self.tabs, 1), self.error_label)

    def _add_undo_actions(self) -> None:
        """Add Undo and Redo, because the main window's shortcuts are not active in this window."""
        stack = self._editor.document.undo_stack
        undo, redo = stack.createUndoAction(self, translate("&Undo")), stack.createRedoAction(self, translate("&Redo"))
        undo.setShortcuts(QKeySequence.StandardKey.Undo)
        redo.setShortcuts(QKeySequence.StandardKey.Redo)
        self.addActions([undo, redo])

    def _on_data_changed(self) -> None:
        data = self._editor.data
        self.error_label.set_message("")
        if data is None:
            self._on_rows_selected = None
        if self._editor.document.study.data is None:
            self.hide()
        self.setWindowTitle(translate(t"Data: {data.name}") if data else translate("Data"))
        self._update_buttons()

    def _update_buttons(self) -> None:
        data, count = self._editor.data, len(self.grid.get_selected_rows())
        is_selecting = self._on_rows_selected is not None
        self.exclude_button.setText(str(self.grid.get_exclusion_text()))
        self.exclude_button.setEnabled(count > 0)
        self.include_all_button.setEnabled(bool(data and data.edits.excluded))
        self.select_button.setText(translate(t"&Use {count} row", t"&Use {count} rows", count=count))
        self.select_button.setEnabled(count > 0)
        for button in (self.select_button, self.cancel_button):
            button.setVisible(is_selecting)
        for button in (self.exclude_button, self.include_all_button):
            button.setVisible(not is_selecting)
        warnings = filter(None, map(self._editor.get_warning, data.table.columns if data else ()))
        hint = Message("Select the rows to use. Hold Shift or Ctrl to select several.")
        self.hint_label.set_message(hint if is_selecting else next(iter(warnings), ""))

    def _confirm_row_selection(self) -> None:
        on_selected, rows = self._on_rows_selected, sorted(self.grid.get_selected_rows().tolist())
        if self.close() and on_selected:
            on_selected(rows)
