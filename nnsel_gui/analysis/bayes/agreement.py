"""Whether several Bayes factors for one pair of models lead to the same conclusion."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import Enum, auto
from math import isfinite

from nnsel_gui.core.bayes.posteriors import EvidenceStrength, classify_strength


class AgreementOutcome(Enum):
    INCONCLUSIVE = auto()  # every factor is negligible
    PARTIAL = auto()  # some are negligible, and the others favour one model
    CONFLICT = auto()  # each model is favoured by some
    UNANIMOUS = auto()


@dataclass(frozen=True)
class Agreement:
    """The range of the log Bayes factors of `model_index`, which has the largest one, over `rival_index`."""

    model_index: int
    rival_index: int
    min_log_factor: float
    max_log_factor: float

    @property
    def strength_range(self) -> tuple[EvidenceStrength, EvidenceStrength]:
        return classify_strength(self.min_log_factor), classify_strength(self.max_log_factor)

    @property
    def outcome(self) -> AgreementOutcome:
        if not all(self.strength_range):
            return AgreementOutcome.PARTIAL if any(self.strength_range) else AgreementOutcome.INCONCLUSIVE
        return AgreementOutcome.CONFLICT if self.min_log_factor < 0 else AgreementOutcome.UNANIMOUS


def assess_agreement(log_factors: Iterable[float], first: int, second: int) -> Agreement | None:
    """Summarise `log_factors` of model `first` over model `second`. Return None if none is finite."""
    if not (values := list(filter(isfinite, log_factors))):
        return None
    low, high = min(values), max(values)
    return Agreement(second, first, -high, -low) if low + high < 0 else Agreement(first, second, low, high)
