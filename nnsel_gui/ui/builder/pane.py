"""The models pane: the response, the grid of terms, and the formulas."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QPoint, Qt, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QComboBox, QHBoxLayout, QInputDialog, QMenu, QVBoxLayout, QWidget

from nnsel_gui.core.errors import InputError
from nnsel_gui.i18n import DisplayText, Message, translate
from nnsel_gui.presentation.overview import StudyOverview, check_formula
from nnsel_gui.study.model_grid import ModelGrid
from nnsel_gui.study.study import Study
from nnsel_gui.ui.builder.formula_list import FormulaList
from nnsel_gui.ui.builder.menus import BuilderMenus
from nnsel_gui.ui.builder.term_grid import TermGrid
from nnsel_gui.ui.document import Document
from nnsel_gui.ui.widgets import Label, add_heading, add_items, create_action, create_menu_button, populate_on_show
from nnsel_gui.ui.worker import Effect, Job, Worker


class BuilderPane(QWidget):
    show_requested = Signal()  # the pane must be made visible

    def __init__(self, document: Document, worker: Worker) -> None:
        super().__init__()
        self._document, self._worker = document, worker
        self._overview, self._response = StudyOverview(), ""
        self._formula_checks: dict[tuple[int, str], Job] = {}  # by model index and formula
        self.model_grid = ModelGrid(document.study, (), "")
        self.response_combo = QComboBox(maxVisibleItems=20, minimumContentsLength=6)
        self.response_combo.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.response_combo.setAccessibleName(translate("Response"))
        self.response_combo.textActivated.connect(self._on_response_selected)
        self.grid, self.formula_list = TermGrid(self.model_grid), FormulaList()
        self.hint_label, self.error_label = Label(role="note"), Label(role="error")
        self._menus = BuilderMenus(self)
        name = Message("Transforms, interactions and lags of the selected term")
        self.term_button = create_menu_button(Message("Transform"), name, self._populate_term_menu)
        self._term_menu = populate_on_show(QMenu(self), self._populate_term_menu)
        self._build_layout()

        self.grid.term_toggled.connect(self._on_term_toggled)
        self.grid.model_selected.connect(self.formula_list.scroll_to_model)
        self.grid.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.grid.customContextMenuRequested.connect(self._open_term_menu)
        self.formula_list.model_selected.connect(lambda model_index: self.grid.select_cell(column=model_index))
        self.formula_list.formula_entered.connect(self._on_formula_entered)
        self.formula_list.menu_requested.connect(self._populate_model_menu)
        self._menus.edit_requested.connect(self._apply_edit)
        self._menus.rename_requested.connect(self._prompt_rename)
        document.replaced.connect(self._on_document_replaced)
        document.changed.connect(self._on_study_changed)
        self._on_study_changed()

    def show_overview(self, overview: StudyOverview) -> None:
        previous, self._overview = self._overview, overview
        if (overview.columns, overview.responses) != (previous.columns, previous.responses):
            self._on_study_changed()
        if overview.error and overview.error.model is not None and not overview.ambiguous_column:
            self.error_label.set_message(overview.error)
            self.formula_list.scroll_to_model(overview.error.model)

    def add_model(self, formula: str) -> None:
        self._apply_edit(partial(self._document.study.with_models_added, formula), Message("Add model"))

    def populate_menu(self, menu: QMenu) -> None:
        """Populate the menu bar's Models menu."""
        models, index = self._document.study.models, self.grid.model_index
        create_action(menu, Message("Tic&k terms"), partial(self._focus_widget, self.grid))
        create_action(
            menu, Message("&Type a model"), lambda: self._focus_widget(self.formula_list.scroll_to_model(len(models)))
        )
        if self._response:
            self._populate_term_menu(menu.addMenu(translate("Trans&form the selected term")))
        if index < len(models):
            name = models[index].name
            add_heading(menu, Message(t"Model {name}"))
            self._populate_model_menu(index, menu)
        if models:
            menu.addSeparator()
            clear_models = partial(self._document.study.with_models_replaced, ())
            create_action(
                menu, Message("Remove &all models"), partial(self._apply_edit, clear_models, Message("Remove"))
            )

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.formula_list.fit_to_height(self.height() * 3 // 8)  # leaves most of a short pane to the grid

    def _focus_widget(self, widget: QWidget) -> None:
        self.show_requested.emit()
        widget.setFocus()

    def _build_layout(self) -> None:
        top = QHBoxLayout()
        top.addWidget(Label(Message("Models"), "heading", wrap=False))
        top.addWidget(Label(Message("Response:"), wrap=False))
        top.addWidget(self.response_combo, 1)
        top.addWidget(self.term_button)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(8, 4, 4, 6)
        layout.setSpacing(4)
        add_items(layout, top, (self.grid, 1))
        layout.addWidget(self.hint_label)  # below the grid, so that showing it moves no check box
        add_items(layout, self.formula_list, self.error_label)

    def _on_document_replaced(self) -> None:
        while self._formula_checks:
            self._formula_checks.popitem()[1].cancel()
        self._overview, self._response = StudyOverview(), ""
        self.grid.set_terms(self.model_grid, [])
        self.grid.select_cell(0, 0)

    def _on_study_changed(self) -> None:
        study, overview = self._document.study, self._overview
        if self._response not in overview.responses:
            self._response = overview.default_response
        self.model_grid = ModelGrid(study, overview.columns, self._response)
        self._response = self.model_grid.response
        if tuple(map(self.response_combo.itemText, range(self.response_combo.count()))) != overview.responses:
            self.response_combo.clear()
            self.response_combo.addItems(overview.responses)
        self.response_combo.setCurrentIndex(self.response_combo.findText(self._response))
        self.formula_list.show_models(study.models)
        self.grid.set_terms(self.model_grid, self.model_grid.list_terms(self.grid.item_model.terms))
        self.term_button.setEnabled(bool(self._response))
        hint = "" if study.data else Message("With no data file, x1, x2, … are generated.")
        add_model_hint = Message("Tick a term under “New” to add a second model.")
        self.hint_label.set_message(add_model_hint if len(study.models) == 1 else hint)
        self.error_label.set_message("")

    def _apply_edit(self, build_study: Callable[[], Study], undo_text: DisplayText) -> None:
        try:
            self._document.apply_edit(build_study(), undo_text)
        except InputError as error:
            self._reject_input(error)

    def _reject_input(self, error: InputError) -> None:
        self.error_label.set_message(error)
        self._document.input_rejected.emit(error)

    def _on_term_toggled(self, model_index: int, term: str, checked: bool) -> None:
        if self._response:
            undo_text = Message(t"Add {term}") if checked else Message(t"Remove {term}")
            self._apply_edit(partial(self.model_grid.with_term, model_index, term, checked), undo_text)

    def _on_response_selected(self, column: str) -> None:
        self._response = column
        self._apply_edit(partial(self.model_grid.with_response, column), Message("Change the response"))
        self._on_study_changed()

    def _on_formula_entered(self, model_index: int, text: str) -> None:
        """Validate `text` on the worker thread, and apply it only if it is valid."""
        study = self._document.study
        if not text:
            self._on_study_changed()
            return
        try:
            text = self.model_grid.normalize_formula(text)
        except InputError as error:
            self._reject_input(error)
            return
        if (model_index, text) in self._formula_checks:
            return  # a second submission would add a new model twice
        name = study.models[model_index].name if model_index < len(study.models) else None

        def apply_formula(_: None) -> None:
            del self._formula_checks[model_index, text]
            current = self._document.study
            names = [other.name for other in current.models]
            if name is not None and name not in names:
                return
            index = len(names) if name is None else names.index(name)
            if current.data == study.data:
                self.error_label.set_message("")
                self._apply_edit(partial(current.with_formula, index, text), Message("Type a formula"))
            else:  # a data edit finished first
                self._on_formula_entered(index, text)

        def reject_formula(error: InputError) -> None:
            del self._formula_checks[model_index, text]
            self._reject_input(error)

        self._formula_checks[model_index, text] = self._worker.submit_call(
            partial(check_formula, study, model_index, text), apply_formula, reject_formula, effect=Effect.EDIT
        )

    def _populate_term_menu(self, menu: QMenu) -> None:
        self._menus.populate_term_menu(menu, self.model_grid, self.grid.model_index, self.grid.current_term)

    def _populate_model_menu(self, model_index: int, menu: QMenu) -> None:
        if self._response:
            self._menus.populate_model_menu(menu, self.model_grid, model_index)

    def _open_term_menu(self, position: QPoint) -> None:
        if self._response:
            self._term_menu.popup(self.grid.viewport().mapToGlobal(position))

    def _prompt_rename(self, model_index: int) -> None:
        study = self._document.study
        dialog = QInputDialog(self)
        dialog.setWindowTitle(translate("Rename the model"))
        dialog.setLabelText(translate("Name:"))
        dialog.setOkButtonText(translate("Rename"))
        dialog.setCancelButtonText(translate("Cancel"))
        dialog.setTextValue(study.models[model_index].name)

        def rename_model(name: str) -> None:
            renamed = replace(study.models[model_index], name=" ".join(name.split()))
            self._apply_edit(partial(study.with_model, model_index, renamed), Message("Rename"))

        dialog.textValueSelected.connect(rename_model)
        dialog.finished.connect(dialog.deleteLater)
        dialog.open()
