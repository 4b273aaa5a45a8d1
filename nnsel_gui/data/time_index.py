"""The unit and period of each row of a table, which lags follow and by which a sample is sorted."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from nnsel_gui.core.arrays import BoolArray, FloatArray, IntArray
from nnsel_gui.core.errors import InputError
from nnsel_gui.data.expressions.signatures import build_unknown_column_error
from nnsel_gui.data.group_columns import count_runs, encode_levels, is_identifier_name, is_label_column
from nnsel_gui.data.table import Column, Table
from nnsel_gui.data.time_columns import (
    SECONDS_PER_DAY,
    TimeAxis,
    TimeUnit,
    is_time_name,
    iter_chosen_axes,
    iter_time_axes,
)
from nnsel_gui.i18n import Message

AUTO, NO_GROUP, ROW_ORDER = "auto", "none", "rows"
_MAX_MISSING_FRACTION = 0.1  # of a detected time or unit column
_MIN_REGULAR_FRACTION = 1 / 3  # of the steps between a unit's rows that are one period long
_MIN_UNCERTAIN_REGULAR_FRACTION = 0.9
# An unbalanced panel needs this many expected duplicate times if its labels were random: a chance of 0.1%.
_MIN_EXPECTED_DUPLICATES = 7
_MAX_HOLIDAY_LENGTH = 4  # weekdays without a row that are no gap in a series of trading days
_MIN_RUN_LENGTH = 3  # the mean row count of a unit that has no time column
_UNIT_PADDING = 64  # positions between units, at least


class IndexChoiceError(InputError):
    """The chosen group, time or error model doesn't suit the rows."""


@dataclass(frozen=True)
class IndexChoice:
    """The settings `group` and `time`. A column that is named like a keyword is written in backticks."""

    group: str = AUTO
    time: str = AUTO

    @property
    def group_name(self) -> str | None:
        return None if self.group in (AUTO, NO_GROUP) else _remove_backticks(self.group)

    @property
    def time_name(self) -> str | None:
        return None if self.time in (AUTO, ROW_ORDER) else _remove_backticks(self.time)


DEFAULT_CHOICE = IndexChoice()


@dataclass(frozen=True, eq=False)
class TimeIndex:
    """Arrays are over the table's rows. Without a `time`, a unit's periods are its rows in file order."""

    time: TimeAxis | None
    unit_name: str | None
    # Distinct, and ascending by unit and period. The row k periods earlier in the unit has k less.
    positions: IntArray
    periods: FloatArray  # whole numbers from 0; NaN for a row without a unit or time
    period_count: int  # from the earliest period to the latest
    step: int = 0  # the length of a period in `time.unit`; 0 if the times are irregular, and so are ranked

    @cached_property
    def order(self) -> IntArray:
        """The table's rows, sorted by unit and period."""
        return np.argsort(self.positions, kind="stable")

    def find_predecessors(self, lag: int) -> IntArray:
        """Return for each row the row that is `lag` periods earlier in its unit, or −1."""
        predecessors = np.full(len(self.positions), -1)
        if lag < self.period_count:
            positions = self.positions[self.order]
            indices = np.searchsorted(positions, positions - lag)
            predecessors[self.order] = np.where(positions[indices] == positions - lag, self.order[indices], -1)
        return predecessors


def build_time_index(table: Table, choice: IndexChoice, included: BoolArray | None = None) -> TimeIndex | None:
    """Find the table's time and unit columns. Return None if there is neither, so that lags follow the rows.

    Columns that identify all rows are preferred, so that a lag can reach a row that is filtered out. Failing
    that, they need identify only the `included` rows. Raises IndexChoiceError if `choice` can't be followed.
    """
    group = _get_chosen_column(table, choice.group_name)
    time = _get_chosen_column(table, choice.time_name)
    if group is not None and group is time:
        raise IndexChoiceError(Message(t"{group.name} can't be both the group and the time."))
    if choice.time == ROW_ORDER and choice.group != AUTO:
        return None if group is None else _index_by_row_order(group)
    masks = [np.ones(table.row_count, bool), *([] if included is None or included.all() else [included])]
    axes = [] if time is None else list(iter_chosen_axes(table, time))
    if time is not None and not axes:
        raise IndexChoiceError(Message(t"{time.name} can't be the time, because it holds neither numbers nor dates."))
    has_units = time is None or choice.group != NO_GROUP
    for mask in masks:
        for axis in axes or iter_time_axes(table):
            if index := _index_by_time(table, axis, mask, group, has_units, is_chosen=time is not None):
                if choice.time != ROW_ORDER:
                    return index
                return _index_by_row_order(table.by_name[index.unit_name]) if index.unit_name else None
    if axes:
        raise _build_duplicate_error(axes[0], masks[-1], group)
    unit = group or (_find_stacked_unit(table) if choice.group == AUTO else None)
    return None if unit is None else _index_by_row_order(unit)


