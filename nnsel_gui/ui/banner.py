"""A non-modal message bar at the top of the window."""

from pathlib import Path

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QFrame, QHBoxLayout

from nnsel_gui.core.errors import InputError
from nnsel_gui.i18n import DisplayText, Message
from nnsel_gui.ui.widgets import Label, LabelRole, add_items, create_tool_button


class Banner(QFrame):
    def __init__(self) -> None:
        super().__init__(frameShape=QFrame.Shape.StyledPanel)
        self.label = Label(role="error")
        self.label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self._file_url = QUrl()
        self.open_button = create_tool_button(Message("Open"), self._open_file)
        dismiss_button = create_tool_button(Message("Dismiss"), self.hide)
        layout = QHBoxLayout(self)
        layout.setContentsMargins(10, 4, 6, 4)
        add_items(layout, (self.label, 1), self.open_button, dismiss_button)
        self.hide()

    def show_error(self, error: InputError) -> None:
        self._show_message(f"⚠ {error}", "error")

    def show_warning(self, text: DisplayText) -> None:
        self._show_message(text, "caution")

    def show_file_link(self, path: Path, text: DisplayText = "") -> None:
        self._file_url = QUrl.fromLocalFile(path)
        self._show_message(text or Message(t"Wrote {path}."), "note")
        self.open_button.show()

    def _open_file(self) -> None:
        QDesktopServices.openUrl(self._file_url)
        self.hide()

    def _show_message(self, text: DisplayText, role: LabelRole) -> None:
        self.label.set_role(role)
        self.label.setText(text)
        self.open_button.hide()
        self.show()
