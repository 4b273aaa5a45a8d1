"""The signs in a table's columns that its rows are a cross-section or an experiment, and so no series."""

from collections.abc import Iterator, Sequence
from itertools import combinations, islice

import numpy as np

from nnsel_gui.core.arrays import IntArray
from nnsel_gui.data.group_columns import count_runs, encode_levels
from nnsel_gui.data.table import Column
from nnsel_gui.data.time_columns import is_season_name

PROBE_ROW_COUNT = 2000  # the leading rows that rule a column out before all of it is read
_MAX_FACTOR_COUNT = 12
_MAX_ATTRIBUTE_LEVEL_COUNT = 12
_MAX_ATTRIBUTE_MODE_FRACTION = 0.9  # a rarer exception is an event, such as a strike
_MIN_ATTRIBUTE_COUNT = 3
_CYCLE_LENGTHS = (5, 7, 12)  # of calendar dummies; 12 includes 2, 3, 4 and 6


def has_row_names(columns: Sequence[Column], rows: IntArray) -> bool:
    """Return whether a column names each row in words, as with countries."""

    def is_name(label: str) -> bool:
        return sum(map(str.isalpha, label)) > 2 * sum(map(str.isdigit, label))

    unique = (c for c in columns if c.kind == "factor" and len(c.levels) >= 0.9 * len(rows))
    labels = (column.levels[:PROBE_ROW_COUNT] for column in unique)
    return any(np.mean([is_name(x) and not x[-1].isdigit() for x in names]) > 0.5 for names in labels)


def is_factorial(columns: Sequence[Column], rows: IntArray) -> bool:
    """Return whether two columns are crossed, with the same number of rows in every cell."""
    factors = (codes for _, codes in _iter_discrete_columns(columns, rows, len(rows) // 2))
    balanced = islice((codes for codes in factors if not np.ptp(np.bincount(codes))), _MAX_FACTOR_COUNT)
    for first, second in combinations(balanced, 2):
        cell_count = (int(first.max()) + 1) * (level_count := int(second.max()) + 1)
        if cell_count <= len(rows) and not np.ptp(np.bincount(first * level_count + second, minlength=cell_count)):
            return True
    return False


def has_attributes(columns: Sequence[Column], rows: IntArray) -> bool:
    """Return whether several categories change haphazardly from row to row, as those of people or houses do."""
    count = 0
    for column, codes in _iter_discrete_columns(columns, rows, _MAX_ATTRIBUTE_LEVEL_COUNT):
        is_cyclic = any(np.array_equal(codes[length:], codes[:-length]) for length in _CYCLE_LENGTHS)
        is_rare = np.bincount(codes).max() > _MAX_ATTRIBUTE_MODE_FRACTION * len(rows)
        if not is_cyclic and not is_rare and not is_sorted_by(codes):
            count += 2 if column.kind == "factor" else 1
    return count >= _MIN_ATTRIBUTE_COUNT


def has_cyclic_factor(columns: Sequence[Column], rows: IntArray, season_codes: IntArray) -> bool:
    """Return whether a column repeats with an apparent season, as a treatment in a systematic design does."""
    season_count = int(season_codes.max()) + 1
    for _, codes in _iter_discrete_columns(columns, rows, season_count):
        code_by_season = np.zeros(season_count, codes.dtype)
        code_by_season[season_codes] = codes
        if np.array_equal(code_by_season[season_codes], codes):
            return True
    return False


def is_sorted_by(codes: IntArray) -> bool:
    """Return whether `codes` change less than half as often as they would in a random order."""
    shares = np.bincount(codes) / len(codes)
    return bool(count_runs(codes) - 1 < len(codes) * (1 - shares @ shares) / 2)


def _iter_discrete_columns(
    columns: Sequence[Column], rows: IntArray, max_level_count: int
) -> Iterator[tuple[Column, IntArray]]:
    """Yield each column that is not a season and has from 2 to `max_level_count` values, with its codes."""
    probe_rows = rows[:PROBE_ROW_COUNT]
    max_probe_count = min(max_level_count, len(probe_rows) // 2)
    for column in columns:
        if not is_season_name(column.name) and len(np.unique(column.values[probe_rows])) <= max_probe_count:
            codes = encode_levels(column, rows)
            if 0 < codes.max() < max_level_count:
                yield column, codes
