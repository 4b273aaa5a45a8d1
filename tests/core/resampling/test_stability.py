import numpy as np
import pytest
from numpy.testing import assert_allclose

from nnsel_gui.core.criteria import definitions
from nnsel_gui.core.criteria.scores import Hyperparameters
from nnsel_gui.core.progress import run_to_completion
from nnsel_gui.core.resampling.refitting import SharedBasis, draw_block_permutations
from nnsel_gui.core.resampling.scheme import ResamplingScheme
from nnsel_gui.core.resampling.stability import iter_stability_steps, iter_subsample_loss_steps
from tests.core.quadrature import LINE_MODELS, WEIGHTS, N, build_line_comparison
from tests.support import compare_arrays


def compute_losses(comparison, subsamples, *scores):
    shared = SharedBasis(comparison.factorization)
    return run_to_completion(iter_subsample_loss_steps(comparison, shared, subsamples, scores, Hyperparameters()))


def run_stability(comparison, draws, previous=None):
    steps = iter_stability_steps(
        comparison,
        [definitions.aic],
        Hyperparameters(),
        scheme=ResamplingScheme(),
        seed=1,
        draws=draws,
        previous=previous,
    )
    return run_to_completion(steps)


def fit_least_squares(x, y):
    """Return the rank, residuals and leverages."""
    design = np.column_stack([np.ones(len(y)), x])
    hat = design @ np.linalg.pinv(design)
    return round(np.trace(hat)), y - hat @ y, np.diag(hat)


@pytest.mark.reference("stability")
def test_subsample_losses_match_refits_with_missing_level():
    rng = np.random.default_rng(0)
    y, x = rng.normal(size=16), rng.normal(size=(16, 2))
    models = [x[:, 0], x, np.column_stack([x[:, 1], np.arange(16) < 2])]
    subsamples = draw_block_permutations(rng, 16, 1, 40)[:, :10]
    assert (subsamples >= 2).all(axis=1).any()
    actual = compute_losses(compare_arrays(y, *models), subsamples, definitions.bic, definitions.cp, definitions.press)
    for index, rows in enumerate(subsamples):
        full_p, full_residuals, _ = fit_least_squares(np.column_stack(models)[rows], y[rows])
        for model, columns in enumerate(models):
            p, e, h = fit_least_squares(columns[rows], y[rows])
            bic = 10 * np.log(2 * np.pi * np.e * (e @ e) / 10) + (p + 1) * np.log(10)
            cp = (e @ e) / (full_residuals @ full_residuals) * (10 - full_p) - 10 + 2 * p
            press = np.sum((e / (1 - h)) ** 2) if h.max() < 1 - 1e-9 else np.nan
            assert_allclose(actual[model, :, index], [bic, cp, press], rtol=1e-8)


def test_jacobian_is_computed_per_subsample():
    subsamples = draw_block_permutations(np.random.default_rng(1), N, 1, 5)[:, :9]
    actual = compute_losses(build_line_comparison(), subsamples, definitions.aic, definitions.r2)
    assert np.isnan(actual[:, 1]).all()
    for index, rows in enumerate(subsamples):
        expected = []
        for line in LINE_MODELS:
            rss = np.polyfit(line.x[rows], line.response[rows], 1, w=WEIGHTS[rows] ** 0.5, full=True)[1]
            expected.append(9 * np.log(rss[0]) - 2 * line.log_jacobian[rows].sum())
        assert_allclose(np.diff(actual[:, 0, index]), np.diff(expected), atol=1e-8)


def test_noise_selection_rate_matches_independent_samples():
    rng, rates = np.random.default_rng(2), []
    for _ in range(40):
        y, x = rng.normal(size=100), rng.normal(size=(100, 6))
        rates.append(run_stability(compare_arrays(y + x[:, 0], x[:, 0], x), 50).total.values[0, 1])
    assert 0.03 < np.mean(rates) < 0.18  # P(χ²₅ > 10) is 0.075


def test_equivalent_models_split_wins():
    y, x, z = np.random.default_rng(3).normal(size=(3, 30))
    rates = run_stability(compare_arrays(y + 5 * x, x, 3 * x + 1, z), 100).total.values[0]
    assert rates.tolist() == [0.5, 0.5, 0]


def test_resuming_within_block_matches_single_run():
    comparison = compare_arrays(*np.random.default_rng(4).normal(size=(3, 30)))
    resumed, single_run = (
        run_stability(comparison, 700, previous=run_stability(comparison, 130)),
        run_stability(comparison, 700),
    )
    assert resumed.total.sums.tolist() == single_run.total.sums.tolist()
    assert [draws for draws, _ in resumed.history] == [draws for draws, _ in single_run.history]
    assert run_stability(comparison, 50, previous=single_run).total.draws == 50
    rate = single_run.total.values[0, 0]
    assert single_run.total.standard_errors[0, 0] == pytest.approx(np.sqrt(rate * (1 - rate) / 699))


@pytest.mark.parametrize(("n", "block_length"), [(20, 1), (20, 5), (23, 5)])
def test_shuffling_uses_each_row_once_and_keeps_blocks_together(n, block_length):
    permutations = draw_block_permutations(np.random.default_rng(0), n, block_length, 50)
    assert (np.sort(permutations) == np.arange(n)).all()
    assert ((np.diff(permutations) % n != 1).sum(axis=1) < -(-n // block_length)).all()
