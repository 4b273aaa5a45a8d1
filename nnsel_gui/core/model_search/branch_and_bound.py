"""The exact best subsets, by pruning the branches that can't contain one."""

from collections.abc import Iterator
from itertools import accumulate

import numpy as np

from nnsel_gui.core.arrays import FloatArray
from nnsel_gui.core.model_search.inverse_gram import InverseGramBrancher
from nnsel_gui.core.model_search.ranking import SubsetLoss, TopSubsets
from nnsel_gui.core.model_search.tree import NodeBatch, SearchTree
from nnsel_gui.core.progress import Step
from nnsel_gui.i18n import Message

_CACHE_ELEMENT_COUNT = 1 << 17
_BEAM_WIDTH = 32
_BATCHES_PER_STEP = 8
_PROGRESS_TOTAL = 1000  # progress is a fraction of the tree, since most subsets are never visited
_ACTIVITY = Message("Searching by branch and bound")


def iter_pruning_steps(tree: SearchTree, loss: SubsetLoss, top_subsets: TopSubsets) -> Iterator[Step[None]]:
    """Find the best subsets by branch and bound.

    Parameters
    ----------
    tree
        The subsets, and the order of their terms.
    loss
        Ranks the subsets.
    top_subsets
        Receives the best subsets, in place.

    Yields
    ------
    Step[None]
        The fraction of the tree that is visited or pruned.
    """
    brancher = InverseGramBrancher.from_tree(tree) or _QrBrancher(tree)
    min_rss = tree.root.matrices[-1, -1, 0] ** 2

    def add_leaves(leaves: NodeBatch) -> None:
        rss = brancher.get_rss(leaves)
        top_subsets.add_candidates(leaves.masks, leaves.p, rss, loss.compute_losses(leaves.p, rss))

    # The prefixes of the term order give the initial bounds.
    prefix_rss = np.cumsum(np.square(tree.root.matrices[::-1, -1, 0]))[::-1]
    prefix_widths = np.array([0, *accumulate(tree.term_widths)][: tree.space.max_terms + 1])
    losses = loss.compute_losses(
        np.minimum(tree.root.p + prefix_widths, tree.space.full_fit.p), prefix_rss[prefix_widths]
    )
    rss_bounds = loss.compute_rss_bounds(float(np.fmin.reduce(losses, initial=np.inf)), min_rss)

    # A beam search finds good incumbents, so that the exact pass can prune.
    nodes = brancher.root
    while nodes.level < tree.depth:
        nodes = brancher.expand_beam(nodes, rss_bounds, _BEAM_WIDTH + top_subsets.capacity)
        yield Step(None, 0, _PROGRESS_TOTAL, _ACTIVITY)
    add_leaves(nodes)

    stack, progress, threshold, batch_count = [(brancher.root, 1.0)], 0.0, np.nan, 0
    while stack:
        nodes, fraction = stack.pop()
        if top_subsets.threshold != threshold:
            threshold = top_subsets.threshold
            rss_bounds = loss.compute_rss_bounds(threshold, min_rss)
        if not len(nodes):
            progress += fraction
        elif nodes.level == tree.depth:
            add_leaves(nodes)
            progress += fraction
        elif nodes.matrices.size > _CACHE_ELEMENT_COUNT and len(nodes) > 1:
            stack += [(half, fraction / 2) for half in reversed(nodes.split_in_half())]
        else:
            stack.append((brancher.expand_and_prune(nodes, rss_bounds), fraction))
        if (batch_count := batch_count + 1) % _BATCHES_PER_STEP == 0 or not stack:
            yield Step(None, round(progress * _PROGRESS_TOTAL), _PROGRESS_TOTAL, _ACTIVITY)


class _QrBrancher:
    """The interface of `InverseGramBrancher` for any terms, however collinear, with a looser bound.

    No subset below a node has a lower RSS than the one that includes every undecided term.
    """

    def __init__(self, tree: SearchTree) -> None:
        self._tree, self.root = tree, tree.root

    def get_rss(self, nodes: NodeBatch) -> FloatArray:
        return np.square(nodes.matrices[-1, -1])

    def expand_and_prune(self, nodes: NodeBatch, rss_bounds: FloatArray) -> NodeBatch:
        children = self._build_children(nodes)
        suffix_max = np.maximum.accumulate(rss_bounds[::-1])[::-1]
        return children[np.flatnonzero(self.get_rss(children) <= suffix_max[children.p])]

    def expand_beam(self, nodes: NodeBatch, rss_bounds: FloatArray, beam_width: int) -> NodeBatch:
        children = self._build_children(nodes)
        current_rss = np.square(children.matrices[:, -1]).sum(axis=0)
        return children[np.argsort(-rss_bounds[children.p] / current_rss)[:beam_width]]

    def _build_children(self, nodes: NodeBatch) -> NodeBatch:
        copy = nodes[np.arange(len(nodes))]  # `build_children` writes in place, and the root is used twice
        return self._tree.build_children(copy, *self._tree.find_feasible_branches(nodes))
