import copy
import dataclasses
import inspect
import math
import pickle
import re
from importlib.resources import files

import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from numpy.testing import assert_allclose

import nnsel_gui
from nnsel_gui import InputError, Results, compare
from nnsel_gui.analysis.registry import ANALYSES
from nnsel_gui.analysis.selection import get_command_settings
from nnsel_gui.cli import build_analysis_parser
from nnsel_gui.presentation.page import ResultTable, TableColumn
from tests.export.sample_reports import TABLE
from tests.plots.sample_figures import SPECIAL_NAMES
from tests.regression.pages import run_page
from tests.support import EXAMPLES_DIRECTORY, INPUTS_DIRECTORY, load_reference, run_headless

PINE = EXAMPLES_DIRECTORY / "radiata_pine.csv", ["strength ~ density", "strength ~ adjusted_density"]
PLAIN_PATH = INPUTS_DIRECTORY / "plain.csv"


@pytest.fixture(scope="module")
def results():
    return compare(*PINE)


def test_typed_results_are_attributes_listed_by_dir(results):
    assert (results.summary.outcome, results.summary.model) == ("favour", 1)
    assert {"summary", "criteria", "tables"} <= set(dir(results))
    assert "stability" not in dir(results)


def test_no_page_id_shadows_an_attribute():
    assert not ANALYSES.keys() & {*dir(Results), "report", "notes"}


@pytest.mark.parametrize(
    ("name", "hint"),
    [("stability", "show='stability'"), ("planning", "simulate()"), ("n", "results['n']"), ("x", "'summary'")],
)
def test_missing_attribute_has_a_hint(results, name, hint):
    with pytest.raises(AttributeError, match=re.escape(hint)):
        getattr(results, name)


def test_inapplicable_page_gives_its_reason():
    with pytest.raises(AttributeError, match="second model"):
        _ = compare(PLAIN_PATH, "y ~ x", show="tests").tests


def test_each_page_is_summarized_once(monkeypatch):
    analysis, calls = ANALYSES["criteria"], []

    def record_call(*arguments):
        calls.append(analysis.summarize(*arguments))
        return calls[-1]

    monkeypatch.setitem(ANALYSES, "criteria", dataclasses.replace(analysis, summarize=record_call))
    assert compare(*PINE, show="criteria").criteria is calls[0]
    assert len(calls) == 1


def test_show_keeps_the_keys_of_every_default_method(results):
    assert compare(*PINE, show="criteria")["criteria"].keys() == results["criteria"].keys()


def test_criteria_frame_matches_the_reference(results):
    frame = results.to_frame("criteria")
    assert (frame.index.name, list(frame.index)) == ("Model", ["A", "B"])
    assert_allclose(frame["AIC"], load_reference("radiata_pine")["criteria"]["aic"], rtol=1e-12)
    with pytest.raises(KeyError, match=r"bayes_factors\.posterior"):
        results.to_frame("posterior")


def test_frame_has_full_precision_and_error_columns():
    frame = TABLE.to_frame()
    assert (tuple(frame.index), set(frame.dtypes)) == (SPECIAL_NAMES, {np.dtype(float)})
    assert_allclose(frame["=1+1"], [-1234.56789012, 2500.25, np.nan, 1000], rtol=0)
    assert list(frame["Share, Monte Carlo error"]) == [0.01] * 4
    assert_allclose(frame["Factor"], [1, 20, np.nan, np.nan])
    assert frame["ln Factor"].iloc[2] == 1089 * math.log(10)


def test_frame_index_is_unique_and_dtypes_allow_missing_values():
    columns = (
        TableColumn("Model", ["A", "A", "B"], "text"),
        TableColumn("Term", ["x", "z", "x"], "text"),
        TableColumn("Model", ["p", None, "q"], "text"),
        TableColumn("Rank", np.array([1, np.nan, 2]), "integer"),
        TableColumn("Rows", [1, math.inf, 2], "integer"),
    )
    frame = ResultTable("id", "Title", columns).to_frame()
    assert frame.index.names == ["Model", "Term"]
    assert frame.dtypes.astype(str).to_dict() == {"Model": "str", "Rank": "Int64", "Rows": "float64"}
    assert frame.loc[("B", "x"), "Rank"] == 2


def test_table_ids_are_unique_across_pages(results):
    assert {"tests.verdicts", "all_pairs.verdicts"} <= results.tables.keys()


@pytest.mark.parametrize("page_id", ANALYSES)
def test_every_page_can_be_pickled_and_converted_to_frames(page_id):
    if page_id == "predictions":
        results = compare(*PINE, show=page_id, predict="density,adjusted_density\n25,24")
    else:
        _, results = next(run_page(page_id))
    restored = pickle.loads(pickle.dumps(results))  # noqa: S301
    assert (restored, str(restored)) == (results, str(results))
    assert dataclasses.is_dataclass(getattr(restored, page_id))
    table_ids = [block.id for block in results.report.sections[0].page.blocks if isinstance(block, ResultTable)]
    assert len(set(table_ids)) == len(table_ids)
    for table_id, table in results.tables.items():
        assert len(restored.to_frame(table_id)) == table.row_count


