"""Which subsets of a model's terms are searched. A subset is a bit mask over the free terms."""

import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from nnsel_gui.core.arrays import IntArray
from nnsel_gui.core.errors import InputError
from nnsel_gui.core.linear_model.comparison import Comparison
from nnsel_gui.core.linear_model.design import Term
from nnsel_gui.core.linear_model.fit import Fit
from nnsel_gui.i18n import Message

MAX_TERM_COUNT = 60
type BatchIndex = slice | IntArray  # selects nodes of a batch
FULL_SLICE = slice(None)


class SearchSpace:
    """The admissible subsets of one model's terms.

    Parameters
    ----------
    comparison
        Its first fit is the full model.
    forced
        The labels of the terms that every subset includes.
    dependencies
        By term label, the terms that must be included with it.
    max_terms
        The maximum number of free terms in a subset, or None for no limit.
    """

    def __init__(
        self,
        comparison: Comparison,
        forced: Collection[str] = (),
        dependencies: Mapping[str, Collection[str]] | None = None,
        max_terms: int | None = None,
    ) -> None:
        self.full_fit = full_fit = comparison.fits[0]
        self.terms, self.half_log_weight_sum = full_fit.design.terms, comparison.half_log_weight_sum
        dependencies = dependencies or {}
        required = _expand_dependencies(forced, dependencies)
        self.forced_terms = tuple(term for term in self.terms if term.label in required)
        self.free_terms = tuple(term for term in self.terms if term.label not in required)
        if not (term_count := len(self.free_terms)):
            raise InputError(Message("There is nothing to search: no term is free to enter or leave."))
        if term_count > MAX_TERM_COUNT:
            raise InputError(Message(t"At most {MAX_TERM_COUNT} terms can be searched, and there are {term_count}."))
        self.max_terms = term_count if max_terms is None else min(max_terms, term_count)
        bits = {term.label: 1 << index for index, term in enumerate(self.free_terms)}
        self._dependency_masks = [
            sum(bits.get(label, 0) for label in _expand_dependencies(dependencies.get(term.label, ()), dependencies))
            for term in self.free_terms
        ]
        self._dependent_masks = [
            sum(1 << other for other, mask in enumerate(self._dependency_masks) if mask and mask >> index & 1)
            for index in range(term_count)
        ]
        widths = sorted((len(term.columns) for term in self.free_terms), reverse=True)
        self.max_p = min(
            full_fit.p, full_fit.design.has_intercept + len(full_fit.design.columns) - sum(widths[self.max_terms :])
        )

    @property
    def subset_count(self) -> int:
        """The number of subsets within `max_terms`, including those that violate a dependency."""
        return sum(math.comb(len(self.free_terms), size) for size in range(self.max_terms + 1))

    def find_feasible_branches(
        self, masks: IntArray, term_index: int, decided_mask: int
    ) -> tuple[BatchIndex, BatchIndex]:
        """Find the partial subsets that may include a term, and those that may exclude it.

        Parameters
        ----------
        masks : (nodes,)
            The terms included so far.
        term_index
            The index of the term in `free_terms`.
        decided_mask
            The terms included or excluded so far.

        Returns
        -------
        can_include, can_exclude
            Indices into `masks`.
        """
        can_include: BatchIndex = FULL_SLICE
        dependencies, dependents = self._dependency_masks[term_index], self._dependent_masks[term_index] & decided_mask
        if dependencies or decided_mask.bit_count() >= self.max_terms:
            within_limit = np.bitwise_count(masks | (dependencies | 1 << term_index)) <= self.max_terms
            can_include = np.flatnonzero(within_limit & (~masks & (dependencies & decided_mask) == 0))
        return can_include, np.flatnonzero(masks & dependents == 0) if dependents else FULL_SLICE

    def get_terms(self, subset: int) -> tuple[Term, ...]:
        """Return the forced terms and those in the bit mask `subset`, in the design's order."""
        excluded = {term.label for index, term in enumerate(self.free_terms) if not subset >> index & 1}
        return tuple(term for term in self.terms if term.label not in excluded)

    def fit_subset(self, subset: int) -> Fit:
        """Fit one subset on the full model's factorisation.

        Parameters
        ----------
        subset
            A bit mask over `free_terms`.

        Returns
        -------
        Fit
            The fit of those terms and the forced ones.
        """
        full_fit, terms, columns = self.full_fit, [], list[int]()
        for term in self.get_terms(subset):
            indices = range(len(columns), len(columns) + len(term.columns))
            terms.append(Term(term.label, tuple(indices), term.components))
            columns += term.columns
        design = replace(
            full_fit.design,
            columns=tuple(full_fit.design.columns[index] for index in columns),
            labels=tuple(full_fit.design.labels[index] for index in columns),
            terms=tuple(terms),
        )
        return Fit(full_fit.factorization, design, full_fit.target, full_fit.scale)


def find_term_hierarchy(terms: Sequence[Term]) -> dict[str, set[str]]:
    """Find the lower-order terms of each interaction.

    Parameters
    ----------
    terms
        The terms of a design.

    Returns
    -------
    dict
        By term label, the labels of the terms whose components are a proper subset of its own.
    """
    return {term.label: {lower.label for lower in terms if lower.components < term.components} for term in terms}


def _expand_dependencies(labels: Iterable[str], dependencies: Mapping[str, Collection[str]]) -> set[str]:
    visited, stack = set(), list(labels)
    while stack:
        if (label := stack.pop()) not in visited:
            visited.add(label)
            stack += dependencies.get(label, ())
    return visited
