"""The rows in use, and the cause of each dropped row."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from nnsel_gui.core.arrays import BoolArray
from nnsel_gui.core.errors import InputError
from nnsel_gui.data.edits import Edits
from nnsel_gui.data.expressions.evaluator import ExpressionEvaluator
from nnsel_gui.data.expressions.parser import parse_expression
from nnsel_gui.data.expressions.syntax import Name
from nnsel_gui.data.expressions.values import ExpressionValue, MissingMask, check_masks
from nnsel_gui.data.overlay import check_columns, check_rows
from nnsel_gui.data.table import Table
from nnsel_gui.data.time_index import DEFAULT_CHOICE, IndexChoice, build_time_index
from nnsel_gui.i18n import Message, join_sentences

_MAX_CAUSE_COUNT = 6  # in a note


@dataclass(frozen=True)
class DroppedRows:
    """The rows dropped for one cause. Each row is counted once, under its first cause."""

    cause: str  # excluded, filter, weight, missing, lag, or other for several of the last two
    subject: str  # the column or expression, if the cause has one
    count: int

    @property
    def note(self) -> Message:
        count, name = self.count, self.subject
        match self.cause:
            case "excluded":
                return Message(t"{count} row is excluded.", t"{count} rows are excluded.", count=count)
            case "filter":
                return Message(t"{count} row is filtered out.", t"{count} rows are filtered out.", count=count)
            case "weight":
                return Message(t"{count} row has zero weight.", t"{count} rows have zero weight.", count=count)
            case "missing":
                return Message(
                    t"{count} row is dropped because {name} is missing.",
                    t"{count} rows are dropped because {name} is missing.",
                    count=count,
                )
            case "lag":
                return Message(t"{count} row is lost to {name}.", t"{count} rows are lost to {name}.", count=count)
        return Message(t"{count} more row is incomplete.", t"{count} more rows are incomplete.", count=count)


@dataclass(frozen=True, eq=False)
class RowSelection:
    included: BoolArray
    excluded: BoolArray  # by the user, row by row
    dropped_rows: tuple[DroppedRows, ...] = ()

    @property
    def row_count(self) -> int:
        return len(self.included) - sum(dropped.count for dropped in self.dropped_rows)

    @property
    def note(self) -> Message:
        """The number of rows in use, then one sentence for each cause of dropped rows."""
        causes, used, total = list(self.dropped_rows), self.row_count, len(self.included)
        if len(causes) > _MAX_CAUSE_COUNT:
            other_count = sum(dropped.count for dropped in causes[_MAX_CAUSE_COUNT - 1 :])
            causes[_MAX_CAUSE_COUNT - 1 :] = [DroppedRows("other", "", other_count)]
        summary = Message(t"{used} of {total} row used.", t"{used} of {total} rows used.", count=total)
        return join_sentences(summary, *(dropped.note for dropped in causes))

    def drop_rows(self, rows: BoolArray, cause: str, subject: str = "") -> RowSelection:
        count = int(np.count_nonzero(self.included & rows))
        if not count:
            return self
        dropped = DroppedRows(cause, subject, count)
        return replace(self, included=self.included & ~rows, dropped_rows=(*self.dropped_rows, dropped))

    def drop_missing_rows(self, masks: Iterable[MissingMask]) -> RowSelection:
        selection = self
        for mask in masks:
            if not mask.is_error:
                rows = np.broadcast_to(mask.rows, self.included.shape)
                selection = selection.drop_rows(rows, mask.cause, mask.subject)
        return selection


def select_rows(table: Table, edits: Edits, choice: IndexChoice = DEFAULT_CHOICE) -> RowSelection:
    """Apply the exclusions, filters and weights of `edits` to `table`. A filter's lags follow `choice`."""
    check_rows(edits.excluded, table)
    excluded = np.zeros(table.row_count, bool)
    excluded[list(edits.excluded)] = True
    selection = RowSelection(np.ones(table.row_count, bool), excluded).drop_rows(excluded, "excluded")
    evaluator = ExpressionEvaluator(table, get_time_index=lambda: build_time_index(table, choice, ~excluded))
    if edits.filters:
        conditions = [_evaluate_filter(text, evaluator) for text in edits.filters]
        failed, unknown = np.zeros((2, table.row_count), bool)
        for condition in conditions:
            failed |= condition.values == 0
            unknown |= condition.missing
        for condition in conditions:
            # A filter may be undefined on a row that another filter rejects.
            check_masks(condition.masks, selection.included & ~failed)
        selection = selection.drop_rows(failed | unknown, "filter")
    if edits.weights is not None:
        check_columns([edits.weights], table.by_name)
        selection = _apply_weights(selection, edits.weights, evaluator.evaluate_node(Name(edits.weights)))
    return selection


def _evaluate_filter(text: str, evaluator: ExpressionEvaluator) -> ExpressionValue:
    value = evaluator.evaluate_column(parse_expression(text))
    # A column of zeros and ones, such as a computed condition, is also valid.
    if value.kind == "factor" or not np.isin(value.values[~value.missing], (0, 1)).all():
        raise InputError(Message(t"The filter {text} is not true or false. Use a comparison, as in x > 0."))
    return value


def _apply_weights(selection: RowSelection, name: str, weights: ExpressionValue) -> RowSelection:
    if weights.kind != "number":
        raise InputError(Message(t"Weights must be numbers, and {name} is not a numeric column."))
    check_masks(weights.masks, selection.included)
    if count := len(rows := np.flatnonzero(selection.included & (weights.values < 0))):
        raise InputError(
            Message(
                t"Weights can't be negative, as {name} is on row {rows:row}.",
                t"Weights can't be negative, as {name} is on rows {rows:row}.",
                count=count,
            )
        )
    return selection.drop_rows(weights.values == 0, "weight").drop_missing_rows(weights.masks)
