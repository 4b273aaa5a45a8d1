import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from nnsel_gui.core.errors import InputError
from nnsel_gui.data.expressions.evaluator import ExpressionEvaluator
from nnsel_gui.data.expressions.parser import parse_expression
from nnsel_gui.data.expressions.syntax import Name, format_expression, quote_name
from nnsel_gui.data.table import Column
from nnsel_gui.formula.penalty import compile_penalty
from tests.data.tables import NA, build_table

TABLE = build_table(
    x=[1, 2, NA, 4],
    g=["a", "b", None, "b"],
    cyl=["4", "6", "6", "10"],
    day=Column("day", np.array([0.0, 31, 59, NA]), "date"),
)


def evaluate_text(text):
    return ExpressionEvaluator(TABLE).evaluate_column(parse_expression(text)).values


# R 4.2.2, with x <- c(1, 2, NA, 4), g <- c("a", "b", NA, "b") and so on: as.numeric(<text>)
@pytest.mark.parametrize(("text", "expected"), [
    ("-2^2", -4), ("2^3^2", 512), ("2^-1", 0.5), ("8/4/2", 1), ("7 - 2 - 1", 4), ("-7 %% 3", 2),
    ("2 * 7 %/% 2", 6), ("!1 == 2", 1), ("TRUE | FALSE & FALSE", 1), ("3L ** 2", 9),
    ("round(2.5) + round(0.15, 1)", 2.1),
    ("x > 1 & FALSE", 0), ("x > 1 | TRUE", 1),
    ("x > 1", [0, 1, NA, 1]), ("!x", [0, 0, NA, 0]), ("x %in% c(1, 4)", [1, 0, 0, 1]),
    ("g == 'b'", [0, 1, NA, 1]), ("'a' != g", [0, 1, NA, 1]), ("g %in% 'b'", [0, 1, 0, 1]),
    ("is.na(g)", [0, 0, 1, 0]), ("cyl == 6", [0, 1, 1, 0]), ("cyl %in% c(4, 10)", [1, 0, 0, 1]),
    ("day >= '1970-02-01'", [0, 1, 1, NA]), ("'1970-02-01' > day", [1, 0, 0, NA]),
    ("ifelse(x > 1, x, NA)", [NA, 2, NA, 4]), ("x - median(x, na.rm = TRUE)", [-1, 0, NA, 2]),
])  # fmt: skip
def test_values_match_r(text, expected):
    assert_allclose(evaluate_text(text), np.broadcast_to(expected, 4))


def test_a_factor_of_numbers_converts_by_its_labels():
    assert_array_equal(evaluate_text("as.numeric(cyl)"), [4, 6, 6, 10])


def test_unicode_operators_are_parsed():
    node = parse_expression("x − 1 ≥ 2 × x & g ≠ “a”")
    assert node == parse_expression('x - 1 >= 2 * x & g != "a"')


@pytest.mark.parametrize("name", ["pop.15", "Acid.Conc.", "yield", "C", "体重", "आयु", "größe", "a_b"])
def test_identifiers_need_no_backticks(name):
    assert quote_name(name) == name
    assert parse_expression(name) == Name(name)


@pytest.mark.parametrize("name", ["body mass", "a<b", "2x", "_a", ".5", "a`b\\", "=1+1", "a\nb", ""])
def test_quoted_names_round_trip(name):
    assert parse_expression(quote_name(name)) == Name(name)


@pytest.mark.parametrize(("text", "expected"), [
    ("((x))+1.0", "x + 1"), ("x-(a-b)", "x - (a - b)"), ("(-x)^2", "(-x)^2"), ("-(x^2)", "-x^2"),
    ("(a^b)^c", "(a^b)^c"), ("a/(b*c)", "a/(b * c)"), ("bs(x,df=4)", "bs(x, df = 4)"),
    ("(!a)==b", "(!a) == b"), ("x<-1", "x < -1"), ("`x`", "x"),
])  # fmt: skip
def test_formatting_uses_minimal_parentheses(text, expected):
    assert format_expression(parse_expression(text)) == expected


@pytest.mark.parametrize(("text", "message"), [
    ("", "empty"), ("x +", "missing after “+”"), ("* x", "missing before"), ("(x", "never closed"),
    ("x)", "never opened"), ("`x", "never closed"), ("x = 1", "write =="), ("1,5", "take a point"),
    ("body mass", "backticks"), ("x$y", "backticks"), ("1 < x < 3", "can't be chained"),
    ("X", "Did you mean “x”"), ("ln(x)", "Did you mean “log”"), ("sqr(x)", "Did you mean “sqrt”"),
    ("log()", "needs its argument"), ("sqrt(x, 2)", "too many"), ("lag(x, n = 2)", "only x and k"),
    ("lag(x, -1)", "an integer"), ("lag(x, x)", "an integer"), ("g + 1", "g is a factor"),
    ("g < 'b'", "g is a factor"), ("x == 'b'", "is text"), ("g == 'B'", "Did you mean “b”"),
    ("day > 'May'", "not a date"), ("log(poly(x, 2))", "by itself"), ("x %in% x", "written out"),
    ("1e999", "at most"), ("day > 1970-02-01", "in quotes"), ("x ~ g", "~"),
])  # fmt: skip
def test_error_messages_state_cause(text, message):
    with pytest.raises(InputError) as error_info:
        evaluate_text(text)
    assert message in str(error_info.value)


@pytest.mark.parametrize("text", ["eval(x)", "system('a')", "x.sum()", "__import__('os')", "x[0]"])
def test_only_listed_functions_exist(text):
    with pytest.raises(InputError):
        parse_expression(text)


def test_the_limits_on_length_and_depth_are_exact():
    assert evaluate_text("x" + "+1" * 4999 + " ")[0] == 5000
    assert evaluate_text("abs(1 + 1 * " * 50 + "x" + ")" * 50)[0] == 51
    for text in ("x" + "+1" * 5000, "(" * 51 + "x" + ")" * 51, "-" * 5000 + "x", "x" + "^x" * 4000):
        with pytest.raises(InputError, match=r"at most|too deeply"):
            parse_expression(text)


def test_penalty_broadcasts_and_accepts_integer_powers():
    penalty = compile_penalty("k^2 + p * log(n)")
    assert_allclose(penalty(np.array([[1], [np.e]]), np.array([2, 3]), 1), [[4, 9], [5, 10]])
    assert compile_penalty("7")(10, np.arange(3), 1).tolist() == [7, 7, 7]


def test_an_undefined_penalty_is_nan():
    assert np.isnan(compile_penalty("1/(n - k)")(5, 5, 4))


@pytest.mark.parametrize("text", ["2 * q", "mean(k)", "lag(k)", "'text'", "factor(k)"])
def test_invalid_penalty_is_rejected_at_compile_time(text):
    with pytest.raises(InputError):
        compile_penalty(text)
