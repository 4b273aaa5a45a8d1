"""The row of buttons that selects one of a tab's pages."""

from collections.abc import Sequence
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QButtonGroup, QHBoxLayout, QSizePolicy, QToolButton, QWidget

from nnsel_gui.analysis.base import Analysis
from nnsel_gui.ui.widgets import escape_mnemonics, format_tooltip


class PageSelector(QWidget):
    analysis_selected = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self._analyses: Sequence[Analysis[Any]] = ()
        self.buttons = QButtonGroup(self)
        self.buttons.idClicked.connect(lambda index: self.analysis_selected.emit(self._analyses[index]))
        self._row_layout = QHBoxLayout(self)
        self._row_layout.setContentsMargins(12, 6, 12, 0)
        self._row_layout.setSpacing(2)
        self._row_layout.addStretch()
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)

    def set_analyses(self, analyses: Sequence[Analysis[Any]], current: Analysis[Any]) -> None:
        self._analyses = analyses
        while (index := len(self.buttons.buttons())) < len(analyses):
            new_button = QToolButton(autoRaise=True)
            new_button.setCheckable(True)
            new_button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
            self.buttons.addButton(new_button, index)
            self._row_layout.insertWidget(index, new_button)
        for index, button in enumerate(self.buttons.buttons()):
            button.setVisible(index < len(analyses))
            if index < len(analyses):
                button.setText(escape_mnemonics(analyses[index].title))
                button.setToolTip(format_tooltip(analyses[index].help))
                button.setChecked(analyses[index] is current)
        self.setVisible(len(analyses) > 1)
