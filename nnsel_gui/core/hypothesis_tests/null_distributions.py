"""The null distribution of each statistic, simulated from the fitted null model."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from nnsel_gui.core.arrays import FloatArray
from nnsel_gui.core.hypothesis_tests import statistics
from nnsel_gui.core.hypothesis_tests.exceedances import NullDistribution
from nnsel_gui.core.hypothesis_tests.lags import apply_ar_filter, find_lagged_rows
from nnsel_gui.core.hypothesis_tests.model_pair import Hypothesis
from nnsel_gui.core.hypothesis_tests.statistics import Projector, ResponseSample, compute_squared_norm
from nnsel_gui.core.hypothesis_tests.wild_bootstrap import WildBootstrap
from nnsel_gui.core.linear_model.robust import CovarianceType

# Up to this n, wild and recursive simulations draw an error for every row. Above it, sums over the rows are drawn
# from their normal approximation, at a cost that is independent of n.
MAX_SIMULATED_ROWS = 250
_BLOCK_ELEMENT_COUNT = 40_000
_MAX_BLOCK_SIZE = 2_500
_MAX_STUDENTISED_COLUMN_COUNT = 3  # with more tested columns, no row has much weight in the test


def _is_recursive(hypothesis: Hypothesis) -> bool:
    return hypothesis.can_regenerate_lags and hypothesis.n <= MAX_SIMULATED_ROWS and any(hypothesis.pair.response_lags)


def build_parametric_distribution(hypothesis: Hypothesis) -> NullDistribution:
    """Build the parametric bootstrap, with normal errors.

    Parameters
    ----------
    hypothesis
        The null and the alternative model.

    Returns
    -------
    NullDistribution
        Of the statistics "cox", "atkinson" and "t".
    """
    sample, sigma, reduction = hypothesis.sample, np.sqrt(hypothesis.null.mse), hypothesis.pair.reduction
    if reduction.has_crossed_factors:
        reduction.union.require_dummies()
    recursive_sampler = _build_recursive_sampler(hypothesis) if _is_recursive(hypothesis) else None
    width = hypothesis.n if recursive_sampler else len(sample.y)

    def compute_statistics(sample: ResponseSample, column: FloatArray) -> dict[str, FloatArray]:
        return {
            "cox": statistics.compute_cox_z(sample),
            "atkinson": statistics.compute_atkinson_z(sample),
            "t": statistics.compute_added_t(sample, column),
        }

    def draw_statistics(rng: np.random.Generator, count: int) -> dict[str, FloatArray]:
        errors = sigma * rng.standard_normal((count, width))
        if recursive_sampler:
            simulated = recursive_sampler(errors)
        else:
            residual_ss = 2 * sigma**2 * rng.standard_gamma(reduction.union.df / 2, count)
            if reduction.aggregated_rank:
                errors[:, -1] = sigma * np.sqrt(rng.chisquare(reduction.aggregated_rank, count))
            simulated = replace(sample, y=sample.fitted + errors, residual_ss=residual_ss)
        return compute_statistics(simulated, simulated.j_column)

    with np.errstate(all="ignore"):  # an undefined statistic's test is unavailable, so it is never read
        observed = {key: float(value) for key, value in compute_statistics(sample, hypothesis.added_column).items()}
    return NullDistribution(observed, draw_statistics, get_block_size(width))


def build_robust_t_distribution(hypothesis: Hypothesis, covariance: CovarianceType, lag: int) -> NullDistribution:
    """Build the wild bootstrap of the robust J or PE test. Each draw refits the added column.

    For HC3 the statistic is in score form, which holds its level when a few rows have most of the leverage.

    Parameters
    ----------
    hypothesis
        The null and the alternative model.
    covariance
        The covariance estimator.
    lag
        The Newey-West lag; 0 for the other estimators.

    Returns
    -------
    NullDistribution
        Of the statistic "t".
    """
    if hypothesis.pair.has_disputed_levels or hypothesis.n <= MAX_SIMULATED_ROWS:
        hypothesis.pair.union.require_dummies()
    bootstrap = WildBootstrap(hypothesis, covariance, lag)
    if hypothesis.n > MAX_SIMULATED_ROWS:
        return build_reduced_t_distribution(hypothesis, bootstrap.compute_covariance(hypothesis.pair.row_basis))
    sample, row_basis, null = hypothesis.sample, hypothesis.pair.row_basis, hypothesis.null_row_space
    column = hypothesis.added_column @ row_basis

    def compute_t(space: Projector, residuals: FloatArray, added: FloatArray) -> dict[str, FloatArray]:
        if covariance is CovarianceType.HC3:
            return {"t": statistics.compute_score_t(space.leverages, statistics.normalise_vectors(added), residuals)}
        return {"t": statistics.compute_robust_t(space, residuals, added, covariance, lag)}

    observed = {"t": float(compute_t(null, hypothesis.row_residuals, column)["t"])}
    if _is_recursive(hypothesis):
        build_sample = _build_recursive_sampler(hypothesis)

        def draw_recursively(rng: np.random.Generator, count: int) -> dict[str, FloatArray]:
            simulated = build_sample(bootstrap.scale * bootstrap.draw_errors(rng, count))
            return compute_t(simulated.null, simulated.residuals, simulated.j_column)

        return NullDistribution(observed, draw_recursively, get_block_size(hypothesis.n))

    basis32, leverages = row_basis.astype(np.float32), null.leverages.astype(np.float32)

    def draw_statistics(rng: np.random.Generator, count: int) -> dict[str, FloatArray]:
        """Fit in the union's d coordinates; only the standard error needs the n rows."""
        row_errors = bootstrap.draw_errors(rng, count)
        coordinates = row_errors @ basis32.T
        simulated = replace(sample, y=sample.fitted + bootstrap.scale * coordinates)
        direction, residuals = statistics.normalise_vectors(simulated.j_column), simulated.residuals / bootstrap.scale
        row_direction = direction.astype(np.float32) @ basis32
        if covariance is CovarianceType.HC3:
            row_errors -= (coordinates - residuals).astype(np.float32) @ basis32
            return {"t": statistics.compute_score_t(leverages, row_direction, row_errors)}
        slope = np.vecdot(direction, residuals)
        row_errors -= (coordinates - residuals + direction * slope[:, None]).astype(np.float32) @ basis32
        return {"t": slope / statistics.compute_robust_se(leverages, row_direction, row_errors, covariance, lag)}

    return NullDistribution(observed, draw_statistics, get_block_size(hypothesis.n // 2))


def build_robust_f_distribution(hypothesis: Hypothesis, covariance: CovarianceType, lag: int) -> NullDistribution:
    """Build the wild bootstrap of the robust F test in score form.

    Parameters
    ----------
    hypothesis
        The null and the alternative model.
    covariance
        The covariance estimator.
    lag
        The Newey-West lag; 0 for the other estimators.

    Returns
    -------
    NullDistribution
        Of the statistic "F".
    """
    bootstrap = WildBootstrap(hypothesis, covariance, lag)
    added_basis = hypothesis.added_basis @ hypothesis.pair.row_basis
    if hypothesis.n > MAX_SIMULATED_ROWS:
        return build_reduced_f_distribution(hypothesis, bootstrap.compute_covariance(added_basis))
    whitened = _compute_whitening(bootstrap.compute_covariance(added_basis)) @ added_basis * bootstrap.scale
    residuals, null = hypothesis.row_residuals[None] / bootstrap.scale, hypothesis.null_row_space
    is_studentised = covariance is CovarianceType.HC3 and len(whitened) <= _MAX_STUDENTISED_COLUMN_COUNT
    weighted = (whitened / np.sqrt(statistics.compute_one_minus_leverage(null.leverages))).astype(np.float32)

    def compute_f(errors: FloatArray) -> FloatArray:
        if not is_studentised:
            return compute_squared_norm(errors @ whitened.T)
        scores = weighted * null.partial_out(errors).astype(np.float32)[:, None]
        return statistics.compute_quadratic_forms(errors @ whitened.T, scores)

    return NullDistribution(
        {"F": float(compute_f(residuals)[0])},
        lambda rng, count: {"F": compute_f(bootstrap.draw_errors(rng, count))},
        get_block_size(hypothesis.n),
    )


def _compute_whitening(covariance: FloatArray) -> FloatArray:
    variances, eigenvectors = np.linalg.eigh(covariance)
    is_positive = variances > 1e-12 * variances[-1]
    return (eigenvectors[:, is_positive] / np.sqrt(variances[is_positive])).T


def build_reduced_f_distribution(hypothesis: Hypothesis, covariance: FloatArray) -> NullDistribution:
    """Build the large-sample distribution of the robust F test in score form.

    Parameters
    ----------
    hypothesis
        The null and the alternative model.
    covariance : ndarray, shape (q, q)
        The robust covariance of the errors' coordinates on `hypothesis.added_basis`.

    Returns
    -------
    NullDistribution
        Of the statistic "F".
    """
    scores = _compute_whitening(covariance) @ hypothesis.added_basis @ hypothesis.sample.residuals
    df, observed = len(scores), {"F": float(scores @ scores)}
    return NullDistribution(observed, lambda rng, count: {"F": rng.chisquare(df, count)}, _MAX_BLOCK_SIZE)


def build_reduced_t_distribution(hypothesis: Hypothesis, covariance: FloatArray) -> NullDistribution:
    """Build the large-sample distribution of the robust J or PE test in score form.

    Parameters
    ----------
    hypothesis
        The null and the alternative model.
    covariance : ndarray, shape (d, d)
        The robust covariance of the errors' coordinates, from which they are drawn.

    Returns
    -------
    NullDistribution
        Of the statistic "t".
    """
    sample = hypothesis.sample
    variances, eigenvectors = np.linalg.eigh(covariance)
    root = eigenvectors * np.sqrt(np.maximum(variances, 0))

    def compute_score(residuals: FloatArray, column: FloatArray) -> FloatArray:
        unit = statistics.normalise_vectors(column)  # avoids overflow from fourth powers of y
        return np.vecdot(unit, residuals) / np.sqrt(compute_squared_norm(unit @ root))

    def draw_statistics(rng: np.random.Generator, count: int) -> dict[str, FloatArray]:
        simulated = replace(sample, y=sample.fitted + rng.standard_normal((count, len(root))) @ root.T)
        return {"t": compute_score(simulated.residuals, simulated.j_column)}

    observed = {"t": float(compute_score(sample.residuals, hypothesis.added_column))}
    return NullDistribution(observed, draw_statistics, get_block_size(len(root)))


def _build_recursive_sampler(hypothesis: Hypothesis) -> Callable[[FloatArray], ResponseSample]:
    """Build a function from errors of shape (draws, n) to samples whose lagged columns are regenerated.

    A row whose predecessor is outside the sample keeps its observed lag.
    """
    pair, null, n = hypothesis.pair, hypothesis.null, hypothesis.n
    sqrt_weights = np.ones(n) if null.factorization.sqrt_weights is None else null.factorization.sqrt_weights
    lags = {lag for model_lags in pair.response_lags for lag in model_lags.values()}
    predecessors = {lag: find_lagged_rows(pair.comparison.positions, lag) for lag in lags}
    slopes = dict(zip(null.independent_columns, null.coefficients[int(null.design.has_intercept) :], strict=True))
    ar_coefficients = np.zeros((max(lags), n))
    for column_index, lag in pair.response_lags[hypothesis.null_index].items():
        indices, is_present = predecessors[lag]
        ar_coefficients[(np.arange(n) - indices - 1)[is_present], indices[is_present]] += slopes[column_index]
    exogenous = [hypothesis.build_exogenous_space(model_index) for model_index in (0, 1)]
    target = null.compute_scaled_target()
    offset_difference = hypothesis.sample.offset_difference
    shift = None if offset_difference is None else offset_difference @ pair.row_basis

    def build_lagged_space(model_index: int, change: FloatArray) -> Projector:
        columns = pair.fits[model_index].design.columns
        return exogenous[model_index].with_columns(
            sqrt_weights * (columns[column_index] + change[:, predecessors[lag][0]] * predecessors[lag][1])
            for column_index, lag in pair.response_lags[model_index].items()
        )

    def build_sample(errors: FloatArray) -> ResponseSample:
        innovations = (errors - hypothesis.row_residuals) / (sqrt_weights * null.scale)
        change = apply_ar_filter(innovations, ar_coefficients)  # from the observed response, on its own scale
        y = target + change * (sqrt_weights * null.scale)
        spaces = [build_lagged_space(model_index, change) for model_index in (0, 1)]
        return ResponseSample(n, y, spaces[hypothesis.null_index], spaces[1 - hypothesis.null_index], shift)

    return build_sample


def get_block_size(width: int) -> int:
    """Return the number of draws in a block, if one draw's arrays have `width` elements."""
    return int(np.clip(_BLOCK_ELEMENT_COUNT // width, 50, _MAX_BLOCK_SIZE))
