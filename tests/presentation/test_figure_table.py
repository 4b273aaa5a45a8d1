import numpy as np
import pytest

from nnsel_gui.presentation.figure import Axis, Band, Bars, Figure, HeatMap, Line, Points, Rule
from nnsel_gui.presentation.figure_table import build_figure_table
from tests.plots.sample_figures import make_all_figures

X, Y, NAMES = Axis("x"), Axis("y"), Axis("Model", categories=("A", "B"))


def get_table_contents(x, y, *layers):
    table = build_figure_table(Figure("id", "Title", x, y, layers))
    return {str(c.title): [c.get_value(row) for row in range(table.row_count)] for c in table.columns}


@pytest.mark.parametrize("figure", make_all_figures(), ids=lambda figure: figure.id)
def test_every_figure_has_a_rectangular_table(figure):
    table = build_figure_table(figure)
    assert {len(column.values) for column in table.columns} == {table.row_count}
    assert all(column.title for column in table.columns)


def test_layers_with_equal_x_use_wide_format():
    layers = Line([1, 2], [3, 4], label="A"), Band([1, 2], [2, 3], [5, 6], label="A")
    expected = {"x": [1, 2], "A": [3, 4], "A, lower bound": [2, 3], "A, upper bound": [5, 6]}
    assert get_table_contents(X, Y, *layers) == expected


def test_layers_with_different_x_use_long_format():
    layers = Points([1], [2], label="Data"), Line([0, 5], [7, np.nan], label="Fit")
    expected = {"Series": ["Data", "Fit", "Fit"], "x": [1, 0, 5], "y": [2, 7, None]}
    assert get_table_contents(X, Y, *layers) == expected


def test_categories_name_the_rows_on_either_axis():
    assert get_table_contents(NAMES, Y, Bars([3, 4])) == {"Model": ["A", "B"], "y": [3, 4]}
    forest = Points([5, 6], [1, 0], low=[4, 5], high=[6, 7])
    expected = {"Model": ["B", "A"], "x": [5, 6], "x, lower bound": [4, 5], "x, upper bound": [6, 7]}
    assert get_table_contents(X, NAMES, forest) == expected


def test_a_heat_map_is_its_matrix():
    layer = HeatMap(np.array([[np.nan, 0.2], [0.8, np.nan]]))
    assert get_table_contents(NAMES, NAMES, layer) == {"Model": ["A", "B"], "A": [None, 0.8], "B": [0.2, None]}


def test_points_keep_their_data_rows_and_rules_go_in_the_caption():
    layers = Points([1, 2], [3, 4], data_rows=[6, 9]), Rule("y", 0.05, label="Level")
    table = build_figure_table(Figure("id", "Title", X, Y, layers))
    assert (list(table.data_rows), list(table.columns[0].values)) == ([6, 9], [7, 10])
    assert str(table.caption).startswith("Level: 0.05")
