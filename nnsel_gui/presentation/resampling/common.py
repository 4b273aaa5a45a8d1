"""The blocks that every resampling page has."""

from nnsel_gui.analysis.fits.inference import InferenceMethod
from nnsel_gui.analysis.resampling.common import Convergence, ResamplingRun
from nnsel_gui.core.linear_model.row_structure import ErrorModel
from nnsel_gui.i18n import Message, join_sentences
from nnsel_gui.presentation.figure import Axis, Band, Figure, Line, Rule
from nnsel_gui.presentation.fits.inference import describe_fitted_model
from nnsel_gui.presentation.page import Text

_MAX_LINE_COUNT = 6


def describe_run(summary: Message, run: ResamplingRun) -> Text:
    """Append the seed and the resampling scheme of `run` to the sentence `summary`."""
    sentences = [Message(t"The seed is {run.seed:d}, and ± is the Monte Carlo standard error.")]
    structure, length = run.structure, run.block_length
    if run.is_grouped:
        sentences.append(Message(t"The rows of each {structure.group} are kept together."))
        if structure.group_model_indices:
            sentences.append(Message("Every model has the groups' dummies, so only the errors within groups count."))
    elif length > 1 and structure.is_panel:
        sentences.append(Message(t"Blocks of {length} periods of one {structure.unit} are kept together."))
    elif length > 1:
        sentences.append(
            Message(t"The rows are a series, so the block length is {length}.")
            if run.is_block_automatic
            else Message(t"The block length is {length}.")
        )
    error_model = structure.error_model if run.is_whitened else ErrorModel.INDEPENDENT
    method = InferenceMethod(error_model=error_model, adjusted_for=structure.adjusted_for)
    sentences += filter(None, [describe_fitted_model(method, structure)])
    return Text(join_sentences(summary, *sentences))


def build_convergence_plot(run: ResamplingRun, trace: Convergence, x_label: Message, y: Axis, *rules: Rule) -> Figure:
    displayed = [(index, run.models[index]) for index in sorted(trace.ranked_indices[:_MAX_LINE_COUNT])]
    layers: tuple[Band | Line | Rule, ...] = (
        *(Band(trace.draw_counts, trace.low[i], trace.high[i], colour=model.colour) for i, model in displayed),
        *(Line(trace.draw_counts, trace.estimates[i], label=model.name, colour=model.colour) for i, model in displayed),
        *rules,
    )
    caption = Message("Bands are ±2 Monte Carlo standard errors.")
    if len(trace.ranked_indices) > _MAX_LINE_COUNT:
        caption = join_sentences(caption, Message(t"The best {_MAX_LINE_COUNT} models are drawn."))
    return Figure("convergence", Message("Convergence"), Axis(x_label, log=True), y, layers, caption)
