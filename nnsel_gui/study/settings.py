"""Setting types. One declaration defines a control, a flag, a keyword and a saved value."""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol

from nnsel_gui.core.errors import InputError
from nnsel_gui.i18n import DisplayText, Message, join_sentences


@dataclass(frozen=True)
class StudyNames:
    """The names in a study that a setting's options may depend on."""

    models: tuple[str, ...] = ()
    columns: tuple[str, ...] = ()
    coefficients: tuple[str, ...] = ()  # of all the models, without duplicates


class HasSettings(Protocol):
    def __getitem__[T](self, setting: Setting[T]) -> T: ...


type OptionSource = Mapping[str, DisplayText] | Callable[[StudyNames], Mapping[str, DisplayText]]  # value → label
AUTOMATIC = Message("automatic")
SETTINGS: dict[str, Setting[Any]] = {}
_PROBE_NAMES = StudyNames(models=("any model",))  # detects settings whose options are models


@dataclass(frozen=True, eq=False)
class Setting[T]:
    key: str  # "simulation.draws" gives --draws and draws=. Saved in projects: never rename one
    label: Message
    help: Message
    default: T
    advanced: bool = field(default=False, kw_only=True)  # behind "More options"
    is_visible: Callable[[HasSettings], bool] = field(default=lambda study: True, kw_only=True)

    def __post_init__(self) -> None:
        if SETTINGS.setdefault(self.key, self) is not self:
            raise ValueError(f"setting {self.key!r} is already declared")

    @property
    def keyword(self) -> str:
        return self.key.rpartition(".")[2]

    @property
    def metavar(self) -> str:
        """The value's placeholder in a command's help."""
        return self.keyword.rpartition("_")[2].upper()

    def parse_value(self, value: Any) -> T:
        """Validate `value` from typed text, a saved project or a Python caller, and return its stored form."""
        raise NotImplementedError

    def format_value(self, value: T) -> str:
        """Return the text that `parse_value` reads as `value`."""
        return "" if value is None else str(value)

    def with_model_renamed(self, value: T, old_name: str, new_name: str | None) -> T:
        """Update `value` after a model is renamed, or removed if `new_name` is None."""
        return value

    def check_names(self, value: T, names: StudyNames) -> None:
        """Raise InputError if `value` refers to a name that is not in `names`."""

    def _create_error(self, value: Any, requirement: Message) -> InputError:
        text = str(value)[:60]
        return InputError(Message(t"“{text}” is not a valid value for “{self.label}”. {requirement}"))


@dataclass(frozen=True, eq=False)
class BooleanSetting(Setting[bool]):
    def parse_value(self, value: Any) -> bool:
        if value not in (True, False):
            raise self._create_error(value, Message("Use true or false."))
        return bool(value)


@dataclass(frozen=True, eq=False, kw_only=True)
class TextSetting(Setting[str]):
    """Free text. `validator` raises InputError for an invalid value."""

    placeholder: DisplayText = ""
    multiline: bool = False
    validator: Callable[[str], object] = lambda text: None

    def parse_value(self, value: Any) -> str:
        text = "" if value is None else str(value).strip()
        if text:
            self.validator(text)
        return text


@dataclass(frozen=True, eq=False, kw_only=True)
class NumberSetting[T](Setting[T]):
    """A number in a range. With a default of None it may be left empty, for `placeholder`."""

    minimum: float = -math.inf
    maximum: float = math.inf
    exclusive: bool = False  # the range excludes its bounds
    integer: bool = False
    placeholder: DisplayText = AUTOMATIC
    slider_range: tuple[float, float] | None = None  # logarithmic when both are positive

    def parse_value(self, value: Any) -> Any:
        if self.default is None and value in (None, ""):
            return None
        number = _parse_number(value, self.integer)
        is_on_bound = self.exclusive and number in (self.minimum, self.maximum)
        if not self.minimum <= number <= self.maximum or is_on_bound or (self.integer and number % 1):
            raise self._create_error(value, _describe_range(self.minimum, self.maximum, self.exclusive, self.integer))
        return int(number) if self.integer else number

    def format_value(self, value: T) -> str:
        return "" if value is None else f"{value:,}" if self.integer else f"{value:.10g}"


@dataclass(frozen=True, eq=False, kw_only=True)
class _OptionSetting[T](Setting[T]):
    # Options that depend on the study are checked by the caller that uses the value.
    options: OptionSource

    @property
    def metavar(self) -> str:
        return super().metavar if callable(self.options) else "|".join(self.options)

    def get_options(self, names: StudyNames) -> Mapping[str, DisplayText]:
        return self.options(names) if callable(self.options) else self.options

    def _has_model_options(self) -> bool:
        return _PROBE_NAMES.models[0] in self.get_options(_PROBE_NAMES)

    def _parse_option(self, value: Any) -> str:
        if not callable(self.options) and str(value) not in self.options:
            options = list(self.options)
            raise self._create_error(value, Message(t"Use {options:or}."))
        return str(value)


@dataclass(frozen=True, eq=False, kw_only=True)
class ChoiceSetting(_OptionSetting[str]):
    restricted_to: Setting[tuple[str, ...]] | None = None  # the window offers only what this one holds

    def parse_value(self, value: Any) -> str:
        return self._parse_option(value)

    def check_names(self, value: str, names: StudyNames) -> None:
        # A model may also be given by its number, which `Workspace.find_model_index` checks.
        if value not in (options := self.get_options(names)) and not self._has_model_options():
            choices = list(filter(None, options))
            raise self._create_error(value, Message(t"The choices are {choices:12}."))

    def with_model_renamed(self, value: str, old_name: str, new_name: str | None) -> str:
        return (new_name or self.default) if value == old_name and self._has_model_options() else value


