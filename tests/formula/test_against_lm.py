"""Formulas against R 4.2.2's lm() and predict(). lm_reference.R made the data and the numbers."""

import json
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

from nnsel_gui.core.linear_model.comparison import Comparison
from nnsel_gui.data.dataset import Dataset
from nnsel_gui.data.table import Table
from nnsel_gui.formula.formula import parse_formula
from nnsel_gui.readers import read_table
from tests.data.tables import build_test_sample, compare_formulas

TEST_DIRECTORY = Path(__file__).parent
CASES = json.loads((TEST_DIRECTORY / "lm_reference.json").read_text(encoding="utf-8"))
each_case = pytest.mark.parametrize("case", CASES, ids=[case["formula"] for case in CASES])


@cache
def load_rows(start, stop):
    columns = read_table(TEST_DIRECTORY / "lm_data.csv").columns
    return Table(tuple(replace(c, values=c.values[start:stop]) for c in columns))


def load_training_data():
    return Dataset(load_rows(0, 60), "lm")


def normalize_label(label):
    return label.replace(" ", "").replace("`", "").replace("'", '"').replace("1e-3", "0.001")


@each_case
def test_fit_and_predictions_match_r(case):
    sample = build_test_sample(load_training_data(), case["formula"])
    design, fit = sample.designs[0], Comparison(sample.designs).fits[0]
    is_estimated = [value is not None for value in case["coefficients"]]

    assert (fit.n, fit.p) == (case["n"], case["rank"])
    assert_allclose(fit.rss, case["rss"], rtol=1e-9)
    labels = np.array(case["labels"])[is_estimated]
    assert list(map(normalize_label, fit.labels)) == list(map(normalize_label, labels))
    assert_allclose(fit.coefficients, np.array(case["coefficients"], float)[is_estimated], rtol=1e-7)

    new_data = Dataset(load_rows(60, 66), "later").with_cells([("x", 4, 0.5), ("x", 5, 11.0)])
    new_design = sample.design_specs[0].build_design(new_data.table)
    columns = [np.ones(6)] * design.has_intercept + [new_design.columns[index] for index in fit.independent_columns]
    predictions = fit.coefficients @ columns + (0 if new_design.offset is None else new_design.offset)
    assert_allclose(predictions, np.array(case["predictions"], float), rtol=1e-8)


@each_case
def test_canonical_formula_gives_same_model(case):
    data = load_training_data()
    formula = parse_formula(case["formula"], data.table.by_name)

    assert parse_formula(formula.text, data.table.by_name) == formula
    assert_allclose(compare_formulas(data, formula.text).fits[0].rss, case["rss"], rtol=1e-9)
