import json
import weakref
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from nnsel_gui.core.errors import InputError
from nnsel_gui.data.cells import format_cell
from nnsel_gui.data.dataset import Dataset
from nnsel_gui.data.edits import Edits
from nnsel_gui.data.selection import DroppedRows
from nnsel_gui.data.table import Column
from tests.data.tables import NA, build_dataset, build_table, build_test_sample, load_plain_dataset


def format_cells(data, name):
    return [format_cell(data.get_column(name), row) for row in range(data.table.row_count)]


def build_edited_dataset():
    data = load_plain_dataset().with_cells([("x", 0, "1.5"), ("g", 1, "new"), ("z", 2, "")])
    data = data.with_computed("ratio", "x/w").with_kind("z", "factor").with_reference("g", "c")
    return data.with_filter("ratio > 1").with_rows_excluded([4]).with_weights("w")


def test_edits_preserve_source_and_share_unedited_columns():
    data = build_edited_dataset()
    assert (data.get_column("x").values[0], data.source.by_name["x"].values[0]) == (1.5, 1)
    assert data.get_column("y") is data.source.by_name["y"]
    assert data.get_column("g").levels == ("c", "a", "b", "new")
    assert format_cells(data, "g")[:4] == ["a", "new", "c", "a"]
    assert data.with_filter("x > 0").table is data.table


def test_equality_compares_contents():
    data = load_plain_dataset()
    assert data.with_weights("w").with_weights(None) == data
    assert data.with_rows_excluded([1, 2]) == data.with_rows_excluded([2]).with_rows_excluded([1])
    assert data.with_cell("x", 0, 9).fingerprint != data.with_cell("x", 0, 8).fingerprint
    assert replace(data, name="other") != data
    assert replace(data, name="other").fingerprint == data.fingerprint


def test_fingerprints_match_version_1():
    # From version 1.0, whose saved runs are keyed by them.
    source = replace(build_table(x=[1, 2], w=[1, 1]), content_id="abc")
    edits = Edits((("x", 0, 1.5),), (("é", "x"),), (("x", "factor"),), (("x", "2"),), ("w > 0",), (1,), "w")
    data = Dataset(source, "test", edits=edits)
    assert Dataset(source, "test").fingerprint == "139a22eff1c37cec0cca4b5dfde5b39d"
    assert data.fingerprint == "b2218bc62d0584d56a0156ccbc34f9de"
    assert data.table.content_id == "833775fe6f5137971209fb06b0c9ac7f"


def test_retyping_a_cells_original_value_removes_the_edit():
    data = load_plain_dataset()
    assert data.with_cell("x", 0, "9").with_cell("x", 0, "1") == data


def test_computed_column_updates_with_inputs():
    data = load_plain_dataset().with_computed("a", "2 * x").with_computed("b", "a + 1").with_cell("x", 0, 10)
    assert data.get_column("b").values[0] == 21
    assert data.with_computed("a", "3 * x").get_column("b").values[0] == 31
    assert "b" not in data.with_computed("b", None).table.by_name
    with pytest.raises(InputError, match="still uses a"):
        data.with_computed("a", None)


def test_an_undefined_computed_cell_is_never_silently_dropped():
    data = load_plain_dataset().with_computed("lx", "log(x - 1)")
    with pytest.raises(InputError, match="undefined on row 1"):
        build_test_sample(data, "y ~ lx")
    assert len(build_test_sample(data.with_filter("x > 1"), "y ~ lx").rows) == 11


def test_a_computed_condition_serves_as_a_filter():
    data = load_plain_dataset().with_computed("late", "x > 9").with_filter("late")
    assert np.flatnonzero(data.selection.included).tolist() == [9, 10, 11]


def test_one_filter_may_guard_another():
    data = load_plain_dataset().with_filters(["log(x - 2) > 0", "x > 2"])
    assert data.selection.dropped_rows == (DroppedRows("filter", "", 3),)
    assert data.selection.row_count == 9


