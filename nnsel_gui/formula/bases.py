"""Polynomial and spline columns, as R's poly(), bs() and ns() make them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from nnsel_gui.core.arrays import FloatArray
from nnsel_gui.core.errors import InputError
from nnsel_gui.core.scaling import compute_binary_scale
from nnsel_gui.data.expressions.arguments import ConstantArguments
from nnsel_gui.data.expressions.syntax import Call, format_expression
from nnsel_gui.formula.terms import MAX_COLUMN_COUNT
from nnsel_gui.i18n import Message, join_sentences

_MAX_DEGREE = 25
_CUBIC_DEGREE = 3


@dataclass(frozen=True, eq=False)
class Basis:
    call: Call
    x: FloatArray  # on the rows in use, which fix the knots and scalings

    @cached_property
    def column_count(self) -> int:
        """Computed from the arguments alone, so that an oversized basis is rejected before allocation."""
        options = ConstantArguments(self.call)
        if self.call.function == "poly":
            return options.get_integer("degree", 1, 1, _MAX_DEGREE)
        min_df = _count_columns_without_knots(self.call)
        if "knots" in options or "df" not in options:
            return min_df + len(options.get_numbers("knots"))
        return options.get_integer("df", min_df, min_df, MAX_COLUMN_COUNT)

    @cached_property
    def column_builder(self) -> Callable[[FloatArray], list[FloatArray]]:
        """The function that evaluates the basis columns at any values of x."""
        call, x, column_count = self.call, self.x, self.column_count
        if call.function != "poly":
            return _build_spline(call, x, column_count)
        if ConstantArguments(call).get_flag("raw"):
            return lambda new_x: [new_x**power for power in range(1, column_count + 1)]
        if len(np.unique(x[:1000])) <= column_count and len(np.unique(x)) <= column_count:
            term, count = format_expression(call), column_count + 1
            raise InputError(Message(t"{term} needs at least {count} distinct values."))
        return _build_orthogonal_polynomials(x, column_count)


def _build_orthogonal_polynomials(x: FloatArray, degree: int) -> Callable[[FloatArray], list[FloatArray]]:
    """Use the three-term recurrence, with `x` scaled to [−1, 1] so that no power overflows."""
    centre = x.mean()
    scale = np.abs(x - centre).max()
    constant = 1 / np.sqrt(len(x))
    means: list[float] = []
    norms = [0.0]

    def build_columns(new_x: FloatArray) -> list[FloatArray]:
        u = (new_x - centre) / scale
        polynomials = [np.zeros_like(u), np.full_like(u, constant)]
        for index in range(degree):
            is_fitting = index == len(means)
            column = u * polynomials[-1]
            if is_fitting:
                means.append(float(column @ polynomials[-1]))
            column -= means[index] * polynomials[-1] + norms[index] * polynomials[-2]
            if is_fitting:
                norms.append(float(np.linalg.norm(column)))
            column /= norms[index + 1]
            polynomials.append(column)
        return polynomials[2:]

    build_columns(x)  # fills in the means and norms
    return build_columns


def _count_columns_without_knots(call: Call) -> int:
    options = ConstantArguments(call)
    degree = options.get_integer("degree", _CUBIC_DEGREE, 1, _MAX_DEGREE) if call.function == "bs" else 1
    return degree + options.get_flag("intercept")


def _build_spline(call: Call, x: FloatArray, column_count: int) -> Callable[[FloatArray], list[FloatArray]]:
    from scipy.interpolate import BSpline

    options, term = ConstantArguments(call), format_expression(call)
    boundary_knots = options.get_numbers("Boundary.knots") or [float(x.min()), float(x.max())]
    if len(boundary_knots) != 2 or boundary_knots[0] == boundary_knots[1]:
        raise InputError(Message(t"{term} needs two distinct boundary knots or values."))
    low, high = boundary_knots
    interior_knots, x_in_range = options.get_numbers("knots"), x[(low <= x) & (x <= high)]
    if (knot_count := column_count - _count_columns_without_knots(call)) > len(interior_knots) and len(x_in_range):
        interior_knots = list(np.quantile(x_in_range, np.arange(1, knot_count + 1) / (knot_count + 1)))
    if len(interior_knots) < knot_count or not all(low < knot < high for knot in interior_knots):
        message = Message(t"{term} has a knot that is not inside the range of the data, {low:g} to {high:g}.")
        advice = Message("Move the knot.") if "knots" in options else Message("Lower df or give the knots.")
        raise InputError(join_sentences(message, advice))
    degree = options.get_integer("degree", _CUBIC_DEGREE, 1, _MAX_DEGREE)
    knots = np.array([*[low] * (degree + 1), *interior_knots, *[high] * (degree + 1)])
    scale = compute_binary_scale(knots)  # second derivatives are in units of 1 / x²
    knots, low, high = knots / scale, low / scale, high / scale
    coefficients = np.eye(len(knots) - degree - 1)[:, 0 if options.get_flag("intercept") else 1 :]
    is_natural = call.function == "ns"
    if is_natural:
        # Keep the combinations that have no curvature at either end.
        curvature = BSpline(knots, coefficients, degree)([low, high], nu=2)
        coefficients = coefficients @ np.linalg.qr(curvature.T, mode="complete")[0][:, 2:]
    spline = BSpline(knots, coefficients, degree)

    def build_columns(new_x: FloatArray) -> list[FloatArray]:
        new_x = new_x / scale
        clipped = np.clip(new_x, low, high) if is_natural else new_x
        values = spline(clipped)
        if is_natural and (is_outside := clipped != new_x).any():
            values[is_outside] += spline(clipped[is_outside], nu=1) * (new_x - clipped)[is_outside, None]
        return list(np.ascontiguousarray(values.T))

    return build_columns
