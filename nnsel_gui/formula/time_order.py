"""Checks lags that follow the row order against the table's date and year columns."""

import numpy as np

from nnsel_gui.data.dataset import Dataset
from nnsel_gui.formula.dependencies import DependencyResolver
from nnsel_gui.formula.sample import EstimationSample
from nnsel_gui.i18n import Message, join_sentences


def check_time_order(data: Dataset, sample: EstimationSample) -> Message | None:
    """Return a warning if no column is the time, and every date or year column shows a lag from a later time."""
    resolver, index = DependencyResolver(data.table, data.overlay.definitions), data.time_index
    formulas = [spec.formula for spec in sample.design_specs]
    nodes = {node for formula in formulas for node in (formula.response, *formula.variables)}
    lags = {lag for node in nodes for _, lag in resolver.find_dependencies(node) if lag}
    time_columns = [
        column
        for column in data.table.columns
        if column.kind == "date" or (column.kind == "number" and column.name.lower() == "year")
    ]
    if not lags or not time_columns or (index and index.time):
        return None
    rows, unordered_rows = np.sort(sample.rows), {}
    predecessors = np.array([index.find_predecessors(lag)[rows] if index else rows - lag for lag in lags])
    for column in time_columns:
        is_later = (predecessors >= 0) & (column.values[np.maximum(predecessors, 0)] > column.values[rows])
        unordered_rows[column.name] = rows[is_later.any(axis=0)]
    name = min(unordered_rows, key=lambda name: len(unordered_rows[name]))
    if not (count := len(later_rows := unordered_rows[name])):
        return None
    warning = Message(
        t"Lags and differences use the rows above, which have a later {name} for row {later_rows:row}.",
        t"Lags and differences use the rows above, which have a later {name} for rows {later_rows:row}.",
        count=count,
    )
    return join_sentences(warning, Message(t"Choose {name} as the time, and a panel's unit as the group."))
