"""The sentences for a pair's conclusion. `model_names` always lists every model of the study."""

from collections.abc import Sequence

from nnsel_gui.analysis.hypothesis_tests.conclusion import (
    PairCaution,
    PairConclusion,
    RobustReason,
    SelectionReason,
    VuongFinding,
)
from nnsel_gui.analysis.hypothesis_tests.joint import JointConclusion
from nnsel_gui.analysis.structure import Adjustment
from nnsel_gui.core.hypothesis_tests.definitions import EqualFitTest
from nnsel_gui.core.hypothesis_tests.equal_fit import VuongResult
from nnsel_gui.core.hypothesis_tests.results import PairOutcome, PairTestResult
from nnsel_gui.i18n import Message, join_sentences

_SELECTION_REASONS = {
    SelectionReason.UNIT_ROOT: Message("It is used because only one model treats the response as a random walk."),
    SelectionReason.AUTOCORRELATED_SERIES: Message("It is used because the rows are an autocorrelated series."),
    SelectionReason.DUMMIES_IN_DISPUTE: Message("Only the classical F test can judge the group's own dummies."),
    SelectionReason.PE_UNDEFINED: Message("It is used because the scales differ, and PE is undefined."),
    SelectionReason.PE_INCONCLUSIVE: Message("It is used because the scales differ, and PE compares only the means."),
    SelectionReason.NESTED: Message("It is used because the models are nested."),
    SelectionReason.DIFFERENT_SCALES: Message("It is used because the responses are on different scales."),
    SelectionReason.J_AND_PE_NOT_APPLICABLE: Message("It is used because neither J nor PE applies in both directions."),
}
_ROBUST_REASONS = {
    RobustReason.CLUSTERING: Message("The robust form is used because the rows fall into groups."),
    RobustReason.AUTOCORRELATION: Message("The robust form is used because the residuals are autocorrelated."),
    RobustReason.HETEROSKEDASTICITY: Message("The robust form is used because the residuals are heteroskedastic."),
    RobustReason.LOCAL_EXCESS_VARIANCE: Message(
        "The robust form is used because the rows with the most weight in the test have a higher residual variance."
    ),
}
_ADJUSTMENTS: dict[tuple[Adjustment, ...], Message] = {
    (Adjustment.TREND,): Message("A linear trend is added to both models."),
    (Adjustment.SEASON,): Message("Season dummies are added to both models."),
    (Adjustment.TREND, Adjustment.SEASON): Message("A linear trend and season dummies are added to both models."),
}
_CAUTIONS = {
    PairCaution.AUTOCORRELATION_WITH_LAGGED_RESPONSE: Message(
        "The residuals are autocorrelated although a model has a lagged response. That biases the least-squares "
        "coefficients: try further lags."
    ),
    PairCaution.IGNORED_CLUSTERING: Message("The rows fall into groups, which this test doesn't allow for."),
    PairCaution.IGNORED_AUTOCORRELATION: Message(
        "The residuals are autocorrelated, which this test doesn't allow for."
    ),
    PairCaution.DEPENDS_ON_ROW_ORDER: Message(
        "The verdict depends on the rows being in time order, which only their residuals suggest. If their order is "
        "arbitrary, say that they are not a series."
    ),
    PairCaution.IGNORED_HETEROSKEDASTICITY: Message(
        "The residuals are heteroskedastic, which this test doesn't allow for."
    ),
    PairCaution.WITHIN_MONTE_CARLO_ERROR: Message(
        "A p-value is within Monte Carlo error of the significance level: increase the number of draws."
    ),
    PairCaution.TOO_FEW_DRAWS: Message("No simulated p-value can reach this significance level without more draws."),
}


