"""The panel that shows a lesson's steps beside the results."""

from collections.abc import Sequence

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QFrame, QHBoxLayout, QPushButton, QScrollArea, QVBoxLayout, QWidget

from nnsel_gui.i18n import Message, translate
from nnsel_gui.presentation.lessons import Lesson, LessonStep
from nnsel_gui.study.study import Model
from nnsel_gui.ui.widgets import Label, add_items


class LessonPanel(QWidget):
    step_selected = Signal(object)
    finished = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._steps: Sequence[LessonStep] = ()
        self._step_index = 0
        self.title_label, self.progress_label = Label(role="heading"), Label(role="note")
        self.models_label = Label(role="note")
        self.text_label, self.question_label, self.answer_label = Label(), Label(role="heading"), Label()
        self.reveal_button = QPushButton(translate("Show the answer"))
        self.back_button, self.next_button = QPushButton(translate("Back")), QPushButton()
        close_button = QPushButton(translate("Close"))
        self.reveal_button.clicked.connect(self._show_answer)
        self.back_button.clicked.connect(lambda: self._show_step(self._step_index - 1))
        self.next_button.clicked.connect(lambda: self._show_step(self._step_index + 1))
        close_button.clicked.connect(self.finished)
        for button in (self.reveal_button, self.back_button, self.next_button, close_button):
            button.setAutoDefault(True)  # so that Enter presses it
        content = QWidget()
        text_layout = QVBoxLayout(content)
        text_layout.setSpacing(13)
        for widget in (self.title_label, self.progress_label, self.models_label, self.text_label, self.question_label):
            text_layout.addWidget(widget)
        text_layout.addWidget(self.reveal_button)
        text_layout.addWidget(self.answer_label)
        text_layout.addStretch()
        scroll_area = QScrollArea(widgetResizable=True)
        scroll_area.setFrameShape(QFrame.Shape.NoFrame)
        scroll_area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        scroll_area.setAccessibleName(translate("Lesson"))
        scroll_area.setWidget(content)
        # Scroll to the end when the answer is shown, so that it stays visible.
        bar = scroll_area.verticalScrollBar()
        bar.rangeChanged.connect(lambda _, maximum: bar.setValue(maximum * self.answer_label.isVisible()))
        buttons = QHBoxLayout()
        buttons.setContentsMargins(6, 0, 6, 4)
        add_items(buttons, close_button, self.back_button, self.next_button)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        add_items(layout, scroll_area, buttons)
        self.hide()

    def start_lesson(self, lesson: Lesson) -> None:
        self._steps = lesson.steps
        self.title_label.setText(lesson.title)
        self.show()
        self._show_step(0)

    def show_models(self, models: Sequence[Model]) -> None:
        self.models_label.setText("\n".join(f"{model.name}:  {model.formula}" for model in models))

    def focus_default_button(self) -> None:
        """Focus the button that advances the lesson."""
        (self.next_button if self.reveal_button.isHidden() else self.reveal_button).setFocus()

    def _show_step(self, step_index: int) -> None:
        if step_index == len(self._steps):
            self.finished.emit()
            return
        self._step_index, step = step_index, self._steps[step_index]
        step_number, step_count = step_index + 1, len(self._steps)
        self.progress_label.setText(Message(t"Step {step_number} of {step_count}"))
        self.text_label.setText(str(step.text).strip())
        self.question_label.set_message(step.question)
        self.reveal_button.setVisible(bool(step.question))
        self.answer_label.set_message("")
        self.back_button.setEnabled(step_index > 0)
        self.next_button.setText(translate("Next") if step_number < step_count else translate("Finish"))
        self.step_selected.emit(step)

    def _show_answer(self) -> None:
        self.answer_label.set_message(str(self._steps[self._step_index].answer).strip())
        self.next_button.setFocus()
        self.reveal_button.hide()
