"""A report as self-contained HTML, with no scripts or external resources."""

from base64 import b64encode
from collections.abc import Generator, Iterator
from html import escape
from typing import Any

from nnsel_gui.core.progress import Step
from nnsel_gui.export.images import compute_print_size, render_svg
from nnsel_gui.export.reports.elements import (
    Heading,
    NumberedFigure,
    NumberedTable,
    Paragraph,
    RenderedDocument,
    ReportDocument,
)
from nnsel_gui.export.tables import FormattedCell, FormattedColumn
from nnsel_gui.i18n import translate

# Every selector is scoped to the report's element, and colours are inherited, so as to suit any notebook's theme.
_STYLESHEET = """
.nnsel { font: 15px/1.5 system-ui, Arial, sans-serif; max-width: 56rem; overflow-wrap: break-word }
.nnsel h1 { font-size: 1.7em; margin-bottom: 0 }
.nnsel h2 { font-size: 1.25em; margin-top: 1.8em; border-bottom: 1px solid #8886 }
.nnsel h3 { font-size: 1.05em }
.nnsel h2, .nnsel h3, .nnsel .title { break-after: avoid }
.nnsel .verdict { font-weight: 600; font-size: 1.08em }
.nnsel .caution { border-left: 3px solid #d55e00; padding-left: 0.7em }
.nnsel .note, .nnsel figcaption { opacity: 0.78; font-size: 0.9em; margin: 0.25em 0 }
.nnsel .reference { padding-left: 2em; text-indent: -2em; margin: 0.3em 0 }
.nnsel .title { font-weight: 600; margin: 1.5em 0 0.3em }
.nnsel .scroll { overflow-x: auto; margin-bottom: 0.5em }
.nnsel table { border-collapse: collapse; border-block: 1.5px solid; font-size: 0.95em; margin: 0 }
.nnsel th, .nnsel td { padding: 0.15em 0.75em; text-align: left; vertical-align: top }
.nnsel thead th { border-bottom: 1px solid; vertical-align: bottom; font-weight: 600 }
.nnsel .number { text-align: right; font-variant-numeric: tabular-nums }
.nnsel td.number { white-space: nowrap }
.nnsel td.number sup { display: inline-block; width: 0 }
.nnsel sup { line-height: 0 }
.nnsel figure { margin: 1.5em 0; break-inside: avoid }
.nnsel img { max-width: 100%; height: auto }
"""
_BODY_STYLE = "color: #1a1d21; background: white; max-width: 56rem; margin: 2rem auto; padding: 0 1rem"


def iter_render_steps(report: ReportDocument) -> Iterator[Step[RenderedDocument]]:
    body = yield from _format_body(report)
    language = escape(translate("en", context="the BCP 47 code of this language"))
    page = (
        f'<!DOCTYPE html>\n<html lang="{language}">\n<head>\n<meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f"<title>{escape(report.title)}</title>\n<style>{_STYLESHEET}</style>\n</head>\n"
        f'<body class="nnsel" style="{_BODY_STYLE}">\n{body}\n</body>\n</html>\n'
    )
    yield report.create_last_step(RenderedDocument(page.encode()))


def iter_fragment_steps(report: ReportDocument) -> Iterator[Step[RenderedDocument]]:
    """Render `report` as one element for a notebook. The two ignore classes stop MathJax from typesetting "$"."""
    body = yield from _format_body(report)
    fragment = f'<div class="nnsel tex2jax_ignore mathjax_ignore">\n<style>{_STYLESHEET}</style>\n{body}\n</div>'
    yield report.create_last_step(RenderedDocument(fragment.encode()))


def _format_body(report: ReportDocument) -> Generator[Step[Any], None, str]:
    lines = []
    for element, step in report.iter_elements():
        match element:
            case Heading(text, level):
                lines.append(f"<h{level + 1}>{escape(text)}</h{level + 1}>")
            case Paragraph(text, role):
                lines.append(f'<p class="{role}">{escape(text)}</p>')
            case NumberedTable():
                lines += _format_table(element)
            case NumberedFigure():
                lines.append(_format_figure(element))
        yield step
    return "\n".join(lines)


def _format_table(element: NumberedTable) -> Iterator[str]:
    table, caption = element.to_formatted(), escape(element.caption)
    yield f'<p class="title">{caption}</p>'
    yield f'<div class="scroll"><table aria-label="{caption}">\n<thead><tr>'
    for column, source in zip(table.columns, element.source.columns, strict=False):
        attributes = f'scope="col" title="{escape(str(source.help))}"{_format_alignment(column)}'
        yield f"<th {attributes}>{escape(column.title)}</th>"
    yield "</tr></thead>\n<tbody>"
    yield from (f"<tr>{''.join(map(_format_cell, row, table.columns, strict=True))}</tr>" for row in table.rows)
    yield "</tbody>\n</table></div>"
    if table.legend:
        yield f'<p class="note">{escape(table.legend)}</p>'
    for mark, note in table.footnotes:
        yield f'<p class="note"><sup>{mark}</sup> {escape(note)}</p>'


def _format_alignment(column: FormattedColumn) -> str:
    return ' class="number"' * column.is_numeric


def _format_cell(cell: FormattedCell, column: FormattedColumn) -> str:
    text = f"<b>{escape(cell.text)}</b>" if cell.is_best else escape(cell.text)
    return f"<td{_format_alignment(column)}>{text}{f'<sup>{cell.mark}</sup>' * bool(cell.mark)}</td>"


def _format_figure(element: NumberedFigure) -> str:
    size = compute_print_size(element.figure)
    source = f"data:image/svg+xml;base64,{b64encode(render_svg(element.figure, size)).decode()}"
    return (
        f'<figure><img width="{size.width()}" height="{size.height()}" alt="{escape(element.text)}" '
        f'src="{source}">\n<figcaption>{escape(element.caption)}</figcaption></figure>'
    )
