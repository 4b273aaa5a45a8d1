"""The page of Bayes factors from training samples."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from nnsel_gui.analysis.base import Analysis
from nnsel_gui.analysis.bayes.training_posteriors import (
    DRAWS,
    TRAINING_INPUTS,
    TRAINING_ROWS,
    TrainingPosteriors,
    iter_training_steps,
)
from nnsel_gui.analysis.error_models import AdjustmentSummary, summarize_adjustment
from nnsel_gui.analysis.pairs import find_leading_pair
from nnsel_gui.analysis.posterior import POSTERIOR_SETTINGS, ModelPosterior, compute_posterior
from nnsel_gui.analysis.workspace import Workspace
from nnsel_gui.core.arrays import FloatArray
from nnsel_gui.core.bayes.training.intrinsic import IntrinsicResult
from nnsel_gui.core.bayes.training.methods import INTRINSIC_METHODS, MEDIAN, PARTIAL, TRAINING_SAMPLE_METHODS
from nnsel_gui.core.methods import Method
from nnsel_gui.core.progress import Step
from nnsel_gui.i18n import Message
from nnsel_gui.study.common_settings import SEED
from nnsel_gui.study.settings import ChoiceSetting

METHOD = ChoiceSetting(
    "training.training_method",
    Message("Method"),
    Message("The Bayes factor for the verdict. By default partial given enough rows, otherwise the intrinsic median."),
    "auto",
    options={"auto": Message("automatic")} | {key: method.label for key, method in TRAINING_SAMPLE_METHODS.items()},
)


@dataclass(frozen=True)
class ConvergenceTrace:
    """The estimated log Bayes factor of model `pair[0]` over model `pair[1]` at each of `sample_counts`."""

    method: Method
    pair: tuple[int, int]
    sample_counts: list[int]
    log_factors: FloatArray
    errors: FloatArray  # Monte Carlo standard errors


@dataclass(frozen=True)
class TrainingSamplesResult(TrainingPosteriors):
    """The posteriors, with the one that gives the verdict."""

    selected: ModelPosterior
    convergence: ConvergenceTrace | None  # None unless the samples are random
    has_training_rows: bool
    seed: int
    pair: tuple[int, int] | None  # the leader and its rival
    adjustment: AdjustmentSummary | None
    adjusted: ModelPosterior | None  # on dependent rows, the closed-form posterior that gives the verdict instead


def _iter_steps(workspace: Workspace) -> Iterator[Step[TrainingPosteriors]]:
    yield from workspace.iter_fit_steps()
    workspace.require_multiple_models()
    find_leading_pair(workspace)  # caches the scores, so that `summarize` is quick
    requested = [method for key, method in TRAINING_SAMPLE_METHODS.items() if key in workspace.method_ids]
    yield from iter_training_steps(workspace, requested or list(TRAINING_SAMPLE_METHODS.values()))


def _summarize_posteriors(state: TrainingPosteriors, workspace: Workspace) -> TrainingSamplesResult:
    posteriors, intrinsic, convergence = state.posteriors, state.intrinsic, None
    default = PARTIAL if PARTIAL.id in posteriors and not posteriors[PARTIAL.id].scores.unavailable_reasons else MEDIAN
    selected = next(posteriors[key] for key in (workspace[METHOD], default.id, *posteriors) if key in posteriors)
    pair, adjustment = find_leading_pair(workspace), summarize_adjustment(workspace)
    if intrinsic and intrinsic.sampling_scheme != "enumerated":
        sampled = next(item for item in (selected, *posteriors.values()) if item.method in INTRINSIC_METHODS)
        convergence = _trace_convergence(sampled, intrinsic, sampled.orient_pair(pair) or (0, 1))
    adjusted = compute_posterior(workspace) if adjustment else None
    return TrainingSamplesResult(
        posteriors,
        intrinsic,
        selected,
        convergence,
        bool(workspace[TRAINING_ROWS]),
        workspace[SEED],
        pair,
        adjustment,
        adjusted,
    )


def _trace_convergence(
    posterior: ModelPosterior, intrinsic: IntrinsicResult, pair: tuple[int, int]
) -> ConvergenceTrace:
    method, history = posterior.method, intrinsic.history
    contrast = np.zeros(len(posterior.models))
    contrast[list(pair)] = 1, -1
    log_factors = np.array([averages.log_marginals[method.id] @ contrast for averages in history])
    errors = np.linalg.norm([averages.deviations[method.id] @ contrast for averages in history], axis=1)
    return ConvergenceTrace(method, pair, [averages.sample_count for averages in history], log_factors, errors)


TRAINING_SAMPLES = Analysis(
    id="training_samples",
    supports_absorption=True,
    title=Message("Training samples"),
    help=Message("Bayes factors with no prior to specify: a few rows train the prior, and the rest compare models."),
    iter_steps=_iter_steps,
    summarize=_summarize_posteriors,
    inputs=TRAINING_INPUTS,
    view_settings=(METHOD,),
    external_inputs=POSTERIOR_SETTINGS,
    methods=tuple(TRAINING_SAMPLE_METHODS),
    draws_setting=DRAWS,
)
