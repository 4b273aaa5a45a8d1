"""The Devezer et al. page."""

import numpy as np

from nnsel_gui.analysis.monte_carlo.devezer import DevezerResult
from nnsel_gui.core.simulation.devezer import CORRELATION, CRITERIA, ROW_COUNT, SIGMAS
from nnsel_gui.core.simulation.methods import MONTE_CARLO
from nnsel_gui.i18n import Message, join_sentences
from nnsel_gui.presentation.figure import Axis, Figure, Line
from nnsel_gui.presentation.monte_carlo.blocks import (
    build_recovery_columns,
    build_win_rate_heat_map,
    describe_max_error,
    format_rate,
)
from nnsel_gui.presentation.page import Page, ResultTable, TableColumn, Text, build_page


@build_page.register
def _build_page(result: DevezerResult) -> Page:
    names, run, runs = list(result.model_terms), result.displayed_run, result.counts.win_counts[0]
    sigma, rates = SIGMAS[result.displayed_sigma_index], result.recovery_rates[result.displayed_sigma_index]
    title = Message(t"Recovery of the true model at σ = {sigma:g}")
    lines = (Line(np.arange(len(names)), rates[:, i], label=item.score.label, colour=i) for i, item in enumerate(runs))
    x_axis = Axis(Message("True model, from the smallest to the largest"), categories=names)
    y_axis = Axis(Message("Proportion of draws"), limits=(0, 1))
    columns = (
        TableColumn(Message("True model"), names, "text"),
        TableColumn(Message("Terms"), list(result.model_terms.values()), "text", Message("No model has an intercept.")),
        *build_recovery_columns(runs, rates),
    )
    note = Message(
        t"The design of Devezer, Nardin, Baumgaertner and Buzbas (2019): {ROW_COUNT} rows, x2 and x3 with "
        t"correlation {CORRELATION:g} with the trend x1, normal errors, and Dirichlet coefficients with s = 1 − σ. "
        t"Draws per table: {run.draws}. Seed {result.seed:d}."
    )
    blocks = (
        Text(join_sentences(_describe_mean_rates(result, 0), _describe_mean_rates(result, -1)), "verdict"),
        Figure("recovery", title, x_axis, y_axis, tuple(lines), describe_max_error(run)),
        build_win_rate_heat_map(run, names, names[run.process.model_index]),
        ResultTable("found", title, columns),
        Text(note, "note"),
    )
    return Page(blocks, (MONTE_CARLO.id, *CRITERIA))


def _describe_mean_rates(result: DevezerResult, sigma_index: int) -> Message:
    sigma, (aic, bic) = SIGMAS[sigma_index], map(format_rate, result.mean_recovery_rates[sigma_index])
    return Message(t"At σ = {sigma:g}, AIC selects the true model in {aic} of data sets on average, and BIC in {bic}.")
