"""Text typed without Enter is committed before the study is saved, exported or closed."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLineEdit, QPlainTextEdit

from nnsel_gui.analysis.monte_carlo.settings import BETA, DRAWS
from nnsel_gui.analysis.registry import ANALYSES
from nnsel_gui.storage import open_project
from nnsel_gui.study.settings import SETTINGS
from nnsel_gui.ui.pending_input import InputWidget
from nnsel_gui.ui.self_test import wait_until_idle
from tests.ui.helpers import get_formulas, open_analysis, press_keys, trigger_command


def get_formula_field(window, row=0):
    return window.workbench.builder.formula_list.fields[row]


def get_control(window, key):
    analysis = next(a for a in ANALYSES.values() if SETTINGS[key] in a.inputs + a.view_settings)
    form = open_analysis(window, analysis.id).form
    form.advanced_button.setChecked(True)
    return form.controls[key]


def get_draws_field(window):
    return get_control(window, DRAWS.key).field


def open_data_window(window):
    window.workbench.data_pane.rows_button.click()
    wait_until_idle(window)
    return window.workbench.data_pane.data_window


def open_cell_editor(window):
    grid = open_data_window(window).grid
    grid.select_cell(0, "x1")
    grid.edit(grid.currentIndex())
    return grid.findChild(QLineEdit)


def get_filter_field(window):
    return open_data_window(window).filters.empty_row.expression_field


def get_computed_field(window):
    row = open_data_window(window).computed.empty_row
    QTest.keyClicks(row.name_field, "w")
    return row.expression_field


def type_without_enter(field, text):
    field.activateWindow()
    assert QTest.qWaitForWindowActive(field.window())
    field.setFocus()
    field.selectAll()
    QTest.keyClicks(field, text)


# Name → the function that returns the field, the typed text, and the check of the saved study.
VALID_INPUTS = {
    "formula": (get_formula_field, "y ~ x4", lambda study: study.models[0].formula == "y ~ x4"),
    "new model": (lambda w: get_formula_field(w, 2), "y ~ x4", lambda study: len(study.models) == 3),
    "setting": (get_draws_field, "321", lambda study: study[DRAWS] == 321),
    "multiline setting": (
        lambda window: get_control(window, "fits.predict").text_edit,
        "x1=2",
        lambda study: study.settings.get("fits.predict") == "x1=2",
    ),
    "cell": (open_cell_editor, "77", lambda study: study.data.table.by_name["x1"].values[0] == 77),
    "filter": (get_filter_field, "x1 > 1", lambda study: study.data.edits.filters == ("x1 > 1",)),
    "computed column": (get_computed_field, "x1 * 2", lambda s: "w" in s.data.table.by_name),
}
INVALID_INPUTS = {
    "formula": (get_formula_field, "y ~ absent"),
    "formula syntax": (get_formula_field, "y ~ (x1"),
    "setting": (get_draws_field, "many"),
    "cell": (open_cell_editor, "many"),
    "filter": (get_filter_field, "absent > 1"),
    "computed column": (get_computed_field, ""),
}


@pytest.mark.parametrize("name", VALID_INPUTS)
@pytest.mark.parametrize("command", ["save", "close"])
def test_typed_text_is_saved(window, project_path, answers, name, command):
    get_field, text, is_applied = VALID_INPUTS[name]
    type_without_enter(field := get_field(window), text)
    if command == "save":
        QTest.keyClick(field, Qt.Key.Key_S, Qt.KeyboardModifier.ControlModifier)
    else:
        answers.append("Save")
        assert window.close()
    wait_until_idle(window)
    assert is_applied(open_project(project_path)[0])
    assert not window.document.is_modified


@pytest.mark.parametrize("name", INVALID_INPUTS)
@pytest.mark.parametrize(("answer", "expected"), [("Go back", False), ("Continue without it", True)])
def test_invalid_text_needs_confirmation(window, project_path, answers, name, answer, expected):
    get_field, text = INVALID_INPUTS[name]
    type_without_enter(get_field(window), text)
    answers.append(answer)
    assert window.close() == expected
    assert not window.document.is_modified


@pytest.mark.parametrize("name", ["formula", "setting", "filter"])
def test_going_back_keeps_the_invalid_text_and_does_not_save(window, project_path, answers, name):
    get_field, text = INVALID_INPUTS[name]
    window.workbench.builder.add_model("y ~ x1")
    type_without_enter(field := get_field(window), text)
    answers += ["Go back", "Go back"]
    for _ in range(2):
        trigger_command(window, "File", "Save")
        wait_until_idle(window)
        assert field.text() == text
    assert len(open_project(project_path)[0].models) == 2


@pytest.mark.parametrize("name", ["cell", "filter", "computed column"])
def test_closing_the_data_window_applies_typed_text(window, project_path, name):
    get_field, text, is_applied = VALID_INPUTS[name]
    type_without_enter(get_field(window), text)
    assert window.workbench.data_pane.data_window.close()
    assert is_applied(window.document.study)


@pytest.mark.parametrize("name", ["filter", "computed column"])
def test_closing_the_data_window_with_invalid_text_needs_confirmation(window, project_path, answers, name):
    get_field, text = INVALID_INPUTS[name]
    type_without_enter(field := get_field(window), text)
    answers += ["Go back", "Continue without it"]
    assert not field.window().close()
    assert field.text() == text
    assert field.window().close()
    assert window.close()  # without a second confirmation


def test_save_as_report_and_scripts_use_typed_text(window, project_path, tmp_path, set_save_path):
    for command, name, formula in [
        ("Save as", "copy.nnsel", "y ~ x1 + x4"),
        ("Write a report", "report.html", "y ~ x2 + x4"),
    ]:
        set_save_path(tmp_path / name)
        type_without_enter(get_formula_field(window), formula)
        trigger_command(window, "File", command)
        wait_until_idle(window)
    assert open_project(tmp_path / "copy.nnsel")[0].models[0].formula == "y ~ x1 + x4"
    assert "y ~ x2 + x4" in (tmp_path / "report.html").read_text(encoding="utf-8")
    for command, formula in [("Copy as Python", "y ~ x1 + x3"), ("Copy as R", "y ~ x2 + x3")]:
        type_without_enter(get_formula_field(window), formula)
        trigger_command(window, "Edit", command)
        wait_until_idle(window)
        assert formula in QApplication.clipboard().text()


def test_a_formula_that_was_just_entered_is_added_once(window, project_path):
    type_without_enter(field := get_formula_field(window, 2), "y ~ x4")
    QTest.keyClick(field, Qt.Key.Key_Return)
    trigger_command(window, "File", "Save")
    wait_until_idle(window)
    assert len(open_project(project_path)[0].models) == 3


@pytest.mark.parametrize("is_entered", [False, True])
def test_a_formula_survives_a_concurrent_data_edit(window, project_path, is_entered):
    type_without_enter(field := get_formula_field(window), "y ~ x4")
    window.workbench.data_pane.exclude_row(0)
    if is_entered:
        QTest.keyClick(field, Qt.Key.Key_Return)
    wait_until_idle(window)
    press_keys(window, "Ctrl+S")
    assert get_formulas(window)[0] == "y ~ x4"


def test_a_cell_of_a_drop_down_table_is_saved(window, project_path):
    control = get_control(window, BETA.key)
    control.menu.popup(window.pos())
    control.table.setCurrentCell(0, 0)
    control.table.editItem(control.table.currentItem())
    QTest.keyClicks(control.table.indexWidget(control.table.currentIndex()), "2.5")
    trigger_command(window, "File", "Save")
    wait_until_idle(window)
    control.menu.close()
    assert [value for _, value in open_project(project_path)[0][BETA]] == [2.5]


def test_the_start_shortcut_uses_typed_text(window, project_path):
    type_without_enter(get_draws_field(window), "30")
    press_keys(window, "Ctrl+Return")
    study, pages = window.document.study, window.document.saved_pages
    assert study[DRAWS] == 30
    assert pages["simulation"][0] == ANALYSES["simulation"].compute_page_key(study)


def test_every_text_field_belongs_to_an_input_widget(window, project_path):
    open_data_window(window)
    for analysis in ANALYSES.values():
        window.workbench.results.show_analysis(analysis)
        window.workbench.results.view.form.advanced_button.setChecked(True)
    fields = [*window.findChildren(QLineEdit), *window.findChildren(QPlainTextEdit)]
    owners = window.findChildren(InputWidget)
    assert fields
    assert [f.accessibleName() for f in fields if not any(o.isAncestorOf(f) for o in owners)] == []
