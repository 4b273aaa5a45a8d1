"""Bayes factors from subsets of the rows: the partial Bayes factor, and the sequence over leading rows."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from nnsel_gui.core.arrays import FloatArray, IntArray
from nnsel_gui.core.criteria.scores import PERFECT_FIT, Hyperparameters, Score, ScoreResult, compute_fit_statistics
from nnsel_gui.core.errors import InputError
from nnsel_gui.core.integrals import compute_log_integral
from nnsel_gui.core.linear_model.comparison import Comparison
from nnsel_gui.core.linear_model.design import RowSubsetter
from nnsel_gui.core.linear_model.factorization import SharedFactorization
from nnsel_gui.core.linear_model.fit import Fit
from nnsel_gui.core.progress import Step
from nnsel_gui.i18n import Message

_LINEAR_GRID_SIZE, _GEOMETRIC_GRID_SIZE = 60, 30
_MAX_LINEAR_GRID_ROWS = 1000


@dataclass(frozen=True)
class SequentialBayesFactors:
    """A log Bayes factor from the first `row_counts[i]` rows, for each i."""

    row_counts: IntArray
    log_bayes_factors: FloatArray  # NaN where undefined
    is_geometric: bool  # whether `row_counts` is spaced geometrically


def compute_partial_log_marginals(comparison: Comparison, training_rows: IntArray) -> ScoreResult:
    """Compute each model's log predictive density of the other rows, given the training rows.

    Parameters
    ----------
    comparison
        The fitted models.
    training_rows : ndarray, shape (rows,)
        Distinct indices into the estimation sample.

    Returns
    -------
    ScoreResult
        A value for each model, or the reason why its training posterior is improper.
    """
    for fit in comparison.fits:
        fit.require_dummies()
    subsetter = RowSubsetter(training_rows)
    designs = [subsetter.subset_design(fit.design) for fit in comparison.fits]
    targets = [subsetter(fit.target) for fit in comparison.fits]
    columns = [array for d in designs for array in (*d.columns, d.response.values)]
    factorization = SharedFactorization([*columns, *targets], subsetter(comparison.weights))
    values, reasons = np.full(len(designs), np.nan), {}
    for index, equivalent in enumerate(comparison.equivalent_model_indices):
        fit = comparison.fits[equivalent]
        training_fit = Fit(factorization, designs[equivalent], targets[equivalent], 1.0)
        if reason := _check_training_fit(fit, training_fit):
            reasons[index] = reason
        else:
            full, training = (_compute_fit_log_integral(item, comparison) for item in (fit, training_fit))
            values[index] = full - training
    symbol_values = {"n": comparison.n, "n_0": len(training_rows), "p": np.array([f.p for f in comparison.fits])}
    return ScoreResult(values, reasons, higher_is_better=True, symbol_values=symbol_values)


def iter_sequential_steps(
    comparison: Comparison, pair: tuple[int, int], score: Score, hyperparameters: Hyperparameters
) -> Iterator[Step[SequentialBayesFactors]]:
    """Compute a log Bayes factor on increasing numbers of leading rows.

    Parameters
    ----------
    comparison
        The fitted models.
    pair
        The indices of the numerator and denominator models.
    score, hyperparameters
        The log marginal likelihood and its settings.

    Yields
    ------
    Step[SequentialBayesFactors]
        Only the last step has a result.
    """
    designs = [comparison.fits[index].design for index in pair]
    max_p, n = max(fit.p for fit in comparison.fits), comparison.n
    is_geometric = n > _MAX_LINEAR_GRID_ROWS
    min_rows = min(n, max(comparison.fits[index].p for index in pair) + 2)
    grid = (
        np.geomspace(min_rows, n, _GEOMETRIC_GRID_SIZE) if is_geometric else np.linspace(min_rows, n, _LINEAR_GRID_SIZE)
    )
    row_counts = np.unique(grid.round().astype(int))
    log_factors = np.full(len(row_counts), np.nan)
    for index, row_count in enumerate(row_counts.tolist()):
        yield Step(None, row_count, n, Message("Adding rows"))
        subsetter = RowSubsetter(slice(row_count))
        try:
            prefix = Comparison([subsetter.subset_design(design) for design in designs], subsetter(comparison.weights))
        except InputError:  # for example, the response is constant in these rows
            continue
        stats = replace(compute_fit_statistics(prefix, hyperparameters), max_p=max_p)
        log_factors[index] = np.subtract(*score.compute_values(stats))
    yield Step(SequentialBayesFactors(row_counts, log_factors, is_geometric), n, n)


def _check_training_fit(fit: Fit, training_fit: Fit) -> Message | None:
    if fit.is_perfect:
        return PERFECT_FIT.reason
    if training_fit.n < (min_rows := fit.p + 1):
        return Message(t"The model needs at least {min_rows} training rows, one more than its coefficients.")
    if training_fit.p < fit.p:
        return Message("The training rows leave a coefficient undetermined, as when a level is missing.")
    return Message("The model fits the training rows perfectly.") if training_fit.is_perfect else None


def _compute_fit_log_integral(fit: Fit, comparison: Comparison) -> float:
    """Compute log I(1) as a density of the untransformed response, including the weights and the Jacobian."""
    weights, log_jacobian = fit.factorization.weights, fit.design.response.log_jacobian
    value = compute_log_integral(fit.n, fit.p, fit.rss / fit.scale**2)
    value -= np.linalg.slogdet(fit.r_matrix).logabsdet
    if weights is not None:
        value += np.log(weights).sum() / 2
    if log_jacobian is not None and not comparison.has_common_scale:
        value += log_jacobian.sum()
    return float(value)
