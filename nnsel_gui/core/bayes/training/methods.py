"""The declarations of the Bayes factors that use training samples."""

from nnsel_gui.core.bayes.marginal_likelihood import fractional
from nnsel_gui.core.criteria.definitions import NORMAL_ERRORS_ASSUMPTION
from nnsel_gui.core.methods import Method, register_method
from nnsel_gui.i18n import Message, join_sentences

_INTEGRAL_FORMULA = (
    r"I = \frac{1}{2}\, (\det X'X)^{-1/2}\, \Gamma(v)\, (\pi \cdot \mathrm{RSS})^{-v}, \quad v = (\dim y - «p»)/2"
)
_ENCOMPASSING_ASSUMPTION = join_sentences(
    NORMAL_ERRORS_ASSUMPTION,
    Message(
        "The models share one response. Each is compared with the encompassing model E, which has all their "
        "terms, so a pair's value depends on which other models are listed."
    ),
)
_INTRINSIC_SUMMARY = Message("A minimal training sample makes the prior proper, and the other rows compare the models.")
_BERGER_PERICCHI_REFERENCE = (
    "Berger, J. O. and Pericchi, L. R. (1996). The intrinsic Bayes factor for model selection and "
    "prediction. Journal of the American Statistical Association, 91, 109–122."
)


def _register_intrinsic(
    kind: str,
    label: Message,
    average_formula: str,
    interpretation: Message,
    references: str = _BERGER_PERICCHI_REFERENCE,
) -> Method:
    return register_method(
        Method(
            id=f"intrinsic_{kind}",
            label=label,
            formula=rf"m = \frac{{I(y)}}{{I_E(y)}} \div {average_formula}"
            "\n"
            r"B_l = I(y_l) / I_E(y_l), \quad \dim y_l = «p_E» + 1"
            f"\n{_INTEGRAL_FORMULA}",
            interpretation=join_sentences(_INTRINSIC_SUMMARY, interpretation),
            assumptions=_ENCOMPASSING_ASSUMPTION,
            references=references,
        )
    )


MEDIAN = _register_intrinsic(
    "median",
    Message("Intrinsic (median)"),
    r"\mathrm{median}(B_1, \ldots, B_{«L»})",
    Message("The median over the training samples is the most stable of the three averages."),
    "Berger, J. O. and Pericchi, L. R. (1998). Accurate and stable Bayesian model selection: the "
    "median intrinsic Bayes factor. Sankhyā B, 60, 1–18.",
)
GEOMETRIC = _register_intrinsic(
    "geometric",
    Message("Intrinsic (geometric)"),
    r"(B_1 \cdot B_2 \cdots B_{«L»})^{1/«L»}",
    Message("This is the geometric mean over the training samples."),
)
ARITHMETIC = _register_intrinsic(
    "arithmetic",
    Message("Intrinsic (arithmetic)"),
    r"\frac{B_1 + \cdots + B_{«L»}}{«L»}",
    Message(
        "One training sample with nearly tied responses can dominate the arithmetic mean. It then gives no "
        "verdict: use the median."
    ),
)
SPIEGELHALTER_SMITH = register_method(
    Method(
        id="spiegelhalter_smith",
        label=Message("Spiegelhalter-Smith"),
        formula=r"m = \left(\frac{«RSS»}{«RSS_E»}\right)^{-«n»/2} \sqrt{\frac{D(1, \ldots, «n»)}{\max_l D(l)}}"
        "\n"
        r"D(l) = \frac{\det X_E(l)' X_E(l)}{\det X(l)' X(l)}, \quad |l| = «p_E» + 1",
        interpretation=Message(
            "The improper prior's constant is fixed so that an imaginary minimal training sample, as favourable to "
            "the model as possible, gives a Bayes factor of 1."
        ),
        assumptions=_ENCOMPASSING_ASSUMPTION,
        references="Spiegelhalter, D. J. and Smith, A. F. M. (1982). Bayes factors for linear and "
        "log-linear models with vague prior information. Journal of the Royal Statistical Society B, 44, 377–387.",
        software_notes=Message(
            "Chen (2001) prints the exponents with the opposite sign, and takes the constant from all the observed "
            "rows, which always favours the larger model."
        ),
    )
)
PARTIAL = register_method(
    Method(
        id="partial",
        label=Message("Partial"),
        formula=r"m = \frac{I(y)}{I(y_0)}, \quad \dim y = «n», \quad \dim y_0 = «n_0»"
        f"\n{_INTEGRAL_FORMULA}",
        interpretation=Message(
            "The rows that you select make an improper prior proper, and the others compare the models. The result "
            "depends on the training rows."
        ),
        assumptions=join_sentences(
            NORMAL_ERRORS_ASSUMPTION, Message("The training rows were selected without regard to the result.")
        ),
        references=fractional.references,
    )
)
INTRINSIC_METHODS = (MEDIAN, GEOMETRIC, ARITHMETIC)
TRAINING_SAMPLE_METHODS = {method.id: method for method in (*INTRINSIC_METHODS, SPIEGELHALTER_SMITH, PARTIAL)}
