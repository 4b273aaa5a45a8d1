"""Shows unhandled exceptions in a dialog, without ending the program."""

import platform
import sys
import traceback
from types import TracebackType

from PySide6.QtCore import QObject, Qt, Signal, qVersion
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QPlainTextEdit, QVBoxLayout, QWidget

from nnsel_gui import __version__
from nnsel_gui.i18n import Message, translate
from nnsel_gui.ui.widgets import Label, add_items


class ExceptionReporter(QObject):
    """`report_exception` is a `sys.excepthook`."""

    _exception_raised = Signal(str)

    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        self._window = window
        self.dialog: ExceptionDialog | None = None
        # Queued, because the exception may have been raised in a paint event.
        self._exception_raised.connect(self._show_dialog, Qt.ConnectionType.QueuedConnection)

    def report_exception(
        self, error_type: type[BaseException], error: BaseException, error_traceback: TracebackType | None
    ) -> None:
        versions = f"nnsel {__version__}, Python {platform.python_version()}, Qt {qVersion()}"
        text = "".join(traceback.format_exception(error_type, error, error_traceback))
        if sys.stderr:
            sys.stderr.write(text)
        self._exception_raised.emit(f"{versions}, {platform.platform()}\n\n{text}")

    def _show_dialog(self, text: str) -> None:
        self.dialog = self.dialog or ExceptionDialog(self._window)
        if not self.dialog.isVisible():  # keep the first exception of a series
            self.dialog.details.setPlainText(text)
            self.dialog.show()


class ExceptionDialog(QDialog):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle(translate("Unexpected error"))
        self.details = QPlainTextEdit(readOnly=True)
        self.details.setAccessibleName(translate("Error report"))
        buttons = QDialogButtonBox()
        buttons.addButton(translate("Close"), QDialogButtonBox.ButtonRole.RejectRole)
        self.copy_button = buttons.addButton(translate("Copy the report"), QDialogButtonBox.ButtonRole.ActionRole)
        self.copy_button.clicked.connect(self._copy_report)
        buttons.rejected.connect(self.reject)
        message = Message(
            "An unexpected error occurred. Your data and models are unchanged, and you can save them and continue. "
            "Nothing has been sent anywhere."
        )
        layout = QVBoxLayout(self)
        add_items(layout, Label(message), self.details, buttons)
        self.resize(680, 420)

    def _copy_report(self) -> None:
        QGuiApplication.clipboard().setText(self.details.toPlainText())
