"""Runs the export command, from its keywords to the written file."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from nnsel_gui.api.keywords import check_keywords
from nnsel_gui.core.errors import InputError
from nnsel_gui.core.progress import Step, forward_progress
from nnsel_gui.export.data import ExportedData, check_export_path, iter_export_steps
from nnsel_gui.i18n import Message
from nnsel_gui.storage.loading import iter_load_steps
from nnsel_gui.study.source_files import list_source_paths


def iter_data_export_steps(
    data: Any, output: str | os.PathLike[str], keywords: Mapping[str, Any]
) -> Iterator[Step[ExportedData]]:
    """Load and edit `data`, and write it to `output`. The result's notes start with the importer's."""
    check_keywords("export_data", keywords)
    path = Path(output).expanduser().absolute()
    opened_path = Path(data).expanduser().absolute() if isinstance(data, str | os.PathLike) else None
    check_export_path(path, [opened_path] if opened_path else [])
    loaded = yield from forward_progress(iter_load_steps(data, keywords))
    if loaded.study.data is None:
        raise InputError(Message("There are no data to export."))
    source_paths, all_rows = list_source_paths(loaded.study, opened_path), bool(keywords.get("all_rows"))
    exported = yield from forward_progress(iter_export_steps(path, loaded.study.data, source_paths, all_rows=all_rows))
    yield Step(replace(exported, notes=(*loaded.assumptions, *loaded.notes, *exported.notes)))
