"""A grid of check boxes, terms by models. Checking a term in the last column adds a model."""

from typing import Any

from PySide6.QtCore import QAbstractTableModel, QEvent, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPainter
from PySide6.QtWidgets import (
    QHeaderView,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionButton,
    QStyleOptionViewItem,
    QTableView,
)

from nnsel_gui.i18n import translate
from nnsel_gui.study.model_grid import ModelGrid
from nnsel_gui.ui.qt_aliases import ROOT_INDEX, ItemRole, ModelIndex
from nnsel_gui.ui.widgets import format_tooltip, get_model_icon, get_role_colour

_MAX_NAME_LENGTH = 22  # in characters


class TermsModel(QAbstractTableModel):
    def __init__(self, model_grid: ModelGrid, parent: QTableView) -> None:
        super().__init__(parent)
        self.model_grid, self.terms, self._view = model_grid, list[str](), parent

    def set_terms(self, model_grid: ModelGrid, terms: list[str]) -> None:
        self.beginResetModel()
        self.model_grid, self.terms = model_grid, terms
        self.endResetModel()

    def rowCount(self, parent: ModelIndex = ROOT_INDEX) -> int:
        return 0 if parent.isValid() else len(self.terms)

    def columnCount(self, parent: ModelIndex = ROOT_INDEX) -> int:
        return 0 if parent.isValid() else len(self.model_grid.formulas) + 1

    def is_checked(self, index: ModelIndex) -> bool:
        return self.terms[index.row()] in self.model_grid.get_formula(index.column()).terms

    def data(self, index: ModelIndex, role: int = ItemRole.DisplayRole) -> Any:
        if role != ItemRole.AccessibleTextRole:
            return None
        term, model = self.terms[index.row()], self.headerData(index.column(), Qt.Orientation.Horizontal)
        return translate(t"{term} is in {model}") if self.is_checked(index) else translate(t"{term} is not in {model}")

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> Any:
        if orientation is Qt.Orientation.Vertical:
            term = self.terms[section] if section < len(self.terms) else ""
            if role == ItemRole.DisplayRole:
                return self._elide_text(term.replace("`", ""))
            return format_tooltip(term) if role == ItemRole.ToolTipRole else None
        models = self.model_grid.study.models
        values: tuple[Any, ...]
        if section < len(models):
            model = models[section]
            values = (self._elide_text(model.name), format_tooltip(model.formula), get_model_icon(model.colour))
            roles = (ItemRole.DisplayRole, ItemRole.ToolTipRole, ItemRole.DecorationRole)
        else:
            values = (
                translate("New", context="model"),
                translate("Tick a term to add a model"),
                get_role_colour("note"),
            )
            roles = (ItemRole.DisplayRole, ItemRole.ToolTipRole, ItemRole.ForegroundRole)
        return values[roles.index(role)] if role in roles else None

    def _elide_text(self, text: str) -> str:
        metrics = self._view.fontMetrics()
        max_width = _MAX_NAME_LENGTH * metrics.averageCharWidth()
        return metrics.elidedText(text, Qt.TextElideMode.ElideMiddle, max_width)


