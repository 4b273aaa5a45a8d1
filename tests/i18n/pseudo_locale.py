"""A catalogue that accents every letter, so that any ASCII word in the output has bypassed translation."""

import gettext
import re
import string
from dataclasses import fields, is_dataclass
from functools import cache

from nnsel_gui.analysis.registry import ANALYSES
from nnsel_gui.core.methods import METHODS
from nnsel_gui.i18n import Message
from nnsel_gui.i18n.extraction import extract_catalogue
from nnsel_gui.i18n.message import PLACEHOLDER
from tests.regression.pages import KEYWORDS

# By page id: the regression tests' keywords, with fewer draws.
PAGE_KEYWORDS = KEYWORDS | {"planning": {"point_draws": 100}, "devezer": {"replicates": 100}}

_ACCENTS = str.maketrans(string.ascii_letters, "áḃćḋéḟǵḣíĵḱĺḿńóṕɋŕśṫúṽẃẋýźÁḂĆḊÉḞǴḢÍĴḰĹḾŃÓṔɊŔŚṪÚṼẂẊÝŹ")
_FORMULA_WORDS = {"log", "poly", "lag", "diff", "offset", "Intercept", "sqrt", "scale", "ns", "factor"}
_SYMBOLS = {"nnsel", "NA", "NaN", "UTF"}
# R functions, flags, identifiers with an underscore, file names and suffixes.
_CODE = re.compile(r"::\w+|--[a-z][\w-]*|\b[a-z]\w*_\w+|[\w/\\:~-]*\.[a-z]\w+")
# Fields of a page that hold ids, enum-like values or formulas.
_ID_FIELDS = {"id", "format", "role", "method", "methods", "calculation", "formulas"}


class PseudoTranslations(gettext.NullTranslations):
    """Translates only the extracted messages: text that extraction misses stays in English."""

    def __init__(self):
        super().__init__()
        self._keys = {
            (f"{message.context}\x04" if message.context else "")
            + (message.id[0] if message.pluralizable else message.id)
            for message in extract_catalogue()
        }

    def gettext(self, message):
        return self.ngettext(message, message, 1)

    def ngettext(self, singular, plural, count):
        text = (singular if count == 1 else plural).rpartition("\x04")[2]
        if singular not in self._keys:
            return text
        parts = PLACEHOLDER.split(text)  # odd indices are placeholder names
        return "[" + "".join(f"{{{p}}}" if i % 2 else p.translate(_ACCENTS) for i, p in enumerate(parts)) + "]"


@cache
def _compile_citation_pattern():
    """Match each citation whole, however it is wrapped or punctuated."""
    assert ANALYSES  # importing them registers every method
    citations = {citation for method in METHODS.values() for citation in method.references.splitlines()}
    # Short citations keep only the surnames.
    citations |= {name for citation in citations for name in re.findall(r"([A-Z][\w-]+), [A-Z]\.", citation)}
    patterns = (r"[^A-Za-z]*".join(re.findall("[A-Za-z]+", citation)) for citation in citations)
    return re.compile("|".join(sorted(filter(None, patterns), key=len, reverse=True)))


def find_english(texts, allowed_words=()):
    """Return {word: its context} for each ASCII word of two or more letters in `texts` that is not allowed."""
    allowed_words, findings = {*_FORMULA_WORDS, *_SYMBOLS, *allowed_words}, {}
    for text in set(texts):
        text = _CODE.sub(" ", _compile_citation_pattern().sub(" ", text))
        for match in re.finditer("[A-Za-z]{2,}", text):
            if match[0] not in allowed_words:
                findings[match[0]] = text[max(0, match.start() - 30) : match.end() + 30]
    return findings


def assert_translated(texts, allowed_words=()):
    findings = find_english(texts, allowed_words)
    assert not findings, "\n".join(f"{word}: {context!r}" for word, context in findings.items())


def iter_page_texts(value):
    """Yield every string and rendered message in a page, a block, or any part of one."""
    if isinstance(value, str | Message):
        yield str(value)
    elif is_dataclass(value):
        for field in fields(value):
            if field.name not in _ID_FIELDS and "Literal" not in str(field.type):
                yield from iter_page_texts(getattr(value, field.name))
    elif isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from iter_page_texts(item)
