"""The reduction of a response of any length to d coordinates and one sum of squares.

On an orthonormal basis U of all the models' columns, model j's RSS is w + ‖M_j z‖², where z = U'y and w is the RSS
on U. The second term is the model's excess RSS.
"""

from functools import cached_property

import numpy as np

from nnsel_gui.core.arrays import FloatArray
from nnsel_gui.core.linear_model.comparison import Comparison
from nnsel_gui.core.simulation.buffers import create_circular_view, get_scratch_array

# An element written by numpy takes about as long as this many multiply-adds inside BLAS.
_ELEMENT_COST = 8
# Up to this magnitude, a difference of squares does not lose the noise to cancellation.
_MAX_SAFE_MAGNITUDE = 1e4
_INTERSECTION_TOLERANCE = 1e-12


class ReducedGeometry:
    """The models' subspaces in the reduced coordinates.

    The coordinates are rotated so that the `free_count` directions that some candidate omits come first. Lists of
    models have one entry per candidate, and a last one for the encompassing model.

    Parameters
    ----------
    comparison
        The fitted candidates, optionally followed by a true model that is not one.
    candidate_count
        The number of candidates.
    """

    def __init__(self, comparison: Comparison, candidate_count: int) -> None:
        model_count = len(comparison.fits)
        reduction = comparison.reduce_models(range(model_count))
        self._column_space = reduction.column_space
        encompassing = (
            self._column_space if candidate_count == model_count else comparison.fit_union(range(candidate_count))
        )
        self.d, self.encompassing_p = self._column_space.p, encompassing.p
        self._rotation, self.free_count = _compute_rotation(reduction.bases[:candidate_count])
        self.bases = tuple(self._rotation.T @ basis for basis in reduction.bases)  # includes a non-candidate true model
        self.candidate_bases = (
            *self.bases[:candidate_count],
            self._rotation.T @ self._column_space.basis.T @ encompassing.basis,
        )
        self.constant = self._rotation[0] if self._column_space.has_constant else None  # a unit vector

    @cached_property
    def row_basis(self) -> FloatArray:
        """U' on the weighted rows, shape (d, n)."""
        return self._rotation.T @ self._column_space.compute_row_basis()

    def compute_biases(self, mean: FloatArray) -> FloatArray:
        """Compute the component of a mean response that is orthogonal to each model.

        Parameters
        ----------
        mean
            Reduced coordinates, shape (d,).

        Returns
        -------
        FloatArray
            Shape (candidate_count + 1, free_count).
        """
        return (mean - (self._model_masks * (mean @ self._stacked_bases)) @ self._stacked_bases.T)[:, : self.free_count]

    @property
    def complements(self) -> list[FloatArray]:
        """For each model, orthonormal rows that span its orthogonal complement in the free coordinates."""
        return [complement for _, complement in self._decompositions]

    def select_quadratic_features(self, loadings: FloatArray) -> CrossProductFeatures | SquaredNormFeatures:
        """Select the cheapest representation of the excess RSS that is numerically stable.

        Parameters
        ----------
        loadings
            The loadings of the random coefficients in units of σ, shape (d, variate_count).

        Returns
        -------
        CrossProductFeatures or SquaredNormFeatures
            Its `coefficients` map the features to each model's excess RSS.
        """
        if np.abs(loadings[: self.free_count]).max(initial=0) > _MAX_SAFE_MAGNITUDE:
            return self._stable_features
        return self._fastest_features

    @cached_property
    def _stacked_bases(self) -> FloatArray:
        return np.hstack(self.candidate_bases)

    @cached_property
    def _model_masks(self) -> FloatArray:
        sizes = [basis.shape[1] for basis in self.candidate_bases]
        return np.repeat(np.eye(len(sizes), dtype=bool), sizes, axis=1)

    @cached_property
    def _decompositions(self) -> list[tuple[FloatArray, FloatArray]]:
        shared_count = self.d - self.free_count
        axes = ((np.linalg.svd(b[: self.free_count])[0].T, b.shape[1] - shared_count) for b in self.candidate_bases)
        return [(rows[:rank], rows[rank:]) for rows, rank in axes]

    @cached_property
    def _stable_features(self) -> SquaredNormFeatures:
        return SquaredNormFeatures(self._decompositions, self.free_count, allow_subtraction=False)

    @cached_property
    def _fastest_features(self) -> CrossProductFeatures | SquaredNormFeatures:
        squares = SquaredNormFeatures(self._decompositions, self.free_count, allow_subtraction=True)
        model_count, free_count = len(self.candidate_bases), self.free_count
        products_cost = free_count * (free_count // 2 + 1) * (_ELEMENT_COST + model_count)
        squares_cost = len(squares.directions) * (2 * _ELEMENT_COST + free_count) + model_count**2
        return CrossProductFeatures(self._decompositions, free_count) if products_cost <= squares_cost else squares


class CrossProductFeatures:
    """Each e'Me as a weighted sum of products of two coordinates, which is fastest for small d.

    Parameters
    ----------
    decompositions
        For each model, orthonormal rows of its span and of its complement.
    free_count
        The number of free coordinates.
    """

    def __init__(self, decompositions: list[tuple[FloatArray, FloatArray]], free_count: int) -> None:
        self._free_count, self.padding = free_count, free_count // 2
        first = np.arange(free_count)[:, None]
        offsets = np.arange(self.padding + 1)
        # At offset free_count / 2 each product occurs twice, so it is not doubled.
        multiplicities = np.where((offsets == 0) | (2 * offsets == free_count), 1.0, 2.0)
        forms = (complement.T @ complement for _, complement in decompositions)
        self.coefficients = np.array(
            [(form[first, (first + offsets) % (free_count or 1)] * multiplicities).ravel() for form in forms]
        )
        self.memory_cost = self.compute_cost = self.coefficients.shape[1]

    def write_features(self, buffer: FloatArray, out: FloatArray) -> None:
        """Compute the features of a block of replicates.

        Parameters
        ----------
        buffer
            Shape (free_count + padding, draws), with e in the first `free_count` rows.
        out
            Receives the features, shape (feature_count, draws).
        """
        shifted = create_circular_view(buffer, self._free_count)
        np.multiply(buffer[: self._free_count, None], shifted, out=out.reshape(shifted.shape))


class SquaredNormFeatures:
    """Each e'Me as the squared norm of e on the model's complement, or ‖e‖² minus that on its span.

    Parameters
    ----------
    decompositions, free_count
        As for `CrossProductFeatures`.
    allow_subtraction
        Whether to use the second form where it is cheaper. It is subject to cancellation.
    """

    padding = 0

    def __init__(
        self, decompositions: list[tuple[FloatArray, FloatArray]], free_count: int, allow_subtraction: bool
    ) -> None:
        subtracts = np.array([allow_subtraction and len(span) < len(complement) for span, complement in decompositions])
        parts = [pair[0 if subtract else 1] for pair, subtract in zip(decompositions, subtracts, strict=True)]
        self.directions = np.vstack(parts)
        self._ends = np.cumsum([len(part) for part in parts]).tolist()
        self.coefficients = np.column_stack([np.diag(np.where(subtracts, -1.0, 1.0)), subtracts])
        self.memory_cost = len(self.directions) + free_count
        self.compute_cost = len(self.directions) * (2 + free_count // _ELEMENT_COST)

    def write_features(self, buffer: FloatArray, out: FloatArray) -> None:
        """Compute the features of a block of replicates.

        Parameters
        ----------
        buffer
            Shape (free_count + padding, draws), with e in the first `free_count` rows.
        out
            Receives the features, shape (feature_count, draws).
        """
        projections = get_scratch_array("projections", len(self.directions), buffer.shape[1])
        np.matmul(self.directions, buffer, out=projections)
        for part, total in zip([*np.split(projections, self._ends[:-1]), buffer], out, strict=True):
            np.einsum("ij,ij->j", part, part, out=total)


def _compute_rotation(bases: tuple[FloatArray, ...]) -> tuple[FloatArray, int]:
    """Return a rotation whose last columns span the intersection of `bases`, and the number of other columns."""
    smallest = min(bases, key=lambda basis: basis.shape[1])
    d, p = smallest.shape
    if not p:
        return np.eye(d), d
    residuals = np.vstack([smallest - basis @ (basis.T @ smallest) for basis in bases])
    _, singular_values, right_vectors = np.linalg.svd(residuals, full_matrices=False)
    shared = smallest @ right_vectors[singular_values < _INTERSECTION_TOLERANCE].T
    return np.linalg.qr(shared, mode="complete")[0][:, ::-1], d - shared.shape[1]
