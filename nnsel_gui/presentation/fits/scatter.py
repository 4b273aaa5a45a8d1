"""The layers of a scatter plot of the data's rows."""

from collections.abc import Iterator

from nnsel_gui.analysis.fits.row_axis import RowAxis
from nnsel_gui.analysis.fits.scatter import MAX_POINT_COUNT, Scatter
from nnsel_gui.i18n import Message
from nnsel_gui.presentation.figure import Axis, Line, Points


def build_row_axis(axis: RowAxis) -> Axis:
    if axis.time is None:
        return Axis(Message("Row"), integer_ticks=True)
    if axis.unit:
        return Axis(Message(t"Observation, sorted by {axis.unit} and {axis.time}"), integer_ticks=True)
    return Axis(Message("Year")) if axis.is_year else Axis(axis.time, integer_ticks=True)


def iter_scatter_layers(scatter: Scatter, colour: int | None = None) -> Iterator[Line | Points]:
    yield from (Line(*line, dashed=True) for line in scatter.reference_lines)
    labels = {row: str(row + 1) for row in scatter.labelled_rows}
    names = [labels.get(row, "") for row in scatter.rows.tolist()] if labels else ()
    yield Points(scatter.x, scatter.y, names, data_rows=scatter.rows, colour=colour)
    if scatter.trend:
        yield Line(*scatter.trend)


def describe_thinning(row_count: int) -> Message | None:
    note = Message(t"A sample of the {row_count} rows is plotted, including the outlying ones.")
    return note if row_count > MAX_POINT_COUNT else None
