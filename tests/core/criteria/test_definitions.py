import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import stats

from nnsel_gui import compare
from nnsel_gui.core.criteria import definitions
from nnsel_gui.core.criteria.scores import (
    PERFECT_FIT,
    Hyperparameters,
    Score,
    ScoreForm,
    compute_fit_statistics,
    score_models,
)
from nnsel_gui.core.methods import get_methods_of_type
from tests.support import (
    EXAMPLES_DIRECTORY,
    INPUTS_DIRECTORY,
    REFERENCE_NAMES,
    compare_arrays,
    load_reference,
    load_reference_workspace,
)


@pytest.mark.parametrize("name", REFERENCE_NAMES)
def test_row_count_matches_the_reference(name):
    assert load_reference_workspace(name).comparison.n == load_reference(name)["n"]


def test_custom_penalty_reproduces_bic_from_r():
    case = load_reference("hald")
    actual = compare(EXAMPLES_DIRECTORY / "hald.csv", case["formulas"], methods="custom", penalty="k*log(n)")
    assert_allclose(actual["criteria"]["custom"], case["criteria"]["bic"], rtol=1e-9)


@given(st.integers(0, 10**6))
def test_weighted_leave_one_out_criteria_equal_refitting(seed):
    rng, n = np.random.default_rng(seed), 12
    x, y, w = np.c_[np.ones(n), rng.normal(size=(n, 2))], rng.normal(size=n), rng.uniform(1, 4, n)
    w /= w.mean()
    press = plug_in = bayes = 0.0
    for row in range(n):
        train = np.arange(n) != row
        inverse = np.linalg.inv(x[train].T * w[train] @ x[train])
        errors = y - x @ inverse @ (x[train].T * w[train]) @ y[train]
        rss = w[train] @ errors[train] ** 2
        press += w[row] * errors[row] ** 2
        plug_in += stats.norm.logpdf(errors[row], scale=np.sqrt(rss / (n - 1) / w[row]))
        variance = rss / (n - 4) * (1 / w[row] + x[row] @ inverse @ x[row])
        bayes += stats.t.logpdf(errors[row], n - 4, scale=np.sqrt(variance))
    scores = [definitions.press, definitions.log_psrql, definitions.log_psrqb]
    actual = score_models(compare_arrays(y, x[:, 1:], weights=5 * w), scores, Hyperparameters())
    assert_allclose([actual[s.id].values[0] for s in scores], [press, plug_in, bayes], rtol=1e-9)


@pytest.mark.parametrize("score", get_methods_of_type(Score).values(), ids=lambda score: score.id)
def test_rss_weights_rank_models_like_score_values(score):
    rng, hyperparameters = (np.random.default_rng(3), Hyperparameters(penalty=lambda n, k, p: 3.0 * k))
    x = rng.normal(size=(15, 6))
    comparison = compare_arrays(rng.normal(size=15), *(x[:, a:b] for b in range(7) for a in range(b)))
    observed = compute_fit_statistics(comparison, hyperparameters)
    weights = score.compute_rss_weights(observed)
    assert (weights is not None) == (score.get_form(hyperparameters) in (ScoreForm.LINEAR, ScoreForm.LOG))
    if weights is not None:
        ranks = score_models(comparison, [score], hyperparameters)[score.id].ranks
        assert np.argsort(weights * observed.rss).tolist() == np.argsort(ranks).tolist()


def test_undefined_score_is_unavailable_and_unranked():
    rng = np.random.default_rng(2)
    x, y = rng.normal(size=(5, 4)), rng.normal(size=5)
    actual = score_models(
        compare_arrays(y, x[:, :1], x[:, :3], x), [definitions.aicc, definitions.bic], Hyperparameters()
    )
    assert actual["aicc"].best_indices == (0,)
    assert actual["aicc"].unavailable_reasons[1] == definitions.aicc.undefined_reason
    assert actual["bic"].unavailable_reasons[2] == PERFECT_FIT.reason
    assert np.isnan(actual["bic"].ranks[2])


def test_scales_are_compared_through_the_jacobian():
    # R: AIC(lm(y ~ x)), and AIC(lm(log(y) ~ x)) + 2 * sum(log(y)).
    actual = compare(INPUTS_DIRECTORY / "plain.csv", ["y ~ x", "log(y) ~ x", "I(y/10) ~ x"], methods="aic,r2")
    assert_allclose(actual["criteria"]["aic"], [27.959, 31.316, 27.959], atol=1e-3)
    assert actual["ranks"] == {"aic": [1, 3, 1], "r2": [None] * 3}
    assert "Jacobian" in str(actual)
