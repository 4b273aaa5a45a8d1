"""The tree of decisions, one term at a time, on batches of triangular factors.

A node holds R from the QR of the undecided columns and the response, given its included terms.
Including the next term deletes its rows and columns. Excluding it updates the remaining factor with its rows.
R'R is the Schur complement of the cross-products, but R keeps the digits that squaring would lose
on near-perfect fits and nearly collinear terms. Nodes are on the last axis of every array.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

import numpy as np

from nnsel_gui.core.arrays import FloatArray, IntArray
from nnsel_gui.core.linear_model.factorization import RANK_TOLERANCE
from nnsel_gui.core.model_search.space import BatchIndex, SearchSpace

_MIN_PIVOT = 1e-150  # a floor for pivots, whose square does not underflow
_MIN_VECTORISED_NODES = 24  # for fewer nodes, LAPACK on each is faster than vectorised reflections


@dataclass(frozen=True)
class NodeBatch:
    """Nodes of one level. `masks` and `p` have shape (nodes,), and `matrices` (size, size, nodes)."""

    level: int  # how many free terms are decided
    masks: IntArray  # the included terms
    p: IntArray
    matrices: FloatArray

    def __len__(self) -> int:
        return len(self.p)

    def __getitem__(self, selection: BatchIndex) -> NodeBatch:
        return NodeBatch(self.level, self.masks[selection], self.p[selection], select_nodes(self.matrices, selection))

    def split_in_half(self) -> tuple[NodeBatch, NodeBatch]:
        """Return views of the first and second halves."""
        return self[: len(self) // 2], self[len(self) // 2 :]


class SearchTree:
    """A binary tree whose levels each include or exclude one term.

    Parameters
    ----------
    space
        The subsets.
    order
        The index in `space.free_terms` of the term decided at each level.
    """

    def __init__(self, space: SearchSpace, order: Sequence[int]) -> None:
        self.space, self.order, self.depth = space, list(order), len(order)
        self.term_widths = [len(space.free_terms[term].columns) for term in order]
        self._decided_masks = [0, *accumulate(1 << term for term in self.order)]
        full_fit = space.full_fit
        # The design's index of each of the tree's columns, with the intercept at 0.
        terms = [*space.forced_terms, *(space.free_terms[term] for term in order)]
        self.design_indices = [0] * full_fit.design.has_intercept + [1 + index for t in terms for index in t.columns]
        coordinates, scales, self._pivot_tolerance = _standardise_columns(space)
        self.coefficient_scales = scales[self.design_indices]
        self.is_collinear = bool(full_fit.aliased_labels)
        self._columns = coordinates[:, self.design_indices]
        r_factor = _compute_r_factors(coordinates[:, [*self.design_indices, -1], None])
        fixed_count = len(self.design_indices) - sum(self.term_widths)  # columns that every subset has
        p = np.full(1, self._eliminate_aliased(r_factor, fixed_count), np.intp)
        self.fixed_rows = r_factor[:fixed_count]
        self.root = NodeBatch(0, np.zeros(1, np.int64), p, r_factor[fixed_count:, fixed_count:])

    def find_feasible_branches(self, nodes: NodeBatch) -> tuple[BatchIndex, BatchIndex]:
        """Return the indices of the `nodes` that may include the next term, and of those that may exclude it."""
        return self.space.find_feasible_branches(nodes.masks, self.order[nodes.level], self._decided_masks[nodes.level])

    def build_children(self, nodes: NodeBatch, include: BatchIndex, exclude: BatchIndex) -> NodeBatch:
        """Decide the next term. With collinear terms, this modifies `nodes.matrices`.

        Parameters
        ----------
        nodes
            The parents.
        include, exclude
            The result of `find_feasible_branches`.

        Returns
        -------
        NodeBatch
            The children that include the term, then those that exclude it.
        """
        width, r_factors = self.term_widths[nodes.level], nodes.matrices
        included_p = (nodes.p + self._eliminate_aliased(r_factors, width))[include]
        trailing = r_factors[width:, width:]
        child_factors = np.concatenate([select_nodes(trailing, include), select_nodes(trailing, exclude)], axis=-1)
        _update_r_factors(child_factors[..., len(included_p) :], select_nodes(r_factors[:width, width:], exclude))
        p = np.concatenate([included_p, nodes.p[exclude]])
        return NodeBatch(nodes.level + 1, self.compute_child_masks(nodes, include, exclude), p, child_factors)

    def compute_child_masks(self, nodes: NodeBatch, include: BatchIndex, exclude: BatchIndex) -> IntArray:
        """Compute the bit masks of the next level.

        Parameters
        ----------
        nodes
            The parents.
        include, exclude
            The result of `find_feasible_branches`.

        Returns
        -------
        (children,)
            Masks in the order of `build_children`.
        """
        bit = 1 << self.order[nodes.level]
        return np.concatenate([nodes.masks[include] | bit, nodes.masks[exclude]])

    def find_collinear_columns(self) -> IntArray:
        """Return the design indices of the columns that are linear combinations of the others."""
        if not self.is_collinear:
            return np.empty(0, np.intp)
        null_space = np.linalg.svd(self._columns)[2][self.space.full_fit.p :]
        return np.array(self.design_indices)[np.abs(null_space).max(axis=0) > 1e-6]

    def _eliminate_aliased(self, r_factors: FloatArray, width: int) -> int | IntArray:
        """Return the rank of the first `width` columns, merging each aliased row into the later ones in place."""
        if not self.is_collinear:
            return width
        rank = np.full(r_factors.shape[-1], width)
        for index in range(width):
            if len(aliased := np.flatnonzero(r_factors[index, index] <= self._pivot_tolerance)):
                trailing = select_nodes(r_factors[index:, index + 1 :], aliased)
                _update_r_factors(trailing[1:], trailing[:1])
                trailing[0] = 0
                r_factors[index:, index + 1 :, aliased] = trailing
                r_factors[index, index, aliased] = np.inf  # so that its coefficient comes out as 0
                rank[aliased] -= 1
        return rank


def order_by_forward_selection(space: SearchSpace) -> list[int]:
    """Order the terms by forward selection, which speeds up a search without changing its result.

    Parameters
    ----------
    space
        The subsets.

    Returns
    -------
    list
        Indices into `space.free_terms`, first selected first.
    """
    tree = SearchTree(space, range(len(space.free_terms)))
    r_factor, column_terms = tree.root.matrices[..., 0], np.repeat(tree.order, tree.term_widths)
    gram, is_candidate, order = r_factor.T @ r_factor, np.ones(len(column_terms), bool), []
    for _ in tree.order:
        pivots = np.abs(gram.diagonal()[:-1]) + 1e-9  # so that an aliased column gains nothing
        best = np.where(is_candidate, gram[-1, :-1] ** 2 / pivots, -1).argmax()
        gram -= gram[best, :, None] * (gram[best] / pivots[best])
        is_candidate[column_terms == column_terms[best]] = False
        order.append(int(column_terms[best]))
    return order


def select_nodes(array: FloatArray, selection: BatchIndex) -> FloatArray:
    """Index the last axis of `array` by `selection`, keeping that axis contiguous."""
    return array[..., selection] if isinstance(selection, slice) else array.take(selection, axis=-1)


def _standardise_columns(space: SearchSpace) -> tuple[FloatArray, FloatArray, float]:
    """Return coordinates, coefficient scales and the pivot tolerance.

    The coordinates are those of the constant, the columns scaled to unit norm, and the response. The scales convert
    their coefficients to the design's.
    """
    full_fit, factorization = space.full_fit, space.full_fit.factorization
    indices = [factorization.get_column_index(column) for column in full_fit.design.columns]
    columns = factorization.get_uncentred_coordinates([0, *indices])
    varying = columns[1:] if full_fit.design.has_intercept else columns
    norms = np.linalg.norm(varying, axis=0)
    is_constant = norms <= RANK_TOLERANCE
    varying[:, is_constant], norms[is_constant] = 0, 1
    scales = 1 / (norms * factorization.norms[[0, *indices]] * full_fit.scale)
    tolerance = min(10 * RANK_TOLERANCE / norms.min(), 1e-5)
    return np.column_stack([columns / norms, full_fit.coordinates]), scales, tolerance


def _compute_r_factors(matrices: FloatArray) -> FloatArray:
    """Return each matrix's square R, with a positive diagonal."""
    reduced = np.asarray(np.linalg.qr(matrices.transpose(2, 0, 1), mode="r")).transpose(1, 2, 0)
    r_factors = np.zeros((reduced.shape[1], *reduced.shape[1:]))
    r_factors[: len(reduced)] = reduced
    pivots = np.einsum("iib->ib", r_factors)
    r_factors *= np.copysign(1.0, pivots)[:, None]
    np.maximum(pivots, _MIN_PIVOT, out=pivots)
    return r_factors


def _update_r_factors(r_factors: FloatArray, rows: FloatArray) -> None:
    """Add the cross-products of `rows` to those of `r_factors`, in place, by Householder reflections."""
    if r_factors.shape[-1] < _MIN_VECTORISED_NODES:
        r_factors[:] = _compute_r_factors(np.concatenate([r_factors, rows]))
        return
    for index, row in enumerate(r_factors):
        pivot, old_row, leading, rows = row[index], row[index + 1 :], rows[:, :1], rows[:, 1:]
        norm = _sum_products(leading, leading)[0]
        norm += pivot * pivot
        np.sqrt(norm, out=norm)
        if len(old_row):
            new_row = _sum_products(leading, rows)
            new_row += pivot * old_row
            new_row /= norm
            old_row += new_row
            rows = rows - leading / (pivot + norm) * old_row
            old_row[:] = new_row
        pivot[:] = norm


def _sum_products(leading: FloatArray, rows: FloatArray) -> FloatArray:
    return leading[0] * rows[0] if len(rows) == 1 else np.einsum("wb,wjb->jb", leading[:, 0], rows)
