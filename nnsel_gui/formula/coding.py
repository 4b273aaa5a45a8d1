"""Builds design columns from variables: dummies, bases and their products in interactions."""

import math
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nnsel_gui.core.arrays import FloatArray, IntArray
from nnsel_gui.core.errors import InputError
from nnsel_gui.data.cells import recode_factor
from nnsel_gui.data.expressions.evaluator import BASIS_FUNCTIONS, ExpressionEvaluator
from nnsel_gui.data.expressions.signatures import bind_arguments, build_lookup_error
from nnsel_gui.data.expressions.syntax import Call, Node, format_label
from nnsel_gui.data.expressions.values import ExpressionValue
from nnsel_gui.formula.bases import Basis
from nnsel_gui.i18n import Message

type RowIndexer = slice | IntArray
type Levels = tuple[str, ...]
# A variable's coding, inferred from the rows in use. None is a numeric variable.
type Coding = Levels | Basis | None


@dataclass(frozen=True)
class TermComponent:
    """One variable of a term. A factor starts at level 1 when it is coded by contrasts."""

    node: Node
    first_level: int = 0


def is_basis(node: Node) -> bool:
    return isinstance(node, Call) and node.function in BASIS_FUNCTIONS


def evaluate_variable(node: Node, evaluator: ExpressionEvaluator) -> ExpressionValue:
    """Evaluate `node` on every row of the table. For a basis or an offset, evaluate its argument."""
    if isinstance(node, Call) and node.function in (*BASIS_FUNCTIONS, "offset"):
        node = bind_arguments(node)["x"]
        evaluator.evaluate_numeric(node)
        value = evaluator.evaluate_column(node)
        return ExpressionValue(value.values, masks=value.masks)
    return evaluator.evaluate_column(node)


def infer_coding(node: Node, value: ExpressionValue, rows: RowIndexer) -> Coding:
    if isinstance(node, Call) and is_basis(node):
        return Basis(node, value.values[rows])
    if value.kind == "condition":
        return value.to_factor(format_label(node)).levels
    if value.kind != "factor":
        return None
    used_codes = np.flatnonzero(np.bincount(value.values[rows]))
    if len(used_codes) < 2:
        name, level = format_label(node), value.levels[used_codes[0]]
        raise InputError(Message(t"{name} is “{level}” on every row in use, and a factor needs two levels."))
    if len(used_codes) == len(value.levels):
        return tuple(value.levels)
    return tuple(value.levels[code] for code in used_codes.tolist())


def code_terms(
    terms: Sequence[tuple[Node, ...]], intercept: bool, codings: Mapping[Node, Coding]
) -> list[tuple[TermComponent, ...]]:
    """Code `terms`, dropping a factor's reference level where earlier terms span the rest of its term.

    This is R's rule, except that only factors can be summed out of an earlier term. R also takes
    x:z to span x, so that its fit of x:z + x:g depends on the reference level.
    """
    coded_terms = []
    # The factors of earlier terms, keyed by those terms' numeric variables.
    previous_factors: dict[frozenset[Node], list[frozenset[Node]]] = {frozenset(): [frozenset()] * intercept}
    for term in terms:
        factors = frozenset(node for node in term if isinstance(codings[node], tuple))
        spanned = previous_factors.setdefault(frozenset(term) - factors, [])
        contrasted = {f for f in factors if any(map((factors - {f}).issubset, spanned))}
        coded_terms.append(tuple(TermComponent(node, int(node in contrasted)) for node in term))
        spanned.append(factors)
    return coded_terms


def count_term_columns(term: Sequence[TermComponent], codings: Mapping[Node, Coding]) -> int:
    return math.prod(_count_columns(codings[component.node]) - component.first_level for component in term)


def _count_columns(coding: Coding) -> int:
    return 1 if coding is None else coding.column_count if isinstance(coding, Basis) else len(coding)


