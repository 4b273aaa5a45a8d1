"""Every page on absorbed factors, against the same page on dummies."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import nnsel_gui
from nnsel_gui.analysis.workspace import Workspace
from nnsel_gui.core.bayes.training import space
from nnsel_gui.core.errors import InputError
from nnsel_gui.core.linear_model import schur_complement
from nnsel_gui.formula import absorbed_terms

ROW_COUNT = 300
NEW_ROWS = "x=1, z=2, w=0, size=0, firm=f3, shop=s2, kind=k0; x=-1, z=0, w=1, size=0, firm=f20, shop=s0, kind=k1"
# Under HC3, an absorbed level's effect keeps its classical variance, and a dummy's does not.
CLASSICAL_PREDICTIONS = {"predict": NEW_ROWS, "standard_errors": "plain"}
MODEL_SETS = {
    "same_factor": ["y ~ x + firm", "y ~ z + firm"],
    "two_factors": ["y ~ x + firm + shop", "y ~ x + z + kind + firm + shop"],
    "pooled": ["y ~ x", "y ~ x + firm"],
    "no_slopes": ["y ~ firm", "y ~ firm + shop"],
    "across_scales": ["y ~ x + firm", "log(y) ~ x + firm"],
}


def build_frame(firm_count=25, row_count=ROW_COUNT):
    rng = np.random.default_rng(1)
    firm, shop = rng.permutation(row_count) % firm_count, rng.integers(12, size=row_count)
    effects = rng.normal(size=firm_count)[firm] + rng.normal(size=12)[shop] / 10
    x, z, w, errors = rng.normal(size=(4, row_count))
    labels = {"f": firm, "s": shop, "k": rng.integers(3, size=row_count)}
    frame = pd.DataFrame({"y": 20 + x / 5 + effects + errors, "x": x + effects, "z": z, "w": w, "size": effects})
    frame[["firm", "shop", "kind"]] = np.transpose([[f"{key}{code}" for code in labels[key]] for key in labels])
    return frame.assign(size=rng.normal(size=firm_count)[firm], weight=rng.lognormal(sigma=0.2, size=row_count))


@pytest.fixture
def compare_both(monkeypatch):
    """Return a function that runs `compare` with firm and shop absorbed, and then as dummies."""

    def compare_both(models, **keywords):
        results = []
        for max_levels in (10, 1_000):
            monkeypatch.setattr(absorbed_terms, "MAX_DUMMY_LEVELS", max_levels)
            results.append(nnsel_gui.compare(build_frame(), models, **keywords))
        assert "absorbed" in results[0]["models"][-1] and "absorbed" not in results[1]["models"][-1]
        return results

    return compare_both


@pytest.fixture
def forbid_dummies(monkeypatch):
    with_dummies = Workspace.with_dummies

    def check_workspace(workspace):
        assert with_dummies(workspace) is workspace, "the page fell back to dummies"
        return workspace

    monkeypatch.setattr(space, "MAX_COEFFICIENT_COUNT", 10)  # as for real factors, intrinsic methods don't apply
    monkeypatch.setattr(Workspace, "with_dummies", check_workspace)


def assert_equal_values(actual, expected, path=""):
    """Check every number in the JSON `actual` against `expected`, which may have more keys and values."""
    if isinstance(actual, dict):
        for key in actual.keys() - {"absorbed", "unavailable"}:
            assert_equal_values(actual[key], expected[key], f"{path}/{key}")
    elif isinstance(actual, list):
        for index, items in enumerate(zip(actual, expected, strict=True)):
            assert_equal_values(*items, f"{path}/{index}")
    elif isinstance(actual, float):
        assert_allclose(actual, expected, rtol=1e-6, atol=1e-11, err_msg=path)
    elif actual is not None and not isinstance(actual, str):
        assert actual == expected, path


@pytest.mark.parametrize("name", MODEL_SETS)
def test_closed_form_pages_equal_those_on_dummies(name, compare_both, forbid_dummies):
    pages = ["criteria", "bayes_factors", "bayes_pair", "priors", "residuals", "predictions", "deciding_rows"]
    keywords = {"all_criteria": True, "all_bayes_factors": True, **CLASSICAL_PREDICTIONS}
    results, expected = compare_both(MODEL_SETS[name], show=pages, methods=[], weights="weight", **keywords)
    assert all(hasattr(results, page) for page in pages)
    assert_equal_values(dict(results), dict(expected))
    for key in ("criteria", "log_evidence", "predictions"):
        assert str(results[key]).count("None") == str(expected[key]).count("None"), key
    for model, other in zip(results["models"], expected["models"], strict=True):
        assert model["coefficients"].keys() == other["coefficients"].keys()


@pytest.mark.parametrize("name", MODEL_SETS)
def test_the_default_command_needs_no_dummies_and_gives_their_verdict(name, compare_both, forbid_dummies):
    results, expected = compare_both(MODEL_SETS[name], test_draws=199)
    assert results["structure"] == expected["structure"]
    for key in ("outcome", "model", "rival", "rejected"):
        assert getattr(results.summary, key) == getattr(expected.summary, key)


@pytest.mark.parametrize(
    "keywords", [{"group": "firm"}, {"group": "none"}, {"group": "shop", "error_model": "random_intercept"}]
)
def test_default_standard_errors_need_no_dummies(keywords, compare_both, forbid_dummies):
    results, expected = compare_both(MODEL_SETS["same_factor"], show="coefficients", methods=[], **keywords)
    assert results["standard_errors"] == expected["standard_errors"]
    assert_allclose(results["coefficients"][0]["x"]["se"], expected["coefficients"][0]["x"]["se"], rtol=1e-6)


def test_listing_levels_gives_their_coefficients(compare_both):
    results, expected = compare_both(MODEL_SETS["no_slopes"], show="coefficients", methods=[], list_levels=True)
    assert results["coefficients"] == expected["coefficients"]


def test_other_pages_fall_back_to_dummies(compare_both):
    pages, keywords = ["cross_validation", "stability", "confidence_set"], {"subsamples": 20, "resamples": 99}
    results, expected = compare_both(MODEL_SETS["same_factor"], show=pages, methods=[], **keywords)
    assert_equal_values(dict(results), dict(expected))
    assert all(hasattr(results, page) for page in pages)


@pytest.mark.parametrize(
    "keywords",
    [
        {"show": ["tests"], "test": "vuong", "test_draws": 19},
        {"show": ["bayes_factors"], "prior_means": "x=1, firmf3=0", "evidence": "conjugate"},
        {"show": ["training_samples"], "methods": ["partial"], "training_rows": "1-150"},
    ],
    ids=["vuong", "conjugate_prior", "partial"],
)
def test_a_method_that_needs_dummies_gets_them(keywords, compare_both):
    results, expected = compare_both(MODEL_SETS["same_factor"], **keywords)
    assert_equal_values(dict(results), dict(expected))
    assert results.get("unavailable") == expected.get("unavailable")


def test_an_interaction_of_factors_is_absorbed_with_its_main_effects(compare_both):
    models, keywords = ["y ~ x + kind + shop", "y ~ x + kind * shop"], CLASSICAL_PREDICTIONS
    results, expected = compare_both(models, show=["criteria", "predictions"], **keywords)
    assert (results["models"][1]["absorbed"], results["models"][1]["aliased"]) == ({"kind:shop": 36}, [])
    assert_equal_values(dict(results), dict(expected))


def test_a_regressor_that_is_constant_within_levels_is_aliased(compare_both):
    frame = build_frame()
    size = frame["size"][frame["firm"] == "f3"].iloc[0]
    new_rows = f"x=1, size={size}, firm=f3; x=1, size={size + 0.01}, firm=f3"
    results, expected = compare_both(["y ~ x + size + firm"], show=["criteria", "predictions"], predict=new_rows)
    assert results["models"][0]["aliased"] == ["size"]
    assert_equal_values(results["criteria"], expected["criteria"])
    means = [result.predictions.batches[0].by_model[0].mean for result in (results, expected)]
    assert np.isnan(means[0]).tolist() == [False, True]
    assert_allclose(*means)


def test_levels_do_not_count_toward_the_column_limit():
    frame, models = build_frame(firm_count=2_500, row_count=5_000), ["y ~ x", "y ~ x + firm"]
    results = nnsel_gui.compare(frame, models, show=["summary", "cross_validation"])
    assert [model["p"] for model in results["models"]] == [2, 2_501]
    within = frame[["x", "y"]] - frame.groupby("firm")[["x", "y"]].transform("mean")
    assert results["models"][1]["coefficients"] == {"x": pytest.approx(within.x @ within.y / (within.x @ within.x))}
    assert results.summary.rejected == (0,)
    with pytest.raises(AttributeError, match=r"a column for each level.*firm alone needs 2,499"):
        results.cross_validation  # noqa: B018


def test_an_identifier_of_the_rows_is_not_absorbed():
    with pytest.raises(InputError, match="firm alone needs 2,499"):
        nnsel_gui.compare(build_frame(firm_count=2_500, row_count=2_500), ["y ~ x + firm"])


@pytest.mark.parametrize("has_leverages", [True, False])
@pytest.mark.parametrize("is_violated", [True, False])
def test_residual_warnings_hold_in_a_short_panel(is_violated, has_leverages, monkeypatch):
    if not has_leverages:
        monkeypatch.setattr(schur_complement, "MAX_FACTORISED_LEVELS", 0)
    rng = np.random.default_rng(2)
    worker, year = np.divmod(np.arange(4_000), 4)
    firm, (x, errors) = rng.integers(300, size=4_000), rng.normal(size=(2, 4_000))
    if is_violated:
        errors = errors.reshape(-1, 4).cumsum(axis=1).ravel() * np.exp(x / 4)
    frame = pd.DataFrame({"y": x + errors, "x": x, "worker": worker, "firm": firm, "year": 2000 + year})
    results = nnsel_gui.compare(frame, ["y ~ x + factor(worker) + factor(firm)"], show=["residuals"], level=0.01)
    diagnostics = results.residuals.diagnostics
    assert (diagnostics.is_autocorrelated, diagnostics.is_heteroskedastic) == (is_violated, is_violated)
    assert len(results.residuals.influential_rows.rows) == 5 * has_leverages


def test_random_walks_with_absorbed_drifts_get_the_dickey_fuller_p_value_of_dummies(monkeypatch):
    unit, year = np.divmod(np.arange(320), 8)
    walks = np.random.default_rng(3).normal(size=(40, 8)).cumsum(axis=1)
    frame, p_values = pd.DataFrame({"y": walks.ravel(), "unit": unit, "year": 2000 + year}), []
    for max_levels in (10, 1_000):
        monkeypatch.setattr(absorbed_terms, "MAX_DUMMY_LEVELS", max_levels)
        models = ["diff(y) ~ factor(unit)", "diff(y) ~ lag(y) + factor(unit)"]
        summary = nnsel_gui.compare(frame, models, show=["summary"], test_draws=999).summary
        assert (summary.test.test.id, summary.rejected) == ("dickey_fuller", ())
        p_values.append(summary.test.p_values)
    assert p_values[0] == pytest.approx(p_values[1])
