"""The registry. A method is declared once; tables, help, exports and the simulator read it here."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from nnsel_gui.i18n import Message

_SYMBOL_PATTERN = re.compile("«(.+?)»")


@dataclass(frozen=True, kw_only=True, eq=False)
class Method:
    """The description of a statistic. Subclasses add how to compute it."""

    id: str  # public, and saved in projects: never rename one
    label: Message
    formula: str  # LaTeX, one equation per line; «RSS» marks a symbol that a number can replace
    interpretation: Message  # how to read it, in a sentence or two
    assumptions: Message
    references: str  # full citations, one per line; not translated
    software_notes: Message | None = None  # why R or gretl would print something else
    runs_by_default: bool = True  # whether `compare` runs it without being asked

    def __reduce__(self) -> tuple[Callable[[str], Method], tuple[str]]:
        return get_method, (self.id,)  # a declaration holds functions, so it is pickled by its id

    def format_formula(self, substitute: Callable[[str], str | None] = lambda symbol: None) -> list[str]:
        """The formula's lines, with each symbol as itself or as `substitute` writes it."""

        def format_symbol(match: re.Match[str]) -> str:
            symbol = match[1]
            upright = rf"\mathrm{{{symbol}}}" if symbol.isalpha() and len(symbol) > 1 else symbol
            return f"{{{substitute(symbol) or upright}}}"

        return _SYMBOL_PATTERN.sub(format_symbol, self.formula).splitlines()


METHODS: dict[str, Method] = {}


def register_method[M: Method](method: M) -> M:
    if method.id in METHODS:
        raise ValueError(f"method {method.id!r} is already registered")
    METHODS[method.id] = method
    return method


def get_method(method_id: str) -> Method:
    """Return the method registered as `method_id`."""
    return METHODS[method_id]


def get_methods_of_type[M: Method](method_type: type[M]) -> dict[str, M]:
    """The registered methods of one kind, in the order of their declarations."""
    return {key: method for key, method in METHODS.items() if isinstance(method, method_type)}
