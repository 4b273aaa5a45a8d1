import numpy as np
import pytest
from numpy.testing import assert_allclose

from nnsel_gui.core.bayes.sensitivity import compute_sensitivity_curves
from nnsel_gui.core.criteria.scores import Hyperparameters, compute_fit_statistics
from tests.support import load_reference, load_reference_workspace


def test_each_curve_passes_through_the_reference_value():
    stats = compute_fit_statistics(load_reference_workspace("hald").comparison, Hyperparameters())
    for curve in compute_sensitivity_curves(stats, (2, 1)):  # b depends on larger models than these two
        expected = load_reference("hald")["log_evidence"][curve.method.id]
        assert curve.log_bayes_factors[curve.current_index] == pytest.approx(expected[2] - expected[1])


def test_g_curve_matches_zellner_formula_and_includes_custom_g():
    comparison = load_reference_workspace("hald").comparison
    curve = compute_sensitivity_curves(compute_fit_statistics(comparison, Hyperparameters(g=1e7)), (0, 3))[1]
    g, (small, large) = curve.grid, (fit.rss / fit.tss for fit in comparison.fits[::3])
    expected = np.log1p(g) / 2 - 6 * np.log((1 + g * small) / (1 + g * large))
    assert_allclose(curve.log_bayes_factors, expected, atol=1e-9)
    assert g[curve.current_index] == g.max() == 1e7
