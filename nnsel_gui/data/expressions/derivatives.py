"""An expression's derivative with respect to one column, by the chain rule."""

from collections.abc import Callable
from typing import Any

import numpy as np

from nnsel_gui.core.arrays import FloatArray
from nnsel_gui.data.expressions.evaluator import ExpressionEvaluator
from nnsel_gui.data.expressions.operations import ARITHMETIC
from nnsel_gui.data.expressions.signatures import bind_arguments
from nnsel_gui.data.expressions.syntax import Call, Name, Node, OperatorChain, UnaryOp, find_names

_DERIVATIVES: dict[str, Callable[[FloatArray], Any]] = {
    "I": np.ones_like,
    "as.numeric": np.ones_like,
    "log": np.reciprocal,
    "log2": lambda x: 1 / (x * np.log(2)),
    "log10": lambda x: 1 / (x * np.log(10)),
    "log1p": lambda x: 1 / (1 + x),
    "exp": np.exp,
    "sqrt": lambda x: 0.5 / np.sqrt(x),
    "abs": np.sign,
    "sin": np.cos,
    "cos": lambda x: -np.sin(x),
}
# The partial derivatives with respect to the left and the right operand.
_PARTIALS: dict[str, tuple[Callable[[Any, Any], Any], Callable[[Any, Any], Any]]] = {
    "+": (lambda a, b: 1.0, lambda a, b: 1.0),
    "-": (lambda a, b: 1.0, lambda a, b: -1.0),
    "*": (lambda a, b: b, lambda a, b: a),
    "/": (lambda a, b: 1 / b, lambda a, b: -a / b / b),
    "^": (lambda a, b: b * a ** (b - 1), lambda a, b: a**b * np.log(a)),
}


class NotDifferentiableError(Exception):
    """The expression is discontinuous, or depends on other rows."""


def compute_derivative(node: Node, name: str, evaluator: ExpressionEvaluator) -> Any:
    """Differentiate `node` with respect to the column `name`, which it must use outside any aggregate."""
    match node:
        case Name():
            return 1.0
        case UnaryOp("-" | "+"):
            return (-1.0 if node.operator == "-" else 1.0) * compute_derivative(node.operand, name, evaluator)
        case OperatorChain() if all(operator in _PARTIALS for operator in node.operators):
            return _differentiate_chain(node, name, evaluator)
        case Call("log") if "base" in (arguments := bind_arguments(node)):
            logs = tuple(Call("log", (argument,)) for argument in arguments.values())
            return compute_derivative(OperatorChain(logs, ("/",)), name, evaluator)
        case Call() if node.function in _DERIVATIVES:
            inner = bind_arguments(node)["x"]
            outer = _DERIVATIVES[node.function](evaluator.evaluate_numeric(inner).values)
            return outer * compute_derivative(inner, name, evaluator)
    raise NotDifferentiableError


def _differentiate_chain(chain: OperatorChain, name: str, evaluator: ExpressionEvaluator) -> Any:
    first = chain.operands[0]
    value = evaluator.evaluate_numeric(first).values
    derivative = compute_derivative(first, name, evaluator) if name in find_names(first) else None
    for operator, operand in chain.operations:
        right, (left_partial, right_partial) = (evaluator.evaluate_numeric(operand).values, _PARTIALS[operator])
        if derivative is not None:
            derivative = derivative * left_partial(value, right)
        if name in find_names(operand):
            term = right_partial(value, right) * compute_derivative(operand, name, evaluator)
            derivative = term if derivative is None else derivative + term
        value = ARITHMETIC[operator](value, right)
    return derivative
