import numpy as np
import pytest

from nnsel_gui.core.simulation.transitions import build_markov_chain

WINS = np.array([[0.5, 0.2, 0.6], [0.8, 0.5, 0.9], [0.4, 0.1, 0.5]])
COMPLETE_GRAPH = ~np.eye(3, dtype=bool)


@pytest.mark.reference("transitions")
def test_markov_chain_matches_simulated_trajectories():
    actual = build_markov_chain(WINS, np.zeros((3, 3)), COMPLETE_GRAPH, target=1)
    rng, count = np.random.default_rng(0), 60_000
    states, hitting_times = np.repeat([0, 1, 2], count), np.zeros(3 * count)
    is_pending = states != 1
    for step in range(1, 41):
        proposed = (states + rng.integers(1, 3, len(states))) % 3
        states = np.where(rng.random(len(states)) < WINS[proposed, states], proposed, states)
        hitting_times += is_pending
        is_pending &= states != 1
        if step == 1:
            frequencies = [np.bincount(row) / count for row in states.reshape(3, -1)]
            assert actual.transition_matrix == pytest.approx(np.array(frequencies), abs=0.008)
    assert actual.stationary == pytest.approx(np.bincount(states) / len(states), abs=0.005)
    assert actual.hitting_times == pytest.approx(hitting_times.reshape(3, -1).mean(axis=1), abs=0.03)


def test_two_models_have_a_closed_form():
    actual = build_markov_chain(np.array([[0.5, 0.9], [0.1, 0.5]]), np.full((2, 2), 0.01), COMPLETE_GRAPH[:2, :2], 0)
    assert actual.stationary == pytest.approx([0.9, 0.1])
    assert actual.stationary_errors == pytest.approx([0.01, 0.01])
    assert actual.hitting_times == pytest.approx([0, 1 / 0.9])
    assert actual.hitting_time_errors[1] == pytest.approx(0.01 / 0.81)


def test_errors_bound_effect_of_win_rate_perturbations():
    rng, epsilon = np.random.default_rng(1), 1e-6
    actual = build_markov_chain(WINS, np.full((3, 3), epsilon), COMPLETE_GRAPH, 1)
    for _ in range(20):
        perturbation = np.triu(rng.choice([-epsilon, epsilon], (3, 3)), 1)
        perturbed = build_markov_chain(WINS + perturbation - perturbation.T, np.zeros((3, 3)), COMPLETE_GRAPH, 1)
        assert (np.abs(perturbed.stationary - actual.stationary) <= 1.001 * actual.stationary_errors).all()
        assert (np.abs(perturbed.hitting_times - actual.hitting_times) <= 1.001 * actual.hitting_time_errors)[
            [0, 2]
        ].all()


def test_isolated_model_is_absorbing():
    adjacency = np.array([[0, 1, 0], [1, 0, 0], [0, 0, 0]], dtype=bool)
    actual = build_markov_chain(WINS, np.zeros((3, 3)), adjacency, 1)
    assert actual.hitting_times == pytest.approx([1 / 0.8, 0, np.inf])
    assert actual.stationary == pytest.approx([0.2 * 2 / 3, 0.8 * 2 / 3, 1 / 3])


def test_dominant_true_model_is_absorbing():
    wins = WINS.copy()
    wins[1], wins[:, 1] = 1, 0
    actual = build_markov_chain(wins, np.full((3, 3), 1e-3), COMPLETE_GRAPH, 1)
    assert actual.stationary.tolist() == [0, 1, 0]
    assert actual.hitting_times == pytest.approx([2, 0, 2])
