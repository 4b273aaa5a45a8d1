"""The open study, its saved pages and its undo stack. Every edit goes through `Document`."""

from collections.abc import Mapping
from pathlib import Path
from weakref import WeakValueDictionary

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QUndoCommand, QUndoStack

from nnsel_gui.analysis.registry import ANALYSES
from nnsel_gui.i18n import DisplayText
from nnsel_gui.presentation.page import Page
from nnsel_gui.study.study import Study

SavedPages = Mapping[str, tuple[str, Page]]  # analysis id → its page key and finished page
_UNDO_LIMIT = 500


class Document(QObject):
    changed = Signal()  # `study` changed through an edit, an undo or a reset
    replaced = Signal()  # emitted by `reset_study` before `changed`
    opened = Signal()  # emitted by `reset_study` after `changed`
    save_state_changed = Signal()  # `path`, `saved_pages` or `is_modified` may differ
    input_rejected = Signal(object)  # the InputError of an entry that did not become an edit

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.study = Study()
        self.path: Path | None = None  # of the project file
        self.base_revision: str | None = None  # of that file, when it was last read or written
        self.saved_pages: SavedPages = {}
        # By analysis id and page key. The undo commands own the pages, which bounds their number.
        self._page_history = WeakValueDictionary[tuple[str, str], Page]()
        self.undo_stack = QUndoStack(self)
        self.undo_stack.setUndoLimit(_UNDO_LIMIT)
        self._saved_state: tuple[Study | None, SavedPages] = (self.study, self.saved_pages)

    @property
    def is_modified(self) -> bool:
        """Whether `study` or `saved_pages` differs from the last saved state."""
        study, pages = self._saved_state
        return study != self.study or _identify_pages(pages) != _identify_pages(self.saved_pages)

    def apply_edit(self, study: Study, text: DisplayText, *, merge_key: object = None) -> None:
        """Push an undo command named `text`. Consecutive edits with the same `merge_key` are merged."""
        if study != self.study:
            self.undo_stack.push(_ReplaceStudyCommand(self, study, str(text).replace("&", "&&"), merge_key))

    def reset_study(
        self,
        study: Study,
        path: Path | None = None,
        pages: SavedPages | None = None,
        *,
        modified: bool = False,
        base_revision: str | None = None,
    ) -> None:
        """Replace the study and clear the undo stack."""
        self.undo_stack.clear()
        self.study, self.path, self.saved_pages = study, path, pages or {}
        self.base_revision = base_revision
        self._page_history.clear()
        self._saved_state = (None if modified else study, self.saved_pages)
        self.replaced.emit()
        self._set_study(study)
        self.opened.emit()

    def store_page(self, analysis_id: str, page_key: str, page: Page) -> None:
        if self.saved_pages.get(analysis_id, ("", None))[1] is not page:
            self.saved_pages = {**self.saved_pages, analysis_id: (page_key, page)}
            self.save_state_changed.emit()

    def mark_saved(self, path: Path, study: Study, pages: SavedPages, revision: str | None) -> None:
        """Record that `study` and `pages` were written to `path`. The document may have changed since."""
        self.path, self.base_revision, self._saved_state = path, revision, (study, pages)
        self.save_state_changed.emit()

    def _restore_pages(self) -> None:
        """Replace each stale saved page with one from the page history whose key matches the study."""
        for analysis_id, (key, page) in self.saved_pages.items():
            self._page_history[analysis_id, key] = page
        for analysis_id in self.saved_pages.keys() & ANALYSES.keys():
            key = ANALYSES[analysis_id].compute_page_key(self.study)
            if (earlier_page := self._page_history.get((analysis_id, key))) is not None:
                self.saved_pages = {**self.saved_pages, analysis_id: (key, earlier_page)}

    def _set_study(self, study: Study) -> None:
        self.study = study
        self._restore_pages()
        self.changed.emit()
        self.save_state_changed.emit()


def _identify_pages(pages: SavedPages) -> dict[str, int]:
    """Pages hold arrays, so they are compared by identity."""
    return {analysis_id: id(page) for analysis_id, (_, page) in pages.items()}


class _ReplaceStudyCommand(QUndoCommand):
    def __init__(self, document: Document, after: Study, text: str, merge_key: object) -> None:
        super().__init__(text)
        self._document, self._merge_key = document, merge_key
        self._before, self._after = document.study, after
        # Strong references for the document's page history.
        self._pages_before = self._pages_after = document.saved_pages

    def redo(self) -> None:
        self._pages_before = self._document.saved_pages
        self._document._set_study(self._after)

    def undo(self) -> None:
        self._pages_after = self._document.saved_pages
        self._document._set_study(self._before)

    def id(self) -> int:
        return -1 if self._merge_key is None else 1

    def mergeWith(self, other: QUndoCommand) -> bool:
        if not isinstance(other, _ReplaceStudyCommand) or other._merge_key is not self._merge_key:
            return False
        self._after = other._after
        return True
