"""How often each model is selected on random subsamples of the rows."""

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
from nnsel_gui.core.criteria.definitions import Criterion, adj_r2, aic, aicc, bic, cp
from nnsel_gui.core.errors import NotApplicableError, Unavailable
from nnsel_gui.core.linear_model.comparison import DIFFERENT_SCALES
from nnsel_gui.core.methods import get_methods_of_type
from nnsel_gui.core.progress import Step
from nnsel_gui.core.resampling.stability import STABILITY, SUBSAMPLE_FRACTION, get_subsample_size, iter_stability_steps
from nnsel_gui.i18n import Message
from nnsel_gui.study.common_settings import CRITERION_TUNING, SEED
from nnsel_gui.study.settings import MultiChoiceSetting, NumberSetting
from nnsel_gui.study.structure_settings import TIME_ORDER

_CRITERIA_BY_ID = get_methods_of_type(Criterion)
CRITERIA = MultiChoiceSetting(
    "resampling.stability_criteria", Message("Criteria"), Message("What selects a model on each subsample."),
    tuple(criterion.id for criterion in (adj_r2, cp, aic, aicc, bic)),
    options={key: criterion.label for key, criterion in _CRITERIA_BY_ID.items()},
)  # fmt: skip
SUBSAMPLES: NumberSetting[int] = NumberSetting(
    "resampling.subsamples", Message("Subsamples"), Message("How many random subsamples of the rows to draw."), 1000,
    minimum=10, maximum=10**9, integer=True,
)  # fmt: skip
UNDEFINED_FOR_EXACT_FIT = Unavailable(Message("It is undefined for the model that fits exactly."))


class StabilityOutcome(Enum):
    STABLE = auto()
    FAIRLY_STABLE = auto()
    UNSTABLE = auto()
    EXACT_FIT = auto()


_MIN_FREQUENCIES = {StabilityOutcome.STABLE: 0.9, StabilityOutcome.FAIRLY_STABLE: 0.7, StabilityOutcome.UNSTABLE: 0}


@dataclass(frozen=True)
class SelectionFrequencies:
    """One criterion's results, with an entry for each model."""

    criterion: Criterion
    values: FloatArray
    standard_errors: FloatArray
    best_indices: list[int]


@dataclass(frozen=True)
class StabilityVerdict:
    outcome: StabilityOutcome
    criterion: Criterion  # BIC if it is available
    model_indices: list[int]  # the most often selected model, and those equivalent to it
    frequency: float  # their total
    convergence: common.Convergence


@dataclass(frozen=True)
class StabilityResult:
    """`frequencies` is by criterion id. `verdict` is None if it is empty."""

    run: common.ResamplingRun
    subsample_size: int  # in rows; only approximate for groups or blocks within units
    subsample_group_count: int  # 0 unless whole groups are drawn
    frequencies: dict[str, SelectionFrequencies]
    unavailable: dict[Criterion, Unavailable]
    verdict: StabilityVerdict | None


def _iter_steps(workspace: Workspace) -> Iterator[Step[common.ResamplingRun]]:
    yield from workspace.iter_fit_steps()
    workspace.require_multiple_models()
    comparison, scheme = workspace.adjusted_comparison, select_scheme(workspace, scores_likelihoods=True)
    size, fit = get_subsample_size(comparison.n), max(comparison.fits, key=lambda fit: fit.p)
    if size <= fit.p * (SUBSAMPLE_FRACTION if scheme.has_group_dummies else 1):
        raise NotApplicableError(
            Message(t"A subsample of size {size} is too small to fit {fit.name}, for which p = {fit.p}.")
        )
    criteria = [_CRITERIA_BY_ID[key] for key in workspace[CRITERIA]]
    key = STABILITY.id, *(workspace[setting] for setting in (CRITERIA, *CRITERION_TUNING))
    iter_steps = partial(
        iter_stability_steps, comparison, criteria, workspace.tuning,
        scheme=scheme, draws=workspace[SUBSAMPLES],
    )  # fmt: skip
    yield from common.resume_resampling(workspace, key, scheme, iter_steps)


def _summarize(run: common.ResamplingRun, workspace: Workspace) -> StabilityResult:
    mean, comparison, keys = run.accumulator.total, workspace.comparison, workspace[CRITERIA]
    frequencies, unavailable, verdict = {}, {}, None
    for key, values, errors in zip(keys, mean.values, mean.standard_errors, strict=True):
        criterion = _CRITERIA_BY_ID[key]
        if not (criterion.is_scale_comparable or comparison.has_common_scale):
            unavailable[criterion] = DIFFERENT_SCALES
        elif run.exact_model and not values[[fit.is_perfect for fit in comparison.fits]].any():
            unavailable[criterion] = UNDEFINED_FOR_EXACT_FIT  # it would rank only the inexact models
        elif not values.any():
            unavailable[criterion] = Unavailable(criterion.undefined_reason)
        else:
            best_indices = np.flatnonzero(values == values.max()).tolist()
            frequencies[key] = SelectionFrequencies(criterion, values, errors, best_indices)
    if frequencies:
        primary = frequencies.get(bic.id) or next(iter(frequencies.values()))
        verdict = _decide_verdict(run, primary, workspace)
    size, group_count = get_subsample_size(comparison.n), 0
    if run.is_grouped:
        group_count = get_subsample_size(run.structure.group_count)
        size = round(comparison.n * group_count / run.structure.group_count)
    return StabilityResult(run, size, group_count, frequencies, unavailable, verdict)


def _decide_verdict(run: common.ResamplingRun, primary: SelectionFrequencies, workspace: Workspace) -> StabilityVerdict:
    # Equivalent models share their selections, which is not instability.
    groups = np.array(workspace.comparison.equivalent_model_indices)
    totals, row = np.bincount(groups, primary.values), workspace[CRITERIA].index(primary.criterion.id)
    outcome = next(outcome for outcome, minimum in _MIN_FREQUENCIES.items() if totals.max() >= minimum)
    order = np.argsort(-primary.values, kind="stable").tolist()
    return StabilityVerdict(
        StabilityOutcome.EXACT_FIT if run.exact_model else outcome,
        primary.criterion,
        np.flatnonzero(groups == totals.argmax()).tolist(),
        float(totals.max()),
        common.trace_convergence(run, lambda mean: (mean.values[row], mean.standard_errors[row]), order),
    )


STABILITY_PAGE = Analysis(
    id=STABILITY.id,
    title=Message("Stability"),
    help=Message("How often the criteria select each model on a random 63% of the rows."),
    iter_steps=_iter_steps,
    summarize=_summarize,
    inputs=(CRITERIA, SUBSAMPLES, BLOCK_LENGTH, SEED),
    external_inputs=(*CRITERION_TUNING, TIME_ORDER),
    methods=(STABILITY.id,),
    requires_manual_start=True,
    draws_setting=SUBSAMPLES,
)
