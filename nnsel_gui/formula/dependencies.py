"""Finds the source columns and lags that an expression depends on, through computed columns."""

from collections.abc import Mapping

from nnsel_gui.data.expressions.arguments import parse_lag_arguments
from nnsel_gui.data.expressions.operations import AGGREGATES
from nnsel_gui.data.expressions.signatures import bind_arguments
from nnsel_gui.data.expressions.syntax import Call, Name, Node, get_children
from nnsel_gui.data.table import Table

_MAX_LAG_COUNT = 1000


class DependencyResolver:
    def __init__(self, table: Table, definitions: Mapping[str, Node]) -> None:
        self._columns = table.by_name
        self._dependencies: dict[str, frozenset[tuple[str, int]]] = {}
        for name, node in definitions.items():
            self._dependencies[name] = self.find_dependencies(node)

    def find_dependencies(self, node: Node) -> frozenset[tuple[str, int]]:
        """Return the (source column, lag) pairs that `node` depends on."""
        match node:
            case Name(name) if name in self._columns:
                return self._dependencies.get(name, frozenset([(name, 0)]))
            case Call() if node.function in AGGREGATES:
                return frozenset()
            case Call("lag" | "diff"):
                step, difference_order = parse_lag_arguments(node)
                offsets = [step] if node.function == "lag" else range(0, step * difference_order + 1, step)
                inner = self.find_dependencies(bind_arguments(node)["x"])
                dependencies = {(name, lag + offset) for name, lag in inner for offset in offsets}
                return frozenset(sorted(dependencies, key=lambda dependency: dependency[1])[:_MAX_LAG_COUNT])
        return frozenset().union(*map(self.find_dependencies, get_children(node)))
