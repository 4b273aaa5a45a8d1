"""Closed-form log marginal likelihoods, whose differences between models are log Bayes factors."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from nnsel_gui.core.arrays import FloatArray
from nnsel_gui.core.bayes import conjugate, g_priors
from nnsel_gui.core.criteria.definitions import NORMAL_ERRORS_ASSUMPTION, SCHWARZ_REFERENCE, W_DEFINITION, bic, log_pdre
from nnsel_gui.core.criteria.scores import ErrorParameterTreatment, FitStatistics, Score, ScoreForm
from nnsel_gui.core.integrals import compute_log_integral_ratio
from nnsel_gui.core.methods import register_method
from nnsel_gui.i18n import Message, join_sentences

KASS_RAFTERY_REFERENCE = (
    "Kass, R. E. and Raftery, A. E. (1995). Bayes factors. "
    "Journal of the American Statistical Association, 90, 773–795."
)
_LIANG_REFERENCE = (
    "Liang, F., Paulo, R., Molina, G., Clyde, M. A. and Berger, J. O. (2008). Mixtures of g "
    "priors for Bayesian variable selection. Journal of the American Statistical Association, 103, 410–423."
)
_FIXED_G_FORMULA = r"B(g) = (1 + g)^{(«n» - «p»)/2} \left(1 + g (1 - «R^2»)\right)^{-(«n» - 1)/2}"
_G_PRIOR_FIELDS: dict[str, Any] = {
    "form": ScoreForm.NONLINEAR,
    "error_parameter": ErrorParameterTreatment.INTEGRATED,
    "assumptions": join_sentences(NORMAL_ERRORS_ASSUMPTION, Message("Every model has an intercept.")),
    "undefined_reason": Message("This prior needs a model with an intercept."),
}
_CONJUGATE_PRIOR_FIELDS: dict[str, Any] = {
    "form": conjugate.get_score_form,
    "symbols": conjugate.get_symbol_values,
    "assumptions": join_sentences(
        NORMAL_ERRORS_ASSUMPTION,
        Message(
            "The coefficients have a normal prior, and the variance an inverse gamma prior. The default is a "
            "unit-information prior centred on the model's own fit."
        ),
    ),
}


@dataclass(frozen=True, kw_only=True, eq=False)
class MarginalLikelihood(Score):
    """A score that is a log marginal likelihood."""

    higher_is_better: bool = True
    assumptions: Message = NORMAL_ERRORS_ASSUMPTION
    displayed_symbols: tuple[str, ...] = ()  # the hyperparameters to report with its values
    caveat: Message | None = None  # a short warning to report with its values
    exact_method: MarginalLikelihood | None = None  # the method that this one approximates


def compute_training_fraction(stats: FitStatistics) -> float:
    """Compute the fractional Bayes factor's b, which is common to all models.

    Parameters
    ----------
    stats
        Only `n`, `max_p` and `hyperparameters.fraction` are read.

    Returns
    -------
    float
        The specified fraction, or the value of the specified rule, which is 1 or more if n is too small.
    """
    rule = stats.hyperparameters.fraction
    if not isinstance(rule, str):
        return rule
    min_rows = {"minimal": 0.0, "log": np.log(stats.n), "sqrt": np.sqrt(stats.n)}[rule]
    return max(stats.max_p + 1, min_rows) / stats.n


def _compute_fractional(stats: FitStatistics) -> FloatArray:
    b = compute_training_fraction(stats)
    return (
        compute_log_integral_ratio(stats.n, stats.p, stats.rss, 1, b if b < 1 else np.nan)
        + (1 - b) * stats.half_log_weight_sum
    )


jzs = register_method(
    MarginalLikelihood(
        id="jzs",
        label=Message("JZS"),
        formula=r"m = m_0 \int B(g)\, \pi(g)\, dg, \quad "
        r"g \sim \mathrm{InvGamma}(1/2,\ «n» \cdot «r»^2 / 2)" + f"\n{_FIXED_G_FORMULA}",
        symbols=lambda stats: {"R^2": 1 - g_priors.compute_rss_ratio(stats), "r": stats.hyperparameters.r},
        interpretation=Message(
            "The Jeffreys-Zellner-Siow Bayes factor puts a Cauchy prior of scale r on the standardised effects. m₀ is "
            "the marginal likelihood of the intercept-only model."
        ),
        references="Zellner, A. and Siow, A. (1980). Posterior odds ratios for selected regression "
        f"hypotheses. In Bayesian Statistics, 585–603. Valencia University Press.\n{_LIANG_REFERENCE}",
        software_notes=Message(
            "It equals regressionBF of R's BayesFactor package. For factors, that package's lmBF uses another prior."
        ),
        compute=g_priors.compute_jzs,
        displayed_symbols=("r",),
        is_primary=True,
        **_G_PRIOR_FIELDS,
    )
)
fractional = register_method(
    MarginalLikelihood(
        id="fractional",
        label=Message("Fractional"),
        formula=r"m = \frac{\Gamma((«n» - «p»)/2)}{\Gamma((«n» \cdot «b» - «p»)/2)}\, "
        r"«b»^{«n» \cdot «b»/2}\, (\pi \cdot «RSS»)^{-«n» (1 - «b»)/2}\, e^{(1 - «b») \cdot «W»/2}"
        f"\n{W_DEFINITION}",
        symbols=lambda stats: {"b": compute_training_fraction(stats)},
        interpretation=Message(
            "A fraction b of the likelihood makes an improper prior proper, and the rest compares the models. By "
            "default b depends on the largest model listed."
        ),
        references="O'Hagan, A. (1995). Fractional Bayes factors for model comparison. "
        "Journal of the Royal Statistical Society B, 57, 99–138.",
        compute=_compute_fractional,
        displayed_symbols=("b",),
        error_parameter=ErrorParameterTreatment.INTEGRATED,
        form=ScoreForm.LOG,
        undefined_reason=Message("The fraction b must be below 1, and n·b must exceed the number of coefficients."),
        is_primary=True,
    )
)
schwarz = register_method(
    MarginalLikelihood(
        id="schwarz",
        label=Message("Schwarz"),
        formula=r"\log m = -\frac{«deviance» + «k» \cdot \log «n»}{2}",
        interpretation=Message("Minus half of BIC: a large-sample approximation that needs no prior."),
        references=SCHWARZ_REFERENCE,
        compute=lambda stats: -bic.compute(stats) / 2,
        error_parameter=ErrorParameterTreatment.MAXIMISED,
        form=ScoreForm.LOG,
        is_primary=True,
    )
)
g_prior = register_method(
    MarginalLikelihood(
        id="g_prior",
        label=Message("g-prior"),
        formula=rf"m = m_0\, B(«g»)" f"\n{_FIXED_G_FORMULA}",
        symbols=lambda stats: {"R^2": 1 - g_priors.compute_rss_ratio(stats), "g": g_priors.get_fixed_g(stats)},
        interpretation=Message(
            "Zellner's prior, with the information of n/g rows. With g fixed, the Bayes factor stays bounded as R² "
            "approaches 1. m₀ is the marginal likelihood of the intercept-only model."
        ),
        references="Zellner, A. (1986). On assessing prior distributions and Bayesian regression "
        "analysis with g-prior distributions. In Bayesian Inference and Decision Techniques, 233–243. North-Holland.",
        compute=g_priors.compute_g_prior,
        displayed_symbols=("g",),
        **_G_PRIOR_FIELDS,
    )
)
hyper_g = register_method(
    MarginalLikelihood(
        id="hyper_g",
        label=Message("Hyper-g"),
        formula=r"m = m_0 \int B(g)\, \frac{«a» - 2}{2}\, (1 + g)^{-«a»/2}\, dg" + f"\n{_FIXED_G_FORMULA}",
        symbols=lambda stats: {"R^2": 1 - g_priors.compute_rss_ratio(stats), "a": stats.hyperparameters.a},
        interpretation=Message(
            "The g-prior averaged over g, so that the scale of the effects adapts to the data. m₀ is the marginal "
            "likelihood of the intercept-only model."
        ),
        references=_LIANG_REFERENCE,
        compute=g_priors.compute_hyper_g,
        displayed_symbols=("a",),
        **_G_PRIOR_FIELDS,
    )
)
exact_conjugate = register_method(
    MarginalLikelihood(
        id="conjugate",
        label=Message("Conjugate"),
        formula=r"m = \frac{\Gamma(«a_0» + «n»/2)}{\Gamma(«a_0»)} \cdot "
        r"\frac{«d_0»^{«a_0»}}{«d_n»^{«a_0» + «n»/2}} \cdot (2\pi)^{-«n»/2}\, e^{(«W» - «D»)/2}"
        "\n"
        r"D = \log \det(I + X V_0 X')"
        f"\n{W_DEFINITION}",
        interpretation=Message(
            "The exact marginal likelihood under a normal-inverse-gamma prior. With the default prior it is close to "
            "Schwarz's approximation."
        ),
        references="O'Hagan, A. (1994). Kendall's Advanced Theory of Statistics, vol. 2B: Bayesian "
        "Inference. Edward Arnold.",
        compute=conjugate.compute_exact_log_marginal,
        **_CONJUGATE_PRIOR_FIELDS,
    )
)
laplace_mode = register_method(
    MarginalLikelihood(
        id="laplace_mode",
        label=Message("Laplace at the mode"),
        formula=r"m \approx f(y \mid \tilde\theta)\, \pi(\tilde\theta)\, (2\pi)^{«k»/2}\, (\det H)^{-1/2}"
        "\n"
        r"\tilde\sigma^2 = \frac{«d_n»}{«a_0» + («n» + «p»)/2}",
        interpretation=Message("A normal approximation to the conjugate marginal likelihood, at the posterior mode."),
        references="Tierney, L. and Kadane, J. B. (1986). Accurate approximations for posterior "
        "moments and marginal densities. Journal of the American Statistical Association, 81, 82–86.",
        compute=conjugate.compute_laplace_at_mode,
        exact_method=exact_conjugate,
        **_CONJUGATE_PRIOR_FIELDS,
    )
)
laplace_mle = register_method(
    MarginalLikelihood(
        id="laplace_mle",
        label=Message("Laplace at the MLE"),
        formula=r"m \approx f(y \mid \hat\theta)\, \pi(\hat\theta)\, (2\pi)^{«k»/2}\, (\det H)^{-1/2}"
        "\n"
        r"\hat\sigma^2 = \frac{«RSS»}{«n»}",
        interpretation=Message(
            "A normal approximation to the conjugate marginal likelihood, at the least-squares fit. It fails when the "
            "prior conflicts with the data."
        ),
        references=KASS_RAFTERY_REFERENCE,
        compute=conjugate.compute_laplace_at_mle,
        exact_method=exact_conjugate,
        **_CONJUGATE_PRIOR_FIELDS,
    )
)
posterior = register_method(
    MarginalLikelihood(
        id="posterior",
        label=Message("Posterior (Aitkin)"),
        formula=r"m = \frac{\Gamma(«n» - «p»/2)}{\Gamma((«n» - «p»)/2)}\, (4 \pi \cdot «RSS»)^{-«n»/2}\, e^{«W»/2}"
        f"\n{W_DEFINITION}",
        interpretation=Message(
            "The likelihood averaged over the posterior. It uses the data twice, in the prior and in the likelihood, "
            "so it favours large models."
        ),
        references="Aitkin, M. (1991). Posterior Bayes factors. "
        "Journal of the Royal Statistical Society B, 53, 111–142.",
        compute=log_pdre.compute,
        caveat=Message("uses the data twice"),
        form=ScoreForm.LOG,
        family="fit",
    )
)
