"""Compares the samplers with a reference simulation that draws all n rows and fits each model."""

import numpy as np
import pytest

from nnsel_gui.core.bayes.marginal_likelihood import jzs
from nnsel_gui.core.criteria.definitions import aic, bic, cp, press, r2
from nnsel_gui.core.criteria.scores import Hyperparameters
from nnsel_gui.core.simulation.experiment import Experiment
from nnsel_gui.core.simulation.geometry import CrossProductFeatures, SquaredNormFeatures
from tests.core.simulation.helpers import (
    assert_proportions_close,
    create_experiment,
    create_process,
    generate_problem,
    run_simulation,
)
from tests.support import compare_arrays

DRAWS = 30_000


def add_intercept(matrix):
    return np.column_stack([np.ones(len(matrix)), matrix])


def compute_reference_losses(responses, matrices):
    """Compute AIC, BIC and Cp, each of shape (models, draws)."""
    n, p = len(responses), np.array([[matrix.shape[1] + 1] for matrix in matrices])

    def compute_rss(matrix):
        x = add_intercept(matrix)
        return np.square(responses - x @ (np.linalg.pinv(x, rtol=1e-10) @ responses)).sum(axis=0)

    rss, all_columns = np.array([compute_rss(matrix) for matrix in matrices]), np.hstack(matrices)
    variance = compute_rss(all_columns) / (n - np.linalg.matrix_rank(add_intercept(all_columns)))
    return n * np.log(rss) + 2 * p, n * np.log(rss) + p * np.log(n), rss / variance + 2 * p


def draw_reference_responses(y, matrix, coefficients="fixed", errors="normal", **overrides):
    rng, x = np.random.default_rng(5), add_intercept(matrix)
    (n, p), fitted = x.shape, np.linalg.lstsq(x, y)[0]
    residuals = y - x @ fitted
    sigma = overrides.get("sigma", np.sqrt(residuals @ residuals / (n - p)))
    beta = np.tile(fitted, (DRAWS, 1))
    if coefficients == "posterior":
        sigma = np.sqrt(residuals @ residuals / rng.chisquare(n - p, DRAWS))
        beta += sigma[:, None] * rng.multivariate_normal([0] * p, np.linalg.inv(x.T @ x), DRAWS)
    elif coefficients == "normal":
        beta[:, 1:] = rng.normal(overrides["slope"], overrides["scale"], (DRAWS, p - 1))
    elif coefficients == "dirichlet":
        signs = rng.choice([-1, 1], (DRAWS, p - 1))
        beta[:, 1:] = signs * (1 - sigma) * np.sqrt(rng.dirichlet([1] * (p - 1), DRAWS))
    elif "values" in overrides:
        beta[:, 2] = overrides["values"]["x1_1"]
    noise = {
        "normal": lambda: rng.standard_normal((n, DRAWS)),
        "t": lambda: rng.standard_t(3, (n, DRAWS)) / np.sqrt(3),
        "residuals": lambda: rng.choice(residuals / residuals.std(), (n, DRAWS)),
    }[errors]()
    return x @ beta.T + sigma * noise


def assert_matches_reference(results, responses, matrices):
    for counts, losses in zip(results, compute_reference_losses(responses, matrices), strict=False):
        wins = (losses[:, None] < losses).mean(axis=2) + np.eye(len(losses)) / 2
        assert_proportions_close(counts.win_rates, wins, DRAWS / 2)
        selected = np.bincount(losses.argmin(axis=0), minlength=len(losses)) / DRAWS
        assert_proportions_close(counts.selection_rates, selected, DRAWS / 2)


@pytest.mark.reference("monte_carlo")
@pytest.mark.parametrize(
    "spec",
    [
        {},
        {"sigma": 2.0, "values": {"x1_1": 0.9}},
        {"coefficients": "posterior"},
        {"coefficients": "normal", "slope": 0.2, "scale": 0.4},
        {"coefficients": "dirichlet", "sigma": 0.6},
        {"errors": "t", "error_df": 3},
        {"errors": "residuals"},
        {"errors": "t", "error_df": 3, "coefficients": "posterior"},
    ],
    ids=str,
)
@pytest.mark.parametrize("extra_scores", [(), (press,)], ids=["reduced", "rows"])
def test_samplers_match_reference_simulation(spec, extra_scores):
    y, matrices = generate_problem(n=14)
    experiment = create_experiment(y, matrices, (aic, bic, cp, *extra_scores))
    results = run_simulation(experiment, create_process(experiment, 1, **spec), DRAWS)
    assert experiment.needs_rows == bool(extra_scores)
    assert_matches_reference(results, draw_reference_responses(y, matrices[1], **spec), matrices)


def test_wide_factors_match_reference_simulation():
    rng = np.random.default_rng(2)
    first, second = (np.eye(12)[rng.permutation(60) % 12, 1:] for _ in range(2))
    matrices = [first, second, first[:, :2], np.hstack([first, second[:, :8]])]
    y = rng.standard_normal(60)
    experiment = create_experiment(y, matrices, (aic, bic, cp))
    process = create_process(experiment, 0)
    assert isinstance(experiment.geometry.select_quadratic_features(process.loadings), SquaredNormFeatures)
    assert_matches_reference(run_simulation(experiment, process, DRAWS), draw_reference_responses(y, first), matrices)


def test_noncandidate_true_model_is_excluded_from_encompassing_model():
    y, matrices = generate_problem()
    experiment = Experiment(compare_arrays(y, *matrices), (aic, bic, cp), Hyperparameters(), candidate_count=4)
    results = run_simulation(experiment, create_process(experiment, 4), DRAWS)
    assert_matches_reference(results, draw_reference_responses(y, matrices[4]), matrices[:4])
    assert results[0].reference_index in (1, 3)  # the candidates that share a predictor with the true model


@pytest.mark.parametrize(
    ("spec", "feature_type"),
    [({"slope": 1e11}, CrossProductFeatures), ({"coefficients": "normal", "scale": 1e10}, SquaredNormFeatures)],
)
def test_extreme_signal_to_noise_ratio_retains_precision(spec, feature_type):
    y, matrices = generate_problem()
    experiment = create_experiment(y, matrices)
    extreme = create_process(experiment, 1, sigma=1.0, **spec)
    assert isinstance(experiment.geometry.select_quadratic_features(extreme.loadings), feature_type)
    (counts,), (baseline,) = (run_simulation(experiment, t, DRAWS) for t in (extreme, create_process(experiment, 1)))
    # Against a model that contains the true one, the signal makes no difference.
    assert_proportions_close(counts.win_rates[1, 3], baseline.win_rates[1, 3], DRAWS / 2)
    assert counts.win_rates[1, 0] == 1


def test_r2_always_prefers_larger_nested_model():
    experiment = create_experiment(*generate_problem(n=5000), (r2,))
    (counts,) = run_simulation(experiment, create_process(experiment, 0), 200_000)
    assert counts.win_rates[3, :3].tolist() == [1, 1, 1]


def test_adding_criterion_does_not_change_other_draws():
    y, matrices = generate_problem()
    single, combined = (create_experiment(y, matrices, scores) for scores in ([bic], [jzs, aic, bic]))
    single_counts, combined_counts = (
        run_simulation(experiment, create_process(experiment, 1), 20_000)[-1] for experiment in (single, combined)
    )
    assert np.array_equal(single_counts.win_rates, combined_counts.win_rates)
