"""Validates the models' responses, and expresses each as a transform g(y) of one variable."""

from collections.abc import Mapping, Sequence
from itertools import islice
from typing import Literal

import numpy as np

from nnsel_gui.core.arrays import FloatArray
from nnsel_gui.core.errors import InputError
from nnsel_gui.core.linear_model.design import Response
from nnsel_gui.data.expressions.derivatives import NotDifferentiableError
from nnsel_gui.data.expressions.evaluator import ExpressionEvaluator, substitute_aggregates
from nnsel_gui.data.expressions.syntax import Call, Name, Node, find_names, format_label, rewrite_tree, walk_tree
from nnsel_gui.data.expressions.values import ExpressionValue
from nnsel_gui.data.overlay import Overlay
from nnsel_gui.formula.coding import RowIndexer, is_basis, take_rows
from nnsel_gui.formula.dependencies import DependencyResolver
from nnsel_gui.formula.terms import ExpandedFormula, unwrap_identity
from nnsel_gui.formula.transform import RELATIVE_TOLERANCE, ResponseTransform
from nnsel_gui.i18n import Message

_MAX_NODE_COUNT = 150  # of a response after its computed columns are inlined


def check_responses(
    models: Sequence[ExpandedFormula], values: Mapping[Node, ExpressionValue], overlay: Overlay
) -> None:
    resolver = DependencyResolver(overlay.table, overlay.definitions)
    dependencies = {node: resolver.find_dependencies(node) for node in values}
    first_columns: list[str] = []
    for model_index, model in enumerate(models):
        node = unwrap_identity(model.response)
        columns = sorted({name for name, _ in dependencies[node]})
        first_columns, name = first_columns or columns, format_label(node)
        if is_basis(node):
            raise InputError(Message(t"The response {name} makes several columns, not one."), model=model_index)
        if values[node].kind == "factor":
            raise InputError(Message(t"The response must be a number, and {name} is a factor."), model=model_index)
        if not columns:
            raise InputError(Message(t"The response {name} is the same on every row."), model=model_index)
        min_lag = min(lag for _, lag in dependencies[node])
        current = {dependency for dependency in dependencies[node] if dependency[1] == min_lag}
        for variable in model.variables:
            uses_response = len(current) == 1 and current <= dependencies[variable]
            if uses_response or unwrap_identity(variable) == node:
                predictor = format_label(variable)
                message = Message(t"{name} is the response, so {predictor} can't be one of its predictors.")
                raise InputError(message, model=model_index)
        if columns != first_columns:
            message = Message(t"The models need the same response, but one uses {first_columns} and another {columns}.")
            raise InputError(message, model=model_index)


def build_responses(
    values: Mapping[Node, FloatArray], overlay: Overlay, rows: RowIndexer, evaluator: ExpressionEvaluator
) -> tuple[dict[Node, Response], str]:
    """Return a Response for each expression in `values`, and the name of their common variable y.

    `values` holds each expression's values on `rows`. Equal expressions share one Response.
    """
    nodes = [substitute_aggregates(node, evaluator.aggregates) for node in values]
    expressions, name = _reduce_to_one_column(nodes, overlay)
    source = None if name is None else take_rows(overlay.table.by_name[name].values, rows)
    if shared := _extract_common_subexpression(expressions, overlay):
        expressions, subtree = shared
        name = format_label(subtree)
        source = take_rows(evaluator.evaluate_numeric(subtree).values, rows)
    responses: dict[Node, Response] = {}
    for (node, numbers), expression in zip(values.items(), expressions, strict=True):
        if expression not in responses:
            responses[expression] = (
                Response(format_label(node), numbers)
                if name is None or source is None
                else _build_response(format_label(node), numbers, ResponseTransform(expression, name, source))
            )
    return {node: responses[expression] for node, expression in zip(values, expressions, strict=True)}, name or ""


def _extract_common_subexpression(expressions: list[Node], overlay: Overlay) -> tuple[list[Node], Node] | None:
    """If `expressions` all transform one ratio or difference, return them with it as a name, and its subtree."""

    def find_columns(node: Node) -> set[str]:
        return {name for name in find_names(node) if name in overlay.table.by_name}

    def is_compound(node: Node) -> bool:
        is_lagged = isinstance(node, Call) and node.function in ("lag", "diff")
        return is_lagged or len(find_columns(node)) > 1

    if len(set(expressions)) > 1:
        for subtree in reversed(list(filter(is_compound, walk_tree(expressions[0])))):  # the innermost first
            names: dict[Node, Node] = {subtree: Name(format_label(subtree))}
            substituted = [rewrite_tree(expression, names.get) for expression in expressions]
            if not any(find_columns(expression) - {format_label(subtree)} for expression in substituted):
                return substituted, subtree
    return None


def _reduce_to_one_column(expressions: list[Node], overlay: Overlay) -> tuple[list[Node], str | None]:
    """Inline computed columns until all `expressions` use one column. Return them with its name, or None.

    A computed log_y is thus equivalent to log(y), and gets its Jacobian.
    """
    columns, pending = overlay.table.by_name, list(overlay.definitions)
    while True:
        expressions = [unwrap_identity(expression) for expression in expressions]
        names = {name for expression in expressions for name in find_names(expression) if name in columns}
        if len(names) == 1:
            name = names.pop()
            return expressions, None if columns[name].kind == "factor" else name
        while pending and (pending[-1] not in names or columns[pending[-1]].kind == "factor"):
            pending.pop()
        if not pending:
            return expressions, None
        name = pending.pop()
        definition = substitute_aggregates(overlay.definitions[name], overlay.aggregates)
        substitutions: dict[Node, Node] = {Name(name): definition}
        expanded = [rewrite_tree(expression, substitutions.get) for expression in expressions]
        if any(next(islice(walk_tree(expression), _MAX_NODE_COUNT + 1, None), None) for expression in expanded):
            return expressions, None
        expressions = expanded


def _build_response(name: str, values: FloatArray, g: ResponseTransform) -> Response:
    if isinstance(g.node, Name):
        zeros = np.broadcast_to(0.0, len(values))
        return Response(name, values, g.source, zeros, np.positive, np.positive, _get_unit_slope)
    try:
        slopes = g.compute_slope(g.source)
    except NotDifferentiableError:
        return Response(name, values)
    if not g.is_monotone(slopes):
        return Response(name, values)
    with np.errstate(all="ignore"):
        log_slope, kind = np.log(np.abs(slopes)), _classify_transform(slopes, g.source)
    return Response(name, values, g.source, log_slope, g.apply_forward, g.apply_inverse, g.compute_slope, kind)


def _get_unit_slope(y: FloatArray) -> FloatArray:
    return np.ones(np.shape(y))


def _classify_transform(slopes: FloatArray, source: FloatArray) -> Literal["linear", "log", "other"]:
    def is_constant(values: FloatArray) -> bool:
        return bool(np.ptp(values) <= RELATIVE_TOLERANCE * abs(values[0]) < np.inf)

    return "linear" if is_constant(slopes) else "log" if is_constant(slopes * source) else "other"
