"""Branching on the inverse Gram matrix, which gives tight lower bounds on the RSS.

A node represents the model with every term that it has not excluded. It holds
[[V, β], [β', −RSS]] for the undecided columns, where V is their block of (X'X)⁻¹, so leaving a
term out is a Schur complement. Leaving out further columns D adds β_D' V_DD⁻¹ β_D to the RSS.
Schur complements only shrink V, so M = λI − V stays positive for λ the largest eigenvalue that V
started with. For any vector u, the addition is then at least

    Σ_D (β + Mu)²/λ − u'Mu,

and the cheapest D of each size is found by sorting. u = 0 gives a first bound for free; a few steps
toward the best u give one that leaves far fewer nodes when the terms are correlated.
"""

from itertools import accumulate

import numpy as np

from nnsel_gui.core.arrays import FloatArray, IntArray
from nnsel_gui.core.model_search.tree import NodeBatch, SearchTree

_MAX_CONDITION_NUMBER = 1e8  # of the cross-products; keeps about eight digits
_MIN_NODES_TO_TIGHTEN = 24  # fewer nodes are faster to visit than to bound
_TIGHTENING_ITERATIONS = 4


class InverseGramBrancher:
    """Expands and prunes nodes, for well-conditioned terms.

    Parameters
    ----------
    tree
        The order of the terms.
    matrix : (columns + 1, columns + 1)
        The root's [[V, β], [β', −RSS]].
    """

    @classmethod
    def from_tree(cls, tree: SearchTree) -> InverseGramBrancher | None:
        """Create the brancher for `tree`, or return None if its terms are ill-conditioned."""
        r_factor = tree.root.matrices[..., 0]
        if not np.diag(r_factor)[:-1].min() > _MAX_CONDITION_NUMBER**-0.5:
            return None
        # Recoding each term to make its block of V the identity keeps λ small.
        dual = np.linalg.inv(r_factor[:-1, :-1])
        dual /= np.linalg.norm(dual, axis=1, keepdims=True)
        for end, width in zip(accumulate(tree.term_widths), tree.term_widths, strict=True):
            if width > 1:
                dual[end - width : end] = np.linalg.qr(dual[end - width : end].T)[0].T
        stacked = np.vstack([dual, r_factor[:-1, -1]])
        matrix = stacked @ stacked.T
        matrix[-1, -1] = -(r_factor[-1, -1] ** 2)
        eigenvalues = np.linalg.eigvalsh(matrix[:-1, :-1])
        return cls(tree, matrix) if eigenvalues[0] * _MAX_CONDITION_NUMBER > eigenvalues[-1] else None

    def __init__(self, tree: SearchTree, matrix: FloatArray) -> None:
        self._tree, self._min_rss = tree, -matrix[-1, -1]
        self.root = NodeBatch(0, tree.root.masks, tree.root.p, matrix[..., None])
        self._eigenvalues = [  # λ for the children of each level
            np.linalg.eigvalsh(matrix[start:-1, start:-1]).max(initial=1) + 1e-6
            for start in accumulate(tree.term_widths)
        ]
        column_terms = np.repeat(np.arange(tree.depth), tree.term_widths)
        # Spreads each term's cost evenly over its columns, since they leave together.
        self._term_averaging = (column_terms == column_terms[:, None]) / np.repeat(tree.term_widths, tree.term_widths)

    def get_rss(self, nodes: NodeBatch) -> FloatArray:
        """Return the RSS of each of `nodes` with all its undecided terms included."""
        return -nodes.matrices[-1, -1]

    def expand_beam(self, nodes: NodeBatch, rss_bounds: FloatArray, beam_width: int) -> NodeBatch:
        """Expand one level of a beam search.

        Parameters
        ----------
        nodes
            The parents.
        rss_bounds
            By p, the largest RSS that can still enter the best subsets.
        beam_width
            The number of children kept.

        Returns
        -------
        NodeBatch
            The children that would be best if the undecided terms were uncorrelated.
        """
        return self._build_children(nodes, rss_bounds, 1.0, beam_width)[0]

    def expand_and_prune(self, nodes: NodeBatch, rss_bounds: FloatArray) -> NodeBatch:
        """Expand one level of the exact search.

        Parameters
        ----------
        nodes
            The parents.
        rss_bounds
            By p, the largest RSS that can still enter the best subsets.

        Returns
        -------
        NodeBatch
            The children that may contain a subset within `rss_bounds`.
        """
        eigenvalue = self._eigenvalues[nodes.level]
        children, best_sizes = self._build_children(nodes, rss_bounds, eigenvalue)
        if len(children) < _MIN_NODES_TO_TIGHTEN or children.level == self._tree.depth:
            return children
        penalties = np.maximum(rss_bounds[best_sizes - 1] - rss_bounds[best_sizes], 0)
        last_rows = _tighten_bounds(children.matrices, eigenvalue, penalties)
        slack, _ = self._compute_slack(last_rows, children.p, rss_bounds, eigenvalue)
        return children[np.argsort(-slack)[: np.count_nonzero(slack >= 1)]]

    def _build_children(
        self, nodes: NodeBatch, rss_bounds: FloatArray, eigenvalue: float, beam_width: int | None = None
    ) -> tuple[NodeBatch, IntArray]:
        tree, width = self._tree, self._tree.term_widths[nodes.level]
        include, exclude = tree.find_feasible_branches(nodes)
        factors, trailing = _compute_schur_factors(nodes.matrices, width), nodes.matrices[width:, width:]
        # A child's bound needs only its last row, so pruned children are never completed.
        excluded_row = trailing[-1] - np.einsum("wjb,wb->jb", factors, factors[:, -1])
        last_rows = np.concatenate([trailing[-1][:, include], excluded_row[:, exclude]], axis=1)
        p = np.concatenate([nodes.p[include] + width, nodes.p[exclude]])
        slack, best_sizes = self._compute_slack(last_rows, p, rss_bounds, eigenvalue)
        retained = np.flatnonzero(slack >= 1) if beam_width is None else np.sort(np.argsort(-slack)[:beam_width])

        indices = np.arange(len(nodes))
        parents = np.concatenate([indices[include], indices[exclude]])[retained]
        included_count = np.searchsorted(retained, len(indices[include]))
        children, factors = trailing.take(parents, axis=-1), factors.take(parents[included_count:], axis=-1)
        children[..., included_count:] -= np.einsum("wib,wjb->ijb", factors, factors)
        masks = tree.compute_child_masks(nodes, include, exclude)[retained]
        return NodeBatch(nodes.level + 1, masks, p[retained], children), best_sizes[retained]

    def _compute_slack(
        self, last_rows: FloatArray, p: IntArray, rss_bounds: FloatArray, eigenvalue: float
    ) -> tuple[FloatArray, IntArray]:
        """Return each node's largest ratio of `rss_bounds` to its lower bound on the RSS, and the p that attains it."""
        column_count = len(last_rows) - 1
        costs = np.zeros((len(p), column_count + 1))
        np.square(last_rows[:-1].T, out=costs[:, 1:])
        if len(self._term_averaging) > self._tree.depth and column_count:
            costs[:, 1:] = costs[:, 1:] @ self._term_averaging[-column_count:, -column_count:]
        costs.sort(axis=1)
        costs[:, 0] = -eigenvalue * last_rows[-1]
        min_rss = np.maximum(costs.cumsum(axis=1), eigenvalue * self._min_rss)
        ratios = rss_bounds[p[:, None] + np.arange(column_count, -1, -1)] / min_rss
        excluded_counts = ratios.argmax(axis=1)
        return eigenvalue * ratios[np.arange(len(p)), excluded_counts], p + column_count - excluded_counts


