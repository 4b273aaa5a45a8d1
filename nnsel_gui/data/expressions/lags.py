"""Rewrites lags of expressions as lags of single columns, which new rows can supply."""

from collections.abc import Container

from nnsel_gui.data.expressions.arguments import parse_lag_arguments
from nnsel_gui.data.expressions.signatures import CONSTANTS, bind_arguments
from nnsel_gui.data.expressions.syntax import Call, Name, Node, Number, OperatorChain, rewrite_tree


def build_lag_call(node: Node, lag: int) -> Call:
    return Call("lag", (node,) if lag == 1 else (node, Number(float(lag))))


def split_difference(difference: Call) -> tuple[Node, int]:
    """Return the expression that `difference` differences once, and the lag."""
    (lag, difference_order), level = parse_lag_arguments(difference), bind_arguments(difference)["x"]
    if difference_order > 1:
        level = Call("diff", (level, Number(float(lag)), Number(difference_order - 1.0)))
    return level, lag


def distribute_lag(call: Call, columns: Container[str]) -> Node:
    """Rewrite diff(x) as x - lag(x), and lag(log(x)) as log(lag(x)). The lag of a column is unchanged."""
    if call.function == "diff":
        level, difference_lag = split_difference(call)
        return OperatorChain((level, build_lag_call(level, difference_lag)), ("-",))
    lag = parse_lag_arguments(call)[0]

    def apply_lag(subtree: Node) -> Node | None:
        match subtree:
            case Name(name) if name in columns or name not in CONSTANTS:
                return build_lag_call(subtree, lag)
            case Call("lag"):
                return build_lag_call(bind_arguments(subtree)["x"], lag + parse_lag_arguments(subtree)[0])
        return None

    return rewrite_tree(bind_arguments(call)["x"], apply_lag)
