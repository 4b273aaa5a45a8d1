"""The adjusted analysis in one call."""

from dataclasses import dataclass

from nnsel_gui.analysis.error_models import (
    AdjustmentSummary,
    Scores,
    compute_adjusted_scores,
    is_adjustable,
    summarize_adjustment,
)
from nnsel_gui.analysis.posterior import ModelPosterior, compute_posterior
from nnsel_gui.analysis.workspace import Workspace
from nnsel_gui.core.arrays import FloatArray
from nnsel_gui.core.criteria.definitions import Criterion
from nnsel_gui.core.methods import get_methods_of_type


@dataclass(frozen=True)
class AdjustedAnalysis:
    """The comparison of the models that allows for the structure of the rows."""

    adjustment: AdjustmentSummary
    criteria: Scores  # the primary criteria that are defined under the error model
    posterior: ModelPosterior

    @property
    def log_evidence(self) -> FloatArray:
        """Each model's log marginal likelihood."""
        return self.posterior.scores.values


def compute_adjusted(workspace: Workspace) -> AdjustedAnalysis | None:
    """Compute the adjusted criteria and posterior, or return None if the rows need no adjustment."""
    if (adjustment := summarize_adjustment(workspace)) is None:
        return None
    criteria = [c for c in get_methods_of_type(Criterion).values() if c.is_primary and is_adjustable(workspace, c)]
    scores = {key: result.require_all_models() for key, result in compute_adjusted_scores(workspace, criteria).items()}
    return AdjustedAnalysis(adjustment, scores, compute_posterior(workspace))
