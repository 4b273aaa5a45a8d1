"""Completes typed input and queued jobs before the study is saved, exported or closed."""

import time
from collections.abc import Callable, Collection

from PySide6.QtCore import QEventLoop, QObject, Qt, QTimer, SignalInstance
from PySide6.QtWidgets import QApplication, QLineEdit, QProgressDialog, QWidget
from shiboken6 import isValid

from nnsel_gui.core.errors import InputError
from nnsel_gui.i18n import translate
from nnsel_gui.ui.document import Document
from nnsel_gui.ui.files import prompts
from nnsel_gui.ui.pending_input import commit_pending_input
from nnsel_gui.ui.worker import Effect, Job, Worker

_DIALOG_DELAY_SECONDS = 0.3
_POLL_MS = 5


class PendingWork(QObject):
    """Each method that returns a bool returns whether the calling command may proceed."""

    def __init__(self, window: QWidget, document: Document, worker: Worker) -> None:
        super().__init__(window)
        self._window, self._document, self._worker = window, document, worker
        self._export_checks: list[Callable[[], bool]] = []
        self._interruption_count = 0
        document.replaced.connect(self._record_interruption)

    def register_export(self, is_running: Callable[[], bool], failed: SignalInstance) -> None:
        """Include an export that runs on the UI thread among the `Effect.EXPORT` jobs."""
        self._export_checks.append(is_running)
        failed.connect(self._record_interruption)

    def commit_edits(self) -> bool:
        """Apply all typed text and queued edits, and ask what to do about any invalid ones."""
        errors: list[InputError] = []
        field = QApplication.focusWidget()
        text = field.text() if isinstance(field, QLineEdit) else ""
        connection = self._document.input_rejected.connect(lambda error: errors.append(error))
        try:
            commit_pending_input(self._window)
            if not self.wait_for_jobs({Effect.EDIT}):
                return False
        finally:
            QObject.disconnect(connection)
        if not errors or prompts.confirm_skipping_input(self._window, errors):
            return True
        if isinstance(field, QLineEdit) and isValid(field) and field.isVisible():
            _restore_text(field, text)
        return False

    def wait_for_jobs(self, effects: Collection[Effect]) -> bool:
        """Block user input until no job with one of `effects` remains.

        Returns False if the user cancels the wait, a save or export fails, or the study is
        replaced meanwhile. Cancelling leaves the jobs running.
        """
        seen_jobs: set[Job] = set()
        interruption_count = self._interruption_count

        def is_finished() -> bool:
            jobs = [job for job in self._worker.jobs if job.effect in effects]
            seen_jobs.update(jobs)
            for job in jobs:
                job.set_paused(False)
            is_exporting = Effect.EXPORT in effects and any(is_running() for is_running in self._export_checks)
            return not jobs and not is_exporting

        return (
            self._wait_until(is_finished)
            and interruption_count == self._interruption_count
            and not any(job.error or job.is_cancelled for job in seen_jobs if job.effect is not Effect.EDIT)
        )

    def _wait_until(self, is_finished: Callable[[], bool]) -> bool:
        deadline = time.monotonic() + _DIALOG_DELAY_SECONDS
        while not is_finished():
            if time.monotonic() > deadline:
                return self._wait_in_dialog(is_finished)
            QApplication.processEvents(QEventLoop.ProcessEventsFlag.ExcludeUserInputEvents)
            time.sleep(0.001)
        return True

    def _wait_in_dialog(self, is_finished: Callable[[], bool]) -> bool:
        text = translate("Waiting for an edit, a save or a report to finish…")
        dialog = QProgressDialog(text, translate("Cancel"), 0, 0, self._window)
        dialog.setWindowTitle("nnsel")
        dialog.setWindowModality(Qt.WindowModality.ApplicationModal)  # the data window too
        timer = QTimer(dialog, interval=_POLL_MS)
        timer.timeout.connect(lambda: dialog.accept() if is_finished() else None)
        timer.start()
        is_accepted = dialog.exec() == QProgressDialog.DialogCode.Accepted
        timer.stop()
        dialog.deleteLater()
        return is_accepted

    def _record_interruption(self) -> None:
        self._interruption_count += 1


def _restore_text(field: QLineEdit, text: str) -> None:
    """Put rejected `text` back for correction: a setting's field reverts to its valid value."""
    if field.text() != text:
        field.selectAll()
        field.insert(text)
    field.activateWindow()
    field.setFocus()
