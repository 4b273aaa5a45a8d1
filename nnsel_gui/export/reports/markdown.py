"""A report in GitHub's Markdown, with its plots as PNG files in a directory beside it."""

import re
from collections.abc import Iterable, Iterator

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
from nnsel_gui.export.tables import FormattedCell

_DPI = 192
_PARAGRAPH_TEMPLATES = {"verdict": "**{}**", "caution": "> {}"}


def iter_render_steps(report: ReportDocument) -> Iterator[Step[RenderedDocument]]:
    blocks, attachments = [], {}
    for element, step in report.iter_elements():
        match element:
            case Heading(text, level):
                blocks.append(f"{'#' * (level + 1)} {_escape_text(text)}")
            case Paragraph(text, role):
                blocks.append(_PARAGRAPH_TEMPLATES.get(role, "{}").format(_escape_paragraph(text)))
            case NumberedTable():
                blocks += _format_table(element)
            case NumberedFigure(number, figure, text):
                path = f"{report.attachment_directory}/figure-{number}.png"
                attachments[path] = render_png(figure, compute_print_size(figure), _DPI)
                blocks.append(f"![{_escape_text(text)}]({path})")
                blocks.append(_escape_text(element.caption))
        yield step
    yield report.create_last_step(RenderedDocument(("\n\n".join(filter(None, blocks)) + "\n").encode(), attachments))


def _escape_text(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|~&$#^]", r"\\\g<0>", text)


def _escape_paragraph(text: str) -> str:
    """Escape `text`, including a leading list marker."""
    return re.sub(r"^(\d*)([-+=]|[.)](?= ))", r"\1\\\2", _escape_text(text))


def _format_table(element: NumberedTable) -> Iterator[str]:
    table = element.to_formatted()
    titles = (_escape_text(column.title) for column in table.columns)
    alignments = ("--:" if column.is_numeric else ":--" for column in table.columns)
    yield f"**{_escape_text(element.caption)}**"
    yield "\n".join(
        [_format_row(titles), _format_row(alignments), *(_format_row(map(_format_cell, row)) for row in table.rows)]
    )
    yield _escape_paragraph(table.legend)
    yield from (f"<sup>{mark}</sup> {_escape_text(note)}" for mark, note in table.footnotes)


def _format_row(cells: Iterable[str]) -> str:
    return f"| {' | '.join(cells)} |"


def _format_cell(cell: FormattedCell) -> str:
    text = f"**{_escape_text(cell.text)}**" if cell.is_best else _escape_text(cell.text)
    return text + f"<sup>{cell.mark}</sup>" * bool(cell.mark)
