"""The page of every pair's deciding test."""

from dataclasses import replace
from itertools import product

import numpy as np

from nnsel_gui.analysis.hypothesis_tests.all_pairs import MAX_ALL_PAIRS_MODELS, AllPairsOutcome, AllPairsResult
from nnsel_gui.analysis.hypothesis_tests.joint import JointConclusion, ModelTest
from nnsel_gui.core.errors import Unavailable
from nnsel_gui.core.hypothesis_tests.runner import TESTS
from nnsel_gui.i18n import DisplayText, Message
from nnsel_gui.presentation.hypothesis_tests.blocks import build_statistic_columns
from nnsel_gui.presentation.hypothesis_tests.conclusion import (
    describe_caution,
    describe_conclusion,
    describe_test_selection,
    label_outcome,
)
from nnsel_gui.presentation.page import (
    Block,
    Calculation,
    Page,
    ResultTable,
    TableColumn,
    Text,
    build_model_column,
    build_page,
)


@build_page.register
def build_all_pairs_page(result: AllPairsResult) -> Page:
    names = [model.name for model in result.models]
    blocks: list[Block] = [Text(_describe_outcome(result, names), "verdict")]
    if result.joint:
        blocks.append(_build_joint_table(result, result.joint))
    if result.reference_index is None:
        blocks.append(_build_p_value_matrix(result, names))
    else:
        best, limit = names[result.reference_index], MAX_ALL_PAIRS_MODELS
        note = Message(t"With more than {limit} models, only the pairs that include the leader, {best}, are shown.")
        blocks.append(Text(note))
    blocks.append(_build_verdict_table(result, names))
    if result.requested_ids and result.pair_count > 1:
        blocks.append(_build_all_tests_table(result, names))
    used_ids = {key for report in result.reports for key, item in report.results.items() if item.null_indices}
    return Page(tuple(blocks), tuple(key for key in TESTS if key in used_ids))


def _describe_outcome(result: AllPairsResult, model_names: list[str]) -> Message:
    level, count = result.level, result.pair_count
    match result.outcome:
        case AllPairsOutcome.PENDING:
            return Message(t"Testing {count} pair…", t"Testing {count} pairs…", count=count)
        case AllPairsOutcome.UNTESTED:
            return Message("No test applies to these models.")
        case AllPairsOutcome.NONE_REJECTED:
            return Message(t"No model is rejected at the {level:level} level.")
        case AllPairsOutcome.ALL_REJECTED:
            return Message(t"Every model is rejected at the {level:level} level.")
    names = [model_names[index] for index in result.not_rejected_indices]
    return Message(
        t"Only {names} is not rejected at the {level:level} level.",
        t"Only {names} are not rejected at the {level:level} level.",
        count=len(names),
    )


def _build_joint_table(result: AllPairsResult, joint: JointConclusion) -> ResultTable:
    tests = [joint.tests.get(index, ModelTest()) for index in range(len(result.models))]
    help_text = Message("The test with the row's model as the null. One that contains all its rivals has none.")
    columns = [
        replace(build_model_column(result.models), title=Message("Null")),
        TableColumn(Message("Test"), [item.test and item.test.label for item in tests], "text", help_text),
        TableColumn("p", [item.p_value for item in tests], "p_value", Message("A small p-value rejects the null.")),
    ]
    if any(item.classical_p_value is not None for item in tests):
        help_text = Message("For the models as written, with independent errors of constant variance.")
        columns.append(TableColumn(Message("Classical p"), [i.classical_p_value for i in tests], "p_value", help_text))
    caption = Message(
        "These give the verdict. The rivals with one response are joined into one model, and Bonferroni's correction "
        "applies where a model needs several tests."
    )
    return ResultTable("joint_tests", Message("Each model against all its rivals"), tuple(columns), caption)


