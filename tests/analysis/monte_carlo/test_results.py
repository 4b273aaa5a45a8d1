import pickle

import numpy as np
import pytest

from nnsel_gui.analysis.monte_carlo import create_synthetic_study
from nnsel_gui.analysis.monte_carlo.simulation import SimulationOutcome
from nnsel_gui.core.criteria.definitions import aicc, bic
from nnsel_gui.core.simulation.power_analysis import PowerAnalyser
from nnsel_gui.presentation.registry import build_json
from tests.analysis.monte_carlo.helpers import ANALYSES_BY_ID, PLAIN, compute_result, create_study, create_workspace
from tests.support import load_study

# With a negligible slope, BIC nearly always selects the smaller model, whichever is true.
NESTED_STUDY = create_study("y ~ x1 + x2", "y ~ x1")


@pytest.mark.parametrize(
    ("values", "outcome", "model_indices", "rates"),
    [
        ({"truth": "B"}, SimulationOutcome.RECOVERY, [1], [0.965]),
        ({}, SimulationOutcome.RECOVERY_RANGE, [1, 0], [0.965, 0.035]),
        ({"criterion": "aic,bic"}, SimulationOutcome.MEAN_RECOVERY, [0, 0], [0.5, 0.5]),
        ({"true_formula": "y ~ x3"}, SimulationOutcome.MOST_SELECTED, [1], [0.965]),
    ],
)
def test_outcome_and_headline_rates(values, outcome, model_indices, rates):
    # R: pf(97 * (100^(1/100) - 1), 1, 97) is 0.965.
    result = compute_result(create_workspace(NESTED_STUDY, slope=1e-6, **values))
    assert result.outcome is outcome
    assert [index for index, _ in result.headline_rates] == model_indices
    assert [rate for _, rate in result.headline_rates] == pytest.approx(rates, abs=0.015)


def test_default_rival_is_strongest_nonequivalent_model():
    study = create_study("y ~ x1", "y ~ I(2 * x1)", "y ~ x2", "y ~ x1 + x2")
    assert compute_result(create_workspace(study, truth="A", slope=2)).rival_index == 3


def test_scenario_lists_models_with_undefined_score():
    result = compute_result(create_workspace(create_study("y ~ 1", "y ~ x1 + x2 + x3"), rows=6, criterion="aicc,bic"))
    assert result.scenario.unscored_indices == {aicc: [1], bic: []}


@pytest.mark.parametrize("page", ANALYSES_BY_ID)
def test_result_survives_pickling_without_fits(page):
    result = compute_result(create_workspace(create_synthetic_study(), replicates=50, point_draws=50), page)
    pickled = pickle.dumps(result)
    assert b"linear_model" not in pickled
    np.testing.assert_equal(build_json(pickle.loads(pickled)), build_json(result))  # noqa: S301


@pytest.mark.parametrize("method_ids", [frozenset(), frozenset({"monte_carlo"})])
def test_predictor_settings_are_ignored_with_data_for_every_caller(method_ids):
    study = load_study(PLAIN, "y ~ x", "y ~ z")
    result = compute_result(create_workspace(study, method_ids=method_ids, rows=5000))
    np.testing.assert_equal(build_json(result), build_json(compute_result(create_workspace(study))))


def test_changing_planned_rows_recomputes_only_curve_against_sigma(monkeypatch):
    first = create_workspace(create_synthetic_study())
    compute_result(first, "planning")
    sizes, estimate_power = [], PowerAnalyser.estimate_power

    def record_size(analyser, n, *arguments):
        sizes.append(n)
        yield from estimate_power(analyser, n, *arguments)

    monkeypatch.setattr(PowerAnalyser, "estimate_power", record_size)
    compute_result(create_workspace(create_synthetic_study(), first, planned_rows=401), "planning")
    assert set(sizes) == {401}


@pytest.mark.parametrize(("point_draws", "has_partial_results"), [(500, False), (30_000, True)])
def test_only_slow_planning_yields_partial_results(point_draws, has_partial_results):
    workspace = create_workspace(create_synthetic_study(), point_draws=point_draws)
    *steps, last = ANALYSES_BY_ID["planning"].iter_steps(workspace)
    partial_results = [step.result for step in steps if step.result]
    assert bool(partial_results) == has_partial_results
    assert all(np.isnan(result.by_sigma).all() for result in partial_results[:1])
    assert not np.isnan(last.result.by_sigma).any()
