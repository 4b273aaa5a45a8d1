"""Exports reports, data, plots and scripts from the window."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, QSettings, QTimer, Signal
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QWidget

from nnsel_gui.analysis.base import Analysis
from nnsel_gui.analysis.registry import ANALYSES, TABS
from nnsel_gui.core.errors import InputError
from nnsel_gui.core.progress import Step
from nnsel_gui.export.formats import DATA_FORMATS
from nnsel_gui.i18n import Message, join_sentences, translate
from nnsel_gui.presentation.execution import RunOutput, run_analyses
from nnsel_gui.presentation.figure import Figure
from nnsel_gui.study.source_files import list_source_paths
from nnsel_gui.study.study import Study
from nnsel_gui.ui.document import Document
from nnsel_gui.ui.files import prompts
from nnsel_gui.ui.files.recent_files import get_last_directory
from nnsel_gui.ui.results.run_manager import RunManager, RunState
from nnsel_gui.ui.worker import Effect, Worker, to_input_error


class ExportController(QObject):
    failed = Signal(object)  # an InputError
    status_message = Signal(object)  # a DisplayText
    report_written = Signal(Path)
    data_written = Signal(Path, object)  # with a Message that says what was written

    def __init__(self, window: QWidget, document: Document, runs: RunManager, worker: Worker) -> None:
        super().__init__(window)
        self._window, self._document, self._runs, self._worker = window, document, runs, worker
        self._pending_write: tuple[Path, Iterator[Step[Any]]] | None = None
        # Plots must be rendered on the UI thread, so a timer runs the report's steps.
        self._step_timer = QTimer(self, interval=0)
        self._step_timer.timeout.connect(self._write_next_step)

    @property
    def is_writing(self) -> bool:
        return self._pending_write is not None

    def choose_report_path(self) -> None:
        from nnsel_gui.export.reports import REPORT_FORMATS

        settings, data = QSettings(), self._document.study.data
        directory = Path(str(settings.value("report/folder", str(get_last_directory()))))
        name = translate(t"{data.name} report") if data else translate("nnsel report")
        path = prompts.choose_save_path(
            self._window,
            Message("Write a report"),
            directory / _to_file_name(name),
            REPORT_FORMATS,
            str(settings.value("report/suffix", ".docx")),
        )
        if path:
            settings.setValue("report/folder", str(path.parent))
            settings.setValue("report/suffix", path.suffix.lower())
            self.write_report(path)

    def write_report(self, path: Path) -> None:
        from nnsel_gui.export.reports import check_report_path

        project_path = self._document.path
        try:
            check_report_path(path, list_source_paths(self._document.study, project_path))
        except InputError as error:
            self.failed.emit(error)
            return
        analyses = self._list_report_analyses()
        finished = {
            analysis.id: page
            for analysis in analyses
            if (page := self._runs.get_page(analysis)) and not self._is_unfinished(analysis)
        }
        if not analyses:
            self.failed.emit(InputError(Message("There are no results to report yet.")))
            return
        self._worker.start_job(
            partial(run_analyses, self._runs.workspace, analyses, finished, with_json=False, opened_path=project_path),
            on_done=partial(self._begin_writing, path),
            on_error=self.failed.emit,
            on_stop=lambda: self.status_message.emit(Message("The report was not written.")),
            effect=Effect.EXPORT,
        )

    def choose_data_path(self, all_rows: bool) -> None:
        if (data := self._document.study.data) is None:
            return
        settings = QSettings()
        directory = Path(str(settings.value("data_export/directory", str(get_last_directory()))))
        path = prompts.choose_save_path(
            self._window,
            Message("Export all rows") if all_rows else Message("Export the rows in use"),
            directory / _to_file_name(translate(t"{data.name} edited")),
            DATA_FORMATS,
            str(settings.value("data_export/suffix", ".csv")),
        )
        if path:
            settings.setValue("data_export/directory", str(path.parent))
            settings.setValue("data_export/suffix", path.suffix.lower())
            self.write_data(path, all_rows)

    def write_data(self, path: Path, all_rows: bool) -> None:
        from nnsel_gui.export.data import iter_export_steps

        study = self._document.study
        assert study.data is not None
        source_paths = list_source_paths(study, self._document.path)
        self._worker.start_job(
            partial(iter_export_steps, path, study.data, source_paths, all_rows=all_rows),
            on_done=lambda exported: self.data_written.emit(path, join_sentences(exported.summary, *exported.notes)),
            on_error=self.failed.emit,
            on_stop=lambda: self.status_message.emit(Message("The data were not written.")),
            effect=Effect.EXPORT,
        )

    def open_plot_dialog(self, figure: Figure) -> None:
        from nnsel_gui.ui.exporting.plot_dialog import PlotExportDialog

        dialog = PlotExportDialog(figure, list_source_paths(self._document.study, self._document.path), self._window)
        dialog.finished.connect(dialog.deleteLater)
        dialog.open()

    def copy_python_script(self) -> None:
        from nnsel_gui.export.scripts import generate_python_script

        self._copy_script(
            partial(generate_python_script, analyses=self._list_report_analyses()), Message("Copied a Python script.")
        )

    def copy_r_script(self) -> None:
        from nnsel_gui.export.scripts import generate_r_script

        self._copy_script(generate_r_script, Message("Copied an R script."))

    def _is_unfinished(self, analysis: Analysis[Any]) -> bool:
        run = self._runs.get_run(analysis)
        if run is None or run.state is RunState.DONE:
            return False
        return run.state is RunState.RUNNING or not analysis.requires_manual_start

    def _list_report_analyses(self) -> list[Analysis[Any]]:
        """List each tab's first analysis, the other visited ones, and the manual runs that have ended."""
        return [analysis for analysis in ANALYSES.values() if self._is_in_report(analysis)]

    def _is_in_report(self, analysis: Analysis[Any]) -> bool:
        if analysis.requires_manual_start:
            return self._runs.get_page(analysis) is not None and not self._is_unfinished(analysis)
        run = self._runs.get_run(analysis)
        if (run and run.error) or (analysis.command == "compare" and self._document.study.data is None):
            return False
        is_first_page = analysis.command == "compare" and any(analysis is tab[0] for tab in TABS.values())
        return is_first_page or analysis.id in self._runs.visited_ids

    def _copy_script(self, generate: Callable[[Study], str], confirmation: Message) -> None:
        def on_generated(script: str) -> None:
            QGuiApplication.clipboard().setText(script)
            self.status_message.emit(confirmation)

        self._worker.submit_call(
            partial(generate, self._document.study), on_generated, self.failed.emit, effect=Effect.EXPORT
        )

    def _begin_writing(self, path: Path, outcome: RunOutput) -> None:
        from nnsel_gui.export.reports import iter_report_steps

        while self._pending_write:  # complete the previous report first
            self._write_next_step()
        self._pending_write = (path, iter(iter_report_steps(path, outcome.report)))
        self._step_timer.start()

    def _write_next_step(self) -> None:
        if self._pending_write is None:
            self._step_timer.stop()
            return
        (path, steps), self._pending_write = self._pending_write, None
        try:
            step = next(steps, None)
        except (InputError, OSError) as error:
            self.status_message.emit("")
            self.failed.emit(to_input_error(error))
            return
        if step is None:
            self.status_message.emit("")
            self.report_written.emit(path)
        else:
            self._pending_write = (path, steps)
            self.status_message.emit(Message(t"Writing the report: {step.completed} of {step.total}"))


def _to_file_name(title: str) -> str:
    return re.sub(r'[.\\/:*?"<>|]', " ", title)
