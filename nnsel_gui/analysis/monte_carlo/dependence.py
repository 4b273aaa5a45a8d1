"""Builds the correlation between simulated errors from the settings and the structure of the data."""

import numpy as np

from nnsel_gui.analysis.monte_carlo.settings import DEPENDENCE, GROUP_SIZE, ICC, RHO
from nnsel_gui.analysis.structure.series import compute_time_steps
from nnsel_gui.analysis.workspace import Workspace
from nnsel_gui.core.errors import InputError
from nnsel_gui.core.simulation.dependence import AutoregressiveRows, ClusteredRows, RowDependence
from nnsel_gui.data.group_columns import encode_levels
from nnsel_gui.formula.sample import EstimationSample
from nnsel_gui.i18n import Message
from nnsel_gui.study.structure_settings import TIME_ORDER
from nnsel_gui.study.study import Study

_DEFAULT_GROUP_SIZE = 10  # without data


def build_consecutive_dependence(study: Study, n: int) -> RowDependence | None:
    """Return the dependence of `n` rows that form one series, or groups of consecutive rows."""
    if study[DEPENDENCE] == "ar1":
        return AutoregressiveRows(np.minimum(np.arange(n), 1), study[RHO])
    size = study[GROUP_SIZE] or _DEFAULT_GROUP_SIZE
    return ClusteredRows(np.arange(n) // size, study[ICC], size) if study[DEPENDENCE] == "clustered" else None


def find_simulated_group(workspace: Workspace) -> str | None:
    """Return the column whose groups the errors follow, or None if they don't follow one."""
    study = workspace.study
    if study.data is None or study[DEPENDENCE] != "clustered" or study[GROUP_SIZE]:
        return None
    # TIME_ORDER is not in a simulation's run key.
    group = Workspace(study.with_setting(TIME_ORDER, TIME_ORDER.default), previous=workspace).structure.group
    if group is None:
        raise InputError(Message("Clustered errors need groups. Choose the group's column, or give a group size."))
    return group


def build_dependence(workspace: Workspace, sample: EstimationSample) -> RowDependence | None:
    """Return the dependence of the errors on the rows of `sample`, or None if they are independent."""
    study, n = workspace.study, len(sample.rows)
    if group := find_simulated_group(workspace):
        return ClusteredRows(
            encode_levels(workspace.data.table.by_name[group], sample.rows, sort_labels=True), study[ICC]
        )
    if study.data and study[DEPENDENCE] == "ar1":
        return AutoregressiveRows(compute_time_steps(study.data.time_index, sample.positions), study[RHO])
    dependence = build_consecutive_dependence(study, n)
    if isinstance(dependence, ClusteredRows) and dependence.group_count < 2:
        raise InputError(Message(t"The group size must be less than the {n} rows."))
    return dependence
