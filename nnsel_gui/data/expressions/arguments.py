"""Arguments that must be literals, such as a lag or a spline's knots."""

from nnsel_gui.core.errors import InputError
from nnsel_gui.data.expressions.signatures import bind_arguments
from nnsel_gui.data.expressions.syntax import (
    Call,
    Name,
    Node,
    Number,
    OperatorChain,
    String,
    UnaryOp,
    format_expression,
)
from nnsel_gui.i18n import Message

_BOOLEAN_LITERALS = {Name("TRUE"): True, Name("T"): True, Name("FALSE"): False, Name("F"): False}
_MAX_CONSTANT_COUNT = 10_000
_MAX_DIFFERENCE_ORDER = 10
_MAX_LAG = 10**9


def parse_constants(node: Node) -> list[float | str]:
    """Return the values of a literal, a range such as 1:5, or a c() of those."""
    match node:
        case Number() | String():
            return [node.value]
        case UnaryOp("-", Number(value)):
            return [-value]
        case Name() if node in _BOOLEAN_LITERALS:
            return [float(_BOOLEAN_LITERALS[node])]
        case Call("c"):
            values: list[float | str] = []
            for argument in node.arguments:
                values += parse_constants(argument)
                if len(values) > _MAX_CONSTANT_COUNT:
                    raise InputError(Message(t"A list can hold at most {_MAX_CONSTANT_COUNT} values."))
            return values
        case OperatorChain((first, last), (":",)):
            match parse_constants(first), parse_constants(last):
                case [float(start)], [float(stop)] if abs(stop - start) < _MAX_CONSTANT_COUNT:
                    step = 1 if stop >= start else -1
                    return [start + step * index for index in range(int(abs(stop - start)) + 1)]
    text = format_expression(node)
    raise InputError(Message(t'{text} must be written out as values, as in c(1, 2) or c("a", "b").'))


class ConstantArguments:
    """The literal arguments of a call, validated on access."""

    def __init__(self, call: Call) -> None:
        self.function, self._arguments = call.function, bind_arguments(call)

    def __contains__(self, name: str) -> bool:
        return name in self._arguments

    def get_scalar(self, name: str) -> float | str:
        if len(values := self._get_constants(name) or []) != 1:
            raise InputError(Message(t"In {self.function}(), “{name}” must be one value."))
        return values[0]

    def get_numbers(self, name: str) -> list[float]:
        values = self._get_constants(name) if name in self else []
        if values is None or any(isinstance(value, str) for value in values):
            raise InputError(Message(t"In {self.function}(), “{name}” must be numbers, as in c(1, 2)."))
        return sorted(map(float, values))

    def get_integer(self, name: str, default: int, minimum: int, maximum: int) -> int:
        match self._arguments.get(name, Number(float(default))):
            case Number(value) if value.is_integer() and minimum <= value <= maximum:
                return int(value)
        raise InputError(Message(t"In {self.function}(), “{name}” must be an integer from {minimum} to {maximum}."))

    def get_flag(self, name: str) -> bool:
        if (node := self._arguments.get(name, Name("FALSE"))) not in _BOOLEAN_LITERALS:
            raise InputError(Message(t"In {self.function}(), “{name}” must be TRUE or FALSE."))
        return isinstance(node, Name) and _BOOLEAN_LITERALS[node]

    def get_flag_or_number(self, name: str) -> bool | float:
        """Return the argument `name`, or True if it is omitted."""
        node = self._arguments.get(name, Name("TRUE"))
        if isinstance(node, Name) and node in _BOOLEAN_LITERALS:
            return _BOOLEAN_LITERALS[node]
        if isinstance(value := self.get_scalar(name), str):
            raise InputError(Message(t"In {self.function}(), “{name}” must be TRUE, FALSE or a number."))
        return value

    def _get_constants(self, name: str) -> list[float | str] | None:
        try:
            return parse_constants(self._arguments[name])
        except InputError:
            return None


def expand_lag_range(call: Call) -> list[int]:
    """Return the lags of lag(x, 1:4) or lag(x, c(1, 12)); none if `k` is not a range or a c()."""
    if not isinstance(node := bind_arguments(call).get("k"), OperatorChain | Call):
        return []
    lags = parse_constants(node)
    if not lags or any(isinstance(lag, str) or lag % 1 or not 0 <= lag <= _MAX_LAG for lag in lags):
        raise InputError(Message(t"In lag(), each lag must be an integer from 0 to {_MAX_LAG}."))
    return list(map(int, lags))


def parse_lag_arguments(call: Call) -> tuple[int, int]:
    """Return the lag and the difference order of a lag() or diff() call."""
    options = ConstantArguments(call)
    if call.function == "lag":
        if len(expand_lag_range(call)) > 1:
            raise InputError(Message("Several lags make several columns, so lag() must then be a term by itself."))
        return options.get_integer("k", 1, 0, _MAX_LAG), 1
    lag = options.get_integer("lag", 1, 1, _MAX_LAG)
    return lag, options.get_integer("differences", 1, 1, _MAX_DIFFERENCE_ORDER)
