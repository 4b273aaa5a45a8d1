"""Classifies and normalises the text of a cell."""

import re
import unicodedata
from collections.abc import Sequence
from functools import cache, lru_cache

from nnsel_gui.data.number_parsing import parse_formatted_number
from nnsel_gui.i18n import Message
from nnsel_gui.readers.dates import is_date_like

SPREADSHEET_ERRORS = ("#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!")
MISSING_MARKERS = ("NA", "N/A", "NaN", ".")
# Spellings of those markers that are also words, such as sodium. They are missing only among numbers or dates.
WORD_SPELLINGS = ("Na", "na", "nA", "Nan")
# Spreadsheets translate their errors: #WERT!, #¡DIV/0!, #NV, #Н/Д, and LibreOffice's Err:502.
_SPREADSHEET_ERROR = re.compile(r"#[¡¿]?[^\W\d][\w/.]*[!?]|#(?:N/?[ADV]|N/B|Н/Д)|Err:\d{3}", re.IGNORECASE)
# Zero-width and directional characters, from web pages and right-to-left text.
_INVISIBLE = re.compile("[\u200b\u200e\u200f\u202a-\u202e\u2060\ufeff]")
_HORIZONTAL_RULE = re.compile(r"[-=+|: \u2500-\u257f]*")


def normalize_text(text: str) -> str:
    """Remove padding and invisible characters, and normalise to NFC."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", _INVISIBLE.sub("", text))
    return text.strip().strip("\0")


def are_normalized(texts: list[str], markers: tuple[str, ...]) -> bool:
    """A fast check that all `texts` are normalised and none is missing. It may give false negatives."""
    joined = "\n".join(["", *texts, ""])
    if not (joined.isascii() and joined.replace("\n", "").isprintable()):
        return False
    folded = joined.lower()
    patterns = ("\n\n", "\n ", " \n", "\n#", "\nerr:", *(f"\n{marker}\n" for marker in _casefold_markers(markers)))
    return not any(pattern in folded for pattern in patterns)


def is_missing(text: str, markers: tuple[str, ...] = MISSING_MARKERS) -> bool:
    """Whether `text` is one of `markers`, blank or a spreadsheet error."""
    if not text or text.casefold() in _casefold_markers(markers):
        return text not in WORD_SPELLINGS or text in markers
    return text[0] in "#Ee" and bool(_SPREADSHEET_ERROR.fullmatch(text))


@cache
def _casefold_markers(markers: tuple[str, ...]) -> frozenset[str]:
    return frozenset(marker.casefold() for marker in markers)


@lru_cache(maxsize=1 << 14)
def is_number_or_date(text: str) -> bool:
    if not any(map(str.isdecimal, text[:40])):
        return False
    return bool(parse_formatted_number(text, ".") or parse_formatted_number(text, ",") or is_date_like(text))


def find_padded_code(texts: Sequence[str]) -> str | None:
    """Return a zero-padded code such as 010, if all `texts` are digits. Two digits may be a month or an hour."""
    codes = (text for text in texts if text[0] == "0" and len(text) > 2)
    return next(codes, None) if all(map(str.isdecimal, texts)) else None


def is_blank(cells: Sequence[str]) -> bool:
    """Whether `cells` are empty or form a horizontal rule."""
    text = "".join(cells).strip(" \t\xa0\0\x1a")  # old programs end a file with Ctrl-Z
    if not _HORIZONTAL_RULE.fullmatch(text):
        return False
    return not text or any(len(cell.strip()) > 2 for cell in cells)  # a dash or two may be data


def quote_cell(text: str) -> Message:
    """Quote a cell or a name, truncated to fit a one-line message."""
    text = " ".join(text.split())
    text = text if len(text) <= 40 else text[:39] + "…"
    return Message(t"“{text}”")
