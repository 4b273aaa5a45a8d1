import subprocess
import sys

import pytest
from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QAbstractSlider,
    QComboBox,
    QHeaderView,
    QLabel,
    QLineEdit,
    QScrollBar,
    QWidget,
)

from nnsel_gui.analysis.registry import ANALYSES
from nnsel_gui.presentation.lessons import load_lessons
from nnsel_gui.ui.exception_reporter import ExceptionReporter
from nnsel_gui.ui.main_window import MainWindow
from nnsel_gui.ui.self_test import wait_until_idle
from nnsel_gui.ui.widgets import is_dark_theme
from tests.support import INPUTS_DIRECTORY
from tests.ui.helpers import click_button, get_formulas, open_analysis, open_example, press_keys, toggle_term

CONTROL_TYPES = (QAbstractButton, QAbstractItemView, QAbstractSlider, QComboBox, QLineEdit)


def test_every_page_fits_small_screen_and_has_accessible_names(window):
    open_example(window, "hald")
    for key in ANALYSES:
        open_analysis(window, key).form.advanced_button.setChecked(True)
        wait_until_idle(window)
        assert window.minimumSizeHint().boundedTo(window.size()) == window.minimumSizeHint(), key
        assert (window.width(), window.height()) == (1366, 768), key
        for widget in window.findChildren(QWidget):
            is_internal = isinstance(widget, QScrollBar | QHeaderView)
            is_internal |= widget.objectName().startswith("qt_")
            if widget.isVisible() and isinstance(widget, CONTROL_TYPES) and not is_internal:
                text = widget.text() if isinstance(widget, QAbstractButton) else ""
                assert widget.accessibleName() or text, (key, widget)
                assert widget.focusPolicy() & Qt.FocusPolicy.TabFocus, (key, widget, text)


def test_users_text_is_never_read_as_markup(window):
    window.files.open_file(INPUTS_DIRECTORY / "awkward_names.csv")
    wait_until_idle(window)
    toggle_term(window, "`a<b`", 0)
    toggle_term(window, "`body mass`", 1)
    assert "`a<b`" in get_formulas(window)[0]
    labels = [label for label in window.findChildren(QLabel) if label.text() and label.isVisible()]
    assert {label.textFormat() for label in labels} == {Qt.TextFormat.PlainText}


def test_a_lesson_drives_the_panes(window):
    window.start_lesson(load_lessons()[2])
    wait_until_idle(window)
    panel = window.workbench.lesson_panel
    for expected_indices in ({1}, {0}, set(), {0, 1}):  # the rejected models
        run = window.workbench.runs.get_run(ANALYSES["tests"])
        assert window.workbench.results.view.page_view.page is run.page
        result = run.analysis.summarize(run.result, window.workbench.runs.workspace)
        assert set(result.conclusion.rejected_indices) == expected_indices
        assert not panel.answer_label.isVisible()
        assert not window.workbench.builder.isVisible()
        press_keys(window, "Space")
        assert panel.answer_label.isVisible()
        press_keys(window, "Space")
        wait_until_idle(window)
    assert not panel.isVisible()
    assert window.workbench.builder.isVisible()
    assert not window.document.is_modified


def test_lesson_text_and_tables_fit_at_projector_zoom(window):
    panel = window.workbench.lesson_panel
    window.appearance.set_zoom(1.5)
    try:
        for lesson in load_lessons()[:4]:  # the fifth runs for minutes
            window.start_lesson(lesson)
            for step in lesson.steps:
                wait_until_idle(window)
                click_button(panel.reveal_button)
                wait_until_idle(window)
                page = window.workbench.results.view.page_view
                cards = [w for key, w in page.widgets.items() if key[1] in ("shares", "criteria")]
                for widget in (panel.title_label, panel.answer_label, *(card.view for card in cards)):
                    assert widget.visibleRegion().boundingRect() == widget.rect(), step.text
                assert (window.width(), window.height()) == (1366, 768)
                click_button(panel.next_button)
    finally:
        window.appearance.set_zoom(1.0)


def test_theme_zoom_and_layout_are_persisted(window):
    base_size = QGuiApplication.font().pointSizeF()
    open_example(window, "hald")
    window.appearance.set_theme("dark")
    window.appearance.set_zoom(1.5)
    window.workbench.moveSplitter(520, 2)
    wait_until_idle(window)
    assert window.workbench.builder.grid.font().pointSizeF() == pytest.approx(1.5 * base_size)
    labels = window.workbench.results.view.page_view.widgets.values()
    assert next(iter(labels)).font().pointSizeF() > 1.5 * base_size
    window.close()
    second_window = MainWindow()
    try:
        assert is_dark_theme()
        assert second_window.appearance.zoom == 1.5
        second_window.show()
        second_window.show_workbench()
        assert second_window.workbench.sizes()[1] == window.workbench.sizes()[1] > 400
    finally:
        second_window.appearance.set_theme("light")
        second_window.appearance.set_zoom(1.0)
        second_window.close()


def test_help_is_searchable(window):
    window.show_help()
    assert window.help_window.page_list.count() > 10
    window.help_window.search_field.setText("smearing")
    assert window.help_window.browser.textCursor().selectedText().lower() == "smearing"
    window.help_window.search_field.setText("training rows")
    assert window.help_window.page_list.currentItem().text() == "Bayes factors"
    assert window.help_window.browser.textCursor().selectedText().lower() == "training rows"
    window.help_window.search_field.setText("no such words anywhere xyzzy")
    assert window.help_window.no_match_label.isVisible()


def test_worker_exception_is_reported_and_study_is_preserved(window, monkeypatch):
    open_example(window, "hald")
    study, reporter = window.document.study, ExceptionReporter(window)
    monkeypatch.setattr(sys, "excepthook", reporter.report_exception)
    window.worker.submit_call(lambda: 1 / 0)
    wait_until_idle(window)
    click_button(reporter.dialog.copy_button)
    assert "ZeroDivisionError" in QGuiApplication.clipboard().text()
    assert window.document.study is study
    assert open_analysis(window, "criteria").is_page_shown


CLOSE_DURING_RUN_SCRIPT = """
import sys
from pathlib import Path
from nnsel_gui.analysis.monte_carlo import create_synthetic_study
from nnsel_gui.study.settings import SETTINGS
from nnsel_gui.ui.application import create_application
from nnsel_gui.ui.main_window import MainWindow
application = create_application(settings_directory=Path(sys.argv[1]))
window = MainWindow()
window.show()
window.document.reset_study(create_synthetic_study().with_setting(SETTINGS["simulation.draws"], 1e12))
view = window.workbench.results.view
window.workbench.runs.updated.connect(lambda: view.is_page_shown and window.close())
view.start_run()
sys.exit(application.exec())
"""


def test_closing_during_a_run_exits_cleanly(tmp_path):
    command = [sys.executable, "-c", CLOSE_DURING_RUN_SCRIPT, tmp_path]
    process = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert process.returncode == 0, process.stderr
    assert "Traceback" not in process.stderr


def test_exception_in_a_qt_override_is_reported(window, monkeypatch):
    class FailingWidget(QWidget):
        def resizeEvent(self, event):
            raise ZeroDivisionError

    reporter, widget = ExceptionReporter(window), FailingWidget(window)
    monkeypatch.setattr(sys, "excepthook", reporter.report_exception)
    QTimer.singleShot(0, widget, widget.show)
    wait_until_idle(window)
    assert "ZeroDivisionError" in reporter.dialog.details.toPlainText()
