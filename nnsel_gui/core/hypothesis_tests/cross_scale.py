"""The tests across two scales of the response, each set up as a J test on the null's scale."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from nnsel_gui.core.arrays import FloatArray
from nnsel_gui.core.errors import Unavailable
from nnsel_gui.core.hypothesis_tests.model_pair import Hypothesis, ModelPair
from nnsel_gui.core.linear_model.comparison import Comparison
from nnsel_gui.core.linear_model.design import Response
from nnsel_gui.core.linear_model.factorization import RANK_TOLERANCE
from nnsel_gui.i18n import Message


def build_pe_hypothesis(pair: ModelPair, null_index: int) -> Hypothesis | Unavailable:
    """Express one direction of the PE test as a J test.

    The added column is the null's fitted values, transformed to the alternative's scale, minus the alternative's.
    For simulation the alternative becomes a model of the null's response, with the offset under which the J test
    adds that same column, to first order in the errors.

    Parameters
    ----------
    pair
        Two models whose responses are on different scales.
    null_index
        The position of the null model in the pair, 0 or 1.

    Returns
    -------
    Hypothesis or Unavailable
        Unavailable if a fitted value is outside the domain of the alternative's transformation.
    """
    null, alternative = pair.fits[null_index], pair.fits[1 - null_index]
    null_response, other_response = null.design.response, alternative.design.response
    assert null_response.inverse and null_response.derivative and null_response.raw_values is not None
    assert other_response.forward and other_response.derivative
    fitted = null.compute_fitted_response()
    with np.errstate(all="ignore"):
        transformed = other_response.forward(null_response.inverse(fitted))
    if not (is_defined := np.isfinite(transformed)).all():
        rows, response = pair.comparison.rows[~is_defined], other_response.label
        return Unavailable(
            Message(
                t"{response} is undefined for the fitted value of {null.name} on row {rows:row}.",
                t"{response} is undefined for the fitted values of {null.name} on rows {rows:row}.",
                count=len(rows),
            )
        )
    first_value = null_response.raw_values[:1]
    sign = np.sign(null_response.derivative(first_value) * other_response.derivative(first_value))
    scale = sign * alternative.scale / null.scale
    difference = _subtract_without_noise(fitted, scale * transformed)
    offset = 0 if alternative.design.offset is None else alternative.design.offset
    weights = pair.comparison.weights

    # By convention the untransformed fit comes first in the difference.
    added = (transformed - alternative.compute_fitted_response()) * abs(scale)
    added *= -1 if other_response.kind == "linear" else 1
    added *= 1 if weights is None else np.sqrt(weights)
    hypothesis = _build_surrogate_hypothesis(pair, null_index, difference + scale * offset, [added])
    hypothesis.added_column = hypothesis.sample.null.partial_out(hypothesis.pair.row_basis @ added)
    return hypothesis


def build_cross_scale_j_hypothesis(pair: ModelPair, null_index: int) -> Hypothesis:
    """Express one direction of the cross-scale J test.

    The alternative is fitted to the null's fitted values on its own scale, and that fit is transformed back. It becomes
    the offset of the alternative's columns on the null's scale. Each transformation first clips its argument to the
    range of the observed response, so that it is always defined.

    Parameters
    ----------
    pair
        Two models whose responses are on different scales.
    null_index
        The position of the null model in the pair, 0 or 1.

    Returns
    -------
    Hypothesis
        Its offset depends on the data only through the null's fitted values, apart from the clipping.
    """
    null, alternative = pair.fits[null_index], pair.fits[1 - null_index]
    null_response, other_response, weights = null.design.response, alternative.design.response, pair.comparison.weights
    transformed = _transform_values(null.compute_fitted_response(), null_response, other_response)
    target = transformed if alternative.design.offset is None else transformed - alternative.design.offset
    sqrt_weights = 1 if weights is None else np.sqrt(weights)
    refitted = transformed - alternative.residualise(target * sqrt_weights) / sqrt_weights
    return _build_surrogate_hypothesis(pair, null_index, _transform_values(refitted, other_response, null_response))


def _transform_values(values: FloatArray, source: Response, destination: Response) -> FloatArray:
    assert source.inverse and destination.forward
    return destination.forward(source.inverse(np.clip(values, source.values.min(), source.values.max())))


def _build_surrogate_hypothesis(
    pair: ModelPair, null_index: int, offset: FloatArray, extra_targets: Sequence[FloatArray] = ()
) -> Hypothesis:
    """Test the null against the alternative's columns with `offset`, as a model of the null's response."""
    null, alternative = pair.fits[null_index].design, pair.fits[1 - null_index].design
    comparison = Comparison(
        [null, replace(alternative, response=null.response, offset=offset)], pair.comparison.weights
    )
    hypothesis = Hypothesis(ModelPair(comparison, 0, 1, extra_targets, pair.structure), 0)
    hypothesis.can_regenerate_lags = False
    return hypothesis


def _subtract_without_noise(first: FloatArray, second: FloatArray) -> FloatArray:
    """Return `first` − `second`, as a constant if it varies only by rounding error.

    That is so when the responses differ only in units. The factorization would normalise the rounding
    error, and it would enter the union as a column.
    """
    difference = first - second
    tolerance = RANK_TOLERANCE * max(np.abs(first).max(), np.abs(second).max())
    if np.ptp(difference) > tolerance:
        return difference
    return np.full_like(difference, difference[0] if abs(difference[0]) > tolerance else 0)
