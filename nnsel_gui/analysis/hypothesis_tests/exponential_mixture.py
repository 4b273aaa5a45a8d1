"""Atkinson's exponential mixture of one pair."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from nnsel_gui.analysis.base import Analysis
from nnsel_gui.analysis.hypothesis_tests.common import PairResult, select_mixture_pair
from nnsel_gui.analysis.pairs import PAIR_SETTINGS, RANKING_SETTINGS
from nnsel_gui.analysis.workspace import Workspace
from nnsel_gui.core.arrays import FloatArray
from nnsel_gui.core.mixtures.exponential import ExponentialMixture, exponential_mixture
from nnsel_gui.core.progress import Step
from nnsel_gui.i18n import Message


class MixturePoint(NamedTuple):
    first_exponent: float
    second_exponent: float
    log_likelihood: float


@dataclass(frozen=True)
class ExponentialMixtureResult(PairResult):
    """The log-likelihood of f₁^λ₁ · f₂^λ₂, where f₁ is the fitted density of the first model of `pair`."""

    variances: tuple[float, float]
    grid: FloatArray  # values of λ₁ = 1 − λ₂
    curve: FloatArray  # the log-likelihood at each
    first_alone: MixturePoint
    second_alone: MixturePoint
    midpoint: MixturePoint
    constrained_mle: MixturePoint  # with λ₁ + λ₂ = 1
    unconstrained_mle: MixturePoint


def _iter_steps(workspace: Workspace) -> Iterator[Step[ExponentialMixtureResult]]:
    yield from workspace.iter_fit_steps()
    pair, fits = select_mixture_pair(workspace)
    mixture = ExponentialMixture.from_fits(*fits, workspace.comparison.half_log_weight_sum)
    grid, mle = np.linspace(0, 1, 101), mixture.constrained_mle
    exponents = ((1.0, 0.0), (0.0, 1.0), (0.5, 0.5), (mle, 1 - mle), mixture.unconstrained_mle)
    points = [MixturePoint(*point, mixture.compute_log_likelihood(*point)) for point in exponents]
    curve = mixture.compute_log_likelihood(grid, 1 - grid)
    yield Step(ExponentialMixtureResult(workspace.study.models, pair, mixture.variances, grid, curve, *points))


EXPONENTIAL_MIXTURE = Analysis(
    id="exponential_mixture",
    supports_absorption=True,
    title=Message("Exponential mixture"),
    help=Message("Combines the two models' densities, and shows which mixture has the highest likelihood."),
    iter_steps=_iter_steps,
    inputs=PAIR_SETTINGS,
    external_inputs=RANKING_SETTINGS,
    methods=(exponential_mixture.id,),
)
