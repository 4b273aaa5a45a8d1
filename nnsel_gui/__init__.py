"""nnsel: which of several rival linear regressions do the data support?"""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from nnsel_gui.api import InputError, Results, compare, export_data, simulate, subsets

__all__ = ["InputError", "Results", "compare", "export_data", "simulate", "subsets"]
__version__ = "1.0.0"


def __getattr__(name: str) -> Any:
    # The API is imported lazily, so that importing one layer doesn't import them all.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from nnsel_gui import api

    return getattr(api, name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
