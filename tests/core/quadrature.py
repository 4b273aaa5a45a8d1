"""Straight lines on two scales, with weights, and their likelihoods integrated on a grid."""

from dataclasses import dataclass

import numpy as np
from scipy.special import logsumexp

from nnsel_gui.core.linear_model.comparison import Comparison
from nnsel_gui.core.linear_model.design import Design, Response

_rng = np.random.default_rng(5)
N = 14
X, Z = _rng.normal(size=(2, N))
Y = np.exp(1.5 + 0.4 * X + 0.3 * _rng.normal(size=N))
WEIGHTS = _rng.uniform(0.3, 3, N)
WEIGHTS /= WEIGHTS.mean()


@dataclass(frozen=True)
class LineModel:
    x: np.ndarray
    response: np.ndarray
    log_jacobian: np.ndarray

    def compute_log_likelihood(self, intercept, slope, log_sigma, rows=slice(None)):
        """Of y itself. `intercept` is the line's height at the weighted mean of x."""
        x, w = (self.x - np.average(self.x, weights=WEIGHTS))[rows], WEIGHTS[rows]
        errors = self.response[rows] - intercept[..., None] - slope[..., None] * x
        constant = np.sum(np.log(w / (2 * np.pi)) / 2 + self.log_jacobian[rows])
        return constant - len(x) * log_sigma - errors**2 @ w * np.exp(-2 * log_sigma) / 2

    def integrate_on_grid(self, log_integrand, rows=slice(None), width=1.0):
        """The log integral over level, slope and log σ, by the trapezoid rule."""
        x, sqrt_weights = ((self.x - np.average(self.x, weights=WEIGHTS))[rows], np.sqrt(WEIGHTS[rows]))
        design = np.column_stack([sqrt_weights, sqrt_weights * x])
        centre = np.linalg.lstsq(design, sqrt_weights * self.response[rows])[0]
        transform = width * np.linalg.inv(np.linalg.cholesky(design.T @ design)).T
        grid = np.arange(-9, 9, 0.45)
        log_sigma = np.log(self.response.std()) + np.arange(-4, 9, 0.08)[:, None]
        offsets = transform @ np.reshape(np.meshgrid(grid, grid), (2, -1))
        intercept, slope = centre[:, None, None] + offsets[:, None] * np.exp(log_sigma)
        log_cell_volume = np.log(0.45**2 * 0.08 * abs(np.linalg.det(transform))) + 2 * log_sigma
        return logsumexp(log_integrand(intercept, slope, log_sigma) + log_cell_volume)

    def compute_log_integral(self, power=1.0, rows=slice(None)):
        def compute_log_integrand(*theta):
            return power * self.compute_log_likelihood(*theta, rows)

        return self.integrate_on_grid(compute_log_integrand, rows, power**-0.5)


LINE_MODELS = (LineModel(X, Y, np.zeros(N)), LineModel(Z, Y, np.zeros(N)), LineModel(X, np.log(Y), -np.log(Y)))


def build_line_comparison():
    linear = Response("y", Y, Y, np.zeros(N))
    logarithmic = Response("log(y)", np.log(Y), Y, -np.log(Y), kind="log")
    designs = [
        Design(name, response, (line.x,), ("x",))
        for name, response, line in zip("ABC", (linear, linear, logarithmic), LINE_MODELS, strict=True)
    ]
    return Comparison(designs, 7 * WEIGHTS)
