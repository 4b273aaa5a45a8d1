"""Fuzzes the expression language: any text gives a finite result or an InputError.

    pip install atheris
    python -m tests.fuzz.expressions -max_total_time=60

tests/data/test_fuzz.py runs the same check on seeded inputs.
"""

import sys
import warnings
from contextlib import suppress

_FUNCTION_NAMES = (
    "I log log2 log10 log1p exp sqrt abs sin round pmax factor as.numeric relevel is.na ifelse "
    "mean sd min scale lag diff poly bs ns offset c"
)
FUNCTIONS = _FUNCTION_NAMES.split()
ATOMS = [
    "y", "x", "z", "m", "g", "day", "invalid", "computed", "`a b`", ".", "0", "1", "2", "3", "0.5",
    "1e308", "1e-320", "TRUE", "FALSE", "NA", "pi", "'a'", "'2020-01-01'",
]  # fmt: skip
OPERATORS = ["+", "-", "*", "/", "^", ":", "%in%", "%%", "%/%", "==", "!=", "<", ">=", "&", "|"]
KEYWORDS = ["df", "knots", "degree", "raw", "k", "base", "center", "intercept", "Boundary.knots"]
TOKENS = [
    *ATOMS, *OPERATORS, *(f"{name}(" for name in FUNCTIONS), *(f",{keyword}=" for keyword in KEYWORDS),
    "(", ")", ")", ")", ",", "!", "~",
]  # fmt: skip


def build_checker():
    # Imported here so that atheris can instrument them first.
    import numpy as np

    from nnsel_gui.core.errors import InputError
    from nnsel_gui.data.expressions.parser import parse_expression
    from nnsel_gui.data.expressions.syntax import format_expression
    from nnsel_gui.data.table import Column
    from nnsel_gui.formula.formula import parse_formula
    from nnsel_gui.formula.penalty import compile_penalty
    from tests.data.tables import NA, build_dataset, build_test_sample

    columns = {
        "y": [3.1, 4, 5.2, 4.8, 6.9, 7.4, 7.1, 9.6],
        "x": [1, 2, 3, 4, 5, 6, 7, 8],
        "z": [-2, 0, 4, 3, -7, 5, 0, 10],
        "m": [1, NA, 2, 2, 5, NA, 3, 1],
        "g": ["a", "b", "c", "a", None, "c", "a", "b"],
        "day": Column("day", np.arange(18260.0, 18268), "date"),
        "invalid": [1, 2, "?", 4, 5, 6, 7, 9],
        "a b": [0, 1, 1, 0, 1, 0, 0, 1],
    }
    data = build_dataset(**columns).with_computed("computed", "log(y)")

    def check_formula(formula):
        sample = build_test_sample(data, formula)
        design = sample.designs[0]
        assert np.isfinite([design.response.values, *design.columns]).all()
        rebuilt_columns = sample.design_specs[0].build_design(data.table).columns
        for column, rebuilt in zip(design.columns, rebuilt_columns, strict=True):
            np.testing.assert_allclose(rebuilt[sample.rows], column, atol=1e-9)
        if design.response.inverse:
            assert design.response.inverse(design.response.values).shape == sample.rows.shape
        parsed = parse_formula(formula, data.table.by_name)
        assert set(parse_formula(parsed.text, data.table.by_name).terms) == set(parsed.terms)

    def check_round_trip(text):
        node = parse_expression(text)
        assert parse_expression(format_expression(node)) == node

    def check_text(text):
        for operation in (
            lambda: check_round_trip(text),
            lambda: check_formula(text),
            lambda: check_formula(f"y ~ {text}"),
            lambda: check_formula(f"{text} ~ x"),
            lambda: data.with_filter(text),
            lambda: build_test_sample(data.with_computed("new", text), "y ~ new"),
            lambda: compile_penalty(text.replace("z", "k")),
        ):
            with suppress(InputError):
                operation()

    return check_text


def main():
    import atheris

    with atheris.instrument_imports(include=["nnsel_gui.data", "nnsel_gui.formula"]):
        check_text = build_checker()

    def fuzz_one_input(raw):
        """The first byte chooses between raw text and a sequence of the language's tokens."""
        if raw[:1] < b"\x30":
            check_text(raw[1:].decode(errors="replace"))
        else:
            text = " ".join(TOKENS[byte % len(TOKENS)] for byte in raw[1:])
            check_text(text + ")" * (text.count("(") - text.count(")")))

    warnings.simplefilter("error", RuntimeWarning)
    atheris.Setup([*sys.argv, "-max_len=64", "-timeout=10"], fuzz_one_input)
    atheris.Fuzz()


if __name__ == "__main__":
    main()
