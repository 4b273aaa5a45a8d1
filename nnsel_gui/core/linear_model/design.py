"""The core's input: each model's response and columns, on one shared set of n rows."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from nnsel_gui.core.arrays import FloatArray, IntArray

INTERCEPT = "(Intercept)"


@dataclass(frozen=True, eq=False)
class Response:
    """A response g(y). Models with the same response expression share one such object."""

    label: str
    values: FloatArray  # g(y)
    # The rest is set when g is a monotone expression of one column y.
    raw_values: FloatArray | None = None  # y itself
    log_jacobian: FloatArray | None = None  # log |g'(y)| on each row
    forward: Callable[[FloatArray], FloatArray] | None = None  # g, elementwise; NaN outside its domain
    inverse: Callable[[FloatArray], FloatArray] | None = None  # its inverse; NaN outside its range
    derivative: Callable[[FloatArray], FloatArray] | None = None  # g', elementwise
    kind: Literal["linear", "log", "other"] = "linear"  # a + b·y, a + b·log y, or neither


@dataclass(frozen=True)
class Term:
    """Columns that enter or leave a model together, such as a factor's dummies."""

    label: str
    columns: tuple[int, ...]  # indices into Design.columns
    components: frozenset[str]  # the factors of the product: {"a", "log(b)"} for a:log(b)


@dataclass(frozen=True, eq=False)
class Factor:
    """A term that is absorbed: its dummies are never formed. Designs with the same term share one such object."""

    label: str
    codes: IntArray  # each row's level, from 0 to level_count − 1
    level_count: int

    def is_nested_in(self, cluster_codes: IntArray) -> bool:
        """Return whether each level lies within one of `cluster_codes`, of shape (n,)."""
        cluster_by_level = np.empty(self.level_count, cluster_codes.dtype)
        cluster_by_level[self.codes] = cluster_codes
        return np.array_equal(cluster_by_level[self.codes], cluster_codes)


@dataclass(frozen=True, eq=False)
class Design:
    """One model's design matrix, as columns of shape (n,).

    Designs that have a column in common share its array, so that it is factorised once.
    """

    name: str
    response: Response
    columns: tuple[FloatArray, ...]  # without the intercept
    labels: tuple[str, ...]
    has_intercept: bool = True
    terms: tuple[Term, ...] = ()
    offset: FloatArray | None = None
    absorbed: tuple[Factor, ...] = ()  # they are not in `columns` or `terms`

    def __post_init__(self) -> None:
        if self.absorbed:  # the levels span the constant, which then has no coefficient
            object.__setattr__(self, "has_intercept", False)


class RowSubsetter:
    """Selects rows of arrays and designs, preserving which arrays are shared.

    Parameters
    ----------
    rows
        The indices to select.
    raw_values
        If given, replaces the `raw_values` of every response; shape (len(rows),).
    """

    def __init__(self, rows: IntArray | slice, raw_values: FloatArray | None = None) -> None:
        self._rows, self._raw_values = rows, raw_values
        self._cache: dict[int, Any] = {id(None): None}

    def __call__(self, array: Any) -> Any:
        """Return `array[rows]`, the same object on every call, or None if `array` is None."""
        if id(array) not in self._cache:
            self._cache[id(array)] = array[self._rows]
        return self._cache[id(array)]

    def subset_design(self, design: Design) -> Design:
        """Select the rows of one design.

        Parameters
        ----------
        design
            A design on all n rows.

        Returns
        -------
        Design
            The same model on the selected rows.
        """
        response = design.response
        if id(response) not in self._cache:
            self._cache[id(response)] = replace(
                response,
                values=self(response.values),
                raw_values=self(response.raw_values) if self._raw_values is None else self._raw_values,
                log_jacobian=self(response.log_jacobian),
            )
        for factor in design.absorbed:
            if id(factor) not in self._cache:
                self._cache[id(factor)] = replace(factor, codes=self(factor.codes))
        return replace(
            design,
            absorbed=tuple(self._cache[id(factor)] for factor in design.absorbed),
            response=self._cache[id(response)],
            columns=tuple(map(self, design.columns)),
            offset=self(design.offset),
        )
