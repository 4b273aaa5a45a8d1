import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import nnsel_gui
from nnsel_gui.analysis import bayes
from nnsel_gui.analysis.bayes.one_pair import PairBayesFactors
from nnsel_gui.analysis.bayes.prior_sensitivity import PriorSensitivityResult
from nnsel_gui.analysis.workspace import Workspace
from nnsel_gui.core.errors import InputError
from nnsel_gui.core.methods import METHODS
from nnsel_gui.i18n.numbers import format_bayes_factor
from nnsel_gui.presentation.bayes.sentences import describe_verdict, iter_unavailable_notes
from nnsel_gui.presentation.figure import Figure
from nnsel_gui.presentation.page import ResultTable, build_page
from tests.analysis.bayes.helpers import MODELS, REASON, create_near_tie_workspace, create_posterior
from tests.presentation.helpers import get_block, get_texts, run_to_page, with_settings
from tests.support import (
    EXAMPLES_DIRECTORY,
    INPUTS_DIRECTORY,
    REFERENCE_NAMES,
    load_reference,
    load_reference_workspace,
    load_study,
)

PINE_FORMULAS = ["strength ~ density", "strength ~ adjusted_density"]


def get_column(table, title):
    return next(column for column in table.columns if str(column.title) == title)


def get_cells(table, title):
    column = get_column(table, title)
    return [column.get_value(row) for row in range(table.row_count)]


def render_texts(page):
    return list(map(str, get_texts(page)))


def compare_pine(**keywords):
    return nnsel_gui.compare(EXAMPLES_DIRECTORY / "radiata_pine.csv", PINE_FORMULAS, **keywords)


@pytest.mark.parametrize("name", REFERENCE_NAMES)
def test_json_matches_reference_log_marginal_likelihoods(name):
    case = load_reference(name)
    result = nnsel_gui.compare(EXAMPLES_DIRECTORY / case["data"], case["formulas"], methods=list(case["log_evidence"]))
    assert result["log_evidence"].keys() == result["posterior"].keys() == case["log_evidence"].keys()
    for key, expected in case["log_evidence"].items():
        values = np.array(result["log_evidence"][key])
        assert_allclose(values - values[0], expected, rtol=0, atol=1e-6)
        assert_allclose(result["posterior"][key], np.exp(expected) / np.exp(expected).sum(), rtol=1e-5)


def test_inapplicable_methods_report_a_reason():
    methods = ["jzs", "fractional", "intrinsic_median", "partial"]
    result = nnsel_gui.compare(INPUTS_DIRECTORY / "plain.csv", ["y ~ 0 + x", "log(y) ~ 0 + z"], methods=methods)
    assert list(result["log_evidence"]) == ["fractional"]
    assert "intercept" in result["unavailable"]["jzs"]
    assert "scales" in result["unavailable"]["intrinsic_median"]
    assert "No training rows" in result["unavailable"]["partial"]


def test_conjugate_prior_settings_reproduce_published_values():
    result = compare_pine(
        methods=["conjugate", "laplace_mle"],
        a0=3,
        d0=180_000,
        prior_means="(Intercept)=3000,density=185,adjusted_density=185",
        prior_precisions={"(Intercept)": 0.06, "density": 6, "adjusted_density": 6},
    )
    published = [-310.1283, -301.7046]
    assert_allclose(result["log_evidence"]["conjugate"], published, atol=5e-5, rtol=0)
    errors = np.subtract(result["log_evidence"]["laplace_mle"], published)
    assert_allclose(result["laplace_error"]["laplace_mle"], errors, atol=5e-5)


def test_main_page_reports_bayes_factor_and_evidence_strength():
    page = run_to_page(bayes.BAYES_FACTORS, load_reference_workspace("radiata_pine"))
    assert render_texts(page)[0] == "Very strong evidence for B over A: the JZS Bayes factor is 1,781."
    matrix = get_block(page, "pairwise")
    assert get_cells(matrix, "over A") == ["1", "1,781 (very strong)"]
    assert get_cells(matrix, "over B") == ["0.000562 (very strong against)", "1"]
    methods = get_block(page, "evidence_methods")
    assert get_cells(methods, "Settings") == ["r = 0.354", "b = 0.0714", ""]
    assert get_cells(methods, "Favours") == ["B over A"] * 3
    assert get_cells(get_block(page, "posterior"), "Evidence against") == ["very strong", "best"]


