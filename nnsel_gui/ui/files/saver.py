"""Save, Save as, and the confirmation before unsaved changes are discarded."""

import os
import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from nnsel_gui.core.progress import Step
from nnsel_gui.i18n import Message, translate
from nnsel_gui.storage import PROJECT_SUFFIX, SavedPages, iter_save_steps
from nnsel_gui.storage.revision import detect_conflict, read_revision
from nnsel_gui.study.study import Study
from nnsel_gui.ui.document import Document
from nnsel_gui.ui.files import prompts, recent_files
from nnsel_gui.ui.pending_work import PendingWork
from nnsel_gui.ui.worker import Effect, Worker


def get_project_name(study: Study, project: Path | None) -> str:
    return project.stem if project else study.data.name if study.data else translate("Untitled")


class ProjectSaver(QObject):
    failed = Signal(object)  # an InputError
    status_message = Signal(object)  # a Message

    def __init__(self, window: QWidget, document: Document, worker: Worker, pending_work: PendingWork) -> None:
        super().__init__(window)
        self._window, self._document, self._worker = window, document, worker
        self._pending_work = pending_work
        self._is_same_document = False
        document.replaced.connect(self._on_document_replaced)

    def save(self) -> bool:
        """Return whether a save was started."""
        return self._prepare_save() and self._start_save(self._document.path or self._choose_path())

    def save_as(self) -> bool:
        return self._prepare_save() and self._start_save(self._choose_path())

    def save_to(self, path: Path) -> bool:
        return self._prepare_save() and self._start_save(path)

    def confirm_close(self) -> bool:
        """Return whether the study may be closed: it is saved, or the user discards the changes."""
        document, pending_work = self._document, self._pending_work
        if not (pending_work.commit_edits() and pending_work.wait_for_jobs(set(Effect))):
            return False
        # A loop, because a run may finish during the save.
        while document.is_modified:
            answer = prompts.ask_to_save(self._window, get_project_name(document.study, document.path))
            if answer != "yes":
                return answer == "discard"
            is_started = self._start_save(document.path or self._choose_path())
            if not (is_started and pending_work.wait_for_jobs({Effect.SAVE})):
                return False
        return True

    def _prepare_save(self) -> bool:
        return self._pending_work.commit_edits() and self._pending_work.wait_for_jobs({Effect.SAVE})

    def _choose_path(self) -> Path | None:
        study, project = self._document.study, self._document.path
        origin = study.data and study.data.origin.get("path")
        directory = Path(origin).parent if isinstance(origin, str) else recent_files.get_last_directory()
        name = re.sub(r'[\\/:*?"<>|]', " ", get_project_name(study, project)) + PROJECT_SUFFIX
        return prompts.ask_save_path(self._window, project or directory / name)

    def _start_save(self, path: Path | None) -> bool:
        if path is None or not self._may_overwrite(path):
            return False
        study, pages = self._document.study, self._document.saved_pages
        self._is_same_document = True
        self._worker.start_job(
            partial(_write_project, path, study, pages),
            on_done=partial(self._on_saved, path, study, pages),
            on_error=self.failed.emit,
            on_stop=lambda: self.status_message.emit(Message("The project was not saved.")),
            effect=Effect.SAVE,
        )
        return True

    def _may_overwrite(self, path: Path) -> bool:
        """Check the study's own project file. The file dialog confirms replacing any other."""
        project = self._document.path
        try:
            if project is None or not os.path.samefile(path, project):
                return True
        except OSError, ValueError:
            return True
        conflict = detect_conflict(path, self._document.base_revision)
        return conflict is None or prompts.confirm_conflicting_save(self._window, path, conflict)

    def _on_document_replaced(self) -> None:
        self._is_same_document = False

    def _on_saved(self, path: Path, study: Study, pages: SavedPages, revision: str) -> None:
        if self._is_same_document:
            self._document.mark_saved(path, study, pages, revision)
        recent_files.add_path(path)
        self.status_message.emit(Message(t"Saved {path.name}."))


def _write_project(path: Path, study: Study, pages: SavedPages) -> Iterator[Step[str]]:
    """Save the project. The result is the revision of the written file."""
    for step in iter_save_steps(path, study, pages):
        yield step.with_result(read_revision(path) if step.result else None)
