"""Influence measures of the rows, and variance inflation factors of the terms."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import scipy

from nnsel_gui.core.arrays import FloatArray
from nnsel_gui.core.criteria.definitions import NORMAL_ERRORS_ASSUMPTION, SCHWARZ_REFERENCE, bic
from nnsel_gui.core.criteria.scores import PERFECT_FIT, FitStatistics
from nnsel_gui.core.errors import Unavailable
from nnsel_gui.core.linear_model.comparison import Comparison
from nnsel_gui.core.linear_model.fit import NO_LEVERAGES, Fit
from nnsel_gui.core.methods import Method, register_method
from nnsel_gui.core.scaling import compute_norms
from nnsel_gui.i18n import Message

_OUTLIER_ALPHA = 0.001
_COOK_REFERENCE = (
    "Cook, R. D. (1977). Detection of influential observation in linear regression. Technometrics, 19, 15–18."
)
LEVERAGE = register_method(
    Method(
        id="leverage",
        label=Message("Leverage"),
        formula=r"h_i = x_i' (X'X)^{-1} x_i, \quad \bar{h} = \frac{«p»}{«n»}",
        interpretation=Message(
            "How unusual a row's predictors are, from 0 to 1. A row with over twice the average leverage can have a "
            "large effect on the fit."
        ),
        assumptions=Message("None: it depends on the predictors and the weights alone."),
        references="Hoaglin, D. C. and Welsch, R. E. (1978). The hat matrix in regression and ANOVA. "
        "The American Statistician, 32, 17–22.",
        runs_by_default=False,
    )
)
COOKS_DISTANCE = register_method(
    Method(
        id="cooks_distance",
        label=Message("Cook's distance"),
        formula=r"D = \frac{«r»^2}{«p»} \cdot \frac{«h»}{1 - «h»}"
        "\n"
        r"r = \frac{«e»}{\sqrt{«MSE» \cdot (1 - «h»)}}",
        interpretation=Message(
            "The change in the coefficients when the row is deleted. Check a row above 0.5; one above 1 changes the "
            "fit by more than its uncertainty."
        ),
        assumptions=Message("Rows are deleted one at a time, so two outliers can mask each other."),
        references=_COOK_REFERENCE,
        runs_by_default=False,
    )
)
VIF = register_method(
    Method(
        id="vif",
        label=Message("Variance inflation factor"),
        formula=r"\mathrm{VIF} = \frac{1}{1 - «R_j^2»}",
        interpretation=Message(
            "The factor by which collinearity multiplies a coefficient's variance. Rⱼ² is that of its term on the "
            "other terms. Above 10, the term's effect is hard to separate from theirs."
        ),
        assumptions=Message(
            "The model has an intercept. A term of several columns gets the geometric mean over its independent "
            "directions, which no recoding of a factor changes."
        ),
        references="Fox, J. and Monette, G. (1992). Generalized collinearity diagnostics. "
        "Journal of the American Statistical Association, 87, 178–183.",
        software_notes=Message(
            "For a term of several columns, this is the square of the last column of vif() in R's car package. gretl "
            "gives each column its own value."
        ),
        runs_by_default=False,
    )
)
ROW_CONTRIBUTION = register_method(
    Method(
        id="row_preference",
        label=Message("Row contribution to ΔBIC"),
        formula=r"s_i = 2 \log \frac{f_1(y_i)}{f_2(y_i)} - \frac{(«k_1» - «k_2») \log «n»}{«n»}"
        "\n"
        r"\sum_i s_i = \mathrm{BIC}_2 - \mathrm{BIC}_1 = «lead»",
        interpretation=Message(
            "ΔBIC in favour of the first model, split among the rows by their log-likelihood ratios. A difference "
            "that comes from a few rows is less reliable."
        ),
        assumptions=NORMAL_ERRORS_ASSUMPTION,
        references=f"{SCHWARZ_REFERENCE}\n{_COOK_REFERENCE}",
        runs_by_default=False,
    )
)


class Influence:
    """Residuals, leverages and influence measures, each of shape (n,).

    Those that divide by 1 − h are NaN at leverage 1.

    Parameters
    ----------
    fit
        The model.
    """

    def __init__(self, fit: Fit) -> None:
        self.fit = fit
        residuals, leverages = map(np.concatenate, zip(*fit.iter_residuals_and_leverages(), strict=True))
        self.residuals: FloatArray = residuals  # weighted, and on the fit's scale
        self.leverages: FloatArray = leverages
        self.stats = FitStatistics(fit.n, fit.p, fit.rss, fit.tss, fit.p, residuals=residuals, leverages=leverages)

    @cached_property
    def standardised_residuals(self) -> FloatArray:
        """Each residual divided by its standard error."""
        return self.residuals / np.sqrt((self.fit.mse or np.nan) * self.stats.one_minus_leverage)

    @cached_property
    def cooks_distances(self) -> FloatArray:
        """Cook's distance of each row."""
        return self.standardised_residuals**2 * self.leverages / (self.stats.one_minus_leverage * max(self.fit.p, 1))

    @property
    def outlier_index(self) -> int | None:
        """The sample index of the largest studentised residual, if its Bonferroni p-value is below 0.001."""
        squares, df = np.nan_to_num(self.standardised_residuals) ** 2, self.fit.df
        index = int(squares.argmax())
        if df < 3:
            return None
        t = np.sqrt(squares[index] * (df - 1) / max(df - squares[index], 1e-12))  # externally studentised
        return index if 2 * self.fit.n * scipy.special.stdtr(df - 1, -t) < _OUTLIER_ALPHA else None


