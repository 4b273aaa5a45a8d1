import numpy as np
import pytest
from numpy.testing import assert_allclose

from nnsel_gui.analysis.bayes.agreement import AgreementOutcome, assess_agreement
from nnsel_gui.analysis.bayes.laplace import LaplaceCheck
from nnsel_gui.analysis.posterior import PosteriorOutcome, TrainingDetails, compute_posterior, find_top_pair
from nnsel_gui.analysis.workspace import Workspace
from nnsel_gui.core.bayes.posteriors import EvidenceStrength
from nnsel_gui.core.errors import InputError
from tests.analysis.bayes.helpers import create_posterior
from tests.presentation.helpers import with_settings
from tests.support import INPUTS_DIRECTORY, load_reference_workspace, load_study


@pytest.mark.parametrize(
    ("likelihoods", "max_sample_weight", "expected_outcome", "expected_pair"),
    [
        ([1], 0, PosteriorOutcome.SINGLE_MODEL, None),
        ([1, np.nan], 0, PosteriorOutcome.UNAVAILABLE, None),
        ([2.9, 1], 0, PosteriorOutcome.INCONCLUSIVE, (0, 1)),
        ([1, 3.1], 0.1, PosteriorOutcome.FAVOURS_BEST, (1, 0)),
        ([1, 3.1], 0.11, PosteriorOutcome.UNRELIABLE, (1, 0)),
        ([1, 50, 100], 0, PosteriorOutcome.INCONCLUSIVE, (2, 1)),
    ],
)
def test_outcome_compares_the_top_two_models(likelihoods, max_sample_weight, expected_outcome, expected_pair):
    posterior = create_posterior(*likelihoods, training=TrainingDetails(max_sample_weight=max_sample_weight))
    assert (posterior.outcome, find_top_pair(posterior)) == (expected_outcome, expected_pair)


def test_top_pair_skips_equivalent_models_unless_there_are_no_others():
    assert find_top_pair(create_posterior(9, 9, 1, equivalent_indices=(0, 0, 2))) == (0, 2)
    assert find_top_pair(create_posterior(9, 9, equivalent_indices=(0, 0))) == (0, 1)


def test_monte_carlo_errors_follow_the_delta_method():
    posterior = create_posterior(1, 3, deviations=np.array([[0.03, 0], [0, 0.04]]))
    assert_allclose(posterior.log_marginal_errors, [0.03, 0.04])
    assert posterior.compute_log_factor_error(0, 1) == pytest.approx(0.05)
    assert_allclose(posterior.probability_errors, 0.25 * 0.75 * 0.05)


def test_prior_probabilities_change_the_posterior_but_not_the_bayes_factor():
    workspace = with_settings(load_reference_workspace("radiata_pine"), priors="A=17810")
    posterior = compute_posterior(workspace)
    assert (posterior.order, posterior.most_probable_indices) == ([1, 0], [0])
    assert_allclose(posterior.probabilities, [10 / 11, 1 / 11], atol=1e-4)
    with pytest.raises(InputError, match="above zero"):
        compute_posterior(with_settings(workspace, priors="A=0,B=0"))


@pytest.mark.parametrize(("formula", "expected"), [("y ~ 0 + z", "fractional"), ("y ~ 0 + g", "jzs")])
def test_default_method_is_jzs_only_if_every_model_spans_a_constant(formula, expected):
    workspace = Workspace(load_study(INPUTS_DIRECTORY / "plain.csv", "y ~ x", formula))
    assert compute_posterior(workspace).method.id == expected


@pytest.mark.parametrize(
    ("factors", "expected"),
    [
        ([0.5, 2.9], AgreementOutcome.INCONCLUSIVE),
        ([0.5, 3.1], AgreementOutcome.PARTIAL),
        ([0.3, 1, 5], AgreementOutcome.CONFLICT),
        ([3.1, np.nan, 200], AgreementOutcome.UNANIMOUS),
    ],
)
def test_agreement_is_oriented_to_the_model_with_the_largest_factor(factors, expected):
    agreement = assess_agreement(np.log(factors), 4, 7)
    assert (agreement.outcome, agreement.model_index, agreement.rival_index) == (expected, 4, 7)
    assert assess_agreement(-np.log(factors), 7, 4) == agreement


def test_agreement_spans_the_finite_factors():
    strengths = assess_agreement(np.log([200, 4, 30]), 0, 1).strength_range
    assert strengths == (EvidenceStrength.POSITIVE, EvidenceStrength.VERY_STRONG)
    assert assess_agreement([np.nan], 0, 1) is None


@pytest.mark.parametrize(("likelihoods", "expected"), [((100, 290), False), ((100, 310), True), ((np.nan,) * 2, False)])
def test_laplace_is_inaccurate_if_a_bayes_factor_is_wrong_threefold(likelihoods, expected):
    assert LaplaceCheck(create_posterior(*likelihoods), create_posterior(1, 1)).is_inaccurate is expected
