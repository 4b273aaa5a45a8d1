"""The graphics scene's items, which are reused between drawings."""

from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QGraphicsItem, QGraphicsRectItem, QGraphicsScene

from nnsel_gui.plots.drawing import Drawing
from nnsel_gui.plots.marks import Mark

_Z_BACKGROUND, _Z_MARKERS, _Z_CURVES, _Z_FOREGROUND, _Z_HOVER = range(5)


class MarksItem(QGraphicsItem):
    """Paints a list of marks."""

    def __init__(self, scene: QGraphicsScene, z_value: int) -> None:
        super().__init__()
        self.marks: list[Mark] = []
        self._rect = QRectF()
        self.setZValue(z_value)
        scene.addItem(self)

    def set_marks(self, marks: list[Mark], rect: QRectF) -> None:
        self.prepareGeometryChange()
        self.marks, self._rect = marks, rect
        self.update()

    def boundingRect(self) -> QRectF:
        return self._rect

    def paint(self, painter: QPainter, *unused: Any) -> None:
        for mark in self.marks:
            mark.paint(painter)


class SceneItems:
    """Items in pixel coordinates, so the scene needs no view box and no cosmetic pens."""

    def __init__(self, scene: QGraphicsScene) -> None:
        self._scene = scene
        scene.setItemIndexMethod(QGraphicsScene.ItemIndexMethod.NoIndex)  # every item moves on each update
        self.background, self.foreground = (MarksItem(scene, _Z_BACKGROUND), MarksItem(scene, _Z_FOREGROUND))
        self.hover = MarksItem(scene, _Z_HOVER)
        self.curves: list[pg.PlotCurveItem] = []
        self.markers: list[pg.ScatterPlotItem] = []
        self._clip_item = QGraphicsRectItem()  # clips the curves
        self._clip_item.setPen(Qt.PenStyle.NoPen)
        self._clip_item.setFlag(QGraphicsItem.GraphicsItemFlag.ItemClipsChildrenToShape)
        self._clip_item.setZValue(_Z_CURVES)
        scene.addItem(self._clip_item)

    def set_drawing(self, drawing: Drawing, bounds: QRectF, antialias: bool) -> None:
        marks = drawing.marks
        self.background.set_marks(marks.background, bounds)
        self.foreground.set_marks(marks.foreground, bounds)
        self.hover.set_marks([], QRectF())
        self._clip_item.setRect(drawing.clip_rect)
        while len(self.curves) < len(marks.curves):
            self.curves.append(pg.PlotCurveItem(parent=self._clip_item))
        while len(self.markers) < len(marks.markers):
            self.markers.append(pg.ScatterPlotItem(pen=None))
            self.markers[-1].setZValue(_Z_MARKERS)
            self._scene.addItem(self.markers[-1])
        for items, visible_count in ((self.curves, len(marks.curves)), (self.markers, len(marks.markers))):
            for index, item in enumerate(items):
                item.setVisible(index < visible_count)  # removing an unused item can crash the next paint
        for item, curve in zip(self.curves, marks.curves, strict=False):
            item.setData(curve.x, curve.y, pen=curve.pen, connect="finite", antialias=antialias)
        for item, markers in zip(self.markers, marks.markers, strict=False):
            item.setData(markers.x, markers.y, symbol=markers.marker, size=markers.size, brush=markers.colour)
