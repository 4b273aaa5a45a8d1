"""Decides from the residuals whether the row order is time, in a table that has no time column."""

from collections.abc import Iterator

import numpy as np

from nnsel_gui.analysis.structure import cross_sections
from nnsel_gui.analysis.structure.cross_sections import PROBE_ROW_COUNT
from nnsel_gui.analysis.structure.models import ModelSet
from nnsel_gui.analysis.structure.series import SEASON_LENGTHS, find_season
from nnsel_gui.core.arrays import BoolArray, FloatArray, IntArray
from nnsel_gui.core.linear_model.dependence import Residuals
from nnsel_gui.data.group_columns import count_runs, encode_levels, is_label_column
from nnsel_gui.data.table import Column
from nnsel_gui.data.time_columns import is_time_name

# Shuffling changes the decision if either order is taken for time, so the three levels add up to under 0.5%.
_MIN_SERIAL_Z = 2.81  # 0.25%
_TREND_ALPHA = _SEASON_ALPHA = 0.0005
_MIN_AUTOCORRELATION = 0.2
# Rows listed by region reach about 0.6 in the response or the residuals. Above this, only sorting is a rival cause.
_MAX_SPATIAL_AUTOCORRELATION = 0.75
_MIN_ROW_COUNT = 12
_MAX_UNSORTED_FRACTION = 0.02  # of the steps of a sorted column, for rows that were mistyped or added later
_MAX_DESCENT_FRACTION = 0.25  # of the steps of a response that is sorted within blocks
_MIN_RUN_LENGTH = 4
_MAX_SORT_KEY_COUNT = 3
_MAX_OMITTED_COLUMN_COUNT = 12
_MIN_ROWS_PER_COLUMN = 8


def is_row_order_time(models: ModelSet, residuals: Residuals, times: FloatArray, starts: BoolArray) -> bool:
    """Return whether `residuals` show autocorrelation, a trend or a season that nothing else explains."""
    if len(starts) < _MIN_ROW_COUNT:
        return False
    is_serial = is_strongly_autocorrelated(residuals, starts)
    has_trend = not is_serial and _has_hidden_trend(models, residuals, times, starts)
    seasons = (times.astype(np.int64) % length for length in SEASON_LENGTHS)
    season_codes = None if is_serial or has_trend else find_season(models, residuals, seasons, starts, _SEASON_ALPHA)
    if not is_serial and not has_trend and season_codes is None:
        return False
    rows = models.sample.rows
    columns = [column for column in models.data.table.columns if not column.issue and not is_time_name(column.name)]
    if cross_sections.has_row_names(columns, rows) or cross_sections.is_factorial(columns, rows):
        return False
    if season_codes is not None:
        return not cross_sections.has_cyclic_factor(columns, rows, season_codes)
    if _is_explained_by_sorting(models, residuals, columns, times, starts):
        return False
    response = _remove_mean(models.union.design.response.values)
    if (
        max(r.compute_serial_correlation(starts).coefficient for r in (response, residuals))
        > _MAX_SPATIAL_AUTOCORRELATION
    ):
        return True
    if cross_sections.has_attributes(columns, rows):
        return False
    return has_trend or is_strongly_autocorrelated(_add_omitted_columns(models, residuals, columns), starts)


def is_strongly_autocorrelated(residuals: Residuals, starts: BoolArray, runs: IntArray | None = None) -> bool:
    correlation = residuals.compute_serial_correlation(starts, runs)
    return correlation.z > _MIN_SERIAL_Z and correlation.coefficient >= _MIN_AUTOCORRELATION


def _has_hidden_trend(models: ModelSet, residuals: Residuals, times: FloatArray, starts: BoolArray) -> bool:
    """Return whether a disputed column stands in for a trend, which takes the autocorrelation out of `residuals`."""
    is_significant = residuals.test_column(times).p_value < _TREND_ALPHA
    return is_significant and is_strongly_autocorrelated(models.shared_residuals, starts)


def _remove_mean(values: FloatArray) -> Residuals:
    scaled = values / (np.abs(values).max() or 1.0)
    return Residuals(scaled - scaled.mean(), len(values) - 1, np.full((1, len(values)), len(values) ** -0.5), None)


