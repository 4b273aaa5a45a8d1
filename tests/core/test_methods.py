import pytest
from PySide6.QtSvg import QSvgRenderer

from nnsel_gui.analysis.registry import ANALYSES
from nnsel_gui.core.methods import METHODS
from nnsel_gui.export.equations import render_equation_svg, substitute_numbers


def test_every_method_that_compare_runs_has_a_page():
    displayed_ids = {key for analysis in ANALYSES.values() for key in analysis.methods}
    assert {key for key, method in METHODS.items() if method.runs_by_default} <= displayed_ids


@pytest.mark.parametrize("method", METHODS.values(), ids=METHODS)
def test_a_declaration_is_complete_and_its_formula_typesets(method, qapp):
    assert all((method.label, method.interpretation, method.assumptions, method.references))
    for line in method.format_formula():
        size = QSvgRenderer(render_equation_svg(line, 12, "black")).defaultSize()
        assert size.width() > 10
        assert size.height() < 80


def test_values_are_substituted_for_symbols():
    (line,) = substitute_numbers(METHODS["aic"], {"deviance": -1.5e-7, "k": 3})
    assert line == r"\mathrm{AIC} = {(-1.5 \times 10^{-7})} + 2 \cdot {3}"
