"""Month and weekday names from CLDR. Babel is imported only for a name that is not English."""

import unicodedata
from collections import defaultdict
from functools import cache

# The installers bundle these languages' locale data. The territories add Jänner, setiembre and juill.
_LOCALES = ("de", "de_AT", "es", "es_PE", "fr", "fr_CA", "pt", "zh", "zh_Hant")
_ENGLISH_MONTHS = "january february march april may june july august september october november december"
_ENGLISH_MONTH_NUMBERS = {
    spelling: number
    for number, name in enumerate(_ENGLISH_MONTHS.split(), 1)
    for spelling in (name, name[:3], name[:4])
}
_ENGLISH_WEEKDAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
_NON_CLDR_MONTH_NUMBERS = {"mrz": 3, "maerz": 3}  # Windows' German abbreviation, and the ASCII spelling


def find_month_number(name: str) -> int | None:
    """Return 1 to 12 for a month's `name` or abbreviation, ignoring letter case, accents and a final point."""
    key = _fold_name(name)
    return _ENGLISH_MONTH_NUMBERS.get(key) or _load_month_numbers().get(key)


def is_weekday_name(name: str) -> bool:
    key = _fold_name(name)
    return key.startswith(_ENGLISH_WEEKDAYS) or key in _load_weekday_names()


def _fold_name(name: str) -> str:
    decomposed = unicodedata.normalize("NFD", name.casefold().removesuffix("."))
    return "".join(character for character in decomposed if not unicodedata.combining(character))


@cache
def _load_month_numbers() -> dict[str, int]:
    from babel.dates import get_month_names

    numbers = defaultdict(set)
    for locale in _LOCALES:
        for width in ("wide", "abbreviated"):
            for number, name in get_month_names(width, locale=locale).items():
                key = _fold_name(name)
                numbers[key].add(number)
                numbers[key[:3]].add(number)
    return {key: values.pop() for key, values in numbers.items() if len(values) == 1} | _NON_CLDR_MONTH_NUMBERS


@cache
def _load_weekday_names() -> frozenset[str]:
    from babel.dates import get_day_names

    return frozenset(
        _fold_name(name)
        for locale in _LOCALES
        for width in ("wide", "abbreviated")
        for name in get_day_names(width, locale=locale).values()
    )
