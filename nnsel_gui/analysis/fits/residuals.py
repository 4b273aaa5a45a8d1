"""Residual tests of the best models, and the diagnostic plots and influence measures of one model."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from nnsel_gui.analysis.base import Analysis
from nnsel_gui.analysis.fits.outliers import Outliers, find_outliers
from nnsel_gui.analysis.fits.residual_plots import iter_residual_plots
from nnsel_gui.analysis.fits.row_axis import RowAxis, select_row_axis
from nnsel_gui.analysis.fits.scatter import Scatter, find_largest_indices
from nnsel_gui.analysis.pairs import RANKING_SETTINGS, rank_models
from nnsel_gui.analysis.workspace import Workspace
from nnsel_gui.core.arrays import FloatArray, IntArray
from nnsel_gui.core.errors import Unavailable
from nnsel_gui.core.hypothesis_tests.analytic import compute_normal_p_value
from nnsel_gui.core.hypothesis_tests.lags import find_response_lags
from nnsel_gui.core.hypothesis_tests.residual_diagnostics import ResidualDiagnostics, is_fit_heteroskedastic
from nnsel_gui.core.linear_model.dependence import Residuals
from nnsel_gui.core.linear_model.diagnostics import COOKS_DISTANCE, LEVERAGE, VIF, Influence, VarianceInflation
from nnsel_gui.core.linear_model.residual_tests import ResidualTestResult, breusch_godfrey, breusch_pagan, durbin_watson
from nnsel_gui.core.progress import Step
from nnsel_gui.i18n import Message
from nnsel_gui.study.common_settings import LEVEL, get_model_options
from nnsel_gui.study.settings import ChoiceSetting
from nnsel_gui.study.study import Model

MODEL = ChoiceSetting(
    "fits.residuals_of", Message("Model"), Message("The model whose residuals are plotted, by name or number."), "",
    options=lambda names: {"": Message("most probable"), **get_model_options(names)},
)  # fmt: skip
RESIDUAL_TESTS = (durbin_watson, breusch_godfrey, breusch_pagan)
MAX_TESTED_MODELS = 10
_MAX_ROW_COUNT = 5
_VIF_THRESHOLD = 10
_MIN_DIAGNOSED_DF = 5


@dataclass(frozen=True)
class InfluentialRows:
    """The rows with the largest Cook's distances, in descending order. Rows count from 0."""

    rows: IntArray
    residuals: FloatArray
    standardised_residuals: FloatArray
    leverages: FloatArray
    cooks_distances: FloatArray


@dataclass(frozen=True)
class ResidualsResult:
    """Diagnostics. The fields after `model_index` describe that model alone."""

    models: tuple[Model, ...]
    tests: Mapping[int, Mapping[str, ResidualTestResult | Unavailable]]  # by model index, then method id
    vifs: tuple[VarianceInflation, ...]  # for each model
    model_index: int
    response_label: str
    row_count: int
    coefficient_count: int
    mse: float
    is_exact: bool
    is_weighted: bool
    diagnostics: ResidualDiagnostics
    outliers: Outliers
    collinear_term: str | None  # the term with the largest VIF, if that is over 10
    influential_rows: InfluentialRows
    unit_leverage_rows: IntArray  # Cook's distance is undefined on these
    plots: Mapping[str, Scatter]  # by figure id
    row_axis: RowAxis
    is_series: bool  # otherwise the autocorrelation tests only describe the order of the rows
    has_absorbed_levels: bool = False  # the warnings then come from corrected tests


