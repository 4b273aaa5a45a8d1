"""The adjusted analysis, from a table to the typed results, the pages and the JSON."""

import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import nnsel_gui
from nnsel_gui.analysis.adjusted import compute_adjusted
from nnsel_gui.analysis.bayes import BAYES_FACTORS, ONE_PAIR, PRIOR_SENSITIVITY, TRAINING_SAMPLES
from nnsel_gui.analysis.bayes.agreement import AgreementOutcome
from nnsel_gui.analysis.criteria import CRITERIA
from nnsel_gui.analysis.error_models import fit_error_model
from nnsel_gui.analysis.posterior import PosteriorOutcome, compute_posterior, compute_written_posterior
from nnsel_gui.analysis.workspace import Workspace
from nnsel_gui.core.bayes.marginal_likelihood import fractional, jzs
from nnsel_gui.core.error_models.scoring import score_generalized_models
from tests.analysis.bayes.helpers import compute_result
from tests.presentation.helpers import get_block, get_texts, run_to_page, with_settings
from tests.support import INPUTS_DIRECTORY, TESTS_DIRECTORY, load_reference_workspace, load_study

REFERENCE_DIRECTORY = TESTS_DIRECTORY / "core" / "error_models"
PANEL_PATH = REFERENCE_DIRECTORY / "panel.csv"
REFERENCE = json.loads((REFERENCE_DIRECTORY / "reference.json").read_text(encoding="utf-8"))  # from reference.R
FORMULAS = list(REFERENCE["weighted"])


@pytest.fixture(scope="module")
def schools_path(tmp_path_factory):
    """Write ten schools in which z has no effect, but is correlated with the school effects by chance."""
    rng = np.random.default_rng(11)
    schools, (z, effects), (x, noise) = np.arange(400) % 10, rng.normal(size=(2, 10)), rng.normal(size=(2, 400))
    effects += (0.4 - np.polyfit(z, effects, 1)[0]) * z
    frame = pd.DataFrame({"y": x + effects[schools] + noise, "x": x, "z": z[schools], "school": schools})
    frame.assign(school="s" + frame.school.astype(str)).to_csv(
        path := tmp_path_factory.mktemp("data") / "schools.csv", index=False
    )
    return path


@pytest.fixture
def schools(schools_path):
    return Workspace(load_study(schools_path, "y ~ x", "y ~ x + z"))


@pytest.mark.parametrize("weighting", ["unweighted", "weighted"])
@pytest.mark.parametrize("error_model", ["random_intercept", "ar1"])
def test_chosen_error_model_matches_lmer_and_gls(error_model, weighting):
    shuffled, keywords = pd.read_csv(PANEL_PATH).sample(frac=1, random_state=1), {"error_model": error_model}
    keywords |= {"weights": "w"} if weighting == "weighted" else {}
    result = nnsel_gui.compare(shuffled, FORMULAS, methods=["aic", "bic", "press", "conjugate"], **keywords)
    expected = pd.DataFrame([REFERENCE[weighting][formula][error_model] for formula in FORMULAS])
    for key in ("aic", "bic"):
        assert_allclose(result["criteria"][key], expected[key], rtol=0, atol=1e-5)
    assert_allclose(result["adjusted"]["correlation"], expected.correlation, atol=1e-4)
    assert "independent errors" in result["unavailable"]["press"]
    assert "conjugate" in result["unavailable"].keys() - result["log_evidence"].keys()


@pytest.mark.parametrize("error_model", ["random_intercept", "ar1"])
def test_coefficients_match_lmer_and_gls(error_model):
    workspace = with_settings(Workspace(load_study(PANEL_PATH, *FORMULAS)), error_model=error_model)
    for fit, formula in zip(fit_error_model(workspace, as_written=True).fits, FORMULAS, strict=True):
        expected = REFERENCE["unweighted"][formula][error_model]
        assert_allclose(fit.coefficients, expected["coefficients"], rtol=1e-3)
        assert_allclose(fit.standard_errors, expected["standard_errors"], rtol=1e-3)


def test_independent_rows_are_not_adjusted():
    workspace = load_reference_workspace("hald")
    assert compute_adjusted(workspace) is None
    assert not compute_posterior(workspace).is_adjusted
    assert compute_written_posterior(workspace).is_reliable
    assert nnsel_gui.compare(INPUTS_DIRECTORY / "plain.csv", ["y ~ x", "y ~ z"], methods=["aic"])["adjusted"] is None


def test_json_keeps_the_models_as_written_and_adds_the_adjusted_analysis(schools_path, schools):
    adjusted, written, chosen = (
        nnsel_gui.compare(schools_path, ["y ~ x", "y ~ x + z"], methods=["bic", "cp", "jzs"], error_model=error_model)
        for error_model in ("auto", "independent", "random_intercept")
    )
    assert written["adjusted"] is None
    for key, method in (("criteria", "bic"), ("log_evidence", "jzs"), ("posterior", "jzs")):
        assert adjusted[key] == written[key]
        assert adjusted["adjusted"][key] == {method: chosen[key][method]}
    assert_allclose(compute_adjusted(schools).log_evidence, chosen["log_evidence"]["jzs"])
    assert_allclose(compute_adjusted(schools).criteria["bic"].values, chosen["criteria"]["bic"])


def test_headlines_come_from_the_adjusted_analysis(schools):
    adjusted, written = compute_posterior(schools), compute_written_posterior(schools)
    assert adjusted.compute_log_factor(1, 0) < 0 < np.log(150) < written.compute_log_factor(1, 0)
    assert written.outcome is PosteriorOutcome.UNRELIABLE
    for analysis in (CRITERIA, BAYES_FACTORS, TRAINING_SAMPLES, PRIOR_SENSITIVITY, ONE_PAIR):
        verdict, adjustment = map(str, get_texts(run_to_page(analysis, schools))[:2])
        assert not any(
            text in verdict for text in ("B is best by AIC, AICc and BIC", "for B over A:", "favours B", "favour B")
        )
        assert "random intercept for each school" in adjustment


