"""Correlation between the rows of simulated errors: within groups, or first-order autoregressive."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import scipy

from nnsel_gui.core.arrays import FloatArray, IntArray

type RowDependence = ClusteredRows | AutoregressiveRows


@dataclass(frozen=True, eq=False)
class ClusteredRows:
    """Two rows of one group have correlation `icc`.

    Attributes
    ----------
    group_codes
        Each row's group, from 0 without omissions; shape (n,).
    icc
        The intraclass correlation, in [0, 1).
    group_size
        If the groups are runs of this many rows, that number; None if they come from a column.
    """

    group_codes: IntArray
    icc: float
    group_size: int | None = None

    @cached_property
    def group_count(self) -> int:
        """The number of groups."""
        return int(self.group_codes.max()) + 1

    def correlate_rows(self, values: FloatArray) -> FloatArray:
        """Multiply uncorrelated values by the square root of the correlation matrix.

        Parameters
        ----------
        values
            Shape (count, n). It is overwritten.

        Returns
        -------
        FloatArray
            Of the same shape and variance.
        """
        shared = (values @ self._mean_matrix).take(self.group_codes, axis=1)
        values *= np.sqrt(1 - self.icc)
        values += shared
        return values

    def resize_rows(self, rng: np.random.Generator, n: int) -> tuple[IntArray, ClusteredRows]:
        """Repeat whole groups, each time as a new group.

        Parameters
        ----------
        rng
            Orders the groups that come from a column.
        n
            The new row count.

        Returns
        -------
        rows, dependence
            Indices of the present rows, of shape (n,), and their dependence.
        """
        row_count, size = len(self.group_codes), self.group_size
        if size:
            return np.arange(n) % (row_count // size * size), ClusteredRows(np.arange(n) // size, self.icc, size)
        codes = rng.permutation(self.group_count)[self.group_codes]
        rows = np.resize(np.argsort(codes, kind="stable"), n)
        return rows, ClusteredRows(codes[rows] + np.arange(n) // row_count * self.group_count, self.icc)

    @cached_property
    def _mean_matrix(self) -> Any:
        """A sparse array of shape (n, group_count), which maps a group's values to the part that they share."""
        sizes, n = np.bincount(self.group_codes), len(self.group_codes)
        factors = (np.sqrt(1 - self.icc + self.icc * sizes) - np.sqrt(1 - self.icc)) / sizes
        return scipy.sparse.csr_array((factors[self.group_codes], self.group_codes, np.arange(n + 1)))


@dataclass(frozen=True, eq=False)
class AutoregressiveRows:
    """Two rows of one series that are s periods apart have correlation `rho` to the power s.

    Attributes
    ----------
    time_steps
        For each row, the number of periods since the previous row, or 0 if it starts a series; shape (n,).
    rho
        In (−1, 1).
    """

    time_steps: IntArray
    rho: float

    def correlate_rows(self, values: FloatArray) -> FloatArray:
        """Turn uncorrelated values into stationary series.

        Parameters
        ----------
        values
            Shape (count, n). It is overwritten.

        Returns
        -------
        FloatArray
            Of the same shape and variance.
        """
        correlations = np.where(self.time_steps > 0, self.rho**self.time_steps, 0.0)
        values *= np.sqrt(1 - correlations**2)
        # The recursion is a lower bidiagonal system with a unit diagonal.
        bands = np.array([np.ones(len(correlations)), -np.roll(correlations, -1)])
        return scipy.linalg.lapack.dtbtrs(bands, values.T, uplo="L", diag="U", overwrite_b=True)[0].T

    def resize_rows(self, rng: np.random.Generator, n: int) -> tuple[IntArray, AutoregressiveRows]:
        """Repeat the rows in order, each time as a new series. The arguments are those of `ClusteredRows`."""
        rows = np.arange(n) % len(self.time_steps)
        return rows, AutoregressiveRows(self.time_steps[rows], self.rho)
