"""Each caution on both sides of its threshold."""

import numpy as np
import pytest

from nnsel_gui.analysis.hypothesis_tests.conclusion import PairConclusion
from nnsel_gui.analysis.summary.cautions import Caution, compute_overall_p_value, find_reversing_row, iter_test_cautions
from nnsel_gui.analysis.workspace import Workspace
from nnsel_gui.core.hypothesis_tests.residual_diagnostics import ResidualDiagnostics
from nnsel_gui.core.hypothesis_tests.results import PairOutcome
from nnsel_gui.study.common_settings import LEVEL
from tests.analysis.hypothesis_tests.support import load_arrays
from tests.analysis.summary.helpers import create_frame, summarize_data
from tests.support import compare_arrays


@pytest.mark.parametrize(("row_count", "is_expected"), [(21, True), (22, False)])
def test_lags_give_a_caution_when_they_drop_over_a_tenth_of_the_used_rows(row_count, is_expected):
    summary = summarize_data(create_frame(row_count), ["e ~ x", "e ~ lag(x, 2)"])
    assert (Caution.DROPPED_ROWS in summary.cautions) == is_expected


def test_one_missing_value_gives_a_caution():
    data = create_frame(100)
    data.loc[50, "z"] = np.nan
    assert Caution.DROPPED_ROWS in summarize_data(data, ["e ~ x", "e ~ z"]).cautions


@pytest.mark.parametrize(
    ("rival", "expected"), [("y ~ z", Caution.REJECTED_ON_ONE_SCALE), ("log(y) ~ z", Caution.REJECTED_ACROSS_SCALES)]
)
def test_joint_rejection_advice_depends_on_the_scales(rival, expected):
    data = create_frame(100).assign(y=lambda d: 20 + d.x + d.z + d.e / 2)
    assert expected in summarize_data(data, ["y ~ x", rival], {"tests.test_draws": 99}).cautions


@pytest.mark.parametrize(
    ("minimum", "expected"), [(0, Caution.HETEROSKEDASTICITY), (0.5, Caution.HETEROSKEDASTICITY_TRY_LOG)]
)
def test_logarithm_is_advised_only_for_a_positive_response(minimum, expected):
    data = create_frame(300).assign(y=lambda d: 5 * d.x + d.e * np.exp(d.x))
    data["y"] = data.y - data.y.min() + minimum
    assert expected in summarize_data(data, ["y ~ x", "y ~ z"], {"tests.test_draws": 99}).cautions


@pytest.mark.parametrize(("variance_slope", "is_expected"), [(0, False), (0.5, True)])
def test_heteroskedasticity_across_scales_counts_only_for_the_leader(variance_slope, is_expected, tmp_path):
    x, errors = np.random.default_rng(0).normal(size=(2, 300))
    y = np.exp(x + errors * np.exp(variance_slope * x) / 5)
    comparison = Workspace(load_arrays(tmp_path, ["y ~ x", "log(y) ~ x"], y=y, x=x)).comparison
    test = PairConclusion((1, 0), 0.05, PairOutcome.SECOND_REJECTED, ResidualDiagnostics(is_heteroskedastic=True))
    assert list(iter_test_cautions(test, comparison, test.pair)) == [Caution.HETEROSKEDASTICITY] * is_expected


def test_heteroskedasticity_on_one_scale_counts_when_only_the_rival_explains_it():
    data = create_frame(300).assign(y=lambda d: 5 * d.x + d.e * np.exp(d.z / 2))
    assert Caution.HETEROSKEDASTICITY in summarize_data(data, ["y ~ x", "y ~ z"], {"tests.test_draws": 99}).cautions


def compute_bic_lead(y, x, z):
    """Return the BIC of y ~ z minus that of y ~ x."""
    x_rss, z_rss = (np.polyfit(column, y, 1, full=True)[1][0] for column in (x, z))
    return len(y) * np.log(z_rss / x_rss)


def test_reversing_row_matches_refitting_without_each_row():
    reversal_count = 0
    for seed in range(100):
        x, z, errors = np.random.default_rng(seed).normal(size=(3, 10))
        y = x + z + errors
        leads = [compute_bic_lead(*np.delete([y, x, z], row, axis=1)) for row in range(10)]
        expected = np.argmin(leads) if compute_bic_lead(y, x, z) > 2 and min(leads) < 0 else None
        assert find_reversing_row(compare_arrays(y, x, z), (0, 1)) == expected, seed
        reversal_count += expected is not None
    assert reversal_count > 5


@pytest.mark.parametrize(("column_count", "intercept"), [(0, True), (2, False)])
def test_overall_p_value_needs_a_slope_and_a_constant(column_count, intercept):
    data = create_frame(20).to_numpy()
    [fit] = compare_arrays(data[:, 2], data[:, :column_count], intercept=intercept).fits
    assert compute_overall_p_value(fit) is None


@pytest.mark.parametrize(("factor", "expected"), [(0.99, (Caution.NO_BETTER_THAN_MEAN,)), (1, ())])
def test_overall_p_value_is_compared_with_the_level(factor, expected):
    data, formulas = create_frame(40).assign(y=lambda d: d.x / 3 + d.e), ["y ~ x", "y ~ z"]
    level = factor * summarize_data(data, formulas).overall_p_value
    assert summarize_data(data, formulas, {LEVEL.key: level}).cautions == expected


@pytest.mark.parametrize(
    ("formulas", "expected"),
    [(["y ~ x + offset(3*z)", "y ~ x"], (Caution.NO_BETTER_THAN_OFFSET,)), (["e ~ 1", "e ~ x + z"], ())],
)
def test_overall_test_uses_the_leader(formulas, expected):
    summary = summarize_data(create_frame(40).assign(y=lambda d: 3 * d.z + d.e), formulas)
    assert (summary.model, summary.cautions) == (0, expected)
