"""The dependence between a sample's rows: groups, series, and the common trend and season."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property

import numpy as np

from nnsel_gui.core.arrays import BoolArray, FloatArray, IntArray
from nnsel_gui.core.linear_model.design import Design, Term

TREND_LABEL, SEASON_LABEL = "(trend)", "(season)"


class ErrorModel(StrEnum):
    """The covariance of the errors. The values are public."""

    INDEPENDENT = "independent"
    RANDOM_INTERCEPT = "random_intercept"
    AR1 = "ar1"


@dataclass(frozen=True, eq=False)
class RowStructure:
    """Arrays of shape (n,) over the sample's rows. The default is independent rows.

    Attributes
    ----------
    group_codes
        Each row's group, from 0 to `group_count` − 1 with no code unused, or None. The codes follow the sorted
        labels, not the order of the rows. A group's rows need not be adjacent.
    time_steps
        None unless the rows are in time order. The periods since the row above: 1, more after a gap, and 0 on the
        first row of each unit.
    trend
        The linear trend that joins every model, or None.
    season_codes
        Each row's season, from 0 with no code unused, if season dummies join every model; else None.
    """

    group_codes: IntArray | None = None
    time_steps: IntArray | None = None
    trend: FloatArray | None = None
    season_codes: IntArray | None = None

    @property
    def is_series(self) -> bool:
        """Whether the rows are in time order, as one series or as one for each unit of a panel."""
        return self.time_steps is not None

    @cached_property
    def series_starts(self) -> BoolArray | None:
        """True on the first row of each unit and on the row after each gap, or None unless the rows are a series."""
        return None if self.time_steps is None else self.time_steps != 1

    @cached_property
    def group_sizes(self) -> IntArray:
        """The row count of each group; empty without groups."""
        return np.zeros(0, np.intp) if self.group_codes is None else np.bincount(self.group_codes)

    @property
    def group_count(self) -> int:
        """The number of groups, or 0."""
        return len(self.group_sizes)

    @cached_property
    def common_terms(self) -> dict[str, tuple[FloatArray, ...]]:
        """The columns that join every model, by term label. The first season has no dummy."""
        terms: dict[str, tuple[FloatArray, ...]] = {} if self.trend is None else {TREND_LABEL: (self.trend,)}
        if (codes := self.season_codes) is not None:
            terms[SEASON_LABEL] = tuple((codes == code).astype(float) for code in range(1, int(codes.max()) + 1))
        return terms

    def add_common_terms(self, designs: Sequence[Design]) -> tuple[Design, ...]:
        """Append the trend and season columns to models.

        Parameters
        ----------
        designs
            Models on the sample's n rows.

        Returns
        -------
        tuple of Design
            Each model with `common_terms` after its own columns, which keep their indices.
        """
        return tuple(map(self._extend_design, designs))

    def _extend_design(self, design: Design) -> Design:
        for label, columns in self.common_terms.items():
            indices = tuple(range(len(design.columns), len(design.columns) + len(columns)))
            labels = [label] if label == TREND_LABEL else [f"{label}{code + 2}" for code in range(len(columns))]
            design = replace(
                design,
                columns=(*design.columns, *columns),
                labels=(*design.labels, *labels),
                terms=(*design.terms, Term(label, indices, frozenset([label]))),
            )
        return design
