"""Handles QFileOpenEvent, with which macOS passes a double-clicked file."""

import os
import sys
from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QEvent, QObject
from PySide6.QtGui import QFileOpenEvent


class FileOpenFilter(QObject):
    """Calls `open_file` for each event, except those that repeat the process's command line."""

    def __init__(self, open_file: Callable[[Path], object], parent: QObject) -> None:
        super().__init__(parent)
        self._open_file = open_file
        programs = [name for name in (sys.executable, *sys.argv[:1]) if name]
        self._program_paths = set(map(_resolve_path, programs))
        self._bundle_paths = {
            _resolve_path(directory)
            for name in programs
            for directory in (*Path(name).absolute().parents, *_resolve_path(name).parents)
            if directory.suffix == ".app"
        }
        self._argument_paths = set(map(_resolve_path, (*sys.orig_argv, *sys.argv)))

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QFileOpenEvent) and event.file():
            path = _resolve_path(event.file())
            if path in self._argument_paths:
                # macOS sends each argument once, at launch. A later event is the user's.
                self._argument_paths.remove(path)
            elif not self._is_program_file(path):
                self._open_file(Path(event.file()))
        return False

    def _is_program_file(self, path: Path) -> bool:
        return path in self._program_paths or any(map(path.is_relative_to, self._bundle_paths))


def _resolve_path(path: str | Path) -> Path:
    return Path(os.path.realpath(path))
