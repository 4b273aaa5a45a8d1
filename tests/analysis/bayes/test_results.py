import pickle
from itertools import islice

import numpy as np
import pytest
from numpy.testing import assert_allclose

from nnsel_gui.analysis import bayes
from nnsel_gui.analysis.bayes.agreement import AgreementOutcome
from nnsel_gui.analysis.posterior import PosteriorOutcome
from nnsel_gui.core.bayes.training.methods import MEDIAN, PARTIAL
from nnsel_gui.presentation.page import build_json
from tests.analysis.bayes.helpers import compute_result, create_near_tie_workspace
from tests.presentation.helpers import with_settings
from tests.support import load_reference, load_reference_workspace


@pytest.mark.parametrize("analysis", bayes.ANALYSES, ids=lambda analysis: analysis.id)
def test_results_survive_pickling(analysis):
    workspace = with_settings(load_reference_workspace("hald"), all_bayes_factors=True, training_rows="1-7")
    result = compute_result(analysis, workspace)
    restored = pickle.loads(pickle.dumps(result))  # noqa: S301
    np.testing.assert_equal(build_json(restored), build_json(result))


@pytest.mark.parametrize(("rows", "expected"), [("", MEDIAN), ("1-2", MEDIAN), ("1-5", PARTIAL)])
def test_partial_is_selected_only_with_enough_training_rows(rows, expected):
    workspace = with_settings(load_reference_workspace("radiata_pine"), training_rows=rows)
    assert compute_result(bayes.TRAINING_SAMPLES, workspace).selected.method is expected


def test_dominant_training_sample_makes_only_the_arithmetic_mean_unreliable(tmp_path):
    workspace = with_settings(create_near_tie_workspace(tmp_path), training_method="intrinsic_arithmetic")
    result = compute_result(bayes.TRAINING_SAMPLES, workspace)
    assert result.selected.outcome is PosteriorOutcome.UNRELIABLE
    assert [key for key, item in result.posteriors.items() if not item.is_reliable] == ["intrinsic_arithmetic"]
    pair = compute_result(bayes.ONE_PAIR, workspace)
    assert pair.agreement.max_log_factor < abs(pair.log_factors["intrinsic_arithmetic"])


def test_convergence_trace_streams_and_depends_on_the_seed():
    workspace = with_settings(load_reference_workspace("swiss"), training_draws=2000)
    states = [step.result for step in bayes.TRAINING_SAMPLES.iter_steps(workspace) if step.result]
    first, last = (bayes.TRAINING_SAMPLES.summarize(states[index], workspace) for index in (0, -1))
    trace = last.convergence
    assert (len(first.convergence.sample_counts), trace.sample_counts[-1]) == (1, 2000)
    assert trace.log_factors[-1] == pytest.approx(last.selected.compute_log_factor(*trace.pair))
    assert trace.errors[-1] == pytest.approx(last.selected.compute_log_factor_error(*trace.pair))
    for seed in (2, 1):
        workspace = with_settings(workspace, seed=seed)
        log_factors = compute_result(bayes.TRAINING_SAMPLES, workspace).convergence.log_factors
        assert np.array_equal(log_factors, trace.log_factors) == (seed == 1)


def test_enumeration_is_cached_across_seeds():
    workspace = load_reference_workspace("hald")
    intrinsic = compute_result(bayes.TRAINING_SAMPLES, workspace).intrinsic
    assert compute_result(bayes.TRAINING_SAMPLES, with_settings(workspace, seed=2)).intrinsic is intrinsic


def test_cancelled_run_does_not_corrupt_the_cache():
    workspace = load_reference_workspace("hald")
    for step_count in range(1, 8):
        steps = bayes.TRAINING_SAMPLES.iter_steps(workspace)
        list(islice(steps, step_count))
        steps.close()
    posteriors = compute_result(bayes.TRAINING_SAMPLES, workspace).posteriors
    for key in ("intrinsic_median", "spiegelhalter_smith"):
        values = posteriors[key].scores.values
        assert_allclose(values - values[0], load_reference("hald")["log_evidence"][key], atol=1e-6)


@pytest.mark.parametrize("analysis", [bayes.ONE_PAIR, bayes.PRIOR_SENSITIVITY], ids=lambda analysis: analysis.id)
def test_agreement_names_the_favoured_model_when_it_is_second_in_the_pair(analysis):
    result = compute_result(analysis, with_settings(load_reference_workspace("radiata_pine"), first="A"))
    assert result.pair == (0, 1)
    assert (result.agreement.outcome, result.agreement.model_index) == (AgreementOutcome.UNANIMOUS, 1)
