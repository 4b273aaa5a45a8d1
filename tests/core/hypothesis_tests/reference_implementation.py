"""Direct implementations of the published formulas, on n rows and one response at a time."""

import numpy as np

from nnsel_gui.core.hypothesis_tests.exceedances import NullDistribution, count_exceedances
from nnsel_gui.core.hypothesis_tests.runner import PairTestOptions, run_pair_tests
from nnsel_gui.core.progress import run_to_completion


def run_tests(comparison, *test_ids, pair=(0, 1), **options):
    return run_to_completion(
        run_pair_tests(comparison, pair, PairTestOptions(frozenset(test_ids), **{"draws": 19, **options}))
    )


def add_intercept(*columns):
    return np.column_stack([np.ones(len(columns[0])), *columns])


def compute_hat_matrix(x):
    return x @ np.linalg.pinv(x)


def compute_last_t(x, y, kernel=None, hc3=False):
    """The t statistic of the last column: classical, with HC3, or with a kernel on pairs of rows."""
    inverse = np.linalg.solve(x.T @ x, x.T)
    residuals = y - x @ (inverse @ y)
    scores = inverse[-1] * residuals
    if hc3:
        variance = np.sum((scores / (1 - np.sum(x * inverse.T, axis=1))) ** 2)
    elif kernel is not None:
        variance = scores @ kernel @ scores
    else:
        variance = residuals @ residuals / (len(y) - x.shape[1]) * (inverse[-1] @ inverse[-1])
    return inverse[-1] @ y / np.sqrt(variance)


def compute_fitted(x, y):
    return x @ np.linalg.solve(x.T @ x, x.T @ y)


def compute_j_statistic(null, alternative, y, **covariance):
    return compute_last_t(np.column_stack([null, compute_fitted(alternative, y)]), y, **covariance)


def compute_cox_atkinson_j(null, alternative, y):
    """Return Cox's z, Atkinson's z and the J test's t."""
    n, null_fitted = len(y), compute_fitted(null, y)
    residuals, u = y - null_fitted, null_fitted - compute_fitted(alternative, null_fitted)
    variance, u_norm = residuals @ residuals / n, np.linalg.norm(u - compute_fitted(null, u))
    expected, observed = variance + u @ u / n, np.mean((y - compute_fitted(alternative, y)) ** 2)
    cox = n / 2 * np.log(observed / expected) / np.sqrt(variance * u_norm**2 / expected**2)
    return (cox, residuals @ u / (np.sqrt(variance) * u_norm), compute_j_statistic(null, alternative, y))


def create_counter(draws, exceedances):
    """Return the counter of a simulation in which `exceedances` of `draws` statistics exceed the observed one."""
    statistics = np.where(np.arange(draws) < exceedances, 2.0, 0.0)
    [counters] = count_exceedances(NullDistribution({"t": 1.0}, lambda *_: {"t": statistics}, draws), draws, seed=1)
    return counters["t"]
