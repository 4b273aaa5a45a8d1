"""An expression of one column as a function g, with its derivative and inverse."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from nnsel_gui.core.arrays import FloatArray
from nnsel_gui.data.expressions.derivatives import compute_derivative
from nnsel_gui.data.expressions.evaluator import ExpressionEvaluator
from nnsel_gui.data.expressions.signatures import bind_arguments
from nnsel_gui.data.expressions.syntax import Call, Name, Node, OperatorChain, UnaryOp, find_names, get_children
from nnsel_gui.data.table import Column, Table

_INVERSES: dict[str, Callable[[FloatArray], FloatArray]] = {
    "I": np.positive, "as.numeric": np.positive, "log": np.exp, "log2": np.exp2,
    "log10": lambda z: 10.0**z, "log1p": np.expm1, "exp": np.log,
    "sqrt": lambda z: np.where(z >= 0, z * z, np.nan),
}  # fmt: skip
RELATIVE_TOLERANCE = 1e-13


@dataclass(frozen=True, eq=False)
class ResponseTransform:
    node: Node
    name: str
    source: FloatArray  # the data, which select the branch of an inverse such as that of y^2

    def apply_forward(self, y: FloatArray) -> FloatArray:
        return self._create_evaluator(y).evaluate_node(self.node).values.reshape(np.shape(y))

    def compute_slope(self, y: FloatArray) -> FloatArray:
        evaluator = self._create_evaluator(y)
        with np.errstate(all="ignore"):
            slopes = compute_derivative(self.node, self.name, evaluator)
        undefined = evaluator.evaluate_node(self.node).missing
        return np.where(undefined, np.nan, slopes).reshape(np.shape(y))

    def apply_inverse(self, z: FloatArray) -> FloatArray:
        z = np.asarray(z, float)
        with np.errstate(all="ignore"):
            y = self._invert_symbolically(z)
            y = self._invert_numerically(z) if y is None else y
        return np.where(np.isfinite(y), y, np.nan)

    def is_monotone(self, slopes: FloatArray) -> bool:
        """Whether g is monotone on the data. The signs of `slopes` don't suffice: 1/y decreases on both sides of 0."""
        if (slopes > 0).any() == (slopes < 0).any():
            return False
        values = self.apply_forward(np.sort(self.source))
        increments = np.diff(values) if (slopes > 0).any() else -np.diff(values)
        return bool((increments >= -RELATIVE_TOLERANCE * np.abs(values[1:])).all())

    def _create_evaluator(self, y: Any) -> ExpressionEvaluator:
        column = Column(self.name, np.ravel(y).astype(float, copy=False))
        return ExpressionEvaluator(Table((column,), content_id=""))

    def _invert_symbolically(self, z: FloatArray) -> FloatArray | None:
        """Invert the operations from the outermost inwards. Return None unless y appears exactly once."""
        evaluator = self._create_evaluator(self.source.mean())
        node = self.node
        while not isinstance(node, Name):
            if sum(self.name in find_names(child) for child in get_children(node)) != 1:
                return None
            if isinstance(node, UnaryOp):
                z, node = -z if node.operator == "-" else z, node.operand
            elif isinstance(node, OperatorChain):
                z, node = self._invert_chain(node, z, evaluator)
            elif isinstance(node, Call) and node.function in _INVERSES and len(get_children(node)) == 1:
                z, node = _INVERSES[node.function](z), bind_arguments(node)["x"]
            else:
                return None
        return z

    def _invert_chain(
        self, chain: OperatorChain, z: FloatArray, evaluator: ExpressionEvaluator
    ) -> tuple[FloatArray, Node]:
        """Solve `chain` = `z` for the operand that contains y. Return its value and its node."""
        operands, operators = chain.operands, chain.operators
        index = next(index for index, operand in enumerate(operands) if self.name in find_names(operand))
        reference_value = evaluator.evaluate_node(operands[index]).values
        for operator, operand in reversed(list(chain.operations)[index:]):
            z = _RIGHT_INVERSES[operator](z, evaluator.evaluate_node(operand).values, reference_value)
        if index:
            left_operand = OperatorChain(operands[:index], operators[: index - 1]) if index > 1 else operands[0]
            z = _LEFT_INVERSES[operators[index - 1]](z, evaluator.evaluate_node(left_operand).values, reference_value)
        return z, operands[index]

    def _invert_numerically(self, z: FloatArray) -> FloatArray:
        from scipy.optimize.elementwise import find_root

        grid, values = self._grid
        right = np.clip(np.searchsorted(values, z), 1, len(grid) - 1)
        bracket = grid[right - 1], grid[right]
        result = find_root(
            lambda y, target: self.apply_forward(y) - target, (np.minimum(*bracket), np.maximum(*bracket)), args=(z,)
        )
        return np.where(result.success, result.x, np.nan)

    @cached_property
    def _grid(self) -> tuple[FloatArray, FloatArray]:
        """Points y that span the monotone interval around the data, and g(y), in ascending order of g."""
        inner = np.unique(np.quantile(self.source, np.linspace(0, 1, 65)))
        sign = 1.0 if np.diff(self.apply_forward(inner[[0, -1]]))[0] > 0 else -1.0
        spread = inner[-1] - inner[0]
        below, above = (self._extend_grid(inner[0], -spread, -sign), self._extend_grid(inner[-1], spread, sign))
        grid = np.array([*below[::-1], *inner, *above])[:: int(sign)]
        return grid, self.apply_forward(grid)

    def _extend_grid(self, y: float, step: float, sign: float) -> list[float]:
        """Step outwards from `y` while g stays monotone, shrinking `step` near the end of the interval."""
        points, value = [], self.apply_forward(np.array(y))
        for _ in range(300):
            near_value, far_value = self.apply_forward(y + step * np.array([0.999, 1.0]))
            if sign * value < sign * near_value < sign * far_value:
                y, value, step = y + step, far_value, step * 4
                points.append(y)
            else:
                step /= 4
        return points


def _mask_opposite_sign(values: FloatArray, reference: FloatArray) -> FloatArray:
    return np.where(values * reference >= 0, values, np.nan)


def _invert_power(z: FloatArray, power: FloatArray, reference: FloatArray) -> FloatArray:
    """Solve x ** `power` = `z` for x with the sign of `reference`, or of `z` for a positive odd power."""
    if power > 0 and power % 2 == 1:
        return np.sign(z) * np.abs(z) ** (1 / power)
    sign = np.where(reference < 0, -1.0, 1.0)
    magnitude = z * sign**power
    return np.where(magnitude >= 0, sign * np.abs(magnitude) ** (1 / power), np.nan)


# The inverses of operations whose right operand is a constant c. `_LEFT_INVERSES` has c on the left.
_RIGHT_INVERSES: dict[str, Callable[[FloatArray, FloatArray, FloatArray], FloatArray]] = {
    "+": lambda z, c, _: z - c,
    "-": lambda z, c, _: z + c,
    "*": lambda z, c, _: z / c,
    "/": lambda z, c, _: z * c,
    "^": _invert_power,
}
_LEFT_INVERSES = _RIGHT_INVERSES | {
    "-": lambda z, c, _: c - z,
    "/": lambda z, c, reference: _mask_opposite_sign(c / z, reference),
    "^": lambda z, c, _: np.log(z) / np.log(c),
}
