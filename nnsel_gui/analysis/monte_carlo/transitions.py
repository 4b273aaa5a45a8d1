"""The Transitions analysis: the Markov chain of a researcher who repeatedly proposes a rival model."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from nnsel_gui.analysis.base import Analysis
from nnsel_gui.analysis.monte_carlo import settings
from nnsel_gui.analysis.monte_carlo.execution import SimulatedRuns, SimulationState, iter_simulation_steps
from nnsel_gui.analysis.workspace import Workspace
from nnsel_gui.core.arrays import BoolArray
from nnsel_gui.core.simulation.methods import TRANSITIONS
from nnsel_gui.core.simulation.proportions import compute_proportion_se
from nnsel_gui.core.simulation.simulator import WinCounts
from nnsel_gui.core.simulation.transitions import MarkovChain, build_markov_chain, find_neighbour_models
from nnsel_gui.i18n import Message
from nnsel_gui.study.common_settings import TUNING
from nnsel_gui.study.settings import ChoiceSetting

PROPOSALS = ChoiceSetting(
    "transitions.proposals", Message("Propose"),
    Message("The models that the researcher may propose next, each with equal probability."), "any",
    options={"any": Message("Any other model"), "neighbours": Message("A model one term away")},
)  # fmt: skip


@dataclass(frozen=True, eq=False)
class TransitionsResult(SimulatedRuns):
    """The target state of each chain is its run's `reference_index`."""

    adjacency: BoolArray  # whether the column's model can be proposed from the row's
    displayed_chain: MarkovChain

    @cached_property
    def chains(self) -> list[MarkovChain]:
        """The chain of each of `counts.runs`."""
        return [_build_chain(run, self.adjacency) for run in self.counts.runs]


def _build_chain(run: WinCounts, adjacency: BoolArray) -> MarkovChain:
    errors = compute_proportion_se(run.win_rates, run.draws)
    return build_markov_chain(run.win_rates, errors, adjacency, run.reference_index)


def _summarize(state: SimulationState, workspace: Workspace) -> TransitionsResult:
    designs, run = [fit.design for fit in state.simulator.experiment.fits], state.select_displayed_run(workspace)
    adjacency = ~np.eye(len(designs), dtype=bool) if workspace[PROPOSALS] == "any" else find_neighbour_models(designs)
    return TransitionsResult(state.scenario, state.counts, run, adjacency, _build_chain(run, adjacency))


TRANSITION_PAGE = Analysis(
    id="transitions",
    title=Message("Transitions"),
    help=Message(
        "Models a researcher who repeatedly proposes a rival, and switches when it scores better on new data. "
        "It uses the Simulation page's settings and draws."
    ),
    iter_steps=iter_simulation_steps,
    summarize=_summarize,
    view_settings=(PROPOSALS, settings.DISPLAYED_TRUE_MODEL, settings.DISPLAYED_CRITERION),
    external_inputs=(*settings.SIMULATION_INPUTS, *TUNING),
    command="simulate",
    methods=(TRANSITIONS.id,),
    requires_manual_start=True,
    draws_setting=settings.DRAWS,
)
