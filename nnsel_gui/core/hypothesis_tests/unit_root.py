"""The Dickey-Fuller F test of a differenced response on its lagged level."""

import numpy as np

from nnsel_gui.core.arrays import FloatArray
from nnsel_gui.core.errors import Unavailable
from nnsel_gui.core.hypothesis_tests import analytic
from nnsel_gui.core.hypothesis_tests.exceedances import NullDistribution
from nnsel_gui.core.hypothesis_tests.lags import find_offset_lag
from nnsel_gui.core.hypothesis_tests.model_pair import DirectionResult, Hypothesis, ModelPair
from nnsel_gui.core.hypothesis_tests.statistics import Projector, compute_squared_norm, normalise_vectors
from nnsel_gui.core.linear_model.fit import ColumnSpace
from nnsel_gui.core.scaling import rescale_to_unit
from nnsel_gui.i18n import Message

_NO_LAGGED_LEVEL = Unavailable(Message("The larger model does not add the lagged level of a differenced response."))
_SIMULATED_ROW_COUNT = 250  # above this, the null distribution hardly depends on n
_BLOCK_SIZE = 200
_BLOCK_ELEMENT_COUNT = 200_000


def is_unit_root_hypothesis(pair: ModelPair) -> bool:
    """Detect a pair that differs by a unit root.

    Parameters
    ----------
    pair
        The two models.

    Returns
    -------
    bool
        Whether exactly one of them treats the response as a random walk.
    """
    first, second = (find_offset_lag(fit, pair.comparison.positions) for fit in pair.fits)
    return first != second or any(_find_lagged_level(pair, null_index) is not None for null_index in (0, 1))


def run_dickey_fuller_test(hypothesis: Hypothesis) -> DirectionResult | Unavailable:
    """Run the nested F test, if the alternative adds the lagged level of the response.

    Parameters
    ----------
    hypothesis
        The null and the alternative model.

    Returns
    -------
    DirectionResult or Unavailable
        F, with the F distribution's p-value, which is too small.
    """
    level_index = _find_lagged_level(hypothesis.pair, hypothesis.null_index)
    return _NO_LAGGED_LEVEL if level_index is None else analytic.run_encompassing_test(hypothesis)


def build_dickey_fuller_distribution(hypothesis: Hypothesis) -> NullDistribution:
    """Build the null distribution of the Dickey-Fuller F statistic.

    Parameters
    ----------
    hypothesis
        A hypothesis for which `run_dickey_fuller_test` has a result.

    Returns
    -------
    NullDistribution
        It draws the level as a random walk, and keeps the other columns fixed.
    """
    observed, factorization = run_dickey_fuller_test(hypothesis), hypothesis.pair.union.factorization
    level_index = _find_lagged_level(hypothesis.pair, hypothesis.null_index)
    assert isinstance(observed, DirectionResult)
    other_indices = sorted({*hypothesis.null.column_indices, *hypothesis.alternative.column_indices} - {0, level_index})
    exogenous = ColumnSpace(factorization, other_indices, hypothesis.alternative.has_constant).compute_within_basis()
    absorbed, block_size = factorization.absorbed, _BLOCK_SIZE
    n = hypothesis.n if absorbed else min(hypothesis.n, _SIMULATED_ROW_COUNT + 10 * len(exogenous))
    rows = np.arange(n) * hypothesis.n // n
    if absorbed:  # the distribution depends on the rows per level, so all rows are simulated
        null, block_size = hypothesis.null_row_space, int(np.clip(_BLOCK_ELEMENT_COUNT // n, 1, _BLOCK_SIZE))
        exogenous_space = Projector(exogenous, omitted_rank=absorbed.rank, absorbed=absorbed)
    else:
        null, exogenous_space = (
            Projector(np.linalg.qr(b[:, rows].T)[0].T) for b in (hypothesis.null_row_space.basis, exogenous)
        )
    sqrt_weights = 1.0 if factorization.sqrt_weights is None else factorization.sqrt_weights[rows]

    def draw_statistics(rng: np.random.Generator, count: int) -> dict[str, FloatArray]:
        errors = rng.standard_normal((count, n))
        walk = sqrt_weights * np.cumsum(errors / sqrt_weights, axis=1) - errors
        residuals = exogenous_space.partial_out(errors)
        level = normalise_vectors(exogenous_space.partial_out(walk))
        rss = compute_squared_norm(residuals) - np.vecdot(level, residuals) ** 2
        rss_reduction = compute_squared_norm(null.partial_out(errors)) - rss
        return {"unit_root": rss_reduction / (exogenous_space.p + 1 - null.p) / (rss / (n - exogenous_space.p - 1))}

    return NullDistribution({"unit_root": observed.statistic}, draw_statistics, block_size)


def _find_lagged_level(pair: ModelPair, null_index: int) -> int | None:
    """Find the factorization's index of an added column that is the cumulative sum of the null's target."""
    null, alternative = pair.fits[null_index], pair.fits[1 - null_index]
    indices = np.flatnonzero(np.diff(pair.comparison.positions[:_SIMULATED_ROW_COUNT]) == 1)
    differences = rescale_to_unit(null.target[indices])
    if len(indices) < 4 or not np.ptp(differences):
        return None
    for column in (alternative.design.columns[index] for index in alternative.independent_columns):
        column_diff = rescale_to_unit(column[indices + 1] - column[indices])
        norm_product = np.sqrt(compute_squared_norm(column_diff) * compute_squared_norm(differences))
        if abs(column_diff @ differences) > (1 - 1e-9) * norm_product:
            column_index = null.factorization.get_column_index(column)
            extended_indices = sorted({*null.column_indices, column_index} - {0})
            extended = ColumnSpace(null.factorization, extended_indices, null.has_constant)
            return column_index if extended.p > null.p else None
    return None
