"""A report as a Word document, with editable tables and named styles."""

import io
from collections.abc import Iterator
from datetime import UTC, datetime
from html import escape
from typing import Any

from nnsel_gui.core.progress import Step
from nnsel_gui.export.images import PIXELS_PER_INCH, compute_print_size, render_png
from nnsel_gui.export.reports.elements import (
    Heading,
    NumberedFigure,
    NumberedTable,
    Paragraph,
    RenderedDocument,
    ReportDocument,
)
from nnsel_gui.export.reports.pagination import measure_columns
from nnsel_gui.export.tables import FormattedCell, FormattedTable
from nnsel_gui.plots.theme import TextStyle, Theme

_TWIPS_PER_PIXEL = 1440 // PIXELS_PER_INCH
_PAGE_SIZE = (11906, 16838)  # A4, in twips
_MARGIN = 1304
_TEXT_WIDTH = _PAGE_SIZE[0] - 2 * _MARGIN
_CELL_MARGINS = 220
_MAX_UNBROKEN_ROWS = 25
_TABLE_BORDERS = '<w:tblBorders><w:top w:val="single" w:sz="8"/><w:bottom w:val="single" w:sz="8"/></w:tblBorders>'
_HEADER_CELL = (
    '<w:tcPr><w:tcBorders><w:bottom w:val="single" w:sz="4"/></w:tcBorders><w:vAlign w:val="bottom"/></w:tcPr>'
)
_ALIGN_RIGHT, _SUPERSCRIPT = '<w:jc w:val="right"/>', '<w:vertAlign w:val="superscript"/>'
# Size in points, bold, and the space before and after in points.
_STYLES = {
    "Normal": (10.5, False, 0, 6),
    "Title": (20, True, 0, 4),
    "Heading 1": (14, True, 18, 6),
    "Heading 2": (11.5, True, 12, 4),
    "Caption": (9.5, False, 4, 12),
    "Table Title": (9.5, True, 10, 4),
    "Table Text": (9, False, 1.5, 1.5),
    "Verdict": (10.5, True, 0, 6),
    "Caution": (10.5, False, 0, 6),
    "Note": (9, False, 3, 3),
    "Reference": (9.5, False, 0, 3),
}


def iter_render_steps(report: ReportDocument) -> Iterator[Step[RenderedDocument]]:
    document = _create_document(report.title)
    for element, step in report.iter_elements():
        match element:
            case Heading(text, level):
                document.add_heading(text, level)
            case Paragraph(text, role):
                document.add_paragraph(text, None if role == "plain" else role.title())
            case NumberedTable():
                yield from _add_table(document, element, step)
            case NumberedFigure():
                _add_figure(document, element)
        yield step
    document.save(content := io.BytesIO())
    yield report.create_last_step(RenderedDocument(content.getvalue()))


def _parse_fragment(text: str) -> Any:
    """Parse WordprocessingML `text`, for features that python-docx lacks or is slow at."""
    from docx.oxml import parse_xml
    from docx.oxml.ns import nsdecls

    return parse_xml(f"<w:body {nsdecls('w')}>{text}</w:body>")[0]


def _create_document(title: str) -> Any:
    from docx import Document
    from docx.enum.style import WD_STYLE_TYPE
    from docx.shared import Pt, Twips

    document: Any = Document()
    properties, page = document.core_properties, document.sections[0]
    properties.title, properties.author, properties.comments = title[:255], "", ""
    properties.created = properties.modified = datetime.now(UTC)
    page.page_width, page.page_height = map(Twips, _PAGE_SIZE)
    page.left_margin = page.right_margin = page.top_margin = page.bottom_margin = Twips(_MARGIN)
    for name, (size, bold, before, after) in _STYLES.items():
        if name not in document.styles:
            document.styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH)
        style = document.styles[name]
        for themed in style.element.xpath("w:rPr | w:pPr/w:pBdr"):
            themed.getparent().remove(themed)
        style.font.name, style.font.size, style.font.bold = "Arial", Pt(size), bold
        layout = style.paragraph_format
        layout.space_before, layout.space_after, layout.line_spacing = Pt(before), Pt(after), 1.08
    document.styles["Table Title"].paragraph_format.keep_with_next = True
    hanging = document.styles["Reference"].paragraph_format
    hanging.left_indent, hanging.first_line_indent = Pt(20), Pt(-20)
    footer = page.footer.paragraphs[0]
    footer.alignment = 1  # centred
    footer._p.append(_parse_fragment('<w:fldSimple w:instr="PAGE"><w:r/></w:fldSimple>'))
    return document


