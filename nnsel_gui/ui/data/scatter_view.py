"""The scatter matrix, with a check list of the columns to plot."""

from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QPalette, QShowEvent
from PySide6.QtWidgets import QGridLayout, QHBoxLayout, QListWidget, QListWidgetItem, QSizePolicy, QVBoxLayout, QWidget

from nnsel_gui.core.errors import InputError
from nnsel_gui.data.dataset import Dataset
from nnsel_gui.data.expressions.parser import parse_formula_sides
from nnsel_gui.data.expressions.syntax import find_names
from nnsel_gui.i18n import Message, translate
from nnsel_gui.ui.data.editor import DataEditor
from nnsel_gui.ui.data.scatter_matrix import ScatterMatrix, is_plottable, iter_scatter_matrix_steps
from nnsel_gui.ui.widgets import STRETCH, Label, add_items
from nnsel_gui.ui.worker import Job

if TYPE_CHECKING:
    from nnsel_gui.plots.view import FigureView

_DEFAULT_COLUMN_COUNT = 4
_MAX_COLUMNS = 5


class ScatterView(QWidget):
    row_clicked = Signal(int)

    def __init__(self, editor: DataEditor) -> None:
        super().__init__()
        self._editor = editor
        self.setBackgroundRole(QPalette.ColorRole.Base)
        self.setAutoFillBackground(True)
        self._job: Job | None = None
        self.selected_names: list[str] = []
        self.panels: dict[tuple[int, int], FigureView] = {}
        self.correlations: dict[tuple[int, int], Label] = {}
        self.column_list, self.note_label = QListWidget(), Label(role="note")
        self.column_list.setAccessibleName(translate("Columns to plot"))
        self.column_list.setUniformItemSizes(True)
        self.column_list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        sidebar, layout = QWidget(), QHBoxLayout(self)
        sidebar.setFixedWidth(10 * self.fontMetrics().height())
        sidebar_layout, self._grid = QVBoxLayout(sidebar), QGridLayout()
        sidebar_layout.setContentsMargins(0, 0, 0, 0)
        add_items(sidebar_layout, (self.column_list, 1), self.note_label)
        self._grid.setSpacing(0)
        add_items(layout, sidebar, (self._grid, 1), STRETCH)
        self.column_list.itemChanged.connect(self._on_item_changed)
        editor.data_changed.connect(self._on_data_changed)

    def showEvent(self, event: QShowEvent) -> None:
        self._on_data_changed()

    def _on_data_changed(self) -> None:
        data = self._editor.data
        if self._job:
            self._job.cancel()
        self.column_list.clear()
        if data is None or not self.isVisible():
            self.selected_names = self.selected_names if data else []
            self._show_matrix(ScatterMatrix({}, {}))
            return
        plottable = dict.fromkeys(c.name for c in data.table.columns if is_plottable(c))
        self.selected_names = [name for name in self.selected_names if name in plottable]
        if not self.selected_names:
            candidates = dict.fromkeys([*self._list_model_columns(), *plottable])
            self.selected_names = [name for name in candidates if name in plottable][:_DEFAULT_COLUMN_COUNT]
        for name in plottable:
            item = QListWidgetItem(name)
            item.setCheckState(Qt.CheckState(2 * (name in self.selected_names)))
            self.column_list.addItem(item)
        self._start_plot_job(data)

    def _list_model_columns(self) -> list[str]:
        names: list[str] = []
        for model in self._editor.document.study.models:
            with suppress(InputError):  # the models pane reports an invalid formula
                names += [name for side in parse_formula_sides(model.formula) for name in find_names(side)]
        return names

    def _on_item_changed(self, item: QListWidgetItem) -> None:
        name, is_checked = item.text(), item.checkState() is Qt.CheckState.Checked
        if is_checked and len(self.selected_names) == _MAX_COLUMNS:
            item.setCheckState(Qt.CheckState.Unchecked)
            self.note_label.set_message(Message(t"At most {_MAX_COLUMNS} columns can be plotted. Untick one first."))
        elif is_checked != (name in self.selected_names) and self._editor.data:
            self.selected_names = (
                [*self.selected_names, name] if is_checked else [n for n in self.selected_names if n != name]
            )
            self._start_plot_job(self._editor.data)

    def _start_plot_job(self, data: Dataset) -> None:
        if self._job:
            self._job.cancel()
        self._job = self._editor.worker.start_job(
            partial(iter_scatter_matrix_steps, data, tuple(self.selected_names)), on_done=self._show_matrix
        )

    def _show_matrix(self, matrix: ScatterMatrix) -> None:
        unused: list[QWidget] = list(self.correlations.values())
        unused += [self.panels.pop(cell) for cell in self.panels.keys() - matrix.panels.keys()]
        for widget in unused:
            self._grid.removeWidget(widget)
            widget.hide()
            widget.deleteLater()
        for cell, figure in matrix.panels.items():
            if cell not in self.panels:
                self.panels[cell] = self._add_panel(*cell)
            self.panels[cell].show_figure(figure)
            self.panels[cell].setAccessibleName(str(figure.caption))
        self.correlations = {cell: self._add_correlation(text, *cell) for cell, text in matrix.correlations.items()}
        if not matrix.panels:
            self.note_label.set_message(Message("Tick the columns to plot."))
        elif matrix.plotted_row_count < matrix.used_row_count:
            plotted_count, row_count = matrix.plotted_row_count, matrix.used_row_count
            text = Message(t"Showing {plotted_count} of {row_count} rows: a random sample and the extremes.")
            self.note_label.set_message(text)
        else:
            self.note_label.set_message(Message("Click a point to find its row."))

    def _add_correlation(self, text: str, row: int, column: int) -> Label:
        label = Label(f"{self.selected_names[row]}, {self.selected_names[column]}\n{text}" if text else "", "note")
        label.setAlignment(Qt.AlignmentFlag.AlignCenter)
        label.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self._grid.addWidget(label, row, column)
        return label

    def _add_panel(self, row: int, column: int) -> FigureView:
        from nnsel_gui.plots.view import FigureView  # pyqtgraph is slow to load

        view = FigureView(self)
        view.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        view.setMinimumSize(80, 80)
        view.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        view.row_clicked.connect(self.row_clicked)
        self._grid.addWidget(view, row, column)
        return view
