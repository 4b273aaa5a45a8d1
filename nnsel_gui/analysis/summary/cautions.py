"""Checks whose failure should make the user doubt the verdict."""

from collections.abc import Iterator
from enum import Enum, auto

import numpy as np
import scipy

from nnsel_gui.analysis.hypothesis_tests.conclusion import PairConclusion
from nnsel_gui.analysis.hypothesis_tests.joint import JointConclusion
from nnsel_gui.core.errors import Unavailable
from nnsel_gui.core.hypothesis_tests.residual_diagnostics import is_fit_heteroskedastic
from nnsel_gui.core.hypothesis_tests.results import PairOutcome
from nnsel_gui.core.linear_model.comparison import Comparison
from nnsel_gui.core.linear_model.diagnostics import decompose_bic_difference
from nnsel_gui.core.linear_model.fit import Fit
from nnsel_gui.formula.sample import EstimationSample

_MAX_LAG_LOSS_FRACTION = 0.1
_MIN_DELTA_BIC = 2.0


class Caution(Enum):
    """A failed check, with the remedy that applies where there are several."""

    DROPPED_ROWS = auto()
    REJECTED_ON_ONE_SCALE = auto()
    REJECTED_ACROSS_SCALES = auto()
    ALL_REJECTED = auto()
    WITHIN_AND_BETWEEN = auto()  # the evidence and the test disagree on a panel whose models lack the units' dummies
    HETEROSKEDASTICITY = auto()
    HETEROSKEDASTICITY_TRY_LOG = auto()
    NO_BETTER_THAN_MEAN = auto()
    NO_BETTER_THAN_OFFSET = auto()


def has_notable_row_loss(sample: EstimationSample) -> bool:
    lost_to_lags = sum(loss.count for loss in sample.dropped_rows if loss.cause == "lag")
    has_missing = any(loss.cause == "missing" for loss in sample.dropped_rows)
    return has_missing or lost_to_lags > _MAX_LAG_LOSS_FRACTION * len(sample.rows)


def iter_test_cautions(
    test: PairConclusion | JointConclusion, comparison: Comparison, pair: tuple[int, int]
) -> Iterator[Caution]:
    leader, rival = (comparison.fits[index] for index in pair)
    response = leader.design.response
    is_one_scale = response is rival.design.response
    if isinstance(test, JointConclusion):
        if test.is_complete and len(test.rejected_indices) == len(test.tests):
            yield Caution.ALL_REJECTED
    elif test.outcome is PairOutcome.BOTH_REJECTED:
        yield Caution.REJECTED_ON_ONE_SCALE if is_one_scale else Caution.REJECTED_ACROSS_SCALES
    # Across scales, the leader's transform may have removed the rival's heteroskedasticity.
    if test.diagnostics.is_heteroskedastic and (comparison.has_common_scale or is_fit_heteroskedastic(leader)):
        allows_log = comparison.has_common_scale and response.kind == "linear" and response.values.min() > 0
        yield Caution.HETEROSKEDASTICITY_TRY_LOG if allows_log else Caution.HETEROSKEDASTICITY


def find_reversing_row(comparison: Comparison, pair: tuple[int, int]) -> int | None:
    """Find the data row whose omission reverses a clear lead in BIC of `pair[0]` over `pair[1]`."""
    decomposition = decompose_bic_difference(comparison, *pair)
    if isinstance(decomposition, Unavailable) or not decomposition.difference > _MIN_DELTA_BIC:
        return None
    differences = np.nan_to_num(decomposition.leave_one_out_differences, nan=np.inf)
    return int(comparison.rows[differences.argmin()]) if differences.min() < 0 else None


def compute_overall_p_value(fit: Fit) -> float | None:
    """Compute the p-value of the F test of `fit` against a constant, or None if it has no slope or no constant."""
    if fit.p < 2 or not fit.has_constant:
        return None
    regression_mean_square = max(0.0, fit.null_rss - fit.rss) / (fit.p - 1)
    return float(scipy.special.fdtrc(fit.p - 1, fit.df, regression_mean_square / fit.mse))
