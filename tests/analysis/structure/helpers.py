"""Data sets with a known structure.

grunfeld.csv is the years 1935 to 1944 of Grunfeld (1958), from R's package AER. moore.csv is Moore and Krupat
(1971), from R's package carData.
"""

from pathlib import Path

import numpy as np
import pandas as pd

from nnsel_gui.analysis.workspace import Workspace
from nnsel_gui.data.dataset import Dataset
from nnsel_gui.readers import read_frame
from nnsel_gui.study.structure_settings import STRUCTURE_SETTINGS
from nnsel_gui.study.study import Study

NESTED = ("y ~ x", "y ~ x + z")


def load_frame(name):
    return pd.read_csv(Path(__file__).with_name(f"{name}.csv"))


def build_study(frame, formulas=NESTED, **settings):
    """`frame` is a data frame or a data set, and `settings` are by keyword."""
    data = frame if isinstance(frame, Dataset) else Dataset(read_frame(frame.reset_index(drop=True)), "test")
    study = Study(data).with_models_added(*formulas)
    for setting in STRUCTURE_SETTINGS:
        study = study.with_setting(setting, settings.get(setting.keyword, setting.default))
    return study


def find_structure(frame, formulas=NESTED, **settings):
    return Workspace(build_study(frame, formulas, **settings)).structure


def get_decision(structure):
    return structure.group, structure.time, structure.error_model.value, *map(str, structure.adjusted_for)


def shuffle_rows(frame, seed=0):
    return frame.sample(frac=1, random_state=seed).reset_index(drop=True)


def draw_ar1(rng, shape, rho):
    series = rng.standard_normal(shape)
    for t in range(1, series.shape[-1]):
        series[..., t] += rho * series[..., t - 1]
    return series


def draw_frame(rng, error, z=None, **columns):
    x, noise = rng.standard_normal((2, len(error)))
    return pd.DataFrame({"y": x + error, "x": x, "z": noise if z is None else z, **columns})


def draw_schools(seed=0, is_z_grouped=True, name="school", labels=None):
    rng, codes = np.random.default_rng(seed), np.arange(400) // 20
    effects, z = rng.standard_normal((2, 20))[:, codes]
    if not is_z_grouped:
        z = np.tile([-1.0, 1.0], 200)
    labels = np.array([f"s{code}" for code in range(20)]) if labels is None else labels
    return draw_frame(rng, 0.6 * effects + rng.standard_normal(400), z, **{name: labels[codes]})


def draw_series(seed=0, n=96, rho=0.7, **columns):
    rng = np.random.default_rng(seed)
    return draw_frame(rng, *draw_ar1(rng, (2, n), rho), **columns)
