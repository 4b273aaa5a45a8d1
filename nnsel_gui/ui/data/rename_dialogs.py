"""Dialogs that rename a column, and rename or merge a factor's levels."""

from collections.abc import Iterable
from functools import partial
from typing import Any

import numpy as np
from PySide6.QtCore import QAbstractTableModel, QObject, Qt
from PySide6.QtGui import QFont
from PySide6.QtWidgets import (
    QDialog,
    QDialogButtonBox,
    QHBoxLayout,
    QHeaderView,
    QPushButton,
    QTableView,
    QVBoxLayout,
    QWidget,
)

from nnsel_gui.core.errors import InputError
from nnsel_gui.data.similar_levels import find_similar_levels
from nnsel_gui.data.table import Column
from nnsel_gui.i18n import Message, translate
from nnsel_gui.i18n.numbers import format_fixed
from nnsel_gui.study.renaming import rename_columns, rename_levels
from nnsel_gui.ui.data.column_model import ALIGN_LEFT, ALIGN_RIGHT
from nnsel_gui.ui.data.editor import DataEditor, StudyEdit
from nnsel_gui.ui.qt_aliases import ROOT_INDEX, ItemRole, ModelIndex
from nnsel_gui.ui.widgets import STRETCH, Label, LineEdit, add_items

_LEVEL_TITLES = (Message("Level"), Message("Rows"), Message("New name"))
_COUNT_FIELD, _NAME_FIELD = 1, 2


class _EditDialog(QDialog):
    """Submits one undoable edit on OK, and stays open with the error if that is refused."""

    def __init__(self, editor: DataEditor, title: Message, parent: QWidget) -> None:
        super().__init__(parent)
        self._editor, self._title = editor, title
        self.setWindowTitle(str(title))
        self.error_label = Label(role="error")
        self.error_label.hide()
        self.buttons = QDialogButtonBox()
        self.ok_button = self.buttons.addButton(translate("OK"), QDialogButtonBox.ButtonRole.AcceptRole)
        self.buttons.addButton(translate("Cancel"), QDialogButtonBox.ButtonRole.RejectRole)
        self.buttons.accepted.connect(self._submit_edit)
        self.buttons.rejected.connect(self.reject)
        self._is_finished = False
        self.finished.connect(self._on_finished)
        editor.document.replaced.connect(self.reject)

    def create_edit(self) -> StudyEdit:
        raise NotImplementedError

    def _submit_edit(self) -> None:
        self.ok_button.setFocus()  # commits an open cell editor
        self.ok_button.setEnabled(False)
        self._editor.submit_study_edit(self.create_edit(), self._title, self._on_result)

    def _on_result(self, error: InputError | None) -> None:
        if self._is_finished:  # closed while the edit was queued
            return
        self.ok_button.setEnabled(True)
        self.error_label.set_message(error)
        if error is None:
            self.accept()
        else:  # a wrapped label doesn't enlarge its window
            self.resize(self.width(), max(self.height(), self.heightForWidth(self.width())))

    def _on_finished(self) -> None:
        self._is_finished = True
        self.deleteLater()


class ColumnNameDialog(_EditDialog):
    def __init__(self, editor: DataEditor, column: Column, parent: QWidget) -> None:
        super().__init__(editor, Message(t"Rename {column.name}"), parent)
        self._name = column.name
        self.name_field = LineEdit(Message("New name"))
        self.name_field.setAccessibleName(translate("New name"))
        self.name_field.setText(column.name)
        self.name_field.selectAll()
        hint = Label(Message("Models, filters, computed columns and settings follow the new name."), "note", wrap=False)
        add_items(QVBoxLayout(self), self.name_field, hint, self.error_label, STRETCH, self.buttons)

    def create_edit(self) -> StudyEdit:
        return partial(rename_columns, new_names={self._name: self.name_field.text()})

    def _on_result(self, error: InputError | None) -> None:
        if error and not self._is_finished:
            self.name_field.setFocus()
        super()._on_result(error)


