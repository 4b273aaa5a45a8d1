"""Each sentence names the right model in each role."""

import json
from dataclasses import replace

import pytest

import nnsel_gui
from nnsel_gui.analysis.summary.cautions import Caution
from nnsel_gui.analysis.summary.verdict import Basis, Outcome
from nnsel_gui.core.bayes.posteriors import EvidenceStrength
from nnsel_gui.presentation.bayes.sentences import format_pair_factor
from nnsel_gui.presentation.summary.sentences import (
    describe_agreement,
    describe_cautions,
    describe_evidence,
    describe_test,
    describe_verdict,
)
from nnsel_gui.study.examples import get_example
from tests.analysis.summary.helpers import (
    summarize_data,
    summarize_example,
    summarize_marginal_slope,
    summarize_reversing_row,
)
from tests.benchmarks.designs import DESIGNS, iter_frames


@pytest.mark.parametrize(
    ("outcome", "basis", "expected"),
    [
        (Outcome.FAVOUR, Basis.COMPARISON, "The data favour B: strength ~ adjusted_density"),
        (Outcome.LEAN, Basis.WEAK_EVIDENCE, "The data lean toward B: strength ~ adjusted_density"),
        (Outcome.CONFLICT, Basis.COMPARISON, "the Bayes factor favours B, and the test favours A."),
        (Outcome.UNDECIDED, Basis.UNCONFIRMED, "the Bayes factor points to B, but A is not rejected."),
        (Outcome.INADEQUATE, Basis.COMPARISON, "B does better than A,"),
        (Outcome.INADEQUATE, Basis.WEAK_EVIDENCE, "B does slightly better than A,"),
        (Outcome.FAVOUR, Basis.EXACT_FIT, "B fits the data exactly."),
    ],
)
def test_verdict_names_the_leader_and_the_rival(outcome, basis, expected):
    summary = replace(summarize_example("radiata_pine"), outcome=outcome, basis=basis, retained=0)
    assert expected in str(describe_verdict(summary))


@pytest.mark.parametrize(
    ("outcome", "expected"), [(Outcome.FAVOUR, "The data favour B."), (Outcome.LEAN, "The data lean toward B.")]
)
def test_verdict_without_the_formula_names_the_leader(outcome, expected):
    summary = summarize_example("radiata_pine")
    models = tuple(replace(model, formula=model.formula + " + 1" * 20) for model in summary.models)
    assert str(describe_verdict(replace(summary, models=models, outcome=outcome))) == expected


def test_undecided_verdict_names_the_model_that_the_test_prefers():
    assert "the test prefers B to A." in str(describe_verdict(summarize_marginal_slope()))


def test_evidence_is_for_the_leader_over_the_rival():
    text = str(describe_evidence(summarize_example("radiata_pine"), (1, 0)))
    assert "for B over A (strength ~ density) is very strong" in text
    assert "Bayes factor is 1,781" in text  # R's regressionBF


@pytest.mark.parametrize("strength", EvidenceStrength)
def test_evidence_of_every_strength_is_for_the_leader(strength, monkeypatch):
    summary = summarize_example("radiata_pine")
    monkeypatch.setattr(type(summary.posterior), "classify_pair", lambda *_: strength)
    expected = f"for B over A (strength ~ density) is {strength.name.lower().replace('_', ' ')}."
    assert expected in str(describe_evidence(summary, (1, 0)))


def test_evidence_names_the_rival_as_second_best():
    assert "B is the second-best model." in str(describe_evidence(summarize_example("hald"), (0, 1)))


def test_agreement_names_the_leader():
    assert str(describe_agreement(summarize_example("radiata_pine"))).startswith("B is best both")


def test_disagreement_names_the_larger_model_first():
    text = str(describe_agreement(summarize_example("hald")))
    assert "D has 1 more coefficient than A, with a penalty of 2 in AIC but 2.6 in BIC." in text
    assert "For prediction, D is best by PRESS and AIC." in text
    assert "As the true model, A is best" in text


def test_disagreement_in_the_plural_names_the_larger_model_first():
    summary = replace(summarize_example("hald"), parameter_counts=(3, 3, 3, 5, 4))
    assert "D has 2 more coefficients than A," in str(describe_agreement(summary))


@pytest.mark.parametrize(
    ("caution", "expected"),
    [
        (Caution.REJECTED_ON_ONE_SCALE, "Both B and A are rejected. Try a model with"),
        (Caution.REJECTED_ACROSS_SCALES, "Both B and A are rejected. Try other terms"),
        (Caution.NO_BETTER_THAN_MEAN, "Even B is not significantly better than the mean"),
        (Caution.NO_BETTER_THAN_OFFSET, "Even B is not significantly better than its offset"),
    ],
)
def test_caution_names_the_leader_first(caution, expected):
    summary = replace(summarize_example("radiata_pine"), cautions=(caution,))
    assert expected in str(next(describe_cautions(summary)))


def test_reversing_row_names_the_rival_as_the_winner_without_it():
    assert any("row 7: without it, B would beat A" in str(c) for c in describe_cautions(summarize_reversing_row()))


def test_joint_test_gives_each_model_its_own_p_value():
    expected = "A is not rejected (p = 0.467). B is not rejected (p = 0.168). Of the others, C is rejected."
    assert str(describe_test(summarize_example("hald"))).endswith(expected)
    assert str(describe_verdict(summarize_example("us_crime"))) == "A does best, but every model is rejected."


def test_classical_p_values_follow_the_robust_ones():
    example = get_example("radiata_pine")  # lmtest::jtest gives 0.1865 with B as the null
    text = str(describe_test(summarize_data(example.path, example.models, {"tests.covariance": "hc3"})))
    assert text.startswith("J (HC3) test. A is rejected")
    assert "the classical test (J) has p = 0.187 for B, and p < 0.0001 for A." in text


def test_adjusted_verdict_names_the_trend_and_gives_the_unadjusted_factor():
    [frame] = iter_frames(DESIGNS["trends"], 1)
    summary = summarize_data(frame, DESIGNS["trends"].formulas)
    assert str(describe_verdict(summary)).startswith("A common trend is allowed for. The data")
    factor, written = format_pair_factor(summary.posterior, 0, 1), format_pair_factor(summary.written_posterior, 1, 0)
    text = str(describe_evidence(summary, (0, 1)))
    assert f"is {factor}. For the models as written, with independent rows, it would favour B, by {written}." in text


def test_json_has_the_verdict_as_values():
    example = get_example("radiata_pine")
    summary = json.loads(json.dumps(nnsel_gui.compare(example.path, example.models, show="summary")["summary"]))
    assert [summary[key] for key in ("outcome", "model", "rival", "rejected")] == ["favour", 1, 0, [0]]
