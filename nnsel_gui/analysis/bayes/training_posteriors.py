"""Runs the methods that use training samples, and caches their intermediate results."""

from collections.abc import Generator, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from nnsel_gui.analysis.error_models import has_chosen_error_model
from nnsel_gui.analysis.posterior import ModelPosterior, TrainingDetails, build_posterior
from nnsel_gui.analysis.workspace import Workspace
from nnsel_gui.core.arrays import FloatArray
from nnsel_gui.core.bayes.training.intrinsic import (
    DEFAULT_DRAWS,
    MIN_DRAWS,
    IntrinsicResult,
    IntrinsicSampler,
    enumerate_intrinsic,
)
from nnsel_gui.core.bayes.training.methods import (
    ARITHMETIC,
    INTRINSIC_METHODS,
    PARTIAL,
    SPIEGELHALTER_SMITH,
    TRAINING_SAMPLE_METHODS,
)
from nnsel_gui.core.bayes.training.partial import compute_partial_log_marginals
from nnsel_gui.core.bayes.training.space import MAX_ENUMERATED_SAMPLES, TrainingSpace, iter_training_space_steps
from nnsel_gui.core.bayes.training.spiegelhalter_smith import iter_spiegelhalter_smith_steps
from nnsel_gui.core.cache import ResultCache
from nnsel_gui.core.criteria.scores import ScoreResult
from nnsel_gui.core.error_models.scoring import REQUIRES_INDEPENDENT_ERRORS
from nnsel_gui.core.errors import InputError, Unavailable
from nnsel_gui.core.methods import Method
from nnsel_gui.core.progress import Step
from nnsel_gui.i18n import Message
from nnsel_gui.study.common_settings import SEED
from nnsel_gui.study.settings import NumberSetting, RowRangeSetting

TRAINING_ROWS = RowRangeSetting(
    "training.training_rows", Message("Training rows"),
    Message("The rows on which the partial Bayes factor trains its prior."), "", placeholder="1-5,9",
)  # fmt: skip
DRAWS: NumberSetting[int] = NumberSetting(
    "training.training_draws", Message("Training samples"),
    Message(
        t"How many to draw when there are more than {MAX_ENUMERATED_SAMPLES} possible samples. "
        t"The default is reduced for very large or very many models."
    ),
    DEFAULT_DRAWS, minimum=MIN_DRAWS, maximum=10_000_000, integer=True, advanced=True,
)  # fmt: skip
TRAINING_INPUTS = (TRAINING_ROWS, DRAWS, SEED)


@dataclass(frozen=True)
class TrainingPosteriors:
    """The methods that have a result so far."""

    posteriors: dict[str, ModelPosterior]  # by method id, in the order of `TRAINING_SAMPLE_METHODS`
    intrinsic: IntrinsicResult | None

    def with_posteriors(
        self, posteriors: Iterable[ModelPosterior], intrinsic: IntrinsicResult | None = None
    ) -> TrainingPosteriors:
        merged = self.posteriors | {posterior.method.id: posterior for posterior in posteriors}
        ordered = {key: merged[key] for key in TRAINING_SAMPLE_METHODS if key in merged}
        return TrainingPosteriors(ordered, intrinsic or self.intrinsic)


def iter_training_steps(workspace: Workspace, methods: list[Method]) -> Iterator[Step[TrainingPosteriors]]:
    """Run `methods`. Each step holds those that have a result so far."""
    if has_chosen_error_model(workspace):
        unavailable = {m.id: _build_unavailable(m, REQUIRES_INDEPENDENT_ERRORS, workspace) for m in methods}
        yield Step(TrainingPosteriors(unavailable, None))
        return
    result = TrainingPosteriors({PARTIAL.id: _compute_partial_posterior(workspace)} if PARTIAL in methods else {}, None)
    others, space = [method for method in methods if method is not PARTIAL], None
    cache = workspace.cache.get_partition("training")
    if others:
        space = yield from _run_cached(cache, "space", iter_training_space_steps(workspace.comparison))
    if isinstance(space, Unavailable):
        result = result.with_posteriors(_build_unavailable(method, space.reason, workspace) for method in others)
    if not isinstance(space, TrainingSpace):
        yield Step(result)
        return
    # Only the latest seed's draws are cached, because they can take 400 MB.
    cache = cache.get_partition("seeds", 1).get_partition(None if space.is_enumerable else workspace[SEED])
    if intrinsic_methods := [method for method in others if method in INTRINSIC_METHODS]:
        for step in _iter_intrinsic_steps(space, cache, workspace):
            if step.result and step.result is not result.intrinsic:
                posteriors = (_build_intrinsic(method, step.result, space, workspace) for method in intrinsic_methods)
                result = result.with_posteriors(posteriors, step.result)
            yield step.with_result(result if result.intrinsic else None)
    if SPIEGELHALTER_SMITH in others:
        search = iter_spiegelhalter_smith_steps(space, workspace[SEED])
        values = yield from _run_cached(cache, "imaginary", search, result if result.intrinsic else None)
        result = result.with_posteriors([_build_spiegelhalter_smith(values, space, workspace)])
    yield Step(result)


