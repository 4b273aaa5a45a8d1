"""Raw columns from a pandas DataFrame."""

from datetime import timezone
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np

from nnsel_gui.core.arrays import FloatArray
from nnsel_gui.data.number_parsing import MAX_EXACT_INTEGER
from nnsel_gui.readers.cells import find_padded_code
from nnsel_gui.readers.context import ReadContext
from nnsel_gui.readers.raw_columns import ColumnBuffer, RawColumn, format_raw_cell
from nnsel_gui.readers.typed_columns import (
    build_date_column,
    build_duration_column,
    build_integer_column,
    build_number_column,
)

_CHUNK_ROWS = 4096


def read_frame_columns(frame: Any, context: ReadContext) -> list[RawColumn]:
    context.check_size(frame.size)
    named_levels = [position for position, name in enumerate(frame.index.names) if name is not None]
    series = [(frame.index.names[position], frame.index.get_level_values(position)) for position in named_levels]
    series = [(name, index.to_series()) for name, index in series if name not in frame.columns]
    series += frame.items()
    floats = {position: values.to_numpy() for position, (_, values) in enumerate(series) if values.dtype == float}
    numbers = dict(zip(floats, _make_contiguous(list(floats.values()), len(frame)), strict=True))
    return [
        _build_float_column(_format_name(name), numbers[position], context)
        if position in numbers
        else _convert_series(_format_name(name), values, context)
        for position, (name, values) in enumerate(series)
    ]


def _make_contiguous(columns: list[FloatArray], row_count: int) -> list[FloatArray]:
    """Copy strided `columns` in chunks of rows that fit the CPU cache."""
    if all(column.flags.contiguous for column in columns):
        return columns  # pandas' read-only views
    copies: list[FloatArray] = [np.empty(row_count) for _ in columns]
    for start in range(0, row_count, _CHUNK_ROWS):
        for copy, column in zip(copies, columns, strict=True):
            copy[start : start + _CHUNK_ROWS] = column[start : start + _CHUNK_ROWS]
    return copies


def _build_float_column(name: str, values: FloatArray, context: ReadContext) -> RawColumn:
    if context.options.missing or np.isinf(values).any():
        return build_number_column(name, values, context)
    return RawColumn(name, values, np.arange(0), np.arange(0), [])


def _format_name(label: Any) -> str:
    return " ".join(map(format_raw_cell, label)) if isinstance(label, tuple) else format_raw_cell(label)


def _convert_series(name: str, series: Any, context: ReadContext) -> RawColumn:
    from pandas.api.types import infer_dtype

    kind = series.dtype.kind
    if series.dtype == "category":
        codes = series.cat.codes.to_numpy()
        labels = {float(position): format_raw_cell(level) for position, level in enumerate(series.cat.categories)}
        return build_number_column(name, np.where(codes < 0, np.nan, codes), context, labels)
    if kind == "f":
        return build_number_column(name, series.to_numpy(dtype=float, na_value=np.nan), context)
    if kind in "iu":
        return build_integer_column(name, series.fillna(0).to_numpy(f"{kind}8"), series.isna().to_numpy(), context)
    if kind == "m":
        return build_duration_column(name, series.to_numpy() / np.timedelta64(1, "D"), "days", context)
    if kind == "M":
        if zone := series.dt.tz:  # as in text, a fixed offset is converted to UTC and a named zone keeps its clock time
            series = series.dt.tz_convert(None) if isinstance(zone, timezone) else series.dt.tz_localize(None)
        return build_date_column(name, (series.to_numpy() - np.datetime64(0, "s")) / np.timedelta64(1, "D"))
    # A frame has its own missing values, so a text such as NA (Namibia) is data.
    buffer = ColumnBuffer(name, context.options.missing or ())
    if series.dtype == object and infer_dtype(series) not in ("string", "boolean"):
        buffer.add_cells(list(map(_convert_cell, series, series.isna(), strict=True)))
    else:
        codes, unique_values = series.factorize()
        texts = list(map(format_raw_cell, unique_values.tolist()))
        # pandas also leaves numbers as text if one cell is a word, so only zero-padded codes are surely text.
        buffer.is_text = find_padded_code(texts) is not None
        buffer.add_factorized(codes, texts)
    return buffer.build_column()


def _convert_cell(value: Any, is_missing: bool) -> Any:
    if is_missing:
        return None
    if isinstance(value, bool) or not isinstance(value, Real | Decimal):
        return value
    return str(value) if isinstance(value, int) and abs(value) >= MAX_EXACT_INTEGER else float(value)
