"""The Planning analysis: the probability of selecting the true model, against n and against σ."""

from collections.abc import Generator, Hashable, Iterator
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nnsel_gui.analysis.base import Analysis
from nnsel_gui.analysis.monte_carlo import settings
from nnsel_gui.analysis.monte_carlo.experiment import (
    Scenario,
    build_experiment,
    build_processes,
    build_scenario,
    get_true_model_index,
)
from nnsel_gui.analysis.workspace import Workspace
from nnsel_gui.core.arrays import FloatArray
from nnsel_gui.core.cache import ResultCache
from nnsel_gui.core.criteria.definitions import bic
from nnsel_gui.core.errors import InputError, Unavailable
from nnsel_gui.core.progress import Step
from nnsel_gui.core.simulation.generating_process import GeneratingProcess
from nnsel_gui.core.simulation.power_analysis import PowerAnalyser, RequiredSampleSize
from nnsel_gui.core.streams import single_threaded_blas
from nnsel_gui.i18n import Message
from nnsel_gui.study.common_settings import SEED, TUNING, get_model_options
from nnsel_gui.study.settings import ChoiceSetting, NumberSetting

_POINT_COUNT = 21
_NOISE_FACTORS = np.geomspace(0.1, 10, _POINT_COUNT)
_MAX_CACHED_ESTIMATES = 256

TARGET_MODEL = ChoiceSetting(
    "planning.aim", Message("True model"),
    Message("The model to be selected. By default the simulation's true model, or else the best by BIC."), "",
    options=get_model_options,
)  # fmt: skip
PLANNED_ROWS: NumberSetting[int | None] = NumberSetting(
    "planning.planned_rows", Message("n"), Message("The number of rows for the curve against σ."), None,
    minimum=3, maximum=10**9, integer=True, slider_range=(10, 10_000), placeholder=Message("current"),
)  # fmt: skip
NOISE_FACTOR: NumberSetting[float] = NumberSetting(
    "planning.noise", Message("σ ×"), Message("The multiple of the simulation's σ for the curve against n."), 1.0,
    minimum=1e-3, maximum=1e3, slider_range=(0.1, 10),
)  # fmt: skip
TARGET_PROBABILITY: NumberSetting[float] = NumberSetting(
    "planning.wanted", Message("Target probability"),
    Message("The probability of selecting the true model to plan for."), 0.9, minimum=0, maximum=1, exclusive=True,
)  # fmt: skip
POINT_DRAWS: NumberSetting[int | None] = NumberSetting(
    "planning.point_draws", Message("Draws per point"),
    Message("The number of data sets to draw for each point. By default 10,000, or fewer if they are slow to compute."),
    None, minimum=10, maximum=10**9, integer=True, advanced=True,
)  # fmt: skip


@dataclass(frozen=True, eq=False)
class PlanningResult:
    """Probabilities of selecting the true model. Their last axis follows `scenario.scores`.

    A probability is NaN until it is estimated, and where its score is undefined.
    """

    scenario: Scenario
    process: GeneratingProcess  # at the planned σ
    row_count: int  # the planned n
    draws: int  # per probability
    target_probability: float
    probabilities: FloatArray  # at the planned n and σ
    row_counts: NDArray[Any]
    sigmas: FloatArray
    by_rows: FloatArray  # at each of `row_counts` and the planned σ
    by_sigma: FloatArray  # at each of `sigmas` and the planned n
    required_sizes: tuple[RequiredSampleSize | Unavailable, ...] = ()  # shorter than the scores until complete


def _select_target_model(workspace: Workspace) -> int:
    for index in (workspace.find_model_index(workspace[TARGET_MODEL]), get_true_model_index(workspace)):
        if index is not None and index < len(workspace.study.models):
            return index
    best = workspace.compute_scores([bic])[bic.id].best_indices if workspace.study.data else ()
    return best[0] if best else 0


