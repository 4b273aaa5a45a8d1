"""The data pane: the number of rows in use, their structure, and a summary of each column."""

from collections.abc import Callable
from functools import cached_property, partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QHBoxLayout, QMenu, QPushButton, QSizePolicy, QVBoxLayout, QWidget

from nnsel_gui.analysis.structure import StructureSummary
from nnsel_gui.core.errors import InputError
from nnsel_gui.data.dataset import Dataset
from nnsel_gui.data.table import Column
from nnsel_gui.data.time_index import IndexChoiceError
from nnsel_gui.i18n import DisplayText, Message, translate
from nnsel_gui.ui.data.column_list import COMPACT_FIELDS, ColumnList
from nnsel_gui.ui.data.column_menu import ColumnMenu
from nnsel_gui.ui.data.editor import DataEditor
from nnsel_gui.ui.data.similar_levels_notice import SimilarLevelsNotice
from nnsel_gui.ui.data.structure_button import StructureButton
from nnsel_gui.ui.document import Document
from nnsel_gui.ui.widgets import (
    Label,
    LabelText,
    add_items,
    create_action,
    create_menu_button,
    format_tooltip,
    populate_on_show,
)
from nnsel_gui.ui.worker import Worker

if TYPE_CHECKING:
    from nnsel_gui.ui.data.window import DataWindow


