"""The controls of an analysis's settings, with the advanced ones in a collapsible section."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QLayout, QPushButton, QVBoxLayout, QWidget

from nnsel_gui.core.errors import InputError
from nnsel_gui.i18n import Message
from nnsel_gui.study import settings as setting_types
from nnsel_gui.study.settings import Setting, StudyNames
from nnsel_gui.ui.document import Document
from nnsel_gui.ui.flow_container import FlowContainer
from nnsel_gui.ui.results import controls
from nnsel_gui.ui.results.controls import SettingControl
from nnsel_gui.ui.results.slider import SliderControl
from nnsel_gui.ui.widgets import Label, add_items, set_tab_order


class SettingsForm(QWidget):
    row_selection_requested = Signal(object)

    def __init__(self, settings: Sequence[Setting[Any]], document: Document, leading_widget: QWidget) -> None:
        super().__init__()
        self._document, self._settings, self._names = document, settings, StudyNames()
        self.controls: dict[str, SettingControl] = {}  # by key; advanced controls are created when first shown
        self.advanced_button = QPushButton(flat=True)
        self.advanced_button.setCheckable(True)
        self.advanced_button.toggled.connect(self._refresh_controls)
        self.error_label = Label(role="error")
        self._advanced_container, container = FlowContainer(), FlowContainer()
        layout = QVBoxLayout(self)
        layout.setContentsMargins(12, 6, 12, 4)
        layout.addWidget(container)
        container.addWidget(leading_widget)
        for setting in settings:
            if not setting.advanced:
                self._add_control(setting, layout if getattr(setting, "multiline", False) else container)
        container.addWidget(self.advanced_button)
        add_items(layout, self._advanced_container, self.error_label)
        self.error_label.set_message("")

    def show_study(self, names: StudyNames) -> None:
        self._names = names
        self.error_label.set_message("")
        self._refresh_controls()

    @property
    def sliders(self) -> list[SliderControl]:
        return [control for control in self.controls.values() if isinstance(control, SliderControl)]

    def _refresh_controls(self) -> None:
        study, is_expanded = self._document.study, self.advanced_button.isChecked()
        advanced = [s for s in self._settings if s.advanced and s.is_visible(study)]
        for setting in self._settings if is_expanded else ():
            if setting.key not in self.controls:
                self._add_control(setting, self._advanced_container)
        for control in self.controls.values():
            control.setVisible(control.setting.is_visible(study))
            if isinstance(control, controls.ChoiceControl) and control.choice.restricted_to:
                control.allowed_options = study[control.choice.restricted_to]
            control.show_value(study[control.setting], self._names)
        text = Message("Fewer options ▴") if is_expanded else Message("More options ▾")
        if changed_count := sum(setting.key in study.settings for setting in advanced):
            text = Message(t"{text} ({changed_count} changed)")
        self.advanced_button.setText(str(text))
        self.advanced_button.setVisible(bool(advanced))
        self._advanced_container.setVisible(is_expanded and bool(advanced))

    def _add_control(self, setting: Setting[Any], container: FlowContainer | QLayout) -> None:
        control = self.controls[setting.key] = _create_control(setting)
        control.value_entered.connect(partial(self._on_value_entered, setting))
        if isinstance(control, controls.RowsControl):
            control.row_selection_requested.connect(self.row_selection_requested)
        container.addWidget(control)
        if setting.advanced:
            set_tab_order(self.advanced_button, self._advanced_container)

    def _on_value_entered(self, setting: Setting[Any], value: Any, merge_key: object) -> None:
        rejection = None
        try:
            study = self._document.study.with_setting(setting, value)
        except InputError as error:
            self._document.input_rejected.emit(rejection := error)
        else:
            self._document.apply_edit(study, Message(t"Change {setting.label}"), merge_key=merge_key)
        self._refresh_controls()
        self.error_label.set_message(rejection)


def _create_control(setting: Setting[Any]) -> SettingControl:
    match setting:
        case setting_types.BooleanSetting():
            return controls.BooleanControl(setting)
        case setting_types.RowRangeSetting():
            return controls.RowsControl(setting)
        case setting_types.NumberSetting(slider_range=tuple() as bounds):
            return SliderControl(setting, bounds)
        case setting_types.TextSetting(multiline=True):
            return controls.MultilineControl(setting)
        case setting_types.NumberSetting() | setting_types.TextSetting():
            return controls.TextControl(setting)
        case setting_types.ChoiceSetting():
            return controls.ChoiceControl(setting)
        case setting_types.MultiChoiceSetting():
            return controls.MultiChoiceControl(setting)
        case setting_types.NamedNumbersSetting():
            return controls.NamedNumbersControl(setting)
    raise TypeError(f"no control for {type(setting).__name__}")
