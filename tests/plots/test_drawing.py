from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PySide6.QtCore import QRectF, QSizeF
from PySide6.QtGui import QPolygonF, QTransform

from nnsel_gui.i18n.language import Language, use_language
from nnsel_gui.plots.drawing import draw_figure
from nnsel_gui.plots.marks import ImageMark, TextMark
from nnsel_gui.plots.palette import get_model_colour, get_model_dash, get_model_marker
from nnsel_gui.plots.theme import Theme
from nnsel_gui.plots.ticks import iter_tick_candidates
from nnsel_gui.presentation.figure import Axis, Band, Bars, Figure, HeatMap, Line, Points, Rule
from tests.plots.sample_figures import SPECIAL_NAMES, make_all_figures, make_heat_map_figure, make_scatter_figure

pytestmark = pytest.mark.usefixtures("qapp")
FIGURES = make_all_figures()


def draw_at_size(figure, width=480, height=300):
    return draw_figure(figure, QSizeF(width, height), Theme.create_for_print())


def get_text_marks(drawing):
    return [mark for mark in drawing.marks.foreground if isinstance(mark, TextMark) and mark.text]


def compute_text_bounds(mark):
    transform = QTransform().translate(mark.x, mark.y).rotate(-mark.rotation)
    return transform.map(QPolygonF(mark.rect.adjusted(0.5, 2, -0.5, -2).translated(-mark.x, -mark.y)))


@pytest.mark.parametrize("size", [(480, 300), (320, 240), (900, 500)])
@pytest.mark.parametrize("figure", FIGURES, ids=lambda figure: figure.id)
def test_text_marks_do_not_overlap_or_exceed_bounds(figure, size):
    polygons = [(mark.text, compute_text_bounds(mark)) for mark in get_text_marks(draw_at_size(figure, *size))]
    assert [text for text, polygon in polygons if not QRectF(0, 0, *size).contains(polygon.boundingRect())] == []
    assert [(a, b) for (a, first), (b, second) in combinations(polygons, 2) if first.intersects(second)] == []


def test_the_legend_is_above_the_data():
    drawing = draw_at_size(FIGURES[0])
    entries = [mark for mark in get_text_marks(drawing) if mark.text.startswith("Model")]
    assert len(entries) == 3
    assert max(mark.rect.bottom() for mark in entries) < drawing.frame.area.top()


@pytest.mark.parametrize(
    ("axis", "span", "texts"),
    [
        (Axis("", log=True), (0, 6), "1 10 100 1,000 10k 100k 1M"),
        (Axis("", log=True), (-2, 0), "0.01 0.02 0.05 0.1 0.2 0.5 1"),
        (Axis("", log=True), (-30, 0), "10⁻³⁰ 10⁻²⁵ 10⁻²⁰ 10⁻¹⁵ 10⁻¹⁰ 10⁻⁵ 1"),
        (Axis("", integer_ticks=True), (1.9, 4.1), "2 3 4"),
        (Axis(""), (-0.2, 0.4), "−0.2 −0.1 0 0.1 0.2 0.3 0.4"),
        (Axis(""), (0, 3e6), "0 0.5M 1M 1.5M 2M 2.5M 3M"),
    ],
)
def test_tick_label_formats(axis, span, texts):
    assert " ".join(text for _, text in next(iter_tick_candidates(axis, span, 7))) == texts


@pytest.mark.parametrize(
    ("axis", "span", "texts"),
    [
        (Axis(""), (-0.5, 0.5), "−0,5 0 0,5"),
        (Axis(""), (0, 1e6), "0 0,5M 1M"),
        (Axis(""), (0, 1e-5), "0 0,5×10⁻⁵ 1,0×10⁻⁵"),
        (Axis("", log=True), (-1, 3), "0,1 1 10 100 1.000"),
    ],
)
def test_tick_labels_use_the_language_number_symbols(axis, span, texts):
    with use_language(Language(decimal_symbol=",", group_symbol=".")):
        assert " ".join(text for _, text in next(iter_tick_candidates(axis, span, 4))) == texts


