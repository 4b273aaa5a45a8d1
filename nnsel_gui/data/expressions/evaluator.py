"""Evaluates a syntax tree on a table's rows, which stay in file order."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from nnsel_gui.core.arrays import BoolArray, FloatArray
from nnsel_gui.core.cache import ResultCache
from nnsel_gui.core.errors import InputError
from nnsel_gui.data.cells import (
    build_unknown_level_error,
    describe_invalid_value,
    format_level,
    move_reference_first,
    parse_factor_values,
    parse_value,
    recode_factor,
)
from nnsel_gui.data.expressions import operations
from nnsel_gui.data.expressions.arguments import ConstantArguments, parse_constants, parse_lag_arguments
from nnsel_gui.data.expressions.lags import distribute_lag
from nnsel_gui.data.expressions.operations import compute_rms
from nnsel_gui.data.expressions.signatures import CONSTANTS, bind_arguments, build_unknown_column_error
from nnsel_gui.data.expressions.syntax import (
    Call,
    Name,
    Node,
    Number,
    OperatorChain,
    String,
    UnaryOp,
    find_names,
    format_expression,
    format_label,
    rewrite_tree,
    walk_tree,
)
from nnsel_gui.data.expressions.values import ExpressionValue, MissingMask, evaluate_table_column
from nnsel_gui.data.table import Table
from nnsel_gui.data.time_index import TimeIndex
from nnsel_gui.i18n import Message

BASIS_FUNCTIONS = ("poly", "bs", "ns")
_MAX_CACHED_CELLS = 50_000_000  # in the cache of subexpression values
_MIN_CACHE_SIZE = 8
Aggregates = dict[Node, float]  # the value of each mean(x), sd(x) and so on, over the rows in use


def has_aggregates(node: Node) -> bool:
    """Whether a row's value depends on which other rows are in use."""
    aggregate_functions = (*operations.AGGREGATES, "scale")
    return any(isinstance(subtree, Call) and subtree.function in aggregate_functions for subtree in walk_tree(node))


def substitute_aggregates(node: Node, aggregates: Aggregates) -> Node:
    """Replace the aggregates in `node` with their values, and scale() with arithmetic."""

    def substitute(subtree: Node) -> Node | None:
        if isinstance(subtree, Call) and subtree.function == "scale":
            centred, scale = _parse_scale_call(subtree)
            return OperatorChain((rewrite_tree(centred, substitute), scale or Number(aggregates[subtree])), ("/",))
        return Number(aggregates[subtree]) if subtree in aggregates else None

    return rewrite_tree(node, substitute)


def _parse_scale_call(call: Call) -> tuple[Node, Number | None]:
    """Return the numerator and divisor of scale(). A divisor of None is the numerator's root mean square."""
    node, options = bind_arguments(call)["x"], ConstantArguments(call)
    centre, scale = options.get_flag_or_number("center"), options.get_flag_or_number("scale")
    if centre is not False:
        node = OperatorChain((node, Call("mean", (node,)) if centre is True else Number(centre)), ("-",))
    return node, None if scale is True else Number(1.0 if scale is False else scale)


