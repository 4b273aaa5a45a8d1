"""Converts rdata's parse tree to vectors with attributes. Functions and environments become empty values."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from nnsel_gui.readers.context import ReadContext
from nnsel_gui.readers.encodings import build_encoding_error, detect_encoding, report_assumed_encoding

_LATIN1_FLAG, _UTF8_FLAG = 1 << 2, 1 << 3


@dataclass(frozen=True)
class RValue:
    type: str = "NIL"  # R's: LGL, INT, REAL, STR or VEC
    # A masked array of numbers; a list of (bytes or None, encoding flags) for STR; a list of RValue for VEC.
    items: Any = ()
    attributes: dict[str, RValue] = field(default_factory=dict)

    def get_attribute(self, name: str) -> RValue:
        return self.attributes.get(name) or RValue()

    def get_keywords(self, name: str) -> list[str]:
        """Return the strings of an ASCII attribute, such as class or units."""
        attribute = self.get_attribute(name)
        return [(text or b"").decode("latin-1") for text, _ in attribute.items] if attribute.type == "STR" else []

    def has_class(self, *names: str) -> bool:
        return not set(names).isdisjoint(self.get_keywords("class"))

    def to_floats(self) -> np.ndarray:
        with np.errstate(invalid="ignore"):  # R's NA is a signalling NaN
            return np.ma.filled(np.ma.asarray(self.items).astype(float), np.nan) + 0.0


def iter_named_values(node: Any, default_name: str, context: ReadContext) -> Iterator[tuple[Any, RValue]]:
    """Yield the name, as an item of STR, and the value of an rds file's only object or of each in an RData file."""
    if _get_type(node) != "LIST":
        yield (default_name.encode(errors="replace"), _UTF8_FLAG), _convert_node(node, context)
    for tag, item in _iter_pairs(node):
        yield (tag.value, tag.info.gp), _convert_node(item, context)


class StringDecoder:
    """Decodes R's strings. One that is marked as neither UTF-8 nor Latin-1 is in the writer's native encoding."""

    def __init__(self, strings: Iterator[tuple[bytes | None, int]], declared: str | None, context: ReadContext) -> None:
        """`strings` are all those of the file, and `declared` is its native encoding, which R 3.6 and later record."""
        self._context = context
        is_declared = declared and declared.upper() not in ("ANSI_X3.4-1968", "US-ASCII", "ASCII", "UNKNOWN")
        encoding = context.options.encoding or (declared if is_declared else None)
        self._is_assumed = encoding is None
        if encoding is None:
            native = (text for text, flags in strings if text and not flags & (_LATIN1_FLAG | _UTF8_FLAG))
            encoding = detect_encoding(b"\n".join(text for text in native if not text.isascii()) or b" ")
        self._encoding = context.detected["encoding"] = encoding.lower()

    def decode_strings(self, items: Any) -> list[str | None]:
        texts = {item: self._decode_string(*item) for item in set(items)}
        return list(map(texts.__getitem__, items))

    def decode_attribute(self, value: RValue, name: str) -> list[str]:
        attribute = value.get_attribute(name)
        texts = self.decode_strings(attribute.items) if attribute.type == "STR" else []
        return ["NA" if text is None else text for text in texts]

    def _decode_string(self, text: bytes | None, flags: int) -> str | None:
        if text is None or text.isascii():
            return None if text is None else text.decode()
        if flags & (_LATIN1_FLAG | _UTF8_FLAG):  # R reads Latin-1 as Windows-1252
            return text.decode("utf-8" if flags & _UTF8_FLAG else "windows-1252", "replace")
        if self._is_assumed:
            report_assumed_encoding(self._encoding, self._context)
            self._is_assumed = False
        try:
            return text.decode(self._encoding)
        except UnicodeError, LookupError:
            raise build_encoding_error(self._encoding, self._context) from None


def iter_strings(value: RValue) -> Iterator[tuple[bytes | None, int]]:
    """Yield the items of every STR in `value` and its attributes."""
    if value.type == "STR":
        yield from value.items
    for child in (*(value.items if value.type == "VEC" else ()), *value.attributes.values()):
        yield from iter_strings(child)


def _get_type(node: Any) -> str:
    return "NIL" if node is None else node.info.type.name


def _get_symbol_text(node: Any) -> Any:
    return (node.referenced_object or node).value


def _iter_pairs(node: Any) -> Iterator[tuple[Any, Any]]:
    """Yield the CHAR node of the tag and the value of each tagged element of a pairlist."""
    while _get_type(node) == "LIST":
        if node.tag:
            yield _get_symbol_text(node.tag), node.value[0]
        node = node.value[1]


def _convert_node(node: Any, context: ReadContext) -> RValue:
    kind, items, attributes = _get_type(node), node.value, node.attributes
    if kind == "ALTREP":
        description, state, attributes = items
        expanded = _expand_altrep(_get_symbol_text(description.value[0]).value.decode(), state, context)
        kind, items = expanded.type, expanded.items
    elif kind == "STR":
        items = [(item.value, item.info.gp) for item in items]
    elif kind == "VEC":
        items = [_convert_node(item, context) for item in items]
    elif kind not in ("LGL", "INT", "REAL"):
        return RValue()
    named = {tag.value.decode("latin-1"): _convert_node(item, context) for tag, item in _iter_pairs(attributes)}
    return RValue(kind, items, named)


def _expand_altrep(class_name: str, state: Any, context: ReadContext) -> RValue:
    """Expand one of R's compact vectors. rdata's own expansion is wrong for descending sequences and for NA."""
    if class_name in ("compact_intseq", "compact_realseq"):
        length, start, step = state.value
        context.check_size(length)
        return RValue("REAL", start + step * np.arange(int(length)))
    if class_name.startswith("wrap_"):
        return _convert_node(state.value[0], context)
    if class_name == "deferred_string":  # as.character() of numbers
        numbers = _convert_node(state.value[0], context).to_floats().tolist()
        return RValue("STR", [(None if number != number else b"%.15g" % number, 0) for number in numbers])
    return RValue()
