"""The tests. Declaring one here puts it in the Tests tab, the command line and the API."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import Enum, auto

from nnsel_gui.core.errors import Unavailable
from nnsel_gui.core.hypothesis_tests import analytic, ar1_likelihood, cluster, cross_scale, equal_fit, unit_root
from nnsel_gui.core.hypothesis_tests.model_pair import DirectionResult, DirectionResults, Hypothesis, ModelPair
from nnsel_gui.core.linear_model.robust import HC3_REFERENCE, NEWEY_WEST_REFERENCE, CovarianceType
from nnsel_gui.core.methods import Method, register_method
from nnsel_gui.i18n import Message, join_sentences


class PairScope(Enum):
    """The kind of pair that a test applies to."""

    NON_NESTED = auto()
    NESTED = auto()
    ACROSS_SCALES = auto()
    ANY_SCALES = auto()  # non-nested, or across scales
    ANY_PAIR = auto()


@dataclass(frozen=True, kw_only=True, eq=False)
class PairTest(Method):
    """A hypothesis test of two models."""

    scope: PairScope = PairScope.NON_NESTED
    covariance: CovarianceType = CovarianceType.CLASSICAL

    def get_variant(self, covariance: CovarianceType = CovarianceType.CLASSICAL) -> PairTest:
        """Look up another form of this test.

        Parameters
        ----------
        covariance
            The covariance estimator of that form.

        Returns
        -------
        PairTest
            That form, or this test if it has no robust forms.
        """
        return _VARIANTS.get(self.id, {}).get(covariance, self)


@dataclass(frozen=True, kw_only=True, eq=False)
class SpecificationTest(PairTest):
    """Tests whether the null model is correctly specified, against one alternative model."""

    compute: Callable[[Hypothesis, CovarianceType, int], DirectionResult | Unavailable]  # the int is the lag
    simulated_statistic: str = ""  # the statistic's key in its NullDistribution; empty if p is not simulated
    # Expresses one direction of a pair whose responses differ on the null's scale.
    build_cross_scale_hypothesis: Callable[[ModelPair, int], Hypothesis | Unavailable] = cross_scale.build_pe_hypothesis


@dataclass(frozen=True, kw_only=True, eq=False)
class EqualFitTest(PairTest):
    """Tests whether two models, which may both be false, fit equally well."""

    compute: Callable[[ModelPair], DirectionResults]


_VARIANTS: dict[str, dict[CovarianceType, SpecificationTest]] = {}
_CLUSTER_REFERENCES = (
    "Cameron, A. C., Gelbach, J. B. and Miller, D. L. (2008). Bootstrap-based improvements for inference with "
    "clustered errors. Review of Economics and Statistics, 90, 414–427.\n"
    "Webb, M. D. (2023). Reworking wild bootstrap-based inference for clustered errors. "
    "Canadian Journal of Economics, 56, 839–858."
)


def _register_with_robust_variants(
    test: SpecificationTest, formula: str, hc3_by_default: bool = False
) -> SpecificationTest:
    variants = {CovarianceType.CLASSICAL: register_method(test)}
    run_cluster_test = cluster.run_cluster_t_test if test.simulated_statistic else cluster.run_cluster_f_test
    for covariance, omega_formula, assumptions, reference, software_notes in (
        (
            CovarianceType.HC3,
            r"\Omega = \sum x_i x_i' \, e_i^2 / (1 - h_i)^2",
            Message("Independent errors, whose variances may differ. The p-value is simulated by the wild bootstrap."),
            HC3_REFERENCE,
            Message('R gives this statistic and the asymptotic p-value with sandwich\'s vcovHC(type = "HC3").'),
        ),
        (
            CovarianceType.NEWEY_WEST,
            r"\Omega = \sum_{|s - t| \le «L»} \left(1 - \frac{|s - t|}{«L» + 1}\right)"
            r" e_s e_t \, x_s x_t'",
            Message(
                "Rows in time order, with errors that may be autocorrelated and heteroskedastic. The simulation "
                "gives random signs to blocks of the residuals' AR(1) innovations."
            ),
            NEWEY_WEST_REFERENCE,
            Message(
                "R gives this statistic and the asymptotic p-value with sandwich's NeweyWest(lag = L, "
                "prewhite = FALSE); by default it prewhitens and selects its own lag."
            ),
        ),
        (
            CovarianceType.CLUSTER,
            r"\Omega = \frac{«G»}{«G» - 1} \frac{n - 1}{n - k} \sum_g X_g' e_g e_g' X_g",
            Message(
                "Independent groups, within which the errors may be correlated in any way. The p-value is simulated by "
                "the restricted wild cluster bootstrap with Webb's weights."
            ),
            _CLUSTER_REFERENCES,
            Message(
                "R gives this statistic with sandwich's vcovCL. The asymptotic p-value has G − 1 degrees of freedom."
            ),
        ),
    ):
        variants[covariance] = register_method(
            replace(
                test,
                id=f"{test.id}_{covariance.value}",
                label=Message(t"{test.label} ({covariance.label})"),
                formula=f"{formula}\nV = (X'X)^{{-1}} \\, \\Omega \\, (X'X)^{{-1}}\n{omega_formula}",
                assumptions=assumptions,
                references=f"{test.references}\n{reference}",
                software_notes=software_notes,
                runs_by_default=hc3_by_default and covariance is CovarianceType.HC3,
                simulated_statistic=test.simulated_statistic or "F",
                covariance=covariance,
                compute=(lambda hypothesis, covariance, lag: run_cluster_test(hypothesis))
                if covariance is CovarianceType.CLUSTER
                else test.compute,
            )
        )
    _VARIANTS.update({variant.id: variants for variant in variants.values()})
    return test


def _describe_lmtest(function: str) -> Message:
    return Message(
        t"R's lmtest::{function} gives the same statistic, and prints the asymptotic p-value, which in a small "
        t"sample rejects a true model far too often."
    )


_NULL_ASSUMPTION = Message("Under the null model the errors are independent and normal, with constant variance.")
_U_FORMULA = r"u = M_2 \hat y_1"
_T_FORMULA = r"t = \frac{«\hat\alpha»}{«se»}"
_J_FORMULA = r"y = X_1 \beta + \alpha \hat y_2 + \varepsilon" + f"\n{_T_FORMULA}"
_PE_FORMULA = (
    r"y = X_1 \beta + \alpha (\log \hat y_{\mathrm{lin}} - \hat y_{\mathrm{log}}) + \varepsilon"
    "\n"
    r"\log y = X_2 \gamma + \alpha (\hat y_{\mathrm{lin}} - \exp \hat y_{\mathrm{log}})"
    r" + \varepsilon"
    f"\n{_T_FORMULA}"
)
_CROSS_SCALE_FORMULA = (
    r"m = h^{-1}(P_2 \, h(\hat y_1))" "\n" r"y = X_1 \beta + \alpha (m + P_2 (y - m)) + \varepsilon" f"\n{_T_FORMULA}"
)
_F_FORMULA = r"F = \frac{(«RSS_1» - «RSS_E») / «q»}{«RSS_E» / «\nu»}"
_WALD_FORMULA = r"F = \frac{\hat\gamma' V_\gamma^{-1} \hat\gamma}{q} = \frac{«W»}{«q»}"
ATKINSON_REFERENCE = (
    "Atkinson, A. C. (1970). A method for discriminating between models. "
    "Journal of the Royal Statistical Society B, 32, 323–353."
)

cox = register_method(
    SpecificationTest(
        id="cox",
        label=Message("Cox"),
        formula=r"z = \frac{«n» \cdot «\sigma^2_{21}»}{2 \sqrt{«\hat\sigma^2_1»} \cdot «\|M_1 u\|»}"
        r" \log \frac{«\hat\sigma^2_2»}{«\sigma^2_{21}»}"
        f"\n{_U_FORMULA}, \\quad " + r"\sigma^2_{21} = \hat\sigma^2_1 + u'u / n",
        interpretation=Message(
            "Compares how well the alternative (2) fits with how well it should fit if the null (1) were true. A large "
            "negative z means that the alternative fits too well for that."
        ),
        assumptions=_NULL_ASSUMPTION,
        references="Cox, D. R. (1961). Tests of separate families of hypotheses. Proceedings of the "
        "Fourth Berkeley Symposium, 1, 105–123.\n"
        "Pesaran, M. H. (1974). On the general problem of model selection. "
        "Review of Economic Studies, 41, 153–171.",
        software_notes=_describe_lmtest("coxtest"),
        compute=lambda hypothesis, covariance, lag: analytic.run_cox_test(hypothesis),
        simulated_statistic="cox",
    )
)
atkinson = register_method(
    SpecificationTest(
        id="atkinson",
        label=Message("Atkinson"),
        formula=r"z = \frac{«e_1'u»}{«\hat\sigma_1» \cdot «\|M_1 u\|»}" + f"\n{_U_FORMULA}",
        interpretation=Message(
            "Tests whether the exponential mixture of the two models puts all its weight on the null (1). A large "
            "negative z points toward the alternative (2)."
        ),
        assumptions=_NULL_ASSUMPTION,
        references=ATKINSON_REFERENCE,
        compute=lambda hypothesis, covariance, lag: analytic.run_atkinson_test(hypothesis),
        simulated_statistic="atkinson",
    )
)
j = _register_with_robust_variants(
    SpecificationTest(
        id="j",
        label=Message("J"),
        formula=_J_FORMULA,
        interpretation=Message(
            "Adds the alternative's fitted values to the null model. If their coefficient is statistically "
            "significant, the null is rejected."
        ),
        assumptions=_NULL_ASSUMPTION,
        references="Davidson, R. and MacKinnon, J. G. (1981). Several tests for model specification "
        "in the presence of alternative hypotheses. Econometrica, 49, 781–793.",
        software_notes=_describe_lmtest("jtest"),
        compute=analytic.run_added_variable_test,
        simulated_statistic="t",
    ),
    _J_FORMULA,
    hc3_by_default=True,
)
ja = register_method(
    SpecificationTest(
        id="ja",
        label=Message("JA"),
        formula=r"y = X_1 \beta + \alpha P_2 \hat y_1 + \varepsilon" + f"\n{_T_FORMULA}",
        interpretation=Message(
            "Like J, but adds the alternative's fit to the null's fitted values. Its p-value is exact; it can have "
            "less power than J."
        ),
        assumptions=_NULL_ASSUMPTION,
        references="Fisher, G. R. and McAleer, M. (1981). Alternative procedures and associated tests "
        "of significance for non-nested hypotheses. Journal of Econometrics, 16, 103–119.",
        compute=lambda hypothesis, covariance, lag: analytic.run_ja_test(hypothesis),
    )
)
encompassing = _register_with_robust_variants(
    SpecificationTest(
        id="encompassing",
        label=Message("Encompassing"),
        formula=_F_FORMULA,
        interpretation=Message(
            "Tests the null against the model (E) that contains the columns of both. A large F means that the "
            "alternative's q further columns are jointly significant."
        ),
        assumptions=_NULL_ASSUMPTION,
        references="Mizon, G. E. and Richard, J.-F. (1986). The encompassing principle and its "
        "application to testing non-nested hypotheses. Econometrica, 54, 657–678.",
        software_notes=Message("R's lmtest::encomptest gives the same values."),
        compute=analytic.run_encompassing_test,
    ),
    _WALD_FORMULA,
)
pe = _register_with_robust_variants(
    SpecificationTest(
        id="pe",
        label=Message("PE"),
        scope=PairScope.ACROSS_SCALES,
        formula=_PE_FORMULA,
        interpretation=Message(
            "For responses on different scales, such as y and log y. It adds to the null the difference between the "
            "two models' fitted values, taken on the alternative's scale."
        ),
        assumptions=_NULL_ASSUMPTION,
        references="MacKinnon, J. G., White, H. and Davidson, R. (1983). Tests for model specification "
        "in the presence of alternative hypotheses: some further results. "
        "Journal of Econometrics, 21, 53–70.",
        software_notes=_describe_lmtest("petest"),
        compute=analytic.run_added_variable_test,
        simulated_statistic="t",
    ),
    _PE_FORMULA,
)
cross_scale_j = _register_with_robust_variants(
    SpecificationTest(
        id="cross_scale_j",
        label=Message("Cross-scale J"),
        scope=PairScope.ACROSS_SCALES,
        formula=_CROSS_SCALE_FORMULA,
        interpretation=Message(
            "For responses on different scales, where PE is undefined. The alternative (2) is fitted on its own scale "
            "to the null's fitted values, and m is that fit on the null's scale. The J test then follows, with m as "
            "the alternative's offset. Values are clipped to the range of the response before each transformation h."
        ),
        assumptions=_NULL_ASSUMPTION,
        references="Andrews, D. F. (1971). A note on the selection of data transformations. Biometrika, 58, 249–254.",
        compute=analytic.run_added_variable_test,
        simulated_statistic="t",
        build_cross_scale_hypothesis=cross_scale.build_cross_scale_j_hypothesis,
        runs_by_default=False,
    ),
    _CROSS_SCALE_FORMULA,
)
nested_f = _register_with_robust_variants(
    SpecificationTest(
        id="nested_f",
        label=Message("Nested F"),
        scope=PairScope.NESTED,
        formula=_F_FORMULA,
        interpretation=Message(
            "Tests the smaller model (1) against the larger one (E) that contains it. A large F means that the q "
            "further columns are jointly significant."
        ),
        assumptions=_NULL_ASSUMPTION,
        references="Fisher, R. A. (1925). Statistical Methods for Research Workers. Oliver and Boyd.",
        software_notes=Message("R's anova gives the same values."),
        compute=analytic.run_encompassing_test,
    ),
    _WALD_FORMULA,
)
lr_ar1 = register_method(
    SpecificationTest(
        id="lr_ar1",
        label=Message("AR(1) likelihood ratio"),
        scope=PairScope.ANY_PAIR,
        formula=r"\mathrm{LR} = 2 \log L_E(«\hat\rho_E») - 2 \log L_1(«\hat\rho_1») = «LR»",
        interpretation=Message(
            "Tests the null (1) against the model (E) that contains the columns of both, with AR(1) errors and any "
            "common trend and season in each. A large ratio means that the further columns are jointly significant."
        ),
        assumptions=Message(
            "Rows in time order. The simulation gives random signs to the null's AR(1) innovations, in blocks if they "
            "are still autocorrelated, so their variances may differ."
        ),
        references="Beach, C. M. and MacKinnon, J. G. (1978). A maximum likelihood procedure for regression with "
        "autocorrelated errors. Econometrica, 46, 51–58.",
        software_notes=Message(
            "R gives this statistic and the asymptotic p-value with anova of two nlme::gls fits with corAR1 and "
            'method = "ML".'
        ),
        compute=lambda hypothesis, covariance, lag: ar1_likelihood.run_ar1_likelihood_ratio_test(hypothesis),
        simulated_statistic="LR",
        build_cross_scale_hypothesis=cross_scale.build_cross_scale_j_hypothesis,
        runs_by_default=False,
    )
)
dickey_fuller = register_method(
    SpecificationTest(
        id="dickey_fuller",
        label=Message("Dickey-Fuller"),
        scope=PairScope.NESTED,
        formula=_F_FORMULA,
        interpretation=Message(
            "The nested F test, where the larger model adds the lagged level to a model of the change. Under the null "
            "that level is a random walk, which makes a large F common, so the p-value is simulated from random walks."
        ),
        assumptions=join_sentences(
            _NULL_ASSUMPTION, Message("A drift without a trend term makes the test conservative.")
        ),
        references="Dickey, D. A. and Fuller, W. A. (1979). Distribution of the estimators for "
        "autoregressive time series with a unit root. Journal of the American Statistical "
        "Association, 74, 427–431.",
        software_notes=Message(
            "With one added column, F is the square of Dickey and Fuller's t. R's anova prints the F distribution's "
            "p-value, which is far too small."
        ),
        compute=lambda hypothesis, covariance, lag: unit_root.run_dickey_fuller_test(hypothesis),
        simulated_statistic="unit_root",
        runs_by_default=False,
    )
)
hotelling = register_method(
    EqualFitTest(
        id="hotelling",
        label=Message("Hotelling"),
        formula=r"t = («r_{y1}» - «r_{y2}») \sqrt{\frac{«\nu» (1 + «r_{12}»)}{2 \cdot «\det R»}}",
        interpretation=Message(
            "Tests whether two predictors are equally correlated with the response, once the shared columns are "
            "partialled out. A significant t favours the model given by its sign."
        ),
        assumptions=Message(
            "The models differ in one column each. The errors of the model with both columns are independent and "
            "normal, and the conclusion is conditional on these values of the predictors."
        ),
        references="Hotelling, H. (1940). The selection of variates for use in prediction with some "
        "comments on the general problem of nuisance parameters. "
        "Annals of Mathematical Statistics, 11, 271–283.",
        compute=lambda pair: tuple(equal_fit.run_hotelling_test(pair, null_index) for null_index in (0, 1)),
    )
)
vuong = register_method(
    EqualFitTest(
        id="vuong",
        label=Message("Vuong"),
        scope=PairScope.ANY_SCALES,
        formula=r"z = \frac{«\sum d_i»}{\sqrt{«n»} \cdot «s_d»}"
        "\n"
        r"d_i = \log f_1(y_i) - \log f_2(y_i)",
        interpretation=Message(
            "Tests whether the two models are equally close to the truth. The verdict requires a significant variance "
            "test, and a z that is significant after BIC's penalty, with the same sign as before it."
        ),
        assumptions=Message("Independent rows and a large sample. Neither model needs to be true."),
        references="Vuong, Q. H. (1989). Likelihood ratio tests for model selection and non-nested "
        "hypotheses. Econometrica, 57, 307–333.",
        software_notes=Message(
            "Programs that divide the variance by n − 1 print a slightly smaller z, and some give one-sided p-values."
        ),
        compute=equal_fit.run_vuong_test,
    )
)
