"""The horizontal axis of the plots that show the rows in order."""

from dataclasses import dataclass

import numpy as np

from nnsel_gui.analysis.workspace import Workspace
from nnsel_gui.core.arrays import FloatArray
from nnsel_gui.data.time_columns import SECONDS_PER_DAY, TimeUnit

DAYS_PER_YEAR = 365.2425


@dataclass(frozen=True)
class RowAxis:
    """The default is the row number. With `unit`, it is the position in the sample, sorted by unit and time."""

    time: str | None = None  # the time column's name
    is_year: bool = False  # the times are in calendar years
    unit: str | None = None


def select_row_axis(workspace: Workspace) -> tuple[RowAxis, FloatArray]:
    """Return the axis that the structure implies, and each sample row's coordinate on it."""
    structure, index, rows = workspace.structure, workspace.data.time_index, workspace.comparison.rows
    if not structure.time_columns or index is None or index.time is None:
        return RowAxis(), rows + 1.0
    name, times = structure.time_columns[0], index.time.values[rows]
    if structure.is_panel:
        return RowAxis(name, unit=structure.unit), np.arange(len(rows)) + 1.0
    years = {TimeUnit.MONTH: times / 12, TimeUnit.SECOND: 1970 + times / (SECONDS_PER_DAY * DAYS_PER_YEAR)}
    return RowAxis(name, index.time.unit in years), years.get(index.time.unit, times)
