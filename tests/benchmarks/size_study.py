"""How often the default verdict rejects a true model at the 5% level or names a wrong one, and its power.

    python -m tests.benchmarks.size_study [--keep DIRECTORY] [--only WORD] [--sets N] [--verdict-only]

With --keep, each finished row is saved there, and a later run reads it instead.
"""

import argparse
import json
import zlib
from collections import Counter
from dataclasses import astuple, dataclass
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import scipy

from nnsel_gui.analysis.summary.result import SUMMARY
from nnsel_gui.analysis.summary.verdict import Outcome
from nnsel_gui.core.hypothesis_tests.exceedances import ExceedanceCounter
from nnsel_gui.core.hypothesis_tests.residual_diagnostics import ResidualDiagnostics
from nnsel_gui.core.hypothesis_tests.runner import PairTestOptions, run_pair_tests
from nnsel_gui.core.linear_model.comparison import Comparison
from nnsel_gui.core.linear_model.design import Design, Response
from nnsel_gui.core.mixtures.quandt import MixtureEstimator
from nnsel_gui.core.progress import run_to_completion
from nnsel_gui.study.common_settings import SEED
from tests.benchmarks.designs import DESIGNS, build_workspace, iter_frames, simulate_ar1

ALPHA, MAX_SIZE, MAX_SMALL_SAMPLE_SIZE = 0.05, 0.08, 0.10
DRAWS, QUANDT_DRAWS = 999, 499
DATASET_COUNT, QUANDT_DATASET_COUNT = 1000, 300
EXTRA_COLUMNS = {"small": 1, "large": 5, "very large": 10}
LINEAR = {"forward": lambda y: y, "inverse": lambda y: y, "derivative": np.ones_like}
LOG = {"forward": np.log, "inverse": np.exp, "derivative": np.reciprocal, "kind": "log"}


@dataclass(frozen=True)
class Scenario:
    true_model: str  # a key of TRUTHS
    n: int
    alternative: str  # a key of EXTRA_COLUMNS
    errors: str

    def iter_comparisons(self, count):
        """Seeded comparisons in which the first model is the one that should not be rejected."""
        for index in range(count):
            rng = np.random.default_rng([zlib.crc32(repr(astuple(self)).encode()), index])
            yield DATA_GENERATORS[self.true_model](*self._draw_variables(rng))

    def _draw_variables(self, rng):
        """One predictor, the rival's predictors (each correlated 0.5 with it), and the errors."""
        noise = rng.standard_normal((2 + EXTRA_COLUMNS[self.alternative], self.n))
        if self.errors == "AR(0.8)":  # the predictors too, or the plain tests would hold anyway
            noise = simulate_ar1(0.6 * noise, 0.8, noise[:, 0])
        errors, x, z = noise[0], noise[1], 0.5 * noise[1] + 0.75**0.5 * noise[2:]
        if self.errors == "t₅":
            errors = rng.standard_t(5, self.n) * 0.6**0.5
        elif self.errors == "sd ∝ abs(z)":
            errors = errors * np.abs(z[0])
        elif self.errors == "sd ∝ exp(z/2)":
            errors = errors * np.exp(z[0] / 2 - 0.25)
        return x, z, errors


def build_comparison(y, first, second, scales=(None, None)):
    responses = {None: Response("y", y)}
    for name, scale in {"y": LINEAR, "log(y)": LOG}.items():
        if name in scales:
            log_jacobian = np.log(scale["derivative"](y))
            responses[name] = Response(name, scale["forward"](y), y, log_jacobian, **scale)
    return Comparison(
        [
            Design(name, responses[scale], tuple(columns), tuple(map(str, range(len(columns)))))
            for name, scale, columns in zip("AB", scales, (first, second), strict=True)
        ]
    )


def build_lagged_null_case(x, z, errors):
    y = simulate_ar1(x + errors, 0.8, 2.4 * errors[0])
    return build_comparison(y[1:], [y[:-1], x[1:]], [y[:-1], *z[:, 1:]])


