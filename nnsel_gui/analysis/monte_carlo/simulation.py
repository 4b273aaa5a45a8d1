"""The Simulation analysis: how often each criterion selects each model when the true model is known."""

import math
from dataclasses import dataclass
from enum import Enum, auto
from itertools import product

import numpy as np

from nnsel_gui.analysis.base import Analysis
from nnsel_gui.analysis.monte_carlo import settings
from nnsel_gui.analysis.monte_carlo.execution import SimulatedRuns, SimulationState, iter_simulation_steps
from nnsel_gui.analysis.workspace import Workspace
from nnsel_gui.core.arrays import FloatArray
from nnsel_gui.core.errors import Unavailable
from nnsel_gui.core.simulation.exact import ExactWinRates, prepare_exact_win_rates
from nnsel_gui.core.simulation.methods import IMHOF, MONTE_CARLO
from nnsel_gui.core.simulation.proportions import Proportions
from nnsel_gui.core.simulation.simulator import WinCounts
from nnsel_gui.i18n import Message
from nnsel_gui.study.common_settings import TUNING, get_model_options
from nnsel_gui.study.settings import ChoiceSetting

_RIVAL_CHECKPOINT = 60  # about 4,000 draws
RIVAL_MODEL = ChoiceSetting(
    "simulation.rival", Message("Plot against"),
    Message("The rival on the convergence plot. By default the one that most often beats the true model."), "",
    options=get_model_options, advanced=True,
)  # fmt: skip


class SimulationOutcome(Enum):
    """Which statistic summarises the simulation."""

    MOST_SELECTED = auto()  # the true model is not a candidate: each criterion's most selected model
    RECOVERY = auto()  # one true model: each criterion's recovery rate
    MEAN_RECOVERY = auto()  # several true models: each criterion's mean recovery rate
    RECOVERY_RANGE = auto()  # several true models and one criterion: its highest and lowest recovery rates


@dataclass(frozen=True, eq=False)
class SimulationResult(SimulatedRuns):
    """A recovery rate is the proportion of draws in which a criterion selects the true model."""

    outcome: SimulationOutcome
    # The model indices and rates of `outcome`: one pair per criterion, or the highest and then the lowest.
    # The index is that of the first true model for MEAN_RECOVERY.
    headline_rates: list[tuple[int, float]]
    rival_index: int
    convergence: Proportions  # of draws in which `displayed_run`'s reference model beats the rival
    exact_win_rates: FloatArray | Unavailable  # of the reference model over each candidate
    exact_runs: list[ExactWinRates | Unavailable]  # for each of `counts.runs`


def _summarize(state: SimulationState, workspace: Workspace) -> SimulationResult:
    experiment, run = state.simulator.experiment, state.select_displayed_run(workspace)

    def compute_exact_row() -> FloatArray | Unavailable:
        exact = prepare_exact_win_rates(experiment, run.process, run.evaluator, len(experiment.fits))
        return exact if isinstance(exact, Unavailable) else exact.compute_row(run.reference_index)

    def prepare_exact_runs() -> list[ExactWinRates | Unavailable]:
        pairs = list(product(state.simulator.processes, experiment.evaluators))
        pair_count = len(pairs) * math.comb(len(experiment.fits), 2)
        return [prepare_exact_win_rates(experiment, *pair, pair_count) for pair in pairs]

    rival_index = _select_rival(run, workspace)
    draws, rates = run.get_convergence(rival_index)
    convergence = Proportions(rates, draws)
    runs_cache = workspace.cache.get_partition("simulation.exact_runs", 1)
    row_cache = workspace.cache.get_partition("simulation.exact_row", 1)
    exact_row = row_cache.get_or_compute((run.process, run.evaluator), compute_exact_row)
    exact_runs = runs_cache.get_or_compute(state.simulator, prepare_exact_runs)
    return SimulationResult(
        state.scenario, state.counts, run, *_decide_outcome(state), rival_index, convergence, exact_row, exact_runs
    )


def _decide_outcome(state: SimulationState) -> tuple[SimulationOutcome, list[tuple[int, float]]]:
    runs, rates = state.counts.win_counts[0], state.counts.recovery_rates
    if state.scenario.true_formula:
        modes = [(int(run.selection_rates.argmax()), float(run.selection_rates.max())) for run in runs]
        return SimulationOutcome.MOST_SELECTED, modes
    if len(runs) == 1 and np.ptp(rates.round(3)):
        extremes = rates[:, 0].argsort(kind="stable")[[-1, 0]].tolist()
        return SimulationOutcome.RECOVERY_RANGE, [(index, rates.item(index)) for index in extremes]
    outcome = SimulationOutcome.MEAN_RECOVERY if len(rates) > 1 else SimulationOutcome.RECOVERY
    return outcome, [(runs[0].reference_index, rate) for rate in rates.mean(axis=0).tolist()]


def _select_rival(run: WinCounts, workspace: Workspace) -> int:
    selected = workspace.find_model_index(workspace[RIVAL_MODEL])
    if selected is not None and selected != run.reference_index:
        return selected
    # A fixed checkpoint is used, so that the rival does not change as the run continues.
    score_indices = run.evaluator.score_indices
    wins = np.append(run.history[: _RIVAL_CHECKPOINT + 1][-1][1], np.inf)[score_indices]
    is_equivalent = score_indices == score_indices[run.reference_index]
    rivals = [index for index in range(len(wins)) if index != run.reference_index]
    return min(rivals, key=lambda index: (is_equivalent[index], wins[index]))


SIMULATION = Analysis(
    id="simulation",
    title=Message("Simulation"),
    help=Message("Draws many data sets from a known true model, and counts how often each criterion selects it."),
    iter_steps=iter_simulation_steps,
    summarize=_summarize,
    inputs=settings.SIMULATION_INPUTS,
    view_settings=(settings.DISPLAYED_TRUE_MODEL, settings.DISPLAYED_CRITERION, RIVAL_MODEL),
    external_inputs=TUNING,
    command="simulate",
    methods=(MONTE_CARLO.id, IMHOF.id),
    requires_manual_start=True,
    draws_setting=settings.DRAWS,
)
