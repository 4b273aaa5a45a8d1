"""Columns, figures and number formats that several Monte Carlo pages use."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from nnsel_gui.core.simulation.methods import MONTE_CARLO
from nnsel_gui.core.simulation.proportions import Proportions
from nnsel_gui.core.simulation.simulator import WinCounts
from nnsel_gui.i18n import Message, join_sentences
from nnsel_gui.presentation.figure import Axis, Figure, HeatMap
from nnsel_gui.presentation.page import Calculation, TableColumn

MAX_VERDICT_SENTENCES = 6  # the tables list every criterion
ERROR_HELP = Message("The Monte Carlo standard error follows ±.")
RECOVERY_HELP = Message("The proportion of data sets in which the true model is selected.")


def build_proportion_column(title: Message, rates: Any, draws: int, help_text: Message) -> TableColumn:
    errors = Proportions(rates, draws).standard_errors
    calculation = Calculation(MONTE_CARLO.id, {"W": rates * draws, "V": draws})
    help_text = join_sentences(help_text, ERROR_HELP)
    return TableColumn(title, rates, "probability", help_text, errors=errors, calculation=calculation)


def build_recovery_columns(runs: Sequence[WinCounts], rates: Any) -> list[TableColumn]:
    """Build a column for the criterion of each of `runs`, from `rates` of shape (true models, criteria)."""
    return [
        build_proportion_column(Message(t"Recovered by {run.score.label}"), column, run.draws, RECOVERY_HELP)
        for run, column in zip(runs, rates.T, strict=True)
    ]


def format_rate(rate: float | np.floating) -> Message:
    """Format `rate` as a percentage, without rounding it to 0% or 100%."""
    if rate in (0, 1):
        return Message(t"{rate:.0%}")
    limit = min(max(rate, 0.001), 0.999)
    if rate >= 0.9995:
        return Message(t"> {limit:.1%}")
    return Message(t"< {limit:.1%}") if rate < 0.0005 else Message(t"{rate:.1%}")


def describe_max_error(run: WinCounts) -> Message:
    error = Proportions(run.selection_rates, run.draws).max_standard_error
    return Message(t"Monte Carlo standard errors are at most {error:.2g}.")


def build_heat_map(
    figure_id: str, title: Message, axes: tuple[Message, Message], names: Sequence[str], cells: HeatMap, run: WinCounts
) -> Figure:
    """Plot a probability for each pair of models. `axes` names the rows, then the columns."""
    rows, columns = (Axis(label, categories=names) for label in axes)
    return Figure(figure_id, title, columns, rows, (cells,), describe_max_error(run))


def build_win_rate_heat_map(run: WinCounts, names: Sequence[str], true_model: str) -> Figure:
    title = Message(t"Pairwise win rates under {run.score.label} when {true_model} is true")
    cells = HeatMap(np.where(np.eye(len(names), dtype=bool), np.nan, run.win_rates), scale="diverging")
    return build_heat_map("wins", title, (Message("Winning model"), Message("Losing model")), names, cells, run)
