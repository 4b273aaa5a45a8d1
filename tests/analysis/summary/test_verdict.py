import pytest

from nnsel_gui.analysis.summary.verdict import Basis, Outcome, PairEvidence, decide_outcome
from nnsel_gui.core.bayes.posteriors import EvidenceStrength
from nnsel_gui.core.hypothesis_tests.results import PairOutcome


@pytest.mark.parametrize(
    ("strength", "test_outcome", "fields", "outcome", "basis"),
    [
        ("STRONG", "SECOND_REJECTED", {}, "FAVOUR", "COMPARISON"),
        ("VERY_STRONG", "PENDING", {}, "FAVOUR", "COMPARISON"),
        ("STRONG", "RESTRICTED_NOT_REJECTED", {"is_rival_larger": True}, "FAVOUR", "COMPARISON"),
        ("STRONG", "BOTH_REJECTED", {"is_other_model_retained": True}, "CONFLICT", "COMPARISON"),
        ("STRONG", "SECOND_REJECTED", {"is_other_model_retained": True}, "FAVOUR", "COMPARISON"),
        ("STRONG", "RESTRICTED_NOT_REJECTED", {"needs_rejection": True}, "UNDECIDED", "UNCONFIRMED"),
        ("STRONG", "NEITHER_REJECTED", {}, "LEAN", "COMPARISON"),
        ("STRONG", "SECOND_REJECTED", {"is_test_unreliable": True}, "LEAN", "COMPARISON"),
        ("STRONG", "SECOND_REJECTED", {"is_contradicted": True}, "LEAN", "WEAK_EVIDENCE"),
        ("POSITIVE", "SECOND_REJECTED", {}, "LEAN", "WEAK_EVIDENCE"),
        ("STRONG", "FIRST_REJECTED", {}, "CONFLICT", "COMPARISON"),
        ("STRONG", "BOTH_REJECTED", {}, "INADEQUATE", "COMPARISON"),
        ("POSITIVE", "BOTH_REJECTED", {}, "INADEQUATE", "WEAK_EVIDENCE"),
        ("NEGLIGIBLE", "BOTH_REJECTED", {"are_close_models_rejected": True}, "INADEQUATE", "CLOSE_EVIDENCE"),
        ("NEGLIGIBLE", "BOTH_REJECTED", {}, "UNDECIDED", "CLOSE_EVIDENCE"),
        ("NEGLIGIBLE", "FIRST_REJECTED", {}, "UNDECIDED", "CLOSE_EVIDENCE"),
        ("NEGLIGIBLE", "SECOND_REJECTED", {}, "UNDECIDED", "CLOSE_EVIDENCE"),
    ],
)
def test_decision_table(strength, test_outcome, fields, outcome, basis):
    evidence = PairEvidence(EvidenceStrength[strength], PairOutcome[test_outcome], **fields)
    assert decide_outcome(evidence) == (Outcome[outcome], Basis[basis])
