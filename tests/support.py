"""Paths, loaders and builders that several test packages use."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np

from nnsel_gui.core.linear_model.comparison import Comparison
from nnsel_gui.core.linear_model.design import Design, Response, Term

TESTS_DIRECTORY = Path(__file__).parent
EXAMPLES_DIRECTORY = TESTS_DIRECTORY.parent / "resources" / "examples"
INPUTS_DIRECTORY = TESTS_DIRECTORY / "inputs"
REFERENCE_NAMES = ("radiata_pine", "hald", "consumption", "house_prices", "swiss")


def load_reference(name):
    return json.loads((TESTS_DIRECTORY / "reference" / f"{name}.json").read_text(encoding="utf-8"))


def run_headless(*arguments):
    display_variables = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    environment = {name: value for name, value in os.environ.items() if name not in display_variables}
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, env=environment, cwd=TESTS_DIRECTORY.parent, capture_output=True, encoding="utf-8")


def compare_arrays(y, *matrices, weights=None, intercept=True):
    """Build a comparison of models given as n × p matrices, without their intercepts."""
    response = Response("y", np.asarray(y, dtype=float))
    designs = []
    for model_index, matrix in enumerate(matrices):
        columns = tuple(np.array(matrix, dtype=float).reshape(len(y), -1).T.copy())
        labels = tuple(f"x{model_index}_{i}" for i in range(len(columns)))
        terms = tuple(Term(label, (i,), frozenset([label])) for i, label in enumerate(labels))
        designs.append(Design(f"M{model_index}", response, columns, labels, intercept, terms))
    return Comparison(designs, weights)


def load_study(path, *formulas):
    from nnsel_gui.data.dataset import Dataset
    from nnsel_gui.readers import read_table
    from nnsel_gui.study.study import Study

    return Study(Dataset(read_table(Path(path)), Path(path).stem)).with_models_added(*formulas)


def load_reference_workspace(name):
    from nnsel_gui.analysis.workspace import Workspace

    case = load_reference(name)
    return Workspace(load_study(EXAMPLES_DIRECTORY / case["data"], *case["formulas"]))
