"""The coverage of the 90% model confidence set."""

import math

import numpy as np
from scipy.signal import lfilter

from nnsel_gui.core.progress import run_to_completion
from nnsel_gui.core.resampling.confidence_set import compute_mcs_p_values, iter_confidence_set_steps, iter_loss_steps
from nnsel_gui.core.resampling.scheme import ResamplingScheme
from tests.support import compare_arrays

DATASET_COUNT = 2000


def generate_nested_case(rng, n):
    x = rng.normal(size=(n, 6))
    return x[:, 0] + rng.normal(size=n), [x[:, 0], x[:, :2], x], 1, 1


def generate_equal_fit_case(rng, n):
    x = rng.normal(size=(2, n))
    return x.sum(axis=0) + rng.normal(size=n), x, 2, 1


def generate_heavy_tailed_case(rng, n):
    x = rng.normal(size=(2, n))
    return x.sum(axis=0) + rng.standard_t(5, n), x, 2, 1


def generate_autocorrelated_case(rng, n):
    x = lfilter([1], [1, -0.8], rng.normal(size=(3, n + 50)))[:, 50:]
    return x.sum(axis=0), x[:2], 2, math.isqrt(n)


CASES = {
    "the true model, against two larger ones": generate_nested_case,
    "both of two equally good models": generate_equal_fit_case,
    "the same, with t₅ errors": generate_heavy_tailed_case,
    "the same, AR(0.8) throughout, in blocks of √n": generate_autocorrelated_case,
}


def is_covered(case, n, seed):
    y, models, best_count, block_length = case(np.random.default_rng([n, seed]), n)
    losses = run_to_completion(iter_loss_steps(compare_arrays(y, *models), ResamplingScheme(block_length)))
    p, _ = compute_mcs_p_values(
        losses, run_to_completion(iter_confidence_set_steps(losses, seed=seed, draws=499)).total
    )
    return (p[:best_count] >= 0.1).all()


def main():
    print("| the set holds | n = 25 | n = 200 |\n|---|--:|--:|")
    for name, case in CASES.items():
        coverages = (np.mean([is_covered(case, n, i) for i in range(DATASET_COUNT)]) for n in (25, 200))
        print(f"| {name} | {' | '.join(f'{coverage:.0%}' for coverage in coverages)} |", flush=True)


if __name__ == "__main__":
    main()
