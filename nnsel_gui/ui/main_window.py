"""The main window, which shows the welcome screen or the workbench."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QByteArray, QSettings, QSize
from PySide6.QtGui import QCloseEvent, QIcon
from PySide6.QtWidgets import QMainWindow, QStackedWidget, QVBoxLayout, QWidget

from nnsel_gui.analysis.monte_carlo import create_synthetic_study
from nnsel_gui.analysis.registry import ANALYSES
from nnsel_gui.analysis.selection import get_command_analyses
from nnsel_gui.i18n import Message
from nnsel_gui.presentation.lessons import Lesson, LessonStep
from nnsel_gui.study.examples import RESOURCE_DIRECTORY, Example
from nnsel_gui.study.study import Study
from nnsel_gui.ui.appearance import Appearance
from nnsel_gui.ui.banner import Banner
from nnsel_gui.ui.document import Document
from nnsel_gui.ui.exporting.controller import ExportController
from nnsel_gui.ui.files import recent_files
from nnsel_gui.ui.files.actions import FileActions
from nnsel_gui.ui.menus import Menus
from nnsel_gui.ui.status_bar import StatusBar
from nnsel_gui.ui.welcome import WelcomeScreen
from nnsel_gui.ui.widgets import add_items
from nnsel_gui.ui.workbench import Workbench
from nnsel_gui.ui.worker import Job, Worker

if TYPE_CHECKING:
    from nnsel_gui.ui.help_window import HelpWindow


class MainWindow(QMainWindow):
    def __init__(self) -> None:
        super().__init__()
        self.appearance = Appearance(self)
        self.setWindowIcon(QIcon(str(RESOURCE_DIRECTORY / "icons" / "nnsel.svg")))
        self.document, self.worker = Document(self), Worker(self)
        self.banner, self.status_bar = Banner(), StatusBar(self.worker)
        self.welcome = WelcomeScreen(self.windowIcon())
        self.workbench = Workbench(self.document, self.worker)
        self.files = FileActions(self, self.document, self.worker)
        self.exporter = ExportController(self, self.document, self.workbench.runs, self.worker)
        self.menus = Menus(
            self, self.document, self.workbench, self.files, self.exporter, self.appearance, self.status_bar
        )
        self.help_window: HelpWindow | None = None
        self._load_job: Job | None = None
        self._is_loading_step = False  # True while a lesson step resets the document
        self._screens = QStackedWidget()
        self._build_layout()
        self._connect_signals()
        self._update_title()
        self.show_welcome()

    def show_welcome(self) -> None:
        self.welcome.show_recent_files(recent_files.load_paths())
        self._screens.setCurrentWidget(self.welcome)
        self.welcome.focus_default_button()

    def show_workbench(self) -> None:
        self._screens.setCurrentWidget(self.workbench)
        self.workbench.results.show_analysis(self.workbench.results.analysis)

    def open_example(self, example: Example) -> None:
        self._load_study(example.load_study, self._replace_study)

    def open_synthetic_study(self) -> None:
        self._load_study(create_synthetic_study, self._replace_study)

    def start_lesson(self, lesson: Lesson) -> None:
        if self.files.confirm_close():
            self.document.reset_study(Study())
            self.workbench.start_lesson(lesson)

    def show_help(self, page: str = "") -> None:
        from nnsel_gui.ui.help_window import HelpWindow

        self.help_window = self.help_window or HelpWindow(self)
        self.help_window.open_page(page)

    def closeEvent(self, event: QCloseEvent) -> None:
        if not self.files.confirm_close():
            event.ignore()
            return
        QSettings().setValue("layout/window", self.saveGeometry())
        self.workbench.save_layout()
        self.files.close()
        self.hide()  # `shut_down` blocks until the current step ends
        self.worker.shut_down()
        event.accept()

    def _build_layout(self) -> None:
        self._screens.addWidget(self.welcome)
        self._screens.addWidget(self.workbench)
        central_widget = QWidget()
        layout = QVBoxLayout(central_widget)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        add_items(layout, self.banner, (self._screens, 1))
        self.setCentralWidget(central_widget)
        self.setStatusBar(self.status_bar)
        self.resize(QSize(1366, 768).boundedTo(self.screen().availableSize() - QSize(0, 32)))
        if isinstance(geometry := QSettings().value("layout/window"), QByteArray):
            self.restoreGeometry(geometry)

    def _connect_signals(self) -> None:
        self.welcome.open_requested.connect(self.files.choose_file)
        self.welcome.paste_requested.connect(self.files.paste_data)
        self.welcome.file_selected.connect(self.files.open_file)
        for source in (self.welcome, self.menus):
            source.example_selected.connect(self.open_example)
            source.synthetic_study_requested.connect(self.open_synthetic_study)
            source.lesson_selected.connect(self.start_lesson)
        self.menus.help_requested.connect(self.show_help)
        self.menus.workbench_requested.connect(self.show_workbench)
        self.menus.welcome_toggled.connect(self._toggle_welcome)
        self.workbench.results.signals.export_requested.connect(self.exporter.open_plot_dialog)
        self.workbench.builder.show_requested.connect(self.show_workbench)
        self.workbench.lesson_panel.step_selected.connect(self._on_step_selected)
        self.workbench.results.signals.status_message.connect(self.status_bar.show_status)
        self.appearance.zoom_changed.connect(self.workbench.resize_sidebars)
        self.files.failed.connect(self.banner.show_error)
        self.files.import_notice.connect(self.banner.show_warning)
        self.files.status_message.connect(self.status_bar.show_status)
        self.exporter.failed.connect(self.banner.show_error)
        self.files.pending_work.register_export(lambda: self.exporter.is_writing, self.exporter.failed)
        self.exporter.status_message.connect(self.status_bar.show_status)
        self.exporter.report_written.connect(self.banner.show_file_link)
        self.exporter.data_written.connect(self.banner.show_file_link)
        self.document.replaced.connect(self._cancel_loading)
        self.document.opened.connect(self._on_document_opened)
        self.document.save_state_changed.connect(self._update_title)

    def _toggle_welcome(self) -> None:
        (self.show_workbench if self._screens.currentWidget() is self.welcome else self.show_welcome)()

    def _load_study(self, build_study: Callable[[], Study], on_done: Callable[[Study], object]) -> None:
        self._cancel_loading()
        self._load_job = self.worker.submit_call(build_study, on_done, self.banner.show_error)

    def _replace_study(self, study: Study) -> None:
        """Ask only once `study` has loaded, so that edits made during the load count."""
        if self.files.confirm_close():
            self.document.reset_study(study)

    def _cancel_loading(self) -> None:
        if self._load_job:
            self._load_job.cancel()

    def _on_step_selected(self, step: LessonStep) -> None:
        self._load_study(step.build_study, partial(self._show_step, step))

    def _show_step(self, step: LessonStep, study: Study) -> None:
        if not self.files.pending_work.commit_edits():
            return
        if self.document.is_modified:  # keep the user's edits on the undo stack
            self.document.apply_edit(study, Message("Lesson step"))
        else:
            self._is_loading_step = True
            self.document.reset_study(study)
            self._is_loading_step = False
        self.workbench.results.show_analysis(ANALYSES[step.show])
        self.show_workbench()
        self.workbench.results.view.page_view.scroll_to_top()
        self.workbench.lesson_panel.focus_default_button()
        if step.start:
            self.workbench.runs.start_run(ANALYSES[step.show], persistent=False)

    def _on_document_opened(self) -> None:
        self.banner.hide()
        if self._is_loading_step:
            return
        self.workbench.end_lesson()
        study = self.document.study
        if study == Study():
            self.workbench.runs.set_active_analysis(None)
            self.show_welcome()
            return
        self.workbench.results.show_analysis(get_command_analyses("compare" if study.data else "simulate")[0])
        self.show_workbench()
        focus_widget = self.workbench.results.tab_bar if study.models else self.workbench.builder.response_combo
        focus_widget.setFocus()

    def _update_title(self) -> None:
        path, data = self.document.path, self.document.study.data
        name = path.name if path else data.name if data else ""
        self.setWindowTitle(f"{name.replace('[*]', '[*][*]')}[*] – nnsel" if name else "nnsel[*]")
        self.setWindowModified(self.document.is_modified)
