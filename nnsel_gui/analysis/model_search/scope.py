"""The full model whose subsets are searched, built from the study's models or columns."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import lru_cache
from typing import Any

import numpy as np

from nnsel_gui.analysis.base import get_default_dependencies
from nnsel_gui.analysis.model_search import settings
from nnsel_gui.analysis.model_search.settings import ALL_COLUMNS, LISTED_MODELS, TERM_SOURCE
from nnsel_gui.analysis.workspace import Workspace
from nnsel_gui.core.errors import InputError
from nnsel_gui.core.linear_model.comparison import Comparison
from nnsel_gui.core.model_search.search import MAX_AVERAGED_TERM_COUNT
from nnsel_gui.core.model_search.space import SearchSpace, find_term_hierarchy
from nnsel_gui.data.dataset import Dataset
from nnsel_gui.data.expressions.parser import parse_expression
from nnsel_gui.data.expressions.syntax import Name
from nnsel_gui.data.table import Column
from nnsel_gui.formula.dependencies import DependencyResolver
from nnsel_gui.formula.formula import Formula, parse_formula, quote_name
from nnsel_gui.formula.sample import EstimationSample, build_sample
from nnsel_gui.i18n import DisplayText, Message, translate
from nnsel_gui.study.settings import split_list
from nnsel_gui.study.study import Study

_parse_formula_cached = lru_cache(maxsize=1024)(parse_formula)  # `get_search_dependencies` runs after every edit


class ExclusionReason(Enum):
    """Why a column is not a candidate term."""

    AMBIGUOUS_TYPE = auto()
    MOSTLY_MISSING = auto()
    CONSTANT = auto()
    MOSTLY_UNIQUE = auto()  # a factor with fewer than two rows per level


@dataclass(frozen=True, kw_only=True)
class SearchScope:
    """The rows and terms that are searched."""

    formula: Formula  # of the full model
    row_count: int
    sample_note: DisplayText
    free_terms: list[str]
    forced_terms: list[str]
    has_mixed_responses: bool  # the response is the first model's, and another model's differs
    excluded_columns: dict[str, ExclusionReason] | None  # None unless every column is a candidate
    coding_dependencies: list[tuple[str, str]]  # a term, and the term that its contrasts require
    aliased_labels: tuple[str, ...]
    can_enumerate: bool  # there are few enough subsets to score them all

    def format_formula(self, included: Collection[str]) -> str:
        """Return the formula of the `included` terms, or "" if there are neither terms nor an intercept."""
        excluded = set(self.free_terms).difference(included)
        terms = tuple(term for term in self.formula.terms if term not in excluded)
        return replace(self.formula, terms=terms).text if included or self.formula.intercept else ""


def resolve_term_source(study: Study) -> str:
    """Return TERM_SOURCE, with an automatic one as every column if the listed models have fewer than two terms."""
    if study[TERM_SOURCE]:
        return study[TERM_SOURCE]
    terms = _merge_formulas(Workspace(study))[0].terms
    return ALL_COLUMNS if sum(not _is_offset(term) for term in terms) < 2 else LISTED_MODELS


def get_search_dependencies(study: Study) -> list[Any]:
    """Return the inputs of a search. Adding one of its subsets as a model leaves them unchanged."""
    try:
        workspace = Workspace(study)
        formula, has_mixed_responses = _merge_formulas(workspace)
        if study[TERM_SOURCE] == ALL_COLUMNS:
            formula = replace(formula, terms=tuple(filter(_is_offset, formula.terms)))
        terms = sorted({*formula.terms, *_parse_forced_terms(workspace, formula.response)})
        return [workspace.data.fingerprint, formula.response, terms, formula.intercept, has_mixed_responses]
    except InputError:
        return get_default_dependencies(study)


def build_scope(workspace: Workspace) -> tuple[SearchScope, SearchSpace]:
    data, excluded = workspace.data, None
    formula, has_mixed_responses = _merge_formulas(workspace)
    if resolve_term_source(workspace.study) == ALL_COLUMNS:
        candidates, excluded = _find_candidate_columns(data, formula.response)
        formula = replace(formula, terms=(*candidates, *filter(_is_offset, formula.terms)))
    forced = _parse_forced_terms(workspace, formula.response)
    formula = replace(formula, terms=tuple(dict.fromkeys(formula.terms + forced)))

    def fit_full_model() -> tuple[EstimationSample, Comparison]:
        try:
            sample = build_sample(data, {translate("the full model"): formula.text})
            return sample, Comparison(sample.designs, sample.weights, sample.rows, sample.positions)
        except InputError as error:
            error.model = None  # the full model has no index in the study
            raise

    sample, comparison = workspace.cache.get_or_compute(("search", formula), fit_full_model)
    dependencies = find_term_hierarchy(sample.designs[0].terms) if workspace[settings.HIERARCHY] else {}
    coding_dependencies = []
    for term, parent in _iter_coding_dependencies(sample):
        if parent not in dependencies.setdefault(term, set()):
            dependencies[term].add(parent)
            coding_dependencies.append((term, parent))
    space, fit = SearchSpace(comparison, forced, dependencies, workspace[settings.SIZE_LIMIT]), comparison.fits[0]
    scope = SearchScope(
        formula=formula,
        row_count=fit.n,
        sample_note=sample.note,
        free_terms=[term.label for term in space.free_terms],
        forced_terms=[term.label for term in space.forced_terms],
        has_mixed_responses=has_mixed_responses,
        excluded_columns=excluded,
        coding_dependencies=coding_dependencies,
        aliased_labels=fit.aliased_labels if fit.p < fit.n else (),
        can_enumerate=space.subset_count <= 2**MAX_AVERAGED_TERM_COUNT,
    )
    return scope, space


def _merge_formulas(workspace: Workspace) -> tuple[Formula, bool]:
    """Return the selected models' terms with the first one's response, and whether their responses differ."""
    columns, models = tuple(workspace.data.table.by_name), workspace.study.models
    if not models:
        raise InputError(Message("Add a model first, to specify the response."))
    term_source = workspace[TERM_SOURCE]
    if (
        term_source not in (ALL_COLUMNS, LISTED_MODELS)
        and (selected := workspace.find_model_index(term_source)) is not None
    ):
        models = (models[selected],)
    first, *others = (_parse_formula_cached(model.formula, columns) for model in models)
    added = (term for other in others for term in other.terms if not _is_offset(term))
    intercept = first.intercept or any(other.intercept for other in others)
    formula = Formula(first.response, tuple(dict.fromkeys((*first.terms, *added))), intercept)
    return formula, any(other.response != first.response for other in others)


def _parse_forced_terms(workspace: Workspace, response: str) -> tuple[str, ...]:
    columns = tuple(workspace.data.table.by_name)
    terms = [quote_name(text) if text in columns else text for text in split_list(workspace[settings.FORCED_TERMS])]
    return _parse_formula_cached(Formula(response, tuple(terms)).text, columns).terms


def _is_offset(term: str) -> bool:
    return term.startswith("offset(")


def _find_candidate_columns(data: Dataset, response: str) -> tuple[list[str], dict[str, ExclusionReason]]:
    """Return the usable predictors as terms, and the reason why each other column is excluded."""
    resolver = DependencyResolver(data.table, data.overlay.definitions)
    response_inputs = {read for read in resolver.find_dependencies(parse_expression(response)) if read[1] == 0}
    candidates, excluded = [], {}
    for name, column in data.table.by_name.items():
        if name == data.weights or response_inputs & set(resolver.find_dependencies(Name(name))):
            continue
        if reason := _get_exclusion_reason(column, data):
            excluded[name] = reason
        else:
            candidates.append(quote_name(name))
    return candidates, excluded


def _get_exclusion_reason(column: Column, data: Dataset) -> ExclusionReason | None:
    values = column.values[data.selection.included & ~column.missing]
    if column.issue:
        return ExclusionReason.AMBIGUOUS_TYPE
    if 2 * len(values) <= data.selection.row_count:
        return ExclusionReason.MOSTLY_MISSING
    if values.min() == values.max():
        return ExclusionReason.CONSTANT
    if column.kind == "factor" and 2 * np.count_nonzero(np.bincount(values)) > len(values):
        return ExclusionReason.MOSTLY_UNIQUE
    return None


def _iter_coding_dependencies(sample: EstimationSample) -> Iterator[tuple[str, str]]:
    """Yield each term with the earlier term that absorbs the reference level of one of its factors.

    Without the earlier term, a formula would code all the factor's levels, giving other columns than were searched.
    """
    spec, terms = sample.design_specs[0], sample.designs[0].terms
    nodes = [frozenset(part.node for part in parts) for parts in spec.terms]
    for index, parts in enumerate(spec.terms):
        for remaining in (nodes[index] - {part.node} for part in parts if part.first_level):
            if not remaining and spec.formula.intercept:
                continue
            for earlier_index in range(index):
                extra = (spec.codings[node] for node in nodes[earlier_index] - remaining)
                if remaining <= nodes[earlier_index] and all(isinstance(coding, tuple) for coding in extra):
                    yield terms[index].label, terms[earlier_index].label
                    break
