"""The import options. Each declaration gives a control, a command-line flag and an API keyword."""

import io
import json
from collections.abc import Callable, Iterable, Mapping
from dataclasses import Field, asdict, dataclass, field, fields
from typing import Any

from nnsel_gui.core.errors import InputError
from nnsel_gui.data.edits import COLUMN_KINDS
from nnsel_gui.i18n import Message
from nnsel_gui.readers.cells import MISSING_MARKERS, quote_cell
from nnsel_gui.readers.dates import DATE_ORDERS

SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t", "bar": "|"}
SPACES, ALIGNED = "spaces", "aligned"
_DEFAULT_MARKERS = ",".join(MISSING_MARKERS)


def _build_choice_parser(names: Mapping[str, Any]) -> Callable[[Any], Any]:
    def parse_choice(value: Any) -> Any:
        if value in names.values():
            return value
        if str(value).lower() not in names:
            raise InputError(Message(t"Use {names:or}."))
        return names[str(value).lower()]

    return parse_choice


def _parse_count(value: Any) -> int:
    if not (str(value).strip().isdecimal() and len(str(value)) < 10):
        raise InputError(Message("Use an integer, 0 or more."))
    return int(value)


def _parse_separator(value: Any) -> str:
    if isinstance(value, str) and len(value) == 1 and value.isascii() and value not in ' "\r\n\0':
        return value
    names = {**SEPARATORS, SPACES: SPACES, ALIGNED: ALIGNED}
    return _build_choice_parser(names)({r"\t": "tab", " ": SPACES}.get(str(value), value))


def _parse_encoding(value: Any) -> str:
    try:
        io.TextIOWrapper(io.BytesIO(), str(value))
    except LookupError, ValueError:
        raise InputError(Message("Use a name such as utf-8, windows-1252 or shift_jis.")) from None
    return str(value)


def _parse_items(value: Any) -> list[Any]:
    if isinstance(value, str):
        return [item.strip() for item in value.split(",") if item.strip()]
    if isinstance(value, Mapping):
        return list(value.items())
    return list(value) if isinstance(value, Iterable) else [value]


def _parse_markers(value: Any) -> tuple[str, ...]:
    return tuple(map(str, _parse_items(value)))


def _parse_types(value: Any) -> tuple[tuple[str, str], ...]:
    pairs = [item.rpartition("=")[::2] if isinstance(item, str) else item for item in _parse_items(value)]
    if not all(isinstance(p, list | tuple) and len(p) == 2 and p[1] in COLUMN_KINDS for p in pairs):
        raise InputError(Message("Write column=number, column=factor or column=date."))
    return tuple({str(name).strip(): kind for name, kind in pairs}.items())


_parse_boolean = _build_choice_parser({"yes": True, "no": False, "true": True, "false": False})


def _declare_option(label: Message, metavar: str, parse: Callable[[Any], Any], help: Message) -> Any:
    def parse_option(value: Any) -> Any:
        try:
            return None if value is None else parse(value)
        except InputError as advice:
            text = quote_cell(str(value))
            raise InputError(Message(t"{label} can't be {text}. {advice}")) from None

    return field(default=None, metadata={"label": label, "metavar": metavar, "help": help, "parse": parse_option})


@dataclass(frozen=True)
class ImportOptions:
    """An option that is None is detected from the file. Values may be command-line text or saved JSON."""

    sheet: str | None = _declare_option(
        Message("Sheet"), "NAME", str, Message("The workbook's sheet or the R file's object, by name or number.")
    )
    member: str | None = _declare_option(
        Message("File in archive"), "NAME", str, Message("The file to read from a zip archive that holds several.")
    )
    encoding: str | None = _declare_option(
        Message("Encoding"), "NAME", _parse_encoding, Message("The text encoding, such as utf-8 or windows-1250.")
    )
    separator: str | None = _declare_option(
        Message("Separator"),
        "NAME",
        _parse_separator,
        Message("The column separator: comma, semicolon, tab, bar, spaces, aligned or any character."),
    )
    decimal: str | None = _declare_option(
        Message("Decimal mark"),
        "point|comma",
        _build_choice_parser({"point": ".", "comma": ","}),
        Message("The decimal mark. The other one may group thousands."),
    )
    header_row: int | None = _declare_option(
        Message("Header row"), "N", _parse_count, Message("The file's row that names the columns, or 0 if none does.")
    )
    first_row: int | None = _declare_option(
        Message("First data row"), "N", _parse_count, Message("The file's row at which the data start.")
    )
    footer_rows: int | None = _declare_option(
        Message("Footer rows"),
        "N",
        _parse_count,
        Message("The number of rows to skip at the end, such as totals and notes. Blank rows don't count."),
    )
    row_names: bool | None = _declare_option(
        Message("Row names"), "yes|no", _parse_boolean, Message("Whether the first column holds row names.")
    )
    short_rows: bool | None = _declare_option(
        Message("Short rows"), "yes|no", _parse_boolean, Message("Whether to pad short rows with missing values.")
    )
    missing: tuple[str, ...] | None = _declare_option(
        Message("Missing-value codes"),
        "MARK,...",
        _parse_markers,
        Message(
            t"The codes for a missing value, in place of {_DEFAULT_MARKERS} (in any letter case). "
            t"Blanks and spreadsheet errors are always missing."
        ),
    )
    date_order: str | None = _declare_option(
        Message("Date order"),
        "dmy|mdy|ymd",
        _build_choice_parser({order: order for order in DATE_ORDERS}),
        Message("The order of day, month and year in a date such as 01/02/03."),
    )
    swap_dates: bool | None = _declare_option(
        Message("Swap day and month"),
        "yes|no",
        _parse_boolean,
        Message("Whether to swap day and month in the date cells of a column that a spreadsheet converted in part."),
    )
    types: tuple[tuple[str, str], ...] | None = _declare_option(
        Message("Column types"),
        "COLUMN=TYPE,...",
        _parse_types,
        Message("Types for some columns: number, factor or date. Invalid cells become missing."),
    )

    def __post_init__(self) -> None:
        for name, option in IMPORT_OPTION_FIELDS.items():
            object.__setattr__(self, name, option.metadata["parse"](getattr(self, name)))

    def to_json(self) -> dict[str, Any]:
        """Return the options that are not None."""
        explicit = {name: value for name, value in asdict(self).items() if value is not None}
        return json.loads(json.dumps(explicit))

    @property
    def missing_markers(self) -> tuple[str, ...]:
        return MISSING_MARKERS if self.missing is None else self.missing


IMPORT_OPTION_FIELDS: dict[str, Field[Any]] = {option.name: option for option in fields(ImportOptions)}
DEFAULT_IMPORT_OPTIONS = ImportOptions()


class AmbiguousInputError(InputError):
    """The file can't be read safely until the user sets `option`, a field of ImportOptions.

    `text` is the message without the command-line flag, for the import dialog. Setting `alternative` also resolves it.
    """

    def __init__(self, text: Message, option: str, alternative: str = "") -> None:
        super().__init__(
            Message(t"{text} See {option:flag} or {alternative:flag}.")
            if alternative
            else Message(t"{text} See {option:flag}.")
        )
        self.text, self.option = text, option
