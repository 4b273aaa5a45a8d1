"""Random UI actions. For a long run: python -m tests.ui.monkey ACTIONS [SEED]"""

import gc
import random
import sys
import tempfile
import time
from pathlib import Path

from PySide6.QtCore import QEvent, QTimer
from PySide6.QtWidgets import QApplication, QMessageBox, QWidget

from nnsel_gui.analysis.registry import ANALYSES
from nnsel_gui.analysis.workspace import Workspace
from nnsel_gui.core.errors import InputError
from nnsel_gui.core.progress import run_to_completion
from nnsel_gui.export.text import format_text_report
from nnsel_gui.presentation.lessons import load_lessons
from nnsel_gui.presentation.page import Page
from nnsel_gui.presentation.registry import describe_state
from nnsel_gui.presentation.report import Report, ReportSection
from nnsel_gui.storage import save_project
from nnsel_gui.storage.revision import read_revision
from nnsel_gui.study import settings
from nnsel_gui.study.examples import load_examples
from nnsel_gui.study.study import Study
from nnsel_gui.ui.application import create_application
from nnsel_gui.ui.main_window import MainWindow
from nnsel_gui.ui.results.run_manager import RunState
from nnsel_gui.ui.self_test import wait_until_idle
from tests.support import INPUTS_DIRECTORY
from tests.ui.helpers import click_cell, enter_text, find_tables

FILES = ("plain.csv", "missing_marks.csv", "awkward_names.csv", "second_sheet.xlsx", "nowhere.csv")
NUMBERS = ("", "0", "1", "2", "3", "7", "0.1", "0.5", "40", "300", "-1", "1e-9", "x")
RUN_TIMEOUT_SECONDS = 0.5