def _get_analyser(workspace: Workspace) -> tuple[PowerAnalyser, ResultCache]:
    """Return the analyser and the cache of its estimates, in which one curve survives a change of n or of σ."""
    experiment, index = build_experiment(workspace), _select_target_model(workspace)

    def create_analyser() -> tuple[PowerAnalyser, ResultCache]:
        (process,) = build_processes(workspace, [index])
        return PowerAnalyser(experiment, process, workspace[SEED]), ResultCache(_MAX_CACHED_ESTIMATES)

    key = experiment, index, *(workspace[setting] for setting in (settings.SIGMA, *settings.PROCESS_SETTINGS))
    return workspace.cache.get_partition("planning.analyser", 1).get_or_compute(key, create_analyser)


def _iter_steps(workspace: Workspace) -> Iterator[Step[PlanningResult]]:
    analyser, cache = _get_analyser(workspace)
    n, noise_factor = workspace[PLANNED_ROWS] or analyser.experiment.n, workspace[NOISE_FACTOR]
    if n > (limit := analyser.max_rows):
        raise InputError(Message(t"With these settings every row is simulated, so n can be at most {limit}."))
    draws, target = workspace[POINT_DRAWS] or analyser.default_draws, workspace[TARGET_PROBABILITY]
    sizes, scenario = analyser.build_sample_size_grid(_POINT_COUNT), build_scenario(workspace, analyser.experiment)
    points = [(n, noise_factor), *product(sizes.tolist(), [noise_factor]), *product([n], _NOISE_FACTORS.tolist())]
    estimates = np.full((len(points), len(scenario.scores)), np.nan)
    required_sizes: list[RequiredSampleSize | Unavailable] = []
    process, sigmas = analyser.process.with_scaled_noise(noise_factor), _NOISE_FACTORS * analyser.process.sigma
    # Partial curves are only worth a result if the complete ones are slow to compute.
    is_slow = not analyser.is_reduced or draws > analyser.interactive_draws

    def build_result() -> PlanningResult:
        (current,), by_rows, by_sigma = np.split(estimates.copy(), [1, 1 + len(sizes)])
        return PlanningResult(
            scenario, process, n, draws, target, current, sizes, sigmas, by_rows, by_sigma, tuple(required_sizes)
        )

    def run_cached(task_index: int, key: Hashable, steps: Iterator[Step[Any]]) -> Generator[Step[Any], None, Any]:
        """Return the cached result of `steps`, or run them while reporting the overall progress."""
        if (result := cache.get(key)) is None:
            partial = build_result() if is_slow and task_index else None
            for step in steps:
                yield Step(partial, task_index, len(points) + len(scenario.scores), Message("Planning"))
                result = step.result
        return cache.store(key, result)

    with single_threaded_blas:
        for index, (size, factor) in enumerate(points):
            steps = analyser.estimate_power(size, factor, draws)
            estimates[index] = yield from run_cached(index, (size, factor, draws), steps)
        for index, curve in enumerate(build_result().by_rows.T):
            search = analyser.find_required_sample_size(index, target, sizes, curve, noise_factor, draws)
            key = index, target, noise_factor, draws
            required_sizes.append((yield from run_cached(len(points) + index, key, search)))
    yield Step(build_result())


PLANNING = Analysis(
    id="planning",
    title=Message("Planning"),
    help=Message("The probability of selecting the true model against n and σ, and the n that a target requires."),
    iter_steps=_iter_steps,
    inputs=(
        *(TARGET_MODEL, settings.CRITERIA, PLANNED_ROWS, NOISE_FACTOR, TARGET_PROBABILITY, POINT_DRAWS),
        *(setting for setting in settings.PROCESS_SETTINGS if setting is not settings.ROWS),
        SEED,
    ),
    external_inputs=(settings.TRUE_MODEL, settings.TRUE_FORMULA, settings.SIGMA, settings.ROWS, *TUNING),
    command="simulate",
)