class DataPane(QWidget):
    def __init__(self, document: Document, worker: Worker) -> None:
        super().__init__()
        self._document = document
        self.editor = DataEditor(document, worker, self)
        self._rows_note: tuple[object, LabelText] = (None, "")  # the result of `_get_note_key`, and its note
        self._pending_callback: Callable[[], object] | None = None
        self.title_label, self.note_label = Label(role="note", wrap=False), Label()
        self.details_label, self.error_label = Label(role="note", wrap=False), Label(role="error")
        self.warning_label = Label(role="caution")
        self.structure_button, self.structure_error_label = StructureButton(self.editor), Label(role="error")
        self.structure_error_label.hide()
        self.column_list = ColumnList(self.editor, COMPACT_FIELDS)
        self._column_menu = ColumnMenu(self.editor, self.error_label.set_message, self)
        self.similar_levels_notice = SimilarLevelsNotice(self.editor, self._column_menu)
        self.column_button = create_menu_button(
            Message("Column"),
            Message("The selected column's name, type, levels and use as weights"),
            self._populate_column_menu,
        )
        self._create_actions()
        self.rows_button = self._create_button(translate("View rows"), self._view_rows_action)
        self.filter_button = self._create_button(translate("Filter"), self._filter_action)
        self.plot_button = self._create_button(translate("Plot"), self._plot_action)
        self._build_layout()

        self.column_list.current_changed.connect(self._update_column_details)
        self.column_list.column_activated.connect(self.show_column)
        self.column_list.menu_requested.connect(self._populate_column_menu)
        self.editor.summaries_changed.connect(self._update_column_details)
        self.editor.data_changed.connect(self._on_data_changed)
        self.editor.failed.connect(self.error_label.set_message)
        document.changed.connect(self._update_note)
        self._on_data_changed()
        self.editor.sync_with_document()

    @cached_property
    def data_window(self) -> DataWindow:
        """The data window, created on first use to shorten start-up."""
        from nnsel_gui.ui.data.window import DataWindow

        window = DataWindow(self.editor, self)
        window.note_label.setText(self.note_label.text())
        window.include_all_requested.connect(self._include_all_action.trigger)
        return window

    def get_menu_actions(self) -> list[QAction]:
        return list(self._actions)

    def set_rows_note(self, text: LabelText) -> None:
        """Show the current study's sample note, which also counts the rows that its models drop."""
        self._rows_note = self._get_note_key(), text
        self._update_note()

    def show_structure(self, structure: StructureSummary | None, error: InputError | None) -> None:
        """Show the current study's structure, or its `error` if a structure setting caused that."""
        self.structure_button.show_structure(structure)
        self.structure_error_label.set_message(error if isinstance(error, IndexChoiceError) else "")

    def show_row(self, row: int) -> None:
        """Open the data window with the zero-based source `row` selected."""
        self._call_when_loaded(lambda: self.data_window.show_row(row))

    def show_column(self, column: Column) -> None:
        self._call_when_loaded(lambda: self.data_window.show_column(column))

    def exclude_row(self, row: int) -> None:
        change = partial(Dataset.with_rows_excluded, rows=[row])
        self.editor.submit_edit(change, Message(t"Exclude row {row:row}"), self.error_label.set_message)

    def confirm_column_type(self, column: Column) -> None:
        """Fix the type of `column`, so that its invalid cells become missing."""
        change = partial(Dataset.with_kind, name=column.name, kind=column.kind)
        self.editor.submit_edit(change, Message("Treat cells as missing"), self.error_label.set_message)

    def request_row_selection(self, on_selected: Callable[[list[int]], object]) -> None:
        """Let the user select rows in the data window. `on_selected` is not called if they cancel."""
        self._call_when_loaded(lambda: self.data_window.request_row_selection(on_selected))

    def sizeHint(self) -> QSize:
        return QSize(340, 280)

    def _create_actions(self) -> None:
        def include_all_rows() -> None:
            self.editor.submit_edit(
                lambda data: data.with_rows_excluded(data.edits.excluded, False),
                Message("Include all rows"),
                self.error_label.set_message,
            )

        def create_window_action(text: Message, show: Callable[[DataWindow], object], shortcut: str = "") -> QAction:
            return create_action(self, text, lambda: self._call_when_loaded(lambda: show(self.data_window)), shortcut)

        def create_submenu(title: Message, populate: Callable[[QMenu], object]) -> QAction:
            return populate_on_show(QMenu(str(title), self), populate).menuAction()

        self._view_rows_action = create_window_action(Message("&View rows"), lambda w: w.show_tab(), "Ctrl+D")
        self._filter_action = create_window_action(
            Message("&Filter rows…"), lambda w: w.focus_expression_list(w.filters)
        )
        self._plot_action = create_window_action(Message("&Scatter matrix"), lambda w: w.show_tab(w.scatter))
        self._include_all_action = create_action(self, Message("&Include all excluded rows"), include_all_rows)
        self._actions = [
            self._view_rows_action,
            create_window_action(Message("Summ&ary statistics"), lambda w: w.show_tab(w.column_list)),
            self._plot_action,
            self._filter_action,
            self._include_all_action,
            create_window_action(Message("&Compute a column…"), lambda w: w.focus_expression_list(w.computed)),
            create_submenu(Message("Selected co&lumn"), self._populate_column_menu),
            create_submenu(Message("&Weights"), self._column_menu.populate_weights_menu),
            create_submenu(Message("S&tructure of the rows"), self.structure_button.populate_menu),
        ]

    def _create_button(self, text: str, button_action: QAction) -> QPushButton:
        button = QPushButton(text)
        button.setMinimumWidth(self.fontMetrics().horizontalAdvance(text) + 16)
        button.clicked.connect(button_action.trigger)
        return button

    def _build_layout(self) -> None:
        top, buttons, layout = QHBoxLayout(), QHBoxLayout(), QVBoxLayout(self)
        for label in (self.title_label, self.details_label):  # a long name must not widen the pane
            label.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        top.addWidget(Label(Message("Data"), "heading", wrap=False))
        top.addWidget(self.title_label, 1, Qt.AlignmentFlag.AlignVCenter)
        add_items(buttons, self.rows_button, self.filter_button, self.plot_button, self.column_button)
        layout.setContentsMargins(8, 6, 4, 4)
        layout.setSpacing(4)
        layout.addLayout(top)
        layout.addWidget(self.note_label)
        layout.addWidget(self.structure_button)
        layout.addWidget(self.structure_error_label)
        layout.addWidget(self.column_list, 1)
        add_items(layout, self.details_label, self.warning_label, self.similar_levels_notice, self.error_label)
        layout.addLayout(buttons)

    def _call_when_loaded(self, callback: Callable[[], object]) -> None:
        """Call `callback` now, or once the worker has delivered the data set."""
        if self.editor.data is not None:
            callback()
        elif self._document.study.data is not None:
            self._pending_callback = callback

    def _on_data_changed(self) -> None:
        data = self.editor.data
        for menu_action in self._actions:
            menu_action.setEnabled(data is not None)
        for button in (
            self.rows_button,
            self.filter_button,
            self.plot_button,
            self.column_button,
            self.structure_button,
        ):
            button.setEnabled(data is not None)
        self._include_all_action.setEnabled(bool(data and data.edits.excluded))
        title: DisplayText = data.name if data else ""
        if data and data.weights:
            title = Message(t"{data.name} · weighted by {data.weights}")
        self.title_label.setText(title)
        self.title_label.setToolTip(format_tooltip(str(data.origin.get("path") or title) if data else ""))
        self.error_label.set_message("")
        self._update_note()
        self._update_column_details()
        if data is not None and self._pending_callback:
            callback, self._pending_callback = self._pending_callback, None
            callback()

    def _get_note_key(self) -> object:
        study = self._document.study
        return study.data, [model.formula for model in study.models]

    def _update_note(self) -> None:
        data, (note_key, text) = self.editor.data, self._rows_note
        if self._document.study.data is None:
            text = Message("Open a file or an example from the File menu, or drop a file here.")
        elif not text or note_key != self._get_note_key():
            text = data.selection.note if data else ""
        self.note_label.setText(text)
        if "data_window" in vars(self):
            self.data_window.note_label.setText(text)

    def _update_column_details(self) -> None:
        model = self.column_list.item_model
        if self.column_list.current_column is None and model.columns:
            suspect_column = next(filter(self.editor.get_warning, model.columns), model.columns[0])
            self.column_list.select_column(suspect_column.name)
        column = self.column_list.current_column
        warning = self.editor.get_warning(column) if column else ""
        self.warning_label.set_message(warning)
        self.similar_levels_notice.show_column(column)
        details, max_width = (model.describe_column(column) if column and not warning else "", self.column_list.width())
        self.details_label.set_message(
            self.fontMetrics().elidedText(str(details), Qt.TextElideMode.ElideRight, max_width)
        )

    def _populate_column_menu(self, menu: QMenu) -> None:
        column = self.column_list.current_column
        if column and column.invalid_cells:
            create_action(menu, Message("&Go to the invalid cell"), lambda: self.show_column(column))
            menu.addSeparator()
        self._column_menu.populate_menu(menu, column)
