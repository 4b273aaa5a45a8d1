import re
from collections import Counter

from PySide6.QtCore import QPoint
from PySide6.QtGui import QAction

from nnsel_gui.ui.self_test import wait_until_idle
from tests.support import EXAMPLES_DIRECTORY
from tests.ui.helpers import enter_text, get_formulas, get_page_text, open_analysis, open_example, press_keys


def iter_menus(menu):
    yield menu
    for action in menu.actions():
        if submenu := action.menu():
            submenu.aboutToShow.emit()
            yield from iter_menus(submenu)


def get_enabled_texts(window):
    actions = (action for menu in iter_menus(window.menuBar()) for action in menu.actions())
    return {action.text().replace("&", "") for action in actions if action.isEnabled()}


def test_models_can_be_compared_by_keyboard_only(window):
    window.files.open_file(EXAMPLES_DIRECTORY / "radiata_pine.csv")
    wait_until_idle(window)
    press_keys(window, "Tab", "Tab", "Space", "Down", "Right", "Space")
    assert "The data favour B" in get_page_text(window)
    press_keys(window, "Ctrl+2")
    assert window.workbench.results.analysis.id == "criteria"
    press_keys(window, "F6")
    assert window.workbench.data_pane.column_list.hasFocus()


def test_tab_order_is_top_to_bottom(window):
    open_example(window, "hald")
    view = open_analysis(window, "criteria")
    view.form.advanced_button.setChecked(True)
    press_keys(window, "Ctrl+2")
    containers = (window.workbench.results.page_selector, view.form, view.page_view)
    visited = []
    while not window.workbench.data_pane.isAncestorOf(focus := window.focusWidget()):
        visited += [index for index, container in enumerate(containers) if container.isAncestorOf(focus)]
        press_keys(window, "Tab")
        assert len(visited) < 50
    assert visited == sorted(visited)
    assert set(visited) == {0, 1, 2}


def test_undo_after_a_typed_formula_undoes_the_model(window):
    open_example(window, "radiata_pine")
    press_keys(window, "F6")
    enter_text(window.workbench.builder.formula_list.fields[2], "strength ~ 1")
    wait_until_idle(window)
    assert len(get_formulas(window)) == 3
    press_keys(window, "Ctrl+Z")
    assert len(get_formulas(window)) == 2


def test_prior_probabilities_are_typed_one_after_another(window):
    open_example(window, "radiata_pine")
    control = open_analysis(window, "bayes_factors").form.controls["priors"]
    control.menu.popup(QPoint())
    for text in ("3", "1"):
        wait_until_idle(window)
        enter_text(control.menu.focusWidget(), text)
    wait_until_idle(window)
    assert window.document.study[control.setting] == (("A", 3), ("B", 1))
    assert not control.menu.isVisible()


def test_no_mnemonic_or_shortcut_is_used_twice(window):
    open_example(window, "hald")
    for menu in iter_menus(window.menuBar()):
        texts = " ".join(action.text() for action in menu.actions()).replace("&&", "").lower()
        mnemonics = re.findall("&(.)", texts)
        assert len(mnemonics) == len(set(mnemonics)), texts
    keys = Counter(k.toString() for a in window.findChildren(QAction) for k in a.shortcuts())
    assert [key for key, count in keys.items() if key and count > 1] == []


def test_inapplicable_actions_are_disabled(window):
    need_models = {"Write a report…", "Copy as Python", "Copy as R", "Data", "Models", "Analysis"}
    assert not get_enabled_texts(window) & {*need_models, "Save", "Start", "Stop"}
    open_example(window, "hald")
    assert get_enabled_texts(window) & {*need_models, "Start", "Stop"} == need_models
    open_analysis(window, "simulation")
    assert "Start" in get_enabled_texts(window)
