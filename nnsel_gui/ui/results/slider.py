"""A numeric field with a slider."""

import math
from typing import Any

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QSlider

from nnsel_gui.study import settings
from nnsel_gui.study.settings import StudyNames
from nnsel_gui.ui.results.controls import TextControl

_SLIDER_STEPS = 200


class SliderControl(TextControl):
    def __init__(self, setting: settings.NumberSetting[Any], bounds: tuple[float, float]) -> None:
        super().__init__(setting)
        self._is_integer, self._is_log = setting.integer, min(bounds) > 0
        self._low, self._high = map(self._linearize_value, bounds)
        self._merge_key, self._is_throttled, self._has_pending_value = object(), False, False
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setMaximum(_SLIDER_STEPS)
        self.slider.setSingleStep(4)
        self.slider.setFixedWidth(130)
        self.slider.setAccessibleName(str(setting.label))
        self.row_layout.insertWidget(1, self.slider)
        self.slider.sliderPressed.connect(self._on_slider_pressed)
        self.slider.actionTriggered.connect(self._on_slider_moved)
        self.slider.sliderReleased.connect(self._flush_pending_value)

    def set_throttled(self, throttled: bool) -> None:
        """While `throttled`, defer dragged values: each would cancel the run before it produced a page."""
        self._is_throttled = throttled
        if self._has_pending_value and not throttled:
            QTimer.singleShot(0, self, self._flush_pending_value)

    def show_value(self, value: Any, names: StudyNames) -> None:
        super().show_value(value, names)
        if self.slider.isSliderDown():
            return
        if value is None:
            self.slider.setValue(_SLIDER_STEPS // 2)
        elif value != self._to_setting_value(self.slider.sliderPosition()) and (value > 0 or not self._is_log):
            fraction = (self._linearize_value(value) - self._low) / (self._high - self._low)
            self.slider.setValue(round(_SLIDER_STEPS * min(1, max(0, fraction))))

    def _linearize_value(self, value: float) -> float:
        return math.log(value) if self._is_log else value

    def _to_setting_value(self, position: int) -> float:
        linear = self._low + (self._high - self._low) * position / _SLIDER_STEPS
        value = float(f"{math.exp(linear) if self._is_log else linear:.3g}")
        return round(value) if self._is_integer else value

    def _on_slider_pressed(self) -> None:
        self._merge_key = object()

    def _on_slider_moved(self) -> None:
        self._has_pending_value = self._is_throttled and self.slider.isSliderDown()
        if not self._has_pending_value:
            self.value_entered.emit(self._to_setting_value(self.slider.sliderPosition()), self._merge_key)

    def _flush_pending_value(self) -> None:
        if self._has_pending_value:
            self._on_slider_moved()
