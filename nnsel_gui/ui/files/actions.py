"""The File menu's actions, dropped files, and recovery after a crash."""

from collections.abc import Iterator
from datetime import datetime
from functools import partial
from pathlib import Path

from PySide6.QtCore import QEvent, QMimeData, QObject, Qt, QTimer, Signal
from PySide6.QtGui import QAction, QDropEvent, QGuiApplication, QKeySequence
from PySide6.QtWidgets import QMenu, QWidget

from nnsel_gui.core.errors import InputError
from nnsel_gui.i18n import Message, translate
from nnsel_gui.storage.recovery import SessionSnapshot
from nnsel_gui.storage.stored_settings import describe_resets
from nnsel_gui.study.study import Study
from nnsel_gui.ui.document import Document
from nnsel_gui.ui.files import prompts, recent_files
from nnsel_gui.ui.files.autosave import (
    HEARTBEAT_TIMEOUT_MS,
    Autosave,
    RecoveryLock,
    iter_orphaned_copies,
    list_recovery_locks,
)
from nnsel_gui.ui.files.opener import FileOpener
from nnsel_gui.ui.files.saver import ProjectSaver, get_project_name
from nnsel_gui.ui.pending_work import PendingWork
from nnsel_gui.ui.widgets import create_action, escape_mnemonics, format_tooltip, populate_on_show
from nnsel_gui.ui.worker import Worker

_StandardKey = QKeySequence.StandardKey


