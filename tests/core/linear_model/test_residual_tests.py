import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from nnsel_gui.core.errors import Unavailable
from nnsel_gui.core.linear_model.residual_tests import breusch_pagan, durbin_watson
from nnsel_gui.core.linear_model.robust import NO_RESIDUALS
from tests.support import EXAMPLES_DIRECTORY, compare_arrays


def fit_example(name, response, predictors, **options):
    data = pd.read_csv(EXAMPLES_DIRECTORY / f"{name}.csv")
    return compare_arrays(data[response], data[predictors], **options).fits[0]


# R 4.2.2, lmtest 0.9-40: dwtest(lm(...)) and bptest(lm(...)), statistic and p.value of each.
@pytest.mark.reference("durbin_watson", "breusch_pagan")
@pytest.mark.parametrize(
    ("model", "expected"),
    [
        (
            ("swiss", "Fertility", ["Education", "Catholic"]),
            [0.82883044741, 1.47891287139e-06, 3.13401783039, 0.208668394716],
        ),
        (
            ("house_prices", "price", ["lotsize", "bedrooms"]),
            [1.19265273616, 1.27247818912e-21, 66.2218039063, 4.16982655641e-15],
        ),
    ],
)
def test_residual_tests_match_lmtest(model, expected):
    dw_result, bp_result = durbin_watson(fit_example(*model)), breusch_pagan(fit_example(*model))
    assert_allclose(
        [dw_result.statistic, dw_result.p_value, bp_result.statistic, bp_result.p_value], expected, rtol=1e-6
    )


def test_auxiliary_regression_has_constant_when_model_has_no_intercept():
    data = pd.read_csv(EXAMPLES_DIRECTORY / "swiss.csv")
    fit = fit_example("swiss", "Fertility", ["Education", "Catholic"], intercept=False)
    auxiliary = compare_arrays(fit.compute_residuals() ** 2, data[["Education", "Catholic"]]).fits[0]
    assert breusch_pagan(fit).statistic == pytest.approx(47 * (1 - auxiliary.rss / auxiliary.tss))
    # dwtest(lm(Fertility ~ 0 + Education + Catholic, swiss))$p.value
    assert durbin_watson(fit).p_value == pytest.approx(2.00560905742e-06, rel=1e-6)


def test_inapplicable_residual_tests_report_reason():
    x = np.arange(8.0)
    perfect, constant = compare_arrays(2 * x + 1, x, np.empty((8, 0))).fits
    assert durbin_watson(perfect) == NO_RESIDUALS
    assert "no predictor" in str(breusch_pagan(constant).reason)
    assert isinstance(durbin_watson(compare_arrays([1, 3, 2], x[:3]).fits[0]), Unavailable)
