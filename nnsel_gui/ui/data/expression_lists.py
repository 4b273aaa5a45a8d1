"""Editable lists of filters and computed columns."""

from collections.abc import Sequence
from functools import partial
from typing import ClassVar, NamedTuple

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QHBoxLayout, QLineEdit, QMenu, QVBoxLayout, QWidget

from nnsel_gui.core.errors import InputError
from nnsel_gui.data.dataset import Dataset
from nnsel_gui.data.expressions.syntax import String, format_expression, quote_name
from nnsel_gui.i18n import Message, translate
from nnsel_gui.ui.data.editor import DataEditor, DatasetEdit
from nnsel_gui.ui.pending_input import InputWidget
from nnsel_gui.ui.widgets import (
    Label,
    add_items,
    create_action,
    create_menu_button,
    create_tool_button,
    escape_mnemonics,
)

ExpressionEntry = tuple[str, str]  # a name (empty for a filter) and an expression
_EMPTY_ENTRY = ("", "")
_MAX_MENU_COLUMNS = 60
_MAX_MENU_LEVELS = 30


class ExpressionLabels(NamedTuple):
    """The texts of one kind of list. The last three are also undo texts."""

    title: Message
    hint: Message
    field: Message
    placeholder: str
    add: Message
    change: Message
    remove: Message


class ExpressionRow(InputWidget):
    """The editor of one entry. A row whose `entry` is empty adds a new one."""

    entered = Signal()

    def __init__(self, entry: ExpressionEntry, has_names: bool, labels: ExpressionLabels) -> None:
        super().__init__()
        self.entry = self.submitted_entry = entry
        self.name_field = QLineEdit(entry[0], placeholderText=translate("name"), readOnly=entry != _EMPTY_ENTRY)
        self.name_field.setAccessibleName(translate("Column name"))
        self.expression_field = QLineEdit(entry[1], placeholderText=labels.placeholder)
        self.expression_field.setAccessibleName(str(labels.field))
        self.expression_field.setCursorPosition(0)
        self.error_label = Label(role="error")
        if entry == _EMPTY_ENTRY:
            self.button = create_tool_button(Message("Add"), self._submit_entry, labels.add)
        else:
            self.button = create_tool_button("×", self._remove_entry, labels.remove)
            self.expression_field.editingFinished.connect(self._submit_entry)
        row, layout = QHBoxLayout(), QVBoxLayout(self)
        row.addWidget(self.name_field, 1)
        row.addWidget(equals := Label("=", wrap=False))
        add_items(row, (self.expression_field, 2), self.button)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(3)
        add_items(layout, row, self.error_label)
        for widget in (self.name_field, equals):
            widget.setVisible(has_names)
        self.error_label.set_message("")
        self.name_field.returnPressed.connect(self._submit_entry)
        self.expression_field.returnPressed.connect(self._submit_entry)
        self.expression_field.textEdited.connect(lambda: self.error_label.set_message(""))

    def commit_input(self) -> None:
        self._submit_entry()

    def _submit_entry(self) -> None:
        entry = self.name_field.text().strip(), self.expression_field.text().strip()
        if entry != self.submitted_entry:
            self.submitted_entry = entry
            self.entered.emit()

    def _remove_entry(self) -> None:
        self.submitted_entry = self.entry[0], ""
        self.entered.emit()


