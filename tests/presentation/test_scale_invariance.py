"""Every page, across noise levels and across the units of the predictors and the response."""

from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from PySide6.QtCore import QSizeF

from nnsel_gui.analysis.registry import ANALYSES
from nnsel_gui.analysis.selection import select_analyses
from nnsel_gui.analysis.workspace import Workspace
from nnsel_gui.core.errors import InputError
from nnsel_gui.core.mixtures.exponential import ExponentialMixture
from nnsel_gui.core.progress import run_to_completion
from nnsel_gui.plots.drawing import draw_figure
from nnsel_gui.plots.theme import Theme
from nnsel_gui.presentation.execution import run_analyses
from nnsel_gui.presentation.figure import Figure
from nnsel_gui.storage.loading import iter_load_steps
from tests.presentation.helpers import get_block
from tests.presentation.scale_support import Case, assert_equivalent_pages, assert_finite_texts, compute_page
from tests.support import compare_arrays

NON_NESTED = ("y ~ x + u", "y ~ x + z")  # both contain the true model
ROBUST_SETTINGS = (
    ("fits.standard_errors", "hc3"),
    ("tests.covariance", "hc3"),
    ("criteria.all_criteria", True),
    ("bayes.all_bayes_factors", True),
    ("prior_precisions", "(Intercept)=2"),
)
SERIAL_SETTINGS = (("fits.standard_errors", "newey_west"), ("tests.covariance", "newey_west"))
SCALED_CASES = [
    Case(x_scale=1e160),
    Case(x_scale=1e-200, settings=ROBUST_SETTINGS),
    Case(y_scale=1e140, x_scale=1e160, weight_scale=1e-200),
    Case(y_scale=1e-135, x_scale=1e-200, x_offset=1e6, y_offset=1e6),
    Case(NON_NESTED, y_scale=1e135, row_count=260, settings=ROBUST_SETTINGS),
    Case(NON_NESTED, y_scale=1e-100, row_count=260, settings=SERIAL_SETTINGS),
    Case(("y ~ poly(x, 2)", "y ~ ns(z, 3)", "y ~ scale(x) + bs(u, 4)"), x_scale=1e-200),
    Case(("y ~ x + lag(y)", "y ~ 0 + z"), x_scale=1e160, y_scale=1e40),
    Case(("y ~ x", "I(y / 10) ~ x + u"), y_scale=1e40, y_offset=1e4),
    Case(noise=1e3, x_scale=1e-200, y_scale=1e-20),
    Case(noise=1e-6, x_scale=1e160, y_scale=1e100),
]
NOISE_LEVELS = (0, 1e-16, 1e-14, 1e-13, 1e-12, 1e-10, 1e-8, 1e-4)


@cache
def compute_pages(case):
    workspace = case.build_workspace()
    # Devezer's experiment reads no data, and Quandt's mixture takes seconds on many rows.
    is_skipped = {"devezer": case != Case(), "quandt": case.row_count > Case.row_count}
    analysis_ids = [key for key in ANALYSES if not is_skipped.get(key)]
    return {key: compute_page(ANALYSES[key], workspace) for key in analysis_ids}


@pytest.mark.parametrize("case", SCALED_CASES)
def test_units_change_no_decision_and_no_invariant_result(case, qapp):
    expected_pages = compute_pages(case.reset_scales())
    assert get_block(expected_pages["criteria"], "criteria")  # the comparison is not of two refusals
    for key, page in compute_pages(case).items():
        assert_finite_texts(page)
        assert_equivalent_pages(page, expected_pages[key], case, tolerance=1e-5)
        for figure in (each for each in page.blocks if isinstance(each, Figure)):
            draw_figure(figure, QSizeF(480, 300), Theme.create_for_print())


@pytest.mark.parametrize("noise", NOISE_LEVELS)
def test_every_page_has_a_finite_result_at_any_noise_level(noise):
    x_scale, y_scale = np.random.default_rng(NOISE_LEVELS.index(noise)).choice(
        [(1, 1), (1e160, 1e140), (1e-200, 1e-120), (1e-200, 1)]
    )
    for page in compute_pages(Case(noise=noise, x_scale=x_scale, y_scale=y_scale)).values():
        assert_finite_texts(page)


@pytest.mark.parametrize(
    "case",
    [
        Case(y_scale=1e160),
        Case(y_scale=1e-200),
        Case(y_scale=1e-140, noise=1e-10),
        Case(x_scale=1e-200, y_scale=1e140),
        Case(x_scale=1e160, y_scale=1e-140),
        Case(x_scale=5e307),
        Case(("I(1 / y) ~ x", "y ~ z"), y_scale=1e-100, y_offset=100),
        Case(("y ~ z + offset(x)", "y ~ u"), x_scale=1e160),
    ],
)
def test_results_that_float64_cannot_represent_are_refused(case):
    with pytest.raises(InputError, match=r"too (large|small).*change its units"):
        _ = case.build_workspace().comparison


@pytest.mark.parametrize("noise", [0, 1e-16])
@pytest.mark.parametrize("case", [Case(), Case(x_scale=1e160, y_scale=1e-100), Case(x_offset=1e6), Case(y_offset=1e6)])
def test_exact_fits_tie(case, noise):
    workspace = replace(case, noise=noise).build_workspace()
    for key, title, expected in [
        ("criteria", "PRESS", 0),
        ("confidence_set", "Leave-one-out error", 0),
        ("confidence_set", "p-value", 1),
    ]:
        table = get_block(compute_page(ANALYSES[key], workspace), key)
        columns = {str(column.title): column.values for column in table.columns}
        values = dict(zip(columns["Model"], columns[title], strict=True))
        assert values["A"] == values["C"] == expected != values["B"]


def test_a_small_difference_of_large_columns_is_an_exact_fit():
    rng = np.random.default_rng(0)
    cost, profit = rng.integers(10**8, 10**9, 30), rng.integers(-1000, 1000, 30)
    columns = np.column_stack([cost + profit, cost]).astype(float)
    assert compare_arrays(profit, columns).fits[0].is_perfect
    assert not compare_arrays(profit + rng.normal(0, 1e-4, 30), columns).fits[0].is_perfect


def test_default_compare_gives_a_result_for_a_nearly_exact_fit():
    path = Path(__file__).parents[1] / "inputs" / "near_exact_fit.csv"
    study = run_to_completion(iter_load_steps(path, {})).study.with_models_added("f ~ c", "f ~ h")
    workspace = Workspace(study)
    for section in run_to_completion(run_analyses(workspace, select_analyses("compare"))).report.sections:
        assert_finite_texts(section.page)

    # The variances differ by a factor of 1e19, so the best blend is the first model alone.
    mixture = ExponentialMixture.from_fits(*workspace.comparison.fits, 0.0)
    c, _, f = np.loadtxt(path, delimiter=",", skiprows=1).T
    variance = np.var(f - np.polyval(np.polyfit(c, f, 1), c))
    expected = -len(f) / 2 * (np.log(2 * np.pi * variance) + 1)
    assert mixture.constrained_mle == pytest.approx(1)
    assert_allclose(mixture.compute_log_likelihood(1, 0), expected, rtol=1e-6)
    assert mixture.compute_log_likelihood(*mixture.unconstrained_mle) >= mixture.compute_log_likelihood(1, 0)
