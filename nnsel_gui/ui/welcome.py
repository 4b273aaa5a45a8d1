"""The welcome screen, which opens a file, an example or a lesson."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QIcon, QPalette
from PySide6.QtWidgets import (
    QFrame,
    QGridLayout,
    QHBoxLayout,
    QLabel,
    QPushButton,
    QScrollArea,
    QSizePolicy,
    QVBoxLayout,
    QWidget,
)

from nnsel_gui.i18n import DisplayText, Message, translate
from nnsel_gui.presentation.lessons import load_lessons
from nnsel_gui.study.examples import Example, load_examples
from nnsel_gui.ui.widgets import Label, add_items, escape_mnemonics, format_tooltip, set_tab_order

_MAX_RECENT_FILES = 4


class WelcomeScreen(QScrollArea):
    open_requested = Signal()
    paste_requested = Signal()
    synthetic_study_requested = Signal()
    file_selected = Signal(Path)
    example_selected = Signal(object)
    lesson_selected = Signal(object)

    def __init__(self, icon: QIcon) -> None:
        super().__init__(widgetResizable=True)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setAccessibleName(translate("Welcome"))
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.cards: dict[str, QPushButton] = {}
        self._recent_layout = QVBoxLayout()
        columns = QHBoxLayout()
        columns.setSpacing(36)
        add_items(columns, (self._build_start_column(), 2), (self._build_example_grid(), 5))
        content = QWidget()
        content.setBackgroundRole(QPalette.ColorRole.Base)
        layout = QVBoxLayout(content)
        layout.setContentsMargins(48, 20, 48, 16)
        layout.setSpacing(18)
        layout.addStretch(1)
        add_items(layout, self._build_header(icon), columns)
        layout.addStretch(2)
        self.setWidget(content)
        self._first_button = content.findChildren(QPushButton)[0]

    def show_recent_files(self, paths: Sequence[Path]) -> None:
        while (item := self._recent_layout.takeAt(0)) and (widget := item.widget()):
            widget.deleteLater()
        buttons = []
        if paths:
            self._recent_layout.addWidget(_create_section_label(Message("Recent")))
        for path in paths[:_MAX_RECENT_FILES]:
            button = _create_button(path.name, partial(self.file_selected.emit, path))
            button.setToolTip(format_tooltip(str(path)))
            self._recent_layout.addWidget(button)
            buttons.append(button)
        set_tab_order(self._last_start_button, *buttons)

    def focus_default_button(self) -> None:
        self._first_button.setFocus(Qt.FocusReason.TabFocusReason)

    def _build_header(self, icon: QIcon) -> QGridLayout:
        icon_label = QLabel()
        icon_label.setPixmap(icon.pixmap(64, 64))
        tagline = Message("Which of your regression models do the data support, and how strongly?")
        heading = QGridLayout()
        heading.setHorizontalSpacing(16)
        heading.setVerticalSpacing(0)
        heading.addWidget(icon_label, 0, 0, 2, 1)
        heading.addWidget(Label("nnsel", "title"), 0, 1)
        heading.addWidget(Label(tagline, "note"), 1, 1)
        heading.setColumnStretch(1, 1)
        return heading

    def _build_start_column(self) -> QVBoxLayout:
        column = QVBoxLayout()
        column.setSpacing(5)
        column.addWidget(_create_section_label(Message("Your data")))
        for text, signal in (
            (Message("Open a file…"), self.open_requested),
            (Message("Paste from a spreadsheet"), self.paste_requested),
            (Message("Simulate without data"), self.synthetic_study_requested),
        ):
            column.addWidget(button := _create_button(text, signal.emit))
            self._last_start_button = button
        formats = Message("Or drop a file here: CSV, Excel, SPSS, Stata, SAS or R.")
        add_items(column, Label(formats, "note"), self._recent_layout, _create_section_label(Message("Lessons")))
        for number, lesson in enumerate(load_lessons(), 1):
            title = f"{number}. {lesson.title}"
            column.addWidget(_create_button(title, partial(self.lesson_selected.emit, lesson)))
        column.addStretch()
        return column

    def _build_example_grid(self) -> QGridLayout:
        grid = QGridLayout()
        grid.setSpacing(10)
        grid.addWidget(_create_section_label(Message("Examples")), 0, 0, 1, 2)
        for index, example in enumerate(load_examples().values()):
            card = self.cards[example.id] = _ExampleCard(example)
            card.clicked.connect(partial(self.example_selected.emit, example))
            grid.addWidget(card, 1 + index // 2, index % 2)
        grid.setRowStretch(grid.rowCount(), 1)
        return grid


class _ExampleCard(QPushButton):
    def __init__(self, example: Example) -> None:
        super().__init__(autoDefault=True)
        self.setAccessibleName(str(example.title))
        self.setAccessibleDescription(str(example.question))
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Minimum)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(14, 10, 14, 10)
        layout.addWidget(Label(example.title, "heading"))
        layout.addWidget(Label(example.question))
        layout.addStretch()
        layout.addWidget(Label(example.credit, "note"))


def _create_section_label(text: DisplayText) -> Label:
    label = Label(text, "verdict")
    label.setContentsMargins(0, 8, 0, 2)
    return label


def _create_button(text: DisplayText, on_click: Callable[[], object]) -> QPushButton:
    button = QPushButton(escape_mnemonics(text), autoDefault=True)  # so that Enter presses it
    button.setStyleSheet("text-align: left; padding: 6px 10px")
    button.clicked.connect(lambda: on_click())
    return button
