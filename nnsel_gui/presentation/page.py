"""A result, described once. The window and every export draw these descriptions.

They hold only built-in values, messages and arrays, so a finished run is saved as its page. All text
is plain text, which each renderer must escape.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import singledispatch
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import NDArray

from nnsel_gui.i18n import DisplayText, Message
from nnsel_gui.presentation.figure import Figure
from nnsel_gui.study.study import Model

if TYPE_CHECKING:
    import pandas as pd

_MAX_LOG = 700  # exp overflows a float at about 709

type CellFormat = Literal[
    "text",
    "integer",
    "number",  # decimals to suit the column
    "probability",
    "percent",  # the value is a proportion
    "p_value",
    "bayes_factor",  # the value is its natural log, so that 10^1089 can be shown
]


@dataclass(frozen=True)
class Calculation:
    """What a click on a number explains: a registered method, and numbers for its «symbols»."""

    method: str
    numbers: Mapping[str, Any] = field(default_factory=dict)  # each a number, or one per row


@dataclass(frozen=True)
class TableColumn:
    title: DisplayText
    values: Sequence[Any] | NDArray[Any]  # NaN or None where a value is absent
    format: CellFormat = "number"
    help: DisplayText = ""  # shown on hovering over the title
    notes: Mapping[int, DisplayText] = field(default_factory=dict)  # by row: why absent, or a remark
    best_rows: Sequence[int] = ()  # rows to mark
    errors: Sequence[float] | NDArray[Any] | None = None  # Monte Carlo standard errors
    calculation: Calculation | Sequence[Calculation | None] | None = None  # for the column, or for each row
    colours: Sequence[int | None] = ()  # for each row, the model colour to show beside it

    def get_value(self, row: int) -> Any:
        """Return the value in `row` as a built-in type, or None if it is missing."""
        value = self.values[row]
        value = value.item() if isinstance(value, np.generic) else value
        return str(value) if isinstance(value, Message) else None if value != value else value

    def get_calculation(self, row: int) -> Calculation | None:
        """Return the calculation of one cell, with a single number for each symbol."""
        source = self.calculation
        calculation = source if source is None or isinstance(source, Calculation) else source[row]
        if calculation is None:
            return None
        numbers = {key: v[row] if np.ndim(v) else v for key, v in calculation.numbers.items()}
        return Calculation(calculation.method, numbers)


@dataclass(frozen=True)
class ResultTable:
    id: str  # stable from one snapshot to the next, so that the window updates it in place
    title: DisplayText
    columns: tuple[TableColumn, ...]  # the first names the rows
    caption: DisplayText = ""
    formulas: Sequence[str] = ()  # for each row, a model that one click adds to the comparison
    data_rows: Sequence[int] | NDArray[Any] = ()  # for each row, the data row that it is about

    @property
    def row_count(self) -> int:
        return len(self.columns[0].values)

    def with_row_order(self, order: Sequence[int]) -> ResultTable:
        """Return the rows in `order`, without their calculations, formulas and data rows."""
        new_indices = {row: index for index, row in enumerate(order)}

        def reorder_values(values: Any) -> Any:
            return [values[row] for row in order] if values is not None and len(values) else values

        columns = tuple(
            replace(
                column,
                values=reorder_values(column.values),
                errors=reorder_values(column.errors),
                colours=reorder_values(column.colours),
                notes={new_indices[row]: note for row, note in column.notes.items()},
                best_rows=[new_indices[row] for row in column.best_rows],
                calculation=None,
            )
            for column in self.columns
        )
        return ResultTable(self.id, self.title, columns, self.caption)

    def expand_columns(self) -> list[TableColumn]:
        """Return columns with one value per cell: Monte Carlo errors split off, and Bayes factors exponentiated."""
        columns = []
        for column in self.columns:
            base, title = replace(column, errors=None), column.title
            error_title = Message(t"{title}, Monte Carlo error")
            if column.format == "bayes_factor":
                error_title = Message(t"{title}, relative Monte Carlo error")
                logs = [column.get_value(row) for row in range(self.row_count)]
                values = [_exponentiate_cell(log) for log in logs]
                columns.append(replace(base, values=values, format="number"))
                if values.count(None) > logs.count(None):
                    columns.append(replace(base, title=Message(t"ln {title}"), format="number"))
            else:
                columns.append(base)
            if column.errors is not None:
                columns.append(TableColumn(error_title, column.errors))
        return columns

    def to_frame(self) -> pd.DataFrame:
        """Convert the table to a pandas DataFrame, in full precision.

        Returns
        -------
        pandas.DataFrame
            Indexed by the first column, and by as many of the text columns after it as make the
            index unique. Numbers are float64 or Int64, percentages are proportions, and each
            Monte Carlo error has its own column.
        """
        import pandas as pd

        columns = self.expand_columns()
        frame = pd.concat([_to_series(column) for column in columns], axis="columns")
        level_count = 1
        while frame.iloc[:, :level_count].duplicated().any() and level_count < len(columns):
            if columns[level_count].format != "text":
                break
            level_count += 1
        # By position, because titles may repeat: a model can be named "Model".
        return frame.iloc[:, level_count:].set_index([frame.iloc[:, level] for level in range(level_count)])


def _exponentiate_cell(log: Any) -> Any:
    if log is None or isinstance(log, str):
        return log
    return math.exp(log) if abs(log) < _MAX_LOG else None


def _to_series(column: TableColumn) -> pd.Series:
    import pandas as pd

    values = [column.get_value(row) for row in range(len(column.values))]
    if column.format == "text":
        dtype = "str"
    elif any(isinstance(value, str) for value in values):
        dtype = "object"
    elif column.format == "integer" and all(value is None or value % 1 == 0 for value in values):
        dtype = "Int64"
    else:
        dtype = "float64"
    return pd.Series(values, dtype=dtype, name=str(column.title))


@dataclass(frozen=True)
class Text:
    text: DisplayText
    role: Literal["verdict", "heading", "plain", "caution", "note"] = "plain"


type Block = Text | ResultTable | Figure


@dataclass(frozen=True)
class Page:
    """Blocks from top to bottom. Neighbouring figures stand side by side where there is room."""

    blocks: tuple[Block, ...]
    methods: tuple[str, ...] = ()  # the methods behind it, for a report's references


@singledispatch
def build_page(result: Any) -> Page:
    """Describe an analysis's typed `result`. Each result type registers its own builder."""
    raise TypeError(f"no page builder is registered for {type(result).__name__}")


@singledispatch
def build_json(result: Any) -> dict[str, Any]:
    """Select the keys that `result` adds to a command's JSON. Arrays and messages may stay."""
    return {}


def build_model_column(models: Sequence[Model]) -> TableColumn:
    """Build the first column of a table that has a row for each model."""
    return TableColumn(
        Message("Model"),
        [model.name for model in models],
        "text",
        notes={index: model.formula for index, model in enumerate(models)},
        colours=[model.colour for model in models],
    )
