"""Runs the tests of one pair: selects the deciding test, then simulates the p-values."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from nnsel_gui.core.cache import ResultCache
from nnsel_gui.core.errors import Unavailable
from nnsel_gui.core.hypothesis_tests.bootstrap import PValueSimulator
from nnsel_gui.core.hypothesis_tests.definitions import lr_ar1
from nnsel_gui.core.hypothesis_tests.evaluator import SAME_MODEL, PairEvaluator
from nnsel_gui.core.hypothesis_tests.evaluator import TESTS as TESTS
from nnsel_gui.core.hypothesis_tests.evaluator import PairTestOptions as PairTestOptions
from nnsel_gui.core.hypothesis_tests.residual_diagnostics import ResidualDiagnostics
from nnsel_gui.core.hypothesis_tests.results import PairOutcome, PairTestResult
from nnsel_gui.core.linear_model.comparison import Comparison
from nnsel_gui.core.linear_model.robust import CovarianceType
from nnsel_gui.core.progress import Step
from nnsel_gui.i18n import Message

_MIN_ROWS_FOR_PROGRESS = 20_000


@dataclass(frozen=True)
class PairTestReport:
    """A snapshot of one pair's tests."""

    pair: tuple[int, int]
    results: Mapping[str, PairTestResult]  # of the models as written, except that "lr_ar1" is always adjusted
    primary_result: PairTestResult | None  # of the deciding test; None if no test applies
    classical_test_id: str | None  # the deciding test's counterpart for independent errors of constant variance
    untested_reason: Unavailable | None
    diagnostics: ResidualDiagnostics
    has_lagged_response: bool  # a model has a lag of the response among its columns
    has_unit_root: bool  # only one of the models treats the response as a random walk
    has_disputed_dummies: bool  # only one of the models has the group's dummies
    is_pe_inconclusive: bool  # so that Vuong's test decides, although PE applies

    @property
    def primary_test_id(self) -> str | None:
        """The id of the deciding test."""
        return self.primary_result.test.id if self.primary_result else None

    @property
    def unavailable_tests(self) -> dict[str, Unavailable]:
        """By test id, why each incomplete test has no outcome."""
        return {
            key: item.unavailable for key, item in self.results.items() if item.unavailable and not item.is_complete
        }

    def get_outcome(self, alpha: float) -> PairOutcome:
        """Decide the pair by its deciding test.

        Parameters
        ----------
        alpha
            The significance level.

        Returns
        -------
        PairOutcome
            EQUIVALENT or UNTESTED if no test applies.
        """
        if self.primary_result:
            return self.primary_result.get_outcome(alpha)
        return PairOutcome.EQUIVALENT if self.untested_reason == SAME_MODEL else PairOutcome.UNTESTED

    def swap_models(self) -> PairTestReport:
        """Return the report for the pair in reverse order."""
        results = {key: result.swap_models() for key, result in self.results.items()}
        primary = self.primary_result.swap_models() if self.primary_result else None
        return replace(self, pair=self.pair[::-1], results=results, primary_result=primary)


def run_pair_tests(
    comparison: Comparison,
    pair: tuple[int, int],
    options: PairTestOptions,
    cache: ResultCache | None = None,
    adjusted_comparison: Comparison | None = None,
) -> Iterator[Step[PairTestReport]]:
    """Run the deciding test of a pair, and any others in `options`.

    Parameters
    ----------
    comparison
        The fitted models.
    pair
        The indices of two of them.
    options
        The tests, the covariance estimator, the draw count and the seed.
    cache
        Earlier results for this `comparison`. Only missing tests and draws are computed.
    adjusted_comparison
        The same models with a common trend or season, on which the deciding test runs. The default is `comparison`.

    Yields
    ------
    Step of PairTestReport
        The analytic results first, then an update after each block of draws.
    """
    written, adjusted = _create_evaluators(comparison, pair, options, cache or ResultCache(), adjusted_comparison)
    for step in _iter_report_steps(written, adjusted):
        yield step.with_result(step.result.swap_models()) if step.result and written.pair != pair else step


def diagnose_pair(
    comparison: Comparison, pair: tuple[int, int], options: PairTestOptions, cache: ResultCache, adjusted: Comparison
) -> ResidualDiagnostics:
    """Return the diagnostics that `run_pair_tests` uses with the same arguments."""
    return _create_evaluators(comparison, pair, options, cache, adjusted)[1].diagnostics


def _create_evaluators(
    comparison: Comparison,
    pair: tuple[int, int],
    options: PairTestOptions,
    cache: ResultCache,
    adjusted: Comparison | None,
) -> tuple[PairEvaluator, PairEvaluator]:
    # The pair is sorted so that its simulated p-values don't depend on the order of its models.
    pair = (min(pair), max(pair))
    written = PairEvaluator(comparison, pair, options, cache.get_partition(pair))
    if adjusted is None or adjusted is comparison:
        return written, written
    return written, PairEvaluator(adjusted, pair, options, written.cache.get_partition("adjusted"), is_adjusted=True)


def _iter_report_steps(written: PairEvaluator, adjusted: PairEvaluator) -> Iterator[Step[PairTestReport]]:
    options, is_large = written.options, written.comparison.n > _MIN_ROWS_FOR_PROGRESS
    progress_steps: list[Step[PairTestReport]] = [Step(None, activity=Message("Testing"))] if is_large else []
    yield from progress_steps
    selected, classical = [TESTS[key] for key in options.test_ids], None
    primary = adjusted.select_test(options.covariance or adjusted.diagnostics.covariance)
    if not isinstance(primary, Unavailable):
        classical = (
            written.select_test(CovarianceType.CLASSICAL, lr_ar1) if primary is lr_ar1 else primary.get_variant()
        )
        candidates = (primary, classical) if options.test_ids or adjusted is written else (classical,)
        selected += [test for test in candidates if not isinstance(test, Unavailable)]
    if options.covariance:
        selected += [test.get_variant(options.covariance) for test in selected]
    results = {}
    for test in (test for test in TESTS.values() if test in selected):
        yield from progress_steps
        results[test.id] = (adjusted if test is lr_ar1 else written).run_test(test)
    primary_results = [] if isinstance(primary, Unavailable) else [adjusted.run_test(primary)]
    report = PairTestReport(
        written.pair,
        results,
        None,
        None if classical is None or isinstance(classical, Unavailable) else classical.id,
        primary if isinstance(primary, Unavailable) else None,
        adjusted.diagnostics,
        adjusted.has_lagged_response,
        adjusted.has_unit_root,
        adjusted.has_disputed_dummies,
        adjusted.is_pe_inconclusive,
    )
    simulator = PValueSimulator(written, adjusted, options.seed)
    # Unless tests are requested, the classical counterpart is reported with its exact or asymptotic p-value only.
    requested = [
        result for result in results.values() if options.test_ids or (result.test is primary and adjusted is written)
    ]
    for step in simulator.iter_steps([*primary_results, *requested], options.draws):
        assert step.result is not None
        simulated = {result.test.id: result for result in step.result[len(primary_results) :]}
        primary_result = step.result[0] if primary_results else None
        yield step.with_result(replace(report, results=results | simulated, primary_result=primary_result))
