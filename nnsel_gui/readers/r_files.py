"""R's rds and RData files: data frames, matrices and time series. No code in them is evaluated."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np

from nnsel_gui.core.arrays import FloatArray
from nnsel_gui.core.errors import InputError
from nnsel_gui.core.progress import Step
from nnsel_gui.i18n import Message
from nnsel_gui.readers import typed_columns
from nnsel_gui.readers.cells import quote_cell
from nnsel_gui.readers.context import ReadContext, build_percent_step, ignore_warnings
from nnsel_gui.readers.dates import SECONDS_PER_DAY, count_epoch_days
from nnsel_gui.readers.r_objects import RValue, StringDecoder, iter_named_values, iter_strings
from nnsel_gui.readers.raw_columns import RawColumn

SUFFIXES = (".rds", ".rdata", ".rda")
_VECTOR_TYPES = ("LGL", "INT", "REAL", "STR")
# The slots of lubridate's Period, with the lengths that its as.numeric() gives them.
_PERIOD_SECONDS = {"year": 31_557_600, "month": 2_629_800, "day": SECONDS_PER_DAY, "hour": 3600, "minute": 60}


def read_r_file(path: Path, context: ReadContext) -> Iterator[Step[list[RawColumn]]]:
    """Read the uncompressed R file at `path`."""
    from nnsel_gui.readers.r_parser import parse_r_data  # it imports pandas and xarray

    ignore_warnings("rdata")
    with context.wrap_parser_errors("R"):
        parsed = parse_r_data(path.read_bytes())
    yield build_percent_step(1, 2)
    with context.wrap_parser_errors("R"):
        objects = dict(iter_named_values(parsed.object, path.stem, context))
        decoder = StringDecoder(chain(objects, *map(iter_strings, objects.values())), parsed.extra.encoding, context)
        del parsed
        tables: dict[str, RValue] = {}
        for object_name, value in zip(decoder.decode_strings(list(objects)), objects.values(), strict=True):
            tables |= _find_tables(object_name or "", value, decoder)
        if not tables:
            raise InputError(Message(t"{context.name} holds no data frame, matrix or time series."))
        name = context.choose_sheet(list(tables), iter(tables))
        raw_columns = []
        for raw in _ColumnConverter(decoder, context).iter_table_columns(name, tables[name]):
            raw_columns.append(raw)
            context.check_size(len(raw_columns) * len(raw))
            yield build_percent_step(1, 2)
    if len({len(raw) for raw in raw_columns}) > 1:
        table = quote_cell(name)
        raise InputError(Message(t"The columns of {table} in {context.name} differ in length."))
    yield build_percent_step(1, 1).with_result(raw_columns)


def _find_tables(name: str, value: RValue, decoder: StringDecoder) -> dict[str, RValue]:
    """Return `value` by name if it is a table, or the tables in it if it is a plain list."""
    if _is_table(value):
        return {name: value}
    if value.type != "VEC" or value.get_keywords("class"):
        return {}
    keys = decoder.decode_attribute(value, "names") or [""] * len(value.items)
    items = enumerate(zip(keys, value.items, strict=True), 1)
    return {f"{name}${key or position}": item for position, (key, item) in items if _is_table(item)}


def _is_table(value: RValue) -> bool:
    if value.type not in _VECTOR_TYPES:
        return value.type == "VEC" and value.has_class("data.frame")
    return value.has_class("ts", "zoo") or len(value.get_attribute("dim").items) == 2


class _ColumnConverter:
    def __init__(self, decoder: StringDecoder, context: ReadContext) -> None:
        self._decoder, self._context = decoder, context

    def iter_table_columns(self, name: str, table: RValue) -> Iterator[RawColumn]:
        if table.has_class("ts"):
            start, _, frequency = table.get_attribute("tsp").items
            row_count = next(iter(table.get_attribute("dim").items), len(table.items))
            yield typed_columns.build_number_column("time", start + np.arange(row_count) / frequency, self._context)
        elif table.has_class("xts"):  # its index is always in seconds
            index = table.get_attribute("index")
            yield self._convert_timestamps("time", index.to_floats(), index.get_keywords("tzone"))
        elif table.has_class("zoo"):
            yield self._convert_vector("time", table.get_attribute("index"))
        yield from self._iter_columns(name, table, is_top_level=True)

    def _iter_columns(self, name: str, value: RValue, is_top_level: bool = False) -> Iterator[RawColumn]:
        """Flatten `value` to raw columns. A column may itself be a matrix, as from scale(), or a data frame."""
        prefix, shape = "" if is_top_level else f"{name}.", list(value.get_attribute("dim").items)
        if value.type == "VEC" and value.has_class("data.frame"):
            names = self._decoder.decode_attribute(value, "names") or [""] * len(value.items)
            for inner_name, column in zip(names, value.items, strict=True):
                yield from self._iter_columns(prefix + inner_name, column)
        elif value.type == "VEC" and value.has_class("POSIXlt"):
            yield _convert_clock_fields(name, value)
        elif value.type not in _VECTOR_TYPES or len(shape) > 2:
            label = quote_cell(name)
            self._context.notes.append(Message(t"{label} is not a vector of numbers or text, so it was skipped."))
        elif len(shape) < 2 or (shape[1] == 1 and not is_top_level):
            yield self._convert_vector(name, value)
        else:
            dimension_names = value.get_attribute("dimnames").items
            column_names = self._decoder.decode_strings(dimension_names[1].items) if dimension_names else []
            for index in range(shape[1]):
                column = replace(value, items=value.items[index * int(shape[0]) : (index + 1) * int(shape[0])])
                inner_name = (column_names and column_names[index]) or f"V{index + 1}"
                yield self._convert_vector(prefix + inner_name, column)

    def _convert_vector(self, name: str, value: RValue) -> RawColumn:
        context, missing_codes = self._context, value.get_attribute("na_values")
        if value.type == "STR":
            texts = self._decoder.decode_strings(value.items)
            missing_texts = set(self._decode_codes(missing_codes))
            texts = [None if text in missing_texts else text for text in texts]
            texts_with_labels = typed_columns.label_texts(texts, self._get_value_labels(value))
            return typed_columns.build_text_column(name, texts_with_labels, context)
        if value.has_class("integer64"):  # 64-bit integers stored in the bits of doubles
            integers = np.asarray(value.items, float).view(np.int64)
            return typed_columns.build_integer_column(name, integers, integers == np.iinfo(np.int64).min, context)
        numbers = value.to_floats()
        if value.type == "LGL":
            return typed_columns.build_number_column(name, numbers, context, {0: "FALSE", 1: "TRUE"})
        if value.has_class("factor"):
            levels = enumerate(self._decoder.decode_attribute(value, "levels"), 1)
            labels = {float(code): level if level.strip() else '""' for code, level in levels}
            return typed_columns.build_number_column(name, numbers, context, labels)
        numbers[np.isin(numbers, self._decode_codes(missing_codes))] = np.nan
        if len(missing_range := value.get_attribute("na_range").to_floats()) == 2:
            numbers[(numbers >= missing_range[0]) & (numbers <= missing_range[1])] = np.nan
        if (raw := self._convert_temporal(name, numbers, value)) is None:
            raw = typed_columns.build_number_column(name, numbers, context)
            typed_columns.apply_value_labels(raw, self._get_value_labels(value), False, context)
        return raw

    def _get_value_labels(self, value: RValue) -> dict[Any, str]:
        """Return the labels that haven or foreign attached to `value`, by code."""
        codes = value.attributes.get("labels") or value.get_attribute("value.labels")
        return dict(zip(self._decode_codes(codes), self._decoder.decode_attribute(codes, "names"), strict=False))

    def _decode_codes(self, codes: RValue) -> list[Any]:
        if codes.type == "STR":
            return self._decoder.decode_strings(codes.items)
        return codes.to_floats().tolist() if codes.type in _VECTOR_TYPES else []

    def _convert_temporal(self, name: str, numbers: FloatArray, value: RValue) -> RawColumn | None:
        if value.has_class("Date", "dates"):
            month, day, year = value.get_attribute("origin").to_floats().tolist() or (1, 1, 1970)  # chron's
            return typed_columns.build_date_column(name, numbers + count_epoch_days(year, month, day))
        if value.has_class("POSIXct"):
            return self._convert_timestamps(name, numbers, value.get_keywords("tzone"))
        if value.has_class("yearmon", "yearqtr"):
            months = np.rint(12 * np.clip(numbers, -1e9, 1e9))
            return typed_columns.build_date_column(name, count_epoch_days(0, months + 1, 1))
        if value.has_class("Period"):
            numbers = numbers + sum(size * value.attributes[slot].to_floats() for slot, size in _PERIOD_SECONDS.items())
        if value.has_class("difftime", "Duration", "Period", "Interval", "ITime", "times"):
            units = value.get_keywords("units") or ["days" if value.has_class("times") else "secs"]
            return typed_columns.build_duration_column(name, numbers, units[0], self._context)
        return None

    def _convert_timestamps(self, name: str, seconds: FloatArray, zone_names: list[str]) -> RawColumn:
        zone_name, zone = next(iter(zone_names), ""), None
        if zone_name not in ("UTC", "GMT"):
            with suppress(KeyError, ValueError, OSError):
                zone = ZoneInfo(zone_name)
            if zone is None:
                column = quote_cell(name)
                self._context.notes.append(Message(t"{column} names no known time zone, so its times are in UTC."))
        days = typed_columns.convert_to_clock_days(seconds, zone) if zone else seconds / SECONDS_PER_DAY
        return typed_columns.build_date_column(name, days)


def _convert_clock_fields(name: str, value: RValue) -> RawColumn:
    """Convert a POSIXlt, whose fields are already on the clock of its zone."""
    second, minute, hour, day, month_index, year = (field.to_floats() for field in value.items[:6])
    days = count_epoch_days(1900 + year, month_index + 1, day)
    seconds = SECONDS_PER_DAY * days + 3600 * hour + 60 * minute + second
    return typed_columns.build_date_column(name, seconds / SECONDS_PER_DAY)
