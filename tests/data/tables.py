"""Small data sets for the tests of formulas and edits."""

import math

import numpy as np

from nnsel_gui.core.linear_model.comparison import Comparison
from nnsel_gui.data.dataset import Dataset
from nnsel_gui.data.table import Column, Table, describe_invalid_cells
from nnsel_gui.formula.sample import build_sample
from nnsel_gui.readers import read_table
from tests.support import INPUTS_DIRECTORY

NA = math.nan


def build_column(name, cells):
    """Text makes a factor, with None for missing. Text among numbers is an invalid cell."""
    if isinstance(cells, Column):
        return cells
    if isinstance(cells, np.ndarray):
        return Column(name, cells.astype(float))
    text_cells = {row: cell for row, cell in enumerate(cells) if isinstance(cell, str)}
    if text_cells and all(isinstance(cell, str | None) for cell in cells):
        levels = tuple(sorted(set(text_cells.values())))
        codes = [-1 if cell is None else levels.index(cell) for cell in cells]
        return Column(name, np.array(codes, np.int32), "factor", levels)
    values = np.array([NA if row in text_cells else cell for row, cell in enumerate(cells)], float)
    return Column(
        name, values, issue=describe_invalid_cells(name, text_cells) if text_cells else "", invalid_cells=text_cells
    )


def build_table(**columns):
    return Table(tuple(build_column(name, cells) for name, cells in columns.items()))


def build_dataset(**columns):
    return Dataset(build_table(**columns), "test")


def load_plain_dataset():
    return Dataset(read_table(INPUTS_DIRECTORY / "plain.csv"), "plain")


def build_test_sample(data, *formulas):
    return build_sample(data, {f"M{index}": formula for index, formula in enumerate(formulas)})


def compare_formulas(data, *formulas):
    sample = build_test_sample(data, *formulas)
    return Comparison(sample.designs, sample.weights, sample.rows)
