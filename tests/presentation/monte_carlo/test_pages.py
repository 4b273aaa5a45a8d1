import json

import numpy as np
import pytest
from scipy import special

from nnsel_gui.analysis.monte_carlo import create_synthetic_study, get_simulation_names, get_synthetic_columns
from nnsel_gui.analysis.workspace import Workspace
from nnsel_gui.cli import main
from nnsel_gui.core.errors import InputError
from nnsel_gui.core.simulation import devezer
from nnsel_gui.core.simulation.predictors import draw_correlated_columns
from nnsel_gui.presentation.figure import Figure, Line, Rule
from nnsel_gui.presentation.monte_carlo.blocks import format_rate
from nnsel_gui.presentation.page import ResultTable, Text
from nnsel_gui.presentation.registry import build_json, build_page
from nnsel_gui.study.study import Study
from tests.analysis.monte_carlo.helpers import ANALYSES_BY_ID, PLAIN, compute_result, create_study, create_workspace
from tests.core.simulation.helpers import assert_proportions_close
from tests.support import EXAMPLES_DIRECTORY, load_study

PINE = EXAMPLES_DIRECTORY / "radiata_pine.csv"


def run_analysis(study, page="simulation", previous=None, **values):
    """Return the page's blocks by id (with its texts as one string), its JSON, and the workspace."""
    workspace = create_workspace(study, previous, **values)
    result = compute_result(workspace, page)
    blocks = build_page(result).blocks
    assert blocks[0].role == "verdict"
    blocks_by_id = {block.id: block for block in blocks if isinstance(block, Figure | ResultTable)}
    blocks_by_id["text"] = " ".join(str(block.text) for block in blocks if isinstance(block, Text))
    blocks_by_id["verdict"], blocks_by_id["caution"] = blocks[0].text, getattr(blocks[1], "text", None)
    return blocks_by_id, build_json(result), workspace


def split_sentences(paragraph):
    if paragraph.id != "{first} {second}":
        return [paragraph]
    return [*split_sentences(paragraph.get_argument("first")), paragraph.get_argument("second")]


def get_rate(message, name="rate"):
    return message.get_argument(name).get_argument("rate")


def test_simulate_command_keeps_json_contract(capsys):
    models = ["-m", "strength ~ density", "-m", "strength ~ adjusted_density"]
    flags = "--truth 2 --criterion aic,press --sigma 900 --draws 5000 --coefficients normal"
    assert not main(["simulate", str(PINE), *models, *flags.split(), "--scale=99", "--format=json"])
    output = json.loads(capsys.readouterr().out)
    assert output["draws"] == 5000
    assert [(run["truth"], run["criterion"]) for run in output["runs"]] == [(1, "aic"), (1, "press")]
    by_aic, by_press = output["runs"]
    assert by_aic["selected"] == pytest.approx([by_aic["wins"][0][1], by_aic["wins"][1][0]])
    assert_proportions_close(by_aic["wins"], by_aic["exact"], 5000)
    assert by_press["exact"] is None


def test_simulate_command_runs_without_data(capsys):
    assert not main(["simulate", "-m", "y ~ x1", "-m", "y ~ x1 + x7", "--format=json"])
    output = json.loads(capsys.readouterr().out)
    assert (output["draws"], output["n"]) == (100_000, 100)
    # BIC adds x7 when F is large; given x1, its squared norm is 99 (1 − 0.2²).
    f = 97 * (100 ** (1 / 100) - 1)
    for run, noncentrality in zip(output["runs"], (0, 0.3**2 * 99 * 0.96), strict=True):
        assert run["exact"][0][1] == pytest.approx(special.ncfdtr(1, 97, noncentrality, f), abs=1e-6)


def test_default_sigma_is_residual_standard_error_of_true_model():
    _, output, _ = run_analysis(load_study(PLAIN, "y ~ x", "y ~ z"))
    # sigma(lm(y ~ x, d)); sigma(lm(y ~ z, d))
    assert [run["sigma"] for run in output["runs"]] == pytest.approx([0.661781343, 0.916346711], rel=1e-7)


