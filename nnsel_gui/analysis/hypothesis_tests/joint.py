"""Each of three or more models against all its rivals at once, so that no choice of pair affects the level.

The rivals with one response are joined into their encompassing model. If that is too large to test, the best of them
are tested in pairs instead. A model that has several tests gets Bonferroni's correction.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

from nnsel_gui.analysis.hypothesis_tests.conclusion import PairCaution, PairConclusion, build_conclusion
from nnsel_gui.analysis.hypothesis_tests.settings import build_options
from nnsel_gui.analysis.pairs import rank_models
from nnsel_gui.analysis.workspace import Workspace
from nnsel_gui.core.hypothesis_tests.definitions import EqualFitTest, PairTest
from nnsel_gui.core.hypothesis_tests.model_pair import DirectionResult
from nnsel_gui.core.hypothesis_tests.residual_diagnostics import ResidualDiagnostics
from nnsel_gui.core.hypothesis_tests.runner import PairTestReport, run_pair_tests
from nnsel_gui.core.linear_model.comparison import Comparison
from nnsel_gui.core.progress import Step
from nnsel_gui.i18n import Message
from nnsel_gui.study.common_settings import LEVEL

_MIN_UNION_DF = 5
_MAX_PAIRWISE_RIVAL_COUNT = 4
_MAX_DIAGNOSED_ROW_COUNT, _MAX_DIAGNOSED_MODEL_COUNT = 1_000, 12
# The models after the leading pair get this many draws, which resolve the corrected 5% level.
_DRAWS_PER_COMPARISON = 1_000


@dataclass(frozen=True)
class RivalReports:
    """The tests of one model as the null. Each report has that model first."""

    model_index: int
    reports: tuple[PairTestReport, ...]
    comparison_count: int  # Bonferroni's factor


@dataclass(frozen=True)
class JointState:
    """The tests so far, from the leader down. Equivalent models are tested once."""

    models: tuple[RivalReports, ...] = ()
    is_complete: bool = False


@dataclass(frozen=True)
class ModelTest:
    """One model against all its rivals."""

    p_value: float | None = None  # None if the model contains its rivals, or no test applies
    test: PairTest | None = None  # the one with the smallest p-value
    classical_p_value: float | None = None  # as written, with independent errors; None if that is `p_value`
    is_robust: bool = False


@dataclass(frozen=True)
class JointConclusion:
    """The decision on each model at the significance level `level`."""

    level: float
    tests: dict[int, ModelTest]  # by model index, from the leader down
    is_complete: bool
    diagnostics: ResidualDiagnostics  # of the best model that has a test
    caution: PairCaution | None  # likewise

    @property
    def rejected_indices(self) -> tuple[int, ...]:
        return tuple(
            index for index, item in self.tests.items() if item.p_value is not None and item.p_value <= self.level
        )

    @property
    def test(self) -> PairTest | None:
        """The test of the best model that has one."""
        return next((item.test for item in self.tests.values() if item.test), None)


def list_distinct_models(workspace: Workspace) -> list[int]:
    """List the models that have residuals, best first, without those that are equivalent to a better one."""
    comparison, distinct = workspace.adjusted_comparison, dict[int, int]()
    for index in rank_models(workspace):
        if not comparison.fits[index].is_perfect:
            distinct.setdefault(comparison.equivalent_model_indices[index], index)
    return list(distinct.values())


def needs_joint_test(workspace: Workspace) -> bool:
    return len(list_distinct_models(workspace)) > 2


def iter_joint_steps(workspace: Workspace) -> Iterator[Step[JointState]]:
    """Test every distinct model. It depends on TEST_SETTINGS and RANKING_SETTINGS."""
    models, options = list_distinct_models(workspace), build_options(workspace)
    by_response: dict[object, list[int]] = {}
    for index in models:
        by_response.setdefault(workspace.comparison.fits[index].design.response, []).append(index)
    scales = list(by_response.values())
    cache = workspace.cache.get_partition(("joint tests", *(tuple(sorted(scale)) for scale in scales)))
    written, adjusted = cache.get_or_compute("unions", lambda: _append_unions(workspace, scales))
    state, activity = JointState(), Message("Testing each model against its rivals")
    for rank, index in enumerate(models):
        rivals, comparison_count = _select_rivals(workspace, adjusted, scales, index)
        draws = options.draws if rank < 2 else min(options.draws, _DRAWS_PER_COMPARISON * comparison_count - 1)
        reports = []
        for rival in rivals:
            for step in run_pair_tests(written, (index, rival), replace(options, draws=draws), cache, adjusted):
                yield Step(state if rank else None, rank, len(models), activity)
                report = step.result
            assert report
            reports.append(report)
        state = JointState((*state.models, RivalReports(index, tuple(reports), comparison_count)))
        diagnosed_count = 2 if adjusted.n > _MAX_DIAGNOSED_ROW_COUNT else _MAX_DIAGNOSED_MODEL_COUNT
        if rank + 1 == diagnosed_count and options.diagnostics is None:
            # The other models follow the best models' covariance, which saves a pass over the rows for each.
            found = (report.diagnostics for model in state.models for report in model.reports)
            shared = next((item for item in found if item.is_heteroskedastic), ResidualDiagnostics())
            options = replace(options, diagnostics=shared)
    yield Step(replace(state, is_complete=True), len(models), len(models))


def _append_unions(workspace: Workspace, scales: list[list[int]]) -> tuple[Comparison, Comparison]:
    """Return the written and the adjusted comparison, each with the union of each of `scales` after its models."""
    fits = workspace.comparison.fits
    # A model without an offset comes first, so that the union explains the response itself.
    groups = [sorted(scale, key=lambda index: (fits[index].design.offset is not None, index)) for scale in scales]
    written = workspace.comparison.with_unions(groups)
    return written, workspace.adjusted_comparison.with_unions(groups) if workspace.structure.adjusted_for else written


def _select_rivals(
    workspace: Workspace, comparison: Comparison, scales: list[list[int]], model_index: int
) -> tuple[list[int], int]:
    """Return the indices in `comparison` to test a model against, and the number of tests that they stand for."""
    structure, fit, rivals, comparison_count = workspace.structure, comparison.fits[model_index], [], 0
    for union_index, scale in enumerate(scales, len(comparison.fits) - len(scales)):
        union, others = comparison.fits[union_index], [index for index in scale if index != model_index]
        is_own_scale, added_rank = len(others) < len(scale), union.p - fit.p
        if is_own_scale and not added_rank:
            continue
        has_dispute = any(structure.is_group_disputed_by(model_index, index) for index in others)
        lacks_dummies = has_dispute and model_index not in structure.group_model_indices
        has_few_clusters = structure.is_clustered and not lacks_dummies and 2 * added_rank > structure.group_count
        if union.df >= _MIN_UNION_DF and not union.is_perfect and not (is_own_scale and has_few_clusters):
            rivals.append(union_index)
            comparison_count += 1
        else:
            others = [index for index in others if not is_nested(comparison, index, model_index)]
            rivals += others[:_MAX_PAIRWISE_RIVAL_COUNT]
            comparison_count += len(others)
    return rivals, comparison_count


def is_nested(comparison: Comparison, inner_index: int, outer_index: int) -> bool:
    """Return whether the model `inner_index` is a special case of the model `outer_index`."""
    inner, outer = comparison.fits[inner_index], comparison.fits[outer_index]
    if inner.design.response is not outer.design.response or inner.p > outer.p:
        return False
    return inner.compute_joint_rank(outer) <= outer.p and outer.compute_target_distance(inner) <= 1e-12


def build_joint_conclusion(state: JointState, workspace: Workspace) -> JointConclusion:
    """Apply the significance level in `workspace` to the tests of `state`."""
    equivalents, first = workspace.adjusted_comparison.equivalent_model_indices, None
    tests: dict[int, ModelTest] = {}
    copies: dict[int, list[int]] = {}
    for index, representative in enumerate(equivalents):
        copies.setdefault(representative, []).append(index)
    for model in state.models:
        conclusions = [build_conclusion(report, workspace) for report in model.reports]
        strongest, test = min(conclusions, key=_get_rejection_p_value, default=None), ModelTest()
        if strongest and math.isfinite(p_value := _get_rejection_p_value(strongest)):
            count, classical = model.comparison_count, strongest.classical_p_values[0]
            classical = None if classical is None else min(1.0, count * classical)
            test = ModelTest(min(1.0, count * p_value), strongest.test, classical, strongest.is_robust)
            first = first or strongest
        tests |= dict.fromkeys([model.model_index, *copies[equivalents[model.model_index]]], test)
    diagnostics, caution = (first.diagnostics, first.caution) if first else (ResidualDiagnostics(), None)
    return JointConclusion(workspace[LEVEL], tests, state.is_complete, diagnostics, caution)


def _get_rejection_p_value(conclusion: PairConclusion) -> float:
    """Return the p-value against the first model, or infinity if it has none."""
    if (p_value := conclusion.p_values[0]) is None:
        return math.inf
    direction = conclusion.result.directions[0] if conclusion.result else None
    is_better = (
        isinstance(conclusion.test, EqualFitTest) and isinstance(direction, DirectionResult) and direction.statistic > 0
    )
    return 1.0 if is_better else p_value
