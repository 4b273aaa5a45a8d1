"""Quandt's convex mixture of one pair."""

from collections.abc import Iterator
from dataclasses import dataclass

from nnsel_gui.analysis.base import Analysis
from nnsel_gui.analysis.hypothesis_tests.common import ConvergenceTrace, PairResult, compute_traces, select_mixture_pair
from nnsel_gui.analysis.pairs import PAIR_SETTINGS, RANKING_SETTINGS
from nnsel_gui.analysis.workspace import Workspace
from nnsel_gui.core.arrays import IntArray
from nnsel_gui.core.errors import NotApplicableError
from nnsel_gui.core.hypothesis_tests.results import PairOutcome
from nnsel_gui.core.mixtures.quandt import ConvexMixture, MixtureEstimator, fit_mixture, quandt
from nnsel_gui.core.progress import Step
from nnsel_gui.i18n import Message
from nnsel_gui.study.common_settings import LEVEL, SEED
from nnsel_gui.study.settings import NumberSetting

type _State = tuple[tuple[int, int], ConvexMixture]

DRAWS: NumberSetting[int] = NumberSetting(
    "quandt.quandt_draws", Message("Draws"), Message("Bootstrap samples under each of the two models."), 499,
    minimum=19, maximum=10**8, integer=True, advanced=True,
)  # fmt: skip


@dataclass(frozen=True)
class ConvexMixtureResult(PairResult):
    """The mixture in which a row comes from the first model of `pair` with probability λ."""

    mixture: ConvexMixture
    rows: IntArray  # the table row index of each of `mixture.responsibilities`
    level: float
    outcome: PairOutcome
    has_enough_draws: bool  # whether a p-value can reach `level`
    interval: tuple[float, float]  # for λ
    cutoff: float  # the profile log-likelihood at the interval's interior limits
    traces: list[ConvergenceTrace]
    seed: int


def _iter_steps(workspace: Workspace) -> Iterator[Step[_State]]:
    yield from workspace.iter_fit_steps()
    # The keys of saved runs omit RANKING_SETTINGS, so the default pair must not depend on them.
    study = workspace.study
    for setting in RANKING_SETTINGS:
        study = study.with_setting(setting, setting.default)
    pair, (first, second) = select_mixture_pair(Workspace(study, workspace.method_ids, workspace).with_dummies())
    if workspace.comparison.n < (row_count := first.k + second.k + 2):
        raise NotApplicableError(
            Message(
                t"A mixture of {first.name} and {second.name} needs at least {row_count} rows, one more than its "
                t"parameters."
            )
        )
    key = ("quandt", pair, workspace[SEED])
    estimator = MixtureEstimator(first, second, workspace.comparison.half_log_weight_sum)
    for step in fit_mixture(estimator, workspace[DRAWS], workspace[SEED], workspace.cache.get(key)):
        yield step.with_result((pair, workspace.cache.store(key, step.result)) if step.result else None)


def _summarize_mixture(state: _State, workspace: Workspace) -> ConvexMixtureResult:
    (pair, mixture), level = state, workspace[LEVEL]
    return ConvexMixtureResult(
        workspace.study.models,
        pair,
        mixture,
        workspace.comparison.rows,
        level,
        mixture.get_outcome(level),
        all(level * (1 + counter.draws) >= 1 for counter in mixture.counters),
        mixture.compute_interval(level),
        mixture.compute_cutoff(level),
        compute_traces(mixture.counters, pair),
        workspace[SEED],
    )


CONVEX_MIXTURE = Analysis(
    id="quandt",
    title=Message("Convex mixture"),
    help=Message("Quandt's mixture lets each row come from either model, and estimates the mixing proportion."),
    iter_steps=_iter_steps,
    summarize=_summarize_mixture,
    inputs=(*PAIR_SETTINGS, DRAWS, SEED),
    view_settings=(LEVEL,),
    methods=(quandt.id,),
    requires_manual_start=True,
    draws_setting=DRAWS,
)
