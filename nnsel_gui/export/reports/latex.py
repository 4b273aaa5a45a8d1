"""A report as a LaTeX article, with its plots as PDF files in a directory beside it."""

import re
from collections.abc import Iterator

from PySide6.QtGui import QFont, QTextLayout

from nnsel_gui.core.progress import Step
from nnsel_gui.export.images import compute_print_size, render_pdf
from nnsel_gui.export.latex_markup import (
    escape_latex,
    format_body_lines,
    format_column_specs,
    format_header_lines,
    format_note_lines,
    split_latex_panels,
)
from nnsel_gui.export.reports.elements import (
    Heading,
    NumberedFigure,
    NumberedTable,
    Paragraph,
    RenderedDocument,
    ReportDocument,
)
from nnsel_gui.i18n import translate

_PREAMBLE = r"""\documentclass[11pt,a4paper]{article}
\usepackage[margin=2.3cm]{geometry}
\usepackage{iftex,array,booktabs,longtable,graphicx,float}
\usepackage[font=small,labelfont=bf,labelsep=period,singlelinecheck=false,skip=4pt]{caption}
% \script{font}{text}{code points}: only XeLaTeX and LuaLaTeX can set every script.
\ifPDFTeX
  \usepackage[T1]{fontenc}
  \usepackage{lmodern}
  \DeclareRobustCommand\script[3]{[#3]}
\else
  \usepackage{fontspec}
  \DeclareRobustCommand\script[3]{\IfFontExistsTF{#1}{{\fontspec{#1}#2}}{[#3]}}
\fi
\setlength\parindent{0pt}
\setlength\parskip{6pt}
\setlength\emergencystretch{3em}
\setlength\LTleft{0pt}
\setlength\LTpre{8pt}
\setlength\LTpost{0pt}
\raggedbottom
\begin{document}"""
_HEADING_TEMPLATES = (r"{\LARGE\bfseries\raggedright @\par}", r"\section*{@}", r"\subsection*{@}")
_PARAGRAPH_TEMPLATES = {
    "verdict": r"\textbf{@}",
    "note": r"{\small @\par}",
    "reference": r"{\small\hangindent=2em @\par}",
}
# Runs of characters that Latin Modern lacks.
_NON_LATIN_RUN = re.compile("[^\n -~\xa0-ĥĨ-ķĹ-ľŁ-ňŊ-ťŨ-žȘ-ț–—‘’“”„…†‡•€‰]+")


def iter_render_steps(report: ReportDocument) -> Iterator[Step[RenderedDocument]]:
    blocks, attachments = [f"\\renewcommand\\figurename{{{escape_latex(translate('Figure'))}}}"], {}
    for element, step in report.iter_elements():
        match element:
            case Heading(text, level):
                blocks.append(_HEADING_TEMPLATES[level].replace("@", escape_latex(text)))
            case Paragraph(text, role):
                blocks.append(_PARAGRAPH_TEMPLATES.get(role, "@").replace("@", escape_latex(text)))
            case NumberedTable():
                blocks.append("\n".join(_format_table(element)))
            case NumberedFigure(number, figure, text):
                path = f"{report.attachment_directory}/figure-{number}.pdf"
                attachments[path] = render_pdf(figure, compute_print_size(figure))
                blocks.append(
                    "\\begin{figure}[H]\n\\centering\n"
                    f"\\includegraphics{{{path}}}\n"
                    f"\\caption{{{escape_latex(text)}}}\n\\end{{figure}}"
                )
        yield step
    body, non_latin_count = _NON_LATIN_RUN.subn(_wrap_with_font, "\n\n".join(blocks))
    engine = "% !TEX program = xelatex\n" * bool(non_latin_count)
    yield report.create_last_step(
        RenderedDocument(f"{engine}{_PREAMBLE}\n\n{body}\n\n\\end{{document}}\n".encode(), attachments)
    )


def _format_table(element: NumberedTable) -> Iterator[str]:
    table = element.to_formatted()
    yield r"\par\medskip\begingroup\small"
    yield f"{{\\textbf{{{escape_latex(element.label)}}} {escape_latex(table.title)}\\par}}\\nopagebreak"
    for panel in split_latex_panels(table):
        # A short table is kept on one page. A long one repeats its header on each page.
        header, body, specs = format_header_lines(panel), format_body_lines(panel), format_column_specs(panel)
        if len(panel.rows) <= 25:
            yield from (f"\\begin{{tabular}}{{{specs}}}", *header, *body)
            yield "\\bottomrule\n\\end{tabular}\\par"
        else:
            yield from (f"\\begin{{longtable}}{{{specs}}}", *header, r"\endhead", *body)
            yield "\\bottomrule\n\\end{longtable}"
    yield from (r"\nopagebreak\setlength\parskip{2pt}", *format_note_lines(table), r"\endgroup\medskip")


def _wrap_with_font(match: re.Match[str]) -> str:
    """Wrap the matched text in a command that selects the system's fallback font for it."""
    layout = QTextLayout(match[0], QFont())
    layout.beginLayout()
    layout.createLine()
    layout.endLayout()
    family = next((run.rawFont().familyName() for run in layout.glyphRuns()), "")
    code_points = " ".join(f"U+{ord(char):04X}" for char in match[0])
    return f"\\script{{{re.sub('[^A-Za-z0-9 -]', '', family)}}}{{{match[0]}}}{{{code_points}}}"
