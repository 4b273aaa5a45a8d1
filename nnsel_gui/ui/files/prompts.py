"""File dialogs and message boxes for opening, saving and recovery."""

from collections.abc import Iterable, Mapping
from datetime import datetime
from pathlib import Path
from typing import Literal

from PySide6.QtCore import QDateTime, QLocale, Qt
from PySide6.QtWidgets import QFileDialog, QMessageBox, QWidget

from nnsel_gui.core.errors import InputError
from nnsel_gui.i18n import DisplayText, Message, translate
from nnsel_gui.readers import FILE_FORMATS
from nnsel_gui.storage import PROJECT_SUFFIX
from nnsel_gui.storage.revision import Conflict

Answer = Literal["yes", "discard", "cancel"]
_BUTTON_ROLES = {
    "yes": QMessageBox.ButtonRole.AcceptRole,
    "discard": QMessageBox.ButtonRole.DestructiveRole,
    "cancel": QMessageBox.ButtonRole.RejectRole,
}


def ask_open_path(window: QWidget, directory: Path) -> Path | None:
    file_types = [(Message("Projects"), (PROJECT_SUFFIX,)), *FILE_FORMATS.items()]
    all_suffixes = [suffix for _, suffixes in file_types for suffix in suffixes]
    filters = ";;".join(
        f"{label} ({' '.join('*' + suffix for suffix in suffixes)})"
        for label, suffixes in [(Message("Data and projects"), all_suffixes), *file_types, (Message("All files"), [""])]
    )
    name, _ = QFileDialog.getOpenFileName(window, translate("Open"), str(directory), filters)
    return Path(name) if name else None


def ask_save_path(window: QWidget, default_path: Path) -> Path | None:
    return choose_save_path(window, Message("Save project"), default_path, {PROJECT_SUFFIX: Message("Projects")})


def choose_save_path(
    window: QWidget,
    title: DisplayText,
    default_path: Path,
    formats: Mapping[str, DisplayText],
    default_suffix: str = "",
) -> Path | None:
    """Show a save dialog. Return a path that ends in one of `formats`, or None if cancelled.

    The user has confirmed replacing the returned path if it exists. QFileDialog's `defaultSuffix`
    is not used, because under GTK it is appended after the dialog's overwrite confirmation.

    Parameters
    ----------
    default_path
        Initial directory and name. With several formats, omit the suffix: GTK does not update it
        when another filter is selected.
    formats
        Label of each lower-case suffix. A typed suffix takes precedence over the selected filter.
    default_suffix
        Suffix of the initially selected filter. If it is not in `formats`, the first is selected.
    """
    filters = {suffix: f"{label} (*{suffix})" for suffix, label in formats.items()}
    if default_suffix not in formats:
        default_suffix = next(iter(formats))
    name, selected_filter = QFileDialog.getSaveFileName(
        window, str(title), str(default_path), ";;".join(filters.values()), filters[default_suffix]
    )
    if not name:
        return None
    if Path(name).suffix.lower() in formats:
        return Path(name)  # the dialog has confirmed this exact name
    suffix = next((key for key in filters if filters[key] == selected_filter), default_suffix)
    path = Path(name + suffix)
    text = Message(t"{path.name} already exists. Replace it?")
    return path if not path.exists() or _confirm_overwrite(window, text) else None


def confirm_conflicting_save(window: QWidget, path: Path, conflict: Conflict) -> bool:
    """Ask whether to replace the project file at `path` despite `conflict`."""
    if conflict is Conflict.CHANGED:
        reason = Message(t"{path.name} has been changed outside this window.")
    else:
        reason = Message(t"{path.name} may contain changes that the recovered work lacks.")
    advice = Message("To keep both versions, cancel and use Save as with another name.")
    return _confirm_overwrite(window, Message(t"{reason} Replace it?\n\n{advice}"))


def confirm_skipping_input(window: QWidget, errors: Iterable[InputError]) -> bool:
    """Ask whether to proceed without the input that was rejected with `errors`."""
    reasons = "\n\n".join(dict.fromkeys(map(str, errors)))
    text = Message(t"Your last entry is not valid, so it has not been applied.\n\n{reasons}")
    return _show_question(window, text, cancel=Message("&Go back"), yes=Message("&Continue without it")) == "yes"


def confirm_replacing_result(window: QWidget) -> bool:
    """Ask whether a stopped run's partial result replaces the saved result for the same settings."""
    text = Message("The saved result for these settings may be more complete than the stopped run. Replace it?")
    return _show_question(window, text, cancel=Message("&Keep the saved result"), yes=Message("&Replace")) == "yes"


def _confirm_overwrite(window: QWidget, text: Message) -> bool:
    return _show_question(window, text, cancel=Message("Cancel"), yes=Message("&Replace")) == "yes"


def ask_to_save(window: QWidget, name: str) -> Answer:
    text = Message(t"Save your work on “{name}”?")
    return _show_question(window, text, yes=Message("&Save"), discard=Message("&Don't save"), cancel=Message("Cancel"))


def ask_to_recover(window: QWidget, name: str, saved_time: datetime) -> Answer:
    timestamp = QDateTime.fromSecsSinceEpoch(int(saved_time.timestamp()))
    time = QLocale().toString(timestamp, QLocale.FormatType.ShortFormat)
    text = Message(t"nnsel stopped with unsaved work on “{name}” ({time}). Recover it?")
    return _show_question(window, text, yes=Message("&Recover"), discard=Message("&Discard"), cancel=Message("&Later"))


def _show_question(window: QWidget, text: Message, **buttons: Message) -> Answer:
    """Show a message box whose default is the first of `buttons`, and return the clicked one's keyword."""
    box = QMessageBox(QMessageBox.Icon.Question, "nnsel", str(text), parent=window)
    box.setTextFormat(Qt.TextFormat.PlainText)
    created_buttons = {answer: box.addButton(str(label), _BUTTON_ROLES[answer]) for answer, label in buttons.items()}
    box.setDefaultButton(next(iter(created_buttons.values())))
    box.setEscapeButton(created_buttons["cancel"])
    box.exec()
    box.deleteLater()
    clicked = {answer for answer, button in created_buttons.items() if button is box.clickedButton()}
    return "yes" if "yes" in clicked else "discard" if "discard" in clicked else "cancel"