def test_issue_is_cleared_by_cell_edit_or_type_choice():
    data = build_dataset(x=[1, "two", 10, "?", NA])
    partly_fixed = data.with_cell("x", 1, "2")
    assert "row 4 has “?”" in str(partly_fixed.get_column("x").issue)
    assert not partly_fixed.with_cell("x", 3, "").get_column("x").issue

    as_number, as_factor = data.with_kind("x", "number"), data.with_kind("x", "factor")
    assert format_cells(as_number, "x") == ["1", "", "10", "", ""]
    assert format_cells(as_factor, "x") == ["1", "two", "10", "?", ""]
    assert not as_number.get_column("x").issue + as_factor.get_column("x").issue


@pytest.mark.parametrize(
    ("term", "expected"), [("x", "x"), ("lag(z)", "z"), ("b", "z"), ("undefined", None), ("q", None)]
)
def test_error_identifies_the_invalid_source_column(term, expected):
    data = build_dataset(y=[1, 2, 4], x=[1, "?", 3], z=["?", 2, 3])
    data = data.with_computed("a", "2 * z").with_computed("b", "a + 1").with_computed("undefined", "log(-1)")
    with pytest.raises(InputError) as error_info:
        build_test_sample(data, f"y ~ {term}")
    assert data.find_invalid_column(error_info.value) is data.table.by_name.get(expected)


def test_types_convert_by_label_and_back():
    data = build_dataset(x=[10, 9, 2.5], g=["10", "9", "x"])
    assert data.with_kind("x", "factor").get_column("x").levels == ("2.5", "9", "10")
    assert format_cells(data.with_kind("x", "factor").with_kind("x", "number"), "x") == ["10", "9", "2.5"]
    assert_array_equal(data.with_kind("g", "number").get_column("g").values, [10, 9, NA])
    assert format_cells(data.with_kind("g", "number").with_kind("g", "factor"), "g") == ["10", "9", "x"]


def test_text_entry_in_numeric_factor_becomes_level():
    data = build_dataset(x=[1, 2, 3]).with_kind("x", "factor").with_cell("x", 0, "none")
    assert format_cells(data, "x") == ["none", "2", "3"]


def test_dates_are_parsed_and_formatted_as_iso():
    data = build_dataset(day=Column("day", np.array([0.0, 0.5]), "date")).with_cell("day", 0, "1971-01-01")
    assert data.get_column("day").values[0] == 365
    assert format_cells(data, "day") == ["1971-01-01", "1970-01-01 12:00:00"]
    assert format_cells(data.with_kind("day", "factor").with_cell("day", 1, "1970-01-03"), "day") == [
        "1971-01-01", "1970-01-03",
    ]  # fmt: skip


@pytest.mark.parametrize(("apply_edit", "message"), [
    (lambda d: d.with_cell("x", 0, "1,5"), "not a number"),
    (lambda d: d.with_cell("x", 0, "inf"), "not a number"),
    (lambda d: d.with_cell("x", 12, "1"), "no row 13"),
    (lambda d: d.with_computed("a", "x").with_cell("a", 0, "1"), "is computed"),
    (lambda d: d.with_computed("x", "z"), "already a column"),
    (lambda d: d.with_computed(" ", "z"), "needs a name"),
    (lambda d: d.with_computed("a", "a + 1"), "no column “a”"),
    (lambda d: d.with_filter("x + 1"), "not true or false"),
    (lambda d: d.with_filter("g == 'A'"), "Did you mean “a”"),
    (lambda d: d.with_filter("sqrt(x - 2) > 1"), "undefined on row 1"),
    (lambda d: d.with_rows_excluded([-1]), "no row 0"),
    (lambda d: d.with_weights("g"), "must be numbers"),
    (lambda d: d.with_weights("W"), "Did you mean “w”"),
    (lambda d: d.with_weights("w").with_cell("w", 3, -1), "negative, as w is on row 4"),
    (lambda d: d.with_weights("w").with_kind("w", "factor"), "must be numbers"),
    (lambda d: d.with_kind("g", "number"), "holds no numbers"),
    (lambda d: d.with_kind("g", "text"), "number, factor or date"),
    (lambda d: d.with_reference("x", "1"), "not a factor"),
    (lambda d: d.with_reference("g", "d"), "no level"),
])  # fmt: skip
def test_invalid_edits_are_rejected(apply_edit, message):
    with pytest.raises(InputError, match=message):
        apply_edit(load_plain_dataset())


