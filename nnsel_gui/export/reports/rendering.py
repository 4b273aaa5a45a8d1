"""Renders a document in this process, which imports Qt and creates its application."""

from collections.abc import Iterator

from nnsel_gui.core.progress import Step
from nnsel_gui.export.reports.elements import RenderedDocument, ReportDocument


def render_document(document: ReportDocument, format_id: str) -> Iterator[Step[RenderedDocument]]:
    """Render `document`. `format_id` is a key of `REPORT_FORMATS`, or "notebook" for an HTML fragment."""
    from nnsel_gui.export.images import ensure_application
    from nnsel_gui.export.reports import excel, html_page, latex, markdown, pdf, word

    writers = {
        ".html": html_page.iter_render_steps,
        ".pdf": pdf.iter_render_steps,
        ".docx": word.iter_render_steps,
        ".tex": latex.iter_render_steps,
        ".xlsx": excel.iter_render_steps,
        ".md": markdown.iter_render_steps,
        "notebook": html_page.iter_fragment_steps,
    }
    ensure_application()
    yield from writers[format_id](document)
