import time

import pytest
from PySide6.QtWidgets import QApplication

from nnsel_gui.study.study import Study
from nnsel_gui.ui.data.pane import DataPane
from nnsel_gui.ui.document import Document
from nnsel_gui.ui.worker import Worker
from tests.data.tables import load_plain_dataset
from tests.ui.helpers import trigger_menu_item


class DataPaneHarness:
    """A data pane with its document and worker, without the main window."""

    def __init__(self):
        self.document, self.worker = Document(), Worker()
        self.pane = DataPane(self.document, self.worker)
        self.pane.resize(340, 280)
        self.pane.show()

    @property
    def data(self):
        return self.document.study.data

    def open_dataset(self, data):
        self.document.reset_study(Study(data))
        self.wait_until_idle()

    def wait_until_idle(self):
        deadline = time.monotonic() + 60
        QApplication.processEvents()
        while self.worker.is_busy:
            assert time.monotonic() < deadline
            time.sleep(0.002)
            QApplication.processEvents()

    def trigger_menu_item(self, menu, *path):
        trigger_menu_item(menu, *path)
        self.wait_until_idle()


@pytest.fixture
def harness(qtbot):
    instance = DataPaneHarness()
    instance.open_dataset(load_plain_dataset())
    yield instance
    instance.worker.shut_down()
    instance.pane.data_window.close()
    instance.pane.close()
    instance.pane.deleteLater()


@pytest.fixture
def data_window(harness):
    """The data window, opened on its rows."""
    harness.pane.rows_button.click()
    harness.wait_until_idle()
    return harness.pane.data_window
