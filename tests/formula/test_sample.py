import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from nnsel_gui.core.errors import InputError
from nnsel_gui.data.selection import DroppedRows
from nnsel_gui.data.table import Column
from tests.data.tables import NA, build_dataset, build_table, build_test_sample, compare_formulas, load_plain_dataset


def capture_error(data, *formulas):
    with pytest.raises(InputError) as error_info:
        build_test_sample(data, *formulas)
    return error_info.value


def test_every_model_uses_the_rows_that_are_complete_for_all():
    data = load_plain_dataset().with_cells([("z", 2, None), ("z", 5, None), ("w", 0, None)])
    sample = build_test_sample(data, "y ~ x", "y ~ z")
    assert sample.dropped_rows == (DroppedRows("missing", "z", 2),)
    assert sample.rows.tolist() == [0, 1, 3, 4, 6, 7, 8, 9, 10, 11]
    assert_array_equal(sample.designs[0].columns[0], sample.rows + 1)


def test_the_note_gives_every_cause():
    data = load_plain_dataset().with_cells([("z", 2, None), ("z", 11, None), ("w", 4, 0)]).with_weights("w")
    sample = build_test_sample(data.with_rows_excluded([7]).with_filter("x < 11"), "y ~ z + lag(x)")
    assert str(sample.note) == (
        "6 of 12 rows used. 1 row is excluded. 2 rows are filtered out. 1 row has zero weight. "
        "1 row is dropped because z is missing. 1 row is lost to lag(x)."
    )
    assert sample.weights.tolist() == [2, 3, 2, 1, 2, 3]


@given(st.integers(0, 2**32))
def test_dropped_and_used_rows_sum_to_total(seed):
    rng = np.random.default_rng(seed)
    cells = np.where(rng.random((9, 60)) < 0.04, NA, rng.normal(size=(9, 60)))
    excluded = rng.choice(60, 3)
    data = build_dataset(**dict(zip("yabcdefgh", cells, strict=True))).with_rows_excluded(excluded)
    sample = build_test_sample(data.with_filter("h > -1"), "y ~ a + b:c", "y ~ d + e + f + lag(g)")

    complete = ~np.isnan(cells[:7]).any(axis=0) & (cells[8] > -1)
    complete &= np.append(False, ~np.isnan(cells[7, :-1]))
    complete[excluded] = False
    assert_array_equal(sample.rows, np.flatnonzero(complete))
    assert sum(dropped.count for dropped in sample.dropped_rows) == 60 - complete.sum()


def test_the_note_merges_causes_beyond_the_fifth():
    cells = np.where(np.eye(8, 10), NA, np.arange(10.0))
    data = build_dataset(y=np.arange(10.0), **dict(zip("abcdefgh", cells, strict=True)))
    assert str(build_test_sample(data, "y ~ .").note).endswith("e is missing. 3 more rows are incomplete.")


def test_removed_term_drops_no_rows():
    assert len(build_test_sample(load_plain_dataset().with_cell("z", 0, None), "y ~ . - z").rows) == 12


def test_lags_are_computed_before_rows_are_dropped():
    sample = build_test_sample(load_plain_dataset().with_filter("x %% 2 == 0"), "y ~ lag(x) + diff(z)")
    lagged, differenced = sample.designs[0].columns
    assert lagged.tolist() == [1, 3, 5, 7, 9, 11]
    assert differenced.tolist() == [-1, -1, -2, 4, 4, 4]


def test_levels_knots_and_means_come_from_the_rows_in_use():
    data = load_plain_dataset().with_cell("z", 11, None).with_filter("g != 'a'")
    formula = "y ~ g + ns(x, 2) + scale(w) + I(x - mean(x)):z"
    sample = build_test_sample(data, formula)
    subset = {c.name: Column(c.name, c.values[sample.rows], c.kind, c.levels) for c in data.table.columns}
    subset_sample = build_test_sample(build_dataset(**subset), formula)
    assert sample.designs[0].labels[0] == "gc"
    assert_allclose(sample.designs[0].columns, subset_sample.designs[0].columns, rtol=1e-13)


def test_models_share_their_arrays():
    data = load_plain_dataset()
    first, second = build_test_sample(
        data, "log(y) ~ x + x:g + offset(z) + log(w)", "I(log(y)) ~ log( w ) + offset(z) + g:x"
    ).designs
    assert first.response is second.response
    assert first.offset is second.offset
    assert first.columns[0] is data.get_column("x").values
    assert len(set(map(id, first.columns)) & set(map(id, second.columns))) == 3


def test_terms_record_columns_and_variables():
    terms = build_test_sample(load_plain_dataset(), "y ~ log(x) * g").designs[0].terms
    assert [(term.label, term.columns) for term in terms] == [
        ("log(x)", (0,)), ("g", (1, 2)), ("g:log(x)", (3, 4)),
    ]  # fmt: skip
    assert terms[2].components == {"g", "log(x)"}


def test_labels_are_verbatim_and_unique():
    data = build_dataset(**{"y": [1, 2, 4, 3], "a<b": [1, 5, 2, 2], "x": list("0101"), "x1": [4, 1, 1, 0]})
    assert build_test_sample(data, "y ~ `a<b` + x + x1").designs[0].labels == ("a<b", "x[1]", "x1")


def test_no_fit_depends_on_the_reference_level():
    """R's does here, because it takes x:z to span x."""
    fits = [compare_formulas(load_plain_dataset().with_reference("g", g), "y ~ x:z + x:g").fits[0] for g in "abc"]
    assert [fit.p for fit in fits] == [5, 5, 5]
    assert_allclose([fit.rss for fit in fits], fits[0].rss)