@given(st.floats(-1e15, 1e15), st.floats(1e-9, 10), st.integers(3, 12))
def test_tick_labels_are_unique(low, fraction, max_ticks):
    ticks = next(iter_tick_candidates(Axis(""), (low, low + fraction * max(abs(low), 1e-30)), max_ticks))
    assert len({text for _, text in ticks}) == len(ticks) > 0


@given(st.lists(st.tuples(st.floats(), st.floats()), max_size=5), st.booleans(), st.booleans())
def test_any_numbers_are_drawn_inside_the_plot(pairs, log_x, log_y):
    x, y = np.array(pairs).reshape(-1, 2).T
    rules = [Rule("y", value) for value in y[:1]]
    layers = (Line(x, y), Points(x, y, low=y, high=x), Band(x, y, x), Bars(y), *rules)
    drawing = draw_at_size(Figure("any", "Any", Axis("x", log_x), Axis("y", log_y), layers))
    area = drawing.frame.area.adjusted(-1, -1, 1, 1)
    assert QRectF(0, 0, 480, 300).contains(area)
    for markers in drawing.marks.markers:
        assert all(map(area.contains, markers.x, markers.y, strict=True))


def test_decimation_preserves_spike_and_gap():
    y = np.zeros(200_000)
    y[123_456], y[50_000] = 1, np.nan
    drawing = draw_at_size(Figure("", "", Axis(""), Axis(""), (Line(np.arange(len(y)), y),)))
    (curve,) = drawing.marks.curves
    assert len(curve.y) < 2000
    assert np.nanmin(curve.y) == drawing.frame.y([1])[0]
    assert np.isnan(curve.y).sum() == 1


def test_outlier_is_visible_in_density_image():
    figure = make_scatter_figure(100_000)
    drawing, points = draw_at_size(figure), figure.layers[0]
    (density,) = (mark for mark in drawing.marks.background if isinstance(mark, ImageMark))
    outlier = np.argmin(points.y)
    x, y = drawing.frame.x(points.x)[outlier], drawing.frame.y(points.y)[outlier]
    assert density.image.pixelColor(int(x - density.rect.left()), int(y - density.rect.top())).alpha() > 80
    assert density.image.pixelColor(2, 2).alpha() == 0


def test_a_small_heat_map_writes_each_number_in_its_cell():
    figure = make_heat_map_figure(4)
    drawing, values = draw_at_size(figure), figure.layers[0].values
    position = drawing.frame.x([3])[0], drawing.frame.y([1])[0]
    (mark,) = (mark for mark in get_text_marks(drawing) if mark.rect.contains(*position))
    assert mark.text == f"{values[1, 3]:.2f}"


def test_a_large_heat_map_has_its_first_row_at_the_top():
    values, names = np.zeros((200, 200)), Axis("", categories=[str(index) for index in range(200)])
    values[0] = 1
    (cells,) = draw_at_size(Figure("", "", names, names, (HeatMap(values),))).marks.background
    assert cells.image.pixelColor(0, 0).lightness() < cells.image.pixelColor(0, 599).lightness()


def test_bars_are_as_long_as_their_values():
    figure = Figure("", "", Axis(""), Axis("", categories=SPECIAL_NAMES), (Bars([1, 3, np.nan, -2]),))
    lengths = [mark.path.boundingRect().width() for mark in draw_at_size(figure).marks.background[2:]]
    assert np.array(lengths) / lengths[0] == pytest.approx([1, 3, 2])


def test_adjacent_palette_entries_differ_in_marker_and_dash():
    styles = [(get_model_colour(index).name(), get_model_marker(index), get_model_dash(index)) for index in range(200)]
    assert len(set(styles)) == 200
    assert all(len(set(attributes)) == 5 for attributes in zip(*styles[:5], strict=True))
