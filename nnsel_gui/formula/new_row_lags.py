"""Looks up the lags of new rows in the fitted data, by their unit and time."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from nnsel_gui.core.arrays import IntArray
from nnsel_gui.data.cells import convert_column, recode_factor
from nnsel_gui.data.dataset import Dataset
from nnsel_gui.data.expressions.lags import build_lag_call
from nnsel_gui.data.expressions.syntax import Name, format_expression
from nnsel_gui.data.group_columns import encode_levels
from nnsel_gui.data.table import Column, Table
from nnsel_gui.data.time_index import NO_GROUP, ROW_ORDER, IndexChoice, build_time_index, format_choice
from nnsel_gui.formula.dependencies import DependencyResolver
from nnsel_gui.formula.design_spec import DesignSpec


def add_lag_columns(data: Dataset, specs: Iterable[DesignSpec], new_rows: Table) -> Table:
    """Add to `new_rows` each column such as lag(y) that `specs` need and that it lacks.

    If `new_rows` has the time column (and a panel's unit), a lag comes from the earlier new row or the row of
    `data` at that time. With only the unit, it comes from the unit's earlier new rows. Otherwise nothing is added.
    """
    resolver = DependencyResolver(data.table, data.overlay.definitions)
    nodes = {node for spec in specs for node in spec.formula.variables}
    lags = sorted({(name, lag) for node in nodes for name, lag in resolver.find_dependencies(node) if lag})
    if not lags or (index := data.time_index) is None or (index.unit_name or "") not in {"", *new_rows.by_name}:
        return new_rows
    time_names = index.time.names if index.time else ()
    has_time = bool(time_names) and set(time_names) <= new_rows.by_name.keys()
    old_rows = np.flatnonzero(~np.isnan(index.periods) & has_time)
    unit_names = [index.unit_name] if index.unit_name else []
    keys = [_join_columns(data, old_rows, new_rows, name) for name in (*unit_names, *time_names * has_time)]
    if not keys:
        return new_rows
    key_codes: IntArray = np.arange(new_rows.row_count)
    first_rows = key_codes
    if has_time:  # new rows may repeat a time of the data, or of each other
        codes = np.array([encode_levels(key) for key in keys])
        _, first_rows, key_codes = np.unique(codes, axis=1, return_index=True, return_inverse=True)
    choice = IndexChoice(
        format_choice(unit_names[0]) if unit_names else NO_GROUP,
        format_choice(time_names[0]) if has_time else ROW_ORDER,
    )
    key_index = build_time_index(Table(tuple(replace(key, values=key.values[first_rows]) for key in keys)), choice)
    assert key_index is not None
    columns = dict(new_rows.by_name)
    for name, lag in lags:
        joined = _join_columns(data, old_rows, new_rows, name)
        # The last entry stays missing, for a predecessor of −1. New rows come last, so their values prevail.
        values = np.full(len(first_rows) + 1, -1 if joined.kind == "factor" else np.nan, joined.values.dtype)
        values[key_codes[~joined.missing]] = joined.values[~joined.missing]
        label = format_expression(build_lag_call(Name(name), lag))
        lagged = values[key_index.find_predecessors(lag)[key_codes[len(old_rows) :]]]
        columns.setdefault(label, Column(label, lagged, joined.kind, joined.levels))
    return Table(tuple(columns.values()))


def _join_columns(data: Dataset, old_rows: IntArray, new_rows: Table, name: str) -> Column:
    """Return the column `name` on `old_rows` of `data`, then on `new_rows`, where it may be absent."""
    old = data.table.by_name[name]
    new = new_rows.by_name.get(name) or Column(name, np.full(new_rows.row_count, np.nan))
    new = new if new.kind == old.kind else convert_column(new, old.kind)
    levels = tuple(dict.fromkeys((*old.levels, *new.levels)))
    new_values = recode_factor(new.values, new.levels, levels) if old.kind == "factor" else new.values
    return Column(name, np.concatenate([old.values[old_rows], new_values]), old.kind, levels)
