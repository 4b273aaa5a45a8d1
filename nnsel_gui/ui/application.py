"""Creates the QApplication and runs the main window."""

import gc
import importlib
import signal
import sys
from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import QObject, QSettings, QTimer
from PySide6.QtWidgets import QApplication

from nnsel_gui import __version__
from nnsel_gui.study.examples import Example
from nnsel_gui.ui.exception_reporter import ExceptionReporter
from nnsel_gui.ui.files.open_events import FileOpenFilter
from nnsel_gui.ui.main_window import MainWindow


class GarbageCollector(QObject):
    """Runs garbage collection on the UI thread only: freeing a Qt object on another thread can crash."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        gc.disable()
        timer = QTimer(self, interval=500)
        timer.timeout.connect(self._collect_garbage)
        timer.start()

    def _collect_garbage(self) -> None:
        generations = enumerate(zip(gc.get_count(), gc.get_threshold(), strict=True))
        due_generations = [generation for generation, (count, threshold) in generations if count > threshold]
        if due_generations:
            gc.collect(max(due_generations))


def create_application(qt_arguments: Sequence[str] = (), settings_directory: Path | None = None) -> QApplication:
    application = QApplication.instance() or QApplication(["nnsel", *qt_arguments])
    assert isinstance(application, QApplication)
    application.setOrganizationName("nnsel")
    application.setApplicationName("nnsel")
    application.setApplicationVersion(__version__)
    application.setDesktopFileName("nnsel")
    QSettings.setDefaultFormat(QSettings.Format.IniFormat)
    if settings_directory:
        QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, str(settings_directory))
    if application.findChild(GarbageCollector) is None:
        application.setStyle("Fusion")
        GarbageCollector(application)
        # Qt acquires the GIL for every callback, so bound the time for which the worker holds it.
        sys.setswitchinterval(0.0005)
    return application


def _preload_modules() -> None:
    """Import slow modules after start-up, so that their first use does not block."""
    for module in ("nnsel_gui.plots.view", "scipy.special", "bs4.dammit"):
        importlib.import_module(module)


def run_window(path: Path | None, example: Example | None, qt_arguments: Sequence[str]) -> int:
    application = create_application(qt_arguments)
    window = MainWindow()
    sys.excepthook = ExceptionReporter(window).report_exception
    signal.signal(signal.SIGINT, lambda *_: window.close())
    application.aboutToQuit.connect(window.worker.shut_down)
    if sys.platform == "darwin":
        application.installEventFilter(FileOpenFilter(window.files.open_file, window))
    window.show()
    gc.freeze()  # excludes the start-up objects from later collections, which keeps those short
    QTimer.singleShot(300, window, _preload_modules)
    if path:
        window.files.open_file(path)
    elif example:
        window.open_example(example)
    QTimer.singleShot(0, window, window.files.offer_recovery)
    return application.exec()