def _run_cached[T](
    cache: ResultCache, key: str, steps: Iterator[Step[T]], interim_result: TrainingPosteriors | None = None
) -> Generator[Step[Any], None, T]:
    """Return the result of `steps`, running them only if `key` is not cached. Progress carries `interim_result`."""
    if key not in cache:
        for step in steps:
            yield step.with_result(interim_result)
        cache.store(key, step.result)
    return cache.get(key)


def _iter_intrinsic_steps(
    space: TrainingSpace, cache: ResultCache, workspace: Workspace
) -> Iterator[Step[IntrinsicResult]]:
    if space.is_enumerable:
        yield Step((yield from _run_cached(cache, "enumerated", enumerate_intrinsic(space))))
    else:
        sampler = cache.get_or_compute("sampler", lambda: IntrinsicSampler(space, workspace[SEED]))
        yield from sampler.iter_steps(sampler.default_draws if workspace[DRAWS] == DEFAULT_DRAWS else workspace[DRAWS])


def _build_unavailable(method: Method, reason: Message, workspace: Workspace) -> ModelPosterior:
    model_count = len(workspace.model_names)
    scores = ScoreResult(np.full(model_count, np.nan), dict.fromkeys(range(model_count), reason), True)
    return build_posterior(workspace, method, scores)


def _build_encompassing_scores(values: FloatArray, space: TrainingSpace, **symbols: Any) -> ScoreResult:
    fits = [space.fits[index] for index in space.fit_indices]
    symbols |= {"n": space.n, "p_E": space.encompassing_fit.p, "RSS_E": space.encompassing_fit.rss}
    symbols |= {"p": [fit.p for fit in fits], "RSS": [fit.rss for fit in fits]}
    return ScoreResult(values, {}, True, symbol_values=symbols)


def _build_intrinsic(
    method: Method, intrinsic: IntrinsicResult, space: TrainingSpace, workspace: Workspace
) -> ModelPosterior:
    averages = intrinsic.averages
    scores = _build_encompassing_scores(averages.log_marginals[method.id], space, L=averages.sample_count)
    details = TrainingDetails(
        encompassing_coefficient_count=space.encompassing_fit.p,
        min_effective_sample_size=float(averages.effective_sample_size.min()) if method is ARITHMETIC else 0,
        max_sample_weight=float(averages.max_sample_weight.max()) if method is ARITHMETIC else 0,
    )
    return build_posterior(workspace, method, scores, training=details, deviations=averages.deviations.get(method.id))


def _build_spiegelhalter_smith(
    values: FloatArray | Unavailable, space: TrainingSpace, workspace: Workspace
) -> ModelPosterior:
    if isinstance(values, Unavailable):
        return _build_unavailable(SPIEGELHALTER_SMITH, values.reason, workspace)
    details = TrainingDetails(
        encompassing_coefficient_count=space.encompassing_fit.p, is_searched=not space.is_enumerable
    )
    return build_posterior(workspace, SPIEGELHALTER_SMITH, _build_encompassing_scores(values, space), training=details)


def _compute_partial_posterior(workspace: Workspace) -> ModelPosterior:
    comparison, row_count = workspace.comparison, workspace.data.table.row_count
    is_training = np.zeros(row_count, dtype=bool)
    for rows in TRAINING_ROWS.parse_ranges(workspace[TRAINING_ROWS]):
        if (last_row := rows.stop) > row_count:
            reason = Message(t"The training rows run to {last_row}, but the data have {row_count}.")
            if PARTIAL.id in workspace.method_ids:  # invalid input for a method that was requested by id
                raise InputError(reason)
            return _build_unavailable(PARTIAL, reason, workspace)
        is_training[rows.start : rows.stop] = True
    training_rows = np.flatnonzero(is_training[comparison.rows])
    if not is_training.any():
        reason = Message("No training rows are selected.")
    elif not len(training_rows):
        reason = Message("None of the training rows is in use.")
    elif len(training_rows) == comparison.n:
        reason = Message("The training rows are all the rows in use.")
    else:
        scores = workspace.cache.get_or_compute(
            ("partial", workspace[TRAINING_ROWS]), lambda: compute_partial_log_marginals(comparison, training_rows)
        )
        details = TrainingDetails(len(training_rows), int(is_training.sum()) - len(training_rows))
        return build_posterior(workspace, PARTIAL, scores, training=details)
    return _build_unavailable(PARTIAL, reason, workspace)
