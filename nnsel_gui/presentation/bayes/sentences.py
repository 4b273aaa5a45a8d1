"""Sentences and labels that describe a `ModelPosterior`."""

from collections.abc import Iterable, Iterator

from nnsel_gui.analysis.bayes.agreement import Agreement
from nnsel_gui.analysis.posterior import ModelPosterior, PosteriorOutcome, find_top_pair
from nnsel_gui.core.bayes.marginal_likelihood import MarginalLikelihood
from nnsel_gui.core.bayes.posteriors import EvidenceStrength
from nnsel_gui.i18n import DisplayText, Message, join_sentences
from nnsel_gui.i18n.numbers import format_bayes_factor, format_number
from nnsel_gui.presentation.page import Text

NEGLIGIBLE, POSITIVE, STRONG, VERY_STRONG = EvidenceStrength
NO_VERDICT = Message("no verdict")
STRENGTH_LABELS = {
    NEGLIGIBLE: Message("barely worth mentioning"),
    POSITIVE: Message("positive", context="strength of evidence"),
    STRONG: Message("strong", context="strength of evidence"),
    VERY_STRONG: Message("very strong", context="strength of evidence"),
}
_STRENGTH_RANGES = {
    (POSITIVE, POSITIVE): Message("The evidence is positive."),
    (POSITIVE, STRONG): Message("The evidence is positive to strong."),
    (POSITIVE, VERY_STRONG): Message("The evidence is positive to very strong."),
    (STRONG, STRONG): Message("The evidence is strong."),
    (STRONG, VERY_STRONG): Message("The evidence is strong to very strong."),
    (VERY_STRONG, VERY_STRONG): Message("The evidence is very strong."),
}


def format_pair_factor(posterior: ModelPosterior, first: int, second: int) -> str:
    """Format the Bayes factor of model `first` over model `second`, with its Monte Carlo error if it has one."""
    factor = format_bayes_factor(posterior.compute_log_factor(first, second))
    error = posterior.compute_log_factor_error(first, second)
    return f"{factor} ± {format_number(100 * error, 2)}%" if error > 0 else factor


def describe_prior_effect(posterior: ModelPosterior) -> Message | None:
    """Name the most probable model, or return None if the prior probabilities are equal."""
    if not (posterior.has_unequal_priors and posterior.most_probable_indices):
        return None
    index = posterior.most_probable_indices[0]
    model, probability = posterior.models[index].name, posterior.display_probabilities[index]
    return Message(t"With your priors, {model} is the most probable ({probability:probability}).")


def describe_strength_range(agreement: Agreement) -> Message:
    """Describe the strength of a unanimous `agreement`."""
    return _STRENGTH_RANGES[agreement.strength_range]


def describe_unreliability(posterior: ModelPosterior) -> Message | None:
    if posterior.ignores_dependence:
        return Message("It is not adjusted for the dependence between the rows.")
    weight = posterior.training.max_sample_weight
    reason = Message(t"One training sample makes up {weight:.0%} of a sum, so use the median.")
    return None if posterior.is_reliable else reason


def get_first_reason(posterior: ModelPosterior) -> Message | None:
    """Return why `posterior` is unreliable or lacks a model's value, if it does."""
    reason = next(iter(posterior.scores.unavailable_reasons.values()), None)
    return (describe_unreliability(posterior) if posterior.order else None) or reason


def describe_linked_models(posterior: ModelPosterior) -> Message | None:
    """Explain the values of the models that the method itself does not apply to."""
    if not (models := [posterior.models[index].name for index in posterior.linked_indices]):
        return None
    method = posterior.method.label
    return Message(
        t"{method} needs an intercept and a common offset, so {models} is compared with the best of the other models "
        t"by the fractional Bayes factor.",
        t"{method} needs an intercept and a common offset, so {models} are compared with the best of the other models "
        t"by the fractional Bayes factor.",
        count=len(models),
    )


