"""Writes a report to a file. Qt and the writers are imported lazily."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path

from nnsel_gui.core.errors import InputError
from nnsel_gui.core.progress import Step, forward_progress, run_to_completion
from nnsel_gui.export.formats import REPORT_FORMATS, validate_suffix
from nnsel_gui.export.reports.elements import RenderedDocument, ReportDocument, build_document, find_attachment_paths
from nnsel_gui.export.reports.rendering import render_document
from nnsel_gui.i18n import Message
from nnsel_gui.presentation.report import Report
from nnsel_gui.storage.atomic import check_output_path, write_atomically

__all__ = ["REPORT_FORMATS", "check_report_path", "iter_report_steps", "write_report"]

type Renderer = Callable[[ReportDocument, str], Iterator[Step[RenderedDocument]]]


def check_report_path(path: str | Path, protected_paths: Sequence[Path] = ()) -> None:
    """Raise InputError for an unknown suffix, a missing directory, or an output in `protected_paths`."""
    validate_suffix(path, REPORT_FORMATS)
    directory, name = Path(path).parent, Path(path).name
    if not os.path.isdir(directory):
        raise InputError(Message(t"Could not save {name}: there is no directory {directory}."))
    for output_path in (path, *find_attachment_paths(Path(path))):
        check_output_path(output_path, protected_paths)


def write_report(path: str | Path, report: Report, render: Renderer = render_document) -> None:
    """Write `report` in the format of the suffix of `path`."""
    run_to_completion(iter_report_steps(path, report, render))


def iter_report_steps(path: str | Path, report: Report, render: Renderer = render_document) -> Iterator[Step[Path]]:
    """Render `report`, and write it to `path` in the last step.

    With the default `render`, iterate on the UI thread, or on the main thread if there is no UI.
    """
    source_paths = report.source_paths
    check_report_path(path, source_paths)
    path = Path(path).absolute()  # another thread may change the working directory meanwhile
    document = build_document(report, path.name)
    rendered = yield from forward_progress(render(document, path.suffix.lower()))
    # Every temporary file is complete before any is renamed, and the document is renamed last.
    with ExitStack() as stack:
        stack.enter_context(write_atomically(path, source_paths)).write_bytes(rendered.content)
        for name, content in rendered.attachments.items():
            _create_directory((path.parent / name).parent)
            stack.enter_context(write_atomically(path.parent / name, source_paths)).write_bytes(content)
    yield document.create_last_step(path)


def _create_directory(directory: Path) -> None:
    try:
        directory.mkdir(exist_ok=True)
    except OSError as error:
        cause = error.strerror or error
        raise InputError(Message(t"Could not create the directory {directory} for the plots ({cause}).")) from error
