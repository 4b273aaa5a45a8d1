"""Infers each column's decimal mark. A cell such as 1,234 is ambiguous, so other columns are evidence too."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from nnsel_gui.data.number_parsing import normalize_symbols, parse_formatted_number
from nnsel_gui.i18n import Message, join_sentences
from nnsel_gui.readers.cells import quote_cell
from nnsel_gui.readers.options import AmbiguousInputError


class DecimalEvidence(NamedTuple):
    mark: str | None = None  # the mark that the column's own cells determine
    ambiguous_cell: str = ""  # otherwise, a cell whose value depends on the mark
    is_grouped: bool = False  # the mark seems to group thousands, as in 1,180 beside 310 and 980


def collect_evidence(texts: Sequence[str], known_mark: str | None = None) -> DecimalEvidence:
    if known_mark:
        return DecimalEvidence(known_mark)
    votes: Counter[str] = Counter()
    ambiguous: dict[str, float] = {}  # each cell's magnitude if the mark groups thousands
    integers, text_count = list[float](), 0
    for text in map(normalize_symbols, texts):
        if "." not in text and "," not in text:
            if number := parse_formatted_number(text, "."):
                integers.append(abs(number[0]))
            else:
                text_count += 1
            continue
        point, comma = parse_formatted_number(text, "."), parse_formatted_number(text, ",")
        if point and comma:
            ambiguous[text] = max(abs(point[0]), abs(comma[0]))
        elif point or comma:
            votes["." if point else ","] += 1
            if len(votes) == 1 and votes.total() > 25 + text_count:
                break
        else:
            text_count += 1
    if 2 * text_count > len(texts):
        return DecimalEvidence()
    if votes or not ambiguous:
        return DecimalEvidence(votes.most_common(1)[0][0] if votes else None)
    # Integers in the hundreds, and ambiguous cells that continue their range if read as thousands.
    hundreds_count = sum(magnitude >= 100 for magnitude in integers)
    is_grouped = hundreds_count > 1 and max(integers) < 1000 <= min(ambiguous.values()) < 10_000
    return DecimalEvidence(None, next(iter(ambiguous)), is_grouped)


def choose_decimal_marks(evidence: Sequence[DecimalEvidence], separator: str | None, names: Sequence[str]) -> list[str]:
    """Return each column's decimal mark, or raise AmbiguousInputError."""
    known_marks: set[str | None] = {column.mark for column in evidence if column.mark}
    if separator == "," and "." in known_marks:
        return ["."] * len(evidence)  # "1,2" beside 3.5 is a list of answers, not a number
    ambiguous = {name: item for name, item in zip(names, evidence, strict=True) if item.ambiguous_cell}
    candidates = known_marks or {_guess_decimal_mark(item, separator) for item in ambiguous.values()}
    if any(item.is_grouped for item in ambiguous.values()):
        candidates -= {None}  # one grouped column determines the mark of the others
    if ambiguous and (len(candidates) > 1 or not all(candidates)):
        name, (_, text, _) = next(iter(ambiguous.items()))
        cell, column_name = quote_cell(text), quote_cell(name)
        message = Message(t"{cell} in column {column_name} could have a decimal mark or a thousands separator.")
        raise AmbiguousInputError(join_sentences(message, Message("Choose the decimal mark.")), "decimal")
    default_mark = (len(candidates) == 1 and candidates.pop()) or ("," if separator == ";" else ".")
    return [column.mark or default_mark for column in evidence]


def _guess_decimal_mark(column: DecimalEvidence, separator: str | None) -> str | None:
    """Return the likely decimal mark, None if there is no evidence, or "" if the evidence conflicts."""
    mark, other = ",." if "," in column.ambiguous_cell else ".,"
    # Semicolons go with decimal commas; tabs come from spreadsheets in any language.
    is_conventional = separator == ";" if mark == "," else separator not in (";", "\t")
    if column.is_grouped:
        return "" if is_conventional else other
    return mark if is_conventional else None
