"""A control for each kind of setting."""

from collections.abc import Mapping
from typing import Any

from PySide6.QtCore import QEvent, Qt, QTimer, Signal
from PySide6.QtWidgets import (
    QAbstractItemDelegate,
    QCheckBox,
    QComboBox,
    QHBoxLayout,
    QListWidget,
    QListWidgetItem,
    QMenu,
    QPlainTextEdit,
    QPushButton,
    QTableWidget,
    QTableWidgetItem,
    QWidget,
    QWidgetAction,
)

from nnsel_gui.i18n import DisplayText, Message, translate
from nnsel_gui.i18n.message import format_argument
from nnsel_gui.study import settings
from nnsel_gui.study.settings import Setting, StudyNames
from nnsel_gui.ui.pending_input import InputWidget
from nnsel_gui.ui.widgets import Label, LineEdit, escape_mnemonics, format_tooltip


class SettingControl(InputWidget):
    """A setting's label and editor. It emits `value_entered`, and never edits the study itself."""

    value_entered = Signal(object, object)  # the unparsed value, and the undo merge key

    def __init__(self, setting: Setting[Any], editor: QWidget, has_label: bool = True) -> None:
        super().__init__()
        self.setting, self.editor = setting, editor
        self.row_layout = QHBoxLayout(self)
        self.row_layout.setContentsMargins(0, 0, 0, 0)
        if has_label:
            self.row_layout.addWidget(Label(setting.label, wrap=False))
        self.row_layout.addWidget(editor)
        self.setToolTip(format_tooltip(setting.help))
        editor.setAccessibleName(str(setting.label))
        editor.setAccessibleDescription(str(setting.help))

    def show_value(self, value: Any, names: StudyNames) -> None:
        raise NotImplementedError

    def submit_value(self, value: Any) -> None:
        self.value_entered.emit(value, None)

    def commit_input(self) -> None:
        """Controls without a text field enter each value immediately."""


class BooleanControl(SettingControl):
    def __init__(self, setting: settings.BooleanSetting) -> None:
        self._check_box = QCheckBox(escape_mnemonics(setting.label))
        super().__init__(setting, self._check_box, has_label=False)
        self._check_box.clicked.connect(self.submit_value)

    def show_value(self, value: bool, names: StudyNames) -> None:
        self._check_box.setChecked(value)


class TextControl(SettingControl):
    def __init__(self, setting: settings.TextSetting | settings.NumberSetting[Any]) -> None:
        self.field = LineEdit(setting.placeholder)
        super().__init__(setting, self.field)
        self._displayed_text: str | None = None
        self._width_chars = 22
        if isinstance(setting, settings.NumberSetting):
            placeholder = setting.placeholder if setting.default is None else ""
            self.field.setPlaceholderText(str(placeholder))
            self._width_chars = max(4, len(setting.format_value(setting.default)) + 2, len(str(placeholder)) - 1)
        self.field.editingFinished.connect(self._on_editing_finished)

    def show_value(self, value: Any, names: StudyNames) -> None:
        text = self.setting.format_value(value)
        if text != self._displayed_text or not self.field.isModified():
            self.field.setText(text)
            self.field.setCursorPosition(0)
        self._displayed_text = text
        self._update_width()

    def commit_input(self) -> None:
        self._on_editing_finished()

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() is QEvent.Type.FontChange:
            self._update_width()

    def _update_width(self) -> None:
        char_count = max(self._width_chars, min(len(self._displayed_text or ""), 12))
        self.field.setFixedWidth(self.fontMetrics().horizontalAdvance("0" * char_count) + 14)

    def _on_editing_finished(self) -> None:
        if self.field.isModified():
            self.field.setModified(False)
            self.submit_value(self.field.text())


class MultilineControl(SettingControl):
    """A multi-line text field that submits its text after a debounce interval."""

    def __init__(self, setting: settings.TextSetting) -> None:
        self.text_edit = QPlainTextEdit(placeholderText=str(setting.placeholder))
        super().__init__(setting, self.text_edit)
        self.text_edit.setTabChangesFocus(True)
        self._displayed_text = ""
        self._debounce_timer = QTimer(self, singleShot=True, interval=400)
        self._debounce_timer.timeout.connect(self._enter_text)
        self.text_edit.textChanged.connect(self._debounce_timer.start)

    def show_value(self, value: str, names: StudyNames) -> None:
        if value != self._displayed_text and value != self.text_edit.toPlainText().strip():
            self.text_edit.setPlainText(value)
            self._debounce_timer.stop()
        self._displayed_text = value
        self.text_edit.setFixedHeight(4 * self.fontMetrics().lineSpacing() + 12)

    def commit_input(self) -> None:
        if self.text_edit.toPlainText().strip() != self._displayed_text:
            self._enter_text()

    def _enter_text(self) -> None:
        self._debounce_timer.stop()
        self.value_entered.emit(self.text_edit.toPlainText(), self)


class RowsControl(TextControl):
    row_selection_requested = Signal(object)  # a function to call with the zero-based rows

    def __init__(self, setting: settings.RowRangeSetting) -> None:
        super().__init__(setting)
        button = QPushButton(translate("Pick rows…"))
        button.clicked.connect(lambda: self.row_selection_requested.emit(self._on_rows_selected))
        self.row_layout.addWidget(button)

    def _on_rows_selected(self, row_indices: Any) -> None:
        self.submit_value(settings.format_row_ranges(row_indices))


