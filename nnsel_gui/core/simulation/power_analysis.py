"""The probability of selecting the true model at other sample sizes and error standard deviations."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from nnsel_gui.core.arrays import FloatArray, IntArray
from nnsel_gui.core.criteria.scores import ScoreForm
from nnsel_gui.core.errors import InputError, Unavailable
from nnsel_gui.core.linear_model.comparison import Comparison
from nnsel_gui.core.linear_model.design import RowSubsetter
from nnsel_gui.core.progress import Step, forward_progress
from nnsel_gui.core.simulation.experiment import Experiment
from nnsel_gui.core.simulation.generating_process import GeneratingProcess
from nnsel_gui.core.simulation.proportions import compute_proportion_se
from nnsel_gui.core.simulation.samplers import create_sampler, get_block_size
from nnsel_gui.core.simulation.win_counts import count_selections
from nnsel_gui.core.streams import create_block_rng
from nnsel_gui.i18n import Message

# The largest n searched, with the reduced sampler and with the row sampler.
MAX_SAMPLE_SIZE = 10**9
MAX_ROWWISE_SAMPLE_SIZE = 3000
_COST_PER_POINT = 2_000_000
_REFINEMENT_FACTOR = 4  # multiplies the draws during the bisection for the required n


@dataclass(frozen=True)
class RequiredSampleSize:
    """The estimated smallest n from which a criterion reaches the target probability."""

    n: int
    standard_error: float  # Monte Carlo; NaN if the smallest possible n reaches the target


class PowerAnalyser:
    """Estimates selection probabilities at any n, holding X'X/n constant.

    Every point uses common random numbers, which keeps the curves smooth.

    Parameters
    ----------
    experiment, process
        The candidates and criteria, and the true model, which must be a candidate.
    seed
        The seed of the random streams.
    """

    def __init__(self, experiment: Experiment, process: GeneratingProcess, seed: int) -> None:
        self.experiment, self.process, self.seed = experiment, process, seed
        # A user-specified prior depends on X'X itself, so each n needs its own fits.
        has_custom_prior = any(evaluator.form is ScoreForm.COEFFICIENTS for evaluator in experiment.evaluators)
        self.is_reduced = process.has_independent_normal_errors and not (experiment.needs_rows or has_custom_prior)
        self.min_rows = experiment.geometry.d + 3
        self.max_search_rows = MAX_SAMPLE_SIZE if self.is_reduced else max(MAX_ROWWISE_SAMPLE_SIZE, experiment.n)
        self.max_rows = MAX_SAMPLE_SIZE if self.is_reduced else max(100_000, experiment.n)

    @cached_property
    def interactive_draws(self) -> int:
        """The most draws per point at which a whole curve is computed in interactive time."""
        cost = create_sampler(self.experiment, self.process).compute_cost + 4 * len(self.experiment.fits)
        return _COST_PER_POINT // cost

    @property
    def default_draws(self) -> int:
        """The default number of draws per point: a multiple of 1,000 up to 10,000."""
        return 1000 * min(10, max(1, self.interactive_draws // 1000))

    def build_sample_size_grid(self, point_count: int) -> IntArray:
        """Build a geometric grid from the smallest possible n to well above the observed n.

        Parameters
        ----------
        point_count
            The maximum number of points.

        Returns
        -------
        IntArray
            Distinct, increasing sample sizes.
        """
        max_size = min(max(10_000, 10 * self.experiment.n), self.max_search_rows)
        return np.unique(np.geomspace(self.min_rows, max_size, point_count).round().astype(int))

    def estimate_power(self, n: int, noise_factor: float, draws: int) -> Iterator[Step[FloatArray]]:
        """Estimate the probability that each criterion selects the true model.

        Parameters
        ----------
        n
            The sample size.
        noise_factor
            Multiplies σ.
        draws
            The number of replicates.

        Yields
        ------
        Step[FloatArray]
            One step per block. The result has shape (score_count,), with NaN where a score is undefined at `n`.
        """
        power_by_score = dict.fromkeys((evaluator.score for evaluator in self.experiment.evaluators), np.nan)
        try:
            experiment, process = self._resize_experiment(n)
        except InputError:  # n is too small to compare the models
            yield Step(np.full(len(power_by_score), np.nan))
            return
        sampler = create_sampler(experiment, process.with_scaled_noise(noise_factor))
        block_size = min(get_block_size(sampler), draws)
        selection_counts = [np.zeros(len(evaluator.model_indices)) for evaluator in experiment.evaluators]
        for start in range(0, draws, block_size):
            rng, size = create_block_rng(self.seed, "planning", start), min(block_size, draws - start)
            for counts, buffer in zip(selection_counts, sampler.draw_losses(rng, size, size), strict=True):
                counts += count_selections(buffer[: len(counts)], sampler.can_tie)
            yield Step(None, start + size, draws)
        for evaluator, counts in zip(experiment.evaluators, selection_counts, strict=True):
            if evaluator.score in power_by_score:
                # Selecting an equivalent model counts as selecting the true model.
                power_by_score[evaluator.score] = evaluator.expand_to_candidates(counts)[process.model_index] / draws
        yield Step(np.array(list(power_by_score.values())))

    def find_required_sample_size(
        self, score_index: int, target_power: float, sizes: IntArray, curve: FloatArray, noise_factor: float, draws: int
    ) -> Iterator[Step[RequiredSampleSize | Unavailable]]:
        """Bisect for the n from which one criterion's probability stays at or above a target.

        Parameters
        ----------
        score_index
            The index of the criterion in `experiment.evaluators`.
        target_power
            The target probability.
        sizes, curve
            Increasing sample sizes and the criterion's probability at each, shape (point_count,).
        noise_factor, draws
            As for `estimate_power`.

        Yields
        ------
        Step[RequiredSampleSize | Unavailable]
            The result is Unavailable if the target is not reached by `max_search_rows`.
        """
        points = list(zip(sizes.tolist(), curve.tolist(), strict=True))
        while not points[-1][1] >= target_power:
            if points[-1][0] >= (limit := self.max_search_rows):
                yield Step(Unavailable(Message(t"The target probability is not reached by {limit} rows.")))
                return
            n = min(10 * points[-1][0], limit)
            powers = yield from forward_progress(self.estimate_power(n, noise_factor, draws))
            points.append((n, powers[score_index]))
        underpowered = [index for index, (_, power) in enumerate(points) if not power >= target_power]
        if not underpowered:
            yield Step(RequiredSampleSize(points[0][0], np.nan))
            return
        # The bracket is one point wider on each side, since the refined estimates may cross outside it.
        low, low_power = points[max(underpowered[-1] - 1, 0)]
        high, high_power = points[: underpowered[-1] + 3][-1]
        slope = (high_power - low_power) / np.log(high / low)
        draws *= _REFINEMENT_FACTOR if self.is_reduced else 1
        while high - low > max(1, low // 100):
            middle = min(max(round((low * high) ** 0.5), low + 1), high - 1)
            powers = yield from forward_progress(self.estimate_power(middle, noise_factor, draws))
            low, high = (low, middle) if powers[score_index] >= target_power else (middle, high)
        error = high * compute_proportion_se(target_power, draws) / slope if slope > 0 else np.nan
        yield Step(RequiredSampleSize(high, error))

    def _resize_experiment(self, n: int) -> tuple[Experiment, GeneratingProcess]:
        experiment, process = self.experiment, self.process
        if n == experiment.n:
            return experiment, process
        if n < self.min_rows:
            raise InputError(Message("There are too few rows for these models."))
        if self.is_reduced:
            return experiment.with_sample_size(n), process.with_scaled_signal((n / experiment.n) ** 0.5)
        rng = create_block_rng(self.seed, "planned rows")
        if process.dependence:
            rows, dependence = process.dependence.resize_rows(rng, n)
            process = replace(process, dependence=dependence)
        else:  # repeat one random permutation of the rows
            rows = np.resize(rng.permutation(experiment.n), n)
        comparison = _resample_comparison(experiment.comparison, rows)
        old_fit, new_fit = (item.fits[process.model_index] for item in (experiment.comparison, comparison))
        weights = experiment.comparison.weights
        basis_change = new_fit.compute_row_basis() @ old_fit.compute_row_basis()[:, rows].T
        process = replace(process, mean=basis_change @ process.mean, loadings=basis_change @ process.loadings)
        if weights is not None:  # the weights are normalised to mean 1, which rescales σ
            process = replace(process, sigma=process.sigma / float(weights[rows].mean()) ** 0.5)
        options = experiment.scores, experiment.hyperparameters, len(experiment.fits), experiment.design_sampler
        return Experiment(comparison, *options), process


def _resample_comparison(comparison: Comparison, rows: IntArray) -> Comparison:
    # `raw_values` is only used to detect ties, and a repeated row must not count as one.
    subsetter = RowSubsetter(rows, raw_values=np.arange(float(len(rows))))
    designs = [subsetter.subset_design(fit.design) for fit in comparison.fits]
    return Comparison(designs, subsetter(comparison.weights))
