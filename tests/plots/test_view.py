from dataclasses import replace

import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QColor, QMouseEvent, QPalette
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QScrollArea, QToolTip

from nnsel_gui.plots.hit_testing import find_hit
from nnsel_gui.plots.palette import get_model_colour
from nnsel_gui.plots.view import FigureView
from nnsel_gui.presentation.figure import Axis, Bars, Figure
from tests.plots.sample_figures import (
    SPECIAL_NAMES,
    make_all_figures,
    make_convergence_figure,
    make_heat_map_figure,
    make_message_figure,
    make_scatter_figure,
)


@pytest.fixture
def view(qtbot):
    view = FigureView()
    qtbot.addWidget(view)
    view.resize(480, 300)
    view.show()
    return view


def to_view_position(view, x, y):
    frame = view.ensure_drawing().frame
    return QPointF(frame.x([x])[0], frame.y([y])[0])


def test_one_view_shows_every_kind_of_figure_in_turn(view):
    images = []
    for figure in make_all_figures():
        view.show_figure(figure)
        assert view.accessibleName() == str(figure.title)
        image = view.grab().toImage()  # constBits does not keep it alive
        images.append(bytes(image.constBits()))
    assert len(set(images)) == len(images)


def test_streaming_update_reuses_scene_items(view):
    view.show_figure(make_convergence_figure(3, 50), streaming=True)
    view.grab()
    items = set(view.scene().items())
    view.show_figure(make_convergence_figure(3, 80), streaming=True)
    assert len(view.scene_items.curves[0].xData) == 50  # nothing is drawn until it is painted
    view.grab()
    assert set(view.scene().items()) == items
    assert [len(curve.xData) for curve in view.scene_items.curves] == [80] * 3
    view.show_figure(make_convergence_figure(1))
    view.grab()
    assert [curve.isVisible() for curve in view.scene_items.curves] == [True, False, False]


@pytest.mark.parametrize("count", [30, 100_000])
def test_clicking_a_point_gives_its_row(view, count):
    view.show_figure(figure := make_scatter_figure(count))
    rows, points = [], figure.layers[0]
    view.row_clicked.connect(rows.append)
    lowest = int(points.y.argmin())
    for position in (to_view_position(view, points.x[lowest], points.y[lowest]).toPoint(), QPoint(3, 3)):
        QTest.mouseClick(view.viewport(), Qt.MouseButton.LeftButton, pos=position)
    assert rows == [points.data_rows[lowest]]


def test_hovering_shows_values_as_plain_text(view):
    names = Axis("", categories=SPECIAL_NAMES)
    view.show_figure(Figure("", "", Axis("R&D"), names, (Bars([1, 2.5, 3, 4]),)))
    position, no_button = to_view_position(view, 1, 1), Qt.MouseButton.NoButton
    move = QMouseEvent(QMouseEvent.Type.MouseMove, position, position, no_button, no_button, Qt.KeyboardModifier(0))
    QApplication.sendEvent(view.viewport(), move)
    assert "a&lt;b<br>R&amp;D: 2.500" in QToolTip.text()
    QToolTip.hideText()


def test_hovering_names_a_cell_of_the_largest_heat_map(view):
    view.show_figure(figure := make_heat_map_figure(200))
    winner, loser, proportion = find_hit(view.ensure_drawing(), to_view_position(view, 150, 7)).lines
    assert (winner, loser) == ("Winner: M7", "Loser: M150")
    assert float(proportion.split()[-1]) == pytest.approx(figure.layers[0].values[7, 150], rel=1e-3)


def test_hover_text_renders_messages(view):
    view.show_figure(make_message_figure())
    point, bar = (find_hit(view.ensure_drawing(), to_view_position(view, x, 1)).lines for x in (4, 1))
    assert point == ["Two", "Points", "Size: 4", "Group: Two", "3.500 to 4.500"]
    assert bar == ["Bars", "Group: Two", "Size: 2"]


def test_the_wheel_and_keys_scroll_the_page(qtbot):
    page, view = QScrollArea(), FigureView()
    qtbot.addWidget(page)
    view.resize(400, 2000)
    view.show_figure(make_convergence_figure())
    page.setWidget(view)
    page.show()
    qtbot.waitExposed(page)
    QTest.wheelEvent(page.windowHandle(), QPointF(100, 100), QPoint(0, -120))
    assert (scrolled := page.verticalScrollBar().value()) > 0
    QTest.keyClick(view, Qt.Key.Key_PageDown)
    assert page.verticalScrollBar().value() > scrolled


def test_view_updates_on_palette_and_font_change(view):
    view.show_figure(make_convergence_figure())
    before, font = view.ensure_drawing().frame.area, view.font()
    view.setPalette(QPalette(QColor("#202020")))
    assert view.grab().toImage().pixelColor(1, 1).lightness() < 60
    assert view.scene_items.curves[0].opts["pen"].color() == get_model_colour(0, dark=True)
    font.setPointSizeF(2 * font.pointSizeF())
    view.setFont(font)
    assert view.ensure_drawing().frame.area.left() > 1.5 * before.left()
    assert not view.scene_items.curves[0].opts["pen"].isCosmetic()


def test_size_hint_grows_with_category_count(view):
    view.show_figure(figure := make_heat_map_figure(3))
    initial_height = view.sizeHint().height()
    view.show_figure(replace(figure, y=make_heat_map_figure(25).y))
    assert view.sizeHint().height() > 1.5 * initial_height