class ChoiceControl(SettingControl):
    def __init__(self, setting: settings.ChoiceSetting) -> None:
        self._combo = QComboBox(maxVisibleItems=20)
        super().__init__(setting, self._combo)
        self.choice, self._options = setting, dict[str, DisplayText]()
        self.allowed_options: tuple[str, ...] | None = None  # None allows every option
        self._combo.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self._combo.activated.connect(lambda: self.submit_value(self._combo.currentData()))

    def show_value(self, value: str, names: StudyNames) -> None:
        options = dict(self.choice.get_options(names))
        if self.allowed_options is not None:
            options = {key: label for key, label in options.items() if key in self.allowed_options}
        if self.setting.default not in options:
            options = {self.setting.default: Message("Automatic"), **options}
        if options != self._options:
            self._options = options
            self._combo.clear()
            for key, label in options.items():
                self._combo.addItem(str(label), key)
        self._combo.setCurrentIndex(max(0, self._combo.findData(value)))


class _DropDownControl(SettingControl):
    """A button that shows a summary of the value, and opens `view` in a menu."""

    def __init__(self, setting: Setting[Any], view: QWidget) -> None:
        self._button = QPushButton()
        super().__init__(setting, self._button)
        view.setAccessibleName(str(setting.label))
        menu = self.menu = QMenu(self._button)
        widget_action = QWidgetAction(menu)
        widget_action.setDefaultWidget(view)
        menu.addAction(widget_action)
        menu.aboutToShow.connect(view.setFocus)
        self._button.setMenu(menu)

    def set_summary(self, text: DisplayText) -> None:
        metrics = self.fontMetrics()
        elided = metrics.elidedText(str(text), Qt.TextElideMode.ElideRight, 26 * metrics.averageCharWidth())
        self._button.setText(escape_mnemonics(elided))


class MultiChoiceControl(_DropDownControl):
    def __init__(self, setting: settings.MultiChoiceSetting) -> None:
        self.list_widget = QListWidget()
        super().__init__(setting, self.list_widget)
        self._choices, self._options = setting, dict[str, DisplayText]()
        self.list_widget.itemChanged.connect(self._on_item_changed)

    def show_value(self, value: tuple[str, ...], names: StudyNames) -> None:
        options = dict(self._choices.get_options(names))
        self.list_widget.blockSignals(True)
        if options != self._options:
            self._options = options
            self.list_widget.clear()
            for label in options.values():
                QListWidgetItem(str(label), self.list_widget)
        for row, key in enumerate(options):
            state = Qt.CheckState.Checked if key in value else Qt.CheckState.Unchecked
            self.list_widget.item(row).setCheckState(state)
        self.list_widget.blockSignals(False)
        self.list_widget.setFixedHeight(min(len(options), 16) * max(0, self.list_widget.sizeHintForRow(0)) + 8)
        self.set_summary(format_argument(tuple(options.get(key, key) for key in value)) or Message("None"))

    def _on_item_changed(self) -> None:
        states = (self.list_widget.item(row).checkState() for row in range(self.list_widget.count()))
        pairs = zip(self._options, states, strict=True)
        self.submit_value([key for key, state in pairs if state == Qt.CheckState.Checked])


class NamedNumbersControl(_DropDownControl):
    def __init__(self, setting: settings.NamedNumbersSetting) -> None:
        self.table = QTableWidget(0, 1)
        super().__init__(setting, self.table)
        self.table.setTabKeyNavigation(False)
        self._numbers, self._names = setting, tuple[str, ...]()
        self.table.setHorizontalHeaderLabels([translate(t"Value (default: {setting.placeholder})")])
        self.table.horizontalHeader().setStretchLastSection(True)
        self.table.setEditTriggers(QTableWidget.EditTrigger.AllEditTriggers)
        self.table.itemChanged.connect(self._on_item_changed)
        self.table.itemDelegate().closeEditor.connect(self._on_editor_closed)

    def show_value(self, value: tuple[tuple[str, float], ...], names: StudyNames) -> None:
        values: Mapping[str, float] = dict(value)
        row_names = tuple(dict.fromkeys((*self._numbers.get_names(names), *values)))
        self.table.blockSignals(True)
        if row_names != self._names:
            self._names = row_names
            self.table.setRowCount(len(row_names))
            self.table.setVerticalHeaderLabels(row_names)
            for row in range(len(row_names)):
                self.table.setItem(row, 0, QTableWidgetItem())
        for name, item in self._list_items():
            item.setText(f"{values[name]:.15g}" if name in values else "")
        self.table.blockSignals(False)
        row_count = min(len(row_names), 10) + 1
        self.table.setFixedHeight(row_count * self.table.verticalHeader().defaultSectionSize() + 4)
        self.set_summary(self.setting.format_value(value).replace(",", ", ") or Message("Default"))

    def _list_items(self) -> list[tuple[str, QTableWidgetItem]]:
        items = ((name, self.table.item(row, 0)) for row, name in enumerate(self._names))
        return [(name, item) for name, item in items if item is not None]

    def _on_editor_closed(self, editor: QWidget, hint: QAbstractItemDelegate.EndEditHint) -> None:
        """Move to the next cell on Enter. Close the menu on Escape, or on Enter in the last cell."""
        hints, next_row = QAbstractItemDelegate.EndEditHint, self.table.currentRow() + 1
        if hint is hints.SubmitModelCache and next_row < self.table.rowCount():
            self.table.setCurrentCell(next_row, 0)
        elif hint in (hints.SubmitModelCache, hints.RevertModelCache):
            self.menu.close()

    def _on_item_changed(self) -> None:
        self.submit_value([(name, item.text()) for name, item in self._list_items() if item.text().strip()])
