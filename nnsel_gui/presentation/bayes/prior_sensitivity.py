"""The Priors page."""

from dataclasses import replace

import numpy as np

from nnsel_gui.analysis.bayes.agreement import AgreementOutcome
from nnsel_gui.analysis.bayes.prior_sensitivity import PriorSensitivityResult
from nnsel_gui.core.bayes.sensitivity import SensitivityCurve
from nnsel_gui.i18n import Message, join_sentences
from nnsel_gui.presentation.adjustment import describe_adjustment
from nnsel_gui.presentation.bayes.figures import LOG_10, build_log_factor_axis
from nnsel_gui.presentation.bayes.laplace import iter_laplace_blocks
from nnsel_gui.presentation.bayes.sentences import describe_strength_range, iter_unavailable_notes
from nnsel_gui.presentation.figure import Axis, Figure, Line, Points, Rule
from nnsel_gui.presentation.page import Page, Text, build_page

_AXIS_LABELS = {
    "r": Message("r, the prior scale of the effects"),
    "g": Message("g, the prior variance factor"),
    "b": Message("b, the training fraction"),
}


@build_page.register
def _build_page(result: PriorSensitivityResult) -> Page:
    curves = [curve for curve in result.adjusted_curves or result.curves if np.isfinite(curve.log_bayes_factors).any()]
    blocks = (
        Text(_describe_verdict(result), "verdict"),
        *([Text(describe_adjustment(result.adjustment))] if result.adjustment else []),
        *(_build_sensitivity_plot(result, curve) for curve in curves),
        *iter_unavailable_notes(result.posteriors),
        *iter_laplace_blocks(result.laplace_checks),
    )
    method_ids = [curve.method.id for curve in curves] + [item.approximate.method.id for item in result.laplace_checks]
    return Page(blocks, tuple(method_ids))


def _describe_verdict(result: PriorSensitivityResult) -> Message:
    agreement = result.agreement
    pair = (agreement.model_index, agreement.rival_index) if agreement else result.pair
    model, rival = (result.models[index].name for index in pair)
    if agreement is None:
        return Message(t"None of these priors gives a Bayes factor for {model} over {rival}.")
    low, high = agreement.min_log_factor, agreement.max_log_factor
    extent = Message(t"The Bayes factor for {model} over {rival} ranges from {low:log} to {high:log}.")
    match agreement.outcome:
        case AgreementOutcome.INCONCLUSIVE:
            return join_sentences(Message("No prior plotted distinguishes the models."), extent)
        case AgreementOutcome.PARTIAL:
            return join_sentences(Message(t"Whether there is evidence for {model} depends on the prior."), extent)
        case AgreementOutcome.CONFLICT:
            return join_sentences(Message("The prior determines which model is favoured."), extent)
    return join_sentences(Message(t"Every prior plotted favours {model}."), describe_strength_range(agreement), extent)


def _build_sensitivity_plot(result: PriorSensitivityResult, curve: SensitivityCurve) -> Figure:
    (symbol,), values = curve.method.displayed_symbols, curve.log_bayes_factors / LOG_10
    lines = [Line(curve.grid, values, colour=result.models[result.pair[0]].colour)]
    if (written := next(item for item in result.curves if item.method is curve.method)) is not curve:
        written_line = Line(written.grid, written.log_bayes_factors / LOG_10, dashed=True, label=Message("as written"))
        lines = [replace(lines[0], label=Message("adjusted")), written_line]
    current = Points([curve.grid[curve.current_index]], [values[curve.current_index]], label=Message("in use"))
    return Figure(
        f"sensitivity_{symbol}",
        Message(t"{curve.method.label} against {symbol}"),
        Axis(_AXIS_LABELS[symbol], log=True),
        build_log_factor_axis(result.models, result.pair),
        (Rule("y", 0), *lines, current),
    )
