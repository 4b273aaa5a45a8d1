"""Scores give each model one number: the criteria, and the closed-form log marginal likelihoods.

A score is a function of arrays, so one declaration serves the tables, a block of simulated
responses and a batch of subsets. Inside it, a value that does not exist is not finite.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from functools import cached_property, partial
from typing import Any, Literal

import numpy as np

from nnsel_gui.core.arrays import FloatArray
from nnsel_gui.core.errors import Unavailable
from nnsel_gui.core.linear_model.comparison import DIFFERENT_SCALES, Comparison
from nnsel_gui.core.linear_model.factorization import map_parallel_if_large
from nnsel_gui.core.linear_model.fit import NO_LEVERAGES, Fit
from nnsel_gui.core.methods import Method
from nnsel_gui.core.progress import Step, run_to_completion
from nnsel_gui.i18n import Message

LOG_2PI = float(np.log(2 * np.pi))
PERFECT_FIT = Unavailable(Message("The model fits perfectly, so its likelihood has no maximum."))
MISSING_VALUE = Unavailable(Message("Not every model has a value."))
_UNDEFINED = Message("It can't be computed for this model.")
_MAX_LEVERAGE = 1 - 1e-10


@dataclass(frozen=True)
class ConjugatePrior:
    """The user's values, on the response's scale. The others are derived from each model's fit."""

    shape: float | None = None  # a0
    scale: float | None = None  # d0
    means: Mapping[str, float] = field(default_factory=dict)  # by coefficient
    precisions: Mapping[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class Hyperparameters:
    """The constants of scores that the user can set."""

    hannan_quinn_c: float = 1.01
    penalty: Callable[[Any, Any, Any], FloatArray] | None = None  # of n, k and p
    g: float | None = None  # n when None
    a: float = 3.0
    r: float = 2**0.5 / 4
    fraction: float | Literal["minimal", "log", "sqrt"] = "minimal"
    conjugate: ConjugatePrior = ConjugatePrior()


@dataclass(frozen=True)
class FitStatistics:
    """The inputs of a score. The arrays broadcast together, with models on axis 0."""

    n: int
    p: Any
    rss: Any
    tss: Any
    max_p: int  # among the models compared
    hyperparameters: Hyperparameters = Hyperparameters()
    encompassing_mse: Any = np.nan
    null_rss: Any = None  # of a constant alone, where an offset makes it differ from tss
    has_constant: Any = True
    half_log_weight_sum: Any = 0.0  # ½ Σ log w, less ½ log det V under an error model
    # Under an error model with covariance σ² V, the sums of squares are in the metric V⁻¹.
    error_parameter_count: int = 0
    mean_precision: Any = 1.0  # 1'V⁻¹1 / n
    # For ScoreForm.ROWWISE. Rows are on a further, last axis, and may be only some of the n.
    residuals: Any = None
    leverages: Any = None
    # For ScoreForm.COEFFICIENTS: each model's fit, and the response on its basis (… × p).
    fits: tuple[Fit, ...] = ()
    projections: tuple[FloatArray, ...] = ()

    @property
    def k(self) -> Any:
        """The parameter count, including the error variance and any error model's parameters."""
        return self.p + (1 + self.error_parameter_count)

    @cached_property
    def deviance(self) -> Any:
        """−2 times the maximised log-likelihood."""
        return self.n * (LOG_2PI + np.log(self.rss / self.n) + 1) - 2 * self.half_log_weight_sum

    @cached_property
    def one_minus_leverage(self) -> FloatArray:
        """1 − h for each row."""
        return np.where(self.leverages < _MAX_LEVERAGE, 1 - self.leverages, np.nan)

    @cached_property
    def deleted_residuals(self) -> FloatArray:
        """Each row's prediction error under the fit without it."""
        return self.residuals / self.one_minus_leverage

    @cached_property
    def deleted_rss(self) -> FloatArray:
        """The RSS of the fit without each row."""
        rss = np.asarray(self.rss)[..., None]
        deleted = rss - self.residuals * self.deleted_residuals
        deleted[deleted <= 1e-12 * rss] = np.nan
        return deleted


class ScoreForm(Enum):
    """How a score depends on the response, which decides how fast it can be simulated."""

    LINEAR = auto()  # a constant plus c(n, p) · RSS
    LOG = auto()  # f(n, p) plus a constant times log RSS
    CP = auto()  # RSS over the encompassing model's MSE, plus f(n, p)
    NONLINEAR = auto()  # any other function of RSS, TSS, n and p
    COEFFICIENTS = auto()  # also depends on each model's coefficients
    ROWWISE = auto()  # a sum over the rows' residuals and leverages


class ErrorParameterTreatment(Enum):
    """How a score eliminates the parameter of an error model."""

    UNSUPPORTED = auto()  # the score requires independent errors
    MAXIMISED = auto()
    INTEGRATED = auto()


@dataclass(frozen=True, kw_only=True, eq=False)
class Score(Method):
    """A method that gives each model one number."""

    compute: Callable[[FitStatistics], FloatArray]
    form: ScoreForm | Callable[[Hyperparameters], ScoreForm]
    higher_is_better: bool
    undefined_reason: Message = _UNDEFINED  # why a value may not exist
    is_scale_comparable: bool = True  # comparable between y and log y
    error_parameter: ErrorParameterTreatment = ErrorParameterTreatment.UNSUPPORTED
    is_primary: bool = False
    # Scores of one family nearly always agree, so they are not independent evidence.
    family: Literal["fit", "prediction", "identification"] = "identification"
    # The formula's symbols beyond n, p, k, RSS, TSS, W and the deviance.
    symbols: Callable[[FitStatistics], Mapping[str, Any]] = lambda stats: {}

    def get_form(self, hyperparameters: Hyperparameters) -> ScoreForm:
        """Return the form that the score has under `hyperparameters`."""
        return self.form if isinstance(self.form, ScoreForm) else self.form(hyperparameters)

    def compute_values(self, stats: FitStatistics) -> FloatArray:
        """Compute the score.

        Parameters
        ----------
        stats
            The fit statistics, with models on axis 0.

        Returns
        -------
        ndarray, shaped like `stats.rss`
            NaN where the score is undefined.
        """
        with np.errstate(all="ignore"):
            values = self.compute(stats)
        return np.where(np.isfinite(values), values, np.nan)

    def compute_losses(self, stats: FitStatistics) -> FloatArray:
        """Compute the score, signed so that lower is better.

        Parameters
        ----------
        stats
            The fit statistics, with models on axis 0.

        Returns
        -------
        ndarray, shaped like `stats.rss`
            NaN where the score is undefined.
        """
        values = self.compute_values(stats)
        return -values if self.higher_is_better else values

    def compute_rss_weights(self, stats: FitStatistics) -> FloatArray | None:
        """Compute the constants c for which this score ranks models as c · RSS does.

        Parameters
        ----------
        stats
            The fit statistics, with models on axis 0.

        Returns
        -------
        ndarray, shaped like `stats.p`, or None
            None unless the form is LINEAR or LOG.
        """
        form = self.get_form(stats.hyperparameters)
        if form not in (ScoreForm.LINEAR, ScoreForm.LOG):
            return None
        ones = np.ones(np.shape(stats.p))
        value_at_one, value_at_e = (
            self.compute_values(replace(stats, rss=rss * ones, tss=1.0, null_rss=None)) for rss in (1.0, np.e)
        )
        if form is ScoreForm.LINEAR:
            return np.abs(value_at_e - value_at_one)
        log_weights = value_at_one / (value_at_e - value_at_one)
        return np.exp(log_weights - np.fmin.reduce(log_weights, axis=None))

    def get_symbol_values(self, stats: FitStatistics) -> dict[str, Any]:
        """Collect the values of the formula's symbols.

        Parameters
        ----------
        stats
            The fit statistics, with models on axis 0.

        Returns
        -------
        dict
            By symbol, a scalar or an array of shape (model_count,).
        """
        with np.errstate(all="ignore"):
            common = {"n": stats.n, "p": stats.p, "k": stats.k, "RSS": stats.rss}
            common |= {"TSS": stats.tss, "W": 2 * stats.half_log_weight_sum, "deviance": stats.deviance}
            return {**common, **self.symbols(stats)}


@dataclass(frozen=True)
class ScoreResult:
    """One method's value for each model."""

    values: FloatArray  # NaN where unavailable
    unavailable_reasons: Mapping[int, Message]  # by model index
    higher_is_better: bool
    unranked_reason: Unavailable | None = None  # why the values, though they exist, can't be compared
    symbol_values: Mapping[str, Any] = field(default_factory=dict)  # for showing the calculation

    @cached_property
    def deltas(self) -> FloatArray:
        """Each model's absolute difference from the best value."""
        losses = -self.values if self.higher_is_better else self.values
        return losses - (np.nan if self.unranked_reason else np.fmin.reduce(losses))

    @cached_property
    def ranks(self) -> FloatArray:
        """1 for the best. Values that differ only by rounding share a rank."""
        tolerance = 1e-11 * np.abs(self.values)
        better_counts = np.searchsorted(np.sort(self.deltas), self.deltas - tolerance)
        return np.where(np.isnan(self.deltas), np.nan, better_counts + 1.0)

    @cached_property
    def ranked_indices(self) -> list[int]:
        """The indices of the ranked models, best first."""
        return np.argsort(self.ranks, kind="stable")[: np.isfinite(self.ranks).sum()].tolist()

    @property
    def best_indices(self) -> tuple[int, ...]:
        """The indices of the models with rank 1."""
        return tuple(np.flatnonzero(self.ranks == 1).tolist())

    def require_all_models(self) -> ScoreResult:
        """Return a result that ranks no model if some model has no value, since that model may be the best."""
        is_incomplete = self.unavailable_reasons and not self.unranked_reason
        return replace(self, unranked_reason=MISSING_VALUE) if is_incomplete else self


def compute_fit_statistics(
    comparison: Comparison, hyperparameters: Hyperparameters, on_response_scale: bool = False
) -> FitStatistics:
    """Collect the statistics of fitted models.

    Parameters
    ----------
    comparison
        The fitted models.
    hyperparameters
        The scores' constants.
    on_response_scale
        Use each model's own response scale in place of the common scale.

    Returns
    -------
    FitStatistics
        Its arrays have shape (model_count,).
    """
    # Equivalent models share one fit's sums, so that rounding error can't rank them differently.
    fits = [comparison.fits[index] for index in comparison.equivalent_model_indices]
    scale_factors = np.array([fit.scale**-2 if on_response_scale else 1.0 for fit in comparison.fits])
    encompassing = comparison.encompassing_fit
    return FitStatistics(
        n=comparison.n,
        p=np.array([fit.p for fit in fits]),
        rss=scale_factors * [fit.rss for fit in fits],
        tss=scale_factors * [fit.tss for fit in fits],
        null_rss=scale_factors * [fit.null_rss for fit in comparison.fits],
        max_p=max(fit.p for fit in fits),
        hyperparameters=hyperparameters,
        encompassing_mse=np.nan
        if isinstance(encompassing, Unavailable) or encompassing.is_perfect
        else encompassing.mse,
        has_constant=np.array([fit.has_constant for fit in fits]),
        half_log_weight_sum=comparison.half_log_weight_sum,
        fits=comparison.fits,
        projections=tuple(fit.projection for fit in comparison.fits),
    )


def score_models(
    comparison: Comparison, scores: Iterable[Score], hyperparameters: Hyperparameters
) -> dict[str, ScoreResult]:
    """Run `iter_scoring_steps`, which takes the same parameters, and return its result."""
    return run_to_completion(iter_scoring_steps(comparison, scores, hyperparameters))


def iter_scoring_steps(
    comparison: Comparison, scores: Iterable[Score], hyperparameters: Hyperparameters
) -> Iterator[Step[dict[str, ScoreResult]]]:
    """Compute each score's value for each model.

    Parameters
    ----------
    comparison
        The fitted models.
    scores
        The scores to compute.
    hyperparameters
        The scores' constants.

    Returns
    -------
    Iterator of Step
        The last result maps each score id to its `ScoreResult`.
    """
    scores = list(scores)
    common_stats = compute_fit_statistics(comparison, hyperparameters)
    response_stats = (
        common_stats
        if comparison.has_common_scale
        else compute_fit_statistics(comparison, hyperparameters, on_response_scale=True)
    )
    row_scores = [score for score in scores if score.form is ScoreForm.ROWWISE]
    totals = np.zeros((len(row_scores), len(comparison.fits)))
    distinct = sorted(set(comparison.equivalent_model_indices)) if row_scores else []
    sum_scores = partial(_sum_row_scores, row_scores, common_stats)
    for position, model_sums in enumerate(
        map_parallel_if_large(sum_scores, [common_stats.fits[index] for index in distinct], common_stats.n)
    ):
        totals[:, distinct[position]] = model_sums
        yield Step(None, position + 1, len(distinct), Message("Computing leave-one-out residuals"))
    sums = dict(zip(row_scores, totals[:, comparison.equivalent_model_indices], strict=True))
    results = {}
    for score in scores:
        stats = common_stats if score.is_scale_comparable else response_stats
        if score in sums:
            # Scores that are not comparable across scales are sums of squares.
            scale_factors = [1.0 if score.is_scale_comparable else fit.scale**-2 for fit in comparison.fits]
            values = sums[score] * scale_factors
        else:
            values = score.compute_values(stats)
        unranked = None if score.is_scale_comparable or comparison.has_common_scale else DIFFERENT_SCALES
        reasons = {
            index: (unranked or _explain_unavailable(score, comparison.fits[index])).reason
            for index in np.flatnonzero(np.isnan(values)).tolist()
        }
        symbol_values = score.get_symbol_values(stats)
        results[score.id] = ScoreResult(values, reasons, score.higher_is_better, unranked, symbol_values)
    yield Step(results)


def _explain_unavailable(score: Score, fit: Fit) -> Unavailable:
    if score.form is ScoreForm.ROWWISE and not fit.has_leverages:
        return NO_LEVERAGES
    return PERFECT_FIT if fit.is_perfect and score.is_scale_comparable else Unavailable(score.undefined_reason)


def _sum_row_scores(scores: list[Score], stats: FitStatistics, fit: Fit) -> FloatArray:
    """Compute one model's row-wise scores in one pass over the rows."""
    sums = np.zeros(len(scores))
    for residuals, leverages in fit.iter_residuals_and_leverages():
        chunk = replace(stats, p=fit.p, rss=fit.rss, residuals=residuals, leverages=leverages)
        sums += [score.compute_values(chunk) for score in scores]
    return sums
