"""Recognises the columns that hold time, and reads them as whole numbers."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import lru_cache, partial

import numpy as np

from nnsel_gui.core.arrays import FloatArray
from nnsel_gui.data.table import Column, Table

SECONDS_PER_DAY = 86_400
_YEAR_NAMES = frozenset(["year", "yr", "fyear", "jahr", "año", "ano", "anno", "année", "annee", "年", "年份", "年度"])
_QUARTER_NAMES = frozenset(["quarter", "qtr", "quartal", "trimestre", "季", "季度"])
_MONTH_NAMES = frozenset(["month", "mon", "monat", "mes", "mois", "月", "月份"])
_DAY_NAMES = frozenset(["day", "tag", "día", "dia", "jour", "日"])
_PERIOD_NAMES = frozenset([
    "wave", "period", "time", "t", "date", "week", "days", "session", "visit", "occasion", "round", "trend",
    "welle", "periode", "zeit", "datum", "woche", "ola", "periodo", "período", "tiempo", "fecha", "semana", "期",
    "時間", "日期",
])  # fmt: skip
_TIME_NAMES = _YEAR_NAMES | _QUARTER_NAMES | _MONTH_NAMES | _DAY_NAMES | _PERIOD_NAMES
# With one of these words, a date or year is an attribute of its row, not the time of the observation.
_ATTRIBUTE_WORDS = frozenset(["birth", "born", "dob", "birthday", "birthdate", "built", "founded", "age", "per"])
_MONTH_ABBREVIATIONS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_WORD = re.compile(r"[A-Z]+(?![a-z])|[^\W\d_][^\W\d_A-Z]*")
_NUMBERED_LABEL = re.compile(r"\D{0,10}?(-?\d{1,9})")
_PERIOD_LABEL = re.compile(r"(\d{4})[-:/ ]?([QM]?)(\d\d?)|([QM])(\d\d?)[-:/ ](\d{4})", re.IGNORECASE)
_CALENDAR_YEAR_RANGE = (1500, 2200)
_DECIMAL_YEAR_TOLERANCE = 0.07  # in months; it allows for rounding to two decimals
_MAX_TIME = 2.0**40
_PROBE_ROW_COUNT = 64


class TimeUnit(Enum):
    MONTH = auto()  # from January of the year 0; years and quarters too
    SECOND = auto()  # from 1970-01-01
    PERIOD = auto()  # the column's own


@dataclass(frozen=True, eq=False)
class TimeAxis:
    """The time of each row of a table."""

    names: tuple[str, ...]  # of its columns, the longest period first
    values: FloatArray  # whole numbers of `unit`; NaN is missing
    unit: TimeUnit
    is_certain: bool = True  # False if the name may also be a measurement's, as "time" may
    is_ranked: bool = False  # `values` are ranks, because the column's are on no grid


@lru_cache(maxsize=4096)
def split_words(name: str) -> frozenset[str]:
    """Return the lower-case words of a column's `name`, which may be in camel case."""
    return frozenset(word.lower() for word in _WORD.findall(name))


def is_time_name(name: str) -> bool:
    words = split_words(name)
    return not words.isdisjoint(_TIME_NAMES) and words.isdisjoint(_ATTRIBUTE_WORDS)


def is_season_name(name: str) -> bool:
    return not split_words(name).isdisjoint(_QUARTER_NAMES | _MONTH_NAMES | {"season", "period"})


def is_whole(values: FloatArray) -> bool:
    """Return whether all `values` are whole numbers or missing. The first few settle most columns."""
    return all(
        not np.any((part != np.round(part)) & ~np.isnan(part)) and not np.any(np.abs(part) > _MAX_TIME)
        for part in (values[:_PROBE_ROW_COUNT], values)
    )


def iter_time_axes(table: Table) -> Iterator[TimeAxis]:
    """Yield the columns, and combinations such as year and quarter, that may be time: the likeliest first."""
    columns = [column for column in table.columns if not column.issue]
    columns = [column for column in columns if split_words(column.name).isdisjoint(_ATTRIBUTE_WORDS)]
    for column in columns:
        if (axis := _read_calendar_column(column, is_time_name(column.name))) is not None:
            yield axis
    named = sorted((c for c in columns if c.kind != "date" and is_time_name(c.name)), key=lambda c: len(c.name))
    for column in named:
        if not split_words(column.name).isdisjoint(_YEAR_NAMES):
            yield from _iter_year_axes(column, columns)
    if (month := _find_part(columns, _MONTH_NAMES, 12)) and (day := _find_part(columns, _DAY_NAMES, 31)):
        # With no year, take a leap year only if the data have 29 February.
        year = 2000 if np.any((month[1] == 1) & (day[1] == 28)) else 2001
        yield TimeAxis(
            (month[0], day[0]), _count_seconds(12 * year + month[1], day[1]), TimeUnit.SECOND, is_certain=False
        )
    for column in named:
        if split_words(column.name).isdisjoint(_YEAR_NAMES) and (axis := _read_periods(column)) is not None:
            yield axis


