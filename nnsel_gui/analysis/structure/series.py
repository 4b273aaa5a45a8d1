"""Decides the trend, season and error model of rows that are in time order."""

from collections.abc import Iterator

import numpy as np

from nnsel_gui.analysis.structure.models import ModelSet
from nnsel_gui.core.arrays import BoolArray, FloatArray, IntArray
from nnsel_gui.core.linear_model.dependence import FTest, GroupProjector, Residuals
from nnsel_gui.core.linear_model.row_structure import ErrorModel
from nnsel_gui.data.group_columns import compress_codes
from nnsel_gui.data.time_columns import SECONDS_PER_DAY, TimeUnit
from nnsel_gui.data.time_index import TimeIndex

SEASON_LENGTHS = (4, 12)  # tried where the periods have no calendar
_ALPHA = 0.01
_SHARED_TREND_ALPHA = 0.05
_LENIENT_ALPHA = 0.2
_MIN_TREND_SHARE = 0.25  # of a disputed column's variance, for the trend to explain its effect
_MIN_CYCLE_COUNT = 3
_MIN_DF = 8  # left by a trend or season
# The autocorrelation test's z. Allowing for autocorrelation that is absent costs little, so the level is 10%.
_MIN_POSITIVE_Z, _MAX_NEGATIVE_Z = 1.28, -2.33
_GROUP_ALPHA = 0.05


def compute_time_steps(index: TimeIndex | None, positions: IntArray) -> IntArray:
    """Return `RowStructure.time_steps`. If a filter keeps every kth period, k periods are one step."""
    steps = np.diff(positions, prepend=positions[0])
    if index is not None:
        steps[steps >= index.period_count] = 0
    return steps // max(int(np.gcd.reduce(steps)), 1)


def compute_times(index: TimeIndex | None, rows: IntArray, positions: IntArray, units: IntArray | None) -> FloatArray:
    """Return the time of each sample row, in periods from the earliest. A row without one gets the median."""
    if index is None or index.time is None:
        firsts = 0 if units is None else np.maximum.accumulate(np.r_[True, np.diff(units) != 0] * np.arange(len(rows)))
        return (positions - positions[firsts]).astype(float)
    times = index.time.values[rows]
    if (is_missing := np.isnan(times)).any():
        times = np.where(is_missing, 0.0 if is_missing.all() else np.floor(np.nanmedian(times)), times)
    return (times - times.min()) / (index.step or 1)


def has_trend(
    models: ModelSet, residuals: Residuals, times: FloatArray, starts: BoolArray, units: IntArray | None
) -> bool:
    """Return whether a linear trend in `times` should join every model.

    A disputed column that trends can stand in for the trend and hide it from `residuals`, so the shared terms'
    residuals are then tested too. A panel's trend matters only in that case.
    """
    if residuals.df <= _MIN_DF or residuals.compute_direction(times) is None:
        return False
    shared = models.shared_residuals
    trend = shared.compute_direction(times)
    shares = (float(trend @ vector) ** 2 for vector in models.iter_disputed_directions()) if trend is not None else ()
    if max(shares, default=0.0) >= _MIN_TREND_SHARE:
        if _test_trend(shared, times, starts) < _SHARED_TREND_ALPHA:
            return True
    elif units is not None:
        return False
    return _test_trend(residuals, times, starts) < _ALPHA


def _test_trend(residuals: Residuals, times: FloatArray, starts: BoolArray) -> float:
    """Return the trend's p-value, with F divided by the variance inflation of AR(1) errors."""
    test = residuals.test_column(times)
    if test.p_value >= _SHARED_TREND_ALPHA:
        return test.p_value
    rho = max(residuals.add_column(times).compute_serial_correlation(starts).coefficient, 0.0)
    inflation = min((1 + rho) / (1 - rho), len(starts) / np.count_nonzero(starts) / 3 + 1)
    return FTest(test.statistic / inflation, test.df, test.residual_df).p_value


def iter_season_codes(index: TimeIndex | None, rows: IntArray, times: FloatArray) -> Iterator[IntArray]:
    """Yield each sample row's season, for each cycle that the periods may have."""
    if index is None or index.time is None or index.time.unit is TimeUnit.PERIOD:
        if index is None or (index.step and index.unit_name is None):
            yield from (times.astype(np.int64) % length for length in SEASON_LENGTHS)
        return
    values = np.nan_to_num(index.time.values[rows]).astype(np.int64)
    if index.time.unit is TimeUnit.MONTH:
        yield values % 12
        return
    span_days = times.max() * (index.step or 1) / SECONDS_PER_DAY
    if span_days >= _MIN_CYCLE_COUNT and 0 < index.step < SECONDS_PER_DAY:
        yield values // 3600 % 24
    if span_days >= 7 * _MIN_CYCLE_COUNT:
        yield values // SECONDS_PER_DAY % 7
    if span_days >= 2 * 365:
        yield values.astype("datetime64[s]").astype("datetime64[M]").astype(np.int64) % 12


