"""Cluster-robust Wald tests, and their restricted wild cluster bootstrap from each cluster's sums."""

from dataclasses import replace
from functools import cached_property

import numpy as np
import scipy

from nnsel_gui.core.arrays import FloatArray
from nnsel_gui.core.errors import Unavailable
from nnsel_gui.core.hypothesis_tests import analytic
from nnsel_gui.core.hypothesis_tests.exceedances import NullDistribution
from nnsel_gui.core.hypothesis_tests.model_pair import NORM_TOLERANCE, DirectionResult, Hypothesis
from nnsel_gui.core.hypothesis_tests.null_distributions import (
    MAX_SIMULATED_ROWS,
    build_reduced_f_distribution,
    build_reduced_t_distribution,
    get_block_size,
)
from nnsel_gui.core.hypothesis_tests.statistics import compute_quadratic_forms, normalise_vectors
from nnsel_gui.i18n import Message

NO_GROUP = Unavailable(Message("The rows have no group to cluster by."))
DUMMIES_IN_DISPUTE = Unavailable(Message("A cluster-robust test can't judge the group's own dummies."))
TOO_FEW_CLUSTERS = Unavailable(Message("Too few groups vary in the tested columns to estimate their covariance."))
WEBB_WEIGHTS = np.sqrt(np.array([0.5, 1, 1.5, 0.5, 1, 1.5], np.float32)) * np.repeat(np.float32([1, -1]), 3)
# Each 16-bit integer below 6⁴ selects four weights, which is faster than drawing them one by one.
_WEIGHT_QUADRUPLES = WEBB_WEIGHTS[np.indices((6,) * 4).reshape(4, -1).T]


class ClusterSums:
    """Each of the G clusters' sums of products of one hypothesis's columns and residuals.

    Sums of residuals are in units of the null's residual norm.

    Parameters
    ----------
    hypothesis
        The null and the alternative model, on rows that have group codes.
    """

    def __init__(self, hypothesis: Hypothesis) -> None:
        codes, n = hypothesis.pair.structure.group_codes, hypothesis.n
        self.hypothesis, self.scale = hypothesis, np.sqrt(hypothesis.sample.rss)
        self._indicators = scipy.sparse.csc_array((np.ones(n), codes, np.arange(n + 1)))
        self.cluster_count = self._indicators.shape[0]

    def sum_rows(self, values: FloatArray) -> FloatArray:
        """Sum an array of shape (m, n) within each cluster, which gives shape (m, G)."""
        return (self._indicators @ values.T).T

    @cached_property
    def scores(self) -> FloatArray:
        """The null's residuals times each vector of the union's basis; shape (d, G)."""
        return self.sum_rows(self.hypothesis.pair.row_basis * (self.hypothesis.row_residuals / self.scale))

    @property
    def has_disputed_dummies(self) -> bool:
        """Whether the alternative adds the group's dummies, so that its residuals sum to zero in every cluster."""
        hypothesis, weights = self.hypothesis, self.hypothesis.pair.comparison.weights
        residuals = np.array([hypothesis.row_residuals, hypothesis.pair.row_residuals]) / self.scale
        null_sum, union_sum = np.abs(self.sum_rows(residuals if weights is None else residuals * weights**0.5)).max(1)
        return bool(union_sum < 100 * NORM_TOLERANCE < null_sum)

    def compute_wald(self, tested_basis: FloatArray) -> float | None:
        """Compute the Wald statistic without its small-sample factor.

        Parameters
        ----------
        tested_basis : ndarray, shape (q, d)
            Orthonormal vectors that are added to the null.

        Returns
        -------
        float or None
            None if the covariance is singular.
        """
        hypothesis = self.hypothesis
        if len(tested_basis) >= self.cluster_count:
            return None
        rows, projections = tested_basis @ hypothesis.pair.row_basis, tested_basis @ hypothesis.sample.residuals
        scores = self.sum_rows(rows * ((hypothesis.row_residuals - projections @ rows) / self.scale))
        variances, eigenvectors = np.linalg.eigh(scores @ scores.T)
        if variances[0] <= max(1e-12 * variances[-1], 1e-22):
            return None
        return float(np.sum((projections / self.scale @ eigenvectors) ** 2 / variances))


