"""Menu entries for a column: its name, type and levels, and weighting by it."""

from functools import partial

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QMenu, QWidget

from nnsel_gui.data.dataset import Dataset
from nnsel_gui.data.table import Column
from nnsel_gui.i18n import DisplayText, Message, translate
from nnsel_gui.study.renaming import merge_similar_levels
from nnsel_gui.ui.data.editor import DataEditor, DatasetEdit, ResultCallback
from nnsel_gui.ui.data.rename_dialogs import ColumnNameDialog, LevelsDialog
from nnsel_gui.ui.widgets import create_action, escape_mnemonics

_MAX_MENU_ITEMS = 40


class ColumnMenu(QObject):
    def __init__(self, editor: DataEditor, on_result: ResultCallback, parent: QWidget) -> None:
        super().__init__(parent)
        self._editor, self._on_result, self._widget = editor, on_result, parent

    def populate_menu(self, menu: QMenu, column: Column | None) -> None:
        if not (data := self._editor.data) or column is None:
            create_action(menu, Message("Select a column first"), lambda: None).setEnabled(False)
            return
        name, is_computed = column.name, column.name in data.overlay.definitions
        kinds = {"number": Message("&Number"), "factor": Message("&Factor (categories)")}
        if "date" in (column.kind, data.named_source.by_name.get(name, column).kind):
            kinds["date"] = Message("&Date")
        for kind, label in kinds.items():
            sets_missing = kind == column.kind and column.invalid_cells and not is_computed
            text = Message(t"{label} (treat invalid cells as missing)") if sets_missing else label
            change = partial(Dataset.with_kind, name=name, kind=kind)
            checked = kind == column.kind and (is_computed or not column.issue)
            self._add_edit_action(menu, text, change, Message(t"Change the type of {name}"), checked)
        menu.addSeparator()
        create_action(menu, Message("Rena&me…"), lambda: ColumnNameDialog(self._editor, column, self._widget).open())
        create_action(
            menu, Message("Rename or merge &levels…"), lambda: LevelsDialog(self._editor, column, self._widget).open()
        ).setEnabled(column.kind == "factor")
        if self._editor.get_similar_levels(column):
            create_action(menu, Message("Merge &similar levels"), partial(self.merge_similar_levels, name))
        reference_menu = menu.addMenu(translate("&Reference level"))
        reference_menu.setEnabled(column.kind == "factor")
        for index, level in enumerate(column.levels[:_MAX_MENU_ITEMS]):
            self.add_reference_action(reference_menu, escape_mnemonics(level), column, level, checked=index == 0)
        if len(column.levels) > _MAX_MENU_ITEMS:
            hint = Message("For another level, right-click one of its cells in the data window")
            create_action(reference_menu, hint, lambda: None).setEnabled(False)
        if column.kind == "number":
            is_weights = data.weights == name
            self._add_weights_action(menu, Message("Use as &weights"), None if is_weights else name, is_weights)
        if is_computed:
            change = partial(Dataset.with_computed, name=name, expression=None)
            self._add_edit_action(menu, Message("Remo&ve this computed column"), change, Message(t"Remove {name}"))

    def merge_similar_levels(self, name: str) -> None:
        undo_text = Message(t"Merge the similar levels of {name}")
        self._editor.submit_study_edit(partial(merge_similar_levels, name=name), undo_text, self._on_result)

    def populate_weights_menu(self, menu: QMenu) -> None:
        if data := self._editor.data:
            self._add_weights_action(menu, Message("&None"), None, data.weights is None)
            menu.addSeparator()
            numeric_names = [column.name for column in data.table.columns if column.kind == "number"]
            for name in numeric_names[:_MAX_MENU_ITEMS]:
                self._add_weights_action(menu, escape_mnemonics(name), name, data.weights == name)
            if len(numeric_names) > _MAX_MENU_ITEMS:
                hint = Message("For another column, right-click it in the column list")
                create_action(menu, hint, lambda: None).setEnabled(False)

    def add_reference_action(
        self, menu: QMenu, text: DisplayText, column: Column, level: str, checked: bool | None = None
    ) -> None:
        change = partial(Dataset.with_reference, name=column.name, level=level)
        undo_text = Message(t"Change the reference level of {column.name}")
        self._add_edit_action(menu, text, change, undo_text, checked)

    def _add_weights_action(self, menu: QMenu, text: DisplayText, name: str | None, checked: bool) -> None:
        change = partial(Dataset.with_weights, column=name)
        self._add_edit_action(menu, text, change, Message("Change the weights"), checked)

    def _add_edit_action(
        self, menu: QMenu, text: DisplayText, change: DatasetEdit, undo_text: Message, checked: bool | None = None
    ) -> None:
        edit = partial(self._editor.submit_edit, change, undo_text, self._on_result)
        create_action(menu, text, edit, checked=checked)
