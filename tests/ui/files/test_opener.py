import shutil
import zipfile

import pytest
import xlsxwriter
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from nnsel_gui.study.study import Study
from nnsel_gui.ui.files import recent_files
from nnsel_gui.ui.files.preview import PreviewDialog
from tests.support import INPUTS_DIRECTORY

PLAIN_CSV = INPUTS_DIRECTORY / "plain.csv"


def _find_dialog(host):
    return next((d for d in host.findChildren(PreviewDialog) if d.isVisible()), None)


def _select_item(host, combo, prefix):
    combo.setCurrentIndex(combo.findText(prefix, Qt.MatchFlag.MatchStartsWith))
    combo.activated.emit(combo.currentIndex())
    host.wait_until_idle()


def _get_first_value(host, name):
    return host.document.study.data.get_column(name).values[0]


def test_unambiguous_file_opens_without_preview_or_models(host, answers):
    host.open_file(PLAIN_CSV), host.add_model()
    answers.append("Don't save")
    study = host.open_file(INPUTS_DIRECTORY / "second_sheet.xlsx")
    assert (study.data.name, study.models, _find_dialog(host)) == ("second_sheet", (), None)
    assert recent_files.load_paths() == [INPUTS_DIRECTORY / "second_sheet.xlsx", PLAIN_CSV]


@pytest.mark.parametrize("name", ["gone.csv", "damaged.nnsel", "empty.xlsx"])
def test_failed_open_preserves_study(host, tmp_path, name):
    (tmp_path / "damaged.nnsel").write_text("PK"), (tmp_path / "empty.xlsx").touch()
    host.open_file(PLAIN_CSV)
    before = host.add_model()
    assert host.open_file(tmp_path / name) is before
    assert name in host.errors[0]


def test_cancelled_open_preserves_study(host, answers):
    host.open_file(PLAIN_CSV)
    before = host.add_model()
    answers.append("Cancel")
    assert host.open_file(INPUTS_DIRECTORY / "row_names.txt") is before
    host.files.open_file(INPUTS_DIRECTORY / "row_names.txt")
    host.worker.jobs[0].stop()
    assert host.wait_until_idle() is before


def test_ambiguous_file_prompts_and_reload_reuses_options(host, tmp_path):
    (path := tmp_path / "a.csv").write_text('y,x\n"3,100",1\n980,2\n')
    assert host.open_file(path) == Study()
    dialog = _find_dialog(host)
    assert "“3,100”" in dialog.message_label.text() and not dialog.import_button.isEnabled()
    _select_item(host, dialog.form.controls["decimal"], "point")
    assert dialog.table_view.item(1, 0).text() == "3100"
    dialog.import_button.click()
    host.wait_until_idle(), host.add_model()

    path.write_text('y,x\n"4,100",1\n980,2\n')
    study = host.trigger_action("Reload")
    assert (_get_first_value(host, "y"), len(study.models), _find_dialog(host)) == (4100, 1, None)
    host.document.undo_stack.undo()
    assert _get_first_value(host, "y") == 3100


def test_preview_shows_detected_options_and_allows_overrides(host):
    host.open_file(INPUTS_DIRECTORY / "semicolons_decimal_comma.csv"), host.add_model()
    host.trigger_action("Import options")
    dialog = _find_dialog(host)
    controls = dialog.form.controls
    assert controls["separator"].currentText() == "automatic: semicolon"
    assert controls["header_row"].text() == "automatic: 1"
    assert not controls["sheet"].isVisible()
    controls["first_row"].stepUp()
    _select_item(host, dialog.table_view.cellWidget(0, 3), "factor")
    dialog.import_button.click()
    study = host.wait_until_idle()
    assert (_get_first_value(host, "y"), study.data.get_column("w").kind, len(study.models)) == (4, "factor", 1)


def test_reload_discards_type_override_of_removed_column(host, tmp_path):
    (path := tmp_path / "a.csv").write_text("y,x\n1,2\n3,4\n")
    host.open_file(path), host.trigger_action("Import options")
    _select_item(host, _find_dialog(host).table_view.cellWidget(0, 1), "factor")
    _find_dialog(host).import_button.click(), host.wait_until_idle()
    path.write_text("y,z\n7,2\n3,4\n")
    host.trigger_action("Reload")
    _find_dialog(host).import_button.click(), host.wait_until_idle()
    assert _get_first_value(host, "y") == 7


