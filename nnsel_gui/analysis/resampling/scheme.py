"""Derives from the structure of the rows which of them are resampled together."""

import math
from collections.abc import Callable

import numpy as np

from nnsel_gui.analysis.error_models import fit_error_model
from nnsel_gui.analysis.workspace import Workspace
from nnsel_gui.core.arrays import FloatArray, IntArray
from nnsel_gui.core.errors import InputError, Unavailable
from nnsel_gui.core.linear_model.row_structure import ErrorModel
from nnsel_gui.core.resampling.scheme import ResamplingScheme, build_block_codes
from nnsel_gui.i18n import Message
from nnsel_gui.study.settings import NumberSetting

BLOCK_LENGTH: NumberSetting[int | None] = NumberSetting(
    "resampling.block", Message("Block length"),
    Message("How many consecutive rows are resampled together. Automatic keeps groups whole, and is the square root "
            "of a series' length, or else 1."),
    None, minimum=1, maximum=10**9, integer=True, advanced=True,
)  # fmt: skip
_MIN_BLOCK_COUNT = 3


def select_scheme(
    workspace: Workspace, max_block_length: int | None = None, scores_likelihoods: bool = False
) -> ResamplingScheme:
    """Select whole groups, blocks within each series, or single rows.

    A group that is left out is independent of the rest, but a block of a persistent series is not, so its errors are
    whitened. With `scores_likelihoods`, they are whitened under any error model, as criteria assume independence.
    """
    structure, n, specified = workspace.structure, workspace.comparison.n, workspace[BLOCK_LENGTH]
    rows, is_autocorrelated = structure.rows, structure.error_model is ErrorModel.AR1
    if specified is not None and specified > (max_length := max(1, n // _MIN_BLOCK_COUNT)):
        raise InputError(Message(t"With {n} rows, the block length can be at most {max_length}."))
    is_grouped = specified is None and structure.is_clustered and not structure.is_group_in_dispute
    whiten_rows = _build_whitener(workspace) if scores_likelihoods or (is_autocorrelated and not is_grouped) else None
    if is_grouped:
        return ResamplingScheme(1, rows.group_codes, True, bool(structure.group_model_indices), whiten_rows)
    length = specified or (math.isqrt(n // structure.unit_count) if structure.is_series else 1)
    length, codes = min(length, max_block_length or n), None
    if structure.is_panel and rows.time_steps is not None and length > 1:
        codes = build_block_codes(rows.time_steps, length)
    elif rows.group_codes is not None and not structure.is_series and length == 1:
        codes = _rank_rows(workspace, rows.group_codes)
    return ResamplingScheme(length, codes, whiten_rows=whiten_rows)


def _build_whitener(workspace: Workspace) -> Callable[[FloatArray], FloatArray] | None:
    """Return the error model's whitening at one estimate for all models, in units of the one-step prediction error."""
    if (generalized := fit_error_model(workspace)) is None:
        return None
    union = workspace.adjusted_comparison.encompassing_fit
    if isinstance(union, Unavailable) or np.isnan(parameter := generalized.refit_model(union).parameter):
        parameter = min(generalized.distinct_fits, key=lambda fit: np.nan_to_num(fit.deviance, nan=np.inf)).parameter
    if np.isnan(parameter):
        return None
    scale = math.sqrt(1 - parameter**2) if workspace.structure.error_model is ErrorModel.AR1 else 1.0
    return lambda values: scale * generalized.error_model.whiten_rows(values, parameter)


def _rank_rows(workspace: Workspace, group_codes: IntArray) -> IntArray:
    """Number the rows by their group and values, so that the draws don't depend on their order in the file."""
    sample, checksums = workspace.sample, np.zeros(len(group_codes))
    columns = {id(column): column for design in sample.designs for column in design.columns}
    for index, column in enumerate([*columns.values(), *([] if sample.weights is None else [sample.weights])]):
        checksums += math.cos(index**2) * (column / (np.abs(column).max() or 1.0))
    return np.argsort(np.lexsort((checksums, sample.designs[0].response.values, group_codes)))