@dataclass(frozen=True)
class BicDecomposition:
    """The BIC difference of two models, each row's contribution to it, and its value without each row."""

    difference: float
    contributions: FloatArray  # shape (n,); their sum is `difference`
    leave_one_out_differences: FloatArray  # shape (n,); NaN where a refitted model is exact


def decompose_bic_difference(comparison: Comparison, first: int, second: int) -> BicDecomposition | Unavailable:
    """Decompose BIC(second) − BIC(first) by row.

    Parameters
    ----------
    comparison
        The fitted models.
    first, second
        Model indices. Positive values favour `first`.

    Returns
    -------
    BicDecomposition or Unavailable
        Unavailable if either model fits exactly or has no leverages.
    """
    if comparison.fits[first].is_perfect or comparison.fits[second].is_perfect:
        return PERFECT_FIT
    if not (comparison.fits[first].has_leverages and comparison.fits[second].has_leverages):
        return NO_LEVERAGES
    first_bic, second_bic = (_compute_bic_by_row(comparison, index) for index in (first, second))
    contributions, deleted_differences = second_bic - first_bic
    return BicDecomposition(float(contributions.sum()), contributions, deleted_differences)


class VarianceInflation:
    """A model's variance inflation factors, computed on first use. It is picklable and holds no rows.

    Parameters
    ----------
    fit
        The model.
    """

    def __init__(self, fit: Fit) -> None:
        self._r_matrix = self._centred = fit.r_matrix[1:, 1:] if fit.design.has_intercept else None
        if fit.absorbed:  # the columns' variation within the levels, and their total variation
            source, indices = fit.factorization.absorb_factors(()), fit.column_indices
            self._r_matrix, self._centred = fit.r_matrix, source.coordinates[1:, indices] * source.norms[indices]
        self._terms, self._independent_columns = fit.design.terms, fit.independent_columns

    @cached_property
    def by_term(self) -> dict[str, float] | Unavailable:
        """The VIF by term label, omitting terms that are absorbed or whose columns are all aliased."""
        if self._r_matrix is None or self._centred is None:
            return Unavailable(Message("Variance inflation factors need a model with an intercept."))
        norms = compute_norms(self._centred, axis=0)
        centred, dual = self._centred / norms, np.linalg.inv(self._r_matrix / norms).T
        index_by_column = {column: index for index, column in enumerate(self._independent_columns)}
        factors = {}
        for term in self._terms:
            if indices := [index_by_column[column] for column in term.columns if column in index_by_column]:
                singular_values = [np.linalg.svd(matrix[:, indices], compute_uv=False) for matrix in (centred, dual)]
                factors[term.label] = float(np.exp(2 * np.log(singular_values).sum() / len(indices)))
        return factors


def _compute_bic_by_row(comparison: Comparison, model_index: int) -> FloatArray:
    """Return each row's contribution to BIC, and BIC without that row, up to terms common to all models."""
    fit = comparison.fits[model_index]
    stats, log_jacobian = Influence(fit).stats, fit.design.response.log_jacobian
    jacobian = 0.0 if comparison.has_common_scale or log_jacobian is None else log_jacobian + np.log(fit.scale)
    contributions = bic.compute_values(stats) / fit.n + fit.n * stats.residuals**2 / fit.rss - 1
    # Deleting a row of leverage 1 removes one coefficient and leaves the other residuals unchanged.
    has_unit_leverage = np.isnan(stats.one_minus_leverage)
    rss = np.where(has_unit_leverage, fit.rss, stats.deleted_rss)
    deleted_bic = bic.compute_values(replace(stats, n=fit.n - 1, p=fit.p - has_unit_leverage, rss=rss))
    return np.array([contributions - 2 * jacobian, deleted_bic + 2 * jacobian])
