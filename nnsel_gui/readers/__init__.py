"""Reads files, pasted text and data frames into a table. Each format's library is imported on first use."""

from nnsel_gui.readers.context import ReadContext
from nnsel_gui.readers.options import DEFAULT_IMPORT_OPTIONS, IMPORT_OPTION_FIELDS, AmbiguousInputError, ImportOptions
from nnsel_gui.readers.sources import (
    FILE_FORMATS,
    PastedText,
    get_table_name,
    import_frame,
    iter_import_steps,
    iter_preview_steps,
    iter_read_steps,
    read_frame,
    read_table,
)

__all__ = [
    "DEFAULT_IMPORT_OPTIONS",
    "FILE_FORMATS",
    "IMPORT_OPTION_FIELDS",
    "AmbiguousInputError",
    "ImportOptions",
    "PastedText",
    "ReadContext",
    "get_table_name",
    "import_frame",
    "iter_import_steps",
    "iter_preview_steps",
    "iter_read_steps",
    "read_frame",
    "read_table",
]
