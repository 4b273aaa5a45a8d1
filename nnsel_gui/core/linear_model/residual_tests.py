"""Tests of one fit's residuals for autocorrelation and heteroskedasticity."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np
import scipy

from nnsel_gui.core.arrays import BoolArray, FloatArray
from nnsel_gui.core.chi_square_sums import compute_chi2_sum_sf
from nnsel_gui.core.errors import Unavailable
from nnsel_gui.core.linear_model.absorption import AbsorbedSpace
from nnsel_gui.core.linear_model.fit import NO_LEVERAGES, Fit
from nnsel_gui.core.linear_model.robust import NO_RESIDUALS
from nnsel_gui.core.methods import Method, register_method
from nnsel_gui.i18n import Message

_MIN_ASYMPTOTIC_ROWS = 100  # as in R's lmtest
_TOO_FEW_ROWS = Unavailable(Message("The test needs at least two more rows than coefficients."))


@dataclass(frozen=True)
class ResidualTestResult:
    """A test statistic with its p-value."""

    statistic: float
    p_value: float
    symbol_values: Mapping[str, float]  # for the symbols in the method's formula


@dataclass(frozen=True, kw_only=True, eq=False)
class ResidualTest(Method):
    """A registered test of one model's residuals."""

    # Takes the within basis of shape (p, n), residuals of shape (n,), the absorbed factors if there are any, and
    # optionally `series_starts`.
    compute: Callable[..., ResidualTestResult | Unavailable]

    def __call__(self, fit: Fit, series_starts: BoolArray | None = None) -> ResidualTestResult | Unavailable:
        """Run the test.

        Parameters
        ----------
        fit
            The model, with its rows in time order.
        series_starts
            True on each row that does not directly follow the one above; shape (n,). None is one series without gaps.

        Returns
        -------
        ResidualTestResult or Unavailable
            Unavailable for an exact fit, or with fewer than two residual degrees of freedom.
        """
        if fit.is_perfect:
            return NO_RESIDUALS
        if fit.df < 2:
            return _TOO_FEW_ROWS
        return self.compute(fit.compute_within_basis(), fit.compute_residuals(), fit.absorbed, series_starts)


def _compute_durbin_watson(
    basis: FloatArray, residuals: FloatArray, absorbed: AbsorbedSpace | None, series_starts: BoolArray | None = None
) -> ResidualTestResult | Unavailable:
    if absorbed and not absorbed.has_leverages:
        return NO_LEVERAGES
    p, n = basis.shape
    is_continued = np.ones(n - 1, bool) if series_starts is None else ~series_starts[1:]
    if not (pair_count := int(is_continued.sum())):
        return Unavailable(Message("No two rows are in consecutive periods."))
    differences = np.diff(residuals) * is_continued
    symbol_values = {"SSD": float(differences @ differences), "RSS": float(residuals @ residuals)}
    statistic = symbol_values["SSD"] / symbol_values["RSS"]
    if n < _MIN_ASYMPTOTIC_ROWS and not absorbed:
        basis_diff = np.diff(np.linalg.qr(basis.T, mode="complete")[0][:, p:], axis=0)[is_continued]
        p_value = compute_chi2_sum_sf(statistic - np.linalg.eigvalsh(basis_diff.T @ basis_diff))
        return ResidualTestResult(statistic, p_value, symbol_values)
    # The exact mean and variance need only the traces of MA and (MA)², A being the matrix of SSD.
    basis_diff = np.diff(basis) * is_continued
    gram = basis_diff @ basis_diff.T
    second_diff = np.diff(basis_diff)
    cross_trace = np.vdot(second_diff, second_diff) + np.sum(basis_diff[:, [0, -1]] ** 2)
    trace = 2 * pair_count - np.trace(gram)
    triple_count = np.count_nonzero(is_continued[1:] & is_continued[:-1])
    trace_of_square = 4 * pair_count + 2 * triple_count - 2 * cross_trace + np.vdot(gram, gram)
    if absorbed:
        difference = scipy.sparse.diags_array([-1.0, 1.0], offsets=[0, 1], shape=(n - 1, n), format="csr")
        matrix = difference[is_continued].T @ difference[is_continued]
        absorbed_trace, absorbed_square = absorbed.compute_traces(matrix)
        projected = absorbed.project_vectors(basis @ matrix)
        p, trace = p + absorbed.rank, trace - absorbed_trace
        trace_of_square += absorbed_square + 2 * np.vdot(projected, projected)
        trace_of_square -= 2 * absorbed.compute_traces(matrix @ matrix, with_square=False)[0]
    mean = trace / (n - p)
    variance = 2 * (trace_of_square - trace * mean) / ((n - p) * (n - p + 2))
    p_value = float(scipy.special.ndtr((statistic - mean) / np.sqrt(variance)))
    return ResidualTestResult(statistic, p_value, symbol_values)


