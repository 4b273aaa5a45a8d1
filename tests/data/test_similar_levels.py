import random
import string

import numpy as np
import pytest

from nnsel_gui.data.similar_levels import find_similar_levels
from nnsel_gui.data.table import Column
from tests.data.tables import build_column


def find_groups(cells):
    similar = find_similar_levels(build_column("g", cells))
    return list(similar.groups) if similar else []


@pytest.mark.parametrize(
    ("frequent", "rare"),
    [
        ("clay", "Clay"), ("clay", "CLAY"), ("clay", "CLay"), ("clay", " clay\N{NO-BREAK SPACE}"), ("clay", "clay."),
        ("clay", "clay ?"), ("clay", "clay-"), ("clay", "cl\N{ZERO WIDTH SPACE}ay"), ("clay", "ｃｌａｙ"),
        ("sandy loam", "sandy  loam"), ("sandy loam", "SandyLoam"), ("カード", "ｶｰﾄﾞ"), ("黏土", "黏土。"),
        ("Straße", "STRASSE"), ("é", "e\N{COMBINING ACUTE ACCENT}"), ("plot 1", "Plot1"), ("12", "１２"),
        ("A+", "A +"), ("A-", "a-"), ("Aa", "Aa "), ("no", "No"), ("a", "A"), ("McDonald", "Mcdonald"), ("a\0b", "ab"),
    ],
)  # fmt: skip
def test_variant_is_grouped_under_the_frequent_spelling(frequent, rare):
    assert find_groups([rare, *[frequent] * 3, "other", None]) == [(frequent, rare)]


@pytest.mark.parametrize(
    "levels",
    [
        ["A", "A-", "A+", "A*"], ["BBB", "BBB-"], ["AA", "Aa", "aa"], ["AA", "aa"], ["AaBb", "AABB", "aabb"],
        ["A/a", "A/A"], ["XAXa", "XAXA", "XaY", "XAY"], ["1.5", "15", "1,5"], ["1 12", "11 2"], ["-1", "1"],
        ["10²", "102"], ["C", "C#", "C++"], ["B", "B'"], ["5", "5%"], ["Gram", "Gram-", "Gram+"], ["HER2", "HER2-"],
        ["mW", "MW"], ["mM", "mm"], ["A", "a", "B", "b"], [".", "?", ""], ["resume", "résumé"], ["(0,1]", "(0,1)"],
    ],
)  # fmt: skip
def test_intended_differences_are_not_reported(levels):
    assert find_groups(levels * 2) == []


def test_sex_codes_are_reported_however_frequent():
    assert find_groups(["m", "M", "f", "F"]) == [("F", "f"), ("M", "m")]


def test_ties_prefer_the_plain_spelling():
    assert find_groups([" clay", "clay", "clay.", "ｃｌａｙ"])[0][0] == "clay"


def test_unused_level_is_ignored():
    assert find_similar_levels(Column("g", np.zeros(3, np.int32), "factor", ("clay", "Clay"))) is None


def test_chance_collisions_of_case_sensitive_ids_are_not_reported():
    rng = random.Random(0)
    ids = {"".join(rng.choices(string.ascii_letters + string.digits, k=4)) for _ in range(30_000)}
    assert len({text.lower() for text in ids}) < len(ids)
    assert find_similar_levels(Column("id", np.arange(len(ids)), "factor", tuple(sorted(ids)))) is None


def test_variants_are_found_across_batches():
    levels = (*(f"site {index}" for index in range(100_000)), "Site 7", "site 99999.")
    similar = find_similar_levels(Column("g", np.arange(len(levels)), "factor", levels))
    assert similar.level_map == {"Site 7": "site 7", "site 99999.": "site 99999"}
