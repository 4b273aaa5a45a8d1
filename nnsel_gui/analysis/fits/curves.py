"""The best models' fitted curves along a predictor or in row order."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum

import numpy as np

from nnsel_gui.analysis.base import Analysis
from nnsel_gui.analysis.fits.new_rows import get_observed_response, predict_table
from nnsel_gui.analysis.fits.row_axis import DAYS_PER_YEAR, RowAxis, select_row_axis
from nnsel_gui.analysis.fits.scatter import Curve, Scatter, build_scatter
from nnsel_gui.analysis.pairs import RANKING_SETTINGS, rank_models
from nnsel_gui.analysis.workspace import Workspace
from nnsel_gui.core.arrays import FloatArray, IntArray
from nnsel_gui.core.linear_model.fit import Fit
from nnsel_gui.core.linear_model.prediction import Prediction
from nnsel_gui.core.progress import Step
from nnsel_gui.core.scaling import rescale_to_unit
from nnsel_gui.data.expressions.syntax import Name, find_names
from nnsel_gui.data.table import Column, Table
from nnsel_gui.i18n import DisplayText, Message
from nnsel_gui.study.settings import ChoiceSetting, StudyNames
from nnsel_gui.study.study import Model

_ROW_ORDER = "(row)"
_MAX_MODEL_COUNT = 6
_MAX_PREDICTOR_COUNT = 4
_GRID_SIZE = 120
_MAX_ROW_ORDER_POINTS = 1000


def _get_axis_options(names: StudyNames) -> Mapping[str, DisplayText]:
    columns = {name: name for name in names.columns}
    return {"": Message("the main predictors"), _ROW_ORDER: Message("time or row order"), **columns}


X_AXIS = ChoiceSetting(
    "fits.along", Message("Along"), Message("The horizontal axis: a column, or (row) for the time or row order."), "",
    options=_get_axis_options,
)  # fmt: skip


class IgnoredColumn(Enum):
    """Why the main predictors are plotted instead of the requested column."""

    UNKNOWN = "unknown"  # the data have no such column
    UNUSED = "unused"  # no plotted model has it as a predictor


@dataclass(frozen=True)
class CurvePlot:
    """The response against `column`, or along `row_axis` if that is None."""

    column: str | None
    points: Scatter
    curves: Mapping[Model, Curve]
    categories: Sequence[str] = ()  # a factor's levels, at x = 0, 1, …
    is_date: bool = False  # x is in years
    fixed_columns: tuple[str, ...] = ()  # held at their median or mode
    non_estimable_models: tuple[str, ...] = ()  # the names of those with no prediction along `column`
    row_axis: RowAxis = field(default_factory=RowAxis)


@dataclass(frozen=True)
class CurvesResult:
    """The plots, and the best model's goodness of fit."""

    plots: tuple[CurvePlot, ...]
    models: tuple[Model, ...]  # the plotted ones, best first
    model_count: int  # in the study
    row_count: int
    response_name: str  # before any transform
    response_label: str  # of the best model, to which `r_squared` and `is_exact` also refer
    r_squared: float
    is_exact: bool
    uses_smearing: bool
    requested_column: str
    ignored_column: IgnoredColumn | None


def _iter_steps(workspace: Workspace) -> Iterator[Step[CurvesResult]]:
    yield from workspace.iter_fit_steps()
    fits, indices, requested = workspace.comparison.fits, rank_models(workspace)[:_MAX_MODEL_COUNT], workspace[X_AXIS]
    specs = workspace.sample.design_specs
    predictors = list(dict.fromkeys(name for index in indices for name in specs[index].predictors))
    ignored, plots, best = None, [], fits[indices[0]]
    if requested not in ("", _ROW_ORDER, *predictors):
        ignored = IgnoredColumn.UNUSED if requested in workspace.data.table.by_name else IgnoredColumn.UNKNOWN
    for name in [requested] if requested and not ignored else _select_x_columns(workspace, predictors, indices[0]):
        yield Step(None, activity=Message("Plotting"))
        plots.append(_plot_rows(workspace, indices) if name == _ROW_ORDER else _plot_column(workspace, indices, name))
    result = CurvesResult(
        tuple(plots), tuple(workspace.study.models[index] for index in indices), len(fits), best.n,
        get_observed_response(workspace)[0], best.design.response.label, max(1 - best.rss / best.tss, 0.0),
        best.is_perfect, any(fits[index].design.response.kind != "linear" for index in indices), requested, ignored,
    )  # fmt: skip
    yield Step(result)


