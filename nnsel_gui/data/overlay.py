"""Applies edits to a table. Columns that no edit touches are shared, not copied."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from nnsel_gui.core.errors import InputError
from nnsel_gui.data.cells import (
    CellValue,
    convert_column,
    map_levels,
    move_reference_first,
    recode_factor,
    rename_column,
    with_cells,
)
from nnsel_gui.data.edits import Edits, compute_digest
from nnsel_gui.data.expressions.evaluator import Aggregates, ExpressionEvaluator
from nnsel_gui.data.expressions.parser import parse_expression
from nnsel_gui.data.expressions.signatures import build_unknown_column_error
from nnsel_gui.data.expressions.syntax import Node
from nnsel_gui.data.table import MAX_CELL_COUNT, Column, Table
from nnsel_gui.data.time_index import DEFAULT_CHOICE, IndexChoice, IndexChoiceError, build_time_index
from nnsel_gui.i18n import Message


@dataclass(frozen=True, eq=False)
class Overlay:
    table: Table
    definitions: dict[str, Node]  # of the computed columns
    aggregates: Aggregates  # those in `definitions`, computed over every row
    original_levels: dict[str, tuple[str, ...]] = field(default_factory=dict)  # of each column with renamed levels


def compute_content_id(source: Table, edits: Edits, choice: IndexChoice = DEFAULT_CHOICE) -> str:
    uses_choice = edits.computed and choice != DEFAULT_CHOICE
    return compute_digest(ascii((source.content_id, edits.column_edits, *([choice] if uses_choice else []))))


def apply_edits(source: Table, edits: Edits, choice: IndexChoice = DEFAULT_CHOICE) -> Overlay:
    """Apply the column edits. A computed column's lags follow `choice`, among the columns before it."""
    if not any(edits.column_edits):
        return Overlay(source, {}, {})
    if source.row_count * (len(source.columns) + len(edits.computed)) > MAX_CELL_COUNT:
        raise InputError(Message(t"A table can have at most {MAX_CELL_COUNT} cells."))
    kinds, references, level_maps = dict(edits.kinds), dict(edits.references), edits.level_maps
    original_levels: dict[str, tuple[str, ...]] = {}

    def apply_level_map(column: Column) -> Column:
        if column.name not in level_maps or "factor" not in (column.kind, kinds.get(column.name)):
            return column
        column = column if column.kind == "factor" else convert_column(column, "factor")
        original_levels[column.name] = column.levels
        return map_levels(column, level_maps[column.name])

    named_source = apply_names(source, edits)
    columns = {column.name: apply_level_map(column) for column in named_source.columns}
    for name, cells in _group_cell_edits(named_source, edits).items():
        columns[name] = with_cells(columns[name], cells)

    def apply_type(column: Column) -> Column:
        if column.name in kinds:
            column = convert_column(column, kinds[column.name])
        # If a cell edit removed the level, the first level is the reference again.
        if (reference := references.get(column.name)) in column.levels:
            levels = move_reference_first(column.levels, str(reference), column.name)
            codes = recode_factor(column.values, column.levels, levels)
            column = replace(column, values=codes, levels=levels)
        return column

    columns = {name: apply_type(column) for name, column in columns.items()}
    definitions: dict[str, Node] = {}
    aggregates: Aggregates = {}
    for name, text in edits.computed:
        if not name:
            raise InputError(Message("A computed column needs a name."))
        if name in columns:
            raise InputError(Message(t"There is already a column “{name}”."))
        definitions[name] = parse_expression(text)
        table = Table(tuple(columns.values()))
        evaluator = ExpressionEvaluator(table, get_time_index=partial(build_time_index, table, choice))
        try:
            computed = compute_column(name, definitions[name], evaluator)
        except IndexChoiceError as error:  # the table must stay viewable, so that the user can fix the choice
            computed = Column(name, np.full(table.row_count, np.nan), issue=error.message)
        # A type conversion must not clear the issue of an undefined cell.
        converted = apply_type(apply_level_map(replace(computed, invalid_cells={})))
        columns[name] = replace(converted, issue=computed.issue, invalid_cells=computed.invalid_cells)
        aggregates |= evaluator.aggregates
    check_columns([*kinds, *references, *level_maps], columns)
    table = Table(tuple(columns.values()), compute_content_id(source, edits, choice))
    return Overlay(table, definitions, aggregates, original_levels)


def apply_names(source: Table, edits: Edits) -> Table:
    """Return `source` with its columns renamed, and no other edit."""
    if not (names := dict(edits.names)):
        return source
    check_columns(names, source.by_name)
    columns: dict[str, Column] = {}
    for column in source.columns:
        if (name := names.get(column.name, column.name)) in columns:
            raise InputError(Message(t"There is already a column “{name}”."))
        columns[name] = rename_column(column, name) if column.name in names else column
    return Table(tuple(columns.values()))


def compute_column(name: str, node: Node, evaluator: ExpressionEvaluator) -> Column:
    """Evaluate `node` as a column. Rows on which it is undefined become invalid cells."""
    value = evaluator.evaluate_column(node)
    kind = "number" if value.kind == "condition" else value.kind
    column = Column(name, value.values, kind, value.levels)
    errors = [mask for mask in value.masks if mask.is_error and mask.rows.any()]
    if not errors:
        return column
    rows = np.zeros(len(value.values), bool)
    for error in errors:
        rows |= error.rows
    cause = errors[0].build_error(errors[0].rows)
    issue = Message(t"{name} can't be computed on every row. {cause}")
    return replace(column, issue=issue, invalid_cells=dict.fromkeys(np.flatnonzero(rows).tolist(), "?"))


def check_columns(names: Iterable[str], columns: dict[str, Column]) -> None:
    for name in names:
        if name not in columns:
            raise build_unknown_column_error(name, columns)


def check_rows(rows: Iterable[int], table: Table) -> None:
    row_count = table.row_count
    for row in rows:
        if not 0 <= row < row_count:
            raise InputError(Message(t"There is no row {row:row}: the last is row {row_count:d}."))


def _group_cell_edits(source: Table, edits: Edits) -> dict[str, dict[int, CellValue]]:
    cells: dict[str, dict[int, CellValue]] = {}
    for name, row, value in edits.cells:
        cells.setdefault(name, {})[row] = value
    check_columns(cells, source.by_name)
    check_rows((row for _, row, _ in edits.cells), source)
    return cells