def test_extreme_posteriors_are_not_rounded_to_zero_or_one():
    page = run_to_page(bayes.BAYES_FACTORS, load_reference_workspace("consumption"))
    assert get_block(page, "posterior_bars").layers[0].texts == ["< 0.001", "> 0.999"]


def test_verdict_names_the_most_probable_model_under_unequal_priors():
    workspace = with_settings(load_reference_workspace("radiata_pine"), priors="A=17810")
    page = run_to_page(bayes.BAYES_FACTORS, workspace)
    assert "1,781. With your priors, A is the most probable (0.909)" in render_texts(page)[0]
    assert_allclose(get_block(page, "posterior_bars").layers[0].values, [10 / 11, 1 / 11], atol=1e-4)


def test_prior_data_conflict_triggers_laplace_warning():
    workspace = with_settings(
        load_reference_workspace("radiata_pine"), prior_means="density=-900", evidence="laplace_mle"
    )
    for analysis in (bayes.BAYES_FACTORS, bayes.PRIOR_SENSITIVITY):
        page = run_to_page(analysis, workspace)
        assert abs(get_column(get_block(page, "laplace"), "Error at the MLE").values[0]) > 3
        assert any(text.startswith("Laplace at the MLE is wrong") for text in render_texts(page))


def test_training_rows_index_the_file_when_rows_are_dropped():
    frame = pd.read_csv(EXAMPLES_DIRECTORY / "radiata_pine.csv")
    with_missing = frame.assign(density=frame.density.mask(frame.index == 1))
    result = nnsel_gui.compare(with_missing, PINE_FORMULAS, methods=["partial"], training_rows="1-5,9")
    complete = nnsel_gui.compare(frame.drop(1), PINE_FORMULAS, methods=["partial"], training_rows="1-4,8")
    assert_allclose(result["log_evidence"]["partial"], complete["log_evidence"]["partial"])


@pytest.mark.parametrize(("rows", "reason"), [("1-2", "at least 3"), ("1-42", "all the rows"), ("40-50", "run to 50")])
def test_invalid_training_rows_do_not_affect_other_methods(rows, reason):
    workspace = with_settings(load_reference_workspace("radiata_pine"), training_rows=rows)
    page = run_to_page(bayes.TRAINING_SAMPLES, workspace)
    assert "Intrinsic (median)" in render_texts(page)[0]
    assert reason in render_texts(page)[1]
    assert get_block(page, "evidence_methods").row_count == 4


def test_command_rejects_out_of_range_training_rows():
    with pytest.raises(InputError, match="the data have 42"):
        compare_pine(methods=["partial"], training_rows="1-43")


def test_dominant_training_sample_suppresses_arithmetic_verdict(tmp_path):
    workspace = create_near_tie_workspace(tmp_path)
    page = run_to_page(bayes.TRAINING_SAMPLES, with_settings(workspace, training_method="intrinsic_arithmetic"))
    assert "no verdict" in render_texts(page)[0]
    assert "median" in render_texts(page)[0]
    table = get_block(page, "posterior")
    assert get_column(table, "Effective sample size").values[0] < 2
    assert not any(get_column(table, "Evidence against").values)


def test_sampled_factors_are_shown_with_monte_carlo_errors():
    page = run_to_page(bayes.TRAINING_SAMPLES, with_settings(load_reference_workspace("swiss"), training_draws=2000))
    assert get_block(page, "training_convergence").layers[1].x[-1] == 2000
    assert "±" in render_texts(page)[0]


@pytest.mark.parametrize(
    ("likelihoods", "expected"),
    [
        ((1, 2), "The data barely distinguish B from A: the Schwarz Bayes factor is 2.00."),
        ((1, 5), "Positive evidence for B over A: the Schwarz Bayes factor is 5.00."),
        ((2, 1, 50), "Strong evidence for C over A: the Schwarz Bayes factor is 25.0. A is the next best model."),
        ((200, np.nan, 1), "Very strong evidence for A over C: the Schwarz Bayes factor is 200. The comparison excl"),
        ((1, np.nan), f"Schwarz gives no verdict. {REASON}"),
    ],
)
def test_verdict_names_the_best_model_first(likelihoods, expected):
    assert str(describe_verdict(create_posterior(*likelihoods))).startswith(expected)