def _add_omitted_columns(models: ModelSet, residuals: Residuals, columns: list[Column]) -> Residuals:
    """Add the numeric columns that no model uses. One that varies by region can be the whole autocorrelation."""
    rows, used_names = models.sample.rows, models.response_names | models.predictor_names
    omitted = [column for column in columns if column.kind == "number" and column.name not in used_names]
    for column in omitted[: min(_MAX_OMITTED_COLUMN_COUNT, len(rows) // _MIN_ROWS_PER_COLUMN)]:
        values = column.values[rows]
        if np.isfinite(values).all() and not _is_row_number(values, rows):
            extended = residuals.add_column(values)
            if extended.rss > 0.2 * residuals.rss:  # else the column restates the response
                residuals = extended
    return residuals


def _is_explained_by_sorting(
    models: ModelSet, residuals: Residuals, columns: list[Column], times: FloatArray, starts: BoolArray
) -> bool:
    """Return whether the pattern goes once smooth functions of the sort keys are removed.

    Given its sort key, a sorted file's order is random. A series that merely rises stays autocorrelated.
    """
    runs = _find_runs(columns, models.sample.rows)
    is_continued = np.ones(len(starts) - 1, bool) if runs is None else np.diff(runs) == 0
    response = models.union.design.response.values
    is_response_sorted = _is_sorted(response, is_continued) or _is_sawtooth(response)
    keys = [response] * is_response_sorted + list(_iter_sort_keys(models, columns, is_continued))
    if runs is None and not keys:
        return False
    if is_response_sorted:  # together with the predictors, the response would explain the residuals exactly
        residuals = _remove_mean(residuals.values)
    if runs is not None:
        residuals = residuals.add_factor(runs)

    def remove_run_means(column: FloatArray) -> FloatArray:
        weights = np.ones(len(column)) if residuals.sqrt_weights is None else residuals.sqrt_weights**2
        return (
            column
            if runs is None
            else column - (np.bincount(runs, column * weights) / np.bincount(runs, weights))[runs]
        )

    for key in keys[: 1 if is_response_sorted else _MAX_SORT_KEY_COUNT]:
        scaled = key / np.abs(key).max()
        scaled, ranks = scaled - scaled.mean(), np.searchsorted(np.sort(key), key) / len(key) - 0.5
        for column in (scaled, scaled**2, ranks, ranks**2, ranks**3):
            residuals = residuals.add_column(remove_run_means(column))
    if is_strongly_autocorrelated(residuals, starts, runs):
        return False
    return bool(keys) or residuals.test_column(remove_run_means(times)).p_value >= _TREND_ALPHA


def _find_runs(columns: list[Column], rows: IntArray) -> IntArray | None:
    """Code the runs of rows in which every label column that the file is sorted by is constant."""
    is_boundary, probe_rows = np.zeros(len(rows) - 1, bool), rows[:PROBE_ROW_COUNT]
    for column in columns:
        if count_runs(column.values[probe_rows]) < len(probe_rows) / 2 and is_label_column(column):
            codes = encode_levels(column, rows)
            merged = is_boundary | (codes[1:] != codes[:-1])
            if cross_sections.is_sorted_by(codes) and merged.sum() < len(rows) / _MIN_RUN_LENGTH:
                is_boundary = merged
    return np.r_[0, np.cumsum(is_boundary)] if is_boundary.any() else None


def _iter_sort_keys(models: ModelSet, columns: list[Column], is_continued: BoolArray) -> Iterator[FloatArray]:
    """Yield the numeric columns that are sorted over the steps in `is_continued`."""
    rows = models.sample.rows
    for column in columns:
        if column.kind == "number" and column.name not in models.response_names:
            probe = column.values[rows[:PROBE_ROW_COUNT]]
            if not _is_sorted(probe, is_continued[: len(probe) - 1]):
                continue
            values = column.values[rows]
            is_key = column.name in models.predictor_names or not _is_row_number(values, rows)
            if is_key and _is_sorted(values, is_continued) and np.any((values[1:] != values[:-1]) & is_continued):
                yield values


def _is_row_number(values: FloatArray, rows: IntArray) -> bool:
    return bool(np.ptp(values - rows) == 0)


def _is_sorted(values: FloatArray, is_continued: BoolArray) -> bool:
    if not np.isfinite(values).all():
        return False
    steps = np.diff(values / (np.abs(values).max() or 1.0))[is_continued]
    unsorted_count = int(min(np.count_nonzero(steps < -1e-9), np.count_nonzero(steps > 1e-9)))
    return unsorted_count <= _MAX_UNSORTED_FRACTION * len(steps)


def _is_sawtooth(response: FloatArray) -> bool:
    """Return whether `response` is sorted within blocks that no column marks: it rises in small steps, then drops."""
    steps = np.diff(response / np.abs(response).max())
    descent_fraction = min(np.mean(steps < 0), np.mean(steps > 0))
    return bool(descent_fraction <= _MAX_DESCENT_FRACTION and abs(steps.sum()) < 0.2 * np.abs(steps).sum())
