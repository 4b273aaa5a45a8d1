"""Training-sample Bayes factors by a plain loop of least-squares fits."""

import math
from itertools import combinations

import numpy as np

from nnsel_gui.core.bayes.training.intrinsic import enumerate_intrinsic
from nnsel_gui.core.bayes.training.space import iter_training_space_steps
from nnsel_gui.core.progress import run_to_completion


def compute_reference_log_integral(x, y):
    v = (len(y) - x.shape[1]) / 2
    r_diagonal = np.abs(np.diag(np.linalg.qr(np.column_stack([x, y]), mode="r")))
    return math.lgamma(v) - v * math.log(math.pi * r_diagonal[-1] ** 2) - np.log(r_diagonal[:-1]).sum()


def iter_proper_samples(columns, size):
    basis = np.linalg.qr(columns)[0]
    for rows in map(list, combinations(range(len(basis)), size)):
        singular_values = np.linalg.svd(basis[rows], compute_uv=False)
        if singular_values[-1] > 1e-9 * singular_values[0]:
            yield rows


def compute_reference_intrinsic(y, encompassing, models):
    """Compute each average's log Bayes factors over `encompassing`, and the number of proper samples."""

    def compute_log_factors(rows):
        log_values = [compute_reference_log_integral(x[rows], y[rows]) for x in (encompassing, *models)]
        return np.subtract(log_values[1:], log_values[0])

    samples = iter_proper_samples(np.column_stack([encompassing, y]), encompassing.shape[1] + 1)
    log_values = np.array([compute_log_factors(rows) for rows in samples])
    averages = {
        "intrinsic_arithmetic": np.log(np.exp(log_values).mean(axis=0)),
        "intrinsic_geometric": log_values.mean(axis=0),
        "intrinsic_median": np.log(np.median(np.exp(log_values), axis=0)),
    }
    return {key: compute_log_factors(slice(None)) - average for key, average in averages.items()}, len(log_values)


def compute_reference_spiegelhalter_smith(y, encompassing, models):
    def compute_log_ratios(rows):
        log_values = [np.linalg.slogdet(x[rows].T @ x[rows]).logabsdet for x in (encompassing, *models)]
        return log_values[0] - np.array(log_values[1:])

    max_ratios = np.max(
        [compute_log_ratios(rows) for rows in iter_proper_samples(encompassing, encompassing.shape[1] + 1)], axis=0
    )
    log_rss = np.log([np.linalg.lstsq(x, y)[1][0] for x in (encompassing, *models)])
    return (compute_log_ratios(slice(None)) - max_ratios - len(y) * (log_rss[1:] - log_rss[0])) / 2


def create_training_space(comparison):
    return run_to_completion(iter_training_space_steps(comparison))


def compute_exact_averages(comparison):
    return run_to_completion(enumerate_intrinsic(create_training_space(comparison))).averages


def generate_ill_conditioned_case(seed, n=11):
    """Generate y (with a tie and a near tie), weights, and three models, two with a rare factor level."""
    rng = np.random.default_rng(seed)
    x, y = rng.normal(size=(2, n)).round(1)
    dummies = np.eye(3)[np.r_[0, 0, 0, 0, 1, 1, np.full(n - 6, 2)]][:, 1:]
    y[1], y[3] = y[0], y[2] + 1e-6
    return y, rng.uniform(0.5, 2, n), [x[:, None], dummies, np.column_stack([x, dummies])]


def apply_weights(y, weights, models):
    """Add intercepts and scale by √weights. Return the response, the last design matrix and all of them."""
    sqrt_weights = np.sqrt(weights)
    matrices = [np.column_stack([np.ones(len(y)), x]) * sqrt_weights[:, None] for x in models]
    return y * sqrt_weights, matrices[-1], matrices
