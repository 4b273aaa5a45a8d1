"""Saving and opening a project, whole or in steps."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from nnsel_gui.core.progress import Step, forward_progress, run_to_completion
from nnsel_gui.storage.archive import ArrayStore, iter_read_steps, iter_write_steps, translate_read_errors
from nnsel_gui.storage.content import SavedPages, deserialize_study, deserialize_table, serialize_study
from nnsel_gui.storage.revision import read_revision
from nnsel_gui.storage.serialization import encode_value
from nnsel_gui.storage.stored_settings import SettingResets
from nnsel_gui.study.source_files import list_source_paths
from nnsel_gui.study.study import Study

PROJECT_SUFFIX = ".nnsel"


@dataclass(frozen=True)
class OpenedProject:
    study: Study
    pages: SavedPages
    resets: SettingResets
    revision: str | None  # of the file, from `read_revision`


def is_project_file(path: str | Path) -> bool:
    return Path(path).suffix.lower() == PROJECT_SUFFIX


def iter_save_steps(path: str | Path, study: Study, pages: SavedPages | None = None) -> Iterator[Step[Path]]:
    """Save the project. Cancellation or failure leaves an existing file unchanged."""
    arrays: ArrayStore = {}
    table = study.data and encode_value(study.data.source, arrays)
    content = {**serialize_study(study, pages or {}, arrays), "table": table}
    target = Path(path).absolute()
    data_paths = [source for source in list_source_paths(study, target) if source != target]
    yield from iter_write_steps(Path(path), content, arrays, data_paths)


def iter_open_steps(path: str | Path) -> Iterator[Step[OpenedProject]]:
    revision = read_revision(Path(path))  # first, so that a concurrent save counts as a change
    content, arrays = yield from forward_progress(iter_read_steps(Path(path)))
    with translate_read_errors(Path(path)):
        table = deserialize_table(content["table"], arrays) if content["data"] else None
        project = deserialize_study(content, table, arrays)
    yield Step(OpenedProject(*project, revision))


def save_project(path: str | Path, study: Study, pages: SavedPages | None = None) -> None:
    run_to_completion(iter_save_steps(path, study, pages))


def open_project(path: str | Path) -> tuple[Study, SavedPages]:
    project = run_to_completion(iter_open_steps(path))
    return project.study, project.pages
