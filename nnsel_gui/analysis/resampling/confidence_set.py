"""The models that can't be rejected as the best predictor."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto
from functools import partial

import numpy as np

from nnsel_gui.analysis.base import Analysis
from nnsel_gui.analysis.resampling import common
from nnsel_gui.analysis.resampling.scheme import BLOCK_LENGTH, select_scheme
from nnsel_gui.analysis.workspace import Workspace
from nnsel_gui.core.arrays import FloatArray
from nnsel_gui.core.criteria.definitions import press
from nnsel_gui.core.errors import NotApplicableError
from nnsel_gui.core.progress import Step, forward_progress
from nnsel_gui.core.resampling import confidence_set as mcs
from nnsel_gui.i18n import Message, join_sentences
from nnsel_gui.study.common_settings import SEED
from nnsel_gui.study.settings import NumberSetting
from nnsel_gui.study.structure_settings import TIME_ORDER

CONFIDENCE: NumberSetting[float] = NumberSetting(
    "resampling.confidence", Message("Confidence"), Message("The probability that the set holds the best predictor."),
    0.9, minimum=0, maximum=1, exclusive=True,
)  # fmt: skip
RESAMPLES: NumberSetting[int] = NumberSetting(
    "resampling.resamples", Message("Resamples"), Message("How many times the losses are bootstrapped."), 9999,
    minimum=99, maximum=10**9, integer=True,
)  # fmt: skip
SINGLE_GROUP = Message("A coefficient depends on a single group, which can't be predicted without it.")

type _State = tuple[mcs.LeaveOneOutLosses, common.ResamplingRun]


class ConfidenceSetOutcome(Enum):
    EXACT_FIT = auto()
    ONE_MODEL = auto()
    SOME_MODELS = auto()
    ALL_MODELS = auto()  # all that have losses


@dataclass(frozen=True)
class ConfidenceSetResult:
    """Arrays have an entry for each model, which is NaN for those in `unavailable_indices`."""

    run: common.ResamplingRun
    confidence: float
    outcome: ConfidenceSetOutcome
    member_indices: list[int]
    unavailable_indices: list[int]  # the models with a row or group of leverage 1
    losses: FloatArray  # mean squared leave-one-out errors
    p_values: FloatArray
    standard_errors: FloatArray  # Monte Carlo errors of `p_values`
    convergence: common.Convergence


def _iter_steps(workspace: Workspace) -> Iterator[Step[_State]]:
    yield from workspace.iter_fit_steps()
    comparison = workspace.require_multiple_models()
    if not comparison.has_common_scale:
        raise NotApplicableError(Message("Squared errors can't be compared between responses on different scales."))
    scheme = select_scheme(workspace)
    losses = yield from forward_progress(mcs.iter_loss_steps(workspace.adjusted_comparison, scheme))
    if len(losses.elimination_order) < 2:
        problem = Message("Fewer than two models have leave-one-out losses.")
        raise NotApplicableError(join_sentences(problem, SINGLE_GROUP if scheme.is_grouped else press.undefined_reason))
    iter_steps = partial(mcs.iter_confidence_set_steps, losses, draws=workspace[RESAMPLES])
    for step in common.resume_resampling(workspace, mcs.CONFIDENCE_SET.id, scheme, iter_steps):
        yield step.with_result((losses, step.result) if step.result else None)


def _summarize(state: _State, workspace: Workspace) -> ConfidenceSetResult:
    (losses, run), confidence = state, workspace[CONFIDENCE]
    p, errors = mcs.compute_mcs_p_values(losses, run.accumulator.total)
    members, order = np.flatnonzero(p + confidence >= 1).tolist(), losses.elimination_order[::-1].tolist()
    if run.exact_model:
        outcome = ConfidenceSetOutcome.EXACT_FIT
    elif len(members) == 1:
        outcome = ConfidenceSetOutcome.ONE_MODEL
    else:
        outcome = ConfidenceSetOutcome.SOME_MODELS if len(members) < len(order) else ConfidenceSetOutcome.ALL_MODELS
    convergence = common.trace_convergence(run, partial(mcs.compute_mcs_p_values, losses), order)
    unavailable = np.flatnonzero(np.isnan(p)).tolist()
    return ConfidenceSetResult(run, confidence, outcome, members, unavailable, losses.means, p, errors, convergence)


CONFIDENCE_SET_PAGE = Analysis(
    id=mcs.CONFIDENCE_SET.id,
    title=Message("Confidence set"),
    help=Message("The models that can't be rejected as the best predictor."),
    iter_steps=_iter_steps,
    summarize=_summarize,
    inputs=(RESAMPLES, BLOCK_LENGTH, SEED),
    view_settings=(CONFIDENCE,),
    external_inputs=(TIME_ORDER,),
    methods=(mcs.CONFIDENCE_SET.id,),
    requires_manual_start=True,
    draws_setting=RESAMPLES,
)