def find_season(
    models: ModelSet,
    residuals: Residuals,
    candidates: Iterator[IntArray],
    starts: BoolArray,
    alpha: float | None = None,
) -> IntArray | None:
    """Return the most significant of the `candidates` season codes that is not in dispute, if any is significant.

    The default `alpha` is lenient where a disputed column is seasonal, since that absorbs part of the season.
    """
    tests = []
    for codes in map(compress_codes, candidates):
        season_count = int(codes.max()) + 1
        if not 1 < season_count <= min(len(codes) / _MIN_CYCLE_COUNT, residuals.df - _MIN_DF):
            continue
        seasons = GroupProjector(codes, residuals.sqrt_weights)
        test = residuals.test_factor(seasons)
        if test.df < season_count - 1 and test.df < models.shared_residuals.test_factor(seasons).df:
            return None  # a disputed column is a function of the season
        if test.df:
            p_value = min(test.p_value, _test_innovations(residuals, seasons, starts))
            if (
                alpha is None
                and _ALPHA / len(SEASON_LENGTHS) <= p_value < _LENIENT_ALPHA
                and _is_seasonal(models, seasons)
            ):
                p_value *= _ALPHA / _LENIENT_ALPHA
            tests.append((p_value, season_count, codes))
    best = min(tests, key=lambda test: test[:2], default=None)
    return best[2] if best and best[0] * len(tests) < (alpha or _ALPHA) else None


def _is_seasonal(models: ModelSet, seasons: GroupProjector) -> bool:
    """Return whether a disputed column differs between the `seasons`."""
    shared = models.shared_residuals
    columns = (Residuals(vector, shared.df, shared.basis, None) for vector in models.iter_disputed_directions())
    return any(column.screen_factor(seasons).p_value < _ALPHA for column in columns)


def _test_innovations(residuals: Residuals, seasons: GroupProjector, starts: BoolArray) -> float:
    """Test the season in the AR(1) innovations, as persistent residuals would hide it from the F test."""
    values = seasons.subtract_means(residuals.values)
    rho = float((values[1:] * ~starts[1:]) @ values[:-1]) / (float(values @ values) or 1.0)
    if rho < 0.5:
        return 1.0
    innovations = np.r_[0.0, residuals.values[1:] - rho * residuals.values[:-1]] * ~starts
    return Residuals(innovations, residuals.df - 1, np.zeros((0, len(starts))), None).screen_factor(seasons).p_value


def is_autocorrelated(residuals: Residuals, starts: BoolArray, units: IntArray | None = None) -> bool:
    """Test `residuals` for autocorrelation; with `units`, after their means are removed."""
    within = residuals if units is None else residuals.add_factor(units)
    return not _MAX_NEGATIVE_Z < within.compute_serial_correlation(starts, units).z < _MIN_POSITIVE_Z


def select_panel_error_model(residuals: Residuals, starts: BoolArray, units: IntArray, has_dummies: bool) -> ErrorModel:
    """Choose between a random intercept and AR(1) by their likelihoods, where `residuals` show both."""
    groups = GroupProjector(units, residuals.sqrt_weights)
    has_serial = is_autocorrelated(residuals, starts, units)
    if has_dummies or residuals.test_factor(groups).p_value >= _GROUP_ALPHA:
        return ErrorModel.AR1 if has_serial else ErrorModel.INDEPENDENT
    if not has_serial:
        return ErrorModel.RANDOM_INTERCEPT
    values, n, unit_count = residuals.values, len(units), len(groups.sizes)
    between_ss = float(np.sum(groups.project(values) ** 2))
    within_ss = max(residuals.rss - between_ss, np.finfo(float).tiny)
    intercept_deviance = (n - unit_count) * np.log(within_ss / (n - unit_count))
    intercept_deviance += unit_count * np.log(between_ss / unit_count)
    previous, current = values[:-1][~starts[1:]], values[1:][~starts[1:]]
    rho = np.clip(2 * (previous @ current) / (previous @ previous + current @ current), -0.9999, 0.9999)
    innovation_ss = np.sum((current - rho * previous) ** 2) + (1 - rho**2) * np.sum(values[starts] ** 2)
    ar1_deviance = n * np.log(innovation_ss / n) - np.count_nonzero(starts) * np.log(1 - rho**2)
    return ErrorModel.AR1 if ar1_deviance < intercept_deviance else ErrorModel.RANDOM_INTERCEPT
