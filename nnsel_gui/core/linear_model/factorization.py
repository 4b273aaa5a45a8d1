"""One QR factorisation of all the models' columns and responses: the only required pass over the rows."""

import copy
from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np

from nnsel_gui.core.arrays import FloatArray
from nnsel_gui.core.linear_model.absorption import AbsorbedSpace
from nnsel_gui.core.linear_model.design import Factor
from nnsel_gui.core.scaling import compute_binary_scale
from nnsel_gui.core.streams import map_parallel

# Singular values of centred columns over their uncentred norms: true aliases give about 3e-16,
# and NIST's Filip problem, which is of full rank, 6e-10.
RANK_TOLERANCE = 1e-13
# Cross-products square the condition number, so this keeps about eleven digits.
_MAX_CHOLESKY_CONDITION = 1e5
# The error of absorbing factors, relative to a centred column, is up to this multiple of rounding error.
_ABSORPTION_ERROR_RATIO = 1e3
_CACHE_ELEMENT_COUNT = 1 << 16
_MIN_PARALLEL_ROWS = 50_000


class SharedFactorization:
    """The m distinct columns, centred, weighted and scaled, as coordinates on one orthonormal basis.

    Index 0 is the constant, which is also the first basis vector. Each other column is divided by its uncentred
    norm, which makes rounding error the same size in all of them. `coordinates` is the R factor, of shape (d, m +
    1) with d = min(n, m + 1).

    Parameters
    ----------
    columns
        Arrays of shape (n,). Repeats of the same object are factorised once.
    weights
        Positive row weights of shape (n,), or None. They are normalised to mean 1.
    """

    def __init__(self, columns: Iterable[FloatArray], weights: FloatArray | None) -> None:
        self._columns = list({id(column): column for column in columns}.values())
        self._column_indices = {id(column): index for index, column in enumerate(self._columns, 1)}
        self.n = len(self._columns[0])
        self.weights = None if weights is None else weights / weights.mean()
        self.sqrt_weights = None if self.weights is None else np.sqrt(self.weights)
        self.standardised_columns: FloatArray = np.empty((len(self._columns) + 1, self.n))  # transposed
        self.standardised_columns[0] = (1.0 if self.sqrt_weights is None else self.sqrt_weights) / np.sqrt(self.n)
        pairs = zip(self._columns, self.standardised_columns[1:], strict=True)
        scalings = list(map_parallel_if_large(lambda pair: self._standardise_column(*pair), pairs, self.n))
        self.norms = np.array([np.sqrt(self.n), *(norm for norm, _ in scalings)])
        # Each column's mean, as a coordinate along the constant.
        self.mean_coordinates = np.array([0.0, *(mean for _, mean in scalings)])
        self.coordinates = self._compute_r_factor()
        self.absorbed: AbsorbedSpace | None = None  # what has been partialled out of the columns
        self._source: SharedFactorization | None = None
        self._within_factorizations: dict[frozenset[Factor], SharedFactorization] = {}

    def absorb_factors(self, factors: Iterable[Factor]) -> SharedFactorization:
        """Factorise the original columns with some factors' dummies partialled out.

        Parameters
        ----------
        factors
            They replace those of `absorbed`. With none, the result is the original factorisation.

        Returns
        -------
        SharedFactorization
            It is cached, and has the same column indices. Its `mean_coordinates` are 0.
        """
        source, key = self._source or self, frozenset(factors)
        if key and key not in source._within_factorizations:
            within = copy.copy(source)
            within.absorbed, within._source = AbsorbedSpace(key, source.weights), source
            scales = np.maximum(1, _ABSORPTION_ERROR_RATIO * np.linalg.norm(source.coordinates[1:], axis=0))
            within.standardised_columns = np.empty_like(source.standardised_columns)
            within.standardised_columns[0] = source.standardised_columns[0]
            residuals = within.absorbed.residualise(source.standardised_columns[1:])
            np.divide(residuals, scales[1:, None], out=within.standardised_columns[1:])
            within.norms, within.mean_coordinates = source.norms * scales, np.zeros(len(scales))
            within.coordinates = within._compute_r_factor()
            source._within_factorizations[key] = within
        return source._within_factorizations[key] if key else source

    def get_column_index(self, column: FloatArray) -> int:
        """Look up a column by identity.

        Parameters
        ----------
        column
            One of the constructor's `columns`.

        Returns
        -------
        int
            Its index into `norms` and the columns of `coordinates`.
        """
        return self._column_indices[id(column)]

    def get_uncentred_coordinates(self, indices: Sequence[int]) -> FloatArray:
        """Return the coordinates of columns before centring, still divided by their norms.

        Parameters
        ----------
        indices
            Column indices.

        Returns
        -------
        FloatArray
            Shape (d, len(indices)).
        """
        coordinates = self.coordinates[:, indices]
        coordinates[0] += self.mean_coordinates[list(indices)]
        return coordinates

    def iter_row_chunks(self, column_count: int) -> Iterator[slice]:
        """Split the rows into chunks that fit in the CPU cache.

        Parameters
        ----------
        column_count
            The number of columns that are processed together.

        Yields
        ------
        slice
            Consecutive row ranges.
        """
        chunk_size = max(_CACHE_ELEMENT_COUNT // column_count, 4 * column_count)
        return (slice(start, start + chunk_size) for start in range(0, self.n, chunk_size))

    def _standardise_column(self, column: FloatArray, out: FloatArray) -> tuple[float, float]:
        scale = compute_binary_scale(column)
        np.divide(column, scale, out=out)
        mean = out.mean() if self.weights is None else out @ self.weights / self.n
        out -= mean
        if self.sqrt_weights is not None:
            out *= self.sqrt_weights
        norm = np.sqrt(out @ out + self.n * mean**2) or 1.0
        out *= 1 / norm
        return float(norm) * float(scale), float(np.sqrt(self.n) * mean / norm)

    def _compute_r_factor(self) -> FloatArray:
        column_count = len(self.standardised_columns)
        if self.n > 50 * column_count:
            gram = self.standardised_columns @ self.standardised_columns.T
            norms = np.sqrt(np.diag(gram))
            if norms.all():
                eigenvalues = np.linalg.eigvalsh(gram / np.outer(norms, norms))
                if eigenvalues[0] * _MAX_CHOLESKY_CONDITION > eigenvalues[-1]:
                    return np.linalg.cholesky(gram).T
        blocks = [
            np.linalg.qr(self.standardised_columns[:, rows].T, mode="r") for rows in self.iter_row_chunks(column_count)
        ]
        if len(blocks) > 1:
            blocks = [np.linalg.qr(np.vstack(blocks), mode="r")]
        r_factor = np.asarray(blocks[0])
        r_factor[0] *= np.sign(r_factor[0, 0])
        return r_factor


def map_parallel_if_large[Job, Result](
    function: Callable[[Job], Result], jobs: Iterable[Job], n: int
) -> Iterator[Result]:
    """Map `function` over `jobs`, on several threads if `n` is large enough to benefit.

    Parameters
    ----------
    function
        Makes one pass over `n` rows.
    jobs
        Its arguments.
    n
        The row count.

    Returns
    -------
    Iterator
        The results, in the order of `jobs`.
    """
    return map(function, jobs) if n < _MIN_PARALLEL_ROWS else map_parallel(function, jobs)


def compute_rank(columns: FloatArray) -> int:
    """Count the singular values above `RANK_TOLERANCE`.

    Parameters
    ----------
    columns
        Coordinates from a `SharedFactorization`; shape (d, c).

    Returns
    -------
    int
        The numerical rank.
    """
    if not columns.size:
        return 0
    return int(np.count_nonzero(np.linalg.svd(columns, compute_uv=False) > RANK_TOLERANCE))


def find_independent_columns(columns: FloatArray) -> list[int]:
    """Select a maximal independent subset of columns, dropping the later of aliased ones.

    Parameters
    ----------
    columns
        Coordinates from a `SharedFactorization`; shape (d, c).

    Returns
    -------
    list of int
        The indices of the retained columns, ascending.
    """
    column_count, rank = columns.shape[1], compute_rank(columns)
    if rank in (0, column_count):
        return list(range(rank))
    null_space = np.linalg.svd(columns)[2][rank:]  # each row is a linear dependency of the columns
    independent = set(range(column_count))
    while len(null_space):
        magnitudes = np.abs(null_space).max(axis=0)
        last_column = int(np.flatnonzero(magnitudes > 1e-4 * magnitudes.max())[-1])
        pivot = int(np.abs(null_space[:, last_column]).argmax())
        pivot_row = null_space[pivot] / null_space[pivot, last_column]
        null_space = np.delete(null_space, pivot, axis=0)
        null_space -= np.outer(null_space[:, last_column], pivot_row)
        independent.remove(last_column)
    return sorted(independent)
