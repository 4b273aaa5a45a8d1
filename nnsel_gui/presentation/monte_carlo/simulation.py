"""The Simulation page."""

from collections.abc import Iterator

import numpy as np

from nnsel_gui.analysis.monte_carlo.simulation import SimulationOutcome, SimulationResult
from nnsel_gui.core.errors import Unavailable
from nnsel_gui.core.simulation.methods import IMHOF, MONTE_CARLO
from nnsel_gui.core.simulation.proportions import Proportions
from nnsel_gui.i18n import Message, join_sentences
from nnsel_gui.i18n.numbers import format_fixed
from nnsel_gui.presentation.figure import Axis, Band, Bars, Figure, HeatMap, Line, Rule
from nnsel_gui.presentation.monte_carlo.blocks import (
    MAX_VERDICT_SENTENCES,
    build_heat_map,
    build_proportion_column,
    build_recovery_columns,
    build_win_rate_heat_map,
    describe_max_error,
    format_rate,
)
from nnsel_gui.presentation.monte_carlo.scenario import describe_process, iter_run_cautions
from nnsel_gui.presentation.page import (
    Block,
    Calculation,
    Page,
    ResultTable,
    TableColumn,
    Text,
    build_model_column,
    build_page,
)

_MAX_BAR_COUNT = 12
_MAX_TOP_TABLE_ROWS = 6
_MIN_DRAWS_FOR_AXIS_LIMITS = 30


@build_page.register
def _build_page(result: SimulationResult) -> Page:
    scenario, run = result.scenario, result.displayed_run
    true_model = scenario.true_model_names[run.process.model_index]
    table = ResultTable("shares", Message(t"When {true_model} is true"), tuple(_iter_columns(result)))
    blocks: list[Block] = [
        _build_convergence_plot(result),
        build_win_rate_heat_map(run, scenario.model_names, true_model),
        _build_selection_bars(result, true_model),
    ]
    if len(result.counts.win_counts) > 1:
        blocks += [_build_confusion_matrix(result), _build_recovery_table(result)]
    # Only the table compares criteria, so it comes first if it is short.
    blocks.insert(0 if len(scenario.scores) > 1 and table.row_count <= _MAX_TOP_TABLE_ROWS else len(blocks), table)
    verdict = Text(join_sentences(*_iter_verdict_sentences(result)), "verdict")
    note = Text(describe_process(scenario, run.process), "note")
    methods = [MONTE_CARLO, *scenario.scores, *([] if isinstance(result.exact_win_rates, Unavailable) else [IMHOF])]
    return Page((verdict, *iter_run_cautions(result), *blocks, note), tuple(method.id for method in methods))


def _iter_verdict_sentences(result: SimulationResult) -> Iterator[Message]:
    names, draws = result.scenario.model_names, result.counts.draws
    rates = [(names[index], format_rate(rate)) for index, rate in result.headline_rates[:MAX_VERDICT_SENTENCES]]
    (model, rate), score = rates[0], result.scenario.scores[0]
    match result.outcome:
        case SimulationOutcome.MOST_SELECTED:
            yield Message("The true model is not a candidate.")
            yield Message(t"{score.label} selects {model} most often, in {rate} of {draws} simulated data sets.")
        case SimulationOutcome.RECOVERY:
            yield Message(t"When {model} is true, {score.label} selects it in {rate} of {draws} simulated data sets.")
        case SimulationOutcome.MEAN_RECOVERY:
            yield Message(
                t"With each model true in turn, {score.label} selects the true one in {rate} of {draws} simulated "
                t"data sets on average."
            )
        case SimulationOutcome.RECOVERY_RANGE:
            worst_model, worst_rate = rates[1]
            yield Message(
                t"{score.label} selects the true model in {rate} of {draws} simulated data sets when {model} is true, "
                t"and in {worst_rate} when {worst_model} is."
            )
            if len(names) > 2:
                yield Message("The other models lie between.")
    for score, (model, rate) in zip(result.scenario.scores[1:], rates[1:], strict=False):
        if result.outcome is SimulationOutcome.MOST_SELECTED:
            yield Message(t"{score.label} selects {model} most often, in {rate}.")
        else:
            yield Message(t"{score.label} selects it in {rate}.")


