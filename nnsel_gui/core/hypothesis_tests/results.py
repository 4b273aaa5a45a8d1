"""The outcome of a test, from its two directions."""

from dataclasses import dataclass, replace
from enum import Enum

from nnsel_gui.core.errors import Unavailable
from nnsel_gui.core.hypothesis_tests.definitions import (
    DirectionResults,
    EqualFitTest,
    PairTest,
    SpecificationTest,
)
from nnsel_gui.core.hypothesis_tests.equal_fit import VuongResult
from nnsel_gui.core.hypothesis_tests.exceedances import ExceedanceCounter
from nnsel_gui.core.hypothesis_tests.model_pair import DirectionResult
from nnsel_gui.i18n import Message

NULL_CONTAINS_ALTERNATIVE = Unavailable(Message("A model can't be rejected in favour of one that it contains."))


class PairOutcome(Enum):
    """The decision on a pair. The values are public in JSON, and name the models that are not rejected."""

    SECOND_REJECTED = "first"
    FIRST_REJECTED = "second"
    NEITHER_REJECTED = "both"
    BOTH_REJECTED = "neither"
    RESTRICTED_NOT_REJECTED = "simpler"  # only for a nested pair
    EQUIVALENT = "same"
    UNTESTED = "untested"  # no test applies
    PENDING = "pending"  # no draws have been simulated yet


def combine_rejections(first_rejected: bool, second_rejected: bool) -> PairOutcome:
    """Combine the decisions of the two directions.

    Parameters
    ----------
    first_rejected, second_rejected
        Whether each model is rejected as the null.

    Returns
    -------
    PairOutcome
        One of the four outcomes of a non-nested test.
    """
    if first_rejected:
        return PairOutcome.BOTH_REJECTED if second_rejected else PairOutcome.FIRST_REJECTED
    return PairOutcome.SECOND_REJECTED if second_rejected else PairOutcome.NEITHER_REJECTED


@dataclass(frozen=True)
class PairTestResult:
    """One test of one pair. Each tuple has the first model as the null, then the second."""

    test: PairTest
    directions: DirectionResults
    counters: tuple[ExceedanceCounter | None, ...] = (None, None)
    is_adjusted: bool = False  # both models have the common trend or season added

    @property
    def label(self) -> Message:
        """The test's name for display."""
        return Message(t"{self.test.label}, adjusted") if self.is_adjusted else self.test.label

    @property
    def is_nested(self) -> bool:
        """Whether one model contains the other, so that only the smaller can be rejected."""
        return NULL_CONTAINS_ALTERNATIVE in self.directions

    @property
    def is_simulated(self) -> bool:
        """Whether the decision uses simulated p-values."""
        return isinstance(self.test, SpecificationTest) and bool(self.test.simulated_statistic)

    @property
    def null_indices(self) -> list[int]:
        """The positions in the pair, 0 or 1, of the nulls for which the test has a result."""
        return [null_index for null_index in (0, 1) if isinstance(self.directions[null_index], DirectionResult)]

    @property
    def is_complete(self) -> bool:
        """Whether every direction that the outcome needs has a result."""
        return len(self.null_indices) == 2 - self.is_nested

    @property
    def unavailable(self) -> Unavailable | None:
        """Why a direction has no result. NULL_CONTAINS_ALTERNATIVE is returned only if it is the sole reason."""
        reasons = [direction for direction in self.directions if isinstance(direction, Unavailable)]
        return min(reasons, key=lambda reason: reason == NULL_CONTAINS_ALTERNATIVE, default=None)

    def swap_models(self) -> PairTestResult:
        """Return the result for the pair in reverse order."""
        return replace(self, directions=self.directions[::-1], counters=self.counters[::-1])

    def get_decision_p_value(self, null_index: int) -> float | None:
        """Return the p-value that is compared with the significance level.

        Parameters
        ----------
        null_index
            The position of the null model in the pair, 0 or 1.

        Returns
        -------
        float or None
            None if the direction is unavailable or has no draws yet.
        """
        direction, counter = self.directions[null_index], self.counters[null_index]
        if isinstance(direction, Unavailable):
            return None
        if isinstance(direction, VuongResult):
            return direction.decision_p_value
        if self.is_simulated:
            return counter.p_value if counter else None
        return direction.p_value

    def is_rejected(self, null_index: int, alpha: float) -> bool:
        """Decide one direction.

        Parameters
        ----------
        null_index
            The position of the null model in the pair, 0 or 1.
        alpha
            The significance level.

        Returns
        -------
        bool
            Whether the null is rejected. A test of equal fit rejects only the model that fits worse.
        """
        direction, p = self.directions[null_index], self.get_decision_p_value(null_index)
        if isinstance(direction, Unavailable) or p is None or p > alpha:
            return False
        return direction.statistic < 0 or not isinstance(self.test, EqualFitTest)

    def get_outcome(self, alpha: float) -> PairOutcome:
        """Decide both directions.

        Parameters
        ----------
        alpha
            The significance level.

        Returns
        -------
        PairOutcome
            UNTESTED if the test is incomplete, and PENDING until it has draws.
        """
        if not self.is_complete:
            return PairOutcome.UNTESTED
        if any(self.get_decision_p_value(null_index) is None for null_index in self.null_indices):
            return PairOutcome.PENDING
        outcome = combine_rejections(self.is_rejected(0, alpha), self.is_rejected(1, alpha))
        is_retained = self.is_nested and outcome is PairOutcome.NEITHER_REJECTED
        return PairOutcome.RESTRICTED_NOT_REJECTED if is_retained else outcome
