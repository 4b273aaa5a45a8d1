"""Rows to predict, and the models' predictions for them."""

import re
from dataclasses import replace

import numpy as np

from nnsel_gui.analysis.workspace import Workspace
from nnsel_gui.core.arrays import FloatArray, IntArray
from nnsel_gui.core.errors import InputError
from nnsel_gui.core.linear_model.prediction import Prediction, predict_rows
from nnsel_gui.data.cells import convert_column
from nnsel_gui.data.table import Column, Table
from nnsel_gui.i18n import Message
from nnsel_gui.readers import ImportOptions, PastedText, read_table
from nnsel_gui.study.settings import split_list


def read_new_rows(text: str, source_table: Table) -> Table:
    """Parse "x=1, g=a; x=2, g=b", or a pasted table whose first line names the columns."""
    if "=" not in text.partition("\n")[0]:
        if "\n" not in text:
            raise _create_parse_error(text)
        return read_table(PastedText(text), ImportOptions(header_row=1))
    rows = [dict(map(_parse_assignment, split_list(row))) for row in re.split("[;\n]", text) if row.strip()]
    columns = []
    for name in dict.fromkeys(name for row in rows for name in row):
        cells = [row.get(name, "") for row in rows]
        levels = {cell: code for code, cell in enumerate(dict.fromkeys(filter(None, cells)))}
        codes = np.array([levels.get(cell, -1) for cell in cells], np.int32)
        # A column of `source_table` is converted to its type later. Any other name is a lag, which is numeric.
        column = Column(name, codes, "factor", tuple(levels))
        columns.append(column if name in source_table.by_name else convert_column(column, "number"))
    return Table(tuple(columns))


def find_missing_response_rows(workspace: Workspace) -> IntArray:
    """Return the rows that are neither filtered out nor excluded, but have no response."""
    data, names = workspace.data, workspace.sample.design_specs[0].response_columns
    missing = np.any([data.table.by_name[name].missing for name in names], axis=0)
    return np.flatnonzero(missing & data.selection.included)


def mask_unseen_levels(workspace: Workspace) -> Table:
    """Return the data with each factor level that the estimation sample lacks set to missing."""
    columns = []
    for column in workspace.data.table.columns:
        if column.kind == "factor":
            is_seen = np.isin(column.values, column.values[workspace.comparison.rows])
            column = replace(column, values=np.where(is_seen, column.values, -1))
        columns.append(column)
    return Table(tuple(columns))


def predict_table(
    workspace: Workspace,
    model_index: int,
    table: Table,
    rows: IntArray | None = None,
    strict: bool = False,
    common_columns: tuple[FloatArray, ...] = (),
) -> Prediction:
    """Predict all rows of a new `table`, or `rows` of one that has the data's own rows, and so its lags.

    With `common_columns`, the trend and season of those rows, the model is that of `workspace.adjusted_comparison`.
    """
    time_index = None if rows is None else workspace.data.time_index
    evaluated = workspace.sample.design_specs[model_index].build_design(table, strict, time_index)
    row_indices = np.arange(table.row_count) if rows is None else rows
    offset = None if evaluated.offset is None else evaluated.offset[row_indices]
    columns = [column[row_indices] for column in evaluated.columns]
    level_codes = {factor: codes[row_indices] for factor, codes in evaluated.level_codes.items()}
    fit = (workspace.adjusted_comparison if common_columns else workspace.comparison).fits[model_index]
    return predict_rows(fit, [*columns, *common_columns], offset, len(row_indices), level_codes)


def get_relative_weights(workspace: Workspace, table: Table, rows: IntArray | None) -> FloatArray | float:
    """Return the weights of `rows` of `table` over the sample's mean weight: 1 without weights, and NaN if unknown."""
    name, sample_weights = workspace.data.weights, workspace.sample.weights
    if name is None or sample_weights is None:
        return 1.0
    if name not in table.by_name:
        return np.nan
    weights = convert_column(table.by_name[name], "number").values[slice(None) if rows is None else rows]
    if count := len(invalid_rows := np.flatnonzero((weights <= 0) | np.isinf(weights))):
        raise InputError(
            Message(
                t"The weight {name} must be positive and finite, but isn't on new row {invalid_rows:row}.",
                t"The weight {name} must be positive and finite, but isn't on new rows {invalid_rows:row}.",
                count=count,
            )
        )
    return weights / sample_weights.max() / np.mean(sample_weights / sample_weights.max())


def get_observed_response(workspace: Workspace) -> tuple[str, FloatArray]:
    """Return the name and values of the response before any transform."""
    response = workspace.comparison.fits[0].design.response
    if response.raw_values is None:
        return response.label, response.values
    return workspace.sample.response_source, response.raw_values


def _parse_assignment(text: str) -> tuple[str, str]:
    name, separator, value = text.partition("=")
    if not separator or not name.strip():
        raise _create_parse_error(text)
    return name.strip().strip("`"), value.strip().strip("\"'")


def _create_parse_error(text: str) -> InputError:
    text = text[:40]
    return InputError(Message(t"“{text}” is not a new row: write x=1.5, group=a, or paste a table with its header."))
