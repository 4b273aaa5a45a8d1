import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import nnsel_gui
from nnsel_gui.analysis import resampling
from nnsel_gui.analysis.resampling.confidence_set import ConfidenceSetOutcome
from nnsel_gui.analysis.resampling.cross_validation import CrossValidationOutcome
from nnsel_gui.analysis.resampling.stability import UNDEFINED_FOR_EXACT_FIT, StabilityOutcome
from nnsel_gui.analysis.workspace import Workspace
from nnsel_gui.core.criteria.definitions import bic
from nnsel_gui.core.errors import InputError
from nnsel_gui.core.progress import run_to_completion
from nnsel_gui.data.dataset import Dataset
from nnsel_gui.readers import read_frame
from nnsel_gui.study.study import Study
from tests.presentation.helpers import with_settings
from tests.support import EXAMPLES_DIRECTORY, INPUTS_DIRECTORY, load_reference, load_reference_workspace, load_study

METHODS = ["stability", "cross_validation", "confidence_set"]


def compute_result(analysis, workspace):
    return analysis.summarize(run_to_completion(analysis.iter_steps(workspace)), workspace)


def compute_results(workspace):
    """Return the three results, after a round trip through pickle."""
    return pickle.loads(pickle.dumps([compute_result(a, workspace) for a in resampling.ANALYSES]))  # noqa: S301


def compare_reference(name, **keywords):
    case = load_reference(name)
    return nnsel_gui.compare(EXAMPLES_DIRECTORY / case["data"], case["formulas"], methods=METHODS, **keywords)


def test_json_of_resampling_methods_matches_reference():
    result, press = compare_reference("hald", folds=99), load_reference("hald")["criteria"]["press"]
    assert result["cross_validation"]["folds"] == 13
    assert_allclose(result["cross_validation"]["mse"], [value / 13 for value in press])
    assert_allclose(result["confidence_set"]["loss"], result["cross_validation"]["mse"])
    assert result["confidence_set"]["p"][press.index(min(press))] == 1
    assert result["stability"]["rows"] == 8
    assert sum(result["stability"]["wins"]["bic"]) == pytest.approx(1)


def test_squared_errors_are_not_ranked_across_scales():
    result = compare_reference("house_prices", subsamples=50)
    assert result["cross_validation"]["ranks"] == [None, None]
    assert "scales" in result["unavailable"]["confidence_set"]
    assert result["stability"]["wins"] == {key: [0, 1] for key in ("aic", "aicc", "bic")}


def test_time_series_is_resampled_in_blocks_by_default():
    def get_block_lengths(name, **keywords):
        result = compare_reference(name, subsamples=10, **keywords)
        return {result[key]["block"] for key in METHODS}

    assert get_block_lengths("consumption") == {14}
    assert get_block_lengths("consumption", block=1) == get_block_lengths("consumption", time_order=False) == {1}
    assert get_block_lengths("radiata_pine") == get_block_lengths("swiss") == {1}  # the provinces are listed by canton
    with pytest.raises(InputError, match="at most 67"):
        get_block_lengths("consumption", block=100)


@pytest.mark.parametrize("analysis", resampling.ANALYSES, ids=METHODS)
def test_resumed_run_equals_uninterrupted_run(analysis):
    default = analysis.draws_setting.default
    overrides = {analysis.draws_setting.keyword: 3 * default}
    workspace = load_reference_workspace("swiss")
    run_to_completion(analysis.iter_steps(workspace))
    steps = list(analysis.iter_steps(resumed := with_settings(workspace, **overrides)))
    assert min(step.completed for step in steps if step.total == steps[-1].total) == default
    fresh = with_settings(load_reference_workspace("swiss"), **overrides)
    results = analysis.summarize(steps[-1].result, resumed), compute_result(analysis, fresh)
    actual, expected = (getattr(result, "verdict", result).convergence for result in results)
    assert_allclose(actual.estimates, expected.estimates, rtol=1e-12)
    assert actual.draw_counts[-1] == 3 * default


def test_clearly_best_model_is_selected_by_every_method():
    stability, validation, confidence_set = compute_results(
        with_settings(load_reference_workspace("consumption"), time_order=False)
    )
    verdict, press = stability.verdict, load_reference("consumption")["criteria"]["press"]
    assert (verdict.outcome, verdict.criterion, verdict.model_indices) == (StabilityOutcome.STABLE, bic, [1])
    assert (validation.outcome, validation.mse.ranked_indices) == (CrossValidationOutcome.BEST, [1, 0])
    assert validation.error_reduction == pytest.approx(1 - press[1] / press[0], abs=0.01)
    assert (confidence_set.outcome, confidence_set.member_indices) == (ConfidenceSetOutcome.ONE_MODEL, [1])


def test_close_models_are_not_separated():
    assert compute_results(load_reference_workspace("hald"))[0].verdict.outcome is StabilityOutcome.UNSTABLE
    assert compute_results(load_reference_workspace("radiata_pine"))[2].outcome is ConfidenceSetOutcome.ALL_MODELS


def test_equivalent_models_tie_and_unit_leverage_is_reported():
    study = load_study(INPUTS_DIRECTORY / "plain.csv", "y ~ x", "y ~ I(2*x)", "y ~ 1", "y ~ I(x == 1)")
    stability, validation, confidence_set = compute_results(Workspace(study))
    assert (stability.verdict.outcome, stability.verdict.model_indices) == (StabilityOutcome.STABLE, [0, 1])
    assert (validation.outcome, validation.mse.best_indices) == (CrossValidationOutcome.TIE, (0, 1))
    assert (confidence_set.outcome, confidence_set.member_indices) == (ConfidenceSetOutcome.SOME_MODELS, [0, 1])
    assert validation.rank_deficient_indices == confidence_set.unavailable_indices == [3]


def test_exact_fit_is_the_outcome_and_no_criterion_selects_an_inexact_model():
    x, z = np.random.default_rng(0).normal(size=(2, 30))
    data = Dataset(read_frame(pd.DataFrame({"y": 1 + 2 * x, "x": x, "z": z})), "exact")
    results = compute_results(Workspace(Study(data).with_models_added("y ~ z", "y ~ x + z", "y ~ x", "y ~ 1")))
    stability, validation, confidence_set = results
    assert [result.run.exact_model for result in results] == ["C"] * 3
    assert stability.verdict.outcome is StabilityOutcome.EXACT_FIT
    assert stability.unavailable[bic] == UNDEFINED_FOR_EXACT_FIT
    assert {key: column.best_indices for key, column in stability.frequencies.items()} == {"adj_r2": [1, 2]}
    assert validation.outcome is CrossValidationOutcome.EXACT_FIT
    assert confidence_set.outcome is ConfidenceSetOutcome.EXACT_FIT
