import gc

import pytest
from PySide6.QtCore import QEvent
from PySide6.QtWidgets import QApplication

from nnsel_gui.ui.application import create_application
from nnsel_gui.ui.main_window import MainWindow


@pytest.fixture(autouse=True)
def isolated_settings(qapp, tmp_path):
    create_application(settings_directory=tmp_path / "settings")
    yield
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    gc.collect(1)


@pytest.fixture
def window(qtbot):
    window = MainWindow()
    window.resize(1366, 768)
    window.show()
    yield window
    window.files.confirm_close = lambda: True  # so that closing asks nothing
    window.close()
    window.deleteLater()
