"""The selection criteria. Declaring one here puts it in every table, search and simulation."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy

from nnsel_gui.core.arrays import FloatArray
from nnsel_gui.core.criteria.scores import (
    LOG_2PI,
    ErrorParameterTreatment,
    FitStatistics,
    Score,
    ScoreForm,
    ScoreResult,
)
from nnsel_gui.core.integrals import compute_log_integral_ratio
from nnsel_gui.core.methods import register_method
from nnsel_gui.i18n import Message

NORMAL_ERRORS_ASSUMPTION = Message(
    "Independent normal errors with constant variance, and the same rows for every model."
)
W_DEFINITION = r"W = \sum_i \log w_i \quad (W = 0 \text{ if } w_i = 1)"
_SAME_RESPONSE_ASSUMPTION = Message("The same response and the same rows for every model.")
_NO_DEGREES_OF_FREEDOM = Message("The model has as many coefficients as rows.")
_TOO_FEW_ROWS = Message("It needs at least three more rows than coefficients.")
_LEAVE_ONE_OUT_UNDEFINED = Message("Omitting one row leaves a coefficient undetermined (leverage 1) or a perfect fit.")
_PARAMETER_COUNT_NOTE = Message(
    "R gives the same value. gretl and statsmodels leave σ out of k, which shifts every model equally. None of them "
    "corrects for a transformed response, so they misrank y against log y."
)
_DRAPER_SMITH_REFERENCE = "Draper, N. R. and Smith, H. (1998). Applied Regression Analysis, 3rd ed. Wiley."
_LAUD_IBRAHIM_REFERENCE = (
    "Laud, P. W. and Ibrahim, J. G. (1995). Predictive model selection. "
    "Journal of the Royal Statistical Society B, 57, 247–262."
)
_GEISSER_EDDY_REFERENCE = (
    "Geisser, S. and Eddy, W. F. (1979). A predictive approach to model selection. "
    "Journal of the American Statistical Association, 74, 153–160."
)
_AKAIKE_REFERENCE = (
    "Akaike, H. (1974). A new look at the statistical model identification. "
    "IEEE Transactions on Automatic Control, 19, 716–723."
)
SCHWARZ_REFERENCE = "Schwarz, G. (1978). Estimating the dimension of a model. Annals of Statistics, 6, 461–464."
_DEVIANCE_SCALE_FIELDS = {
    "form": ScoreForm.LOG,
    "higher_is_better": False,
    "assumptions": NORMAL_ERRORS_ASSUMPTION,
    "is_deviance_scale": True,
    "error_parameter": ErrorParameterTreatment.MAXIMISED,
}
_RESPONSE_SCALE_FIELDS = {"is_scale_comparable": False, "assumptions": _SAME_RESPONSE_ASSUMPTION}


@dataclass(frozen=True, kw_only=True, eq=False)
class Criterion(Score):
    """A model-selection criterion."""

    is_deviance_scale: bool = False

    def compute_weights(self, result: ScoreResult) -> FloatArray | None:
        """Compute Akaike-type weights, proportional to exp(−Δ/2).

        Parameters
        ----------
        result
            This criterion's values.

        Returns
        -------
        ndarray of shape (model_count,) or None
            None unless the criterion is on the deviance scale.
        """
        if not self.is_deviance_scale:
            return None
        likelihoods = np.exp(-result.deltas / 2)
        return likelihoods / (np.nansum(likelihoods) or np.nan)


def register_criterion(
    method_id: str, label: Message, interpretation: Message, **fields: Any
) -> Callable[[Callable[[FitStatistics], FloatArray]], Criterion]:
    """Create a decorator that registers a function of `FitStatistics` as a criterion.

    Parameters
    ----------
    method_id
        The public id, which projects save.
    label, interpretation, **fields
        The other fields of `Criterion`.
    """
    return lambda compute: register_method(
        Criterion(id=method_id, label=label, interpretation=interpretation, compute=compute, **fields)
    )


def _mask_nonpositive(count: Any) -> Any:
    return np.where(count > 0, count, np.nan)


@register_criterion(
    "r2",
    Message("R²"),
    Message(
        "The proportion of the response's variance that the model explains. Higher is better, but it never falls "
        "when a term is added, so it can't choose between models of different sizes."
    ),
    formula=r"R^2 = 1 - \frac{«RSS»}{«TSS»}",
    references=_DRAPER_SMITH_REFERENCE,
    software_notes=Message(
        "Without an intercept, R and gretl take TSS about zero, which inflates R². Here it is about the mean"
        " for every model."
    ),
    form=ScoreForm.LINEAR,
    higher_is_better=True,
    is_primary=True,
    family="fit",
    **_RESPONSE_SCALE_FIELDS,
)
def r2(stats: FitStatistics) -> FloatArray:
    return 1 - stats.rss / stats.tss


@register_criterion(
    "adj_r2",
    Message("Adjusted R²"),
    Message(
        "R² with a small penalty for each coefficient. Higher is better. It keeps any term whose t statistic "
        "exceeds 1, so it tends to select large models."
    ),
    formula=r"\bar{R}^2 = 1 - \frac{«RSS» / («n» - «p»)}{«TSS» / («n» - 1)}",
    references="Theil, H. (1961). Economic Forecasts and Policy, 2nd ed. North-Holland.",
    software_notes=r2.software_notes,
    form=ScoreForm.LINEAR,
    higher_is_better=True,
    undefined_reason=_NO_DEGREES_OF_FREEDOM,
    is_primary=True,
    family="fit",
    **_RESPONSE_SCALE_FIELDS,
)
def adj_r2(stats: FitStatistics) -> FloatArray:
    return 1 - stats.rss / stats.tss * (stats.n - 1) / _mask_nonpositive(stats.n - stats.p)


@register_criterion(
    "rss",
    Message("RSS"),
    Message("The residual sum of squares. Lower is better, but it never rises when a term is added."),
    formula=r"\mathrm{RSS} = \sum_{i=1}^{«n»} (y_i - \hat{y}_i)^2",
    references=_DRAPER_SMITH_REFERENCE,
    software_notes=Message("Weights are scaled to mean 1 here; R leaves them as given."),
    form=ScoreForm.LINEAR,
    higher_is_better=False,
    family="fit",
    **_RESPONSE_SCALE_FIELDS,
)
def rss(stats: FitStatistics) -> FloatArray:
    return stats.rss


@register_criterion(
    "mse",
    Message("MSE"),
    Message("The estimate of the error variance. Lower is better. It ranks models as adjusted R² does."),
    formula=r"\mathrm{MSE} = \frac{«RSS»}{«n» - «p»}",
    references=_DRAPER_SMITH_REFERENCE,
    software_notes=Message("R and gretl print its square root, the residual standard error."),
    form=ScoreForm.LINEAR,
    higher_is_better=False,
    undefined_reason=_NO_DEGREES_OF_FREEDOM,
    family="fit",
    **_RESPONSE_SCALE_FIELDS,
)
def mse(stats: FitStatistics) -> FloatArray:
    return stats.rss / _mask_nonpositive(stats.n - stats.p)


@register_criterion(
    "cp",
    Message("Cp"),
    Message(
        "Mallows' estimate of prediction error. Lower is better. An unbiased model has Cp near p; a value far above"
        " p suggests an omitted term."
    ),
    formula=r"C_p = \frac{«RSS»}{«s_E^2»} - «n» + 2 \cdot «p»",
    symbols=lambda stats: {"s_E^2": stats.encompassing_mse},
    references="Mallows, C. L. (1973). Some comments on Cp. Technometrics, 15, 661–675.",
    software_notes=Message(
        "The variance comes from the encompassing model, so Cp changes with the list. R's "
        "extractAIC needs that variance as its scale argument."
    ),
    form=ScoreForm.CP,
    higher_is_better=False,
    undefined_reason=Message("The encompassing model, which has every candidate's terms, fits perfectly."),
    is_primary=True,
    family="prediction",
    is_scale_comparable=False,
    assumptions=Message("The encompassing model, which has every candidate's terms, is unbiased."),
)
def cp(stats: FitStatistics) -> FloatArray:
    return stats.rss / stats.encompassing_mse - stats.n + 2 * stats.p


@register_criterion(
    "press",
    Message("PRESS"),
    Message("The sum of squared errors when each row is predicted from all the others. Lower is better."),
    formula=r"\mathrm{PRESS} = \sum_{i=1}^{«n»} \left(\frac{e_i}{1 - h_i}\right)^2",
    references="Allen, D. M. (1974). The relationship between variable selection and data "
    "augmentation and a method for prediction. Technometrics, 16, 125–127.",
    form=ScoreForm.ROWWISE,
    higher_is_better=False,
    undefined_reason=Message("A row has leverage 1, so the model can't predict it from the others."),
    is_primary=True,
    family="prediction",
    **_RESPONSE_SCALE_FIELDS,
)
def press(stats: FitStatistics) -> FloatArray:
    return np.vecdot(stats.deleted_residuals, stats.deleted_residuals)


@register_criterion(
    "deviance",
    Message("Deviance"),
    Message(
        "−2 times the maximised log-likelihood. Lower is better, but it has no penalty for the number of parameters."
    ),
    formula=r"-2 \log \hat{L} = «n» \left(\log 2\pi + \log \frac{«RSS»}{«n»} + 1\right) - «W»"
    f"\n{W_DEFINITION}",
    references=_AKAIKE_REFERENCE,
    software_notes=Message(
        "This is −2 × R's logLik; R's deviance() of a linear model is the RSS. Where responses differ, each is "
        "first divided by the geometric mean of its slope, which R omits."
    ),
    family="fit",
    **_DEVIANCE_SCALE_FIELDS,
)
def deviance(stats: FitStatistics) -> FloatArray:
    return stats.deviance


@register_criterion(
    "aic",
    Message("AIC"),
    Message(
        "Akaike's criterion, which aims at the best predictions. Lower is better. Models with ΔAIC below 2 have "
        "substantial support, and those with ΔAIC over 10 almost none."
    ),
    formula=r"\mathrm{AIC} = «deviance» + 2 \cdot «k»",
    references=_AKAIKE_REFERENCE,
    software_notes=_PARAMETER_COUNT_NOTE,
    is_primary=True,
    family="prediction",
    **_DEVIANCE_SCALE_FIELDS,
)
def aic(stats: FitStatistics) -> FloatArray:
    return stats.deviance + 2 * stats.k


@register_criterion(
    "aicc",
    Message("AICc"),
    Message(
        "AIC corrected for small samples. Lower is better. Prefer it to AIC with fewer than about 40 rows per "
        "coefficient."
    ),
    formula=r"\mathrm{AICc} = «deviance» + \frac{2 \cdot «n» \cdot «k»}{«n» - «k» - 1}",
    references="Hurvich, C. M. and Tsai, C.-L. (1989). Regression and time series model selection "
    "in small samples. Biometrika, 76, 297–307.",
    undefined_reason=_TOO_FEW_ROWS,
    is_primary=True,
    family="prediction",
    **_DEVIANCE_SCALE_FIELDS,
)
def aicc(stats: FitStatistics) -> FloatArray:
    return stats.deviance + 2 * stats.n * stats.k / _mask_nonpositive(stats.n - stats.k - 1)


@register_criterion(
    "bic",
    Message("BIC"),
    Message(
        "Schwarz's criterion, which aims at finding the true model. Lower is better. A ΔBIC of 2 is positive "
        "evidence, 6 strong and 10 very strong."
    ),
    formula=r"\mathrm{BIC} = «deviance» + «k» \cdot \log «n»",
    references=SCHWARZ_REFERENCE,
    software_notes=_PARAMETER_COUNT_NOTE,
    is_primary=True,
    **_DEVIANCE_SCALE_FIELDS,
)
def bic(stats: FitStatistics) -> FloatArray:
    return stats.deviance + stats.k * np.log(stats.n)


@register_criterion(
    "shibata",
    Message("Shibata"),
    Message(
        "Shibata's criterion on the deviance scale. Lower is better. Its penalty is slightly smaller than AIC's, "
        "and the two agree in large samples."
    ),
    formula=r"S = «deviance» + «n» \cdot \log\left(1 + \frac{2 \cdot «k»}{«n»}\right)",
    references="Shibata, R. (1981). An optimal selection of regression variables. Biometrika, 68, 45–54.",
    software_notes=Message(
        "Chen (2001) prints the penalty as 2n log(n + 2k), which doubles it; the custom criterion can reproduce that."
    ),
    family="prediction",
    **_DEVIANCE_SCALE_FIELDS,
)
def shibata(stats: FitStatistics) -> FloatArray:
    return stats.deviance + stats.n * np.log1p(2 * stats.k / stats.n)


@register_criterion(
    "hannan_quinn",
    Message("Hannan-Quinn"),
    Message("The smallest penalty that still selects the true model as the sample grows. Lower is better."),
    formula=r"\mathrm{HQ} = «deviance» + 2 \cdot «c» \cdot «k» \cdot \log \log «n»",
    symbols=lambda stats: {"c": stats.hyperparameters.hannan_quinn_c},
    references="Hannan, E. J. and Quinn, B. G. (1979). The determination of the order of an "
    "autoregression. Journal of the Royal Statistical Society B, 41, 190–195.",
    software_notes=Message("gretl takes c = 1 and leaves σ out of k."),
    **_DEVIANCE_SCALE_FIELDS,
)
def hannan_quinn(stats: FitStatistics) -> FloatArray:
    return stats.deviance + 2 * stats.hyperparameters.hannan_quinn_c * stats.k * np.log(np.log(stats.n))


def _compute_custom_penalty(stats: FitStatistics) -> Any:
    return np.nan if stats.hyperparameters.penalty is None else stats.hyperparameters.penalty(stats.n, stats.k, stats.p)


@register_criterion(
    "custom",
    Message("Custom"),
    Message("The deviance plus a penalty that you type in n, k and p. Lower is better."),
    formula=r"C = «deviance» + «h(n, k, p)»",
    symbols=lambda stats: {"h(n, k, p)": _compute_custom_penalty(stats)},
    references=_AKAIKE_REFERENCE,
    undefined_reason=Message("No penalty was entered, or it is undefined for this model."),
    **_DEVIANCE_SCALE_FIELDS,
)
def custom(stats: FitStatistics) -> FloatArray:
    return stats.deviance + _compute_custom_penalty(stats)


@register_criterion(
    "log_pdre",
    Message("Log PDRE"),
    Message(
        "The log predictive density of the observed responses in a replicate experiment. Higher is better. It uses "
        "the data twice, so its penalty is small."
    ),
    formula=r"\log \mathrm{PDRE} = \log \frac{\Gamma(«n» - «p»/2)}{\Gamma((«n» - «p»)/2)}"
    r" - \frac{«n»}{2} \log(4 \pi \cdot «RSS») + «W»/2"
    f"\n{W_DEFINITION}",
    references=_LAUD_IBRAHIM_REFERENCE,
    assumptions=NORMAL_ERRORS_ASSUMPTION,
    form=ScoreForm.LOG,
    higher_is_better=True,
    family="fit",
)
def log_pdre(stats: FitStatistics) -> FloatArray:
    return compute_log_integral_ratio(stats.n, stats.p, stats.rss, 2, 1) + stats.half_log_weight_sum


@register_criterion(
    "l_measure",
    Message("L measure"),
    Message("The expected squared distance between the data and a replicate experiment. Lower is better."),
    formula=r"L = \frac{2 \cdot («n» - 1) \cdot «RSS»}{«n» - «p» - 2}",
    references=_LAUD_IBRAHIM_REFERENCE,
    form=ScoreForm.LINEAR,
    higher_is_better=False,
    undefined_reason=_TOO_FEW_ROWS,
    family="fit",
    **_RESPONSE_SCALE_FIELDS,
)
def l_measure(stats: FitStatistics) -> FloatArray:
    return 2 * (stats.n - 1) * stats.rss / _mask_nonpositive(stats.n - stats.p - 2)


@register_criterion(
    "log_psrql",
    Message("Log PSR (likelihood)"),
    Message("The log density of each row under the model fitted to all the others, summed. Higher is better."),
    formula=r"\sum_{i=1}^{«n»} \log N\left(d_i;\ 0,\ \frac{«RSS» - e_i d_i}{«n» - 1}\right)"
    r" + «W»/2"
    "\n"
    r"d_i = \frac{e_i}{1 - h_i}"
    f"\n{W_DEFINITION}",
    references=_GEISSER_EDDY_REFERENCE,
    assumptions=NORMAL_ERRORS_ASSUMPTION,
    form=ScoreForm.ROWWISE,
    higher_is_better=True,
    undefined_reason=_LEAVE_ONE_OUT_UNDEFINED,
    family="prediction",
)
def log_psrql(stats: FitStatistics) -> FloatArray:
    row_constant = (np.log(stats.n - 1) - LOG_2PI) / 2 + stats.half_log_weight_sum / stats.n
    squares = np.vecdot(stats.deleted_residuals, stats.deleted_residuals / stats.deleted_rss)
    log_rss_sum = np.log(stats.deleted_rss).sum(axis=-1)
    return stats.residuals.shape[-1] * row_constant - (log_rss_sum + (stats.n - 1) * squares) / 2


@register_criterion(
    "log_psrqb",
    Message("Log PSR (Bayes)"),
    Message(
        "The log predictive density of each row given all the others, summed, allowing for the uncertainty in the "
        "coefficients and the variance. Higher is better."
    ),
    formula=r"\sum_{i=1}^{«n»} \log t_{\nu}\left(d_i;\ 0,\ "
    r"\frac{«RSS» - e_i d_i}{\nu (1 - h_i)}\right) + «W»/2"
    "\n"
    r"d_i = \frac{e_i}{1 - h_i}, \quad \nu = «n» - 1 - «p»"
    f"\n{W_DEFINITION}",
    references=_GEISSER_EDDY_REFERENCE,
    assumptions=NORMAL_ERRORS_ASSUMPTION,
    form=ScoreForm.ROWWISE,
    higher_is_better=True,
    undefined_reason=_LEAVE_ONE_OUT_UNDEFINED,
    family="prediction",
)
def log_psrqb(stats: FitStatistics) -> FloatArray:
    df = _mask_nonpositive(stats.n - 1 - stats.p)
    row_constant = scipy.special.gammaln((df + 1) / 2) - scipy.special.gammaln(df / 2) - np.log(np.pi * stats.rss) / 2
    # The t kernel at d is (RSS/RSS₍ᵢ₎)^(−(df + 1)/2), and the density's scale has one more factor of RSS₍ᵢ₎.
    shrinkage = np.log(stats.deleted_rss / np.asarray(stats.rss)[..., None]).sum(axis=-1)
    constant = stats.residuals.shape[-1] * (row_constant + stats.half_log_weight_sum / stats.n)
    return constant + (df * shrinkage + np.log(stats.one_minus_leverage).sum(axis=-1)) / 2
