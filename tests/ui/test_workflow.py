"""From an open file to tables, Bayes factors and a simulation, by mouse and keyboard."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtTest import QTest

from nnsel_gui.presentation.figure import Figure
from nnsel_gui.study.settings import SETTINGS
from nnsel_gui.ui.results.run_manager import RunState
from nnsel_gui.ui.self_test import wait_until_idle
from tests.support import EXAMPLES_DIRECTORY, INPUTS_DIRECTORY, load_reference
from tests.ui.helpers import (
    click_button,
    click_cell,
    enter_text,
    find_tables,
    get_column_texts,
    get_formulas,
    get_page_text,
    open_analysis,
    open_example,
    toggle_term,
    trigger_menu_item,
)

PINE = load_reference("radiata_pine")


def test_checking_two_terms_shows_comparison(window):
    window.files.open_file(EXAMPLES_DIRECTORY / "radiata_pine.csv")
    wait_until_idle(window)
    assert "Add a model" in get_page_text(window)
    toggle_term(window, "density", 0)
    toggle_term(window, "adjusted_density", 1)
    assert get_formulas(window) == PINE["formulas"]
    assert "The data favour B" in get_page_text(window)
    window.document.undo_stack.undo()
    wait_until_idle(window)
    assert "Add another model" in get_page_text(window)


def test_changing_columns_resets_sort_order_and_indicator(window):
    click_button(window.welcome.cards["radiata_pine"])
    wait_until_idle(window)
    open_analysis(window, "criteria")
    (table,) = find_tables(window)
    column_index = [str(c.title) for c in table.model().columns].index("AIC")
    table.sortByColumn(column_index, Qt.SortOrder.AscendingOrder)
    study = window.document.study
    window.document.apply_edit(study.with_setting(SETTINGS["criteria.all_criteria"], True), "")
    wait_until_idle(window)
    assert get_column_texts(table, "Model") == ["A", "B"]
    assert table.horizontalHeader().sortIndicatorSection() == -1


def test_the_criteria_table_marks_sorts_switches_explains_and_copies(window):
    click_button(window.welcome.cards["radiata_pine"])
    wait_until_idle(window)
    view = open_analysis(window, "criteria")
    (table,) = find_tables(window)
    worse, better = PINE["criteria"]["aic"]
    assert get_column_texts(table, "AIC") == [f"{worse:.2f}", f"★ {better:.2f}"]
    column_index = [str(c.title) for c in table.model().columns].index("AIC")
    table.sortByColumn(column_index, Qt.SortOrder.AscendingOrder)
    assert get_column_texts(table, "Model") == ["B", "A"]
    assert "Akaike" in table.model().headerData(column_index, Qt.Orientation.Horizontal, Qt.ToolTipRole)

    QTest.keyClick(table, Qt.Key.Key_C, Qt.KeyboardModifier.ControlModifier)
    copied = QGuiApplication.clipboard().text().splitlines()[1].split("\t")
    assert (copied[0], float(copied[column_index])) == ("B", pytest.approx(better))

    click_cell(table, 0, column_index)
    wait_until_idle(window)
    panel = window.workbench.results.calculation_panel
    assert panel.isVisible()
    assert "With the values for these data" in panel.formula_browser.toPlainText()
    assert all(word in panel.text_browser.toPlainText() for word in ("Assumptions", "gretl", "1974"))

    QTest.keyClick(view.form.controls["criteria.view"].editor, Qt.Key.Key_Down)
    wait_until_idle(window)
    assert float(get_column_texts(table, "AIC")[1]) == pytest.approx(worse - better, abs=0.01)
    assert not panel.isVisible()
    view.form.controls["criteria.all_criteria"].editor.click()
    wait_until_idle(window)
    assert get_column_texts(table, "Shibata")


def test_prior_probabilities_change_the_posterior(window):
    open_example(window, "radiata_pine")
    view = open_analysis(window, "bayes_factors")
    view.form.controls["priors"].table.item(0, 0).setText("1781")
    wait_until_idle(window)
    posterior = next(t for t in find_tables(window) if t.model().table.id == "posterior")
    assert [text[-5:] for text in get_column_texts(posterior, "Posterior")] == ["0.500", "0.500"]


def test_a_simulation_streams_pauses_stops_and_draws_more(window, qtbot):
    open_example(window, "radiata_pine")
    view = open_analysis(window, "simulation")
    assert "Press Start" in get_page_text(window)
    click_button(view.start_button)
    wait_until_idle(window)
    assert "100,000" in get_page_text(window)
    first = next(block for block in view.page_view.page.blocks if isinstance(block, Figure))
    assert first.x.log
    click_button(view.more_draws_button)
    wait_until_idle(window)
    assert "1,000,000" in get_page_text(window)

    enter_text(view.form.controls["simulation.draws"].field, "1e11")
    assert not view.is_page_shown
    click_button(view.start_button)
    qtbot.waitUntil(lambda: view.is_page_shown)
    previous = view.page_view.page
    qtbot.waitUntil(lambda: view.page_view.page is not previous)
    click_button(view.pause_button)
    wait_until_idle(window)
    assert view.pause_button.text() == "Resume"
    click_button(view.stop_button)
    wait_until_idle(window)
    assert window.workbench.runs.get_run(view.analysis).state is RunState.STOPPED
    assert view.is_page_shown
    assert not window.worker.jobs


def test_edit_cancels_run_and_undo_restores_finished_run(window, qtbot):
    open_example(window, "radiata_pine")
    view = open_analysis(window, "simulation")
    click_button(view.start_button)
    wait_until_idle(window)
    finished = get_page_text(window)
    enter_text(view.form.controls["simulation.draws"].field, "1e11")
    click_button(view.start_button)
    qtbot.waitUntil(lambda: view.is_page_shown)
    toggle_term(window, "density", 1)
    assert "Press Start" in get_page_text(window)
    window.document.undo_stack.setIndex(0)
    wait_until_idle(window)
    assert get_page_text(window) == finished


def test_invalid_formula_setting_or_file_shows_error_and_changes_nothing(window, tmp_path):
    open_example(window, "radiata_pine")
    study, builder = window.document.study, window.workbench.builder
    for text, message in [("strength ~ densty", "density"), ("strength ~ (", "("), ("x", "~")]:
        enter_text(builder.formula_list.fields[0], text)
        wait_until_idle(window)
        assert builder.error_label.isVisible()
        assert message in builder.error_label.text()
        assert builder.formula_list.fields[0].text() == text
    view = open_analysis(window, "simulation")
    enter_text(view.form.controls["simulation.draws"].field, "many")
    assert "“many”" in view.form.error_label.text()
    (broken := tmp_path / "broken.xlsx").write_bytes(b"PK\x03\x04 not a workbook")
    window.files.open_file(broken)
    wait_until_idle(window)
    assert window.banner.isVisible()
    assert window.document.study is study


def test_menus_build_transforms_interactions_lags_and_scales(window):
    window.files.open_file(INPUTS_DIRECTORY / "plain.csv")
    wait_until_idle(window)
    builder = window.workbench.builder
    toggle_term(window, "x", 0)
    trigger_menu_item(builder.term_button.menu(), "Interaction with", "z")
    trigger_menu_item(builder.term_button.menu(), "Logarithm")
    trigger_menu_item(builder.formula_list.buttons[0].menu(), "Response scale", "Logarithm")
    trigger_menu_item(builder.term_button.menu(), "Lag of the response")
    wait_until_idle(window)
    (formula,) = get_formulas(window)
    assert formula.startswith("log(y) ~ ")
    assert set(formula[9:].split(" + ")) == {"log(x)", "x:z", "lag(log(y))"}
    trigger_menu_item(builder.formula_list.buttons[0].menu(), "Duplicate")
    trigger_menu_item(builder.formula_list.buttons[0].menu(), "Remove")
    assert [model.name for model in window.document.study.models] == ["B"]


def test_the_grid_follows_a_typed_formula_and_the_keyboard(window):
    open_example(window, "hald")
    builder = window.workbench.builder
    enter_text(builder.formula_list.scroll_to_model(5), "y ~ x1*x2")
    wait_until_idle(window)
    builder.grid.select_cell(builder.grid.item_model.terms.index("x1:x2"), 5)
    assert builder.grid.item_model.is_checked(builder.grid.currentIndex())
    QTest.keyClick(builder.grid, Qt.Key.Key_Space)
    assert get_formulas(window)[5] == "y ~ x1 + x2"
    builder.response_combo.textActivated.emit("x2")
    assert get_formulas(window)[0] == "x2 ~ x1"


def test_clicking_search_result_adds_model(window):
    open_example(window, "radiata_pine")
    click_button(open_analysis(window, "subsets").start_button)
    wait_until_idle(window)
    best = next(table for table in find_tables(window) if table.model().add_model_column)
    click_cell(best, 1, 1)
    assert get_formulas(window)[2] == "strength ~ density + adjusted_density"
    wait_until_idle(window)
    assert window.workbench.results.view.is_page_shown


def test_invalid_cell_is_set_missing_from_placeholder(window, tmp_path):
    rows = [f"{row * row % 17},{row},{row % 5}" for row in range(40)]
    (path := tmp_path / "invalid_cell.csv").write_text("\n".join(["y,x,z", *rows, "3,unknown,1", rows[3]]))
    window.files.open_file(path)
    wait_until_idle(window)
    grid = window.workbench.builder.grid
    position = grid.mapTo(window, grid.rect().topLeft())
    toggle_term(window, "x", 0)
    toggle_term(window, "z", 1)
    assert "unknown" in get_page_text(window)
    assert grid.mapTo(window, grid.rect().topLeft()) == position
    click_button(window.workbench.results.view.placeholder.confirm_type_button)
    wait_until_idle(window)
    assert window.workbench.results.view.is_page_shown
    assert "41 of 42 rows" in window.workbench.data_pane.note_label.text()

    window.document.undo_stack.undo()
    wait_until_idle(window)
    assert window.workbench.data_pane.warning_label.isVisible()
    window.workbench.data_pane.exclude_row(40)
    wait_until_idle(window)
    assert not window.workbench.data_pane.warning_label.isVisible()


def test_a_point_is_excluded_from_its_plot(window):
    open_example(window, "radiata_pine")
    card = next(w for w in open_analysis(window, "curves").page_view.widgets.values() if hasattr(w, "plot"))
    card.plot.row_clicked.emit(6)
    card.point_menu.hide()
    trigger_menu_item(card.point_menu, "Exclude row 7")
    wait_until_idle(window)
    assert list(window.document.study.data.edits.excluded) == [6]


def test_slider_drag_is_throttled_and_undone_in_one_step(window):
    open_example(window, "radiata_pine")
    view = open_analysis(window, "planning")
    control, before = view.form.sliders[0], window.document.study
    control.slider.setSliderDown(True)
    control.slider.setSliderPosition(10)
    first = window.document.study
    control.slider.setSliderPosition(20)
    assert before is not first is window.document.study
    wait_until_idle(window)
    assert window.document.study[control.setting] > first[control.setting]
    control.slider.setSliderPosition(30)
    control.slider.setSliderPosition(control.slider.maximum())
    control.slider.setSliderDown(False)
    assert window.document.study[control.setting] == control.setting.slider_range[1]
    window.document.undo_stack.undo()
    assert window.document.study is before
