import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMenu

from nnsel_gui.core.progress import run_to_completion
from nnsel_gui.study.study import Study
from nnsel_gui.ui.data.scatter_matrix import iter_scatter_matrix_steps
from nnsel_gui.ui.self_test import wait_until_idle
from tests.data.tables import NA, build_dataset, load_plain_dataset


def get_row_texts(view, row):
    model = view.item_model
    return {field: model.index(row, index).data() for index, field in enumerate(model.fields)}


def build_data_menu(pane):
    menu = QMenu(pane)
    menu.addActions(pane.get_menu_actions())
    return menu


def test_each_column_shows_type_statistics_and_missing_count(harness):
    harness.open_dataset(build_dataset(x=[1, 2, NA, 6], g=["a", "b", "b", None]))
    pane = harness.pane
    assert get_row_texts(pane.column_list, 0) == {
        "mark": "123", "name": "x", "bars": "", "brief": "3.00", "missing": "1",
    }  # fmt: skip
    assert get_row_texts(pane.column_list, 1)["brief"] == "2 levels"
    assert pane.details_label.text() == "1 to 6, median 2, SD 2.646"

    harness.trigger_menu_item(build_data_menu(pane), "Summary statistics")
    full = get_row_texts(pane.data_window.column_list, 1)
    assert (full["kind"], full["valid"], full["mean"]) == ("factor, reference “a”", "3", "")
    assert not pane.data_window.grab().isNull()


def test_empty_pane_shows_hint_and_disables_actions(harness):
    harness.document.reset_study(Study())
    assert "Open a file" in harness.pane.note_label.text()
    assert not any(action.isEnabled() for action in harness.pane.get_menu_actions())
    assert harness.pane.column_list.item_model.rowCount() == 0


def test_rows_note_is_discarded_when_study_changes(harness):
    harness.pane.set_rows_note("11 of 12 rows used: lag(x) has no earlier row on 1.")
    assert "lag(x)" in harness.pane.note_label.text()
    harness.document.apply_edit(Study(harness.data.with_filter("x > 2")), "Filter")
    harness.wait_until_idle()
    assert harness.pane.note_label.text() == str(harness.data.selection.note)
    assert harness.pane.note_label.text().startswith("10 of 12 rows used")


def test_rows_note_counts_rows_dropped_by_models(window):
    window.document.reset_study(Study(load_plain_dataset()).with_models_added("y ~ lag(x)"))
    wait_until_idle(window)
    assert window.workbench.data_pane.note_label.text().startswith("11 of 12 rows used")


def test_type_reference_level_and_weights_are_set_by_menu_and_undone(harness):
    pane, before = harness.pane, harness.data
    pane.column_list.select_column("z")
    harness.trigger_menu_item(pane.column_list.context_menu, "Factor")
    harness.trigger_menu_item(pane.column_button.menu(), "Reference level", "4")
    harness.trigger_menu_item(build_data_menu(pane), "Weights", "w")
    assert harness.data.get_column("z").levels[:2] == ("4", "1")
    assert pane.title_label.text() == "plain · weighted by w"

    for _ in range(3):
        harness.document.undo_stack.undo()
    harness.wait_until_idle()
    assert harness.data == before
    assert get_row_texts(pane.column_list, 2)["mark"] == "123"


def test_rejected_edit_shows_error(harness):
    harness.pane.column_list.select_column("g")
    harness.trigger_menu_item(harness.pane.column_list.context_menu, "Number")
    assert harness.pane.error_label.isVisible()
    assert harness.pane.error_label.text() == "g holds no numbers."
    assert harness.document.undo_stack.count() == 0


def test_clicking_warning_selects_invalid_cell(harness, qtbot):
    harness.open_dataset(build_dataset(y=[1, 2, 3], x=[1, 2, "three"]))
    columns = harness.pane.column_list
    assert "row 3 has “three”" in harness.pane.warning_label.text()
    warning = columns.visualRect(columns.item_model.index(1, 0)).center()
    qtbot.mouseClick(columns.viewport(), Qt.MouseButton.LeftButton, pos=warning)

    grid = harness.pane.data_window.grid
    assert grid.isVisible()
    assert grid.currentIndex().data() == "⚠ three"
    grid.item_model.setData(grid.currentIndex(), "3")
    harness.wait_until_idle()
    assert not harness.pane.warning_label.isVisible()


def test_queued_edits_preserve_concurrent_changes(harness):
    errors = []
    for row in (0, 99, 1):
        harness.pane.editor.submit_edit(lambda d, r=row: d.with_rows_excluded([r]), "Drop", errors.append)
    harness.document.apply_edit(Study(harness.data.with_weights("w")).with_models_added("y ~ x"), "Other")
    harness.wait_until_idle()
    assert (harness.data.edits.excluded, harness.data.weights) == ((0, 1), "w")
    assert len(harness.document.study.models) == 1
    assert list(map(bool, errors)) == [False, True, False]


def test_pending_edit_is_cancelled_when_dataset_is_replaced(harness):
    harness.pane.editor.submit_edit(lambda data: data.with_rows_excluded([0]), "Drop", print)
    harness.open_dataset(other := build_dataset(x=[1, 2]))
    assert harness.data is other


def test_scatter_matrix_plots_checked_columns_and_selects_rows(harness):
    harness.document.apply_edit(harness.document.study.with_models_added("z ~ x"), "Add")
    harness.pane.plot_button.click()
    harness.wait_until_idle()
    window = harness.pane.data_window
    scatter = window.scatter
    assert scatter.selected_names == ["z", "x", "y", "w"]
    # R 4.2.2: cor(plain$x, plain$y) is 0.9818
    assert scatter.correlations[1, 2].text() == "x, y\nr = 0.98"

    scatter.column_list.item(4).setCheckState(Qt.CheckState.Checked)
    harness.document.apply_edit(Study(harness.data.with_filter("x > 2")), "Filter")
    harness.wait_until_idle()
    assert len(scatter.panels) == 15
    panel = scatter.panels[4, 0]
    assert panel.figure.y.categories == ("a", "b", "c")
    assert list(panel.figure.layers[0].data_rows) == list(range(2, 12))
    panel.row_clicked.emit(5)
    assert window.grid.isVisible()
    assert window.grid.get_selected_rows().tolist() == [5]


@pytest.mark.parametrize("scale", [1e-200, 1, 1e160, 1e290])
def test_scatter_matrix_correlation_is_scale_invariant(scale):
    data = build_dataset(x=[scale * x for x in (1, 2, 3, 4)], y=[scale * y for y in (1, 3, 2, 4)])
    matrix = run_to_completion(iter_scatter_matrix_steps(data, ["x", "y"]))
    assert matrix.correlations == {(0, 1): "r = 0.80"}  # Sxy = 4, Sxx = Syy = 5
