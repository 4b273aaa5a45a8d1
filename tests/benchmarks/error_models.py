"""Maximum-likelihood fits under each error model, against lmer, arima and gls."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import scipy
from numpy.testing import assert_allclose

import nnsel_gui
from nnsel_gui.core.error_models.autoregressive import Autoregressive
from nnsel_gui.core.error_models.likelihood import GeneralizedComparison
from nnsel_gui.core.error_models.random_intercept import RandomIntercept
from nnsel_gui.core.linear_model.comparison import Comparison
from nnsel_gui.core.linear_model.design import Design, Response
from tests.benchmarks.harness import BenchmarkResult, measure_best_time, print_table, run_r

PREDICTORS = ("x1", "x2", "x3")
FORMULA = f"y ~ {' + '.join(PREDICTORS)}"


def build_frame(rng, errors):
    frame = pd.DataFrame({name: rng.normal(size=len(errors)) for name in PREDICTORS})
    return frame.assign(y=1 + frame.x1 + 0.3 * frame.x2 + errors)


def fit_arrays(frame, error_model):
    """Return the AIC, with the coefficients and standard errors that the peers also compute."""
    columns = tuple(frame[name].to_numpy() for name in PREDICTORS)
    comparison = Comparison([Design("A", Response("y", frame.y.to_numpy()), columns, PREDICTORS)])
    if error_model == "ar1":
        covariance = Autoregressive(np.minimum(np.arange(len(frame)), 1))
    else:
        covariance = RandomIntercept(frame.group.to_numpy())
    fit = GeneralizedComparison(comparison, covariance).fits[0]
    return fit.deviance + 2 * fit.k, fit.coefficients, fit.standard_errors


def fit_with_r(frame, call, repeats):
    with tempfile.TemporaryDirectory() as directory:
        frame.to_csv(path := Path(directory) / "data.csv", index=False)
        return run_r(f"""
            d <- read.csv("{path}")
            seconds <- Inf
            for (i in 1:{repeats}) {{
                start <- Sys.time()
                fit <- {call}
                seconds <- min(seconds, as.numeric(Sys.time() - start, units = "secs"))
            }}
            list(seconds = seconds, aic = AIC(fit))""")


def iter_results(task, frame, keywords, peers):
    """Time the fit alone, as the peers do, and the whole `compare` call with its formula and structure detection."""
    fit_seconds, (aic, *_) = measure_best_time(lambda: fit_arrays(frame, keywords["error_model"]), 20)
    call_seconds, result = measure_best_time(
        lambda: nnsel_gui.compare(frame, FORMULA, methods=["aic"], show=["criteria"], **keywords), 10
    )
    for peer, call, repeats, target in peers:
        expected = fit_with_r(frame, call, repeats)
        assert_allclose([aic, *result["criteria"]["aic"]], expected["aic"], rtol=0, atol=1e-3)
        yield BenchmarkResult(f"{task}: the fit", peer, expected["seconds"], fit_seconds, target)
        yield BenchmarkResult(f"{task}: `compare`, from a data frame", peer, expected["seconds"], call_seconds)


def main():
    rng = np.random.default_rng(1)
    groups = rng.integers(0, 1500, 30_000)
    grouped = build_frame(rng, rng.normal(size=1500)[groups] + rng.normal(size=len(groups))).assign(group=groups)
    lmer = "lmer", f"lme4::lmer({FORMULA} + (1 | group), d, REML = FALSE)", 5, "20×"
    series = build_frame(rng, scipy.signal.lfilter([1], [1, -0.7], rng.normal(size=1500)))
    arima = "arima", 'arima(d$y, c(1, 0, 0), xreg = d[c("x1", "x2", "x3")], method = "ML")', 10, "3×"
    gls = "gls", f'nlme::gls({FORMULA}, d, nlme::corAR1(), method = "ML")', 1, ""
    keywords = {"error_model": "random_intercept", "group": "group"}
    print_table(
        [
            *iter_results("random intercept, 30,000 rows in 1,500 groups", grouped, keywords, [lmer]),
            *iter_results("AR(1), 1,500 rows", series, {"error_model": "ar1"}, [arima, gls]),
        ]
    )


if __name__ == "__main__":
    main()
