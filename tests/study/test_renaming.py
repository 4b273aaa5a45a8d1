import random

import numpy as np
import pytest

from nnsel_gui.analysis import registry  # noqa: F401  (declares the settings)
from nnsel_gui.core.errors import InputError
from nnsel_gui.data.cells import format_cell
from nnsel_gui.data.dataset import Dataset
from nnsel_gui.data.edits import Edits
from nnsel_gui.study.level_checks import collect_similar_levels
from nnsel_gui.study.renaming import TEXT_REWRITERS, merge_similar_levels, rename_columns, rename_levels
from nnsel_gui.study.settings import SETTINGS, TextSetting
from nnsel_gui.study.study import Study
from tests.data.tables import build_dataset, build_table

COLUMNS = {
    "y": [3, 1, 4, 1, 5, 9, 2, 6],
    "x": [2, 7, 1, 8, 2, 8, 1, 9],
    "k": [1, 2, 3, 1, 2, 3, 1, 2],
    "g": ["a", "b", "c", "a", "b", "c", "a", "b"],
}


def create_study(*formulas, data=None, settings=()):
    study = Study(data or build_dataset(**COLUMNS)).with_models_added(*formulas)
    for key, value in dict(settings).items():
        study = study.with_setting(SETTINGS[key], value)
    return study


def get_cells(data, name):
    return [format_cell(data.get_column(name), row) for row in range(data.table.row_count)]


def test_column_name_follows_through_edits_and_formulas():
    data = build_dataset(**COLUMNS).with_cell("x", 0, 5).with_computed("r", "x/y").with_filter("x>1")
    data = data.with_weights("x").with_kind("k", "factor").with_reference("k", "2")
    study = create_study("y~log(x)*k", "y~g", "y ~ x +", data=data)
    renamed = rename_columns(study, {"x": " body  mass ", "k": "dose", "r": "ratio"})
    assert [model.formula for model in renamed.models] == ["y ~ log(`body mass`) * dose", "y~g", "y ~ x +"]
    assert renamed.data.edits == Edits(
        (("body mass", 0, 5.0),), (("ratio", "`body mass`/y"),), (("dose", "factor"),), (("dose", "2"),),
        ("`body mass` > 1",), (), "body mass", (("x", "body mass"), ("k", "dose")),
    )  # fmt: skip
    assert renamed.data.with_cell("body mass", 0, 2).edits.cells == ()


def test_renaming_back_restores_the_fingerprint():
    study = create_study("y ~ x + g")
    swapped = rename_levels(rename_columns(study, {"x": "y", "y": "x"}), "g", {"a": "b", "b": "a"})
    assert (swapped.models[0].formula, get_cells(swapped.data, "g")[:3]) == ("x ~ y + g", ["b", "a", "c"])
    assert swapped.data.fingerprint != study.data.fingerprint
    assert rename_levels(rename_columns(swapped, {"x": "y", "y": "x"}), "g", {"a": "b", "b": "a"}) == study


@pytest.mark.parametrize(
    ("new_names", "expected"),
    [({"x": "y"}, "already"), ({"x": " "}, "needs a name"), ({"q": "r"}, "no column"), ({"x": "pi"}, "constant"),
     ({"x": "."}, "every other"), ({"x": "u", "k": "u"}, "already")],
)  # fmt: skip
def test_invalid_column_name_is_rejected(new_names, expected):
    with pytest.raises(InputError, match=expected):
        rename_columns(create_study("y ~ I(pi * x)"), new_names)


@pytest.mark.parametrize(
    ("name", "new_levels", "expected"),
    [("x", {"2": "b"}, "not a factor"), ("g", {"z": "b"}, "no level"), ("g", {"a": ""}, "needs a name")],
)
def test_invalid_level_name_is_rejected(name, new_levels, expected):
    with pytest.raises(InputError, match=expected):
        rename_levels(create_study(), name, new_levels)


