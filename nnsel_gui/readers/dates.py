"""Parses dates in common formats to days since 1970-01-01.

A text's template is the text with each digit replaced by 0. Each template is matched once, and all of its texts are
then converted together.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from nnsel_gui.core.arrays import FloatArray
from nnsel_gui.readers.date_names import find_month_number, is_weekday_name

DATE_ORDERS = ("dmy", "mdy", "ymd")
SECONDS_PER_DAY = 86_400
_SPREADSHEET_EPOCH = -25_569  # 1899-12-30
_MIN_LENGTH, _MAX_LENGTH = 6, 80
_MIN_VECTORIZED_COUNT = 30
_TO_TEMPLATE = str.maketrans("123456789\xa0\u202f", "000000000  ")

# The patterns match templates, so 0 stands for any digit.
_WORD = r"[^\W\d_]"
_WEEKDAY = rf"(?:(?P<weekday>{_WORD}{{2,10}}(?:-feira)?)\.?,? (?:de[nr] )?)??"
_YEAR, _FULL_YEAR = "(?P<y>0000|00)", "(?P<y>0000)"
_MONTH = rf"(?:(?P<month_name>{_WORD}{{2,10}})\.?|(?P<m>00?)月)"
_DAY = r"(?P<d>00?)(?:\.|st|nd|rd|th|er|\.?[º°])?"
_ZONE_NAME = r"(?:GMT|UTC)[-+]00?(?::?00)?|(?-i:Z|UTC|[A-Z]{1,4}T|ME[SZ]Z?|MSK|WIB|[A-Z][a-z]+/[\w/-]+)"
_TIME = (
    r"(?:(?:[T:]|,? (?:(?:at|um|à|às|a las?|-) )?|(?<=[日号號)])) ?(?:(?P<leading_period>[上下]午) ?)?"
    r"(?P<hour>00?)[:h](?P<minute>00)(?::(?P<second>00)(?:[.,](?P<fraction>0{1,6})0*)?)?"
    r"(?: ?(?P<period>[AP])\.? ?M\.?| Uhr)?"
    rf" ?(?:{_ZONE_NAME}|(?P<sign>[-+])(?P<offset_hours>00)(?::?(?P<offset_minutes>00))?)?)?"
)
_DATE_PATTERNS = (
    rf"{_FULL_YEAR}(?P<separator>[-/.]|\. )(?P<m>00?)(?P=separator)(?P<d>00?)\.?",
    r"(?P<a>00?)(?P<separator>[-/])(?P<b>00?)(?P=separator)(?P<c>0000|00)",
    r"(?P<a>00?)(?P<dots>\.) ?(?P<b>00?)\. ?(?P<c>0000|(?<=00\.00\.)00)",
    rf"{_DAY}[-/ ]?(?:de |of )?{_MONTH},?[-/ ]?(?:del? )?{_YEAR}",
    rf"{_MONTH}[- ]{_DAY},?[- ]{_FULL_YEAR}",
    rf"{_FULL_YEAR}[-/ ]{_MONTH}[-/ ]{_DAY}",
    rf"{_MONTH}(?:[-/ ]| del? ){_FULL_YEAR}",
    rf"{_FULL_YEAR} ?年 ?{_MONTH}(?: ?(?P<d>00?) ?[日号號])?(?: ?\(?(?:星期|[周週]){_WORD}\)?)?",
)
_PERIOD = re.compile(r"(\d{4})(?:(?:[-/]|-?M)(\d\d?)|[- ]?Q([1-4]))", re.IGNORECASE | re.ASCII)


class DateTemplate(NamedTuple):
    spans: dict[str, slice]  # of the numeric fields; a, b and c are those whose meaning depends on the date order
    month: int | None  # if it is named
    is_afternoon: bool | None  # None for a 24-hour clock
    offset_sign: int
    is_dotted: bool


def count_epoch_days(year: Any, month: Any, day: Any) -> Any:
    """Return the days from 1970-01-01 to a Gregorian date. The arguments are integers or integer arrays."""
    years, month_index = divmod(12 * year + month - 3, 12)  # from March, so that a leap day ends its year
    return 365 * years + years // 4 - years // 100 + years // 400 + (153 * month_index + 2) // 5 + day - 719_469


def parse_dates(texts: Sequence[str], order: str) -> FloatArray:
    """Apply `parse_date` to each of `texts`, with NaN for None."""
    days = np.full(len(texts), np.nan)
    for template, indices in _group_by_template(texts):
        group = [texts[index] for index in indices]
        if len(group) < _MIN_VECTORIZED_COUNT:
            days[indices] = [parse_date(text, order) for text in group]
        else:
            values, is_valid = _convert_fields(template, order, _build_field_reader(group))
            days[indices] = np.where(is_valid, values, np.nan)
    return days


def parse_date(text: str, order: str = "dmy") -> float | None:
    """Parse `text`, using `order` only if the format is ambiguous.

    A time with a numeric offset is converted to UTC. One with a named zone keeps its clock time.
    """
    if (template := find_template(text)) is None:
        return None
    value, is_valid = _convert_fields(template, order, lambda span: int(text[span]))
    return value if is_valid else None


def parse_period(text: str) -> float | None:
    """The first day of a month or a quarter: 2024-01, 2024M01, 2024Q1 or Jan-24."""
    if not (period := _PERIOD.fullmatch(text)):
        return parse_date(f"1-{text}") if text[:1].isalpha() else None
    return parse_date(f"{period[1]}-{period[2] or 3 * int(period[3]) - 2}-1")


def convert_serial_date(number: float) -> float | None:
    """Convert a number such as 20240131, or else a spreadsheet's serial day number."""
    if 1e7 < number < 1e8:
        return parse_date(f"{number // 10000:.0f}-{number // 100 % 100:.0f}-{number % 100:.0f}")
    return number + _SPREADSHEET_EPOCH if 0 <= number < 1e6 else None


