"""Each coefficient's t test and confidence interval."""

from dataclasses import dataclass, replace

import numpy as np
import scipy

from nnsel_gui.core.arrays import FloatArray
from nnsel_gui.core.criteria.definitions import mse
from nnsel_gui.core.errors import Unavailable
from nnsel_gui.core.linear_model import robust
from nnsel_gui.core.linear_model.covariance import CovarianceEstimator
from nnsel_gui.core.linear_model.robust import CovarianceType
from nnsel_gui.core.linear_model.row_regression import RowRegression
from nnsel_gui.core.methods import Method, register_method
from nnsel_gui.core.scaling import compute_norms
from nnsel_gui.i18n import Message

_INTERVAL_FORMULA = r"t = \frac{«b»}{«SE»}, \quad «b» \pm «t^*» \cdot «SE»"
_T_TEST_FORMULA = _INTERVAL_FORMULA + r" , \quad \nu = «n» - «p»"
_SATTERTHWAITE_FORMULA = _INTERVAL_FORMULA + r" , \quad \nu = «df»"
_SATTERTHWAITE_REFERENCE = (
    "Bell, R. M. and McCaffrey, D. F. (2002). Bias reduction in standard errors for linear regression with "
    "multi-stage samples. Survey Methodology, 28, 169–181."
)
_MIN_RELATIVE_VARIANCE = 1e-15  # a smaller fraction of the covariance's trace is rounding error
_SANDWICH_FORMULA = r"\mathrm{SE}^2 = \mathrm{diag}\, (X'X)^{-1} S\, (X'X)^{-1}"
_INTERPRETATION = Message(
    "b is the change in the response for one more unit of this column, with the others held "
    "fixed. The p-value tests b = 0, and is too small if the model was selected on these data."
)
METHOD_BY_COVARIANCE = {
    CovarianceType.CLASSICAL: register_method(
        Method(
            id="coefficient",
            label=Message("Least-squares coefficient"),
            formula=r"b = (X'X)^{-1} X'y, \quad "
            r"\mathrm{SE}^2 = «MSE» \cdot \mathrm{diag}\, (X'X)^{-1}" + f"\n{_T_TEST_FORMULA}",
            interpretation=_INTERPRETATION,
            assumptions=Message("Independent errors with constant variance, and normal unless the sample is large."),
            references=mse.references,
            runs_by_default=False,
        )
    ),
    CovarianceType.HC3: register_method(
        Method(
            id="coefficient_hc3",
            label=Message("Coefficient with HC3 standard errors"),
            formula=_SANDWICH_FORMULA + r", \quad S = \sum_i \frac{e_i^2}{(1 - h_i)^2} x_i x_i'"
            f"\n{_SATTERTHWAITE_FORMULA}",
            interpretation=_INTERPRETATION,
            assumptions=Message("Independent errors, whose variances may differ."),
            references=f"{robust.HC3_REFERENCE}\n{_SATTERTHWAITE_REFERENCE}",
            software_notes=Message(
                "The standard error equals vcovHC of R's sandwich package. The degrees of freedom are Satterthwaite's, "
                "where coeftest uses n − p. gretl's default is HC1."
            ),
            runs_by_default=False,
        )
    ),
    CovarianceType.NEWEY_WEST: register_method(
        Method(
            id="coefficient_newey_west",
            label=Message("Coefficient with Newey-West standard errors"),
            formula=_SANDWICH_FORMULA + r", \quad S = \sum_{|i - j| \le «L»} "
            r"\left(1 - \frac{|i - j|}{«L» + 1}\right) e_i e_j x_i x_j'"
            f"\n{_T_TEST_FORMULA}",
            interpretation=_INTERPRETATION,
            assumptions=Message("A large sample in time order, with negligible autocorrelation beyond lag L."),
            references=robust.NEWEY_WEST_REFERENCE,
            software_notes=Message("It equals NeweyWest of R's sandwich package with this lag and prewhite = FALSE."),
            runs_by_default=False,
        )
    ),
    CovarianceType.CLUSTER: register_method(
        Method(
            id="coefficient_cluster",
            label=Message("Coefficient with cluster-robust standard errors"),
            formula=_SANDWICH_FORMULA + r", \quad S = \sum_g X_g' u_g u_g' X_g, \quad u_g = (I - H_{gg})^{-1} e_g"
            f"\n{_SATTERTHWAITE_FORMULA}",
            interpretation=_INTERPRETATION,
            assumptions=Message("Errors that are independent between groups, with any covariance within them."),
            references=_SATTERTHWAITE_REFERENCE,
            software_notes=Message(
                "This is CR3, which equals vcovCL of R's sandwich package with type HC3. The degrees of freedom are "
                "Satterthwaite's, as in clubSandwich. Stata and fixest default to CR1, which is smaller."
            ),
            runs_by_default=False,
        )
    ),
}
GENERALIZED_COEFFICIENT = register_method(
    Method(
        id="coefficient_generalized",
        label=Message("Generalised least-squares coefficient"),
        formula=r"b = (X'V^{-1}X)^{-1} X'V^{-1}y, \quad \mathrm{SE}^2 = s^2\, \mathrm{diag}\, (X'V^{-1}X)^{-1}"
        f"\n{_SATTERTHWAITE_FORMULA}",
        interpretation=_INTERPRETATION,
        assumptions=Message(
            "The errors' correlation matrix V follows the error model, and the predictors are unrelated to the other "
            "rows' errors. Robust standard errors are computed on the rows after V is removed."
        ),
        references="Pinheiro, J. C. and Bates, D. M. (2000). Mixed-Effects Models in S and S-PLUS. Springer.",
        software_notes=Message(
            "With classical standard errors, it equals the summary of gls or lme in R's nlme package with method ML."
        ),
        runs_by_default=False,
    )
)