@pytest.mark.parametrize(
    ("before", "expected"),
    [
        ('I(g == "a")', 'I(g == "first")'),
        ('I("a" != lag(g))', 'I("first" != lag(g))'),
        ('I(g %in% c("a", "c"))', 'I(g %in% c("first", "c"))'),
        ('relevel(factor(g), ref = "a")', 'relevel(factor(g), ref = "first")'),
        ('ifelse(g == "a", "a", "z")', 'ifelse(g == "first", "a", "z")'),
        ('ifelse(x > 2, g, "a")', 'ifelse(x > 2, g, "first")'),
        ('I(other == "a")', 'I(other == "a")'),
    ],
)
def test_only_literals_that_are_levels_of_the_column_are_renamed(before, expected):
    assert rename_levels(create_study(f"y ~ {before}"), "g", {"a": "first"}).models[0].formula == f"y ~ {expected}"


def test_level_follows_through_a_computed_copy():
    data = build_dataset(**COLUMNS).with_computed("h", 'ifelse(x > 1, g, "low")').with_reference("h", "b")
    study = rename_levels(create_study(data=data.with_filter('h != "b" & h != "a"')), "h", {"a": "own"})
    renamed = rename_levels(study, "g", {"a": "A", "b": "B"}).data
    assert get_cells(renamed, "h") == ["own", "B", "low", "own", "B", "c", "low", "B"]
    assert (renamed.edits.filters, renamed.get_column("h").levels[0]) == (('h != "B" & h != "own"',), "B")
    assert renamed.with_computed("h", "g").with_filters([]).with_computed("h", None).edits.level_maps.keys() == {"g"}


def test_factor_made_from_numbers_keeps_its_reference_and_regains_its_numbers():
    data = build_dataset(**COLUMNS).with_cell("k", 0, 0).with_kind("k", "factor")
    renamed = rename_levels(create_study("y ~ I(k %in% 1:2)", data=data), "k", {"1": "low"})
    assert renamed.models[0].formula == 'y ~ I(k %in% c("low", "2"))'
    assert renamed.data.get_column("k").levels == ("0", "low", "2", "3")
    restored = renamed.data.with_cell("k", 1, "low").with_kind("k", "number")
    assert (get_cells(restored, "k")[:4], restored.edits.levels) == (["0", "1", "3", "1"], ())


def test_text_levels_renamed_to_numbers_convert():
    data = rename_levels(create_study(), "g", {"a": "10", "b": "20"}).data.with_kind("g", "number")
    assert get_cells(data, "g")[:3] == ["10", "20", ""]


def test_names_follow_through_settings():
    settings = {
        "structure.group": "g", "structure.time": "x", "fits.along": "x", "subsets.force": "x, log(x):g",
        "simulation.true_formula": "y ~ x", "fits.predict": "x=1, g=b; x=2, g=c",
        "prior_means": {"x": 1, "gb": 2, "log(x)": 3}, "priors": {"A": 2},
    }  # fmt: skip
    study = create_study("y ~ x + g", "y ~ log(x)", settings=settings)
    renamed = rename_levels(rename_columns(study, {"x": "auto", "g": "soil"}), "soil", {"b": "loam"})
    assert renamed.settings == {
        "structure.group": "soil", "structure.time": "`auto`", "fits.along": "auto",
        "subsets.force": "auto, log(auto):soil", "simulation.true_formula": "y ~ auto",
        "fits.predict": "auto=1, soil=loam; auto=2, soil=c",
        "prior_means": (("auto", 1), ("soilloam", 2), ("log(auto)", 3)), "priors": (("A", 2),),
    }  # fmt: skip
    assert renamed.data.index_choice.time_name == "auto"


def test_merge_drops_the_setting_of_a_removed_coefficient():
    study = create_study("y ~ x + g", settings={"prior_means": {"x": 1, "gb": 2, "gc": 3}})
    assert dict(rename_levels(study, "g", {"b": "a"}).settings["prior_means"]) == {"x": 1, "gc": 3}


