"""The value of an expression, and the causes of its missing rows."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from nnsel_gui.core.arrays import BoolArray
from nnsel_gui.core.errors import InputError
from nnsel_gui.data.cells import factorize_values
from nnsel_gui.data.table import Column, InvalidColumnError
from nnsel_gui.i18n import DisplayText, Message


@dataclass(frozen=True, eq=False)
class MissingMask:
    """Rows without a usable value. "missing" and "lag" rows are dropped; the other causes are errors."""

    cause: Literal["missing", "lag", "undefined", "infinite", "invalid"]
    subject: str  # the column or expression
    rows: BoolArray  # 0-dimensional for a constant
    issue: DisplayText = ""  # of an "invalid" column

    @property
    def is_error(self) -> bool:
        return self.cause not in ("missing", "lag")

    def build_error(self, row_mask: BoolArray) -> InputError:
        """Return the error for the rows in `row_mask`, a non-empty subset of `rows`."""
        if self.cause == "invalid":
            return InvalidColumnError(self.issue, self.subject)
        name, count = self.subject, len(rows := np.flatnonzero(row_mask))
        if not row_mask.ndim:
            message = Message(t"{name} is undefined.")
        elif self.cause == "infinite":
            message = Message(
                t"{name} is infinite on row {rows:row}.", t"{name} is infinite on rows {rows:row}.", count=count
            )
        else:
            message = Message(
                t"{name} is undefined on row {rows:row}.", t"{name} is undefined on rows {rows:row}.", count=count
            )
        return InputError(message)


@dataclass(frozen=True, eq=False)
class ExpressionValue:
    """Stored as in `Column`, with conditions as 0, 1 or NaN. A constant is 0-dimensional."""

    values: NDArray[Any]
    kind: Literal["number", "factor", "date", "condition"] = "number"
    levels: tuple[str, ...] = ()
    masks: tuple[MissingMask, ...] = ()

    @property
    def missing(self) -> BoolArray:
        return self.values < 0 if self.kind == "factor" else np.isnan(self.values)

    def to_factor(self, name: str) -> ExpressionValue:
        if self.kind == "factor":
            return self
        if self.kind == "condition":
            boolean_codes = np.where(self.missing, -1, self.values).astype(np.int32)
            return ExpressionValue(boolean_codes, "factor", ("FALSE", "TRUE"), self.masks)
        codes, levels = factorize_values(self.values, self.kind, name)
        return ExpressionValue(codes, "factor", levels, self.masks)

    def prune_masks(self) -> ExpressionValue:
        """Unmask the rows that have a value after all, as from ifelse(is.na(x), 0, x)."""
        missing = self.missing
        # An invalid or infinite cell is not a missing value, so no substitute clears it.
        masks = (m if m.cause in ("invalid", "infinite") else replace(m, rows=m.rows & missing) for m in self.masks)
        return replace(self, masks=tuple(mask for mask in masks if mask.rows.any()))


def evaluate_table_column(column: Column) -> ExpressionValue:
    values, masks = column.values, []
    if column.issue:
        is_invalid = np.full(len(values), not column.invalid_cells)
        is_invalid[list(column.invalid_cells)] = True
        masks.append(MissingMask("invalid", column.name, is_invalid, column.issue))
    if not (values >= 0 if column.kind == "factor" else np.isfinite(values)).all():
        missing = column.missing & ~masks[0].rows if column.invalid_cells and masks else column.missing
        masks.append(MissingMask("missing", column.name, missing))
        if column.kind != "factor" and (infinite := np.isinf(values)).any():
            masks.append(MissingMask("infinite", column.name, infinite))
    return ExpressionValue(values, column.kind, column.levels, tuple(masks))


def collect_masks(values: Iterable[ExpressionValue]) -> tuple[MissingMask, ...]:
    return merge_masks(mask for value in values for mask in value.masks)


def merge_masks(masks: Iterable[MissingMask]) -> tuple[MissingMask, ...]:
    """Merge the masks that have the same cause and subject."""
    mask_by_key: dict[tuple[str, str], MissingMask] = {}
    for mask in masks:
        existing = mask_by_key.setdefault(key := (mask.cause, mask.subject), mask)
        if existing is not mask:
            mask_by_key[key] = replace(mask, rows=mask.rows | existing.rows)
    return tuple(mask_by_key.values())


def check_masks(masks: Iterable[MissingMask], rows: BoolArray | None) -> None:
    for mask in masks:
        if mask.is_error and (affected := mask.rows if rows is None else mask.rows & rows).any():
            raise mask.build_error(affected)