@dataclass(frozen=True)
class CoefficientEstimates:
    """A model's coefficients with their t distributions. Arrays have shape (p,).

    `unavailable` gives the reason for any standard error that is NaN.
    """

    coefficients: FloatArray
    standard_errors: FloatArray
    df: FloatArray
    unavailable: Unavailable | None = None

    @property
    def t_values(self) -> FloatArray:
        """Each estimate divided by its standard error."""
        return self.coefficients / self.standard_errors

    @property
    def p_values(self) -> FloatArray:
        """Two-sided p-values for a coefficient of zero."""
        return 2 * scipy.special.stdtr(self.df, -np.abs(self.t_values))

    def compute_interval(self, alpha: float) -> tuple[FloatArray, FloatArray]:
        """Compute the confidence intervals.

        Parameters
        ----------
        alpha
            1 minus the confidence level.

        Returns
        -------
        low, high : FloatArray
            Shape (p,).
        """
        half_width = compute_critical_t(self.df, alpha) * self.standard_errors
        return self.coefficients - half_width, self.coefficients + half_width

    def select_first(self, count: int) -> CoefficientEstimates:
        """Return the first `count` coefficients."""
        unavailable = self.unavailable if np.isnan(self.standard_errors[:count]).any() else None
        return CoefficientEstimates(
            self.coefficients[:count], self.standard_errors[:count], self.df[:count], unavailable
        )

    def select_larger_errors(self, other: CoefficientEstimates) -> CoefficientEstimates:
        """Return these estimates with the standard errors of `other` wherever those are larger."""
        is_larger = other.standard_errors > self.standard_errors
        standard_errors = np.where(is_larger, other.standard_errors, self.standard_errors)
        return replace(self, standard_errors=standard_errors, df=np.where(is_larger, other.df, self.df))


def compute_critical_t(df: FloatArray | float, alpha: float) -> FloatArray:
    """Compute two-sided critical values of t.

    Parameters
    ----------
    df
        Degrees of freedom, of any shape.
    alpha
        The significance level.

    Returns
    -------
    FloatArray
        The 1 − alpha / 2 quantiles; NaN where `df` is 0.
    """
    return -scipy.special.stdtrit(df, alpha / 2)


def estimate_coefficients(regression: RowRegression, estimator: CovarianceEstimator) -> CoefficientEstimates:
    """Estimate a regression's coefficients and their standard errors.

    Parameters
    ----------
    regression
        The model, by ordinary or generalised least squares.
    estimator
        Of the covariance.

    Returns
    -------
    CoefficientEstimates
        In the order of the fit's `labels`.
    """
    fit = regression.fit
    coefficients = np.linalg.solve(fit.r_matrix, regression.projection) / fit.scale
    if fit.is_perfect:
        missing = np.full(len(coefficients), np.nan)
        return CoefficientEstimates(coefficients, missing, missing, robust.NO_RESIDUALS)
    contrasts = np.linalg.inv(fit.r_matrix) @ regression.transform
    norms = compute_norms(contrasts, axis=1)
    contrasts /= norms[:, None]
    covariance = estimator.estimate_covariance(regression)
    variances = np.vecdot(contrasts @ covariance.matrix, contrasts)
    is_missing = covariance.find_unidentified_contrasts(contrasts)
    is_missing |= variances <= _MIN_RELATIVE_VARIANCE * np.trace(covariance.matrix)
    reason = (
        Message("A coefficient that depends on a single group has no cluster-robust standard error.")
        if estimator.covariance_type is CovarianceType.CLUSTER
        else Message("A coefficient that depends on an exactly fitted row has no robust standard error.")
    )
    return CoefficientEstimates(
        coefficients,
        norms * np.sqrt(np.where(is_missing, np.nan, variances)) / fit.scale,
        np.where(is_missing, np.nan, covariance.compute_df(contrasts)),
        Unavailable(reason) if is_missing.any() else None,
    )
