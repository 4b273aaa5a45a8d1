"""The operators and functions, with R's rules for missing values."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import reduce
from typing import Any

import numpy as np

from nnsel_gui.core.arrays import BoolArray, FloatArray, IntArray
from nnsel_gui.data.cells import recode_factor
from nnsel_gui.data.expressions.syntax import Node, format_expression
from nnsel_gui.data.expressions.values import ExpressionValue, MissingMask, collect_masks, merge_masks


def _compute_log(x: FloatArray, base: FloatArray | None = None) -> FloatArray:
    return np.log(x) if base is None else np.log(x) / np.log(base)


def _round_half_even(x: FloatArray, digits: FloatArray | float = 0.0) -> FloatArray:
    """Round as R does: to the nearer of the two floating-point candidates, with ties to even."""
    scale = 10.0 ** np.rint(digits)
    floored = np.floor(x * scale)
    down, up = floored / scale, np.ceil(x * scale) / scale
    return np.where((x - down < up - x) | ((x - down == up - x) & (floored % 2 == 0)), down, up)


def compute_rms(values: FloatArray) -> float:
    """Return the root mean square with divisor n − 1: the standard deviation, if `values` are centred."""
    scale = np.abs(values).max()
    return float(scale * np.sqrt(np.square(values / scale).sum() / (len(values) - 1))) if scale else 0


ELEMENTWISE: dict[str, Callable[..., FloatArray]] = {
    "log": _compute_log, "log2": np.log2, "log10": np.log10, "log1p": np.log1p, "exp": np.exp,
    "sqrt": np.sqrt, "abs": np.abs, "sin": np.sin, "cos": np.cos, "floor": np.floor,
    "ceiling": np.ceil, "round": _round_half_even, "pmin": np.minimum, "pmax": np.maximum,
}  # fmt: skip
ARITHMETIC: dict[str, Callable[..., FloatArray]] = {
    "+": np.add, "-": np.subtract, "*": np.multiply, "/": np.divide, "^": np.power,
    "%%": np.mod, "%/%": np.floor_divide,
}  # fmt: skip
COMPARISONS: dict[str, Callable[..., BoolArray]] = {
    "==": np.equal, "!=": np.not_equal, "<": np.less, "<=": np.less_equal, ">": np.greater,
    ">=": np.greater_equal,
}  # fmt: skip
REFLECTED_COMPARISONS = {"==": "==", "!=": "!=", "<": ">", "<=": ">=", ">": "<", ">=": "<="}
AGGREGATES: dict[str, Callable[[FloatArray], Any]] = {
    "mean": np.mean, "median": np.median, "min": np.min, "max": np.max,
    "sd": lambda values: compute_rms(values - values.mean()),
}  # fmt: skip


def apply_function(
    function: Callable[..., FloatArray], operands: Sequence[ExpressionValue], node: Node
) -> ExpressionValue:
    with np.errstate(all="ignore"):
        return mask_undefined(function(*(operand.values for operand in operands)), operands, node)


def mask_undefined(result: FloatArray, operands: Sequence[ExpressionValue], node: Node) -> ExpressionValue:
    """Mask the rows where `result`, the value of `node`, is not finite although no operand is missing."""
    result, masks = np.asarray(result), collect_masks(operands)
    finite = np.isfinite(result)
    if not finite.all():
        undefined = ~(finite | _find_missing_rows(operands))
        if undefined.any():
            masks += (MissingMask("undefined", format_expression(node), np.asarray(undefined)),)
            result = np.where(finite, result, np.nan)
    return ExpressionValue(result, masks=masks)


def apply_unary(operator: str, operand: ExpressionValue) -> ExpressionValue:
    if operator == "!":
        return build_condition(operand.values == 0, operand)
    return ExpressionValue(np.asarray(-operand.values) if operator == "-" else operand.values, masks=operand.masks)


def apply_binary(operator: str, left: ExpressionValue, right: ExpressionValue, node: Node) -> ExpressionValue:
    if operator in ARITHMETIC:
        return apply_function(ARITHMETIC[operator], (left, right), node)
    # One false operand determines &, and one true operand determines |, even if the other is missing.
    dominant = operator == "|"
    is_determined = _has_truth_value(left, dominant) | _has_truth_value(right, dominant)
    fallback = np.where(left.missing | right.missing, np.nan, not dominant)
    values = np.where(is_determined, dominant, fallback)
    return ExpressionValue(values, "condition", masks=collect_masks([left, right])).prune_masks()


def build_condition(is_true: BoolArray, *operands: ExpressionValue) -> ExpressionValue:
    values = np.where(_find_missing_rows(operands), np.nan, is_true)
    return ExpressionValue(values, "condition", masks=collect_masks(operands))


def apply_ifelse(test: ExpressionValue, yes: ExpressionValue, no: ExpressionValue) -> ExpressionValue:
    branch_masks = (
        *_restrict_masks(yes.masks, _has_truth_value(test, True)),
        *_restrict_masks(no.masks, _has_truth_value(test, False)),
    )
    masks = merge_masks((*test.masks, *branch_masks))
    if "factor" not in (yes.kind, no.kind):
        values = np.where(test.missing, np.nan, np.where(test.values, yes.values, no.values))
        return ExpressionValue(values, yes.kind if yes.kind == no.kind else "number", masks=masks)
    yes, no = yes.to_factor("ifelse()"), no.to_factor("ifelse()")
    levels = tuple(sorted({*yes.levels, *no.levels}, key=lambda level: (level.casefold(), level)))
    codes = np.where(test.values, *(recode_factor(v.values, v.levels, levels) for v in (yes, no)))
    return ExpressionValue(np.where(test.missing, -1, codes).astype(np.int32), "factor", levels, masks)


def apply_lag(value: ExpressionValue, predecessors: IntArray, subject: str) -> ExpressionValue:
    """Take `value` from each row's entry in `predecessors`, where −1 is no row. `subject` labels the masks."""
    masks = [MissingMask("lag", subject, predecessors < 0)]
    for mask in value.masks:
        rows = np.broadcast_to(mask.rows, len(predecessors))[predecessors] & (predecessors >= 0)
        masks.append(replace(mask, subject=mask.subject if mask.cause == "invalid" else subject, rows=rows))
    values = np.where(predecessors < 0, -1 if value.kind == "factor" else np.nan, value.values[predecessors])
    return replace(value, values=values, masks=merge_masks(masks))


def _restrict_masks(masks: Iterable[MissingMask], rows: BoolArray) -> list[MissingMask]:
    return [replace(mask, rows=np.asarray(mask.rows & rows)) for mask in masks]


def _has_truth_value(value: ExpressionValue, truth: bool) -> BoolArray:
    return (value.values != 0) & ~value.missing if truth else value.values == 0


def _find_missing_rows(operands: Sequence[ExpressionValue]) -> BoolArray:
    return reduce(np.logical_or, (operand.missing for operand in operands), np.array(False))
