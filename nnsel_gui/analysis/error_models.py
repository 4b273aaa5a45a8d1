"""The models' scores under the structure of the rows: its error model, trend and season."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from nnsel_gui.analysis.structure import StructureSummary
from nnsel_gui.analysis.workspace import Workspace
from nnsel_gui.core.criteria.scores import ErrorParameterTreatment, Score, ScoreResult, iter_scoring_steps
from nnsel_gui.core.error_models.autoregressive import Autoregressive
from nnsel_gui.core.error_models.base import ErrorCovariance
from nnsel_gui.core.error_models.likelihood import GeneralizedComparison
from nnsel_gui.core.error_models.random_intercept import RandomIntercept
from nnsel_gui.core.error_models.scoring import iter_generalized_scoring_steps
from nnsel_gui.core.linear_model.comparison import Comparison
from nnsel_gui.core.linear_model.row_structure import ErrorModel
from nnsel_gui.core.progress import Step, run_to_completion
from nnsel_gui.study.common_settings import TUNING

type Scores = dict[str, ScoreResult]  # by method id


@dataclass(frozen=True)
class AdjustmentSummary:
    """What an adjusted analysis allows for."""

    structure: StructureSummary
    correlations: tuple[float, ...]  # each model's estimate of ρ or the ICC; empty for independent errors


def needs_adjustment(workspace: Workspace) -> bool:
    """Return whether the conclusions come from an error model, or from models with a trend or season added."""
    return workspace.structure.error_model is not ErrorModel.INDEPENDENT or bool(workspace.structure.adjusted_for)


def has_chosen_error_model(workspace: Workspace) -> bool:
    """Return whether the user chose dependent errors, which are then part of the models as written."""
    return workspace.structure.is_error_model_chosen and workspace.structure.error_model is not ErrorModel.INDEPENDENT


def is_written_analysis_valid(workspace: Workspace) -> bool:
    """Return whether the models as written already have everything that the adjusted analysis has."""
    if has_chosen_error_model(workspace):
        return not workspace.structure.adjusted_for
    return not needs_adjustment(workspace)


def is_adjustable(workspace: Workspace, score: Score) -> bool:
    """Return whether `score` is defined under the error model."""
    is_independent = workspace.structure.error_model is ErrorModel.INDEPENDENT
    return is_independent or score.error_parameter is not ErrorParameterTreatment.UNSUPPORTED


def get_comparison(workspace: Workspace, as_written: bool) -> Comparison:
    return workspace.comparison if as_written else workspace.adjusted_comparison


def fit_error_model(workspace: Workspace, as_written: bool = False) -> GeneralizedComparison | None:
    """Fit the adjusted models, or those as written, under their error model. Return None for independent errors."""
    structure, comparison = workspace.structure, get_comparison(workspace, as_written)
    if structure.error_model is ErrorModel.INDEPENDENT or (as_written and not structure.is_error_model_chosen):
        return None
    return workspace.cache.get_or_compute(
        ("error_model", comparison is workspace.comparison),
        lambda: GeneralizedComparison(comparison, _build_covariance(workspace)),
    )


def _build_covariance(workspace: Workspace) -> ErrorCovariance:
    rows = workspace.structure.rows
    if workspace.structure.error_model is ErrorModel.AR1:
        assert rows.time_steps is not None
        return Autoregressive(rows.time_steps)
    assert rows.group_codes is not None
    return RandomIntercept(rows.group_codes, workspace.comparison.weights)


def summarize_adjustment(workspace: Workspace, as_written: bool = False) -> AdjustmentSummary | None:
    """Describe what the adjusted models, or those as written, allow for. Return None if that is nothing."""
    structure, generalized = workspace.structure.summarize(), fit_error_model(workspace, as_written)
    if as_written:
        structure = replace(structure, adjusted_for=())
    if generalized is None:
        return AdjustmentSummary(structure, ()) if structure.adjusted_for else None
    return AdjustmentSummary(structure, tuple(fit.correlation for fit in generalized.distinct_fits))


def iter_adjusted_score_steps(
    workspace: Workspace, scores: Iterable[Score], as_written: bool = False
) -> Iterator[Step[Scores]]:
    """Compute the scores that conclusions use, which on independent rows are `workspace.compute_scores`.

    With `as_written`, no trend or season is added, and there is an error model only if the user chose it.
    """
    yield from workspace.iter_fit_steps()
    comparison, generalized = get_comparison(workspace, as_written), fit_error_model(workspace, as_written)
    if generalized is None and comparison is workspace.comparison:
        yield from workspace.iter_score_steps(scores)
        return
    key = "adjusted_scores", comparison is workspace.comparison, *(workspace[setting] for setting in TUNING)
    scores, cached = list(scores), workspace.cache.get_or_compute(key, dict[str, ScoreResult])
    if uncached := [score for score in scores if score.id not in cached]:
        if generalized:
            # Absorbed factors give the same scores as dummies, without a large factorisation for each value of ρ or τ.
            absorbed = fit_error_model(Workspace(workspace.study, previous=workspace), as_written)
            steps = iter_generalized_scoring_steps(absorbed or generalized, uncached, workspace.tuning)
        else:
            steps = iter_scoring_steps(comparison, uncached, workspace.tuning)
        for step in steps:
            cached |= step.result or {}
            yield step.without_result()
    yield Step({score.id: cached[score.id] for score in scores})


def compute_adjusted_scores(workspace: Workspace, scores: Iterable[Score], as_written: bool = False) -> Scores:
    """Run `iter_adjusted_score_steps`, and return its result."""
    return run_to_completion(iter_adjusted_score_steps(workspace, scores, as_written))
