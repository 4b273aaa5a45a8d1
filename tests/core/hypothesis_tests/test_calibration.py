"""The size and the power of the default verdict, on a seeded subset of the size study."""

import numpy as np
import pytest

from tests.benchmarks.size_study import Scenario, compute_design_rates, compute_rejection_rates, compute_shuffle_rate

DATASET_COUNT = 50
MAX_REJECTION_RATE = 0.05 + 3 * np.sqrt(0.05 * 0.95 / DATASET_COUNT)


@pytest.mark.parametrize(
    ("scenario", "uncalibrated"),
    [
        (Scenario("y ~ x", 25, "large", "t₅"), "textbook j"),
        (Scenario("nested", 300, "large", "AR(0.8)"), "nested_f"),
        (Scenario("log y against y", 25, "large", "normal"), "textbook pe"),
    ],
    ids=str,
)
def test_primary_test_controls_size_where_uncalibrated_test_does_not(scenario, uncalibrated):
    rates = compute_rejection_rates(scenario, (uncalibrated,), DATASET_COUNT, draws=199)
    assert max(rates["rejected"], rates["wrong model named"]) < MAX_REJECTION_RATE < rates[uncalibrated]


@pytest.mark.parametrize(
    "design", ["schools", "placebo", "dated_walks", "drifts", "seasons", "lognormal_25", "noise_terms"]
)
def test_verdict_holds_its_level_where_the_textbook_test_does_not(design):
    rates = compute_design_rates(design, 30, draws=199)
    assert max(rates["rejected"], rates["wrong model named"]) <= 4 / 30 < rates["textbook F"]


@pytest.mark.parametrize(("design", "min_power"), [("ar1", 0.6), ("classes", 0.45)])
def test_verdict_keeps_its_power(design, min_power):
    assert compute_design_rates(design, 30, slope=0.3, draws=199)["rejected"] > min_power


@pytest.mark.parametrize("design", ["classes", "firms"])
def test_row_order_does_not_change_the_verdict(design):
    assert compute_shuffle_rate(design, 3, 0.2) == {"changed": 0}
