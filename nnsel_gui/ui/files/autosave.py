"""Writes this window's recovery copy, and finds the copies left by crashed processes."""

import time
import uuid
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from PySide6.QtCore import QLockFile, QObject, QSettings, QSysInfo, QTimer, Signal

from nnsel_gui.core.errors import InputError
from nnsel_gui.core.progress import Step
from nnsel_gui.i18n import Message
from nnsel_gui.storage.recovery import RecoveryStore, SessionSnapshot
from nnsel_gui.ui.document import Document
from nnsel_gui.ui.worker import Job, Worker

_DELAY_MS = 1000
_RETRY_MS = 30_000
_HEARTBEAT_INTERVAL_MS = 10_000
HEARTBEAT_TIMEOUT_MS = 45_000


class RecoveryLock:
    """A recovery copy and its lock, which shows other windows that its owner is alive."""

    def __init__(self, directory: Path) -> None:
        self.copy = RecoveryStore(directory)
        self._lock_file = QLockFile(f"{directory}.lock")
        self._lock_file.setStaleLockTime(0)  # stale only when its process has gone, however old
        self._heartbeat_path = directory / "heartbeat"

    def acquire_lock(self) -> bool:
        with suppress(OSError):
            self.copy.directory.parent.mkdir(parents=True, exist_ok=True)
        if self._lock_file.isLocked() or self._lock_file.tryLock(0):
            return True
        # Qt never treats an empty, corrupt or foreign lock file as stale. Removing one fails while
        # a live process holds the operating system's lock on it.
        return not self.has_remote_owner() and self._lock_file.removeStaleLockFile() and self._lock_file.tryLock(0)

    def has_remote_owner(self) -> bool:
        """Whether the lock names another host, whose window has a recent heartbeat.

        Not every shared or synchronized file system propagates locks between hosts.
        """
        try:
            lock_lines = Path(self._lock_file.fileName()).read_bytes().splitlines()
            age_seconds = time.time() - self._heartbeat_path.stat().st_mtime
        except OSError:
            return False
        # QLockFile writes the process id, the application name and the host name, one per line.
        is_foreign = len(lock_lines) > 2 and lock_lines[2] != QSysInfo.machineHostName().encode()
        return is_foreign and abs(age_seconds) * 1000 < HEARTBEAT_TIMEOUT_MS

    def write_heartbeat(self) -> None:
        if self._lock_file.isLocked():
            with suppress(OSError):  # the directory does not exist before the first copy
                self._heartbeat_path.touch()

    def release_lock(self) -> None:
        self._lock_file.unlock()

    def discard_copy(self) -> None:
        with suppress(OSError):
            self.copy.delete_directory()
        self.release_lock()


def get_recovery_directory() -> Path:
    return Path(QSettings().fileName()).parent / "recovery"


def list_recovery_locks() -> list[RecoveryLock]:
    """Return an unacquired lock for every recovery copy."""
    return [RecoveryLock(directory) for directory in get_recovery_directory().glob("window-*/")]


def iter_orphaned_copies(candidates: Iterable[RecoveryLock] | None = None) -> Iterator[RecoveryLock]:
    """Acquire and yield the lock of each copy that no running window owns, newest first."""
    locks = list_recovery_locks() if candidates is None else list(candidates)
    locks.sort(key=lambda lock: lock.copy.modified_time or datetime.min, reverse=True)
    for lock in filter(RecoveryLock.acquire_lock, locks):
        if lock.copy.modified_time:
            yield lock
        else:
            lock.discard_copy()


class Autosave(QObject):
    failed = Signal(object)  # an InputError

    def __init__(self, document: Document, worker: Worker, parent: QObject) -> None:
        super().__init__(parent)
        self._document, self._worker = document, worker
        self.lock = RecoveryLock(get_recovery_directory() / f"window-{uuid.uuid4().hex}")
        self._job: Job | None = None
        self._is_dirty = self._has_failed = self._is_closed = False
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self.flush)
        heartbeat_timer = QTimer(self, interval=_HEARTBEAT_INTERVAL_MS)
        heartbeat_timer.timeout.connect(lambda: self.lock.write_heartbeat())
        heartbeat_timer.start()
        document.save_state_changed.connect(self._on_save_state_changed)

    @property
    def is_current(self) -> bool:
        return not self._is_dirty and self._job is None

    def adopt_lock(self, lock: RecoveryLock) -> None:
        """Take over the recovered copy of `lock`, and discard this window's own."""
        self._cancel_job()
        self.lock.discard_copy()
        self.lock = lock

    def flush(self) -> None:
        if self._job or self._is_closed:
            return
        self._timer.stop()
        self._is_dirty, document, copy = False, self._document, self.lock.copy
        if not document.is_modified:
            with suppress(OSError):
                copy.delete_snapshot()
            return
        if not self.lock.acquire_lock():
            self._on_failed(InputError(Message(t"The directory {copy.directory.parent} is not writable.")))
            return
        state = SessionSnapshot(document.study, document.saved_pages, document.path, document.base_revision)
        self._job = self._worker.start_job(
            # Drop the totals, so that the status bar shows no progress.
            lambda: (Step(step.result) for step in copy.iter_save_steps(state)),
            on_done=self._on_saved,
            on_error=self._on_failed,
        )

    def close(self) -> None:
        self._is_closed = True
        self._cancel_job()
        self.lock.discard_copy()

    def _cancel_job(self) -> None:
        self._timer.stop()
        if self._job:
            self._job.cancel()
        self._job = None

    def _on_save_state_changed(self) -> None:
        self._is_dirty = True
        if not self._document.is_modified:
            self.flush()
        elif not self._timer.isActive():  # never restarted, or continuous editing would postpone the save
            self._timer.start(_DELAY_MS)

    def _on_saved(self, _: bool) -> None:
        self._job, self._has_failed = None, False
        self.lock.write_heartbeat()
        if self._is_dirty:
            self._on_save_state_changed()

    def _on_failed(self, error: InputError) -> None:
        self._job, self._is_dirty = None, True
        self._timer.start(_RETRY_MS)
        if not self._has_failed:
            self._has_failed = True
            self.failed.emit(InputError(Message(t"No recovery copy can be kept, so save often. {error}")))
