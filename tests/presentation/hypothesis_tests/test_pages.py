import numpy as np
import pandas as pd
import pytest

import nnsel_gui
from nnsel_gui.analysis.hypothesis_tests import ALL_PAIRS, ANALYSES, EXPONENTIAL_MIXTURE, ONE_PAIR, convex_mixture
from nnsel_gui.core.hypothesis_tests.evaluator import NESTED
from nnsel_gui.presentation.figure import Figure
from nnsel_gui.presentation.page import ResultTable
from nnsel_gui.presentation.registry import build_page, describe_state
from tests.analysis.hypothesis_tests.support import compute_result
from tests.support import EXAMPLES_DIRECTORY, INPUTS_DIRECTORY, load_reference, load_reference_workspace

SMALL_DATA_PATH = INPUTS_DIRECTORY / "plain.csv"


def compare_reference(name, **keywords):
    case = load_reference(name)
    return nnsel_gui.compare(EXAMPLES_DIRECTORY / case["data"], case["formulas"], **keywords)


def build_pine_blocks(analysis, *settings):
    """Return the blocks by id or index. B is the better model, and so the first of the selected pair."""
    page = build_page(compute_result(analysis, load_reference_workspace("radiata_pine").study, *settings))
    return {getattr(block, "id", index): block for index, block in enumerate(page.blocks)}


def get_arguments(message, *names):
    return tuple(map(message.get_argument, names))


@pytest.mark.parametrize("name", ["hald", "house_prices"])
def test_json_lists_each_test_in_both_directions(name):
    result = compare_reference(name, show="all_pairs", test_draws=99)
    for key, expected in load_reference(name)["tests"].items():
        assert key not in result["unavailable"]
        for entry, expected_entry in zip(result["tests"][key], expected, strict=True):
            assert {key: entry[key] for key in expected_entry} == pytest.approx(expected_entry, rel=1e-6)
            assert (entry["p_simulated"] is None) == (key in ("ja", "encompassing", "vuong"))


def test_json_reports_reason_for_unavailable_test():
    result = nnsel_gui.compare(SMALL_DATA_PATH, ["y ~ x", "y ~ x + z"], methods="cox,j")
    assert result["unavailable"] == dict.fromkeys(["cox", "j"], str(NESTED.reason))
    assert [(e["null"], e["against"]) for e in result["tests"]["nested_f"]] == [(0, 1)]
    assert "second model" in nnsel_gui.compare(SMALL_DATA_PATH, ["y ~ x"], methods="j")["unavailable"]["j"]


def test_only_the_named_tests_run_and_one_of_them_decides():
    result = compare_reference("radiata_pine", methods="cox")
    assert list(result["tests"]) == ["cox"]
    assert (result["verdicts"][0]["test"], result["verdicts"][0]["outcome"]) == ("cox", "second")


@pytest.mark.parametrize(("model_count", "direction_count"), [(10, 90), (11, 20)])
def test_above_ten_models_only_pairs_with_the_best_are_tested(model_count, direction_count):
    data = pd.DataFrame(np.random.default_rng(1).normal(size=(40, 12))).add_prefix("x")
    data["y"] = 3 * data.x4 + data.x11
    result = nnsel_gui.compare(data, [f"y ~ x{index}" for index in range(model_count)], methods="ja")
    assert len(result["tests"]["ja"]) == direction_count
    assert all(4 in (e["null"], e["against"]) for e in result["tests"]["ja"]) == (model_count > 10)
    assert "Only E is not rejected" in str(result)


def test_direction_tables_name_their_null():
    blocks = build_pine_blocks(ONE_PAIR)
    # lmtest::jtest gives p = 0.1865 with B as the null.
    for table_id, names, p in (("null_0", ("B", "A"), 0.1865), ("null_1", ("A", "B"), 0)):
        table = blocks[table_id]
        assert get_arguments(table.title, "null", "alternative") == names
        assert str(table.caption).count(f" {names[0]}.") == 2
        assert table.columns[2].values[0] == pytest.approx(p, abs=1e-3)
    [vuong] = (block.text for block in blocks.values() if "{aic_low}" in getattr(getattr(block, "text", 0), "id", ""))
    assert get_arguments(vuong, "first", "second") == ("B", "A")
    assert vuong.get_argument("aic_low") < vuong.get_argument("vuong.aic_difference") < 0


def test_p_value_matrix_has_nulls_in_rows_and_alternatives_in_columns():
    _, rejected_by, against_a, against_b = build_pine_blocks(ALL_PAIRS)["test_matrix"].columns
    assert list(map(str, rejected_by.values)) == ["B", "none"]
    assert (against_a.title.get_argument("name"), against_b.title.get_argument("name")) == ("A", "B")
    assert against_a.values[1] == pytest.approx(0.1865, abs=0.012)
    assert against_b.values[0] < 0.001


def test_mixture_pages_give_lambda_as_the_first_models_weight():
    exponential = build_pine_blocks(EXPONENTIAL_MIXTURE)
    convex = build_pine_blocks(convex_mixture.CONVEX_MIXTURE, (convex_mixture.DRAWS, 19))
    weights, estimate = exponential[0].text, convex[1].text
    for message in (weights, estimate, exponential["likelihood"].x.label, convex["memberships"].caption):
        assert get_arguments(message, "first", "second") == ("B", "A")
    assert min(weights.get_argument("mle.first_exponent"), estimate.get_argument("proportion")) > 0.5
    nulls, ratios, *_ = convex["ends"].columns
    assert nulls.values == ["B (λ = 1)", "A (λ = 0)"]
    assert ratios.values[0] < ratios.values[1]


@pytest.mark.parametrize("analysis", ANALYSES, ids=lambda analysis: analysis.id)
@pytest.mark.parametrize("name", ["radiata_pine", "hald"])
def test_every_snapshot_has_a_page(analysis, name):
    workspace = load_reference_workspace(name)
    results = [step.result for step in analysis.iter_steps(workspace) if step.result]
    for result in (results[0], results[len(results) // 2], results[-1]):
        blocks = describe_state(analysis, result, workspace).blocks
        assert blocks[0].role == "verdict"
        for block in blocks:
            if isinstance(block, ResultTable):
                assert all(column.help for column in block.columns[1:])
                assert {len(column.values) for column in block.columns} == {block.row_count}
            elif isinstance(block, Figure):
                assert block.x.label and block.y.label


def test_mixtures_run_on_the_best_pair_that_is_not_nested():
    assert "quandt" not in compare_reference("radiata_pine")["mixtures"]
    result = compare_reference("hald", methods="quandt,exponential_mixture", quandt_draws=39)
    assert [mixture["models"] for mixture in result["mixtures"].values()] == [[0, 1], [0, 1]]
    assert len(result["mixtures"]["quandt"]["memberships"]) == 13
    assert [entry["draws"] for entry in result["tests"]["quandt"]] == [39, 39]
    nested = compare_reference("hald", methods="quandt", first="A", second="D")
    assert str(NESTED.reason) in nested["unavailable"]["quandt"]