def test_convergence_plot_approaches_exact_probability():
    blocks, output, _ = run_analysis(create_synthetic_study(), shown_criterion="bic", rival="C")
    band, line, exact = blocks["convergence"].layers
    assert blocks["convergence"].x.log
    assert (line.x[0], line.x[-1]) == (1, 4000)
    assert line.y[-1] == output["runs"][1]["wins"][1, 2]
    assert exact.value == pytest.approx(output["runs"][1]["exact"][1, 2], abs=1e-6)
    assert band.high[0] - band.low[0] > 20 * (band.high[-1] - band.low[-1])
    assert "Seed 1" in blocks["text"]
    assert [blocks["convergence"].title.get_argument(name) for name in ("model.name", "rival.name")] == ["B", "C"]


def test_verdict_pairs_best_and_worst_model_with_their_rates():
    # With a negligible slope, BIC nearly always selects the smaller model, B.
    blocks, _, _ = run_analysis(create_study("y ~ x1 + x2", "y ~ x1"), slope=1e-6)
    verdict = blocks["verdict"]
    assert [verdict.get_argument(name) for name in ("model", "worst_model")] == ["B", "A"]
    assert get_rate(verdict) > 0.9 > 0.1 > get_rate(verdict, "worst_rate")
    heat_map = blocks["wins"]
    assert heat_map.layers[0].values[1, 0] > 0.9
    assert (heat_map.y.label.id, heat_map.x.label.id) == ("Winning model", "Losing model")


def test_verdict_pairs_each_criterion_with_its_rate():
    blocks, output, _ = run_analysis(create_synthetic_study())
    for sentence, run in zip(split_sentences(blocks["verdict"]), output["runs"], strict=True):
        assert str(sentence.get_argument("score.label")) == run["criterion"].upper()
        assert get_rate(sentence) == run["selected"][1]


def test_transitions_verdict_distinguishes_stationary_and_retention_probabilities():
    blocks, output, _ = run_analysis(create_synthetic_study(), "transitions")
    sentence, chain = split_sentences(blocks["verdict"])[1], output["transitions"][0]
    assert sentence.get_argument("target") == "B"
    assert get_rate(sentence, "time_rate") == chain["stationary"][1]
    assert get_rate(sentence, "stay_rate") == chain["matrix"][1, 1]


def test_partial_planning_result_has_complete_page():
    steps = ANALYSES_BY_ID["planning"].iter_steps(create_workspace(create_synthetic_study(), point_draws=30_000))
    blocks = build_page(next(step.result for step in steps if step.result)).blocks
    steps.close()
    assert blocks[0].text.id.startswith("Estimating")
    assert blocks[3].columns[2].values == [None, None]


@pytest.mark.parametrize(
    ("rate", "expected"), [(0, "0%"), (1e-5, "< 0.1%"), (0.1234, "12.3%"), (0.9996, "> 99.9%"), (1, "100%")]
)
def test_rate_is_not_rounded_to_zero_or_one(rate, expected):
    assert str(format_rate(rate)) == expected


def test_command_notes_that_rows_has_no_effect_with_data(capsys):
    assert not main(["simulate", str(PLAIN), "-m", "y ~ x", "-m", "y ~ z", "--rows=50", "--draws=10"])
    assert "--rows has no effect" in "".join(capsys.readouterr())


def test_response_outside_transform_domain_counts_as_loss():
    study = create_study("y ~ x1", "log(y) ~ x1", "sqrt(y) ~ x1")
    blocks, output, _ = run_analysis(study, truth="A", rows=20, slope=0, beta="(Intercept)=2")
    (run,) = output["runs"]
    outside = 1 - special.ndtr(2) ** 20
    assert_proportions_close(run["outside_domain"], [0, outside, outside], 4000)
    assert run["wins"][0, 1] >= run["outside_domain"][1]
    assert run["wins"][1, 2] + run["wins"][2, 1] == 1
    assert [blocks["caution"].get_argument(name) for name in ("true_model", "model")] == ["A", "B"]
    assert not any(isinstance(layer, Rule) for layer in blocks["convergence"].layers)


