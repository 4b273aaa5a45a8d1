"""The tabs of analyses, above the calculation panel."""

from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QHBoxLayout, QSplitter, QStackedWidget, QTabBar, QToolButton, QVBoxLayout, QWidget

from nnsel_gui.analysis.base import Analysis
from nnsel_gui.analysis.registry import TABS
from nnsel_gui.i18n import Message, translate
from nnsel_gui.presentation.overview import StudyOverview
from nnsel_gui.study.settings import StudyNames
from nnsel_gui.ui.document import Document
from nnsel_gui.ui.results.analysis_view import AnalysisView
from nnsel_gui.ui.results.calculation_panel import CalculationPanel
from nnsel_gui.ui.results.page_selector import PageSelector
from nnsel_gui.ui.results.page_signals import PageSignals
from nnsel_gui.ui.results.run_manager import RunManager
from nnsel_gui.ui.widgets import add_items, create_action, escape_mnemonics, set_tab_order
from nnsel_gui.ui.worker import Worker


class ResultsPane(QSplitter):
    def __init__(self, document: Document, worker: Worker, runs: RunManager) -> None:
        super().__init__(Qt.Orientation.Vertical, childrenCollapsible=False)
        self._document, self._runs, self._names = document, runs, StudyNames()
        self._tabs = list(TABS.values())
        self._selected_analyses = [analyses[0] for analyses in self._tabs]  # each tab's open page
        self._views: dict[str, AnalysisView] = {}
        self.signals = PageSignals(self)
        self.start_action = create_action(self, Message("&Start"), lambda: self.view.start_run(), "Ctrl+Return")
        self.start_action.setEnabled(False)
        self.report_button = QToolButton(autoRaise=True)
        self.tab_bar = QTabBar(expanding=False, documentMode=True)
        self.tab_bar.setAccessibleName(translate("Result tabs"))
        for title in TABS:
            self.tab_bar.addTab(escape_mnemonics(title))
        self.page_selector, self._stack = PageSelector(), QStackedWidget()
        self.calculation_panel = CalculationPanel(worker)
        pages = QWidget()
        layout = QVBoxLayout(pages)
        layout.setContentsMargins(0, 4, 0, 0)
        layout.setSpacing(0)
        layout.addLayout(top := QHBoxLayout())
        top.setContentsMargins(0, 0, 6, 0)
        add_items(top, (self.tab_bar, 1), self.report_button)
        add_items(layout, self.page_selector, self._stack)
        self.addWidget(pages)
        self.addWidget(self.calculation_panel)
        self.setStretchFactor(0, 1)
        self.calculation_panel.hide()
        self.tab_bar.currentChanged.connect(self.show_tab)
        self.page_selector.analysis_selected.connect(self.show_analysis)
        self.signals.calculation_requested.connect(self.calculation_panel.show_calculation)
        runs.updated.connect(self._refresh_view)
        worker.progressed.connect(self._refresh_view)
        document.changed.connect(self._on_study_changed)
        document.replaced.connect(self._on_document_replaced)

    @property
    def analysis(self) -> Analysis[Any]:
        return self._selected_analyses[self.tab_bar.currentIndex()]

    @property
    def view(self) -> AnalysisView:
        analysis = self.analysis
        if analysis.id not in self._views:
            view = AnalysisView(analysis, self._document, self._runs, self.signals)
            self._views[analysis.id] = view
            self._stack.addWidget(view)
        return self._views[analysis.id]

    def show_tab(self, tab_index: int) -> None:
        self.show_analysis(self._selected_analyses[tab_index])

    def show_analysis(self, analysis: Analysis[Any]) -> None:
        tab_index = next(index for index, analyses in enumerate(self._tabs) if analysis in analyses)
        self._selected_analyses[tab_index] = analysis
        if tab_index != self.tab_bar.currentIndex():
            self.tab_bar.setCurrentIndex(tab_index)  # `currentChanged` calls this method again
            return
        self.page_selector.set_analyses(self._tabs[tab_index], analysis)
        if self._stack.isAncestorOf(self.window().focusWidget()) and not self.view.isVisible():
            self.tab_bar.setFocus()  # otherwise Qt focuses the next page's first field
        self._stack.setCurrentWidget(self.view)
        set_tab_order(self.report_button, self.page_selector, self.view, self.calculation_panel)
        self._on_study_changed()
        self._runs.set_active_analysis(analysis)
        self._refresh_view(immediate=True)

    def show_overview(self, overview: StudyOverview) -> None:
        if overview.names != self._names:
            self._names = overview.names
            self.view.form.show_study(overview.names)

    def _on_document_replaced(self) -> None:
        for view in self._views.values():
            view.page_view.scroll_to_top()
        self._refresh_view(immediate=True)

    def _on_study_changed(self) -> None:
        self.calculation_panel.hide()  # its numbers belong to the previous study
        self.view.form.show_study(self._names)

    def _refresh_view(self, immediate: bool = False) -> None:
        view = self.view
        view.refresh_view(immediate)
        button = view.start_button
        self.start_action.setEnabled(button.isVisible() and button.isEnabled())
