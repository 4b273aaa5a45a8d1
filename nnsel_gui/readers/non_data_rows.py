"""Detects non-data rows within the data: repeated headers, subtotals and a leading total."""

import re
from collections.abc import Sequence

import numpy as np

from nnsel_gui.core.arrays import IntArray
from nnsel_gui.i18n import Message
from nnsel_gui.readers.cells import quote_cell
from nnsel_gui.readers.context import ReadContext
from nnsel_gui.readers.footer import get_summary_label
from nnsel_gui.readers.raw_columns import RawColumn

_SUBTOTAL = re.compile(
    r"sub-?total\b.*|sous-total.*|zwischensumme.*|小[计計]|(?!grand).+ (?:total|ergebnis)", re.IGNORECASE
)
_MAX_LABEL_COUNT = 20_000  # a column with more distinct texts holds ids


def find_repeated_headers(raw_columns: Sequence[RawColumn], context: ReadContext) -> IntArray:
    """Return the rows that repeat the header, as in concatenated files or paginated output."""
    named = [raw for raw in raw_columns if raw.name]
    key_column = min((raw for raw in named if raw.texts), key=lambda r: len(r.texts), default=None)
    if len(named) < 2 or key_column is None or key_column.name not in key_column.texts:
        return np.arange(0)
    candidates = key_column.find_rows([key_column.texts.index(key_column.name)]).tolist()
    rows = [row for row in candidates if all(raw.get_text(row) == raw.name for raw in named)]
    if count := len(rows):
        context.notes.append(
            Message(t"{count} repeated header was skipped.", t"{count} repeated headers were skipped.", count=count)
        )
    return np.array(rows, dtype=int)


@np.errstate(over="ignore", invalid="ignore")
def find_subtotal_rows(
    label_columns: Sequence[RawColumn], numeric_columns: Sequence[RawColumn], context: ReadContext
) -> IntArray:
    """Return the rows that are labelled as totals and equal the sums of their groups."""
    for label in (raw for raw in label_columns if len(raw.texts) < _MAX_LABEL_COUNT):
        rows = label.find_rows([code for code, t in enumerate(label.texts) if _SUBTOTAL.fullmatch(t)])
        groups = [slice(start, end) for start, end in zip([0, *rows + 1], rows, strict=False)]
        if not groups and not context.options.first_row and get_summary_label(label, 0):
            rows, groups = np.arange(1), [slice(1, None)]
        if groups and any(_are_sums(raw, rows, groups, context) for raw in numeric_columns):
            count, text = len(rows), quote_cell(label.get_text(rows[0]))
            context.notes.append(
                Message(
                    t"{count} row of totals, {text}, was skipped.",
                    t"{count} rows of totals, such as {text}, were skipped.",
                    count=count,
                )
            )
            return rows
    return np.arange(0)


def _are_sums(raw: RawColumn, rows: IntArray, groups: list[slice], context: ReadContext) -> bool:
    if all(len(raw.numbers[group]) < 2 for group in groups):
        return False
    for numbers in raw.iter_numeric_values(context.options.decimal):
        sums = np.array([np.nansum(numbers[group]) for group in groups])
        if sums.any() and np.allclose(numbers[rows], sums, rtol=1e-4, atol=0):
            return True
    return False
