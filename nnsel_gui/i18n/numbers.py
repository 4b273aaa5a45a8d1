"""Numbers for display, with the active language's symbols. Every page and export uses these."""

import math

from nnsel_gui.i18n.language import get_language

MISSING_TEXT = "—"
SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
_MIN_P_VALUE = 0.0001


def format_with_spec(value: float, spec: str) -> str:
    """Apply a Python format `spec`, then the language's decimal and group symbols."""
    language, text = get_language(), format(value, spec).replace("-", "−")
    return language.group_symbol.join(group.replace(".", language.decimal_symbol) for group in text.split(","))


def format_fixed(value: float, decimals: int = 0) -> str:
    return format_with_spec(value, f"z,.{decimals}f")


def format_number(value: float, digits: int = 4) -> str:
    """Round to `digits` significant figures, keeping every digit before the decimal point."""
    value = float(value)
    if not math.isfinite(value):
        return MISSING_TEXT if math.isnan(value) else "∞" if value > 0 else "−∞"
    if value == 0:
        return "0"
    exponent = math.floor(math.log10(abs(value)))
    if not -4 <= exponent < 10:
        return "−" * (value < 0) + _format_scientific(math.log10(abs(value)), min(digits, 3))
    return format_fixed(value, max(0, digits - 1 - exponent))


def format_value(value: float) -> str:
    """Format a data value. An integer has no decimals."""
    return format_number(value, 1 if value.is_integer() and abs(value) < 1e10 else 4)


def format_bayes_factor(log_value: float) -> str:
    """Format a Bayes factor given as its natural logarithm: 1,781, 0.0213 or 3.2 × 10¹⁰⁸⁹."""
    if not math.isfinite(log_value):
        return format_number(math.exp(log_value))
    log10 = log_value / math.log(10)
    if log10 == 0:
        return "1"
    return format_number(10**log10, 3) if -4 <= log10 < 6 else _format_scientific(log10, 2)


def format_p_value(value: float) -> str:
    if value < _MIN_P_VALUE:
        return f"< {format_fixed(_MIN_P_VALUE, 4)}"
    return format_fixed(value, 4 if value < 0.1 else 3)


def format_probability(value: float, decimals: int = 3) -> str:
    """Format a probability without rounding it to exactly 0 or 1."""
    step = 10.0**-decimals
    if 0 < value < step / 2:
        return f"< {format_fixed(step, decimals)}"
    if 1 - step / 2 <= value < 1:
        return f"> {format_fixed(1 - step, decimals)}"
    return format_fixed(value, decimals)


def format_percent(proportion: float, decimals: int = 1) -> str:
    return format_with_spec(proportion, f".{decimals}%")


def _format_scientific(log10: float, digits: int) -> str:
    exponent = math.floor(log10)
    mantissa = round(10 ** (log10 - exponent), digits - 1)
    if mantissa >= 10:
        mantissa, exponent = mantissa / 10, exponent + 1
    return f"{format_fixed(mantissa, digits - 1)} × 10{str(exponent).translate(SUPERSCRIPTS)}"
