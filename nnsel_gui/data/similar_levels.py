"""Finds the levels of a factor that differ only in case, spacing, character width or trailing punctuation."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import batched
from weakref import WeakKeyDictionary

import numpy as np

from nnsel_gui.data.table import Column
from nnsel_gui.i18n import Message

_BATCH_SIZE = 20_000  # levels per call, which bounds how long the GIL is held
_SEPARATOR = "\0"
_ZERO_WIDTH = re.compile("[\u00ad\u200b\u2060\ufeff]")
# A space between digits is significant: "1 12" is not "11 2".
_SPACING = re.compile(r" (?:(?<!\d )|(?!\d))")
# Signs, primes, brackets, * and # are not listed, because codes use them: "A-", "B'", "C#".
_TRAILING_PUNCTUATION = ".,;:!?_、。،؛؟।"
_IGNORED_BYTES = bytes(code for code in range(128) if chr(code).isspace() or chr(code) in f"{_TRAILING_PUNCTUATION}-")
_HYPHENATED_WORD = re.compile(r"[^\W\d_]{4}-$")
_GENOTYPE = re.compile(r"(?:([a-z])(\d?)[/|_-]?\1\2[/|_;-]?)+|(?:x[a-z]){2}|x[a-z]y")  # matches a case-folded key
_MIXED_CASE = re.compile("[a-z][0-9]*[A-Z]|[A-Z]{2}[0-9]*[a-z]")
_LOWER_CASE_WORD = re.compile("[a-z]{4}|[A-Z][a-z]{2,}[A-Z][a-z]{2}")
_MAX_SYMBOL_LENGTH = 3
_MIN_CODE_COUNT, _MIN_CODE_SHARE, _CODE_SAMPLE_SIZE = 10, 0.1, 2000
_ANSWER_LETTERS = ({"m", "f"}, {"y", "n"}, {"t", "f"}, {"l", "r"})
_MAX_LISTED_GROUPS, _MAX_LISTED_LENGTH = 3, 40
_CACHE = WeakKeyDictionary[Column, "SimilarLevels | None"]()


@dataclass(frozen=True)
class SimilarLevels:
    column_name: str
    groups: tuple[tuple[str, ...], ...]  # each starts with its most frequent spelling

    @property
    def level_map(self) -> dict[str, str]:
        """The renaming that merges each group into its first level."""
        return {level: group[0] for group in self.groups for level in group[1:]}

    @property
    def note(self) -> Message:
        name = self.column_name
        groups = [
            " / ".join(f"“{level[:_MAX_LISTED_LENGTH]}”" for level in group[:4]) + " / …" * (len(group) > 4)
            for group in self.groups[:_MAX_LISTED_GROUPS]
        ]
        if (count := len(self.groups)) > _MAX_LISTED_GROUPS:
            return Message(
                t"{name} has {count} set of levels that differ only in case, spacing, width or punctuation, "
                t"such as {groups}.",
                t"{name} has {count} sets of levels that differ only in case, spacing, width or punctuation, "
                t"such as {groups}.",
                count=count,
            )
        return Message(t"{name} has levels that differ only in case, spacing, width or punctuation: {groups}.")


def find_similar_levels(column: Column) -> SimilarLevels | None:
    """Group the levels that occur on any row, since a filter such as g == "a" drops the rows with "A"."""
    if column.kind != "factor":
        return None
    if column not in _CACHE:
        groups = tuple(_iter_groups(column))
        _CACHE[column] = SimilarLevels(column.name, groups) if groups else None
    return _CACHE[column]


def _iter_groups(column: Column) -> Iterator[tuple[str, ...]]:
    if not _may_have_groups(column.levels):
        return
    spellings = _normalize_levels(column.levels)
    keys = [spelling.casefold() for spelling in spellings]
    counts = np.bincount(column.values + 1, minlength=len(keys) + 1)[1:].tolist()
    key_counts, has_codes = Counter(keys), _has_case_sensitive_codes(spellings)
    are_answers = any(key_counts.keys() <= letters for letters in _ANSWER_LETTERS)

    def rank_spelling(code: int) -> tuple[int, bool, int]:
        level = column.levels[code]
        return -counts[code], not unicodedata.is_normalized("NFKC", level), len(level)

    candidates = (code for code, key in enumerate(keys) if key_counts[key] > 1 and counts[code])
    for codes in _group_codes(candidates, keys):
        row_counts = Counter[str]()
        for code in codes:
            row_counts[spellings[code]] += counts[code]
        is_case_sensitive = has_codes or (not are_answers and _is_case_significant(keys[codes[0]], row_counts))
        for group in _group_codes(codes, spellings) if is_case_sensitive else [codes]:
            yield tuple(column.levels[code] for code in sorted(group, key=rank_spelling))


def _may_have_groups(levels: Sequence[str]) -> bool:
    """Whether two `levels` collide under a coarser key than that of `_normalize_levels`, which is much quicker."""
    hashes = [np.zeros(0, np.int64)]
    for batch in batched(levels, _BATCH_SIZE, strict=False):
        text = _SEPARATOR.join(batch)
        if not text.isascii():
            text = "".join(unicodedata.normalize("NFKD", _ZERO_WIDTH.sub("", text)).casefold().split())
            for character in _TRAILING_PUNCTUATION:
                text = text.replace(character, "")
        keys = text.encode(errors="surrogatepass").lower().translate(None, _IGNORED_BYTES).split(_SEPARATOR.encode())
        if len(keys) > len(batch):  # a level contains the separator
            return True
        hashes.append(np.fromiter(map(hash, keys), np.int64, len(keys)))
    return bool((np.diff(np.sort(np.concatenate(hashes))) == 0).any())


def _normalize_levels(levels: Sequence[str]) -> list[str]:
    """Return each level without its differences of width, spacing and trailing punctuation. Case is kept."""
    texts: list[str] = []
    for batch in batched(levels, _BATCH_SIZE, strict=False):
        text = _SEPARATOR.join(batch)
        if text.count(_SEPARATOR) >= len(batch):
            text = _SEPARATOR.join(level.replace(_SEPARATOR, " ") for level in batch)
        if not text.isascii():
            text = _ZERO_WIDTH.sub("", text)
            text = unicodedata.normalize("NFC", text.translate(_build_width_table(text)))
        texts += _SPACING.sub("", " ".join(text.split())).split(_SEPARATOR)
    texts = [text.rstrip(_TRAILING_PUNCTUATION) or text for text in texts]
    # After a word, a hyphen is punctuation, unless a plus sign in the column shows that it is a minus sign.
    endings = {text[-1:] for text in texts}
    if "-" in endings and "+" not in endings:
        return [text[:-1] if _HYPHENATED_WORD.search(text) else text for text in texts]
    return texts


def _build_width_table(text: str) -> dict[int, str]:
    """Map the full-width and half-width characters in `text`. NFKC would also equate "10²" with "102"."""
    variants = (char for char in set(text) if unicodedata.decomposition(char).startswith(("<wide>", "<narrow>")))
    return {ord(char): unicodedata.normalize("NFKC", char) for char in variants}


def _group_codes(codes: Iterable[int], keys: Sequence[str]) -> list[list[int]]:
    """Return the groups of two or more `codes` that have equal `keys`."""
    groups: dict[str, list[int]] = {}
    for code in codes:
        groups.setdefault(keys[code], []).append(code)
    return [group for group in groups.values() if len(group) > 1]


def _has_case_sensitive_codes(spellings: Sequence[str]) -> bool:
    """Whether many levels are mixed-case identifiers such as "aB3x", some of which collide by chance."""
    sample = spellings[:: len(spellings) // _CODE_SAMPLE_SIZE + 1]
    code_count = sum(bool(_MIXED_CASE.search(text)) and not _LOWER_CASE_WORD.search(text) for text in sample)
    return code_count >= max(_MIN_CODE_COUNT, _MIN_CODE_SHARE * len(sample))


def _is_case_significant(key: str, row_counts: Mapping[str, int]) -> bool:
    """True for genotypes ("Aa", "AA"), unit symbols ("mW", "MW"), and one letter that is common in both cases."""
    if len(key) == 1:
        return 2 * min(row_counts.values()) > max(row_counts.values())
    if len(key) <= _MAX_SYMBOL_LENGTH and any(text[0].islower() and not text.islower() for text in row_counts):
        return True
    return bool(_GENOTYPE.fullmatch(key))
