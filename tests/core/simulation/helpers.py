"""Helpers for the simulation tests."""

import numpy as np

from nnsel_gui.core.criteria.definitions import bic
from nnsel_gui.core.criteria.scores import Hyperparameters
from nnsel_gui.core.progress import run_to_completion
from nnsel_gui.core.simulation.experiment import Experiment
from nnsel_gui.core.simulation.generating_process import ProcessSpec, build_process
from nnsel_gui.core.simulation.simulator import Simulator
from tests.support import compare_arrays

MODEL_COLUMNS = ([0], [0, 1], [0, 2], [0, 1, 2], [1, 3])


def generate_problem(n=30, seed=0):
    """Generate a response and the columns of five nested and non-nested models."""
    rng = np.random.default_rng(seed)
    x = rng.standard_normal((n, 4)) + 0.5 * rng.standard_normal((n, 1))
    y = 2 + 0.5 * x[:, 0] + 0.3 * x[:, 1] + rng.standard_normal(n)
    return y, [x[:, columns] for columns in MODEL_COLUMNS]


def create_experiment(y, matrices, scores=(bic,), **options):
    return Experiment(compare_arrays(y, *matrices, **options), scores, Hyperparameters())


def create_process(experiment, model_index, **spec):
    return build_process(experiment.comparison.fits[model_index], model_index, ProcessSpec(**spec))


def run_simulation(experiment, process, draws, seed=1):
    return run_to_completion(Simulator(experiment, [process], seed).iter_steps(draws, thread_count=1)).win_counts[0]


def assert_proportions_close(actual, expected, draws):
    """Assert agreement within 4.5 standard errors of a proportion of `draws` replicates."""
    pooled = (np.asarray(actual) + expected) / 2
    tolerance = 4.5 * np.sqrt(pooled * (1 - pooled) / draws) + 2 / draws
    assert (np.abs(actual - np.asarray(expected)) <= tolerance).all(), (actual, expected)
