import numpy as np
import pytest
from numpy.testing import assert_allclose

from nnsel_gui.core.progress import run_to_completion
from nnsel_gui.core.resampling.cross_validation import MSE_INDEX, iter_cross_validation_steps, iter_fold_error_steps
from nnsel_gui.core.resampling.refitting import SharedBasis
from nnsel_gui.core.resampling.scheme import ResamplingScheme
from tests.core.quadrature import LINE_MODELS, WEIGHTS, N, build_line_comparison
from tests.support import compare_arrays, load_reference, load_reference_workspace


def compute_errors(comparison, folds):
    single_repeat = [fold[None] for fold in folds]
    errors, rank_deficient = run_to_completion(
        iter_fold_error_steps(comparison, SharedBasis(comparison.factorization), single_repeat)
    )
    return errors[:, 0], rank_deficient[:, 0]


@pytest.mark.reference("cross_validation")
def test_leave_one_out_folds_match_press():
    comparison = load_reference_workspace("hald").comparison
    mean = run_to_completion(
        iter_cross_validation_steps(comparison, fold_count=13, scheme=ResamplingScheme(), seed=1, draws=3)
    ).total
    assert_allclose(13 * mean.values[MSE_INDEX], load_reference("hald")["criteria"]["press"], rtol=1e-9)


def test_weighted_unequal_folds_use_each_response_scale():
    folds = np.array_split(np.random.default_rng(0).permutation(N), 4)
    expected = np.zeros(3)
    for fold in folds:
        train = np.setdiff1d(np.arange(N), fold)
        for index, line in enumerate(LINE_MODELS):
            fit = np.polyfit(line.x[train], line.response[train], 1, w=np.sqrt(WEIGHTS[train]))
            residuals = line.response[fold] - np.polyval(fit, line.x[fold])
            expected[index] += residuals**2 @ WEIGHTS[fold] / N
    assert_allclose(compute_errors(build_line_comparison(), folds)[0], expected, rtol=1e-9)


def test_unseen_level_is_predicted_by_training_mean_under_any_coding():
    y, level = np.random.default_rng(1).normal(10, 1, 12), np.array([2, 2, *[0, 1] * 5])
    folds, expected = np.split(np.arange(12), 3), 0
    for fold in folds:
        train = np.setdiff1d(np.arange(12), fold)
        for row in fold:
            same_level = train[level[train] == level[row]]
            expected += (y[row] - y[same_level if len(same_level) else train].mean()) ** 2 / 12
    for coding in (np.eye(3)[:, 1:], np.eye(3)[:, :2]):
        errors, rank_deficient = compute_errors(compare_arrays(y, coding[level], level == 0), folds)
        assert errors[0] == pytest.approx(expected)
        assert rank_deficient.tolist() == [1, 0]


def test_error_is_nan_when_model_exceeds_training_rows():
    y, *x = np.random.default_rng(2).normal(size=(6, 8))
    errors, _ = compute_errors(compare_arrays(y, x[0], np.transpose(x)), np.split(np.arange(8), 2))
    assert np.isnan(errors).tolist() == [False, True]
