import numpy as np
import pytest
from numpy.testing import assert_allclose

from nnsel_gui.core.linear_model.dependence import GroupProjector, Residuals, compute_moulton_factor
from tests.analysis.structure.helpers import load_frame
from tests.support import compare_arrays


# R 4.2.2: anova(lm(invest ~ value, grunfeld), lm(invest ~ value + firm, grunfeld)), and with weights = capital
@pytest.mark.parametrize(("is_weighted", "expected"), [(False, 30.1406154095), (True, 27.3411112492)])
def test_factor_test_matches_anova(is_weighted, expected):
    frame = load_frame("grunfeld")
    fit = compare_arrays(frame.invest, frame.value, weights=frame.capital.to_numpy() if is_weighted else None).fits[0]
    residuals, codes = Residuals.from_fit(fit), frame.firm.factorize()[0]
    test = residuals.test_factor(GroupProjector(codes, residuals.sqrt_weights))
    assert_allclose([test.statistic, test.df, test.residual_df], [expected, 10, 98], 1e-10)
    within = residuals.add_factor(codes)
    assert_allclose((residuals.rss / within.rss - 1) * within.df / 10, expected, 1e-10)


def test_group_level_column_costs_the_factor_a_degree_of_freedom():
    rng, codes = np.random.default_rng(0), np.arange(60) % 10
    y, columns = rng.standard_normal(60), np.c_[rng.standard_normal(60), rng.standard_normal(10)[codes]]
    null, full = compare_arrays(y, columns, np.c_[columns, np.eye(10)[codes]]).fits
    test = Residuals.from_fit(null).test_factor(GroupProjector(codes))
    assert_allclose([test.df, test.statistic], [8, (null.rss - full.rss) / 8 / full.mse])


def test_serial_correlation_is_centred_in_a_short_panel_with_fixed_effects():
    rng, units = np.random.default_rng(1), np.arange(200) // 4
    starts, statistics = np.arange(200) % 4 == 0, []
    for y, x in rng.standard_normal((200, 2, 200)):
        residuals = Residuals.from_fit(compare_arrays(y, x).fits[0]).add_factor(units)
        statistics.append(residuals.compute_serial_correlation(starts, units).z)
    assert abs(np.mean(statistics)) < 0.2
    assert 0.7 < np.std(statistics) < 1.15


def test_moulton_factor_equals_the_variance_ratio():
    rng = np.random.default_rng(2)
    codes, direction = rng.integers(0, 5, 30), rng.standard_normal(30)
    direction /= np.linalg.norm(direction)
    covariance = 0.7 * np.eye(30) + 0.3 * np.equal.outer(codes, codes)
    assert_allclose(compute_moulton_factor(direction, codes, 0.3), direction @ covariance @ direction)
