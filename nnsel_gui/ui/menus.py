"""The menu bar, which makes every command available from the keyboard."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMainWindow, QMenu

from nnsel_gui.analysis.registry import TABS
from nnsel_gui.i18n import Message, translate
from nnsel_gui.presentation.lessons import load_lessons
from nnsel_gui.study.examples import load_examples
from nnsel_gui.study.study import Study
from nnsel_gui.ui.appearance import Appearance
from nnsel_gui.ui.document import Document
from nnsel_gui.ui.exporting.controller import ExportController
from nnsel_gui.ui.files.actions import FileActions
from nnsel_gui.ui.status_bar import StatusBar
from nnsel_gui.ui.widgets import create_action, escape_mnemonics, populate_on_show
from nnsel_gui.ui.workbench import Workbench


class Menus(QObject):
    """Fills the menu bar of `window`. Commands that the main window implements are signals."""

    example_selected = Signal(object)
    lesson_selected = Signal(object)
    synthetic_study_requested = Signal()
    help_requested = Signal(str)  # the file name of a manual page, or "" for the current one
    workbench_requested = Signal()
    welcome_toggled = Signal()

    def __init__(
        self,
        window: QMainWindow,
        document: Document,
        workbench: Workbench,
        files: FileActions,
        exporter: ExportController,
        appearance: Appearance,
        status_bar: StatusBar,
    ) -> None:
        super().__init__(window)
        self._window, self._document, self._workbench, self._files = window, document, workbench, files
        add_menu = window.menuBar().addMenu
        self._build_file_menu(add_menu(translate("&File")), exporter)
        self._build_edit_menu(add_menu(translate("&Edit")), exporter)
        data, models, analysis = map(add_menu, (translate("&Data"), translate("&Models"), translate("&Analysis")))
        data.addActions(workbench.data_pane.get_menu_actions())
        populate_on_show(models, workbench.builder.populate_menu)
        self._build_analysis_menu(analysis, status_bar.stop_action)
        self._bind_enabled_state(_has_data, data.menuAction())
        self._bind_enabled_state(_is_open, models.menuAction(), analysis.menuAction())
        self._build_view_menu(add_menu(translate("&View")), appearance)
        self._build_help_menu(add_menu(translate("&Help")))

    def _bind_enabled_state(self, predicate: Callable[[Study], bool], *actions: QAction) -> None:
        def update_enabled() -> None:
            for action in actions:
                action.setEnabled(predicate(self._document.study))

        self._document.changed.connect(update_enabled)
        update_enabled()

    def _commit_before(self, command: Callable[[], object]) -> Callable[[], object]:
        """Wrap a `command` that reads the study, so that typed text and queued edits are applied first."""
        return lambda: self._files.pending_work.commit_edits() and command()

    def _build_file_menu(self, menu: QMenu, exporter: ExportController) -> None:
        menu.addActions(self._files.get_menu_actions())
        menu.addSeparator()
        submenu = menu.addMenu(translate("Open an e&xample"))
        for example in load_examples().values():
            create_action(submenu, escape_mnemonics(example.title), partial(self.example_selected.emit, example))
        create_action(menu, Message("Simulate &without data"), self.synthetic_study_requested.emit)
        menu.addSeparator()
        write_report = self._commit_before(exporter.choose_report_path)
        report_action = create_action(menu, Message("Wri&te a report…"), write_report, "Ctrl+E")
        report_action.setIconText(translate("Report…"))
        self._workbench.results.report_button.setDefaultAction(report_action)
        self._bind_enabled_state(_has_models, report_action)
        submenu = menu.addMenu(translate("&Export the data"))
        for text, all_rows in ((Message("Rows in &use…"), False), (Message("&All rows…"), True)):
            create_action(submenu, text, self._commit_before(partial(exporter.choose_data_path, all_rows)))
        self._bind_enabled_state(_has_data, submenu.menuAction())
        menu.addSeparator()
        create_action(menu, Message("&Quit"), self._window.close, "Ctrl+Q")

    def _build_edit_menu(self, menu: QMenu, exporter: ExportController) -> None:
        undo = self._document.undo_stack.createUndoAction(menu, translate("&Undo"))
        redo = self._document.undo_stack.createRedoAction(menu, translate("&Redo"))
        undo.setShortcuts(QKeySequence.StandardKey.Undo)
        redo.setShortcuts([QKeySequence("Ctrl+Y"), QKeySequence("Ctrl+Shift+Z")])
        menu.addActions([undo, redo])
        menu.addSeparator()
        copy_python = create_action(menu, Message("Copy as &Python"), self._commit_before(exporter.copy_python_script))
        copy_r = create_action(menu, Message("Copy &as R"), self._commit_before(exporter.copy_r_script))
        self._bind_enabled_state(_has_models, copy_python)
        self._bind_enabled_state(lambda study: _has_data(study) and _has_models(study), copy_r)

    def _build_analysis_menu(self, menu: QMenu, stop_action: QAction) -> None:
        results = self._workbench.results

        def show_page(select_page: Callable[[], None]) -> None:
            select_page()
            self.workbench_requested.emit()
            results.tab_bar.setFocus()

        for index, (title, analyses) in enumerate(TABS.items()):
            text, shortcut = escape_mnemonics(title), f"Ctrl+{index + 1}"
            tab_action = create_action(self, text, partial(show_page, partial(results.show_tab, index)), shortcut)
            self._bind_enabled_state(_is_open, tab_action)
            if len(analyses) == 1:
                menu.addAction(tab_action)
                continue
            self._window.addAction(tab_action)
            submenu = menu.addMenu(f"{text}\t{QKeySequence(shortcut).toString()}")
            for analysis in analyses:
                callback = partial(show_page, partial(results.show_analysis, analysis))
                create_action(submenu, escape_mnemonics(analysis.title), callback)
        menu.addSeparator()
        menu.addActions([results.start_action, stop_action])

    def _build_view_menu(self, menu: QMenu, appearance: Appearance) -> None:
        appearance.populate_menu(menu)
        menu.addSeparator()
        self._bind_enabled_state(
            _is_open,
            create_action(menu, Message("Go to the ne&xt pane"), self._workbench.focus_next_pane, "F6"),
            create_action(menu, Message("Show or hide the data and &models"), self._workbench.toggle_sidebar, "F9"),
            create_action(menu, Message("Show or hide the &welcome screen"), self.welcome_toggled.emit),
        )

    def _build_help_menu(self, menu: QMenu) -> None:
        manual = create_action(menu, Message("&Manual"), partial(self.help_requested.emit, ""), "F1")
        manual.setShortcutContext(Qt.ShortcutContext.ApplicationShortcut)  # in the data window too
        submenu = menu.addMenu(translate("&Lessons"))
        for lesson in load_lessons():
            create_action(submenu, escape_mnemonics(lesson.title), partial(self.lesson_selected.emit, lesson))
        create_action(menu, Message("&About nnsel"), partial(self.help_requested.emit, "about.md"))


def _is_open(study: Study) -> bool:
    return study != Study()


def _has_data(study: Study) -> bool:
    return study.data is not None


def _has_models(study: Study) -> bool:
    return bool(study.models)
