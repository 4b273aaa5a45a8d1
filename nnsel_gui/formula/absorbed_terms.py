"""Selects the terms that are absorbed instead of being coded as dummies, and encodes their levels."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from nnsel_gui.core.arrays import IntArray
from nnsel_gui.core.linear_model.design import Factor
from nnsel_gui.data.expressions.syntax import Node
from nnsel_gui.formula.coding import Coding, ColumnBuilder
from nnsel_gui.formula.formula import format_term

# A term is absorbed if it has more levels than this,
MAX_DUMMY_LEVELS = 200
# or if it has more than this and its dummies would have over `_MAX_DUMMY_CELLS` cells.
_MAX_LARGE_SAMPLE_DUMMY_LEVELS = 50
_MAX_DUMMY_CELLS = 10_000_000
# Up to this many rows nothing is absorbed: dummies are cheap, and the tests simulate every row.
MAX_UNABSORBED_ROWS = 250


@dataclass(frozen=True, eq=False)
class AbsorbedTerm:
    """A factor, or an interaction of factors whose levels are the combinations that occur."""

    nodes: tuple[Node, ...]
    factor: Factor
    cells: IntArray  # ascending; for each level, its value of `ColumnBuilder.encode_cells`

    def encode_levels(self, builder: ColumnBuilder) -> IntArray:
        """Return the level of each of the builder's rows, or −1 if it is missing or did not occur."""
        cells = builder.encode_cells(self.nodes)
        codes = np.minimum(self.cells.searchsorted(cells), len(self.cells) - 1)
        return np.where(self.cells[codes] == cells, codes, -1)


class TermAbsorber:
    """Builds each distinct absorbed term once, and shares it among models."""

    def __init__(self, builder: ColumnBuilder, codings: Mapping[Node, Coding], row_count: int) -> None:
        self._builder, self._row_count = builder, row_count
        self._level_counts = {node: len(coding) for node, coding in codings.items() if isinstance(coding, tuple)}
        self._terms: dict[frozenset[Node], AbsorbedTerm | None] = {}

    def select_terms(self, terms: Sequence[tuple[Node, ...]]) -> tuple[AbsorbedTerm, ...]:
        """Select those of a model's `terms` to absorb, omitting any that is marginal to another of them."""
        for nodes in terms:
            if frozenset(nodes) not in self._terms:
                self._terms[frozenset(nodes)] = self._build_term(nodes)
        selected = [term for nodes in terms if (term := self._terms[frozenset(nodes)])]
        return tuple(term for term in selected if not any({*term.nodes} < {*other.nodes} for other in selected))

    def _build_term(self, nodes: tuple[Node, ...]) -> AbsorbedTerm | None:
        cell_count, row_count = math.prod(self._level_counts.get(node, 0) for node in nodes), self._row_count
        is_large = cell_count > MAX_DUMMY_LEVELS or (
            cell_count > _MAX_LARGE_SAMPLE_DUMMY_LEVELS and cell_count * row_count > _MAX_DUMMY_CELLS
        )
        if not is_large or row_count <= MAX_UNABSORBED_ROWS or cell_count > np.iinfo(np.intp).max:
            return None
        codes = self._builder.encode_cells(nodes)
        cells, codes = (np.arange(cell_count), codes) if len(nodes) == 1 else np.unique(codes, return_inverse=True)
        if len(cells) == row_count:  # an identifier of the rows, which the column limit reports
            return None
        return AbsorbedTerm(nodes, Factor(format_term(nodes), codes, len(cells)), cells)
