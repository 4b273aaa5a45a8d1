"""The page on which priors are edited: the sensitivity of one pair's Bayes factor to them."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from nnsel_gui.analysis.base import Analysis
from nnsel_gui.analysis.bayes.agreement import Agreement, assess_agreement
from nnsel_gui.analysis.bayes.closed_form import EVIDENCE_METHODS
from nnsel_gui.analysis.bayes.laplace import LaplaceCheck, check_approximations
from nnsel_gui.analysis.error_models import (
    AdjustmentSummary,
    fit_error_model,
    get_comparison,
    is_written_analysis_valid,
    summarize_adjustment,
)
from nnsel_gui.analysis.pairs import PAIR_SETTINGS, select_pair
from nnsel_gui.analysis.posterior import ModelPosterior, compute_posterior
from nnsel_gui.analysis.workspace import Workspace
from nnsel_gui.core.bayes.sensitivity import SensitivityCurve, compute_sensitivity_curves
from nnsel_gui.core.criteria.scores import compute_fit_statistics
from nnsel_gui.core.progress import Step
from nnsel_gui.i18n import Message
from nnsel_gui.study.common_settings import PRIOR_TUNING, PRIORS
from nnsel_gui.study.study import Model


@dataclass(frozen=True)
class PriorSensitivityResult:
    """The Bayes factor of model `pair[0]` over model `pair[1]` as a function of each hyperparameter."""

    models: tuple[Model, ...]
    pair: tuple[int, int]
    curves: list[SensitivityCurve]  # as written
    agreement: Agreement | None  # of every point on `adjusted_curves`, or without them on `curves`
    posteriors: list[ModelPosterior]  # for each curve, at the current setting
    laplace_checks: list[LaplaceCheck]
    adjustment: AdjustmentSummary | None = None
    adjusted_curves: list[SensitivityCurve] = field(default_factory=list)  # empty on independent rows


def _compute_curves(workspace: Workspace, pair: tuple[int, int], as_written: bool) -> list[SensitivityCurve]:
    stats = compute_fit_statistics(get_comparison(workspace, as_written), workspace.tuning)
    return compute_sensitivity_curves(stats, pair, fit_error_model(workspace, as_written))


def _iter_steps(workspace: Workspace) -> Iterator[Step[PriorSensitivityResult]]:
    yield from workspace.iter_fit_steps()
    pair = select_pair(workspace)
    curves, adjustment = _compute_curves(workspace, pair, as_written=True), summarize_adjustment(workspace)
    adjusted = curves if adjustment else []
    if not is_written_analysis_valid(workspace):
        yield Step(None, activity=Message("Fitting the error model"))
        adjusted = _compute_curves(workspace, pair, as_written=False)
    agreement = assess_agreement(
        (value for curve in adjusted or curves for value in curve.log_bayes_factors.tolist()), *pair
    )
    posteriors = [compute_posterior(workspace, curve.method) for curve in curves]
    checks = check_approximations(workspace, EVIDENCE_METHODS.values())
    yield Step(
        PriorSensitivityResult(
            workspace.study.models, pair, curves, agreement, posteriors, checks, adjustment, adjusted
        )
    )


PRIOR_SENSITIVITY = Analysis(
    id="priors",
    supports_absorption=True,
    title=Message("Priors"),
    help=Message("Edit the priors, and see how much a Bayes factor depends on them."),
    iter_steps=_iter_steps,
    inputs=(*PAIR_SETTINGS, *PRIOR_TUNING),
    external_inputs=(PRIORS,),
    expands_options=True,
)