def run_cluster_t_test(hypothesis: Hypothesis) -> DirectionResult | Unavailable:
    """Run the t test of the J or PE column with the CR1 covariance.

    Parameters
    ----------
    hypothesis
        The null and the alternative model.

    Returns
    -------
    DirectionResult or Unavailable
        t and its p-value on G − 1 degrees of freedom.
    """
    if isinstance(classical := analytic.run_added_variable_test(hypothesis), Unavailable):
        return classical
    if isinstance(wald := _compute_cr1_wald(hypothesis, normalise_vectors(hypothesis.added_column)[None]), Unavailable):
        return wald
    t, count = float(np.copysign(wald**0.5, classical.statistic)), hypothesis.pair.structure.group_count
    symbol_values = {**classical.symbol_values, "G": count}
    symbol_values["se"] = symbol_values[r"\hat\alpha"] / t if t else np.nan
    return DirectionResult(t, analytic.compute_t_p_value(t, count - 1), (count - 1,), symbol_values)


def run_cluster_f_test(hypothesis: Hypothesis) -> DirectionResult | Unavailable:
    """Run the Wald test of the alternative's columns with the CR1 covariance.

    Parameters
    ----------
    hypothesis
        The null and the alternative model.

    Returns
    -------
    DirectionResult or Unavailable
        F and its p-value on q and G − 1 degrees of freedom. If the alternative of a non-nested pair adds the group's
        dummies, it is the classical F, so that the other direction can still be cluster-robust.
    """
    if isinstance(classical := analytic.run_encompassing_test(hypothesis), Unavailable):
        return classical
    q, count = classical.df[0], hypothesis.pair.structure.group_count
    if are_dummies_in_dispute(hypothesis):
        symbol_values = {**classical.symbol_values, "G": count}
        return DUMMIES_IN_DISPUTE if any(hypothesis.pair.is_nested) else replace(classical, symbol_values=symbol_values)
    if isinstance(wald := _compute_cr1_wald(hypothesis, hypothesis.added_basis), Unavailable):
        return wald
    p_value = float(scipy.special.fdtrc(q, count - 1, wald / q))
    return DirectionResult(wald / q, p_value, (q, count - 1), {"W": wald, "q": q, "G": count})


def are_dummies_in_dispute(hypothesis: Hypothesis) -> bool:
    """Check whether no cluster-robust test can judge what the alternative adds.

    Parameters
    ----------
    hypothesis
        The null and the alternative model.

    Returns
    -------
    bool
        Whether the rows have a group, and the alternative adds its dummies or an absorbed factor.
    """
    if hypothesis.pair.structure.group_codes is None:
        return False
    return hypothesis.adds_absorbed_levels or ClusterSums(hypothesis).has_disputed_dummies


def _compute_cr1_wald(hypothesis: Hypothesis, tested_basis: FloatArray) -> float | Unavailable:
    if not (count := hypothesis.pair.structure.group_count):
        return NO_GROUP
    if are_dummies_in_dispute(hypothesis):
        return DUMMIES_IN_DISPUTE
    if (wald := ClusterSums(hypothesis).compute_wald(tested_basis)) is None:
        return TOO_FEW_CLUSTERS
    return wald * (count - 1) / count * (hypothesis.null.df - len(tested_basis)) / (hypothesis.n - 1)


