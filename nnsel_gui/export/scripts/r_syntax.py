"""Values and expressions in R. User text is emitted only between quotes or backticks."""

import math
import re
from collections.abc import Iterable
from dataclasses import replace

from nnsel_gui.core.errors import InputError
from nnsel_gui.data.cells import format_level, parse_value
from nnsel_gui.data.expressions.arguments import ConstantArguments, parse_lag_arguments
from nnsel_gui.data.expressions.evaluator import ExpressionEvaluator, has_aggregates
from nnsel_gui.data.expressions.operations import AGGREGATES, COMPARISONS
from nnsel_gui.data.expressions.signatures import bind_arguments
from nnsel_gui.data.expressions.syntax import (
    Call,
    Name,
    Node,
    Number,
    OperatorChain,
    String,
    UnaryOp,
    format_expression,
    format_number_literal,
)
from nnsel_gui.data.table import Table
from nnsel_gui.i18n import Message

_RESERVED_WORDS = re.compile("if|else|repeat|while|function|for|in|next|break|TRUE|FALSE|NULL|Inf|NaN|NA|NA_[a-z]+_")


def to_r_string(text: str | None) -> str:
    if text is None:
        return "NA"
    quoted = text.replace("\\", "\\\\").replace('"', '\\"')
    return '"' + "".join(c if c.isprintable() else f"\\U{{{ord(c):x}}}" for c in quoted) + '"'


def to_r_name(name: str) -> str:
    if re.fullmatch("[A-Za-z][A-Za-z0-9._]*", name) and not _RESERVED_WORDS.fullmatch(name):
        return name
    return "`" + name.replace("\\", "\\\\").replace("`", "\\`").replace("\n", "\\n") + "`"


def to_r_number(value: float) -> str:
    return "NA" if math.isnan(value) else format_number_literal(value).replace("inf", "Inf")


def to_r_vector(items: Iterable[str]) -> str:
    items = list(items)
    return items[0] if len(items) == 1 else f"c({', '.join(items)})"


def are_numeric_levels(levels: Iterable[str]) -> bool:
    """Return whether all `levels` are numbers. A script passes those unquoted, since R writes 100000 as 1e+05."""
    return all(level == to_r_number(parse_value(level, "number")) != "NA" for level in levels)


class RTranslator:
    """Rewrites the expressions whose meaning in R differs. The syntax is already R's."""

    def __init__(self, table: Table) -> None:
        self._table, self._evaluator = table, ExpressionEvaluator(table)
        self._fragments: list[str] = []
        self.has_lags = False
        self.lag_columns: dict[str, str] = {}  # name → expression

    def translate_expression(self, node: Node) -> str:
        """Translate `node` for evaluation on every row of the file."""
        return self._format_node(self._rewrite_node(node, False))

    def translate_variable(self, node: Node) -> str:
        """Translate `node` for evaluation on the selected rows. Each lag becomes an entry of `lag_columns`."""
        return self._format_node(self._rewrite_node(node, True))

    def infer_kind(self, node: Node) -> str:
        return self._evaluator.evaluate_node(node).kind

    def _format_node(self, node: Node) -> str:
        return re.sub(r"\bv(\d+)\b", lambda match: self._fragments[int(match[1])], format_expression(node))

    def _create_placeholder(self, code: str) -> Name:
        self._fragments.append(code)
        return Name(f"v{len(self._fragments) - 1}")

    def _rewrite_node(self, node: Node, in_model: bool) -> Node:
        match node:
            case Name(name) if name in self._table.by_name:
                return self._create_placeholder(to_r_name(name))
            case String(text):
                return self._create_placeholder(to_r_string(text))
            case UnaryOp():
                return replace(node, operand=self._rewrite_node(node.operand, in_model))
            case OperatorChain():
                return replace(node, operands=self._rewrite_operands(node, in_model))
            case Call("lag" | "diff"):
                return self._rewrite_lag(node, in_model)
            case Call():
                return self._rewrite_call(node, in_model)
        return node

    def _rewrite_operands(self, node: OperatorChain, in_model: bool) -> tuple[Node, ...]:
        operator, operands = node.operators[0], node.operands
        if operator in COMPARISONS or operator == "%in%":
            compared = operands[:1] if operator == "%in%" else operands
            values = [self._evaluator.evaluate_node(operand) for operand in compared if not isinstance(operand, String)]
            if [value.kind for value in values] == ["factor", "factor"]:
                return tuple(self._rewrite_as_text(child, in_model) for child in operands)
            if values and are_numeric_levels(values[0].levels):
                operands = tuple(_unquote_literals(child, values[0].kind) for child in operands)
        return tuple(self._rewrite_node(child, in_model) for child in operands)

    def _rewrite_as_text(self, node: Node, in_model: bool) -> Node:
        """Rewrite `node`, converting a factor to text so that R doesn't use its integer codes."""
        rewritten, is_factor = self._rewrite_node(node, in_model), self.infer_kind(node) == "factor"
        return Call("as.character", (rewritten,)) if is_factor and not isinstance(node, String) else rewritten

    def _rewrite_call(self, call: Call, in_model: bool) -> Node:
        function, arguments = call.function, bind_arguments(call)
        if function in ("ifelse", "as.numeric"):
            return Call(function, tuple(self._rewrite_as_text(child, in_model) for child in arguments.values()))
        if function in AGGREGATES:
            return Call(function, (self._rewrite_node(arguments["x"], in_model),), (("na.rm", Name("TRUE")),))
        if function == "relevel":
            text = format_level(ConstantArguments(call).get_scalar("ref"))
            as_number = are_numeric_levels(self._evaluator.evaluate_node(call).levels)
            level = self._create_placeholder(f"as.character({text})" if as_number else to_r_string(text))
            return Call(function, (Call("factor", (self._rewrite_node(arguments["x"], in_model),)), level))
        if function in ("c", "pmin", "pmax"):
            children = call.arguments if function == "c" else arguments.values()
            return Call(function, tuple(self._rewrite_node(child, in_model) for child in children))
        (_, first), *rest = ((key, self._rewrite_node(child, in_model)) for key, child in arguments.items())
        rewritten = Call(function, (first,), tuple(rest))
        return Call("drop", (rewritten,)) if function == "scale" else rewritten

    def _rewrite_lag(self, call: Call, in_model: bool) -> Node:
        if in_model:
            name = format_expression(call)
            if has_aggregates(call):
                raise InputError(Message(t"An R script can't reproduce the aggregate function inside {name}."))
            while name in self._table.by_name:
                name += "_"
            self.lag_columns[name] = self.translate_expression(call)
            return self._create_placeholder(to_r_name(name))
        self.has_lags = True
        (lag, order), x = parse_lag_arguments(call), self._rewrite_node(bind_arguments(call)["x"], False)
        if call.function == "lag":
            return Call("lag_values", (x, Number(lag)))
        return Call("difference_values", (x, Number(lag), Number(order)))


def _unquote_literals(node: Node, kind: str) -> Node:
    """Convert quoted dates and numbers in `node`, or in its c(...), to numeric literals."""
    if isinstance(node, Call) and node.function == "c":
        return replace(node, arguments=tuple(_unquote_literals(child, kind) for child in node.arguments))
    return Number(parse_value(node.value, kind)) if isinstance(node, String) else node
