"""A method's formula, typeset offline, in symbols or with a result's numbers in it."""

import math
from collections.abc import Mapping
from numbers import Real
from typing import Any

from nnsel_gui.core.methods import Method


def substitute_numbers(method: Method, numbers: Mapping[str, Any]) -> list[str]:
    """Return the LaTeX lines of the formula of `method`, with each symbol in `numbers` replaced."""
    return method.format_formula(lambda symbol: _format_latex_number(numbers.get(symbol)))


def render_equation_svg(latex: str, size: float, colour: str) -> bytes:
    import ziamath

    ziamath.config.svg2 = False  # Qt does not support SVG 2
    return ziamath.Latex(latex, size=size, color=colour).svg().encode()


def _format_latex_number(value: Any) -> str | None:
    if not isinstance(value, Real) or not math.isfinite(value):
        return None
    omit_decimals = 1e5 <= abs(float(value)) < 1e10
    mantissa, _, exponent = f"{float(value):{'.0f' if omit_decimals else '.5g'}}".partition("e")
    text = rf"{mantissa} \times 10^{{{int(exponent)}}}" if exponent else mantissa
    return f"({text})" if exponent or value < 0 else text
