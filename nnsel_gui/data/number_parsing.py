"""Parses numbers with digit grouping, currency symbols, percent signs and accounting formats."""

import math
import re
from functools import cache

_ASCII_TRANSLATION = str.maketrans("−–‐‑－＋．·٫，٬％’\xa0\u202f\u2009", "-----+...,,%'   ")
_TEXT_ESCAPE = re.compile(r"""'(.*\d)|="(.*)\"""")  # a spreadsheet's escapes for literal text
_UNIT_SYMBOL = (
    r"%|(?:R|US|[ACS]|HK|NZ)?\$|[€£¥￥₹₩₽₺₪₫₴₦₱฿元円]|zł|Kč|руб\.?"
    r"|(?:kr\.?|Ft|lei|USD|EUR|GBP|CHF|JPY|CNY|CAD|AUD|SEK|NOK|DKK|PLN|CZK|INR|BRL)(?![\d.,])"
)
_FORMATTED_NUMBER = re.compile(
    rf"(?P<open>\()?(?P<sign>[-+])?(?P<before>{_UNIT_SYMBOL})? ?(?P<late_open>\()?(?P<late_sign>-)?"
    r"(?P<digits>[\d.,](?:[\d.,' ]*[\d.,])?)"
    r"(?:(?:[eE]|[dD](?=[-+])| ?× ?10\^)(?P<power>[-+]?\d+))?"
    rf" ?(?P<after>{_UNIT_SYMBOL})?(?P<last_sign>-)?(?(open)\))(?(late_open)\))"
)
_ACCOUNTING_ZERO = re.compile(rf"(?!%)({_UNIT_SYMBOL}) *-|- *(?!%)({_UNIT_SYMBOL})")
_MAX_NUMBER_LENGTH = 400
MAX_EXACT_INTEGER = 2**53  # a float64 may round an integer from here on


def normalize_symbols(text: str) -> str:
    """Replace Unicode signs, separators and spaces with their ASCII equivalents."""
    return text if text.isascii() else text.translate(_ASCII_TRANSLATION)


def parse_number(text: str, decimal: str = ".") -> float | None:
    """Parse `text` with the decimal mark `decimal`. Return None unless it is a finite number."""
    parsed = parse_formatted_number(text.strip(), decimal)
    return parsed and parsed[0]


def parse_formatted_number(text: str, decimal: str) -> tuple[float, str] | None:
    """Return the value and its affix: "(" for an accounting minus, then "%" or a currency symbol. Or None."""
    if len(text) > _MAX_NUMBER_LENGTH:
        return None
    if "_" not in text and (decimal == "." or "." not in text):
        try:
            value = float(text.replace(decimal, "."))
            return (value, "") if math.isfinite(value) else None
        except ValueError:
            pass
    text = normalize_symbols(text)
    if not (match := _FORMATTED_NUMBER.fullmatch(text)):
        if zero := _ACCOUNTING_ZERO.fullmatch(text):
            return 0.0, zero[1] or zero[2]
        escaped = _TEXT_ESCAPE.fullmatch(text)
        return parse_formatted_number(escaped[1] or escaped[2] or "", decimal) if escaped else None
    parts = match.groups("")
    bracket, sign, prefix, inner_bracket, inner_sign, digits, power, suffix, trailing_sign = parts
    bracket += inner_bracket
    signs = bracket + sign + inner_sign + trailing_sign
    if len(signs) > 1 or (prefix and suffix) or not _compile_digit_pattern(decimal).fullmatch(digits):
        return None
    integer_part, _, fraction = digits.partition(decimal)
    exponent = int(power or 0) - 2 * (prefix + suffix == "%")
    value = float(f"{''.join(filter(str.isdecimal, integer_part))}.{fraction}e{exponent}")
    value = -value if signs in ("-", "(") else value
    return (value, bracket + prefix + suffix) if math.isfinite(value) else None


@cache
def _compile_digit_pattern(decimal: str) -> re.Pattern[str]:
    """Match digits, ungrouped or in thousands or Indian grouping, with an optional fraction."""
    separator = "[,' ]" if decimal == "." else "[.' ]"
    thousands = rf"[1-9]\d{{0,2}}({separator})\d{{3}}(?:\1\d{{3}})*"
    indian = r"|[1-9]\d?(?:,\d\d)+,\d{3}" if decimal == "." else ""
    return re.compile(rf"(?:\d+|{thousands}{indian})(?:[{decimal}]\d*)?|[{decimal}]\d+")