class TermGrid(QTableView):
    term_toggled = Signal(int, str, bool)  # the model index, the term, and its new check state
    model_selected = Signal(int)  # a model index

    def __init__(self, model_grid: ModelGrid) -> None:
        super().__init__()
        self.item_model = TermsModel(model_grid, self)
        self.setModel(self.item_model)
        self.setItemDelegate(_CheckBoxDelegate(self))
        self.setAccessibleName(translate("Terms in each model"))
        self.setSelectionMode(QTableView.SelectionMode.NoSelection)
        self.setTabKeyNavigation(False)
        self.setCornerButtonEnabled(False)
        self.setShowGrid(False)
        self.setAlternatingRowColors(True)
        self.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.verticalHeader().sectionPressed.connect(lambda row: self.select_cell(row=row))
        self.horizontalHeader().sectionPressed.connect(lambda column: self.select_cell(column=column))
        self._current_cell = (0, 0)

    @property
    def current_term(self) -> str:
        """The term of the current row, or "" if there is none."""
        row = self.currentIndex().row()
        return self.item_model.terms[row] if row >= 0 else ""

    @property
    def model_index(self) -> int:
        return self._current_cell[1]

    def set_terms(self, model_grid: ModelGrid, terms: list[str]) -> None:
        scroll_bars = (self.verticalScrollBar(), self.horizontalScrollBar())
        scroll_values = [bar.value() for bar in scroll_bars]
        term, (row, column) = self.current_term, self._current_cell
        self.item_model.set_terms(model_grid, terms)
        self._resize_sections()
        self.select_cell(terms.index(term) if term in terms else row, column)
        for bar, value in zip(scroll_bars, scroll_values, strict=True):
            bar.setValue(value)

    def select_cell(self, row: int | None = None, column: int | None = None) -> None:
        row = min(self._current_cell[0] if row is None else row, self.item_model.rowCount() - 1)
        column = min(self._current_cell[1] if column is None else column, self.item_model.columnCount() - 1)
        self._current_cell = (max(row, 0), column)
        self.setCurrentIndex(self.item_model.index(row, column))

    def currentChanged(self, current: ModelIndex, previous: ModelIndex) -> None:
        super().currentChanged(current, previous)
        if current.isValid():
            self._current_cell = (current.row(), current.column())
            self.model_selected.emit(current.column())

    def mousePressEvent(self, event: QMouseEvent) -> None:
        index = self.indexAt(event.position().toPoint())
        if index.isValid():
            self.setCurrentIndex(index)
            if event.button() is Qt.MouseButton.LeftButton:
                self._toggle_current_cell()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.mousePressEvent(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Space, Qt.Key.Key_Return, Qt.Key.Key_Enter) and self.current_term:
            self._toggle_current_cell()
        else:
            super().keyPressEvent(event)

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() is QEvent.Type.FontChange:
            self._resize_sections()

    def _toggle_current_cell(self) -> None:
        index = self.currentIndex()
        self.term_toggled.emit(index.column(), self.current_term, not self.item_model.is_checked(index))

    def _resize_sections(self) -> None:
        metrics = self.fontMetrics()
        self.verticalHeader().setDefaultSectionSize(metrics.height() + 8)
        names = [model.name for model in self.item_model.model_grid.study.models]
        max_width = max(map(metrics.horizontalAdvance, [*names, "W"]))
        self.horizontalHeader().setDefaultSectionSize(min(max_width, 110) + 2 * metrics.height() + 2)


class _CheckBoxDelegate(QStyledItemDelegate):
    def __init__(self, grid: TermGrid) -> None:
        super().__init__(grid)
        self._grid, self._item_model = grid, grid.item_model

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: ModelIndex) -> None:
        style, check_box = self._grid.style(), QStyleOptionButton()
        size = round(0.9 * option.fontMetrics.height())
        check_box.rect.setRect(0, 0, size, size)
        check_box.rect.moveCenter(option.rect.center())
        check_box.palette = option.palette
        is_checked = self._item_model.is_checked(index)
        check_box.state = QStyle.StateFlag.State_On if is_checked else QStyle.StateFlag.State_Off
        check_box.state |= QStyle.StateFlag.State_Enabled
        painter.save()
        if index == self._grid.currentIndex():
            tint = option.palette.highlight().color()
            tint.setAlpha(90 if self._grid.hasFocus() else 35)
            painter.fillRect(option.rect, tint)
        painter.setOpacity(0.55 if index.column() == len(self._item_model.model_grid.formulas) else 1)
        style.drawPrimitive(QStyle.PrimitiveElement.PE_IndicatorCheckBox, check_box, painter)
        painter.setPen(option.palette.placeholderText().color())  # the style's outline has too little contrast
        painter.drawRect(check_box.rect.adjusted(0, 0, -1, -1))
        painter.restore()
