"""Seeded data sets with groups, panels, trends, seasons and unequal variances, for the calibration studies.

Every design has y = x + slope · z + error. With the default slope of 0, the first formula is the true model.
"""

import zlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from nnsel_gui.analysis.workspace import Workspace
from nnsel_gui.core.progress import run_to_completion
from nnsel_gui.storage.loading import iter_load_steps
from nnsel_gui.study.settings import SETTINGS

NESTED_FORMULAS = ("y ~ x", "y ~ x + z")


@dataclass(frozen=True)
class StudyDesign:
    name: str
    n: int
    draw_columns: Callable[[np.random.Generator, int], dict]  # z, "error", and any group, time or further columns
    formulas: tuple[str, ...] = NESTED_FORMULAS
    is_shuffled: bool = False

    def generate(self, rng, slope=0.0):
        frame = pd.DataFrame({"x": rng.standard_normal(self.n), **self.draw_columns(rng, self.n)})
        frame.insert(0, "y", frame.x + slope * frame.z + frame.pop("error"))
        return frame.iloc[rng.permutation(self.n)].reset_index(drop=True) if self.is_shuffled else frame


def simulate_ar1(innovations, rho, initial_value):
    series = innovations.copy()
    series[..., 0] = initial_value
    for t in range(1, series.shape[-1]):
        series[..., t] += rho * series[..., t - 1]
    return series


def draw_stationary_series(rng, shape, rho):
    """Draw AR(1) series of variance 1 along the last axis."""
    noise = rng.standard_normal(shape)
    return simulate_ar1(np.sqrt(1 - rho**2) * noise, rho, noise[..., 0])


def draw_independent_rows(rng, n):
    return {"z": rng.standard_normal(n), "error": rng.standard_normal(n)}


def draw_schools(rng, n, school_count, icc):
    """z is constant within a school."""
    schools = np.arange(n) * school_count // n
    z, effects = rng.standard_normal((2, school_count))[:, schools]
    error = np.sqrt(icc) * effects + np.sqrt(1 - icc) * rng.standard_normal(n)
    return {"school": [f"s{code}" for code in schools], "z": z, "error": error}


def draw_firm_panel(rng, n):
    """Ten years, sorted by year. Firm effects are half of the variance of z and of the error."""
    years, firms = np.divmod(np.arange(n), n // 10)
    z, error = (rng.standard_normal((2, n // 10))[:, firms] + rng.standard_normal((2, n))) / np.sqrt(2)
    return {"firm": [f"f{code}" for code in firms], "year": 2000 + years, "z": z, "error": error}


def draw_placebo_law(rng, n):
    """Fifteen years, sorted by year. Half of the states adopt the law z in a random year."""
    state_count = n // 15
    years, states = np.divmod(np.arange(n), state_count)
    adoption_years = np.where(np.arange(state_count) % 2, rng.integers(4, 12, state_count), 15)
    error = draw_stationary_series(rng, (state_count, 15), 0.8)[states, years]
    error += rng.standard_normal(state_count)[states] + rng.standard_normal(15)[years]
    z = (years >= adoption_years[states]).astype(float)
    return {"state": [f"s{code}" for code in states], "year": 2000 + years, "z": z, "error": error}


def draw_random_walks(rng, n, drift=0.0):
    z, error = (drift + rng.standard_normal((2, n))).cumsum(axis=1)
    return {"z": z, "error": error}


def draw_dated_random_walks(rng, n):
    return {"date": pd.date_range("2000-01-01", periods=n, freq="MS"), **draw_random_walks(rng, n)}


def draw_trends(rng, n):
    z, error = 0.05 * np.arange(n) + rng.standard_normal((2, n))
    return {"z": z, "error": error}


def draw_quarterly_patterns(rng, n):
    z, error = rng.standard_normal((2, 4))[:, np.arange(n) % 4] + rng.standard_normal((2, n))
    return {"date": pd.date_range("2000-01-01", periods=n, freq="QS"), "z": z, "error": error}


def draw_ar1_series(rng, n):
    z, error = draw_stationary_series(rng, (2, n), 0.8)
    return {"z": z, "error": error}


def draw_lognormal_scale(rng, n):
    z = rng.lognormal(size=n)
    return {"z": z, "error": z * rng.standard_normal(n)}


def draw_noise_terms(rng, n):
    return draw_independent_rows(rng, n) | {f"z{index}": rng.standard_normal(n) for index in range(1, 10)}


_PLACEBO_FORMULAS = ("y ~ x + state + factor(year)", "y ~ x + state + factor(year) + z")
_NOISE_FORMULAS = (*NESTED_FORMULAS, *(f"y ~ x + z{index}" for index in range(1, 10)))
DESIGNS = {
    "independent": StudyDesign("independent rows", 100, draw_independent_rows),
    "independent_25": StudyDesign("independent rows", 25, draw_independent_rows),
    "schools": StudyDesign(
        "10 schools, ICC 0.1, shuffled", 1000, partial(draw_schools, school_count=10, icc=0.1), is_shuffled=True
    ),
    "classes": StudyDesign("20 schools, ICC 0.2", 500, partial(draw_schools, school_count=20, icc=0.2)),
    "firms": StudyDesign("50 firms × 10 years", 500, draw_firm_panel),
    "placebo": StudyDesign("placebo law, state and year effects, AR(0.8)", 300, draw_placebo_law, _PLACEBO_FORMULAS),
    "ar1": StudyDesign("two AR(0.8) series", 100, draw_ar1_series),
    "walks": StudyDesign("two random walks", 100, draw_random_walks),
    "dated_walks": StudyDesign("two random walks, dated and shuffled", 100, draw_dated_random_walks, is_shuffled=True),
    "drifts": StudyDesign("two random walks with drift", 100, partial(draw_random_walks, drift=0.5)),
    "trends": StudyDesign("two trends plus noise", 100, draw_trends),
    "seasons": StudyDesign("a quarterly pattern in y and z", 80, draw_quarterly_patterns),
    "lognormal_25": StudyDesign("lognormal z, error sd ∝ z", 25, draw_lognormal_scale),
    "lognormal": StudyDesign("lognormal z, error sd ∝ z", 100, draw_lognormal_scale),
    "noise_terms": StudyDesign("ten rivals that each add a noise term", 100, draw_noise_terms, _NOISE_FORMULAS),
}


def build_workspace(frame, formulas, settings=()):
    """Open `frame` as a user would. `settings` maps setting keys to values."""
    study = run_to_completion(iter_load_steps(frame, {})).study.with_models_added(*formulas)
    for key, value in dict(settings).items():
        study = study.with_setting(SETTINGS[key], value)
    return Workspace(study)


def iter_frames(design, count, slope=0.0):
    for index in range(count):
        yield design.generate(np.random.default_rng([zlib.crc32(design.name.encode()), design.n, index]), slope)


def iter_workspaces(design, count, slope=0.0, settings=()):
    for frame in iter_frames(design, count, slope):
        yield build_workspace(frame, design.formulas, settings)
