"""The Summary's verdict, its supporting sentences and its cautions."""

from collections.abc import Iterator

from nnsel_gui.analysis.hypothesis_tests.joint import JointConclusion
from nnsel_gui.analysis.structure import Adjustment
from nnsel_gui.analysis.summary.cautions import Caution
from nnsel_gui.analysis.summary.result import SummaryResult
from nnsel_gui.analysis.summary.verdict import Basis, Outcome
from nnsel_gui.core.bayes.posteriors import EvidenceStrength
from nnsel_gui.core.criteria.definitions import r2
from nnsel_gui.core.linear_model.row_structure import ErrorModel
from nnsel_gui.i18n import Message, join_sentences
from nnsel_gui.presentation.bayes.sentences import describe_prior_effect, format_pair_factor
from nnsel_gui.presentation.fits.outliers import describe_outliers
from nnsel_gui.presentation.hypothesis_tests.conclusion import (
    describe_caution,
    describe_classical_test,
    describe_conclusion,
    describe_rival_tests,
)
from nnsel_gui.presentation.model_notes import describe_exact_fit

_MAX_FORMULA_LENGTH = 60


def describe_verdict(summary: SummaryResult) -> Message:
    verdict, adjusted_for = _describe_outcome(summary), summary.structure.adjusted_for
    if not adjusted_for or summary.pair is None:
        return verdict
    if len(adjusted_for) > 1:
        return Message(t"A common trend and season are allowed for. {verdict}")
    if Adjustment.TREND in adjusted_for:
        return Message(t"A common trend is allowed for. {verdict}")
    return Message(t"A common season is allowed for. {verdict}")


def _describe_outcome(summary: SummaryResult) -> Message:
    names = [model.name for model in summary.models]
    match summary.basis:
        case Basis.EXACT_FIT:
            return describe_exact_fit(names[summary.model or 0])
        case Basis.SINGLE_MODEL:
            model, r_squared = names[0], max(0.0, summary.scores[r2].values[0])
            return Message(t"{model} explains {r_squared:.1%} of the variance. Add another model to compare it with.")
        case Basis.TOO_FEW_ROWS:
            return Message("There are too few rows to compare these models.")
        case Basis.EQUIVALENT_MODELS:
            return Message("The models are equivalent. Add a different model to compare them with.")
    assert summary.pair
    (model, rival), formula = (names[index] for index in summary.pair), summary.models[summary.pair[0]].formula
    close = [names[index] for index in summary.close_models]
    retained, is_joint = names[summary.retained or 0], isinstance(summary.test, JointConclusion)
    match summary.outcome, summary.basis:
        case _, Basis.UNCONFIRMED:
            return Message(
                t"The data don't settle it: the Bayes factor points to {model}, but {retained} is not rejected."
            )
        case Outcome.UNDECIDED, _ if len({*summary.pair} & {*summary.rejected}) == 1:
            preferred, other = (model, rival) if summary.rival in summary.rejected else (rival, model)
            return Message(t"The Bayes factor can't tell {close} apart, but the test prefers {preferred} to {other}.")
        case Outcome.UNDECIDED, _:
            return Message(t"The data can't tell {close} apart.")
        case Outcome.CONFLICT, _:
            return Message(
                t"The evidence conflicts: the Bayes factor favours {model}, and the test favours {retained}."
            )
        case Outcome.INADEQUATE, Basis.CLOSE_EVIDENCE if len(close) > 2:
            return Message(t"The data can't tell {close} apart, and all of them are rejected.")
        case Outcome.INADEQUATE, Basis.CLOSE_EVIDENCE:
            return Message(t"The data can't tell {close} apart, and both are rejected.")
        case Outcome.INADEQUATE, _ if is_joint:
            return Message(t"{model} does best, but every model is rejected.")
        case Outcome.INADEQUATE, Basis.WEAK_EVIDENCE:
            return Message(t"{model} does slightly better than {rival}, but both are rejected.")
        case Outcome.INADEQUATE, _:
            return Message(t"{model} does better than {rival}, but both are rejected.")
    is_favoured = summary.outcome is Outcome.FAVOUR
    if len(formula) > _MAX_FORMULA_LENGTH:
        return Message(t"The data favour {model}.") if is_favoured else Message(t"The data lean toward {model}.")
    if is_favoured:
        return Message(t"The data favour {model}: {formula}")
    return Message(t"The data lean toward {model}: {formula}")


def describe_evidence(summary: SummaryResult, pair: tuple[int, int]) -> Message:
    posterior, (leader, runner_up) = summary.posterior, (summary.models[index] for index in pair)
    model = leader.name
    rival = runner_up.name + f" ({runner_up.formula})" * (len(runner_up.formula) <= _MAX_FORMULA_LENGTH)
    method, factor = posterior.get_pair_method(*pair).label, format_pair_factor(posterior, *pair)
    strength = {
        EvidenceStrength.NEGLIGIBLE: Message(t"The evidence for {model} over {rival} is negligible."),
        EvidenceStrength.POSITIVE: Message(t"The evidence for {model} over {rival} is positive."),
        EvidenceStrength.STRONG: Message(t"The evidence for {model} over {rival} is strong."),
        EvidenceStrength.VERY_STRONG: Message(t"The evidence for {model} over {rival} is very strong."),
    }[posterior.classify_pair(*pair)]
    return join_sentences(
        strength,
        Message(t"The {method} Bayes factor is {factor}."),
        _describe_written_factor(summary, pair),
        Message(t"{runner_up.name} is the second-best model.") if len(posterior.order) > 2 else None,
        describe_prior_effect(posterior),
    )


