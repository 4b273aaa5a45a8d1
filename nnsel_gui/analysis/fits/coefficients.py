"""Each model's coefficients with their t tests, and which slopes of the leading model are significant."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from nnsel_gui.analysis.base import Analysis
from nnsel_gui.analysis.fits import inference
from nnsel_gui.analysis.fits.inference import LAG, STANDARD_ERRORS, InferenceMethod
from nnsel_gui.analysis.hypothesis_tests.covariance import COVARIANCE_SETTINGS
from nnsel_gui.analysis.model_notes import ModelNotes, collect_model_notes
from nnsel_gui.analysis.pairs import RANKING_SETTINGS, rank_models
from nnsel_gui.analysis.structure import StructureSummary
from nnsel_gui.analysis.workspace import Workspace
from nnsel_gui.core.arrays import FloatArray
from nnsel_gui.core.errors import Unavailable
from nnsel_gui.core.linear_model.coefficients import CoefficientEstimates, compute_critical_t
from nnsel_gui.core.linear_model.design import INTERCEPT, Design
from nnsel_gui.core.progress import Step
from nnsel_gui.i18n import Message
from nnsel_gui.study.common_settings import LEVEL
from nnsel_gui.study.settings import BooleanSetting
from nnsel_gui.study.study import Model

LIST_LEVELS = BooleanSetting(
    "fits.list_levels", Message("List absorbed levels"),
    Message("Estimate a coefficient for each level of an absorbed factor, which is slower."), False, advanced=True,
)  # fmt: skip
_MAX_WIDE_TABLE_MODELS = 20
_MIN_FIXED_EFFECT_COLUMN_COUNT = 7


@dataclass(frozen=True)
class Significance:
    """The leading model's significant slopes, in order of p-value, with those of many-level factors last."""

    slopes: tuple[str, ...]  # significant under both the standard errors shown and the automatic ones
    non_robust_slopes: tuple[str, ...] = ()  # significant as written, but not under the automatic standard errors


@dataclass(frozen=True)
class CoefficientTests:
    """The t tests and confidence intervals of one model's `estimates`."""

    estimates: FloatArray
    standard_errors: FloatArray
    df: FloatArray
    t_values: FloatArray
    p_values: FloatArray
    low: FloatArray
    high: FloatArray
    critical_t: FloatArray


@dataclass(frozen=True)
class ModelCoefficients(CoefficientTests):
    """One model's inference under the result's `method`. Each array has one value for each of `labels`.

    `estimates` are those of the model as written. The tests and intervals are about `adjusted_estimates`, which differ
    if the method adds a trend, season or error model.
    """

    adjusted_estimates: FloatArray
    as_written: CoefficientTests | None  # with classical standard errors, if the automatic ones are other than those
    model: Model
    labels: tuple[str, ...]
    design_labels: tuple[str, ...]  # `labels` with the aliased columns, in the formula's order
    coefficient_count: int  # including absorbed levels, and any trend and season
    mse: float  # on the scale of the model's own response
    is_exact: bool
    unavailable: Unavailable | None  # why standard errors are missing


@dataclass(frozen=True)
class CoefficientsResult:
    """Every model's coefficients, and the verdict on the leading model's slopes."""

    models: tuple[ModelCoefficients, ...]
    top_indices: tuple[int, ...]  # the models in the side-by-side table, best first
    significance: Significance | None  # None if the leading model has no slope that can be tested
    method: InferenceMethod
    automatic_method: InferenceMethod
    is_automatic: bool
    structure: StructureSummary
    level: float
    row_count: int
    has_common_scale: bool
    notes: ModelNotes

    @property
    def has_adjusted_estimates(self) -> bool:
        """Whether each model's `adjusted_estimates` differ from its `estimates`."""
        return self.method.changes_estimates and self.models[0].as_written is not None


@dataclass(frozen=True)
class _State:
    method: InferenceMethod
    estimates: list[CoefficientEstimates]
    as_written: list[CoefficientEstimates] | None
    leader_estimates: CoefficientEstimates  # under the automatic method


