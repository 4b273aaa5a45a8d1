"""A report with every kind of block, and names that each format could mistake for markup."""

from dataclasses import replace

import numpy as np

from nnsel_gui.analysis.registry import ANALYSES
from nnsel_gui.presentation.page import Page, ResultTable, TableColumn, Text
from nnsel_gui.presentation.report import Report, ReportSection
from nnsel_gui.study.common_settings import SEED
from nnsel_gui.study.study import Study
from tests.plots.sample_figures import SPECIAL_NAMES, make_convergence_figure

MARKUP = r"\input{x} $^~#[1] *b* |c| <b>d</b> &amp; `e` {{7*7}}"

TABLE = ResultTable(
    "scores",
    "Scores of a<b",
    (
        TableColumn("Name", SPECIAL_NAMES, "text", notes={0: "y ~ x"}),
        TableColumn("=1+1", [-1234.56789012, 2500.25, np.nan, 1000.0], best_rows=[0], notes={2: MARKUP}),
        TableColumn("Share", [0.5, 0.25, 0.125, 0.125], "probability", errors=[0.01] * 4),
        TableColumn("Factor", [0.0, np.log(20), 1089 * np.log(10), None], "bayes_factor"),
        TableColumn("p", [1e-9, 0.03, 0.5, 1.0], "p_value"),
    ),
    "A caption.",
)


def make_matrix_table(size):
    names = [f"M{index}" for index in range(size)]
    columns = (TableColumn(name, np.arange(size) + index / 1000) for index, name in enumerate(names))
    return ResultTable("matrix", "Matrix", (TableColumn("Model", names, "text"), *columns))


def make_report(*blocks):
    study = Study().with_models_added("y ~ x", "y ~ `50%_&`").with_setting(SEED, 4711)
    section = ReportSection(ANALYSES["criteria"], Page(blocks, ("aic", "hannan_quinn")))
    return Report("50%_& a<b", study, (section,), "40 of 42 rows used.")


def make_markup_report():
    texts = Text("=1+1 wins, with σ̂² ≤ 10⁻⁴.", "verdict"), Text(MARKUP), Text("A\x00B", "caution")
    return make_report(*texts, TABLE, replace(make_convergence_figure(2, 30), title="Plot of 50%_&"))
