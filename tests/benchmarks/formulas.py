"""Times building design matrices on one shared sample, against R's model.matrix() for each model."""

import time

import numpy as np

from nnsel_gui.data.expressions.parser import parse_formula_sides
from tests.benchmarks.harness import BenchmarkResult, measure_best_time, print_table, run_r
from tests.data.tables import build_dataset, build_test_sample

SHAPES = ((50, 2), (50, 200), (5000, 20), (500_000, 20), (1_000_000, 200))
MAX_R_CELL_COUNT = 2_000_000  # rows times models; R's time is scaled up from that many
TERMS = [*(f"x{index}" for index in range(1, 13)), "log(x1)", "I(x2^2)", "x3:x4", "factor(g)", "poly(x5, 2)"]


def generate_formulas(model_count):
    rng = np.random.default_rng(0)
    return [f"y ~ {' + '.join(rng.choice(TERMS, 8, replace=False))}" for _ in range(model_count)]


def generate_dataset(n):
    row = np.arange(1.0, n + 1)
    columns = {f"x{index}": 2 + np.sin(index * row) for index in range(1, 13)}
    return build_dataset(y=np.where(row % 40 == 0, np.nan, np.cos(row)), g=row % 4, **columns)


def time_in_r(n, texts):
    return run_r(f"""
        row <- as.numeric(1:{n})
        d <- data.frame(y = ifelse(row %% 40 == 0, NA, cos(row)), g = row %% 4)
        for (index in 1:12) d[[paste0("x", index)]] <- 2 + sin(index * row)
        formulas <- list({", ".join(texts)})
        build <- function() {{
            used <- d[complete.cases(d), ]
            for (formula in formulas) X <- model.matrix(formula, used)
            X
        }}
        X <- build()
        repeats <- ceiling(2e5 / ({n} + 200) / length(formulas))
        seconds <- sum(system.time(for (i in 1:repeats) build())[1:2]) / repeats
        list(seconds = seconds, squares = unname(colSums(X^2))[-1])
    """)


def measure_case(n, model_count):
    data, texts = generate_dataset(n), generate_formulas(model_count)

    def build_designs():
        parse_formula_sides.cache_clear()
        return build_test_sample(data, *texts)

    seconds, sample = measure_best_time(build_designs, 3, time.process_time)
    r_model_count = min(model_count, MAX_R_CELL_COUNT // n)
    baseline = time_in_r(n, texts[:r_model_count])
    squares = [column @ column for column in sample.designs[r_model_count - 1].columns]
    np.testing.assert_allclose(squares, baseline["squares"], rtol=1e-9)
    baseline_name = "R" if r_model_count == model_count else f"R, scaled from {r_model_count} models"
    task = f"columns of {model_count} models, {n:,} rows"
    return BenchmarkResult(task, baseline_name, baseline["seconds"] * model_count / r_model_count, seconds, "2×")


def main():
    print_table(measure_case(n, model_count) for n, model_count in SHAPES)


if __name__ == "__main__":
    main()
