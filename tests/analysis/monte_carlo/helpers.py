"""Helpers for the tests of the Monte Carlo analyses and pages."""

from nnsel_gui.analysis.monte_carlo import ANALYSES
from nnsel_gui.analysis.workspace import Workspace
from nnsel_gui.core.progress import run_to_completion
from nnsel_gui.study.study import Study
from tests.support import INPUTS_DIRECTORY

ANALYSES_BY_ID = {analysis.id: analysis for analysis in ANALYSES}
PLAIN = INPUTS_DIRECTORY / "plain.csv"
_SETTINGS = {setting.keyword: setting for analysis in ANALYSES for setting in analysis.settings}


def create_study(*formulas):
    return Study().with_models_added(*formulas)


def create_workspace(study, previous=None, method_ids=frozenset(), **values):
    """Create a workspace with small numbers of draws and the settings in `values`, by keyword."""
    for keyword, value in ({"draws": 4000, "point_draws": 500, "replicates": 2000} | values).items():
        study = study.with_setting(_SETTINGS[keyword], value)
    return Workspace(study, method_ids, previous)


def compute_result(workspace, page="simulation"):
    analysis = ANALYSES_BY_ID[page]
    return analysis.summarize(run_to_completion(analysis.iter_steps(workspace)), workspace)
