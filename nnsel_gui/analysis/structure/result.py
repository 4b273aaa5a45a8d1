"""The decided structure of a sample's rows."""

from dataclasses import dataclass, field, fields
from enum import Enum, StrEnum, auto

from nnsel_gui.core.linear_model.row_structure import ErrorModel, RowStructure


class Source(Enum):
    """What decided a group or a time."""

    CHOSEN = auto()  # a setting
    COLUMNS = auto()  # a time column, or a panel's columns
    RESIDUALS = auto()
    LAGS = auto()  # a model has a lag, so the row order is time


class Adjustment(StrEnum):
    """A term that joins every model. The values are public."""

    TREND = "trend"
    SEASON = "season"


@dataclass(frozen=True, eq=False)
class StructureSummary:
    """The structure without its arrays. The default is independent rows."""

    group: str | None = None  # a column's name
    group_source: Source | None = None
    group_count: int = 0
    is_clustered: bool = False  # tests and standard errors cluster by `group`; False if it has too few levels
    group_model_indices: frozenset[int] = frozenset()  # the models that have the group's dummies
    is_group_in_dispute: bool = False  # some models have them and some don't
    time_columns: tuple[str, ...] = ()  # such as year and quarter; empty for the row order, or if not a series
    time_source: Source | None = None  # None unless the rows are a series
    unit: str | None = None  # the column within which time runs; usually `group`
    unit_count: int = 0
    period_count: int = 0  # the distinct times, or the rows of the longest unit
    error_model: ErrorModel = ErrorModel.INDEPENDENT
    is_error_model_chosen: bool = False
    adjusted_for: tuple[Adjustment, ...] = ()
    is_chosen: bool = False  # any structure setting differs from its default

    @property
    def is_series(self) -> bool:
        return self.time_source is not None

    @property
    def is_panel(self) -> bool:
        return self.is_series and self.unit is not None

    @property
    def time(self) -> str | None:
        """The value of the setting `time` that gives this order, or None if the rows are not a series."""
        return (self.time_columns or ("rows",))[0] if self.is_series else None

    @property
    def is_independent(self) -> bool:
        """Whether the conclusions need no adjustment."""
        return self.error_model is ErrorModel.INDEPENDENT and not self.is_clustered and not self.adjusted_for

    def is_group_disputed_by(self, first: int, second: int) -> bool:
        """Return whether just one of two models has the group's dummies, so that only the F test can judge them."""
        return (first in self.group_model_indices) != (second in self.group_model_indices)


@dataclass(frozen=True, eq=False)
class Structure(StructureSummary):
    rows: RowStructure = field(default_factory=RowStructure)

    def summarize(self) -> StructureSummary:
        """Return a copy without the arrays, for a page's result."""
        return StructureSummary(**{item.name: getattr(self, item.name) for item in fields(StructureSummary)})
