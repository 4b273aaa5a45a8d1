"""Builds the design matrices of several formulas on one estimation sample."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import reduce

import numpy as np

from nnsel_gui.core.arrays import FloatArray, IntArray
from nnsel_gui.core.errors import InputError
from nnsel_gui.core.linear_model.design import Design, Term
from nnsel_gui.data.dataset import Dataset
from nnsel_gui.data.expressions.evaluator import ExpressionEvaluator, has_aggregates
from nnsel_gui.data.expressions.syntax import Node, format_expression, format_label
from nnsel_gui.data.expressions.values import ExpressionValue, MissingMask, check_masks, collect_masks
from nnsel_gui.data.selection import DroppedRows, RowSelection
from nnsel_gui.data.table import MAX_CELL_COUNT
from nnsel_gui.formula.absorbed_terms import AbsorbedTerm, TermAbsorber
from nnsel_gui.formula.coding import (
    Coding,
    ColumnBuilder,
    RowIndexer,
    TermComponent,
    code_terms,
    count_term_columns,
    evaluate_variable,
    infer_coding,
    is_basis,
    take_rows,
)
from nnsel_gui.formula.design_spec import DesignSpec
from nnsel_gui.formula.differences import convert_to_levels
from nnsel_gui.formula.formula import format_term
from nnsel_gui.formula.response import build_responses, check_responses
from nnsel_gui.formula.terms import MAX_COLUMN_COUNT, ExpandedFormula, expand_formula, unwrap_identity
from nnsel_gui.i18n import Message, join_sentences


@dataclass(frozen=True, eq=False)
class EstimationSample:
    designs: tuple[Design, ...]
    weights: FloatArray | None
    rows: IntArray  # zero-based rows of the table, sorted by unit and time if the table has them
    positions: IntArray  # ascending; the row k periods earlier in the same unit has k less
    note: Message  # the number of rows in use, and why the others were dropped
    dropped_rows: tuple[DroppedRows, ...] = ()
    design_specs: tuple[DesignSpec, ...] = ()  # one for each design, to evaluate it on new rows
    response_source: str = ""  # the name of the responses' `raw_values`
    level_model_indices: tuple[int, ...] = ()  # models of a difference that are fitted in levels


def build_sample(data: Dataset, formulas: Mapping[str, str], absorbs_factors: bool = False) -> EstimationSample:
    """Build a design for each of `formulas`, keyed by model name, on the rows that are complete for all.

    If `absorbs_factors`, a factor with many levels goes in `Design.absorbed` and gets no columns.
    """
    models = []
    for model_index, text in enumerate(formulas.values()):
        with _attribute_errors_to(model_index):
            models.append(expand_formula(text, data.table.by_name))
    return _SampleBuilder(data, models).build_sample(list(formulas), absorbs_factors)


@contextmanager
def _attribute_errors_to(model_index: int) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        error.model = model_index
        raise


def _check_size(row_count: int, column_count: int) -> None:
    if row_count * column_count > MAX_CELL_COUNT:
        raise InputError(
            Message(t"The models need {column_count} columns of {row_count} rows. The limit is {MAX_CELL_COUNT} cells.")
        )


class _SampleBuilder:
    def __init__(self, data: Dataset, models: Sequence[ExpandedFormula]) -> None:
        self._data, self._input_models = data, models
        time_index = data.time_index  # before any model is evaluated, so that its error is attributed to none
        self._models = models = convert_to_levels(models)
        self._response_nodes = [unwrap_identity(model.response) for model in models]
        # The first model to use each distinct expression. Errors are attributed to it.
        self._model_index_by_node: dict[Node, int] = {}
        for model_index, model in enumerate(models):
            for node in (self._response_nodes[model_index], *model.variables):
                self._model_index_by_node.setdefault(node, model_index)
        _check_size(data.table.row_count, len(self._model_index_by_node))
        self._evaluator = ExpressionEvaluator(data.table, data.selection.included, get_time_index=lambda: time_index)
        self._values: dict[Node, ExpressionValue] = {}
        self._evaluate_nodes(list(self._model_index_by_node))
        check_responses(models, self._values, data.overlay)
        self._selection = self._select_rows()
        included = self._selection.included
        self._row_indices = time_index.order[included[time_index.order]] if time_index else np.flatnonzero(included)
        self._positions = time_index.positions[self._row_indices] if time_index else self._row_indices
        self._rows = _build_row_indexer(self._row_indices, data.table.row_count)
        response_values = {node: self._get_sample_values(node) for node in dict.fromkeys(self._response_nodes)}
        self._responses, self._response_source = build_responses(
            response_values, data.overlay, self._rows, self._evaluator
        )
        self._offsets: dict[frozenset[Node], FloatArray | None] = {frozenset(): None}
        self._finite_array_ids: set[int] = set()

    def build_sample(self, names: Sequence[str], absorbs_factors: bool) -> EstimationSample:
        codings = self._infer_codings()
        builder = ColumnBuilder(self._values, self._rows, codings, self._data.table.by_name)
        absorber, specs = TermAbsorber(builder, codings, len(self._row_indices)), []
        for model_index, model in enumerate(self._models):
            with _attribute_errors_to(model_index):
                absorbed = absorber.select_terms(model.terms) if absorbs_factors else ()
                specs.append(self._build_spec(model, codings, absorbed))
        terms = {frozenset(term) for spec in specs for term in spec.terms}
        _check_size(len(self._row_indices), sum(count_term_columns(tuple(t), codings) for t in terms))
        designs = []
        for model_index, name in enumerate(names):
            with _attribute_errors_to(model_index):
                designs.append(self._build_design(name, model_index, specs[model_index], builder))
        weights = None
        if self._data.weights is not None:
            weights = take_rows(self._data.get_column(self._data.weights).values, self._rows)
        level_indices = tuple(index for index, model in enumerate(self._models) if model != self._input_models[index])
        rows, note, dropped_rows = self._row_indices, self._selection.note, self._selection.dropped_rows
        return EstimationSample(
            tuple(designs),
            weights,
            rows,
            self._positions,
            note,
            dropped_rows,
            tuple(specs),
            self._response_source,
            level_indices,
        )

    def _get_sample_values(self, node: Node) -> FloatArray:
        return take_rows(self._values[node].values, self._rows)

    def _evaluate_nodes(self, nodes: Sequence[Node]) -> None:
        for node in nodes:
            with _attribute_errors_to(self._model_index_by_node[node]):
                self._values[node] = evaluate_variable(node, self._evaluator)

    def _select_rows(self) -> RowSelection:
        selection = self._data.selection.drop_missing_rows(collect_masks(self._values.values()))
        if not selection.row_count:
            raise InputError(join_sentences(Message("No rows are left to fit."), selection.note))
        if selection.row_count < self._data.selection.row_count:
            aggregate_nodes = [node for node in self._model_index_by_node if has_aggregates(node)]
            self._evaluator.set_rows(selection.included)
            self._evaluate_nodes(aggregate_nodes)
        for node, value in self._values.items():
            with _attribute_errors_to(self._model_index_by_node[node]):
                check_masks(value.masks, selection.included)
                if value.masks and has_aggregates(node):  # new aggregates may make other rows missing
                    check_masks([MissingMask("undefined", format_label(node), value.missing)], selection.included)
        return selection

    def _infer_codings(self) -> dict[Node, Coding]:
        codings: dict[Node, Coding] = {}
        for model_index, model in enumerate(self._models):
            with _attribute_errors_to(model_index):
                for node in model.variables:
                    if node not in codings:
                        codings[node] = infer_coding(node, self._values[node], self._rows)
        return codings

    def _build_spec(
        self, model: ExpandedFormula, codings: Mapping[Node, Coding], absorbed: tuple[AbsorbedTerm, ...]
    ) -> DesignSpec:
        terms = tuple(
            term
            for term in code_terms(model.terms, model.intercept, codings)
            if not any(all(component.node in other.nodes for component in term) for other in absorbed)
        )
        widths = [count_term_columns(term, codings) for term in terms]
        if sum(widths) + model.intercept > MAX_COLUMN_COUNT:
            raise InputError(_describe_column_limit(terms, widths, model.intercept))
        if not model.terms and not model.intercept:
            raise InputError(Message("The model has neither an intercept nor a term."))
        return DesignSpec(model, terms, codings, self._evaluator.aggregates, self._data.overlay, absorbed)

    def _build_design(self, name: str, model_index: int, spec: DesignSpec, builder: ColumnBuilder) -> Design:
        columns: list[FloatArray] = []
        labels: dict[str, None] = {}
        terms = []
        for components in spec.terms:
            term_columns = builder.build_term(components)
            indices = tuple(range(len(columns), len(columns) + len(term_columns)))
            nodes = [component.node for component in components]
            terms.append(Term(format_term(nodes), indices, frozenset(map(format_expression, nodes))))
            for column, text in term_columns:
                if len(components) > 1 or is_basis(nodes[0]):
                    self._check_finite(column, text)
                columns.append(column)
                while text in labels:
                    text += "′"
                labels[text] = None
        return Design(
            name,
            self._responses[self._response_nodes[model_index]],
            tuple(columns),
            tuple(labels),
            spec.formula.intercept,
            tuple(terms),
            self._build_offset(spec.formula.offsets),
            tuple(term.factor for term in spec.absorbed_terms),
        )

    def _check_finite(self, column: FloatArray, name: str) -> None:
        if id(column) not in self._finite_array_ids and not (finite := np.isfinite(column)).all():
            count = len(rows := np.sort(self._row_indices[~finite]))
            raise InputError(
                Message(t"{name} overflows on row {rows:row}.", t"{name} overflows on rows {rows:row}.", count=count)
            )
        self._finite_array_ids.add(id(column))

    def _build_offset(self, nodes: Sequence[Node]) -> FloatArray | None:
        if (key := frozenset(nodes)) not in self._offsets:
            with np.errstate(over="ignore"):
                total = reduce(np.add, map(self._get_sample_values, nodes))
            self._check_finite(total, " + ".join(map(format_expression, nodes)))
            self._offsets[key] = total
        return self._offsets[key]


def _describe_column_limit(
    terms: Sequence[tuple[TermComponent, ...]], widths: list[int], has_intercept: bool
) -> Message:
    count = max(widths) if max(widths) > MAX_COLUMN_COUNT else sum(widths) + has_intercept
    if count not in widths:
        return Message(t"A model can have at most {MAX_COLUMN_COUNT} columns, and this one needs {count}.")
    term = format_term([component.node for component in terms[widths.index(count)]])
    if count >= 2e9:
        return Message(t"A model can have at most {MAX_COLUMN_COUNT} columns, and {term} alone needs billions.")
    return Message(t"A model can have at most {MAX_COLUMN_COUNT} columns, and {term} alone needs {count}.")


def _build_row_indexer(indices: IntArray, row_count: int) -> RowIndexer:
    """Return a slice if `indices` are consecutive, so that indexing makes no copy."""
    first, last = int(indices[0]), int(indices[-1])
    if last - first + 1 != len(indices) or np.any(indices[1:] < indices[:-1]):
        return indices
    return slice(None) if len(indices) == row_count else slice(first, last + 1)
