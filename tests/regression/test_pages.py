import json
import re

import pytest

from nnsel_gui.analysis.registry import ANALYSES
from tests.regression.pages import SNAPSHOT_DIRECTORY, collect_numbers, run_page


def is_close(actual, expected):
    if isinstance(actual, list) and isinstance(expected, list):
        return len(actual) == len(expected) and all(map(is_close, actual, expected, strict=True))
    if isinstance(expected, float):
        return actual == pytest.approx(expected, rel=1e-6, abs=1e-10)
    return actual == expected


def extract_words(text):
    return re.findall(r"[A-Za-z]+", text)


@pytest.mark.parametrize("page_id", ANALYSES)
def test_page_matches_its_snapshot(page_id):
    results = dict(run_page(page_id))
    actual = {
        f"{example_id}/{key}": value
        for example_id, example_results in results.items()
        for key, value in collect_numbers(example_results).items()
    }
    expected = json.loads((SNAPSHOT_DIRECTORY / f"{page_id}.json").read_text(encoding="utf-8"))
    assert [key for key in expected if not is_close(actual.get(key, ...), expected[key])] == []
    # Rounding can change a last digit between platforms, and the numbers are compared above.
    expected_text = (SNAPSHOT_DIRECTORY / f"{page_id}.txt").read_text(encoding="utf-8")
    assert extract_words("\n".join(map(str, results.values()))) == extract_words(expected_text)
