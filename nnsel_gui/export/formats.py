"""The output formats, by file suffix."""

from collections.abc import Collection
from pathlib import Path

from nnsel_gui.core.errors import InputError
from nnsel_gui.i18n import Message

REPORT_FORMATS = {
    ".html": Message("Web page"),
    ".pdf": Message("PDF"),
    ".docx": Message("Word", context="file type"),
    ".tex": Message("LaTeX"),
    ".xlsx": Message("Excel"),
    ".md": Message("Markdown"),
}
DATA_FORMATS = {".csv": Message("CSV"), ".xlsx": Message("Excel")}
PLOT_FORMATS = {".png": Message("PNG image"), ".svg": Message("SVG drawing"), ".pdf": Message("PDF drawing")}


def validate_suffix(path: str | Path, suffixes: Collection[str]) -> str:
    """Return the lower-case suffix of `path`, or raise InputError if it is not in `suffixes`."""
    name, suffix = Path(path).name, Path(path).suffix.lower()
    if suffix not in suffixes:
        raise InputError(Message(t"The name “{name}” must end in {suffixes:or}."))
    return suffix
