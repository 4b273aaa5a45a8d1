"""The widget that shows a figure."""

from html import escape

import pyqtgraph as pg
from PySide6.QtCore import QEvent, QObject, QRectF, QSize, QSizeF, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPainterPath, QPaintEvent, QResizeEvent, QWheelEvent
from PySide6.QtWidgets import QSizePolicy, QToolTip, QWidget

from nnsel_gui.plots.drawing import Drawing, compute_preferred_size, draw_figure
from nnsel_gui.plots.hit_testing import Hit, find_hit
from nnsel_gui.plots.marks import PathMark
from nnsel_gui.plots.scene_items import SceneItems
from nnsel_gui.plots.theme import Theme
from nnsel_gui.presentation.figure import Figure

_STYLE_EVENTS = (QEvent.Type.PaletteChange, QEvent.Type.FontChange, QEvent.Type.DevicePixelRatioChange)
_MAX_ANTIALIASED_VERTICES = 3000  # while streaming: wide antialiased lines are slow


class FigureView(pg.GraphicsView):
    """Draws a figure in the widget's palette and font. Wheel, key and context menu events go to the parent."""

    row_clicked = Signal(int)
    figure: Figure | None = None
    _drawing: Drawing | None = None

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent, background=None)
        self.scene_items = SceneItems(self.scene())
        self._is_streaming, self._hover_path = False, QPainterPath()
        self.installEventFilter(self)
        self.setInteractive(False)
        # The items are updated in paintEvent, which must not schedule another repaint.
        self.setViewportUpdateMode(self.ViewportUpdateMode.NoViewportUpdate)
        self.setAcceptDrops(False)
        self.setCacheMode(self.CacheModeFlag.CacheNone)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)

    def show_figure(self, figure: Figure, streaming: bool = False) -> None:
        """Show `figure`. `streaming` means that another snapshot follows soon."""
        resized = compute_preferred_size(figure) != compute_preferred_size(self.figure)
        self.figure, self._is_streaming = figure, streaming
        self.setAccessibleName(str(figure.title))
        self.setAccessibleDescription(str(figure.caption))
        if resized:
            self.updateGeometry()
        self._invalidate_drawing()

    def create_theme(self) -> Theme:
        return Theme.from_palette(self.palette(), self.font())

    def sizeHint(self) -> QSize:
        return compute_preferred_size(self.figure, self.create_theme().zoom)

    def minimumSizeHint(self) -> QSize:
        return QSize(round(240 * self.create_theme().zoom), self.compute_min_height())

    def compute_min_height(self) -> int:
        """Return the minimum height, which is close to the preferred one if the y axis has many categories."""
        has_many_categories = self.figure and len(self.figure.y.categories) > 5
        preferred = self.sizeHint().height()
        return round(0.85 * preferred if has_many_categories else min(preferred, 186 * self.create_theme().zoom))

    def ensure_drawing(self) -> Drawing | None:
        """Lay out the figure on first use, so that a hidden plot costs nothing."""
        if self._drawing is None and self.figure is not None:
            theme, size = self.create_theme(), QSizeF(self.size())
            self._drawing = draw_figure(self.figure, size, theme, self.devicePixelRatioF())
            vertex_count = sum(len(curve.x) for curve in self._drawing.marks.curves)
            antialias = not self._is_streaming or vertex_count <= _MAX_ANTIALIASED_VERTICES
            self.setBackgroundBrush(theme.background)
            self.scene_items.set_drawing(self._drawing, QRectF(self.rect()), antialias)
        return self._drawing

    def _invalidate_drawing(self) -> None:
        self._drawing = None
        if not self.closed:
            self.viewport().update()

    def paintEvent(self, event: QPaintEvent) -> None:
        self.ensure_drawing()
        super().paintEvent(event)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if watched is self and event.type() in _STYLE_EVENTS:
            self.updateGeometry()
            self._invalidate_drawing()
        return super().eventFilter(watched, event)

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        super().resizeEvent(event)
        self._invalidate_drawing()

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        event.ignore()

    def _find_hit(self, event: QMouseEvent) -> Hit | None:
        return find_hit(drawing, event.position()) if (drawing := self.ensure_drawing()) else None

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        hit = self._find_hit(event)
        self._highlight_hit(hit)
        has_row = hit and hit.data_row is not None
        shape = Qt.CursorShape.PointingHandCursor if has_row else Qt.CursorShape.ArrowCursor
        self.viewport().setCursor(shape)
        text = f"<qt><nobr>{'<br>'.join(map(escape, hit.lines))}</nobr></qt>" if hit else ""
        QToolTip.showText(event.globalPosition().toPoint(), text, self)

    def leaveEvent(self, event: QEvent) -> None:
        self._highlight_hit(None)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        hit = self._find_hit(event) if event.button() == Qt.MouseButton.LeftButton else None
        if hit and hit.data_row is not None:
            self.row_clicked.emit(hit.data_row)

    def _highlight_hit(self, hit: Hit | None) -> None:
        path, theme = QPainterPath(), self.create_theme()
        if hit and hit.position is not None:
            path.addEllipse(hit.position, 7 * theme.zoom, 7 * theme.zoom)
        rect = path.boundingRect().adjusted(-3, -3, 3, 3)
        self.scene_items.hover.set_marks([PathMark(path, pen=theme.create_pen(theme.foreground, 1.5))], rect)
        if path != self._hover_path:
            self._hover_path = path
            self.viewport().update()
