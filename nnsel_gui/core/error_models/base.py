"""The interface of an error model."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, ClassVar

from nnsel_gui.core.arrays import FloatArray


class ErrorCovariance(ABC):
    """A family of covariance matrices σ² V(θ) for the errors of the weighted rows, with V(0) = I.

    V⁻¹ is a linear combination of c fixed matrices, so that one pass over the rows serves every θ. Optimisation and
    integration use a logit of θ, whose range is the real line.
    """

    parameter_count: ClassVar[int] = 1  # in addition to σ
    logit_bounds: tuple[float, float]  # outside them, V is constant or singular to within rounding error

    @abstractmethod
    def convert_logits(self, logits: Any) -> Any:
        """Return θ for each of `logits`."""

    @abstractmethod
    def compute_log_prior(self, logits: FloatArray) -> FloatArray:
        """Return the log prior density of each of `logits`."""

    @abstractmethod
    def compute_correlation(self, parameter: float) -> float:
        """Return the correlation of two adjacent errors at θ = `parameter`."""

    @abstractmethod
    def compute_log_determinants(self, parameters: FloatArray) -> FloatArray:
        """Compute log det V.

        Parameters
        ----------
        parameters
            Values of θ; shape (q,).

        Returns
        -------
        FloatArray
            Shape (q,).
        """

    @abstractmethod
    def compute_gram_components(self, columns: FloatArray) -> FloatArray:
        """Compute the matrices whose linear combinations give Z' V⁻¹ Z.

        Parameters
        ----------
        columns
            Z', on the weighted rows; shape (d, n).

        Returns
        -------
        FloatArray
            Shape (c, d, d).
        """

    @abstractmethod
    def compute_component_weights(self, parameters: FloatArray) -> FloatArray:
        """Compute the coefficients of the Gram components.

        Parameters
        ----------
        parameters
            Values of θ; shape (q,).

        Returns
        -------
        FloatArray
            Shape (q, c).
        """

    @abstractmethod
    def build_precision_map(self, parameter: float) -> Callable[[FloatArray], FloatArray]:
        """Return the function that multiplies a vector of shape (n,) by V⁻¹ at θ = `parameter`."""

    @abstractmethod
    def whiten_rows(self, values: FloatArray, parameter: float) -> FloatArray:
        """Multiply by a matrix T with T'T = V⁻¹, which makes the errors independent with variance σ².

        Parameters
        ----------
        values
            Columns on the weighted rows; shape (..., n).
        parameter
            θ.

        Returns
        -------
        FloatArray
            Shape (..., n).
        """
