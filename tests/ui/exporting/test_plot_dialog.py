import pytest
from PySide6.QtCore import QSize, Qt, QTimer
from PySide6.QtGui import QGuiApplication, QImage
from PySide6.QtWidgets import QFileDialog, QLineEdit

from nnsel_gui.ui.exporting.plot_dialog import PlotExportDialog
from tests.plots.sample_figures import make_convergence_figure


@pytest.fixture
def dialog(qtbot):
    dialog = PlotExportDialog(make_convergence_figure(), ())
    qtbot.addWidget(dialog)
    dialog.show()
    return dialog


def test_edited_labels_appear_in_preview_and_file(dialog, qtbot, tmp_path):
    before = dialog.preview.grab().toImage()
    qtbot.keyClicks(dialog.title_field, "a<b ")
    dialog.y_label_field.setText("Wins")
    assert dialog.preview.grab().toImage() != before
    dialog.save_file(str(tmp_path / "plot.svg"))
    svg = (tmp_path / "plot.svg").read_text("utf-8")
    assert ">a&lt;b Convergence</text>" in svg
    assert ">Wins</text>" in svg
    assert not dialog.isVisible()


def test_copying_uses_the_size_and_resolution(dialog):
    dialog.width_cm.setValue(12.7)
    dialog.height_cm.setValue(25.4)
    dialog.dpi_field.setValue(100)
    dialog.copy_button.click()
    assert QGuiApplication.clipboard().image().size() == QSize(500, 1000)
    assert "500 × 1,000" in dialog.pixel_size_label.text()
    QGuiApplication.clipboard().clear()


def test_a_name_without_an_extension_is_saved_as_png(dialog, qtbot, tmp_path):
    def enter_name():
        file_dialog = dialog.findChild(QFileDialog)
        file_dialog.findChild(QLineEdit, "fileNameEdit").setText(str(tmp_path / "mine"))
        file_dialog.accept()

    QTimer.singleShot(0, dialog, enter_name)
    qtbot.keyClick(dialog.title_field, Qt.Key.Key_Return)
    assert not QImage(tmp_path / "mine.png").isNull()


def test_save_failure_shows_error_and_keeps_dialog_open(dialog, tmp_path):
    dialog.save_file(str(tmp_path / "missing" / "plot.png"))
    assert dialog.isVisible()
    assert dialog.message_label.text().startswith("Could not save plot.png")