def format_level_label(name: str, level: str, column_names: Container[str]) -> str:
    """Return R's label for a dummy, unless that is one of `column_names`, as "x" and "1" give "x1"."""
    return f"{name}[{level}]" if name + level in column_names else name + level


class ColumnBuilder:
    """Builds each distinct column once, and shares it among models and terms."""

    def __init__(
        self,
        values: Mapping[Node, ExpressionValue],
        rows: RowIndexer,
        codings: Mapping[Node, Coding],
        column_names: Container[str] = (),
    ) -> None:
        self._values, self._rows, self._codings = values, rows, codings
        self._column_names = column_names
        self._variables: dict[Node, Any] = {}
        self._terms: dict[frozenset[TermComponent], list[tuple[FloatArray, str]]] = {}
        self._columns: dict[frozenset[tuple[Node, int]], tuple[FloatArray, str]] = {}

    def build_term(self, components: Sequence[TermComponent]) -> list[tuple[FloatArray, str]]:
        """Return the term's columns and labels in R's order, in which the first variable varies fastest."""
        if (key := frozenset(components)) not in self._terms:
            combinations: list[tuple[tuple[Node, int], ...]] = [()]
            for component in components:
                indices = range(component.first_level, _count_columns(self._codings[component.node]))
                combinations = [
                    (*combination, (component.node, index)) for index in indices for combination in combinations
                ]
            self._terms[key] = [self._build_product(combination) for combination in combinations]
        return self._terms[key]

    def encode_cells(self, nodes: Sequence[Node]) -> IntArray:
        """Return each row's index among all combinations of the factors `nodes`' levels, or −1 if one is missing."""
        cells = self._get_variable(nodes[0])[0].astype(np.intp)
        for node in nodes[1:]:
            cells = cells * _count_columns(self._codings[node]) + self._get_variable(node)[0]
        for node in nodes:
            cells[self._get_variable(node)[1]] = -1
        return cells

    def _build_product(self, combination: tuple[tuple[Node, int], ...]) -> tuple[FloatArray, str]:
        if (key := frozenset(combination)) not in self._columns:
            with np.errstate(all="ignore"):
                operands = [self._build_component(node, index) for node, index in combination]
                values = operands[0][0]
                for other, _ in operands[1:]:
                    values = values * other
            self._columns[key] = values, ":".join(name for _, name in operands)
        return self._columns[key]

    def _build_component(self, node: Node, index: int) -> tuple[FloatArray, str]:
        coding, variable, name = self._codings[node], self._get_variable(node), format_label(node)
        if coding is None:
            return variable, name
        if isinstance(coding, Basis):
            return variable[index], f"{name}{index + 1}" if coding.column_count > 1 else name
        codes, missing = variable
        dummy = (codes == index).astype(float)
        dummy[missing] = np.nan
        return dummy, format_level_label(name, coding[index], self._column_names)

    def _get_variable(self, node: Node) -> Any:
        if node not in self._variables:
            coding, value = self._codings[node], self._values[node]
            if isinstance(coding, tuple):
                codes = self._encode_levels(node, value.to_factor(format_label(node)), coding)
                self._variables[node] = codes, np.flatnonzero(codes < 0)
            else:
                numbers = take_rows(value.values, self._rows)
                self._variables[node] = numbers if coding is None else coding.column_builder(numbers)
        return self._variables[node]

    def _encode_levels(self, node: Node, value: ExpressionValue, levels: Levels) -> IntArray:
        input_codes = value.values[self._rows]
        codes = recode_factor(input_codes, value.levels, levels)
        if codes is not input_codes and len(unknown := input_codes[(codes < 0) & (input_codes >= 0)]):
            name, level = format_label(node), value.levels[unknown[0]]
            raise build_lookup_error(Message(t"On the rows in use, {name} has no level “{level}”."), level, levels)
        return codes


def take_rows(values: NDArray[Any], rows: RowIndexer) -> NDArray[Any]:
    """Return `values[rows]`, or `values` itself if `rows` selects every row."""
    return values if isinstance(rows, slice) and rows == slice(None) else values[rows]