def test_rescaled_response_ties_and_r2_is_unavailable():
    study = load_study(PLAIN, "y ~ x", "I(y/10) ~ x", "y ~ z")
    blocks, output, _ = run_analysis(study, criterion="r2,aic")
    assert [run["wins"][0, 1] for run in output["runs"]] == [0.5] * 3
    assert list(output["unavailable"]) == ["r2"]
    assert "R² is omitted" in blocks["text"]


@pytest.mark.parametrize("page", ["simulation", "transitions", "planning"])
@pytest.mark.parametrize(
    ("study", "values"),
    [
        (load_study(PLAIN, "y ~ x", "y ~ I(2*x)"), {"criterion": "bic,jzs"}),
        (load_study(PLAIN, "y ~ 1", "y ~ 0 + x", "y ~ x + g"), {"criterion": "jzs,cp,press"}),
        (load_study(PLAIN, "y ~ x", "log(y) ~ x"), {"errors": "residuals"}),
        (load_study(PLAIN, "y ~ x", "y ~ z"), {"true_formula": "y ~ x + g", "draws": 1}),
        (load_study(PLAIN, "y ~ x", "y ~ z"), {"criterion": "conjugate", "prior_means": "x=1"}),
        (create_study("y ~ 1", "y ~ lag(x1)", "y ~ I(x2 > 0)"), {"redraw": True, "rows": 12}),
        (create_study("y ~ 1", "y ~ x1"), {"coefficients": "dirichlet", "precision": 0.02}),
    ],
)
def test_edge_case_studies_produce_complete_pages(study, values, page):
    blocks, _, _ = run_analysis(study, page, **{"draws": 300, "point_draws": 20} | values)
    assert "nan" not in blocks["text"]
    for figure in (block for block in blocks.values() if isinstance(block, Figure)):
        lines = [layer for layer in figure.layers if isinstance(layer, Line)]
        assert all(len(line.y) and np.all((line.y >= 0) & (line.y <= 1)) for line in lines)
        assert page != "planning" or all(len(line.y) > 15 for line in lines)


@pytest.mark.parametrize(
    ("study", "values", "message"),
    [
        (Study(), {}, "Add models such as"),
        (create_study("y ~ x1"), {}, "second model"),
        (create_study("y ~ x1", "y ~ age"), {}, "age"),
        (create_study("x2 ~ x1", "x2 ~ x3"), {}, "must be y"),
        (create_study("y ~ lag(y)", "y ~ x1"), {}, "to lag"),
        (create_synthetic_study(), {"truth": "9"}, "no model “9”"),
        (create_synthetic_study(), {"coefficients": "posterior"}, "requires a data file"),
        (create_synthetic_study(), {"errors": "residuals"}, "requires a data file"),
        (create_synthetic_study(), {"correlation": -0.5}, "must exceed −0.333"),
        (create_synthetic_study(), {"rows": 4}, "as many coefficients as rows"),
        (create_synthetic_study(), {"beta": "x9=1"}, "x9"),
        (create_synthetic_study(), {"true_formula": "y ~ +"}, "true model can't be built"),
        (create_synthetic_study(), {"criterion": "custom"}, "can't compare these models.*penalty"),
        (create_study("y ~ x1", "y ~ log(x1 + 3.5)"), {"redraw": True}, "redrawn predictors"),
    ],
)
def test_bad_input_names_its_cause(study, values, message):
    with pytest.raises(InputError, match=message):
        run_analysis(study, **values)


def test_changed_setting_invalidates_cached_simulation():
    _, _, first = run_analysis(create_synthetic_study())
    for edit in ({"sigma": 2}, {"seed": 2}, {"rows": 30}, {"beta": "x2=0.1"}, {"draws": 90_000}):
        cached = run_analysis(create_synthetic_study(), previous=first, **edit)[1]["runs"][0]["wins"]
        assert np.array_equal(cached, run_analysis(create_synthetic_study(), **edit)[1]["runs"][0]["wins"])


