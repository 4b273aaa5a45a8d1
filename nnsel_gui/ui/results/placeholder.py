"""Shown instead of a page: the reason for its absence, and buttons to fix the cause."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QPalette
from PySide6.QtWidgets import QHBoxLayout, QPushButton, QVBoxLayout, QWidget

from nnsel_gui.data.table import Column
from nnsel_gui.i18n import DisplayText, translate
from nnsel_gui.ui.results.page_signals import PageSignals
from nnsel_gui.ui.widgets import STRETCH, Label, LabelText, add_items


class PagePlaceholder(QWidget):
    def __init__(self, signals: PageSignals) -> None:
        super().__init__()
        self.setBackgroundRole(QPalette.ColorRole.Base)
        self.setAutoFillBackground(True)
        self._suspect_column: Column | None = None
        self._message_label, self.hint_label = Label(role="heading"), Label()
        self.confirm_type_button, self.show_button = QPushButton(), QPushButton(translate("Show the column"))
        self.confirm_type_button.clicked.connect(lambda: signals.type_confirmed.emit(self._suspect_column))
        self.show_button.clicked.connect(lambda: signals.column_requested.emit(self._suspect_column))
        buttons = QHBoxLayout()
        add_items(buttons, STRETCH, self.confirm_type_button, self.show_button, STRETCH)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(40, 8, 40, 8)
        layout.setSpacing(14)
        layout.addStretch(2)
        for label in (self._message_label, self.hint_label):
            label.setAlignment(Qt.AlignmentFlag.AlignCenter)
            layout.addWidget(label)
        layout.addLayout(buttons)
        layout.addStretch(3)
        self.show_message("")

    def get_message(self) -> str:
        return self._message_label.text()

    def show_message(self, text: LabelText, hint: DisplayText = "", suspect_column: Column | None = None) -> None:
        """Show `text` and `hint`, and buttons to inspect or fix `suspect_column` if there is one."""
        self._suspect_column = suspect_column
        self._message_label.setText(text)
        self.hint_label.set_message(hint)
        invalid_count = len(suspect_column.invalid_cells) if suspect_column else 0
        confirm_text = translate("Treat that cell as missing", "Treat those cells as missing", count=invalid_count)
        self.confirm_type_button.setText(confirm_text)
        self.confirm_type_button.setVisible(invalid_count > 0)
        self.show_button.setVisible(suspect_column is not None)
