"""The error variance as a log-linear function of a few predictors, selected by quasi-likelihood ratio tests."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import scipy

from nnsel_gui.core.arrays import FloatArray, IntArray
from nnsel_gui.core.linear_model.fit import Fit
from nnsel_gui.core.linear_model.robust import MIN_ONE_MINUS_LEVERAGE
from nnsel_gui.core.linear_model.row_regression import RowRegression

# Levels for all of a step's candidate predictors together. The first step's is higher if unequal variances are
# expected, or if the sample is small: a missed term costs the noisiest rows far more coverage than a needless one.
_ALPHA, _EXPECTED_ALPHA, _SMALL_SAMPLE_ALPHA = 0.05, 0.3, 0.1
_MAX_SMALL_SAMPLE_SIZE = 30
_MAX_TERM_COUNT = 3
_MAX_ROW_COUNT, _MAX_PREDICTOR_COUNT = 20_000, 60
_SCREENED_COUNT = 4  # the candidate terms that each step fits
_MIN_ROW_COUNT = 12
_MIN_LEVEL_ROW_COUNT = 4  # of either value of a binary predictor
_MAX_EXTRAPOLATION = 0.5  # beyond a term's range, as a fraction of it
_VARIANCE_FLOOR = 1e-8  # added to the squared residuals, relative to their mean
_MAX_ITERATION_COUNT = 50


@dataclass(frozen=True)
class VarianceTerms:
    """k candidate terms of the log variance, standardised on the n fitted rows."""

    values: FloatArray  # shape (k, n)
    new_values: FloatArray  # on m new rows, with NaN where unknown; shape (k, m)
    predictor_indices: IntArray  # of the predictor that each term is a function of; shape (k,)


@dataclass(frozen=True)
class VarianceFunction:
    """Error variances, relative to their mean over the n fitted rows."""

    standardised_residuals: FloatArray  # each fitted row's residual, divided by the root of its variance; shape (n,)
    predicted: FloatArray  # on m new rows; 1 where a selected predictor is unknown
    inverse_df: FloatArray  # half the variance of log `predicted` that is due to the slopes; shape (m,)
    predictor_indices: tuple[int, ...]  # the selected predictors


def build_variance_terms(predictors: Sequence[FloatArray], new_predictors: Sequence[FloatArray]) -> VarianceTerms:
    """Expand each predictor into itself, its log if it is positive, and the log of its distance from its mean.

    Parameters
    ----------
    predictors, new_predictors
        At least one predictor, on the n fitted rows and on m new rows.

    Returns
    -------
    VarianceTerms
        Without the terms that are constant on nearly all the fitted rows.
    """
    terms, indices, n = [], [], len(predictors[0])
    for index, (predictor, new_predictor) in enumerate(zip(predictors, new_predictors, strict=True)):
        low, high = predictor.min(), predictor.max()
        low_count, high_count = np.count_nonzero(predictor == low), np.count_nonzero(predictor == high)
        if n - max(low_count, high_count) < _MIN_LEVEL_ROW_COUNT or high - low <= 1e-9 * max(abs(low), abs(high)):
            continue
        values = np.concatenate([predictor, new_predictor]) / (high - low)
        forms = [values]
        if low_count + high_count < n:
            forms.append(np.log(np.square(values - values[:n].mean()) + 0.1 * values[:n].var()))
            if low > 0:
                forms.append(np.log(np.maximum(values, np.finfo(float).tiny)))
        for form in forms:
            if (deviation := form[:n].std()) > 1e-9:
                margin = _MAX_EXTRAPOLATION * np.ptp(form[:n])
                clipped = np.clip(form, form[:n].min() - margin, form[:n].max() + margin)
                terms.append((clipped - form[:n].mean()) / deviation)
                indices.append(index)
    matrix = np.reshape(terms, (len(terms), n + len(new_predictors[0])))
    return VarianceTerms(matrix[:, :n], matrix[:, n:], np.array(indices, np.intp))


def fit_variance_function(
    residuals: FloatArray, leverages: FloatArray, terms: VarianceTerms, is_expected: bool = False
) -> VarianceFunction | None:
    """Select terms by forward steps, and fit them as a gamma regression with a log link.

    Parameters
    ----------
    residuals, leverages
        Shape (n,). Rows of leverage 1 are ignored.
    terms
        The candidates.
    is_expected
        Whether another test has already found unequal variances.

    Returns
    -------
    VarianceFunction or None
        None if no term is significant.
    """
    is_valid = 1 - leverages >= MIN_ONE_MINUS_LEVERAGE
    squares = residuals[is_valid] ** 2 / (1 - leverages[is_valid])
    n, candidates = int(is_valid.sum()), terms.values[:, is_valid]
    if n < _MIN_ROW_COUNT or not len(candidates) or not squares.any():
        return None
    centres = candidates.mean(axis=1, keepdims=True)
    candidates, squares = candidates - centres, squares / squares.mean() + _VARIANCE_FLOOR
    predictor_count = len(np.unique(terms.predictor_indices))
    first_alpha = _EXPECTED_ALPHA if is_expected else _SMALL_SAMPLE_ALPHA if n <= _MAX_SMALL_SAMPLE_SIZE else _ALPHA
    selected: list[int] = []
    slopes: FloatArray = np.zeros(0)
    ratios, log_mean = squares, 0.0
    while len(selected) < min(_MAX_TERM_COUNT, n // _MIN_ROW_COUNT):
        scores = np.abs(candidates @ np.sqrt(ratios))
        screened = [index for index in np.argsort(-scores).tolist() if index not in selected][:_SCREENED_COUNT]
        fits = [(*_fit_log_variances(squares, candidates[[*selected, index]]), index) for index in screened]
        if not fits:
            break
        new_log_mean, new_slopes, new_ratios, index = min(fits, key=lambda fit: fit[0])
        threshold = scipy.special.chdtri(1, (_ALPHA if selected else first_alpha) / predictor_count)
        if n * (log_mean - new_log_mean) < threshold * _estimate_dispersion(new_ratios):
            break
        selected, slopes, ratios, log_mean = [*selected, index], new_slopes, new_ratios, new_log_mean
    if not selected:
        return None
    new_terms = terms.new_values[selected] - centres[selected]
    covariance = np.linalg.pinv(candidates[selected] @ candidates[selected].T) * _estimate_dispersion(ratios)
    return VarianceFunction(
        residuals / np.exp((log_mean + slopes @ (terms.values[selected] - centres[selected])) / 2),
        np.nan_to_num(np.exp(log_mean + slopes @ new_terms), nan=1.0),
        np.nan_to_num(np.vecdot(covariance @ new_terms, new_terms, axis=0)),
        tuple(dict.fromkeys(terms.predictor_indices[selected].tolist())),
    )


def has_variance_function(fit: Fit) -> bool:
    """Test whether a model's error variance depends on its own columns.

    Unlike the Breusch-Pagan test, this finds a variance that grows toward both ends of a column.

    Parameters
    ----------
    fit
        The model.

    Returns
    -------
    bool
        Whether `fit_variance_function` selects a term.
    """
    if fit.is_perfect or not fit.design.columns:
        return False
    rows, regression = select_variance_rows(fit.n), RowRegression(fit)
    columns = [column[rows] for column in fit.design.columns]
    predictors = [columns[index] for index in select_variance_predictors(columns)]
    terms = build_variance_terms(predictors, [np.zeros(0)] * len(predictors))
    return fit_variance_function(regression.residuals[rows], regression.leverages[rows], terms) is not None


def select_variance_rows(n: int) -> slice:
    """Return evenly spaced rows of the `n`, few enough to fit a variance function quickly."""
    return slice(None, None, -(-n // _MAX_ROW_COUNT))


def select_variance_predictors(columns: Sequence[FloatArray]) -> list[int]:
    """Return the indices of a limited number of `columns`, preferring those with many values to dummies."""
    return sorted(range(len(columns)), key=lambda index: -len(np.unique(columns[index][:100])))[:_MAX_PREDICTOR_COUNT]


def _estimate_dispersion(ratios: FloatArray) -> float:
    """Return the variance of the squared errors relative to that of normal ones, and at least 1."""
    return max(float(ratios.var()) / 2, 1.0)


def _fit_log_variances(squares: FloatArray, terms: FloatArray) -> tuple[float, FloatArray, FloatArray]:
    """Minimise log mean(`squares` · exp(−slopes · `terms`)), the profile deviance per row, for centred terms.

    Returns that minimum, the slopes, and the ratios of `squares` to the fitted variances.
    """
    log_squares, slopes = np.log(squares), np.zeros(len(terms))

    def evaluate_slopes(values: FloatArray) -> tuple[float, FloatArray]:
        logs = log_squares - values @ terms
        ratios = np.exp(logs - logs.max())
        return float(logs.max() + np.log(ratios.mean())), ratios / ratios.mean()

    log_mean, ratios = evaluate_slopes(slopes)
    for _ in range(_MAX_ITERATION_COUNT):
        gradient = terms @ ratios / len(ratios)
        hessian = (terms * ratios) @ terms.T / len(ratios) - np.outer(gradient, gradient)
        step = np.linalg.solve(hessian + 1e-9 * np.eye(len(terms)), gradient)
        if step @ gradient < 1e-10:
            break
        step /= max(float(np.abs(step).max()), 1.0)
        while (trial := evaluate_slopes(slopes + step))[0] > log_mean and np.abs(step).max() > 1e-12:
            step /= 2
        slopes, (log_mean, ratios) = slopes + step, trial
    return log_mean, slopes, ratios
