"""The dialog that saves or copies one plot, with editable labels, size and resolution."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QGuiApplication, QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QDialog,
    QDialogButtonBox,
    QDoubleSpinBox,
    QFormLayout,
    QHBoxLayout,
    QLineEdit,
    QSpinBox,
    QVBoxLayout,
    QWidget,
)

from nnsel_gui.core.errors import InputError
from nnsel_gui.export.formats import PLOT_FORMATS
from nnsel_gui.export.images import DEFAULT_DPI, PIXELS_PER_INCH, compute_print_size, render_image, save_figure
from nnsel_gui.i18n import Message, translate
from nnsel_gui.presentation.figure import Figure
from nnsel_gui.ui.files import prompts
from nnsel_gui.ui.files.recent_files import get_last_directory
from nnsel_gui.ui.widgets import Label, add_items

_PIXELS_PER_CM = PIXELS_PER_INCH / 2.54


class PlotExportDialog(QDialog):
    def __init__(self, figure: Figure, source_paths: Sequence[Path], parent: QWidget | None = None) -> None:
        """`source_paths` are the study's files, which saving must not overwrite."""
        super().__init__(parent)
        self.setWindowTitle(translate("Save plot"))
        self._original_figure, size = figure, compute_print_size(figure)
        self._source_paths = source_paths
        self.preview = _PlotPreview(self)
        self.preview.setAccessibleName(translate("Preview"))
        self.pixel_size_label, self.message_label = Label(role="note"), Label()
        self._form = QFormLayout()
        self.title_field = self._add_text_field(Message("&Title"), str(figure.title))
        self.x_label_field = self._add_text_field(Message("&X axis"), str(figure.x.label))
        self.y_label_field = self._add_text_field(Message("&Y axis"), str(figure.y.label))
        self.width_cm = self._add_length_field(Message("&Width"), size.width())
        self.height_cm = self._add_length_field(Message("&Height"), size.height())
        self.dpi_field = QSpinBox(minimum=50, maximum=1200, singleStep=50, value=DEFAULT_DPI)
        self.dpi_field.setSuffix(translate(" dpi"))
        self.dpi_field.valueChanged.connect(self._refresh_preview)
        self._add_row(Message("&Resolution"), self.dpi_field)
        self._form.addRow(self.pixel_size_label)

        buttons = QDialogButtonBox()
        buttons.addButton(translate("Close"), QDialogButtonBox.ButtonRole.RejectRole)
        role = QDialogButtonBox.ButtonRole.ActionRole
        self.copy_button = buttons.addButton(translate("C&opy"), role)
        self.save_button = buttons.addButton(translate("&Save…"), role)
        self.copy_button.clicked.connect(self.copy_image)
        self.save_button.clicked.connect(self._choose_file)
        buttons.rejected.connect(self.reject)

        top = QHBoxLayout()
        add_items(top, (self._form, 1), (self.preview, 2))
        layout = QVBoxLayout(self)
        add_items(layout, (top, 1), self.message_label, buttons)
        self.save_button.setDefault(True)
        self._refresh_preview()
        self.resize(900, 460)

    def _add_row(self, label: Message, field: QWidget) -> None:
        field.setAccessibleName(str(label).replace("&", ""))
        self._form.addRow(str(label), field)

    def _add_text_field(self, label: Message, text: str) -> QLineEdit:
        field = QLineEdit(text)
        field.setCursorPosition(0)
        field.textChanged.connect(self._refresh_preview)
        self._add_row(label, field)
        return field

    def _add_length_field(self, label: Message, pixels: int) -> QDoubleSpinBox:
        field = QDoubleSpinBox(decimals=1, minimum=4, maximum=60, singleStep=0.5)
        field.setSuffix(translate(" cm"))
        field.setValue(pixels / _PIXELS_PER_CM)
        field.valueChanged.connect(self._refresh_preview)
        self._add_row(label, field)
        return field

    def build_figure(self) -> Figure:
        x = replace(self._original_figure.x, label=self.x_label_field.text())
        y = replace(self._original_figure.y, label=self.y_label_field.text())
        return replace(self._original_figure, title=self.title_field.text(), x=x, y=y)

    def get_plot_size(self) -> QSize:
        fields = (self.width_cm, self.height_cm)
        return QSize(*(round(field.value() * _PIXELS_PER_CM) for field in fields))

    def _refresh_preview(self) -> None:
        pixels = self.get_plot_size() * (self.dpi_field.value() / PIXELS_PER_INCH)
        width, height = pixels.width(), pixels.height()
        self.pixel_size_label.setText(
            Message(t"A PNG will have {width} × {height} pixels. SVG and PDF are vector formats.")
        )
        self.message_label.set_message("")
        self.preview.show_plot(self.build_figure(), self.get_plot_size())

    def copy_image(self) -> None:
        try:
            image = render_image(self.build_figure(), self.get_plot_size(), self.dpi_field.value())
        except InputError as error:
            self.message_label.set_message(error)
        else:
            QGuiApplication.clipboard().setImage(image)
            self.message_label.set_message(Message("Copied. Paste it into a document or a slide."))

    def save_file(self, path: str | Path) -> None:
        """Save the plot to `path` and close the dialog, or show the error."""
        try:
            save_figure(path, self.build_figure(), self.get_plot_size(), self.dpi_field.value(), self._source_paths)
        except InputError as error:
            self.message_label.set_message(error)
        else:
            self.accept()

    def _choose_file(self) -> None:
        name = re.sub(r"\W+", " ", self.title_field.text()).strip()[:60] or translate("plot", context="file name")
        title, default_path = Message("Save plot"), get_last_directory() / name
        if path := prompts.choose_save_path(self, title, default_path, PLOT_FORMATS):
            self.save_file(path)


class _PlotPreview(QWidget):
    """A rendering of the plot as it would be saved, scaled to fit."""

    def show_plot(self, figure: Figure, size: QSize) -> None:
        self.figure, self._size = figure, size
        self.update()

    def minimumSizeHint(self) -> QSize:
        return QSize(320, 220)

    def paintEvent(self, event: QPaintEvent) -> None:
        rect = self.rect()
        rect.setSize(self._size.scaled(self.size(), Qt.AspectRatioMode.KeepAspectRatio))
        rect.moveCenter(self.rect().center())
        scale = self.devicePixelRatioF() * rect.width() / self._size.width()
        with QPainter(self) as painter:
            painter.drawImage(rect, render_image(self.figure, self._size, scale * PIXELS_PER_INCH))
