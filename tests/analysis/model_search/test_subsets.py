"""The subset search's results. R's numbers are from R 4.2.2, on examples/us_crime.csv."""

import json
import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import nnsel_gui
from nnsel_gui.analysis.model_search import settings
from nnsel_gui.analysis.model_search.scope import ExclusionReason
from nnsel_gui.analysis.model_search.subsets import SUBSETS
from nnsel_gui.analysis.workspace import Workspace
from nnsel_gui.core.errors import InputError
from nnsel_gui.core.progress import run_to_completion
from nnsel_gui.data.dataset import Dataset
from nnsel_gui.readers import read_frame
from nnsel_gui.study.study import Study
from tests.support import EXAMPLES_DIRECTORY, load_reference, load_study

CRIME = EXAMPLES_DIRECTORY / "us_crime.csv"
SIX_TERM_FORMULA = "y ~ M + Ed + Po1 + Po2 + U2 + Ineq"


def compute_result(study, method_ids=frozenset()):
    workspace = Workspace(study, method_ids)
    return SUBSETS.summarize(run_to_completion(SUBSETS.iter_steps(workspace)), workspace)


@pytest.fixture
def frame():
    rng = np.random.default_rng(1)
    data = pd.DataFrame(rng.normal(size=(90, 3)) + 3, columns=["x", "z", "odd name"])
    data["g"], data["h"] = np.tile(list("abc"), 30), rng.choice(list("uv"), 90)
    data["y"] = 5 + data.x * (data.g == "b") + data.x * data.z + rng.normal(size=90)
    return data


def test_the_best_by_bic_are_those_of_leaps():
    case = load_reference("us_crime_subsets")
    result = nnsel_gui.subsets(CRIME, case["formula"], best=5)
    assert [entry["terms"] for entry in result["best"]] == case["best_by_bic"]
    json.dumps(dict(result), allow_nan=False)


@pytest.mark.reference("inclusion_probability")
def test_inclusion_probabilities_are_those_of_bms():
    expected = load_reference("us_crime_subsets")["inclusion_g_prior_uniform"]
    result = nnsel_gui.subsets(CRIME, "y ~ .", criterion="g_prior", inclusion=True, model_prior="uniform")
    assert result["inclusion"] == pytest.approx(expected, rel=1e-9)


@pytest.mark.reference("inclusion_probability", "averaged_coefficient")
def test_averages_under_the_beta_binomial_prior_are_those_of_bms():
    # BMS 0.3.5: coef(bms(d, g = "UIP", mprior = "random", mcmc = "enumerate"))
    probabilities = [0.89977721066, 0.99008146121, 0.92765112729, 0.52926575523, 0.76185679783]
    means = [8.5497762945, 18.73636608, 14.877144324, -2.9894980861, 6.6098448921, 6.2190001082]
    result = nnsel_gui.subsets(CRIME, SIX_TERM_FORMULA, criterion="g_prior")
    assert_allclose(list(result["inclusion"].values())[:5], probabilities, rtol=1e-9)
    slopes = [entry["estimate"] for entry in result["coefficients"].values()][1:]
    assert_allclose(np.multiply(slopes, 47 / 48), means, rtol=1e-9)  # BMS shrinks by g/(1 + g)


def test_jzs_ranks_as_bayesfactor_does():
    # BayesFactor 0.9.12-4.4: head(regressionBF(y ~ ., d), 3), in logs
    best = nnsel_gui.subsets(CRIME, SIX_TERM_FORMULA, criterion="jzs", best=64)["best"]
    assert best[2]["terms"] == ["Ed", "Po1", "Ineq"]
    null_score = next(entry["score"] for entry in best if not entry["terms"])
    factors = [entry["score"] - null_score for entry in best[:3]]
    assert_allclose(factors, [18.539820368, 18.124653045, 17.570995084], rtol=1e-7)


@pytest.mark.parametrize(
    "formula",
    [
        "y ~ x * g + z",
        "y ~ g * h + x",
        "y ~ 0 + g + h + x",
        "y ~ x:g + x:h + z + g:h",
        "log(y) ~ poly(x, 2) * h + `odd name` + offset(z)",
    ],
)
def test_refitting_each_formula_reproduces_its_score(frame, formula):
    best = nnsel_gui.subsets(frame, formula, best=100, weights="z")["best"]
    best = [entry for entry in best if entry["formula"]]
    formulas = [entry["formula"] for entry in best]
    refitted = nnsel_gui.compare(frame, formulas, methods="bic", weights="z")
    assert_allclose([entry["score"] for entry in best], refitted["criteria"]["bic"], rtol=1e-11)


