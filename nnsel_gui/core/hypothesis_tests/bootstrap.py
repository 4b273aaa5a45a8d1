"""Simulates one pair's p-values. Tests that share a null distribution share its draws."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from nnsel_gui.core.hypothesis_tests import ar1_likelihood, cluster, null_distributions, unit_root
from nnsel_gui.core.hypothesis_tests.definitions import PairTest, SpecificationTest
from nnsel_gui.core.hypothesis_tests.evaluator import PairEvaluator
from nnsel_gui.core.hypothesis_tests.exceedances import ExceedanceCounter, NullDistribution, count_exceedances
from nnsel_gui.core.hypothesis_tests.model_pair import Hypothesis
from nnsel_gui.core.hypothesis_tests.results import PairTestResult
from nnsel_gui.core.linear_model.robust import CovarianceType
from nnsel_gui.core.progress import Step
from nnsel_gui.i18n import Message

_SIMULATING = Message("Simulating")


@dataclass(frozen=True)
class _Simulation:
    """The inputs of one null distribution's counters, which are cached by its evaluator."""

    is_adjusted: bool
    null_index: int
    covariance: CovarianceType
    statistic: str  # "t" includes Cox's and Atkinson's statistics, which share its draws
    build_cross_scale_hypothesis: Callable[..., object]
    lag: int
    seed: int

    def build_distribution(self, hypothesis: Hypothesis) -> NullDistribution:
        if self.statistic == "unit_root":
            return unit_root.build_dickey_fuller_distribution(hypothesis)
        if self.statistic == "LR":
            return ar1_likelihood.build_ar1_distribution(hypothesis)
        if self.covariance is CovarianceType.CLASSICAL:
            return null_distributions.build_parametric_distribution(hypothesis)
        if self.covariance is CovarianceType.CLUSTER:
            return cluster.build_cluster_distribution(hypothesis, self.statistic)
        if self.statistic == "F":
            return null_distributions.build_robust_f_distribution(hypothesis, self.covariance, self.lag)
        return null_distributions.build_robust_t_distribution(hypothesis, self.covariance, self.lag)


@dataclass(frozen=True)
class PValueSimulator:
    """Simulates the p-values of one pair's tests, resuming from the counters in the evaluators' caches."""

    written: PairEvaluator
    adjusted: PairEvaluator  # for the results that are adjusted
    seed: int

    def iter_steps(self, results: Sequence[PairTestResult], draws: int) -> Iterator[Step[list[PairTestResult]]]:
        """Simulate the null distributions in order, two at a time so that both directions advance together.

        Parameters
        ----------
        results
            The analytic results.
        draws
            The number of draws from each null distribution.

        Yields
        ------
        Step of list of PairTestResult
            `results` with their counters: once at the start, then after each block.
        """
        jobs = [self._list_simulations(result) for result in results]
        tests = {key: result.test for result, keys in zip(results, jobs, strict=True) for key in keys}
        for key in tests:
            if not 0 < self._get_draw_count(key) <= draws:
                self._get_evaluator(key.is_adjusted).cache.store(key, {})

        def build_step() -> Step[list[PairTestResult]]:
            current = list(map(self._add_counters, results, jobs, strict=True))
            return Step(current, sum(map(self._get_draw_count, tests)), draws * len(tests), _SIMULATING)

        yield build_step()
        runs = [
            self._run_simulation(key, test, draws) for key, test in tests.items() if self._get_draw_count(key) < draws
        ]
        while runs:
            active, runs = runs[:2], runs[2:]
            while active := [run for run in active if next(run, False)]:
                yield build_step()

    def _get_evaluator(self, is_adjusted: bool) -> PairEvaluator:
        return self.adjusted if is_adjusted else self.written

    def _list_simulations(self, result: PairTestResult) -> list[_Simulation]:
        if not isinstance(test := result.test, SpecificationTest) or not test.simulated_statistic:
            return []
        statistic = "t" if test.simulated_statistic in ("cox", "atkinson") else test.simulated_statistic
        inputs = (test.covariance, statistic, test.build_cross_scale_hypothesis, self.written.get_lag(test), self.seed)
        return [_Simulation(result.is_adjusted, null_index, *inputs) for null_index in result.null_indices]

    def _get_counters(self, key: _Simulation) -> dict[str, ExceedanceCounter]:
        return self._get_evaluator(key.is_adjusted).cache.get(key) or {}

    def _add_counters(self, result: PairTestResult, keys: list[_Simulation]) -> PairTestResult:
        if not keys:
            return result
        assert isinstance(result.test, SpecificationTest)
        counters = {key.null_index: self._get_counters(key).get(result.test.simulated_statistic) for key in keys}
        return replace(result, counters=(counters.get(0), counters.get(1)))

    def _get_draw_count(self, key: _Simulation) -> int:
        return next((counter.draws for counter in self._get_counters(key).values()), 0)

    def _run_simulation(self, key: _Simulation, test: PairTest, draws: int) -> Iterator[bool]:
        evaluator = self._get_evaluator(key.is_adjusted)
        hypothesis = evaluator.get_hypotheses(test)[key.null_index]
        assert isinstance(hypothesis, Hypothesis)
        for counters in count_exceedances(
            key.build_distribution(hypothesis), draws, self.seed, self._get_counters(key)
        ):
            evaluator.cache.store(key, counters)
            yield True
