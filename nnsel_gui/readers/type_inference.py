"""Converts a raw column to numbers, dates or a factor, and records its invalid cells."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain
from typing import Any, Literal

import numpy as np

from nnsel_gui.core.arrays import FloatArray, IntArray
from nnsel_gui.core.progress import Step, forward_progress
from nnsel_gui.data import level_order
from nnsel_gui.data.expressions.syntax import format_number_literal
from nnsel_gui.data.group_columns import is_identifier_name
from nnsel_gui.data.number_parsing import MAX_EXACT_INTEGER, parse_formatted_number, parse_number
from nnsel_gui.data.table import Column, describe_invalid_cells
from nnsel_gui.i18n import DisplayText, Message, join_sentences
from nnsel_gui.readers import dates, durations
from nnsel_gui.readers.annotations import find_measurements
from nnsel_gui.readers.cells import find_padded_code, is_number_or_date, normalize_text, quote_cell
from nnsel_gui.readers.context import ReadContext
from nnsel_gui.readers.options import AmbiguousInputError
from nnsel_gui.readers.raw_columns import RawColumn
from nnsel_gui.readers.swapped_dates import resolve_swapped_dates

_BATCH_SIZE = 10_000
_ALPHANUMERIC_ID = re.compile(r"\w*\d\w*")
_LONG_INTEGER = re.compile(r"-?[0-9]{16,}")


class ColumnTypeInferrer:
    def __init__(self, raw: RawColumn, requested_kind: str | None, context: ReadContext, step: Step[Any]) -> None:
        """`requested_kind` is the type that the user chose, and `step` the progress to report."""
        self.raw, self.requested_kind, self.context, self.step = raw, requested_kind, context, step
        self.samples = raw.sample_texts()
        if raw.is_text and not requested_kind:
            self.requested_kind = "factor"
            self._note_numeric_text()

    def iter_steps(self, decimal: str) -> Iterator[Step[Column]]:
        """Try each type in turn. An attempt that doesn't apply ends without a result."""
        attempts = self._convert_labelled(), self._parse_numbers(decimal), self._parse_durations(), self._parse_dates()
        for step in chain(*attempts):
            yield step
            if step.result is not None:
                return
        yield from self._coerce_dates() if self.requested_kind == "date" else self._build_factor(decimal)

    def _map_batches[T](self, function: Callable[[Any], T], items: Any) -> Iterator[Step[list[T]]]:
        results = []
        for start in range(0, max(len(items), 1), _BATCH_SIZE):
            if start:
                yield self.step
            results.append(function(items[start : start + _BATCH_SIZE]))
        yield self.step.with_result(results)

    def _map_items[T](self, function: Callable[[Any], T], items: Any) -> Iterator[Step[list[T]]]:
        results: list[T] = []
        for step in self._map_batches(lambda batch: results.extend(map(function, batch)), items):
            yield step.with_result(results if step.result else None)

    def _note_numeric_text(self) -> None:
        """Point out declared text that looks like measurements or dates, rather than like integer codes."""
        samples = self.raw.sample_texts(50)
        are_codes = len(samples) < 20 and all(map(str.isdecimal, samples))
        if not are_codes and 2 * sum(map(is_number_or_date, samples)) > len(samples):
            name, cell = quote_cell(self.raw.name), quote_cell(next(filter(is_number_or_date, samples)))
            cause = Message(t"{name} is stored as text, so a cell such as {cell} is a level.")
            self.context.notes.append(join_sentences(cause, Message("To change that, choose the column's type.")))

    def _convert_labelled(self) -> Iterator[Step[Column]]:
        if self.raw.labels and self.requested_kind in (None, "factor"):
            yield self.step.with_result(_build_labelled_factor(self.raw))

    def _parse_numbers(self, decimal: str) -> Iterator[Step[Column]]:
        if self.requested_kind not in (None, "number") or (self.raw.is_date and not self.requested_kind):
            return
        raw, parse = self.raw, partial(parse_formatted_number, decimal=decimal)
        is_mostly_text = 2 * len(raw.codes) > len(raw) and len(self.samples) < len(raw.texts)
        if is_mostly_text and not self.requested_kind and not any(map(parse, self.samples)):
            return
        if self.requested_kind and not any(map(parse, self.samples)) and durations.find_clock_form(self.samples):
            return
        parsed = (yield from forward_progress(self._map_items(parse, raw.texts))) if raw.texts else []
        allowed = _find_consistent_affixes([number for number in parsed if number])
        parsed_values = [number[0] if number and number[1] in allowed else None for number in parsed]
        if not self.requested_kind and (long_id := _find_merged_integer(raw.texts, parsed_values)):
            name, cell, self.requested_kind = quote_cell(raw.name), quote_cell(long_id), "factor"
            self.context.notes.append(
                Message(t"{name} was read as a factor, because ids such as {cell} have too many digits for a number.")
            )
            return
        if not self.requested_kind and None in parsed_values and _are_alphanumeric_ids(raw):
            return
        # Fill in place, to avoid a copy, unless another type may still need `raw.numbers`.
        values = raw.fill_text_rows(raw.numbers.copy() if None in parsed_values else raw.numbers, parsed_values)
        invalid_rows = raw.text_rows[np.isnan(values[raw.text_rows])]
        if not self.requested_kind and not self._is_mostly_valid(values, invalid_rows):
            return
        formatted_indices = (index for index, n in enumerate(parsed) if n and n[1] and n[1] in allowed)
        if allowed != {""} and (index := next(formatted_indices, None)) is not None:
            name, cell, value = quote_cell(raw.name), quote_cell(raw.texts[index]), parsed_values[index]
            self.context.notes.append(Message(t"In {name}, a cell such as {cell} was read as {value:g}."))
        if not self.requested_kind and (code := find_padded_code(self.samples)):
            name, cell, value = quote_cell(raw.name), quote_cell(code), parse_number(code)
            cause = Message(t"In {name}, a cell such as {cell} was read as {value:g}.")
            self.context.notes.append(join_sentences(cause, Message("If it is a code, make the column a factor.")))
        yield self._finish_column("number", values, invalid_rows)

    def _parse_durations(self) -> Iterator[Step[Column]]:
        raw = self.raw
        if self.requested_kind not in (None, "number") or raw.is_date:
            return
        if not (form := durations.find_clock_form(self.samples)):
            return
        seconds = yield from forward_progress(self._map_items(partial(durations.parse_duration, form=form), raw.texts))
        values = raw.fill_text_rows(np.full(len(raw), np.nan), seconds)
        invalid_rows = self._find_invalid_rows(values)
        if not self.requested_kind and not self._is_mostly_valid(values, invalid_rows):
            return
        index = next((index for index, value in enumerate(seconds) if value), 0)
        name, cell, value = quote_cell(raw.name), quote_cell(raw.texts[index]), seconds[index] or 0
        self.context.notes.append(Message(t"In {name}, a time such as {cell} was read as {value:g} seconds."))
        yield self._finish_column("number", values, invalid_rows)

    def _parse_dates(self) -> Iterator[Step[Column]]:
        raw, order = self.raw, self.context.options.date_order
        if self.requested_kind not in (None, "date"):
            return
        if not (raw.is_date or any(map(dates.is_date_like, raw.sample_texts(50)))):
            return
        orders = [order] if order else dates.infer_date_orders(self.samples)
        days = yield from forward_progress(self._map_batches(partial(dates.parse_dates, order=orders[0]), raw.texts))
        values = raw.fill_text_rows(raw.numbers if raw.is_date else np.full(len(raw), np.nan), np.concatenate(days))
        invalid_rows = (
            raw.text_rows[np.isnan(values[raw.text_rows])] if raw.is_date else self._find_invalid_rows(values)
        )
        if not (self.requested_kind or raw.is_date or self._is_mostly_valid(values, invalid_rows)):
            return
        try:
            self._check_date_orders(orders)
            values = resolve_swapped_dates(raw, values, self.context)
        except AmbiguousInputError as error:  # the other columns remain usable
            self.context.error = error
            raw.numbers[raw.text_rows] = np.nan
            yield from self._build_factor(".", error.message)
        else:
            if raw.texts:
                self.context.detected["date_order"] = orders[0]
            yield self._finish_column("date", values, invalid_rows)

    def _check_date_orders(self, orders: list[str]) -> None:
        if len(orders) > 1:
            cell = quote_cell(next(t for t in self.samples if len({dates.parse_date(t, o) for o in orders}) > 1))
            name = quote_cell(self.raw.name)
            cause = Message(t"Dates such as {cell} in column {name} could have the day or the month first.")
            raise AmbiguousInputError(join_sentences(cause, Message("Choose the date order.")), "date_order")

    def _coerce_dates(self) -> Iterator[Step[Column]]:
        """Convert serial numbers and periods, which are dates only on request."""
        raw = self.raw
        numbers = raw.fill_text_rows(raw.numbers.copy(), list(map(parse_number, raw.texts)))
        unique_values, inverse = np.unique(numbers, return_inverse=True)
        days = np.array(list(map(dates.convert_serial_date, unique_values.tolist())), dtype=float)[inverse]
        periods = raw.fill_text_rows(np.full(len(raw), np.nan), list(map(dates.parse_period, raw.texts)))
        values = np.where(np.isnan(days), periods, days)
        yield self._finish_column("date", values, self._find_invalid_rows(values))

    def _find_invalid_rows(self, values: FloatArray) -> IntArray:
        filled = ~np.isnan(self.raw.numbers)
        filled[self.raw.text_rows] = True
        return np.flatnonzero(filled & np.isnan(values))

    def _is_mostly_valid(self, values: FloatArray, invalid_rows: IntArray) -> bool:
        """Whether valid values outnumber invalid texts, counting either cells or distinct entries."""
        if not len(invalid_rows):
            return True
        valid = values[~np.isnan(values)]
        if len(valid) > len(invalid_rows):
            return True
        invalid_codes = self.raw.codes[np.isnan(values[self.raw.text_rows])]
        return len(np.unique(valid)) > max(1, len(np.unique(invalid_codes)))

    def _finish_column(
        self, kind: Literal["number", "date"], values: FloatArray, invalid_rows: IntArray
    ) -> Step[Column]:
        raw, count = self.raw, len(invalid_rows)
        if count and self.requested_kind:
            name, cell = quote_cell(raw.name), quote_cell(raw.get_text(invalid_rows[0]))
            self.context.notes.append(
                Message(
                    t"In {name}, {count} invalid cell, {cell}, was read as missing.",
                    t"In {name}, {count} invalid cells, such as {cell}, were read as missing.",
                    count=count,
                )
            )
        if not count or self.requested_kind:
            return self.step.with_result(Column(raw.name, values, kind))
        is_invalid = np.isnan(values[raw.text_rows])
        invalid_texts = map(raw.texts.__getitem__, raw.codes[is_invalid].tolist())
        invalid_cells = dict(zip(raw.text_rows[is_invalid].tolist(), invalid_texts, strict=True))
        invalid_cells |= {row: raw.get_text(row) for row in invalid_rows.tolist() if row not in invalid_cells}
        issue = describe_invalid_cells(raw.name, invalid_cells, kind)
        return self.step.with_result(Column(raw.name, values, kind, issue=issue, invalid_cells=invalid_cells))

    def _build_factor(self, decimal: str, issue: DisplayText = "") -> Iterator[Step[Column]]:
        raw, texts = self.raw, self.raw.texts
        codes = np.full(len(raw), -1, dtype=np.int32)
        codes[raw.text_rows] = raw.codes
        if (numeric := ~np.isnan(raw.numbers)).any():
            numbers, inverse = np.unique(raw.numbers[numeric], return_inverse=True)
            codes[numeric] = len(texts) + inverse
            texts = yield from forward_progress(
                self._map_items(partial(_normalize_number_text, decimal=decimal), texts)
            )
            texts += map(raw.format_number, numbers.tolist())
        if not raw.is_text and all(text.upper() in ("TRUE", "FALSE") for text in texts):
            texts = [text.upper() for text in texts]
        keys = np.vstack((yield from forward_progress(self._map_batches(level_order.build_sort_keys, texts))))
        order, ranks = level_order.sort_unique_levels(texts, keys)
        levels = tuple((yield from forward_progress(self._map_items(texts.__getitem__, order))))
        values = np.append(ranks, np.int32(-1)).astype(np.int32)[codes]
        yield self.step.with_result(Column(raw.name, values, "factor", levels, issue or self._describe_measurements()))

    def _describe_measurements(self) -> DisplayText:
        if self.requested_kind or _are_alphanumeric_ids(self.raw) or not (measurements := find_measurements(self.raw)):
            return ""
        name, cell = self.raw.name, quote_cell(measurements[0])
        cause = Message(t"{name} looks numeric, but a cell such as {cell} is not a number.")
        return join_sentences(cause, Message("Fix the cells or choose the column's type."))


