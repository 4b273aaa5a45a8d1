"""Queued edits, saves and reports are completed before the study is closed or replaced."""

import threading
import time

import pytest
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication, QProgressDialog

from nnsel_gui.presentation.lessons import load_lessons
from nnsel_gui.storage import open_project
from nnsel_gui.study.examples import get_example
from nnsel_gui.ui.self_test import wait_until_idle
from tests.support import INPUTS_DIRECTORY
from tests.ui.helpers import trigger_command

CLOSING_COMMANDS = {
    "close": lambda window: window.close(),
    "quit": lambda window: trigger_command(window, "File", "Quit"),
    "new": lambda window: trigger_command(window, "File", "New"),
    "open": lambda window: window.files.open_file(INPUTS_DIRECTORY / "plain.csv"),
    "example": lambda window: window.open_example(get_example("hald")),
    "synthetic study": lambda window: window.open_synthetic_study(),
    "lesson": lambda window: window.start_lesson(load_lessons()[0]),
}


def queue_slow_edits(window, rows):
    def queue_edit(row):
        def exclude_row(data):
            time.sleep(0.03)
            return data.with_rows_excluded([row])

        window.workbench.data_pane.editor.submit_edit(exclude_row, "Exclude", lambda error: None)

    for row in rows:
        queue_edit(row)


@pytest.mark.parametrize("command", CLOSING_COMMANDS)
def test_queued_data_edits_count_as_unsaved_work(window, project_path, answers, command):
    answers.append("Save")
    queue_slow_edits(window, [1, 2, 3])
    CLOSING_COMMANDS[command](window)
    wait_until_idle(window)
    assert open_project(project_path)[0].data.edits.excluded == (1, 2, 3)


def test_save_includes_queued_data_edits(window, project_path):
    queue_slow_edits(window, [1, 2])
    trigger_command(window, "File", "Save")
    wait_until_idle(window)
    assert open_project(project_path)[0].data.edits.excluded == (1, 2)


@pytest.mark.parametrize("is_paused", [False, True])
def test_close_completes_a_report(window, project_path, tmp_path, is_paused):
    window.exporter.write_report(report_path := tmp_path / "report.html")
    window.worker.jobs[-1].set_paused(is_paused)
    assert window.close()
    assert report_path.read_text(encoding="utf-8").rstrip().endswith("</html>")


def test_a_failed_report_keeps_the_window_open(window, project_path, tmp_path):
    (output_directory := tmp_path / "output").mkdir()
    window.exporter.write_report(output_directory / "report.html")
    output_directory.rmdir()
    assert not window.close()
    assert window.banner.isVisible()
    assert window.close()


def test_cancelling_the_wait_keeps_the_window_and_the_edit(window, project_path):
    release = threading.Event()

    def exclude_row(data):
        release.wait(30)
        return data.with_rows_excluded([4])

    def cancel_dialog():
        if isinstance(dialog := QApplication.activeModalWidget(), QProgressDialog):
            dialog.close()

    window.workbench.data_pane.editor.submit_edit(exclude_row, "Exclude", lambda error: None)
    timer = QTimer(window, interval=20)
    timer.timeout.connect(cancel_dialog)
    timer.start()
    is_closed = window.close()
    release.set()
    wait_until_idle(window)
    assert not is_closed
    assert window.document.study.data.edits.excluded == (4,)


def test_close_continues_after_a_wait_in_the_dialog(window, project_path, answers):
    answers.append("Save")
    queue_slow_edits(window, [0] * 20)
    assert window.close()
    assert open_project(project_path)[0].data.edits.excluded == (0,)
