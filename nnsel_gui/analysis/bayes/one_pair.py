"""One pair of models under every method, and on increasing numbers of rows."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from math import isfinite

from nnsel_gui.analysis.base import Analysis
from nnsel_gui.analysis.bayes.agreement import Agreement, assess_agreement
from nnsel_gui.analysis.bayes.closed_form import (
    EVIDENCE_METHOD,
    EVIDENCE_METHODS,
    iter_posterior_steps,
    select_evidence_method,
)
from nnsel_gui.analysis.bayes.training_posteriors import TRAINING_INPUTS, iter_training_steps
from nnsel_gui.analysis.error_models import AdjustmentSummary, has_chosen_error_model, summarize_adjustment
from nnsel_gui.analysis.pairs import PAIR_SETTINGS, select_pair
from nnsel_gui.analysis.posterior import POSTERIOR_SETTINGS, ModelPosterior, compute_posterior
from nnsel_gui.analysis.workspace import Workspace
from nnsel_gui.core.bayes.training.methods import TRAINING_SAMPLE_METHODS
from nnsel_gui.core.bayes.training.partial import SequentialBayesFactors, iter_sequential_steps
from nnsel_gui.core.methods import Method
from nnsel_gui.core.progress import Step
from nnsel_gui.i18n import Message
from nnsel_gui.study.common_settings import SEED
from nnsel_gui.study.study import Model


@dataclass(frozen=True)
class PairBayesFactors:
    """The Bayes factors of model `pair[0]` over model `pair[1]`."""

    models: tuple[Model, ...]
    pair: tuple[int, int]
    posteriors: dict[str, ModelPosterior]  # as written, by method id
    seed: int
    sequential_method: Method
    adjustment: AdjustmentSummary | None = None
    adjusted_posteriors: dict[str, ModelPosterior] = field(default_factory=dict)  # of the methods that can be adjusted
    sequential: SequentialBayesFactors | None = None

    @property
    def log_factors(self) -> dict[str, float]:
        """The log Bayes factors as written that exist, by method id."""
        return self._compute_log_factors(self.posteriors)

    @property
    def adjusted_log_factors(self) -> dict[str, float]:
        """The adjusted log Bayes factors that exist, by method id."""
        return self._compute_log_factors(self.adjusted_posteriors)

    @property
    def agreement(self) -> Agreement | None:
        """That of the reliable methods, which on dependent rows are the adjusted ones."""
        posteriors = (self.posteriors | self.adjusted_posteriors).values()
        return assess_agreement((p.compute_log_factor(*self.pair) for p in posteriors if p.is_reliable), *self.pair)

    def _compute_log_factors(self, posteriors: dict[str, ModelPosterior]) -> dict[str, float]:
        values = {key: posterior.compute_log_factor(*self.pair) for key, posterior in posteriors.items()}
        return {key: value for key, value in values.items() if isfinite(value)}


def _iter_steps(workspace: Workspace) -> Iterator[Step[PairBayesFactors]]:
    yield from workspace.iter_fit_steps()
    closed_form, adjusted = yield from iter_posterior_steps(workspace, list(EVIDENCE_METHODS.values()))
    pair, adjustment = select_pair(workspace), summarize_adjustment(workspace)
    selected = EVIDENCE_METHODS[
        compute_posterior(workspace, select_evidence_method(workspace)).get_pair_method(*pair).id
    ]
    result = PairBayesFactors(
        workspace.study.models, pair, closed_form, workspace[SEED], selected, adjustment, adjusted
    )
    if not has_chosen_error_model(workspace):
        for sequential_step in iter_sequential_steps(workspace.comparison, pair, selected, workspace.tuning):
            result = replace(result, sequential=sequential_step.result)
            yield sequential_step.with_result(result)
    for step in iter_training_steps(workspace, list(TRAINING_SAMPLE_METHODS.values())):
        if step.result:
            result = replace(result, posteriors=closed_form | step.result.posteriors)
        yield step.with_result(result)


ONE_PAIR = Analysis(
    id="bayes_pair",
    supports_absorption=True,
    title=Message("One pair"),
    help=Message("One pair's Bayes factor under every method, and as the rows accumulate."),
    iter_steps=_iter_steps,
    inputs=(*PAIR_SETTINGS, EVIDENCE_METHOD),
    external_inputs=(*POSTERIOR_SETTINGS, *TRAINING_INPUTS),
)
