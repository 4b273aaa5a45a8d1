"""The Planning page."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from nnsel_gui.analysis.monte_carlo.planning import PlanningResult
from nnsel_gui.core.errors import Unavailable
from nnsel_gui.core.simulation.methods import MONTE_CARLO
from nnsel_gui.core.simulation.power_analysis import RequiredSampleSize
from nnsel_gui.core.simulation.proportions import Proportions
from nnsel_gui.i18n import Message, join_sentences
from nnsel_gui.presentation.figure import Axis, Band, Figure, Line, Rule
from nnsel_gui.presentation.monte_carlo.blocks import (
    MAX_VERDICT_SENTENCES,
    RECOVERY_HELP,
    build_proportion_column,
    format_rate,
)
from nnsel_gui.presentation.monte_carlo.scenario import describe_process, iter_scenario_cautions
from nnsel_gui.presentation.page import Calculation, Page, ResultTable, TableColumn, Text, build_page


@build_page.register
def _build_page(result: PlanningResult) -> Page:
    scenario, n, sigma = result.scenario, result.row_count, result.process.sigma
    model = scenario.model_names[result.process.model_index]
    note = join_sentences(
        Message(t"Each point has {result.draws} draws, and the bands are 95% CIs."),
        Message("The predictors have the same distribution at every n."),
        Message("The plan is for a candidate, not the model outside the list.") if scenario.true_formula else None,
        describe_process(scenario, result.process),
    )
    y_axis = Axis(Message(t"Probability of selecting {model}"), limits=(0, 1))

    def build_plot(figure_id: str, title: Message, x_label: Message, x: Any, current: float, curves: Any) -> Figure:
        x_axis = Axis(x_label, log=True, limits=(min(x[0], current), max(x[-1], current)))
        rules = Rule("y", result.target_probability, label=Message("Target")), Rule("x", current)
        return Figure(figure_id, title, x_axis, y_axis, (*_build_curve_layers(result, x, curves), *rules))

    rows_title = Message(t"The probability of selecting {model} at σ = {sigma}")
    sigma_title = Message(t"The probability of selecting {model} at n = {n}")
    verdict = Text(join_sentences(*_iter_verdict_sentences(result, model)), "verdict")
    by_rows = build_plot("by_rows", rows_title, Message("Rows, n"), result.row_counts, n, result.by_rows)
    by_sigma = build_plot("by_noise", sigma_title, Message("Error SD, σ"), result.sigmas, sigma, result.by_sigma)
    return Page(
        (verdict, *iter_scenario_cautions(scenario), by_rows, by_sigma, _build_table(result), Text(note, "note")),
        (MONTE_CARLO.id, *(score.id for score in scenario.scores)),
    )


def _iter_verdict_sentences(result: PlanningResult, model: str) -> Iterator[Message]:
    if len(result.required_sizes) < len(result.scenario.scores):
        yield Message(t"Estimating the number of rows required to select {model}…")
        return
    yield Message(t"The target is a {result.target_probability:level} probability of selecting {model}.")
    scores = result.scenario.scores[:MAX_VERDICT_SENTENCES]
    for score, size, last_rate in zip(scores, result.required_sizes, result.by_rows[-1], strict=False):
        if isinstance(size, Unavailable):
            yield Message(t"{score.label} does not reach it.")
            if not np.isnan(last_rate):
                n, rate = result.row_counts[-1], format_rate(last_rate)
                yield Message(t"At {n} rows its probability is {rate}.")
        elif np.isnan(size.standard_error):
            yield Message(t"{score.label} needs only {size.n} rows.")
        else:
            n = round(size.n, min(0, 2 - len(str(size.n))))  # two significant figures
            yield Message(t"{score.label} needs about {n} rows.")


def _build_curve_layers(result: PlanningResult, x: Any, curves: Any) -> list[Band | Line]:
    bands, lines = [], []
    first_colour = max(model.colour for model in result.scenario.models) + 1
    for colour, (score, curve) in enumerate(zip(result.scenario.scores, curves.T, strict=True), first_colour):
        is_known = ~np.isnan(curve)
        bands.append(Band(x[is_known], *Proportions(curve[is_known], result.draws).interval, colour=colour))
        lines.append(Line(x[is_known], curve[is_known], label=score.label, colour=colour))
    return [*bands, *lines]


def _build_table(result: PlanningResult) -> ResultTable:
    scores, n, sigma = result.scenario.scores, result.row_count, result.process.sigma
    sizes = [size if isinstance(size, RequiredSampleSize) else None for size in result.required_sizes]
    sizes += [None] * (len(scores) - len(sizes))
    columns = (
        TableColumn(Message("Criterion"), [score.label for score in scores], "text"),
        build_proportion_column(Message(t"Probability at n = {n}"), result.probabilities, result.draws, RECOVERY_HELP),
        TableColumn(
            Message(t"Rows for {result.target_probability:level}"),
            [size and size.n for size in sizes],
            "integer",
            Message("The number of rows from which the target is reached, ± its Monte Carlo standard error."),
            notes={i: size.reason for i, size in enumerate(result.required_sizes) if isinstance(size, Unavailable)},
            errors=[size.standard_error if size else np.nan for size in sizes],
            calculation=Calculation(MONTE_CARLO.id, {"V": result.draws}),
        ),
    )
    return ResultTable("plan", Message(t"At σ = {sigma}"), columns)