def _compute_breusch_godfrey(
    basis: FloatArray, residuals: FloatArray, absorbed: AbsorbedSpace | None, series_starts: BoolArray | None = None
) -> ResidualTestResult:
    residuals = residuals / np.linalg.norm(residuals)  # so that fourth powers stay in range
    lagged = np.append(0, residuals[:-1]) * (1 if series_starts is None else ~series_starts)
    lagged = (absorbed.residualise(lagged) if absorbed else lagged) - basis @ lagged @ basis
    denominator = float(lagged @ lagged) * float(residuals @ residuals)
    r_squared = float(lagged @ residuals) ** 2 / denominator if denominator else 0.0
    return _compute_lm_test(len(residuals), r_squared, 1)


def _compute_breusch_pagan(
    basis: FloatArray, residuals: FloatArray, absorbed: AbsorbedSpace | None, series_starts: BoolArray | None = None
) -> ResidualTestResult | Unavailable:
    df, n = basis.shape
    squares = residuals**2
    squares = squares / squares.mean() - 1
    total = float(squares @ squares)
    explained = float(np.sum((basis @ squares) ** 2))
    # The squares are regressed on a constant too, which the model may lack.
    constant = 1 - basis.sum(axis=1) @ basis
    if absorbed:
        df, explained = df + absorbed.rank, explained + float(squares @ absorbed.project_vectors(squares))
        constant -= absorbed.project_vectors(np.ones(n))
    if (squared_norm := float(constant @ constant)) > 1e-12 * n:
        explained += float(constant @ squares) ** 2 / squared_norm
    else:
        df -= 1
    if not df:
        return Unavailable(Message("The model has no predictor for the variance to depend on."))
    return _compute_lm_test(n, explained / total if total > 1e-20 * n else 0.0, df)


def _compute_lm_test(n: int, r_squared: float, df: int) -> ResidualTestResult:
    statistic = n * r_squared
    return ResidualTestResult(statistic, float(scipy.special.chdtrc(df, statistic)), {"n": n, "R^2_e": r_squared})


durbin_watson = register_method(
    ResidualTest(
        id="durbin_watson",
        label=Message("Durbin-Watson"),
        formula=r"d = \frac{\sum (e_i - e_{i-1})^2}{\sum e_i^2} = \frac{«SSD»}{«RSS»}",
        interpretation=Message(
            "A value near 2 means no first-order autocorrelation. One well below 2, with a small p-value, means "
            "positive autocorrelation; the p-value is one-sided."
        ),
        assumptions=Message(
            "The rows are in time order, and no predictor is a lag of the response, which biases d toward 2. From 100"
            " rows on, the p-value is a normal approximation."
        ),
        references="Durbin, J. and Watson, G. S. (1950). Testing for serial correlation in least "
        "squares regression, I. Biometrika, 37, 409–428.",
        software_notes=Message(
            "R's lmtest::dwtest gives the same values, but refuses weights. Here no difference spans units or gaps."
        ),
        compute=_compute_durbin_watson,
    )
)
breusch_godfrey = register_method(
    ResidualTest(
        id="breusch_godfrey",
        label=Message("Breusch-Godfrey"),
        formula=r"\mathrm{LM} = «n» \cdot «R^2_e»",
        interpretation=Message(
            "R² is that of each residual on the previous one and the predictors. A small p-value means "
            "autocorrelation of either sign. Unlike Durbin-Watson, it is valid with a lagged response."
        ),
        assumptions=Message("The rows are in time order, and the sample is large."),
        references="Godfrey, L. G. (1978). Testing against general autoregressive and moving average "
        "error models when the regressors include lagged dependent variables. Econometrica, 46, "
        "1293–1301.",
        software_notes=Message("R's lmtest::bgtest gives the same values for a model without weights."),
        compute=_compute_breusch_godfrey,
    )
)
breusch_pagan = register_method(
    ResidualTest(
        id="breusch_pagan",
        label=Message("Breusch-Pagan"),
        formula=r"\mathrm{BP} = «n» \cdot «R^2_e»",
        interpretation=Message(
            "R² is that of the squared residuals on the predictors. A small p-value means that the errors' variance "
            "changes with the predictors."
        ),
        assumptions=Message("Independent errors, which need not be normal."),
        references="Breusch, T. S. and Pagan, A. R. (1979). A simple test for heteroscedasticity and "
        "random coefficient variation. Econometrica, 47, 1287–1294.\n"
        "Koenker, R. (1981). A note on studentizing a test for heteroscedasticity. "
        "Journal of Econometrics, 17, 107–112.",
        software_notes=Message(
            "This is Koenker's form, the default of R's lmtest::bptest; gretl calls it the robust variant. R differs "
            "for a weighted model or one without an intercept, where the squares are here still regressed on a "
            "constant."
        ),
        compute=_compute_breusch_pagan,
    )
)
