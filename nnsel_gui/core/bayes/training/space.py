"""An explicit basis of the encompassing model and the response, from which training samples take rows."""

import math
from collections.abc import Iterator
from functools import cached_property

import numpy as np

from nnsel_gui.core.arrays import FloatArray, IntArray
from nnsel_gui.core.errors import Unavailable
from nnsel_gui.core.linear_model.comparison import Comparison
from nnsel_gui.core.linear_model.fit import Fit
from nnsel_gui.core.progress import Step
from nnsel_gui.i18n import Message

MAX_ENUMERATED_SAMPLES = 250_000
MAX_COEFFICIENT_COUNT = 100
_BLOCK_ELEMENT_COUNT = 1 << 17


class TrainingSpace:
    """The minimal training samples of a comparison.

    Parameters
    ----------
    comparison
        The fitted models.
    encompassing
        The fit of the encompassing model, with p coefficients.
    basis : ndarray, shape (n, p + 1)
        Orthonormal columns that span the encompassing model, followed by its normalised residuals.
    """

    def __init__(self, comparison: Comparison, encompassing: Fit, basis: FloatArray) -> None:
        self.encompassing_fit, self.basis = encompassing, basis
        self.n, self.sample_size = basis.shape  # a minimal training sample has `sample_size` rows
        distinct, self.fit_indices = np.unique(comparison.equivalent_model_indices, return_inverse=True)
        self.fits = [comparison.fits[index] for index in distinct]  # `fit_indices` maps each model to its fit
        self.sample_count = math.comb(self.n, self.sample_size)
        self.is_enumerable = self.sample_count <= MAX_ENUMERATED_SAMPLES
        self.block_size = min(4096, max(40, _BLOCK_ELEMENT_COUNT // self.sample_size**2))  # in samples
        residual = encompassing.residual_coordinates / np.sqrt(encompassing.rss)
        self._projection = np.vstack([encompassing.basis.T, residual])

    def project_basis(self, fit: Fit) -> FloatArray:
        """Express a model's orthonormal basis in the coordinates of `basis`.

        Parameters
        ----------
        fit
            A model with p coefficients, nested in the encompassing model.

        Returns
        -------
        ndarray, shape (sample_size, p)
            Orthonormal columns.
        """
        return self._projection @ fit.basis

    def project_residual(self, fit: Fit) -> FloatArray:
        """Express a model's normalised residuals in the coordinates of `basis`.

        Parameters
        ----------
        fit
            A model with p coefficients, nested in the encompassing model.

        Returns
        -------
        ndarray, shape (sample_size,)
            A unit vector.
        """
        return self._projection @ fit.residual_coordinates / np.sqrt(fit.rss)

    @cached_property
    def leverages(self) -> FloatArray:
        """The leverage of each row of `basis`."""
        return np.einsum("ij,ij->i", self.basis, self.basis)

    @cached_property
    def proposal_probabilities(self) -> FloatArray:
        """An equal mixture of uniform and leverage weights, so that rows of rare levels are proposed often."""
        return (1 / self.n + self.leverages / self.sample_size) / 2

    @cached_property
    def _proposal_cdf(self) -> FloatArray:
        return np.cumsum(self.proposal_probabilities[:-1])

    def propose_rows(self, rng: np.random.Generator, shape: int | tuple[int, ...]) -> IntArray:
        """Draw rows with replacement from `proposal_probabilities`.

        Parameters
        ----------
        rng
            The random number generator.
        shape
            The shape of the result.

        Returns
        -------
        ndarray
            Row indices.
        """
        return np.searchsorted(self._proposal_cdf, rng.random(shape))

    def draw_proper_sample(self, rng: np.random.Generator) -> IntArray:
        """Draw one well-conditioned training sample by randomised pivoting.

        Parameters
        ----------
        rng
            The random number generator.

        Returns
        -------
        ndarray, shape (sample_size,)
            Row indices.
        """
        # These proposals fail to span the space with a probability of about sample_size · e⁻³⁰.
        rows = np.unique(self.propose_rows(rng, 60 * self.sample_size))
        remainder = self.basis[rows] * rng.uniform(0.2, 1, (len(rows), 1))
        pivots = []
        for _ in range(self.sample_size):
            squares = np.einsum("ij,ij->i", remainder, remainder)
            pivots.append(pivot := squares.argmax())
            remainder -= np.outer(remainder @ remainder[pivot] / squares[pivot], remainder[pivot])
        return rows[pivots]

    def iter_all_samples(self) -> Iterator[IntArray]:
        """Yield every combination of rows, in blocks of shape (at most `block_size`, `sample_size`)."""
        for start in range(0, self.sample_count, self.block_size):
            yield self._combinations[start : start + self.block_size]

    @cached_property
    def _combinations(self) -> IntArray:
        # The sets of k rows that end at row r are those of k − 1 that end before it, plus r.
        extra_rows = self.n - self.sample_size
        combinations = np.arange(extra_rows + 1, dtype=np.int32)[:, None]
        for k in range(1, self.sample_size):
            last_rows = np.arange(k, k + extra_rows + 1, dtype=np.int32)
            counts = np.searchsorted(combinations[:, -1], last_rows)
            prefixes = np.concatenate([combinations[:count] for count in counts])
            combinations = np.column_stack([prefixes, np.repeat(last_rows, counts)])
        return combinations


def iter_training_space_steps(comparison: Comparison) -> Iterator[Step[TrainingSpace | Unavailable]]:
    """Build the training space.

    Parameters
    ----------
    comparison
        The fitted models.

    Yields
    ------
    Step[TrainingSpace | Unavailable]
        Only the last step has a result.
    """
    encompassing = _check_encompassing_fit(comparison.encompassing_fit)
    if isinstance(encompassing, Unavailable):
        yield Step(encompassing)
        return
    basis = np.empty((encompassing.n, encompassing.p + 1))
    residuals = encompassing.compute_residuals() / np.sqrt(encompassing.rss)
    for rows in encompassing.factorization.iter_row_chunks(encompassing.p + 1):
        yield Step(None, rows.start, encompassing.n, Message("Preparing rows"))
        basis[rows, :-1], basis[rows, -1] = encompassing.compute_row_basis(rows).T, residuals[rows]
    yield Step(TrainingSpace(comparison, encompassing, basis))


def _check_encompassing_fit(fit: Fit | Unavailable) -> Fit | Unavailable:
    if isinstance(fit, Unavailable):
        return fit
    if (row_count := fit.p + 1) >= fit.n:
        return Unavailable(Message(t"A training sample needs {row_count} rows, which leaves none for the comparison."))
    if fit.is_perfect:
        return Unavailable(Message("The encompassing model fits perfectly."))
    if fit.p > (limit := MAX_COEFFICIENT_COUNT):
        return Unavailable(Message(t"The encompassing model has {fit.p} coefficients, but is limited to {limit}."))
    return fit