class ExpressionEvaluator:
    """Aggregates such as mean(x) are computed over `rows`, or taken from `aggregates` for new data.

    Lags follow the result of `get_time_index`, which is called only for them; or the row order if that is None.
    """

    def __init__(
        self,
        table: Table,
        rows: BoolArray | None = None,
        aggregates: Aggregates | None = None,
        get_time_index: Callable[[], TimeIndex | None] = lambda: None,
    ) -> None:
        self.table, self._rows, self._get_time_index = table, rows, cache(get_time_index)
        self._is_new_data = aggregates is not None
        self.aggregates: Aggregates = dict(aggregates or {})
        self._cache_size = max(_MIN_CACHE_SIZE, _MAX_CACHED_CELLS // (table.row_count + 1))
        self._cache = ResultCache(self._cache_size)

    def set_rows(self, rows: BoolArray) -> None:
        self._rows, self.aggregates, self._cache = rows, {}, ResultCache(self._cache_size)

    def evaluate_node(self, node: Node) -> ExpressionValue:
        match node:
            case Number():
                return ExpressionValue(np.array(node.value))
            case String():
                return ExpressionValue(np.array(0, np.int32), "factor", (node.value,))
            case UnaryOp():
                operand = self._require_numeric(node.operand, self.evaluate_node(node.operand))
                return operations.apply_unary(node.operator, operand)
            case OperatorChain():
                return self._evaluate_chain(node)
        if (value := self._cache.get(node)) is None:
            value = self._evaluate_name(node.name) if isinstance(node, Name) else self._evaluate_call(node)
            self._cache.store(node, value)
        return value

    def evaluate_numeric(self, node: Node) -> ExpressionValue:
        return self._require_numeric(node, self.evaluate_node(node))

    def evaluate_column(self, node: Node) -> ExpressionValue:
        value = self.evaluate_node(node)
        if value.values.ndim:
            return value
        row_count = self.table.row_count
        masks = tuple(replace(mask, rows=np.full(row_count, mask.rows)) for mask in value.masks)
        return replace(value, values=np.full(row_count, value.values), masks=masks)

    def _evaluate_name(self, name: str) -> ExpressionValue:
        if name in self.table.by_name:
            return evaluate_table_column(self.table.by_name[name])
        if name not in CONSTANTS:
            raise build_unknown_column_error(name, self.table.by_name)
        if name == "NA":
            return ExpressionValue(np.array(math.nan), masks=(MissingMask("missing", "NA", np.array(True)),))
        return ExpressionValue(np.array(CONSTANTS[name]), "number" if name == "pi" else "condition")

    def _require_numeric(self, node: Node, value: ExpressionValue) -> ExpressionValue:
        if value.kind == "factor":
            name = format_label(node)
            if isinstance(node, String):
                raise InputError(Message(t"{name} is text, where a number is needed."))
            raise InputError(Message(t"{name} is a factor, where a number is needed."))
        return value

    def _evaluate_chain(self, node: OperatorChain) -> ExpressionValue:
        first = node.operands[0]
        result = self.evaluate_node(first)
        for operator, operand in node.operations:
            if operator == "%in%":
                result = self._evaluate_membership(first, result, parse_constants(operand))
            elif operator == ":":
                text = format_expression(node)
                raise InputError(Message(t"{text} can't be evaluated. To multiply, use *. A range goes after %in%."))
            elif operator in operations.COMPARISONS:
                result = self._evaluate_comparison(operator, first, result, operand)
            else:
                pair = (self._require_numeric(first, result), self.evaluate_numeric(operand))
                result = operations.apply_binary(operator, *pair, node)
        return result

    def _evaluate_comparison(self, operator: str, first: Node, left: ExpressionValue, second: Node) -> ExpressionValue:
        right = self.evaluate_node(second)
        if not left.values.ndim and right.values.ndim:
            return self._evaluate_comparison(operations.REFLECTED_COMPARISONS[operator], second, right, first)
        if left.kind == "factor" and operator in ("==", "!="):
            right = right.to_factor(format_label(second))
            if not right.values.ndim:
                self._check_levels(first, left, right.levels)
            equal = left.values == recode_factor(right.values, right.levels, left.levels)
            return operations.build_condition(equal == (operator == "=="), left, right)
        if left.kind == "date" and isinstance(second, String):
            right = ExpressionValue(np.array(_parse_literal(second.value, left.kind)))
        elif left.kind == "date" and not find_names(second):
            name = format_label(first)
            raise InputError(Message(t'{name} holds dates: compare it with a date in quotes, as in "2024-03-31".'))
        left, right = self._require_numeric(first, left), self._require_numeric(second, right)
        is_true = operations.COMPARISONS[operator](left.values, right.values)
        return operations.build_condition(is_true, left, right)

    def _evaluate_membership(
        self, node: Node, value: ExpressionValue, members: Sequence[float | str]
    ) -> ExpressionValue:
        candidates: list[Any]
        if value.kind == "factor":
            levels = [format_level(member) for member in members]
            self._check_levels(node, value, levels)
            candidates = list(recode_factor(np.arange(len(levels)), tuple(levels), value.levels))
        else:
            candidates = [_parse_literal(m, value.kind) if isinstance(m, str) else m for m in members]
        # As in R, a missing value is not a member.
        is_member = np.isin(value.values, candidates) & ~value.missing
        return ExpressionValue(is_member.astype(float), "condition", masks=value.masks).prune_masks()

    def _check_levels(self, node: Node, value: ExpressionValue, levels: Sequence[str]) -> None:
        """Reject `levels` that `value` lacks, since a misspelt level would silently match no row."""
        known_levels = set(value.levels)
        for level in levels:
            if level not in known_levels and value.values.ndim and not self._is_new_data:
                raise build_unknown_level_error(format_label(node), level, value.levels)

    def _evaluate_call(self, call: Call) -> ExpressionValue:
        function, arguments = call.function, bind_arguments(call)
        if function in operations.ELEMENTWISE:
            operands = [self.evaluate_numeric(argument) for argument in arguments.values()]
            return operations.apply_function(operations.ELEMENTWISE[function], operands, call)
        if function in operations.AGGREGATES:
            return self._evaluate_aggregate(call, arguments["x"], operations.AGGREGATES[function])
        if function == "ifelse":
            branches = self.evaluate_node(arguments["yes"]), self.evaluate_node(arguments["no"])
            return operations.apply_ifelse(self.evaluate_numeric(arguments["test"]), *branches)
        if function in ("lag", "diff"):
            return self._evaluate_lag(call, arguments["x"])
        if function == "scale":
            centred, scale = _parse_scale_call(call)
            divisor = self.evaluate_node(scale) if scale else self._evaluate_aggregate(call, centred, compute_rms)
            return operations.apply_binary("/", self.evaluate_numeric(centred), divisor, call)
        if function == "c":
            raise InputError(Message("c() is valid only after %in%, or for a spline's knots."))
        if function in BASIS_FUNCTIONS:
            raise InputError(Message(t"{function}() makes several columns, so it must be a term by itself."))
        return self._evaluate_conversion(call, arguments["x"])

    def _evaluate_conversion(self, call: Call, node: Node) -> ExpressionValue:
        value = self.evaluate_node(node)
        match call.function:
            case "is.na":
                return ExpressionValue(value.missing.astype(float), "condition", masks=value.masks).prune_masks()
            case "factor" | "as.factor":
                return value.to_factor(format_label(node))
            case "relevel":
                value = value.to_factor(format_label(node))
                if self._is_new_data:
                    return value
                reference = format_level(ConstantArguments(call).get_scalar("ref"))
                levels = move_reference_first(value.levels, reference, format_label(node))
                return replace(value, values=recode_factor(value.values, value.levels, levels), levels=levels)
            case "as.numeric" if value.kind == "factor":
                numbers = parse_factor_values(value.values, value.levels)
                return operations.mask_undefined(numbers, [value], call)
            case "as.numeric":
                return replace(value, kind="number")
        return value  # I() and offset()

    def _evaluate_lag(self, call: Call, node: Node) -> ExpressionValue:
        # New data have no earlier rows, so they may supply a lag as a column.
        if (text := format_expression(call)) in self.table.by_name and self._is_new_data:
            return self._evaluate_name(text)
        if self._is_new_data and any(name.startswith("lag(") for name in self.table.by_name):
            substituted = substitute_aggregates(call, self.aggregates)
            assert isinstance(substituted, Call)
            if (expanded := distribute_lag(substituted, self.table.by_name)) != call:
                return self.evaluate_node(expanded)
        lag, difference_order = parse_lag_arguments(call)
        value = self.evaluate_column(node)
        time_index = self._get_time_index()
        predecessors = (
            time_index.find_predecessors(lag) if time_index else np.maximum(np.arange(self.table.row_count) - lag, -1)
        )
        if call.function == "lag":
            return operations.apply_lag(value, predecessors, text)
        value = self._require_numeric(node, value)
        for _ in range(difference_order):
            value = operations.apply_binary("-", value, operations.apply_lag(value, predecessors, text), call)
        return value

    def _evaluate_aggregate(self, key: Node, node: Node, aggregate: Callable[[FloatArray], Any]) -> ExpressionValue:
        """Apply `aggregate` to the non-missing values of `node` on the rows in use."""
        if self._is_new_data and key in self.aggregates:
            return ExpressionValue(np.array(self.aggregates[key]))
        value = self._require_numeric(node, self.evaluate_column(node))
        if key not in self.aggregates:
            is_used = ~value.missing if self._rows is None else self._rows & ~value.missing
            with np.errstate(all="ignore"):
                self.aggregates[key] = float(aggregate(value.values[is_used])) if is_used.any() else math.nan
        result = operations.mask_undefined(np.array(self.aggregates[key]), [], key)
        errors = tuple(mask for mask in value.masks if mask.is_error)
        return replace(result, masks=(*errors, *result.masks))


def _parse_literal(text: str, kind: str) -> float:
    if math.isnan(value := parse_value(text, kind)):
        raise InputError(describe_invalid_value(text, kind))
    return value
