import pickle

import numpy as np
import pytest

from nnsel_gui.analysis.hypothesis_tests import ALL_PAIRS, ANALYSES, EXPONENTIAL_MIXTURE, ONE_PAIR, convex_mixture
from nnsel_gui.analysis.hypothesis_tests.all_pairs import AllPairsOutcome
from nnsel_gui.analysis.hypothesis_tests.conclusion import iter_conclusion_steps
from nnsel_gui.analysis.hypothesis_tests.settings import DRAWS, TEST
from nnsel_gui.core.progress import run_to_completion
from nnsel_gui.presentation.registry import build_page
from nnsel_gui.study.common_settings import LEVEL
from tests.analysis.hypothesis_tests.support import compute_result, load_small_study
from tests.support import load_reference_workspace


@pytest.mark.parametrize("analysis", ANALYSES, ids=lambda analysis: analysis.id)
def test_result_is_picklable(analysis):
    result = compute_result(analysis, load_small_study("y ~ x", "y ~ z"), (DRAWS, 99), (convex_mixture.DRAWS, 19))
    restored = pickle.loads(pickle.dumps(result))  # noqa: S301
    assert build_page(restored).blocks[0] == build_page(result).blocks[0]


def test_tab_and_summary_share_one_simulation():
    workspace = load_reference_workspace("radiata_pine")
    run_to_completion(ONE_PAIR.iter_steps(workspace))
    [step] = iter_conclusion_steps(workspace, (0, 1))
    assert step.completed == step.total == 2 * workspace[DRAWS]


def test_traces_end_at_the_deciding_p_values():
    result = compute_result(ONE_PAIR, load_reference_workspace("radiata_pine").study, (DRAWS, 99))
    assert tuple(trace.null_index for trace in result.traces) == result.pair == (1, 0)
    assert tuple(trace.p_values[-1] for trace in result.traces) == result.conclusion.p_values
    assert result.conclusion.p_values[1] == 1 / 100


@pytest.mark.parametrize(
    ("formulas", "outcome", "not_rejected_indices"),
    [
        (["y ~ x", "y ~ I(2*x)"], AllPairsOutcome.UNTESTED, [0, 1]),
        (["y ~ x", "y ~ x + w"], AllPairsOutcome.NONE_REJECTED, [0, 1]),
        (["y ~ x", "y ~ z", "y ~ x + z"], AllPairsOutcome.SOME_REJECTED, [2]),
        (["y ~ x", "y ~ z"], AllPairsOutcome.ALL_REJECTED, []),
    ],
)
def test_all_pairs_outcome(formulas, outcome, not_rejected_indices):
    result = compute_result(ALL_PAIRS, load_small_study(*formulas), (TEST, "encompassing"))
    assert (result.outcome, result.not_rejected_indices) == (outcome, not_rejected_indices)


def test_exponential_mixture_endpoints_are_the_models_log_likelihoods():
    workspace = load_reference_workspace("radiata_pine")
    result = compute_result(EXPONENTIAL_MIXTURE, workspace.study)
    fits = [workspace.comparison.fits[index] for index in result.pair]
    expected = [-fit.n / 2 * (np.log(2 * np.pi * fit.rss / fit.n) + 1) for fit in fits]
    assert [result.first_alone.log_likelihood, result.second_alone.log_likelihood] == pytest.approx(expected)
    assert result.curve[[-1, 0]] == pytest.approx(expected)


@pytest.mark.parametrize(("level", "expected"), [(0.05, True), (0.04, False)])
def test_convex_mixture_needs_enough_draws_to_reach_the_level(level, expected):
    settings = (convex_mixture.DRAWS, 19), (LEVEL, level)
    result = compute_result(convex_mixture.CONVEX_MIXTURE, load_small_study("y ~ x", "y ~ z"), *settings)
    assert result.has_enough_draws is expected
