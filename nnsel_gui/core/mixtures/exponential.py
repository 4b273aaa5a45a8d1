"""Atkinson's exponential mixture f₁^λ₁ · f₂^λ₂, with each model fixed at its own estimates."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.polynomial import Polynomial

from nnsel_gui.core.criteria.scores import LOG_2PI
from nnsel_gui.core.hypothesis_tests.definitions import ATKINSON_REFERENCE
from nnsel_gui.core.linear_model.factorization import RANK_TOLERANCE
from nnsel_gui.core.linear_model.fit import Fit
from nnsel_gui.core.methods import Method, register_method
from nnsel_gui.i18n import Message

exponential_mixture = register_method(
    Method(
        id="exponential_mixture",
        label=Message("Exponential mixture"),
        formula=r"f \propto f_1^{\lambda_1} f_2^{\lambda_2} = N(\mu, 1 / \tau)"
        "\n"
        r"\tau = \frac{«\lambda_1»}{«\hat\sigma^2_1»} + \frac{«\lambda_2»}{«\hat\sigma^2_2»}"
        "\n"
        r"\mu = \frac{1}{\tau} \left(\frac{«\lambda_1»}{«\hat\sigma^2_1»} \hat y_1"
        r" + \frac{«\lambda_2»}{«\hat\sigma^2_2»} \hat y_2\right)",
        interpretation=Message(
            "Combines the two fitted densities, from the second alone at λ = 0 to the first alone at λ = 1. The "
            "estimate of λ is biased toward the larger model, so it is descriptive; Atkinson's test gives the verdict."
        ),
        assumptions=Message(
            "Independent normal errors. Each model's coefficients are fixed at their own estimates, since λ is not "
            "identified when they are free."
        ),
        references=ATKINSON_REFERENCE,
    )
)


@dataclass(frozen=True)
class ExponentialMixture:
    """The mixture of two fits, whose residual vectors are stored as two variances and an angle.

    Every mean square is then a sum of two squares, which can't cancel to zero or below when one
    variance is many orders of magnitude smaller than the other.
    """

    n: int
    variances: tuple[float, float]  # each model's RSS / n
    cosine: float
    sine: float
    half_log_weight_sum: float

    @classmethod
    def from_fits(cls, first: Fit, second: Fit, half_log_weight_sum: float) -> ExponentialMixture:
        """Build the mixture of two fits.

        Parameters
        ----------
        first, second
            Imperfect fits of the same response.
        half_log_weight_sum
            The log-likelihood's term for the row weights, ½ Σ log w.

        Returns
        -------
        ExponentialMixture
            With `first` as model 1.
        """
        one, other = (
            (fit.compute_residuals() if first.absorbed or second.absorbed else fit.residual_coordinates)
            / np.sqrt(fit.rss)
            for fit in (first, second)
        )
        cosine = float(one @ other)
        sine = float(np.linalg.norm(other - cosine * one))
        return cls(first.n, (first.rss / first.n, second.rss / first.n), cosine, sine, half_log_weight_sum)

    def compute_log_likelihood(self, lambda1: Any, lambda2: Any) -> Any:
        """Compute the log-likelihood of the normalised mixture.

        Parameters
        ----------
        lambda1, lambda2 : float or ndarray
            The exponents of the two densities.

        Returns
        -------
        float or ndarray
            With the broadcast shape of the exponents.
        """
        precision, square = self._compute_precision_and_square(lambda1, lambda2)
        log_precision = np.log(precision) - np.log(min(self.variances))
        return self.n / 2 * (log_precision - LOG_2PI - square / precision) + self.half_log_weight_sum

    @property
    def constrained_mle(self) -> float:
        """The λ = λ₁ = 1 − λ₂ in [0, 1] with the highest likelihood."""
        tau, square = self._compute_precision_and_square(Polynomial([0, 1]), Polynomial([1, -1]))
        slope = (tau + square) * tau.deriv() - square.deriv() * tau  # has the sign of the likelihood's derivative
        roots = slope.trim(1e-14 * np.abs(slope.coef).max()).roots()
        candidates = np.clip([0, 1, *roots.real], 0, 1)
        return float(candidates[self.compute_log_likelihood(candidates, 1 - candidates).argmax()])

    @property
    def unconstrained_mle(self) -> tuple[float, float]:
        """The best λ₁, λ₂ ≥ 0: those of the least-squares average of the two fits.

        Both are NaN if that average fits exactly, since the likelihood then has no maximum.
        """
        one, other = self._get_relative_precision_roots()
        # Each model's unconstrained weight in the average, up to a common positive factor.
        first, second = one - self.cosine * other, other - self.cosine * one
        if first <= 0 or second <= 0:
            return (0.5, 0.5) if first == second else (1.0, 0.0) if first > second else (0.0, 1.0)
        if self.sine <= RANK_TOLERANCE:
            return (0.5, 0.5) if self.cosine > 0 else (np.nan, np.nan)
        return first / one / self.sine**2, second / other / self.sine**2

    def _get_relative_precision_roots(self) -> tuple[float, float]:
        """Return 1/σ₁ and 1/σ₂, divided by the larger of the two."""
        first, second = (math.sqrt(variance) for variance in self.variances)
        return min(first, second) / first, min(first, second) / second

    def _compute_precision_and_square(self, lambda1: Any, lambda2: Any) -> tuple[Any, Any]:
        """τ, and the mean square of τ times the mixture's residuals, in units of 1 / min(σ²)."""
        tau1, tau2 = self._get_relative_precision_roots()
        along, across = lambda1 * tau1 + lambda2 * (tau2 * self.cosine), lambda2 * (tau2 * self.sine)
        return lambda1 * tau1**2 + lambda2 * tau2**2, along**2 + across**2
