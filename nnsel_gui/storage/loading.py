"""A study from what a command or a script gives: data or a project, formulas and keywords."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from nnsel_gui.core.errors import InputError
from nnsel_gui.core.progress import Step, forward_progress
from nnsel_gui.data.dataset import Dataset
from nnsel_gui.i18n import Message, join_sentences
from nnsel_gui.readers import IMPORT_OPTION_FIELDS, ImportOptions, get_table_name, import_frame, iter_import_steps
from nnsel_gui.storage import is_project_file, iter_open_steps
from nnsel_gui.storage.edit_keywords import apply_edit_keywords
from nnsel_gui.storage.stored_settings import describe_resets
from nnsel_gui.study.study import Study


@dataclass(frozen=True)
class LoadedStudy:
    study: Study
    notes: tuple[Message, ...] = ()  # the importer's decisions, and the settings that were reset
    assumptions: tuple[Message, ...] = ()  # the importer's guesses, such as an encoding, with their flags


@contextmanager
def mention_assumptions(assumptions: Sequence[Message]) -> Iterator[None]:
    """Append `assumptions` to any InputError, since a wrong guess may be its cause."""
    try:
        yield
    except InputError as error:
        error.message = join_sentences(error.message, *assumptions)
        error.args = (error.message,)
        raise


def iter_load_steps(source: Any, keywords: Mapping[str, Any]) -> Iterator[Step[LoadedStudy]]:
    """`source` is a path, a DataFrame or None. Import options and data edits are applied."""
    options = ImportOptions(**{key: keywords[key] for key in IMPORT_OPTION_FIELDS if key in keywords})
    loaded = yield from forward_progress(_iter_source_steps(source, options))
    with mention_assumptions(loaded.assumptions):
        study = apply_edit_keywords(loaded.study, keywords)
    yield Step(replace(loaded, study=study))


def _iter_source_steps(source: Any, options: ImportOptions) -> Iterator[Step[LoadedStudy]]:
    if source is None:
        yield Step(LoadedStudy(Study()))
    elif not isinstance(source, str | os.PathLike):
        if not (hasattr(source, "columns") and hasattr(source, "index")):
            raise InputError(Message("The data must be the path of a file, or a pandas DataFrame."))
        table, notes = import_frame(source, options)
        yield Step(LoadedStudy(Study(Dataset(table, "data")), tuple(notes)))
    elif is_project_file(path := Path(os.path.expanduser(source))):
        if keyword := next(iter(options.to_json()), None):
            raise InputError(Message(t"“{keyword}” is for reading a data file, and {path.name} is a project."))
        project = yield from forward_progress(iter_open_steps(path))
        yield Step(LoadedStudy(project.study, describe_resets(project.resets)))
    else:
        imported = yield from forward_progress(iter_import_steps(path, options))
        assumptions = tuple(assumption.message for assumption in imported.assumptions)
        if imported.table is None:
            with mention_assumptions(assumptions):
                raise imported.error or InputError(Message(t"{path} can't be read."))
        origin = {"path": str(path.resolve()), "options": options.to_json()}
        study = Study(Dataset(imported.table, get_table_name(path), origin))
        yield Step(LoadedStudy(study, tuple(imported.notes), assumptions))
