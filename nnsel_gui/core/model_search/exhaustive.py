"""Enumerate every subset. Scores are computed at the leaves, and averages are accumulated towards the root."""

import math
from collections.abc import Generator, Iterator
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np

from nnsel_gui.core.arrays import FloatArray, IntArray
from nnsel_gui.core.methods import Method, register_method
from nnsel_gui.core.model_search.ranking import SubsetLoss, TopSubsets, get_log_marginal_scale
from nnsel_gui.core.model_search.space import BatchIndex
from nnsel_gui.core.model_search.tree import NodeBatch, SearchTree, select_nodes
from nnsel_gui.core.progress import Step
from nnsel_gui.i18n import Message

type ModelPrior = Literal["beta-binomial", "uniform"]
_CACHE_ELEMENT_COUNT = 1 << 17
# 2³⁰ subsets whose log weights are this far below the maximum have a total relative weight of 2e-13.
_LOG_WEIGHT_CUTOFF = 50.0

_WEIGHT_FORMULA = r"w_S = \frac{m_S\, \pi_S}{\sum_T m_T\, \pi_T}"
_TRUE_MODEL_ASSUMPTION = Message(
    "One of the subsets is the true model. m is a subset's marginal likelihood, or exp(−criterion/2), and π its prior "
    "probability."
)
INCLUSION_PROBABILITY = register_method(
    Method(
        id="inclusion_probability",
        label=Message("Inclusion probability"),
        formula=r"P(j) = \sum_{S \ni j} w_S, \quad " + _WEIGHT_FORMULA,
        interpretation=Message(
            "The total posterior probability of the subsets that include this term. Correlated terms share it, so "
            "each may be low when one of them is needed."
        ),
        assumptions=_TRUE_MODEL_ASSUMPTION,
        references="Hoeting, J. A., Madigan, D., Raftery, A. E. and Volinsky, C. T. (1999). Bayesian "
        "model averaging: a tutorial. Statistical Science, 14, 382–417.",
        software_notes=Message(
            'It equals the PIP of R\'s BMS package under the g-prior, with mprior = "random" for the beta-binomial.'
        ),
        runs_by_default=False,
    )
)
AVERAGED_COEFFICIENT = register_method(
    Method(
        id="averaged_coefficient",
        label=Message("Model-averaged coefficient"),
        formula=r"\bar{b} = \sum_S w_S\, b_S, \quad " + _WEIGHT_FORMULA + "\n"
        r"\mathrm{SE}^2 = \sum_S w_S \left(\mathrm{SE}_S^2 + (b_S - \bar{b})^2\right)",
        interpretation=Message(
            "The least-squares coefficient averaged over all the subsets, as zero in those that exclude it. So the "
            "coefficient of a term with a low inclusion probability shrinks towards zero."
        ),
        assumptions=_TRUE_MODEL_ASSUMPTION,
        references="Raftery, A. E. (1995). Bayesian model selection in social research. "
        "Sociological Methodology, 25, 111–163.",
        software_notes=Message("R's BMS package also shrinks each slope by g/(1 + g)."),
        runs_by_default=False,
    )
)


@dataclass(frozen=True)
class ModelAverages:
    """Averages over all the subsets, weighted by their posterior probabilities."""

    inclusion_probabilities: FloatArray  # for each free term
    # For the intercept and then each column of the design. NaN for a collinear column.
    coefficients: FloatArray
    standard_errors: FloatArray
    log_normaliser: float  # of the subsets' weights, as `ExhaustiveSearch.compute_log_weights` gives them
    min_rss: FloatArray  # for each p; infinite where no subset has that size
    subset_count: int


class _Moments(NamedTuple):
    """For each node, averages over the subsets below it, for the columns it has not decided."""

    weight: FloatArray  # in units of exp(ExhaustiveSearch._max_log_weight) at the time of summation
    mse: FloatArray
    mean: FloatArray
    covariance: FloatArray  # within and between the subsets


type _Traversal = Generator[Step[ModelAverages], None, _Moments | None]  # None if every weight is negligible


