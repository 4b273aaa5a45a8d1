from dataclasses import replace

import pytest
from PySide6.QtCore import QItemSelectionModel, Qt
from PySide6.QtWidgets import QDialog

from nnsel_gui.data.dataset import Dataset
from nnsel_gui.readers import read_table
from nnsel_gui.study.study import Study
from tests.support import INPUTS_DIRECTORY


@pytest.fixture
def study(harness):
    data = Dataset(read_table(INPUTS_DIRECTORY / "import" / "level_case.csv"), "soil").with_filter('soil != "sand"')
    harness.document.reset_study(Study(data).with_models_added("y ~ x + soil"))
    harness.wait_until_idle()
    return harness.document.study


def open_dialog(harness, text):
    harness.pane.column_list.select_column("soil")
    harness.trigger_menu_item(harness.pane.column_button.menu(), text)
    return harness.pane.findChild(QDialog)


def test_one_click_merges_similar_levels_and_undo_restores_them(harness, study):
    notice, model = harness.pane.similar_levels_notice, harness.pane.column_list.item_model
    assert notice.isVisible() and "“clay” / “Clay”" in notice.label.text()
    assert model.index(3, 0).data() == "⚠"
    notice.merge_button.click()
    harness.wait_until_idle()
    assert (harness.data.get_column("soil").levels, notice.isVisible()) == (("clay", "loam", "sand"), False)
    harness.document.undo_stack.undo()
    harness.wait_until_idle()
    assert (harness.document.study, notice.isVisible()) == (study, True)


def test_column_dialog_shows_a_refusal_and_then_renames_everywhere(harness, study):
    dialog = open_dialog(harness, "Rename…")
    dialog.name_field.setText("x")
    dialog.ok_button.click()
    harness.wait_until_idle()
    assert dialog.isVisible() and "already" in dialog.error_label.text()
    dialog.name_field.setText("soil type")
    dialog.ok_button.click()
    # A model that is added while the edit is queued is renamed too.
    harness.document.apply_edit(study.with_models_added("y ~ soil"), "")
    harness.wait_until_idle()
    assert [model.formula for model in harness.document.study.models] == ["y ~ x + `soil type`", "y ~ `soil type`"]
    assert harness.data.edits.filters == ('`soil type` != "sand"',)
    assert harness.pane.column_list.current_column.name == "soil type"
    harness.document.undo_stack.undo()
    assert replace(harness.document.study, models=study.models) == study


def test_levels_dialog_merges_the_selection_and_keeps_an_uncommitted_name(harness, study, qtbot):
    dialog = open_dialog(harness, "Rename or merge levels…")
    model, view = dialog.item_model, dialog.view
    dialog.search_field.setText("CL")
    assert [model.index(row, 1).data() for row in range(model.rowCount())] == ["3", "1"]
    assert not dialog.merge_button.isEnabled()
    view.selectAll()
    dialog.merge_button.click()
    dialog.search_field.setText("sand")
    view.selectionModel().setCurrentIndex(model.index(0, 2), QItemSelectionModel.SelectionFlag.Select)
    view.edit(model.index(0, 2))
    qtbot.keyClicks(view.indexWidget(model.index(0, 2)), "grit")
    qtbot.mouseClick(dialog.ok_button, Qt.MouseButton.LeftButton)
    harness.wait_until_idle()
    assert harness.data.get_column("soil").levels == ("clay", "loam", "grit")
    assert (harness.data.edits.filters, harness.document.undo_stack.count()) == (('soil != "grit"',), 1)


def test_renamed_column_shows_its_original_cell(harness, study, data_window):
    dialog = open_dialog(harness, "Rename…")
    dialog.name_field.setText("g")
    dialog.ok_button.click()
    harness.wait_until_idle()
    model = data_window.grid.item_model
    model.setData(model.index(0, 3), "peat")
    harness.wait_until_idle()
    assert "Original value: Clay" in model.index(0, 3).data(Qt.ItemDataRole.ToolTipRole)
