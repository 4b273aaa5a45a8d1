"""Settings that several analyses read."""

from collections.abc import Mapping

from nnsel_gui.core.criteria.scores import ConjugatePrior, Hyperparameters
from nnsel_gui.core.errors import InputError
from nnsel_gui.formula.penalty import compile_penalty
from nnsel_gui.i18n import Message
from nnsel_gui.study.settings import HasSettings, NamedNumbersSetting, NumberSetting, Setting, StudyNames, TextSetting

_DEFAULT_TUNING = Hyperparameters()
_FRACTION_RULES = ("minimal", "log", "sqrt")


def get_model_options(names: StudyNames) -> Mapping[str, str]:
    return {name: name for name in names.models}


def _parse_fraction(text: str) -> float | str:
    if text in _FRACTION_RULES or not text:
        return text or _DEFAULT_TUNING.fraction
    try:
        if 0 < (fraction := float(text.replace(",", "."))) < 1:
            return fraction
    except ValueError:
        pass
    raise InputError(Message("The fraction b must be minimal, log, sqrt or a number between 0 and 1."))


SEED: NumberSetting[int] = NumberSetting(
    "seed", Message("Seed"), Message("The same seed gives the same random numbers."), 1,
    minimum=0, maximum=2**53, integer=True, advanced=True,
)  # fmt: skip
LEVEL: NumberSetting[float] = NumberSetting(
    "level", Message("Significance level"), Message("The level α of tests. Intervals have coverage 1 − α."), 0.05,
    minimum=0, maximum=0.5, exclusive=True,
)  # fmt: skip
PRIORS = NamedNumbersSetting(
    "priors", Message("Prior model probabilities"),
    Message("Each model's prior weight, in any units. A model left empty has weight 1."), (),
    get_names=lambda names: names.models, minimum=0, placeholder="1",
)  # fmt: skip
HANNAN_QUINN_C: NumberSetting[float] = NumberSetting(
    "hannan_quinn_c", Message("Hannan-Quinn c"), Message("The constant in Hannan and Quinn's penalty."),
    _DEFAULT_TUNING.hannan_quinn_c, minimum=1, maximum=1e6, exclusive=True, advanced=True,
)  # fmt: skip
PENALTY = TextSetting(
    "penalty", Message("Custom penalty"), Message("What the custom criterion adds to the deviance, in n, k and p."), "",
    placeholder="2 * p * log(n)", validator=compile_penalty, advanced=True,
)  # fmt: skip
JZS_R: NumberSetting[float] = NumberSetting(
    "r", Message("JZS scale r"), Message("The scale of the JZS prior on standardised effects."), _DEFAULT_TUNING.r,
    minimum=1e-4, maximum=1e4, advanced=True,
)  # fmt: skip
G: NumberSetting[float | None] = NumberSetting(
    "g", Message("g-prior g"), Message("The g-prior carries the information of n/g rows."), None,
    minimum=0, maximum=1e100, exclusive=True, placeholder="n", advanced=True,
)  # fmt: skip
HYPER_G_A: NumberSetting[float] = NumberSetting(
    "a", Message("Hyper-g a"), Message("Larger values put more prior weight on small effects."), _DEFAULT_TUNING.a,
    minimum=2, maximum=1000, exclusive=True, advanced=True,
)  # fmt: skip
FRACTION = TextSetting(
    "fraction", Message("Fraction b"),
    Message(
        "The fractional Bayes factor's training fraction: minimal (m/n, with m one more than the largest model's "
        "coefficients), log (log n rows), sqrt (√n rows), or a number below 1."
    ),
    "", placeholder="minimal", validator=_parse_fraction, advanced=True,
)  # fmt: skip
_FROM_FIT = Message("from the fit")
PRIOR_A0: NumberSetting[float | None] = NumberSetting(
    "a0", Message("Conjugate a₀"), Message("The shape of the error variance's inverse gamma prior."), None,
    minimum=0, maximum=1e12, exclusive=True, placeholder="0.5", advanced=True,
)  # fmt: skip
PRIOR_D0: NumberSetting[float | None] = NumberSetting(
    "d0", Message("Conjugate d₀"), Message("The scale of the error variance's inverse gamma prior."), None,
    minimum=0, exclusive=True, placeholder=_FROM_FIT, advanced=True,
)  # fmt: skip
PRIOR_MEANS = NamedNumbersSetting(
    "prior_means", Message("Conjugate prior means"),
    Message("Each coefficient's prior mean. The intercept is that of centred predictors."), (),
    get_names=lambda names: names.coefficients, placeholder=_FROM_FIT, advanced=True,
)  # fmt: skip
PRIOR_PRECISIONS = NamedNumbersSetting(
    "prior_precisions", Message("Conjugate prior precisions"),
    Message("Each coefficient's prior precision, in units of the error precision."), (),
    get_names=lambda names: names.coefficients, minimum=0, exclusive=True, placeholder=Message("one row"),
    advanced=True,
)  # fmt: skip

CRITERION_TUNING: tuple[Setting, ...] = (HANNAN_QUINN_C, PENALTY)
PRIOR_TUNING: tuple[Setting, ...] = (
    JZS_R, G, HYPER_G_A, FRACTION, PRIOR_A0, PRIOR_D0, PRIOR_MEANS, PRIOR_PRECISIONS,
)  # fmt: skip
TUNING = CRITERION_TUNING + PRIOR_TUNING


def build_tuning(study: HasSettings) -> Hyperparameters:
    return Hyperparameters(
        hannan_quinn_c=study[HANNAN_QUINN_C],
        penalty=compile_penalty(study[PENALTY]) if study[PENALTY] else None,
        g=study[G],
        a=study[HYPER_G_A],
        r=study[JZS_R],
        fraction=_parse_fraction(study[FRACTION]),  # type: ignore[arg-type]
        conjugate=ConjugatePrior(
            study[PRIOR_A0], study[PRIOR_D0], dict(study[PRIOR_MEANS]), dict(study[PRIOR_PRECISIONS])
        ),
    )