def iter_chosen_axes(table: Table, column: Column) -> Iterator[TimeAxis]:
    """Yield the readings of a `column` that the user chose as time. A year and its quarter or month go together."""
    if (axis := _read_calendar_column(column, is_named=True)) is not None:
        yield axis
    elif not split_words(column.name).isdisjoint(_YEAR_NAMES) and _read_whole_numbers(column) is not None:
        yield from _iter_year_axes(column, [other for other in table.columns if not other.issue])
    elif (axis := _read_periods(column)) is not None:
        yield axis
    if not split_words(column.name).isdisjoint(_QUARTER_NAMES | _MONTH_NAMES | _DAY_NAMES):
        yield from (axis for axis in iter_time_axes(table) if column.name in axis.names and len(axis.names) > 1)


def _iter_year_axes(year: Column, columns: Sequence[Column]) -> Iterator[TimeAxis]:
    """Yield the year with its month and day, with its month or quarter, and alone."""
    if (years := _read_whole_numbers(year)) is None:
        return
    find_part = partial(_find_part, [column for column in columns if column is not year])
    if month := find_part(_MONTH_NAMES, 12):
        months = 12 * years + month[1]
        if day := find_part(_DAY_NAMES, 31):
            yield TimeAxis((year.name, month[0], day[0]), _count_seconds(months, day[1]), TimeUnit.SECOND)
        yield TimeAxis((year.name, month[0]), months, TimeUnit.MONTH)
    elif quarter := find_part(_QUARTER_NAMES | {"q", "period", "season"}, 4):
        yield TimeAxis((year.name, quarter[0]), 12 * years + 3 * quarter[1], TimeUnit.MONTH)
    elif month := find_part(frozenset(["period"]), 12):
        yield TimeAxis((year.name, month[0]), 12 * years + month[1], TimeUnit.MONTH)
    elif part := find_part(frozenset(["week"]), 53) or find_part(_DAY_NAMES, 366):
        yield TimeAxis((year.name, part[0]), _rank_values(366 * years + part[1]), TimeUnit.PERIOD, is_ranked=True)
    yield TimeAxis((year.name,), 12 * years, TimeUnit.MONTH)


def _find_part(columns: Sequence[Column], names: frozenset[str], count: int) -> tuple[str, FloatArray] | None:
    """Find a column that has one of `names` and values from 1 to `count`. Return its name, and its values less 1."""
    for column in columns:
        if not split_words(column.name).isdisjoint(names):
            values = _read_whole_numbers(column)
            if values is not None and np.nanmin(values) >= 1 and np.nanmax(values) <= count:
                return column.name, values - 1
    return None


def _count_seconds(months: FloatArray, days: FloatArray) -> FloatArray:
    """Convert `months` from the year 0, and `days` from the month's start, to seconds from 1970."""
    first_days = (np.nan_to_num(months) - 12 * 1970).astype("datetime64[M]").astype("datetime64[D]").astype(float)
    return np.where(np.isnan(months), np.nan, first_days + days) * SECONDS_PER_DAY


