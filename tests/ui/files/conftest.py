import pytest
from PySide6.QtWidgets import QFileDialog, QMessageBox, QWidget

from nnsel_gui.storage import save_project
from nnsel_gui.ui.document import Document
from nnsel_gui.ui.files.actions import FileActions
from nnsel_gui.ui.self_test import wait_until_idle
from nnsel_gui.ui.worker import Worker
from tests.support import EXAMPLES_DIRECTORY, load_study


class HostWindow(QWidget):
    """A minimal window with a document, a worker and file actions."""

    def __init__(self, qtbot):
        super().__init__()
        self.document, self.worker, self._qtbot = Document(self), Worker(self), qtbot
        self.files = FileActions(self, self.document, self.worker)
        self.errors, self.notes = [], []
        self.files.failed.connect(lambda error: self.errors.append(str(error)))
        self.files.import_notice.connect(lambda note: self.notes.append(str(note)))

    def wait_until_idle(self):
        self._qtbot.waitUntil(lambda: not self.worker.is_busy, timeout=30_000)
        return self.document.study

    def open_file(self, path):
        self.files.open_file(path)
        return self.wait_until_idle()

    def add_model(self, formula="y ~ x"):
        self.document.apply_edit(self.document.study.with_models_added(formula), "Add")
        return self.document.study

    def trigger_action(self, text):
        action = next(a for a in self.files.get_menu_actions() if text in a.text().replace("&", ""))
        assert action.isEnabled()
        action.trigger()
        return self.wait_until_idle()


@pytest.fixture
def make_host(qtbot):
    hosts = []
    yield lambda: hosts.append(HostWindow(qtbot)) or hosts[-1]
    for host in hosts:
        host.files.close()
        host.worker.shut_down()
        host.deleteLater()


@pytest.fixture
def host(make_host):
    return make_host()


@pytest.fixture
def project_path(window, tmp_path):
    """The path of a project with two models, which is open and unmodified in `window`."""
    path = tmp_path / "hald.nnsel"
    save_project(path, load_study(EXAMPLES_DIRECTORY / "hald.csv", "y ~ x1 + x2", "y ~ x3 + x4"))
    window.files.open_file(path)
    wait_until_idle(window)
    return path


@pytest.fixture
def set_save_path(monkeypatch):
    """A function that sets the path which the save dialog returns."""
    return lambda path: monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_, **__: (str(path), ""))


@pytest.fixture(autouse=True)
def answers(monkeypatch):
    """The labels of the buttons to click in successive message boxes. An unexpected box fails the test."""
    pending = []

    def click_answer(box):
        expected = pending.pop(0)
        next(b for b in box.buttons() if b.text().replace("&", "") == expected).click()

    monkeypatch.setattr(QMessageBox, "exec", click_answer)
    yield pending
    assert not pending
