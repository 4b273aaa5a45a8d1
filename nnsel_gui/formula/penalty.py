"""The custom criterion's penalty: an expression in n, k and p."""

from collections.abc import Callable
from typing import Any

import numpy as np

from nnsel_gui.core.arrays import FloatArray
from nnsel_gui.core.errors import InputError
from nnsel_gui.data.expressions.evaluator import ExpressionEvaluator, has_aggregates
from nnsel_gui.data.expressions.parser import parse_expression
from nnsel_gui.data.expressions.signatures import CONSTANTS
from nnsel_gui.data.expressions.syntax import Call, find_names, walk_tree
from nnsel_gui.data.table import Column, Table
from nnsel_gui.i18n import Message

_SYMBOLS = ("n", "k", "p")


def compile_penalty(text: str) -> Callable[[Any, Any, Any], FloatArray]:
    """Compile `text` to a broadcasting function of n, k and p, which gives NaN where it is undefined."""
    node = parse_expression(text)
    for name in find_names(node):
        if name not in _SYMBOLS and name not in CONSTANTS:
            raise InputError(Message(t"A penalty can use n, k and p, but not “{name}”."))
    functions = {subtree.function for subtree in walk_tree(node) if isinstance(subtree, Call)}
    if has_aggregates(node) or functions & {"lag", "diff"}:
        raise InputError(Message("A penalty depends on one model's n, k and p, so it can't use lags or aggregates."))

    def compute_penalty(n: Any, k: Any, p: Any) -> FloatArray:
        arrays = np.broadcast_arrays(n, k, p)
        columns = (np.ravel(array).astype(float) for array in arrays)
        evaluator = ExpressionEvaluator(Table(tuple(map(Column, _SYMBOLS, columns, strict=True)), content_id=""))
        evaluator.evaluate_numeric(node)
        return evaluator.evaluate_column(node).values.reshape(arrays[0].shape)

    compute_penalty(100, 3, 2)  # raises any type error at compile time
    return compute_penalty
