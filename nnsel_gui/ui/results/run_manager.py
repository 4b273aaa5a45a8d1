"""Starts and cancels runs of analyses, and builds their pages."""

from dataclasses import dataclass
from enum import Enum, auto
from functools import cache, partial
from typing import Any

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from nnsel_gui.analysis.base import Analysis
from nnsel_gui.analysis.workspace import Workspace
from nnsel_gui.core.errors import InputError
from nnsel_gui.core.progress import Step
from nnsel_gui.presentation.page import Page
from nnsel_gui.presentation.registry import describe_state
from nnsel_gui.ui.document import Document
from nnsel_gui.ui.files import prompts
from nnsel_gui.ui.worker import Effect, Job, Worker

_MAX_CACHED_RUNS = 6


class RunState(Enum):
    RUNNING = auto()
    STOPPED = auto()
    DONE = auto()
    FAILED = auto()


@dataclass(eq=False)
class AnalysisRun:
    analysis: Analysis[Any]
    key: str  # the run key of its inputs
    is_persistent: bool  # whether its page is stored in the document
    state: RunState = RunState.RUNNING
    job: Job | None = None
    result: Any = None
    error: InputError | None = None
    page: Page | None = None
    page_source: tuple[str, Any] = ("", None)  # the page key and result that `page` was built from
    page_job: Job | None = None
    completed_count: int = 0  # the largest `Step.completed` of its results
    previous_run: AnalysisRun | None = None  # the ended run with the same key that it restarts
    replaces_page: bool = False  # whether a page for the same settings existed when it started

    @property
    def description_effect(self) -> Effect | None:
        """The effect of the page job: building an ended run's page changes the document's saved pages."""
        return Effect.EDIT if self.is_persistent and self.state is not RunState.RUNNING else None

    def cancel_jobs(self) -> None:
        for job in filter(None, (self.job, self.page_job)):
            job.cancel()
        self.job = self.page_job = self.result = None


