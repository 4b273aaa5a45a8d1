"""The settings of the Monte Carlo pages."""

from collections.abc import Callable, Mapping
from typing import Any

from nnsel_gui.core.bayes import marginal_likelihood
from nnsel_gui.core.criteria import definitions
from nnsel_gui.core.criteria.scores import Score
from nnsel_gui.core.methods import get_methods_of_type
from nnsel_gui.i18n import Message
from nnsel_gui.study.common_settings import SEED, get_model_options
from nnsel_gui.study.settings import (
    BooleanSetting,
    ChoiceSetting,
    HasSettings,
    MultiChoiceSetting,
    NamedNumbersSetting,
    NumberSetting,
    Setting,
    TextSetting,
)
from nnsel_gui.study.study import Study

type _Settings = tuple[Setting[Any], ...]

ALL_MODELS = "all"
SCORES: Mapping[str, Score] = {
    **get_methods_of_type(definitions.Criterion),
    **get_methods_of_type(marginal_likelihood.MarginalLikelihood),
}
_SCORE_LABELS = {key: score.label for key, score in SCORES.items()}


def _has_no_data(study: HasSettings) -> bool:
    return isinstance(study, Study) and study.data is None


def _create_coefficient_predicate(*kinds: str) -> Callable[[HasSettings], bool]:
    return lambda study: study[COEFFICIENTS] in kinds


TRUE_FORMULA = TextSetting(
    "simulation.true_formula", Message("True model outside the list"),
    Message("A formula to draw the responses from, which is not itself a candidate."), "",
    placeholder=Message("none"), advanced=True,
)  # fmt: skip
TRUE_MODEL = ChoiceSetting(
    "simulation.truth", Message("True model"),
    Message("The model that the responses are drawn from: its name or number, or all for each in turn."),
    ALL_MODELS, options=lambda names: {ALL_MODELS: Message("Each in turn"), **get_model_options(names)},
    is_visible=lambda study: not study[TRUE_FORMULA],
)  # fmt: skip
CRITERIA = MultiChoiceSetting(
    "simulation.criterion", Message("Criteria"),
    Message("The criteria and Bayes factors that select a model, all on the same draws."),
    (definitions.bic.id,), options=_SCORE_LABELS,
)  # fmt: skip
SIGMA: NumberSetting[float | None] = NumberSetting(
    "simulation.sigma", Message("σ"),
    Message("The errors' standard deviation, on the true model's scale. By default the true model's "
            "residual standard error, or 1 without data."),
    None, minimum=1e-100, maximum=1e100,
)  # fmt: skip
PRECISION: NumberSetting[float | None] = NumberSetting(
    "simulation.precision", Message("Stop at precision"),
    Message("Instead of a number of draws: continue until no 95% CI has a larger half-width than this."),
    None, minimum=1e-5, maximum=0.25, placeholder=Message("no", context="no precision target"), advanced=True,
)  # fmt: skip
DRAWS: NumberSetting[int] = NumberSetting(
    "simulation.draws", Message("Draws"), Message("The number of data sets to draw from each true model."),
    100_000, minimum=1, maximum=10**12, integer=True, is_visible=lambda study: study[PRECISION] is None,
)  # fmt: skip
COEFFICIENTS = ChoiceSetting(
    "simulation.coefficients", Message("Coefficients"),
    Message("The true coefficients: fixed, or drawn for each data set from the fit's posterior, a normal "
            "distribution, or Devezer et al.'s Dirichlet distribution."),
    "fixed", advanced=True,
    options={"fixed": Message("Fixed"),
             "posterior": Message("Posterior", context="distribution of coefficients"), "normal": Message("Normal"),
             "dirichlet": Message("Dirichlet")},
)  # fmt: skip
SCALE: NumberSetting[float | None] = NumberSetting(
    "simulation.scale", Message("Scale"),
    Message("The standard deviation of normal slopes (1 by default), or the norm s of Dirichlet slopes "
            "(by default 1 − σ, or 1 if σ is 1 or more)."),
    None, minimum=1e-100, maximum=1e100, advanced=True, is_visible=_create_coefficient_predicate("normal", "dirichlet"),
)  # fmt: skip
SLOPE: NumberSetting[float | None] = NumberSetting(
    "simulation.slope", Message("Every slope"),
    Message("The value, or the normal mean, of each slope that is not specified. By default fixed slopes "
            "are the estimates, or 0.3 without data, and the normal mean is 0."),
    None, minimum=-1e100, maximum=1e100, advanced=True, is_visible=_create_coefficient_predicate("fixed", "normal"),
)  # fmt: skip
BETA = NamedNumbersSetting(
    "simulation.beta", Message("Specified coefficients"),
    Message("The value, or the normal mean, of some of the true coefficients, as in x1=0.5,x2=0."), (),
    get_names=lambda names: names.coefficients, advanced=True,
    is_visible=_create_coefficient_predicate("fixed", "normal", "dirichlet"),
)  # fmt: skip
ERRORS = ChoiceSetting(
    "simulation.errors", Message("Errors"), Message("The errors' distribution. Each has standard deviation σ."),
    "normal", advanced=True,
    options={"normal": Message("Normal"), "t": Message("Student's t"), "residuals": Message("Resampled residuals")},
)  # fmt: skip
ERROR_DF: NumberSetting[float] = NumberSetting(
    "simulation.error_df", Message("Degrees of freedom"),
    Message("The degrees of freedom of Student's t errors. Fewer give heavier tails."), 5.0,
    minimum=2, exclusive=True, advanced=True, is_visible=lambda study: study[ERRORS] == "t",
)  # fmt: skip
DEPENDENCE = ChoiceSetting(
    "simulation.dependence", Message("Dependence"),
    Message("How the errors of different rows are correlated. Generated predictors are correlated in the same way."),
    "independent", advanced=True,
    options={"independent": Message("Independent"), "clustered": Message("Clustered"), "ar1": Message("AR(1)")},
)  # fmt: skip
GROUP_SIZE: NumberSetting[int | None] = NumberSetting(
    "simulation.group_size", Message("Group size"),
    Message("The number of consecutive rows in each group. By default the data's own groups, or 10 without data."),
    None, minimum=2, maximum=10**9, integer=True, advanced=True,
    is_visible=lambda study: study[DEPENDENCE] == "clustered",
)  # fmt: skip
ICC: NumberSetting[float] = NumberSetting(
    "simulation.icc", Message("ICC"), Message("The intraclass correlation: that of two clustered errors in one group."),
    0.2, minimum=0, maximum=0.999, advanced=True, is_visible=lambda study: study[DEPENDENCE] == "clustered",
)  # fmt: skip
RHO: NumberSetting[float] = NumberSetting(
    "simulation.rho", Message("ρ"), Message("The correlation of two consecutive AR(1) errors."), 0.5,
    minimum=-1, maximum=1, exclusive=True, advanced=True, is_visible=lambda study: study[DEPENDENCE] == "ar1",
)  # fmt: skip

