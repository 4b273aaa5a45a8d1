"""Saving from the window: the shared dialog's suffix and confirmation, and the source guard."""

import shutil

import pytest
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication, QFileDialog, QLineEdit, QMessageBox

from nnsel_gui.export.formats import PLOT_FORMATS
from nnsel_gui.storage import save_project
from nnsel_gui.ui.exporting.plot_dialog import PlotExportDialog
from nnsel_gui.ui.files import prompts
from nnsel_gui.ui.self_test import wait_until_idle
from tests.plots.sample_figures import make_convergence_figure
from tests.support import INPUTS_DIRECTORY, load_study


@pytest.mark.parametrize(
    ("typed", "name_filter", "expected"),
    [
        ("mine", "", "mine.png"),
        ("mine", "SVG drawing (*.svg)", "mine.svg"),
        ("mine.PDF", "SVG drawing (*.svg)", "mine.PDF"),
        ("alpha 0.05", "PDF drawing (*.pdf)", "alpha 0.05.pdf"),
    ],
)
def test_qts_dialog_gives_a_supported_suffix(window, tmp_path, typed, name_filter, expected):
    def enter_name():
        chooser = QApplication.activeModalWidget()
        chooser.selectNameFilter(name_filter)
        chooser.findChild(QLineEdit, "fileNameEdit").setText(typed)
        chooser.accept()

    QTimer.singleShot(0, window, enter_name)
    path = prompts.choose_save_path(window, "Save", tmp_path / "plot", PLOT_FORMATS)
    assert path == tmp_path / expected


@pytest.mark.parametrize(
    ("returned", "answers", "is_accepted"),
    [("old", ["Cancel"], False), ("old", ["&Replace"], True), ("old.png", [], True)],
)
def test_only_a_name_that_the_dialog_did_not_confirm_is_confirmed(
    window, tmp_path, monkeypatch, returned, answers, is_accepted
):
    def click_answer(box):
        assert "old.png" in box.text()
        answer = answers.pop()
        next(button for button in box.buttons() if button.text() == answer).click()

    (existing := tmp_path / "old.png").touch()
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(tmp_path / returned), ""))
    monkeypatch.setattr(QMessageBox, "exec", click_answer)
    path = prompts.choose_save_path(window, "Save", tmp_path / "plot", PLOT_FORMATS)
    assert (path, answers) == (existing if is_accepted else None, [])


def test_the_report_dialog_remembers_its_directory_and_format(window, tmp_path, monkeypatch):
    calls = []

    def choose_name(parent, title, default_path, filters, selected_filter):
        calls.append((default_path, selected_filter))
        return ("", "") if len(calls) > 1 else (str(tmp_path / "a"), "Markdown (*.md)")

    monkeypatch.setattr(QFileDialog, "getSaveFileName", choose_name)
    window.document.reset_study(load_study(INPUTS_DIRECTORY / "plain.csv", "y ~ x", "y ~ 1"))
    (window.exporter.choose_report_path(), wait_until_idle(window), window.exporter.choose_report_path())
    assert (tmp_path / "a.md").exists()
    assert calls[0][1] == "Word (*.docx)"
    assert calls[1] == (str(tmp_path / "plain report"), "Markdown (*.md)")


@pytest.mark.parametrize("source_name", ["mine.csv", "mine.nnsel"])
def test_no_report_or_plot_replaces_the_data_or_the_project(window, tmp_path, source_name):
    window.files.open_file(shutil.copyfile(INPUTS_DIRECTORY / "plain.csv", tmp_path / "mine.csv"))
    wait_until_idle(window)
    study = window.document.study.with_models_added("y ~ x", "y ~ 1")
    save_project(tmp_path / "mine.nnsel", study)
    window.files.open_file(tmp_path / "mine.nnsel"), wait_until_idle(window)
    (link := tmp_path / "link.pdf").hardlink_to(source := tmp_path / source_name)
    content = source.read_bytes()
    window.exporter.write_report(link), wait_until_idle(window)
    assert "would replace" in window.banner.label.text()
    window.workbench.results.signals.export_requested.emit(make_convergence_figure())
    dialog = window.findChild(PlotExportDialog)
    dialog.save_file(str(link))
    assert "would replace" in dialog.message_label.text()
    assert link.read_bytes() == source.read_bytes() == content
