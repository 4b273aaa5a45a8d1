"""Generalised least squares and the profile likelihood of an error model's parameter."""

from functools import cached_property
from itertools import batched
from typing import NamedTuple

import numpy as np
import scipy

from nnsel_gui.core.arrays import FloatArray
from nnsel_gui.core.criteria.scores import LOG_2PI
from nnsel_gui.core.error_models.absorbed_basis import AbsorbedBasis
from nnsel_gui.core.error_models.base import ErrorCovariance
from nnsel_gui.core.error_models.grid_search import find_maximum
from nnsel_gui.core.linear_model.comparison import Comparison
from nnsel_gui.core.linear_model.fit import ColumnSpace, Fit

_MAX_BATCH_ELEMENT_COUNT = 1 << 20
_ORTHOGONALITY_TOLERANCE = 1e-9
_MIN_CACHED_SIZE = 16  # of the Gram matrix; a smaller one is quicker to factorise than to look up
_REFINEMENT_OFFSETS = (-0.3, 0.3, -1.0, 1.0)  # from the mode, in logits
_MAX_REFINEMENT_COUNT = 8


class WhitenedSums(NamedTuple):
    """A model's sums of squares in the metric V⁻¹, for q values of θ. Each has shape (q,)."""

    rss: FloatArray
    null_rss: FloatArray  # of a constant alone; meaningful only for a model with a constant
    mean_precision: FloatArray  # 1'V⁻¹1 / n; likewise
    half_log_weight_sum: FloatArray  # ½ Σ log w − ½ log det V


class LikelihoodRatio(NamedTuple):
    """A likelihood-ratio test, with its asymptotic chi-square p-value."""

    statistic: float
    df: int
    p_value: float


class GeneralizedComparison:
    """Every model's fit under one error model, from one pass over the rows. Absorbed factors need further passes.

    Parameters
    ----------
    comparison
        The least-squares fits.
    error_model
        Defined on the same rows, with `comparison.weights`.
    """

    def __init__(self, comparison: Comparison, error_model: ErrorCovariance) -> None:
        self.comparison, self.error_model = comparison, error_model
        distinct = {
            index: self.refit_model(comparison.fits[index]) for index in set(comparison.equivalent_model_indices)
        }
        # Equivalent models share one likelihood, so that rounding error can't rank them differently.
        self.distinct_fits = tuple(distinct[index] for index in comparison.equivalent_model_indices)
        self.fits = tuple(distinct.get(index) or self.refit_model(fit) for index, fit in enumerate(comparison.fits))

    def refit_model(self, fit: Fit) -> GeneralizedFit:
        """Put a model under the error model, without a pass over the rows unless it has absorbed factors.

        Parameters
        ----------
        fit
            Any fit on the comparison's factorisation, such as one from `Comparison.fit_union`.

        Returns
        -------
        GeneralizedFit
            Its estimates are computed on first use.
        """
        return (_AbsorbedFit if fit.absorbed and not fit.is_perfect else GeneralizedFit)(self, fit)

    def project_components(self, directions: FloatArray) -> FloatArray:
        """Express the Gram components on other vectors.

        Parameters
        ----------
        directions
            Coordinates on the factorisation's basis; shape (d, m).

        Returns
        -------
        FloatArray
            Shape (c, m, m).
        """
        coordinates = self._column_space.basis.T @ directions
        return coordinates.T @ self._components @ coordinates

    @cached_property
    def _column_space(self) -> ColumnSpace:
        factorization = self.comparison.factorization
        return ColumnSpace(factorization, range(1, factorization.coordinates.shape[1]), has_intercept=True)

    @cached_property
    def _components(self) -> FloatArray:
        return self.error_model.compute_gram_components(self._column_space.compute_row_basis())