def _iter_steps(workspace: Workspace) -> Iterator[Step[ResidualsResult]]:
    yield from workspace.iter_fit_steps()
    fits, rows, ranking = workspace.comparison.fits, workspace.comparison.rows, rank_models(workspace)
    selected = workspace.find_model_index(workspace[MODEL])
    model_index = ranking[0] if selected is None else selected
    cache, tests = workspace.cache.get_partition("residual tests"), {}
    tested = sorted({model_index, *ranking[:MAX_TESTED_MODELS]})
    starts = workspace.structure.rows.series_starts if workspace.structure.is_series else None
    for completed, index in enumerate(tested):
        yield Step(None, completed, len(tested), Message("Testing the residuals"))
        tests[index] = cache.get(index) or cache.store(
            index, {test.id: test(fits[index], starts) for test in RESIDUAL_TESTS}
        )
    fit, plots, (axis, times) = fits[model_index], {}, select_row_axis(workspace)
    influence = Influence(fit)
    for figure_id, plot in iter_residual_plots(influence, rows, times):
        yield Step(None, activity=Message("Plotting"))
        plots[figure_id] = plot
    vifs = tuple(map(VarianceInflation, fits))
    factors = {} if isinstance(by_term := vifs[model_index].by_term, Unavailable) else by_term
    collinear_terms = [term for term, factor in factors.items() if factor > _VIF_THRESHOLD]
    result = ResidualsResult(
        workspace.study.models, tests, vifs, model_index, fit.design.response.label, fit.n, fit.p, fit.response_mse,
        is_exact=fit.is_perfect,
        is_weighted=workspace.comparison.weights is not None,
        diagnostics=_diagnose_residuals(workspace, model_index, tests[model_index]),
        outliers=find_outliers(influence, rows),
        collinear_term=max(collinear_terms, key=factors.__getitem__, default=None),
        influential_rows=_find_influential_rows(influence, rows),
        unit_leverage_rows=np.sort(rows[np.isnan(influence.stats.one_minus_leverage) & fit.has_leverages]),
        plots=plots,
        row_axis=axis,
        is_series=workspace.structure.is_series,
        has_absorbed_levels=fit.absorbed is not None,
    )  # fmt: skip
    yield Step(result)


def _diagnose_residuals(
    workspace: Workspace, model_index: int, tests: Mapping[str, ResidualTestResult | Unavailable]
) -> ResidualDiagnostics:
    """Decide from the table's own `tests`. Only a series can be autocorrelated."""
    fit, level = workspace.comparison.fits[model_index], workspace[LEVEL]
    p_values = {key: test.p_value for key, test in tests.items() if isinstance(test, ResidualTestResult)}
    if fit.df < _MIN_DIAGNOSED_DF:
        return ResidualDiagnostics()
    is_heteroskedastic = (
        is_fit_heteroskedastic(fit, level) if fit.absorbed else p_values.get(breusch_pagan.id, 1) < level
    )
    if not workspace.structure.is_series:
        return ResidualDiagnostics(is_heteroskedastic)
    p_value = p_values.get(breusch_godfrey.id, 1.0)
    # A lagged response biases the Durbin-Watson d toward 2.
    if durbin_watson.id in p_values and not find_response_lags(fit, workspace.comparison.positions):
        p_value = 2 * min(p_values[durbin_watson.id], 1 - p_values[durbin_watson.id])
    elif fit.absorbed and (starts := workspace.structure.rows.series_starts) is not None:
        # Subtracting the levels' means biases the Breusch-Godfrey statistic, so it is centred first.
        p_value = compute_normal_p_value(Residuals.from_fit(fit).compute_serial_correlation(starts).z)
    return ResidualDiagnostics(is_heteroskedastic, p_value < level)


def _find_influential_rows(influence: Influence, rows: IntArray) -> InfluentialRows:
    indices = find_largest_indices(influence.cooks_distances, _MAX_ROW_COUNT)
    measures = influence.standardised_residuals, influence.leverages, influence.cooks_distances
    residuals = influence.residuals[indices] / influence.fit.scale
    return InfluentialRows(rows[indices], residuals, *(values[indices] for values in measures))


RESIDUALS = Analysis(
    id="residuals",
    supports_absorption=True,
    title=Message("Residuals"),
    help=Message("Whether a model's residuals meet the methods' assumptions, and which rows are influential."),
    iter_steps=_iter_steps,
    inputs=(MODEL,),
    external_inputs=(LEVEL, *RANKING_SETTINGS),
    methods=tuple(method.id for method in (*RESIDUAL_TESTS, VIF, COOKS_DISTANCE, LEVERAGE)),
)