class FileActions(QObject):
    failed = Signal(object)  # an InputError; the study is unchanged
    import_notice = Signal(object)  # a Message about what an import skipped or converted
    status_message = Signal(object)  # a Message for the status bar

    def __init__(self, window: QWidget, document: Document, worker: Worker) -> None:
        super().__init__(window)
        self._window, self._document, self._worker = window, document, worker
        self.pending_work = PendingWork(window, document, worker)
        self.saver = ProjectSaver(window, document, worker, self.pending_work)
        self.opener = FileOpener(window, document, worker, self.confirm_close)
        self.autosave = Autosave(document, worker, self)
        self._remote_locks: list[RecoveryLock] = []
        self._recovery_timer = QTimer(self, singleShot=True)
        self._recovery_timer.timeout.connect(lambda: self._load_next_recovery(iter_orphaned_copies(self._remote_locks)))
        for component in (self.saver, self.opener, self.autosave):
            component.failed.connect(self.failed)
        self.opener.import_notice.connect(self.import_notice)
        self.saver.status_message.connect(self.status_message)

        self._recent_menu = populate_on_show(QMenu(translate("Open re&cent"), window), self._populate_recent_menu)
        self._source_actions = [
            create_action(self, Message("Re&load data"), self.reload_data, "Ctrl+R"),
            create_action(self, Message("&Import options…"), self.review_import),
        ]
        self._save_actions = [
            create_action(self, Message("&Save"), self.saver.save, _StandardKey.Save),
            create_action(self, Message("Save &as…"), self.saver.save_as, "Ctrl+Shift+S"),
        ]
        for menu_action in self._save_actions:  # in the data window too
            menu_action.setShortcutContext(Qt.ShortcutContext.ApplicationShortcut)
        self._actions = [
            create_action(self, Message("&New"), self.create_project, _StandardKey.New),
            create_action(self, Message("&Open…"), self.choose_file, _StandardKey.Open),
            self._recent_menu.menuAction(),
            create_action(self, Message("&Paste data"), self.paste_data, "Ctrl+Shift+V"),
            *self._source_actions,
            _create_separator(self),
            *self._save_actions,
        ]
        document.save_state_changed.connect(self._update_actions)
        self.opener.source_changed.connect(self._update_actions)
        self._update_actions()
        window.setAcceptDrops(True)
        window.installEventFilter(self)

    def get_menu_actions(self) -> list[QAction]:
        return self._actions

    def create_project(self) -> None:
        if self.confirm_close():
            self._document.reset_study(Study())

    def choose_file(self) -> None:
        if path := prompts.ask_open_path(self._window, recent_files.get_last_directory()):
            self.open_file(path)

    def open_file(self, path: str | Path) -> None:
        self.opener.open_file(Path(path))

    def paste_data(self) -> None:
        """Import the clipboard's text, or open the file whose URL it holds."""
        clipboard = QGuiApplication.clipboard()
        if path := _extract_file_path(clipboard.mimeData()):
            self.open_file(path)
        elif clipboard.text().strip():
            self.opener.paste_text(clipboard.text())
        else:
            self.failed.emit(InputError(Message("The clipboard holds no text. Copy a table first.")))

    def reload_data(self) -> None:
        if self.pending_work.commit_edits():
            self.opener.reload_data()

    def review_import(self) -> None:
        if self.pending_work.commit_edits():
            self.opener.reload_data(review=True)

    def confirm_close(self) -> bool:
        return self.saver.confirm_close()

    def close(self) -> None:
        """Cancel file jobs and delete the recovery copy, after `confirm_close` has succeeded."""
        self._recovery_timer.stop()
        self.opener.cancel_job()
        self.autosave.close()

    def offer_recovery(self) -> None:
        # Another host may have crashed moments ago: check again once its heartbeat has expired.
        self._remote_locks = [lock for lock in list_recovery_locks() if lock.has_remote_owner()]
        if self._remote_locks:
            self._recovery_timer.start(HEARTBEAT_TIMEOUT_MS * 11 // 10)
        self._load_next_recovery(iter_orphaned_copies())

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if not isinstance(event, QDropEvent) or not (path := _extract_file_path(event.mimeData())):
            return False
        # Always a copy: after a move action, the file manager would delete the file.
        event.setDropAction(Qt.DropAction.CopyAction)
        event.accept()
        if event.type() == QEvent.Type.Drop:
            self.open_file(path)
        return True

    def _load_next_recovery(self, locks: Iterator[RecoveryLock]) -> None:
        if lock := next(locks, None):
            self._worker.start_job(
                lock.copy.iter_open_steps,
                on_done=partial(self._prompt_recovery, lock, locks),
                on_error=partial(self._on_recovery_failed, lock, locks),
            )

    def _prompt_recovery(self, lock: RecoveryLock, remaining: Iterator[RecoveryLock], state: SessionSnapshot) -> None:
        name = get_project_name(state.study, state.project_path)
        answer = prompts.ask_to_recover(self._window, name, lock.copy.modified_time or datetime.now())
        if answer == "yes" and self.confirm_close():
            self.autosave.adopt_lock(lock)
            self._document.reset_study(
                state.study, state.project_path, state.pages, modified=True, base_revision=state.base_revision
            )
            self._recovery_timer.stop()
            self.opener.emit_notes(describe_resets(state.resets))
            return  # a window holds one study: the other copies wait for the next start
        if answer == "discard":
            lock.discard_copy()
        lock.release_lock()
        self._load_next_recovery(remaining)

    def _on_recovery_failed(self, lock: RecoveryLock, remaining: Iterator[RecoveryLock], error: InputError) -> None:
        directory = lock.copy.directory
        self.failed.emit(InputError(Message(t"The unsaved work in {directory} could not be recovered. {error}")))
        lock.release_lock()
        self._load_next_recovery(remaining)

    def _update_actions(self) -> None:
        for menu_action in self._source_actions:
            menu_action.setEnabled(self.opener.has_source)
        for menu_action in self._save_actions:
            menu_action.setEnabled(self._document.study != Study())

    def _populate_recent_menu(self, menu: QMenu) -> None:
        menu.setToolTipsVisible(True)
        paths = recent_files.load_paths()
        for path in paths:
            create_action(menu, escape_mnemonics(path.name), partial(self.open_file, path)).setToolTip(
                format_tooltip(str(path))
            )
        menu.addSeparator()
        create_action(menu, Message("&Clear the list"), recent_files.clear_paths).setEnabled(bool(paths))


def _create_separator(parent: QObject) -> QAction:
    separator = QAction(parent)
    separator.setSeparator(True)
    return separator


def _extract_file_path(mime_data: QMimeData | None) -> Path | None:
    files = [url.toLocalFile() for url in mime_data.urls() if url.isLocalFile()] if mime_data else []
    return Path(files[0]) if files else None
