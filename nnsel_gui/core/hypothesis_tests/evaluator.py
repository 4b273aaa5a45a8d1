"""Computes the observed statistics of one pair's tests, and selects the deciding test."""

from dataclasses import dataclass, field
from functools import cached_property

from nnsel_gui.core.cache import ResultCache
from nnsel_gui.core.errors import Unavailable
from nnsel_gui.core.hypothesis_tests import cluster, definitions, unit_root
from nnsel_gui.core.hypothesis_tests.definitions import EqualFitTest, PairScope, PairTest, SpecificationTest
from nnsel_gui.core.hypothesis_tests.equal_fit import VuongResult
from nnsel_gui.core.hypothesis_tests.model_pair import DirectionResult, DirectionResults, Hypothesis, ModelPair
from nnsel_gui.core.hypothesis_tests.residual_diagnostics import ResidualDiagnostics, diagnose_pair_residuals
from nnsel_gui.core.hypothesis_tests.results import NULL_CONTAINS_ALTERNATIVE, PairTestResult
from nnsel_gui.core.linear_model.comparison import DIFFERENT_SCALES, Comparison
from nnsel_gui.core.linear_model.fit import NO_LEVERAGES, DummiesRequiredError
from nnsel_gui.core.linear_model.robust import CovarianceType, resolve_lag
from nnsel_gui.core.linear_model.row_structure import RowStructure
from nnsel_gui.core.methods import get_methods_of_type
from nnsel_gui.i18n import Message

TESTS = get_methods_of_type(PairTest)
SAME_MODEL = Unavailable(Message("They are the same model."))
NESTED = Unavailable(Message("The models are nested."))
# The first of these that applies decides, unless the user names a test.
PREFERRED_TESTS = (
    definitions.nested_f,
    definitions.j,
    definitions.encompassing,
    definitions.pe,
    definitions.cross_scale_j,
    definitions.vuong,
)
# J and PE reject a true random walk in up to 40% of data sets.
_UNIT_ROOT_TEST_IDS = (definitions.dickey_fuller.id, definitions.vuong.id)
# Across scales, PE compares only the means. Vuong's test decides if its p-value is below the first of these, while
# PE's is above the second for the worse model and above the first for the better one.
_VUONG_ALPHA, _MIN_WEAK_P_VALUE = 0.05, 0.01
_NEEDS_DUMMIES = Unavailable(
    Message("It needs a column for each level of an absorbed factor, so it runs only if it is chosen as the test.")
)


@dataclass(frozen=True)
class PairTestOptions:
    """Which tests to run on a pair, and how."""

    test_ids: frozenset[str] = frozenset()  # run in addition to the deciding test
    preferred_ids: tuple[str, ...] = ()  # candidates for the deciding test, before PREFERRED_TESTS
    covariance: CovarianceType | None = None  # None selects it from the residual diagnostics
    lag: int | None = None  # for Newey-West; None selects it from n
    diagnostics: ResidualDiagnostics | None = None  # None takes the rows as independent, and tests their variances
    draws: int = 9_999
    seed: int = 1
    requested_ids: tuple[str, ...] = ()  # candidates for the deciding test, before all others
    structure: RowStructure = field(default_factory=RowStructure)


def check_applicability(model_pair: ModelPair, scope: PairScope) -> Unavailable | None:
    """Check whether a kind of test applies to a pair.

    Parameters
    ----------
    model_pair
        The two models.
    scope
        The kind of pair that the test requires.

    Returns
    -------
    Unavailable or None
        Why the test doesn't apply, or None if it does.
    """
    if all(model_pair.is_nested):
        return SAME_MODEL
    if scope is PairScope.ANY_PAIR:
        return model_pair.check_perfect_fit()
    if model_pair.has_common_scale and scope is PairScope.ACROSS_SCALES:
        return Unavailable(Message("The models have the same response."))
    if not model_pair.has_common_scale and scope in (PairScope.NESTED, PairScope.NON_NESTED):
        return DIFFERENT_SCALES
    if model_pair.has_common_scale and any(model_pair.is_nested) != (scope is PairScope.NESTED):
        return NESTED if any(model_pair.is_nested) else Unavailable(Message("The models are not nested."))
    return model_pair.check_perfect_fit()


