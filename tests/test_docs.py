import re

import pytest

from tests.support import TESTS_DIRECTORY

PAGES = [TESTS_DIRECTORY.parent / "README.md", *sorted((TESTS_DIRECTORY.parent / "docs").glob("*.md"))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_page_has_title_and_no_broken_links(page):
    text = page.read_text(encoding="utf-8")
    assert text.startswith("# ")
    targets = re.findall(r"\]\(([\w./-]+)(?:#[\w-]+)?\)", text)
    assert [target for target in targets if not (page.parent / target).exists()] == []
