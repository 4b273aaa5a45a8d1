"""Every criterion's value for every model."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from nnsel_gui.analysis.base import Analysis
from nnsel_gui.analysis.error_models import (
    AdjustmentSummary,
    Scores,
    get_comparison,
    is_adjustable,
    is_written_analysis_valid,
    iter_adjusted_score_steps,
    summarize_adjustment,
)
from nnsel_gui.analysis.model_notes import ModelNotes, collect_model_notes
from nnsel_gui.analysis.workspace import Workspace
from nnsel_gui.core.arrays import FloatArray
from nnsel_gui.core.criteria.definitions import Criterion, custom
from nnsel_gui.core.criteria.scores import ScoreResult
from nnsel_gui.core.methods import get_methods_of_type
from nnsel_gui.core.progress import Step, forward_progress
from nnsel_gui.i18n import Message
from nnsel_gui.study.common_settings import CRITERION_TUNING, PENALTY
from nnsel_gui.study.settings import BooleanSetting, ChoiceSetting
from nnsel_gui.study.study import Model

VIEW = ChoiceSetting(
    "criteria.view", Message("Show"), Message("What the table of criteria holds."), "values",
    options={
        "values": Message("Values"), "differences": Message("Differences (Δ)"),
        "ranks": Message("Ranks"), "weights": Message("Weights", context="of models"),
    },
)  # fmt: skip
ALL_CRITERIA = BooleanSetting("criteria.all_criteria", Message("All criteria"), Message("Show every criterion."), False)


@dataclass(frozen=True)
class CriteriaResult:
    """Arrays have a value for each model."""

    models: tuple[Model, ...]
    parameter_counts: tuple[int, ...]
    criteria: tuple[Criterion, ...]  # those displayed; `scores` may also have an undefined custom criterion
    scores: dict[str, ScoreResult]  # by criterion id
    weights: dict[str, FloatArray]  # by id, for the criteria on the deviance scale
    selections: dict[tuple[int, ...], list[Criterion]]  # the best models' indices → the criteria that select them
    notes: ModelNotes
    view: str  # one of VIEW's options
    adjustment: AdjustmentSummary | None = None  # what `scores` allow for; None if they assume independent rows
    adjusted: CriteriaResult | None = None  # the result that gives the conclusion, if this one needs adjusting
    undefined_criteria: tuple[Criterion, ...] = ()  # not displayed, because they require independent errors


def _select_criteria(workspace: Workspace) -> list[Criterion]:
    criteria = get_methods_of_type(Criterion).values()
    if workspace.method_ids:
        return [criterion for criterion in criteria if criterion.id in workspace.method_ids]
    return [c for c in criteria if c.is_primary or workspace[ALL_CRITERIA] or (c is custom and workspace[PENALTY])]


def _iter_steps(workspace: Workspace) -> Iterator[Step[tuple[Scores, Scores]]]:
    criteria = _select_criteria(workspace)
    written = yield from forward_progress(iter_adjusted_score_steps(workspace, criteria, as_written=True))
    adjustable = [criterion for criterion in criteria if is_adjustable(workspace, criterion)]
    yield Step((written, (yield from forward_progress(iter_adjusted_score_steps(workspace, adjustable)))))


def _summarize_scores(state: tuple[Scores, Scores], workspace: Workspace) -> CriteriaResult:
    written, adjusted = state
    result = _build_result(written, workspace, as_written=True)
    if is_written_analysis_valid(workspace):
        return result
    return replace(result, adjusted=_build_result(adjusted, workspace, as_written=False))


def _build_result(scores: Scores, workspace: Workspace, as_written: bool) -> CriteriaResult:
    comparison, adjustment = get_comparison(workspace, as_written), summarize_adjustment(workspace, as_written)
    requested = [c for c in _select_criteria(workspace) if c is not custom or workspace[PENALTY]]
    undefined = tuple(c for c in requested if adjustment and not is_adjustable(workspace, c))
    criteria = tuple(c for c in requested if c not in undefined)
    scores = {key: result.require_all_models() for key, result in scores.items()}
    selections: dict[tuple[int, ...], list[Criterion]] = {}
    for criterion in criteria:
        if criterion.family != "fit" and (best := scores[criterion.id].best_indices):
            selections.setdefault(best, []).append(criterion)
    return CriteriaResult(
        workspace.study.models,
        tuple(fit.p for fit in comparison.fits),
        criteria,
        scores,
        {c.id: weights for c in criteria if (weights := c.compute_weights(scores[c.id])) is not None},
        selections,
        collect_model_notes(workspace),
        workspace[VIEW],
        adjustment,
        undefined_criteria=undefined,
    )


CRITERIA = Analysis(
    id="criteria",
    supports_absorption=True,
    title=Message("Criteria"),
    help=Message("Each model's fit, with several penalties for its number of parameters."),
    iter_steps=_iter_steps,
    summarize=_summarize_scores,
    inputs=(ALL_CRITERIA, *CRITERION_TUNING),
    view_settings=(VIEW,),
    methods=tuple(get_methods_of_type(Criterion)),
)
ANALYSES = (CRITERIA,)
