"""R's algebra of terms: what a formula's +, -, *, :, /, ^ and dot expand to."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass

from nnsel_gui.core.errors import InputError
from nnsel_gui.data.expressions.arguments import expand_lag_range
from nnsel_gui.data.expressions.lags import build_lag_call
from nnsel_gui.data.expressions.parser import parse_formula_sides
from nnsel_gui.data.expressions.signatures import CONSTANTS, bind_arguments, build_unknown_column_error
from nnsel_gui.data.expressions.syntax import (
    BINARY_PRECEDENCE,
    COMPARISON_PRECEDENCE,
    Call,
    Name,
    Node,
    Number,
    OperatorChain,
    String,
    UnaryOp,
    find_names,
    format_expression,
)
from nnsel_gui.i18n import Message

MAX_COLUMN_COUNT = 2000
# Limits intermediate terms, which duplicates and removals can keep far above the final count.
_MAX_EXPANSION_STEPS = 300_000

_TermSet = dict[frozenset[int], None]  # an ordered set of terms, each a set of variable indices


@dataclass(frozen=True)
class ExpandedFormula:
    response: Node
    terms: tuple[tuple[Node, ...], ...]  # each term's variables, lowest order first
    offsets: tuple[Call, ...]
    intercept: bool

    @property
    def variables(self) -> tuple[Node, ...]:
        """Each distinct expression on the right of the ~."""
        return (*dict.fromkeys(variable for term in self.terms for variable in term), *self.offsets)


def expand_formula(text: str, column_names: Collection[str]) -> ExpandedFormula:
    response, predictors = parse_formula_sides(text)
    expander = _TermExpander(column_names, find_names(response))
    expander.check_response(response)
    expanded = sorted(expander.expand_node(predictors), key=len)
    if len(expanded) > MAX_COLUMN_COUNT:
        raise _build_term_limit_error()
    variables = list(expander.variable_indices)
    terms, offsets = [], []
    for indices in expanded:
        term = tuple(variables[index] for index in sorted(indices))
        if not any(map(_is_offset, term)):
            terms.append(term)
        elif len(term) == 1 and isinstance(term[0], Call):
            offsets.append(term[0])
        else:
            raise InputError(Message("An offset can't be part of an interaction."))
    return ExpandedFormula(response, tuple(terms), tuple(offsets), expander.intercept)


def unwrap_identity(node: Node) -> Node:
    """Strip any outer I() and offset() calls, which don't change the value."""
    while isinstance(node, Call) and node.function in ("I", "offset"):
        node = bind_arguments(node)["x"]
    return node


def _is_offset(node: Node) -> bool:
    return isinstance(node, Call) and node.function == "offset"


def _is_sum(node: Node) -> bool:
    return isinstance(node, OperatorChain) and "+" in node.operators


def _build_term_limit_error() -> InputError:
    return InputError(Message(t"The formula has too many terms: a model can have at most {MAX_COLUMN_COUNT} columns."))


