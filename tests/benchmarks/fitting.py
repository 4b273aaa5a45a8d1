"""Every criterion for 10 models of a million rows, against AIC and PRESS in statsmodels and R."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import statsmodels.api as sm
from numpy.testing import assert_allclose

import nnsel_gui
from nnsel_gui.core.criteria.definitions import Criterion
from nnsel_gui.core.methods import get_methods_of_type
from tests.benchmarks.harness import BenchmarkResult, measure_best_time, print_table, run_r

ROW_COUNT, MODEL_COUNT, PREDICTOR_COUNT = 1_000_000, 10, 7  # with the intercept, 8 columns


def fit_with_statsmodels(frame, models):
    results = []
    for columns in models:
        x = sm.add_constant(frame[columns].to_numpy())
        fit = sm.OLS(frame["y"].to_numpy(), x).fit(method="qr")
        leverages = np.einsum("ij,ij->i", x @ fit.normalized_cov_params, x)
        results.append((fit.aic + 2, np.sum((fit.resid / (1 - leverages)) ** 2)))
    return np.transpose(results)


def fit_with_r(frame, formulas):
    with tempfile.TemporaryDirectory() as directory:
        frame.to_numpy().T.tofile(path := Path(directory) / "data")
        names, formula_list = (", ".join(f'"{x}"' for x in texts) for texts in (frame, formulas))
        results = run_r(f"""
            d <- as.data.frame(matrix(readBin("{path}", "double", {frame.size}), {len(frame)}))
            names(d) <- c({names})
            seconds <- system.time(values <- sapply(c({formula_list}), function(f) {{
                m <- lm(f, d); c(AIC(m), sum((resid(m) / (1 - hat(m$qr)))^2))
            }}))[["elapsed"]]
            list(seconds = seconds, values = values)""")
    return results["seconds"], results["values"]


def main():
    rng, rows = np.random.default_rng(1), []
    for predictor_count, description in ((20, "drawn from 20 predictors"), (70, "with no column shared")):
        names = [f"x{index}" for index in range(predictor_count)]
        frame = pd.DataFrame({name: rng.normal(size=ROW_COUNT) for name in names})
        frame["y"] = frame["x0"] + 0.3 * frame["x8"] + rng.normal(size=ROW_COUNT)
        order = rng.permutation(names).tolist() * 4
        models = [order[PREDICTOR_COUNT * index : PREDICTOR_COUNT * (index + 1)] for index in range(MODEL_COUNT)]
        formulas = [f"y ~ {' + '.join(columns)}" for columns in models]
        nnsel_seconds, results = measure_best_time(
            lambda frame=frame, formulas=formulas: nnsel_gui.compare(
                frame, formulas, methods=list(get_methods_of_type(Criterion))
            )
        )
        baselines = {
            "statsmodels": measure_best_time(lambda f=frame, m=models: fit_with_statsmodels(f, m), 1),
            "R": fit_with_r(frame, formulas),
        }
        for _, values in baselines.values():
            assert_allclose([results["criteria"][key] for key in ("aic", "press")], values, rtol=1e-9)
        fastest = min(baselines, key=lambda baseline: baselines[baseline][0])
        task = f"every criterion, 10 models of 8 columns {description}, 1,000,000 rows"
        rows.append(BenchmarkResult(task, f"{fastest}, AIC and PRESS only", baselines[fastest][0], nnsel_seconds, "5×"))
    print_table(rows)


if __name__ == "__main__":
    main()
