"""Generated predictors, and least squares for a block of responses on fixed or redrawn predictors."""

from collections.abc import Sequence

import numpy as np

from nnsel_gui.core.arrays import FloatArray
from nnsel_gui.core.errors import InputError
from nnsel_gui.core.simulation.buffers import get_scratch_array
from nnsel_gui.core.simulation.experiment import Experiment
from nnsel_gui.i18n import Message

_ALIASING_TOLERANCE = 1e-12  # relative to the column's norm


def draw_correlated_columns(
    rng: np.random.Generator, column_count: int, n: int, correlation: float, replicates: int | None = None
) -> FloatArray:
    """Draw standardised normal columns with a common correlation.

    Parameters
    ----------
    rng
        The random stream.
    column_count, n
        The numbers of columns and of rows.
    correlation
        The correlation of every pair of columns.
    replicates
        The number of independent sets. If None, one set is drawn whose sample correlation is exact.

    Returns
    -------
    FloatArray
        Shape (column_count, replicates · n).
    """
    if correlation * (column_count - 1) <= -1:
        bound = -1 / (column_count - 1)
        raise InputError(
            Message(
                t"The common correlation of {column_count} predictors must exceed {bound:.3g}, not {correlation:g}."
            )
        )
    normals = rng.standard_normal((column_count, replicates or 1, n))
    if replicates is None and column_count < n:
        normals = np.linalg.qr(standardise_columns(normals)[:, 0].T)[0].T[:, None]
    unique_scale = np.sqrt(1 - correlation)
    common_scale = np.sqrt(1 + (column_count - 1) * correlation) - unique_scale
    mixed = unique_scale * normals + common_scale * normals.mean(axis=0)
    return standardise_columns(mixed).reshape(column_count, -1)


def standardise_columns(columns: FloatArray) -> FloatArray:
    """Centre each column and scale it to unit sample variance.

    Parameters
    ----------
    columns
        Shape (..., n).

    Returns
    -------
    FloatArray
        A new array of the same shape.
    """
    centred = columns - columns.mean(axis=-1, keepdims=True)
    centred /= np.sqrt(np.vecdot(centred, centred) / (columns.shape[-1] - 1))[..., None]
    return centred


