"""Typed results for the tests of the Bayes factors tab."""

import numpy as np
import pandas as pd

from nnsel_gui.analysis.posterior import ModelPosterior
from nnsel_gui.analysis.workspace import Workspace
from nnsel_gui.core.bayes.marginal_likelihood import schwarz
from nnsel_gui.core.criteria.scores import ScoreResult
from nnsel_gui.core.progress import run_to_completion
from nnsel_gui.i18n import Message
from nnsel_gui.study.study import Model
from tests.support import load_study

MODELS = tuple(Model(name, "y ~ x", colour) for colour, name in enumerate("ABC"))
REASON = Message("The encompassing model fits perfectly.")


def create_posterior(*likelihoods, equivalent_indices=(0, 1, 2), **fields):
    """Build a posterior from marginal `likelihoods`, which are NaN where unavailable."""
    count, reasons = len(likelihoods), dict.fromkeys(np.flatnonzero(np.isnan(likelihoods)).tolist(), REASON)
    scores = ScoreResult(np.log(likelihoods), reasons, higher_is_better=True)
    return ModelPosterior(schwarz, scores, np.full(count, 1 / count), MODELS[:count], equivalent_indices, **fields)


def create_near_tie_workspace(directory):
    """Build a workspace in which one training sample has three nearly equal responses."""
    x, y = np.random.default_rng(0).normal(size=(2, 15))
    y[:2] = y[2] + np.array([1e-7, -1e-7])
    pd.DataFrame({"x": x, "y": y}).to_csv(directory / "tied.csv", index=False)
    return Workspace(load_study(directory / "tied.csv", "y ~ 1", "y ~ x"))


def compute_result(analysis, workspace):
    return analysis.summarize(run_to_completion(analysis.iter_steps(workspace)), workspace)
