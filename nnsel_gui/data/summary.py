"""A column's summary statistics, histogram and sort order."""

from dataclasses import dataclass, replace

import numpy as np

from nnsel_gui.core.arrays import BoolArray, FloatArray, IntArray
from nnsel_gui.data.expressions.operations import compute_rms
from nnsel_gui.data.level_order import build_sort_keys, sort_unique_levels
from nnsel_gui.data.similar_levels import SimilarLevels, find_similar_levels
from nnsel_gui.data.table import Column

_MAX_BIN_COUNT = 14


@dataclass(frozen=True)
class ColumnSummary:
    valid_count: int
    missing_count: int
    distinct_count: int = 0
    bin_counts: tuple[int, ...] = ()  # a histogram, or a factor's counts by level
    # Number and date columns only.
    mean: float = np.nan
    sd: float = np.nan
    quartiles: tuple[float, ...] = (np.nan,) * 5  # with the minimum and maximum
    # Factors only.
    reference: str = ""
    most_common: tuple[tuple[str, int], ...] = ()
    similar_levels: SimilarLevels | None = None  # on any row, in use or not


def summarise_column(column: Column, row_mask: BoolArray) -> ColumnSummary:
    """Summarise the rows of `column` where `row_mask` is true."""
    values = column.values if row_mask.all() else column.values[row_mask]
    valid = values[values >= 0 if column.kind == "factor" else np.isfinite(values)]
    missing_count = len(values) - len(valid)
    if not len(valid):
        return ColumnSummary(0, missing_count)
    if column.kind == "factor":
        summary = _summarise_factor(valid, column.levels, missing_count)
        return replace(summary, similar_levels=find_similar_levels(column))
    valid.sort()
    with np.errstate(all="ignore"):
        mean = float(valid.mean())
        sd = compute_rms(valid - mean) if len(valid) > 1 else np.nan
        positions = np.linspace(0, len(valid) - 1, 5)
        lower, upper = valid[np.floor(positions).astype(int)], valid[np.ceil(positions).astype(int)]
        quartiles = lower * (1 - positions % 1) + upper * (positions % 1)
    distinct_count = 1 + int(np.count_nonzero(valid[1:] != valid[:-1]))
    bin_counts = compute_histogram(valid, _MAX_BIN_COUNT)[1]
    return ColumnSummary(
        len(valid), missing_count, distinct_count, tuple(bin_counts.tolist()), mean, sd, tuple(quartiles.tolist())
    )


def compute_histogram(sorted_values: FloatArray, max_bin_count: int) -> tuple[FloatArray, IntArray]:
    """Return the bin edges and counts. Integers in a narrow range get one bin each."""
    low, high = float(sorted_values[0]), float(sorted_values[-1])
    if low == high or (high - low < max_bin_count and not (sorted_values % 1).any()):
        edges = low - 0.5 + np.arange(int(high - low) + 2)
    else:
        fractions = np.linspace(0, 1, min(max_bin_count, 2 + int(np.sqrt(len(sorted_values)))) + 1)
        edges = low * (1 - fractions) + high * fractions
    return edges, np.diff([0, *np.searchsorted(sorted_values, edges[1:-1]), len(sorted_values)])


def compute_sort_order(column: Column, descending: bool) -> IntArray:
    """Return the row indices sorted by value, with ties in file order and missing values last."""
    keys = column.values
    if column.kind == "factor":
        _, ranks = sort_unique_levels(column.levels, build_sort_keys(column.levels))
        keys = np.append(ranks, np.nan)[keys]
    return np.argsort(-keys if descending else keys, kind="stable")


def _summarise_factor(codes: IntArray, levels: tuple[str, ...], missing_count: int) -> ColumnSummary:
    counts = np.bincount(codes)
    used_codes = np.flatnonzero(counts)
    top_codes = used_codes[np.argsort(-counts[used_codes], kind="stable")[:_MAX_BIN_COUNT]]
    displayed_codes = used_codes if len(used_codes) <= _MAX_BIN_COUNT else top_codes
    return ColumnSummary(
        len(codes),
        missing_count,
        len(used_codes),
        tuple(counts[displayed_codes].tolist()),
        reference=levels[used_codes[0]],
        most_common=tuple((levels[code], int(counts[code])) for code in top_codes[:3]),
    )
