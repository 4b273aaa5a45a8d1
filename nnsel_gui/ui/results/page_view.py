"""Displays a page's blocks, reusing the widgets of those already shown."""

from collections import Counter
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtGui import QPalette, QResizeEvent
from PySide6.QtWidgets import QFrame, QHBoxLayout, QScrollArea, QVBoxLayout, QWidget

from nnsel_gui.i18n import translate
from nnsel_gui.presentation.figure import Figure
from nnsel_gui.presentation.page import Block, Page, ResultTable, Text
from nnsel_gui.ui.results.page_signals import PageSignals
from nnsel_gui.ui.results.table_card import TableCard
from nnsel_gui.ui.widgets import Label, set_tab_order

_MIN_FIGURE_WIDTH_CHARS = 37
_MAX_FIGURE_HEIGHT_FRACTION = 0.62  # of the view's height, so that the verdict above a figure stays visible
_SPACING = 20
_BlockKey = tuple[str, str, int]


class PageView(QScrollArea):
    def __init__(self, signals: PageSignals) -> None:
        super().__init__()
        self._signals = signals
        self.page: Page | None = None
        self.widgets: dict[_BlockKey, Any] = {}
        self._blocks: dict[_BlockKey, Block] = {}
        self._current_rows: list[tuple[_BlockKey, ...]] = []
        self._is_streaming = False
        self.setWidgetResizable(True)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setAccessibleName(translate("Results"))
        content = QWidget()
        content.setBackgroundRole(QPalette.ColorRole.Base)
        self._column_layout = QVBoxLayout(content)
        self._column_layout.setContentsMargins(16, 10, 16, 12)
        self._column_layout.setSpacing(7)
        self._column_layout.addStretch(1)
        self._row_layouts: list[QHBoxLayout] = []  # reused: a detached layout would outlive its widgets
        self.setWidget(content)

    def scroll_to_top(self) -> None:
        self.verticalScrollBar().setValue(0)

    def show_page(self, page: Page, streaming: bool = False) -> None:
        if page is self.page and streaming == self._is_streaming:
            return
        self.page, self._is_streaming = page, streaming
        self._blocks = _index_blocks(page)
        for key in self.widgets.keys() - self._blocks.keys():
            removed = self.widgets.pop(key)
            for layout in self._row_layouts:
                layout.removeWidget(removed)
            removed.hide()
            removed.deleteLater()
        for key, block in self._blocks.items():
            if key not in self.widgets:
                self.widgets[key] = self._create_widget(block)
                self.widgets[key].setParent(self.widget())
            self._update_widget(self.widgets[key], block)
        cards = [self.widgets[key] for key in self._blocks if key[0] == ResultTable.__name__]
        first = next((card for card in cards if card.has_calculation), None)
        for card in cards:
            card.hint_label.setVisible(card is first)
        self._arrange_widgets()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._arrange_widgets()

    def _create_widget(self, block: Block) -> QWidget:
        if isinstance(block, ResultTable):
            return TableCard(block, self._signals)
        if isinstance(block, Figure):
            # pyqtgraph is slow to import, and the window should not wait for it.
            from nnsel_gui.ui.results.figure_card import FigureCard

            return FigureCard(block, self._signals)
        label = Label(role=block.role)
        label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        return label

    def _update_widget(self, widget: Any, block: Block) -> None:
        if isinstance(block, ResultTable):
            widget.show_table(block, self._is_streaming)
        elif isinstance(block, Figure):
            widget.show_figure(block, self._is_streaming)
        else:
            text = str(block.text).replace(" × 10", "\N{NO-BREAK SPACE}×\N{NO-BREAK SPACE}10")
            widget.setText(f"⚠ {text}" if block.role == "caution" else text)

    def _arrange_widgets(self) -> None:
        for key in filter(self._is_figure, self._blocks):
            self.widgets[key].set_height_limit(round(_MAX_FIGURE_HEIGHT_FRACTION * self.height()))
        rows = self._compute_rows()
        if rows == self._current_rows:
            return
        self._current_rows = rows
        for layout in self._row_layouts:
            for widget in self.widgets.values():
                layout.removeWidget(widget)
        while len(self._row_layouts) < len(rows):
            self._row_layouts.append(layout := QHBoxLayout())
            layout.setSpacing(_SPACING)
            layout.addStretch(0)
            self._column_layout.insertLayout(len(self._row_layouts) - 1, layout)
        for layout, row in zip(self._row_layouts, rows, strict=False):
            figures = list(map(self._is_figure, row))
            for index, key in enumerate(row):
                layout.insertWidget(index, self.widgets[key], 2 * (figures[index] or not any(figures)))
                self.widgets[key].show()
            # A trailing stretch keeps a single figure's aspect ratio.
            layout.setStretch(len(row), int(figures == [True] and self._fits_half_width(row[0])))
        set_tab_order(self, *(self.widgets[key] for key in self._blocks))

    def _compute_rows(self) -> list[tuple[_BlockKey, ...]]:
        """Group adjacent blocks in pairs where both fit, preferring pairs of figures."""
        pending, rows = list(self._blocks), list[tuple[_BlockKey, ...]]()
        while pending:
            figures = [self._is_figure(key) and self._fits_half_width(key) for key in pending[:3]]
            max_width = self.width() - 3 * _SPACING
            both_fit = len(pending) > 1 and sum(map(self._compute_min_width, pending[:2])) <= max_width
            count = 2 if both_fit and figures != [False, True, True] else 1
            rows.append(tuple(pending[:count]))
            del pending[:count]
        return rows

    def _is_figure(self, key: _BlockKey) -> bool:
        return isinstance(self._blocks[key], Figure)

    def _fits_half_width(self, key: _BlockKey) -> bool:
        return 2 * self._compute_min_width(key) <= self.width() - 3 * _SPACING

    def _compute_min_width(self, key: _BlockKey) -> int:
        block = self._blocks[key]
        if isinstance(block, ResultTable):
            return self.widgets[key].sizeHint().width()
        if isinstance(block, Figure) and not block.wide:
            return _MIN_FIGURE_WIDTH_CHARS * self.fontMetrics().horizontalAdvance("0")
        return self.width()


def _index_blocks(page: Page) -> dict[_BlockKey, Block]:
    counts: Counter[tuple[str, str]] = Counter()
    blocks = {}
    for block in page.blocks:
        kind = (type(block).__name__, block.role if isinstance(block, Text) else block.id)
        blocks[*kind, counts[kind]] = block
        counts[kind] += 1
    return blocks