@pytest.mark.parametrize("copy_results", [copy.copy, copy.deepcopy, Results.copy])
def test_copies_are_complete(results, copy_results):
    copied = copy_results(results)
    assert (copied, str(copied), copied.summary.model) == (results, str(results), 1)
    assert copied.report.sections[0].analysis is ANALYSES["summary"]
    del copied["n"]
    assert results["n"] == 42


def test_results_can_be_unpickled_and_saved_in_another_process(tmp_path):
    results = compare(PLAIN_PATH, ["y ~ x", "y ~ q"], compute="q=z^2", exclude="2", weights="w")
    (path := tmp_path / "results.pickle").write_bytes(pickle.dumps(results))
    code = "import pickle, sys; pickle.loads(open(sys.argv[1], 'rb').read()).save(sys.argv[2])"
    process = run_headless("-c", code, path, tmp_path / "report.md")
    assert (process.returncode, process.stderr) == (0, "")
    assert "Rows are weighted by w." in (tmp_path / "report.md").read_text("utf-8")


def test_repr_is_one_line():
    assert repr(compare(*PINE, show=["summary", "criteria"])) == "<Results for 'radiata_pine': summary, criteria>"


def test_notebook_html_is_a_scoped_and_escaped_fragment():
    name = "<script>$a$</script>"
    html = compare(PINE[0], dict(zip([name, "B"], PINE[1], strict=True)), show="summary")._repr_html_()
    (root,) = BeautifulSoup(html, "html.parser").children
    assert {"nnsel", "tex2jax_ignore"} <= set(root["class"])
    assert not root.select("script, html, body, [id]")
    assert name in [cell.text for cell in root.select("td")]
    assert root.img["src"].startswith("data:image/svg+xml")
    rules = root.style.string.strip().splitlines()
    assert {selector.split()[0] for rule in rules for selector in rule.partition("{")[0].split(",")} == {".nnsel"}


def test_api_imports_no_qt_and_imports_pandas_lazily():
    code = (
        "import sys, nnsel_gui; nnsel_gui.compare; print('pandas' in sys.modules)\n"
        "nnsel_gui.compare(sys.argv[1], 'y ~ x', show='summary')._repr_html_(); print('PySide6' in sys.modules)"
    )
    assert run_headless("-c", code, PLAIN_PATH).stdout.split() == ["False", "False"]


@pytest.mark.parametrize("command", ["compare", "simulate", "subsets"])
def test_every_flag_is_in_the_signature_and_docstring(command):
    function = getattr(nnsel_gui, command)
    parameters = inspect.signature(function).parameters
    flags = set(re.findall(r"^  --([\w-]+)", build_analysis_parser(command).format_help(), re.MULTILINE))
    assert {name.replace("_", "-") for name in list(parameters)[2:]} == flags - {"format"}
    assert re.findall(r"^(\w+) : ", function.__doc__, re.MULTILINE) == list(parameters)
    assert all(parameters[name].default == s.default for name, s in get_command_settings(command).items())
    assert command in dir(nnsel_gui)


def test_package_is_marked_as_typed():
    assert (files(nnsel_gui) / "py.typed").is_file()


@pytest.mark.parametrize("names", [(1, "1"), ("", "b")])
def test_empty_or_duplicate_model_names_are_rejected(names):
    with pytest.raises(InputError, match="name"):
        compare(PLAIN_PATH, dict(zip(names, ["y ~ x", "y ~ z"], strict=True)))


def test_unknown_keyword_is_rejected_with_a_suggestion():
    with pytest.raises(TypeError, match="did you mean 'weights'"):
        compare(PLAIN_PATH, "y ~ x", weight="w")


def test_unused_keyword_warns_at_the_call_site():
    with pytest.warns(UserWarning, match="--test-draws has no effect") as record:
        compare(PLAIN_PATH, "y ~ x", show="criteria", test_draws=99)
    assert record[0].filename == __file__


def test_summary_shows_neither_probability_one_nor_nan_with_custom_priors():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 3)), columns=["x", "z", "e"])
    frame["y"] = 3 * frame.x + frame.e
    frame["w"] = 2 * frame.y
    result = compare(frame, ["y ~ x", "y ~ z"], show="summary", priors="A=2,B=1")
    assert "most probable (> 0.999)" in " ".join(str(result).split())
    result = compare(frame, ["y ~ x", "y ~ z", "y ~ w"], show="summary", priors="A=0,B=0,C=1")
    assert "most probable" not in " ".join(str(result).split())
