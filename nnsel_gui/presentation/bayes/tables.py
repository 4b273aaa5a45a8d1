"""Tables and columns that several pages share."""

from collections.abc import Sequence
from dataclasses import replace
from math import nan

from nnsel_gui.analysis.posterior import ModelPosterior
from nnsel_gui.core.bayes.posteriors import BAYES_FACTOR, POSTERIOR_PROBABILITY
from nnsel_gui.i18n import Message, join_sentences
from nnsel_gui.presentation.adjustment import AS_WRITTEN
from nnsel_gui.presentation.bayes import sentences
from nnsel_gui.presentation.page import Calculation, ResultTable, TableColumn, build_model_column
from nnsel_gui.study.study import Model

LOG_MARGINAL_TITLE = Message("Log marginal likelihood")
EVIDENCE_SCALE_HELP = Message(
    "Kass and Raftery's scale: a Bayes factor up to 3 is barely worth mentioning, up to 20 positive evidence, "
    "up to 150 strong, and beyond that very strong."
)
_PARAMETERS_HELP = Message(
    "The constants that the value depends on. The fraction b and the encompassing model depend on all the "
    "listed models, so adding a model can change another pair's Bayes factor. ESS is the effective sample size."
)


def build_factor_calculation(posterior: ModelPosterior, first: int, second: int) -> Calculation:
    values = posterior.scores.values
    return Calculation(BAYES_FACTOR.id, {r"\log m_1": values[first], r"\log m_2": values[second]})


def build_log_marginal_column(posterior: ModelPosterior) -> TableColumn:
    method, scores = posterior.method, posterior.scores
    return TableColumn(
        method.label,
        scores.values,
        help=join_sentences(Message("Only differences between models matter."), method.interpretation),
        notes=scores.unavailable_reasons,
        errors=posterior.log_marginal_errors,
        calculation=Calculation(method.id, scores.symbol_values),
    )


def build_posterior_table(
    posterior: ModelPosterior, *extra_columns: TableColumn, written: ModelPosterior | None = None
) -> ResultTable:
    """Build a row for each model. The probabilities of `written`, if it is given, follow those of `posterior`."""
    scores, best, indices = posterior.scores, posterior.order[0], range(len(posterior.models))
    strengths = {index: sentences.STRENGTH_LABELS[posterior.classify_pair(best, index)] for index in posterior.order}
    strengths = strengths | dict.fromkeys(scores.best_indices, Message("best")) if posterior.is_reliable else {}
    columns = (
        build_model_column(posterior.models),
        TableColumn(Message("Prior"), posterior.priors, "probability", Message("The probability before the data.")),
        replace(build_log_marginal_column(posterior), title=LOG_MARGINAL_TITLE),
        *extra_columns,
        TableColumn(
            Message("Bayes factor against"), scores.deltas, "bayes_factor",
            Message("How many times more probable the data are under the best model than under this one."),
            scores.unavailable_reasons, errors=[posterior.compute_log_factor_error(best, index) for index in indices],
            calculation=[build_factor_calculation(posterior, best, index) for index in indices],
        ),
        TableColumn(Message("Evidence against"), list(map(strengths.get, indices)), "text", EVIDENCE_SCALE_HELP),
        TableColumn(
            Message("Posterior"), posterior.display_probabilities, "probability",
            Message("The probability given the data, if one of these models is true."), scores.unavailable_reasons,
            posterior.most_probable_indices if posterior.is_reliable and len(posterior.order) > 1 else [],
            posterior.probability_errors, Calculation(POSTERIOR_PROBABILITY.id, posterior.probability_symbol_values),
        ),
    )  # fmt: skip
    method = [posterior.method.label, *sentences.list_parameters(posterior)]
    if written:
        help_text = Message("The posterior probability without the adjustment.")
        column = TableColumn(
            AS_WRITTEN, written.display_probabilities, "probability", help_text, written.scores.unavailable_reasons
        )
        return ResultTable(
            "posterior", Message(t"Adjusted posterior probabilities ({method:comma})"), (*columns, column)
        )
    return ResultTable("posterior", Message(t"Posterior probabilities ({method:comma})"), columns)


def build_method_columns(
    posteriors: Sequence[ModelPosterior],
    pairs: Sequence[tuple[int, int] | None],
    strengths: Sequence[Message | None],
    written: Sequence[ModelPosterior] = (),
) -> tuple[TableColumn, ...]:
    """Build a row for each of `posteriors`, with the Bayes factor of the corresponding pair.

    If `written` is given, its factors get a column of their own, and the first column has only adjusted ones.
    """
    rows = [
        (item, None if written and item.ignores_dependence else pair)
        for item, pair in zip(posteriors, pairs, strict=True)
    ]
    reasons = (
        sentences.describe_unreliability(item) if pair else sentences.get_first_reason(item) for item, pair in rows
    )
    notes = {row: reason for row, reason in enumerate(reasons) if reason}
    labels = [
        label if item.is_reliable else sentences.NO_VERDICT for item, label in zip(posteriors, strengths, strict=True)
    ]
    settings = [Message(t"{items:comma}") for items in map(sentences.list_parameters, posteriors)]
    return (
        TableColumn(
            Message("Method"), [item.method.label for item in posteriors], "text",
            Message("How the marginal likelihood is computed."),
        ),
        TableColumn(
            BAYES_FACTOR.label, [pair and item.compute_log_factor(*pair) for item, pair in rows], "bayes_factor",
            BAYES_FACTOR.interpretation, notes,
            errors=[item.compute_log_factor_error(*pair) if pair else nan for item, pair in rows],
            calculation=[pair and build_factor_calculation(item, *pair) for item, pair in rows],
        ),
        TableColumn(Message("Evidence"), labels, "text", EVIDENCE_SCALE_HELP),
        *([_build_written_column(written, pairs)] if written else []),
        TableColumn(Message("Settings"), settings, "text", _PARAMETERS_HELP),
    )  # fmt: skip


def _build_written_column(written: Sequence[ModelPosterior], pairs: Sequence[tuple[int, int] | None]) -> TableColumn:
    rows = list(zip(written, pairs, strict=True))
    return TableColumn(
        AS_WRITTEN, [pair and item.compute_log_factor(*pair) for item, pair in rows], "bayes_factor",
        Message("The Bayes factor without the adjustment."),
        errors=[item.compute_log_factor_error(*pair) if pair else nan for item, pair in rows],
        calculation=[pair and build_factor_calculation(item, *pair) for item, pair in rows],
    )  # fmt: skip


def build_methods_table(
    posteriors: Sequence[ModelPosterior], leading_pair: tuple[int, int] | None, written: Sequence[ModelPosterior] = ()
) -> ResultTable:
    """Build a row for each method, with its Bayes factor for the model that it favours in `leading_pair`."""
    pairs = [item.orient_pair(leading_pair) for item in posteriors]
    rows = list(zip(posteriors, pairs, strict=True))
    strengths = [pair and sentences.STRENGTH_LABELS[item.classify_pair(*pair)] for item, pair in rows]
    methods, *others = build_method_columns(posteriors, pairs, strengths, written)
    labels = [pair and describe_pair(item.models, pair) for item, pair in rows]
    favours = TableColumn(
        Message("Favours"),
        labels,
        "text",
        Message("Of the two leading models, the one that the method favours, and the other."),
    )
    return ResultTable("evidence_methods", Message("Bayes factors by method"), (methods, favours, *others))


def describe_pair(models: Sequence[Model], pair: tuple[int, int]) -> Message:
    first, second = (models[index].name for index in pair)
    return Message(t"{first} over {second}")
