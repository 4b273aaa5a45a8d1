"""The tab's main page: closed-form Bayes factors and posterior probabilities."""

from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from nnsel_gui.analysis.base import Analysis
from nnsel_gui.analysis.bayes.laplace import LaplaceCheck, check_approximations
from nnsel_gui.analysis.error_models import (
    AdjustmentSummary,
    is_adjustable,
    iter_adjusted_score_steps,
    needs_adjustment,
    summarize_adjustment,
)
from nnsel_gui.analysis.model_notes import ModelNotes, collect_model_notes
from nnsel_gui.analysis.pairs import find_leading_pair
from nnsel_gui.analysis.posterior import (
    ModelPosterior,
    compute_posterior,
    compute_written_posterior,
    select_default_evidence,
)
from nnsel_gui.analysis.workspace import Workspace
from nnsel_gui.core.bayes.marginal_likelihood import MarginalLikelihood
from nnsel_gui.core.methods import get_methods_of_type
from nnsel_gui.core.progress import Step, forward_progress
from nnsel_gui.i18n import Message
from nnsel_gui.study.common_settings import PRIOR_TUNING, PRIORS
from nnsel_gui.study.settings import BooleanSetting, ChoiceSetting

EVIDENCE_METHODS = get_methods_of_type(MarginalLikelihood)
EVIDENCE_METHOD = ChoiceSetting(
    "bayes.evidence",
    Message("Method"),
    Message("The Bayes factor for the verdict. By default JZS if two models have an intercept, otherwise fractional."),
    "auto",
    options={"auto": Message("automatic")} | {key: method.label for key, method in EVIDENCE_METHODS.items()},
)
ALL_METHODS = BooleanSetting(
    "bayes.all_bayes_factors", Message("All methods"), Message("Show every method's values."), False
)


@dataclass(frozen=True)
class BayesFactorsResult:
    """The models under each closed-form method that was run."""

    posteriors: dict[str, ModelPosterior]  # as written, by method id
    selected: ModelPosterior  # the one that gives the verdict; on dependent rows it is adjusted
    laplace_checks: list[LaplaceCheck]
    model_notes: ModelNotes
    are_methods_requested: bool  # by id or by `ALL_METHODS`, so each one's values are reported
    pair: tuple[int, int] | None  # the leader and its rival
    adjustment: AdjustmentSummary | None
    adjusted_posteriors: dict[str, ModelPosterior]  # for the methods that can be adjusted; empty on independent rows
    written_selected: ModelPosterior  # the counterpart of `selected` among the models as written


def select_evidence_method(workspace: Workspace) -> MarginalLikelihood | None:
    """Return the method that the user selected for the verdict, or None for the default.

    A method that is not defined under the error model can't give the verdict.
    """
    if (method := EVIDENCE_METHODS.get(workspace[EVIDENCE_METHOD])) and is_adjustable(workspace, method):
        return method
    requested = [
        m for key, m in EVIDENCE_METHODS.items() if key in workspace.method_ids and is_adjustable(workspace, m)
    ]
    return requested[0] if requested and select_default_evidence(workspace) not in requested else None


def iter_posterior_steps(
    workspace: Workspace, methods: Sequence[MarginalLikelihood]
) -> Generator[Step[Any], None, tuple[dict[str, ModelPosterior], dict[str, ModelPosterior]]]:
    """Return the posteriors as written and those that are adjusted, each by method id."""
    yield from forward_progress(iter_adjusted_score_steps(workspace, methods, as_written=True))
    adjustable = [method for method in methods if needs_adjustment(workspace) and is_adjustable(workspace, method)]
    yield from forward_progress(iter_adjusted_score_steps(workspace, adjustable))
    return (
        {method.id: compute_written_posterior(workspace, method) for method in methods},
        {method.id: compute_posterior(workspace, method) for method in adjustable},
    )


def _iter_steps(workspace: Workspace) -> Iterator[Step[BayesFactorsResult]]:
    yield from workspace.iter_fit_steps()
    selected, requested, runs_all = select_evidence_method(workspace), workspace.method_ids, workspace[ALL_METHODS]
    method_ids = requested or {key for key, method in EVIDENCE_METHODS.items() if method.is_primary or runs_all}
    method_ids |= {(selected or select_default_evidence(workspace)).id, workspace[EVIDENCE_METHOD]}
    methods = [method for key, method in EVIDENCE_METHODS.items() if key in method_ids]
    posteriors, adjusted_posteriors = yield from iter_posterior_steps(workspace, methods)
    yield Step(
        BayesFactorsResult(
            posteriors,
            compute_posterior(workspace, selected),
            check_approximations(workspace, methods),
            collect_model_notes(workspace),
            bool(requested or runs_all),
            find_leading_pair(workspace),
            summarize_adjustment(workspace),
            adjusted_posteriors,
            compute_written_posterior(workspace, selected),
        )
    )


BAYES_FACTORS = Analysis(
    id="bayes_factors",
    supports_absorption=True,
    title=Message("Evidence"),
    help=Message("How much more probable the data are under one model than under another."),
    iter_steps=_iter_steps,
    inputs=(EVIDENCE_METHOD, PRIORS, ALL_METHODS),
    external_inputs=PRIOR_TUNING,
    methods=tuple(EVIDENCE_METHODS),
)
