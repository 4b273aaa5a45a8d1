"""Resampling under the structure of the rows."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import nnsel_gui
from nnsel_gui.analysis.resampling.scheme import select_scheme
from nnsel_gui.core.resampling.scheme import build_block_codes
from tests.benchmarks.designs import DESIGNS, NESTED_FORMULAS, build_workspace

PAGES = ["stability", "cross_validation", "confidence_set"]
FEW_DRAWS = {"subsamples": 40, "resamples": 199, "repeats": 2}


def generate_frame(key):
    return DESIGNS[key].generate(np.random.default_rng(0))


@pytest.mark.parametrize(
    ("key", "formulas", "keywords"),
    [
        ("classes", NESTED_FORMULAS, {}),
        ("classes", ("y ~ x", "y ~ x + school"), {"group": "school"}),
        ("firms", ("y ~ x", "y ~ x + firm"), {}),
        ("placebo", DESIGNS["placebo"].formulas, {}),
        ("dated_walks", NESTED_FORMULAS, {}),
    ],
)
def test_row_order_changes_nothing(key, formulas, keywords):
    frame = generate_frame(key)[7:]  # so that the groups' sizes differ
    first, second = (
        nnsel_gui.compare(rows, formulas, show=PAGES, **FEW_DRAWS, **keywords)
        for rows in (frame, frame.sample(frac=1, random_state=1))
    )
    assert_allclose(first["stability"]["wins"]["aic"], second["stability"]["wins"]["aic"])
    assert_allclose(first["cross_validation"]["mse"], second["cross_validation"]["mse"])
    assert_allclose(first["confidence_set"]["p"], second["confidence_set"]["p"])


@pytest.mark.parametrize("has_dummies", [False, True])
def test_one_fold_for_each_group_equals_refitting_without_it(has_dummies):
    frame = generate_frame("classes")[7:]
    formulas = [f"y ~ {terms}" + " + school" * has_dummies for terms in ("x", "I(x^2)")]
    result = nnsel_gui.compare(frame, formulas, show=PAGES[1:], group="school", folds=1000, resamples=99)
    values = frame[["y", "x"]] - has_dummies * frame.groupby("school")[["y", "x"]].transform("mean")
    squares = []
    for school in frame.school.unique():
        train, test = values[frame.school != school], values[frame.school == school]
        squares.extend((test.y - np.polyval(np.polyfit(train.x, train.y, 1), test.x)) ** 2)
    assert (result["cross_validation"]["folds"], result["cross_validation"]["group"]) == (20, "school")
    assert_allclose([result["cross_validation"]["mse"][0], result["confidence_set"]["loss"][0]], np.mean(squares))


def test_disputed_dummies_are_judged_on_blocks_within_each_unit():
    workspace = build_workspace(generate_frame("firms"), ("y ~ x", "y ~ x + firm"))
    scheme, firms = select_scheme(workspace), workspace.structure.rows.group_codes
    assert not scheme.is_grouped
    assert np.array_equal(scheme.unit_codes, 3 * firms + np.tile([0, 0, 0, 0, 1, 1, 1, 2, 2, 2], 50))


def test_series_shorter_than_a_block_is_one_block():
    assert build_block_codes(np.array([0, 1, 0, 1, 1, 1, 1, 1, 0]), 3).tolist() == [0, 0, 1, 1, 1, 2, 2, 2, 3]


def test_spurious_regression_is_not_stable_or_a_better_predictor():
    result = nnsel_gui.compare(generate_frame("drifts"), NESTED_FORMULAS, show=PAGES, **FEW_DRAWS)
    assert result["stability"]["wins"]["bic"][0] > 0.7
    assert result["cross_validation"]["mse"] == pytest.approx([1, 1], abs=0.4)  # the one-step error's variance
    assert 0 in result["confidence_set"]["members"]


def test_saturated_model_is_left_out_of_a_whitened_confidence_set():
    formulas = [*NESTED_FORMULAS, "y ~ factor(z)"]
    result = nnsel_gui.compare(generate_frame("ar1")[:20], formulas, show=PAGES[2], error_model="ar1", resamples=99)
    assert [p is None for p in result["confidence_set"]["p"]] == [False, False, True]