def test_unavailable_notes_group_methods_and_name_the_affected_models():
    posteriors = [create_posterior(1, np.nan)] * 2 + [create_posterior(np.nan, np.nan)]
    assert [str(note.text) for note in iter_unavailable_notes(posteriors)] == [
        f"Schwarz and Schwarz are unavailable for B. {REASON}",
        f"Schwarz is unavailable. {REASON}",
    ]


@pytest.mark.parametrize(
    ("factors", "pair_verdict", "prior_verdict"),
    [
        ((1, 2), "No method distinguishes B from A.", "No prior plotted distinguishes the models."),
        ((1, 5), "Some methods favour B over A,", "Whether there is evidence for B depends"),
        ((0.2, 9), "The methods disagree: some favour B, and some A.", "The prior determines"),
        (
            (5, 25),
            "Every method favours B over A. The evidence is positive to strong.",
            "Every prior plotted favours B.",
        ),
    ],
)
def test_agreement_verdicts_name_the_favoured_model(factors, pair_verdict, prior_verdict):
    posteriors = {str(factor): create_posterior(1, factor) for factor in factors}
    pair = PairBayesFactors(MODELS, (0, 1), posteriors, seed=1, sequential_method=METHODS["schwarz"])
    assert render_texts(build_page(pair))[0].startswith(pair_verdict)
    (text,) = render_texts(build_page(PriorSensitivityResult(MODELS, (0, 1), [], pair.agreement, [], [])))
    assert text.startswith(prior_verdict)
    assert text.endswith("B over A ranges from {} to {}.".format(*map(format_bayes_factor, np.log(factors))))


def test_the_forest_plot_has_every_method_for_the_chosen_pair():
    page = run_to_page(bayes.ONE_PAIR, with_settings(load_reference_workspace("hald"), first="C", second="A"))
    forest, expected = get_block(page, "forest"), load_reference("hald")["log_evidence"]
    result = dict(zip(map(str, forest.y.categories), forest.layers[1].x * np.log(10), strict=True))
    assert result == pytest.approx({str(METHODS[key].label): log_evidence[2] for key, log_evidence in expected.items()})
    assert get_block(page, "accumulation").layers[1].y[-1] == pytest.approx(result["JZS"] / np.log(10))
    assert render_texts(page)[0] == "Every method favours A over C. The evidence is positive to very strong."
    assert (str(forest.x.label), str(forest.caption)) == ("log₁₀ Bayes factor, C over A", "Right of zero favours C.")
    table = get_block(page, "one_pair")
    assert str(table.title) == "C over A"
    assert {label.get_argument("model") for label in get_column(table, "Evidence").values} == {"A"}


@pytest.mark.parametrize(
    "formulas",
    [
        ["y ~ x"],
        ["y ~ x", "y ~ I(2*x + 1)"],
        ["y ~ 1", "y ~ 0 + x", "y ~ z + offset(x)"],
        ["y ~ x", "log(y) ~ x"],
        ["y ~ x", "y ~ poly(x, 5) + poly(z, 4) + g"],
        ["y ~ poly(x, 5) + poly(z, 4) + g", "y ~ poly(x, 4) + poly(z, 5) + g"],
        [f"y ~ I(x^{i}) + I(z^{j})" for i in range(1, 6) for j in range(1, 4)],
    ],
)
@pytest.mark.parametrize("analysis", bayes.ANALYSES, ids=lambda analysis: analysis.id)
def test_edge_case_models_produce_complete_pages(analysis, formulas):
    workspace = Workspace(load_study(INPUTS_DIRECTORY / "plain.csv", *formulas))
    workspace = with_settings(workspace, all_bayes_factors=True)
    if len(formulas) == 1 and analysis is not bayes.BAYES_FACTORS:
        with pytest.raises(InputError, match="second model"):
            run_to_page(analysis, workspace)
        return
    page = run_to_page(analysis, workspace)
    assert page.blocks[0].role == "verdict"
    assert "nan" not in " ".join(render_texts(page)).split()
    for block in page.blocks:
        if isinstance(block, ResultTable):
            assert all(column.help for column in block.columns[1:])
            assert {len(column.values) for column in block.columns} == {block.row_count}
        if isinstance(block, Figure):
            assert block.x.label
            assert block.y.label
