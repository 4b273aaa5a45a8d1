"""Converts the raw values of SPSS, Stata and SAS variables to dates or durations, by their display formats."""

import re

import numpy as np

from nnsel_gui.core.arrays import FloatArray
from nnsel_gui.i18n import Message
from nnsel_gui.readers.cells import quote_cell
from nnsel_gui.readers.context import ReadContext
from nnsel_gui.readers.dates import SECONDS_PER_DAY, count_epoch_days
from nnsel_gui.readers.raw_columns import RawColumn
from nnsel_gui.readers.typed_columns import build_date_column, build_duration_column

_SPSS_EPOCH, _EPOCH_1960 = count_epoch_days(1582, 10, 14), count_epoch_days(1960, 1, 1)
# SPSS stores all of these in seconds. WKDAY and MONTH are plain numbers.
_SPSS_DATE = re.compile(r"([AEJS]?DATE|DATETIME|YMDHMS|MOYR|QYR|WKYR)[\d.]*")
_SPSS_TIME = re.compile(r"[DM]?TIME[\d.]*")

_SAS_LANGUAGE = r"(?:EUR|AFR|CAT|CRO|CSY|DAN|DE[SU]|ENG|ESP|FIN|FR[AS]|HUN|ITA|MAC|NLD|NOR|POL|PTG|RUS|SLO|SVE)DF"
_SAS_DATE = re.compile(  # in days
    r"(DATE|DAY|DOWNAME|JULDAY|JULIAN|MONNAME|MONTH|MONYY|QTRR?|WEEKDAY|WEEK[UVW]|(WEEK|WORD)DAT[EX]|YEAR|YYMON"
    r"|(DDMMYY|MMDDYY|YYMMDD|MMYY|YYMM|YYQR?)[BCDNPS]?|YYQZ|YYWEEK[UVW]|PDJUL[GI]|MINGUO|NENGO|HDATE|HEBDATE"
    rf"|([BE]|IS)8601DA|NLDATE[A-Z]*|{_SAS_LANGUAGE}(DD|DE|DN|DWN|MN|MY|WDX|WKX))[\d.]*"
)
_SAS_DATETIME = re.compile(  # in seconds
    r"(DATETIME|DATEAMPM|MDYAMPM|DT(DATE|MONYY|WKDATX|YEAR|YYQC|WEEKV)|([BE]|IS)8601(D[NTXZ]|LX)|NLDATM[A-Z]*"
    rf"|{_SAS_LANGUAGE}DT)[\d.]*"
)
_SAS_TIME = re.compile(r"(TIME|TIMEAMPM|TOD|HHMM|HOUR|MMSS|([BE]|IS)8601(T[MXZ]|LZ)|NLTIM(E|AP))[\d.]*")

_STATA_FORMAT = re.compile(r"%-?(?:t(?P<unit>[cCdwmqhb])|d)(?P<details>.*)")  # %ty and %tg are plain numbers
_STATA_DATE_CODE = re.compile(r"CC|cc|YY|yy|JJJ|jjj|[Mm]on|NN|nn|DD|dd|[Dd]a|WW|ww|q")
_STATA_PERIODS_PER_YEAR = {"w": 52, "m": 12, "q": 4, "h": 2}
# The years in which a leap second preceded January 1 or July 1, from IERS Bulletin C.
_LEAP_SECOND_YEARS = {
    1: (1973, 1974, 1975, 1976, 1977, 1978, 1979, 1980, 1988, 1990, 1991, 1996, 1999, 2006, 2009, 2017),
    7: (1972, 1981, 1982, 1983, 1985, 1992, 1993, 1994, 1997, 2012, 2015),
}
# A variable that is displayed as a time of day, but exceeds this, holds timestamps.
_MAX_DURATION_SECONDS = 3650 * SECONDS_PER_DAY


def apply_display_format(raw: RawColumn, program: str, display_format: str, context: ReadContext) -> RawColumn:
    """Return `raw` as dates or a duration if its `display_format` in `program` is temporal, or else unchanged."""
    if program == "Stata":
        return _convert_stata_values(raw, display_format, context)
    name, values, display_format = raw.name, raw.numbers, display_format.upper()
    if program == "SPSS":
        if _SPSS_DATE.fullmatch(display_format):
            return _build_timestamps(name, values, _SPSS_EPOCH)
        return build_duration_column(name, values, "secs", context) if _SPSS_TIME.fullmatch(display_format) else raw
    if _SAS_DATE.fullmatch(display_format):
        return build_date_column(name, values + _EPOCH_1960)
    if _SAS_TIME.fullmatch(display_format):
        return _build_times(name, values, context)
    return _build_timestamps(name, values, _EPOCH_1960) if _SAS_DATETIME.fullmatch(display_format) else raw


def _convert_stata_values(raw: RawColumn, display_format: str, context: ReadContext) -> RawColumn:
    if not (match := _STATA_FORMAT.fullmatch(display_format)):
        return raw
    name, values, unit = raw.name, raw.numbers, match["unit"] or "d"
    if unit == "b":
        column = quote_cell(name)
        context.notes.append(Message(t"{column} uses a Stata business calendar, so it was read as day numbers."))
        return raw
    if unit == "d":
        return build_date_column(name, values + _EPOCH_1960)
    if unit in "cC":
        seconds = _remove_leap_seconds(values / 1000) if unit == "C" else values / 1000
        if match["details"] and not _STATA_DATE_CODE.search(match["details"]):
            return _build_times(name, seconds, context)
        return _build_timestamps(name, seconds, _EPOCH_1960)
    period_count = _STATA_PERIODS_PER_YEAR[unit]
    years, period = np.divmod(np.floor(np.clip(values, -1e12, 1e12)), period_count)
    month, day = (1, 1 + 7 * period) if unit == "w" else (1 + period * (12 // period_count), 1)
    return build_date_column(name, count_epoch_days(1960 + years, month, day))


def _remove_leap_seconds(seconds: FloatArray) -> FloatArray:
    days = sorted(count_epoch_days(year, month, 1) for month, years in _LEAP_SECOND_YEARS.items() for year in years)
    starts = (np.array(days) - _EPOCH_1960) * SECONDS_PER_DAY + np.arange(len(days))
    return seconds - np.searchsorted(starts, seconds, side="right")


def _build_times(name: str, seconds: FloatArray, context: ReadContext) -> RawColumn:
    if 2 * np.count_nonzero(np.abs(seconds) > _MAX_DURATION_SECONDS) > np.count_nonzero(~np.isnan(seconds)):
        return _build_timestamps(name, seconds, _EPOCH_1960)
    return build_duration_column(name, seconds, "secs", context)


def _build_timestamps(name: str, seconds: FloatArray, epoch_day: int) -> RawColumn:
    return build_date_column(name, (seconds + epoch_day * SECONDS_PER_DAY) / SECONDS_PER_DAY)
