"""Builders of the Tests tab's typed results."""

import numpy as np

from nnsel_gui.analysis.hypothesis_tests.conclusion import iter_conclusion_steps
from nnsel_gui.analysis.workspace import Workspace
from nnsel_gui.core.progress import run_to_completion
from tests.support import INPUTS_DIRECTORY, load_study


def load_small_study(*formulas):
    """y depends on x and z, and not on w."""
    return load_study(INPUTS_DIRECTORY / "plain.csv", *formulas)


def load_arrays(directory, formulas, **columns):
    path = directory / "data.csv"
    np.savetxt(path, np.column_stack(list(columns.values())), delimiter=",", header=",".join(columns), comments="")
    return load_study(path, *formulas)


def build_workspace(study, *settings):
    for setting, value in settings:
        study = study.with_setting(setting, value)
    return Workspace(study)


def compute_conclusion(study, *settings, pair=(0, 1)):
    return run_to_completion(iter_conclusion_steps(build_workspace(study, *settings), pair))


def compute_result(analysis, study, *settings):
    workspace = build_workspace(study, *settings)
    return analysis.summarize(run_to_completion(analysis.iter_steps(workspace)), workspace)
