"""A report as a PDF on A4 paper, with searchable text and vector plots."""

from collections.abc import Iterator, Sequence
from typing import Any

from PySide6.QtCore import QBuffer, QRectF
from PySide6.QtGui import QPageSize, QPainter

from nnsel_gui.core.progress import Step
from nnsel_gui.export.images import compute_print_size, create_pdf_writer, paint_figure
from nnsel_gui.export.reports.elements import (
    Heading,
    NumberedFigure,
    NumberedTable,
    Paragraph,
    RenderedDocument,
    ReportDocument,
)
from nnsel_gui.export.reports.pagination import LEADING, Paginator, measure_columns, wrap_lines
from nnsel_gui.export.tables import FormattedCell, FormattedTable
from nnsel_gui.plots.marks import TextMark, create_lines
from nnsel_gui.plots.theme import TextStyle

_PADDING = 7  # pixels, at each side of a cell
_MAX_UNBROKEN_ROWS = 20


def iter_render_steps(report: ReportDocument) -> Iterator[Step[RenderedDocument]]:
    buffer = QBuffer()
    buffer.open(QBuffer.OpenModeFlag.WriteOnly)
    writer = create_pdf_writer(buffer, QPageSize(QPageSize.PageSizeId.A4), report.title)
    with QPainter(writer) as painter:
        typesetter = _Typesetter(Paginator(writer, painter))
        for element, step in report.iter_elements():
            match element:
                case Heading():
                    typesetter.queue_heading(element)
                case Paragraph():
                    typesetter.write_paragraph(element)
                case NumberedTable():
                    yield from typesetter.write_table(element, step)
                case NumberedFigure():
                    typesetter.write_figure(element)
            yield step
    yield report.create_last_step(RenderedDocument(bytes(buffer.data().data())))


