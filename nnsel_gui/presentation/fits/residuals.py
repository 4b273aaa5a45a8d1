"""The Residuals page: warnings, diagnostic plots and tests."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from nnsel_gui.analysis.fits.residual_plots import COOKS_CONTOUR
from nnsel_gui.analysis.fits.residuals import MAX_TESTED_MODELS, RESIDUAL_TESTS, RESIDUALS, ResidualsResult
from nnsel_gui.core.errors import Unavailable
from nnsel_gui.core.linear_model.diagnostics import COOKS_DISTANCE, LEVERAGE, VIF
from nnsel_gui.core.linear_model.residual_tests import ResidualTestResult
from nnsel_gui.i18n import Message, join_sentences
from nnsel_gui.presentation.figure import Axis, Figure, Rule
from nnsel_gui.presentation.fits.outliers import describe_outliers
from nnsel_gui.presentation.fits.scatter import build_row_axis, describe_thinning, iter_scatter_layers
from nnsel_gui.presentation.page import (
    Calculation,
    Page,
    ResultTable,
    TableColumn,
    Text,
    build_model_column,
    build_page,
)

_MISSING_TEST_RESULT = ResidualTestResult(np.nan, np.nan, {})


@build_page.register
def _build_page(result: ResidualsResult) -> Page:
    blocks: list[Text | Figure | ResultTable] = [
        *_iter_verdict(result),
        *_iter_figures(result),
        _build_tests_table(result),
    ]
    if result.has_absorbed_levels:
        note = Message(
            "With many fixed effects, Breusch-Godfrey and Breusch-Pagan over-reject. The warnings allow for that."
        )
        blocks.append(Text(note, "note"))
    if len(result.influential_rows.rows):
        blocks.append(_build_influence_table(result))
    factors = result.vifs[result.model_index].by_term
    if isinstance(factors, Unavailable):
        blocks.append(Text(factors.reason, "note"))
    elif len(factors) > 1:
        blocks.append(_build_vif_table(factors, result.models[result.model_index].name))
    return Page(tuple(blocks), RESIDUALS.methods)


def _iter_verdict(result: ResidualsResult) -> Iterator[Text]:
    model, warnings = result.models[result.model_index].name, [] if result.is_exact else list(_iter_warnings(result))
    if result.is_exact:
        verdict = Message(t"{model} fits the data exactly, so it has no residuals to check.")
    elif count := len(warnings):
        verdict = Message(
            t"The diagnostics of {model} give {count} warning.", t"The diagnostics of {model} give {count} warnings.",
            count=count,
        )  # fmt: skip
    else:
        verdict = Message(t"The diagnostics of {model} give no warnings.")
    yield Text(verdict, "verdict")
    yield from (Text(warning, "caution") for warning in warnings)


def _iter_warnings(result: ResidualsResult) -> Iterator[Message]:
    if result.diagnostics.is_autocorrelated:
        yield Message("The residuals are autocorrelated, so classical standard errors are unreliable.")
    if result.diagnostics.is_heteroskedastic:
        yield Message("The residuals are heteroskedastic, so classical standard errors are unreliable.")
    yield from describe_outliers(result.outliers)
    if term := result.collinear_term:
        yield Message(t"{term} is collinear with the other terms (VIF over 10), so its estimate is imprecise.")


def _iter_figures(result: ResidualsResult) -> Iterator[Figure]:
    response, standardised = result.response_label, Axis(Message("Standardised residual"))
    fitted = Axis(Message(t"Fitted {response}"))
    residual = Axis(Message("Weighted residual") if result.is_weighted else Message("Residual"))
    has_contour = "leverage" in result.plots and result.plots["leverage"].reference_lines
    descriptions = {  # title, x axis, y axis, caption
        "residuals_fitted": (
            Message("Residuals against fitted values"), fitted, residual,
            join_sentences(Message("A curved trend indicates non-linearity."), describe_thinning(result.row_count)),
        ),
        "normal_qq": (
            Message("Normal Q-Q"), Axis(Message("Normal quantile")), standardised,
            Message("Normal errors follow the line. Heavy tails depart from it at both ends."),
        ),
        "scale_location": (
            Message("Scale-location"), fitted, Axis(Message("√|standardised residual|")),
            Message("A sloping trend indicates that the error variance is not constant."),
        ),
        "leverage": (
            Message("Residuals against leverage"), Axis(LEVERAGE.label), standardised,
            Message(t"Beyond the dashed lines, a row's Cook's distance is over {COOKS_CONTOUR:g}.")
            if has_contour
            else Message(t"No row is near a Cook's distance of {COOKS_CONTOUR:g}."),
        ),
        "residuals_in_order": (
            Message("Residuals in time order") if result.is_series else Message("Residuals in row order"),
            build_row_axis(result.row_axis), residual,
            Message("In a series, long runs of one sign indicate autocorrelation."),
        ),
        "observed_fitted": (
            Message("Observed against fitted"), fitted, Axis(Message(t"Observed {response}")),
            Message("An exact fit would put every point on the line. Labels are row numbers."),
        ),
    }  # fmt: skip
    for figure_id, scatter in result.plots.items():
        title, x_axis, y_axis, caption = descriptions[figure_id]
        rules = [Rule("y", 0)] * (figure_id in ("residuals_fitted", "leverage", "residuals_in_order"))
        layers = iter_scatter_layers(scatter, result.models[result.model_index].colour)
        yield Figure(figure_id, title, x_axis, y_axis, (*rules, *layers), caption)


def _build_tests_table(result: ResidualsResult) -> ResultTable:
    columns = [build_model_column([result.models[index] for index in result.tests])]
    for test in RESIDUAL_TESTS:
        outcomes = [tests[test.id] for tests in result.tests.values()]
        notes = {row: outcome.reason for row, outcome in enumerate(outcomes) if isinstance(outcome, Unavailable)}
        values = [_MISSING_TEST_RESULT if isinstance(outcome, Unavailable) else outcome for outcome in outcomes]
        calculation = [Calculation(test.id, value.symbol_values) for value in values]
        statistics, p_values = [value.statistic for value in values], [value.p_value for value in values]
        statistic = TableColumn(test.label, statistics, "number", test.interpretation, notes, calculation=calculation)
        columns += [statistic, replace(statistic, title=Message(t"{test.label} p"), values=p_values, format="p_value")]
    is_truncated = len(result.tests) < len(result.models)
    sentences = [Message(t"The {MAX_TESTED_MODELS} most probable models, and the plotted one.")] * is_truncated
    if not result.is_series:
        sentences.append(Message("The rows are not a series, so the first two tests only describe their order."))
    caption = join_sentences(*sentences) if sentences else ""
    return ResultTable("residual_checks", Message("Residual tests"), tuple(columns), caption)


def _build_influence_table(result: ResidualsResult) -> ResultTable:
    top, model, rows = result.influential_rows, result.models[result.model_index].name, result.unit_leverage_rows
    values = {"n": result.row_count, "p": result.coefficient_count, "MSE": result.mse}
    row_values = values | {"h": top.leverages, "r": top.standardised_residuals, "e": top.residuals}
    calculation = Calculation(COOKS_DISTANCE.id, row_values)
    columns = (
        TableColumn(Message("Row"), top.rows + 1, "integer"),
        TableColumn(
            Message("Std. residual"), top.standardised_residuals, calculation=calculation,
            help=Message("The residual divided by its standard error. About 1 in 20 is beyond ±2."),
        ),
        TableColumn(
            LEVERAGE.label, top.leverages, "probability", LEVERAGE.interpretation,
            calculation=Calculation(LEVERAGE.id, row_values),
        ),
        TableColumn(
            COOKS_DISTANCE.label, top.cooks_distances, help=COOKS_DISTANCE.interpretation, calculation=calculation
        ),
    )  # fmt: skip
    caption = Message(
        t"Row {rows:row} has leverage 1 and no Cook's distance.",
        t"Rows {rows:row} have leverage 1 and no Cook's distance.",
        count=len(rows),
    )
    title = Message(t"Most influential rows in {model}")
    return ResultTable("influential_rows", title, columns, caption if len(rows) else "", data_rows=top.rows)


def _build_vif_table(factors: Mapping[str, float], model: str) -> ResultTable:
    values = np.array(list(factors.values()))
    calculation = Calculation(VIF.id, {"R_j^2": 1 - 1 / values})
    columns = (
        TableColumn(Message("Term"), list(factors), "text"),
        TableColumn(Message("VIF"), values, "number", VIF.interpretation, calculation=calculation),
    )
    return ResultTable("vif", Message(t"Variance inflation factors in {model}"), columns)
