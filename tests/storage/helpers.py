"""Sample studies and pages, and a conversion for comparing them after a round trip."""

from dataclasses import fields, is_dataclass, replace

import numpy as np
from hypothesis import strategies as st

from nnsel_gui.core.errors import InputError
from nnsel_gui.data.dataset import Dataset
from nnsel_gui.data.table import Column, Table
from nnsel_gui.i18n import Message
from nnsel_gui.presentation.figure import Axis, Figure, HeatMap, Line, Rule
from nnsel_gui.presentation.page import Calculation, Page, ResultTable, TableColumn, Text
from nnsel_gui.study.common_settings import SEED
from nnsel_gui.study.study import Study

PAGE = Page(
    (
        Text("A wins in a<b of 体重.", "verdict"),
        ResultTable(
            "wins",
            "Wins",
            (
                TableColumn("Model", ["A", "B"], "text", colours=[0, None]),
                TableColumn(
                    "Share",
                    np.array([0.75, np.nan]),
                    notes={1: "no draws"},
                    errors=[0.01, float("inf")],
                    calculation=Calculation("aic", {"n": np.int64(3), "k": np.arange(2)}),
                ),
            ),
        ),
        Figure(
            "path",
            "Convergence",
            Axis("Draws", log=True, categories=("A", "B"), limits=(1, 10.5)),
            Axis("Share", categories=("A", "B", "C")),
            (Line(np.arange(3.0)[::-1], [1, 2, 3], colour=1), HeatMap(np.eye(2, 3).T), Rule("y", 1)),
        ),
    ),
    ("aic",),
)


def create_small_study():
    columns = (
        Column("y", np.array([1.5, -0.0, np.nan, 1e300]), issue="Row 3.", invalid_cells={2: "n.d."}),
        Column("x", np.array([1.0, 2, 3, 4])),
        Column("g 王", np.array([1, 0, -1, 1], np.int32), "factor", ("b", "a")),
        Column("day", np.array([0.5, 1, 2, 19000]), "date"),
    )
    return Study(Dataset(Table(columns, "sample"), "trial", {"path": "trial.csv", "options": {}}))


def to_comparable(value):
    """Convert a page or table to built-in values that can be compared with ==."""
    if isinstance(value, Message):
        return str(value)
    if is_dataclass(value):
        return type(value), [to_comparable(getattr(value, field.name)) for field in fields(value)]
    if isinstance(value, np.ndarray | np.generic):
        return to_comparable(value.tolist())
    if isinstance(value, dict):
        return {key: to_comparable(item) for key, item in value.items()}
    if isinstance(value, list | tuple | range):
        return list(map(to_comparable, value))
    return repr(value) if isinstance(value, float) else value


def _build_data_edit_strategy(method, *arguments):
    return st.tuples(*arguments).map(
        lambda values: lambda study: replace(study, data=getattr(study.data, method)(*values))
    )


_ROW_INDICES = st.integers(0, 3)
EDITS = st.one_of(
    _build_data_edit_strategy("with_cell", st.just("y"), _ROW_INDICES, st.floats(allow_infinity=False)),
    _build_data_edit_strategy("with_cell", st.just("g 王"), _ROW_INDICES, st.text(max_size=4)),
    _build_data_edit_strategy("with_rows_excluded", st.lists(_ROW_INDICES, max_size=2)),
    _build_data_edit_strategy("with_computed", st.just("z"), st.sampled_from(["x^2", "log(x)", None])),
    _build_data_edit_strategy("with_kind", st.just("x"), st.sampled_from(["factor", "number"])),
    _build_data_edit_strategy("with_reference", st.just("g 王"), st.sampled_from("ab")),
    _build_data_edit_strategy("with_filter", st.just("x > 1")),
    _build_data_edit_strategy("with_weights", st.sampled_from(["x", None])),
    st.text(max_size=8).map(lambda formula: lambda study: study.with_models_added(formula)),
    st.just(lambda study: study.with_model(0, None) if study.models else study),
    st.integers(0, 10**9).map(lambda seed: lambda study: study.with_setting(SEED, seed)),
)


def try_apply_edit(study, edit):
    try:
        return edit(study)
    except InputError:
        return study
