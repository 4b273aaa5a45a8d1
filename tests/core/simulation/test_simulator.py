import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nnsel_gui.core.criteria.definitions import aic, aicc, bic, press
from nnsel_gui.core.errors import InputError
from nnsel_gui.core.progress import run_to_completion
from nnsel_gui.core.simulation.exact import prepare_exact_win_rates
from nnsel_gui.core.simulation.proportions import (
    compute_required_draws,
    compute_wilson_half_width,
    compute_wilson_interval,
)
from nnsel_gui.core.simulation.simulator import Simulator
from nnsel_gui.core.simulation.win_counts import count_cumulative_wins, count_wins, get_loss_buffer, unpack_win_counts
from tests.core.simulation.helpers import create_experiment, create_process, generate_problem, run_simulation


def create_simulator(scores=(aic, bic), seed=1, **spec):
    experiment = create_experiment(*generate_problem(), scores)
    return Simulator(experiment, [create_process(experiment, index, **spec) for index in (1, 4)], seed)


def extract_counts(totals):
    results = [counts for results in totals.win_counts for counts in results]
    return [(r.draws, r.total.tolist(), np.array(r.get_convergence(0)).tolist()) for r in results]


@pytest.mark.parametrize(
    ("options", "draws"),
    [({}, 250_001), ({"coefficients": "dirichlet"}, 150_000), ({"scores": (press,)}, 20_011)],
    ids=["fixed", "dirichlet", "rows"],
)
def test_counts_are_independent_of_threads_cancellation_and_resumption(options, draws):
    expected = extract_counts(run_to_completion(create_simulator(**options).iter_steps(draws, thread_count=1)))
    assert extract_counts(run_to_completion(create_simulator(**options).iter_steps(draws, thread_count=3))) == expected

    cancelled = create_simulator(**options)
    steps = cancelled.iter_steps(10 * draws, thread_count=2)
    next(step for step in steps if step.result)
    steps.close()
    assert extract_counts(run_to_completion(cancelled.iter_steps(draws))) == expected

    resumed = create_simulator(**options)
    for partial_draws in (7, draws // 2, draws - 1, 2 * draws):
        run_to_completion(resumed.iter_steps(partial_draws))
        assert extract_counts(run_to_completion(resumed.iter_steps(draws))) == expected


def test_extending_run_reuses_completed_rounds():
    extended = create_simulator()
    run_to_completion(extended.iter_steps(400_000))
    assert next(extended.iter_steps(800_000)).result.draws > 300_000


def test_different_seed_gives_different_counts():
    assert extract_counts(run_to_completion(create_simulator().iter_steps(500))) != extract_counts(
        run_to_completion(create_simulator(seed=2).iter_steps(500))
    )


def test_convergence_history_matches_shorter_runs():
    checkpoints, rates = run_to_completion(create_simulator().iter_steps(100_000)).win_counts[0][1].get_convergence(3)
    assert checkpoints[:3].tolist() == [1, 2, 3]
    assert checkpoints[-1] == 100_000
    for index in (0, 12, 40, -4, -2):
        assert (
            run_to_completion(create_simulator().iter_steps(int(checkpoints[index]))).win_counts[0][1].win_rates[1, 3]
            == rates[index]
        )


def test_counts_are_independent_of_other_processes():
    combined = create_simulator()
    single = run_simulation(combined.experiment, combined.processes[1], 30_000)
    assert np.array_equal(
        single[0].win_rates, run_to_completion(combined.iter_steps(30_000)).win_counts[1][0].win_rates
    )


def test_run_stops_at_target_precision():
    y, matrices = generate_problem()
    experiment = create_experiment(y, matrices[:2])
    totals = [
        run_to_completion(Simulator(experiment, [create_process(experiment, 0)], 1).iter_steps(10, 0.001, thread_count))
        for thread_count in (1, 2)
    ]
    assert extract_counts(totals[0]) == extract_counts(totals[1])
    assert compute_wilson_half_width(totals[0].win_counts[0][0].win_rates[0, 1], totals[0].draws) <= 0.001
    assert 100_000 < totals[0].draws < compute_required_draws(0.001) / 2


def test_memory_does_not_grow_with_the_draws():
    def measure_peak_memory(draws):
        tracemalloc.start()
        run_to_completion(create_simulator().iter_steps(draws, thread_count=1))
        peak_bytes = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return peak_bytes

    measure_peak_memory(100_000)  # allocates the scratch arrays
    assert measure_peak_memory(1_500_000) < measure_peak_memory(150_000) + 100_000


def test_equivalent_models_tie():
    y, (a, b, *_) = generate_problem()
    experiment = create_experiment(y, [b, a, 2 * b + 1])
    process = create_process(experiment, 2)
    (counts,) = run_simulation(experiment, process, 5000)
    assert (
        counts.win_rates[0, 2]
        == counts.win_rates[2, 0]
        == prepare_exact_win_rates(experiment, process, counts.evaluator).matrix[0, 2]
        == 0.5
    )
    assert counts.selection_rates[0] == counts.selection_rates[2] == counts.recovery_rate / 2
    assert counts.selection_rates.sum() == pytest.approx(1)


def test_model_with_undefined_score_never_wins():
    y, matrices = generate_problem(n=6)
    experiment = create_experiment(y, matrices[:4], (aicc,))
    (counts,) = run_simulation(experiment, create_process(experiment, 3), 2000)
    assert counts.win_rates[3].tolist() == [0, 0, 0, 0.5]
    assert counts.selection_rates[3] == counts.recovery_rate == 0
    assert counts.get_convergence(0)[1].max() == 0


def test_invalid_simulation_raises_input_error():
    y, matrices = generate_problem(n=4)
    with pytest.raises(InputError, match="AICc can't compare"):
        create_experiment(y, matrices[:2], (aicc,))
    with pytest.raises(InputError, match="fits the data perfectly"):
        create_process(create_experiment(y, matrices), 3)
    with pytest.raises(InputError, match="too small"):
        create_process(create_experiment(y, matrices), 0, sigma=1e-30)


@given(st.integers(1, 12), st.integers(1, 200), st.booleans(), st.integers(0, 999))
def test_win_counts_match_pairwise_comparison(model_count, draws, can_tie, seed):
    rng = np.random.default_rng(seed)
    losses = rng.choice([0, 1, 2, np.nan], (model_count, draws)) if can_tie else rng.random((model_count, draws))
    buffer = get_loss_buffer(model_count, draws)
    buffer[:model_count] = losses
    counts = count_wins(buffer, model_count, can_tie)
    filled = np.nan_to_num(losses, nan=9)
    points = (np.sign(filled - filled[:, None]) + 1) / 2
    assert np.array_equal(unpack_win_counts(counts, draws, np.arange(model_count)), points.sum(axis=2))
    is_best = losses == filled.min(axis=0)
    assert counts[:, 0] == pytest.approx((is_best / np.maximum(is_best.sum(axis=0), 1)).sum(axis=1))
    checkpoints = np.unique([1, (draws + 1) // 2, draws])
    cumulative = count_cumulative_wins(buffer[:model_count], 0, checkpoints, can_tie)
    assert np.array_equal(cumulative, points[0].cumsum(axis=1).T[checkpoints - 1])


def test_wilson_interval_matches_r():
    # prop.test(7, 20, correct = FALSE)$conf.int, and the same for 0 of 20
    assert compute_wilson_interval(7 / 20, 20) == pytest.approx((0.18119182410, 0.56714572331), abs=1e-9)
    assert compute_wilson_interval(0.0, 20) == pytest.approx((0, 0.16112515805), abs=1e-9)
