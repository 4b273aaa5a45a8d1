import numpy as np
import pytest
from numpy.testing import assert_allclose

from nnsel_gui.core.errors import InputError
from tests.data.tables import build_dataset, build_test_sample, compare_formulas, load_plain_dataset

Y = load_plain_dataset().get_column("y").values


def build_response(text, data=None):
    return build_test_sample(data or load_plain_dataset(), f"{text} ~ x").designs[0].response


@pytest.mark.parametrize(("text", "g", "kind"), [
    ("y", lambda y: y, "linear"),
    ("I(3 - y/10)", lambda y: 3 - y / 10, "linear"),
    ("I(2 - 5 - 4/3 * y/7 + 1)", lambda y: -2 - 4 * y / 21, "linear"),
    ("I(6/2/y * 5)", lambda y: 15 / y, "other"),
    ("-y", np.negative, "linear"),
    ("scale(y)", lambda y: (y - Y.mean()) / Y.std(ddof=1), "linear"),
    ("I(y/mean(y))", lambda y: y / Y.mean(), "linear"),
    ("log(y)", np.log, "log"),
    ("I(1 + 100 * log10(2 * y))", lambda y: 1 + 100 * np.log10(2 * y), "log"),
    ("log(y, base = 3)", lambda y: np.log(y) / np.log(3), "log"),
    ("scale(log2(y), scale = FALSE)", lambda y: np.log2(y) - np.log2(Y).mean(), "log"),
    ("log(y + 1)", np.log1p, "other"),
    ("log1p(y)", np.log1p, "other"),
    ("sqrt(y)", np.sqrt, "other"),
    ("1/y", np.reciprocal, "other"),
    ("I((y^0.3 - 1)/0.3)", lambda y: (y**0.3 - 1) / 0.3, "other"),
    ("I((y - 20)^2)", lambda y: (y - 20) ** 2, "other"),
    ("I((y - 8)^3)", lambda y: (y - 8) ** 3, "other"),
    ("I((-y)^-3)", lambda y: (-y) ** -3, "other"),
    ("I(2^y)", np.exp2, "other"),
    ("exp(-y/5)", lambda y: np.exp(-y / 5), "other"),
    ("log(y/(20 - y))", lambda y: np.log(y / (20 - y)), "other"),
    ("log(y + sqrt(y^2 + 1))", np.arcsinh, "other"),
    ("I(-y * log(y))", lambda y: -y * np.log(y), "other"),
])  # fmt: skip
def test_monotone_response_has_derivative_and_inverse(text, g, kind):
    response = build_response(text)
    test_points = np.array([[0.5, 2.0], [7.7, 19.5]])  # three lie outside the data

    def compute_slope(y):
        return (g(y + 1e-6) - g(y - 1e-6)) / 2e-6

    assert response.kind == kind
    assert_allclose(response.raw_values, Y)
    assert_allclose(response.values, g(Y), rtol=1e-12)
    assert_allclose(np.exp(response.log_jacobian), np.abs(compute_slope(Y)), rtol=1e-6)
    assert_allclose(response.forward(test_points), g(test_points), rtol=1e-12)
    assert_allclose(response.derivative(test_points), compute_slope(test_points), rtol=1e-6)
    assert_allclose(response.inverse(g(test_points)), test_points, rtol=1e-10)


@pytest.mark.parametrize("text", ["sqrt(y)", "y^2", "1/y", "exp(y)", "I(y^2 + y^4)"])
def test_the_inverse_is_nan_outside_the_range(text):
    assert np.isnan(build_response(text).inverse(np.array([-1.0, np.nan]))).all()


def test_forward_and_slope_are_nan_outside_the_domain():
    response, outside = build_response("log(y)"), np.array([-1.0, 0.0])
    assert np.isnan([response.forward(outside), response.derivative(outside)]).all()


@pytest.mark.parametrize("text", ["I((y - 8)^2)", "1/(y - 8)", "abs(y - 8)", "round(y)", "I(y > 8)", "sin(y)"])
def test_non_monotone_response_is_not_comparable_with_y(text):
    assert len(compare_formulas(load_plain_dataset(), f"{text} ~ x", f"{text} ~ z").fits) == 2
    with pytest.raises(InputError, match="not a monotone expression"):
        compare_formulas(load_plain_dataset(), "y ~ x", f"{text} ~ x")


def test_infinite_derivative_reports_rows():
    with pytest.raises(InputError, match="infinite slope on row 3"):
        compare_formulas(load_plain_dataset().with_cell("y", 2, 0), "y ~ x", "sqrt(y) ~ x")


def test_counts_with_many_zeros_are_not_compared_across_scales():
    data = build_dataset(y=[0, 3, 0, 1, 7, 2], x=[1, 2, 3, 4, 5, 6])
    with pytest.raises(InputError, match="rows 1 and 3"):
        compare_formulas(data, "y ~ x", "log(y + 1) ~ x")


def test_a_computed_response_gets_its_jacobian():
    data = load_plain_dataset().with_computed("half", "y/2").with_computed("ly", "log(2 * half)")
    _, inline, computed = compare_formulas(data, "y ~ x", "log(y) ~ x", "ly ~ x").fits
    assert computed.rss == pytest.approx(inline.rss)
    assert computed.design.response.kind == "log"


@pytest.mark.parametrize("definition", ["log(y/mean(y))", "scale(log(y))"])
def test_computed_response_uses_full_table_aggregates(definition):
    data = load_plain_dataset().with_computed("ly", definition).with_filter("x > 3")
    _, inline, computed = compare_formulas(data, "y ~ x", "log(y) ~ x", "scale(ly) ~ x").fits
    assert computed.rss == pytest.approx(inline.rss)


def test_a_ratio_and_its_log_are_compared_once_the_ratio_is_a_column():
    data = load_plain_dataset().with_computed("ratio", "y/w")
    standalone = build_dataset(x=data.get_column("x"), ratio=data.get_column("ratio"))
    fits, expected = (compare_formulas(d, "ratio ~ x", "log(ratio) ~ x").fits for d in (data, standalone))
    assert fits[1].rss == pytest.approx(expected[1].rss)
    with pytest.raises(InputError, match="monotone expression of one column"):
        compare_formulas(data, "ratio ~ x", "I(y * w) ~ x")


@pytest.mark.parametrize("inner", ["y/w", "diff(x^2)"])
def test_transforms_of_common_subexpression_are_comparable(inner):
    data = build_dataset(y=Y, w=Y[::-1], x=np.linspace(1, 3, len(Y)), z=np.cos(Y))
    inline = compare_formulas(data, f"I({inner}) ~ z", f"log({inner}) ~ z")
    computed = compare_formulas(data.with_computed("c", inner), "c ~ z", "log(c) ~ z")
    assert_allclose([fit.rss for fit in inline.fits], [fit.rss for fit in computed.fits])


def test_tie_at_positive_minimum_is_allowed():
    data = build_dataset(y=[10.4, 21, 10.4, 14, 33, 18], x=[1, 2, 3, 4, 5, 6])
    assert not compare_formulas(data, "y ~ x", "log(y) ~ x").has_common_scale


def test_response_source_is_computed_column_name():
    assert (
        build_test_sample(load_plain_dataset().with_computed("ratio", "y/w"), "log(ratio) ~ x").response_source
        == "ratio"
    )
