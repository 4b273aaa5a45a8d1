import pytest

from nnsel_gui.analysis import resampling
from nnsel_gui.analysis.workspace import Workspace
from nnsel_gui.presentation.model_notes import describe_exact_fit
from tests.presentation.helpers import run_to_page, with_settings
from tests.support import INPUTS_DIRECTORY, load_reference_workspace, load_study

parametrize_analyses = pytest.mark.parametrize("analysis", resampling.ANALYSES, ids=lambda analysis: analysis.id)


def test_verdicts_name_the_best_model():
    workspace = load_reference_workspace("consumption")
    stability, validation, confidence_set = (run_to_page(a, workspace).blocks[0].text for a in resampling.ANALYSES)
    assert stability.get_argument("second").get_argument("names") == ("B",)
    assert (validation.get_argument("best"), validation.get_argument("second")) == ("B", "A")
    assert confidence_set.get_argument("members") == ("B",)


@parametrize_analyses
def test_page_reports_the_seed(analysis):
    page = run_to_page(analysis, with_settings(load_reference_workspace("consumption"), seed=7000))
    assert "seed is 7000" in str(page.blocks[1].text)


@parametrize_analyses
def test_page_handles_equivalent_models_and_leverage_one(analysis):
    formulas = "y ~ x", "y ~ I(2*x)", "y ~ 1", "y ~ I(x == 1)"
    page = run_to_page(analysis, Workspace(load_study(INPUTS_DIRECTORY / "plain.csv", *formulas)))
    assert "A and B" in str(page.blocks[0].text)


@parametrize_analyses
def test_verdict_names_the_exact_fit(analysis, tmp_path):
    (path := tmp_path / "exact.csv").write_text("y,x\n" + "".join(f"{2 * x + 1},{x}\n" for x in range(20)))
    page = run_to_page(analysis, Workspace(load_study(path, "y ~ I(x^2)", "y ~ x")))
    assert page.blocks[0].text == describe_exact_fit("B")
