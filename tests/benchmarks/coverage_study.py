"""Measures how often the default intervals and the confidence set cover the truth, and prints a Markdown table.

python -m tests.benchmarks.coverage_study [--count 200] [DESIGN ...]
"""

import argparse
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from nnsel_gui.analysis.fits import COEFFICIENTS, PREDICTIONS
from nnsel_gui.analysis.resampling.confidence_set import CONFIDENCE_SET_PAGE, RESAMPLES
from nnsel_gui.analysis.workspace import Workspace
from nnsel_gui.core.progress import run_to_completion
from tests.benchmarks.designs import DESIGNS, StudyDesign, build_workspace, draw_ar1_series, iter_frames

COLUMNS = {
    "x": "95% CI of x",
    "z": "95% CI of z",
    "alone": "95% CI of z, no rival",
    "prediction": "95% PI",
    "noisiest": "95% PI, noisiest fifth",
    "forecast": "95% PI, 1 to 5 periods ahead",
    "set": "90% confidence set",
}
_NEW_ROW_COUNT = 100
_FORECAST_LENGTH = 5
_LAG_FORMULAS = ("y ~ x + lag(y) + lag(x)", "y ~ x + lag(y) + lag(x) + z")


@dataclass(frozen=True)
class CoverageDesign:
    design: StudyDesign
    has_independent_rows: bool = False
    get_error_scales: Callable[[pd.DataFrame], pd.Series] | None = None
    is_series: bool = False


def draw_scaled_errors(rng, n, get_scales):
    z = rng.standard_normal(n)
    return {"z": z, "error": get_scales(z) * rng.standard_normal(n)}


def draw_heavy_tails(rng, n):
    return {"z": rng.standard_normal(n), "error": rng.standard_t(5, n) * np.sqrt(0.6)}


def draw_weighted_rows(rng, n):
    weights = rng.lognormal(size=n)
    return {"w": weights, "z": rng.standard_normal(n), "error": rng.standard_normal(n) / np.sqrt(weights)}


def _build_designs():
    series = {"ar1", "walks", "dated_walks", "drifts", "trends", "seasons"}
    designs = {
        key: CoverageDesign(design, True, lambda frame: frame.z)
        if key.startswith("lognormal")
        else CoverageDesign(design, key.startswith(("independent", "noise")), is_series=key in series)
        for key, design in DESIGNS.items()
    }
    scales = {"abs": ("sd ∝ abs(z)", np.abs), "exp": ("sd ∝ exp(z/2)", lambda z: np.exp(z / 2))}
    for n in (25, 200):
        designs[f"t5_{n}"] = CoverageDesign(StudyDesign("t₅ errors", n, draw_heavy_tails), True)
        designs[f"lag_{n}"] = CoverageDesign(
            StudyDesign("a lagged response, slope 0.8", n, draw_ar1_series, _LAG_FORMULAS)
        )
        for key, (name, get_scales) in scales.items():
            design = StudyDesign(name, n, partial(draw_scaled_errors, get_scales=get_scales))
            designs[f"{key}_{n}"] = CoverageDesign(design, True, lambda frame, get=get_scales: get(frame.z))
    designs["ar1_200"] = CoverageDesign(StudyDesign("two AR(0.8) series", 200, draw_ar1_series), is_series=True)
    designs["weights"] = CoverageDesign(
        StudyDesign("lognormal weights", 100, draw_weighted_rows), True, lambda frame: 1 / frame.w
    )
    return designs


COVERAGE_DESIGNS = _build_designs()


def open_frame(frame, formulas):
    workspace = build_workspace(frame, formulas, {RESAMPLES.key: 999})
    study = workspace.study
    return Workspace(replace(study, data=study.data.with_weights("w"))) if "w" in frame else workspace


def run_analysis(analysis, workspace):
    return analysis.summarize(run_to_completion(analysis.iter_steps(workspace)), workspace)


def cover_new_rows(frame, formulas, rows):
    """Return whether the model average's interval holds each of `rows`, ascending, when its response is removed."""
    hidden = frame.assign(y=frame.y.mask(frame.index.isin(rows)))
    [batch] = run_analysis(PREDICTIONS, open_frame(hidden, formulas)).batches
    responses = frame.y.to_numpy()[batch.rows]
    return (batch.average.low <= responses) & (responses <= batch.average.high)


def measure_coverage(case, count):
    """Return the coverage rates of `count` data sets, by the keys of `COLUMNS` that apply."""
    design, outcomes, rng = case.design, {key: [] for key in COLUMNS}, np.random.default_rng(0)
    for frame in iter_frames(design, count):
        workspace = open_frame(frame, design.formulas)
        paired = run_analysis(COEFFICIENTS, workspace).models[1]
        [alone] = run_analysis(COEFFICIENTS, open_frame(frame, design.formulas[1:2])).models
        for key, entry, label, truth in (("x", paired, "x", 1), ("z", paired, "z", 0), ("alone", alone, "z", 0)):
            index = entry.labels.index(label)
            outcomes[key].append(entry.low[index] <= truth <= entry.high[index])
        outcomes["set"].append(0 in run_analysis(CONFIDENCE_SET_PAGE, workspace).member_indices)
        if case.is_series:
            order = frame.date.argsort().to_numpy() if "date" in frame else np.arange(len(frame))
            outcomes["forecast"].extend(cover_new_rows(frame, design.formulas, order[-_FORECAST_LENGTH:]))
        rows = np.sort(rng.choice(design.n, design.n // 10, replace=False))
        if design.formulas is _LAG_FORMULAS:  # a row needs the previous response
            rows = rows[np.diff(rows, prepend=-1) > 1]
        if case.has_independent_rows:
            frame = pd.concat([frame, replace(design, n=_NEW_ROW_COUNT).generate(rng)], ignore_index=True)
            rows = np.arange(design.n, len(frame))
        is_covered = cover_new_rows(frame, design.formulas, rows) if len(rows) else []
        outcomes["prediction"].extend(is_covered)
        if case.get_error_scales:
            scales = case.get_error_scales(frame).to_numpy()[rows]
            outcomes["noisiest"].extend(is_covered[scales >= np.quantile(scales, 0.8)])
    return {key: float(np.mean(values)) for key, values in outcomes.items() if values}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=200, help="the number of data sets of each design")
    parser.add_argument("designs", nargs="*", choices=COVERAGE_DESIGNS)
    arguments = parser.parse_args()
    print(f"| design | n | {' | '.join(COLUMNS.values())} |\n|---|{'--:|' * (1 + len(COLUMNS))}")
    for key in arguments.designs or COVERAGE_DESIGNS:
        case = COVERAGE_DESIGNS[key]
        rates = measure_coverage(case, arguments.count)
        cells = (f"{100 * rates[column]:.1f}" if column in rates else "" for column in COLUMNS)
        print(f"| {case.design.name} | {case.design.n} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
