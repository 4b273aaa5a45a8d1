"""Runs the simulation that the Simulation and Transitions pages share."""

from collections.abc import Iterator
from dataclasses import dataclass

from nnsel_gui.analysis.monte_carlo import settings
from nnsel_gui.analysis.monte_carlo.experiment import (
    Scenario,
    build_experiment,
    build_processes,
    build_scenario,
    get_true_model_index,
)
from nnsel_gui.analysis.workspace import Workspace
from nnsel_gui.core.progress import Step
from nnsel_gui.core.simulation.simulator import SimulationCounts, Simulator, WinCounts
from nnsel_gui.i18n import Message
from nnsel_gui.study.common_settings import SEED, TUNING


@dataclass(frozen=True, eq=False)
class SimulatedRuns:
    """The fields that the Simulation and Transitions results share."""

    scenario: Scenario
    counts: SimulationCounts
    displayed_run: WinCounts  # of the true model and the criterion that the view settings select

    @property
    def most_out_of_domain_index(self) -> int | None:
        """The candidate whose response transform is most often undefined in `displayed_run`, if any is."""
        rates = self.displayed_run.out_of_domain_rates
        return int(rates.argmax()) if rates.any() else None


@dataclass(frozen=True)
class SimulationState:
    simulator: Simulator
    scenario: Scenario
    counts: SimulationCounts

    def select_displayed_run(self, workspace: Workspace) -> WinCounts:
        model_index = workspace.find_model_index(workspace[settings.DISPLAYED_TRUE_MODEL])
        runs = self.counts.win_counts[(model_index or 0) if len(self.counts.win_counts) > 1 else 0]
        return next((run for run in runs if run.score.id == workspace[settings.DISPLAYED_CRITERION]), runs[0])


def iter_simulation_steps(workspace: Workspace) -> Iterator[Step[SimulationState]]:
    def create_simulator() -> Simulator:
        experiment, true_index = build_experiment(workspace), get_true_model_index(workspace)
        model_indices = range(len(experiment.fits)) if true_index is None else [true_index]
        return Simulator(experiment, build_processes(workspace, model_indices), workspace[SEED])

    yield Step(None, activity=Message("Preparing"))
    key = tuple(workspace[item] for item in (*settings.SIMULATION_INPUTS, *TUNING) if item is not settings.DRAWS)
    simulator = workspace.cache.get_partition("simulation.simulator", 1).get_or_compute(key, create_simulator)
    scenario, state = build_scenario(workspace, simulator.experiment), None
    for step in simulator.iter_steps(workspace[settings.DRAWS], workspace[settings.PRECISION]):
        # The state keeps its identity while the counts are unchanged, so that no page is rebuilt.
        if step.result and not (state and state.counts is step.result):
            state = SimulationState(simulator, scenario, step.result)
        yield step.with_result(state)
