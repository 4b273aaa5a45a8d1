"""The editable list of formulas, which reuses a fixed number of rows for any number of models."""

from collections.abc import Sequence

from PySide6.QtCore import QEvent, QObject, Qt, Signal
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QGridLayout, QLineEdit, QMenu, QScrollBar, QToolButton

from nnsel_gui.i18n import Message, translate
from nnsel_gui.study.study import Model
from nnsel_gui.ui.pending_input import InputWidget
from nnsel_gui.ui.widgets import LineEdit, create_menu_button, escape_mnemonics, format_tooltip, get_model_icon

_MAX_VISIBLE_ROWS = 6


class FormulaList(InputWidget):
    formula_entered = Signal(int, str)  # a model index (the model count for a new model), and the formula
    model_selected = Signal(int)
    menu_requested = Signal(int, QMenu)

    def __init__(self) -> None:
        super().__init__()
        self._models: Sequence[Model] = ()
        self.buttons: list[QToolButton] = []
        self.fields: list[QLineEdit] = []
        self._shown_models: dict[QLineEdit, tuple[int, str]] = {}  # model index and formula
        self._scroll_bar = QScrollBar(Qt.Orientation.Vertical)
        self._visible_rows = _MAX_VISIBLE_ROWS
        self._scroll_bar.valueChanged.connect(self._refresh_rows)
        layout = QGridLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(2)
        layout.addWidget(self._scroll_bar, 0, 2, _MAX_VISIBLE_ROWS, 1)
        for row in range(_MAX_VISIBLE_ROWS):
            self._add_row(row, layout)

    def show_models(self, models: Sequence[Model]) -> None:
        self._models = models
        self._scroll_bar.setMaximum(max(0, len(models) + 1 - self._visible_rows))
        self._scroll_bar.setPageStep(self._visible_rows)
        self._scroll_bar.setVisible(self._scroll_bar.maximum() > 0)
        self._refresh_rows()

    def fit_to_height(self, height: int) -> None:
        row_count = min(_MAX_VISIBLE_ROWS, max(2, height // self.fields[0].sizeHint().height()))
        if row_count != self._visible_rows:
            self._visible_rows = row_count
            self.show_models(self._models)

    def scroll_to_model(self, model_index: int) -> QLineEdit:
        self._scroll_bar.setValue(min(model_index, max(self._scroll_bar.value(), model_index + 1 - self._visible_rows)))
        return self.fields[model_index - self._scroll_bar.value()]

    def commit_input(self) -> None:
        """Also resubmit a rejected formula that is still in its field."""
        for row, field in enumerate(self.fields):
            if field in self._shown_models and field.text() != self._shown_models[field][1]:
                field.setModified(True)
                self._on_editing_finished(row)

    def wheelEvent(self, event: QWheelEvent) -> None:
        self._scroll_bar.event(event)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() is QEvent.Type.FocusIn and watched in self.fields:
            self.model_selected.emit(self._scroll_bar.value() + self.fields.index(watched))
        return False

    def _add_row(self, row: int, layout: QGridLayout) -> None:
        tooltip = Message("Response scale, rename, duplicate, remove")
        button = create_menu_button(
            "", tooltip, lambda menu: self.menu_requested.emit(self._scroll_bar.value() + row, menu)
        )
        button.setAutoRaise(True)
        field = LineEdit(Message("Or type a model: y ~ x + z"))
        field.editingFinished.connect(lambda: self._on_editing_finished(row))
        field.installEventFilter(self)
        layout.addWidget(button, row, 0)
        layout.addWidget(field, row, 1)
        self.buttons.append(button)
        self.fields.append(field)

    def _refresh_rows(self) -> None:
        widgets = zip(self.buttons, self.fields, strict=True)
        for index, (button, field) in enumerate(widgets, self._scroll_bar.value()):
            model = self._models[index] if index < len(self._models) else None
            is_in_view = index < self._scroll_bar.value() + self._visible_rows
            button.setVisible(is_in_view and model is not None)
            field.setVisible(is_in_view and index <= len(self._models))
            text, name = (model.formula, model.name) if model else ("", "")
            is_being_edited = field.isModified() and self._shown_models.get(field) == (index, text)
            self._shown_models[field] = (index, text)
            if field.text() != text and not is_being_edited:
                field.setText(text)
                field.setCursorPosition(0)
            field.setToolTip(format_tooltip(text))
            field.setAccessibleName(translate(t"Formula of {name}") if model else translate("Formula of a new model"))
            button.setAccessibleName(translate(t"Options for {name}"))
            if model:
                button.setText(escape_mnemonics(name if len(name) < 9 else f"{name[:7]}…") + " ▾")
                button.setIcon(get_model_icon(model.colour))

    def _on_editing_finished(self, row: int) -> None:
        field = self.fields[row]
        if field.isModified():
            field.setModified(False)
            self.formula_entered.emit(self._scroll_bar.value() + row, field.text().strip())