ROWS: NumberSetting[int] = NumberSetting(
    "simulation.rows", Message("Rows"), Message("Without data: the number of rows in each data set."), 100,
    minimum=3, maximum=10**7, integer=True, is_visible=_has_no_data,
)  # fmt: skip
PREDICTORS: NumberSetting[int] = NumberSetting(
    "simulation.predictors", Message("Predictors"),
    Message("Without data: the number of predictors x1, x2, … to generate, if the models name no more."), 4,
    minimum=1, maximum=999, integer=True, advanced=True, is_visible=_has_no_data,
)  # fmt: skip
CORRELATION: NumberSetting[float] = NumberSetting(
    "simulation.correlation", Message("Correlation"),
    Message("Without data: the correlation between any two generated predictors."), 0.2,
    minimum=-1, maximum=1, exclusive=True, advanced=True, is_visible=_has_no_data,
)  # fmt: skip
REDRAW = BooleanSetting(
    "simulation.redraw", Message("Redraw the predictors"),
    Message("Without data: generate new predictors for every data set."), False, advanced=True, is_visible=_has_no_data,
)  # fmt: skip

DISPLAYED_TRUE_MODEL = ChoiceSetting(
    "simulation.shown_truth", Message("Show when true"), Message("The true model to plot."), "",
    options=get_model_options, is_visible=lambda study: study[TRUE_MODEL] == ALL_MODELS and not study[TRUE_FORMULA],
)  # fmt: skip
DISPLAYED_CRITERION = ChoiceSetting(
    "simulation.shown_criterion", Message("Show criterion"), Message("The simulated criterion to plot."), "",
    options=lambda names: _SCORE_LABELS, restricted_to=CRITERIA, is_visible=lambda study: len(study[CRITERIA]) > 1,
)  # fmt: skip

PREDICTOR_SETTINGS: _Settings = (DEPENDENCE, GROUP_SIZE, ICC, RHO, ROWS, PREDICTORS, CORRELATION, REDRAW)
# The data-generating process, apart from the true model and σ.
PROCESS_SETTINGS: _Settings = (COEFFICIENTS, SCALE, SLOPE, BETA, ERRORS, ERROR_DF, *PREDICTOR_SETTINGS)
SIMULATION_INPUTS: _Settings = (TRUE_MODEL, CRITERIA, SIGMA, DRAWS, PRECISION, TRUE_FORMULA, *PROCESS_SETTINGS, SEED)
