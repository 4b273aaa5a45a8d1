"""Locates rows of the table that are not in the sample within the sample's series."""

from dataclasses import dataclass, replace

import numpy as np

from nnsel_gui.analysis.structure import series
from nnsel_gui.analysis.workspace import Workspace
from nnsel_gui.core.arrays import FloatArray, IntArray
from nnsel_gui.core.linear_model.prediction_error import Neighbours


@dataclass(frozen=True)
class RowTimes:
    """What the times of m new rows imply."""

    common_columns: tuple[FloatArray, ...]  # the trend and season columns that `adjusted_comparison` adds
    neighbours: Neighbours


def locate_rows(workspace: Workspace, rows: IntArray) -> RowTimes | None:
    """Return the times of the table's `rows`, or None if the sample is not a series or any time is unknown."""
    structure, index, sample = workspace.structure.rows, workspace.data.time_index, workspace.sample
    if structure.time_steps is None:
        return None
    if index is not None and (np.isnan(index.time.values[rows]).any() if index.time else structure.common_terms):
        return None
    positions, n = rows if index is None else index.positions[rows], len(sample.rows)
    all_rows = np.concatenate([sample.rows, rows])
    times = series.compute_times(index, all_rows, np.concatenate([sample.positions, positions]), None)
    trend = None if structure.trend is None else structure.trend[0] + times - times[0]
    season_codes = None
    if structure.season_codes is not None:
        candidates = (
            _match_seasons(codes, structure.season_codes) for codes in series.iter_season_codes(index, all_rows, times)
        )
        if (season_codes := next((codes for codes in candidates if codes is not None), None)) is None:
            return None
    terms = replace(structure, trend=trend, season_codes=season_codes).common_terms
    columns = tuple(column[n:] for term in terms.values() for column in term)

    indices = np.searchsorted(sample.positions, positions) + np.array([[-1], [0]])
    distances = np.abs(sample.positions.take(indices, mode="clip") - positions)
    is_present = (indices >= 0) & (indices < n) & (True if index is None else distances < index.period_count)
    continued = int(structure.time_steps.argmax())
    period = np.diff(sample.positions)[continued - 1] // structure.time_steps[continued] if continued else 1
    return RowTimes(columns, Neighbours(indices.clip(0, n - 1), is_present * -(-distances // period)))


def _match_seasons(candidate: IntArray, season_codes: IntArray) -> IntArray | None:
    """Renumber `candidate`, whose first rows are the sample's, as `season_codes`; None if the seasons differ."""
    codes = np.full(candidate.max() + 1, -1)
    codes[candidate[: len(season_codes)]] = season_codes
    renumbered = codes[candidate]
    return (
        renumbered if renumbered.min() >= 0 and np.array_equal(renumbered[: len(season_codes)], season_codes) else None
    )