def _add_table(document: Any, element: NumberedTable, step: Step[Any]) -> Iterator[Step[Any]]:
    table = element.to_formatted()
    document.add_paragraph(element.caption, "Table Title")
    font, size = Theme.create_for_print().font, _STYLES["Table Text"][0] * PIXELS_PER_INCH / 72
    pixel_widths = measure_columns(table, TextStyle(font, size), TextStyle(font, size, bold=True))
    # The extra width allows for a footnote mark and for font substitution.
    widths = [(1.05 * width + 6) * _TWIPS_PER_PIXEL for width in pixel_widths]
    for index, panel in enumerate(table.fit_to_width(widths, _CELL_MARGINS, _TEXT_WIDTH)):
        if index:
            document.add_paragraph(style="Note")  # Word merges adjacent tables
        yield from _add_panel(document, panel, step)
    if table.legend or not table.footnotes:
        document.add_paragraph(table.legend, "Note")
    for mark, note in table.footnotes:
        paragraph = document.add_paragraph(style="Note")
        paragraph.add_run(mark).font.superscript = True
        paragraph.add_run(f" {note}")


def _add_panel(document: Any, panel: FormattedTable, step: Step[Any]) -> Iterator[Step[Any]]:
    """Add `panel` as a table with rules at the top, at the bottom and under the header."""
    from docx.shared import Twips

    table = document.add_table(0, len(panel.columns))
    table.autofit = False
    for column, formatted in zip(table.columns, panel.columns, strict=True):
        column.width = Twips(round(formatted.allocated_width))
    table._tbl.tblPr.xpath("w:tblLayout")[0].addprevious(_parse_fragment(_TABLE_BORDERS))
    style, rows = document.styles["Table Text"].style_id, panel.rows
    unbroken_count = len(rows) if len(rows) <= _MAX_UNBROKEN_ROWS else 1
    header = tuple(FormattedCell(column.title, is_best=True) for column in panel.columns)
    for index, row in enumerate([header, *rows]):
        markup = f'<w:pStyle w:val="{style}"/>' + "<w:keepNext/>" * (index < unbroken_count)
        cells = "".join(
            f"<w:tc>{_HEADER_CELL * (index == 0)}<w:p><w:pPr>{markup}{_ALIGN_RIGHT * column.is_numeric}"
            f"</w:pPr>{_format_runs(cell)}</w:p></w:tc>"
            for cell, column in zip(row, panel.columns, strict=True)
        )
        header_flag = "<w:tblHeader/>" * (index == 0)
        table._tbl.append(_parse_fragment(f"<w:tr><w:trPr><w:cantSplit/>{header_flag}</w:trPr>{cells}</w:tr>"))
        if index % 100 == 99:
            yield step


def _format_runs(cell: FormattedCell) -> str:
    runs = [("<w:b/>" * cell.is_best, escape(cell.text)), (_SUPERSCRIPT, cell.mark)]
    return "".join(f"<w:r><w:rPr>{markup}</w:rPr><w:t>{text}</w:t></w:r>" for markup, text in runs if text)


def _add_figure(document: Any, element: NumberedFigure) -> None:
    from docx.shared import Twips

    size, paragraph = compute_print_size(element.figure), document.add_paragraph()
    width = Twips(size.width() * _TWIPS_PER_PIXEL)
    picture = paragraph.add_run().add_picture(io.BytesIO(render_png(element.figure, size)), width)
    picture._inline.docPr.set("descr", element.text)
    paragraph.paragraph_format.keep_with_next = True
    document.add_paragraph(element.caption, "Caption")
