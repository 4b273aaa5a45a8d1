"""The simulation's methods, for the calculation panel and a report's references."""

from nnsel_gui.core.methods import Method, register_method
from nnsel_gui.i18n import Message

_DEVEZER_REFERENCE = (
    "Devezer, B., Nardin, L. G., Baumgaertner, B. and Buzbas, E. O. (2019). Scientific discovery "
    "in a model-centric framework: reproducibility, innovation, and epistemic diversity. "
    "PLOS ONE, 14, e0216125."
)

MONTE_CARLO = register_method(
    Method(
        id="monte_carlo",
        label=Message("Monte Carlo proportion"),
        formula=r"\hat{P} = \frac{«W»}{«V»}"
        "\n"
        r"\frac{«W» + z^2/2 \pm z \sqrt{«W» (1 - «W»/«V») + z^2/4}}{«V» + z^2}, \quad z = 1.96",
        interpretation=Message(
            "The event occurred in W of V responses drawn from the true model, a tie counting half. "
            "The second line is Wilson's 95% CI; four times the draws halve its width."
        ),
        assumptions=Message("The true model, its coefficients and its errors are as specified."),
        references=f"{_DEVEZER_REFERENCE}\nWilson, E. B. (1927). Probable inference, the law of succession, and "
        "statistical inference. Journal of the American Statistical Association, 22, 209–212.",
        runs_by_default=False,
    )
)
IMHOF = register_method(
    Method(
        id="imhof",
        label=Message("Exact win probability"),
        formula=r"P(Q < 0) = \frac{1}{2} - \frac{1}{\pi} \int_0^\infty \frac{\mathrm{Im}\, E\, e^{itQ}}{t}\, dt"
        "\n"
        r"Q = y' (c_i M_i - c_j M_j)\, y",
        interpretation=Message(
            "The criterion prefers the model with the smaller c · RSS, so a model wins when a quadratic form "
            "in normal variables is negative. The simulation converges to this probability."
        ),
        assumptions=Message("Normal errors, fixed predictors, and fixed or normal coefficients."),
        references="Imhof, J. P. (1961). Computing the distribution of quadratic forms in normal "
        "variables. Biometrika, 48, 419–426.",
        runs_by_default=False,
    )
)
TRANSITIONS = register_method(
    Method(
        id="transitions",
        label=Message("Transitions between models"),
        formula=r"P_{ij} = q_{ij}\, P(S_j < S_i), \quad P_{ii} = 1 - \sum_{j \ne i} P_{ij}"
        "\n"
        r"\pi = \pi P, \quad m_i = 1 + \sum_{j \ne T} P_{ij}\, m_j",
        interpretation=Message(
            "A researcher with model i proposes j with probability q, and switches if j scores better. "
            "π is the stationary distribution, and m the expected number of steps to the true model."
        ),
        assumptions=Message("Each step uses a new data set from the same true model."),
        references=_DEVEZER_REFERENCE,
        runs_by_default=False,
    )
)
