"""Parses durations and times of day, such as 26:30:00 or 1:05 PM, to seconds."""

import re
from collections import Counter
from datetime import timedelta

from nnsel_gui.readers.dates import SECONDS_PER_DAY

_CLOCK = re.compile(
    r"(?P<sign>[-−])?(?P<first>\d{1,12}):(?P<middle>[0-5]\d)(?::(?P<last>[0-5]\d))?(?:[.,](?P<fraction>\d{1,9}))?"
    r"(?:\s?(?P<period>[AP])\.?\s?M\.?)?",
    re.IGNORECASE,
)
# A workbook's time of 24 hours or more arrives as a date in January 1900, unless its format is [h]:mm.
_OVERFLOWED_TIME = re.compile(r"1900-01-(\d\d)(?: (.+))?")
_MAX_RATIO_COUNT = 12


def format_duration(duration: timedelta) -> str:
    hours, remainder = divmod(abs(duration), timedelta(hours=1))
    return f"{'-' * (duration.days < 0)}{hours}:{str(remainder).removeprefix('0:')}"


def is_full_time(text: str) -> bool:
    """Whether `text` has hours, minutes and seconds, as every time in a workbook does."""
    return text.count(":") == 2 and bool(_CLOCK.fullmatch(text))


def find_clock_form(texts: list[str]) -> str | None:
    """Return the commonest form of `texts`: "h:m:s", "h:m" or "m:s". Return None unless most are times."""
    matches = [match for text in texts if ":" in text and (match := _CLOCK.fullmatch(text))]
    if not matches or 2 * (len(matches) + sum(map(bool, map(_OVERFLOWED_TIME.fullmatch, texts)))) < len(texts):
        return None
    if 2 * sum(bool(match["last"]) for match in matches) >= len(matches):
        return "h:m:s"
    evidence = Counter(name for match in matches for name in ("fraction", "period") if match[name])
    if evidence["fraction"]:
        return "m:s"
    is_padded = any(match["first"][0] == "0" or match["middle"][0] == "0" for match in matches)
    may_be_ratios = len(matches) <= _MAX_RATIO_COUNT and not (is_padded or evidence["period"])  # 1:10, 50:50
    return None if may_be_ratios else "h:m"


def parse_duration(text: str, form: str) -> float | None:
    """Return the seconds of `text`, or None unless it has `form`: 59:30 beside 1:02:10 is ambiguous."""
    if overflowed := _OVERFLOWED_TIME.fullmatch(text):
        seconds = parse_duration(overflowed[2] or "0:00:00", form)
        return None if seconds is None else seconds + SECONDS_PER_DAY * int(overflowed[1])
    if not (match := _CLOCK.fullmatch(text)) or (bool(match["last"]) != (form == "h:m:s") and not match["period"]):
        return None
    first, middle = int(match["first"]), int(match["middle"])
    if match["period"]:
        first = first % 12 + 12 * (match["period"] in "Pp")
    whole_seconds = 60 * first + middle if form == "m:s" else 3600 * first + 60 * middle + int(match["last"] or 0)
    return float(f"{'-' * bool(match['sign'])}{whole_seconds}.{match['fraction'] or 0}")