class FixedPredictors:
    """Least squares on the observed predictors.

    Parameters
    ----------
    experiment
        Its comparison supplies the designs.
    """

    def __init__(self, experiment: Experiment) -> None:
        self._experiment, self._geometry = experiment, experiment.geometry

    def compute_signal(self, model_index: int, coordinates: FloatArray) -> FloatArray:
        """Compute Xβ.

        Parameters
        ----------
        model_index
            The index of the true model.
        coordinates
            Xβ on the model's orthonormal basis, shape (draws, p).

        Returns
        -------
        FloatArray
            Shape (draws, n).
        """
        return coordinates @ self._geometry.bases[model_index].T @ self._geometry.row_basis

    def get_offset(self, model_index: int) -> FloatArray | float:
        """Return a model's offset.

        Parameters
        ----------
        model_index
            The index of the model.

        Returns
        -------
        FloatArray or float
            It broadcasts to (draws, n), and is 0 if the model has none.
        """
        offset = self._experiment.comparison.fits[model_index].design.offset
        return 0.0 if offset is None else offset

    def fit_responses(self, model_index: int, z: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Regress a block of responses on one candidate.

        Parameters
        ----------
        model_index
            The index of the candidate, or −1 for the encompassing model.
        z
            Weighted responses, shape (draws, n).

        Returns
        -------
        projections, residuals
            Coordinates on the model's basis, shape (draws, p), and a scratch array of shape (draws, n).
        """
        basis, rows = self._geometry.candidate_bases[model_index], self._geometry.row_basis
        if len(z) > basis.shape[1]:  # with this many replicates, forming the p × n basis is cheaper
            basis, rows = np.eye(basis.shape[1]), basis.T @ rows
        projections = z @ rows.T @ basis
        residuals = np.matmul(projections @ basis.T, rows, out=get_scratch_array("residuals", *z.shape))
        return projections, np.subtract(z, residuals, out=residuals)

    def compute_encompassing_residuals(self, z: FloatArray) -> FloatArray:
        """Regress a block of responses on the encompassing model.

        Parameters
        ----------
        z
            Weighted responses, shape (draws, n).

        Returns
        -------
        FloatArray
            The residuals, shape (draws, n).
        """
        return self.fit_responses(-1, z)[1]

    def get_leverages(self, model_index: int) -> FloatArray:
        """Return one candidate's leverages.

        Parameters
        ----------
        model_index
            The index of the candidate.

        Returns
        -------
        FloatArray
            Shape (n,).
        """
        return self._experiment.leverages[model_index]


class RandomPredictors:
    """Least squares on new predictors for each replicate. Models with the same leading columns share a basis.

    Parameters
    ----------
    experiment
        It must have a `design_sampler`.
    rng, draws
        The random stream and the number of replicates.
    """

    def __init__(self, experiment: Experiment, rng: np.random.Generator, draws: int) -> None:
        assert experiment.design_sampler
        self._experiment, self._shape = experiment, (draws, experiment.n)
        self._designs = experiment.design_sampler(rng, draws, experiment.n)
        self._constant = np.ones(draws * experiment.n)
        self._basis_cache: dict[tuple[int, ...], FloatArray] = {}

    def compute_signal(self, model_index: int, coordinates: FloatArray) -> FloatArray:
        """Compute Xβ.

        Parameters
        ----------
        model_index
            The index of the true model.
        coordinates
            Xβ on the model's orthonormal basis, shape (draws, p).

        Returns
        -------
        FloatArray
            Shape (draws, n).
        """
        fit = self._experiment.comparison.fits[model_index]
        coefficients = np.linalg.solve(fit.r_matrix, coordinates.T)
        pairs = zip(coefficients, self._get_columns(model_index), strict=True)
        return sum((beta[:, None] * self._reshape_column(x) for beta, x in pairs), np.zeros(self._shape))

    def get_offset(self, model_index: int) -> FloatArray | float:
        """Return a model's offset.

        Parameters
        ----------
        model_index
            The index of the model.

        Returns
        -------
        FloatArray or float
            It broadcasts to (draws, n), and is 0 if the model has none.
        """
        offset = self._designs[model_index].offset
        return 0.0 if offset is None else self._reshape_column(offset)

    def fit_responses(self, model_index: int, z: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Regress a block of responses on one candidate.

        Parameters
        ----------
        model_index
            The index of the candidate.
        z
            Responses, shape (draws, n).

        Returns
        -------
        projections, residuals
            An empty array, since no supported score needs projections, and shape (draws, n).
        """
        return np.empty(0), _partial_out(self._build_basis(self._get_columns(model_index)), z)

    def compute_encompassing_residuals(self, z: FloatArray) -> FloatArray:
        """Regress a block of responses on the encompassing model.

        Parameters
        ----------
        z
            Weighted responses, shape (draws, n).

        Returns
        -------
        FloatArray
            The residuals, shape (draws, n).
        """
        fits = self._experiment.fits
        columns = {id(column): column for index in range(len(fits)) for column in self._get_columns(index)}
        if len({id(fit.design.offset) for fit in fits}) > 1:
            offsets = (design.offset for design in self._designs[: len(fits)])
            columns |= {id(offset): offset for offset in offsets if offset is not None}
        return _partial_out(self._build_basis(list(columns.values())), z)

    def get_leverages(self, model_index: int) -> FloatArray:
        """Compute one candidate's leverages in every replicate.

        Parameters
        ----------
        model_index
            The index of the candidate.

        Returns
        -------
        FloatArray
            Shape (draws, n).
        """
        return sum(map(np.square, self._build_basis(self._get_columns(model_index))), np.zeros(self._shape))

    def _reshape_column(self, column: FloatArray) -> FloatArray:
        return column.reshape(self._shape)

    def _get_columns(self, model_index: int) -> list[FloatArray]:
        design = self._designs[model_index]
        independent = self._experiment.comparison.fits[model_index].independent_columns
        return [self._constant] * design.has_intercept + [design.columns[index] for index in independent]

    def _build_basis(self, columns: Sequence[FloatArray]) -> list[FloatArray]:
        """Orthonormalise `columns` by modified Gram-Schmidt, vectorised over the replicates."""
        basis: list[FloatArray] = []
        for count, column in enumerate(map(self._reshape_column, columns), 1):
            key = tuple(map(id, columns[:count]))
            if key not in self._basis_cache:
                vector = _partial_out(basis, column)
                squares = np.vecdot(vector, vector)
                is_aliased = squares <= _ALIASING_TOLERANCE**2 * np.vecdot(column, column)
                vector *= np.where(is_aliased, 0.0, squares**-0.5)[:, None]
                self._basis_cache[key] = vector
            basis.append(self._basis_cache[key])
        return basis


type Predictors = FixedPredictors | RandomPredictors


def _partial_out(basis: Sequence[FloatArray], z: FloatArray) -> FloatArray:
    residuals, projection = z.copy(), get_scratch_array("projections", *z.shape)
    for direction in basis:
        residuals -= np.multiply(direction, np.vecdot(direction, residuals)[:, None], out=projection)
    return residuals