@dataclass(frozen=True, eq=False, kw_only=True)
class MultiChoiceSetting(_OptionSetting[tuple[str, ...]]):
    allow_empty: bool = False

    def parse_value(self, value: Any) -> tuple[str, ...]:
        selected = tuple(dict.fromkeys(map(self._parse_option, split_list(value))))
        if not selected and not self.allow_empty:
            raise InputError(Message(t"“{self.label}” needs at least one choice."))
        return selected

    def format_value(self, value: tuple[str, ...]) -> str:
        return ",".join(value)


@dataclass(frozen=True, eq=False, kw_only=True)
class NamedNumbersSetting(Setting[tuple[tuple[str, float], ...]]):
    """A number for some of the models or coefficients, typed as "A=1,B=3"."""

    get_names: Callable[[StudyNames], tuple[str, ...]]
    minimum: float = -math.inf
    exclusive: bool = False
    placeholder: DisplayText = AUTOMATIC

    def parse_value(self, value: Any) -> tuple[tuple[str, float], ...]:
        parsed = {}
        for item in value.items() if isinstance(value, Mapping) else split_list(value):
            pair = item.rpartition("=")[::2] if isinstance(item, str) else item
            if not isinstance(pair, list | tuple) or len(pair) != 2 or not pair[0]:
                raise self._create_error(item, Message("Write each item as name=number."))
            number = _parse_number(pair[1])
            if not number >= self.minimum or (self.exclusive and number == self.minimum):
                raise self._create_error(pair[1], _describe_range(self.minimum, math.inf, self.exclusive, False))
            parsed[str(pair[0]).strip()] = number
        return tuple(parsed.items())

    def format_value(self, value: tuple[tuple[str, float], ...]) -> str:
        return ",".join(f"{name}={number:.15g}" for name, number in value)

    def with_model_renamed(
        self, value: tuple[tuple[str, float], ...], old_name: str, new_name: str | None
    ) -> tuple[tuple[str, float], ...]:
        if self.get_names(_PROBE_NAMES) != _PROBE_NAMES.models:
            return value
        renamed = ((new_name if name == old_name else name, number) for name, number in value)
        return tuple((name, number) for name, number in renamed if name)

    def check_names(self, value: tuple[tuple[str, float], ...], names: StudyNames) -> None:
        allowed = self.get_names(names)
        for name, _ in value:
            if name not in allowed:
                raise InputError(Message(t"“{self.label}” names “{name}”, which is not one of {allowed}."))


@dataclass(frozen=True, eq=False)
class RowRangeSetting(TextSetting):
    """Rows of the data counted from 1, as in "1-5,9". The window fills it from the data view."""

    def parse_value(self, value: Any) -> str:
        text = ",".join(map(str, split_list(value)))
        self.parse_ranges(text)
        return text

    def parse_ranges(self, text: str) -> list[range]:
        """Parse `text` into ranges of zero-based rows."""
        ranges = []
        for part in split_list(text):
            bounds = [bound.strip() for bound in part.replace("–", "-").split("-", 1)]
            if not all(bound.isdecimal() and len(bound) < 12 for bound in bounds) or not (
                0 < int(bounds[0]) <= int(bounds[-1])
            ):
                raise self._create_error(part, Message("Use row numbers such as 1-5,9."))
            ranges.append(range(int(bounds[0]) - 1, int(bounds[-1])))
        return ranges


def format_row_ranges(rows: Iterable[int]) -> str:
    """Format zero-based `rows` as the value of a RowRangeSetting."""
    runs: list[list[int]] = []
    for row in sorted(set(rows)):
        if runs and runs[-1][1] == row:
            runs[-1][1] = row + 1
        else:
            runs.append([row + 1, row + 1])
    return ",".join(str(first) if first == last else f"{first}-{last}" for first, last in runs)


def split_list(value: Any) -> list[Any]:
    """Convert `value` to a list, splitting text at the commas outside brackets."""
    if not isinstance(value, str):
        return list(value) if isinstance(value, Iterable) else [] if value is None else [value]
    parts, depth = [""], 0
    for character in value:
        depth += (character == "(") - (character == ")")
        if character == "," and depth <= 0:
            parts.append("")
        else:
            parts[-1] += character
    return [part.strip() for part in parts if part.strip()]


def _describe_range(minimum: float, maximum: float, exclusive: bool, integer: bool) -> Message:
    bounds = None
    match math.isfinite(minimum), math.isfinite(maximum), exclusive:
        case True, True, True:
            bounds = Message(t"It must be above {minimum:g} and below {maximum:g}.")
        case True, True, False:
            bounds = Message(t"It must be from {minimum:g} to {maximum:g}.")
        case True, False, True:
            bounds = Message(t"It must be above {minimum:g}.")
        case True, False, False:
            bounds = Message(t"It must be at least {minimum:g}.")
    return join_sentences(Message("Enter an integer.") if integer else Message("Enter a number."), bounds)


def _parse_number(value: Any, integer: bool = False) -> float:
    """Parse a finite number, or return NaN. A comma is a group separator if `integer`, or a decimal mark."""
    if isinstance(value, str):
        groups = value.split(",")
        is_grouped = groups[0] not in ("0", "-0") and all(len(group) == 3 for group in groups[1:])
        if is_grouped and len(groups) > 1 and not integer:
            return math.nan  # 1,500 is ambiguous
        value = ("" if is_grouped else ".").join(groups).replace("−", "-").replace(" ", "")
    try:
        number = float(value)
    except TypeError, ValueError, OverflowError:
        return math.nan
    return number if math.isfinite(number) else math.nan
