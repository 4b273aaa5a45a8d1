import numpy as np
import pytest
from scipy import optimize, special

from nnsel_gui.core.criteria.definitions import aic, aicc, bic, press
from nnsel_gui.core.errors import Unavailable
from nnsel_gui.core.progress import run_to_completion
from nnsel_gui.core.simulation.power_analysis import PowerAnalyser
from tests.core.simulation.helpers import assert_proportions_close, create_experiment, create_process, generate_problem

Y, (SMALL, LARGE, *_) = generate_problem(40)
DRAWS = 20_000


def create_analyser(model_index, scores, **options):
    experiment = create_experiment(Y, [SMALL, LARGE], scores, **options)
    return PowerAnalyser(experiment, create_process(experiment, model_index, slope=0.2, sigma=1.0), seed=1)


def compute_bic_power(n, noise_factor=1.0, weights=None):
    """BIC adds one column when its F statistic is large enough."""
    weights = np.ones(40) if weights is None else weights / weights.mean()
    x = np.column_stack([np.ones(40), LARGE]) * np.sqrt(weights)[:, None]
    unit_noncentrality = 0.2**2 / np.linalg.inv(x.T @ x)[2, 2] / 40 / noise_factor**2
    return 1 - special.ncfdtr(1, n - 3, n * unit_noncentrality, (n - 3) * (n ** (1 / n) - 1))


@pytest.mark.parametrize(("n", "noise_factor"), [(10, 0.3), (40, 1), (200, 1), (10**7, 200)])
def test_estimated_power_matches_f_test_power(n, noise_factor):
    assert_proportions_close(
        run_to_completion(create_analyser(1, [bic]).estimate_power(n, noise_factor, DRAWS)),
        compute_bic_power(n, noise_factor),
        DRAWS,
    )


@pytest.mark.parametrize("weights", [None, np.linspace(0.2, 3, 40)])
def test_row_sampler_matches_analytic_power(weights):
    actual = run_to_completion(create_analyser(1, [bic, press], weights=weights).estimate_power(120, 1.0, 8000))
    assert_proportions_close(actual[0], compute_bic_power(120, weights=weights), 8000)


def test_required_sample_size_reaches_target_power():
    analyser = create_analyser(1, [bic])
    sizes = analyser.build_sample_size_grid(21)
    for noise_factor in (1.0, 30.0):  # the second needs an n above the grid
        curve = np.array([run_to_completion(analyser.estimate_power(n, noise_factor, 4000))[0] for n in sizes.tolist()])
        required = run_to_completion(analyser.find_required_sample_size(0, 0.9, sizes, curve, noise_factor, 4000))
        upper_bound = 2000 * noise_factor**2
        exact = optimize.brentq(
            lambda n, noise_factor=noise_factor: compute_bic_power(n, noise_factor) - 0.9, 10, upper_bound
        )
        assert required.n == pytest.approx(exact, abs=4 * required.standard_error + 0.01 * exact)
        assert required.standard_error < 0.03 * exact


def test_aic_overfitting_probability_does_not_vanish():
    analyser = create_analyser(0, [aic])
    assert_proportions_close(run_to_completion(analyser.estimate_power(10**8, 1.0, DRAWS)), special.chdtr(1, 2), DRAWS)
    sizes = np.array([100, 1000])
    search = analyser.find_required_sample_size(0, 0.9, sizes, np.array([0.83, 0.84]), 1.0, 4000)
    assert isinstance(run_to_completion(search), Unavailable)


def test_power_is_nan_below_minimum_sample_size():
    assert np.isnan(run_to_completion(create_analyser(1, [aicc, bic]).estimate_power(3, 1.0, 100))).all()