class MonkeyTester:
    def __init__(self, seed, directory):
        self.rng, self.directory, self.window = random.Random(seed), directory, None
        self.log, self.checked_count = [], 0
        self.reopen_window()
        self.dialog_timer = QTimer(interval=20, timeout=self.answer_dialog)
        self.dialog_timer.start()
        self.weights = {
            self.toggle_term: 14, self.trigger_menu_item: 8, self.enter_formula: 3, self.edit_data: 6,
            self.change_setting: 12, self.open_page: 14, self.click_button: 12,
            self.click_result: 6, self.undo_edit: 7, self.redo_edit: 3, self.open_random_study: 4,
            self.check_page: 10, self.reopen_window: 0.3,
        }  # fmt: skip

    def run_actions(self, action_count):
        for action in self.rng.choices(list(self.weights), self.weights.values(), k=action_count):
            self.log.append(action.__name__)
            action()
            self.process_events(self.rng.choice([0, 0, 0.005, 0.02]))
        self.check_page()

    def process_events(self, seconds):
        deadline = time.monotonic() + seconds
        while True:
            QApplication.processEvents()
            QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
            if time.monotonic() > deadline or not self.window.worker.is_busy:
                return
            time.sleep(0.002)

    def answer_dialog(self):
        if isinstance(box := QApplication.activeModalWidget(), QMessageBox):
            self.choose_random(b for b in box.buttons() if b is not box.defaultButton()).click()

    def choose_random(self, options):
        return self.rng.choice(list(options))

    def toggle_term(self):
        grid = self.window.workbench.builder.grid
        if grid.isVisible() and grid.item_model.terms:
            row = self.rng.randrange(len(grid.item_model.terms))
            click_cell(grid, row, self.rng.randrange(min(5, grid.item_model.columnCount())))

    def trigger_menu_item(self):
        builder = self.window.workbench.builder
        buttons = [b for b in (builder.term_button, *builder.formula_list.buttons) if b.isVisible()]
        menu = self.choose_random(buttons).menu() if buttons else None
        while menu:
            menu.aboutToShow.emit()
            items = [a for a in menu.actions() if not (a.isSeparator() or "…" in a.text())]
            item = self.choose_random(items) if items else None
            if not (menu := item and item.menu()) and item:
                item.trigger()

    def enter_formula(self):
        builder = self.window.workbench.builder
        if fields := [field for field in builder.formula_list.fields if field.isVisible()]:
            rhs = self.choose_random([".", "1", "0", ".^2", "(", "nothing"])
            enter_text(self.choose_random(fields), f"{self.choose_random(['y', 'log(y)', 'strength'])} ~ {rhs}")

    def edit_data(self):
        study = self.window.document.study
        if not (data := study.data):
            return
        name, row = self.choose_random(data.table.by_name), self.rng.randrange(data.table.row_count)
        edits = (
            lambda: data.with_rows_excluded([row]),
            lambda: data.with_rows_excluded(range(4 + row, data.table.row_count)),
            lambda: data.with_cell(name, row, self.choose_random(NUMBERS)),
            lambda: data.with_weights(self.choose_random([name, None])),
            lambda: data.with_filters([f"`{name}` > {self.choose_random(NUMBERS)}"]),
            lambda: data.with_kind(name, self.choose_random(["factor", "number"])),
        )
        try:
            edited = self.choose_random(edits)()
        except InputError:
            return
        self.window.document.apply_edit(Study(edited, study.models, study.settings), "Edit")

    def change_setting(self):
        form = self.window.workbench.results.view.form
        form.advanced_button.setChecked(self.rng.random() < 0.5)
        if not (controls := [c for c in form.controls.values() if c.isVisible()]):
            return
        control = self.choose_random(controls)
        match control.setting:
            case settings.BooleanSetting():
                control.editor.click()
            case settings.ChoiceSetting():
                control.submit_value(control.editor.itemData(self.choose_random(range(control.editor.count()))))
            case settings.MultiChoiceSetting():
                control.submit_value(self.choose_random([*control.setting.get_options(settings.StudyNames()), ""]))
            case settings.NamedNumbersSetting() if control.table.rowCount():
                control.table.item(0, 0).setText(self.choose_random(NUMBERS))
            case _:
                control.submit_value(self.choose_random([*NUMBERS, "1-6"]))

    def open_page(self):
        self.window.workbench.results.show_analysis(self.choose_random(ANALYSES.values()))
        self.window.show_workbench()

    def click_button(self):
        view = self.window.workbench.results.view
        buttons = [*[view.start_button] * 3, view.pause_button, view.stop_button, view.more_draws_button]
        if (button := self.choose_random(buttons)).isVisible():
            button.click()

    def click_result(self):
        if visible_tables := [t for t in find_tables(self.window) if t.isVisible() and t.model().rowCount()]:
            model = (table := self.choose_random(visible_tables)).model()
            column_index = self.rng.randrange(model.columnCount())
            model.sort(column_index)
            click_cell(table, self.rng.randrange(model.rowCount()), column_index)

    def undo_edit(self):
        self.window.document.undo_stack.undo()

    def redo_edit(self):
        self.window.document.undo_stack.redo()

    def save_document(self):
        document, path = self.window.document, self.directory / "monkey.nnsel"
        save_project(path, document.study, document.saved_pages)
        document.mark_saved(path, document.study, document.saved_pages, read_revision(path))
        return path

    def open_random_study(self):
        window, saved = self.window, self.save_document()
        self.choose_random((
            lambda: window.files.open_file(saved),
            lambda: window.files.open_file(INPUTS_DIRECTORY / self.choose_random(FILES)),
            lambda: window.open_example(self.choose_random(load_examples().values())),
            lambda: window.open_example(self.choose_random(load_examples().values())),
            lambda: window.start_lesson(self.choose_random(load_lessons())),
            window.open_synthetic_study,
        ))()  # fmt: skip

    def reopen_window(self):
        self.close_window()
        self.window = MainWindow()
        self.window.show()
        self.window.open_example(self.choose_random(load_examples().values()))

    def close_window(self):
        if self.window:
            self.save_document()
            assert self.window.close()
            self.window.deleteLater()

    def check_page(self):
        """Assert that the displayed page equals one computed from a new workspace."""
        self.process_events(RUN_TIMEOUT_SECONDS)
        for job in self.window.worker.jobs:
            if job.on_stop:
                job.stop()
        wait_until_idle(self.window)
        view, study = self.window.workbench.results.view, self.window.document.study
        run = self.window.workbench.runs.get_run(view.analysis)
        if not view.isVisible() or run is None or run.state is RunState.STOPPED:
            return
        workspace = Workspace(study)
        try:
            page = describe_state(view.analysis, run_to_completion(view.analysis.iter_steps(workspace)), workspace)
        except InputError as error:
            assert not view.is_page_shown
            assert view.placeholder.get_message() == str(error)
        else:
            assert view.is_page_shown, view.placeholder.get_message()
            assert _format_page(view, view.page_view.page) == _format_page(view, page)
        self.checked_count += 1


def _format_page(view, page: Page):
    return format_text_report(Report("", Study(), (ReportSection(view.analysis, page),)))


def measure_footprint():
    """Return the resident megabytes (Linux only), the widget count and the Python object count."""
    gc.collect()
    megabytes = int(Path("/proc/self/statm").read_text().split()[1]) // 256
    widgets = sum(len(top.findChildren(QWidget)) for top in QApplication.topLevelWidgets())
    return megabytes, widgets, len(gc.get_objects())


def main(action_count, seed=1):
    exceptions = []
    sys.excepthook = lambda *exc_info: (exceptions.append(exc_info), sys.__excepthook__(*exc_info))
    with tempfile.TemporaryDirectory() as directory:
        create_application(["-platform", "offscreen"], Path(directory))
        monkey = MonkeyTester(seed, Path(directory))
        print("actions, pages checked, exceptions, MB, widgets, objects")
        for completed_count in range(500, action_count + 1, 500):
            monkey.run_actions(500)
            print(completed_count, monkey.checked_count, len(exceptions), *measure_footprint(), flush=True)
        monkey.close_window()
    return bool(exceptions)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