class _TermExpander:
    def __init__(self, column_names: Collection[str], response_names: Collection[str]) -> None:
        self._columns = column_names if isinstance(column_names, dict) else dict.fromkeys(column_names)
        self._response_names = response_names
        self._step_count = 0
        self.variable_indices: dict[Node, int] = {}  # variables, in order of first appearance
        self.intercept = True

    def check_response(self, node: Node) -> None:
        self._check_names(node)
        has_multiple_operands = isinstance(node, OperatorChain) and sum(bool(find_names(o)) for o in node.operands) > 1
        if has_multiple_operands and _is_sum(node):
            text = format_expression(node)
            raise InputError(Message(t"A model has one response. To model the sum, write I({text})."))

    def expand_node(self, node: Node, is_added: bool = True) -> _TermSet:
        match node:
            case Number(0 | 1):
                self.intercept = bool(node.value) == is_added
                return {}
            case Number():
                text = format_expression(node)
                raise InputError(
                    Message(t"The number {text} is not a term. Put arithmetic inside I(), as in I(2 * x).")
                )
            case String(text):
                raise InputError(Message(t"“{text}” is text. A column's name goes in backticks, not quotes."))
            case Name(".") if "." not in self._columns:
                others = [Name(name) for name in self._columns if name not in self._response_names]
                self._count_steps(len(others))
                return {self._register_variable(name): None for name in others}
            case UnaryOp("+"):
                return self.expand_node(node.operand, is_added)
            case UnaryOp("-"):
                return self._remove_terms({}, node.operand, is_added)
            case Call("lag") if lags := expand_lag_range(node):
                x = bind_arguments(node)["x"]
                unlagged = x if isinstance(x, Name | Call) else Call("I", (x,))
                self._count_steps(len(lags))
                return {self._register_variable(build_lag_call(x, lag) if lag else unlagged): None for lag in lags}
            case OperatorChain(_, ("^",)):
                return self._expand_power(node, is_added)
            case OperatorChain((_, Call("c")), ("%in%",)):
                return {self._register_variable(Call("I", (node,))): None}
            case OperatorChain() if BINARY_PRECEDENCE[node.operators[0]] > COMPARISON_PRECEDENCE:
                terms = self.expand_node(node.operands[0], is_added)
                for operator, operand in node.operations:
                    terms = self._combine_terms(terms, operator, operand, is_added)
                return terms
            case OperatorChain() if node.operators[0] == "|" or any(map(_is_sum, node.operands)):
                raise InputError(Message("A condition goes inside I(), as in y ~ z + I(x > 3 | x < 0)."))
            case OperatorChain() | UnaryOp():
                return {self._register_variable(Call("I", (node,))): None}
        return {self._register_variable(node): None}

    def _register_variable(self, node: Node) -> frozenset[int]:
        if node not in self.variable_indices:
            self._check_names(node)
            self.variable_indices[node] = len(self.variable_indices)
        return frozenset([self.variable_indices[node]])

    def _check_names(self, node: Node) -> None:
        names = (node.name,) if isinstance(node, Name) else find_names(node)
        for name in names:
            if name not in self._columns and (name not in CONSTANTS or isinstance(node, Name)):
                raise build_unknown_column_error(name, self._columns)
        if not any(name in self._columns for name in names):
            text = format_expression(node)
            raise InputError(Message(t"{text} uses no column of the data."))

    def _combine_terms(self, left: _TermSet, operator: str, operand: Node, is_added: bool) -> _TermSet:
        if operator == "-":
            return self._remove_terms(left, operand, is_added)
        right = self.expand_node(operand, is_added)
        if operator == "+":
            left.update(right)
            return left
        if operator in ("%%", "%/%") or not (left and right):
            raise InputError(
                Message(t"Between terms, {operator} is not arithmetic. Put it inside I(), as in I(x {operator} 2).")
            )
        if operator == ":":
            return self._cross_terms(left, right)
        if operator == "*":
            return left | right | self._cross_terms(left, right)
        if operator == "/":
            return left | self._cross_terms(_merge_terms(left), right)
        return self._cross_terms(left, _merge_terms(right))  # %in%

    def _remove_terms(self, terms: _TermSet, operand: Node, is_added: bool) -> _TermSet:
        if _is_offset(operand):
            raise InputError(Message("To subtract an offset, put the sign inside it: + offset(-x)."))
        for term in self.expand_node(operand, not is_added):
            terms.pop(term, None)
        return terms

    def _expand_power(self, node: OperatorChain, is_added: bool) -> _TermSet:
        base, power = self.expand_node(node.operands[0], is_added), node.operands[1]
        # R silently expands x^2 to x, which is never the intent.
        is_single_term = len(base) < 2 and node.operands[0] != Name(".")
        if is_single_term or not isinstance(power, Number) or power.value < 1 or power.value % 1:
            text = format_expression(node)
            raise InputError(Message(t"^ crosses terms, as in (a + b + c)^2. For a power, write I({text})."))
        terms = base
        for _ in range(min(int(power.value), len(base)) - 1):
            terms = self._cross_terms(base, terms)
        return terms

    def _cross_terms(self, left: Iterable[frozenset[int]], right: _TermSet) -> _TermSet:
        products: _TermSet = {}
        for left_term in left:
            self._count_steps(len(right) * (1 + len(left_term) // 8))
            products.update(dict.fromkeys(left_term | right_term for right_term in right))
            if len(products) > 2 * MAX_COLUMN_COUNT:
                raise _build_term_limit_error()
        return products

    def _count_steps(self, step_count: int) -> None:
        self._step_count += step_count
        if self._step_count > _MAX_EXPANSION_STEPS:
            raise _build_term_limit_error()


def _merge_terms(terms: _TermSet) -> _TermSet:
    return {frozenset().union(*terms): None}
