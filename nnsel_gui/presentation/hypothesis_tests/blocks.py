"""The columns and figures that the pages of the Tests tab share."""

from collections.abc import Sequence

import numpy as np

from nnsel_gui.analysis.hypothesis_tests.common import ConvergenceTrace, DirectedTest
from nnsel_gui.core.errors import Unavailable
from nnsel_gui.core.hypothesis_tests.exceedances import SIMULATED_P_VALUE, ExceedanceCounter
from nnsel_gui.core.hypothesis_tests.model_pair import DirectionResult
from nnsel_gui.i18n import Message
from nnsel_gui.presentation.figure import Axis, Band, Figure, Line, Rule
from nnsel_gui.presentation.page import Calculation, TableColumn
from nnsel_gui.study.study import Model


def build_simulated_p_column(counters: Sequence[ExceedanceCounter | None]) -> TableColumn:
    return TableColumn(
        Message("Simulated p"),
        [counter.p_value if counter and counter.draws else None for counter in counters],
        "p_value",
        Message(
            "The proportion of data sets simulated from the null model whose statistic is at least as far from zero, "
            "with its Monte Carlo error."
        ),
        errors=[counter.standard_error if counter and counter.draws else np.nan for counter in counters],
        calculation=[
            Calculation(SIMULATED_P_VALUE.id, {"count": counter.total, "B": counter.draws}) if counter else None
            for counter in counters
        ],
    )


def build_statistic_columns(directions: Sequence[DirectedTest]) -> list[TableColumn]:
    """Build the columns of the statistic and the p-values, with a row for each of `directions`."""
    results = [item.result if isinstance(item.result, DirectionResult) else None for item in directions]
    notes = {row: item.result.reason for row, item in enumerate(directions) if isinstance(item.result, Unavailable)}
    calculations = [
        Calculation(item.test.id, result.symbol_values) if result else None
        for item, result in zip(directions, results, strict=True)
    ]
    columns = [
        TableColumn(
            Message("Statistic"),
            [result and result.statistic for result in results],
            help=Message("The test's z, t or F. The further from zero, the more evidence against the null."),
            notes=notes,
            calculation=calculations,
        ),
        TableColumn(
            Message("Asymptotic or exact p"),
            [result and result.p_value for result in results],
            "p_value",
            Message(
                "The two-sided p-value that other programs print. It is asymptotic where there is a simulated one."
            ),
            notes,
            calculation=calculations,
        ),
    ]
    if any(item.is_simulated for item in directions):
        columns.append(build_simulated_p_column([item.counter for item in directions]))
    return columns


def build_convergence_plot(
    title: Message, traces: Sequence[ConvergenceTrace], models: Sequence[Model], level: float, seed: int
) -> Figure:
    layers: list[Band | Line | Rule] = [Rule("y", level, label=Message(t"{level:level} level"))]
    for trace in traces:
        model = models[trace.null_index]
        layers.append(Band(trace.draws, trace.low, trace.high, colour=model.colour))
        layers.append(Line(trace.draws, trace.p_values, label=Message(t"null {model.name}"), colour=model.colour))
    count = max((trace.draws[-1] for trace in traces), default=0)
    caption = Message(
        t"{count} draw with seed {seed:d}. Bands are 95% Monte Carlo intervals.",
        t"{count} draws with seed {seed:d}. Bands are 95% Monte Carlo intervals.",
        count=count,
    )
    x, y = Axis(Message("Draws"), log=True), Axis(SIMULATED_P_VALUE.label, log=True)
    return Figure("convergence", title, x, y, tuple(layers), caption)