def _build_p_value_matrix(result: AllPairsResult, model_names: list[str]) -> ResultTable:
    """Build a row for each model as the null, and a column for each as the alternative."""
    values, errors = np.full((2, len(model_names), len(model_names)), np.nan)  # by alternative, then by null
    calculations: list[list[Calculation | None]] = [[None] * len(model_names) for _ in model_names]
    notes: list[dict[int, DisplayText]] = [{} for _ in model_names]
    rejected_by: list[list[str]] = [[] for _ in model_names]
    for conclusion, position in product(result.conclusions, (0, 1)):
        null, alternative, item = conclusion.pair[position], conclusion.pair[1 - position], conclusion.result
        direction = item.directions[position] if item else conclusion.untested_reason
        if isinstance(direction, Unavailable):
            notes[alternative][null] = direction.reason
        elif item and direction:
            values[alternative, null] = conclusion.p_values[position]
            errors[alternative, null] = conclusion.p_value_errors[position]
            calculations[alternative][null] = Calculation(item.test.id, direction.symbol_values)
        if null in conclusion.rejected_indices:
            rejected_by[null].append(model_names[alternative])
    columns = (
        replace(build_model_column(result.models), title=Message("Null")),
        TableColumn(
            Message("Rejected by"),
            [Message(t"{names:comma}") if names else Message("none") for names in rejected_by],
            "text",
            Message("The alternatives against which the row's model is rejected."),
        ),
        *(
            TableColumn(
                Message(t"against {name}"),
                values[index],
                "p_value",
                Message(t"The p-value with the row's model as the null, and {name} as the alternative."),
                notes[index],
                errors=errors[index],
                calculation=calculations[index],
            )
            for index, name in enumerate(model_names)
        ),
    )
    return ResultTable("test_matrix", Message("Pairwise p-values"), columns, _describe_p_values(result.seed))


def _describe_p_values(seed: int) -> Message:
    return Message(
        t"A small p-value rejects the null. None is adjusted for the number of pairs. ± is the Monte Carlo error, "
        t"with seed {seed:d}."
    )


def _build_verdict_table(result: AllPairsResult, model_names: list[str]) -> ResultTable:
    conclusions = result.conclusions
    pair_names = [[model_names[index] for index in item.pair] for item in conclusions]
    columns = [
        TableColumn(Message("Pair"), [Message(t"{names}") for names in pair_names], "text", Message("The two models.")),
        TableColumn(
            Message("Verdict"),
            [
                label_outcome(item.outcome, item.result, names)
                for item, names in zip(conclusions, pair_names, strict=True)
            ],
            "text",
            Message("From the test in both directions."),
            {row: note for row, item in enumerate(conclusions) if (note := describe_caution(item))},
        ),
        TableColumn(
            Message("Test"),
            [item.result and item.result.label for item in conclusions],
            "text",
            Message("The test that gives the verdict, selected for each pair."),
            dict(
                enumerate(
                    describe_test_selection(item) or describe_conclusion(item, model_names) for item in conclusions
                )
            ),
        ),
    ]
    if result.reference_index is None:
        return ResultTable("verdicts", Message("Verdicts"), tuple(columns))
    best = model_names[result.reference_index]
    columns += [
        TableColumn(
            title,
            [item.p_values[position] for item in conclusions],
            "p_value",
            Message("The deciding p-value with this null, and its Monte Carlo error."),
            errors=[item.p_value_errors[position] for item in conclusions],
        )
        for position, title in enumerate((Message(t"{best} as null: p"), Message("Other as null: p")))
    ]
    return ResultTable("verdicts", Message("Verdicts"), tuple(columns), _describe_p_values(result.seed))


def _build_all_tests_table(result: AllPairsResult, model_names: list[str]) -> ResultTable:
    directions = result.directions
    nulls = [model_names[item.null_index] for item in directions]
    alternatives = [model_names[item.alternative_index] for item in directions]
    columns = (
        TableColumn(Message("Test"), [item.label for item in directions], "text"),
        TableColumn(Message("Null"), nulls, "text", Message("The model being tested.")),
        TableColumn(Message("Against"), alternatives, "text", Message("The alternative model.")),
        *build_statistic_columns(directions),
    )
    return ResultTable("every_test", Message("Every test"), columns)
