"""A study as calls of the Python interface."""

import math
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from nnsel_gui import __version__
from nnsel_gui.analysis.base import Analysis
from nnsel_gui.analysis.model_search.scope import resolve_term_source
from nnsel_gui.analysis.model_search.settings import TERM_SOURCE
from nnsel_gui.analysis.selection import get_command_settings
from nnsel_gui.data.dataset import Dataset
from nnsel_gui.data.edits import COLUMN_KINDS
from nnsel_gui.data.table import Column
from nnsel_gui.export.scripts import data_source
from nnsel_gui.export.scripts.data_source import format_comment
from nnsel_gui.i18n import Message
from nnsel_gui.study.common_settings import SEED
from nnsel_gui.study.settings import NamedNumbersSetting, format_row_ranges
from nnsel_gui.study.study import Study

_INDENT = "    "
_RESULT_NAMES = {"compare": "results", "simulate": "simulation", "subsets": "search"}


def generate_python_script(study: Study, analyses: Iterable[Analysis[Any]] = ()) -> str:
    """Generate a script that runs `analyses` on `study`, or the default comparison if there are none."""
    ids_by_command: dict[str, list[str]] = {}
    for analysis in analyses:
        ids_by_command.setdefault(analysis.command, []).append(analysis.id)
    if "subsets" in ids_by_command:  # `subsets` takes its formulas as the terms to search, unless `among` is given
        study = study.with_setting(TERM_SOURCE, resolve_term_source(study))
    data_lines, data_options = _generate_data_code(study.data) if study.data else (["", "data = None"], {})
    lines = [format_comment(Message(t"Written by nnsel {__version__}.")), "import nnsel_gui", *data_lines]
    if data_options:
        lines.append(_format_block("data_options = dict(", _format_keywords(data_options), ")"))
    models = [f"{_format_literal(model.name)}: {_format_literal(model.formula)}" for model in study.models]
    lines.append(_format_block("models = {", models, "}"))
    for command, ids in (ids_by_command or {"compare" if study.data else "simulate": []}).items():
        arguments = ["data", "models", *["**data_options"] * bool(data_options)]
        # With an empty `methods`, the settings select each page's methods, as they do in the window.
        selection = {"show": ids, "methods": []} if command == "compare" else {"show": ids}
        arguments += _format_keywords((selection if ids else {}) | _collect_settings(study, command))
        name = _RESULT_NAMES[command]
        lines += ["", _format_block(f"{name} = nnsel_gui.{command}(", arguments, ")"), f"print({name})"]
    return "\n".join(lines) + "\n"


def _collect_settings(study: Study, command: str) -> dict[str, Any]:
    return {
        keyword: dict(study[setting]) if isinstance(setting, NamedNumbersSetting) else study[setting]
        for keyword, setting in get_command_settings(command).items()
        if setting.key in study.settings or setting is SEED
    }


def _generate_data_code(data: Dataset) -> tuple[list[str], dict[str, Any]]:
    """Return the lines that define `data`, and the keywords that apply its import options and edits."""
    edits, file, computed = data.edits, data_source.find_source_file(data), dict(data.edits.computed)
    if file:
        lines, keywords = ["", f"data = {_format_literal(str(file.path))}"], file.options.to_json()
        cells = {f"{name}[{row + 1}]": value for name, row, value in edits.cells}
    else:
        columns = data_source.get_columns_to_embed(data, data.named_source.by_name)
        lines, keywords, cells = list(_generate_data_frame(columns)), {}, {}
        if any(column.kind == "factor" for column in columns):
            keywords["missing"] = []  # a level may be called NA
    # Embedded columns have their names, types and levels already.
    kinds = [pair for pair in edits.kinds if file or pair[0] in computed]
    level_maps = {
        name: {level: level_map[level] for level in data.overlay.original_levels.get(name, ()) if level in level_map}
        for name, level_map in edits.level_maps.items()
        if file or name in computed
    }
    changes = {
        "rename": dict(edits.names) if file else {},
        **{kind: [name for name, other in kinds if other == kind] for kind in COLUMN_KINDS},
        "rename_level": {name: level_map for name, level_map in level_maps.items() if level_map},
        "cell": cells,
        "compute": computed,
        "reference": {name: level for name, level in edits.references if file or name in computed},
        "filter": edits.filters,
        "exclude": format_row_ranges(edits.excluded),
        "weights": edits.weights,
    }
    return lines, keywords | {key: value for key, value in changes.items() if value}


def _generate_data_frame(columns: list[Column]) -> Iterator[str]:
    yield "import pandas as pd\n"
    yield format_comment(Message("The data, including any edits."))
    yield "data = pd.DataFrame({"
    for column in columns:
        start, end = "[", "]"
        values: list[Any] = column.values.tolist()
        if column.kind == "factor":
            start, end = "pd.Categorical([", f"], {_format_literal(column.levels)})"
            values = data_source.decode_levels(column)
        elif column.kind == "date":
            start, end = "pd.to_datetime([", '], unit="D")'
        start = f"{_INDENT}{_format_literal(column.name)}: {start}"
        yield data_source.format_items(start, list(map(_format_literal, values)), f"{end},", _INDENT)
    yield "})"


def _format_keywords(values: Mapping[str, Any]) -> list[str]:
    return [f"{keyword}={_format_literal(value)}" for keyword, value in values.items()]


def _format_block(start: str, items: list[str], end: str) -> str:
    line = f"{start}{', '.join(items)}{end}"
    if len(line) <= 88:
        return line
    return "\n".join([start, *(f"{_INDENT}{item}," for item in items), end])


def _format_literal(value: Any) -> str:
    if isinstance(value, str):
        is_plain = value.isprintable() and not {'"', "\\"} & set(value)
        return f'"{value}"' if is_plain else repr(value)
    if isinstance(value, Mapping):
        return f"{{{', '.join(f'{_format_literal(k)}: {_format_literal(v)}' for k, v in value.items())}}}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_format_literal, value))}]"
    if isinstance(value, float) and not math.isfinite(value):
        return "None" if math.isnan(value) else f'float("{value}")'
    return repr(value).removesuffix(".0")
