"""Runs every analysis on one data set in different units, and compares what users would read."""

import itertools
import json
import re
from dataclasses import dataclass, replace

import numpy as np

from nnsel_gui.analysis.workspace import Workspace
from nnsel_gui.core.errors import InputError
from nnsel_gui.core.methods import METHODS
from nnsel_gui.core.progress import run_to_completion
from nnsel_gui.data.dataset import Dataset
from nnsel_gui.data.table import Column, Table
from nnsel_gui.presentation.figure import Figure
from nnsel_gui.presentation.figure_table import build_figure_table
from nnsel_gui.presentation.formatting import create_cell_formatter
from nnsel_gui.presentation.page import Page, ResultTable, Text
from nnsel_gui.presentation.registry import describe_state, serialize_state
from nnsel_gui.study.settings import SETTINGS
from nnsel_gui.study.study import Study

DRAW_COUNTS = {
    "tests.test_draws": 99,
    "quandt.quandt_draws": 19,
    "training.training_draws": 100,
    "simulation.draws": 100,
    "planning.point_draws": 10,
    "devezer.replicates": 10,
    "resampling.resamples": 99,
    "resampling.repeats": 2,
    "resampling.subsamples": 10,
}
INVARIANT_FORMATS = ("integer", "probability", "percent", "p_value", "bayes_factor")
NON_FINITE_PATTERN = re.compile(r"\b(nan|inf|infinity)\b|∞", re.IGNORECASE)
NUMBER_PATTERN = re.compile(r"[−-]?\d+([,.]\d+)*( × 10[⁻⁰¹²³⁴⁵⁶⁷⁸⁹]+|e[-+]?\d+)?")


@dataclass(frozen=True)
class Case:
    """y = 2 + 3x + noise · e, after which each variable v becomes scale · (v + offset)."""

    formulas: tuple[str, ...] = ("y ~ x", "y ~ z + u", "y ~ x + z")
    noise: float = 1.0
    x_scale: float = 1.0
    y_scale: float = 1.0
    x_offset: float = 0.0
    y_offset: float = 0.0
    weight_scale: float | None = None  # None for an unweighted fit
    row_count: int = 24
    seed: int = 0
    settings: tuple[tuple[str, object], ...] = ()

    def reset_scales(self):
        return replace(self, x_scale=1.0, y_scale=1.0, weight_scale=self.weight_scale and 1.0)

    def build_workspace(self):
        rng = np.random.default_rng(self.seed)
        x, z, u, errors = rng.normal(size=(4, self.row_count))
        predictors = {"x": x, "z": z + x / 2, "u": u}
        values = {name: self.x_scale * (v + self.x_offset) for name, v in predictors.items()}
        new_row = ", ".join(f"{name}={float(v[:2].mean())!r}" for name, v in values.items())
        values["y"] = self.y_scale * (2 + 3 * x + self.noise * errors + self.y_offset)
        values["w"] = (self.weight_scale or 1) * rng.uniform(0.5, 2, self.row_count)
        data = Dataset(Table(tuple(itertools.starmap(Column, values.items()))), "data")
        study = Study(data.with_weights("w") if self.weight_scale else data)
        study = study.with_models_added(*self.formulas)
        for key, value in (*DRAW_COUNTS.items(), ("fits.predict", new_row), *self.settings):
            study = study.with_setting(SETTINGS[key], value)
        return Workspace(study)


def compute_page(analysis, workspace):
    """Return the page, or one that holds the message of a refusal. Also exercises the JSON."""
    try:
        result = run_to_completion(analysis.iter_steps(workspace))
    except InputError as error:
        return Page((Text(str(error)),))
    json.dumps(
        serialize_state(analysis, result, workspace), default=lambda value: getattr(value, "tolist", value.__str__)()
    )
    return describe_state(analysis, result, workspace)


def collect_texts(page):
    """Yield every string that the page shows, including the tables behind its figures."""
    for block in page.blocks:
        if isinstance(block, Text):
            yield block.text
            continue
        table = build_figure_table(block) if isinstance(block, Figure) else block
        yield from (table.title, table.caption)
        for column in table.columns:
            yield from (column.title, column.help, *column.notes.values())
            rows = range(min(table.row_count, 30))
            yield from map(create_cell_formatter(column), rows)
            present_rows = (row for row in rows[:3] if column.get_value(row) is not None)
            for working in filter(None, map(column.get_calculation, present_rows)):
                formula = METHODS[working.method].formula
                # A NaN marks an absent symbol, which the window leaves unsubstituted.
                shown = (v for k, v in working.numbers.items() if f"«{k}»" in formula)
                yield from (str(value) for value in shown if str(value) != "nan")


def assert_finite_texts(page):
    texts = [text for text in collect_texts(page) if NON_FINITE_PATTERN.search(str(text))]
    assert not texts, texts


def assert_equivalent_pages(page, expected_page, case, tolerance):
    """Assert that `page`, of `case`, differs from its page at unit scale only by the units."""
    assert _mask_sentences(page) == _mask_sentences(expected_page)
    for table, expected_table in zip(page.blocks, expected_page.blocks, strict=True):
        if not isinstance(table, ResultTable):
            continue
        for column, expected in zip(table.columns, expected_table.columns, strict=True):
            label = f"{table.id}: {column.title}: {column.values} against {expected.values}"
            assert list(column.best_rows) == list(expected.best_rows), label
            assert column.notes.keys() == expected.notes.keys(), label
            if column.format == "text":
                assert _mask_cells(column) == _mask_cells(expected), label
                continue
            values, expected_values = (np.array(c.values, float) for c in (column, expected))
            matches = np.isclose(values, expected_values, tolerance, tolerance, equal_nan=True)
            if column.format not in INVARIANT_FORMATS:
                matches |= _is_rescaled(values, expected_values, case, tolerance)
            assert matches.all(), label


def _mask_sentences(page):
    texts = (block.text if isinstance(block, Text) else block.id for block in page.blocks)
    return [NUMBER_PATTERN.sub("#", str(text)) for text in texts]


def _mask_cells(column):
    return [NUMBER_PATTERN.sub("#", str(value)) for value in column.values]


def _is_rescaled(values, expected, case, tolerance):
    """Return which `values` are `expected` times powers of the scales, or plus their logs."""
    log_x, log_y = np.log([case.x_scale, case.y_scale])
    matches = np.zeros(len(values), bool)
    with np.errstate(all="ignore"):
        log_ratios = np.log(np.abs(values)) - np.log(np.abs(expected))
        for x_power, y_power in itertools.product((-2, -1, 0, 1), (0, 0.5, 1, 2)):
            matches |= np.abs(log_ratios - x_power * log_x - y_power * log_y) <= tolerance
        matches &= np.sign(values) == np.sign(expected)
        # Log densities and deviances, of all the rows or of those outside a training sample.
        if log_y:
            multiples = (values - expected) / log_y
            matches |= np.abs(multiples - multiples.round()) * abs(log_y) <= 100 * tolerance
    return matches
