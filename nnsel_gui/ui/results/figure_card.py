"""A figure on a page, with its caption, its data table and its export button."""

from functools import partial

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QCursor
from PySide6.QtWidgets import QHBoxLayout, QMenu, QSizePolicy, QStackedWidget, QVBoxLayout, QWidget

from nnsel_gui.i18n import Message
from nnsel_gui.plots.view import FigureView
from nnsel_gui.presentation.figure import Figure
from nnsel_gui.presentation.figure_table import build_figure_table
from nnsel_gui.ui.results.page_signals import PageSignals
from nnsel_gui.ui.results.table_card import ResultTableView
from nnsel_gui.ui.widgets import Label, add_items, create_action, create_tool_button, populate_on_show


class FigureCard(QWidget):
    def __init__(self, figure: Figure, signals: PageSignals) -> None:
        super().__init__()
        self.figure, self._signals, self._max_height = figure, signals, 0
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.plot = FigureView(self)
        self.table: ResultTableView | None = None
        self._clicked_row = 0
        self.point_menu = populate_on_show(QMenu(self), self._populate_point_menu)
        self.plot.row_clicked.connect(self._on_row_clicked)
        self._stack = QStackedWidget()
        self._stack.addWidget(self.plot)
        self.caption_label = Label(role="note")
        name = Message("Show the plotted values")
        self.table_button = create_tool_button(Message("Table"), self._toggle_table, name)
        self.table_button.setCheckable(True)
        name = Message("Save or copy this plot")
        self.save_button = create_tool_button(
            Message("Save…"), lambda: signals.export_requested.emit(self.figure), name
        )
        footer = QHBoxLayout()
        footer.addWidget(self.caption_label, 1, Qt.AlignmentFlag.AlignTop)
        for button in (self.table_button, self.save_button):
            button.setAutoRaise(True)
            footer.addWidget(button, 0, Qt.AlignmentFlag.AlignTop)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 4, 0, 0)
        layout.setSpacing(2)
        add_items(layout, self._stack, (footer, 1))

    def show_figure(self, figure: Figure, streaming: bool = False) -> None:
        self.figure = figure
        self.caption_label.setText(figure.caption)
        self.plot.setAccessibleName(str(figure.title))
        self.plot.show_figure(figure, streaming)
        self._update_height()
        if self.table is not None and self.table_button.isChecked():
            self.table.show_table(build_figure_table(figure), streaming)

    def set_height_limit(self, max_height: int) -> None:
        self._max_height = max_height
        self._update_height()

    def changeEvent(self, event: QEvent) -> None:
        if event.type() is QEvent.Type.FontChange:
            self._update_height()
        super().changeEvent(event)

    def _update_height(self) -> None:
        preferred = self.plot.sizeHint().height()
        self._stack.setFixedHeight(max(min(preferred, self._max_height), self.plot.compute_min_height()))

    def _on_row_clicked(self, row: int) -> None:
        self._clicked_row = row
        self.point_menu.popup(QCursor.pos())

    def _populate_point_menu(self, menu: QMenu) -> None:
        row = self._clicked_row
        create_action(menu, Message(t"&Show row {row:row} in the data"), partial(self._signals.row_requested.emit, row))
        create_action(menu, Message(t"&Exclude row {row:row}"), partial(self._signals.exclusion_requested.emit, row))

    def _toggle_table(self) -> None:
        if is_checked := self.table_button.isChecked():
            table = build_figure_table(self.figure)
            if self.table is None:
                self.table = ResultTableView(table, self._signals)
                self._stack.addWidget(self.table)
            self.table.show_table(table)
        self._stack.setCurrentIndex(int(is_checked))
