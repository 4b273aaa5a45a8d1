"""The settings of a subset search."""

from collections.abc import Mapping

from nnsel_gui.core.bayes.marginal_likelihood import MarginalLikelihood
from nnsel_gui.core.criteria.definitions import Criterion, bic
from nnsel_gui.core.criteria.scores import Hyperparameters
from nnsel_gui.core.methods import get_methods_of_type
from nnsel_gui.core.model_search.ranking import SEARCHABLE_FORMS
from nnsel_gui.core.model_search.search import MAX_AVERAGED_TERM_COUNT
from nnsel_gui.core.model_search.space import MAX_TERM_COUNT
from nnsel_gui.i18n import DisplayText, Message
from nnsel_gui.study.common_settings import get_model_options
from nnsel_gui.study.settings import BooleanSetting, ChoiceSetting, NumberSetting, StudyNames, TextSetting
from nnsel_gui.study.study import Study

AUTOMATIC, LISTED_MODELS, ALL_COLUMNS = "", "+", "."  # the values of TERM_SOURCE, other than a model
MAX_AUTO_AVERAGED_TERMS = 20
SCORES = {
    score.id: score
    for score in (*get_methods_of_type(Criterion).values(), *get_methods_of_type(MarginalLikelihood).values())
    if score.get_form(Hyperparameters()) in SEARCHABLE_FORMS
}


def _get_term_sources(names: StudyNames) -> Mapping[str, DisplayText]:
    return {
        AUTOMATIC: Message("automatic"),
        LISTED_MODELS: Message("the listed models"),
        ALL_COLUMNS: Message("every column"),
        **get_model_options(names),
    }


TERM_SOURCE = ChoiceSetting(
    "subsets.among", Message("Terms from"),
    Message(
        "The candidate terms: those of all the listed models (+), those of one model, or every column (a dot). "
        "Automatic is the listed models, or every column if they have fewer than two terms."
    ),
    AUTOMATIC, options=_get_term_sources,
)  # fmt: skip
CRITERION = ChoiceSetting(
    "subsets.criterion", Message("Rank by"), Message("The criterion or Bayes factor that ranks the subsets."),
    bic.id, options={key: score.label for key, score in SCORES.items()},
)  # fmt: skip
BEST_COUNT: NumberSetting[int] = NumberSetting(
    "subsets.best", Message("Keep the best"), Message("How many subsets to list."), 10,
    minimum=1, maximum=1000, integer=True,
)  # fmt: skip
INCLUSION = BooleanSetting(
    "subsets.inclusion", Message(t"Inclusion probabilities past {MAX_AUTO_AVERAGED_TERMS} terms"),
    Message(
        t"Score every subset, for inclusion probabilities and averaged coefficients. That is always done up to "
        t"{MAX_AUTO_AVERAGED_TERMS} terms, and is possible up to {MAX_AVERAGED_TERM_COUNT}."
    ),
    False, advanced=True,
)  # fmt: skip
MODEL_PRIOR = ChoiceSetting(
    "subsets.model_prior", Message("Model prior"),
    Message("A priori, every number of terms is equally probable (beta-binomial), or every subset is (uniform)."),
    "beta-binomial", options={"beta-binomial": Message("Beta-binomial"), "uniform": Message("Uniform")}, advanced=True,
)  # fmt: skip
FORCED_TERMS = TextSetting(
    "subsets.force", Message("Always include"), Message("Terms that every subset must have, separated by commas."),
    "", placeholder=Message("age, log(income)"), advanced=True,
)  # fmt: skip
HIERARCHY = BooleanSetting(
    "subsets.hierarchy", Message("Keep the hierarchy"),
    Message("An interaction enters only with its lower-order terms."), False, advanced=True,
)  # fmt: skip
SIZE_LIMIT: NumberSetting[int | None] = NumberSetting(
    "subsets.most_terms", Message("Maximum terms"), Message("The most terms in a subset, not counting forced ones."),
    None, minimum=1, maximum=MAX_TERM_COUNT, integer=True, placeholder=Message("no limit"), advanced=True,
)  # fmt: skip

SEARCH_SETTINGS = (TERM_SOURCE, CRITERION, BEST_COUNT, INCLUSION, MODEL_PRIOR, FORCED_TERMS, HIERARCHY, SIZE_LIMIT)


def select_listed_terms(study: Study) -> Study:
    """Replace an automatic TERM_SOURCE with the listed models, for formulas that were given in order to be searched."""
    return study.with_setting(TERM_SOURCE, study[TERM_SOURCE] or LISTED_MODELS)
