"""A replication of Devezer et al. (2019), which needs no data and no models."""

from collections.abc import Iterator
from dataclasses import dataclass

from nnsel_gui.analysis.base import Analysis
from nnsel_gui.analysis.monte_carlo.settings import SCORES
from nnsel_gui.analysis.workspace import Workspace
from nnsel_gui.core.arrays import FloatArray
from nnsel_gui.core.criteria.scores import Hyperparameters
from nnsel_gui.core.progress import Step
from nnsel_gui.core.simulation import devezer
from nnsel_gui.core.simulation.experiment import Experiment
from nnsel_gui.core.simulation.simulator import SimulationCounts, Simulator, WinCounts
from nnsel_gui.i18n import Message
from nnsel_gui.study.common_settings import SEED
from nnsel_gui.study.settings import ChoiceSetting, NumberSetting

_MODEL_TERMS = {f"M{number}": " + ".join(terms) for number, terms in enumerate(devezer.list_model_terms(), 1)}

REPLICATES: NumberSetting[int] = NumberSetting(
    "devezer.replicates", Message("Draws"), Message("The number of data sets to draw for each of the study's tables."),
    100_000, minimum=1, maximum=10**12, integer=True,
)  # fmt: skip
TABLE_TRUE_MODEL = ChoiceSetting(
    "devezer.table_truth", Message("True model"), Message("The true model of the study's table to show."), "M4",
    options={name: name for name in _MODEL_TERMS},
)  # fmt: skip
TABLE_SIGMA = ChoiceSetting(
    "devezer.table_sigma", Message("σ"), Message("The error standard deviation of the table to show."), "0.8",
    options={str(sigma): str(sigma) for sigma in devezer.SIGMAS},
)  # fmt: skip
TABLE_CRITERION = ChoiceSetting(
    "devezer.table_criterion", Message("Criterion"), Message("The criterion of the study's table to show."),
    devezer.CRITERIA[-1], options={key: SCORES[key].label for key in devezer.CRITERIA},
)  # fmt: skip


@dataclass(frozen=True, eq=False)
class DevezerResult:
    """The axes of the arrays follow `devezer.SIGMAS`, `model_terms` and `devezer.CRITERIA`."""

    model_terms: dict[str, str]  # the right-hand side of each formula, by model name
    seed: int
    counts: SimulationCounts
    recovery_rates: FloatArray  # shape (σ, true model, criterion)
    mean_recovery_rates: FloatArray  # shape (σ, criterion)
    displayed_sigma_index: int
    displayed_run: WinCounts


def _iter_steps(workspace: Workspace) -> Iterator[Step[SimulationCounts]]:
    def create_simulator() -> Simulator:
        comparison = devezer.build_comparison(workspace[SEED])
        experiment = Experiment(comparison, [SCORES[key] for key in devezer.CRITERIA], Hyperparameters())
        return Simulator(experiment, devezer.build_processes(comparison), workspace[SEED])

    simulator = workspace.cache.get_partition("devezer.simulator", 1).get_or_compute(workspace[SEED], create_simulator)
    yield from simulator.iter_steps(workspace[REPLICATES])


def _summarize(counts: SimulationCounts, workspace: Workspace) -> DevezerResult:
    rates = counts.recovery_rates.reshape(len(devezer.SIGMAS), len(_MODEL_TERMS), -1)
    sigma_index = devezer.SIGMAS.index(float(workspace[TABLE_SIGMA]))
    runs = counts.win_counts[sigma_index * len(_MODEL_TERMS) + list(_MODEL_TERMS).index(workspace[TABLE_TRUE_MODEL])]
    run = runs[devezer.CRITERIA.index(workspace[TABLE_CRITERION])]
    return DevezerResult(dict(_MODEL_TERMS), workspace[SEED], counts, rates, rates.mean(axis=1), sigma_index, run)


DEVEZER = Analysis(
    id="devezer",
    title=Message("Devezer et al."),
    help=Message(
        "Replicates a published study of AIC and BIC: 14 models, each true in turn, at 3 values of σ. "
        "It uses neither your data nor your models."
    ),
    iter_steps=_iter_steps,
    summarize=_summarize,
    inputs=(REPLICATES, SEED),
    view_settings=(TABLE_SIGMA, TABLE_TRUE_MODEL, TABLE_CRITERION),
    command="simulate",
    requires_manual_start=True,
    draws_setting=REPLICATES,
)