def _compute_schur_factors(matrices: FloatArray, width: int) -> FloatArray:
    """Return F such that the Schur complement of the first `width` columns is the trailing block minus F'F."""
    rows = matrices[:width].copy()
    for index, row in enumerate(rows):
        if index:
            row -= np.einsum("wjb,wb->jb", rows[:index], rows[:index, index])
        row /= np.sqrt(row[index])
    return rows[:, width:]


def _tighten_bounds(matrices: FloatArray, eigenvalue: float, penalties: FloatArray) -> FloatArray:
    """Return [β + Mu, u'Mu − RSS] for a near-optimal u. `penalties` is the RSS that one column must save."""
    inverse, estimates = matrices[:-1, :-1], matrices[-1, :-1]
    diagonal = np.einsum("iib->ib", inverse)
    # Both are damped, since all coordinates are updated at once. They affect only the speed.
    threshold, damping = 0.92 * np.sqrt(eigenvalue * penalties), min(0.7, 1.5 / eigenvalue)
    u, partial_residuals = np.zeros_like(estimates), estimates
    for _ in range(_TIGHTENING_ITERATIONS):
        # Each coordinate's optimum, with the others fixed.
        magnitudes = np.abs(partial_residuals)
        optimum = np.minimum(magnitudes / diagonal, np.maximum(threshold - magnitudes, 0) / (eigenvalue - diagonal))
        u += damping * (np.copysign(optimum, partial_residuals) - u)
        product = np.einsum("ijb,jb->ib", inverse, u)
        partial_residuals = estimates - product + diagonal * u
    shift = eigenvalue * u - product
    return np.vstack([estimates + shift, matrices[-1, -1] + np.einsum("ib,ib->b", u, shift)])
