"""Axis ranges, tick positions and tick labels."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count

import numpy as np

from nnsel_gui.core.arrays import FloatArray
from nnsel_gui.i18n import Message
from nnsel_gui.i18n.numbers import SUPERSCRIPTS, format_fixed, format_with_spec
from nnsel_gui.presentation.figure import Axis, NumberSequence

type Span = tuple[float, float]
type Ticks = list[tuple[float, str]]
_MARGIN = 0.05  # of the data's range, at each end
_MAX_PIXEL_COORDINATE = 2e4  # QPainter is unreliable at much larger coordinates
_MAX_MAGNITUDE = 1e300  # so that the difference of two limits is finite


def linearize_values(axis: Axis, values: NumberSequence) -> FloatArray:
    """Return `values` in the units in which `axis` is linear: log10 on a logarithmic axis."""
    numbers = np.asarray(values, dtype=float)
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.log10(numbers) if axis.log else numbers


@dataclass(frozen=True)
class AxisScale:
    """Maps an axis's values to pixels."""

    axis: Axis
    span: Span  # in linearised units
    pixel_range: Span

    def __call__(self, values: NumberSequence) -> FloatArray:
        return self.to_pixels(linearize_values(self.axis, values))

    def to_pixels(self, linear: NumberSequence) -> FloatArray:
        (low, high), (start, end) = self.span, self.pixel_range
        with np.errstate(over="ignore"):
            fraction = (np.asarray(linear, dtype=float) - low) / (high - low)
            return np.clip(start + fraction * (end - start), -_MAX_PIXEL_COORDINATE, _MAX_PIXEL_COORDINATE)

    def to_linear(self, pixel: float) -> float:
        (low, high), (start, end) = self.span, self.pixel_range
        return low + (pixel - start) / (end - start) * (high - low)

    @property
    def unit_length(self) -> float:
        """The distance in pixels between adjacent categories."""
        return abs((self.pixel_range[1] - self.pixel_range[0]) / (self.span[1] - self.span[0]))


def compute_span(axis: Axis, values: list[NumberSequence], from_zero: bool = False) -> Span:
    """Return the axis range in linearised units. `from_zero` includes 0 without a margin, for bars."""
    if axis.categories:
        return -0.5, len(axis.categories) - 0.5
    if axis.limits is not None:
        low, high = linearize_values(axis, axis.limits).tolist()
        if math.isfinite(high - low) and low != high:
            return low, high
    arrays = [linearize_values(axis, array) for array in values]
    arrays = [array[np.abs(array) < _MAX_MAGNITUDE] for array in arrays]
    extremes = [float(end) for array in arrays if len(array) for end in (array.min(), array.max())]
    from_zero = from_zero and not axis.log
    extremes += [0.0] * from_zero
    low, high = (min(extremes), max(extremes)) if extremes else (0.0, 1.0)
    margin = _MARGIN * (high - low)
    if high - low <= max(1e-12 * abs(high), 1 / _MAX_MAGNITUDE):
        margin = 1.0 if axis.log or axis.integer_ticks or abs(high) < 1e-200 else 0.1 * abs(high)
    on_edge = from_zero and (low == 0 or high == 0)
    return low - margin * (not on_edge or low < 0), high + margin * (not on_edge or low == 0)


def iter_tick_candidates(axis: Axis, span: Span, max_ticks: int) -> Iterator[Ticks]:
    """Yield tick sets in linearised units, starting with about `max_ticks` ticks and decreasing."""
    low, high = sorted(span)
    if axis.log:
        yield from (ticks for ticks in _iter_log_ticks(low, high, axis.integer_ticks) if len(ticks) <= max_ticks + 1)
    else:
        yield from _iter_linear_ticks(low, high, max_ticks, axis.integer_ticks)


def _iter_step_sizes(min_step: float) -> Iterator[float]:
    """Yield the terms of the sequence 1, 2, 5, 10, … that are at least `min_step`."""
    for exponent in count(math.floor(math.log10(min_step))):
        yield from (step for digit in (1, 2, 5) if (step := digit * 10.0**exponent) >= min_step)


def _list_multiples(step: float, low: float, high: float) -> list[float]:
    first, last = math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9)
    return [step * index for index in range(first, last + 1)]


def _iter_linear_ticks(low: float, high: float, max_ticks: int, is_integer: bool) -> Iterator[Ticks]:
    for step in _iter_step_sizes(max((high - low) / max_ticks, float(is_integer))):
        values = _list_multiples(step, low, high)
        yield [(value, _format_linear_tick(value, step, max(-low, high))) for value in values]
        if len(values) < 2:
            return


def _iter_log_ticks(low: float, high: float, is_integer: bool) -> Iterator[Ticks]:
    if high - low < 0.9 and abs(high) < 300:
        for ticks in _iter_linear_ticks(10**low, 10**high, 8, is_integer):
            yield [(math.log10(value), text) for value, text in ticks if value > 0]
        return
    as_powers = low < -5 or high >= 13
    if high - low < 3:
        for digits in ((1, 2, 5), (1, 3)):
            yield [
                (position, _format_log_tick(digit, exponent, as_powers))
                for exponent in range(math.floor(low), math.ceil(high) + 1)
                for digit in digits
                if low - 1e-9 <= (position := exponent + math.log10(digit)) <= high + 1e-9
                and (exponent >= 0 or not is_integer)
            ]
    for step in _iter_step_sizes(max(1, (high - low) / 20)):
        exponents = _list_multiples(step, low, high)
        yield [(exponent, _format_log_tick(1, round(exponent), as_powers)) for exponent in exponents]
        if len(exponents) < 2:
            return


def _format_linear_tick(value: float, step: float, max_value: float) -> str:
    if value == 0:
        return "0"
    last, first = (math.floor(math.log10(size) + 1e-9) for size in (step, max_value))
    if first >= 12 or first < -4:
        return _format_scientific(format_fixed(value / 10.0**first, max(0, first - last)), first)
    if first >= 5 and last >= 3 * (first // 3) - 1:
        return _format_compact(value / 1000 ** (first // 3), first // 3)
    return format_fixed(value, max(0, -last))


def _format_log_tick(digit: int, exponent: int, as_powers: bool) -> str:
    if as_powers and exponent:
        return _format_scientific(str(digit), exponent).removeprefix("1×")
    if exponent >= 4:
        return _format_compact(digit * 10 ** (exponent % 3), exponent // 3)
    return format_fixed(digit * 10.0**exponent, max(0, -exponent))


def _format_compact(mantissa: float, power_of_1000: int) -> str:
    number = format_with_spec(mantissa, ",.6g")
    forms = Message(t"{number}k"), Message(t"{number}M"), Message(t"{number}B"), Message(t"{number}T")
    return str(forms[power_of_1000 - 1])


def _format_scientific(mantissa: str, exponent: int) -> str:
    return f"{mantissa}×10{str(exponent).translate(SUPERSCRIPTS)}"
