"""Generalised least squares with absorbed factors, by a reduced basis.

The fitted effects vary smoothly with θ, so those of a few values of θ span the others. These few vectors replace the
dummies. The RSS on them is exact at each of those values, and its error is of second order between them.
"""

from collections.abc import Callable

import numpy as np

from nnsel_gui.core.arrays import FloatArray
from nnsel_gui.core.error_models.base import ErrorCovariance
from nnsel_gui.core.linear_model.fit import Fit

type LinearMap = Callable[[FloatArray], FloatArray]

_DEVIANCE_TOLERANCE = 1e-7
_MAX_ITERATION_COUNT = 1000
_MIN_RELATIVE_NORM = 1e-10  # of a new vector's part outside the basis


class AbsorbedBasis:
    """Orthonormal vectors on the rows: the constant, the within basis, some fitted effects, and the residuals.

    Parameters
    ----------
    fit
        A fit with absorbed factors that is not perfect.
    error_model
        Defined on the same rows.

    Attributes
    ----------
    components : FloatArray
        The Gram components of the m vectors; shape (c, m, m).
    target : FloatArray
        The coordinates of the target on them; shape (m,).
    """

    def __init__(self, fit: Fit, error_model: ErrorCovariance) -> None:
        assert fit.absorbed is not None
        self._fit, self._error_model, self._project_on_effects = fit, error_model, fit.absorbed.project_vectors
        self._within = fit.compute_within_basis()
        self._scaled_target = fit.compute_scaled_target()
        constant = fit.factorization.standardised_columns[0]
        self._scaled_target -= constant * (constant @ self._scaled_target)
        self._vectors = np.vstack([constant, self._within, fit.compute_residuals() / np.sqrt(fit.rss)])
        self._add_effects(self._scaled_target)

    def refine_at(self, parameter: float) -> bool:
        """Add the effects that are fitted at one value of θ.

        Parameters
        ----------
        parameter
            θ.

        Returns
        -------
        bool
            Whether they lowered the deviance there by more than the tolerance. If not, the basis is unchanged.
        """
        gram = np.tensordot(self._error_model.compute_component_weights(np.array([parameter]))[0], self.components, 1)
        residuals = np.append(-np.linalg.solve(gram[:-1, :-1], gram[:-1, -1]), 1.0) @ self._vectors
        fitted, deviance_change = self._regress(residuals, parameter, self._project_on_model)
        if is_improved := deviance_change > 10 * _DEVIANCE_TOLERANCE:
            self._add_effects(fitted)
        return is_improved

    def compute_within_gram(self, parameter: float) -> FloatArray:
        """Compute Z' V⁻¹ Z for the within basis and the unit residual vector, with the effects partialled out.

        Parameters
        ----------
        parameter
            θ.

        Returns
        -------
        FloatArray
            Shape (len(fit.labels) + 1,) * 2.
        """
        columns = [*self._within, self._vectors[-1]]
        residuals = [column - self._regress(column, parameter, self._project_on_effects)[0] for column in columns]
        whitened = self._error_model.whiten_rows(np.array(residuals), parameter)
        return whitened @ whitened.T

    def _project_on_model(self, vector: FloatArray) -> FloatArray:
        return self._project_on_effects(vector) + self._within @ vector @ self._within

    def _add_effects(self, vector: FloatArray) -> None:
        """Add the part of `vector` that is in the span of the dummies and not yet in the basis, if there is one."""
        min_norm = _MIN_RELATIVE_NORM * np.linalg.norm(vector)
        for _ in range(2):  # the second pass removes the rounding error of the first
            vector = self._project_on_effects(vector)
            vector -= self._vectors @ vector @ self._vectors
        if (norm := np.linalg.norm(vector)) > min_norm:
            self._vectors = np.insert(self._vectors, -1, vector / norm, axis=0)
        self.components = self._error_model.compute_gram_components(self._vectors)
        self.target = np.append(self._vectors[:-1] @ self._scaled_target, np.sqrt(self._fit.rss))

    def _regress(self, vector: FloatArray, parameter: float, project: LinearMap) -> tuple[FloatArray, float]:
        """Fit `vector` on the range of the projector `project` in the metric V⁻¹, by conjugate gradients.

        Returns the fitted values, and the decrease in n log RSS.
        """
        multiply = self._error_model.build_precision_map(parameter)
        weighted = multiply(vector)
        initial_rss = rss = float(vector @ weighted)
        fitted, direction, previous_square, small_step_count = np.zeros(len(vector)), np.zeros(len(vector)), 1.0, 0
        min_square = 1e-26 * (weighted @ weighted)
        for _ in range(_MAX_ITERATION_COUNT):
            gradient = project(weighted)
            if small_step_count == 3 or (square := gradient @ gradient) <= min_square:
                break
            direction = gradient + square / previous_square * direction
            product = multiply(direction)
            step, previous_square = square / (direction @ product), square
            fitted += step * direction
            weighted -= step * product
            rss -= step * square
            small_step_count = small_step_count + 1 if len(vector) * step * square < _DEVIANCE_TOLERANCE * rss else 0
        return fitted, len(vector) * (initial_rss - rss) / initial_rss
