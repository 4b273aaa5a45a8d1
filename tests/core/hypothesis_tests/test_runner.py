"""Which tests the runner selects, and in which order."""

import numpy as np
import pytest

from nnsel_gui.core.hypothesis_tests.residual_diagnostics import ResidualDiagnostics
from nnsel_gui.core.hypothesis_tests.runner import PairTestOptions, run_pair_tests
from nnsel_gui.core.linear_model.robust import CovarianceType
from tests.core.hypothesis_tests.reference_implementation import run_tests
from tests.support import compare_arrays

X, Z, ERRORS = np.random.default_rng(1).normal(size=(3, 300))


@pytest.mark.parametrize(
    ("errors", "options", "expected"),
    [
        (ERRORS, {}, "j"),
        (ERRORS * np.exp(Z / 2), {}, "j_hc3"),
        (ERRORS.cumsum(), {"diagnostics": ResidualDiagnostics(is_autocorrelated=True)}, "j_newey_west"),
        (ERRORS.cumsum(), {"covariance": CovarianceType.CLASSICAL}, "j"),
        (ERRORS, {"covariance": CovarianceType.HC3}, "j_hc3"),
        (ERRORS.cumsum(), {"requested_ids": ("j_hc3",)}, "j_hc3"),
    ],
)
def test_deciding_test_follows_the_options_then_the_residuals(errors, options, expected):
    assert run_tests(compare_arrays(X + errors, X, Z), **options).primary_test_id == expected


def test_explicit_covariance_adds_the_variant_of_each_requested_test():
    report = run_tests(compare_arrays(X + ERRORS, X, Z), "encompassing", covariance=CovarianceType.HC3)
    assert set(report.results) == {"j", "j_hc3", "encompassing", "encompassing_hc3"}


def test_report_keeps_the_order_of_the_pair():
    assert run_tests(compare_arrays(X + ERRORS, X, Z), pair=(1, 0)).pair == (1, 0)


def test_nested_test_with_one_direction_is_not_listed_as_unavailable():
    assert run_tests(compare_arrays(X + ERRORS, X, np.c_[X, Z])).unavailable_tests == {}


def test_deciding_test_is_simulated_first():
    options = PairTestOptions(frozenset(["cox"]), covariance=CovarianceType.HC3, draws=19)
    reports = (step.result for step in run_pair_tests(compare_arrays(X + ERRORS, X, Z), (0, 1), options) if step.result)
    first_report = next(report for report in reports if any(report.results["cox"].counters))
    assert all(first_report.primary_result.counters)
