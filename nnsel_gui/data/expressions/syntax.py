"""The syntax tree, and its canonical text, which is also valid R."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

# As in R. A higher precedence binds more tightly.
BINARY_PRECEDENCE = {
    "|": 1, "&": 2, "==": 4, "!=": 4, "<": 4, "<=": 4, ">": 4, ">=": 4, "+": 5, "-": 5,
    "*": 6, "/": 6, "%in%": 7, "%%": 7, "%/%": 7, ":": 8, "^": 10,
}  # fmt: skip
UNARY_PRECEDENCE = {"!": 3, "-": 9, "+": 9}
COMPARISON_PRECEDENCE = BINARY_PRECEDENCE["=="]
_ATOM_PRECEDENCE = 11
_UNSPACED_OPERATORS = {"/", ":", "^"}


@dataclass(frozen=True)
class Number:
    value: float


@dataclass(frozen=True)
class String:
    value: str


@dataclass(frozen=True)
class Name:
    name: str


@dataclass(frozen=True)
class UnaryOp:
    operator: str
    operand: Node


@dataclass(frozen=True)
class OperatorChain:
    """Left-associative operators of equal precedence, as in a + b - c. One node keeps long sums shallow."""

    operands: tuple[Node, ...]
    operators: tuple[str, ...]  # one fewer than the operands

    @property
    def operations(self) -> Iterator[tuple[str, Node]]:
        """Each operator with the operand on its right."""
        return zip(self.operators, self.operands[1:], strict=True)


@dataclass(frozen=True)
class Call:
    function: str
    arguments: tuple[Node, ...]
    keywords: tuple[tuple[str, Node], ...] = ()


type Node = Number | String | Name | UnaryOp | OperatorChain | Call


def get_children(node: Node) -> tuple[Node, ...]:
    match node:
        case UnaryOp():
            return (node.operand,)
        case OperatorChain():
            return node.operands
        case Call():
            return (*node.arguments, *(value for _, value in node.keywords))
    return ()


def walk_tree(node: Node) -> Iterator[Node]:
    """Yield `node` and its descendants in pre-order."""
    stack = [node]
    while stack:
        yield (node := stack.pop())
        stack.extend(reversed(get_children(node)))


def rewrite_tree(node: Node, substitute: Callable[[Node], Node | None]) -> Node:
    """Replace each outermost subtree for which `substitute` returns a node."""
    if (replacement := substitute(node)) is not None:
        return replacement
    match node:
        case UnaryOp():
            return replace(node, operand=rewrite_tree(node.operand, substitute))
        case OperatorChain():
            return replace(node, operands=tuple(rewrite_tree(child, substitute) for child in node.operands))
        case Call():
            arguments = tuple(rewrite_tree(child, substitute) for child in node.arguments)
            keywords = tuple((keyword, rewrite_tree(child, substitute)) for keyword, child in node.keywords)
            return Call(node.function, arguments, keywords)
    return node


def find_names(node: Node) -> tuple[str, ...]:
    return tuple(dict.fromkeys(child.name for child in walk_tree(node) if isinstance(child, Name)))


def quote_name(name: str) -> str:
    """Put `name` in backticks unless it is a valid identifier."""
    is_identifier = name.replace(".", "a").isidentifier() and not re.match(r"_|\.\d", name)
    return name if is_identifier else _quote_text(name, "`")


def format_number_literal(value: float) -> str:
    """Return the shortest text that parses back to `value`."""
    return repr(float(value) + 0.0).removesuffix(".0")


def format_expression(node: Node) -> str:
    match node:
        case Number():
            return format_number_literal(node.value)
        case String():
            return _quote_text(node.value, '"')
        case Name():
            return quote_name(node.name)
        case UnaryOp("!", OperatorChain()):
            return f"!({format_expression(node.operand)})"  # the brackets are only for readability
        case UnaryOp():
            return node.operator + _format_operand(node.operand, UNARY_PRECEDENCE[node.operator])
        case OperatorChain():
            min_precedence = _get_precedence(node) + 1
            tokens = [_format_operand(node.operands[0], min_precedence)]
            for operator, operand in node.operations:
                tokens.append(operator if operator in _UNSPACED_OPERATORS else f" {operator} ")
                tokens.append(_format_operand(operand, UNARY_PRECEDENCE["-"] if operator == "^" else min_precedence))
            return "".join(tokens)
    keywords = [f"{keyword} = {format_expression(value)}" for keyword, value in node.keywords]
    return f"{node.function}({', '.join([*map(format_expression, node.arguments), *keywords])})"


def format_label(node: Node) -> str:
    """Format `node` for display: a single column name has no backticks."""
    return node.name if isinstance(node, Name) else format_expression(node)


def _format_operand(node: Node, min_precedence: int) -> str:
    return format_expression(node) if _get_precedence(node) >= min_precedence else f"({format_expression(node)})"


def _get_precedence(node: Node) -> int:
    if isinstance(node, OperatorChain):
        return BINARY_PRECEDENCE[node.operators[0]]
    return UNARY_PRECEDENCE[node.operator] if isinstance(node, UnaryOp) else _ATOM_PRECEDENCE


def _quote_text(text: str, quote: str) -> str:
    return quote + text.replace("\\", "\\\\").replace(quote, "\\" + quote) + quote