def build_lagged_alternative_case(x, z, errors):
    y = x + errors
    return build_comparison(y[1:], [x[1:]], [y[:-1], *z[1:, 1:]])


def build_equal_fit_case(x, z, errors):
    """Two predictors of equal length, so that neither is better on these very rows."""
    x, other = ((column - column.mean()) / column.std() for column in (x, z[0]))
    return build_comparison(x + other + errors, [x], [other])


DATA_GENERATORS = {
    "y ~ x": lambda x, z, e: build_comparison(x + e, [x], z),
    "weak y ~ x": lambda x, z, e: build_comparison(0.2 * x + e, [x], z),
    "y ~ z": lambda x, z, e: build_comparison(z.mean(axis=0) + e, z, [x]),
    # Its rival is unrelated to y, and only BIC's penalty speaks for it.
    "weak y ~ z": lambda x, z, e: build_comparison(0.4 * z.mean(axis=0) + e, z, [np.roll(x, 1)]),
    "nested": lambda x, z, e: build_comparison(x + e, [x], [x, *z]),
    "y against log y": lambda x, z, e: build_comparison(np.maximum(10 + x + e, 0.1), [x], z, ("y", "log(y)")),
    "log y against y": lambda x, z, e: build_comparison(np.exp(2 + (x + e) / 5), [x], z, ("log(y)", "y")),
    "lag in both": build_lagged_null_case,
    "lag in rival": build_lagged_alternative_case,
    "equally good": build_equal_fit_case,
}


def build_scenarios(true_models, errors, sizes=(25, 200), alternatives=("small", "large")):
    return [Scenario(*fields) for fields in product(true_models, sizes, alternatives, errors)]


IID_ERRORS, HETEROSKEDASTIC_ERRORS = ("normal", "t₅"), ("sd ∝ abs(z)", "sd ∝ exp(z/2)")
CROSS_SCALE_CASES = ("y against log y", "log y against y")
NON_NESTED = ("cox", "atkinson", "j", "j_hc3", "j_newey_west", "ja", "encompassing")
ROBUST_F = ("encompassing_hc3", "encompassing_newey_west")
EQUAL_FIT = ("hotelling", "vuong")
VERDICT_COLUMNS = ("rejected", "wrong model named")
# By design, the slope of z at which power is measured.
POWER_SLOPES = {"independent": 0.25, "independent_25": 0.5, "classes": 0.3, "ar1": 0.3}
SHUFFLE_SLOPES = {"independent": 0.25, "classes": 0.3, "firms": 0.1}
# Each table: its scenarios, and the tests beside the default verdict.
TABLES = {
    "Non-nested pairs": (
        build_scenarios(["y ~ x"], IID_ERRORS)
        + build_scenarios(["weak y ~ x"], ["normal"])
        + build_scenarios(["y ~ z"], IID_ERRORS, alternatives=["large"])
        + build_scenarios(["weak y ~ z"], ["normal"], alternatives=["very large"]),
        ("textbook j", *NON_NESTED, *ROBUST_F, *EQUAL_FIT),
    ),
    "Nested pairs and two scales": (
        build_scenarios(["nested", *CROSS_SCALE_CASES], IID_ERRORS),
        ("nested_f", "pe", "vuong"),
    ),
    "Unequal variances and autocorrelation": (
        build_scenarios(["y ~ x", "nested", CROSS_SCALE_CASES[1]], HETEROSKEDASTIC_ERRORS)
        + build_scenarios(["y ~ x", "nested", CROSS_SCALE_CASES[1]], ["AR(0.8)"], [200])
        + build_scenarios(["y ~ x", "nested"], [HETEROSKEDASTIC_ERRORS[0], "AR(0.8)"], [300, 2000]),
        ("j", "nested_f", "pe"),
    ),
    "A lagged response": (
        build_scenarios(["lag in both", "lag in rival"], ["normal"], (25, 200, 300)),
        ("textbook j", "cox", "atkinson", "j"),
    ),
    "Equally good models": (build_scenarios(["equally good"], IID_ERRORS, alternatives=["small"]), EQUAL_FIT),
    "Quandt's mixture": (
        build_scenarios(["y ~ x"], IID_ERRORS) + build_scenarios(["y ~ z"], IID_ERRORS, alternatives=["large"]),
        ("quandt",),
    ),
}