def _get_chosen_column(table: Table, name: str | None) -> Column | None:
    if name is None:
        return None
    if name not in table.by_name:
        error = build_unknown_column_error(name, table.by_name)
        raise IndexChoiceError(Message(t"The group or time can't be used. {error}"))
    if (column := table.by_name[name]).issue:
        raise IndexChoiceError(Message(t"The group or time can't be used. {column.issue}"))
    return column


def _index_by_time(
    table: Table, axis: TimeAxis, mask: BoolArray, group: Column | None, has_units: bool, is_chosen: bool
) -> TimeIndex | None:
    """Return the index of the `mask` rows by `axis`, alone or within some unit, or None if none identifies them."""
    rows = np.flatnonzero(mask & ~np.isnan(axis.values))
    if not is_chosen and len(rows) < max(3, (1 - _MAX_MISSING_FRACTION) * np.count_nonzero(mask)):
        return None
    time_codes = encode_levels(Column("", axis.values), rows)
    time_counts = np.bincount(time_codes)
    if len(time_counts) < 2 and not is_chosen:
        return None
    for unit in _iter_units(table, axis, rows, time_codes, group, has_units):
        is_present = np.ones(len(rows), bool) if unit is None else ~unit.missing[rows]
        unit_rows, times = rows[is_present], time_codes[is_present]
        units = np.zeros(len(rows), np.intp) if unit is None else encode_levels(unit, unit_rows, sort_labels=True)
        order = np.argsort(keys := units * len(time_counts) + times, kind="stable")
        if not len(keys) or not np.diff(keys[order]).all():
            continue
        if unit is not None and unit is not group and not _is_panel(units, time_counts, len(rows)):
            continue
        is_continued = np.diff(units[order]) == 0
        periods, step, regular_fraction = _count_periods(axis, unit_rows[order], times[order], is_continued)
        is_repeated = len(rows) >= 2 * len(time_counts)
        is_regular = regular_fraction >= _MIN_UNCERTAIN_REGULAR_FRACTION and not axis.is_ranked
        if is_chosen or axis.is_certain or is_repeated or is_regular:
            layout = _compute_positions(table.row_count, unit_rows[order], units[order], periods)
            return TimeIndex(axis, None if unit is None else unit.name, *layout, step)
    return None


def _iter_units(
    table: Table, axis: TimeAxis, rows: IntArray, time_codes: IntArray, group: Column | None, has_units: bool
) -> Iterator[Column | None]:
    """Yield the columns within which `axis` may be unique, the likeliest first. None is a single series."""
    if group is not None and group.name not in axis.names:
        yield group
    time_counts = np.bincount(time_codes, minlength=1)
    if time_counts.max() <= 1:
        yield None
    elif has_units:
        # A unit's labels are distinct at each time, and recur. Two times rule out most columns cheaply.
        first, second = (
            rows[time_codes == code] for code in np.argsort(-time_counts, kind="stable")[[0, 1 % len(time_counts)]]
        )
        candidates = []
        for column in table.columns:
            if column.name in axis.names or column is group or column.kind == "date" or is_time_name(column.name):
                continue
            labels = column.values[first][~Column("", column.values[first], column.kind).missing]
            if len(np.unique(labels)) == len(labels) > 0 and is_label_column(column):
                overlap = float(np.isin(column.values[second], labels).mean())
                candidates.append((-overlap, column.kind != "factor", not is_identifier_name(column.name), column))
        yield from (candidate[-1] for candidate in sorted(candidates, key=lambda candidate: candidate[:-1])[:4])


def _is_panel(units: IntArray, time_counts: IntArray, row_count: int) -> bool:
    """Return whether `units` identify the rows at each time by design, not by chance."""
    sizes = np.bincount(units).astype(float)
    if len(units) < max((1 - _MAX_MISSING_FRACTION) * row_count, 1.5 * len(sizes)):
        return False
    expected_duplicates = (sizes @ (sizes - 1)) / 2 * np.sum((time_counts / row_count) ** 2)
    return bool(len(units) >= 0.75 * len(sizes) * len(time_counts) or expected_duplicates >= _MIN_EXPECTED_DUPLICATES)


