"""Helpers to read inline text, and to convert tables to plain values."""

import math

from nnsel_gui.core.progress import run_to_completion
from nnsel_gui.readers import ImportOptions, PastedText, iter_import_steps, read_table


def to_cell_lists(table):
    """Each column's cells by its name: numbers, levels, or None."""
    return {column.name: _list_cells(column) for column in table.columns}


def _list_cells(column):
    if column.kind == "factor":
        return [column.levels[code] if code >= 0 else None for code in column.values]
    return [None if math.isnan(value) else value for value in column.values.tolist()]


def read_pasted_table(text, **options):
    return read_table(PastedText(text), ImportOptions(**options))


def read_pasted_cells(text, **options):
    return to_cell_lists(read_pasted_table(text, **options))


def import_source(source, **options):
    source = PastedText(source) if isinstance(source, str) else source
    return run_to_completion(iter_import_steps(source, ImportOptions(**options)))
