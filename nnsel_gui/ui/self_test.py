"""`nnsel self-test`: detects a module, font or resource that is missing from an installation."""

import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from PySide6.QtCore import QEvent, QEventLoop
from PySide6.QtGui import QFontMetrics
from PySide6.QtWidgets import QApplication

from nnsel_gui.analysis.registry import ANALYSES
from nnsel_gui.core.linear_model.robust import CovarianceType
from nnsel_gui.core.methods import METHODS
from nnsel_gui.export.equations import render_equation_svg
from nnsel_gui.export.reports import REPORT_FORMATS, write_report
from nnsel_gui.export.reports.child_process import render_in_child_process
from nnsel_gui.i18n import Message, translate
from nnsel_gui.presentation.lessons import load_lessons
from nnsel_gui.presentation.page import Page, ResultTable
from nnsel_gui.presentation.report import Report
from nnsel_gui.readers.sample_files import check_sample_file, list_sample_files
from nnsel_gui.storage import open_project, save_project
from nnsel_gui.study.examples import get_example, load_examples
from nnsel_gui.study.settings import SETTINGS
from nnsel_gui.ui.application import create_application
from nnsel_gui.ui.main_window import MainWindow

_TIMEOUT_SECONDS = 300
_GLYPHS = "Aaz019²σλ−×±…"
# Settings under which every method is applicable.
_SETTINGS = {
    "criteria.all_criteria": True,
    "penalty": "3 * k",
    "training.training_rows": "1-6",
    "fits.predict": "density=30, adjusted_density=28",
}
# Some methods apply only to nested models, different response scales, robust covariances, a unit root or a series.
_RIVALS = ("strength ~ adjusted_density", "strength ~ .", "log(strength) ~ density")
_ROBUST_SETTINGS = [
    {"tests.covariance": covariance.value, "fits.standard_errors": covariance.value}
    | {"structure.group": "density" if covariance is CovarianceType.CLUSTER else "auto"}
    for covariance in CovarianceType
]
_EXTRA_COMPARISONS = [
    *((("strength ~ density", rival), settings) for rival in _RIVALS for settings in _ROBUST_SETTINGS),
    *(
        (("strength ~ density", _RIVALS[2]), {"tests.test": "cross_scale_j"} | settings)
        for settings in _ROBUST_SETTINGS
    ),
    (("strength ~ density", _RIVALS[1]), {"structure.time": "rows", "structure.error_model": "ar1"}),
    (("diff(strength) ~ 1", "strength ~ lag(strength)"), {}),
]


class SelfTestError(Exception):
    pass


def wait_until_idle(window: MainWindow) -> None:
    """Process events until no job is running and no report is being written."""
    deadline, idle_count = time.monotonic() + _TIMEOUT_SECONDS, 0
    while idle_count < 2:
        QApplication.processEvents(QEventLoop.ProcessEventsFlag.AllEvents, 20)
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        is_busy = window.worker.is_busy or window.exporter.is_writing
        idle_count = 0 if is_busy else idle_count + 1
        time.sleep(0.002 * is_busy)
        if time.monotonic() > deadline:
            raise SelfTestError(Message(t"The window was still busy after {_TIMEOUT_SECONDS} seconds."))


def run_self_test(qt_arguments: Sequence[str], screenshot: Path | None) -> int:
    exceptions: list[BaseException] = []
    sys.excepthook = lambda error_type, error, error_traceback: exceptions.append(error)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as directory:
        create_application(qt_arguments, settings_directory=Path(directory))
        window = MainWindow()
        window.show()
        try:
            for check_name in _run_checks(window, Path(directory), screenshot):
                if exceptions:
                    raise exceptions[0]
                print(translate(t"ok  {check_name}"), flush=True)
        except SelfTestError as failure:
            print(translate(t"nnsel: the self-test failed. {failure}"), file=sys.stderr)
            return 1
        finally:
            sys.excepthook = sys.__excepthook__
            window.document.reset_study(window.document.study)
            window.close()
    print(translate("The self-test passed."))
    return 0


