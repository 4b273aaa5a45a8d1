import subprocess
import sys

import pytest

from nnsel_gui.core.errors import InputError
from nnsel_gui.formula.formula import Formula, parse_formula

COLUMN_NAMES = ("y", "a", "b", "c", "body mass")


@pytest.mark.parametrize(("text", "expanded"), [
    ("y ~ b*a", "y ~ b + a + a:b"),
    ("y~(a+b+c)^2-a:c", "y ~ a + b + c + a:b + b:c"),
    ("y ~ a/b - 1", "y ~ 0 + a + a:b"),
    ("log(y) ~ .", "log(y) ~ a + b + c + `body mass`"),
    ("y ~ offset(c) + I( a ^ 2.0 )", "y ~ I(a^2) + offset(c)"),
    ("y ~ a + (b > 1)", "y ~ a + I(b > 1)"),
    ("y ~ a - a", "y ~ 1"),
])  # fmt: skip
def test_expansion(text, expanded):
    assert parse_formula(text, COLUMN_NAMES).text == expanded


def test_with_term_normalizes_term():
    formula = Formula("y", ("a",)).with_term("b : a", True)
    assert formula == Formula("y", ("a", "a:b"))
    assert formula.with_term("a:b", True) == formula
    assert formula.with_term("b:a", False) == Formula("y", ("a",))


@pytest.mark.parametrize(("text", "message"), [
    ("a + b", "as in y ~ x"), ("~ a", "as in y ~ x"), ("y ~", "missing after"),
    ("y ~ a ~ b", "only one"), ("y ~ bodymass", "Did you mean “body mass”"),
    ("y ~ a + a^2", "write I(a^2)"), ("y ~ 2 * a", "inside I()"), ("y ~ a + 5", "not a term"),
    ("y ~ a/1", "inside I()"), ("y ~ 'a'", "backticks"), ("y ~ a + b > 1", "inside I()"),
    ("y ~ a + (1 | b)", "inside I()"), ("y ~ a * offset(b)", "interaction"),
    ("y ~ a - offset(b)", "offset(-x)"), ("y ~ log(2)", "uses no column"),
    ("y + a ~ b", "I(y + a)"),
])  # fmt: skip
def test_error_messages_state_cause(text, message):
    with pytest.raises(InputError) as error_info:
        parse_formula(text, COLUMN_NAMES)
    assert message in str(error_info.value)


MANY_COLUMN_NAMES = ["y", *(f"x{index}" for index in range(2500))]


@pytest.mark.parametrize("right_side", [
    f"({' + '.join(MANY_COLUMN_NAMES[1:41])})^20",
    " * ".join(MANY_COLUMN_NAMES[1:41]),
    ".",
    ".^1e300",
    ":".join([f"({'+'.join(MANY_COLUMN_NAMES[1:11])})^10"] * 200),
], ids=range(5))  # fmt: skip
def test_expansion_above_term_limit_is_rejected(right_side):
    with pytest.raises(InputError, match="at most 2,000 columns"):
        parse_formula(f"y ~ {right_side}", MANY_COLUMN_NAMES)


def test_long_formulas_within_the_limit_expand():
    assert len(parse_formula("y ~ " + "+".join(MANY_COLUMN_NAMES[1:1501]), MANY_COLUMN_NAMES).terms) == 1500
    assert len(parse_formula(f"y ~ ({'+'.join(MANY_COLUMN_NAMES[1:11])})^99", MANY_COLUMN_NAMES).terms) == 2**10 - 1


def test_sample_module_imports_neither_pandas_nor_scipy():
    code = "import sys, nnsel_gui.formula.sample; print({'pandas', 'scipy'} & set(sys.modules))"
    process = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert process.stdout.strip() == "set()"
