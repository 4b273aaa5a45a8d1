from functools import cache

import numpy as np
import pandas as pd

from nnsel_gui.analysis.summary.result import SUMMARY
from nnsel_gui.analysis.workspace import Workspace
from nnsel_gui.core.progress import run_to_completion
from nnsel_gui.storage.loading import iter_load_steps
from nnsel_gui.study.examples import get_example
from nnsel_gui.study.settings import SETTINGS


def summarize_data(data, formulas, settings=()):
    study = run_to_completion(iter_load_steps(data, {})).study.with_models_added(*formulas)
    for key, value in dict(settings).items():
        study = study.with_setting(SETTINGS[key], value)
    workspace = Workspace(study)
    return SUMMARY.summarize(run_to_completion(SUMMARY.iter_steps(workspace)), workspace)


@cache
def summarize_example(name):
    return summarize_data(get_example(name).path, get_example(name).models)


def create_frame(n, seed=0):
    return pd.DataFrame(np.random.default_rng(seed).normal(size=(n, 3)), columns=["x", "z", "e"])


def summarize_reversing_row():
    """A leads only because of row index 6."""
    data = create_frame(30).assign(y=lambda d: d.z + d.e)
    data.loc[6, ["x", "y"]] = 30
    return summarize_data(data, ["y ~ x", "y ~ z"])


def summarize_marginal_slope():
    """B's slope is just significant, and its Bayes factor is negligible."""
    data = create_frame(400).assign(y=lambda d: d.e - d.x * (d.e @ d.x) / (d.x @ d.x) + 0.11 * d.x)
    return summarize_data(data, ["y ~ 1", "y ~ x"], {"tests.covariance": "plain"})
