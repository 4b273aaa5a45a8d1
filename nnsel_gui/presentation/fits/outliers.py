"""Warnings about a fit's influential observations and outlier."""

from collections.abc import Iterator

from nnsel_gui.analysis.fits.outliers import Outliers
from nnsel_gui.i18n import Message


def describe_outliers(outliers: Outliers) -> Iterator[Message]:
    """Yield up to two warnings."""
    model, row, residual = outliers.model_name, outliers.outlier_row, outliers.outlier_residual
    if rows := outliers.influential_rows:
        yield Message(
            t"Row {rows:row} is influential in {model} (Cook's distance over 1): check it for a data error.",
            t"Rows {rows:row} are influential in {model} (Cook's distance over 1): check them for data errors.",
            count=len(rows),
        )
    if row is not None:
        yield Message(
            t"Row {row:row} is an outlier, {residual:.1f} standard errors from {model}'s fit: "
            t"check it for a data error."
        )