def _count_periods(
    axis: TimeAxis, rows: IntArray, time_codes: IntArray, is_continued: BoolArray
) -> tuple[IntArray, int, float]:
    """Return the period of `rows` (sorted by unit and time), its length, and the fraction of one-period steps."""
    times = axis.values[rows].astype(np.int64)
    steps = np.diff(times)[is_continued]
    step = int(np.gcd.reduce(steps)) or 1
    regular_fraction = float(np.mean(steps == step)) if len(steps) else 0.0
    if regular_fraction < _MIN_REGULAR_FRACTION:
        is_shared = len(steps) and np.mean(np.diff(time_codes)[is_continued] == 1) >= 0.5
        return (time_codes if is_shared else np.arange(len(rows))), 0, regular_fraction
    periods: IntArray = times // step
    if axis.unit is TimeUnit.SECOND and step == SECONDS_PER_DAY:
        periods = _skip_non_trading_days(periods)
    return periods - periods.min(), step, regular_fraction


def _skip_non_trading_days(days: IntArray) -> IntArray:
    """If `days` span several weekends and include none, renumber them without weekends and short holidays."""
    distinct, codes = np.unique(days, return_inverse=True)
    dates = distinct.astype("datetime64[D]")
    if np.ptp(distinct) < 7 or not np.is_busday(dates).all():
        return days
    steps = np.busday_count(dates[:-1], dates[1:])
    return np.r_[0, np.cumsum(np.where(steps <= 1 + _MAX_HOLIDAY_LENGTH, 1, steps))][codes]


def _compute_positions(
    row_count: int, rows: IntArray, units: IntArray, periods: IntArray
) -> tuple[IntArray, FloatArray, int]:
    """Return an index's `positions`, `periods` and `period_count`. Each row not in `rows` is a unit by itself."""
    period_count = int(periods.max(initial=0)) + 1
    stride = 2 * period_count + _UNIT_PADDING
    positions = (units.max(initial=0) + 1 + np.arange(row_count)) * stride
    positions[rows] = units * stride + periods
    table_periods = np.full(row_count, np.nan)
    table_periods[rows] = periods
    return positions, table_periods, period_count


def _index_by_row_order(unit: Column) -> TimeIndex:
    rows = np.flatnonzero(~unit.missing)
    units = encode_levels(unit, rows, sort_labels=True)
    if len(rows) and count_runs(units) == units.max() + 1:  # the file is grouped already, so keep its order
        units = np.r_[0, np.cumsum(units[1:] != units[:-1])]
    order = np.argsort(units, kind="stable")
    units = units[order]
    periods = np.arange(len(rows)) - np.searchsorted(units, units)
    return TimeIndex(None, unit.name, *_compute_positions(len(unit.values), rows[order], units, periods))


def _find_stacked_unit(table: Table) -> Column | None:
    """Find an identifier whose levels each have one run of rows: a panel that lacks its time column."""
    best, best_count = None, 1
    for column in table.columns:
        if is_identifier_name(column.name) and is_label_column(column) and not column.missing.any():
            run_count = count_runs(column.values)
            is_finer = best_count < run_count <= table.row_count / _MIN_RUN_LENGTH
            if is_finer and run_count == encode_levels(column).max() + 1:
                best, best_count = column, run_count
    return best


def _build_duplicate_error(axis: TimeAxis, mask: BoolArray, group: Column | None) -> IndexChoiceError:
    time = axis.names[0]
    rows = np.flatnonzero(mask & ~np.isnan(axis.values) & (True if group is None else ~group.missing))
    if not len(rows):
        return IndexChoiceError(Message(t"{time} can't be the time, because no row in use has one."))
    keys = encode_levels(Column("", axis.values), rows) + (
        0 if group is None else len(rows) * encode_levels(group, rows)
    )
    _, codes, counts = np.unique(keys, return_inverse=True, return_counts=True)
    rows = rows[codes == codes[np.argmax(counts[codes] > 1)]]
    if group is None:
        return IndexChoiceError(
            Message(
                t"Rows {rows:row} have the same {time}. Choose the group within which {time} is unique, or exclude "
                t"the duplicates."
            )
        )
    return IndexChoiceError(
        Message(
            t"Rows {rows:row} have the same {group.name} and the same {time}. Choose other columns, or exclude the "
            t"duplicates."
        )
    )


def format_choice(column_name: str) -> str:
    """Return the value of `IndexChoice.group` or `time` that names a column."""
    return f"`{column_name}`" if column_name in (AUTO, NO_GROUP, ROW_ORDER) else column_name


def _remove_backticks(choice: str) -> str:
    return choice[1:-1] if format_choice(choice[1:-1]) == choice else choice
