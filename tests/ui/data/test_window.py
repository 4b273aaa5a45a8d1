import numpy as np
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QLineEdit

from nnsel_gui.ui.data.row_model import RowModel
from tests.data.tables import NA, build_dataset
from tests.ui.helpers import click_cell

Key, LEFT, CONTROL = Qt.Key, Qt.MouseButton.LeftButton, Qt.KeyboardModifier.ControlModifier


def click_header(qtbot, grid, column):
    header = grid.horizontalHeader()
    position = QPoint(header.sectionViewportPosition(column) + 15, 8)
    qtbot.mouseClick(header.viewport(), LEFT, pos=position)


def enter_text(qtbot, field, text):
    field.selectAll()
    qtbot.keyClicks(field, text)
    qtbot.keyClick(field, Key.Key_Return)


def type_in_cell(qtbot, grid, view_row, column, text):
    click_cell(grid, view_row, column)
    qtbot.keyClick(grid, Key.Key_Return)
    enter_text(qtbot, grid.findChildren(QLineEdit)[-1], text)


def get_row_label(grid, view_row):
    return grid.item_model.headerData(view_row, Qt.Orientation.Vertical)


def test_sorting_changes_only_the_view_and_edits_reach_the_right_row(harness, data_window, qtbot):
    before = harness.data
    for _ in range(2):
        click_header(qtbot, data_window.grid, 2)
    harness.wait_until_idle()
    assert [get_row_label(data_window.grid, view_row) for view_row in range(3)] == ["12", "10", "8"]
    assert harness.data is before

    type_in_cell(qtbot, data_window.grid, 1, 0, "20.25")
    harness.wait_until_idle()
    assert harness.data.get_column("y").values[9] == 20.25
    assert data_window.grid.item_model.index(1, 0).data() == "20.25"
    assert "Original value: 11.8" in data_window.grid.item_model.index(1, 0).data(Qt.ItemDataRole.ToolTipRole)
    assert harness.document.undo_stack.undoText() == "Edit y, row 10"

    click_header(qtbot, data_window.grid, 2)
    assert get_row_label(data_window.grid, 0) == "1"


def test_invalid_cell_shows_error_and_changes_nothing(harness, data_window, qtbot):
    type_in_cell(qtbot, data_window.grid, 2, 1, "many")
    harness.wait_until_idle()
    assert data_window.error_label.text().startswith("x, row 3: “many” is not a number")
    assert not harness.data.edits.cells


def test_delete_makes_cells_missing(harness, data_window, qtbot):
    click_cell(data_window.grid, 0, 3)
    click_cell(data_window.grid, 1, 4, Qt.KeyboardModifier.ShiftModifier)
    qtbot.keyClick(data_window.grid, Key.Key_Delete)
    harness.wait_until_idle()
    assert [int(column.missing.sum()) for column in harness.data.table.columns] == [0, 0, 0, 2, 2]


def test_a_row_is_found_excluded_and_included_again(harness, data_window, qtbot):
    click_header(qtbot, data_window.grid, 2)
    harness.wait_until_idle()
    harness.pane.show_row(4)
    assert data_window.exclude_button.text() == "&Exclude row 5"
    qtbot.mouseClick(data_window.exclude_button, LEFT)
    harness.wait_until_idle()
    assert data_window.note_label.text() == "11 of 12 rows used. 1 row is excluded."
    assert get_row_label(data_window.grid, 6) == "excluded  5"
    assert data_window.grid.verticalHeader().geometry().right() < data_window.grid.viewport().x()
    assert data_window.grid.item_model.index(6, 0).data(Qt.ItemDataRole.FontRole).strikeOut()

    harness.trigger_menu_item(data_window.grid.cell_menu, "Include row 5")
    assert not harness.data.edits.excluded


def test_row_selection_calls_back_with_source_rows(harness, data_window, qtbot):
    selections = []
    harness.pane.request_row_selection(selections.append)
    qtbot.keyClick(data_window, Key.Key_Escape)
    assert not data_window.isVisible()

    harness.pane.request_row_selection(selections.append)
    click_cell(data_window.grid, 6, 0)
    click_cell(data_window.grid, 2, 1, CONTROL)
    qtbot.mouseClick(data_window.select_button, LEFT)
    assert selections == [[2, 6]]
    assert not data_window.isVisible()


