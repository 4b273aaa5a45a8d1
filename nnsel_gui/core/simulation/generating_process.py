"""The data-generating process y = Xβ + σε, on the true model's response scale."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from nnsel_gui.core.arrays import BoolArray, FloatArray
from nnsel_gui.core.errors import InputError
from nnsel_gui.core.linear_model.design import INTERCEPT
from nnsel_gui.core.linear_model.fit import Fit
from nnsel_gui.core.simulation.buffers import get_scratch_array
from nnsel_gui.core.simulation.dependence import RowDependence
from nnsel_gui.i18n import Message

# Above this ratio the noise is lost to rounding error.
_MAX_SIGNAL_TO_NOISE = 1e14


@dataclass(frozen=True)
class ProcessSpec:
    """The user's specification of the process. Unspecified values come from the true model's fit."""

    coefficients: str = "fixed"  # or posterior, normal, dirichlet
    errors: str = "normal"  # or t, residuals
    sigma: float | None = None
    scale: float | None = None  # the standard deviation of normal slopes, or the norm of Dirichlet slopes
    slope: float | None = None  # for every slope that is not in `values`
    values: Mapping[str, float] = field(default_factory=dict)  # by coefficient label
    error_df: float = 5.0
    dependence: RowDependence | None = None  # of the errors on the weighted rows


@dataclass(frozen=True, eq=False)
class GeneratingProcess:
    """Xβ = `mean` + `loadings` · variates, on the true model's orthonormal basis and in units of σ."""

    model_index: int
    sigma: float
    mean: FloatArray
    loadings: FloatArray  # shape (p, variate_count)
    distribution: Literal["normal", "dirichlet"] = "normal"  # of the variates
    scale: float | None = None  # `ProcessSpec.scale`, or its default
    sigma_df: int | None = None  # degrees of freedom of σ's posterior, if σ is drawn
    error_df: float | None = None  # of Student's t errors
    residuals: FloatArray | None = None  # to resample as errors, with variance 1
    dependence: RowDependence | None = None

    @property
    def has_independent_normal_errors(self) -> bool:
        """Whether the errors are independent and normal, given σ."""
        return self.error_df is None and self.residuals is None and self.dependence is None

    @property
    def is_gaussian(self) -> bool:
        """Whether the response is marginally normal, as exact win rates require."""
        return self.has_independent_normal_errors and self.distribution == "normal" and self.sigma_df is None

    def with_scaled_signal(self, factor: float) -> GeneratingProcess:
        """Scale Xβ.

        Parameters
        ----------
        factor
            Multiplies the norm of every predictor.

        Returns
        -------
        GeneratingProcess
            With the same σ.
        """
        return replace(self, mean=self.mean * factor, loadings=self.loadings * factor)

    def with_scaled_noise(self, factor: float) -> GeneratingProcess:
        """Scale the errors.

        Parameters
        ----------
        factor
            Multiplies σ.

        Returns
        -------
        GeneratingProcess
            With the same Xβ.
        """
        return replace(self.with_scaled_signal(1 / factor), sigma=self.sigma * factor)

    def draw_coefficients(self, rng: np.random.Generator, draws: int) -> tuple[FloatArray, FloatArray | None]:
        """Draw the random part of the coefficients.

        Parameters
        ----------
        rng, draws
            The random stream and the number of replicates.

        Returns
        -------
        variates, sigma_ratios
            A scratch array of shape (variate_count, draws), and each replicate's σ divided by `sigma`, shape
            (draws,), or None if σ is fixed.
        """
        variates = get_scratch_array("coefficients", self.loadings.shape[1], draws)
        if self.distribution == "dirichlet" and variates.size:
            rng.standard_exponential(out=variates)
            variates *= 1 / variates.sum(axis=0)
            np.sqrt(variates, out=variates)
            signs = rng.bit_generator.random_raw(-(-variates.size // 8)).view(np.int8)
            variates *= (signs[: variates.size] >> 7 | 1).reshape(variates.shape)  # each byte gives a ±1
            return variates, None
        rng.standard_normal(out=variates)
        if self.sigma_df is None:
            return variates, None
        sigma_ratios = np.sqrt(self.sigma_df / rng.chisquare(self.sigma_df, draws))
        variates *= sigma_ratios
        return variates, sigma_ratios

    def draw_errors(self, rng: np.random.Generator, draws: int, n: int) -> FloatArray:
        """Draw errors with variance 1.

        Parameters
        ----------
        rng, draws, n
            The random stream, and the numbers of replicates and of rows.

        Returns
        -------
        FloatArray
            A scratch array of shape (draws, n).
        """
        errors = self._draw_independent_errors(rng, draws, n)
        return self.dependence.correlate_rows(errors) if self.dependence else errors

    def _draw_independent_errors(self, rng: np.random.Generator, draws: int, n: int) -> FloatArray:
        errors = get_scratch_array("errors", draws, n)
        if self.residuals is not None:
            indices = rng.integers(len(self.residuals), size=errors.shape)
            return self.residuals.take(indices, out=errors, mode="clip")
        if self.error_df is None:
            return rng.standard_normal(out=errors)
        scale = np.sqrt(1 - 2 / self.error_df)
        return np.multiply(rng.standard_t(self.error_df, errors.shape), scale, out=errors)


def build_process(fit: Fit, model_index: int, spec: ProcessSpec) -> GeneratingProcess:
    """Build the process in which one model is true.

    Parameters
    ----------
    fit, model_index
        That model's fit, and its index in the comparison.
    spec
        The specification.

    Returns
    -------
    GeneratingProcess
        With the unspecified values taken from `fit`.
    """
    is_posterior = spec.coefficients == "posterior"
    if fit.is_perfect and (is_posterior or spec.errors == "residuals" or spec.sigma is None):
        message = Message(
            t"{fit.name} fits the data perfectly, so σ can't be estimated. "
            t"Specify σ, and use neither the posterior nor resampled residuals."
        )
        raise InputError(message, model=model_index)
    fitted_sigma = float(np.sqrt(fit.mse)) / fit.scale
    sigma = spec.sigma or fitted_sigma
    is_slope = np.array([label != INTERCEPT for label in fit.labels], dtype=bool)
    loadings: FloatArray = np.zeros((fit.p, 0))
    scale = None
    if is_posterior:
        loadings = fitted_sigma * np.eye(fit.p)
    elif spec.coefficients != "fixed":
        uses_published_scale = spec.coefficients == "dirichlet" and sigma < 1
        scale = spec.scale or (1 - sigma if uses_published_scale else 1.0)
        loadings = scale * fit.r_matrix[:, is_slope]
    mean = _compute_mean(fit, is_slope, spec)
    if not np.abs(np.append(mean, loadings)).max(initial=0) <= _MAX_SIGNAL_TO_NOISE * sigma:
        raise InputError(Message(t"σ is too small, relative to the coefficients of {fit.name}, to be simulated."))
    return GeneratingProcess(
        model_index,
        sigma,
        mean / sigma,
        loadings / sigma,
        "dirichlet" if spec.coefficients == "dirichlet" else "normal",
        scale,
        sigma_df=fit.df if is_posterior and spec.sigma is None else None,
        error_df=spec.error_df if spec.errors == "t" else None,
        residuals=_standardise_residuals(fit.compute_residuals()) if spec.errors == "residuals" else None,
        dependence=spec.dependence,
    )


def _compute_mean(fit: Fit, is_slope: BoolArray, spec: ProcessSpec) -> FloatArray:
    fitted = fit.projection / fit.scale
    if spec.coefficients == "posterior":
        return fitted
    coefficients = np.full(fit.p, np.nan)
    if spec.coefficients != "fixed":
        coefficients[is_slope] = 0.0
    if spec.coefficients != "dirichlet":
        if spec.slope is not None:
            coefficients[is_slope] = spec.slope
        coefficients = np.array([spec.values.get(*pair) for pair in zip(fit.labels, coefficients, strict=True)])
    elif INTERCEPT in spec.values:
        coefficients[~is_slope] = spec.values[INTERCEPT]
    if np.isnan(coefficients).all():
        return fitted  # not recomputed from the coefficients, which are imprecise under collinearity
    return fit.r_matrix @ np.where(np.isnan(coefficients), fit.coefficients, coefficients)


def _standardise_residuals(residuals: FloatArray) -> FloatArray:
    centred = residuals - residuals.mean()
    return centred / (centred.std() or 1.0)
