"""The JSON of the subset search."""

from typing import Any

from nnsel_gui.analysis.model_search.subsets import SubsetsResult
from nnsel_gui.presentation.page import build_json


@build_json.register
def build_subsets_json(result: SubsetsResult) -> dict[str, Any]:
    posterior = result.posterior
    columns: dict[str, Any] = {
        "terms": result.terms,
        "score": result.scores.values,
        "formula": result.formulas,
        "p": result.parameter_counts,
        "rss": result.rss,
        "probability": posterior.probabilities if posterior else [None] * len(result.terms),
    }
    return {
        "n": result.scope.row_count,
        "criterion": result.score.id,
        "best": [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)],
        "inclusion": posterior and posterior.inclusion_probabilities,
        "coefficients": posterior
        and {label: {"estimate": c.estimate, "se": c.standard_error} for label, c in posterior.coefficients.items()},
    }