class LevelsDialog(_EditDialog):
    def __init__(self, editor: DataEditor, column: Column, parent: QWidget) -> None:
        super().__init__(editor, Message(t"Rename or merge the levels of {column.name}"), parent)
        self._column, self.item_model = column, LevelModel(column, self)
        self.search_field = LineEdit(Message("Find a level"))
        self.search_field.setAccessibleName(translate("Find a level"))
        self.search_field.textChanged.connect(self.item_model.set_query)
        self.view = self._create_view()
        self.merge_button = QPushButton(translate("&Merge selected"), autoDefault=False)
        self.merge_button.clicked.connect(lambda: self.item_model.merge_rows(self._get_selected_rows()))
        self.view.selectionModel().selectionChanged.connect(self._update_merge_button)
        self.item_model.modelReset.connect(self._update_merge_button)
        self._update_merge_button()
        self.similar_button = QPushButton(translate("Merge &similar"), autoDefault=False)
        similar = find_similar_levels(column)
        self.similar_button.setEnabled(similar is not None)
        self.similar_button.clicked.connect(lambda: self.item_model.set_names(similar.level_map if similar else {}))
        hint = Label(Message("Type a level's new name. Levels with the same name are merged."), "note")
        bottom = QHBoxLayout()
        add_items(bottom, self.merge_button, self.similar_button, (self.buttons, 1))
        add_items(QVBoxLayout(self), hint, self.search_field, (self.view, 1), self.error_label, bottom)
        self.ok_button.setDefault(True)
        self.resize(30 * self.fontMetrics().height(), 24 * self.fontMetrics().height())
        self.view.setCurrentIndex(self.item_model.index(0, _NAME_FIELD))
        self.view.setFocus()

    def create_edit(self) -> StudyEdit:
        return partial(rename_levels, name=self._column.name, new_levels=dict(self.item_model.new_names))

    def _create_view(self) -> QTableView:
        view = QTableView()
        view.setModel(self.item_model)
        view.setAccessibleName(translate("Levels"))
        view.setTabKeyNavigation(False)
        view.setWordWrap(False)
        view.verticalHeader().hide()
        view.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        view.horizontalHeader().setSectionResizeMode(_COUNT_FIELD, QHeaderView.ResizeMode.Fixed)
        view.setColumnWidth(_COUNT_FIELD, self.fontMetrics().horizontalAdvance("00,000,000"))
        return view

    def _get_selected_rows(self) -> set[int]:
        selection = self.view.selectionModel().selection()
        blocks = map(selection.at, range(selection.count()))
        return {row for block in blocks for row in range(block.top(), block.bottom() + 1)}

    def _update_merge_button(self) -> None:
        self.merge_button.setEnabled(len(self._get_selected_rows()) > 1)


class LevelModel(QAbstractTableModel):
    """A row for each level that occurs and matches the query: its name, row count and editable new name."""

    def __init__(self, column: Column, parent: QObject) -> None:
        super().__init__(parent)
        self.new_names: dict[str, str] = {}
        self._levels = column.levels
        self._counts = np.bincount(column.values + 1, minlength=len(column.levels) + 1)[1:]
        self._codes: list[int] = np.flatnonzero(self._counts).tolist()

    def set_query(self, text: str) -> None:
        self.beginResetModel()
        query, codes = text.casefold(), np.flatnonzero(self._counts).tolist()
        self._codes = [code for code in codes if query in self._levels[code].casefold()]
        self.endResetModel()

    def set_names(self, new_names: dict[str, str]) -> None:
        self.new_names |= new_names
        if self._codes:
            self.dataChanged.emit(self.index(0, _NAME_FIELD), self.index(len(self._codes) - 1, _NAME_FIELD))

    def merge_rows(self, rows: Iterable[int]) -> None:
        """Give `rows` the new name of the most frequent level among them."""
        codes = [self._codes[row] for row in sorted(rows)]
        target = self._levels[codes[int(self._counts[codes].argmax())]]
        self.set_names({self._levels[code]: self.new_names.get(target, target) for code in codes})

    def rowCount(self, parent: ModelIndex = ROOT_INDEX) -> int:
        return 0 if parent.isValid() else len(self._codes)

    def columnCount(self, parent: ModelIndex = ROOT_INDEX) -> int:
        return 0 if parent.isValid() else len(_LEVEL_TITLES)

    def flags(self, index: ModelIndex) -> Qt.ItemFlag:
        flags = super().flags(index)
        return flags | Qt.ItemFlag.ItemIsEditable if index.column() == _NAME_FIELD else flags

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = ItemRole.DisplayRole) -> Any:
        if orientation is Qt.Orientation.Vertical:
            return None
        if role == ItemRole.TextAlignmentRole:
            return ALIGN_RIGHT if section == _COUNT_FIELD else ALIGN_LEFT
        return str(_LEVEL_TITLES[section]) if role == ItemRole.DisplayRole else None

    def data(self, index: ModelIndex, role: int = ItemRole.DisplayRole) -> Any:
        code, field = self._codes[index.row()], index.column()
        level = self._levels[code]
        new_name = self.new_names.get(level, level)
        if role in (ItemRole.DisplayRole, ItemRole.EditRole):
            return (level, format_fixed(int(self._counts[code])), new_name)[field]
        if role == ItemRole.TextAlignmentRole:
            return ALIGN_RIGHT if field == _COUNT_FIELD else ALIGN_LEFT
        if role == ItemRole.FontRole and field == _NAME_FIELD and new_name != level:
            font = QFont()
            font.setBold(True)
            return font
        return None

    def setData(self, index: ModelIndex, value: Any, role: int = ItemRole.EditRole) -> bool:
        level = self._levels[self._codes[index.row()]]
        self.new_names[level] = value if value.strip() else level
        self.dataChanged.emit(index, index)
        return True
