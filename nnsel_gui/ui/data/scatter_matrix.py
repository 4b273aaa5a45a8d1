"""The panels of a scatter matrix: histograms on the diagonal, scatter plots below and correlations above."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from nnsel_gui.core.arrays import FloatArray, IntArray
from nnsel_gui.core.progress import Step
from nnsel_gui.core.scaling import rescale_to_unit
from nnsel_gui.data.dataset import Dataset
from nnsel_gui.data.summary import compute_histogram
from nnsel_gui.data.table import Column
from nnsel_gui.i18n import Message
from nnsel_gui.i18n.numbers import format_fixed
from nnsel_gui.presentation.figure import Axis, Band, Bars, Figure, Line, Points

MAX_LEVELS = 12
_MAX_POINTS = 10_000
_EXTREME_COUNT = 50  # rows always plotted at each end of each column's range
_DAYS_PER_YEAR = 365.2425
_JITTER = 0.15
_MAX_MAGNITUDE = 1e300  # above this, the range of an axis overflows


@dataclass(frozen=True)
class ScatterMatrix:
    panels: dict[tuple[int, int], Figure]  # by row and column
    correlations: dict[tuple[int, int], str]  # each at the transposed position of its panel
    used_row_count: int = 0
    plotted_row_count: int = 0


def is_plottable(column: Column) -> bool:
    return column.kind != "factor" or 0 < len(column.levels) <= MAX_LEVELS


def iter_scatter_matrix_steps(data: Dataset, names: Sequence[str]) -> Iterator[Step[ScatterMatrix]]:
    rows, rng = np.flatnonzero(data.selection.included), np.random.default_rng(0)
    columns = [data.get_column(name) for name in names]
    values = [_to_plot_values(column)[rows] for column in columns]
    sampled = _subsample_rows(values, len(rows), rng)
    coordinates = [
        numbers[sampled] + rng.uniform(-_JITTER, _JITTER, len(sampled)) * (column.kind == "factor")
        for column, numbers in zip(columns, values, strict=True)
    ]
    panels, correlations = {}, {}
    for i, column in enumerate(columns):
        panels[i, i] = _build_histogram(column, values[i])
        for j, other in enumerate(columns[:i]):
            yield Step(None)
            if "factor" not in (column.kind, other.kind):
                correlations[j, i] = _format_correlation(values[j], values[i])
            points = Points(coordinates[j], coordinates[i], data_rows=rows[sampled])
            caption = Message(t"{column.name} against {other.name}")
            panels[i, j] = Figure(f"{i}-{j}", "", _build_axis(other), _build_axis(column), (points,), caption)
    yield Step(ScatterMatrix(panels, correlations, len(rows), len(sampled)))


def _to_plot_values(column: Column) -> FloatArray:
    if column.kind == "factor":
        return np.where(column.missing, np.nan, column.values)
    values = np.where(np.abs(column.values) < _MAX_MAGNITUDE, column.values, np.nan)
    return 1970 + values / _DAYS_PER_YEAR if column.kind == "date" else values


def _build_axis(column: Column) -> Axis:
    label = Message(t"{column.name} (year)") if column.kind == "date" else column.name
    return Axis(label, categories=column.levels)


def _subsample_rows(values: Sequence[FloatArray], row_count: int, rng: np.random.Generator) -> IntArray:
    if row_count <= _MAX_POINTS:
        return np.arange(row_count)
    extremes = [np.argpartition(sign * v, _EXTREME_COUNT)[:_EXTREME_COUNT] for v in values for sign in (1, -1)]
    return np.unique(np.concatenate([rng.choice(row_count, _MAX_POINTS, replace=False), *extremes]))


def _build_histogram(column: Column, values: FloatArray) -> Figure:
    present = values[~np.isnan(values)]
    layers: tuple[Bars | Band | Line, ...] = ()
    if column.kind == "factor":
        layers = (Bars(np.bincount(present.astype(int), minlength=len(column.levels))),)
    elif len(present):
        edges, counts = compute_histogram(np.sort(present), 20)
        x, y = np.repeat(edges, 2), np.array([0, *np.repeat(counts, 2), 0], float)
        layers = (Band(x, np.zeros(len(x)), y), Line(x, y))
    count_axis = Axis(Message("Rows"), integer_ticks=True)
    caption = Message(t"Histogram of {column.name}")
    return Figure(column.name, "", _build_axis(column), count_axis, layers, caption)


def _format_correlation(x: FloatArray, y: FloatArray) -> str:
    is_complete = ~(np.isnan(x) | np.isnan(y))
    if np.count_nonzero(is_complete) < 3:
        return ""
    with np.errstate(all="ignore"):  # a constant column gives NaN
        r = np.corrcoef(rescale_to_unit(x[is_complete]), rescale_to_unit(y[is_complete]))[0, 1]
    return f"r = {format_fixed(r, 2)}" if np.isfinite(r) else ""
