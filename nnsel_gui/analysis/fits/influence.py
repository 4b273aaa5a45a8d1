"""Each row's influence on the BIC difference of two models."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from nnsel_gui.analysis.base import Analysis
from nnsel_gui.analysis.error_models import has_chosen_error_model, needs_adjustment
from nnsel_gui.analysis.fits.row_axis import RowAxis, select_row_axis
from nnsel_gui.analysis.fits.scatter import LABELLED_POINT_COUNT, Scatter, build_scatter, find_largest_indices
from nnsel_gui.analysis.pairs import PAIR_SETTINGS, RANKING_SETTINGS, rank_models, select_pair
from nnsel_gui.analysis.workspace import Workspace
from nnsel_gui.core.arrays import FloatArray, IntArray
from nnsel_gui.core.errors import NotApplicableError, Unavailable
from nnsel_gui.core.linear_model.diagnostics import ROW_CONTRIBUTION, decompose_bic_difference
from nnsel_gui.core.progress import Step
from nnsel_gui.i18n import Message
from nnsel_gui.study.study import Model

_MAX_ROW_COUNT = 8


@dataclass(frozen=True)
class InfluenceResult:
    """ΔBIC of a model pair, by row. Each pair starts with the preferred model; rows count from 0."""

    model_indices: tuple[int, int]
    models: tuple[Model, Model]
    parameter_counts: tuple[int, int]
    delta_bic: float  # never negative
    row_count: int
    favouring_count: int  # rows with a positive contribution
    sufficient_count: int  # the fewest rows whose contributions add up to `delta_bic`
    reversing_rows: IntArray  # without any one of these, the other model is preferred
    top_rows: IntArray  # those whose deletion changes ΔBIC most, in that order
    top_contributions: FloatArray
    top_leave_one_out_deltas: FloatArray
    contribution_plot: Scatter
    leave_one_out_plot: Scatter
    row_axis: RowAxis
    adjusted_leader: Model | None  # the more probable of the two, if dependent rows make ΔBIC only descriptive


def _iter_steps(workspace: Workspace) -> Iterator[Step[InfluenceResult]]:
    yield from workspace.iter_fit_steps()
    comparison, (first, second) = workspace.require_multiple_models(), select_pair(workspace)
    if comparison.equivalent_model_indices[first] == comparison.equivalent_model_indices[second]:
        raise NotApplicableError(Message("The two models are equivalent, so no row favours either."))
    if has_chosen_error_model(workspace):
        raise NotApplicableError(Message("Under this error model, ΔBIC is not a sum over the rows."))
    decomposition = decompose_bic_difference(comparison, first, second)
    if isinstance(decomposition, Unavailable):
        raise NotApplicableError(Message(t"The pair can't be compared row by row. {decomposition.reason}"))
    contributions, deltas = decomposition.contributions, decomposition.leave_one_out_differences
    if contributions.sum() < 0:
        first, second, contributions, deltas = second, first, -contributions, -deltas
    rows, models, delta_bic = comparison.rows, workspace.study.models, float(contributions.sum())
    top_indices = find_largest_indices(np.abs(deltas - delta_bic), _MAX_ROW_COUNT)
    labelled = find_largest_indices(np.abs(contributions), LABELLED_POINT_COUNT)
    running_maximum = np.maximum.accumulate(np.cumsum(np.sort(contributions)[::-1]))
    (axis, x), leader = select_row_axis(workspace), min(first, second, key=rank_models(workspace).index)
    result = InfluenceResult(
        model_indices=(first, second),
        models=(models[first], models[second]),
        parameter_counts=(comparison.fits[first].k, comparison.fits[second].k),
        delta_bic=delta_bic,
        row_count=len(rows),
        favouring_count=int(np.count_nonzero(contributions > 0)),
        sufficient_count=min(int(np.count_nonzero(running_maximum < delta_bic)) + 1, len(rows)),
        reversing_rows=np.sort(rows[deltas < 0]),
        top_rows=rows[top_indices],
        top_contributions=contributions[top_indices],
        top_leave_one_out_deltas=deltas[top_indices],
        contribution_plot=build_scatter(x, contributions, rows, labelled),
        leave_one_out_plot=build_scatter(x, deltas, rows, top_indices[:LABELLED_POINT_COUNT]),
        row_axis=axis,
        adjusted_leader=models[leader] if needs_adjustment(workspace) else None,
    )
    yield Step(result)


INFLUENTIAL_OBSERVATIONS = Analysis(
    id="deciding_rows",
    supports_absorption=True,
    title=Message("Influential observations"),
    help=Message("Which rows make BIC prefer one model to another."),
    iter_steps=_iter_steps,
    inputs=PAIR_SETTINGS,
    external_inputs=RANKING_SETTINGS,
    methods=(ROW_CONTRIBUTION.id,),
)
