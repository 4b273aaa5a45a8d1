"""Each model against all its rivals, and the agreement of the tabs."""

import numpy as np
import pytest

from nnsel_gui.analysis.hypothesis_tests.all_pairs import ALL_PAIRS
from nnsel_gui.analysis.hypothesis_tests.covariance import select_covariance
from nnsel_gui.analysis.hypothesis_tests.one_pair import ONE_PAIR
from nnsel_gui.analysis.hypothesis_tests.settings import DRAWS
from nnsel_gui.analysis.pairs import find_leading_pair
from nnsel_gui.analysis.summary.result import SUMMARY
from nnsel_gui.analysis.summary.verdict import Basis, Outcome
from nnsel_gui.core.linear_model.robust import CovarianceType
from tests.analysis.hypothesis_tests.support import compute_conclusion, compute_result
from tests.analysis.summary.helpers import create_frame, summarize_data
from tests.benchmarks.designs import DESIGNS, build_workspace, iter_frames, iter_workspaces
from tests.support import load_reference_workspace


def test_each_model_is_tested_against_the_encompassing_model():
    # R 4.2.2: anova(lm(FORMULA, MASS::cement), lm(y ~ ., MASS::cement))
    joint = compute_result(SUMMARY, load_reference_workspace("hald").study).test
    assert [joint.tests[index].p_value for index in range(5)] == pytest.approx(
        [0.4668465, 0.1679951, 0.005502501, 0.8440715, 0.07082169], rel=1e-5
    )


def test_every_tab_has_the_same_pair_and_rejections():
    workspace = load_reference_workspace("hald")
    summary, one_pair, all_pairs = (
        compute_result(a, workspace.study, (DRAWS, 99)) for a in (SUMMARY, ONE_PAIR, ALL_PAIRS)
    )
    assert (summary.model, summary.rival) == one_pair.pair == find_leading_pair(workspace) == (0, 1)
    assert summary.test == one_pair.joint == all_pairs.joint
    assert (summary.rejected, all_pairs.not_rejected_indices) == ((2,), [0, 1, 3, 4])


def test_best_of_many_noise_terms_is_not_named():
    design = DESIGNS["noise_terms"]
    summaries = (summarize_data(frame, design.formulas) for frame in iter_frames(design, 100))
    summary = next(summary for summary in summaries if summary.basis is Basis.UNCONFIRMED)
    assert (summary.outcome, summary.retained, summary.model > 0) == (Outcome.UNDECIDED, 0, True)


def test_model_that_contains_its_rivals_has_no_test():
    summary = summarize_data(create_frame(80).assign(y=lambda d: d.x + d.z + d.e), ["y ~ x", "y ~ z", "y ~ x + z"])
    assert (summary.outcome, summary.model, summary.rejected) == (Outcome.FAVOUR, 2, (0, 1))
    assert summary.test.tests[2].p_value is None


def test_equivalent_models_share_a_test_and_do_not_count_as_rivals():
    data = create_frame(80).assign(y=lambda d: d.x + d.e)
    assert summarize_data(data, ["y ~ x", "y ~ z", "y ~ I(2*z)"]).test.test.id == "j"
    assert summarize_data(data, ["y ~ x", "y ~ z", "y ~ I(2*z)", "y ~ 1"]).rejected == (1, 2, 3)


def test_two_scales_get_bonferronis_correction():
    data, settings = create_frame(80).assign(y=lambda d: 20 + d.x + d.z / 4 + d.e), {"tests.covariance": "plain"}
    joint = summarize_data(data, ["y ~ x", "y ~ z", "log(y) ~ 1"], settings).test
    nested = compute_conclusion(build_workspace(data, ["y ~ x", "y ~ x + z"], settings).study)
    assert joint.tests[0].p_value == pytest.approx(2 * nested.p_values[0])


def test_models_whose_union_is_saturated_are_tested_in_pairs():
    data = create_frame(14).assign(y=lambda d: 5 * d.x + d.e, w=np.random.default_rng(1).normal(size=14))
    summary = summarize_data(data, ["y ~ x", "y ~ poly(z, 6)", "y ~ poly(w, 6)"], {"tests.covariance": "plain"})
    assert (summary.test.test.id, summary.model, summary.rejected) == ("j", 0, (1, 2))


def test_exact_fit_leads():
    data = create_frame(30).assign(y=lambda d: d.x + d.z)
    assert find_leading_pair(build_workspace(data, ["y ~ 1", "y ~ x", "y ~ x + z + e", "y ~ x + z"]))[0] == 3


def test_adjusted_test_is_listed_before_the_one_as_written():
    [workspace] = iter_workspaces(DESIGNS["trends"], 1, settings={"tests.covariance": "plain"})
    result = compute_result(ONE_PAIR, workspace.study)
    assert [(item.test.id, item.is_adjusted) for item in result.results] == [("nested_f", True), ("nested_f", False)]
    assert not result.conclusion.rejected_indices
    assert result.conclusion.classical_p_values[result.pair.index(0)] < 1e-4


@pytest.mark.parametrize(
    ("design", "expected"),
    [("independent", "plain"), ("lognormal", "hc3"), ("walks", "newey_west"), ("firms", "cluster")],
)
def test_covariance_follows_the_structure_unless_it_is_chosen(design, expected):
    [automatic], [chosen] = (
        iter_workspaces(DESIGNS[design], 1, settings={"tests.covariance": c}) for c in ("auto", "hc3")
    )
    assert (select_covariance(automatic), select_covariance(chosen)) == (CovarianceType(expected), CovarianceType.HC3)