def summarize_frame(frame, formulas, seed=1, draws=DRAWS):
    """Return the Summary's result under the default settings, and the fits."""
    workspace = build_workspace(frame, formulas, {"tests.test_draws": draws, SEED.key: seed})
    return SUMMARY.summarize(run_to_completion(SUMMARY.iter_steps(workspace)), workspace), workspace.comparison.fits


def classify_verdict(summary):
    """Return the values of VERDICT_COLUMNS, if the first model is the true one."""
    is_named = summary.outcome in (Outcome.FAVOUR, Outcome.LEAN)
    return dict(zip(VERDICT_COLUMNS, (0 in summary.rejected, is_named and summary.model != 0), strict=True))


def is_rejected_by_f_test(null, rival):
    added_count = null.df - rival.df
    return scipy.special.fdtrc(added_count, rival.df, (null.rss - rival.rss) / added_count / rival.mse) <= ALPHA


def compute_design_rates(key, dataset_count, slope=0.0, draws=DRAWS):
    """Return the share of a design's data sets for each of VERDICT_COLUMNS, and for "textbook F" against any rival."""
    design, counts = DESIGNS[key], Counter()
    for seed, frame in enumerate(iter_frames(design, dataset_count, slope)):
        summary, (null, *rivals) = summarize_frame(frame, design.formulas, seed, draws)
        counts.update(classify_verdict(summary))
        counts["textbook F"] += any(is_rejected_by_f_test(null, rival) for rival in rivals)
    return {column: int(count) / dataset_count for column, count in counts.items()}


def compute_shuffle_rate(key, dataset_count, slope):
    """Return the share of data sets whose verdict changes when the rows are shuffled."""
    design, changed_count = DESIGNS[key], 0
    for seed, frame in enumerate(iter_frames(design, dataset_count, slope)):
        shuffled = frame.sample(frac=1, random_state=seed).reset_index(drop=True)
        summaries = [summarize_frame(rows, design.formulas, draws=9_999)[0] for rows in (frame, shuffled)]
        changed_count += len({(summary.outcome, summary.model, summary.rejected) for summary in summaries}) > 1
    return {"changed": changed_count / dataset_count}


def convert_to_frame(comparison):
    """Return a comparison's data and formulas, as a user would supply them."""
    response, columns, formulas = comparison.fits[0].design.response, {}, []
    for design in (fit.design for fit in comparison.fits):
        names = [columns.setdefault(column.tobytes(), (f"x{len(columns)}", column))[0] for column in design.columns]
        formulas.append(f"{design.response.label} ~ {' + '.join(names)}")
    y = response.values if response.raw_values is None else response.raw_values
    return pd.DataFrame({"y": y, **dict(columns.values())}), formulas


def compute_rejection_rates(scenario, tests, dataset_count, draws=DRAWS):
    """Return the share of data sets for each of VERDICT_COLUMNS, and in which each test rejects the first model."""
    counts = Counter()
    for seed, comparison in enumerate(scenario.iter_comparisons(dataset_count)):
        if tests == ("quandt",):
            counts["quandt"] += is_rejected_by_quandt(comparison, seed)
            continue
        ids = frozenset(test.removeprefix("textbook ") for test in tests)
        options = PairTestOptions(ids, diagnostics=ResidualDiagnostics(), draws=draws, seed=seed)
        results = run_to_completion(run_pair_tests(comparison, (0, 1), options)).results if tests else {}
        if scenario.true_model == "equally good":  # both models are false, and neither should be picked
            for test in tests:
                counts[test] += any(results[test].is_rejected(null_index, ALPHA) for null_index in (0, 1))
            continue
        counts.update(classify_verdict(summarize_frame(*convert_to_frame(comparison), seed, draws)[0]))
        for test in tests:
            result = results[test.removeprefix("textbook ")]
            if 0 in result.null_indices:
                is_asymptotic_rejection = result.directions[0].p_value <= ALPHA
                counts[test] += is_asymptotic_rejection if "textbook" in test else result.is_rejected(0, ALPHA)
    return {column: int(count) / dataset_count for column, count in counts.items()}


