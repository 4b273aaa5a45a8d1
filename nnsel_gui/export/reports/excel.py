"""A report as a workbook: a sheet for each section, with every number in full."""

import io
import math
import re
from collections.abc import Iterator
from functools import cache
from typing import Any

from nnsel_gui.core.progress import Step
from nnsel_gui.export.images import compute_print_size, render_png
from nnsel_gui.export.reports.elements import (
    Heading,
    NumberedFigure,
    NumberedTable,
    Paragraph,
    RenderedDocument,
    ReportDocument,
)
from nnsel_gui.export.tables import measure_text, to_spreadsheet_text, wrap_text
from nnsel_gui.i18n import translate
from nnsel_gui.presentation.page import TableColumn

_MAX_ROWS = 1_040_000  # Excel's limit of 1,048,576, less a reserve for later elements
_MAX_SHEET_NAME_LENGTH = 31
_ROW_HEIGHT, _COLUMN_WIDTH, _TEXT_COLUMNS = 20, 14, 8  # in pixels, characters and columns
_DPI = 192
_NUMBER_FORMATS = {
    "integer": "#,##0",
    "percent": "0.0%",
    "probability": "[=0]0;[<0.001]0.0E+00;0.000",
    "p_value": "[=0]0;[<0.0001]0.0E+00;0.0000",
}


def iter_render_steps(report: ReportDocument) -> Iterator[Step[RenderedDocument]]:
    import xlsxwriter

    content = io.BytesIO()
    workbook = xlsxwriter.Workbook(content, {"in_memory": True})
    workbook.set_properties({"title": report.title})
    writer = _WorkbookWriter(workbook)
    for element, step in report.iter_elements():
        match element:
            case Heading(text, level):
                writer.write_heading(text, level)
            case Paragraph(text, role):
                writer.write_paragraph(text, bold=role == "verdict", italic=role == "note")
            case NumberedTable():
                yield from writer.write_table(element, step)
            case NumberedFigure():
                writer.write_figure(element)
        yield step
    workbook.close()
    yield report.create_last_step(RenderedDocument(content.getvalue()))


class _WorkbookWriter:
    """Writes all text with `write_string`, so that none of it is evaluated as a formula."""

    def __init__(self, workbook: Any) -> None:
        self._workbook, self._get_format = workbook, cache(lambda **properties: workbook.add_format(properties))
        self._row, self._has_heading = 0, False
        self._column_widths: dict[int, int] = {}
        self._add_sheet(translate("Report"))

    def _add_sheet(self, title: str) -> None:
        name = base_name = re.sub(r"[\[\]:*?/\\']", "", title)[:_MAX_SHEET_NAME_LENGTH].strip() or translate("Sheet")
        used_names = {sheet.name.casefold() for sheet in self._workbook.worksheets()}
        if name.casefold() in used_names:
            name = f"{base_name[: _MAX_SHEET_NAME_LENGTH - 4]} {len(used_names)}"
        self._sheet, self._row, self._column_widths = self._workbook.add_worksheet(name), 0, {}
        self._sheet.hide_gridlines(2)
        self._sheet.set_column(0, _TEXT_COLUMNS, _COLUMN_WIDTH)
        self._sheet.fit_to_pages(1, 0)

    def write_heading(self, text: str, level: int) -> None:
        if level == 1 and self._has_heading:  # the first shares the title's sheet
            self._add_sheet(text)
        self._has_heading |= level == 1
        cell_format = self._get_format(bold=True, font_size=(16, 14, 12)[level])
        self._sheet.write_string(self._row, 0, text, cell_format)
        self._row += 1

    def write_paragraph(self, text: str, **style: bool) -> None:
        cell_format, row = self._get_format(text_wrap=True, valign="top", **style), self._row
        self._sheet.merge_range(row, 0, row, _TEXT_COLUMNS - 1, "", cell_format)
        self._sheet.write_string(row, 0, text, cell_format)
        line_count = math.ceil(measure_text(text) / (_TEXT_COLUMNS * _COLUMN_WIDTH))
        self._sheet.set_row_pixels(row, min(line_count * _ROW_HEIGHT + 4, 540))
        self._row += 1

    def write_table(self, element: NumberedTable, step: Step[Any]) -> Iterator[Step[Any]]:
        sheet, source, top = self._sheet, element.source, self._row + 2
        sheet.write_string(top - 1, 0, element.caption, self._get_format(bold=True))
        row_count = min(source.row_count, max(0, _MAX_ROWS - top))
        columns = source.expand_columns()
        line_count = max(len(wrap_text(column.title, _COLUMN_WIDTH - 1)) for column in columns)
        sheet.set_row_pixels(top, max(1, line_count) * _ROW_HEIGHT)
        for column_index, column in enumerate(columns):
            alignment = "left" if column.format == "text" else "right"
            header_format = self._get_format(bold=True, top=1, bottom=1, text_wrap=True, align=alignment)
            sheet.write_string(top, column_index, str(column.title), header_format)
            for start in range(0, row_count, 5000):
                self._write_cells(top + 1, column_index, column, range(start, min(row_count, start + 5000)))
                yield step
            for row, note in column.notes.items():
                if note not in element.omitted_notes and row < row_count:
                    sheet.write_comment(top + 1 + row, column_index, str(note))
        self._row = top + 1 + row_count
        if source.caption:
            self.write_paragraph(str(source.caption), italic=True)
        if row_count < (total := source.row_count):
            self.write_paragraph(translate(t"Only {row_count} of the {total} rows fit in an Excel sheet."), italic=True)
        self._row += 1

    def _write_cells(self, top: int, column_index: int, column: TableColumn, rows: range) -> None:
        best_rows, width = set(column.best_rows), self._column_widths.get(column_index, _COLUMN_WIDTH)
        for row in rows:
            value, bold = column.get_value(row), row in best_rows
            if isinstance(value, int | float) and math.isfinite(value):
                pattern = _NUMBER_FORMATS.get(column.format) or _choose_number_format(value)
                cell_format = self._get_format(bold=bold, num_format=pattern)
                self._sheet.write_number(top + row, column_index, value, cell_format)
            elif value is not None:
                text = value if isinstance(value, str) else to_spreadsheet_text(value)
                self._sheet.write_string(top + row, column_index, text, self._get_format(bold=bold, num_format="@"))
                width = max(width, min(measure_text(text) + 2, 60))
        self._column_widths[column_index] = width
        self._sheet.set_column(column_index, column_index, width)

    def write_figure(self, element: NumberedFigure) -> None:
        size = compute_print_size(element.figure)
        png = io.BytesIO(render_png(element.figure, size, _DPI))
        options = {"image_data": png, "description": element.text, "object_position": 2}
        self._sheet.insert_image(self._row + 1, 0, f"figure-{element.number}.png", options)
        self._row += 1 + math.ceil(size.height() / _ROW_HEIGHT)
        self.write_paragraph(element.caption, italic=True)


def _choose_number_format(value: float) -> str:
    return "#,##0.0000" if value == 0 or 1e-4 <= abs(value) < 1e7 else "0.000E+00"