def _run_checks(window: MainWindow, directory: Path, screenshot: Path | None) -> Iterator[Message]:
    metrics = QFontMetrics(window.font())
    if missing := [glyph for glyph in _GLYPHS if not metrics.inFontUcs4(ord(glyph))]:
        raise SelfTestError(Message(t"The system's fonts lack {missing:comma}. Install DejaVu Sans."))
    if window.windowIcon().pixmap(32, 32).isNull():
        raise SelfTestError(Message("The icon cannot be rendered."))
    yield Message("glyphs and icon")
    for path in list_sample_files():
        check_sample_file(path)
    suffixes = [path.suffix for path in list_sample_files()]
    yield Message(t"reading {suffixes:comma}")
    for bundled_example in load_examples().values():
        bundled_example.load_study()
    for lesson in load_lessons():
        for step in lesson.steps:
            step.build_study()
    yield Message("examples and lessons")

    window.open_example(get_example("radiata_pine"))
    wait_until_idle(window)
    if screenshot:
        window.grab().save(str(screenshot))
    used = {method for page in _iter_pages(window) for method in _iter_page_methods(page)}
    yield Message("pages")
    for suffix in REPORT_FORMATS:
        window.exporter.write_report(path := directory / f"report{suffix}")
        wait_until_idle(window)
        if not path.exists():
            reason = window.banner.label.text()
            raise SelfTestError(Message(t"No {suffix} report was written. {reason}"))
    # The API renders in a child process, which depends on this installation's sys.executable.
    report = Report("self-test", window.document.study, ())
    write_report(directory / "from-api.pdf", report, render_in_child_process)
    yield Message(t"reports {REPORT_FORMATS:comma}")
    save_project(path := directory / "saved.nnsel", window.document.study, window.document.saved_pages)
    if open_project(path)[0] != window.document.study:
        raise SelfTestError(Message("A reopened project differs from the saved one."))
    yield Message("projects")

    if unused := sorted(METHODS.keys() - used - _run_extra_comparisons(window)):
        raise SelfTestError(Message(t"No page ran {unused:comma}."))
    for method in METHODS.values():
        for line in method.format_formula():
            render_equation_svg(line, 12, "black")
    yield Message("methods and their formulas")
    window.show_help()
    if not window.help_window or not window.help_window.browser.toPlainText():
        raise SelfTestError(Message("The manual is empty."))
    yield Message("help")


def _iter_pages(window: MainWindow) -> Iterator[Page]:
    study, results = window.document.study, window.workbench.results
    for key, value in _SETTINGS.items():
        study = study.with_setting(SETTINGS[key], value)
    window.document.apply_edit(study, "")
    for analysis in ANALYSES.values():
        results.show_analysis(analysis)
        if analysis.requires_manual_start:
            results.view.start_button.click()
        wait_until_idle(window)
        page = results.view.page_view.page
        if page is None or not results.view.is_page_shown:
            reason = results.view.placeholder.get_message()
            raise SelfTestError(Message(t"The page “{analysis.title}” shows no result. {reason}"))
        window.grab()  # forces a paint event, even offscreen
        yield page


def _run_extra_comparisons(window: MainWindow) -> set[str]:
    used, results, study = set[str](), window.workbench.results, window.document.study
    for models, settings in _EXTRA_COMPARISONS:
        other = study.with_formula(0, models[0]).with_formula(1, models[1])
        for key, value in settings.items():
            other = other.with_setting(SETTINGS[key], value)
        window.document.apply_edit(other, "")
        for page in ("tests", "coefficients"):
            results.show_analysis(ANALYSES[page])
            wait_until_idle(window)
            used.update(_iter_page_methods(results.view.page_view.page or Page(())))
    return used


def _iter_page_methods(page: Page) -> Iterator[str]:
    yield from page.methods
    for table in (block for block in page.blocks if isinstance(block, ResultTable)):
        cells = (column.get_calculation(row) for column in table.columns for row in range(table.row_count))
        yield from (calculation.method for calculation in cells if calculation)
