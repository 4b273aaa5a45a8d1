"""Recognises the columns that may label groups or units, and codes their levels."""

import numpy as np

from nnsel_gui.core.arrays import IntArray
from nnsel_gui.data.table import Column
from nnsel_gui.data.time_columns import is_whole, split_words

_IDENTIFIER_WORDS = frozenset([
    "id", "code", "nr", "group", "cluster", "unit", "school", "class", "classroom", "teacher", "firm", "company",
    "state", "country", "county", "district", "region", "city", "village", "site", "centre", "center", "hospital",
    "subject", "participant", "patient", "person", "individual", "household", "family", "block", "plot", "batch",
    "litter", "store", "team", "industry", "animal", "farm", "replicate", "event",
])  # fmt: skip
_MAX_LOOKUP_RATIO = 8  # of the range of integer codes to the row count


def is_identifier_name(name: str) -> bool:
    """Return whether `name` is an identifier's, such as school, firm_id or schoolid, but not class_size."""
    words = {
        word.removesuffix("id") if word.removesuffix("id") in _IDENTIFIER_WORDS else word for word in split_words(name)
    }
    return bool(words) and (words <= _IDENTIFIER_WORDS or not words.isdisjoint({"id", "code"}))


def is_label_column(column: Column) -> bool:
    """Return whether `column` is a factor, or holds whole numbers that may be codes."""
    return not column.issue and (column.kind == "factor" or is_whole(column.values))


def encode_levels(column: Column, rows: IntArray | slice = slice(None), sort_labels: bool = False) -> IntArray:
    """Code the values of `column` on `rows` from 0, with no code unused. A missing value is the last code.

    Numbers are coded in ascending order. So are a factor's labels if `sort_labels`, which makes the codes
    independent of the file's row order and of the reference level.
    """
    values = column.values[rows]
    if column.kind == "factor":
        ranks = np.arange(len(column.levels) + 1)
        if sort_labels:
            ranks[sorted(range(len(column.levels)), key=column.levels.__getitem__)] = np.arange(len(column.levels))
        return compress_codes(ranks[values])
    low, high = values.min(initial=np.inf), values.max(initial=-np.inf)
    if np.isfinite([low, high]).all() and high - low <= _MAX_LOOKUP_RATIO * len(values):
        offsets = values - low
        if np.array_equal(codes := offsets.astype(np.intp), offsets):
            return compress_codes(codes)
    return np.unique(values, return_inverse=True)[1]


def compress_codes(codes: IntArray) -> IntArray:
    """Renumber small non-negative `codes` from 0, in their order, so that none is unused."""
    is_used = np.bincount(codes) > 0
    return codes if is_used.all() else (np.cumsum(is_used) - 1)[codes]


def count_runs(codes: IntArray) -> int:
    """Count the runs of equal consecutive `codes`."""
    return 1 + int(np.count_nonzero(codes[1:] != codes[:-1]))
