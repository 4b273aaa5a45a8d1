"""The status bar: the progress of a long job, with Pause and Stop."""

import time

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QProgressBar, QStatusBar

from nnsel_gui.i18n import DisplayText, Message, translate
from nnsel_gui.ui.widgets import Label, create_action, create_tool_button
from nnsel_gui.ui.worker import Job, Worker

_DISPLAY_DELAY_SECONDS = 0.3
_PROGRESS_STEPS = 1000


class StatusBar(QStatusBar):
    def __init__(self, worker: Worker) -> None:
        super().__init__()
        self._worker = worker
        self._job: Job | None = None
        self.activity_label = Label(wrap=False)
        self.progress_bar = QProgressBar(textVisible=False)
        self.progress_bar.setFixedWidth(180)
        self.progress_bar.setAccessibleName(translate("Progress"))
        self.pause_button = create_tool_button(Message("Pause"), self._toggle_pause)
        self.stop_button = create_tool_button(Message("Stop"), self.stop_job)
        self.stop_action = create_action(self, Message("S&top"), self.stop_job, "Ctrl+.")
        for widget in (self.activity_label, self.progress_bar, self.pause_button, self.stop_button):
            self.addPermanentWidget(widget)
        # Reserve the buttons' height, so that showing them does not change the layout.
        self.setMinimumHeight(self.stop_button.sizeHint().height() + 6)
        timer = QTimer(self, interval=100)
        timer.timeout.connect(self._refresh_progress)
        timer.start()
        self._refresh_progress()

    def show_status(self, text: DisplayText) -> None:
        self.showMessage(str(text), 6000)

    def stop_job(self) -> None:
        if self._job and self._job.on_stop:
            self._job.stop()
        self._refresh_progress()

    def _toggle_pause(self) -> None:
        if self._job:
            self._job.set_paused(not self._job.is_paused)
        self._refresh_progress()

    def _refresh_progress(self) -> None:
        cutoff = time.monotonic() - _DISPLAY_DELAY_SECONDS
        jobs = [job for job in self._worker.jobs if job.start_time < cutoff and not job.is_suspended]
        job = self._job = max(jobs, key=_get_display_priority, default=None)
        self.activity_label.setVisible(job is not None)
        self.progress_bar.setVisible(job is not None)
        for button in (self.pause_button, self.stop_button):
            button.setVisible(bool(job and job.on_stop))
        self.stop_action.setEnabled(bool(job and job.on_stop))
        if job is None:
            return
        step = job.step
        text = activity = step.activity or Message("Working")
        if step.total:
            text = Message(t"{activity}: {step.completed} of {step.total}")
        self.activity_label.setText(Message(t"{text} (paused)") if job.is_paused else text)
        self.progress_bar.setMaximum(_PROGRESS_STEPS if step.total else 0)
        self.progress_bar.setValue(int(_PROGRESS_STEPS * step.completed / step.total) if step.total else 0)
        self.pause_button.setText(translate("Resume") if job.is_paused else translate("Pause"))


def _get_display_priority(job: Job) -> tuple[bool, bool, float]:
    return job.on_stop is not None, not job.is_paused, job.start_time
