import numpy as np
import pytest
from scipy.optimize import minimize, minimize_scalar
from scipy.stats import norm

from nnsel_gui.core.mixtures.exponential import ExponentialMixture
from tests.core.hypothesis_tests.reference_implementation import add_intercept, compute_fitted
from tests.support import compare_arrays


@pytest.mark.reference("exponential_mixture")
@pytest.mark.parametrize("other_slope", [0.7, 1, -0.2])
def test_likelihood_matches_numerically_normalised_density_product(other_slope):
    x, z, noise = np.random.default_rng(1).normal(size=(3, 20))
    z += x
    y = x + other_slope * (z - x) + noise
    means = [compute_fitted(add_intercept(column), y) for column in (x, z)]
    stds = [np.std(y - mean) for mean in means]
    grid, step = np.linspace(-25, 25, 501, retstep=True)

    def compute_reference(*exponents):
        points = np.vstack([y, np.tile(grid[:, None], 20)])
        log_densities = sum(e * norm.logpdf(points, m, s) for e, m, s in zip(exponents, means, stds, strict=True))
        return np.sum(log_densities[0] - np.log(np.exp(log_densities[1:]).sum(axis=0) * step))

    mixture = ExponentialMixture.from_fits(*compare_arrays(y, x, z).fits, 0.0)
    for exponents in [(1, 0), (0.5, 0.5), (0.3, 1.4)]:
        assert mixture.compute_log_likelihood(*exponents) == pytest.approx(compute_reference(*exponents))
    constrained = minimize_scalar(lambda weight: -compute_reference(weight, 1 - weight), bounds=(0, 1))
    assert mixture.constrained_mle == pytest.approx(constrained.x, abs=1e-4)
    unconstrained = minimize(lambda lambdas: -compute_reference(*lambdas), [0.5, 0.5], bounds=[(1e-6, 5)] * 2)
    assert mixture.unconstrained_mle == pytest.approx(unconstrained.x, abs=1e-3)