def _describe_written_factor(summary: SummaryResult, pair: tuple[int, int]) -> Message | None:
    if (posterior := summary.written_posterior) is None or (written_pair := posterior.orient_pair(pair)) is None:
        return None
    model, factor = summary.models[written_pair[0]].name, format_pair_factor(posterior, *written_pair)
    if written_pair[0] == pair[0]:
        return Message(t"For the models as written, with independent rows, it would be {factor}.")
    return Message(t"For the models as written, with independent rows, it would favour {model}, by {factor}.")


def describe_agreement(summary: SummaryResult) -> Message:
    """Say which model each family of scores selects, and why the families differ."""
    names = [model.name for model in summary.models]
    selected = {best[0] for best in summary.get_selections("prediction", "identification").values()}
    if len(selected) == 1:
        model = names[selected.pop()]
        # Under an error model, the criteria measure prediction given a unit's other rows, and not that of new units.
        if summary.structure.error_model is not ErrorModel.INDEPENDENT:
            return Message(t"{model} is also best by every criterion that allows for these errors.")
        return Message(
            t"{model} is best both for predicting new rows and as the true model. Methods with the same aim nearly "
            t"always agree, so they are not independent evidence."
        )
    sentences = []
    for family in ("prediction", "identification"):
        selections = summary.get_selections(family)
        for index in dict.fromkeys(best[0] for best in selections.values()):
            model, methods = names[index], [score.label for score, best in selections.items() if best[0] == index]
            sentences.append(
                Message(t"For prediction, {model} is best by {methods}.")
                if family == "prediction"
                else Message(t"As the true model, {model} is best by {methods}.")
            )
    if disagreement := summary.penalty_disagreement:
        by_aic, by_bic, penalty = disagreement
        larger, smaller = names[by_aic], names[by_bic]
        count = summary.parameter_counts[by_aic] - summary.parameter_counts[by_bic]
        reason = Message(
            t"{larger} has {count} more coefficient than {smaller}, with a penalty of 2 in AIC but "
            t"{penalty:.1f} in BIC.",
            t"{larger} has {count} more coefficients than {smaller}, each with a penalty of 2 in AIC but "
            t"{penalty:.1f} in BIC.",
            count=count,
        )
    elif len({summary.parameter_counts[index] for index in selected}) > 1:
        reason = Message("The methods differ in their penalties for the number of parameters.")
    else:
        reason = Message("These models are equal in size, so details decide, such as the weight given to unusual rows.")
    return join_sentences(*sentences, reason)


def describe_test(summary: SummaryResult) -> Message:
    if summary.test is None or summary.pair is None:
        return Message("Testing the models against each other…")
    names = [model.name for model in summary.models]
    if isinstance(summary.test, JointConclusion):
        return describe_rival_tests(summary.test, summary.pair, names)
    conclusion = describe_conclusion(summary.test, names)
    if (test := summary.test.test) is None:
        return conclusion
    sentence, classical = Message(t"{test.label} test. {conclusion}"), describe_classical_test(summary.test, names)
    return join_sentences(sentence, classical) if classical else sentence


def describe_cautions(summary: SummaryResult) -> Iterator[Message]:
    names = [model.name for model in summary.models]
    if models := [names[index] for index in summary.perfect_models]:
        yield join_sentences(
            Message(
                t"{models} has no residual error, so the likelihood-based methods omit it.",
                t"{models} have no residual error, so the likelihood-based methods omit them.",
                count=len(models),
            ),
            Message("Check that no predictor was computed from the response, and that rows outnumber coefficients."),
        )
    model, rival = (names[index] for index in summary.pair or (0, 0))
    yield from (_describe_caution(caution, summary, model, rival) for caution in summary.cautions)
    if summary.test and (test_caution := describe_caution(summary.test)):
        yield test_caution
    if (row := summary.reversing_row) is not None:
        yield Message(t"The preference depends on row {row:row}: without it, {rival} would beat {model} by BIC.")
    if summary.outliers:
        yield from describe_outliers(summary.outliers)


def _describe_caution(caution: Caution, summary: SummaryResult, model: str, rival: str) -> Message:
    p = summary.overall_p_value
    match caution:
        case Caution.DROPPED_ROWS:
            return Message(t"{summary.sample_note} Every model is fitted to the same rows.")
        case Caution.REJECTED_ON_ONE_SCALE:
            return Message(t"Both {model} and {rival} are rejected. Try a model with the terms of both.")
        case Caution.REJECTED_ACROSS_SCALES:
            return Message(t"Both {model} and {rival} are rejected. Try other terms or another scale.")
        case Caution.WITHIN_AND_BETWEEN:
            unit = summary.structure.group
            return Message(t"The effects within and between units may differ. Try adding {unit} to every model.")
        case Caution.ALL_REJECTED:
            return Message("Every model is rejected. Try one that combines their terms.")
        case Caution.HETEROSKEDASTICITY | Caution.HETEROSKEDASTICITY_TRY_LOG:
            return join_sentences(
                Message("The errors are heteroskedastic, but the criteria and Bayes factors assume constant variance."),
                Message("Try weights.")
                if caution is Caution.HETEROSKEDASTICITY
                else Message("Try weights, or the logarithm of the response."),
            )
        case Caution.NO_BETTER_THAN_MEAN:
            return Message(t"Even {model} is not significantly better than the mean alone (F test, {p:p}).")
        case Caution.NO_BETTER_THAN_OFFSET:
            return Message(t"Even {model} is not significantly better than its offset and a constant (F test, {p:p}).")