def test_hierarchy_and_forced_terms(frame):
    def get_term_sets(**keywords):
        return [set(entry["terms"]) for entry in nnsel_gui.subsets(frame, "y ~ x * z", **keywords)["best"]]

    assert {"x:z"} in get_term_sets()
    assert [terms for terms in get_term_sets(hierarchy=True) if "x:z" in terms] == [{"x", "z", "x:z"}]
    forced = nnsel_gui.subsets(frame, "y ~ x * z + g", force="z:x, odd name", hierarchy=True)
    assert [len(entry["terms"]) for entry in forced["best"]] == [5, 4]
    assert forced["inclusion"]["`odd name`"] == forced["inclusion"]["z"] == 1
    with pytest.raises(InputError, match="nonesuch"):
        get_term_sets(force="nonesuch")


def test_exhaustive_scoring_above_twenty_terms_is_opt_in():
    data = pd.DataFrame(np.random.default_rng(2).normal(size=(60, 23))).add_prefix("v")
    pruned, exhaustive = (
        nnsel_gui.subsets(data, "v0 ~ .", most_terms=3, inclusion=enabled) for enabled in (False, True)
    )
    assert pruned["inclusion"] is None
    assert len(exhaustive["inclusion"]) == 22
    assert [entry["terms"] for entry in pruned["best"]] == [entry["terms"] for entry in exhaustive["best"]]


def test_term_source_selects_listed_models_one_model_or_every_column(frame):
    frame["name"], frame["one"] = [f"n{index}" for index in range(90)], 1.0
    data = Dataset(read_frame(frame), "d").with_computed("log_y", "log(y)")
    study = Study(data).with_models_added("y ~ x + g", "log(y) ~ log(z) + x")
    listed, single, every = (
        compute_result(study.with_setting(settings.TERM_SOURCE, source)).scope for source in ("", "B", ".")
    )
    assert (set(listed.free_terms), listed.has_mixed_responses) == ({"x", "g", "log(z)"}, True)
    assert (set(single.free_terms), single.has_mixed_responses) == ({"x", "log(z)"}, False)
    assert set(every.free_terms) == {"x", "z", "`odd name`", "g", "h"}
    assert every.excluded_columns == {"name": ExclusionReason.MOSTLY_UNIQUE, "one": ExclusionReason.CONSTANT}


@pytest.mark.parametrize("method_ids", [frozenset(), frozenset({"bic"})])
@pytest.mark.parametrize(
    ("formula", "term_source", "expected"),
    [
        ("y ~ 1", settings.AUTOMATIC, ["x1", "x2"]),
        ("y ~ x1", settings.AUTOMATIC, ["x1", "x2"]),
        ("y ~ x1", settings.LISTED_MODELS, ["x1"]),
        ("y ~ x1 + x4", settings.AUTOMATIC, ["x1", "x4"]),
    ],
)
def test_scope_depends_only_on_the_study(formula, term_source, expected, method_ids):
    study = load_study(EXAMPLES_DIRECTORY / "hald.csv", formula).with_setting(settings.TERM_SOURCE, term_source)
    assert compute_result(study, method_ids).terms[0] == expected


def test_command_searches_only_the_terms_of_its_formula():
    assert [entry["terms"] for entry in nnsel_gui.subsets(EXAMPLES_DIRECTORY / "hald.csv", "y ~ x1")["best"]] == [
        ["x1"],
        [],
    ]


def test_posterior_decisions_survive_pickling():
    study = load_study(CRIME, SIX_TERM_FORMULA).with_setting(settings.CRITERION, "g_prior")
    posterior = pickle.loads(pickle.dumps(compute_result(study))).posterior  # noqa: S301
    assert posterior.median_model_terms == ["M", "Ed", "Po1", "Po2", "U2", "Ineq"]  # as in BMS, above
    assert posterior.is_best_uncertain
    assert not compute_result(load_study(CRIME, "y ~ Po1 + Ineq")).posterior.is_best_uncertain


def test_saturated_search_error_names_the_flag(frame):
    with pytest.raises(InputError, match=r"With 4 rows.*--most-terms"):
        nnsel_gui.subsets(frame[:4], "y ~ x * z")


@pytest.mark.parametrize("term_source", ["", settings.ALL_COLUMNS])
def test_adding_a_subset_model_preserves_run_key(term_source):
    study = load_study(CRIME, SIX_TERM_FORMULA).with_setting(settings.TERM_SOURCE, term_source)
    added = study.with_models_added(compute_result(study).formulas[0])
    assert SUBSETS.compute_run_key(added) == SUBSETS.compute_run_key(study)
    assert SUBSETS.compute_run_key(study.with_models_replaced(["M ~ Ed"], ())) != SUBSETS.compute_run_key(study)
