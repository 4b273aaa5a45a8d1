"""The rule that combines the Bayes factor, the criteria and the test into one verdict."""

from dataclasses import dataclass
from enum import Enum, StrEnum, auto

from nnsel_gui.core.bayes.posteriors import EvidenceStrength
from nnsel_gui.core.hypothesis_tests.results import PairOutcome


class Outcome(StrEnum):
    """The values are the JSON's `summary.outcome`."""

    FAVOUR = auto()
    LEAN = auto()
    UNDECIDED = auto()
    CONFLICT = auto()  # the Bayes factor and the test prefer different models
    INADEQUATE = auto()  # the test rejects every model that could be named
    NONE = auto()  # there is nothing to compare


class Basis(Enum):
    """The special case that gave an outcome."""

    COMPARISON = auto()  # the general case
    EXACT_FIT = auto()
    SINGLE_MODEL = auto()
    TOO_FEW_ROWS = auto()
    EQUIVALENT_MODELS = auto()
    CLOSE_EVIDENCE = auto()  # the Bayes factor is negligible
    WEAK_EVIDENCE = auto()  # it is small, or a criterion or one row contradicts it
    UNCONFIRMED = auto()  # the test doesn't reject a model that it would have to


@dataclass(frozen=True)
class PairEvidence:
    """What is known about the leader (the model with the highest marginal likelihood) and its rival."""

    strength: EvidenceStrength  # of the Bayes factor for the leader
    test_outcome: PairOutcome  # the leader is the first of the pair
    is_contradicted: bool = False  # a criterion prefers another model, or omitting one row reverses the order
    is_test_unreliable: bool = False
    is_rival_larger: bool = False  # the rival contains the leader, so that no test can favour the leader over it
    needs_rejection: bool = False  # a model that the leader is named over is not rejected, but must be
    are_close_models_rejected: bool = False  # all whose Bayes factor against the leader is negligible, and itself
    is_other_model_retained: bool = False  # the test doesn't reject some model outside the pair


def decide_outcome(evidence: PairEvidence) -> tuple[Outcome, Basis]:
    """Decide between two distinct models that have no exact fit."""
    test = evidence.test_outcome
    if evidence.strength is EvidenceStrength.NEGLIGIBLE:
        return Outcome.INADEQUATE if evidence.are_close_models_rejected else Outcome.UNDECIDED, Basis.CLOSE_EVIDENCE
    is_weak = evidence.strength is EvidenceStrength.POSITIVE or evidence.is_contradicted
    basis = Basis.WEAK_EVIDENCE if is_weak else Basis.COMPARISON
    if test is PairOutcome.FIRST_REJECTED or (test is PairOutcome.BOTH_REJECTED and evidence.is_other_model_retained):
        return Outcome.CONFLICT, basis
    if test is PairOutcome.BOTH_REJECTED:
        return Outcome.INADEQUATE, basis
    if evidence.needs_rejection:
        return Outcome.UNDECIDED, Basis.UNCONFIRMED
    is_rival_retained = test in (PairOutcome.NEITHER_REJECTED, PairOutcome.RESTRICTED_NOT_REJECTED)
    is_doubtful = evidence.is_test_unreliable or (is_rival_retained and not evidence.is_rival_larger)
    return Outcome.LEAN if is_weak or is_doubtful else Outcome.FAVOUR, basis
