"""The model builder's menus for transforming terms and editing models."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QMenu

from nnsel_gui.formula.formula import normalize_term, quote_name
from nnsel_gui.i18n import DisplayText, Message, translate
from nnsel_gui.study.model_grid import (
    ADDITIONAL_TERMS,
    REPLACEMENT_TERMS,
    RESPONSE_TRANSFORMS,
    ModelGrid,
    apply_transform,
)
from nnsel_gui.study.study import Study
from nnsel_gui.ui.widgets import add_heading, create_action, escape_mnemonics

_MAX_INTERACTION_ITEMS = 60


class BuilderMenus(QObject):
    edit_requested = Signal(object, object)  # a function that returns the edited study, and the undo text
    rename_requested = Signal(int)

    def populate_model_menu(self, menu: QMenu, model_grid: ModelGrid, model_index: int) -> None:
        study, formula = model_grid.study, model_grid.get_formula(model_index)
        scale_menu = menu.addMenu(translate("Response scale"))
        for label, template in RESPONSE_TRANSFORMS.items():
            response = apply_transform(template, quote_name(model_grid.response))
            build_study = partial(model_grid.with_response_transform, model_index, response)
            self._add_edit_action(scale_menu, label, build_study, response, checked=response == formula.response)
        toggled = replace(formula, intercept=not formula.intercept)
        toggle_intercept = partial(model_grid.with_formula, model_index, toggled)
        self._add_edit_action(menu, Message("Intercept"), toggle_intercept, checked=formula.intercept)
        menu.addSeparator()
        create_action(menu, Message("Rename…"), partial(self.rename_requested.emit, model_index))
        text = study.models[model_index].formula
        self._add_edit_action(menu, Message("Duplicate"), partial(study.with_models_added, text))
        self._add_edit_action(menu, Message("Remove"), partial(study.with_model, model_index, None))

    def populate_term_menu(self, menu: QMenu, model_grid: ModelGrid, model_index: int, term: str) -> None:
        """Add the transforms and interactions of `term` for the model at `model_index`."""
        models, add_term = model_grid.study.models, partial(model_grid.with_term, model_index)

        def add_templates(templates: Mapping[Any, str], replaced_term: str = "") -> None:
            for label, template in templates.items():
                new_term = apply_transform(template, term)
                self._add_edit_action(menu, label, partial(add_term, new_term, True, replaced_term), new_term)

        if term and ":" not in term:
            if model_index < len(models):
                name = models[model_index].name
                headings = Message(t"In {name}, instead of {term}"), Message(t"Add to {name}")
            else:
                headings = Message(t"In a new model, instead of {term}"), Message("Add to a new model")
            add_heading(menu, headings[0])
            add_templates(REPLACEMENT_TERMS, replaced_term=term)
            add_heading(menu, headings[1])
            add_templates(ADDITIONAL_TERMS)
        other_terms = [other for other in model_grid.list_terms() if other != term and ":" not in other]
        if term and other_terms:
            submenu = menu.addMenu(translate("Interaction with"))
            for other in other_terms[:_MAX_INTERACTION_ITEMS]:
                interaction = normalize_term(f"{term}:{other}")
                self._add_edit_action(submenu, other, partial(add_term, interaction, True))
        lagged = apply_transform("lag({})", model_grid.get_formula(model_index).response)
        self._add_edit_action(menu, Message("Lag of the response"), partial(add_term, lagged, True), lagged)

    def _add_edit_action(
        self,
        menu: QMenu,
        label: DisplayText,
        build_study: Callable[[], Study],
        term: str = "",
        checked: bool | None = None,
    ) -> None:
        """Add an action that shows `term` in the menu's shortcut column."""
        text = escape_mnemonics(f"{label}\t{term}" if term else label)
        create_action(menu, text, partial(self.edit_requested.emit, build_study, label), checked=checked)
