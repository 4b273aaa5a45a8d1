import re
from dataclasses import replace

import numpy as np
import pytest

from nnsel_gui.analysis.hypothesis_tests.conclusion import PairCaution, RobustReason, SelectionReason, VuongFinding
from nnsel_gui.analysis.hypothesis_tests.settings import TEST
from nnsel_gui.core.hypothesis_tests.results import PairOutcome
from nnsel_gui.presentation.hypothesis_tests.conclusion import (
    describe_caution,
    describe_conclusion,
    describe_test_selection,
    label_outcome,
)
from tests.analysis.hypothesis_tests.support import compute_conclusion, load_arrays, load_small_study

BOTH_ORDERS = pytest.mark.parametrize("pair", [(0, 1), (1, 0)])


@BOTH_ORDERS
@pytest.mark.parametrize(
    ("alternative", "test", "sentence", "label"),
    [
        ("y ~ w", "auto", "B is rejected (p", "B is rejected in favour of A"),
        ("y ~ w", "hotelling", "A fits significantly better than B", "A fits better"),
        ("y ~ x + z", "cox", "A is rejected: what B adds is statistically", "A is rejected in favour of B"),
        ("y ~ x + w", "auto", "A is not rejected: what B adds is not", "A, the simpler, is not rejected"),
        ("y ~ z", "auto", "Both ", "both are rejected"),
        ("log(y) ~ x", "auto", "Neither ", "neither is rejected"),
        ("y ~ z", "vuong", "variance test doesn't distinguish", "no significant difference"),
        ("y ~ z", "hotelling", "don't differ significantly", "no significant difference"),
        ("y ~ I(2*x)", "auto", "same model", "same model"),
    ],
)
def test_text_matches_outcome(pair, alternative, test, sentence, label):
    conclusion = compute_conclusion(load_small_study("y ~ x", alternative), (TEST, test), pair=pair)
    assert sentence in str(describe_conclusion(conclusion, "AB"))
    assert str(label_outcome(conclusion.outcome, conclusion.result, ["AB"[index] for index in pair])) == label


@BOTH_ORDERS
@pytest.mark.parametrize("alternative", ["y ~ w", "y ~ z", "log(y) ~ x"])
def test_each_model_is_shown_with_its_own_p_value(pair, alternative):
    conclusion = compute_conclusion(load_small_study("y ~ x", alternative), pair=pair)
    text = str(describe_conclusion(replace(conclusion, p_values=(0.125, 0.375)), "AB"))
    actual = dict(re.findall(r"\b([AB]) [a-z ]*\(p = ([\d.]+)\)", text))
    assert actual == {"AB"[pair[0]]: "0.125", "AB"[pair[1]]: "0.375"}


@pytest.mark.parametrize(
    ("alternative", "test", "fields", "expected"),
    [
        ("y ~ I(2*x)", "auto", {}, "B and A are the same model"),
        ("y ~ z", "auto", {"outcome": PairOutcome.PENDING}, "Testing B against A"),
        ("y ~ I(2*x)", "auto", {"outcome": PairOutcome.UNTESTED}, "B can't be tested against A."),
        ("y ~ z", "vuong", {}, "doesn't distinguish B from A"),
        ("y ~ z", "hotelling", {}, "B and A don't differ"),
    ],
)
def test_symmetric_sentence_names_the_models_in_pair_order(alternative, test, fields, expected):
    conclusion = compute_conclusion(load_small_study("y ~ x", alternative), (TEST, test), pair=(1, 0))
    assert expected in str(describe_conclusion(replace(conclusion, **fields), "AB"))


@BOTH_ORDERS
def test_reversal_by_penalty_names_the_model_with_the_higher_likelihood(pair, tmp_path):
    x, noise, *z = np.random.default_rng(0).normal(size=(12, 2000))
    columns = {f"z{index}": values for index, values in enumerate(z)}
    study = load_arrays(tmp_path, ["y ~ x", f"y ~ {'+'.join(columns)}"], y=0.04 * sum(z) + noise, x=x, **columns)
    conclusion = compute_conclusion(study, (TEST, "vuong"), pair=pair)
    assert conclusion.vuong_finding is VuongFinding.REVERSED_BY_PENALTY
    assert "B has the higher likelihood, and A the lower BIC" in str(describe_conclusion(conclusion, "AB"))


def test_every_reason_and_caution_has_its_own_text():
    conclusion = compute_conclusion(load_small_study("y ~ x", "y ~ x + z"), (TEST, "cox"))
    variants = [replace(conclusion, selection_reason=reason) for reason in (None, *SelectionReason)]
    variants += [replace(conclusion, robust_reason=reason) for reason in RobustReason]
    assert len({describe_test_selection(variant) for variant in variants}) == len(variants)
    cautions = {caution: describe_caution(replace(conclusion, caution=caution)) for caution in PairCaution}
    assert all(cautions.values()) and len(set(cautions.values())) == len(PairCaution)
