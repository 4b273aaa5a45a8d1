"""The pages that Help shows: the docs, and one written from the methods' declarations."""

import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from nnsel_gui import __version__, docs
from nnsel_gui.core.methods import METHODS
from nnsel_gui.i18n import translate

MANUAL_DIRECTORY = Path(docs.__file__).parent
_FIRST_PAGE = "getting-started.md"


@dataclass(frozen=True)
class ManualPage:
    text: str  # Markdown

    @property
    def title(self) -> str:
        return self.text.partition("\n")[0].lstrip("# ")


@cache
def load_manual_pages() -> dict[str, ManualPage]:
    """Load the pages by file name, in the order of the first page's links."""
    texts = {path.name: path.read_text("utf-8") for path in sorted(MANUAL_DIRECTORY.glob("*.md"))}
    texts["about.md"] += "\n" + translate(t"This is version {__version__}.")
    order = [_FIRST_PAGE, *re.findall(r"\]\(([\w-]+\.md)", texts[_FIRST_PAGE]), *texts]
    pages = {name: ManualPage(texts[name]) for name in order if name in texts}
    return pages | {"methods": ManualPage(_build_methods_page())}


def search_manual(query: str) -> list[str]:
    """List the pages that contain every word of `query`, phrase matches first, then by match count."""
    tokens = query.casefold().split()
    texts = {name: page.text.casefold() for name, page in load_manual_pages().items()}
    match_counts = {name: min(map(text.count, tokens), default=1) for name, text in texts.items()}

    def get_sort_key(name: str) -> tuple[bool, bool, bool, int]:
        phrase, title = " ".join(tokens), load_manual_pages()[name].title.casefold()
        # The methods page matches most queries, so it ranks last.
        return (phrase not in title, phrase not in texts[name], name == "methods", -match_counts[name])

    return sorted((name for name in texts if match_counts[name]), key=get_sort_key)


def _build_methods_page() -> str:
    parts = ["# " + translate("All methods"), translate("Click any number in the window to see its formula.")]
    for method in METHODS.values():
        parts += [f"## {method.label} (`{method.id}`)", str(method.interpretation)]
        parts += [translate(t"**Assumptions.** {method.assumptions}")]
        parts += [translate(t"**In R and gretl.** {method.software_notes}")] * bool(method.software_notes)
        parts += [translate(t"**References.** {method.references}")]
    return "\n\n".join(parts)
