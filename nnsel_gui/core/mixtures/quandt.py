"""Quandt's convex mixture: each row comes from the first model with probability λ."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import scipy

from nnsel_gui.core.accumulator import iter_blocks
from nnsel_gui.core.arrays import FloatArray
from nnsel_gui.core.criteria.scores import LOG_2PI
from nnsel_gui.core.hypothesis_tests.exceedances import ExceedanceCounter, is_as_extreme
from nnsel_gui.core.hypothesis_tests.results import PairOutcome, combine_rejections
from nnsel_gui.core.linear_model.fit import Fit
from nnsel_gui.core.methods import Method, register_method
from nnsel_gui.core.mixtures.em import (
    FITTING,
    EmSolver,
    WeightedRegression,
    build_initial_responsibilities,
    compute_mean_squares,
    soften_assignments,
)
from nnsel_gui.core.progress import Step, forward_progress
from nnsel_gui.core.streams import create_block_rng
from nnsel_gui.i18n import Message

_BATCH_ELEMENT_COUNT = 100_000
_MIN_RANDOM_STARTS = 40
_MAX_TRACKED_MODES = 8
_LARGE_SAMPLE_SIZE = 5_000
_IRLS_ITERATIONS = 10
_CHI2_MEDIAN = 0.455
_PROPORTION_GRID = np.array([0.001, 0.01, *np.arange(1, 40) / 40, 0.99, 0.999])

quandt = register_method(
    Method(
        id="quandt",
        label=Message("Quandt's mixture"),
        formula=r"f(y_i) = \lambda f_1(y_i) + (1 - \lambda) f_2(y_i)"
        "\n"
        r"\mathrm{LR} = 2 (\log L_{\mathrm{mixture}} - \log L_{\mathrm{null}})"
        r" = 2 («\ell_{mixture}» - «\ell_{null}»)",
        interpretation=Message(
            "Each row comes from the first model with probability λ, and otherwise from the second. A model is not "
            "rejected when the confidence interval for λ includes its endpoint, by a bootstrap likelihood ratio test."
        ),
        assumptions=Message(
            "Independent rows. Within each model the errors have constant variance, and the two standard deviations "
            "differ by a factor of at most 4."
        ),
        references="Quandt, R. E. (1974). A comparison of methods for testing nonnested hypotheses. "
        "Review of Economics and Statistics, 56, 92–99.",
        software_notes=Message(
            "The chi-square critical value is not valid at λ = 0 or 1, where it rejects a true model far too often."
        ),
        runs_by_default=False,
    )
)


@dataclass(frozen=True)
class ConvexMixture:
    """The maximum likelihood fit of the mixture, its profile likelihood and its bootstrap counters."""

    proportion: float  # λ̂
    log_likelihood: float
    responsibilities: FloatArray  # each row's probability of coming from the first model
    grid: FloatArray  # values of λ from 0 to 1, with λ̂ among them
    profile: FloatArray  # the highest log-likelihood at each
    counters: tuple[ExceedanceCounter, ...] = (ExceedanceCounter(), ExceedanceCounter())  # with each model as the null

    @property
    def null_log_likelihoods(self) -> FloatArray:
        """The log-likelihood of the first model alone, then of the second."""
        return self.profile[[-1, 0]]

    @property
    def likelihood_ratios(self) -> FloatArray:
        """The likelihood ratio statistic with each model as the null."""
        return 2 * (self.log_likelihood - self.null_log_likelihoods)

    def get_outcome(self, alpha: float) -> PairOutcome:
        """Decide the bootstrap tests of λ = 1 and λ = 0.

        Parameters
        ----------
        alpha
            The significance level.

        Returns
        -------
        PairOutcome
            PENDING until both tests have draws.
        """
        if not all(counter.draws for counter in self.counters):
            return PairOutcome.PENDING
        return combine_rejections(*(counter.p_value <= alpha for counter in self.counters))

    def compute_cutoff(self, alpha: float) -> float:
        """Compute the threshold of the profile likelihood interval.

        Parameters
        ----------
        alpha
            The significance level.

        Returns
        -------
        float
            The maximum log-likelihood minus half the chi-square critical value.
        """
        return self.log_likelihood - float(scipy.special.ndtri(alpha / 2)) ** 2 / 2

    def compute_interval(self, alpha: float) -> tuple[float, float]:
        """Compute the profile likelihood confidence interval for λ.

        Parameters
        ----------
        alpha
            The significance level.

        Returns
        -------
        tuple of float
            The lower and the upper limit. The bootstrap tests decide whether 0 and 1 are included.
        """
        root_deviances = np.sqrt(self.log_likelihood - self.profile)  # nearly linear on either side of λ̂
        threshold = math.sqrt(self.log_likelihood - self.compute_cutoff(alpha))
        inside = np.flatnonzero(root_deviances <= threshold)

        def interpolate_bound(last: int, outside: int) -> float:
            if 0 <= outside < len(root_deviances):
                return float(np.interp(threshold, root_deviances[[last, outside]], self.grid[[last, outside]]))
            return float(self.grid[last])

        first, last = int(inside[0]), int(inside[-1])
        low, high = interpolate_bound(first, first - 1), interpolate_bound(last, last + 1)
        includes_one, includes_zero = (counter.p_value > alpha for counter in self.counters)
        return (
            0.0 if includes_zero else min(max(low, _PROPORTION_GRID[0]), self.proportion),
            1.0 if includes_one else max(min(high, _PROPORTION_GRID[-1]), self.proportion),
        )


class MixtureEstimator:
    """Maximises the mixture's likelihood, for the data and for bootstrap samples.

    Parameters
    ----------
    first, second
        Imperfect fits of the same response.
    half_log_weight_sum
        The log-likelihood's term for the row weights, ½ Σ log w.
    """

    def __init__(self, first: Fit, second: Fit, half_log_weight_sum: float = 0.0) -> None:
        self.n, self._fits = first.n, (first, second)
        self._models = tuple(WeightedRegression(fit.compute_row_basis()) for fit in self._fits)
        self._solver = EmSolver(self._models)
        # Each model's residuals replace its response, scaled so that the smaller mean square is 1.
        scale = math.sqrt(min(first.rss, second.rss) / self.n)
        self._residuals = np.array([[fit.compute_residuals() / scale] for fit in self._fits])
        self._constant = half_log_weight_sum - self.n * math.log(scale)

    def iter_estimation_steps(self) -> Iterator[Step[ConvexMixture]]:
        """Find the maximum and the profile likelihood, with more starts and iterations than the bootstrap uses.

        Yields
        ------
        Step of ConvexMixture
            Only the last step has a result.
        """
        starts = build_initial_responsibilities(self._residuals)[0]
        run_em = partial(self._solver.iter_steps, self._residuals)
        modes = yield from forward_progress(run_em(np.vstack([starts, self._draw_random_starts()]), 300, 1e-6))
        ranked = np.argsort(-modes.log_likelihoods)
        distinct = np.diff(modes.log_likelihoods[ranked], prepend=np.inf) < -1e-2
        best_modes = modes.responsibilities[ranked[distinct][:_MAX_TRACKED_MODES]]
        centre = best_modes[0].mean()
        offsets = math.sqrt(centre * (1 - centre) / self.n) * np.array([1, 2, 3, 5, 8])
        grid = np.r_[_PROPORTION_GRID, centre - offsets, centre + offsets]
        grid = np.unique(grid.clip(_PROPORTION_GRID[0], _PROPORTION_GRID[-1]))

        # With large n there are few local maxima, and each EM run is expensive.
        is_small_sample = self.n < _LARGE_SAMPLE_SIZE
        starts = np.vstack([best_modes, starts]) if is_small_sample else best_modes[:1]
        profile, best = np.full(len(grid), -np.inf), (modes.log_likelihoods.max(), best_modes[0])
        # Each grid point also starts from its neighbour's maximum; both directions, so neither model is favoured.
        for indices in (range(len(grid)), range(len(grid))[::-1])[: 1 + is_small_sample]:
            neighbour = best_modes[:0]
            for index in indices:
                candidates = np.vstack([starts, neighbour])
                constrained = yield from forward_progress(run_em(candidates, 100, 1e-3, grid[index]))
                profile[index] = max(profile[index], constrained.log_likelihoods.max())
                neighbour = constrained.responsibilities[constrained.log_likelihoods.argmax()]
                if profile[index] > best[0]:
                    best = (profile[index], neighbour)
        optimum = yield from forward_progress(run_em(best[1][None], 2_000, 1e-9))

        first, second = self._compute_null_log_likelihoods(self._residuals)[:, 0]
        maximum, responsibilities = max(
            (first, np.ones(self.n)),
            (second, np.zeros(self.n)),
            (optimum.log_likelihoods[0], optimum.responsibilities[0]),
            key=lambda candidate: candidate[0],
        )
        proportion = float(responsibilities.mean())
        grid, order = np.unique([0, 1, proportion, *grid], return_index=True)
        profile = np.minimum([second, first, maximum, *profile], maximum)[order] + self._constant
        mixture = ConvexMixture(proportion, float(maximum + self._constant), responsibilities, grid, profile)
        yield Step(mixture, activity=FITTING)

    def iter_bootstrap_steps(
        self, null_index: int, draws: int, seed: int, counter: ExceedanceCounter
    ) -> Iterator[Step[ExceedanceCounter]]:
        """Bootstrap the likelihood ratio under one model.

        The errors are that model's permuted residuals: with normal errors, a heavy tail in the data would be
        mistaken for a second component. The observed ratio is maximised in the same way as the simulated ones.

        Parameters
        ----------
        null_index
            The position of the null model in the pair, 0 or 1.
        draws
            The total number of draws, including those of `counter`.
        seed
            The seed of the random streams.
        counter
            The counter to resume from.

        Yields
        ------
        Step of ExceedanceCounter
            A step has a result whenever a block of draws is complete.
        """
        [observed] = yield from forward_progress(self._iter_ratio_steps(self._residuals, null_index))
        null_residuals, errors = self._residuals[null_index, 0], self._compute_robust_residuals(null_index)
        block_size = int(np.clip(_BATCH_ELEMENT_COUNT // (8 * self.n), 1, 50))
        for block, used in iter_blocks(counter.draws, draws, block_size):
            rng = create_block_rng(seed, "quandt", block)
            permuted = rng.permuted(np.tile(errors, (block_size, 1)), axis=1)
            perturbation = permuted[used] - null_residuals
            residuals = self._residuals + [
                perturbation - perturbation @ model.basis.T @ model.basis for model in self._models
            ]
            ratios = yield from forward_progress(self._iter_ratio_steps(residuals, null_index))
            counter = counter.with_draws(is_as_extreme(ratios, observed))
            yield Step(counter)

    def _draw_random_starts(self) -> FloatArray:
        """Draw initial responsibilities that are invariant to the order of the rows and of the two models."""
        # With small n there are many local maxima, and each EM run is cheap.
        count = max(_MIN_RANDOM_STARTS, _BATCH_ELEMENT_COUNT // 2 // max(self.n, 50))
        count = min(count, 10 * _BATCH_ELEMENT_COUNT // self.n) // 2
        rng = create_block_rng(0, "mixture starts")
        assignments = rng.random((count, self.n)) < rng.uniform(0.02, 0.5, (count, 1))
        assignments[:, np.argsort(self._residuals.sum(axis=0)[0])] = assignments.copy()
        return soften_assignments(np.vstack([assignments, ~assignments]))

    def _compute_robust_residuals(self, null_index: int) -> FloatArray:
        """Compute the residuals of an outlier-resistant fit, rescaled to the model's MSE.

        Least squares spreads an outlier over the other rows, so a large model's own residuals have
        lighter tails than its errors, and a bootstrap from them rejects it too often.
        """
        ols_residuals = residuals = self._residuals[null_index]
        min_variance = np.mean(ols_residuals**2) / 100
        for _ in range(_IRLS_ITERATIONS):
            variance = max(np.median(residuals**2) / _CHI2_MEDIAN, min_variance)
            residuals = self._models[null_index].compute_residuals(ols_residuals, variance / (variance + residuals**2))
        centred = residuals[0] - residuals.mean()
        return centred * np.sqrt(np.sum(ols_residuals**2) / self._fits[null_index].df) / (centred.std() or 1)

    def _iter_ratio_steps(self, residuals: FloatArray, null_index: int) -> Iterator[Step[FloatArray]]:
        """Compute each sample's likelihood ratio: 10 EM iterations from every start, then 60 from the best two."""
        starts = build_initial_responsibilities(residuals)
        sample_count, start_count, n = starts.shape
        initial = yield from forward_progress(self._solver.iter_steps(residuals, starts.reshape(-1, n), 10, 1e-3))
        ranked = np.argsort(-initial.log_likelihoods.reshape(sample_count, start_count), axis=1)
        best_indices = (ranked[:, :2] + start_count * np.arange(sample_count)[:, None]).ravel()
        starts = initial.responsibilities[best_indices]
        modes = yield from forward_progress(self._solver.iter_steps(residuals, starts, 60, 1e-3))
        null_values = self._compute_null_log_likelihoods(residuals)
        maxima = np.maximum(modes.log_likelihoods.reshape(sample_count, 2).max(axis=1), null_values.max(axis=0))
        yield Step(2 * (maxima - null_values[null_index]))

    def _compute_null_log_likelihoods(self, residuals: FloatArray) -> FloatArray:
        return -self.n / 2 * (LOG_2PI + np.log(compute_mean_squares(residuals)) + 1)


def fit_mixture(
    estimator: MixtureEstimator, draws: int, seed: int, previous: ConvexMixture | None = None
) -> Iterator[Step[ConvexMixture]]:
    """Estimate the mixture, then bootstrap under the two models alternately.

    Parameters
    ----------
    estimator
        The two models.
    draws
        The number of bootstrap samples under each model.
    seed
        The seed of the random streams.
    previous
        A result with the same models and `seed`, to resume from.

    Yields
    ------
    Step of ConvexMixture
        Steps have no result until the estimation is complete.
    """
    mixture = previous or (yield from forward_progress(estimator.iter_estimation_steps()))
    counters = [counter if counter.draws <= draws else ExceedanceCounter() for counter in mixture.counters]
    runs = [estimator.iter_bootstrap_steps(null_index, draws, seed, counters[null_index]) for null_index in (0, 1)]
    while True:
        completed = sum(counter.draws for counter in counters)
        step = Step(replace(mixture, counters=tuple(counters)), completed, 2 * draws, Message("Bootstrapping"))
        yield step
        if completed == 2 * draws:
            return
        null_index = int(counters[1].draws < counters[0].draws)
        while not (counter := next(runs[null_index]).result):
            yield step
        counters[null_index] = counter
