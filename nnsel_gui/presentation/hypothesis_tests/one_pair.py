"""The page of one pair's tests."""

from collections.abc import Iterator

from nnsel_gui.analysis.hypothesis_tests.common import DirectedTest
from nnsel_gui.analysis.hypothesis_tests.one_pair import OnePairResult
from nnsel_gui.core.hypothesis_tests.definitions import EqualFitTest
from nnsel_gui.core.hypothesis_tests.equal_fit import VuongResult
from nnsel_gui.core.hypothesis_tests.runner import TESTS
from nnsel_gui.core.linear_model.robust import CovarianceType
from nnsel_gui.i18n import Message, join_sentences
from nnsel_gui.presentation.hypothesis_tests.blocks import build_convergence_plot, build_statistic_columns
from nnsel_gui.presentation.hypothesis_tests.conclusion import (
    describe_caution,
    describe_classical_test,
    describe_conclusion,
    describe_rival_tests,
    describe_test_selection,
    label_outcome,
)
from nnsel_gui.presentation.page import Block, Page, ResultTable, TableColumn, Text, build_page


@build_page.register
def build_one_pair_page(result: OnePairResult) -> Page:
    conclusion, names = result.conclusion, [model.name for model in result.models]
    blocks: list[Block] = [Text(describe_conclusion(conclusion, names), "verdict")]
    if selection := describe_test_selection(conclusion):
        blocks.append(Text(join_sentences(selection, describe_classical_test(conclusion, names))))
    if result.joint:
        note = Message("These p-values don't allow for the choice of this pair among the models.")
        blocks.append(Text(join_sentences(note, describe_rival_tests(result.joint, result.pair, names))))
    if caution := describe_caution(conclusion):
        blocks.append(Text(caution, "caution"))
    if result.results:
        blocks += [*_iter_test_blocks(result), *(Text(note, "note") for note in _iter_notes(result))]
    return Page(tuple(blocks), tuple(dict.fromkeys(item.test.id for item in result.results)))


def _iter_test_blocks(result: OnePairResult) -> Iterator[Block]:
    labels = [item.label for item in result.results]
    test_column = TableColumn(Message("Test"), labels, "text", Message("The first test gives the verdict."))
    if len(labels) > 1:
        outcomes = zip(result.outcomes, result.results, strict=True)
        verdicts = [label_outcome(outcome, item, result.pair_names) for outcome, item in outcomes]
        help_text = Message("From both directions, by the simulated p-values where there are any.")
        columns = (test_column, TableColumn(Message("Verdict"), verdicts, "text", help_text))
        yield ResultTable("verdicts", Message("Verdict of each test"), columns)
    if test := result.traced_test:
        title = Message(t"Convergence of the {test.label} test")
        yield build_convergence_plot(title, result.traces, result.models, result.conclusion.level, result.seed)
    for null_index, directions in result.directions.items():
        null, alternative = result.models[null_index].name, result.models[directions[0].alternative_index].name
        caption = Message(t"A small p-value rejects {null}.")
        if any(isinstance(item.test, EqualFitTest) for item in directions):
            caption = join_sentences(caption, Message(t"In a test of equal fit, a positive statistic favours {null}."))
        title = Message(t"{null} as the null, against {alternative}")
        table_id = f"null_{result.pair.index(null_index)}"
        yield ResultTable(table_id, title, (test_column, *build_statistic_columns(directions)), caption)


def _iter_notes(result: OnePairResult) -> Iterator[Message]:
    for direction in result.directions.get(result.pair[0], ()):
        if isinstance(direction.result, VuongResult):
            yield _describe_vuong_test(direction.result, direction, result)
    if len(result.results) > 1 and result.conclusion.diagnostics.covariance is not CovarianceType.CLASSICAL:
        yield Message("With these errors, the classical tests may reject a true model too often.")
    if len(result.results) > 1 and result.has_unit_root:
        yield Message("Tests other than Dickey-Fuller and Vuong reject a true random walk too often.")
    for unavailable in dict.fromkeys(result.unavailable_tests.values()):
        labels = [TESTS[key].label for key, other in result.unavailable_tests.items() if other == unavailable]
        yield Message(t"No verdict from {labels:12}. {unavailable.reason}")


def _describe_vuong_test(vuong: VuongResult, direction: DirectedTest, result: OnePairResult) -> Message:
    (first, second), confidence = result.pair_names, 1 - result.conclusion.level
    (aic_low, aic_high), (bic_low, bic_high) = direction.difference_intervals
    return Message(
        t"Vuong's variance test of whether the models are distinguishable has {vuong.variance_p_value:p}. With BIC's "
        t"penalty, z = {vuong.corrected_statistic:.3g} ({vuong.corrected_p_value:p}). {first} minus {second}, with "
        t"{confidence:level} CIs: ΔAIC = {vuong.aic_difference:.3g} ({aic_low:.3g} to {aic_high:.3g}), "
        t"ΔBIC = {vuong.bic_difference:.3g} ({bic_low:.3g} to {bic_high:.3g})."
    )
