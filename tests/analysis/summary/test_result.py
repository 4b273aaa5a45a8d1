from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import scipy.stats

from nnsel_gui.analysis.hypothesis_tests.conclusion import PairCaution
from nnsel_gui.analysis.summary.cautions import Caution
from nnsel_gui.analysis.summary.result import SUMMARY
from nnsel_gui.analysis.summary.verdict import Basis, Outcome
from nnsel_gui.core.bayes.marginal_likelihood import fractional, jzs, schwarz
from nnsel_gui.core.criteria.definitions import aic, bic, press
from nnsel_gui.core.hypothesis_tests.results import PairOutcome
from nnsel_gui.core.hypothesis_tests.runner import TESTS
from nnsel_gui.core.progress import run_to_completion
from tests.analysis.summary.helpers import (
    create_frame,
    summarize_data,
    summarize_example,
    summarize_marginal_slope,
    summarize_reversing_row,
)
from tests.benchmarks.designs import build_workspace
from tests.support import INPUTS_DIRECTORY, load_reference_workspace


def test_clear_leader_is_favoured():
    summary = summarize_example("radiata_pine")
    assert (summary.outcome, summary.model, summary.rival, summary.rejected) == (Outcome.FAVOUR, 1, 0, (0,))
    assert np.exp(summary.posterior.compute_log_factor(1, 0)) == pytest.approx(1781, abs=0.5)  # R's regressionBF
    assert not summary.cautions


def test_disagreement_is_attributed_to_the_penalty():
    summary = summarize_example("hald")  # R: AIC selects x1 + x2 + x3, and BIC x1 + x2
    assert (summary.outcome, summary.model) == (Outcome.LEAN, 0)
    assert summary.penalty_disagreement == pytest.approx((3, 0, 2.564949), rel=1e-6)


def test_joint_rejection_is_inadequate():
    summary = summarize_example("consumption")  # Greene (2003): the J test rejects both
    assert (summary.outcome, summary.rejected) == (Outcome.INADEQUATE, (0, 1))
    assert {Caution.DROPPED_ROWS, Caution.REJECTED_ON_ONE_SCALE} <= set(summary.cautions)


def test_noise_is_undecided_and_no_better_than_the_mean():
    data = create_frame(40)
    summary = summarize_data(data, ["e ~ x", "e ~ z"])
    assert summary.outcome is Outcome.UNDECIDED
    assert Caution.NO_BETTER_THAN_MEAN in summary.cautions
    assert summary.overall_p_value == pytest.approx(scipy.stats.linregress(data["xz"[summary.model]], data.e).pvalue)


def test_overall_p_value_with_several_slopes_matches_r():
    # R: summary(lm(y ~ x1 + x2, MASS::cement))$fstatistic is 229.50369712 on 2 and 10 degrees of freedom.
    assert summarize_example("hald").overall_p_value == pytest.approx(
        scipy.stats.f.sf(229.50369712, 2, 10), rel=1e-6, abs=0
    )


def test_row_that_reverses_the_ranking_weakens_the_verdict():
    summary = summarize_reversing_row()
    assert (summary.model, summary.reversing_row) == (0, 6)
    assert summary.outcome is not Outcome.FAVOUR


@pytest.mark.parametrize(
    ("errors", "expected"),
    [
        (lambda d: d.e * np.exp(d.x), Caution.HETEROSKEDASTICITY),
        (lambda d: 100 + d.e * np.exp(d.x), Caution.HETEROSKEDASTICITY_TRY_LOG),
    ],
)
def test_violated_error_assumptions_give_cautions(errors, expected):
    data = create_frame(300).assign(y=lambda d: 5 * d.x + errors(d))
    assert expected in summarize_data(data, ["y ~ x", "y ~ z"]).cautions


