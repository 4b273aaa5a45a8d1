"""One model's terms and codings, kept to build its design on new rows."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, reduce

import numpy as np

from nnsel_gui.core.arrays import FloatArray, IntArray
from nnsel_gui.core.errors import InputError
from nnsel_gui.core.linear_model.design import Factor
from nnsel_gui.data.cells import convert_column, format_cell
from nnsel_gui.data.expressions.evaluator import Aggregates, ExpressionEvaluator
from nnsel_gui.data.expressions.lags import build_lag_call
from nnsel_gui.data.expressions.signatures import CONSTANTS
from nnsel_gui.data.expressions.syntax import Name, Node, find_names, format_expression, format_label
from nnsel_gui.data.expressions.values import check_masks, collect_masks
from nnsel_gui.data.overlay import Overlay, compute_column
from nnsel_gui.data.table import Column, Table
from nnsel_gui.data.time_index import TimeIndex
from nnsel_gui.formula.absorbed_terms import AbsorbedTerm
from nnsel_gui.formula.coding import Coding, ColumnBuilder, TermComponent, evaluate_variable, format_level_label
from nnsel_gui.formula.dependencies import DependencyResolver
from nnsel_gui.formula.terms import MAX_COLUMN_COUNT, ExpandedFormula
from nnsel_gui.i18n import Message


@dataclass(frozen=True, eq=False)
class PredictionDesign:
    """One model's columns on new rows, in the order of `Design.columns`. NaN is missing."""

    columns: tuple[FloatArray, ...]
    offset: FloatArray | None
    level_codes: Mapping[Factor, IntArray]  # for each of `Design.absorbed`; −1 is missing


@dataclass(frozen=True, eq=False)
class DesignSpec:
    formula: ExpandedFormula
    terms: tuple[tuple[TermComponent, ...], ...]  # those that have columns
    codings: Mapping[Node, Coding]
    aggregates: Aggregates
    overlay: Overlay
    absorbed_terms: tuple[AbsorbedTerm, ...] = ()

    @property
    def predictors(self) -> tuple[str, ...]:
        """The source columns that the right side uses, directly or through computed columns."""
        return self._find_source_columns(self._find_columns(*self.formula.variables))

    @property
    def required_inputs(self) -> list[str]:
        """The source columns, and their lags, that a new row must supply."""
        resolver = DependencyResolver(self.overlay.table, self.overlay.definitions)
        dependencies = (pair for node in self.formula.variables for pair in sorted(resolver.find_dependencies(node)))
        return [format_expression(build_lag_call(Name(name), lag)) if lag else name for name, lag in dependencies]

    @property
    def response_columns(self) -> tuple[str, ...]:
        return self._find_source_columns(self._find_columns(self.formula.response))

    @cached_property
    def level_labels(self) -> dict[Factor, list[str]]:
        """The labels of the absorbed factors' contrasts.

        It is empty unless they are main effects, the model has an intercept, and the dummies are within the limit.
        """
        terms, labels = self.absorbed_terms, {}
        if not self.formula.intercept or sum(term.factor.level_count - 1 for term in terms) >= MAX_COLUMN_COUNT:
            return {}
        for term in terms:
            name, levels = format_label(term.nodes[0]), self.codings[term.nodes[0]]
            if len(term.nodes) > 1 or not isinstance(levels, tuple):
                return {}
            labels[term.factor] = [format_level_label(name, level, self.overlay.table.by_name) for level in levels[1:]]
        return labels

    def build_design(self, table: Table, strict: bool = False, time_index: TimeIndex | None = None) -> PredictionDesign:
        """Evaluate with the knots, levels and scalings of the rows that the model was fitted to.

        A lag follows `time_index`, or else the row order of `table`, unless that has a column named as the lag
        is written, "lag(y)". If `strict`, an undefined value is an error and not a NaN.
        """
        evaluator = ExpressionEvaluator(self._conform_table(table), None, self.aggregates, lambda: time_index)
        values = {node: evaluate_variable(node, evaluator) for node in self.formula.variables}
        if strict:
            check_masks(collect_masks(values.values()), None)
        builder = ColumnBuilder(values, slice(None), self.codings)
        columns = tuple(column for term in self.terms for column, _ in builder.build_term(term))
        offsets = [values[node].values for node in self.formula.offsets]
        level_codes = {term.factor: term.encode_levels(builder) for term in self.absorbed_terms}
        return PredictionDesign(columns, reduce(np.add, offsets) if offsets else None, level_codes)

    def _find_columns(self, *nodes: Node) -> list[str]:
        return [name for node in nodes for name in find_names(node) if name in self.overlay.table.by_name]

    def _expand_dependencies(self, names: list[str]) -> dict[str, None]:
        required = dict.fromkeys(names)
        for name, definition in reversed(self.overlay.definitions.items()):
            if name in required:
                required |= dict.fromkeys(self._find_columns(definition))
        return required

    def _find_source_columns(self, names: list[str]) -> tuple[str, ...]:
        return tuple(name for name in self._expand_dependencies(names) if name not in self.overlay.definitions)

    def _conform_table(self, table: Table) -> Table:
        """Convert `table` to the original column types, and add the computed columns that it lacks."""
        required = self._expand_dependencies(self._find_columns(*self.formula.variables))
        original = self.overlay.table.by_name
        columns = {
            name: _convert_to_match(original[name], column) if name in required else column
            for name, column in table.by_name.items()
        }
        for name, node in self.overlay.definitions.items():
            if name in required and name not in columns and set(self._find_columns(node)) <= set(columns):
                evaluator = ExpressionEvaluator(Table(tuple(columns.values())), aggregates=self.overlay.aggregates)
                column = compute_column(name, node, evaluator)
                columns[name] = _convert_to_match(original[name], column)
        # An omitted column named pi or T must not resolve to the constant.
        for name in (required.keys() & CONSTANTS.keys()) - columns.keys():
            columns[name] = _convert_to_match(original[name], Column(name, np.full(table.row_count, np.nan)))
        return Table(tuple(columns.values()))


def _convert_to_match(original: Column, column: Column) -> Column:
    if column.kind == original.kind:
        return column
    converted = convert_column(column, original.kind)
    if len(invalid_rows := np.flatnonzero(converted.missing & ~column.missing)):
        text = format_cell(column, row := int(invalid_rows[0]))
        if original.kind == "date":
            raise InputError(Message(t"{column.name} must be a date, but new row {row:row} has “{text}”."))
        raise InputError(Message(t"{column.name} must be a number, but new row {row:row} has “{text}”."))
    return converted