class ExhaustiveSearch:
    """Scores every subset, and averages over them in constant memory.

    Parameters
    ----------
    tree
        The subsets, and the order of their terms.
    loss
        Ranks the subsets.
    weighting_loss
        Weights the subsets. Its score must have a log marginal scale.
    prior
        The prior over the subsets.
    top_subsets
        Receives the best subsets, in place.
    """

    def __init__(
        self, tree: SearchTree, loss: SubsetLoss, weighting_loss: SubsetLoss, prior: ModelPrior, top_subsets: TopSubsets
    ) -> None:
        self._tree, self._loss, self._weighting_loss, self._top_subsets = tree, loss, weighting_loss, top_subsets
        self._log_marginal_scale = get_log_marginal_scale(weighting_loss.score) or np.nan
        subsets_by_size = [float(math.comb(tree.depth, size)) for size in range(tree.depth + 1)]
        self._log_priors = -np.log(subsets_by_size) * (prior == "beta-binomial")
        self._max_log_weight, self._progress, self._subset_count = -np.inf, 0.0, 0
        self._inclusion_weights = np.zeros(tree.depth)
        self._min_rss = np.full(tree.space.full_fit.p + 1, np.inf)
        self._step = Step[ModelAverages](None, 0, tree.space.subset_count, Message("Scoring subsets"))

    def compute_log_weights(self, subsets: IntArray, losses: FloatArray) -> FloatArray:
        """Compute unnormalised log posterior probabilities.

        Parameters
        ----------
        subsets, losses : (subsets,)
            Bit masks, and their values of `weighting_loss`.

        Returns
        -------
        (subsets,)
            Log marginal likelihood plus log prior, up to a constant.
        """
        return self._log_priors.take(np.bitwise_count(subsets)) - self._log_marginal_scale * losses

    def iter_steps(self) -> Iterator[Step[ModelAverages]]:
        """Yield a step per batch of leaves. The last holds the averages, unless no subset has a weight."""
        tree = self._tree
        if (root_moments := (yield from self._visit_nodes(tree.root, 1.0))) is None:
            return
        moments = _back_substitute(root_moments, tree.fixed_rows)
        values = np.full((2, len(tree.space.full_fit.design.columns) + 1), np.nan)
        errors = np.sqrt(np.maximum(np.diag(moments.covariance[..., 0]), 0))
        values[:, tree.design_indices] = tree.coefficient_scales * [moments.mean[:, 0], errors]
        values[:, tree.find_collinear_columns()] = np.nan
        averages = ModelAverages(
            np.minimum(self._inclusion_weights / moments.weight, 1),
            coefficients=values[0],
            standard_errors=values[1],
            log_normaliser=self._max_log_weight + math.log(moments.weight[0]),
            min_rss=self._min_rss,
            subset_count=self._subset_count,
        )
        yield replace(self._step, result=averages, completed=self._step.total)

    def _visit_nodes(self, nodes: NodeBatch, fraction: float) -> _Traversal:
        """Visit the subsets below `nodes`, which are `fraction` of the search."""
        tree = self._tree
        if nodes.level == tree.depth or not len(nodes):
            self._progress += fraction
            yield replace(self._step, completed=int(self._progress * self._step.total))
            return self._score_leaves(nodes) if len(nodes) else None
        if nodes.matrices.size > _CACHE_ELEMENT_COUNT and len(nodes) > 1:
            return (yield from self._visit_halves(nodes, fraction))
        include, exclude = tree.find_feasible_branches(nodes)
        child_moments = yield from self._visit_nodes(tree.build_children(nodes, include, exclude), fraction)
        if child_moments is None:
            return None
        included_count = len(nodes.p[include])
        included = _scatter_moments(child_moments, slice(included_count), include, len(nodes))
        excluded = _scatter_moments(child_moments, slice(included_count, None), exclude, len(nodes))
        self._inclusion_weights[tree.order[nodes.level]] += included.weight.sum()
        rows = nodes.matrices[: tree.term_widths[nodes.level]]
        return _merge_moments(_back_substitute(included, rows), excluded)

    def _visit_halves(self, nodes: NodeBatch, fraction: float) -> _Traversal:
        left, right = nodes.split_in_half()
        first = yield from self._visit_nodes(left, fraction / 2)
        max_log_weight = self._max_log_weight
        second = yield from self._visit_nodes(right, fraction / 2)
        if first is None and second is None:
            return None
        if first is not None:
            first = first._replace(weight=first.weight * math.exp(max_log_weight - self._max_log_weight))
        column_count = len(nodes.matrices) - 1
        parts = (
            first or _create_zero_moments(column_count, len(left)),
            second or _create_zero_moments(column_count, len(right)),
        )
        return _Moments(*(np.concatenate(pair, axis=-1) for pair in zip(*parts, strict=True)))

    def _score_leaves(self, leaves: NodeBatch) -> _Moments | None:
        rss = np.square(leaves.matrices[0, 0])
        losses = self._loss.compute_losses(leaves.p, rss)
        self._top_subsets.add_candidates(leaves.masks, leaves.p, rss, losses)
        np.minimum.at(self._min_rss, leaves.p, rss)
        self._subset_count += len(leaves)
        if self._weighting_loss is not self._loss:
            losses = self._weighting_loss.compute_losses(leaves.p, rss)
        log_weights = self.compute_log_weights(leaves.masks, losses)
        max_log_weight = np.fmax.reduce(log_weights)
        if not max_log_weight > self._max_log_weight - _LOG_WEIGHT_CUTOFF:
            return None
        if max_log_weight > self._max_log_weight:
            self._inclusion_weights *= math.exp(self._max_log_weight - max_log_weight)
            self._max_log_weight = float(max_log_weight)
        # The floor replaces NaN, and avoids the slow arithmetic of numbers near underflow.
        weights = np.exp(np.fmax(log_weights - self._max_log_weight, -4 * _LOG_WEIGHT_CUTOFF))
        mse = rss / np.maximum(self._tree.space.full_fit.n - leaves.p, 1)
        return _Moments(weights, mse, np.empty((0, len(rss))), np.empty((0, 0, len(rss))))


