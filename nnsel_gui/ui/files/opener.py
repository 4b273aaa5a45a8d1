"""Reads data files and projects on the worker thread. The document changes only after a successful read."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from nnsel_gui.core.errors import InputError
from nnsel_gui.core.progress import Step
from nnsel_gui.data.dataset import Dataset
from nnsel_gui.i18n import Message, join_sentences, translate
from nnsel_gui.readers import (
    DEFAULT_IMPORT_OPTIONS,
    IMPORT_OPTION_FIELDS,
    AmbiguousInputError,
    ImportOptions,
    PastedText,
    ReadContext,
    get_table_name,
    iter_import_steps,
)
from nnsel_gui.storage import OpenedProject, is_project_file, iter_open_steps
from nnsel_gui.storage.stored_settings import describe_resets
from nnsel_gui.study.study import Study
from nnsel_gui.ui.document import Document
from nnsel_gui.ui.files import recent_files
from nnsel_gui.ui.worker import Effect, Job, Worker

_MAX_IMPORT_NOTES = 4


class _ImportRequest(NamedTuple):
    source: Path | PastedText
    options: ImportOptions
    is_reload: bool  # whether the models and edits are kept
    reviewed: bool = False  # the user has seen the preview


class FileOpener(QObject):
    failed = Signal(object)  # an InputError
    import_notice = Signal(object)  # a Message
    source_changed = Signal()

    def __init__(self, window: QWidget, document: Document, worker: Worker, confirm_close: Callable[[], bool]) -> None:
        super().__init__(window)
        self._window, self._document, self._worker = window, document, worker
        self._confirm_close = confirm_close
        self._job: Job | None = None
        self._pasted_source: PastedText | None = None  # the source of the open data, if they were pasted
        document.replaced.connect(self._on_document_replaced)

    @property
    def has_source(self) -> bool:
        data = self._document.study.data
        return data is not None and bool(self._pasted_source or isinstance(data.origin.get("path"), str))

    def open_file(self, path: Path) -> None:
        path = path.absolute()
        if is_project_file(path):
            self._start_job(partial(iter_open_steps, path), partial(self._on_project_loaded, path), path)
        else:
            self._start_import(_ImportRequest(path, DEFAULT_IMPORT_OPTIONS, is_reload=False))

    def paste_text(self, text: str) -> None:
        self._start_import(_ImportRequest(PastedText(text), DEFAULT_IMPORT_OPTIONS, is_reload=False))

    def reload_data(self, review: bool = False) -> None:
        data = self._document.study.data
        if data is None or not self.has_source:
            self.failed.emit(InputError(Message("These data have no source file to reload.")))
            return
        stored = data.origin.get("options")
        try:
            items = stored.items() if isinstance(stored, dict) else ()
            options = ImportOptions(**{name: value for name, value in items if name in IMPORT_OPTION_FIELDS})
        except InputError:
            options = DEFAULT_IMPORT_OPTIONS
        request = _ImportRequest(
            self._pasted_source or self._resolve_path(data.origin["path"]), options, is_reload=True
        )
        (self._open_preview if review else self._start_import)(request)

    def cancel_job(self) -> None:
        if self._job:
            self._job.cancel()

    def _on_document_replaced(self) -> None:
        self.cancel_job()
        self._pasted_source = None

    def _resolve_path(self, stored: str) -> Path:
        """Return the `stored` path, or if it is missing, the file of that name in the project's directory."""
        project, name = self._document.path, stored.replace("\\", "/").rpartition("/")[2]
        if project and not Path(stored).exists() and (project.parent / name).exists():
            return project.parent / name
        return Path(stored)

    def _start_job(
        self,
        make_steps: Callable[[], Iterable[Step[Any]]],
        on_done: Callable[[Any], object],
        source: object,
        effect: Effect | None = None,
    ) -> None:
        self.cancel_job()
        on_error = partial(self._on_failed, source)
        self._job = self._worker.start_job(
            make_steps, on_done=on_done, on_error=on_error, on_stop=self.cancel_job, effect=effect
        )

    def _on_failed(self, source: object, error: InputError | None) -> None:
        if isinstance(source, Path) and source in recent_files.load_paths() and not source.exists():
            recent_files.remove_path(source)
        self.failed.emit(error)

    def _start_import(self, request: _ImportRequest) -> None:
        steps = partial(iter_import_steps, request.source, request.options)
        effect = Effect.EDIT if request.is_reload else None
        self._start_job(steps, partial(self._on_import_done, request), request.source, effect)

    def _on_import_done(self, request: _ImportRequest, result: ReadContext) -> None:
        is_resolved = result.table is not None and (request.reviewed or request.is_reload)
        if isinstance(result.error, AmbiguousInputError) and not is_resolved:
            self._open_preview(request, result.error)
        elif result.table is None:
            self._on_failed(request.source, result.error)
        elif result.assumptions and not is_resolved:
            self._open_preview(request, result.assumptions[0])
        elif request.is_reload:
            self._apply_reload(request, result)
        elif self._confirm_close():
            source = request.source
            name = get_table_name(source) if isinstance(source, Path) else translate("Pasted data")
            study = Study(Dataset(result.table, name, _build_origin(request)))
            self._document.reset_study(study, modified=isinstance(source, PastedText))
            if isinstance(source, Path):
                recent_files.add_path(source)
            else:
                self._pasted_source = source
                self.source_changed.emit()
            self.emit_notes(result.notes, _MAX_IMPORT_NOTES)

    def _apply_reload(self, request: _ImportRequest, result: ReadContext) -> None:
        previous, table = self._document.study.data, result.table
        assert previous is not None and table is not None

        def iter_steps() -> Iterator[Step[tuple[Dataset, Sequence[Message]]]]:
            yield Step(previous.reload_source(table, _build_origin(request)))

        def on_done(reloaded: tuple[Dataset, Sequence[Message]]) -> None:
            if self._document.study.data is not previous:  # edited meanwhile
                self._apply_reload(request, result)
                return
            self._document.apply_edit(replace(self._document.study, data=reloaded[0]), Message("Reload data"))
            assumptions = [] if request.reviewed else [assumption.text for assumption in result.assumptions]
            self.emit_notes([*assumptions, *reloaded[1], *result.notes], _MAX_IMPORT_NOTES)

        self._start_job(iter_steps, on_done, request.source, Effect.EDIT)

    def _open_preview(self, request: _ImportRequest, ambiguity: AmbiguousInputError | None = None) -> None:
        from nnsel_gui.ui.files.preview import PreviewDialog

        self.cancel_job()
        dialog = PreviewDialog(self._window, self._worker, request.source, request.options, ambiguity)
        dialog.accepted.connect(lambda: self._start_import(request._replace(options=dialog.options, reviewed=True)))
        self._document.replaced.connect(dialog.reject)
        dialog.open()

    def _on_project_loaded(self, path: Path, project: OpenedProject) -> None:
        document = self._document
        revision = document.base_revision
        if not self._confirm_close():
            return
        if document.path == path and document.base_revision not in (revision, project.revision):
            return  # `confirm_close` saved over the file, so `project` is stale
        document.reset_study(project.study, path, project.pages, base_revision=project.revision)
        recent_files.add_path(path)
        self.emit_notes(describe_resets(project.resets))

    def emit_notes(self, notes: Sequence[Message], max_count: int | None = None) -> None:
        """Emit the first `max_count` of `notes` as one notice, with the number of the others."""
        if notes:
            count = len(notes) - len(notes[:max_count])
            remainder = Message(t"There is {count} more note.", t"There are {count} more notes.", count=count)
            self.import_notice.emit(join_sentences(notes[0], *notes[1:max_count], remainder if count else None))


def _build_origin(request: _ImportRequest) -> dict[str, Any]:
    path = {"path": str(request.source)} if isinstance(request.source, Path) else {}
    return {**path, "options": request.options.to_json()}