def test_text_that_is_not_unicode_opens_in_preview(host):
    assert host.open_file(INPUTS_DIRECTORY / "import" / "big5.csv") == Study()
    dialog = _find_dialog(host)
    assert "not Unicode" in dialog.message_label.text() and dialog.import_button.isEnabled()
    assert dialog.form.controls["encoding"].currentText() == "automatic: Western (1252)"
    _select_item(host, dialog.form.controls["encoding"], "Chinese (Big5)")
    assert (dialog.table_view.horizontalHeaderItem(0).text(), dialog.message_label.text()) == ("體重", "")
    dialog.import_button.click()
    assert "體重" in host.wait_until_idle().data.table.by_name
    assert "體重" in host.trigger_action("Reload").data.table.by_name


@pytest.mark.parametrize("name", ["big5.csv", "words_in_row_3.csv"])
def test_confirmed_assumption_is_a_note_on_reload(host, name):
    host.open_file(INPUTS_DIRECTORY / "import" / name)
    question = _find_dialog(host).message_label.text()
    _find_dialog(host).import_button.click()
    assert host.wait_until_idle().data is not None and not host.notes
    host.trigger_action("Reload")
    assert _find_dialog(host) is None and question in host.notes[0]


def test_archive_member_is_chosen_in_preview(host, tmp_path):
    with zipfile.ZipFile(path := tmp_path / "a.zip", "w") as archive:
        archive.writestr("first.csv", "y\n1\n2\n"), archive.writestr("second.csv", "z\n1\n2\n")
    host.open_file(path)
    dialog = _find_dialog(host)
    assert dialog.table_view.horizontalHeaderItem(0).text() == "y"
    _select_item(host, dialog.form.controls["member"], "second")
    dialog.import_button.click()
    assert list(host.wait_until_idle().data.table.by_name) == ["z"]


def test_first_sheet_is_preselected(host, tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "a.xlsx") as workbook:
        for name in "AB":
            workbook.add_worksheet(name).write_column(0, 0, [name, 1, 2, 5])
    host.open_file(path)
    dialog = _find_dialog(host)
    assert "several tables" in dialog.message_label.text()
    QTest.keyClick(dialog, Qt.Key.Key_Return)
    assert list(host.wait_until_idle().data.table.by_name) == ["A"]


def test_ambiguity_beyond_preview_rows_is_shown_in_dialog(host, tmp_path):
    (path := tmp_path / "a.csv").write_text("y,x\n" + "1.5,2\n" * 40_000 + "3\n4,5\n")
    host.open_file(path)
    dialog = _find_dialog(host)
    assert "Row 40002" in dialog.message_label.text()
    _select_item(host, dialog.form.controls["short_rows"], "fill")
    dialog.import_button.click()
    assert host.wait_until_idle().data.table.row_count == 40_002


def test_pasted_data_are_unsaved_and_report_skipped_lines(host):
    QApplication.clipboard().setText("y\tx\n1,5\t2\n2,5\t4\n3\t5\nSource: a survey\n")
    host.trigger_action("Paste")
    assert _get_first_value(host, "y") == 1.5 and host.document.is_modified
    assert "Source: a survey" in host.notes[0]
    host.trigger_action("Import options")
    assert _find_dialog(host).table_view.columnCount() == 2


def test_a_dropped_file_opens_and_is_not_moved(host):
    mime_data = QMimeData()
    mime_data.setUrls([QUrl.fromLocalFile(str(PLAIN_CSV))])
    drop_actions = Qt.DropAction.MoveAction | Qt.DropAction.CopyAction
    for event_type in (QDragEnterEvent, QDropEvent):
        event = event_type(QPointF(5, 5), drop_actions, mime_data, Qt.MouseButton.LeftButton, Qt.ShiftModifier)
        QApplication.sendEvent(host, event)
        assert event.isAccepted() and event.dropAction() == Qt.DropAction.CopyAction
    assert host.wait_until_idle().data.name == "plain"


def test_a_moved_project_reloads_the_data_beside_it(host, tmp_path):
    (old := tmp_path / "old").mkdir()
    host.open_file(shutil.copy(PLAIN_CSV, old))
    host.files.saver.save_to(old / "a.nnsel"), host.wait_until_idle()
    new = old.rename(tmp_path / "new")
    (new / "plain.csv").write_text("y,x\n7,1\n8,2\n")
    host.open_file(new / "a.nnsel"), host.trigger_action("Reload")
    assert _get_first_value(host, "y") == 7