def _create_zero_moments(column_count: int, node_count: int) -> _Moments:
    return _Moments(*(np.zeros((column_count,) * axes + (node_count,)) for axes in (0, 0, 1, 2)))


def _scatter_moments(children: _Moments, selection: slice, parents: BatchIndex, node_count: int) -> _Moments:
    """Move `children[selection]` to the indices `parents`, with zero weight at the other parents."""
    if isinstance(parents, slice):
        return _Moments(*(select_nodes(array, selection) for array in children))
    scattered = _create_zero_moments(len(children.mean), node_count)
    for target, array in zip(scattered, children, strict=True):
        target[..., parents] = select_nodes(array, selection)
    return scattered


def _back_substitute(moments: _Moments, rows: FloatArray) -> _Moments:
    """Extend `moments` to the columns with these `rows` of R, by back-substitution, which is linear."""
    width, size, node_count = len(rows), rows.shape[1] - 1, rows.shape[2]
    mean, covariance = np.empty((size, node_count)), np.empty((size, size, node_count))
    mean[width:], covariance[width:, width:] = moments.mean, moments.covariance
    for index in reversed(range(width)):
        trailing, reciprocal = slice(index + 1, size), 1 / rows[index, index]
        np.multiply(rows[index, -1], reciprocal, out=mean[index])
        np.multiply(moments.mse, np.square(reciprocal), out=covariance[index, index])
        if index + 1 < size:
            slopes = rows[index, trailing] * -reciprocal
            mean[index] += np.einsum("jb,jb->b", slopes, mean[trailing])
            cross_covariance = np.einsum("jb,jkb->kb", slopes, covariance[trailing, trailing])
            covariance[index, trailing] = covariance[trailing, index] = cross_covariance
            covariance[index, index] += np.einsum("jb,jb->b", slopes, cross_covariance)
    return _Moments(moments.weight, moments.mse, mean, covariance)


def _merge_moments(included: _Moments, excluded: _Moments) -> _Moments:
    """Pool both branches, with the term's coefficients 0 in `excluded`. Overwrites the arrays of `included`."""
    width = len(included.mean) - len(excluded.mean)
    weight = included.weight + excluded.weight
    reciprocal = 1 / (weight + 1e-300)
    included_weight, excluded_weight = included.weight * reciprocal, excluded.weight * reciprocal
    delta, covariance = included.mean, included.covariance
    delta[width:] -= excluded.mean
    covariance += delta[:, None] * (delta * excluded_weight)
    covariance *= included_weight
    covariance[width:, width:] += excluded.covariance * excluded_weight
    delta *= included_weight
    delta[width:] += excluded.mean
    return _Moments(weight, included_weight * included.mse + excluded_weight * excluded.mse, delta, covariance)