def is_rejected_by_quandt(comparison, seed):
    """Stops as soon as the remaining draws can't change the verdict."""
    for step in MixtureEstimator(*comparison.fits).iter_bootstrap_steps(0, QUANDT_DRAWS, seed, ExceedanceCounter()):
        if step.result and 1 + step.result.total > ALPHA * (1 + QUANDT_DRAWS):
            return False
    return True


def get_cached_rates(cache_directory, compute_rates, *arguments):
    if cache_directory is None:
        return compute_rates(*arguments)
    path = cache_directory / f"{zlib.crc32(repr((compute_rates.__name__, arguments)).encode()):08x}.json"
    if not path.exists():
        cache_directory.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(compute_rates(*arguments)))
    return json.loads(path.read_text())


def iter_tables(get_rates, dataset_count, with_single_tests):
    """Yield each table's title, its label and rate columns, and an iterator of its rows' labels, rates and limit."""

    def get_limit(n):
        return MAX_SIZE if n > 30 else MAX_SMALL_SAMPLE_SIZE

    def iter_scenario_rows(scenarios, tests):
        count = dataset_count or (QUANDT_DATASET_COUNT if "quandt" in tests else DATASET_COUNT)
        for scenario in scenarios:
            yield astuple(scenario), get_rates(compute_rejection_rates, scenario, tests, count), get_limit(scenario.n)

    def iter_slope_rows(compute_rates, slopes):
        for key, slope in slopes.items():
            yield (DESIGNS[key].name, DESIGNS[key].n, slope), get_rates(compute_rates, key, count, slope), 1

    count, columns, labels = dataset_count or DATASET_COUNT, ("textbook F", *VERDICT_COLUMNS), ("design", "n", "slope")
    rows = (((d.name, d.n), get_rates(compute_design_rates, key, count), get_limit(d.n)) for key, d in DESIGNS.items())
    yield "Structured rows", labels[:2], columns, rows
    yield "Power", labels, columns[:2], iter_slope_rows(compute_design_rates, POWER_SLOPES)
    yield "Shuffled rows", labels, ("changed",), iter_slope_rows(compute_shuffle_rate, SHUFFLE_SLOPES)
    for title, (scenarios, tests) in TABLES.items():
        verdict_columns = () if tests in (EQUAL_FIT, ("quandt",)) else VERDICT_COLUMNS
        tests = tests if with_single_tests else ()
        if verdict_columns or tests:
            yield title, ("truth", "n", "z", "errors"), (*verdict_columns, *tests), iter_scenario_rows(scenarios, tests)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--keep", type=Path, help="a directory for finished rows")
    parser.add_argument("--only", default="", help="only the tables with this in their title")
    parser.add_argument("--sets", type=int, help="data sets in each row")
    parser.add_argument("--verdict-only", action="store_true", help="omit the columns of the single tests")
    options = parser.parse_args()
    tables = iter_tables(partial(get_cached_rates, options.keep), options.sets, not options.verdict_only)
    for title, labels, columns, rows in tables:
        if options.only not in title:
            continue
        print(f"\n## {title}\n\n| {' | '.join((*labels, *columns))} |")
        print("|" + "---|" * len(labels) + "--:|" * len(columns))
        for values, rates, limit in rows:
            texts = {
                key: ("**{:.1f}**" if rate > limit else "{:.1f}").format(100 * rate) for key, rate in rates.items()
            }
            print(f"| {' | '.join((*map(str, values), *(texts.get(key, '') for key in columns)))} |", flush=True)


if __name__ == "__main__":
    main()
