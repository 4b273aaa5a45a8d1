"""The view of one analysis: its run buttons, its settings, and its page or a placeholder."""

from typing import Any

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QHBoxLayout, QPushButton, QStackedWidget, QVBoxLayout, QWidget

from nnsel_gui.analysis.base import Analysis
from nnsel_gui.core.errors import InputError
from nnsel_gui.data.table import Column
from nnsel_gui.i18n import DisplayText, Message, translate
from nnsel_gui.ui.document import Document
from nnsel_gui.ui.pending_input import commit_pending_input
from nnsel_gui.ui.results.page_signals import PageSignals
from nnsel_gui.ui.results.page_view import PageView
from nnsel_gui.ui.results.placeholder import PagePlaceholder
from nnsel_gui.ui.results.run_manager import RunManager, RunState
from nnsel_gui.ui.results.settings_form import SettingsForm
from nnsel_gui.ui.widgets import LabelText, add_items, format_tooltip

# Most pages are rebuilt within this delay, which avoids flicker.
_PLACEHOLDER_DELAY_MS = 250
_DRAW_MULTIPLIER = 10
_NO_MODELS_HINT = Message(
    "In the Models pane, choose the response.\n\n"
    "Tick a predictor under “New” to create model A.\n\n"
    "Tick another under “New” to create model B. The comparison then appears here."
)


class AnalysisView(QWidget):
    def __init__(self, analysis: Analysis[Any], document: Document, runs: RunManager, signals: PageSignals) -> None:
        super().__init__()
        self.analysis, self._document, self._runs = analysis, document, runs
        self.start_button = QPushButton(translate("Start"), default=True)
        self.pause_button = QPushButton(translate("Pause"))
        self.stop_button = QPushButton(translate("Stop"))
        self.more_draws_button = QPushButton(translate("Draw more"))
        self.more_draws_button.setToolTip(format_tooltip(Message("Continue to ten times as many draws.")))
        self._buttons = QWidget()
        row = QHBoxLayout(self._buttons)
        row.setContentsMargins(0, 0, 0, 0)
        row.setSpacing(4)
        for button, slot in (
            (self.start_button, self.start_run),
            (self.pause_button, self._toggle_pause),
            (self.stop_button, self._stop_run),
            (self.more_draws_button, self._increase_draws),
        ):
            button.clicked.connect(slot)
            row.addWidget(button)
        self.form = SettingsForm(analysis.inputs + analysis.view_settings, document, self._buttons)
        self.form.advanced_button.setChecked(analysis.expands_options)
        self.form.row_selection_requested.connect(signals.row_selection_requested)
        self.page_view = PageView(signals)
        self.placeholder = PagePlaceholder(signals)
        self._stack = QStackedWidget()
        self._stack.addWidget(self.placeholder)
        self._stack.addWidget(self.page_view)
        self._placeholder_timer = QTimer(self, singleShot=True, interval=_PLACEHOLDER_DELAY_MS)
        self._placeholder_timer.timeout.connect(self._on_placeholder_timeout)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        add_items(layout, self.form, (self._stack, 1))

    @property
    def is_page_shown(self) -> bool:
        return self._stack.currentWidget() is self.page_view

    def refresh_view(self, immediate: bool = False) -> None:
        """Show the run's page or a placeholder. Unless `immediate`, a stale page stays for a short delay."""
        run, page = self._runs.get_run(self.analysis), self._runs.get_page(self.analysis)
        state = run.state if run else None
        if page is not None:
            self._placeholder_timer.stop()
            self._stack.setCurrentWidget(self.page_view)
            self.page_view.show_page(page, streaming=state is RunState.RUNNING)
        elif run and run.error and not self._document.study.models:
            self._show_placeholder(run.error, _NO_MODELS_HINT)
        elif run and run.error:
            data = self._document.study.data
            self._show_placeholder(run.error, suspect_column=data.find_invalid_column(run.error) if data else None)
        elif run is None or (state is RunState.STOPPED and run.result is None):
            self._show_placeholder(Message("Press Start."), self.analysis.help)
        elif immediate:
            self._show_placeholder("")
            self._placeholder_timer.start()
        elif not self._placeholder_timer.isActive():
            self._placeholder_timer.start()
        for control in self.form.sliders:
            control.set_throttled(throttled=page is None and run is not None and run.error is None)
        self._update_buttons(state, paused=bool(run and run.job and run.job.is_paused))

    def start_run(self) -> None:
        commit_pending_input(self.form)  # the Start shortcut does not move the focus
        self._runs.start_run(self.analysis)

    def _update_buttons(self, state: RunState | None, paused: bool) -> None:
        is_manual, is_running = self.analysis.requires_manual_start, state is RunState.RUNNING
        self.start_button.setVisible(is_manual or state is RunState.STOPPED)
        self.start_button.setEnabled(not is_running)
        for button in (self.pause_button, self.stop_button):
            button.setVisible(is_manual)
            button.setEnabled(is_running)
        self.pause_button.setText(translate("Resume") if paused else translate("Pause"))
        draws = self.analysis.draws_setting
        self.more_draws_button.setVisible(bool(draws and draws.is_visible(self._document.study)))
        self.more_draws_button.setEnabled(self.is_page_shown and not is_running)
        self._buttons.setVisible(is_manual or state is RunState.STOPPED or bool(self.analysis.draws_setting))

    def _on_placeholder_timeout(self) -> None:
        if any(control.slider.isSliderDown() for control in self.form.sliders):
            self._placeholder_timer.start()
        else:
            self._show_placeholder(Message("Working…"))

    def _show_placeholder(self, text: LabelText, hint: DisplayText = "", suspect_column: Column | None = None) -> None:
        self._placeholder_timer.stop()
        self.placeholder.show_message(text, hint, suspect_column)
        self._stack.setCurrentWidget(self.placeholder)

    def _toggle_pause(self) -> None:
        if (run := self._runs.get_run(self.analysis)) and run.job:
            run.job.set_paused(not run.job.is_paused)

    def _stop_run(self) -> None:
        if (run := self._runs.get_run(self.analysis)) and run.job:
            run.job.stop()

    def _increase_draws(self) -> None:
        study, draws = self._document.study, self.analysis.draws_setting
        assert draws is not None
        try:
            updated = study.with_setting(draws, study[draws] * _DRAW_MULTIPLIER)
        except InputError as error:
            self.form.error_label.set_message(error)
            return
        self._document.apply_edit(updated, Message("Draw more"))
        if self._runs.get_run(self.analysis) is None:
            self.start_run()
