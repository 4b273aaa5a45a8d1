"""Every test of one pair of models, in both directions."""

from collections.abc import Iterator
from dataclasses import dataclass

from nnsel_gui.analysis.base import Analysis
from nnsel_gui.analysis.hypothesis_tests.common import (
    ConvergenceTrace,
    DirectedTest,
    PairResult,
    compute_traces,
    select_direction,
)
from nnsel_gui.analysis.hypothesis_tests.conclusion import PairConclusion, build_conclusion
from nnsel_gui.analysis.hypothesis_tests.joint import (
    JointConclusion,
    JointState,
    build_joint_conclusion,
    iter_joint_steps,
    needs_joint_test,
)
from nnsel_gui.analysis.hypothesis_tests.settings import (
    DRAWS,
    TEST,
    TEST_SETTINGS,
    get_requested_tests,
    run_configured_tests,
)
from nnsel_gui.analysis.pairs import PAIR_SETTINGS, RANKING_SETTINGS, select_pair
from nnsel_gui.analysis.workspace import Workspace
from nnsel_gui.core.errors import Unavailable
from nnsel_gui.core.hypothesis_tests.definitions import PairTest
from nnsel_gui.core.hypothesis_tests.results import PairOutcome, PairTestResult
from nnsel_gui.core.hypothesis_tests.runner import TESTS, PairTestReport
from nnsel_gui.core.progress import Step
from nnsel_gui.i18n import Message
from nnsel_gui.study.common_settings import LEVEL, SEED


@dataclass(frozen=True)
class OnePairResult(PairResult):
    """The tests of one pair. Each list has an item for each test with a result, the deciding test first."""

    conclusion: PairConclusion
    results: list[PairTestResult]
    outcomes: list[PairOutcome]
    directions: dict[int, list[DirectedTest]]  # by the null's model index
    unavailable_tests: dict[str, Unavailable]  # by test id
    has_unit_root: bool
    traced_test: PairTest | None  # the first simulated test
    traces: list[ConvergenceTrace]
    seed: int
    joint: JointConclusion | None = None  # with three or more distinct models, once it is complete


type _State = tuple[PairTestReport, JointState | None]


def _iter_steps(workspace: Workspace) -> Iterator[Step[_State]]:
    yield from workspace.iter_fit_steps()
    test_ids, report = get_requested_tests(workspace) | (TESTS.keys() & {workspace[TEST]}), None
    for step in run_configured_tests(workspace, select_pair(workspace), test_ids):
        report = step.result
        yield step.with_result((report, None) if report else None)
    if needs_joint_test(workspace):
        assert report
        for joint_step in iter_joint_steps(workspace):
            joint = joint_step.result
            yield joint_step.with_result((report, joint if joint and joint.is_complete else None))


def _summarize_report(state: _State, workspace: Workspace) -> OnePairResult:
    (report, joint), level = state, workspace[LEVEL]
    pair, primary = report.pair, report.primary_result
    results = [primary] if primary else []
    results += [
        result
        for result in report.results.values()
        if result.null_indices and not (primary and result.label == primary.label)
    ]
    positions = sorted({position for result in results for position in result.null_indices})
    traced = next((result for result in results if result.is_simulated), None)
    return OnePairResult(
        workspace.study.models,
        pair,
        build_conclusion(report, workspace),
        results,
        [result.get_outcome(level) for result in results],
        {pair[index]: [select_direction(result, pair, index, level) for result in results] for index in positions},
        report.unavailable_tests,
        report.has_unit_root,
        traced.test if traced else None,
        compute_traces(traced.counters, pair) if traced else [],
        workspace[SEED],
        build_joint_conclusion(joint, workspace) if joint else None,
    )


ONE_PAIR = Analysis(
    id="tests",
    supports_absorption=True,
    title=Message("One pair"),
    help=Message("Tests each of two models against the other, and rejects one, both or neither."),
    iter_steps=_iter_steps,
    summarize=_summarize_report,
    inputs=(*PAIR_SETTINGS, *TEST_SETTINGS),
    view_settings=(LEVEL,),
    external_inputs=RANKING_SETTINGS,
    methods=tuple(TESTS),
    draws_setting=DRAWS,
)
