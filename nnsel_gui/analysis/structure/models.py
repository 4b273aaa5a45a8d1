"""What structure detection needs to know about the models: their columns, their union and their shared terms."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from nnsel_gui.core.arrays import FloatArray, IntArray
from nnsel_gui.core.hypothesis_tests.lags import find_response_lags
from nnsel_gui.core.linear_model.comparison import Comparison
from nnsel_gui.core.linear_model.dependence import Residuals
from nnsel_gui.core.linear_model.fit import Fit
from nnsel_gui.core.scaling import compute_norms
from nnsel_gui.data.dataset import Dataset
from nnsel_gui.data.expressions.syntax import Call, Name, Node, walk_tree
from nnsel_gui.data.group_columns import encode_levels
from nnsel_gui.formula.dependencies import DependencyResolver
from nnsel_gui.formula.sample import EstimationSample

_MIN_DF = 5
_MAX_DIRECTION_COUNT = 64


class ModelSet:
    """The models `indices` of a comparison; by default all."""

    def __init__(
        self, data: Dataset, sample: EstimationSample, comparison: Comparison, indices: Sequence[int] | None = None
    ) -> None:
        self.data, self.sample, self.comparison = data, sample, comparison
        # The best fit comes first, so that the union explains its response whatever the order of the models.
        self.indices = sorted(indices or range(len(comparison.fits)), key=lambda index: comparison.fits[index].rss)
        self._resolver = DependencyResolver(data.table, data.overlay.definitions)

    def select_models(self, indices: Sequence[int]) -> ModelSet:
        return ModelSet(self.data, self.sample, self.comparison, indices)

    @cached_property
    def union(self) -> Fit:
        return self.comparison.fit_union(self.indices)

    @cached_property
    def residuals(self) -> Residuals | None:
        """Those of the encompassing model, or None if they are too few to test."""
        return None if self.union.is_perfect or self.union.df < _MIN_DF else Residuals.from_fit(self.union)

    @cached_property
    def shared_residuals(self) -> Residuals:
        """Those of the model of the columns that are not in dispute."""
        return Residuals.from_fit(self._shared_fit)

    @cached_property
    def _shared_fit(self) -> Fit:
        design, disputed = self.union.design, set(map(id, self._disputed_columns))
        kept = [index for index, column in enumerate(design.columns) if id(column) not in disputed]
        columns, labels = tuple(design.columns[i] for i in kept), tuple(design.labels[i] for i in kept)
        shared = replace(
            design,
            columns=columns,
            labels=labels,
            terms=(),
            has_intercept=design.has_intercept or self.union.has_constant,
        )
        return Fit(self.comparison.factorization, shared, self.union.target, self.union.scale)

    def iter_shared_directions(self) -> Iterator[FloatArray]:
        """Yield the unit vector that each shared column adds to the other shared ones."""
        fit = self._shared_fit
        for row in np.linalg.inv(fit.r_matrix)[int(fit.design.has_intercept) :][:_MAX_DIRECTION_COUNT]:
            yield row / compute_norms(row[None], axis=1) @ self.shared_residuals.basis

    def iter_disputed_directions(self) -> Iterator[FloatArray]:
        """Yield the unit vector that each disputed column adds to the shared ones."""
        directions = map(self.shared_residuals.compute_direction, self._disputed_columns[:_MAX_DIRECTION_COUNT])
        return (direction for direction in directions if direction is not None)

    @cached_property
    def _disputed_columns(self) -> list[FloatArray]:
        """The columns that some model lacks, or all of them if the models have the same ones."""
        column_ids = [set(map(id, self.comparison.fits[index].design.columns)) for index in self.indices]
        shared, columns = set.intersection(*column_ids), list(self.union.design.columns)
        return [column for column in columns if id(column) not in shared] or columns

    @cached_property
    def response_names(self) -> frozenset[str]:
        """The table's columns that a response uses."""
        return self._find_names([self.sample.design_specs[index].formula.response for index in self.indices])

    @cached_property
    def predictor_names(self) -> frozenset[str]:
        """The table's columns that a right side uses."""
        return self._find_names(self._variables)

    @cached_property
    def has_lag_term(self) -> bool:
        """Whether a formula, or a computed column that it uses, has lag() or diff()."""
        nodes = [*self._variables, *(self.sample.design_specs[index].formula.response for index in self.indices)]
        return any(lag for node in nodes for _, lag in self._resolver.find_dependencies(node))

    @cached_property
    def has_lag(self) -> bool:
        """Whether a model has a lag term, or a column of the file that repeats the response some rows later."""
        return self.has_lag_term or bool(find_response_lags(self.union, self.sample.positions))

    def find_models_with_dummies(self, codes: IntArray) -> frozenset[int]:
        """Find the models that have a factor each of whose levels lies within one level of `codes`."""
        spans_codes: dict[str, bool] = {}

        def is_refinement(name: str) -> bool:
            if name not in spans_codes:
                levels = encode_levels(self.data.table.by_name[name], self.sample.rows)
                code_by_level = np.zeros(int(levels.max()) + 1, codes.dtype)
                code_by_level[levels] = codes
                spans_codes[name] = np.array_equal(code_by_level[levels], codes)
            return spans_codes[name]

        return frozenset(index for index in self.indices if any(map(is_refinement, self.get_factor_names(index))))

    def get_factor_names(self, model_index: int) -> list[str]:
        """Return the table's columns that are main effects of a model, as factors."""
        names = []
        for term in self.sample.design_specs[model_index].formula.terms:
            match tuple(term):
                case (Name(name),) if (column := self.data.table.by_name.get(name)) and column.kind == "factor":
                    names.append(name)
                case (Call("factor" | "as.factor" | "relevel", (Name(name), *_)),) if name in self.data.table.by_name:
                    names.append(name)
        return names

    @cached_property
    def _variables(self) -> list[Node]:
        specs = self.sample.design_specs
        return list(dict.fromkeys(node for index in self.indices for node in specs[index].formula.variables))

    def _find_names(self, nodes: Collection[Node]) -> frozenset[str]:
        direct = {subtree.name for node in nodes for subtree in walk_tree(node) if isinstance(subtree, Name)}
        return frozenset(direct | {name for node in nodes for name, _ in self._resolver.find_dependencies(node)})
