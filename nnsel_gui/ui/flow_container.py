"""A container that lays out its child widgets in wrapping rows."""

from PySide6.QtCore import QEvent, QSize, Qt
from PySide6.QtWidgets import QWidget

_SPACING = QSize(14, 6)
_LAYOUT_EVENTS = (QEvent.Type.LayoutRequest, QEvent.Type.Resize, QEvent.Type.Show)


class FlowContainer(QWidget):
    def addWidget(self, widget: QWidget) -> None:
        widget.setParent(self)

    def event(self, event: QEvent) -> bool:
        if event.type() in _LAYOUT_EVENTS:
            self._lay_out_children()
        return super().event(event)

    def _lay_out_children(self) -> None:
        children = self.findChildren(QWidget, options=Qt.FindChildOption.FindDirectChildrenOnly)
        visible = [child for child in children if child.isVisibleTo(self)]
        height = max((child.sizeHint().height() for child in visible), default=0)
        x = y = 0
        for child in visible:
            width = min(child.sizeHint().width(), self.width())
            if x and x + width > self.width():
                x, y = 0, y + height + _SPACING.height()
            child.setGeometry(x, y, width, height)
            x += width + _SPACING.width()
        self.setFixedHeight(y + height)