def describe_conclusion(conclusion: PairConclusion, model_names: Sequence[str]) -> Message:
    """State the outcome with its p-values."""
    first, second = names = [model_names[index] for index in conclusion.pair]
    result, outcome = conclusion.result, conclusion.outcome
    if outcome is PairOutcome.EQUIVALENT:
        return Message(t"{first} and {second} are the same model, written in two ways.")
    if outcome is PairOutcome.PENDING:
        return Message(t"Testing {first} against {second}…")
    if not result:
        assert conclusion.untested_reason
        reason = conclusion.untested_reason.reason
        return Message(t"{first} can't be tested against {second}. {reason}")
    if isinstance(result.test, EqualFitTest):
        return _describe_equal_fit(conclusion, result, names)
    if not result.is_nested:
        return describe_joint_outcome(outcome, names, conclusion.p_values)
    [null_index] = result.null_indices
    restricted, unrestricted, p = names[null_index], names[1 - null_index], conclusion.p_values[null_index]
    if outcome is PairOutcome.RESTRICTED_NOT_REJECTED:
        return Message(
            t"{restricted} is not rejected: what {unrestricted} adds is not statistically significant ({p:p})."
        )
    return Message(t"{restricted} is rejected: what {unrestricted} adds is statistically significant ({p:p}).")


def describe_classical_test(conclusion: PairConclusion, model_names: Sequence[str]) -> Message | None:
    """Give the classical p-values of the models as written, or return None if that test is the one that decides."""
    if (test := conclusion.classical_test) is None:
        return None
    (first, second), (first_p, second_p) = (model_names[i] for i in conclusion.pair), conclusion.classical_p_values
    if first_p is None or second_p is None or isinstance(test, EqualFitTest):
        p = second_p if first_p is None else first_p
        return Message(t"For the models as written, the classical test ({test.label}) has {p:p}.")
    return Message(
        t"For the models as written, the classical test ({test.label}) has {first_p:p} for {first}, and "
        t"{second_p:p} for {second}."
    )


def describe_rival_tests(joint: JointConclusion, pair: tuple[int, int], model_names: Sequence[str]) -> Message:
    """State the outcome for each model of `pair` against all its rivals, and which other models are rejected."""
    items = {index: joint.tests[index] for index in pair if index in joint.tests}
    sentences: list[Message] = []
    if tests := list(dict.fromkeys(item.test.label for item in items.values() if item.test)):
        sentences.append(
            Message(
                t"Each model is tested against all its rivals at once, by the {tests} test.",
                t"Each model is tested against all its rivals at once, by the {tests} tests.",
                count=len(tests),
            )
        )
    for index, item in items.items():
        model, p, classical_p = model_names[index], item.p_value, item.classical_p_value
        if p is None:
            sentences.append(Message(t"No rival can reject {model}."))
        elif classical_p is None:
            rejected, retained = Message(t"{model} is rejected ({p:p})."), Message(t"{model} is not rejected ({p:p}).")
            sentences.append(rejected if index in joint.rejected_indices else retained)
        elif index in joint.rejected_indices:
            sentences.append(Message(t"{model} is rejected ({p:p}; classical {classical_p:p})."))
        else:
            sentences.append(Message(t"{model} is not rejected ({p:p}; classical {classical_p:p})."))
    if others := [model_names[index] for index in sorted(joint.rejected_indices) if index not in pair]:
        sentences.append(
            Message(
                t"Of the others, {others:12} is rejected.",
                t"Of the others, {others:12} are rejected.",
                count=len(others),
            )
        )
    return join_sentences(*sentences)


def describe_joint_outcome(
    outcome: PairOutcome, pair_names: Sequence[str], p_values: Sequence[float | None]
) -> Message:
    """State one of the four outcomes of a test that takes each model in turn as the null."""
    order = -1 if outcome is PairOutcome.SECOND_REJECTED else 1
    (first, second), (first_p, second_p) = pair_names[::order], p_values[::order]
    if outcome is PairOutcome.NEITHER_REJECTED:
        return Message(t"Neither {first} ({first_p:p}) nor {second} ({second_p:p}) is rejected.")
    if outcome is PairOutcome.BOTH_REJECTED:
        return Message(t"Both {first} ({first_p:p}) and {second} ({second_p:p}) are rejected.")
    return Message(t"{first} is rejected ({first_p:p}); {second} is not rejected ({second_p:p}).")