@pytest.mark.parametrize(("text", "expected"), [("x,g\n1,a", 'x,h\n1,"p, q"'), ("x g\n1 a", "x\th\n1\tp, q")])
def test_names_follow_through_pasted_new_rows(text, expected):
    study = rename_levels(create_study(settings={"fits.predict": text}), "g", {"a": "p, q"})
    assert rename_columns(study, {"g": "h"}).settings["fits.predict"] == expected


def test_every_text_setting_is_rewritten_or_names_no_column():
    keys = {key for key, setting in SETTINGS.items() if type(setting) is TextSetting and not key.startswith("test")}
    assert keys - {"penalty", "fraction"} == TEXT_REWRITERS.keys()


@pytest.mark.parametrize("seed", range(20))
def test_random_edits_match_a_list_of_labels(seed):
    rng, name = random.Random(seed), "gk"[seed % 2]
    data = build_dataset(**COLUMNS).with_kind(name, "factor")
    expected = get_cells(data, name)
    for _ in range(12):
        if rng.random() < 0.4:
            row, level = rng.randrange(8), rng.choice("abcd1234")
            data, expected[row] = data.with_cell(name, row, level), level
        else:
            level_map = {level: rng.choice("abcd1234") for level in rng.choices(expected, k=2)}
            data = rename_levels(Study(data), name, level_map).data
            expected = [level_map.get(level, level) for level in expected]
        assert get_cells(data, name) == expected
    assert Dataset.from_json(data.source, data.name, {}, data.serialize_edits()) == data


def create_renamed_dataset():
    study = rename_levels(rename_columns(create_study(), {"x": "size", "g": "soil"}), "soil", {"a": "b", "c": "peat"})
    return study.data.with_cell("size", 1, 70).with_filter('soil != "peat"').with_weights("size")


def test_renamings_survive_a_reload():
    reloaded, notes = create_renamed_dataset().reload_source(build_table(**{k: v[::-1] for k, v in COLUMNS.items()}))
    assert (notes, get_cells(reloaded, "soil")[:3]) == ((), ["b", "b", "peat"])
    assert (get_cells(reloaded, "size")[6], reloaded.selection.row_count, reloaded.weights) == ("70", 6, "size")


def test_reload_drops_renamings_that_the_file_has_adopted():
    table = build_table(y=COLUMNS["y"], size=COLUMNS["x"], g=[level.replace("a", "b") for level in COLUMNS["g"]])
    reloaded, notes = create_renamed_dataset().reload_source(table)
    assert (reloaded.edits.names, reloaded.edits.levels) == ((("g", "soil"),), (("soil", "c", "peat"),))
    assert reloaded.weights == "size"
    assert str(notes[0]) == "The renaming of x to size was dropped: the file no longer has that column."
    assert str(notes[-1]) == "soil no longer has the level “a”, so its renaming was dropped."


def test_reload_drops_a_renaming_that_conflicts_with_a_new_column():
    reloaded, notes = create_renamed_dataset().reload_source(build_table(**COLUMNS, size=np.ones(8)))
    assert reloaded.edits.names == (("g", "soil"),)
    assert "size now means the file's column" in str(notes[0])


@pytest.mark.parametrize(
    ("formula", "condition", "expected"),
    [("y ~ x", "", []), ("y ~ . - g - h", "", []), ("y ~ x:g", "", ["g"]), ("y ~ h", "", ["g"]),
     ("y ~ x", 'g == "clay"', ["g"]), ("y ~ (", "", [])],
)  # fmt: skip
def test_similar_levels_are_reported_for_the_columns_in_use(formula, condition, expected):
    data = build_dataset(y=[1, 2, 3], x=[1, 2, 4], g=["clay", "clay", "Clay"]).with_computed("h", 'g == "clay"')
    study = create_study(formula, data=data.with_filter(condition))
    assert [similar.column_name for similar in collect_similar_levels(study)] == expected
    assert collect_similar_levels(merge_similar_levels(study, "g")) == ()