class ExpressionList(QWidget):
    has_names = False
    labels: ClassVar[ExpressionLabels]

    def __init__(self, editor: DataEditor) -> None:
        super().__init__()
        self._editor = editor
        self.rows: list[ExpressionRow] = []
        self.insert_button = create_menu_button(
            Message("Insert"), Message("Insert a column"), self._populate_insert_menu
        )
        top, self._row_layout, layout = QHBoxLayout(), QVBoxLayout(), QVBoxLayout(self)
        add_items(top, (Label(self.labels.title, "heading", wrap=False), 1), self.insert_button)
        layout.setContentsMargins(0, 0, 0, 0)
        add_items(layout, top, Label(self.labels.hint, "note"), self._row_layout)
        self.empty_row = self._add_row(_EMPTY_ENTRY)
        editor.data_changed.connect(self._on_data_changed)
        editor.document.replaced.connect(self._clear_empty_row)
        self._on_data_changed()

    def get_entries(self, data: Dataset) -> Sequence[ExpressionEntry]:
        raise NotImplementedError

    def create_edit(self, before: ExpressionEntry, after: ExpressionEntry) -> DatasetEdit:
        """Return the edit that replaces `before` with `after`. An empty expression removes the entry."""
        raise NotImplementedError

    def focus_empty_row(self) -> None:
        (self.empty_row.name_field if self.has_names else self.empty_row.expression_field).setFocus()

    def _add_row(self, entry: ExpressionEntry, index: int = 0) -> ExpressionRow:
        row = ExpressionRow(entry, self.has_names, self.labels)
        row.entered.connect(partial(self._on_row_entered, row))
        self._row_layout.insertWidget(index, row)
        return row

    def _on_data_changed(self) -> None:
        """Synchronise the rows with the data. Rows of unchanged entries keep their uncommitted text."""
        data, existing = self._editor.data, {row.entry: row for row in self.rows}
        entries = self.get_entries(data) if data else ()
        for entry in existing.keys() - set(entries):
            existing[entry].blockSignals(True)  # otherwise the focus-out event resubmits it
            if existing[entry].isAncestorOf(self.focusWidget() or self):
                self.focus_empty_row()
            self._row_layout.removeWidget(existing[entry])
            existing[entry].hide()
            existing[entry].deleteLater()
        self.rows = [existing.get(e) or self._add_row(e, index) for index, e in enumerate(entries)]
        previous: QWidget = self.insert_button
        for row in (*self.rows, self.empty_row):
            for widget in (row.name_field, row.expression_field, row.button):
                self.setTabOrder(previous, previous := widget)

    def _on_row_entered(self, row: ExpressionRow) -> None:
        before, after = row.entry, row.submitted_entry
        if before == _EMPTY_ENTRY and not after[1]:
            row.submitted_entry = before
            row.expression_field.setFocus()
            name = after[0]
            self._editor.document.input_rejected.emit(
                InputError(Message(t"The computed column “{name}” has no expression."))
            )
            return
        text = self.labels.add if before == _EMPTY_ENTRY else self.labels.change if after[1] else self.labels.remove
        self._editor.submit_edit(self.create_edit(before, after), text, partial(self._on_edit_result, before))

    def _on_edit_result(self, entry: ExpressionEntry, error: InputError | None) -> None:
        for row in (*self.rows, self.empty_row):
            if row.entry == entry:
                row.error_label.set_message(error)
                if error or row is self.empty_row:
                    row.submitted_entry = entry
        if entry == _EMPTY_ENTRY and not error:
            self._clear_empty_row()

    def _clear_empty_row(self) -> None:
        self.empty_row.submitted_entry = _EMPTY_ENTRY
        self.empty_row.name_field.clear()
        self.empty_row.expression_field.clear()
        self.empty_row.error_label.set_message("")

    def _populate_insert_menu(self, menu: QMenu) -> None:
        data = self._editor.data
        for column in data.table.columns[:_MAX_MENU_COLUMNS] if data else ():
            name, title = quote_name(column.name), escape_mnemonics(column.name)
            if column.kind != "factor":
                create_action(menu, title, partial(self._insert_text, name))
                continue
            submenu = menu.addMenu(title)
            for level in column.levels[:_MAX_MENU_LEVELS]:
                condition = f"{name} == {format_expression(String(level))}"
                create_action(submenu, escape_mnemonics(condition), partial(self._insert_text, condition))

    def _insert_text(self, text: str) -> None:
        focused = (row for row in self.rows if row.expression_field is self.focusWidget())
        field = next(focused, self.empty_row).expression_field
        field.insert(text)
        field.setFocus()


class FilterList(ExpressionList):
    labels = ExpressionLabels(
        title=Message("Filters"),
        hint=Message("Only rows that meet every condition are used."),
        field=Message("Filter"),
        placeholder='age >= 18 & sex == "f"',
        add=Message("Add filter"),
        change=Message("Change filter"),
        remove=Message("Remove filter"),
    )

    def get_entries(self, data: Dataset) -> Sequence[ExpressionEntry]:
        return [("", condition) for condition in data.edits.filters]

    def create_edit(self, before: ExpressionEntry, after: ExpressionEntry) -> DatasetEdit:
        if before == _EMPTY_ENTRY:
            return lambda data: data.with_filter(after[1])
        return lambda data: data.with_filters(
            after[1] if condition == before[1] else condition for condition in data.edits.filters
        )


class ComputedColumnList(ExpressionList):
    has_names = True
    labels = ExpressionLabels(
        title=Message("Computed columns"),
        hint=Message("They are recomputed when the columns that they use change."),
        field=Message("Computed column"),
        placeholder="weight / height^2",
        add=Message("Add computed column"),
        change=Message("Change computed column"),
        remove=Message("Remove computed column"),
    )

    def get_entries(self, data: Dataset) -> Sequence[ExpressionEntry]:
        return data.edits.computed

    def create_edit(self, before: ExpressionEntry, after: ExpressionEntry) -> DatasetEdit:
        name, expression = after

        def apply_edit(data: Dataset) -> Dataset:
            if before == _EMPTY_ENTRY and name in data.table.by_name:
                raise InputError(Message(t"There is already a column “{name}”."))
            return data.with_computed(name, expression or None)

        return apply_edit
