"""Raw columns whose type their source declares: numbers, text, dates, durations and labelled codes."""

from collections.abc import Mapping, Sequence
from datetime import tzinfo
from typing import Any

import numpy as np

from nnsel_gui.core.arrays import FloatArray
from nnsel_gui.data.number_parsing import MAX_EXACT_INTEGER
from nnsel_gui.i18n import Message
from nnsel_gui.readers.cells import quote_cell
from nnsel_gui.readers.context import ReadContext
from nnsel_gui.readers.dates import SECONDS_PER_DAY, count_epoch_days
from nnsel_gui.readers.raw_columns import ColumnBuffer, RawColumn

_FIRST_DAY, _END_DAY = count_epoch_days(1, 1, 1), count_epoch_days(10_000, 1, 1)


def build_number_column(
    name: str, values: FloatArray, context: ReadContext, labels: dict[float, str] | None = None
) -> RawColumn:
    buffer = ColumnBuffer(name, () if labels else context.options.missing_markers)
    buffer.add_numbers(values)
    raw = buffer.build_column()
    raw.labels = labels or {}
    return raw


def build_integer_column(name: str, values: Any, is_missing: Any, context: ReadContext) -> RawColumn:
    """Keep every digit of the 64-bit `values` that a float would round, in case they are ids."""
    numbers = np.where(is_missing, np.nan, values)
    if not (np.abs(numbers) >= MAX_EXACT_INTEGER).any():
        return build_number_column(name, numbers, context)
    buffer = ColumnBuffer(name, context.options.missing_markers)
    buffer.add_texts(np.where(is_missing, "", values.astype(str)).tolist())
    return buffer.build_column()


def create_text_buffer(name: str, context: ReadContext) -> ColumnBuffer:
    """Return a buffer for declared text, in which only blanks and the user's own codes are missing."""
    return ColumnBuffer(name, context.options.missing or (), is_text=True)


def build_text_column(name: str, texts: Sequence[str | None], context: ReadContext) -> RawColumn:
    buffer = create_text_buffer(name, context)
    buffer.add_texts([text or "" for text in texts])
    return buffer.build_column()


def build_date_column(name: str, days: FloatArray) -> RawColumn:
    """`days` count from 1970-01-01. One outside the years 1 to 9999 is recorded as text, to be an invalid cell."""
    rows = np.flatnonzero((days < _FIRST_DAY) | (days >= _END_DAY))
    impossible, codes = np.unique(days[rows], return_inverse=True)
    texts = [str(np.datetime64(int(day // 1), "D") if abs(day) < 1e12 else day) for day in impossible.tolist()]
    numbers = days.copy()
    numbers[rows] = np.nan
    return RawColumn(name, numbers, rows, codes, texts, is_date=True)


def build_duration_column(name: str, values: FloatArray, unit: str, context: ReadContext) -> RawColumn:
    """`unit` is one of R's: secs, mins, hours, days or weeks."""
    column = quote_cell(name)
    notes = {
        "secs": Message(t"{column} holds times, which were read as a number of seconds."),
        "mins": Message(t"{column} holds times, which were read as a number of minutes."),
        "hours": Message(t"{column} holds times, which were read as a number of hours."),
        "days": Message(t"{column} holds times, which were read as a number of days."),
        "weeks": Message(t"{column} holds times, which were read as a number of weeks."),
    }
    context.notes.append(notes[unit])
    return build_number_column(name, values, context)


def convert_to_clock_days(seconds: FloatArray, zone: tzinfo) -> FloatArray:
    """Convert `seconds` since 1970-01-01 UTC to days on the clock of `zone`."""
    import pandas as pd

    # The offset of the nearest valid instant applies to a missing or impossible one.
    limits = (_FIRST_DAY + 2) * SECONDS_PER_DAY, (_END_DAY - 2) * SECONDS_PER_DAY
    instants = np.floor(np.clip(np.nan_to_num(seconds), *limits)).astype(np.int64).astype("datetime64[s]")
    clock_times = pd.DatetimeIndex(instants, tz="UTC").tz_convert(zone).tz_localize(None).to_numpy()
    return (seconds + (clock_times - instants) / np.timedelta64(1, "s")) / SECONDS_PER_DAY


def apply_value_labels(raw: RawColumn, labels: Mapping[Any, str], is_nominal: bool, context: ReadContext) -> None:
    """Make the numbers of `raw` a factor, unless only some values have `labels`, such as the ends of a scale."""
    label_by_code = {float(code): label for code, label in labels.items() if not isinstance(code, str)}
    if not label_by_code or raw.texts:
        return
    values = np.unique(raw.numbers[~np.isnan(raw.numbers)]).tolist()
    labelled = [value for value in values if value in label_by_code]
    is_requested = (raw.name, "factor") in (context.options.types or ())
    if len(labelled) == len(values) or is_requested or (is_nominal and 2 * len(labelled) > len(values)):
        raw.labels = label_by_code
    elif labelled:
        name, value, label = quote_cell(raw.name), labelled[-1], quote_cell(label_by_code[labelled[-1]])
        context.notes.append(Message(t"{name} was read as numbers, though {value:g} is labelled {label}."))


def label_texts(texts: Sequence[str | None], labels: Mapping[Any, str]) -> list[str]:
    """Replace `texts` with their `labels`. Codes with the same label remain distinct, and None becomes blank."""
    codes_by_label: dict[str, list[str]] = {}
    for code, label in labels.items():
        codes_by_label.setdefault(label, []).append(code)
    levels: dict[str | None, str] = {
        code: label if len(codes) == 1 else f"{label} ({code})"
        for label, codes in codes_by_label.items()
        for code in codes
    }
    return [levels.get(text) or text or "" for text in texts]
