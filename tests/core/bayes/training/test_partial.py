import numpy as np
import pytest
from numpy.testing import assert_allclose

from nnsel_gui.core.bayes import marginal_likelihood
from nnsel_gui.core.bayes.training.partial import compute_partial_log_marginals, iter_sequential_steps
from nnsel_gui.core.criteria.scores import Hyperparameters
from nnsel_gui.core.progress import run_to_completion
from tests.core.quadrature import LINE_MODELS, WEIGHTS, build_line_comparison
from tests.support import compare_arrays, load_reference, load_reference_workspace


@pytest.mark.reference("partial")
def test_partial_by_integration_with_weights_and_across_scales():
    rows = np.array([0, 2, 3, 7, 8, 11])
    expected = [line.compute_log_integral() - line.compute_log_integral(rows=rows) for line in LINE_MODELS]
    assert_allclose(compute_partial_log_marginals(build_line_comparison(), rows).values, expected, atol=1e-6, rtol=0)


def test_improper_training_rows_affect_only_their_model():
    rng = np.random.default_rng(0)
    y, x = rng.normal(size=12), rng.normal(size=(12, 3))
    perfect_on_training = np.where(np.arange(12) < 4, y, x[:, 1])
    models = x[:, 0], x, np.arange(12) > 8, perfect_on_training
    result = compute_partial_log_marginals(compare_arrays(y, *models), np.arange(4))
    assert result.best_indices == (0,)
    assert result.unavailable_reasons[1].get_argument("min_rows") == 5
    assert "undetermined" in result.unavailable_reasons[2].id
    assert "perfectly" in result.unavailable_reasons[3].id


def test_sequential_factors_refit_each_prefix_with_its_jacobian():
    sequence = run_to_completion(
        iter_sequential_steps(build_line_comparison(), (2, 1), marginal_likelihood.schwarz, Hyperparameters())
    )

    def compute_log_likelihood(line, n):
        w = WEIGHTS[:n]
        fitted = np.polyval(np.polyfit(line.x[:n], line.response[:n], 1, w=np.sqrt(w)), line.x[:n])
        return line.log_jacobian[:n].sum() - n / 2 * np.log((line.response[:n] - fitted) ** 2 @ w)

    expected = [
        compute_log_likelihood(LINE_MODELS[2], n) - compute_log_likelihood(LINE_MODELS[1], n) for n in range(4, 15)
    ]
    assert_allclose(sequence.log_bayes_factors, expected, atol=1e-9)


def test_last_sequential_factor_matches_full_comparison():
    comparison = load_reference_workspace("hald").comparison
    sequence = run_to_completion(
        iter_sequential_steps(comparison, (1, 0), marginal_likelihood.fractional, Hyperparameters())
    )
    assert sequence.log_bayes_factors[-1] == pytest.approx(load_reference("hald")["log_evidence"]["fractional"][1])


def test_prefix_with_constant_response_gives_nan():
    x = np.random.default_rng(0).normal(size=(2, 12))
    sequence = run_to_completion(
        iter_sequential_steps(compare_arrays(np.arange(12) > 5, *x), (0, 1), marginal_likelihood.jzs, Hyperparameters())
    )
    assert np.isfinite(sequence.log_bayes_factors).tolist() == (sequence.row_counts > 6).tolist()
