"""Applies the data widgets' edits to the document, and summarises columns, on the worker thread."""

from collections import deque
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import QObject, Signal

from nnsel_gui.core.errors import InputError
from nnsel_gui.core.progress import Step
from nnsel_gui.data.dataset import Dataset
from nnsel_gui.data.overlay import Overlay
from nnsel_gui.data.selection import RowSelection
from nnsel_gui.data.similar_levels import SimilarLevels
from nnsel_gui.data.summary import ColumnSummary, summarise_column
from nnsel_gui.data.table import Column
from nnsel_gui.i18n import DisplayText
from nnsel_gui.study.study import Study
from nnsel_gui.ui.document import Document
from nnsel_gui.ui.worker import Effect, Job, Worker

DatasetEdit = Callable[[Dataset], Dataset]
StudyEdit = Callable[[Study], Study]
ResultCallback = Callable[[InputError | None], object]  # receives None if the edit was applied
_CELLS_PER_STEP = 500_000
_CELLS_PER_COLUMN = 5000  # the fixed cost of summarising a column, in cells


@dataclass(frozen=True)
class DataSnapshot:
    """A data set with its overlay and selection computed, and the column summaries computed so far."""

    data: Dataset
    summaries: Mapping[Column, ColumnSummary]
    # Strong references: `Dataset` caches these weakly.
    overlay: Overlay
    selection: RowSelection


class _EditRequest(NamedTuple):
    change: StudyEdit
    undo_text: DisplayText
    on_result: ResultCallback


class DataEditor(QObject):
    data_changed = Signal()
    summaries_changed = Signal()
    failed = Signal(object)  # an InputError

    def __init__(self, document: Document, worker: Worker, parent: QObject) -> None:
        super().__init__(parent)
        self.document, self.worker = document, worker
        self.snapshot: DataSnapshot | None = None
        self._last_data: Dataset | None = None
        self._requests: deque[_EditRequest] = deque()
        self._edit_job: Job | None = None
        self._summary_job: Job | None = None
        document.replaced.connect(self._cancel_requests)
        document.changed.connect(self.sync_with_document)

    @property
    def data(self) -> Dataset | None:
        """The data set of the latest snapshot, which lags behind the document's while a job runs."""
        return self.snapshot.data if self.snapshot else None

    def get_summary(self, column: Column) -> ColumnSummary | None:
        return self.snapshot.summaries.get(column) if self.snapshot else None

    def get_similar_levels(self, column: Column) -> SimilarLevels | None:
        summary = self.get_summary(column)
        return summary.similar_levels if summary else None

    def get_warning(self, column: Column) -> DisplayText:
        """Return `column.issue`, or "" if all of its invalid cells are in unused rows."""
        row_mask = self.snapshot.selection.included if self.snapshot else ()
        in_use = not column.invalid_cells or any(row < len(row_mask) and row_mask[row] for row in column.invalid_cells)
        return (column.issue or "") if in_use else ""

    def submit_edit(self, change: DatasetEdit, undo_text: DisplayText, on_result: ResultCallback) -> None:
        """Queue an undoable edit. Edits are applied in submission order."""
        self.submit_study_edit(
            lambda study: replace(study, data=study.data and change(study.data)), undo_text, on_result
        )

    def submit_study_edit(self, change: StudyEdit, undo_text: DisplayText, on_result: ResultCallback) -> None:
        """Queue an edit of the data that changes models or settings too."""
        self._requests.append(_EditRequest(change, undo_text, on_result))
        if len(self._requests) == 1:
            self._start_edit()

    def sync_with_document(self) -> None:
        data, previous = self.document.study.data, self._last_data
        if data is previous:
            return
        self._last_data = data
        if self._summary_job:
            self._summary_job.cancel()
        if data is None or previous is None or data.source is not previous.source:
            self._cancel_requests()  # their row indices refer to the previous table
            self._set_snapshot(None)
        if data is not None:
            self._summary_job = self.worker.start_job(
                partial(_iter_snapshot_steps, data, self.snapshot),
                on_step=lambda step: self._set_snapshot(step.result),
                on_done=self._set_snapshot,
                on_error=self.failed.emit,
            )

    def _cancel_requests(self) -> None:
        self._requests.clear()
        if self._edit_job:
            self._edit_job.cancel()

    def _set_snapshot(self, snapshot: DataSnapshot | None) -> None:
        previous_data, self.snapshot = self.data, snapshot
        if self.data is not previous_data:
            self.data_changed.emit()
        self.summaries_changed.emit()

    def _start_edit(self) -> None:
        if (base := self.document.study).data is None:
            self._requests.clear()
        elif self._requests:
            self._edit_job = self.worker.submit_call(
                partial(self._requests[0].change, base),
                partial(self._finish_edit, base),
                self._complete_request,
                effect=Effect.EDIT,
            )

    def _finish_edit(self, base: Study, changed: Study) -> None:
        if self.document.study is base:
            self.document.apply_edit(changed, self._requests[0].undo_text)
            self._complete_request(None)
        else:  # the study changed while the job ran
            self._start_edit()

    def _complete_request(self, error: InputError | None) -> None:
        request = self._requests.popleft()
        self._start_edit()
        request.on_result(error)
        if error:
            self.document.input_rejected.emit(error)


def _iter_snapshot_steps(data: Dataset, previous: DataSnapshot | None) -> Iterator[Step[DataSnapshot]]:
    overlay, selection = data.overlay, data.selection
    columns, row_mask = overlay.table.columns, selection.included
    summaries: dict[Column, ColumnSummary] = {}
    if previous and (previous.selection.included == row_mask).all():
        summaries = {c: previous.summaries[c] for c in columns if c in previous.summaries}
    cost = 0
    for column in columns:
        if column not in summaries:
            if (cost := cost + len(row_mask) + _CELLS_PER_COLUMN) > _CELLS_PER_STEP:
                cost = 0
                yield Step(DataSnapshot(data, dict(summaries), overlay, selection))
            summaries[column] = summarise_column(column, row_mask)
    yield Step(DataSnapshot(data, summaries, overlay, selection))
