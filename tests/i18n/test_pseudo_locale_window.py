"""The window and its dialogs contain no English under the pseudo-locale."""

# ruff: noqa: F811  (the imported `window` fixture is also a parameter name)

import html
import re
from datetime import datetime

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QAbstractItemView,
    QLabel,
    QMenu,
    QMessageBox,
    QTabBar,
    QTableView,
    QToolButton,
    QWidget,
)

from nnsel_gui.analysis.registry import ANALYSES
from nnsel_gui.core.errors import InputError
from nnsel_gui.core.methods import METHODS
from nnsel_gui.i18n import Message
from nnsel_gui.presentation.figure import Figure
from nnsel_gui.presentation.lessons import load_lessons
from nnsel_gui.presentation.page import Calculation
from nnsel_gui.readers.options import ImportOptions
from nnsel_gui.storage.revision import Conflict
from nnsel_gui.study.settings import SETTINGS
from nnsel_gui.ui.exception_reporter import ExceptionDialog
from nnsel_gui.ui.exporting.plot_dialog import PlotExportDialog
from nnsel_gui.ui.files import prompts
from nnsel_gui.ui.files.preview import PreviewDialog
from nnsel_gui.ui.results.calculation_panel import CalculationPanel
from nnsel_gui.ui.self_test import wait_until_idle
from tests.i18n.pseudo_locale import PAGE_KEYWORDS, assert_translated, find_english
from tests.support import load_study
from tests.ui.conftest import isolated_settings, window  # noqa: F401
from tests.ui.helpers import open_analysis

pytestmark = pytest.mark.usefixtures("pseudo_locale")

TEXT_PROPERTIES = (
    *("text", "title", "windowTitle", "toolTip", "statusTip", "whatsThis", "placeholderText"),
    *("accessibleName", "accessibleDescription", "suffix", "specialValueText"),
)
ITEM_ROLES = (Qt.ItemDataRole.DisplayRole, Qt.ItemDataRole.ToolTipRole, Qt.ItemDataRole.AccessibleTextRole)
# Qt's key names, the badge of a factor column, and the code in placeholders.
ALLOWED_WORDS = {"Ctrl", "Shift", "Alt", "abc", "minimal", "age", "sex", "weight", "height"}


def iter_action_texts(widget):
    # A hidden button's menu can't be opened, and may refer to a model that doesn't exist.
    is_unreachable = isinstance(widget.parent(), QToolButton) and not widget.parent().isVisible()
    if isinstance(widget, QMenu) and not is_unreachable:
        widget.aboutToShow.emit()
    for action in widget.actions():
        yield from (action.text(), action.toolTip(), action.statusTip())
        if submenu := action.menu():
            yield from iter_action_texts(submenu)


def iter_item_texts(view):
    model = view.model()
    rows = range(min(model.rowCount(view.rootIndex()), 40))
    columns = range(model.columnCount() if isinstance(view, QTableView) else 1)
    for role in ITEM_ROLES:
        yield from (model.index(row, column).data(role) for row in rows for column in columns)
        if isinstance(view, QTableView):
            yield from (model.headerData(column, Qt.Orientation.Horizontal, role) for column in columns)
            yield from (model.headerData(row, Qt.Orientation.Vertical, role) for row in rows)


def collect_texts(root):
    """Return the plain text of `root` and its descendants, including hidden ones, menus, items and tooltips."""
    texts = list(iter_action_texts(root))
    for widget in [root, *root.findChildren(QWidget)]:
        if widget.objectName().startswith(("qt_", "Scroll")):  # Qt's own child widgets
            continue
        texts += [*map(widget.property, TEXT_PROPERTIES), *iter_action_texts(widget)]
        if isinstance(widget, QAbstractItemView) and widget.model():
            texts += iter_item_texts(widget)
        elif isinstance(widget, QTabBar):
            texts += [get(index) for index in range(widget.count()) for get in (widget.tabText, widget.tabToolTip)]
    return {html.unescape(re.sub("<[^>]*>", " ", text)) for text in texts if isinstance(text, str)}


@pytest.fixture
def study_window(window, data_path):
    study = load_study(data_path, "y ~ x1", "y ~ x2 + x3")
    keywords = {name: value for page_keywords in PAGE_KEYWORDS.values() for name, value in page_keywords.items()}
    for key, setting in SETTINGS.items():
        if (name := key.rpartition(".")[2]) in keywords:
            study = study.with_setting(setting, keywords[name])
    window.document.reset_study(study.with_setting(SETTINGS["fits.predict"], "x1=2, x2=9, x3=2"))
    wait_until_idle(window)
    return window


def test_untranslated_widget_text_is_detected(window):
    QLabel("Label", window).setToolTip("<qt>Tooltip</qt>")
    window.menuBar().actions()[0].menu().addAction("Item")
    assert find_english(collect_texts(window), ALLOWED_WORDS).keys() == {"Label", "Tooltip", "Item"}


def test_welcome_screen_and_lesson_panel_are_translated(window):
    texts = collect_texts(window)
    window.start_lesson(load_lessons()[-1])
    wait_until_idle(window)
    assert_translated(texts | collect_texts(window), ALLOWED_WORDS)


def test_panes_and_pages_are_translated(study_window):
    texts = set()
    for analysis in ANALYSES.values():
        view = open_analysis(study_window, analysis.id)
        if analysis.requires_manual_start:
            texts |= collect_texts(view)
            view.start_button.click()
            wait_until_idle(study_window)
        assert view.is_page_shown, analysis.id
        texts |= collect_texts(view)
    assert_translated(texts | collect_texts(study_window), ALLOWED_WORDS)


def test_data_window_is_translated(study_window):
    data_window = study_window.workbench.data_pane.data_window
    for index in range(data_window.tabs.count()):
        data_window.show_tab(data_window.tabs.widget(index))
        wait_until_idle(study_window)
    assert_translated(collect_texts(data_window), ALLOWED_WORDS)


def test_dialogs_are_translated(study_window, data_path):
    blocks = open_analysis(study_window, "residuals").page_view.page.blocks
    dialogs = [
        PreviewDialog(study_window, study_window.worker, data_path, ImportOptions()),
        PlotExportDialog(next(block for block in blocks if isinstance(block, Figure)), (), study_window),
        ExceptionDialog(study_window),
    ]
    study_window.show_help()
    study_window.help_window.search_field.setText("q1q")  # no match, so the manual's titles are not listed
    wait_until_idle(study_window)
    assert_translated(set().union(*map(collect_texts, [*dialogs, study_window.help_window])), ALLOWED_WORDS)


def test_calculation_panel_is_translated(window):
    panel, texts = window.findChild(CalculationPanel), []
    for method in METHODS.values():
        panel.show_calculation(Calculation(method.id), method.label)
        texts += [panel.title_label.text(), panel.text_browser.toPlainText()]
    wait_until_idle(window)
    assert_translated([*texts, panel.formula_browser.toPlainText()])


def test_message_boxes_are_translated(window, data_path, monkeypatch):
    boxes = []
    monkeypatch.setattr(QMessageBox, "exec", lambda box: boxes.append({box.text(), *collect_texts(box)}))
    for conflict in Conflict:
        prompts.confirm_conflicting_save(window, data_path, conflict)
    prompts.confirm_skipping_input(window, [InputError(Message("Cancel"))])
    prompts.confirm_replacing_result(window)
    prompts.ask_to_save(window, "d1")
    prompts.ask_to_recover(window, "d1", datetime(2024, 1, 1))
    assert len(boxes) == len(Conflict) + 4
    assert_translated(set().union(*boxes), {"AM", "Jan"})  # QLocale formats the time