def is_date_like(text: str) -> bool:
    return parse_date(text, "dmy") is not None or parse_date(text, "mdy") is not None


def depends_on_order(text: str) -> bool:
    """Whether `text` has a numeric format such as 01/02/2024, in which the day or the month may be first."""
    return (template := find_template(text)) is not None and "a" in template.spans


def infer_date_orders(texts: list[str]) -> list[str]:
    """Return the order that parses the most `texts`, or both orders if they tie and give different dates."""
    ambiguous = list(filter(depends_on_order, texts))
    dmy, mdy = (parse_dates(ambiguous, order) for order in DATE_ORDERS[:2])
    if (difference := np.isnan(dmy).sum() - np.isnan(mdy).sum()) != 0:
        return ["dmy" if difference < 0 else "mdy"]
    is_dotted = all(template.is_dotted for template, _ in _group_by_template(ambiguous))  # never month first
    return ["dmy"] if is_dotted or np.array_equal(dmy, mdy, equal_nan=True) else ["dmy", "mdy"]


def find_template(text: str) -> DateTemplate | None:
    return _match_template(text.translate(_TO_TEMPLATE)) if _MIN_LENGTH <= len(text) <= _MAX_LENGTH else None


def _group_by_template(texts: Sequence[str]) -> Iterator[tuple[DateTemplate, list[int]]]:
    groups = defaultdict(list)
    for index, text in enumerate(texts):
        groups[text.translate(_TO_TEMPLATE)].append(index)
    return ((template, indices) for key, indices in groups.items() if (template := find_template(key)))


@lru_cache(maxsize=1 << 12)
def _match_template(key: str) -> DateTemplate | None:
    for pattern in _DATE_PATTERNS if "00" in key else ():
        if not (match := re.fullmatch(_WEEKDAY + pattern + _TIME, key, re.IGNORECASE)):
            continue
        fields = {name: text for name, text in match.groupdict().items() if text}
        month = find_month_number(fields["month_name"]) if "month_name" in fields else None
        if ("month_name" in fields and not month) or ("weekday" in fields and not is_weekday_name(fields["weekday"])):
            continue
        spans = {name: slice(*match.span(name)) for name, text in fields.items() if text[0] == "0"}
        period = fields.get("period") or fields.get("leading_period")
        is_afternoon = period[0] in "Pp下" if period else None
        return DateTemplate(spans, month, is_afternoon, -1 if match["sign"] == "-" else 1, "dots" in fields)
    return None


def _build_field_reader(texts: list[str]) -> Callable[[slice], Any]:
    """Return a function from a span of digits to its value in each of `texts`, which have the same length."""
    code_points = np.frombuffer("".join(texts).encode("utf-32-le"), "<u4").reshape(len(texts), -1)
    return lambda span: (code_points[:, span] - ord("0")) @ 10 ** np.arange(span.stop - span.start)[::-1]


def _convert_fields(template: DateTemplate, order: str, read_field: Callable[[slice], Any]) -> tuple[Any, Any]:
    """Return the days and whether they are valid: scalars or arrays, as `read_field` returns."""
    names = dict(zip("abc", order, strict=True))
    spans = {names.get(name, name): span for name, span in template.spans.items()}
    fields = defaultdict(int, {name: read_field(span) for name, span in spans.items()})
    widths = defaultdict(int, {name: span.stop - span.start for name, span in spans.items()})
    year, month, day, hour = fields["y"], template.month or fields["m"], fields.get("d", 1), fields["hour"]
    if widths["y"] <= 2:
        year = year + 1900 + 100 * (year < 30)  # as spreadsheets do
    if template.is_afternoon is not None:
        hour = hour % 12 + 12 * template.is_afternoon
    days = count_epoch_days(year, month, day)
    is_valid = (month >= 1) & (month <= 12) & (day >= 1) & (days < count_epoch_days(year, month + 1, 1))
    is_valid &= (hour < 24) & (fields["minute"] < 60) & (fields["second"] <= 60)
    is_valid &= year >= 1 if "d" in spans else (year >= 1700) & (year < 2200)  # "Set 1001" is a label
    offset = template.offset_sign * (60 * fields["offset_hours"] + fields["offset_minutes"])
    seconds = SECONDS_PER_DAY * days + 60 * (60 * hour + fields["minute"] - offset) + fields["second"]
    microseconds = 10**6 * seconds + fields["fraction"] * 10 ** (6 - widths["fraction"])
    return microseconds / (1e6 * SECONDS_PER_DAY), is_valid
