"""The lesson, data, models and results panes in one splitter."""

from functools import partial

from PySide6.QtCore import QByteArray, QSettings, Qt
from PySide6.QtGui import QFontMetrics, QGuiApplication
from PySide6.QtWidgets import QSplitter

from nnsel_gui.core.progress import Step
from nnsel_gui.presentation.lessons import Lesson
from nnsel_gui.presentation.overview import StudyOverview, iter_overview_steps
from nnsel_gui.ui.builder.pane import BuilderPane
from nnsel_gui.ui.data.pane import DataPane
from nnsel_gui.ui.document import Document
from nnsel_gui.ui.lesson_panel import LessonPanel
from nnsel_gui.ui.results.pane import ResultsPane
from nnsel_gui.ui.results.run_manager import RunManager
from nnsel_gui.ui.worker import Job, Worker

_SIDEBAR_WIDTH_CHARS = 43
_MIN_SIDEBAR_WIDTH = 320  # margins and histograms do not scale down with a small font, such as Windows'
_MAX_SIDEBAR_FRACTIONS = (0.24, 0.3)  # initial maximum widths of the lesson panel and the sidebar


def _compute_sidebar_width() -> int:
    char_width = QFontMetrics(QGuiApplication.font()).horizontalAdvance("0")
    return max(_MIN_SIDEBAR_WIDTH, _SIDEBAR_WIDTH_CHARS * char_width)


class Workbench(QSplitter):
    def __init__(self, document: Document, worker: Worker) -> None:
        super().__init__()
        self._document, self._worker = document, worker
        self._overview_job: Job | None = None
        self.runs = RunManager(document, worker, self)
        self.data_pane = DataPane(document, worker)
        self.builder = BuilderPane(document, worker)
        self.results = ResultsPane(document, worker, self.runs)
        self.lesson_panel = LessonPanel()
        self._sidebar = QSplitter(Qt.Orientation.Vertical)
        self._sidebar.addWidget(self.data_pane)
        self._sidebar.addWidget(self.builder)
        self._sidebar.setSizes([310, 390])
        for pane in (self.lesson_panel, self._sidebar, self.results):
            self.addWidget(pane)
        self.setStretchFactor(2, 1)
        self.setChildrenCollapsible(False)
        sidebar_width = _compute_sidebar_width()
        self.setSizes([sidebar_width, sidebar_width, 2 * sidebar_width])
        for key, splitter in self._get_splitters().items():
            if isinstance(state := QSettings().value(key), QByteArray):
                splitter.restoreState(state)
        signals = self.results.signals
        signals.row_requested.connect(self.data_pane.show_row)
        signals.exclusion_requested.connect(self.data_pane.exclude_row)
        signals.column_requested.connect(self.data_pane.show_column)
        signals.type_confirmed.connect(self.data_pane.confirm_column_type)
        signals.row_selection_requested.connect(self.data_pane.request_row_selection)
        signals.model_requested.connect(self.builder.add_model)
        self.builder.show_requested.connect(self._sidebar.show)
        self.lesson_panel.finished.connect(self.end_lesson)
        document.changed.connect(self._on_study_changed)

    def toggle_sidebar(self) -> None:
        """Show or hide the data and models panes."""
        self._sidebar.setVisible(self._sidebar.isHidden())
        self.resize_sidebars()

    def start_lesson(self, lesson: Lesson) -> None:
        """Show the lesson panel instead of the sidebar."""
        self._sidebar.hide()
        self.lesson_panel.start_lesson(lesson)
        self.resize_sidebars()

    def end_lesson(self) -> None:
        if not self.lesson_panel.isHidden():
            self.lesson_panel.hide()
            self._sidebar.show()
            self.resize_sidebars()

    def focus_next_pane(self) -> None:
        focus_targets = {
            self.lesson_panel: self.lesson_panel.next_button,
            self.data_pane: self.data_pane.column_list,
            self.builder: self.builder.grid,
            self.results: self.results.tab_bar,
        }
        if panes := [pane for pane in focus_targets if pane.isVisible()]:
            focused = self.window().focusWidget()
            current = next((index for index, pane in enumerate(panes) if pane.isAncestorOf(focused)), -1)
            focus_targets[panes[(current + 1) % len(panes)]].setFocus(Qt.FocusReason.TabFocusReason)

    def resize_sidebars(self) -> None:
        """Resize the lesson panel and the sidebar for the current font."""
        width = self.window().width()
        widths = [min(_compute_sidebar_width(), round(fraction * width)) for fraction in _MAX_SIDEBAR_FRACTIONS]
        used_width = widths[0] * (not self.lesson_panel.isHidden()) + widths[1] * (not self._sidebar.isHidden())
        self.setSizes([*widths, width - used_width])

    def save_layout(self) -> None:
        for key, splitter in self._get_splitters().items():
            QSettings().setValue(key, splitter.saveState())

    def _get_splitters(self) -> dict[str, QSplitter]:
        return {"layout/panes": self, "layout/left": self._sidebar}

    def _on_study_changed(self) -> None:
        self.data_pane.setVisible(self._document.study.data is not None)
        self.lesson_panel.show_models(self._document.study.models)
        if self._overview_job:
            self._overview_job.cancel()
        self._overview_job = self._worker.start_job(
            partial(iter_overview_steps, self.runs.workspace),
            on_step=self._on_overview_step,
            on_done=self._on_overview_done,
        )

    def _on_overview_step(self, step: Step[StudyOverview]) -> None:
        if step.result:
            self.builder.show_overview(step.result)

    def _on_overview_done(self, overview: StudyOverview) -> None:
        self.builder.show_overview(overview)
        self.results.show_overview(overview)
        self.data_pane.set_rows_note(overview.sample_note)
        self.data_pane.show_structure(overview.structure, overview.error)
