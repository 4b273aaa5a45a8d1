import numpy as np
from numpy.testing import assert_allclose

from nnsel_gui.analysis.fits.scatter import MAX_POINT_COUNT, build_scatter, fit_trend


def test_large_scatter_is_thinned_but_keeps_outliers_and_labelled_points():
    x, y = np.random.default_rng(3).normal(size=(2, 200_000))
    x[[5, 50]], y[[5, 50]] = (3.5, 0), (-3.5, 9)
    scatter = build_scatter(x, y, np.arange(len(x)) + 7, labelled=[123])
    assert len(scatter.x) < MAX_POINT_COUNT
    assert {12, 57, 130} <= set(scatter.rows.tolist())
    assert scatter.labelled_rows == (130,)


def test_trend_reproduces_straight_line():
    x = np.random.default_rng(4).lognormal(size=300)
    trend_x, trend_y = fit_trend(x, 2 - x)
    assert_allclose(trend_y, 2 - trend_x, atol=1e-9)