def _build_convergence_plot(result: SimulationResult) -> Figure:
    run, models, exact_rates = result.displayed_run, result.scenario.models, result.exact_win_rates
    model, rival = models[run.reference_index], models[result.rival_index]
    draws, rates, (lows, highs) = result.convergence.draws, result.convergence.values, result.convergence.interval
    layers: list[Band | Line | Rule] = [
        Band(draws, lows, highs, label=Message("95% CI"), colour=model.colour),
        Line(draws, rates, label=Message("Estimate"), colour=model.colour),
    ]
    # The wide intervals of the first draws are clipped, since they would hide a rate near 0 or 1.
    is_included = draws >= min(_MIN_DRAWS_FOR_AXIS_LIMITS, run.draws)
    visible = np.concatenate([rates, lows[is_included], highs[is_included]])
    decimals = max(3, 1 - int(np.log10(highs[-1] - lows[-1])))
    rate, low, high = (format_fixed(values[-1], decimals) for values in (rates, lows, highs))
    if isinstance(exact_rates, Unavailable):
        exact_text = exact_rates.reason
    else:
        layers.append(Rule("y", float(exact_rates[result.rival_index]), label=Message("Exact")))
        exact = format_fixed(exact_rates[result.rival_index], min(decimals + 1, 6))
        exact_text = Message(t"The exact probability is {exact}.")
    return Figure(
        "convergence",
        Message(t"How often {model.name} beats {rival.name} under {run.score.label}"),
        Axis(Message("Draws"), log=True),
        Axis(Message("Cumulative proportion"), limits=(float(visible.min()), float(visible.max()))),
        tuple(layers),
        Message(t"The estimate is {rate} (95% CI {low} to {high}). {exact_text} Seed {result.scenario.seed:d}."),
    )


def _build_selection_bars(result: SimulationResult, true_model: str) -> Figure:
    run = result.displayed_run
    indices = np.sort(np.argsort(-run.selection_rates, kind="stable")[:_MAX_BAR_COUNT])
    rates, models = run.selection_rates[indices], [result.scenario.models[index] for index in indices]
    caption = describe_max_error(run)
    if len(result.scenario.models) > (count := len(models)):
        caption = join_sentences(Message(t"The {count} most often selected models are shown."), caption)
    return Figure(
        "selected",
        Message(t"Models selected by {run.score.label} when {true_model} is true"),
        Axis(Message("Proportion of draws"), limits=(0, 1)),
        Axis(Message("Model"), categories=[model.name for model in models]),
        (Bars(rates, [model.colour for model in models], list(map(format_rate, rates))),),
        caption,
    )


def _build_confusion_matrix(result: SimulationResult) -> Figure:
    run, axes = result.displayed_run, (Message("True model"), Message("Selected model"))
    title = Message(t"Models selected by {run.score.label} under each true model")
    cells = HeatMap(np.array([other.selection_rates for other in result.counts.runs if other.score is run.score]))
    return build_heat_map("confusion", title, axes, result.scenario.model_names, cells, run)


def _build_recovery_table(result: SimulationResult) -> ResultTable:
    sigmas = [runs[0].process.sigma for runs in result.counts.win_counts]
    columns = (
        build_model_column(result.scenario.models),
        TableColumn("σ", sigmas, help=Message("The errors' standard deviation when this model is true.")),
        *build_recovery_columns(result.counts.win_counts[0], result.counts.recovery_rates),
    )
    return ResultTable("recovery", Message("Each model true in turn"), columns)


def _iter_columns(result: SimulationResult) -> Iterator[TableColumn]:
    yield build_model_column(result.scenario.models)
    help_text = Message("The proportion of data sets in which this model scores best.")
    for run in result.counts.runs:
        if run.process is result.displayed_run.process:
            title = Message(t"Selected by {run.score.label}")
            yield build_proportion_column(title, run.selection_rates, run.draws, help_text)
    run, names = result.displayed_run, result.scenario.model_names
    model, is_reference = names[run.reference_index], np.arange(len(names)) == run.reference_index
    rates = np.where(is_reference, np.nan, run.win_rates[run.reference_index])
    help_text = Message(t"The proportion of data sets in which {model} beats this model under {run.score.label}.")
    win_column = build_proportion_column(Message(t"Beaten by {model}"), rates, run.draws, help_text)
    yield win_column
    help_text = Message(t"Wilson's 95% CI for the probability that {model} beats this model.")
    titles = Message("95% CI lower"), Message("95% CI upper")
    for title, limits in zip(titles, Proportions(rates, run.draws).interval, strict=True):
        yield TableColumn(title, limits, help=help_text, calculation=win_column.calculation)
    if not isinstance(result.exact_win_rates, Unavailable):
        rates = np.where(is_reference, np.nan, result.exact_win_rates.round(6))
        help_text = Message(t"The exact probability that {model} beats this model under {run.score.label}.")
        yield TableColumn(Message("Exact"), rates, help=help_text, calculation=Calculation(IMHOF.id))
    if result.most_out_of_domain_index is not None:
        help_text = Message("The proportion of data sets with a response outside the domain of this model's transform.")
        yield build_proportion_column(Message("Outside its domain"), run.out_of_domain_rates, run.draws, help_text)
