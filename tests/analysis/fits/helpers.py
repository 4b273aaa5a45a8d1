"""Workspaces and data sets for the tests of the Fits tab."""

import numpy as np
import pandas as pd

from nnsel_gui.analysis.workspace import Workspace
from nnsel_gui.core.progress import run_to_completion
from nnsel_gui.data.dataset import Dataset
from nnsel_gui.readers import read_frame
from nnsel_gui.study.study import Study
from tests.support import EXAMPLES_DIRECTORY

HOUSES = pd.read_csv(EXAMPLES_DIRECTORY / "house_prices.csv").assign(w=lambda frame: 1 / frame.bedrooms)
LINEAR, LOG = "price ~ lotsize + aircon", "log(price) ~ log(lotsize) + aircon"


def create_workspace(frame, *formulas):
    return Workspace(Study(Dataset(read_frame(frame), "d")).with_models_added(*formulas))


def run_to_result(analysis, workspace):
    return analysis.summarize(run_to_completion(analysis.iter_steps(workspace)), workspace)


def create_reversal_workspace():
    """B is preferred only because its dummy variable fits the row at index 6."""
    rng = np.random.default_rng(1)
    frame = pd.DataFrame({"x": rng.normal(size=30), "z": rng.normal(size=30), "d": np.eye(30)[6]})
    frame["y"] = frame.x + 20 * frame.d + rng.normal(size=30)
    return frame, create_workspace(frame, "y ~ x", "y ~ z + d")


def create_exact_fit_workspace():
    """A is saturated, B is inexact, and C and the smaller D fit exactly."""
    x, z = np.random.default_rng(2).normal(size=(2, 12))
    frame = pd.DataFrame({"x": x, "z": z, "y": 1 + 2 * x})
    return create_workspace(frame, "y ~ factor(z)", "y ~ z", "y ~ x + z", "y ~ x")


def create_heteroskedastic_workspace():
    """The slope is significant under classical standard errors, but not under HC3."""
    x, errors = np.random.default_rng(6).normal(size=(2, 300))
    y = errors * x**2
    y += x * (0.25 - np.polyfit(x, y, 1)[0])
    return create_workspace(pd.DataFrame({"x": x, "y": y * (1 + (x > 0))}), "y ~ x")