def _normalize_number_text(text: str, decimal: str) -> str:
    """Return the canonical text of a plain number, so that it matches the same number read in bulk."""
    number = None if _LONG_INTEGER.fullmatch(text) else parse_formatted_number(text, decimal)
    return format_number_literal(number[0]) if number and not number[1] else text


def _are_alphanumeric_ids(raw: RawColumn) -> bool:
    """Whether `raw` has an identifier's name, such as subject, and only cells such as 207 and 207a."""
    return is_identifier_name(raw.name) and not raw.decimal and all(map(_ALPHANUMERIC_ID.fullmatch, raw.texts))


def _find_merged_integer(texts: list[str], values: list[float | None]) -> str | None:
    """Return one of two different integers among `texts` whose float `values` are equal, if there are any."""
    integer_by_value: dict[float | None, int] = {}
    for index in np.flatnonzero(np.abs(np.array(values, dtype=float)) >= MAX_EXACT_INTEGER).tolist():
        text = texts[index].strip("'=\"")  # a spreadsheet's escapes for literal text
        if _LONG_INTEGER.fullmatch(text) and integer_by_value.setdefault(values[index], int(text)) != int(text):
            return text
    return None


def _find_consistent_affixes(numbers: list[tuple[float, str]]) -> set[str]:
    """Return the affixes that can share one column: not 5% with 5, nor $5 with €5."""
    if not any(affix for _, affix in numbers):
        return {""}
    units = [unit for unit, _ in Counter(affix.lstrip("(") for _, affix in numbers).most_common()]
    currency = next((unit for unit in units if unit not in ("", "%")), "")
    allowed = {"%"} if units[0] == "%" else {"", currency}
    # Brackets mean a negative value only in a column without minus signs.
    unbracketed = (value for value, affix in numbers if "(" not in affix)
    if min(unbracketed, default=0 if currency else -1) >= 0:
        allowed |= {f"({affix}" for affix in allowed}
    return allowed


def _build_labelled_factor(raw: RawColumn) -> Column:
    """Build a factor with levels in code order. Codes with the same label remain distinct levels."""
    valid = ~np.isnan(raw.numbers)
    unique_values, inverse = np.unique(raw.numbers[valid], return_inverse=True)
    codes = unique_values.tolist()
    labels = [normalize_text(raw.labels.get(code, "")) or format_number_literal(code) for code in codes]
    counts = Counter(labels)
    levels = tuple(
        label if counts[label] == 1 else f"{label} ({format_number_literal(code)})"
        for label, code in zip(labels, codes, strict=True)
    )
    values = np.full(len(valid), -1, dtype=np.int32)
    values[valid] = inverse
    return Column(raw.name, values, "factor", levels)