def _iter_steps(workspace: Workspace) -> Iterator[Step[_State]]:
    yield from workspace.iter_fit_steps()
    if workspace[LIST_LEVELS]:
        for fit in workspace.comparison.fits:
            fit.require_dummies()
    method, automatic = inference.select_inference_method(workspace), inference.select_automatic_method(workspace)
    indices, leader, estimates = range(len(workspace.comparison.fits)), rank_models(workspace)[0], []
    for index in indices:
        yield Step(None, index, len(indices), Message("Standard errors"))
        estimates.append(inference.infer_coefficients(workspace, method, index))
    as_written = None
    if _is_automatic(workspace) and method != (written := inference.select_written_method(workspace)):
        as_written = [inference.infer_coefficients(workspace, written, index) for index in indices]
    checked = estimates[leader] if method == automatic else inference.infer_coefficients(workspace, automatic, leader)
    yield Step(_State(method, estimates, as_written, checked))


def _is_automatic(workspace: Workspace) -> bool:
    return workspace[STANDARD_ERRORS] == STANDARD_ERRORS.default


def _summarize(state: _State, workspace: Workspace) -> CoefficientsResult:
    comparison, ranking = workspace.comparison, rank_models(workspace)
    models = tuple(_summarize_model(state, workspace, index) for index in range(len(comparison.fits)))
    leader = ranking[0]
    return CoefficientsResult(
        models, tuple(ranking[:_MAX_WIDE_TABLE_MODELS]),
        _assess_significance(models[leader], comparison.fits[leader].design, state.leader_estimates, workspace[LEVEL]),
        state.method, inference.select_automatic_method(workspace), _is_automatic(workspace),
        workspace.structure.summarize(), workspace[LEVEL], comparison.n, comparison.has_common_scale,
        collect_model_notes(workspace),
    )  # fmt: skip


def _test_coefficients(estimates: CoefficientEstimates, level: float) -> CoefficientTests:
    low, high = estimates.compute_interval(level)
    return CoefficientTests(
        estimates.coefficients, estimates.standard_errors, estimates.df, estimates.t_values, estimates.p_values,
        low, high, compute_critical_t(estimates.df, level),
    )  # fmt: skip


def _summarize_model(state: _State, workspace: Workspace, index: int) -> ModelCoefficients:
    fit, estimates, level = workspace.comparison.fits[index], state.estimates[index], workspace[LEVEL]
    as_written = _test_coefficients(state.as_written[index], level) if state.as_written else None
    tests = _test_coefficients(estimates, level)
    return ModelCoefficients(
        **vars(tests) | {"estimates": (as_written or tests).estimates},
        adjusted_estimates=estimates.coefficients,
        as_written=as_written,
        model=workspace.study.models[index],
        labels=fit.labels,
        design_labels=(INTERCEPT,) * fit.design.has_intercept + fit.design.labels,
        coefficient_count=inference.get_inference_fit(workspace, state.method, index).p,
        mse=inference.get_inference_fit(workspace, state.method, index).response_mse,
        is_exact=fit.is_perfect,
        unavailable=estimates.unavailable,
    )


def _assess_significance(
    entry: ModelCoefficients, design: Design, automatic: CoefficientEstimates, level: float
) -> Significance | None:
    indices = [index for index, label in enumerate(entry.labels) if label != INTERCEPT]
    if np.isnan(entry.p_values[indices]).all():
        return None
    p_values, written_p_values = entry.p_values, (entry.as_written or entry).p_values
    large_terms = (term for term in design.terms if len(term.columns) >= _MIN_FIXED_EFFECT_COLUMN_COUNT)
    fixed_effects = {design.labels[column] for term in large_terms for column in term.columns}
    indices.sort(key=lambda index: (entry.labels[index] in fixed_effects, np.nan_to_num(p_values[index], nan=1.0)))
    is_refuted = automatic.p_values >= level
    return Significance(
        tuple(entry.labels[index] for index in indices if p_values[index] < level and not is_refuted[index]),
        tuple(entry.labels[index] for index in indices if written_p_values[index] < level and is_refuted[index]),
    )


COEFFICIENTS = Analysis(
    id="coefficients",
    supports_absorption=True,
    title=Message("Coefficients"),
    help=Message("Each model's coefficients, with standard errors, confidence intervals and p-values."),
    iter_steps=_iter_steps,
    summarize=_summarize,
    inputs=(STANDARD_ERRORS, LAG, LIST_LEVELS),
    view_settings=(LEVEL,),
    external_inputs=tuple(dict.fromkeys((*COVARIANCE_SETTINGS, *RANKING_SETTINGS))),
    always_runs=True,
)
