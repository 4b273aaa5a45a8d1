"""Units and missing-value placeholders in numeric columns."""

import re

import numpy as np

from nnsel_gui.i18n import Message
from nnsel_gui.readers.cells import WORD_SPELLINGS, is_number_or_date, quote_cell
from nnsel_gui.readers.context import ReadContext
from nnsel_gui.readers.durations import find_clock_form
from nnsel_gui.readers.raw_columns import RawColumn

UNIT = re.compile(
    r"[$€£]1,?000s?|[(\[].*[)\]]|[%‰$€£]|°[CFK]?|[kcmµμn]?(?:m|g|l|s|mol|Pa|W|V|J|Hz)[²³23]?"
    r"|[^\W\d]{1,4}/[^\W\d]{1,4}[²³23]?|years?|yrs?|days?|hours?|min|USD|EUR|GBP"
)
_MEASUREMENT = re.compile(r"[<>~≈≤≥]? ?[-−]?\d[\d.,]*( ?[^\d\s]{1,8}[23]?)?")
_MAX_UNIQUE_LEVELS, _MAX_REPEATED_LEVELS = 6, 12
# What databases, statistical offices and programs write for a missing value. In a text column these may
# be levels. A dash or "None" may mean zero, so those are reported as invalid cells instead.
PLACEHOLDER = re.compile(
    r"N/?A|Na[NT]|\.{1,3}|…|:|\.[a-z]|null|\\N|<NA>|n\.a\.?|-nan(\(ind\))?|-?1\.#(IND|QNAN)0*|missing", re.IGNORECASE
)


def clear_word_spellings(raw: RawColumn, markers: tuple[str, ...]) -> None:
    """Set spellings of `markers` that are also words, such as Na, to missing if `raw` is mostly numbers or dates."""
    folded = {marker.casefold() for marker in markers}
    codes = [raw.texts.index(word) for word in WORD_SPELLINGS if word.casefold() in folded and word in raw.texts]
    if codes and _is_mostly_numeric(raw):
        raw.clear_texts(np.isin(raw.codes, codes))


def clear_placeholders(raw: RawColumn) -> str:
    """Set placeholders to missing if `raw` is mostly numbers or dates. Return one of them, or ""."""
    if not (_is_mostly_numeric(raw) or all(map(_is_symbolic_placeholder, raw.texts))):
        return ""
    codes = [
        code
        for code, text in enumerate(raw.texts)
        if not text[0].isdigit() or "#" in text
        if PLACEHOLDER.fullmatch(text)
    ]
    if not codes:
        return ""
    example = raw.texts[codes[0]]
    raw.clear_texts(np.isin(raw.codes, codes))
    return example


def _is_symbolic_placeholder(text: str) -> bool:
    return text not in WORD_SPELLINGS and bool(PLACEHOLDER.fullmatch(text))


def _is_mostly_numeric(raw: RawColumn) -> bool:
    others = [text for text in raw.sample_texts(50) if not PLACEHOLDER.fullmatch(text)]
    if 2 * sum(map(is_number_or_date, others)) > len(others) or find_clock_form(others):
        return True
    return bool(np.count_nonzero(~np.isnan(raw.numbers)) > (len(raw.texts) if others else 0))


def strip_unit(raw: RawColumn, is_requested: bool, context: ReadContext) -> None:
    """Remove a unit that all cells share. A few doses such as 5 mg stay a factor unless `is_requested`."""
    if not (is_requested or find_measurements(raw)):
        return
    samples = [text for text in raw.sample_texts(50) if not is_number_or_date(text)]
    suffixes = {match[1] for match in map(_MEASUREMENT.fullmatch, samples) if match}
    unit = (suffixes.pop() or "").strip() if len(suffixes) == 1 else ""
    if unit and (is_requested or UNIT.fullmatch(unit)):
        raw.texts = [text.removesuffix(unit).rstrip() or text for text in raw.texts]
        name, suffix = quote_cell(raw.name), quote_cell(unit)
        context.notes.append(Message(t"In {name}, the unit {suffix} was removed."))


def find_measurements(raw: RawColumn) -> list[str]:
    """Return sampled cells such as 3.5 kg or <2, if `raw` has too many distinct ones to be a factor."""
    samples = raw.sample_texts(50)
    matches = list(filter(_MEASUREMENT.fullmatch, samples))
    is_mostly_unique = 4 * len(raw.texts) > 3 * len(raw.codes)
    max_levels = max(_MAX_UNIQUE_LEVELS if is_mostly_unique else _MAX_REPEATED_LEVELS, len(samples) / 2)
    return matches if len(matches) > max_levels else []
