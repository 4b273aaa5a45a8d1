"""EM for a mixture of two regressions, on many responses and starting points at once."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from nnsel_gui.core.arrays import FloatArray
from nnsel_gui.core.criteria.scores import LOG_2PI
from nnsel_gui.core.progress import Step
from nnsel_gui.i18n import Message

FITTING = Message("Fitting the mixture")
_ELEMENTS_PER_STEP = 2_000_000
_MIN_ITERATION_COST = 10_000  # in elements; the overhead of one iteration
_MAX_VARIANCE_RATIO = 16  # the likelihood is unbounded without such a limit
_MAX_CACHED_PRODUCTS = 2_000_000
_EPSILON = 1e-12


class WeightedRegression:
    """Weighted least squares for many weight vectors at once.

    Parameters
    ----------
    basis : ndarray, shape (p, n)
        An orthonormal basis of the model's column space.
    """

    def __init__(self, basis: FloatArray) -> None:
        self.basis = basis
        p, n = basis.shape
        self._ridge = 1e-10 * np.eye(p)  # for a component left with fewer rows than coefficients
        is_cacheable = n * p * p <= _MAX_CACHED_PRODUCTS
        self._products = (basis[:, None] * basis).reshape(p * p, n).T if is_cacheable else None

    def compute_residuals(self, responses: FloatArray, weights: FloatArray) -> FloatArray:
        """Fit each response with its own weights.

        Parameters
        ----------
        responses, weights : ndarray, shape (runs, n)
            One response and one weight vector for each run.

        Returns
        -------
        ndarray, shape (runs, n)
            The unweighted residuals.
        """
        if self._products is None:
            gram = np.array([self.basis * row_weights @ self.basis.T for row_weights in weights])
        else:
            gram = (weights @ self._products).reshape(len(weights), *self._ridge.shape)
        moments = (weights * responses) @ self.basis.T
        fitted = np.linalg.solve(gram + self._ridge, moments[..., None])[..., 0] @ self.basis
        return np.subtract(responses, fitted, out=fitted)


@dataclass(frozen=True)
class EmResult:
    """The final state of each EM run."""

    log_likelihoods: FloatArray
    responsibilities: FloatArray  # shape (runs, n): each row's posterior probability of the first model


@dataclass
class EmSolver:
    """Runs EM for two regressions, and yields a step after each _ELEMENTS_PER_STEP elements of work."""

    models: tuple[WeightedRegression, ...]
    _element_count: int = 0  # since the last step

    def iter_steps(
        self,
        responses: FloatArray,
        starts: FloatArray,
        max_iterations: int,
        tolerance: float,
        proportion: float | None = None,
    ) -> Iterator[Step[EmResult]]:
        """Run EM from many starting points.

        Parameters
        ----------
        responses : ndarray, shape (2, samples, n)
            Each sample's response for each of the two models.
        starts : ndarray, shape (runs, n)
            The initial responsibilities: equally many consecutive runs for each sample.
        max_iterations
            The iteration limit.
        tolerance
            A run stops when its log-likelihood increases by no more than this.
        proportion
            The fixed value of λ, or None to estimate it.

        Yields
        ------
        Step of EmResult
            Only the last step has a result.
        """
        result = EmResult(np.full(len(starts), -np.inf), starts.copy())
        active, responsibilities = np.arange(len(starts)), starts
        responses = responses.repeat(len(starts) // responses.shape[1], axis=1)
        for _ in range(max_iterations):
            log_likelihoods, responsibilities = _run_em_iteration(self.models, responses, responsibilities, proportion)
            self._element_count += max(responsibilities.size, _MIN_ITERATION_COST)
            if self._element_count >= _ELEMENTS_PER_STEP:
                self._element_count = 0
                yield Step(None, activity=FITTING)
            is_improving = log_likelihoods - result.log_likelihoods[active] > tolerance
            result.log_likelihoods[active] = log_likelihoods
            if not is_improving.all():
                result.responsibilities[active[~is_improving]] = responsibilities[~is_improving]
                active, responsibilities = active[is_improving], responsibilities[is_improving]
                responses = responses[:, is_improving]
                if not len(active):
                    break
        result.responsibilities[active] = responsibilities
        yield Step(result, activity=FITTING)


def _run_em_iteration(
    models: tuple[WeightedRegression, ...], responses: FloatArray, responsibilities: FloatArray, fixed: float | None
) -> tuple[FloatArray, FloatArray]:
    """Run one M step and one E step, and return the log-likelihoods and the new responsibilities."""
    n = responsibilities.shape[1]
    weights = (responsibilities, 1 - responsibilities)
    first, second = (models[index].compute_residuals(responses[index], weights[index]) for index in (0, 1))
    first *= first
    second *= second
    sums = np.vecdot(first, weights[0]) + _EPSILON, np.vecdot(second, weights[1]) + _EPSILON
    proportion = np.clip(responsibilities.mean(axis=1), _EPSILON, 1 - _EPSILON)
    ratio = sums[0] * (1 - proportion) / (sums[1] * proportion)
    ratio = np.clip(ratio, 1 / _MAX_VARIANCE_RATIO, _MAX_VARIANCE_RATIO)
    variance = (sums[0] / ratio + sums[1]) / n  # the second model's
    proportion = proportion if fixed is None else np.full_like(proportion, fixed)

    # Each row's log density under each model, times its mixing proportion; in place, for speed.
    first *= (-0.5 / (ratio * variance))[:, None]
    first += np.log(proportion / (1 - proportion) / np.sqrt(ratio))[:, None]
    second *= (-0.5 / variance)[:, None]
    log_odds = np.subtract(second, first, out=second)
    odds = np.exp(np.clip(log_odds, -200, 200))
    odds += 1
    totals = first.sum(axis=1) + np.maximum(np.log(odds), log_odds).sum(axis=1)
    constant = np.log1p(-proportion) - 0.5 * (LOG_2PI + np.log(variance))
    return totals + n * constant, np.reciprocal(odds, out=odds)


def build_initial_responsibilities(residuals: FloatArray) -> FloatArray:
    """Build eight deterministic starting points for each sample.

    Parameters
    ----------
    residuals : ndarray, shape (2, samples, n)
        Each model's least-squares residuals.

    Returns
    -------
    ndarray, shape (samples, 8, n)
        Each row's initial probability of the first model.
    """
    magnitudes = np.abs(residuals) / np.sqrt(compute_mean_squares(residuals))[..., None]
    assignments = [
        magnitudes[0] < magnitudes[1],  # whichever model fits the row better
        np.abs(residuals[0]) < np.abs(residuals[1]),
        magnitudes[0] < 1.5,  # one model, except for its outliers
        magnitudes[1] > 1.5,
        magnitudes[0] < 0.5,  # one model for the rows that it fits closely
        magnitudes[1] > 0.5,
        residuals[0] + residuals[1] > 0,  # one model above the other
        residuals[0] + residuals[1] < 0,
    ]
    return soften_assignments(np.stack(assignments, axis=1))


def compute_mean_squares(residuals: FloatArray) -> FloatArray:
    """Compute the mean squared residuals.

    Parameters
    ----------
    residuals : ndarray, shape (2, samples, n)
        Each model's least-squares residuals.

    Returns
    -------
    ndarray, shape (2, samples)
        Strictly positive, even if a permuted sample of integers fits exactly.
    """
    return np.mean(residuals**2, axis=-1) + _EPSILON


def soften_assignments(assignments: np.ndarray) -> FloatArray:
    """Convert hard assignments to responsibilities.

    Parameters
    ----------
    assignments : ndarray of bool
        Whether each row is assigned to the first model.

    Returns
    -------
    ndarray
        0.98 or 0.02, with the same shape.
    """
    return np.where(assignments, 0.98, 0.02)
