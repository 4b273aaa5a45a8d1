"""The order of a factor's levels: numbers by value, then text alphabetically, as in R."""

import math
import unicodedata
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from nnsel_gui.core.arrays import IntArray
from nnsel_gui.data.number_parsing import parse_number

_PREFIX_WORDS = 3  # of 8 bytes each


def get_level_sort_key(text: str) -> tuple[float, str, str]:
    return _get_numeric_key(text), _get_collation_key(text), text.swapcase()


def build_sort_keys(texts: Sequence[str]) -> np.ndarray:
    """Return one row of integers per text, which sorts as a prefix of its `get_level_sort_key`."""
    numbers = np.array([_get_numeric_key(text) for text in texts]) + 0.0  # −0 is 0
    encoded = [_get_collation_key(text).encode(errors="surrogatepass") for text in texts]
    prefixes = np.array(encoded, f"S{8 * _PREFIX_WORDS}").view(">u8").reshape(-1, _PREFIX_WORDS)
    bits = numbers.view(np.uint64)
    return np.column_stack([np.where(numbers < 0, ~bits, bits | np.uint64(1 << 63)), prefixes])


def sort_unique_levels(texts: Sequence[str], keys: np.ndarray) -> tuple[IntArray, IntArray]:
    """Return the index in `texts` of each sorted level, and the level code of each text.

    numpy sorts `keys` and Python only breaks ties, since sorting a million ids in Python would block the UI.
    """
    order = np.lexsort(keys.T[::-1])
    sorted_keys, is_new = keys[order], np.ones(len(order), dtype=bool)
    tied = (sorted_keys[1:] == sorted_keys[:-1]).all(axis=1)
    edges = np.flatnonzero(np.diff(tied, prepend=False, append=False))
    for start, last in edges.reshape(-1, 2).tolist():
        run = sorted(order[start : last + 1].tolist(), key=lambda index: get_level_sort_key(texts[index]))
        order[start : last + 1] = run
        is_new[start + 1 : last + 1] = [texts[left] != texts[right] for left, right in pairwise(run)]
    ranks = np.empty_like(order)
    ranks[order] = np.cumsum(is_new) - 1
    return order[is_new], ranks


def _get_numeric_key(text: str) -> float:
    number = parse_number(text) if text[-1:].isdigit() and not text[0].isalpha() else None
    return math.inf if number is None else number


def _get_collation_key(text: str) -> str:
    return text.lower() if text.isascii() else unicodedata.normalize("NFD", text.casefold())
