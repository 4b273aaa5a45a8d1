"""A control for each import option, which shows the detected value until the user overrides it."""

from typing import Any

from PySide6.QtCore import QTimer, Signal
from PySide6.QtGui import QFocusEvent
from PySide6.QtWidgets import QComboBox, QFormLayout, QLineEdit, QSpinBox, QWidget

from nnsel_gui.i18n import DisplayText, Message, translate
from nnsel_gui.readers import IMPORT_OPTION_FIELDS, ImportOptions, ReadContext
from nnsel_gui.readers.options import ALIGNED, SPACES
from nnsel_gui.ui.widgets import format_tooltip

_ENCODINGS: dict[str, DisplayText] = {
    "utf-8": "UTF-8",
    "utf-16": "UTF-16",
    "windows-1252": Message("Western (1252)"),
    "windows-1250": Message("Central European (1250)"),
    "windows-1251": Message("Cyrillic (1251)"),
    "windows-1253": Message("Greek (1253)"),
    "windows-1254": Message("Turkish (1254)"),
    "windows-1255": Message("Hebrew (1255)"),
    "windows-1256": Message("Arabic (1256)"),
    "windows-1257": Message("Baltic (1257)"),
    "windows-1258": Message("Vietnamese (1258)"),
    "cp874": Message("Thai (874)"),
    "cp932": Message("Japanese (Shift JIS)"),
    "gb18030": Message("Chinese (GB)"),
    "cp950": Message("Chinese (Big5)"),
    "cp949": Message("Korean (949)"),
    "macintosh": Message("Western (Mac)"),
}
_CHOICES: dict[str, dict[Any, DisplayText]] = {
    "sheet": {},
    "member": {},
    "encoding": _ENCODINGS,
    "separator": {
        ",": Message("comma"),
        ";": Message("semicolon"),
        "\t": Message("tab", context="separator"),
        "|": Message("bar", context="separator"),
        ":": Message("colon"),
        SPACES: Message("spaces"),
        ALIGNED: Message("aligned columns"),
    },
    "decimal": {".": Message("point (1,234.5)"), ",": Message("comma (1.234,5)")},
    "row_names": {True: Message("yes"), False: Message("no")},
    "short_rows": {True: Message("fill with missing"), False: Message("reject", context="short rows")},
    "swap_dates": {True: Message("yes"), False: Message("no")},
    "date_order": {
        "dmy": Message("day, month, year"),
        "mdy": Message("month, day, year"),
        "ymd": Message("year, month, day"),
    },
}
_INTEGER_OPTIONS = ("header_row", "first_row", "footer_rows")
_AUTOMATIC_COUNT = -1


class ImportOptionsForm(QWidget):
    option_changed = Signal(str, object)  # an option's name, and its value or None for automatic

    def __init__(self) -> None:
        super().__init__()
        self._form = QFormLayout(self)
        self._form.setContentsMargins(0, 0, 0, 0)
        self.controls: dict[str, Any] = {}
        for name, option in IMPORT_OPTION_FIELDS.items():
            if name != "types":  # the preview table has a type control for each column
                control = self.controls[name] = self._create_control(name)
                control.setAccessibleName(str(option.metadata["label"]))
                control.setToolTip(format_tooltip(option.metadata["help"]))
                self._form.addRow(control.accessibleName(), control)
                self._form.setRowVisible(control, False)

    def show_result(self, result: ReadContext, options: ImportOptions, ambiguous_option: str | None) -> None:
        for name, control in self.controls.items():
            value, detected = getattr(options, name), result.detected.get(name)
            if name in result.detected or value is not None or name == ambiguous_option:
                self._form.setRowVisible(control, True)
            if name == ambiguous_option and result.error:  # otherwise the table rests on the detected value
                detected = None
            font = self.font()
            font.setBold(name == ambiguous_option)
            self._form.labelForField(control).setFont(font)
            control.blockSignals(True)
            if isinstance(control, QComboBox):
                choices = _CHOICES[name] or {key: key for key in (result.sheets if name == "sheet" else result.members)}
                self._populate_combo(control, choices, value, detected)
            elif isinstance(control, QSpinBox):
                control.setProperty("detected", detected)
                control.setSpecialValueText(self._format_automatic_label(detected))
                control.setValue(_AUTOMATIC_COUNT if value is None else value)
            elif not control.hasFocus():
                control.setText(", ".join(options.missing_markers))
            control.blockSignals(False)

    def _create_control(self, name: str) -> QWidget:
        if name in _CHOICES:
            combo = QComboBox(minimumContentsLength=20)
            combo.setSizeAdjustPolicy(combo.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
            combo.currentIndexChanged.connect(lambda: self.option_changed.emit(name, combo.currentData()))
            return combo
        if name in _INTEGER_OPTIONS:
            spin_box = _AutoSpinBox()
            spin_box.valueChanged.connect(lambda n: self.option_changed.emit(name, None if n < 0 else n))
            return spin_box
        line_edit = QLineEdit()
        line_edit.textEdited.connect(lambda text: self.option_changed.emit(name, text))
        return line_edit

    def _populate_combo(self, combo: QComboBox, choices: dict[Any, DisplayText], value: Any, detected: Any) -> None:
        if value is not None:
            choices = {**choices, value: choices.get(value, str(value))}
        shown = choices.get(detected, detected) if value is None else None
        entries = [(self._format_automatic_label(shown), None), *((str(label), key) for key, label in choices.items())]
        for index, (text, choice) in enumerate(entries):  # in place, in case its list is open
            if index == combo.count():
                combo.addItem(text)
            combo.setItemText(index, text)
            combo.setItemData(index, choice)
        combo.setCurrentIndex(0 if value is None else 1 + list(choices).index(value))

    def _format_automatic_label(self, detected: Any) -> str:
        return translate("automatic") if detected is None else translate(t"automatic: {detected}")


class _AutoSpinBox(QSpinBox):
    """A spin box that steps from the detected value while it is automatic."""

    def __init__(self) -> None:
        super().__init__(minimum=_AUTOMATIC_COUNT, maximum=999_999)

    def stepBy(self, steps: int) -> None:
        if self.value() == _AUTOMATIC_COUNT and self.property("detected") is not None:
            self.setValue(max(0, self.property("detected") + steps))
        else:
            super().stepBy(steps)

    def stepEnabled(self) -> QSpinBox.StepEnabledFlag:
        return self.StepEnabledFlag.StepUpEnabled | self.StepEnabledFlag.StepDownEnabled

    def focusInEvent(self, event: QFocusEvent) -> None:
        super().focusInEvent(event)
        QTimer.singleShot(0, self, self.selectAll)  # so that typing replaces the special value text
