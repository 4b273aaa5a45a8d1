"""The Transitions page."""

import numpy as np

from nnsel_gui.analysis.monte_carlo.transitions import TransitionsResult
from nnsel_gui.core.simulation.methods import MONTE_CARLO, TRANSITIONS
from nnsel_gui.i18n import Message, join_sentences
from nnsel_gui.presentation.figure import HeatMap
from nnsel_gui.presentation.monte_carlo.blocks import build_heat_map, format_rate
from nnsel_gui.presentation.monte_carlo.scenario import describe_process, iter_run_cautions
from nnsel_gui.presentation.page import (
    Calculation,
    Page,
    ResultTable,
    TableColumn,
    Text,
    build_model_column,
    build_page,
)


@build_page.register
def _build_page(result: TransitionsResult) -> Page:
    run, chain, names = result.displayed_run, result.displayed_chain, result.scenario.model_names
    target, true_model = names[run.reference_index], result.scenario.true_model_names[run.process.model_index]
    time_rate = format_rate(chain.stationary[run.reference_index])
    stay_rate = format_rate(chain.transition_matrix.diagonal()[run.reference_index])
    verdict = join_sentences(
        Message(t"{target} is the candidate nearest to the true model.")
        if result.scenario.true_formula
        else Message(t"{target} is the true model."),
        Message(
            t"Selecting by {run.score.label}, a researcher uses {target} {time_rate} of the time in the long run, "
            t"and retains it in {stay_rate} of steps."
        ),
    )
    texts = [Text(verdict, "verdict"), *iter_run_cautions(result)]
    if chain.may_never_hit.any():
        caution = Message(
            t"From some models {target} may never be reached. "
            t"The stationary probabilities assume an initial model chosen at random."
        )
        texts.append(Text(caution, "caution"))
    title = Message(t"Transition probabilities when {true_model} is true")
    axes = Message("Current model"), Message("Next model")
    heat_map = build_heat_map("transitions", title, axes, names, HeatMap(chain.transition_matrix), run)
    draws = Message(t"{run.draws} draw.", t"{run.draws} draws.", count=run.draws)
    note = Text(join_sentences(draws, describe_process(result.scenario, run.process)), "note")
    return Page((*texts, heat_map, _build_table(result, target), note), (TRANSITIONS.id, MONTE_CARLO.id, run.score.id))


def _build_table(result: TransitionsResult, target: str) -> ResultTable:
    chain, calculation = result.displayed_chain, Calculation(TRANSITIONS.id)
    error_help = Message("An upper bound on the Monte Carlo standard error follows ±.")
    notes = dict.fromkeys(np.flatnonzero(chain.may_never_hit).tolist(), Message(t"{target} may never be reached."))
    columns = (
        build_model_column(result.scenario.models),
        TableColumn(
            Message("Stationary probability"),
            chain.stationary,
            "probability",
            Message(t"The long-run proportion of steps at this model. {error_help}"),
            best_rows=[int(chain.stationary.argmax())],
            errors=chain.stationary_errors,
            calculation=calculation,
        ),
        TableColumn(
            Message("Retention probability"),
            chain.transition_matrix.diagonal(),
            "probability",
            Message(t"The probability that this model is retained after one step. {error_help}"),
            errors=chain.diagonal_errors,
            calculation=calculation,
        ),
        TableColumn(
            Message(t"Steps to {target}"),
            np.where(chain.may_never_hit | (chain.hitting_times == 0), np.nan, chain.hitting_times),
            help=Message(t"The expected number of steps from this model to {target}. {error_help}"),
            notes=notes | {result.displayed_run.reference_index: Message("This is the target model.")},
            errors=chain.hitting_time_errors,
            calculation=calculation,
        ),
    )
    return ResultTable("chain", Message("The Markov chain of models"), columns)