def _simulates_absorbed_levels(test: SpecificationTest, pair: ModelPair) -> bool:
    """Return whether the p-value's simulation would need the dimensions that the pair's coordinates omit."""
    if test.simulated_statistic == "unit_root" or test.covariance is CovarianceType.CLUSTER:
        return False
    if test.covariance is CovarianceType.CLASSICAL:
        return bool(test.simulated_statistic) and pair.reduction.has_crossed_factors
    return pair.has_disputed_levels


@dataclass
class PairEvaluator:
    """The models `pair` of `comparison`. Results are kept in `cache`, and arrays of n rows only in this object."""

    comparison: Comparison
    pair: tuple[int, int]
    options: PairTestOptions
    cache: ResultCache
    is_adjusted: bool = False  # `comparison` has the common trend or season
    is_pe_inconclusive: bool = False  # set by `select_test`
    _hypotheses: dict[object, tuple[Hypothesis | Unavailable, ...]] = field(default_factory=dict)

    @cached_property
    def model_pair(self) -> ModelPair:
        """The two models on the coordinates of their union."""
        return ModelPair(self.comparison, *self.pair, structure=self.options.structure)

    @property
    def diagnostics(self) -> ResidualDiagnostics:
        """Those of the options, or else those of the pair's residuals."""
        return self.options.diagnostics or self.cache.get_or_compute("diagnostics", self._diagnose_residuals)

    @property
    def has_unit_root(self) -> bool:
        """Whether only one of the models treats the response as a random walk."""
        return self.cache.get_or_compute("unit root", lambda: unit_root.is_unit_root_hypothesis(self.model_pair))

    @property
    def has_lagged_response(self) -> bool:
        """Whether a model has a lag of the response among its columns."""
        return self.cache.get_or_compute("lagged response", lambda: any(self.model_pair.response_lags))

    @property
    def has_disputed_dummies(self) -> bool:
        """Whether just one of the models has the group's dummies."""
        return self.options.structure.group_codes is not None and self.cache.get_or_compute(
            "dummies", lambda: any(map(cluster.are_dummies_in_dispute, self._list_hypotheses()))
        )

    def get_hypotheses(self, test: PairTest) -> tuple[Hypothesis | Unavailable, ...]:
        """Return both directions of the specification test `test`."""
        assert isinstance(test, SpecificationTest)
        pair = self.model_pair
        build_hypothesis = (
            _build_common_scale_hypothesis if pair.has_common_scale else test.build_cross_scale_hypothesis
        )
        if build_hypothesis not in self._hypotheses:
            self._hypotheses[build_hypothesis] = tuple(build_hypothesis(pair, index) for index in (0, 1))
        return self._hypotheses[build_hypothesis]

    def get_lag(self, test: PairTest) -> int:
        """Return the Newey-West lag of `test`, which is 0 for the other estimators."""
        return resolve_lag(self.comparison.n, self.options.lag) if test.covariance is CovarianceType.NEWEY_WEST else 0

    def select_test(self, covariance: CovarianceType, excluded: PairTest | None = None) -> PairTest | Unavailable:
        """Select the deciding test.

        Parameters
        ----------
        covariance
            The form to prefer. A test's classical form stands in where that one doesn't apply.
        excluded
            A test that is not a candidate.

        Returns
        -------
        PairTest or Unavailable
            The first candidate that is complete, or why there is none.
        """
        options = self.options
        if (
            self.has_unit_root
            and not options.requested_ids
            and not self.run_test(definitions.dickey_fuller).is_complete
        ):
            self.model_pair.union.require_dummies()  # for Vuong's test, as the others would reject a true random walk
        if definitions.lr_ar1.id not in options.requested_ids and self.has_lagged_response:
            excluded = definitions.lr_ar1  # ρ and the lag's coefficient are nearly interchangeable, so it over-rejects
        has_dispute = covariance is CovarianceType.CLUSTER and self.has_disputed_dummies
        forced_ids = (*_UNIT_ROOT_TEST_IDS * self.has_unit_root, *(definitions.encompassing.id,) * has_dispute)
        test_ids = (*options.requested_ids, *forced_ids, *options.preferred_ids)
        for test in (*(TESTS[key] for key in test_ids), *PREFERRED_TESTS):
            is_robust = test.covariance is not CovarianceType.CLASSICAL
            for variant in (test,) if is_robust else (test.get_variant(covariance), test):
                if variant is not excluded and (result := self.run_test(variant)).is_complete:
                    self.is_pe_inconclusive = self._is_outdone_by_vuong(result)
                    return definitions.vuong if self.is_pe_inconclusive else variant
        applicable = (test for test in PREFERRED_TESTS if not check_applicability(self.model_pair, test.scope))
        if first_applicable := next(applicable, None):
            unavailable = self.run_test(first_applicable).unavailable
        else:
            unavailable = SAME_MODEL if all(self.model_pair.is_nested) else self.model_pair.check_perfect_fit()
        assert unavailable
        return unavailable

    def run_test(self, test: PairTest) -> PairTestResult:
        """Compute the analytic result of `test`, unless it is cached."""
        lag = self.get_lag(test)
        try:
            directions = self.cache.get_or_compute((test.id, lag), lambda: self._compute_directions(test, lag))
        except DummiesRequiredError:
            # Fitting the dummies is slow, so only a test that the user chose makes the page fall back to them.
            chosen = [TESTS[key] for key in self.options.requested_ids]
            if test in chosen or (test.covariance is self.options.covariance and test.get_variant() in chosen):
                raise
            directions = (_NEEDS_DUMMIES,) * 2
        return PairTestResult(test, directions, is_adjusted=self.is_adjusted)

    def _compute_directions(self, test: PairTest, lag: int) -> DirectionResults:
        if unavailable := check_applicability(self.model_pair, test.scope):
            return unavailable, unavailable
        if test.covariance is CovarianceType.HC3 and not self.model_pair.union.has_leverages:
            return NO_LEVERAGES, NO_LEVERAGES
        if isinstance(test, EqualFitTest):
            return test.compute(self.model_pair)
        assert isinstance(test, SpecificationTest)
        if _simulates_absorbed_levels(test, self.model_pair):
            self.model_pair.union.require_dummies()
        return tuple(
            hypothesis if isinstance(hypothesis, Unavailable) else test.compute(hypothesis, test.covariance, lag)
            for hypothesis in self.get_hypotheses(test)
        )

    def _is_outdone_by_vuong(self, result: PairTestResult) -> bool:
        """Return whether only the likelihoods tell two scales apart, as when the errors are skewed on one of them."""
        options, diagnostics = self.options, self.diagnostics
        if (
            result.test.scope is not PairScope.ACROSS_SCALES
            or diagnostics.is_clustered
            or diagnostics.is_autocorrelated
        ):
            return False
        if options.requested_ids or definitions.vuong.id not in options.preferred_ids:
            return False
        p_values = [direction.p_value for direction in result.directions if isinstance(direction, DirectionResult)]
        if min(p_values) <= _MIN_WEAK_P_VALUE or not isinstance(
            vuong := self.run_test(definitions.vuong).directions[0], VuongResult
        ):
            return False
        return vuong.decision_p_value < min(_VUONG_ALPHA, *p_values) and p_values[vuong.statistic < 0] > _VUONG_ALPHA

    def _list_hypotheses(self) -> list[Hypothesis]:
        if all(self.model_pair.is_nested) or self.model_pair.check_perfect_fit():
            return []
        hypotheses = self.get_hypotheses(definitions.pe)
        if not self.model_pair.has_common_scale and any(isinstance(item, Unavailable) for item in hypotheses):
            hypotheses = self.get_hypotheses(definitions.cross_scale_j)
        return [hypothesis for hypothesis in hypotheses if isinstance(hypothesis, Hypothesis)]

    def _diagnose_residuals(self) -> ResidualDiagnostics:
        return diagnose_pair_residuals(self._list_hypotheses())


def _build_common_scale_hypothesis(pair: ModelPair, null_index: int) -> Hypothesis | Unavailable:
    return NULL_CONTAINS_ALTERNATIVE if pair.is_nested[1 - null_index] else Hypothesis(pair, null_index)
