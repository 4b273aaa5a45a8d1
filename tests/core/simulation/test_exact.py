import numpy as np
import pytest
from scipy import special

from nnsel_gui.core.bayes.marginal_likelihood import fractional, jzs
from nnsel_gui.core.criteria.definitions import adj_r2, aic, bic, cp, press, rss
from nnsel_gui.core.simulation.exact import prepare_exact_win_rates
from tests.core.simulation.helpers import (
    assert_proportions_close,
    create_experiment,
    create_process,
    generate_problem,
    run_simulation,
)


@pytest.mark.parametrize("n", [8, 30, 3000])
@pytest.mark.parametrize("spec", [{}, {"coefficients": "normal", "slope": 0.1, "scale": 0.3}])
def test_simulated_win_rates_converge_to_exact_probabilities(n, spec):
    experiment = create_experiment(*generate_problem(n), (aic, bic, cp, rss, adj_r2, fractional))
    process = create_process(experiment, 1, sigma=np.sqrt(n / 30), **spec)
    for counts in run_simulation(experiment, process, 300_000):
        exact = prepare_exact_win_rates(experiment, process, counts.evaluator)
        assert_proportions_close(counts.win_rates, exact.matrix, counts.draws)
        assert exact.compute_row(2) == pytest.approx(exact.matrix[2], abs=1e-6)


@pytest.mark.reference("imhof")
def test_bic_win_probability_matches_f_distribution():
    experiment = create_experiment(*generate_problem(50))
    exact = prepare_exact_win_rates(experiment, create_process(experiment, 1), experiment.evaluators[0])
    assert exact.matrix[1, 3] == pytest.approx(special.fdtr(1, 46, 46 * (50 ** (1 / 50) - 1)), abs=1e-7)


@pytest.mark.parametrize(
    ("score", "spec", "pair_count", "reason"),
    [
        (jzs, {}, 1, "JZS is not"),
        (press, {}, 1, "PRESS is not"),
        (bic, {"errors": "t"}, 1, "normal errors"),
        (bic, {"coefficients": "dirichlet"}, 1, "fixed or normal"),
        (bic, {"coefficients": "posterior"}, 1, "fixed or normal"),
        (bic, {}, 10**6, "too many"),
    ],
)
def test_inapplicable_exact_method_reports_reason(score, spec, pair_count, reason):
    experiment = create_experiment(*generate_problem(), (score,))
    process = create_process(experiment, 1, **spec)
    assert reason in str(prepare_exact_win_rates(experiment, process, experiment.evaluators[0], pair_count).reason)