def test_undefined_transform_reports_rows_and_model():
    error = capture_error(load_plain_dataset(), "y ~ x", "y ~ exp(log(z - 2))")
    assert (str(error), error.model) == ("log(z - 2) is undefined on rows 1 and 2.", 1)


def test_an_undefined_transform_is_no_error_on_rows_that_are_not_used():
    data = load_plain_dataset().with_rows_excluded([0]).with_cell("x", 1, None)
    assert len(build_test_sample(data, "y ~ x", "y ~ log(z - 2)").rows) == 10


def test_invalid_cell_fails_only_dependent_models():
    data = build_dataset(y=[1, 2, 4, 3], x=[1, "n/k", 2, 5], z=[1, 2, 3, 5])
    assert len(build_test_sample(data, "y ~ z").rows) == 4
    for formula in ("y ~ x", "y ~ ifelse(is.na(x), 0, x)", "y ~ lag(x)"):
        assert "row 2 has “n/k”" in str(capture_error(data, formula))
    assert len(build_test_sample(data.with_rows_excluded([1]), "y ~ x").rows) == 3


@pytest.mark.parametrize(("formula", "message"), [
    ("log(y) ~ y", "is the response"), ("y ~ x:I(y^2)", "is the response"),
    ("y ~ diff(y)", "is the response"), ("y ~ ly", "is the response"), ("g ~ x", "is a factor"),
    ("poly(y, 2) ~ x", "several columns"), ("z ~ x", "one uses y and another z"),
    ("y ~ 0", "neither an intercept"), ("y ~ factor(x > 0 & z > 0):one", "needs two levels"),
    ("y ~ poly(w, 3)", "4 distinct values"), ("y ~ bs(x, df = 2)", "from 3 to"),
    ("y ~ ns(x, knots = 50)", "not inside the range"), ("y ~ ns(w, 6)", "Lower df"),
    ("y ~ scale(0 * x)", "undefined"), ("y ~ offset(g)", "is a factor"),
    ("y ~ I(1e200 * x):I(1e200 * z)", "overflows"),
])  # fmt: skip
def test_invalid_model_error_has_model_index(formula, message):
    data = load_plain_dataset().with_computed("ly", "log(y)").with_computed("one", "'same'")
    error = capture_error(data, "y ~ x", formula)
    assert message in str(error)
    assert error.model == 1


def test_empty_sample_reports_cause():
    assert "12 rows are lost to lag(x, 12)" in str(capture_error(load_plain_dataset(), "y ~ lag(x, 12)"))


def test_infinite_cells_are_reported():
    data = build_dataset(y=[1, 2, 4], x=[1, np.inf, 2])
    assert str(capture_error(data, "y ~ x")) == "x is infinite on row 2."


@pytest.mark.parametrize(("formula", "message"), [
    ("y ~ id", "id alone needs 499,999"), ("y ~ factor(x)", "500,000 distinct values"),
    ("y ~ g:factor(x %% 50)", "at most 2,000 columns"), ("y ~ g", "200,000,000 cells"),
    ("y ~ bs(x, 1500)", "200,000,000 cells"),
    ("y ~ " + " + ".join(f"I(x + {index})" for index in range(500)), "200,000,000 cells"),
], ids=range(6))  # fmt: skip
def test_limits_are_checked_before_allocation(formula, message, large_dataset):
    tracemalloc.start()
    try:
        assert message in str(capture_error(large_dataset, formula))
        assert tracemalloc.get_traced_memory()[1] < 60e6
    finally:
        tracemalloc.stop()


@pytest.fixture(scope="module")
def large_dataset():
    rows = np.arange(500_000, dtype=np.int32)
    names = tuple(map(str, range(len(rows))))
    id_column, group_column = (Column("id", rows, "factor", names), Column("g", rows % 500, "factor", names[:500]))
    return build_dataset(y=rows % 7, x=rows, id=id_column, g=group_column)


def test_new_rows_require_only_source_columns():
    data = load_plain_dataset().with_computed("centred", "x - mean(x)").with_kind("w", "factor")
    spec = build_test_sample(data, "log(y) ~ centred + w + offset(z)").design_specs[0]
    assert (set(spec.predictors), spec.response_columns) == ({"x", "w", "z"}, ("y",))

    new_design = spec.build_design(build_table(x=[7.5, NA], w=[3, NA], z=[1, 2]))
    assert_array_equal(new_design.columns, [[1, NA], [0, NA], [1, NA]])
    assert new_design.offset.tolist() == [1, 2]


def test_new_rows_accept_explicit_lag():
    spec = build_test_sample(load_plain_dataset(), "y ~ lag(y)").design_specs[0]
    assert spec.build_design(build_table(**{"lag(y)": [5]})).columns[0].tolist() == [5]


@pytest.mark.parametrize(("cells", "message"), [
    ({"x": [1], "g": ["d"]}, "no level “d”"), ({"x": ["ten"], "g": ["a"]}, "“ten”"),
    ({"g": ["a"]}, "no column “x”"), ({"x": [0], "g": ["a"]}, "undefined on row 1"),
])  # fmt: skip
def test_invalid_new_rows_are_rejected(cells, message):
    with pytest.raises(InputError, match=message):
        build_test_sample(load_plain_dataset(), "y ~ log(x) + g").design_specs[0].build_design(
            build_table(**cells), strict=True
        )
