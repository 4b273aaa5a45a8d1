"""Run by an installed copy's private Python: `check_runtime.py LANGUAGE...`.

It covers the parts of the bundle that `nnsel self-test` may not load, and prints Python's version.
"""

import hashlib
import importlib
import pkgutil
import platform
import sys
from pathlib import Path

from babel import localedata, numbers

BABEL_MODULES = (
    "core",
    "dates",
    "lists",
    "messages.mofile",
    "messages.pofile",
    "plural",
    "support",
)


def import_extension_modules() -> None:
    """Import each extension module of the standard library, to detect a missing shared library."""
    directories = [entry for entry in sys.path if Path(entry).name in ("lib-dynload", "DLLs")]
    for module in pkgutil.iter_modules(directories):
        importlib.import_module(module.name)


def load_locales(expected_languages: set[str]) -> None:
    """Load every bundled locale, which also loads the locales that it inherits from."""
    for name in BABEL_MODULES:
        importlib.import_module(f"babel.{name}")
    identifiers = ["root", *localedata.locale_identifiers()]
    for identifier in identifiers:
        localedata.load(identifier)
    assert {identifier.split("_")[0] for identifier in identifiers} == expected_languages
    assert numbers.format_decimal(1234.5, locale="de_DE") == "1.234,5"


if __name__ == "__main__":
    import_extension_modules()
    load_locales(set(sys.argv[1:]))
    assert hashlib.sha256().hexdigest().startswith("e3b0c442")
    print(platform.python_version())