@pytest.mark.parametrize(
    ("formulas", "expected"),
    [
        (["y ~ x"], (Outcome.NONE, Basis.SINGLE_MODEL, None, None)),
        (["y ~ x", "y ~ I(2*x + 1)"], (Outcome.NONE, Basis.EQUIVALENT_MODELS, None, None)),
        (["y ~ x", "y ~ copy"], (Outcome.FAVOUR, Basis.EXACT_FIT, 1, 0)),
        (["y ~ copy"], (Outcome.NONE, Basis.EXACT_FIT, 0, None)),
        (["y ~ x", "y ~ factor(id)"], (Outcome.NONE, Basis.TOO_FEW_ROWS, None, None)),
    ],
)
def test_degenerate_comparisons(formulas, expected):
    data = pd.read_csv(INPUTS_DIRECTORY / "plain.csv").assign(copy=lambda d: 2 * d.y, id=lambda d: d.index)
    summary = summarize_data(data, formulas)
    assert (summary.outcome, summary.basis, summary.model, summary.rival) == expected


def test_spurious_regression_is_not_named():
    data = create_frame(200, 3).assign(x=lambda d: d.x.cumsum(), y=lambda d: d.e.cumsum())
    summary = summarize_data(data, ["y ~ 1", "y ~ x"])
    assert (summary.model, summary.rejected, summary.test.test.id, summary.cautions) == (0, (), "lr_ar1", ())
    assert summary.written_posterior.compute_log_factor(1, 0) > np.log(3)