def label_outcome(outcome: PairOutcome, result: PairTestResult | None, pair_names: Sequence[str]) -> Message:
    """State `outcome` without p-values, for a table cell."""
    is_equal_fit = result and isinstance(result.test, EqualFitTest)
    rejected, favoured = pair_names[:: -1 if outcome is PairOutcome.SECOND_REJECTED else 1]
    match outcome:
        case PairOutcome.FIRST_REJECTED | PairOutcome.SECOND_REJECTED if is_equal_fit:
            return Message(t"{favoured} fits better")
        case PairOutcome.FIRST_REJECTED | PairOutcome.SECOND_REJECTED:
            return Message(t"{rejected} is rejected in favour of {favoured}")
        case PairOutcome.RESTRICTED_NOT_REJECTED if result:
            restricted = pair_names[result.null_indices[0]]
            return Message(t"{restricted}, the simpler, is not rejected")
        case PairOutcome.NEITHER_REJECTED:
            return Message("no significant difference") if is_equal_fit else Message("neither is rejected")
        case PairOutcome.BOTH_REJECTED:
            return Message("both are rejected")
        case PairOutcome.EQUIVALENT:
            return Message("same model")
    return Message("simulating") if outcome is PairOutcome.PENDING else Message("no verdict")


def describe_test_selection(conclusion: PairConclusion) -> Message | None:
    """State which test decides and why. Return None if no test applies."""
    if not conclusion.result:
        return None
    test, level, requested = conclusion.result.test, conclusion.level, conclusion.requested_test
    reason = conclusion.selection_reason and _SELECTION_REASONS.get(conclusion.selection_reason)
    if requested and conclusion.selection_reason is SelectionReason.REQUESTED_NOT_APPLICABLE:
        reason = Message(t"It is used because the {requested.label} test doesn't apply.")
    return join_sentences(
        Message(t"The {test.label} test, with simulated p-values, decides at the {level:level} level.")
        if conclusion.result.is_simulated
        else Message(t"The {test.label} test decides at the {level:level} level."),
        reason,
        conclusion.robust_reason and _ROBUST_REASONS[conclusion.robust_reason],
        _ADJUSTMENTS.get(conclusion.adjusted_for),
    )


def describe_caution(conclusion: PairConclusion | JointConclusion) -> Message | None:
    """State why the outcome is unreliable. Return None if there is no caution."""
    return conclusion.caution and _CAUTIONS[conclusion.caution]


def _describe_equal_fit(conclusion: PairConclusion, result: PairTestResult, pair_names: Sequence[str]) -> Message:
    (first, second), p, vuong = pair_names, conclusion.p_values[0], result.directions[0]
    if isinstance(vuong, VuongResult) and conclusion.vuong_finding is VuongFinding.INDISTINGUISHABLE:
        return Message(t"Vuong's variance test doesn't distinguish {first} from {second} ({vuong.variance_p_value:p}).")
    if isinstance(vuong, VuongResult) and conclusion.vuong_finding is VuongFinding.REVERSED_BY_PENALTY:
        larger, smaller = pair_names[:: 1 if vuong.statistic > 0 else -1]
        return Message(t"The test is inconclusive: {larger} has the higher likelihood, and {smaller} the lower BIC.")
    worse, better = pair_names[:: -1 if conclusion.outcome is PairOutcome.SECOND_REJECTED else 1]
    return join_sentences(
        Message(t"{first} and {second} don't differ significantly in fit ({p:p}).")
        if conclusion.outcome is PairOutcome.NEITHER_REJECTED
        else Message(t"{better} fits significantly better than {worse} ({p:p})."),
        conclusion.vuong_finding and Message("The p-value includes BIC's penalty."),
    )
