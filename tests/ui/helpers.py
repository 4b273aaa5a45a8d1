"""Drives the window with simulated mouse and keyboard events."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtTest import QTest

from nnsel_gui.analysis.registry import ANALYSES, TABS
from nnsel_gui.presentation.page import Text
from nnsel_gui.study.examples import get_example
from nnsel_gui.ui.results.table_card import ResultTableView
from nnsel_gui.ui.self_test import wait_until_idle

LEFT = Qt.MouseButton.LeftButton


def open_example(window, name):
    window.open_example(get_example(name))
    wait_until_idle(window)


def click_button(button):
    assert button.isVisible()
    QTest.mouseClick(button, LEFT)


def click_cell(view, row, column, modifiers=Qt.KeyboardModifier.NoModifier):
    index = view.model().index(row, column)
    view.scrollTo(index)
    QTest.mouseClick(view.viewport(), LEFT, modifiers, view.visualRect(index).center())


def toggle_term(window, term, model_index):
    grid = window.workbench.builder.grid
    click_cell(grid, grid.item_model.terms.index(term), model_index)
    wait_until_idle(window)


def enter_text(field, text):
    field.setFocus()
    field.selectAll()
    QTest.keyClick(field, Qt.Key.Key_Delete)
    QTest.keyClicks(field, text)
    QTest.keyClick(field, Qt.Key.Key_Return)


def press_keys(window, *keys):
    """Send each of `keys` to the focus widget, with shortcut handling."""
    if not window.isActiveWindow():
        window.activateWindow()
        assert QTest.qWaitForWindowActive(window)
    for key in keys:
        QTest.keySequence(window.focusWidget(), QKeySequence(key))
        wait_until_idle(window)


def open_analysis(window, analysis_id):
    """Click the tab and the page button of `analysis_id`, and return its view."""
    results, analysis = window.workbench.results, ANALYSES[analysis_id]
    tab, analyses = next(pair for pair in enumerate(TABS.values()) if analysis in pair[1])
    QTest.mouseClick(results.tab_bar, LEFT, pos=results.tab_bar.tabRect(tab).center())
    if len(analyses) > 1:
        results.page_selector.buttons.button(analyses.index(analysis)).click()
    wait_until_idle(window)
    return results.view


def trigger_menu_item(menu, *path):
    """Trigger the action at `path`, a sequence of prefixes of menu item texts."""
    menu.aboutToShow.emit()
    action = next(a for a in menu.actions() if a.text().replace("&", "").startswith(path[0]))
    assert action.isEnabled()
    return trigger_menu_item(action.menu(), *path[1:]) if path[1:] else action.trigger()


def trigger_command(window, *path):
    """Trigger a command of the menu bar, without waiting for its jobs."""
    menus = {action.text().replace("&", ""): action for action in window.menuBar().actions()}
    trigger_menu_item(menus[path[0]].menu(), *path[1:])


def get_formulas(window):
    return [model.formula for model in window.document.study.models]


def get_page_text(window):
    view = window.workbench.results.view
    if not view.is_page_shown:
        return view.placeholder.get_message()
    return " ".join(str(block.text) for block in view.page_view.page.blocks if isinstance(block, Text))


def find_tables(window):
    return window.workbench.results.view.page_view.findChildren(ResultTableView)


def get_column_texts(table, title):
    """Return the displayed texts of the column `title`, in view order."""
    model = table.model()
    column_index = [str(c.title) for c in model.columns].index(title)
    return [model.index(row, column_index).data() for row in range(model.rowCount())]
