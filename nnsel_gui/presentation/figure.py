"""Descriptions of plots, which `plots` draws. Coordinates are data values, on logarithmic axes too."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from numpy.typing import NDArray

from nnsel_gui.i18n import DisplayText

type NumberSequence = Sequence[float] | NDArray[Any]


@dataclass(frozen=True)
class Axis:
    label: DisplayText
    log: bool = False
    categories: Sequence[DisplayText] = ()  # names for positions 0, 1, …; on a y axis 0 is at the top
    limits: tuple[float, float] | None = None
    integer_ticks: bool = False  # ticks at whole numbers only

    def get_category(self, position: float) -> str:
        """Return the category nearest to `position`, or "" outside the range."""
        is_in_range = -0.5 < position < len(self.categories) - 0.5
        return str(self.categories[round(position)]) if is_in_range else ""


@dataclass(frozen=True, kw_only=True)
class Layer:
    label: DisplayText = ""  # the legend entry; empty for none
    # A palette index, which also sets the dash or the marker. None is neutral.
    colour: int | None = None


@dataclass(frozen=True)
class Line(Layer):
    x: NumberSequence
    y: NumberSequence
    dashed: bool = False


@dataclass(frozen=True)
class Band(Layer):
    x: NumberSequence
    low: NumberSequence
    high: NumberSequence


@dataclass(frozen=True)
class Points(Layer):
    x: NumberSequence
    y: NumberSequence
    names: Sequence[DisplayText] = ()  # drawn beside the points
    colours: Sequence[int | None] = ()  # one for each point, in place of `colour`
    data_rows: Sequence[int] | NDArray[Any] = ()  # the data row that a click on each point selects
    # Intervals along x, as in a forest plot.
    low: NumberSequence = ()
    high: NumberSequence = ()


@dataclass(frozen=True)
class Bars(Layer):
    """One bar for each category, along whichever axis has the categories."""

    values: NumberSequence
    colours: Sequence[int | None] = ()
    texts: Sequence[DisplayText] = ()  # drawn at the bars' ends


@dataclass(frozen=True)
class HeatMap(Layer):
    """values[row][column] at the y and x categories. NaN leaves a cell empty."""

    values: NDArray[Any]
    limits: tuple[float, float] = (0.0, 1.0)
    scale: Literal["sequential", "diverging", "reversed"] = "sequential"  # reversed: low values are dark
    decimals: int | None = 2  # of the cell labels; None for no labels


@dataclass(frozen=True)
class Rule(Layer):
    """A reference line across the whole plot, where `axis` equals `value`."""

    axis: Literal["x", "y"]
    value: float


@dataclass(frozen=True)
class Figure:
    id: str  # stable from one snapshot to the next, so that the window updates it in place
    title: DisplayText
    x: Axis
    y: Axis
    layers: tuple[Line | Band | Points | Bars | HeatMap | Rule, ...]
    caption: DisplayText = ""
    wide: bool = False  # takes a whole row of the page