def _select_x_columns(workspace: Workspace, names: list[str], best_index: int) -> list[str]:
    """Select from the predictors `names` by absolute correlation with the response, with factors last."""
    lagged = [name for name in workspace.sample.design_specs[best_index].response_columns if name in names]
    y = get_observed_response(workspace)[1]

    def compute_sort_key(name: str) -> float:
        column = workspace.data.table.by_name[name]
        if column.kind == "factor":
            return 1
        x = column.values[workspace.comparison.rows]
        with np.errstate(all="ignore"):
            return -abs(np.nan_to_num(np.corrcoef(rescale_to_unit(x), rescale_to_unit(y))[0, 1]))

    terms = (term for spec in workspace.sample.design_specs for term in spec.absorbed_terms if len(term.nodes) == 1)
    omitted = {*lagged, *(name for term in terms for name in find_names(term.nodes[0]))}  # too many levels to plot
    predictors = sorted((name for name in names if name not in omitted), key=compute_sort_key)
    # A model with a lagged response is shown in row order, since no single predictor gives its curve.
    return ([_ROW_ORDER] * bool(lagged or not predictors) + predictors)[:_MAX_PREDICTOR_COUNT]


def _plot_rows(workspace: Workspace, model_indices: list[int]) -> CurvePlot:
    rows, (axis, x) = workspace.comparison.rows, select_row_axis(workspace)
    row_indices = np.argsort(x)[np.unique(np.linspace(0, len(rows) - 1, _MAX_ROW_ORDER_POINTS).astype(np.intp))]
    means = {index: _compute_fitted_means(workspace.comparison.fits[index], row_indices) for index in model_indices}
    points = build_scatter(x, get_observed_response(workspace)[1], rows)
    return CurvePlot(None, points, _build_curves(workspace, x[row_indices], means), row_axis=axis)


def _plot_column(workspace: Workspace, model_indices: list[int], name: str) -> CurvePlot:
    rows, columns, specs = workspace.comparison.rows, workspace.data.table.by_name, workspace.sample.design_specs
    column, model_indices = columns[name], [index for index in model_indices if name in specs[index].predictors]
    grid = _build_grid(workspace, model_indices, column)
    others = tuple(
        dict.fromkeys(other for index in model_indices for other in specs[index].predictors if other != name)
    )
    fixed_columns = [_build_constant_column(columns[other], rows, len(grid)) for other in others]
    table = Table((replace(column, values=grid), *fixed_columns))
    means = {index: predict_table(workspace, index, table).mean for index in model_indices}
    x, categories = column.values[rows].astype(float), []
    if column.kind == "factor":
        categories = [column.levels[code] for code in grid]
        x = np.searchsorted(grid, x) + np.random.default_rng(0).uniform(-0.15, 0.15, len(x))
        grid = np.arange(len(grid), dtype=float)
    elif column.kind == "date":
        x, grid = 1970 + x / DAYS_PER_YEAR, 1970 + grid / DAYS_PER_YEAR
    points, curves = build_scatter(x, get_observed_response(workspace)[1], rows), _build_curves(workspace, grid, means)
    non_estimable = tuple(workspace.model_names[index] for index, mean in means.items() if np.isnan(mean).all())
    return CurvePlot(name, points, curves, categories, column.kind == "date", others, non_estimable)


def _build_curves(workspace: Workspace, x: FloatArray, means: Mapping[int, FloatArray]) -> dict[Model, Curve]:
    return {
        workspace.study.models[index]: (x[is_finite], mean[is_finite])
        for index, mean in sorted(means.items())
        if (is_finite := np.isfinite(mean)).sum() > 1
    }


def _compute_fitted_means(fit: Fit, row_indices: IntArray) -> FloatArray:
    weights = 1.0 if fit.factorization.weights is None else fit.factorization.weights[row_indices]
    return Prediction(fit, fit.compute_fitted_response()[row_indices], np.zeros(len(row_indices)), weights=weights).mean


def _build_grid(workspace: Workspace, model_indices: list[int], column: Column) -> FloatArray:
    """Return an even grid over the column's range, or its observed values if a model may treat it as a factor."""
    values = column.values[workspace.comparison.rows]
    values = values[~column.missing[workspace.comparison.rows]]
    if column.kind == "factor":
        return np.unique(values)
    grid = np.linspace(values.min(), values.max(), _GRID_SIZE)
    if any(
        isinstance(spec.codings[node], tuple)
        and not (isinstance(node, Name) and node.name not in spec.overlay.definitions)
        for spec in (workspace.sample.design_specs[index] for index in model_indices)
        for node in spec.formula.variables
    ):
        distinct = np.unique(values)
        return np.unique(distinct[np.searchsorted(distinct, grid)])
    return grid


def _build_constant_column(column: Column, rows: IntArray, row_count: int) -> Column:
    values = column.values[rows][~column.missing[rows]]
    central_value = (
        np.bincount(values).argmax() if column.kind == "factor" else np.quantile(values, 0.5, method="lower")
    )
    return replace(column, values=np.full(row_count, central_value, values.dtype))


CURVES = Analysis(
    id="curves",
    supports_absorption=True,
    title=Message("Curves"),
    help=Message("Each model's fitted curve over the data."),
    iter_steps=_iter_steps,
    inputs=(X_AXIS,),
    external_inputs=RANKING_SETTINGS,
    runs_by_default=True,
)
