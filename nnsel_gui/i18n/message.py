"""A translatable sentence with named arguments, rendered only when it is displayed."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import reduce
from string.templatelib import Template
from typing import Any, Self

from nnsel_gui.i18n import numbers
from nnsel_gui.i18n.language import get_language

PLACEHOLDER = re.compile(r"\{([A-Za-z_][\w.]*)\}")
_MAX_LIST_LENGTH = 6


@dataclass(frozen=True, slots=True, init=False)
class Message:
    """One whole sentence or label. `str(message)` renders it in the active language.

    Messages are immutable, hashable and picklable, and equal when their ids and arguments are.

    Parameters
    ----------
    text
        A string or t-string literal, which is the gettext id. Each placeholder is a name or a
        dotted name; `format_argument` lists the format specs, which translators don't see.
    plural, count
        The plural form, and the number that selects between the forms.
    context
        The gettext context, for one English text with two meanings.
    """

    id: str
    plural_id: str
    count: int
    context: str
    arguments: tuple[tuple[str, Any, str], ...]  # name, value and format spec

    def __init__(self, text: str | Template, plural: str | Template = "", *, count: int = 1, context: str = "") -> None:
        arguments = {
            part.expression: (part.expression, _freeze_value(part.value), part.format_spec)
            for form in (text, plural)
            if isinstance(form, Template)
            for part in form.interpolations
        }
        values = _get_id(text), _get_id(plural), int(count), context, tuple(arguments.values())
        for name, value in zip(self.__match_args__, values, strict=True):
            object.__setattr__(self, name, value)

    @classmethod
    def from_resource(cls, text: str) -> Self:
        """Wrap `text` from a bundled TOML file, which is extracted separately from the source."""
        return cls(text)

    def get_argument(self, name: str) -> Any:
        return {key: value for key, value, _ in self.arguments}[name]

    def __str__(self) -> str:
        catalogue = get_language().translations
        context = f"{self.context}\x04" if self.context else ""  # gettext's key for a context
        if self.plural_id:
            text = catalogue.ngettext(context + self.id, self.plural_id, self.count)
        else:
            text = catalogue.gettext(context + self.id)
        texts = {name: format_argument(value, spec) for name, value, spec in self.arguments}
        # Not str.format, which would let a catalogue read the arguments' attributes.
        return PLACEHOLDER.sub(lambda match: texts.get(match[1], match[0]), text.removeprefix(context))


type DisplayText = str | Message  # a str is the user's own text, a symbol or a formatted number


def translate(text: str | Template, plural: str | Template = "", *, count: int = 1, context: str = "") -> str:
    """Render a `Message` at once, for a widget or a file that is being written."""
    return str(Message(text, plural, count=count, context=context))


def join_sentences(sentence: Message, *others: Message | None) -> Message:
    """Join whole sentences into a paragraph, skipping None."""
    return reduce(lambda first, second: Message(t"{first} {second}"), filter(None, others), sentence)


def format_argument(value: Any, spec: str = "") -> str:
    """Format one argument of a message.

    Parameters
    ----------
    value
        Text, a message, a number, or a tuple of them, which becomes "a, b and c".
    spec
        For a number: empty (an int is grouped, a float has four significant figures), ".3g"
        (significant figures), ".2f", ".1%", "d" (not grouped), "g" (as typed), "level" (0.05 as
        5%), "p" ("p = 0.012" or "p < 0.0001"), "probability", "log" (a Bayes factor given as its
        logarithm) or "row" (a zero-based index, counted from 1).
        For a tuple: empty (at most six items), the maximum item count, "or", "comma" or "row".
        For text: "flag" (the keyword header_row as --header-row).
    """
    if isinstance(value, tuple):
        return _format_list(value, spec)
    if not isinstance(value, int | float):
        return f"--{value.replace('_', '-')}" if spec == "flag" else str(value)
    match spec:
        case "":
            return (numbers.format_fixed if isinstance(value, int) else numbers.format_number)(value)
        case "p":
            p = numbers.format_p_value(value)
            return f"p {p}" if p.startswith("<") else f"p = {p}"
        case "probability":
            return numbers.format_probability(value)
        case "log":
            return numbers.format_bayes_factor(value)
        case "level":
            return numbers.format_with_spec(100 * value, ".4g") + "%"
        case "row":
            return str(value + 1)
        case "g":
            return numbers.format_with_spec(value, ",.15g")
    if spec.endswith("g"):
        return numbers.format_number(value, int(spec[1:-1]))
    return numbers.format_with_spec(value, f"z,{spec}" if spec.endswith("f") else spec)


def _format_list(items: tuple[Any, ...], spec: str) -> str:
    is_complete = spec in ("or", "comma")
    max_length = int(spec) if spec.isdecimal() else len(items) if is_complete else _MAX_LIST_LENGTH
    shown = items if len(items) <= max_length else items[: max_length - 1]
    item_spec = spec if spec == "row" else ""
    texts = [format_argument(item, item_spec or "d" * isinstance(item, int)) for item in shown]
    if count := len(items) - len(shown):
        texts.append(translate(t"{count} more"))
    if len(texts) < 2:
        return "".join(texts)
    separator = translate(", ", context="list separator")
    others, last = separator.join(texts[:-1]), texts[-1]
    if spec == "comma":
        return others + separator + last
    return translate(t"{others} or {last}") if spec == "or" else translate(t"{others} and {last}")


def _get_id(form: str | Template) -> str:
    if isinstance(form, str):
        return form
    return "".join(part if isinstance(part, str) else f"{{{part.expression}}}" for part in form)


def _freeze_value(value: Any) -> Any:
    """Convert an argument to a hashable, picklable built-in value or message."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, str | int | float | Message):
        return value
    if isinstance(value, Iterable):
        return tuple(map(_freeze_value, value))
    message = getattr(value, "message", None)  # an InputError's
    return message if isinstance(message, Message) else str(value)