def test_cached_planning_equals_uncached_planning():
    _, _, first = run_analysis(create_synthetic_study(), "planning")
    for edit in ({"noise": 2}, {"planned_rows": 400}, {"wanted": 0.7}, {"aim": "A"}, {"slope": 1}):
        cached = run_analysis(create_synthetic_study(), "planning", first, **edit)[1]
        np.testing.assert_equal(cached, run_analysis(create_synthetic_study(), "planning", **edit)[1])


def test_planning_shows_bic_overtaking_aic():
    blocks, output, _ = run_analysis(create_synthetic_study(), "planning", point_draws=4000)
    by_aic, by_bic = output["planning"]["curves"]
    assert_proportions_close(by_aic["by_n"][-1], special.chdtr(1, 2), 4000)
    assert by_bic["by_n"][-1] > 0.99
    assert by_aic["rows_needed"] is None
    target, aic_sentence, aic_rate, bic_sentence = split_sentences(blocks["verdict"])
    assert target.get_argument("model") == "B"
    assert str(aic_sentence) == "AIC does not reach it."
    assert get_rate(aic_rate) == by_aic["by_n"][-1]
    assert bic_sentence.get_argument("n") == pytest.approx(by_bic["rows_needed"], rel=0.05)
    at_required_size = run_analysis(create_synthetic_study(), rows=by_bic["rows_needed"], draws=20_000)[1]
    assert at_required_size["runs"][1]["selected"][1] == pytest.approx(0.9, abs=0.015)


def test_neighbours_are_one_term_away():
    _, output, _ = run_analysis(create_synthetic_study(), "transitions", proposals="neighbours")
    _, simulated, _ = run_analysis(create_synthetic_study())
    matrix, wins = output["transitions"][0]["matrix"], simulated["runs"][0]["wins"]
    assert matrix[0].tolist() == pytest.approx([matrix[0, 0], wins[1, 0] / 2, 0, wins[3, 0] / 2])
    assert matrix.sum(axis=1) == pytest.approx(1)


def test_devezer_study_runs_without_data_or_models():
    blocks, output, _ = run_analysis(Study(), "devezer")
    runs = output["devezer"]["runs"]
    assert (len(runs), len(set(output["devezer"]["models"]))) == (84, 14)
    assert blocks["found"].row_count == 14
    for sentence, sigma in zip(split_sentences(blocks["verdict"]), (0.2, 0.8), strict=True):
        assert sentence.get_argument("sigma") == sigma
        for key in ("aic", "bic"):
            rates = [run["selected"][run["truth"]] for run in runs if (run["sigma"], run["criterion"]) == (sigma, key)]
            assert get_rate(sentence, key) == pytest.approx(np.mean(rates))
    for run in (run for run in runs if run["truth"] == 0):
        penalty = {"aic": 2, "bic": np.log(100)}[run["criterion"]]
        assert_proportions_close(run["wins"][0, 1], special.fdtr(1, 98, 98 * np.expm1(penalty / 100)), 2000)
    x1, x2, x3 = devezer.build_comparison(seed=1).fits[-1].design.columns[:3]
    assert np.cov([x1, x2, x3])[0] == pytest.approx([1, 0.2, 0.2])


def test_synthetic_study_lists_column_and_coefficient_names():
    assert get_synthetic_columns(Study()) == ("y", "x1", "x2", "x3", "x4")
    assert get_synthetic_columns(create_study("y ~ log(x12^2)"))[-1] == "x12"
    names = get_simulation_names(Workspace(create_synthetic_study()))
    assert names.coefficients == ("(Intercept)", "x1", "x2", "x3")


@pytest.mark.parametrize("correlation", [-0.3, 0, 0.9])
def test_generated_predictors_have_the_common_correlation(correlation):
    expected = np.where(np.eye(4), 1, correlation)
    rng = np.random.default_rng(0)
    assert np.cov(draw_correlated_columns(rng, 4, 9, correlation)) == pytest.approx(expected)
    redrawn = draw_correlated_columns(rng, 4, 200, correlation, replicates=200)
    assert np.cov(redrawn) == pytest.approx(expected, abs=0.02)
