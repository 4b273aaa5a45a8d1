"""The wild bootstrap, whose errors keep the residuals' heteroskedasticity and autocorrelation."""

import numpy as np

from nnsel_gui.core.arrays import FloatArray
from nnsel_gui.core.hypothesis_tests.lags import apply_ar_filter
from nnsel_gui.core.hypothesis_tests.model_pair import Hypothesis
from nnsel_gui.core.hypothesis_tests.statistics import compute_one_minus_leverage
from nnsel_gui.core.linear_model.robust import CovarianceType, compute_score_covariance

_CACHE_ROW_COUNT = 4096
_MIN_BLOCK_COUNT = 20  # five blocks would have too few sign patterns for a p-value below 0.06


def limit_block_lag(lag: int, n: int) -> int:
    """Shorten blocks of `lag` + 1 of the `n` rows until there are enough of them, and return the new lag."""
    return min(lag, max(n // _MIN_BLOCK_COUNT - 1, 0))


def draw_signs(rng: np.random.Generator, draw_count: int, block_count: int) -> FloatArray:
    """Draw ±1 as float32 from `rng`, with shape (`draw_count`, `block_count`)."""
    size = draw_count * block_count
    bits = np.unpackbits(rng.integers(256, size=-(-size // 8), dtype=np.uint8))
    return (2 * bits[:size].view(np.int8) - 1).reshape(draw_count, block_count).astype(np.float32)


class WildBootstrap:
    """Multiplies the null's residuals by random signs, one for each block of `lag` + 1 rows.

    Short blocks lose most of a strong autocorrelation. For Newey-West the signs are therefore applied to the
    innovations of an AR(1) model, which are then filtered again.

    Parameters
    ----------
    hypothesis
        The null and the alternative model.
    covariance
        The covariance estimator.
    lag
        The Newey-West lag; 0 for the other estimators.
    """

    def __init__(self, hypothesis: Hypothesis, covariance: CovarianceType, lag: int) -> None:
        residuals = hypothesis.row_residuals
        self.lag = limit_block_lag(lag, hypothesis.n)
        self.scale = np.sqrt(hypothesis.null.mse)
        self._ar_coefficients: FloatArray | None = None
        if covariance is CovarianceType.HC3:
            self._innovations = residuals / np.sqrt(compute_one_minus_leverage(hypothesis.null_row_space.leverages))
        else:
            rho = hypothesis.pair.rho
            self._ar_coefficients = np.full((1, hypothesis.n), rho)
            self._innovations = residuals - rho * np.append(0, residuals[:-1])
            self._innovations *= np.sqrt(hypothesis.n / hypothesis.null.df)

    def draw_errors(self, rng: np.random.Generator, count: int) -> FloatArray:
        """Draw error vectors.

        Parameters
        ----------
        rng
            The source of the signs.
        count
            The number of draws.

        Returns
        -------
        ndarray of float32, shape (count, n)
            In units of `scale`. Single precision halves the time of the later matrix products.
        """
        n, block_length = len(self._innovations), self.lag + 1
        signs = draw_signs(rng, count, -(-n // block_length))
        errors = signs.repeat(block_length, axis=1)[:, :n] if self.lag else signs
        errors *= (self._innovations / self.scale).astype(np.float32)
        return errors if self._ar_coefficients is None else apply_ar_filter(errors, self._ar_coefficients)

    def compute_covariance(self, basis: FloatArray) -> FloatArray:
        """Compute the covariance of the drawn errors' coordinates.

        Parameters
        ----------
        basis : ndarray, shape (q, n)
            The vectors that define the coordinates.

        Returns
        -------
        ndarray, shape (q, q)
            In the squared units of the residuals.
        """
        if self._ar_coefficients is not None:
            basis = apply_ar_filter(basis, self._ar_coefficients, transpose=True)
        # Chunks fit in the CPU cache, and are long enough that products across their boundaries are negligible.
        chunk_size = max(_CACHE_ROW_COUNT, 100 * self.lag)
        chunks = (slice(start, start + chunk_size) for start in range(0, basis.shape[1], chunk_size))
        parts = (compute_score_covariance(basis[:, rows] * self._innovations[rows], self.lag) for rows in chunks)
        return sum(parts, np.zeros((len(basis), len(basis))))
