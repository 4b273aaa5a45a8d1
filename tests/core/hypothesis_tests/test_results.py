"""The decision rules, on constructed statistics and p-values."""

import pytest

from nnsel_gui.core.hypothesis_tests.analytic import ORTHOGONAL
from nnsel_gui.core.hypothesis_tests.definitions import encompassing, hotelling, j, nested_f
from nnsel_gui.core.hypothesis_tests.model_pair import DirectionResult
from nnsel_gui.core.hypothesis_tests.results import NULL_CONTAINS_ALTERNATIVE, PairOutcome, PairTestResult
from tests.core.hypothesis_tests.reference_implementation import create_counter


@pytest.mark.parametrize(
    ("p_values", "expected"),
    [
        ((0.05, 0.051), PairOutcome.FIRST_REJECTED),
        ((0.051, 0.05), PairOutcome.SECOND_REJECTED),
        ((0.05, 0.05), PairOutcome.BOTH_REJECTED),
        ((0.051, 0.051), PairOutcome.NEITHER_REJECTED),
    ],
)
def test_p_value_equal_to_the_level_rejects(p_values, expected):
    assert PairTestResult(encompassing, tuple(DirectionResult(2.0, p) for p in p_values)).get_outcome(0.05) is expected


def test_simulated_test_decides_by_its_counters_and_is_pending_without_them():
    directions = (DirectionResult(2.0, 0.001), DirectionResult(2.0, 0.9))
    pending = PairTestResult(j, directions)
    assert pending.get_outcome(0.05) is PairOutcome.PENDING
    assert not pending.is_rejected(0, 0.05)
    counters = (create_counter(draws=99, exceedances=5), create_counter(draws=99, exceedances=4))
    assert PairTestResult(j, directions, counters).get_outcome(0.05) is PairOutcome.SECOND_REJECTED


def test_equal_fit_test_rejects_only_the_model_with_the_negative_statistic():
    result = PairTestResult(hotelling, (DirectionResult(0.8, 0.4), DirectionResult(-0.8, 0.4)))
    assert result.get_outcome(0.45) is PairOutcome.SECOND_REJECTED


@pytest.mark.parametrize("order", [1, -1])
def test_specific_reason_takes_precedence_over_nesting(order):
    assert PairTestResult(nested_f, (NULL_CONTAINS_ALTERNATIVE, ORTHOGONAL)[::order]).unavailable == ORTHOGONAL
