"""Extracts the messages of the source and resources into a gettext template.

Babel's own Python extractor doesn't read t-strings. To write the template, run
`python -m nnsel_gui.i18n.extraction nnsel.pot`.
"""

import ast
import sys
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from babel.messages.catalog import Catalog
from babel.messages.pofile import write_po

from nnsel_gui import __version__, resources
from nnsel_gui.i18n.message import PLACEHOLDER

_PACKAGE_DIRECTORY = Path(__file__).parents[1]
_FUNCTION_NAMES = ("Message", "translate")
_TRANSLATED_TOML_KEYS = ("title", "text", "question", "answer", "credit")


def extract_catalogue() -> Catalog:
    """Collect every message. Raises ValueError for one that is not an extractable literal."""
    catalogue = Catalog(project="nnsel", version=__version__, charset="utf-8")
    for path in sorted(_PACKAGE_DIRECTORY.rglob("*.py")):
        location = path.relative_to(_PACKAGE_DIRECTORY).as_posix()
        for line, forms, context in extract_messages(path.read_text("utf-8"), location):
            message_id = forms if len(forms) > 1 else forms[0]
            catalogue.add(message_id, locations=[(location, line)], context=context)
    for path in sorted(Path(resources.__file__).parent.rglob("*.toml")):
        for text in _iter_toml_texts(tomllib.loads(path.read_text("utf-8"))):
            catalogue.add(text, locations=[(path.name, 1)])
    return catalogue


def extract_messages(source: str, location: str) -> Iterator[tuple[int, list[str], str | None]]:
    """Yield the line, the singular and plural ids, and the context of each message in `source`."""
    for node in ast.walk(ast.parse(source)):
        match node:
            # Only `translate` itself passes a variable on.
            case ast.Call(args=[ast.Name("text"), ast.Name("plural")]) if "i18n/" in location:
                pass
            case ast.Call(ast.Name(name), forms, keywords) if name in _FUNCTION_NAMES:
                where = f"{location}:{node.lineno}"
                contexts = (_parse_id(k.value, where) for k in keywords if k.arg == "context")
                yield node.lineno, [_parse_id(form, where) for form in forms], next(contexts, None)


def _parse_id(node: ast.expr, location: str) -> str:
    match node:
        case ast.Constant(str(text)):
            return text
        case ast.TemplateStr(parts):
            return "".join(_parse_id(part, location) for part in parts)
        case ast.Interpolation(str=str(name), conversion=-1) if PLACEHOLDER.fullmatch(f"{{{name}}}"):
            return f"{{{name}}}"
    raise ValueError(f"{location}: {ast.unparse(node)} is not a literal with named placeholders")


def _iter_toml_texts(value: Any, key: str = "") -> Iterator[str]:
    if isinstance(value, dict):
        for name, item in value.items():
            yield from _iter_toml_texts(item, name)
    elif isinstance(value, list):
        for item in value:
            yield from _iter_toml_texts(item, key)
    elif key in _TRANSLATED_TOML_KEYS:
        yield value


if __name__ == "__main__":
    with Path(sys.argv[1]).open("wb") as template_file:
        write_po(template_file, extract_catalogue())
