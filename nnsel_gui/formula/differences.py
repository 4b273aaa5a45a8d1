"""Rewrites a model of a difference as a model of the level, with the lagged level as an offset."""

from collections.abc import Sequence
from dataclasses import replace

from nnsel_gui.data.expressions.lags import build_lag_call, split_difference
from nnsel_gui.data.expressions.syntax import Call, Node, OperatorChain, find_names, walk_tree
from nnsel_gui.formula.terms import ExpandedFormula, unwrap_identity


def convert_to_levels(models: Sequence[ExpandedFormula]) -> list[ExpandedFormula]:
    """Rewrite diff(y) ~ x as y ~ x + offset(lag(y)), unless all responses have the same differences."""
    differences = {frozenset(filter(_is_diff, walk_tree(model.response))) for model in models}
    return list(models if len(differences) == 1 else map(_convert_model_to_levels, models))


def _convert_model_to_levels(model: ExpandedFormula) -> ExpandedFormula:
    while level_and_lag := _split_level_and_lag(model.response):
        level, lag = level_and_lag
        offsets = (*model.offsets, Call("offset", (build_lag_call(level, lag),)))
        model = replace(model, response=level, offsets=offsets)
    return model


def _split_level_and_lag(node: Node) -> tuple[Node, int] | None:
    """Return the level of which `node` is a difference, and the lag; or None if it is not a difference."""
    match node := unwrap_identity(node):
        case Call("diff"):
            return split_difference(node)
        case OperatorChain(operands, operators) if set(operators) <= {"*", "/"}:  # as in 100 * diff(log(y))
            index, *others = [index for index, operand in enumerate(operands) if find_names(operand)] or [0]
            is_divisor = index > 0 and operators[index - 1] == "/"
            if not others and not is_divisor and (level_and_lag := _split_level_and_lag(operands[index])):
                level, lag = level_and_lag
                return OperatorChain((*operands[:index], level, *operands[index + 1 :]), operators), lag
    return None


def _is_diff(node: Node) -> bool:
    return isinstance(node, Call) and node.function == "diff"
