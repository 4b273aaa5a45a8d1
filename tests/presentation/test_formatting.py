import math

import numpy as np
import pytest

from nnsel_gui.i18n.numbers import format_bayes_factor, format_number, format_probability
from nnsel_gui.presentation.formatting import create_cell_formatter
from nnsel_gui.presentation.page import TableColumn


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (format_number(1234567.8), "1,234,568"),
        (format_number(np.float64(-9.9996e-7)), "−1.00 × 10⁻⁶"),
        (format_number(math.nan), "—"),
        (format_bayes_factor(1089.5 * math.log(10)), "3.2 × 10¹⁰⁸⁹"),
        (format_bayes_factor(math.log(1781.2)), "1,781"),
        (format_probability(0.99999), "> 0.999"),
        (format_probability(1e-9), "< 0.001"),
    ],
)
def test_number_formats(text, expected):
    assert text == expected


@pytest.mark.parametrize(
    ("column", "expected"),
    [
        (TableColumn("AIC", [12345.678, 12347.1, None]), ["12,345.68", "12,347.10", "—"]),
        (TableColumn("p", [0.10612], "p_value", errors=[0.0031]), ["0.106 ± 0.003"]),
        (TableColumn("n", [9874.3], errors=[259.0]), ["9,874 ± 259"]),
        (TableColumn("n", [442, 7], "integer", errors=[2.7, 0.1]), ["442 ± 3", "7 ± 1"]),
    ],
)
def test_column_decimals_depend_on_values_and_errors(column, expected):
    assert list(map(create_cell_formatter(column), range(len(expected)))) == expected