class RunManager(QObject):
    """Runs are indexed by the key of their inputs, so a stale result is never returned."""

    updated = Signal()

    def __init__(self, document: Document, worker: Worker, parent: QWidget) -> None:
        super().__init__(parent)
        self._document, self._worker, self._parent = document, worker, parent
        self.workspace = Workspace(document.study)
        self.active_analysis: Analysis[Any] | None = None
        self.visited_ids: set[str] = set()  # the analyses that have been active
        self._runs: dict[tuple[str, str], AnalysisRun] = {}
        document.replaced.connect(self._on_document_replaced)
        document.changed.connect(self._on_study_changed)
        self._on_study_changed()

    def set_active_analysis(self, analysis: Analysis[Any] | None) -> None:
        """Keep `analysis` up to date, and suspend the other automatic runs."""
        self.active_analysis = analysis
        for run in self._runs.values():
            if run.job and not run.analysis.requires_manual_start:
                self._set_suspended(run.job, run.analysis is not analysis)
        if analysis is not None:
            self.visited_ids.add(analysis.id)
            if current := self.get_run(analysis):
                self._update_page(current)
            elif not analysis.requires_manual_start:
                self.start_run(analysis)
        self.updated.emit()

    def get_run(self, analysis: Analysis[Any]) -> AnalysisRun | None:
        return self._runs.get((analysis.id, self._get_keys(analysis)[0]))

    def get_page(self, analysis: Analysis[Any]) -> Page | None:
        """Return the page of `analysis` for the current study, or None if there is none yet."""
        key, run = self._get_keys(analysis)[1], self.get_run(analysis)
        if run is not None:
            return run.page if run.page_source[0] == key else None
        saved_key, saved_page = self._document.saved_pages.get(analysis.id, ("", None))
        return saved_page if saved_key == key else None

    def start_run(self, analysis: Analysis[Any], *, persistent: bool = True) -> None:
        run = AnalysisRun(analysis, self._get_keys(analysis)[0], persistent and analysis.requires_manual_start)
        if (previous := self.get_run(analysis)) and (previous.job or previous.result is None):
            self._discard_run(previous)
            previous = previous.previous_run
        run.previous_run, run.replaces_page = previous, self.get_page(analysis) is not None
        self._runs[analysis.id, run.key] = run
        run.job = self._worker.start_job(
            partial(analysis.iter_steps, self.workspace),
            on_step=partial(self._on_step, run),
            on_done=partial(self._on_done, run),
            on_error=partial(self._on_failed, run),
            on_stop=partial(self._on_stopped, run),
        )
        self.updated.emit()

    @staticmethod
    def _set_suspended(job: Job, suspended: bool) -> None:
        if suspended != job.is_suspended:
            job.is_suspended = suspended
            job.set_paused(suspended)

    def _on_study_changed(self) -> None:
        study = self._document.study
        self.workspace = Workspace(study, previous=self.workspace)
        self._get_keys = cache(lambda analysis: (analysis.compute_run_key(study), analysis.compute_page_key(study)))
        stale = [run for run in self._runs.values() if run is not self.get_run(run.analysis)]
        reusable = [r for r in stale if r.analysis.requires_manual_start and r.state is RunState.DONE]
        for run in set(stale) - set(reusable[-_MAX_CACHED_RUNS:]):
            self._discard_run(run)
        for run in self._runs.values():
            if run.analysis.requires_manual_start:
                self._update_page(run)
        self.set_active_analysis(self.active_analysis)

    def _on_document_replaced(self) -> None:
        self.visited_ids.clear()
        for run in list(self._runs.values()):
            self._discard_run(run)

    def _discard_run(self, run: AnalysisRun) -> None:
        run.cancel_jobs()
        del self._runs[run.analysis.id, run.key]

    def _on_step(self, run: AnalysisRun, step: Step[Any]) -> None:
        run.result, run.completed_count = step.result, max(run.completed_count, step.completed)
        if run.analysis is self.active_analysis:
            self._update_page(run)

    def _on_done(self, run: AnalysisRun, result: Any) -> None:
        run.result = result
        self._finish_run(run, RunState.DONE)

    def _on_stopped(self, run: AnalysisRun) -> None:
        """End `run`, unless its partial result would replace a more complete one."""
        if previous := run.previous_run:
            is_kept = previous.state is not RunState.DONE and run.completed_count > previous.completed_count
        elif run.replaces_page:  # a saved page does not record its progress
            is_kept = run.result is not None and prompts.confirm_replacing_result(self._parent)
        else:
            is_kept = True
        if is_kept:
            self._finish_run(run, RunState.STOPPED)
        elif run is self.get_run(run.analysis):  # a queued edit may have discarded it during the dialog
            self._discard_run(run)
            if previous:
                self._runs[run.analysis.id, run.key] = previous
                self._update_page(previous)
            self.updated.emit()

    def _on_failed(self, run: AnalysisRun, error: InputError) -> None:
        run.cancel_jobs()
        run.error, run.page = error, None
        self._finish_run(run, RunState.FAILED)

    def _finish_run(self, run: AnalysisRun, state: RunState) -> None:
        run.state, run.job, run.previous_run = state, None, None
        if run.page_job:
            run.page_job.effect = run.description_effect
        self._update_page(run)
        self.updated.emit()

    def _update_page(self, run: AnalysisRun) -> None:
        """Rebuild `run.page` from the latest result, with at most one page job at a time."""
        if run.result is None or run.page_job or run is not self.get_run(run.analysis):
            return
        key = self._get_keys(run.analysis)[1]
        if run.page_source[0] != key or run.page_source[1] is not run.result:
            run.page_job = self._worker.submit_call(
                partial(describe_state, run.analysis, run.result, self.workspace),
                partial(self._on_page_built, run, (key, run.result)),
                partial(self._on_failed, run),
                effect=run.description_effect,
            )
        elif run.page and run.is_persistent and run.state is not RunState.RUNNING:
            self._document.store_page(run.analysis.id, key, run.page)

    def _on_page_built(self, run: AnalysisRun, source: tuple[str, Any], page: Page) -> None:
        run.page, run.page_source, run.page_job = page, source, None
        self._update_page(run)
        self.updated.emit()