def _read_calendar_column(column: Column, is_named: bool) -> TimeAxis | None:
    """Read dates, labels such as 1990:1, decimal years, or (if `is_named` as time) 199001 or 19900131."""
    if column.kind == "date":
        return _read_dates(column)
    if column.kind == "factor":
        by_level = _parse_period_labels(column.levels)
        return None if by_level is None else TimeAxis((column.name,), _map_levels(column, by_level), TimeUnit.MONTH)
    values, probe = column.values, column.values[:_PROBE_ROW_COUNT]
    if _is_in_year_range(probe) and _is_in_year_range(values) and not is_whole(values):
        months = np.round(12 * values)
        if np.nanmax(np.abs(12 * values - months)) < _DECIMAL_YEAR_TOLERANCE:
            return TimeAxis((column.name,), months, TimeUnit.MONTH, is_certain=is_named)
    if is_named and is_whole(values) and _is_in_year_range(years := values // 100):
        months = values % 100 - 1
        if np.nanmin(months) >= 0 and np.nanmax(months) < 12:
            return TimeAxis((column.name,), 12 * years + months, TimeUnit.MONTH)
    if is_named and is_whole(values) and _is_in_year_range(years := values // 10_000):
        months, days = values // 100 % 100 - 1, values % 100 - 1
        if np.nanmin([months, days]) >= 0 and np.nanmax(months) < 12 and np.nanmax(days) < 31:
            return _read_dates(Column(column.name, _count_seconds(12 * years + months, days) / SECONDS_PER_DAY))
    return None


def _read_dates(column: Column) -> TimeAxis:
    """Count months if no month has two dates and the dates are not whole weeks apart; else seconds."""
    is_present = np.abs(column.values) < _MAX_TIME / SECONDS_PER_DAY
    seconds = np.round(np.where(is_present, column.values, np.nan) * SECONDS_PER_DAY)
    distinct = np.unique(seconds[is_present])
    months = distinct.astype("datetime64[s]").astype("datetime64[M]").astype(float) + 12 * 1970
    if not np.all(np.diff(months)) or not np.any(np.diff(distinct) % (7 * SECONDS_PER_DAY)):
        return TimeAxis((column.name,), seconds, TimeUnit.SECOND)
    values = np.full(len(seconds), np.nan)
    values[is_present] = months[np.searchsorted(distinct, seconds[is_present])]
    return TimeAxis((column.name,), values, TimeUnit.MONTH)


def _parse_period_labels(labels: Sequence[str]) -> list[float] | None:
    """Return the month of each label such as 1990:1, 1990Q1 or Q1 1990, or None if any is not one."""
    fields = []
    for label in labels:
        if not (match := _PERIOD_LABEL.fullmatch(label)) or label.isdigit():
            return None
        year, letter, period = match.group(1, 2, 3) if match[1] else match.group(6, 4, 5)
        fields.append((int(year), letter.upper(), int(period)))
    if not fields or not all(1 <= period <= 12 for _, _, period in fields):
        return None
    is_quarterly = all(letter != "M" and period <= 4 for _, letter, period in fields)
    return [12.0 * year + (period - 1) * (3 if is_quarterly else 1) for year, _, period in fields]


def _read_whole_numbers(column: Column) -> FloatArray | None:
    """Read whole numbers, or labels such as 1982, Q3, "wave 2" or Jan. Return None for anything else."""
    if column.kind != "factor":
        is_valid = column.kind == "number" and is_whole(column.values) and not column.missing.all()
        return column.values if is_valid else None
    numbers = []
    for label in column.levels:
        if (abbreviation := label[:3].lower()) in _MONTH_ABBREVIATIONS and label.isalpha():
            numbers.append(_MONTH_ABBREVIATIONS.index(abbreviation) + 1.0)
        elif match := _NUMBERED_LABEL.fullmatch(label):
            numbers.append(float(match[1]))
        else:
            return None
    is_valid = len(set(numbers)) == len(numbers) and not column.missing.all()
    return _map_levels(column, numbers) if is_valid else None


def _read_periods(column: Column) -> TimeAxis | None:
    """Read whole numbers as they are, and others as multiples of their smallest difference, or else as ranks."""
    if (values := _read_whole_numbers(column)) is not None:
        return TimeAxis((column.name,), values, TimeUnit.PERIOD, is_certain=False)
    if column.kind != "number":
        return None
    is_present = np.isfinite(column.values)
    distinct, ranks = np.unique(column.values[is_present], return_inverse=True)
    with np.errstate(all="ignore"):
        multiples = np.diff(distinct) / np.diff(distinct).min(initial=np.inf)
        is_on_grid = multiples.sum() < _MAX_TIME and np.allclose(multiples, np.round(multiples), rtol=0, atol=0.05)
    values = np.full(len(is_present), np.nan)
    values[is_present] = np.r_[0, np.cumsum(np.round(multiples))][ranks] if is_on_grid else ranks
    return TimeAxis((column.name,), values, TimeUnit.PERIOD, is_certain=False, is_ranked=not is_on_grid)


def _rank_values(values: FloatArray) -> FloatArray:
    return np.where(np.isnan(values), np.nan, np.unique(values, return_inverse=True)[1])


def _map_levels(column: Column, numbers: Sequence[float]) -> FloatArray:
    return np.array([*numbers, np.nan])[column.values]


def _is_in_year_range(values: FloatArray) -> bool:
    low, high = _CALENDAR_YEAR_RANGE
    return bool(np.any(values >= low)) and not np.any((values < low) | (values > high))
