"""The keywords of each command, from which its flags, signature and docstring are generated."""

import inspect
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any

from nnsel_gui.analysis.selection import get_command_analyses, get_command_settings
from nnsel_gui.export.formats import REPORT_FORMATS
from nnsel_gui.i18n import DisplayText, Message
from nnsel_gui.readers import IMPORT_OPTION_FIELDS
from nnsel_gui.storage.edit_keywords import DATA_EDITS
from nnsel_gui.study.settings import NamedNumbersSetting, NumberSetting, Setting


@dataclass(frozen=True)
class Keyword:
    name: str
    metavar: str
    help: DisplayText
    default: Any = None
    default_text: str = ""  # `default` as it is typed on the command line
    type_name: str = ""  # for the docstring, which otherwise shows `metavar`
    is_repeatable: bool = False


def list_keywords(command: str) -> list[tuple[Message, list[Keyword]]]:
    """List the title and the keywords of each group of `command`'s keywords."""
    edits = [Keyword(name, metavar, text, is_repeatable=True) for name, (metavar, text) in DATA_EDITS.items()]
    options = [Keyword(name, f.metadata["metavar"], f.metadata["help"]) for name, f in IMPORT_OPTION_FIELDS.items()]
    data_groups = [(Message("changing the data"), edits), (Message("reading the file"), options)]
    if command == "export_data":
        text = Message("Also write the rows that are excluded, filtered out or without weight.")
        return [(Message("output"), [Keyword("all_rows", "", text, False, "false", "bool")]), *data_groups]
    page_ids, suffixes = [analysis.id for analysis in get_command_analyses(command)], list(REPORT_FORMATS)
    output = [
        Keyword("show", "PAGE,...", Message(t"Run these pages of the window: {page_ids:comma}.")),
        Keyword("report", "FILE", Message(t"Also write a report: {suffixes:or}.")),
    ]
    if command == "compare":
        output.insert(0, Keyword("methods", "ID,...", Message("Run only these methods, such as aic,j,jzs.")))
    settings = [
        Keyword(name, s.metavar, s.help, s.default, s.format_value(s.default), _get_type_name(s))
        for name, s in get_command_settings(command).items()
    ]
    return [(Message("output"), output), (Message("settings"), settings), *data_groups]


def check_keywords(command: str, keywords: Iterable[str]) -> None:
    """Raise TypeError if `command` doesn't accept one of `keywords`."""
    valid_keywords = [keyword.name for _, group in list_keywords(command) for keyword in group]
    for keyword in keywords:
        if keyword not in valid_keywords:
            suggestion = "".join(f"; did you mean {x!r}?" for x in get_close_matches(keyword, valid_keywords, 1))
            raise TypeError(f"unexpected keyword {keyword!r}{suggestion}")


def document_keywords[F: Callable[..., Any]](function: F) -> F:
    """Expand `**keywords` in the signature and docstring of `function`, which is named after its command."""
    keywords = [keyword for _, group in list_keywords(function.__name__) for keyword in group]
    signature = inspect.signature(function)
    parameters = [parameter.replace(annotation=parameter.empty) for parameter in signature.parameters.values()][:-1]
    parameters += [inspect.Parameter(k.name, inspect.Parameter.KEYWORD_ONLY, default=k.default) for k in keywords]
    vars(function)["__signature__"] = signature.replace(parameters=parameters)
    entries = "".join(map(_format_parameter, keywords))
    function.__doc__ = (function.__doc__ or "").replace("\nReturns\n", f"{entries}\nReturns\n")
    return function


def _get_type_name(setting: Setting[Any]) -> str:
    match setting:
        case NumberSetting():
            return "int" if setting.integer else "float"
        case NamedNumbersSetting():
            return "mapping of str to float"
    return "sequence of str" if isinstance(setting.default, tuple) else type(setting.default).__name__


def _format_parameter(keyword: Keyword) -> str:
    """Format `keyword` as an entry of a numpydoc Parameters section."""
    kind, choices = keyword.type_name or keyword.metavar, keyword.metavar.split("|")
    if len(choices) > 1:
        kind = "sequence of " * isinstance(keyword.default, tuple) + f"{{{', '.join(map(repr, choices))}}}"
    default = f"default {keyword.default!r}" if keyword.default_text else "optional"
    lines = re.sub(r"(.{1,84})(?: |$)", r"    \1\n", str(keyword.help))  # textwrap would slow the import
    return f"{keyword.name} : {kind}, {default}\n{lines}"
