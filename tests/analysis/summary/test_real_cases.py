"""Default verdicts on textbook data. The expected values are from R 4.2.2 with sandwich 3.0-2 and lmtest 0.9-40."""

import numpy as np
import pandas as pd
import pytest

from nnsel_gui.analysis.summary.verdict import Outcome
from nnsel_gui.core.linear_model.robust import CovarianceType
from tests.analysis.summary.helpers import create_frame, summarize_data
from tests.support import INPUTS_DIRECTORY


def read_dataset(file_name):
    return pd.read_csv(INPUTS_DIRECTORY / "textbook" / file_name)


def test_pooled_model_is_rejected_against_state_effects():
    summary = summarize_data(read_dataset("fatalities.csv"), ["frate ~ beertax", "frate ~ beertax + state"])
    assert (summary.outcome, summary.model, summary.rejected) == (Outcome.FAVOUR, 1, (0,))
    direction = summary.test.result.directions[summary.test.pair.index(0)]
    assert (direction.statistic, direction.df) == (pytest.approx(52.1792, rel=1e-5), (47, 287))  # anova


def test_panel_has_one_clustered_answer_in_any_row_order():
    data, formulas = read_dataset("fatalities.csv"), ["frate ~ log(income)", "frate ~ log(income) + spirits"]
    orders = (data, data.sort_values(["year", "state"]), data.sample(frac=1, random_state=1))
    summaries = [summarize_data(rows.reset_index(drop=True), formulas) for rows in orders]
    assert len({(summary.outcome, summary.model, summary.test.p_values) for summary in summaries}) == 1
    test = summaries[0].test
    assert (test.test.id, summaries[0].rejected, summaries[0].outcome) == ("nested_f_cluster", (), Outcome.UNDECIDED)
    direction = test.result.directions[test.pair.index(0)]  # coeftest(fit, vcovCL(fit, cluster = ~state), df = 47)
    assert (direction.statistic, direction.p_value) == (pytest.approx(1.889308**2), pytest.approx(0.065, abs=5e-4))


def test_levels_are_rejected_against_logarithms():
    formulas = ["cycles ~ len + amp + load", "log(cycles) ~ len + amp + load"]
    summary = summarize_data(read_dataset("wool.csv"), formulas)
    assert (summary.outcome, summary.model, summary.rejected) == (Outcome.FAVOUR, 1, (0,))
    assert max(summary.test.p_values) > 0.2 and min(summary.test.p_values) < 0.01


def test_factorial_experiment_is_not_a_series():
    formulas = ["conformity ~ fcategory + partner.status", "conformity ~ fcategory * partner.status"]
    summary = summarize_data(read_dataset("moore.csv"), formulas)
    assert not summary.structure.is_series
    assert summary.test.test.get_variant().id == "nested_f"
    assert summary.test.test.covariance is not CovarianceType.NEWEY_WEST


def test_survey_sorted_by_region_is_not_a_series():
    formulas = [
        "log(wage) ~ experience + ethnicity",
        "log(wage) ~ experience + I(experience^2) + education + ethnicity",
    ]
    summary = summarize_data(read_dataset("cps1988.csv.xz"), formulas)
    assert (summary.structure.is_series, summary.outcome, summary.model) == (False, Outcome.FAVOUR, 1)


def test_third_model_does_not_hide_a_rejection():
    data = create_frame(100).assign(y=lambda d: d.x + d.z / 2 + d.e)
    data["copy"] = data.x + np.random.default_rng(1).normal(scale=0.5, size=100)
    summary = summarize_data(data, ["y ~ x", "y ~ z", "y ~ copy"])
    assert (summary.model, summary.rival) == (0, 2)
    assert (summary.outcome, summary.rejected) == (Outcome.INADEQUATE, (0, 1, 2))
