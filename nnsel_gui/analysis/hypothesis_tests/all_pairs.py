"""The conclusion on every pair of models."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import cached_property
from itertools import combinations

from nnsel_gui.analysis.base import Analysis
from nnsel_gui.analysis.hypothesis_tests.common import DirectedTest, select_direction
from nnsel_gui.analysis.hypothesis_tests.conclusion import PairConclusion, build_conclusion
from nnsel_gui.analysis.hypothesis_tests.joint import (
    JointConclusion,
    JointState,
    build_joint_conclusion,
    iter_joint_steps,
    needs_joint_test,
)
from nnsel_gui.analysis.hypothesis_tests.settings import DRAWS, TEST_SETTINGS, run_configured_tests
from nnsel_gui.analysis.pairs import RANKING_SETTINGS, rank_models
from nnsel_gui.analysis.workspace import Workspace
from nnsel_gui.core.hypothesis_tests.runner import TESTS, PairTestReport
from nnsel_gui.core.progress import Step
from nnsel_gui.i18n import Message
from nnsel_gui.study.common_settings import LEVEL, SEED
from nnsel_gui.study.study import Model

MAX_ALL_PAIRS_MODELS = 10


class AllPairsOutcome(Enum):
    PENDING = auto()
    UNTESTED = auto()
    NONE_REJECTED = auto()
    SOME_REJECTED = auto()
    ALL_REJECTED = auto()


@dataclass(frozen=True)
class AllPairsResult:
    """The tests of the pairs that are complete so far."""

    models: tuple[Model, ...]
    pair_count: int
    reference_index: int | None  # above MAX_ALL_PAIRS_MODELS, the model that is in every pair
    requested_ids: frozenset[str]  # the tests that were run in addition to each deciding test
    seed: int
    level: float
    reports: tuple[PairTestReport, ...] = ()
    conclusions: tuple[PairConclusion, ...] = ()  # one for each report
    joint: JointConclusion | None = None  # with three or more distinct models, it decides instead of the pairs

    @property
    def not_rejected_indices(self) -> list[int]:
        rejected = {
            index
            for conclusion in ([self.joint] if self.joint else self.conclusions)
            for index in conclusion.rejected_indices
        }
        return [index for index in range(len(self.models)) if index not in rejected]

    @property
    def outcome(self) -> AllPairsOutcome:
        if len(self.reports) < self.pair_count or (self.joint and not self.joint.is_complete):
            return AllPairsOutcome.PENDING
        if not any(conclusion.test for conclusion in self.conclusions):
            return AllPairsOutcome.UNTESTED
        if len(self.not_rejected_indices) == len(self.models):
            return AllPairsOutcome.NONE_REJECTED
        return AllPairsOutcome.SOME_REJECTED if self.not_rejected_indices else AllPairsOutcome.ALL_REJECTED

    @cached_property
    def directions(self) -> list[DirectedTest]:
        """Every direction that has a result, sorted by test, null and alternative."""
        directions = [
            select_direction(result, report.pair, position, self.level)
            for report in self.reports
            for result in report.results.values()
            for position in result.null_indices
        ]
        order = {key: index for index, key in enumerate(TESTS)}
        return sorted(directions, key=lambda item: (order[item.test.id], item.null_index, item.alternative_index))


type _State = tuple[AllPairsResult, JointState | None]


def _iter_steps(workspace: Workspace) -> Iterator[Step[_State]]:
    yield from workspace.iter_fit_steps()
    indices = range(len(workspace.require_multiple_models().fits))
    reference, pairs = None, list(combinations(indices, 2))
    if len(indices) > MAX_ALL_PAIRS_MODELS:
        reference = rank_models(workspace)[0]
        pairs = [(reference, other) for other in indices if other != reference]
    test_ids = workspace.method_ids.intersection(TESTS)
    state = AllPairsResult(workspace.study.models, len(pairs), reference, test_ids, workspace[SEED], workspace[LEVEL])
    joint = JointState() if needs_joint_test(workspace) else None
    for completed, pair in enumerate(pairs):
        progress = Step((state, joint) if completed else None, completed, len(pairs), Message("Testing pairs"))
        for step in run_configured_tests(workspace, pair, test_ids):
            yield progress
            report = step.result
        assert report
        state = replace(state, reports=(*state.reports, report))
    for joint_step in iter_joint_steps(workspace) if joint else ():
        joint = joint_step.result or joint
        yield joint_step.with_result((state, joint))
    yield Step((state, joint), len(pairs), len(pairs))


def _summarize_reports(state: _State, workspace: Workspace) -> AllPairsResult:
    result, joint = state
    conclusions = tuple(build_conclusion(report, workspace) for report in result.reports)
    joint_conclusion = build_joint_conclusion(joint, workspace) if joint else None
    return replace(result, level=workspace[LEVEL], conclusions=conclusions, joint=joint_conclusion)


ALL_PAIRS = Analysis(
    id="all_pairs",
    supports_absorption=True,
    title=Message("All pairs"),
    help=Message("The verdict on every pair of models, as a matrix of p-values."),
    iter_steps=_iter_steps,
    summarize=_summarize_reports,
    inputs=TEST_SETTINGS,
    view_settings=(LEVEL,),
    external_inputs=RANKING_SETTINGS,
    methods=tuple(TESTS),
    draws_setting=DRAWS,
)