def describe_verdict(posterior: ModelPosterior, leading_pair: tuple[int, int] | None = None) -> Message:
    """Describe the evidence on `leading_pair`, which defaults to the best two models of `posterior`."""
    pair, models = posterior.orient_pair(leading_pair), posterior.models
    method = (posterior.get_pair_method(*pair) if pair else posterior.method).label
    if posterior.outcome is PosteriorOutcome.SINGLE_MODEL:
        return Message("Add a second model to compare with.")
    if pair is None or posterior.outcome is PosteriorOutcome.UNRELIABLE:
        return join_sentences(Message(t"{method} gives no verdict."), get_first_reason(posterior))
    best, rival = (models[index].name for index in pair)
    factor, strength = format_pair_factor(posterior, *pair), posterior.classify_pair(*pair)
    verdict = {
        NEGLIGIBLE: Message(t"The data barely distinguish {best} from {rival}: the {method} Bayes factor is {factor}."),
        POSITIVE: Message(t"Positive evidence for {best} over {rival}: the {method} Bayes factor is {factor}."),
        STRONG: Message(t"Strong evidence for {best} over {rival}: the {method} Bayes factor is {factor}."),
        VERY_STRONG: Message(t"Very strong evidence for {best} over {rival}: the {method} Bayes factor is {factor}."),
    }[strength]
    excluded = [models[index].name for index in posterior.scores.unavailable_reasons]
    top_model, is_top_pair = models[posterior.order[0]].name, pair == find_top_pair(posterior)
    return join_sentences(
        verdict,
        Message(t"{rival} is the next best model.") if strength and len(posterior.order) > 2 and is_top_pair else None,
        None
        if pair[0] in posterior.scores.best_indices
        else Message(t"By this method, {top_model} is the best model."),
        Message(t"The comparison excludes {excluded}.") if excluded else None,
        describe_prior_effect(posterior),
    )


def list_parameters(posterior: ModelPosterior) -> list[DisplayText]:
    """List the constants that the method's values depend on, such as "b = 0.0714"."""
    labels: list[DisplayText] = [
        f"{symbol} = {format_number(value, 3 if value % 1 or value >= 1e10 else 1)}"
        for symbol, value in posterior.hyperparameters.items()
    ]
    if isinstance(posterior.method, MarginalLikelihood) and posterior.method.caveat:
        labels.append(posterior.method.caveat)
    if count := posterior.training.row_count:
        labels.append(Message(t"{count} training row", t"{count} training rows", count=count))
    if count := posterior.training.unused_row_count:
        labels.append(Message(t"{count} more not in use"))
    if count := posterior.training.encompassing_coefficient_count:
        labels.append(Message(t"encompassing p = {count}"))
    if size := posterior.training.min_effective_sample_size:
        labels.append(Message(t"ESS = {size:.0f}"))
    if posterior.training.is_searched:
        labels.append(Message("rows found by search"))
    return labels


def iter_unavailable_notes(posteriors: Iterable[ModelPosterior]) -> Iterator[Text]:
    """Explain missing values, with one note for the methods that share a reason."""
    groups: dict[tuple[Message, tuple[str, ...]], list[DisplayText]] = {}
    for posterior in posteriors:
        reasons = posterior.scores.unavailable_reasons
        for reason in dict.fromkeys(reasons.values()):
            models = tuple(posterior.models[index].name for index in reasons if reasons[index] == reason)
            key = reason, models if len(models) < len(posterior.models) else ()
            groups.setdefault(key, []).append(posterior.method.label)
    for (reason, models), methods in groups.items():
        count = len(methods)
        note = (
            Message(t"{methods} is unavailable for {models}.", t"{methods} are unavailable for {models}.", count=count)
            if models
            else Message(t"{methods} is unavailable.", t"{methods} are unavailable.", count=count)
        )
        yield Text(join_sentences(note, reason), "note")
