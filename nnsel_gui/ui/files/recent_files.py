"""The list of recent files, shared by all windows."""

from pathlib import Path

from PySide6.QtCore import QSettings

_SETTINGS_KEY = "files/recent"
_MAX_RECENT_FILES = 10


def load_paths() -> list[Path]:
    """Return the paths, newest first. Their existence is not checked, which can block on a network drive."""
    stored = QSettings().value(_SETTINGS_KEY) or []
    return [Path(str(name)) for name in (stored if isinstance(stored, list) else [stored])]


def add_path(path: Path) -> None:
    _store_paths([path, *(other for other in load_paths() if other != path)])


def remove_path(path: Path) -> None:
    _store_paths([other for other in load_paths() if other != path])


def clear_paths() -> None:
    _store_paths([])


def get_last_directory() -> Path:
    return next((path.parent for path in load_paths()), Path.home())


def _store_paths(paths: list[Path]) -> None:
    QSettings().setValue(_SETTINGS_KEY, [str(path) for path in paths[:_MAX_RECENT_FILES]])
