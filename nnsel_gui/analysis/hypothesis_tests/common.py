"""The result types and the pair selection that the pages of the Tests tab share."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from nnsel_gui.analysis.pairs import select_pair
from nnsel_gui.analysis.workspace import Workspace
from nnsel_gui.core.arrays import FloatArray
from nnsel_gui.core.errors import NotApplicableError, Unavailable
from nnsel_gui.core.hypothesis_tests.definitions import PairScope, PairTest
from nnsel_gui.core.hypothesis_tests.equal_fit import VuongResult
from nnsel_gui.core.hypothesis_tests.evaluator import check_applicability
from nnsel_gui.core.hypothesis_tests.exceedances import ExceedanceCounter
from nnsel_gui.core.hypothesis_tests.model_pair import DirectionResult, ModelPair
from nnsel_gui.core.hypothesis_tests.results import PairTestResult
from nnsel_gui.core.linear_model.fit import Fit
from nnsel_gui.core.simulation.proportions import compute_wilson_interval
from nnsel_gui.i18n import Message
from nnsel_gui.study.study import Model


@dataclass(frozen=True)
class PairResult:
    """The base of the results that are about one pair of models."""

    models: tuple[Model, ...]  # every model of the study
    pair: tuple[int, int]  # indices into `models`

    @property
    def pair_names(self) -> list[str]:
        return [self.models[index].name for index in self.pair]

    @property
    def pair_colours(self) -> list[int]:
        return [self.models[index].colour for index in self.pair]


@dataclass(frozen=True)
class DirectedTest:
    """One test with one model as the null."""

    test: PairTest
    label: Message  # it says whether the test is adjusted
    null_index: int  # a model index
    alternative_index: int
    result: DirectionResult | Unavailable
    is_simulated: bool
    counter: ExceedanceCounter | None  # None without draws
    difference_intervals: tuple[tuple[float, float], ...]  # for Vuong's test, of ΔAIC and ΔBIC


@dataclass(frozen=True)
class ConvergenceTrace:
    """A simulated p-value against the number of draws, with its 95% Monte Carlo interval."""

    null_index: int  # a model index
    draws: FloatArray
    p_values: FloatArray
    low: FloatArray
    high: FloatArray


def select_direction(result: PairTestResult, pair: tuple[int, int], position: int, level: float) -> DirectedTest:
    """Return the direction of `result` whose null is the model `pair[position]`."""
    direction = result.directions[position]
    intervals = direction.compute_intervals(level) if isinstance(direction, VuongResult) else ()
    is_simulated, counter = result.is_simulated and position in result.null_indices, result.counters[position]
    return DirectedTest(
        result.test, result.label, pair[position], pair[1 - position], direction, is_simulated, counter, intervals
    )


def compute_traces(counters: Sequence[ExceedanceCounter | None], pair: tuple[int, int]) -> list[ConvergenceTrace]:
    """Compute the trace of each counter that has draws."""
    traces = []
    for counter, null_index in zip(counters, pair, strict=True):
        if counter and counter.draws:
            draws, exceedances = np.array([*counter.history, (counter.draws, counter.total)]).T
            p_values = (1 + exceedances) / (1 + draws)
            traces.append(ConvergenceTrace(null_index, draws, p_values, *compute_wilson_interval(p_values, draws)))
    return traces


def select_mixture_pair(workspace: Workspace) -> tuple[tuple[int, int], tuple[Fit, Fit]]:
    """Return the selected pair and its fits. Raise NotApplicableError unless it is a non-nested pair."""
    comparison = workspace.comparison

    def check_pair(first: int, second: int) -> Unavailable | None:
        return check_applicability(ModelPair(comparison, first, second), PairScope.NON_NESTED)

    pair = select_pair(workspace, lambda first, second: not check_pair(first, second))
    first, second = (comparison.fits[index] for index in pair)
    if unavailable := check_pair(*pair):
        raise NotApplicableError(Message(t"{first.name} and {second.name} have no mixture. {unavailable.reason}"))
    return pair, (first, second)
