"""A table for pasting: numbers in a spreadsheet, a table in a word processor, or LaTeX."""

import csv
import io
import math
from html import escape

from PySide6.QtCore import QLocale, QMimeData

from nnsel_gui.export.latex_markup import format_latex_table
from nnsel_gui.export.tables import iter_spreadsheet_rows, to_single_line, to_spreadsheet_text
from nnsel_gui.presentation.formatting import create_cell_formatter
from nnsel_gui.presentation.page import ResultTable, TableColumn

__all__ = ["format_latex_table", "to_mime_data"]

_MAX_HTML_CELLS = 50_000  # larger tables are copied only as text
_BORDER = "1px solid black"
# The markup that makes Excel and LibreOffice, respectively, treat a cell as text.
_TEXT_CELL_MARKUP = "mso-number-format:'\\@'", 'sdnum="1033;0;@"'


def to_mime_data(table: ResultTable) -> QMimeData:
    """Convert `table` to HTML and to tab-separated text with the system's decimal mark."""
    mime, text = QMimeData(), io.StringIO()
    rows = iter_spreadsheet_rows(table, QLocale.system().decimalPoint())
    csv.writer(text, "excel-tab", lineterminator="\n").writerows(rows)
    mime.setText(text.getvalue())
    if table.row_count * len(table.columns) <= _MAX_HTML_CELLS:
        mime.setHtml(_format_html_table(table))
    return mime


def _format_html_table(table: ResultTable) -> str:
    rows = zip(*(_format_html_cells(column) for column in table.expand_columns()), strict=True)
    return (
        '<html xmlns:x="urn:schemas-microsoft-com:office:excel"><head><meta charset="utf-8"></head>'
        f'<body><table style="border-collapse:collapse;border-top:{_BORDER};border-bottom:{_BORDER}">'
        + "".join(f"<tr>{''.join(row)}</tr>" for row in rows)
        + "</table></body></html>"
    )


def _format_html_cells(column: TableColumn) -> list[str]:
    """Format each number as rounded text, with its full value in attributes that spreadsheets read."""
    style = f"padding:2px 8px;text-align:{'left' if column.format == 'text' else 'right'}"
    text_attributes = f'style="{style};{_TEXT_CELL_MARKUP[0]}" {_TEXT_CELL_MARKUP[1]}'
    header_attributes = text_attributes.replace(style, f"{style};border-bottom:{_BORDER}")
    cells = [f"<th {header_attributes}>{escape(to_single_line(column.title))}</th>"]
    format_cell, best_rows = create_cell_formatter(column), set(column.best_rows)
    for row in range(len(column.values)):
        value, text, attributes = column.get_value(row), escape(to_single_line(format_cell(row))), text_attributes
        if isinstance(value, int | float) and math.isfinite(value):
            number, text = to_spreadsheet_text(value), text.replace("−", "-")
            attributes = f'style="{style}" x:num="{number}" sdval="{number}" sdnum="1033;"'
        text = "" if value is None else f"<b>{text}</b>" if row in best_rows else text
        cells.append(f"<td {attributes}>{text}</td>")
    return cells
