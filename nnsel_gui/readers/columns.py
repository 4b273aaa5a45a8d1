"""Converts raw columns to a table: their names, decimal marks and types."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from nnsel_gui.core.errors import InputError
from nnsel_gui.core.progress import Step, forward_progress
from nnsel_gui.data.table import Column, Table
from nnsel_gui.i18n import Message
from nnsel_gui.readers import annotations, decimals
from nnsel_gui.readers.cells import normalize_text, quote_cell
from nnsel_gui.readers.context import ReadContext, build_percent_step
from nnsel_gui.readers.options import AmbiguousInputError
from nnsel_gui.readers.raw_columns import RawColumn
from nnsel_gui.readers.type_inference import ColumnTypeInferrer


def make_unique_names(names: Sequence[str]) -> list[str]:
    """Return distinct single-line names. A blank name becomes V and its position, as in R."""
    normalized = [" ".join(normalize_text(name).replace("`", "'").split()) for name in names]
    reserved, repeat_counts, unique_names = set(normalized), Counter[str](), dict[str, None]()
    for position, name in enumerate(normalized, 1):
        stem = candidate = name or f"V{position}"
        while candidate in unique_names or (candidate != name and candidate in reserved):
            repeat_counts[stem] += 1
            candidate = f"{stem}_{repeat_counts[stem] + 1}"
        unique_names[candidate] = None
    return list(unique_names)


_CHECKING = Message("Checking columns")


def _strip_annotations(
    raw_columns: list[RawColumn], types: dict[str, str], context: ReadContext
) -> Iterator[Step[Any]]:
    placeholders = set()
    for raw in raw_columns:
        if raw.texts and types.get(raw.name, "factor" if raw.is_text else None) != "factor":
            annotations.clear_word_spellings(raw, context.options.missing_markers)
            if context.options.missing is None:
                placeholders.add(annotations.clear_placeholders(raw))
            annotations.strip_unit(raw, types.get(raw.name) == "number", context)
            yield build_percent_step(0, 1, _CHECKING)
    if quoted := [quote_cell(text) for text in sorted(placeholders) if text]:
        context.notes.append(Message(t"In numeric columns, cells with {quoted} were read as missing."))


def _infer_decimal_marks(raw_columns: Sequence[RawColumn], context: ReadContext) -> list[str]:
    if context.options.decimal:
        return [context.options.decimal] * len(raw_columns)
    types = {raw.name: "factor" for raw in raw_columns if raw.is_text} | dict(context.options.types or ())
    factors = {name for name, kind in types.items() if kind == "factor"}
    evidence = [
        decimals.collect_evidence([] if raw.name in factors else raw.sample_texts(), raw.decimal) for raw in raw_columns
    ]
    names = [raw.name for raw in raw_columns]
    return decimals.choose_decimal_marks(evidence, context.detected.get("separator"), names)


def iter_table_steps(raw_columns: list[RawColumn], context: ReadContext) -> Iterator[Step[Table]]:
    """Build the table. `raw_columns` is emptied along the way, to release its memory."""
    if not raw_columns or not len(raw_columns[0]):
        raise InputError(Message(t"{context.name} has no rows of data."))
    names = make_unique_names([raw.name for raw in raw_columns])
    for position, (raw, name) in enumerate(zip(raw_columns, names, strict=True), 1):
        if raw.name.strip() and name.rpartition("_")[0] == raw.name.strip():
            context.notes.append(Message(t"Column {position} has a duplicate name, so it was renamed “{name}”."))
        elif not raw.name.strip() and context.detected.get("header_row"):
            context.notes.append(Message(t"Column {position} has no name, so it was named “{name}”."))
        raw.name = name
    types = dict(context.options.types or ())
    context.detected |= {"decimal": None, "missing": context.options.missing_markers, "date_order": None}
    if unknown := types.keys() - set(names):
        column = quote_cell(min(unknown))
        raise AmbiguousInputError(Message(t"{context.name} has no column {column} to give a type."), "types")
    yield from _strip_annotations(raw_columns, types, context)
    marks = _infer_decimal_marks(raw_columns, context)
    context.detected["decimal"] = Counter(marks).most_common(1)[0][0]
    columns: list[Column] = []
    raw_columns.reverse()
    for mark in marks:
        raw, step = raw_columns.pop(), build_percent_step(len(columns), len(marks), _CHECKING)
        inferrer = ColumnTypeInferrer(raw, types.get(raw.name), context, step)
        columns.append((yield from forward_progress(inferrer.iter_steps(mark))))
    yield Step(Table(tuple(columns)), 100, 100, _CHECKING)
