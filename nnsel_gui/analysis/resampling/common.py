"""What the resampling analyses share: resuming, and the convergence trace."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from nnsel_gui.analysis.model_notes import collect_model_notes
from nnsel_gui.analysis.resampling.scheme import BLOCK_LENGTH
from nnsel_gui.analysis.structure import StructureSummary
from nnsel_gui.analysis.workspace import Workspace
from nnsel_gui.core.accumulator import Accumulator
from nnsel_gui.core.arrays import FloatArray
from nnsel_gui.core.progress import Step
from nnsel_gui.core.resampling.running_mean import RunningMean
from nnsel_gui.core.resampling.scheme import ResamplingScheme
from nnsel_gui.study.common_settings import SEED
from nnsel_gui.study.study import Model


@dataclass(frozen=True)
class ResamplingRun:
    """The draws so far, and how they were made."""

    accumulator: Accumulator
    models: tuple[Model, ...]
    exact_model: str | None  # the name of the smallest model that fits exactly
    row_count: int
    seed: int
    block_length: int
    is_block_automatic: bool
    structure: StructureSummary
    is_grouped: bool  # whole groups are resampled
    is_whitened: bool  # the models are refitted under the structure's error model

    @property
    def draw_count(self) -> int:
        return self.accumulator.draws

    def get_names(self, model_indices: Sequence[int]) -> list[str]:
        return [self.models[index].name for index in model_indices]


@dataclass(frozen=True)
class Convergence:
    """Estimates at increasing draw counts. The arrays have shape (models, draw counts)."""

    draw_counts: list[int]
    estimates: FloatArray
    low: FloatArray  # two Monte Carlo standard errors from the estimate
    high: FloatArray
    ranked_indices: list[int]  # the models that have estimates, best first


def resume_resampling(
    workspace: Workspace,
    key: Hashable,
    scheme: ResamplingScheme,
    iter_steps: Callable[..., Iterator[Step[Accumulator]]],
) -> Iterator[Step[ResamplingRun]]:
    """Call `iter_steps(seed=, previous=)`, resuming the last run with the same `key`, block length and seed."""
    seed, is_automatic, cache = workspace[SEED], workspace[BLOCK_LENGTH] is None, workspace.cache
    key, structure = (key, scheme.block_length, scheme.is_grouped, seed), workspace.structure
    details = (
        workspace.study.models, collect_model_notes(workspace).exact_model, workspace.comparison.n, seed,
        scheme.block_length, is_automatic, structure.summarize(), scheme.is_grouped, scheme.whiten_rows is not None,
    )  # fmt: skip
    for step in iter_steps(seed=seed, previous=cache.get(key)):
        yield step.with_result(ResamplingRun(cache.store(key, step.result), *details) if step.result else None)


def trace_convergence(
    run: ResamplingRun,
    get_estimates: Callable[[RunningMean], tuple[FloatArray, FloatArray]],
    ranked_indices: list[int],
    maximum: float = 1,
) -> Convergence:
    """`get_estimates` returns each model's value and standard error. Bands are clipped to [0, `maximum`]."""
    history = [*(mean for draws, mean in run.accumulator.history if draws < run.draw_count), run.accumulator.total]
    values, errors = np.array([get_estimates(mean) for mean in history]).transpose(1, 2, 0)
    half_width = 2 * np.nan_to_num(errors)
    low, high = np.clip([values - half_width, values + half_width], 0, maximum)
    return Convergence([mean.draws for mean in history], values, low, high, ranked_indices)
