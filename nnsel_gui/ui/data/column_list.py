"""The view of the columns, with a small histogram painted for each."""

from collections.abc import Sequence

from PySide6.QtCore import QRectF, QSize, Qt, Signal
from PySide6.QtGui import QColor, QContextMenuEvent, QPainter, QPalette
from PySide6.QtWidgets import QHeaderView, QMenu, QStyle, QStyledItemDelegate, QStyleOptionViewItem, QTreeView

from nnsel_gui.data.table import Column
from nnsel_gui.i18n import translate
from nnsel_gui.ui.data.column_model import HISTOGRAM_ROLE, QUARTILE_FIELDS, ColumnModel
from nnsel_gui.ui.data.editor import DataEditor
from nnsel_gui.ui.qt_aliases import ModelIndex
from nnsel_gui.ui.widgets import get_role_colour, populate_on_show

COMPACT_FIELDS = ("mark", "name", "bars", "brief", "missing")
ALL_FIELDS = ("name", "kind", "bars", "valid", "missing", "distinct", "mean", "sd", *QUARTILE_FIELDS)
_MEASURED_ROW_COUNT = 30


class ColumnList(QTreeView):
    current_changed = Signal()
    column_activated = Signal(object)  # a Column
    menu_requested = Signal(object)  # a QMenu to fill for the current column

    def __init__(self, editor: DataEditor, fields: Sequence[str]) -> None:
        super().__init__()
        self.item_model = ColumnModel(editor, fields, self)
        self.setModel(self.item_model)
        self.setAccessibleName(translate("Columns of the data"))
        self.setRootIsDecorated(False)
        self.setUniformRowHeights(True)
        self.setAllColumnsShowFocus(True)
        self.setItemDelegateForColumn(fields.index("bars"), _HistogramDelegate(self))
        header = self.header()
        header.setSectionsMovable(False)
        header.setMinimumSectionSize(20)
        header.setResizeContentsPrecision(_MEASURED_ROW_COUNT)
        header.setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        header.setStretchLastSection(False)
        if fields is COMPACT_FIELDS:
            header.setSectionResizeMode(fields.index("name"), QHeaderView.ResizeMode.Stretch)
            self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.context_menu = populate_on_show(QMenu(self), self.menu_requested.emit)
        self.selectionModel().currentChanged.connect(lambda: self.current_changed.emit())
        self.activated.connect(lambda: self.column_activated.emit(self.current_column))
        self.clicked.connect(self._on_clicked)

    @property
    def current_column(self) -> Column | None:
        index = self.currentIndex()
        return self.item_model.columns[index.row()] if index.isValid() else None

    def select_column(self, name: str) -> None:
        for index, column in enumerate(self.item_model.columns):
            if column.name == name:
                self.setCurrentIndex(self.item_model.index(index, self.item_model.fields.index("name")))

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        if self.current_column:
            self.context_menu.popup(event.globalPos())

    def sizeHint(self) -> QSize:
        return QSize(320, 7 * self.fontMetrics().height())

    def _on_clicked(self, index: ModelIndex) -> None:
        column = self.item_model.columns[index.row()]
        if column.issue and self.item_model.fields[index.column()] in ("mark", "brief"):
            self.column_activated.emit(column)


class _HistogramDelegate(QStyledItemDelegate):
    def sizeHint(self, option: QStyleOptionViewItem, index: ModelIndex) -> QSize:
        line_height = option.fontMetrics.height()
        return QSize(round(3.4 * line_height), line_height + 5)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: ModelIndex) -> None:
        super().paint(painter, option, index)
        if not (summary := index.data(HISTOGRAM_ROLE)) or not summary.bin_counts:
            return
        is_selected = option.state & QStyle.StateFlag.State_Selected
        colour = option.palette.color(QPalette.ColorRole.HighlightedText)
        area = QRectF(option.rect).adjusted(4, 3, -4, -3)
        bar_width, max_count = area.width() / len(summary.bin_counts), max(summary.bin_counts)
        gap = min(2.0, bar_width / 4) if summary.most_common else 0.0  # only a factor's bars have gaps
        for bar_index, count in enumerate(summary.bin_counts):
            height = max(1.0, area.height() * count / max_count) if count else 0.0
            bar = QRectF(area.left() + bar_index * bar_width, area.bottom() - height, bar_width - gap, height)
            painter.fillRect(bar, QColor(colour if is_selected else get_role_colour("note")))
