import numpy as np
import pytest
from numpy.testing import assert_allclose

from nnsel_gui.core.bayes.posteriors import EvidenceStrength, classify_strength, compute_posterior_probabilities


@pytest.mark.reference("posterior_probability")
def test_posterior_probabilities_match_bayes_rule():
    # 0.5 · 2, 0.25 · 4 and 0.25 · 8 are 1, 1 and 2.
    actual = compute_posterior_probabilities(np.log([2, 4, 8]) - 5000, np.array([2.0, 1, 1]))
    assert_allclose(actual, [0.25, 0.25, 0.5])


def test_unavailable_and_zero_prior_models_get_no_probability():
    actual = compute_posterior_probabilities(np.array([np.nan, 3000, 0, 0]), np.array([1.0, 0, 1, 3]))
    assert_allclose(actual, [np.nan, 0, 0.25, 0.75])
    assert np.isnan(compute_posterior_probabilities(np.array([np.nan, 1]), np.array([1.0, 0]))).all()


@pytest.mark.reference("bayes_factor")
@pytest.mark.parametrize(
    ("bounds", "expected"),
    [  # Kass and Raftery (1995), section 3.2
        ((1, 2.99), EvidenceStrength.NEGLIGIBLE),
        ((3.01, 19.9), EvidenceStrength.POSITIVE),
        ((20.1, 149), EvidenceStrength.STRONG),
        ((151, 1e300), EvidenceStrength.VERY_STRONG),
    ],
)
def test_strength_matches_kass_raftery_in_both_directions(bounds, expected):
    assert {classify_strength(sign * np.log(bound)) for bound in bounds for sign in (1, -1)} == {expected}