class GeneralizedFit:
    """One model under an error model. Its values are NaN where the likelihood has no maximum.

    Parameters
    ----------
    parent
        Holds the error model and the Gram components.
    fit
        The model's least-squares fit.
    """

    def __init__(self, parent: GeneralizedComparison, fit: Fit) -> None:
        self.fit, self.error_model, self._parent = fit, parent.error_model, parent
        self._squares_by_parameter: dict[float, FloatArray] = {}

    @property
    def k(self) -> int:
        """The number of parameters, including σ and θ."""
        return self.fit.k + self.error_model.parameter_count

    @cached_property
    def parameter(self) -> float:
        """The maximum-likelihood estimate of θ."""
        if self.fit.is_perfect:
            return np.nan
        logit = self._find_mode()
        parameter = float(self.error_model.convert_logits(logit))
        return np.nan if parameter and logit in self.error_model.logit_bounds else parameter

    @property
    def correlation(self) -> float:
        """The estimate of ρ, or of the intraclass correlation."""
        return self.error_model.compute_correlation(self.parameter)

    @cached_property
    def sums(self) -> WhitenedSums:
        """The sums of squares at `parameter`, each of shape (1,)."""
        if np.isnan(self.parameter):
            return WhitenedSums(*np.full((4, 1), np.nan))
        return self.compute_sums(np.array([self.parameter]))

    @property
    def deviance(self) -> float:
        """−2 times the maximised log-likelihood, on the comparison's common scale."""
        return float(self._compute_deviances(self.sums)[0])

    def compute_profile_deviances(self, parameters: FloatArray) -> FloatArray:
        """Compute −2 times the log-likelihood, maximised over the coefficients and σ.

        Parameters
        ----------
        parameters
            Values of θ; shape (q,).

        Returns
        -------
        FloatArray
            Shape (q,).
        """
        return self._compute_deviances(self.compute_sums(parameters))

    def compute_sums(self, parameters: FloatArray) -> WhitenedSums:
        """Compute the generalised least-squares sums of squares of a fit that is not perfect.

        Parameters
        ----------
        parameters
            Values of θ; shape (q,).

        Returns
        -------
        WhitenedSums
            Arrays of shape (q,).
        """
        is_costly = len(self._target) >= _MIN_CACHED_SIZE
        rss, null_rss, mean_precision = (self._look_up_squares if is_costly else self._compute_squares)(parameters)
        log_determinants = self.error_model.compute_log_determinants(parameters)
        half_log_weight_sum = self._parent.comparison.half_log_weight_sum - log_determinants / 2
        return WhitenedSums(rss, null_rss, mean_precision, half_log_weight_sum)

    def estimate_projection(self, parameter: float) -> tuple[FloatArray, FloatArray]:
        """Compute the generalised least-squares counterpart of `fit.projection`.

        Parameters
        ----------
        parameter
            θ, usually `self.parameter`.

        Returns
        -------
        projection : FloatArray
            The fitted values' coordinates on the within basis; shape (len(fit.labels),).
        covariance : FloatArray
            Their covariance, with σ² estimated as RSS / (n − p).
        """
        if np.isnan(parameter):
            return np.full(len(self.fit.labels), np.nan), np.full((len(self.fit.labels),) * 2, np.nan)
        gram, residual_norm = self._compute_coefficient_gram(parameter), np.sqrt(self.fit.rss)
        inverse = np.linalg.inv(gram[:-1, :-1])
        shift = inverse @ gram[:-1, -1]
        mse = residual_norm**2 * (gram[-1, -1] - gram[-1, :-1] @ shift) / self.fit.df
        return self.fit.projection + residual_norm * shift, mse * inverse

    @cached_property
    def coefficients(self) -> FloatArray:
        """The estimates at `parameter`, in the order of `fit.labels`."""
        return np.linalg.solve(self.fit.r_matrix, self.estimate_projection(self.parameter)[0]) / self.fit.scale

    @cached_property
    def standard_errors(self) -> FloatArray:
        """The standard errors of `coefficients`, conditional on `parameter`."""
        return self.fit.compute_standard_errors(self.estimate_projection(self.parameter)[1])

    @cached_property
    def _target(self) -> FloatArray:
        """The target's coordinates on the model's basis and its unit residual vector."""
        return np.append(self.fit.projection, np.sqrt(self.fit.rss))

    @cached_property
    def _components(self) -> FloatArray:
        fit, residual_norm = self.fit, self._target[-1]
        components = self._parent.project_components(
            np.column_stack([fit.basis, fit.residual_coordinates / residual_norm])
        )
        gram = np.tensordot(self.error_model.compute_component_weights(np.zeros(1))[0], components, 1)
        if np.abs(gram - np.eye(len(gram))).max() < _ORTHOGONALITY_TOLERANCE:
            return components
        # The models' columns and responses are nearly collinear, so this model needs its own pass over the rows.
        vectors, r_factor = np.linalg.qr(
            np.vstack([fit.compute_row_basis(), fit.compute_residuals() / residual_norm]).T
        )
        return self.error_model.compute_gram_components((vectors * np.copysign(1, r_factor.diagonal())).T)

    def _compute_squares(self, parameters: FloatArray) -> tuple[FloatArray, ...]:
        """Return the first three fields of `WhitenedSums`."""
        factors = np.linalg.cholesky(self._compute_grams(parameters))
        squares = np.square(self._target @ factors)
        return squares[:, -1], squares[:, 1:].sum(axis=1), factors[:, 0, 0] ** 2

    def _look_up_squares(self, parameters: FloatArray) -> FloatArray:
        """Run `_compute_squares` in bounded batches, once for each value of θ."""
        keys, cached = parameters.tolist(), self._squares_by_parameter
        missing = dict.fromkeys(key for key in keys if key not in cached)
        for batch in batched(missing, max(1, _MAX_BATCH_ELEMENT_COUNT // len(self._target) ** 2), strict=False):
            cached.update(zip(batch, np.transpose(self._compute_squares(np.array(batch))), strict=True))
        return np.transpose([cached[key] for key in keys])

    def _find_mode(self, with_prior: bool = False) -> float:
        """Find the logit of θ that maximises the profile likelihood, or its product with the prior."""

        def compute_objective(logits: FloatArray) -> FloatArray:
            values = -self.compute_profile_deviances(self.error_model.convert_logits(logits)) / 2
            return values + self.error_model.compute_log_prior(logits) if with_prior else values

        return find_maximum(compute_objective, *self.error_model.logit_bounds)

    def _compute_coefficient_gram(self, parameter: float) -> FloatArray:
        return self._compute_grams(np.array([parameter]))[0]

    def _compute_grams(self, parameters: FloatArray) -> FloatArray:
        weights, components = self.error_model.compute_component_weights(parameters), self._components
        return (weights @ components.reshape(len(components), -1)).reshape(-1, *components.shape[1:])

    def _compute_deviances(self, sums: WhitenedSums) -> FloatArray:
        n = self.fit.n
        return n * (LOG_2PI + np.log(sums.rss / n) + 1) - 2 * sums.half_log_weight_sum


class _AbsorbedFit(GeneralizedFit):
    """A fit whose absorbed factors are replaced by an `AbsorbedBasis`, which is accurate around the estimate of θ."""

    def __init__(self, parent: GeneralizedComparison, fit: Fit) -> None:
        super().__init__(parent, fit)
        self._basis: AbsorbedBasis | None = None

    def compute_sums(self, parameters: FloatArray) -> WhitenedSums:
        self._get_basis()
        return super().compute_sums(parameters)

    def _compute_coefficient_gram(self, parameter: float) -> FloatArray:
        return self._get_basis().compute_within_gram(parameter)

    def _get_basis(self) -> AbsorbedBasis:
        if self._basis is None:
            self._basis = basis = AbsorbedBasis(self.fit, self.error_model)
            self._components, self._target = basis.components, basis.target
            centre = self._refine_at_mode(basis, with_prior=True)
            for offset in _REFINEMENT_OFFSETS:
                self._refine_basis(basis, centre + offset)
            self._refine_at_mode(basis, with_prior=False)
        return self._basis

    def _refine_at_mode(self, basis: AbsorbedBasis, with_prior: bool) -> float:
        for _ in range(_MAX_REFINEMENT_COUNT):
            if not self._refine_basis(basis, logit := self._find_mode(with_prior)):
                break
        return logit

    def _refine_basis(self, basis: AbsorbedBasis, logit: float) -> bool:
        low, high = self.error_model.logit_bounds
        is_improved = low < logit < high and basis.refine_at(float(self.error_model.convert_logits(logit)))
        if is_improved:
            self._components, self._target, self._squares_by_parameter = basis.components, basis.target, {}
        return is_improved


def compute_likelihood_ratio(restricted: GeneralizedFit, full: GeneralizedFit) -> LikelihoodRatio:
    """Test a model against a larger one, with θ estimated under each.

    Parameters
    ----------
    restricted, full
        Nested fits under the same error model.

    Returns
    -------
    LikelihoodRatio
        The p-value is NaN if either likelihood has no maximum, or the models have the same size.
    """
    statistic, df = float(np.maximum(restricted.deviance - full.deviance, 0)), full.k - restricted.k
    return LikelihoodRatio(statistic, df, float(scipy.special.chdtrc(df, statistic)) if df > 0 else np.nan)
