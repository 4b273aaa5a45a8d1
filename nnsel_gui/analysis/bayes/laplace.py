"""The errors of Laplace's approximations to the conjugate marginal likelihood."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from nnsel_gui.analysis.error_models import has_chosen_error_model
from nnsel_gui.analysis.posterior import ModelPosterior, compute_written_posterior
from nnsel_gui.analysis.workspace import Workspace
from nnsel_gui.core.arrays import FloatArray
from nnsel_gui.core.bayes.marginal_likelihood import MarginalLikelihood
from nnsel_gui.core.bayes.posteriors import classify_strength


@dataclass(frozen=True)
class LaplaceCheck:
    """An approximation and the exact values."""

    approximate: ModelPosterior
    exact: ModelPosterior

    @property
    def errors(self) -> FloatArray:
        """The error in each model's log marginal likelihood."""
        return self.approximate.scores.values - self.exact.scores.values

    @property
    def max_log_factor_error(self) -> float:
        return float(np.fmax.reduce(self.errors) - np.fmin.reduce(self.errors))

    @property
    def is_inaccurate(self) -> bool:
        """Whether the error in some Bayes factor would itself count as evidence."""
        return self.max_log_factor_error > 0 and bool(classify_strength(self.max_log_factor_error))


def check_approximations(workspace: Workspace, methods: Iterable[MarginalLikelihood]) -> list[LaplaceCheck]:
    """Check those of `methods` that are approximations, unless a chosen error model leaves them undefined."""
    return [
        LaplaceCheck(
            compute_written_posterior(workspace, method), compute_written_posterior(workspace, method.exact_method)
        )
        for method in methods
        if method.exact_method and not has_chosen_error_model(workspace)
    ]