def test_edits_round_trip_through_json():
    data = build_edited_dataset()
    document = json.loads(json.dumps(data.serialize_edits(), allow_nan=False))
    assert Dataset.from_json(data.source, data.name, data.origin, document) == data


@pytest.mark.parametrize("document", [
    [], {"other": 1}, {"cells": [["x", 0]]}, {"cells": [["x", 0.5, 1]]}, {"cells": [["x", 99, 1]]},
    {"cells": [["x", 0, 10**400]]}, {"cells": [["x", 0, [1]]]}, {"cells": [["q", 0, 1]]},
    {"kinds": [["x", "text"]]}, {"kinds": [["q", "factor"]]}, {"excluded": [True]},
    {"excluded": [10**30]}, {"filters": "x"}, {"filters": ["open('f')"]}, {"weights": 1},
    {"computed": [["a", "x"], ["a", "z"]]}, {"computed": [["", "x"]]},
])  # fmt: skip
def test_corrupt_edits_are_rejected(document):
    with pytest.raises(InputError):
        Dataset.from_json(load_plain_dataset().source, "plain", {}, document)


def test_reload_maps_edits_to_new_row_indices():
    data = build_dataset(x=[1, 2, 2, 3], g=list("abbc")).with_cell("x", 0, 7).with_rows_excluded([2])
    changed = build_table(g=list("zcbba"), x=[0, 3, 2, 2, 1], added=[1, 1, 1, 1, 1])
    reloaded, dropped_edits = data.reload_source(changed)
    assert reloaded.get_column("x").values.tolist() == [0, 3, 2, 2, 7]
    assert reloaded.edits.excluded == (3,)
    assert dropped_edits == ()


def test_reload_drops_and_reports_invalid_edits():
    data = build_dataset(x=[1, 2, 3], w=[1, 1, 2]).with_cell("x", 0, 7).with_weights("w")
    data = data.with_computed("a", "x/w").with_computed("b", "2 * x").with_filters(["a > 0", "b > 4"])
    changed = build_table(x=[1.5, 2, 3])
    reloaded, dropped_edits = data.reload_source(changed)
    assert reloaded.serialize_edits() == {"computed": [["b", "2 * x"]], "filters": ["b > 4"]}
    report = " ".join(map(str, dropped_edits))
    assert all(message in report for message in ("row 1", "column a", "filter a > 0", "Weighting by w"))


def test_reload_keeps_edits_when_one_column_changes():
    data = build_dataset(id=[1, 2, 3], x=[1, 2, 3], z=[4, 5, 6]).with_rows_excluded([1])
    reloaded, _ = data.reload_source(build_table(id=[1, 2, 3], x=[10, 20, 30], z=[4, 5, 6]))
    assert reloaded.edits.excluded == (1,)


def test_reload_reports_new_invalid_text_despite_type_choice():
    data = build_dataset(x=[1, "none", 3]).with_kind("x", "number")
    assert not data.reload_source(build_table(x=[1, "none", 3, "none"]))[0].get_column("x").issue
    assert data.reload_source(build_table(x=[1, "none", 3, "4O"]))[0].get_column("x").issue


def test_threads_share_the_cache_of_an_edit_history():
    data = load_plain_dataset()
    history = [data.with_cell("x", 0, value) for value in range(20)] * 50
    with ThreadPoolExecutor(4) as executor:
        values = list(executor.map(lambda edited: edited.get_column("x").values[0], history))
    assert values == [*range(20)] * 50


def test_a_long_undo_history_does_not_hold_a_table_for_each_edit():
    history = [load_plain_dataset()]
    for value in range(50):
        history.append(history[-1].with_cell("x", 0, value))
    first_table = weakref.ref(history[1].table)
    for value in range(50):
        history.append(history[-1].with_cell("z", 0, value))
    assert first_table() is None
    assert history[1].get_column("x").values[0] == 0
