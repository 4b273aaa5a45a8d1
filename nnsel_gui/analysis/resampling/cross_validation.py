"""Each model's out-of-sample prediction error, by repeated k-fold cross-validation."""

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
from nnsel_gui.core.criteria.scores import ScoreResult
from nnsel_gui.core.linear_model.comparison import DIFFERENT_SCALES
from nnsel_gui.core.progress import Step
from nnsel_gui.core.resampling.cross_validation import CROSS_VALIDATION, MSE_INDEX, iter_cross_validation_steps
from nnsel_gui.core.resampling.scheme import ResamplingScheme
from nnsel_gui.i18n import Message
from nnsel_gui.study.common_settings import SEED
from nnsel_gui.study.settings import NumberSetting
from nnsel_gui.study.structure_settings import TIME_ORDER

FOLDS: NumberSetting[int] = NumberSetting(
    "resampling.folds", Message("Folds"), Message("How many folds the rows or groups are divided into."), 10,
    minimum=2, maximum=1000, integer=True,
)  # fmt: skip
REPEATS: NumberSetting[int] = NumberSetting(
    "resampling.repeats", Message("Repeats"), Message("How many random fold assignments to average over."), 10,
    minimum=1, maximum=10**9, integer=True,
)  # fmt: skip
TOO_FEW_ROWS = Message("A training set has fewer rows than the model has coefficients.")


class CrossValidationOutcome(Enum):
    SINGLE_MODEL = auto()
    UNRANKED = auto()
    EXACT_FIT = auto()
    TIE = auto()
    BEST = auto()


@dataclass(frozen=True)
class CrossValidationResult:
    """Arrays have an entry for each model. Standard errors are Monte Carlo errors over the repeats."""

    run: common.ResamplingRun
    fold_count: int
    outcome: CrossValidationOutcome
    error_reduction: float  # of the best model relative to the second; NaN unless the outcome is BEST
    mse: ScoreResult
    mse_standard_errors: FloatArray
    win_frequencies: FloatArray  # the fraction of the repeats with the lowest error
    win_standard_errors: FloatArray
    rank_deficient_indices: list[int]  # the models that had a rank-deficient training set
    convergence: common.Convergence


def _select_folds(workspace: Workspace) -> tuple[int, ResamplingScheme]:
    n = workspace.comparison.n
    scheme = select_scheme(workspace, max_block_length=max(n // workspace[FOLDS], 1))
    return min(workspace[FOLDS], scheme.count_units(n)), scheme


def _iter_steps(workspace: Workspace) -> Iterator[Step[common.ResamplingRun]]:
    yield from workspace.iter_fit_steps()
    comparison, (fold_count, scheme), draws = (
        workspace.adjusted_comparison,
        _select_folds(workspace),
        workspace[REPEATS],
    )
    steps = partial(iter_cross_validation_steps, comparison, fold_count=fold_count, scheme=scheme, draws=draws)
    yield from common.resume_resampling(workspace, (CROSS_VALIDATION.id, fold_count), scheme, steps)


def _summarize(run: common.ResamplingRun, workspace: Workspace) -> CrossValidationResult:
    values, wins, rank_deficient = run.accumulator.total.values
    errors, win_errors, _ = run.accumulator.total.standard_errors
    reasons = dict.fromkeys(np.flatnonzero(np.isnan(values)).tolist(), TOO_FEW_ROWS)
    mse = ScoreResult(values, reasons, False, None if workspace.comparison.has_common_scale else DIFFERENT_SCALES)
    order, reduction = mse.ranked_indices, np.nan
    if len(values) == 1:
        outcome = CrossValidationOutcome.SINGLE_MODEL
    elif len(order) < 2:
        outcome = CrossValidationOutcome.UNRANKED
    elif run.exact_model:
        outcome = CrossValidationOutcome.EXACT_FIT
    elif len(mse.best_indices) > 1:
        outcome = CrossValidationOutcome.TIE
    else:
        outcome, reduction = CrossValidationOutcome.BEST, 1 - values[order[0]] / values[order[1]]
    return CrossValidationResult(
        run, _select_folds(workspace)[0], outcome, reduction, mse, errors, wins, win_errors,
        np.flatnonzero(rank_deficient > 0).tolist(),
        common.trace_convergence(run, lambda m: (m.values[MSE_INDEX], m.standard_errors[MSE_INDEX]), order, np.inf),
    )  # fmt: skip


CROSS_VALIDATION_PAGE = Analysis(
    id=CROSS_VALIDATION.id,
    title=CROSS_VALIDATION.label,
    help=Message("How well each model predicts rows that it was not fitted to."),
    iter_steps=_iter_steps,
    summarize=_summarize,
    inputs=(FOLDS, REPEATS, BLOCK_LENGTH, SEED),
    external_inputs=(TIME_ORDER,),
    methods=(CROSS_VALIDATION.id,),
    requires_manual_start=True,
    draws_setting=REPEATS,
)
