"""A report for the terminal, or as CSV. Nothing here imports Qt."""

import csv
import io
from collections.abc import Iterator
from itertools import zip_longest

from nnsel_gui.export.reports.elements import label_caution
from nnsel_gui.export.reports.provenance import build_section_title
from nnsel_gui.export.tables import (
    FormattedColumn,
    FormattedTable,
    format_table,
    iter_spreadsheet_rows,
    measure_text,
    to_single_line,
    to_spreadsheet_text,
    wrap_text,
)
from nnsel_gui.i18n import DisplayText, translate
from nnsel_gui.presentation.figure import Figure
from nnsel_gui.presentation.figure_table import build_figure_table
from nnsel_gui.presentation.page import Page, ResultTable, Text
from nnsel_gui.presentation.report import Report

_COLUMN_GAP = "  "


def format_text_report(report: Report, width: int = 100) -> str:
    models = report.study.models
    formulas = {model.formula for model in models}
    header = [*_format_heading(report.title, "="), *wrap_text(report.sample_note or "", width)]
    paragraphs = [header, [to_single_line(f"{model.name}: {model.formula}") for model in models]]
    for section in report.sections:
        paragraphs.append(["", *_format_heading(build_section_title(section), "-")])
        # A default page's plots are for reports. As text they would be hundreds of lines that nobody requested.
        with_figures = len(report.sections) == 1 or not section.analysis.runs_by_default
        for block in iter_text_blocks(section.page, with_figures):
            if isinstance(block, Text):
                paragraphs.append(wrap_text(label_caution(block), width))
            else:
                paragraphs.append(list(_format_text_table(format_table(block, formulas), width)))
    return "\n\n".join("\n".join(paragraph) for paragraph in paragraphs if paragraph) + "\n"


def format_csv_report(report: Report) -> str:
    """Format every table in full precision, under its title, with an empty line between tables."""
    output = io.StringIO()
    writer = csv.writer(output, lineterminator="\n")
    blocks = (block for section in report.sections for block in iter_text_blocks(section.page))
    for index, table in enumerate(block for block in blocks if isinstance(block, ResultTable)):
        writer.writerows([[]] * (index > 0) + [[to_spreadsheet_text(str(table.title))]])
        writer.writerows(iter_spreadsheet_rows(table))
    return output.getvalue()


def iter_text_blocks(page: Page, with_figures: bool = True) -> Iterator[Text | ResultTable]:
    """Yield the text and tables of `page`. If it has no table and `with_figures`, figures become tables."""
    has_table = any(isinstance(block, ResultTable) for block in page.blocks)
    for block in page.blocks:
        if not isinstance(block, Figure):
            yield block
        elif with_figures and not has_table:
            yield build_figure_table(block)


def _format_heading(title: DisplayText, underline: str) -> list[str]:
    return [to_single_line(title), underline * measure_text(to_single_line(title))]


def _format_text_table(table: FormattedTable, width: int) -> Iterator[str]:
    yield from wrap_text(table.title, width)
    widths = [measure_text(_format_column(column)[-1]) + len(_COLUMN_GAP) for column in table.columns]
    for index, panel in enumerate(table.split_panels(widths, width)):
        if index:
            yield ""
        # From the bottom up, because the titles differ in their number of lines.
        columns = [_format_column(column)[::-1] for column in panel.columns]
        lines = [
            _COLUMN_GAP.join(cell or " " * measure_text(c[0]) for cell, c in zip(row, columns, strict=True))
            for row in zip_longest(*columns)
        ]
        yield from ((_COLUMN_GAP + line).rstrip() for line in reversed(lines))
    notes = [translate("* marks the best value.")] * table.has_best
    notes += [f"[{mark}] {note}" for mark, note in table.footnotes]
    for note in [*notes, table.caption]:
        yield from (_COLUMN_GAP + line for line in wrap_text(note, width - len(_COLUMN_GAP)))


def _format_column(column: FormattedColumn) -> list[str]:
    """Return the title lines, a rule and the cells, padded to one width, with marks after the digits."""
    marks = ["*" * cell.is_best + f"[{cell.mark}]" * bool(cell.mark) for cell in column.cells]
    mark_width = max(map(len, marks), default=0)
    texts = [
        cell.text + (mark.ljust(mark_width) if column.is_numeric else f" {mark}".rstrip())
        for cell, mark in zip(column.cells, marks, strict=True)
    ]
    titles = column.title_lines
    width = max([1, *map(measure_text, titles + texts)])

    def pad_text(text: str) -> str:
        space = " " * (width - measure_text(text))
        return space + text if column.is_numeric else text + space

    return [*map(pad_text, titles), "-" * width, *map(pad_text, texts)]
