"""The active language: its gettext catalogue and its number symbols."""

import gettext
import io
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class Language:
    """The defaults are English, which needs neither a catalogue nor Babel's locale data."""

    translations: gettext.NullTranslations = field(default_factory=gettext.NullTranslations)
    decimal_symbol: str = "."
    group_symbol: str = ","


_language_stack = [Language()]  # process-wide, so that the worker thread shares it


def get_language() -> Language:
    return _language_stack[-1]


@contextmanager
def use_language(language: Language) -> Iterator[None]:
    """Render every message and number in `language` until the block ends."""
    _language_stack.append(language)
    try:
        yield
    finally:
        _language_stack.pop()


def load_language(catalogue_path: Path) -> Language:
    """Read a .po catalogue, and take the number symbols of its locale from CLDR."""
    from babel.messages.mofile import write_mo
    from babel.messages.pofile import read_po
    from babel.numbers import get_decimal_symbol, get_group_symbol

    with catalogue_path.open("rb") as file:
        catalogue = read_po(file, abort_invalid=True)
    compiled = io.BytesIO()
    write_mo(compiled, catalogue)
    compiled.seek(0)
    return Language(
        gettext.GNUTranslations(compiled), get_decimal_symbol(catalogue.locale), get_group_symbol(catalogue.locale)
    )