def test_panel_whose_within_and_between_effects_differ_gives_a_caution():
    data = create_frame(200).assign(firm=[f"f{code}" for code in np.arange(200) // 10], year=2000 + np.arange(200) % 10)
    between = np.random.default_rng(1).normal(size=20).repeat(10)
    between *= data.z.std() / between.std()
    data = data.assign(y=data.z - between + data.e / 4, z=data.z + between)  # the pooled slope is about 0
    summary = summarize_data(data, ["y ~ 1", "y ~ z"])
    assert (summary.outcome, summary.basis, summary.retained) == (Outcome.UNDECIDED, Basis.UNCONFIRMED, 0)
    assert Caution.WITHIN_AND_BETWEEN in summary.cautions


def test_significant_test_with_a_negligible_bayes_factor_is_undecided():
    summary = summarize_marginal_slope()
    assert (summary.outcome, summary.rejected) == (Outcome.UNDECIDED, (0,))


def test_score_that_is_undefined_for_the_leader_is_ignored():
    data = create_frame(60).assign(y=lambda d: 3 * d.x + d.e, first=np.arange(60) == 0)
    summary = summarize_data(data, ["y ~ x + first", "y ~ z"])  # A has a row with leverage 1
    assert press not in summary.get_selections("prediction")
    assert (summary.outcome, summary.model) == (Outcome.FAVOUR, 0)


def test_response_outlier_is_found():
    data = create_frame(200).assign(y=lambda d: 3 * d.x + d.e)
    data.loc[9, "y"] += 10
    assert summarize_data(data, ["y ~ x", "y ~ z"]).outliers.outlier_row == 9


def test_differenced_response_gets_no_logarithm_advice_or_row_caution():
    data = create_frame(300).assign(y=lambda d: (5 * d.x + d.e * np.exp(d.x)).cumsum())
    cautions = summarize_data(data, ["diff(y) ~ x", "diff(y) ~ z"]).cautions
    assert Caution.HETEROSKEDASTICITY in cautions
    assert Caution.DROPPED_ROWS not in cautions


@pytest.mark.parametrize(
    ("years", "is_ordered"), [(np.arange(40), True), (np.arange(40)[::-1], True), (np.arange(40) % 20, False)]
)
def test_lags_on_rows_out_of_time_order_give_a_warning(years, is_ordered):
    data = create_frame(40).assign(year=1980 + years)
    assert bool(summarize_data(data, ["e ~ x", "e ~ lag(x)"]).notes.time_order_warning) != is_ordered
    assert not summarize_data(data, ["e ~ x", "e ~ z"]).notes.time_order_warning


def test_autocorrelation_with_a_lagged_response_weakens_the_verdict():
    data = create_frame(200).assign(y=lambda d: (3 * d.x + d.e + d.e.shift(fill_value=0)).cumsum())
    summary = summarize_data(data, ["diff(y) ~ x", "y ~ z + lag(y)"])
    assert summary.test.caution is PairCaution.AUTOCORRELATION_WITH_LAGGED_RESPONSE
    assert (summary.outcome, summary.model) == (Outcome.LEAN, 0)


def test_close_models_have_a_bayes_factor_below_three_against_the_leader():
    # hald.json: the log JZS factors against A are 0, -1.14, -4.91, -1.72 and -3.41, and log 3 is 1.10.
    assert summarize_example("hald").close_models == [0]
    data = create_frame(40)
    assert sorted(summarize_data(data, ["e ~ x", "e ~ z", "e ~ poly(x, 5)"]).close_models) == [0, 1]


def test_selections_are_those_of_the_requested_family():
    summary = summarize_example("hald")  # hald.json
    prediction, identification = map(summary.get_selections, ("prediction", "identification"))
    assert (prediction[aic], prediction[press]) == ((3,), (3,))
    assert identification == dict.fromkeys((bic, jzs, fractional, schwarz), (0,))


def test_jzs_is_omitted_when_a_model_has_no_intercept():
    summary = summarize_data(create_frame(40), ["e ~ x", "e ~ 0 + z"])
    assert jzs not in summary.scores and fractional in summary.scores


def test_models_of_equal_size_have_no_penalty_disagreement():
    assert summarize_example("radiata_pine").penalty_disagreement is None


def test_rejecting_both_models_is_inadequate_despite_a_strong_bayes_factor():
    summary = summarize_data(create_frame(100).assign(y=lambda d: 2 * d.x + d.z + d.e), ["y ~ x", "y ~ z"])
    assert (summary.outcome, summary.basis, summary.rejected) == (Outcome.INADEQUATE, Basis.COMPARISON, (0, 1))


def test_reversing_row_alone_makes_the_evidence_weak():
    summary = summarize_example("radiata_pine")
    workspace = load_reference_workspace("radiata_pine")
    actual = SUMMARY.summarize(replace(summary, reversing_row=3), workspace)
    assert (actual.outcome, actual.basis) == (Outcome.LEAN, Basis.WEAK_EVIDENCE)


@pytest.mark.parametrize(
    ("rival", "test_id", "test_fields", "expected"),
    [
        ("y ~ z", "j", {}, Outcome.LEAN),
        ("y ~ poly(z, 2)", "j", {}, Outcome.UNDECIDED),
        ("y ~ z", "j_hc3", {}, Outcome.UNDECIDED),
        ("y ~ z", "j_cluster", {}, Outcome.UNDECIDED),
        ("y ~ z", "lr_ar1", {}, Outcome.UNDECIDED),
        ("y ~ 1", "nested_f", {}, Outcome.UNDECIDED),
        ("y ~ x + poly(z, 6)", "nested_f_hc3", {}, Outcome.FAVOUR),
        ("y ~ x + poly(z, 6)", "nested_f", {"caution": PairCaution.WITHIN_MONTE_CARLO_ERROR}, Outcome.FAVOUR),
        ("y ~ x + poly(z, 6)", "nested_f", {"caution": PairCaution.IGNORED_CLUSTERING}, Outcome.LEAN),
    ],
)
def test_effect_of_a_test_that_rejects_nothing_on_a_clear_lead(rival, test_id, test_fields, expected):
    workspace = build_workspace(create_frame(100).assign(y=lambda d: d.x + d.e), ["y ~ x", rival])
    summary = run_to_completion(SUMMARY.iter_steps(workspace))
    result = replace(summary.test.result, test=TESTS[test_id])
    test = replace(
        summary.test, result=result, outcome=PairOutcome.NEITHER_REJECTED, rejected_indices=(), **test_fields
    )
    actual = SUMMARY.summarize(replace(summary, test=test), workspace)
    assert (actual.outcome, actual.retained) == (expected, 1 if expected is Outcome.UNDECIDED else None)