def test_tables_show_the_figures_as_written_without_a_star(schools):
    page = run_to_page(CRITERIA, schools)
    assert [block.id for block in page.blocks if hasattr(block, "columns")] == ["adjusted_criteria", "criteria"]
    assert get_block(page, "adjusted_criteria").columns[-1].best_rows == (0,)
    assert not any(column.best_rows for column in get_block(page, "criteria").columns)
    *_, adjusted, written = get_block(run_to_page(BAYES_FACTORS, schools), "posterior").columns
    assert (adjusted.best_rows, written.best_rows, written.values.argmax()) == ([0], (), 1)


def test_pair_pages_use_the_adjusted_factors(schools):
    pair_result, priors = (compute_result(analysis, schools) for analysis in (ONE_PAIR, PRIOR_SENSITIVITY))
    assert set(pair_result.adjusted_log_factors) == {"jzs", "fractional", "schwarz", "g_prior", "hyper_g"}
    assert pair_result.agreement.outcome is not AgreementOutcome.CONFLICT
    for curves, factors in (
        (priors.adjusted_curves, pair_result.adjusted_log_factors),
        (priors.curves, pair_result.log_factors),
    ):
        for curve in curves:
            assert curve.log_bayes_factors[curve.current_index] == pytest.approx(factors[curve.method.id])


def test_method_that_cannot_be_adjusted_gives_no_verdict(schools):
    result = compute_result(BAYES_FACTORS, with_settings(schools, evidence="conjugate"))
    assert (result.selected.method, result.selected.is_adjusted) == (jzs, True)
    assert not result.posteriors["conjugate"].is_reliable


@pytest.mark.parametrize("error_model", ["auto", "ar1"])
def test_trend_joins_the_adjusted_models_only(error_model):
    frame = pd.DataFrame(
        0.1 * np.arange(60)[:, None] + np.random.default_rng(2).normal(size=(60, 2)), columns=["y", "z"]
    )
    frame["year"] = 1950 + np.arange(60)
    keywords = {"methods": ["aic", "jzs"], "error_model": error_model}
    result = nnsel_gui.compare(frame, ["y ~ 1", "y ~ z"], **keywords)
    keywords["error_model"] = result["structure"]["error_model"]
    expected = nnsel_gui.compare(frame, ["y ~ year", "y ~ z + year"], **keywords)
    assert result["structure"]["adjusted_for"] == ["trend"]
    assert_allclose(result["adjusted"]["criteria"]["aic"], expected["criteria"]["aic"])
    assert_allclose(result["adjusted"]["log_evidence"]["jzs"], expected["log_evidence"]["jzs"])
    assert result["criteria"]["aic"][0] > expected["criteria"]["aic"][0] + 10


@pytest.mark.parametrize("extra_formula", ["y ~ 0 + z", "y ~ x + offset(z)"])
@pytest.mark.parametrize("error_model", ["independent", "ar1"])
def test_model_outside_jzs_leaves_the_other_factors_unchanged(extra_formula, error_model):
    pair, triple = (
        with_settings(Workspace(load_study(PANEL_PATH, "y ~ x", "y ~ z", *extra)), error_model=error_model)
        for extra in ((), (extra_formula,))
    )
    posterior = compute_posterior(triple)
    assert (posterior.method, posterior.linked_indices) == (jzs, (2,))
    assert posterior.compute_log_factor(0, 1) == pytest.approx(compute_posterior(pair).compute_log_factor(0, 1))
    assert posterior.compute_log_factor(0, 2) == pytest.approx(
        compute_posterior(triple, fractional).compute_log_factor(0, 2)
    )
    assert (posterior.get_pair_method(0, 1), posterior.get_pair_method(0, 2)) == (jzs, fractional)
    assert posterior.probabilities.sum() == pytest.approx(1)


def test_criterion_that_one_model_lacks_selects_no_model(tmp_path):
    frame = pd.read_csv(PANEL_PATH)[["y", "x"]].assign(spike=lambda rows: (rows.index == 3).astype(int))
    frame.sample(frac=1, random_state=1).to_csv(tmp_path / "spike.csv", index=False)
    result = compute_result(CRITERIA, Workspace(load_study(tmp_path / "spike.csv", "y ~ 1", "y ~ x + spike")))
    press = result.scores["press"]
    assert (np.isnan(press.values).tolist(), press.best_indices) == ([False, True], ())
    assert list(result.selections) == [(1,)]


def test_absorbed_units_give_the_posterior_of_their_dummies(tmp_path):
    rng, (units, years) = np.random.default_rng(3), np.divmod(np.arange(210 * 5), 5)
    frame = pd.DataFrame({"firm": [f"f{unit}" for unit in units], "year": 2000 + years, "x": rng.normal(size=1050)})
    frame.assign(y=rng.normal(size=(210, 5)).cumsum(axis=1).ravel()).to_csv(tmp_path / "firms.csv", index=False)
    workspace = Workspace(load_study(tmp_path / "firms.csv", "y ~ firm", "y ~ firm + x"))
    absorbed, dense = fit_error_model(workspace), fit_error_model(workspace.with_dummies())
    assert absorbed.fits[0].fit.absorbed and not dense.fits[0].fit.absorbed
    expected = score_generalized_models(dense, [jzs], workspace.tuning)["jzs"].values
    for source in (workspace, workspace.with_dummies()):
        assert_allclose(compute_posterior(source).scores.values, expected, rtol=0, atol=1e-5)
