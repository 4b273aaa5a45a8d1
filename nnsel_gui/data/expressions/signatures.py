"""The allow-list of functions, with their parameters."""

import math
from collections.abc import Collection
from difflib import get_close_matches
from itertools import islice

from nnsel_gui.core.errors import InputError
from nnsel_gui.data.expressions.syntax import Call, Node
from nnsel_gui.i18n import Message

_UNARY_FUNCTIONS = (
    "I", "log2", "log10", "log1p", "exp", "sqrt", "abs", "sin", "cos", "floor", "ceiling",
    "factor", "as.factor", "as.numeric", "offset", "is.na",
)  # fmt: skip
# In R's order. A name that ends in ? is optional.
PARAMETERS: dict[str, tuple[str, ...]] = {
    **dict.fromkeys(_UNARY_FUNCTIONS, ("x",)),
    **dict.fromkeys(("mean", "median", "sd", "min", "max"), ("x", "na.rm?")),
    "log": ("x", "base?"),
    "round": ("x", "digits?"),
    "pmin": ("x", "y"),
    "pmax": ("x", "y"),
    "ifelse": ("test", "yes", "no"),
    "relevel": ("x", "ref"),
    "scale": ("x", "center?", "scale?"),
    "lag": ("x", "k?"),
    "diff": ("x", "lag?", "differences?"),
    "poly": ("x", "degree?", "raw?"),
    "bs": ("x", "df?", "knots?", "degree?", "intercept?", "Boundary.knots?"),
    "ns": ("x", "df?", "knots?", "intercept?", "Boundary.knots?"),
    "c": (),  # any number of constants
}
# A column of the same name takes precedence.
CONSTANTS = {"TRUE": 1.0, "FALSE": 0.0, "T": 1.0, "F": 0.0, "NA": math.nan, "pi": math.pi}
_FUNCTION_SUGGESTIONS = {"ln": "log", "C": "factor", "L": "lag", "d": "diff", "np.log": "log"}
_MAX_CANDIDATE_COUNT = 5000


def bind_arguments(call: Call) -> dict[str, Node]:
    """Return the arguments of `call` by parameter name, matched as R does: keywords first."""
    function = call.function
    if function not in PARAMETERS:
        suggestion = _FUNCTION_SUGGESTIONS.get(function, function)
        raise build_lookup_error(Message(t"There is no function “{function}”."), suggestion, PARAMETERS)
    names = [parameter.removesuffix("?") for parameter in PARAMETERS[function]]
    bound: dict[str, Node] = {}
    for keyword, value in call.keywords:
        if keyword not in names:
            raise InputError(
                Message(t"{function}() has no argument “{keyword}”. To test for equality, write ==.")
                if len(names) < 2 or function == "ifelse"
                else Message(t"{function}() has no argument “{keyword}”, only {names}.")
            )
        if keyword in bound:
            raise InputError(Message(t"{function}() is given “{keyword}” twice."))
        bound[keyword] = value
    if function == "c":
        return bound
    unbound = [name for name in names if name not in bound]
    if len(call.arguments) > len(unbound):
        raise InputError(Message(t"{function}() has too many arguments: it takes only {names}."))
    bound.update(zip(unbound, call.arguments, strict=False))
    for name in PARAMETERS[function]:
        if not name.endswith("?") and name not in bound:
            raise InputError(Message(t"{function}() needs its argument “{name}”."))
    return {name: bound[name] for name in names if name in bound}


def build_lookup_error(message: Message, query: str, candidates: Collection[str]) -> InputError:
    """Return an error of `message`, which also suggests the candidate closest to `query`, if one is close."""
    folded = {name.casefold()[:100]: name for name in islice(candidates, _MAX_CANDIDATE_COUNT)}
    matches = get_close_matches(query.casefold()[:100], folded, n=1)
    name = folded[matches[0]] if matches else None
    return InputError(Message(t"{message} Did you mean “{name}”?") if matches else message)


def build_unknown_column_error(name: str, candidates: Collection[str]) -> InputError:
    return build_lookup_error(Message(t"There is no column “{name}”."), name, candidates)
