"""Runs blocks of replicates for each true model in parallel, and accumulates their win counts."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from nnsel_gui.core.accumulator import Accumulator
from nnsel_gui.core.arrays import FloatArray, IntArray
from nnsel_gui.core.criteria.scores import Score
from nnsel_gui.core.errors import InputError
from nnsel_gui.core.progress import Step
from nnsel_gui.core.simulation.experiment import CriterionEvaluator, Experiment
from nnsel_gui.core.simulation.generating_process import GeneratingProcess
from nnsel_gui.core.simulation.proportions import compute_required_draws, compute_wilson_half_width
from nnsel_gui.core.simulation.samplers import Sampler, create_sampler, get_block_size
from nnsel_gui.core.simulation.win_counts import count_cumulative_wins, count_wins, unpack_win_counts
from nnsel_gui.core.streams import create_block_rng, map_parallel
from nnsel_gui.i18n import Message

_MAX_PAIR_COUNT = 50_000_000
_CHECKPOINTS_PER_DECADE = 20
_COST_PER_JOB = 1 << 23  # elements written or compared, which takes a few milliseconds


@dataclass(frozen=True, eq=False, kw_only=True)
class WinCounts(Accumulator):
    """The cumulative counts for one true model and one criterion.

    Attributes
    ----------
    process, evaluator
        The true model and the criterion.
    reference_index
        The candidate whose wins are traced: the true model or, if that is not a candidate, the nearest to it.
    total
        The counts, packed as by `count_wins`, shape (scored_count, 1 + scored_count // 2).
    history
        At numbers of draws about evenly spaced in their logarithm, the reference model's wins over every scored model.
    out_of_domain_counts
        For each scored model, the replicates outside the domain of its response transform.
    """

    process: GeneratingProcess
    evaluator: CriterionEvaluator
    reference_index: int
    out_of_domain_counts: IntArray | int = 0

    @property
    def score(self) -> Score:
        """The criterion."""
        return self.evaluator.score

    @property
    def true_candidate_index(self) -> int | None:
        """The index of the true model, or None if it is not a candidate."""
        return self.reference_index if self.reference_index == self.process.model_index else None

    @property
    def selection_rates(self) -> FloatArray:
        """The proportion of replicates in which each candidate is selected, shape (candidate_count,)."""
        return self.evaluator.expand_selection_rates(self.total[:, 0] / self.draws)

    @property
    def recovery_rate(self) -> float:
        """The proportion of replicates in which the reference model, or an equivalent one, is selected."""
        return float(self.evaluator.expand_to_candidates(self.total[:, 0])[self.reference_index] / self.draws)

    @cached_property
    def win_rates(self) -> FloatArray:
        """The proportion of replicates in which the row's candidate scores better than the column's."""
        scored = np.arange(len(self.total))
        return self.evaluator.expand_win_matrix(unpack_win_counts(self.total, self.draws, scored) / self.draws)

    @property
    def out_of_domain_rates(self) -> FloatArray:
        """The proportion of replicates outside the domain of each candidate's response transform."""
        rates = np.broadcast_to(self.out_of_domain_counts, len(self.total)) / self.draws
        return self.evaluator.expand_to_candidates(rates)

    def get_convergence(self, opponent_index: int) -> tuple[IntArray, FloatArray]:
        """Return the trace of the reference model's win rate over one candidate.

        Parameters
        ----------
        opponent_index
            The index of that candidate.

        Returns
        -------
        draws, rates
            Increasing numbers of draws, and the cumulative win rate at each.
        """
        checkpoints = np.array([draws for draws, _ in self.history])
        reference, opponent = self.evaluator.score_indices[[self.reference_index, opponent_index]]
        final = self.win_rates[self.reference_index, opponent_index]
        if min(reference, opponent) < 0 or not len(checkpoints):
            return np.array([1, self.draws]), np.full(2, final)
        rates = np.array([wins[opponent] for _, wins in self.history]) / checkpoints
        is_earlier = checkpoints < self.draws
        return np.append(checkpoints[is_earlier], self.draws), np.append(rates[is_earlier], final)

    @property
    def traced_total(self) -> FloatArray:
        """The reference model's wins over every scored model."""
        return _get_reference_wins(self.total, self.draws, self.evaluator.score_indices[self.reference_index])

    def merge(self, later: Self) -> Self:
        """Append the replicates in `later`, as `Accumulator.merge` does."""
        merged = super().merge(later)
        if self.draws and np.ndim(later.out_of_domain_counts):
            return replace(merged, out_of_domain_counts=self.out_of_domain_counts + later.out_of_domain_counts)
        return merged


@dataclass(frozen=True, eq=False)
class SimulationCounts:
    """A snapshot of a simulation. `win_counts` is indexed by true model, then by criterion."""

    win_counts: tuple[tuple[WinCounts, ...], ...]

    @property
    def draws(self) -> int:
        """The number of replicates of each true model."""
        return self.win_counts[0][0].draws

    @property
    def runs(self) -> list[WinCounts]:
        """The counts of each true model and criterion, the criterion changing fastest."""
        return [run for runs in self.win_counts for run in runs]

    @cached_property
    def recovery_rates(self) -> FloatArray:
        """The recovery rate of each run, shape (process_count, score_count)."""
        return np.array([[run.recovery_rate for run in runs] for runs in self.win_counts])

    @cached_property
    def precision(self) -> float:
        """The half-width of the widest 95% confidence interval."""
        rates = (run.total / run.draws for run in self.runs)
        return compute_wilson_half_width(0.5 + min(np.abs(rate - 0.5).min() for rate in rates), self.draws)


class Simulator:
    """A resumable simulation, whose counts do not depend on threads or interruptions.

    Parameters
    ----------
    experiment
        The candidates and the criteria.
    processes
        The true models, each of which is simulated separately.
    seed
        The seed of the random streams.
    """

    def __init__(self, experiment: Experiment, processes: Sequence[GeneratingProcess], seed: int) -> None:
        pair_count = len(experiment.evaluators) * len(experiment.fits) ** 2
        if len(processes) * pair_count > _MAX_PAIR_COUNT:
            model_count, limit = len(experiment.fits), _MAX_PAIR_COUNT
            message = Message(
                t"With {model_count} models there are over {limit} pairs to count. "
                t"Choose one true model or fewer criteria."
            )
            raise InputError(message)
        self.experiment, self.processes, self.seed = experiment, tuple(processes), seed
        self._samplers = [create_sampler(experiment, process) for process in processes]
        self._reference_indices = [self._find_reference_model(process) for process in processes]
        largest = max(self._samplers, key=lambda sampler: sampler.memory_cost)
        self.block_size = get_block_size(largest)
        block_cost = self.block_size * (largest.compute_cost + pair_count // 4)
        self._round_size = self.block_size * max(1, _COST_PER_JOB // block_cost)
        self._last_full_round: SimulationCounts | None = None

    def iter_steps(
        self, draws: int, precision: float | None = None, thread_count: int | None = None
    ) -> Iterator[Step[SimulationCounts]]:
        """Simulate every true model, resuming from the last complete round where possible.

        Parameters
        ----------
        draws
            The number of replicates of each true model.
        precision
            If given, `draws` is ignored and the run stops when `SimulationCounts.precision` reaches this.
        thread_count
            By default, the number of CPUs.

        Yields
        ------
        Step[SimulationCounts]
            One step per round of each true model. The result is None until every true model has been simulated.
        """
        draws = draws if precision is None else compute_required_draws(precision)
        totals = self._last_full_round
        if totals and (totals.draws > draws or precision):
            totals = None
        process_count = len(self.processes)
        starts = range(totals.draws if totals else 0, draws, self._round_size)
        jobs = ((index, s, min(s + self._round_size, draws)) for s in starts for index in range(process_count))
        pending: list[tuple[WinCounts, ...]] = []
        activity = Message("Simulating")
        for results in map_parallel(lambda job: self._simulate_round(*job), jobs, thread_count):
            if totals:
                results = tuple(map(WinCounts.merge, totals.win_counts[len(pending)], results, strict=False))
            pending.append(results)
            if len(pending) == process_count:
                totals, pending = SimulationCounts(tuple(pending)), []
                if totals.draws % self._round_size == 0:
                    self._last_full_round = totals
                if precision and totals.precision <= precision:
                    break
            previous_draws = totals.draws if totals else 0
            completed = previous_draws * process_count + len(pending) * (results[0].draws - previous_draws)
            yield Step(totals, completed, draws * process_count, activity)
        assert totals
        yield Step(totals, totals.draws * process_count, totals.draws * process_count, activity)

    def _find_reference_model(self, process: GeneratingProcess) -> int:
        geometry = self.experiment.geometry
        if process.model_index < len(self.experiment.fits):
            return process.model_index
        basis = geometry.bases[process.model_index]
        parts = np.column_stack([process.mean, process.loadings]).T
        squared_biases = np.square([geometry.compute_biases(basis @ part) for part in parts]).sum(axis=(0, 2))
        return int(np.argmin(squared_biases[:-1] + self.experiment.p))

    def _simulate_round(self, index: int, start: int, stop: int) -> tuple[WinCounts, ...]:
        blocks = (
            self._simulate_block(self._samplers[index], self._reference_indices[index], first, stop)
            for first in range(start, stop, self.block_size)
        )
        results = next(blocks)
        for other in blocks:
            results = tuple(map(WinCounts.merge, results, other, strict=False))
        return results

    def _simulate_block(self, sampler: Sampler, reference_index: int, start: int, stop: int) -> tuple[WinCounts, ...]:
        process, used_count = sampler.process, min(self.block_size, stop - start)
        rng = create_block_rng(self.seed, "simulation", process.model_index, start // self.block_size)
        checkpoints = _get_block_checkpoints(start, used_count, self.block_size)
        results, buffers = [], sampler.draw_losses(rng, self.block_size, used_count)
        for evaluator, buffer in zip(self.experiment.evaluators, buffers, strict=True):
            model_count, score_index = len(evaluator.model_indices), evaluator.score_indices[reference_index]
            out_of_domain = np.isnan(buffer[:model_count]).sum(axis=1) if sampler.can_tie else 0
            counts = count_wins(buffer, model_count, sampler.can_tie)
            if not start and checkpoints:
                history = tuple(
                    count_cumulative_wins(buffer[:model_count], score_index, np.array(checkpoints), sampler.can_tie)
                )
            else:
                history = tuple(_get_reference_wins(counts, used_count, score_index) for _ in checkpoints)
            results.append(
                WinCounts(
                    used_count,
                    counts,
                    tuple(zip(checkpoints, history, strict=True)),
                    process=process,
                    evaluator=evaluator,
                    reference_index=reference_index,
                    out_of_domain_counts=out_of_domain,
                )
            )
        return tuple(results)


def _get_reference_wins(counts: FloatArray, draws: int, score_index: int) -> FloatArray:
    return unpack_win_counts(counts, draws, np.array([max(score_index, 0)]))[0]


def _get_block_checkpoints(start: int, used_count: int, block_size: int) -> tuple[int, ...]:
    """Return the block's checkpoints, relative to `start`: many in the first block, then at most its end."""
    last_index = int(_CHECKPOINTS_PER_DECADE * math.log10(start + used_count))
    if not start:
        checkpoints = {round(10 ** (index / _CHECKPOINTS_PER_DECADE)) for index in range(last_index + 1)}
        return tuple(sorted(checkpoints))
    return (used_count,) * (used_count == block_size and last_index > _CHECKPOINTS_PER_DECADE * math.log10(start))
