"""A study with its options and cached results. Only one thread uses a workspace."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any

from nnsel_gui.analysis.structure import Structure, decide_structure
from nnsel_gui.core.cache import ResultCache
from nnsel_gui.core.criteria.scores import Hyperparameters, Score, ScoreResult, iter_scoring_steps
from nnsel_gui.core.errors import InputError, NotApplicableError
from nnsel_gui.core.linear_model.comparison import Comparison
from nnsel_gui.core.linear_model.design import INTERCEPT, Design
from nnsel_gui.core.linear_model.row_structure import ErrorModel
from nnsel_gui.core.progress import Step, run_to_completion
from nnsel_gui.data.dataset import Dataset
from nnsel_gui.formula.sample import EstimationSample, build_sample
from nnsel_gui.i18n import Message, join_sentences
from nnsel_gui.study.common_settings import TUNING, build_tuning
from nnsel_gui.study.settings import Setting, StudyNames
from nnsel_gui.study.structure_settings import ERROR_MODEL, TIME_ORDER
from nnsel_gui.study.study import Study

_MAX_CACHE_SIZE = 64


class Workspace:
    """The input of every analysis.

    Parameters
    ----------
    study
        The data, models and settings.
    method_ids
        The methods to run, as in --methods. If it is empty, each page's settings choose them.
    previous
        A workspace whose cached results are reused if its data and models are the same.
    absorbs_factors
        Whether factors with many levels are absorbed. See `with_dummies`.
    """

    def __init__(
        self,
        study: Study,
        method_ids: frozenset[str] = frozenset(),
        previous: Workspace | None = None,
        absorbs_factors: bool = True,
    ) -> None:
        self.study, self.method_ids, self._absorbs_factors = study, method_ids, absorbs_factors
        self._shared_cache: ResultCache = ResultCache()
        if previous and (previous.study.data, previous.study.models) == (study.data, study.models):
            self._shared_cache = previous._shared_cache
        self._root_cache = self._shared_cache.get_partition(absorbs_factors)
        # The runs that have fallen back to dummies.
        self.dummy_run_keys: set[Hashable] = self._shared_cache.get_or_compute("dummy runs", set)
        # The group and time are part of the data, so these are the structure's only other inputs.
        self._structure_cache = self._root_cache.get_partition((study[ERROR_MODEL], study[TIME_ORDER]))
        # A key names every input other than the data, the models and the structure.
        self.cache = self._structure_cache.get_partition("analyses", _MAX_CACHE_SIZE)

    def __getitem__[T](self, setting: Setting[T]) -> T:
        return self.study[setting]

    @property
    def data(self) -> Dataset:
        if self.study.data is None:
            raise InputError(Message("Open a data file or an example first."))
        return self.study.data

    @property
    def sample(self) -> EstimationSample:
        return self._root_cache.get_or_compute("sample", self._build_sample)

    @property
    def comparison(self) -> Comparison:
        return self._root_cache.get_or_compute("comparison", self._fit_models)

    @property
    def structure(self) -> Structure:
        """The groups, time order and error model of the sample's rows."""
        return self._structure_cache.get_or_compute("structure", self._decide_structure)

    @property
    def adjusted_comparison(self) -> Comparison:
        """The models with the structure's trend and season added; `comparison` itself if it has neither."""
        if not self.structure.adjusted_for:
            return self.comparison
        return self._structure_cache.get_or_compute(
            "comparison", lambda: self._fit_designs(self.structure.rows.add_common_terms(self.sample.designs))
        )

    def with_dummies(self) -> Workspace:
        """Return a workspace in which no factor is absorbed: this one, if none is."""
        try:
            has_absorbed = self._absorbs_factors and any(design.absorbed for design in self.sample.designs)
        except InputError:  # the analysis reports it, if it uses the sample
            return self
        return Workspace(self.study, self.method_ids, self, absorbs_factors=False) if has_absorbed else self

    def _build_sample(self) -> EstimationSample:
        data, models = self.data, self.study.models
        if not models:
            raise InputError(Message("Add a model first."))
        try:
            return build_sample(data, {model.name: model.formula for model in models}, self._absorbs_factors)
        except InputError as error:
            if self._absorbs_factors:
                raise
            reason = Message("This page needs a column for each level of the factors that other pages absorb.")
            raise NotApplicableError(join_sentences(reason, error.message)) from error

    def _fit_models(self) -> Comparison:
        return self._fit_designs(self.sample.designs)

    def _fit_designs(self, designs: Sequence[Design]) -> Comparison:
        return Comparison(designs, self.sample.weights, self.sample.rows, self.sample.positions)

    def _decide_structure(self) -> Structure:
        error_model = None if self[ERROR_MODEL] == ERROR_MODEL.default else ErrorModel(self[ERROR_MODEL])
        return decide_structure(self.data, self.sample, self.comparison, error_model, self[TIME_ORDER])

    def iter_fit_steps(self) -> Iterator[Step[Any]]:
        """Build and fit the models and decide their structure, unless that is cached."""
        if "sample" not in self._root_cache:
            yield Step(None, activity=Message("Building the models"))
            self._root_cache.get_or_compute("sample", self._build_sample)
        if "comparison" not in self._root_cache:
            yield Step(None, activity=Message("Fitting"))
            self._root_cache.get_or_compute("comparison", self._fit_models)
        if "structure" not in self._structure_cache:
            yield Step(None, activity=Message("Finding the structure of the rows"))
            self._structure_cache.get_or_compute("structure", self._decide_structure)

    def require_multiple_models(self) -> Comparison:
        """The comparison, for analyses that mean nothing with one model."""
        if len(self.comparison.fits) < 2:
            raise NotApplicableError(Message("Add a second model to compare with."))
        return self.comparison

    @cached_property
    def tuning(self) -> Hyperparameters:
        return build_tuning(self)

    def compute_scores(self, scores: Iterable[Score]) -> dict[str, ScoreResult]:
        return run_to_completion(self.iter_score_steps(scores))

    def iter_score_steps(self, scores: Iterable[Score]) -> Iterator[Step[dict[str, ScoreResult]]]:
        """For scores that may pass over the rows, which can take a while."""
        yield from self.iter_fit_steps()
        scores = list(scores)
        cached: dict[str, ScoreResult] = self.cache.get_or_compute(("scores", *(self[s] for s in TUNING)), dict)
        if uncached := [score for score in scores if score.id not in cached]:
            for step in iter_scoring_steps(self.comparison, uncached, self.tuning):
                cached |= step.result or {}
                yield step.without_result()
        yield Step({score.id: cached[score.id] for score in scores})

    @property
    def model_names(self) -> tuple[str, ...]:
        return tuple(model.name for model in self.study.models)

    @property
    def colours(self) -> tuple[int, ...]:
        return tuple(model.colour for model in self.study.models)

    def get_names(self) -> StudyNames:
        labels = [label for fit in self.comparison.fits for label in fit.labels]
        for level_labels in (labels for spec in self.sample.design_specs for labels in spec.level_labels.values()):
            labels += [INTERCEPT, *level_labels]
        return StudyNames(self.model_names, tuple(self.data.table.by_name), tuple(dict.fromkeys(labels)))

    def find_model_index(self, choice: str) -> int | None:
        """Find the model whose name or number from 1 is `choice`. An empty one gives None."""
        names, count = self.model_names, len(self.study.models)
        if choice in names:
            return names.index(choice)
        if choice.isdecimal() and len(choice) < 9 and 1 <= int(choice) <= count:
            return int(choice) - 1
        if choice:
            raise InputError(
                Message(t"There is no model “{choice}”. Use a number from 1 to {count}, or one of {names}.")
            )
        return None
