"""The content of a report, independent of its output format."""

import re
import zlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from datetime import date
from itertools import count
from pathlib import Path
from typing import Any, Literal

from nnsel_gui import __version__
from nnsel_gui.core.progress import Step
from nnsel_gui.export.reports.provenance import (
    build_section_title,
    build_settings_table,
    collect_references,
    describe_data,
    describe_methods,
)
from nnsel_gui.export.tables import FormattedTable, format_table, to_single_line
from nnsel_gui.i18n import DisplayText, Message, join_sentences, translate
from nnsel_gui.presentation.figure import Figure
from nnsel_gui.presentation.page import ResultTable, TableColumn, Text
from nnsel_gui.presentation.report import Report

_MAX_COLUMNS = 41  # a matrix of 40 models, after their names

type ParagraphRole = Literal["verdict", "plain", "caution", "note", "reference"]


@dataclass(frozen=True)
class Heading:
    text: str
    level: Literal[0, 1, 2]  # 0 is the document's title


@dataclass(frozen=True)
class Paragraph:
    text: str
    role: ParagraphRole = "plain"


@dataclass(frozen=True)
class NumberedTable:
    number: int
    source: ResultTable
    omitted_notes: frozenset[str]  # notes that are stated elsewhere in the report

    @property
    def label(self) -> str:
        number = self.number
        return translate(t"Table {number:d}.")

    @property
    def caption(self) -> str:
        return f"{self.label} {to_single_line(self.source.title)}"

    def to_formatted(self) -> FormattedTable:
        return format_table(self.source, self.omitted_notes, max_columns=_MAX_COLUMNS)


@dataclass(frozen=True)
class NumberedFigure:
    number: int
    figure: Figure  # without its title, which is in the caption
    text: str

    @property
    def caption(self) -> str:
        number, text = self.number, self.text
        return translate(t"Figure {number:d}. {text}")


type Element = Heading | Paragraph | NumberedTable | NumberedFigure


@dataclass(frozen=True)
class RenderedDocument:
    content: bytes
    attachments: Mapping[str, bytes] = field(default_factory=dict)  # by path relative to the document


@dataclass(frozen=True)
class ReportDocument:
    """The input of every writer."""

    title: str
    elements: tuple[Element, ...]
    attachment_directory: str

    def iter_elements(self) -> Iterator[tuple[Element, Step[Any]]]:
        """Yield each element with the step that a writer yields during and after writing it."""
        return ((element, self.create_step(count)) for count, element in enumerate(self.elements, 1))

    def create_step(self, completed: int) -> Step[Any]:
        return Step(None, completed, len(self.elements), Message("Writing the report"))

    def create_last_step[T](self, result: T) -> Step[T]:
        return self.create_step(len(self.elements)).with_result(result)


def build_document(report: Report, file_name: str = "", *, with_methods: bool = True) -> ReportDocument:
    """Lay out `report`. `with_methods` adds the methods paragraph, the settings and the references."""
    title = to_single_line(Message(t"Model comparison: {report.title}"))
    elements = Heading(title, 0), *_iter_elements(report, with_methods)
    return ReportDocument(title, elements, _make_directory_name(file_name))


def label_caution(block: Text) -> DisplayText:
    """Return the text of `block`, labelled if its role is "caution"."""
    return Message(t"Caution: {block.text}") if block.role == "caution" else block.text


def find_attachment_paths(document_path: Path) -> list[Path]:
    """Return the existing plot files that writing `document_path` could replace."""
    plot_suffix = {".tex": ".pdf", ".md": ".png"}.get(document_path.suffix.lower())
    directory = document_path.parent / _make_directory_name(document_path.name)
    return list(directory.glob(f"figure-*{plot_suffix}")) if plot_suffix else []


def _make_directory_name(file_name: str) -> str:
    """Derive from `file_name` a distinct name that needs no escaping in LaTeX or a URL."""
    stem = file_name.rpartition(".")[0]
    slug = re.sub(r"[^A-Za-z0-9_-]+", "-", stem).strip("-")
    if slug != stem:
        slug = f"{slug}-{zlib.crc32(stem.encode(errors='replace')):08x}".lstrip("-")
    return f"{slug}-figures"


def _iter_elements(report: Report, with_methods: bool) -> Iterator[Element]:
    table_numbers, figure_numbers, models = count(1), count(1), report.study.models
    omitted_notes = frozenset(model.formula for model in models)
    yield Paragraph(f"nnsel {__version__}, {date.today().isoformat()}", "note")
    if models:
        yield Heading(translate("Data and models"), 1)
        if sentences := list(describe_data(report)):
            yield Paragraph(to_single_line(join_sentences(*sentences)))
        names = TableColumn(Message("Model"), [model.name for model in models], "text")
        formulas = TableColumn(Message("Formula"), [model.formula for model in models], "text")
        if not _is_in_first_section(report, formulas):
            table = ResultTable("models", Message("Models"), (names, formulas))
            yield NumberedTable(next(table_numbers), table, omitted_notes)
    for section in report.sections:
        yield Heading(str(build_section_title(section)), 1)
        for block in section.page.blocks:
            if isinstance(block, Text):
                yield _convert_text_block(block)
            elif isinstance(block, ResultTable):
                titled = replace(block, title=block.title or section.analysis.title)
                yield NumberedTable(next(table_numbers), titled, omitted_notes)
            else:
                yield NumberedFigure(next(figure_numbers), replace(block, title=""), _format_figure_text(block))
    if not with_methods:
        return
    yield Heading(translate("Methods"), 1)
    yield Paragraph(str(join_sentences(*describe_methods(report))))
    yield NumberedTable(next(table_numbers), build_settings_table(report), omitted_notes)
    if citations := collect_references(report):
        yield Heading(translate("References"), 1)
        yield from (Paragraph(citation, "reference") for citation in citations)


def _is_in_first_section(report: Report, column: TableColumn) -> bool:
    """Return whether a table in the first section has a text column with the values of `column`."""
    blocks = (block for section in report.sections[:1] for block in section.page.blocks)
    columns = (other for block in blocks if isinstance(block, ResultTable) for other in block.columns)
    return any(other.format == "text" and list(other.values) == column.values for other in columns)


def _convert_text_block(block: Text) -> Heading | Paragraph:
    text = to_single_line(label_caution(block))
    return Heading(text, 2) if block.role == "heading" else Paragraph(text, block.role)


def _format_figure_text(figure: Figure) -> str:
    """Join the title and caption of `figure`, adding a full stop unless the title has end punctuation."""
    title, caption = to_single_line(figure.title), figure.caption
    is_punctuated = not title or title[-1] in ".?。？"
    return to_single_line(Message(t"{title} {caption}") if is_punctuated else Message(t"{title}. {caption}"))