class _Typesetter:
    def __init__(self, paginator: Paginator) -> None:
        self.paginator, font = paginator, paginator.theme.font
        self.foreground, self.muted_colour = paginator.theme.foreground, paginator.theme.blend_grey(0.78)
        self.heading_styles = [TextStyle(font, size, bold=True) for size in (24, 17, 14)]
        self.body_style, self.bold_style = TextStyle(font, 13), TextStyle(font, 13, bold=True)
        self.cell_style, self.best_style = TextStyle(font, 12), TextStyle(font, 12, bold=True)
        self.note_style, self.mark_style = TextStyle(font, 11), TextStyle(font, 9)
        self._pending_headings: list[Heading] = []  # deferred, so that a heading is never last on a page

    def queue_heading(self, element: Heading) -> None:
        self._pending_headings.append(element)

    def _begin_element(self, height: float, gap: float = 0) -> None:
        """Reserve `height` for the next element, and write the pending headings above it."""
        paginator = self.paginator
        paginator.ensure_space(height + gap + 48 * len(self._pending_headings))
        for heading in self._pending_headings:
            paginator.add_spacing((0, 18, 8)[heading.level])
            paginator.write_paragraph(heading.text, self.heading_styles[heading.level], self.foreground)
            paginator.add_spacing(5)
        self._pending_headings.clear()
        paginator.add_spacing(gap)

    def write_paragraph(self, element: Paragraph) -> None:
        styles = {"verdict": self.bold_style, "note": self.note_style, "reference": self.cell_style}
        colour = self.muted_colour if element.role == "note" else self.foreground
        is_hanging = element.role == "reference"
        self._begin_element(50)
        self.paginator.write_paragraph(element.text, styles.get(element.role, self.body_style), colour, 20 * is_hanging)
        self.paginator.add_spacing(3 if is_hanging else 7)

    def write_figure(self, element: NumberedFigure) -> None:
        paginator, size = self.paginator, compute_print_size(element.figure)
        self._begin_element(size.height() + paginator.measure_height(element.caption, self.note_style), 4)
        rect = QRectF(paginator.area.left(), paginator.y, size.width(), size.height())
        paint_figure(paginator.painter, element.figure, rect)
        paginator.y += size.height()
        paginator.write_paragraph(element.caption, self.note_style, self.muted_colour)
        paginator.add_spacing(10)

    def write_table(self, element: NumberedTable, step: Step[Any]) -> Iterator[Step[Any]]:
        paginator, table = self.paginator, element.to_formatted()
        row_count = len(table.rows) if len(table.rows) <= _MAX_UNBROKEN_ROWS else 3
        height = (row_count + 3) * (LEADING * self.cell_style.height + 2)
        self._begin_element(
            height + paginator.measure_height(f"{element.caption} {table.legend}", self.best_style) + 8, 6
        )
        paginator.write_paragraph(element.caption, self.best_style, self.foreground)
        widths = measure_columns(table, self.cell_style, self.best_style)
        for panel in table.fit_to_width(widths, 2 * _PADDING, paginator.area.width()):
            paginator.ensure_space(height)
            paginator.add_spacing(4)
            yield from self._write_panel(panel, step)
            paginator.add_spacing(5)
        for note in filter(None, [table.legend, *(f"({m}) {n}" for m, n in table.footnotes)]):
            paginator.write_paragraph(note, self.note_style, self.muted_colour)
        paginator.add_spacing(10)

    def _write_panel(self, panel: FormattedTable, step: Step[Any]) -> Iterator[Step[Any]]:
        self._write_header(panel)
        for index, row in enumerate(panel.rows):
            lines = self._wrap_cells(panel, row)
            if self.paginator.ensure_space(max(map(len, lines)) * LEADING * self.cell_style.height + 4):
                self._write_header(panel)
            self._write_row(panel, row, lines)
            if index % 40 == 39:
                yield step
        self._draw_rule(panel, 1.1)

    def _write_header(self, panel: FormattedTable) -> None:
        titles = [FormattedCell(column.title, is_best=True) for column in panel.columns]
        lines = self._wrap_cells(panel, titles)
        lines = [[""] * (max(map(len, lines)) - len(title)) + title for title in lines]
        self._draw_rule(panel, 1.1)
        self._write_row(panel, titles, lines)
        self._draw_rule(panel, 0.6)

    def _wrap_cells(self, panel: FormattedTable, row: Sequence[FormattedCell]) -> list[list[str]]:
        return [
            wrap_lines(
                cell.text, self.best_style if cell.is_best else self.cell_style, column.allocated_width - 2 * _PADDING
            )
            for cell, column in zip(row, panel.columns, strict=True)
        ]

    def _write_row(self, panel: FormattedTable, row: Sequence[FormattedCell], lines: list[list[str]]) -> None:
        paginator, line_height, left = self.paginator, LEADING * self.cell_style.height, self.paginator.area.left()
        for column, cell, texts in zip(panel.columns, row, lines, strict=True):
            x = left + (column.allocated_width - _PADDING if column.is_numeric else _PADDING)
            style = self.best_style if cell.is_best else self.cell_style
            for index, text in enumerate(texts):
                y = paginator.y + 1 + (index + 0.5) * line_height
                text_mark = TextMark(text, x, y, style, self.foreground, column.is_numeric)
                text_mark.paint(paginator.painter)
            if cell.mark:
                mark = TextMark(cell.mark, text_mark.rect.right() + 1, y - 4, self.mark_style, self.foreground, 0)
                mark.paint(paginator.painter)
            left += column.allocated_width
        paginator.y += max(map(len, lines)) * line_height + 2

    def _draw_rule(self, panel: FormattedTable, thickness: float) -> None:
        paginator, left, y = self.paginator, self.paginator.area.left(), self.paginator.y + 1.5
        pen = paginator.theme.create_pen(self.foreground, thickness)
        right = left + sum(column.allocated_width for column in panel.columns)
        create_lines(pen, (left, y, right, y)).paint(paginator.painter)
        paginator.y += 3
