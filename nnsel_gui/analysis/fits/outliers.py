"""The influential observations and the outlier of one fit."""

from dataclasses import dataclass

import numpy as np

from nnsel_gui.core.arrays import IntArray
from nnsel_gui.core.linear_model.diagnostics import Influence

_COOKS_DISTANCE_THRESHOLD = 1.0


@dataclass(frozen=True)
class Outliers:
    """Rows that a user should check for a data error. Rows are zero-based rows of the data."""

    model_name: str
    influential_rows: tuple[int, ...]  # Cook's distance is over 1
    outlier_row: int | None  # rejected by the Bonferroni outlier test, and not in `influential_rows`
    outlier_residual: float  # its absolute standardised residual; NaN if there is no such row


def find_outliers(influence: Influence, rows: IntArray) -> Outliers:
    """`rows` maps each index in the sample to its row in the data."""
    is_influential, index = influence.cooks_distances > _COOKS_DISTANCE_THRESHOLD, influence.outlier_index
    name, influential_rows = influence.fit.name, tuple(sorted(rows[is_influential].tolist()))
    if index is None or is_influential[index]:
        return Outliers(name, influential_rows, None, np.nan)
    return Outliers(name, influential_rows, int(rows[index]), abs(float(influence.standardised_residuals[index])))
