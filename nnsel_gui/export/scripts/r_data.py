"""The lines of an R script that load the data."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from nnsel_gui.data.cells import format_level, parse_value
from nnsel_gui.data.dataset import Dataset
from nnsel_gui.data.table import Column
from nnsel_gui.export.scripts.data_source import (
    DataFile,
    decode_levels,
    find_source_file,
    format_comment,
    format_items,
    get_columns_to_embed,
)
from nnsel_gui.export.scripts.r_syntax import are_numeric_levels, to_r_name, to_r_number, to_r_string, to_r_vector
from nnsel_gui.i18n import Message

_MAX_NA_STRINGS = 20
_UTF_8 = ("utf-8", "utf-8-sig", "ascii")


def generate_data_lines(data: Dataset, names: list[str]) -> list[str]:
    """Generate code that defines `data` with the source columns `names`, including the edits to those."""
    source_columns = dict(zip(data.named_source.by_name, data.source.columns, strict=True))
    file, original = find_source_file(data), [source_columns[name] for name in names]
    is_simple = all(_is_simple_conversion(data, name) for name in names)
    if not (read_call := file and is_simple and _generate_read_csv(file, original)):
        return list(_generate_embedded_data(get_columns_to_embed(data, names)))
    return [read_call, format_row_check(data.table.row_count), *_generate_edits(data, names)]


def format_row_check(row_count: int) -> str:
    return f"stopifnot(nrow(data) == {row_count})  {format_comment(Message('as in nnsel'))}"


def format_factor_call(code: str, column: Column, from_numbers: bool = False) -> str:
    if not are_numeric_levels(column.levels):
        return format_items(f"factor({code}, levels = c(", list(map(to_r_string, column.levels)), "))")
    code = code if from_numbers else f"as.numeric(as.character({code}))"
    return format_items(f"factor({code}, levels = c(", column.levels, "))")


def format_level_map(code: str, data: Dataset, name: str, from_numbers: bool) -> str:
    """Return code for the renamed levels of the column `name` as text, given `code` for its original values."""
    originals, level_map = data.overlay.original_levels[name], data.edits.level_maps[name]
    if are_numeric_levels(originals):
        code, literals = code if from_numbers else f"as.numeric(as.character({code}))", list(originals)
    else:
        literals = list(map(to_r_string, originals))
    levels = format_items("c(", [to_r_string(level_map.get(level, level)) for level in originals], ")")
    return levels + format_items(f"[match({code}, c(", literals, "))]")


def _is_simple_conversion(data: Dataset, name: str) -> bool:
    """Return False for dates, and for a numeric column edited into a factor with non-numeric levels."""
    original, edited = data.named_source.by_name[name], data.table.by_name[name]
    levels = data.overlay.original_levels.get(name, edited.levels)
    return "date" not in (original.kind, edited.kind) and (original.kind == "factor" or are_numeric_levels(levels))


def _generate_embedded_data(columns: list[Column]) -> Iterator[str]:
    yield format_comment(Message("The data, including any edits."))
    yield "data <- list()"
    for column in columns:
        target = f"data${to_r_name(column.name)}"
        if column.kind == "factor":
            yield format_items(f"{target} <- c(", list(map(to_r_string, decode_levels(column))), ")")
            yield f"{target} <- {format_factor_call(target, column)}"
        else:
            comment = "  " + format_comment(Message("days since 1970")) if column.kind == "date" else ""
            numbers = list(map(to_r_number, column.values.tolist()))
            yield format_items(f"{target} <- c(", numbers, f"){comment}")
    yield "data <- data.frame(data, check.names = FALSE)"


def _generate_edits(data: Dataset, names: list[str]) -> Iterator[str]:
    yield format_comment(Message("Products of R's integers can overflow."))
    yield "data[] <- lapply(data, function(x) if (is.integer(x)) as.numeric(x) else x)"
    if originals := {name: original for original, name in data.edits.names if name in names}:
        yield format_items("data <- data[c(", [to_r_string(originals.get(name, name)) for name in names], ")]")
        yield format_items("names(data) <- c(", list(map(to_r_string, names)), ")")
    for name in names:
        target, is_text = f"data${to_r_name(name)}", data.named_source.by_name[name].kind == "factor"
        if name in data.overlay.original_levels:
            yield f"{target} <- {format_level_map(target, data, name, not is_text)}"
            is_text = True
        for _, row, value in (cell for cell in data.edits.cells if cell[0] == name):
            if isinstance(value, str) and not is_text:
                value = parse_value(value, "number")
            elif is_text and value is not None:
                value = format_level(value)
            cell = to_r_number(value) if isinstance(value, int | float) else to_r_string(value)
            yield f"{target}[{row + 1}] <- {cell}"
        if (column := data.table.by_name[name]).kind == "factor":
            yield f"{target} <- {format_factor_call(target, column, not is_text)}"
        elif is_text:
            yield f"{target} <- suppressWarnings(as.numeric({target}))"


def _generate_read_csv(file: DataFile, columns: list[Column]) -> str | None:
    """Return a call of read.csv that reproduces `columns`, or None if there is none."""
    import pandas as pd

    detected, row_count = file.resolved_options, len(columns[0].values)
    separator, decimal = detected.get("separator") or "", detected.get("decimal") or "."
    if len(separator) != 1 or detected["header_row"] + 1 != detected["first_row"]:
        return None
    encoding, skip = detected["encoding"].lower(), detected["header_row"] - 1
    options = {"sep": separator, "skiprows": max(skip, 0), "nrows": row_count, "encoding": encoding}
    try:
        texts = pd.read_csv(file.path, dtype=str, na_filter=False, **options)
        na_strings = _find_na_strings(texts, columns, decimal)
    except ValueError, KeyError:
        return None
    if na_strings is None or len(na_strings) > _MAX_NA_STRINGS:
        return None
    factors = [f'{to_r_name(c.name)} = "character"' for c in columns if c.kind == "factor"]
    arguments = {
        "sep": separator != "," and to_r_string(separator),
        "dec": decimal != "." and to_r_string(decimal),
        "skip": skip,
        "nrows": detected.get("footer_rows") and row_count,
        "na.strings": to_r_vector(map(to_r_string, sorted(na_strings) or [""])),
        "colClasses": factors and f"c({', '.join(factors)})",
        "check.names": "FALSE",
        "fileEncoding": to_r_string("UTF-8-BOM" if encoding in _UTF_8 else encoding.upper()),
    }
    named = [f"{key} = {value}" for key, value in arguments.items() if value]
    return format_items("data <- read.csv(", [to_r_string(file.path.as_posix()), *named], ")")


def _find_na_strings(texts: Any, columns: list[Column], decimal: str) -> set[str] | None:
    """Return the texts of the missing cells, or None if read.csv would parse another cell differently."""
    import pandas as pd

    na_strings = {text for column in columns for text in texts[column.name][column.missing].unique()}
    decimal_translation = str.maketrans(f"{decimal}.", f".{decimal}")
    for column in columns:
        present, values = texts[column.name][~column.missing], column.values[~column.missing]
        if column.kind == "factor":
            is_equal = present.tolist() == [column.levels[code] for code in values.tolist()]
        else:
            is_equal = np.allclose(pd.to_numeric(present.str.translate(decimal_translation)), values, 1e-14, 0)
        if not is_equal or present.isin(na_strings).any():
            return None
    return na_strings