def test_copying_gives_full_numbers_and_keeps_text_as_text(harness, data_window, qtbot):
    harness.open_dataset(build_dataset(**{"=a": [1 / 3, NA], "g": ["=1+1", "tab\there"]}))
    qtbot.keyClick(data_window.grid, Key.Key_A, CONTROL)
    qtbot.keyClick(data_window.grid, Key.Key_C, CONTROL)
    harness.wait_until_idle()
    expected = "'=a\tg\n0.3333333333333333\t'=1+1\n\t\"tab\there\"\n"
    assert QGuiApplication.clipboard().text().replace(",", ".") == expected


def test_filter_is_added_edited_and_removed(harness, data_window, qtbot):
    filters = data_window.filters
    enter_text(qtbot, filters.empty_row.expression_field, "X > 3")
    harness.wait_until_idle()
    assert filters.empty_row.error_label.text() == "There is no column “X”. Did you mean “x”?"
    assert filters.empty_row.expression_field.text() == "X > 3"

    enter_text(qtbot, filters.empty_row.expression_field, "x > 3")
    harness.wait_until_idle()
    assert (get_row_label(data_window.grid, 2), get_row_label(data_window.grid, 3)) == ("filtered  3", "4")
    assert filters.empty_row.expression_field.text() == ""

    enter_text(qtbot, filters.rows[0].expression_field, "x > 5")
    harness.trigger_menu_item(filters.insert_button.menu(), "g", 'g == "b"')
    qtbot.mouseClick(filters.empty_row.button, LEFT)
    harness.wait_until_idle()
    assert harness.data.edits.filters == ("x > 5", 'g == "b"')

    qtbot.mouseClick(filters.rows[0].button, LEFT)
    harness.wait_until_idle()
    assert [row.expression_field.text() for row in filters.rows] == ['g == "b"']
    harness.document.undo_stack.undo()
    harness.wait_until_idle()
    assert [row.expression_field.text() for row in filters.rows] == ["x > 5", 'g == "b"']


def test_a_computed_column_is_added_and_never_overwritten_by_accident(harness, data_window, qtbot):
    empty_row = data_window.computed.empty_row
    for expression in ("2 * x", "3 * x"):
        qtbot.keyClicks(empty_row.name_field, "twice")
        enter_text(qtbot, empty_row.expression_field, expression)
        harness.wait_until_idle()
    assert "already a column" in empty_row.error_label.text()
    cell = data_window.grid.item_model.index(11, 5)
    assert cell.data() == "24"
    assert not cell.flags() & Qt.ItemFlag.ItemIsEditable

    harness.pane.column_list.select_column("twice")
    harness.trigger_menu_item(harness.pane.column_list.context_menu, "Remove this")
    assert (data_window.computed.rows, data_window.grid.item_model.columnCount()) == ([], 5)


def test_any_level_can_be_made_the_reference_from_its_cell(harness, data_window, qtbot):
    click_cell(data_window.grid, 2, 4)
    harness.trigger_menu_item(data_window.grid.cell_menu, "Make “c”")
    assert harness.data.get_column("g").levels[0] == "c"


def test_large_table_queries_only_visible_cells(harness, data_window, qtbot, monkeypatch):
    calls = []  # `RowModel.flags` calls `_get_definition` once per cell
    monkeypatch.setattr(RowModel, "_get_definition", lambda model, column: calls.append(column))
    harness.open_dataset(build_dataset(x=np.arange(200_000.0), z=np.zeros(200_000)))
    qtbot.keyClick(data_window.grid, Key.Key_A, CONTROL)
    data_window.grab()
    assert data_window.exclude_button.text() == "&Exclude 200,000 rows"
    click_header(qtbot, data_window.grid, 0)
    harness.wait_until_idle()
    harness.pane.show_row(199_999)
    data_window.grab()
    assert data_window.grid.currentIndex().data() == "199999"
    assert 0 < len(calls) < 5000