def draw_webb_weights(rng: np.random.Generator, draw_count: int, cluster_count: int) -> FloatArray:
    """Draw from Webb's six-point distribution, which has mean 0 and variance 1.

    Parameters
    ----------
    rng
        The random stream.
    draw_count, cluster_count
        The shape of the result.

    Returns
    -------
    ndarray of float32, shape (draw_count, cluster_count)
        Independent weights.
    """
    size = draw_count * cluster_count
    indices = rng.integers(len(_WEIGHT_QUADRUPLES), size=-(-size // 4), dtype=np.uint16)
    return _WEIGHT_QUADRUPLES.take(indices, axis=0).ravel()[:size].reshape(draw_count, cluster_count)


def build_cluster_distribution(hypothesis: Hypothesis, statistic: str) -> NullDistribution:
    """Build the restricted wild cluster bootstrap, in which one weight multiplies all of a cluster's null residuals.

    Parameters
    ----------
    hypothesis
        A hypothesis for which the cluster-robust test has a result.
    statistic
        "F" tests every added column. "t" tests the J or PE column, which each draw refits.

    Returns
    -------
    NullDistribution
        Of `statistic`. The cost of a draw is independent of n.
    """
    if are_dummies_in_dispute(hypothesis):
        classical = analytic.run_encompassing_test(hypothesis)
        assert isinstance(classical, DirectionResult)
        q, df = classical.df
        return NullDistribution({"F": classical.statistic}, lambda rng, count: {"F": rng.f(q, df, count)}, 2_500)
    sums, sample, added_basis = ClusterSums(hypothesis), hypothesis.sample, hypothesis.added_basis
    if sums.cluster_count > MAX_SIMULATED_ROWS:
        scores = sums.scale * (added_basis @ sums.scores if statistic == "F" else sums.scores)
        build_distribution = build_reduced_f_distribution if statistic == "F" else build_reduced_t_distribution
        return build_distribution(hypothesis, scores @ scores.T)

    row_basis, (q, dimension) = hypothesis.pair.row_basis, added_basis.shape
    scores, added_scores = sums.scores.T.astype(np.float32), (added_basis @ sums.scores).astype(np.float32)
    products = np.hstack([sums.sum_rows(row_basis * added) for added in added_basis @ row_basis]).astype(np.float32)

    def compute_added_scores(weights: FloatArray, explained: FloatArray) -> FloatArray:
        """Sum each added vector times the drawn errors less their `explained` part; shape (draws, q, G)."""
        result = (explained.astype(np.float32, copy=False) @ products).reshape(len(weights), q, -1)
        return np.subtract(weights[:, None] * added_scores, result, out=result)

    if statistic == "t" and q > 1:
        wald = sums.compute_wald(normalise_vectors(hypothesis.added_column)[None])

        def draw_walds(weights: FloatArray) -> FloatArray:
            errors = weights @ scores
            simulated = replace(sample, y=sample.fitted + sums.scale * errors)
            direction, residuals = normalise_vectors(simulated.j_column), simulated.residuals / sums.scale
            slope = np.vecdot(direction, residuals)
            cluster_scores = compute_added_scores(weights, errors - residuals + direction * slope[:, None])
            combination = (direction @ added_basis.T).astype(np.float32)[:, None]
            return compute_quadratic_forms(slope[:, None], combination @ cluster_scores)
    else:
        wald = sums.compute_wald(added_basis if statistic == "F" else normalise_vectors(hypothesis.added_column)[None])
        fitted_basis = np.vstack([sample.null.basis, added_basis])
        fitted_scores = (scores @ fitted_basis.T @ fitted_basis).astype(np.float32)

        def draw_walds(weights: FloatArray) -> FloatArray:
            cluster_scores = compute_added_scores(weights, weights @ fitted_scores)
            return compute_quadratic_forms(weights @ added_scores.T, cluster_scores)

    assert wald is not None
    return NullDistribution(
        {statistic: wald},
        lambda rng, count: {statistic: draw_walds(draw_webb_weights(rng, count, sums.cluster_count))},
        get_block_size(max(dimension, q * sums.cluster_count // 2)),
    )
